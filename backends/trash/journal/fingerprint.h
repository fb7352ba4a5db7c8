// SPDX-License-Identifier: MIT
// Tells whether a file still holds what it did, without a copy to compare it with.
#ifndef BELAY_JOURNAL_FINGERPRINT_H
#define BELAY_JOURNAL_FINGERPRINT_H

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Opens whatever lies at a path to read it: through no link, and without waiting on a pipe.
#define LOOK_ONLY (O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)

// The XXH3 of a file's bytes or a link's target; 0 for anything else, or if it cannot be read.
// `path` is where the file belongs. Of git's index only the entries count, less their cached stat
// data, so a refresh by `git status` is no change. Journals hold these, so it must never change.
uint64_t fingerprint_file(int dirfd, const char *name, const char *path);
// Likewise, by an absolute path of any length.
uint64_t fingerprint_path(const char *path);
// The same for a regular file that is open. Its offset does not matter, and stays.
uint64_t fingerprint_fd(int fd, const char *path);
// Likewise, where its size is known.
uint64_t fingerprint_sized(int fd, const char *path, uint64_t size);
// Of at most its first `size` bytes.
uint64_t fingerprint_prefix(int fd, uint64_t size);
// That of a file with these bytes.
uint64_t fingerprint_bytes(const void *bytes, size_t size);
bool fingerprint_is_git_index(const char *path);

#endif
