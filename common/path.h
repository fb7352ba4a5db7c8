// SPDX-License-Identifier: MIT
// Paths as bytes, of any length.
#ifndef BELAY_PATH_H
#define BELAY_PATH_H

#include "common/text.h"

#include <limits.h>
#include <sys/stat.h>

// Whether path is directory or lies below it. Both are absolute, with no ".", ".." or "//".
bool path_within(const char *path, const char *directory);
// What follows the last slash.
const char *path_name(const char *path);
// The same, but with final slashes left off. The result lies in `buffer`.
const char *path_last_name(const char *path, char buffer[PATH_MAX]);
// The length of what precedes the last slash: 1 for a name in "/", 0 for a bare name.
size_t path_dir_length(const char *path);
// The length of the longest path that holds both; 0 if that is "/", or they are URLs of two kinds.
size_t path_common_length(const char *a, const char *b);
// Whether the name is "." or "..".
bool path_is_dots(const char *name);
// Whether the name is ".git", or a bare repository's "NAME.git".
bool path_is_git_directory(const char *name);
// Adds a slash, unless there is one, and the name.
void path_add(struct text *path, const char *name);

// Opens the first `length` bytes of path as an O_PATH directory, even past PATH_MAX.
int path_open_dir(int dirfd, const char *path, size_t length);
// sys_stat and sys_open for an absolute path, even past PATH_MAX.
int path_stat(const char *path, struct statx *status);
int path_open(const char *path, int flags);

// Whether it leads to a regular file that this process may run.
bool path_is_program(const char *path);
// Sets `found` to the first such file of this name in a list like PATH's, or to "". Returns the
// rest of the list, or NULL if there was none. A NULL list stands for PATH_DEFAULT.
#define PATH_DEFAULT "/usr/local/bin:/usr/bin:/bin"
const char *path_search(struct text *found, const char *directories, const char *name);

// The name under /proc of one of this thread's descriptors.
#define FD_PATH_SIZE 40
const char *path_of_fd(char buffer[FD_PATH_SIZE], int fd);
// Sets `path` to the real path of an open directory, even past PATH_MAX or without /proc. Its
// buffer must be larger than PATH_MAX. `spare` is working space of at least 1 KiB.
int path_of_dir(struct text *path, int fd, char *spare, size_t spare_size);

#endif
