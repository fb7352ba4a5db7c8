// SPDX-License-Identifier: MIT
// Hidden files: credentials, which cannot be read from inside a run under any name, and the stores,
// which may hold old copies of them. The library and the supervisor ask the same question here.
#ifndef BELAY_HIDDEN_H
#define BELAY_HIDDEN_H

#include "backends/trash/keep/settings.h"

#include <sys/stat.h>

enum hidden {
	HIDDEN_NOT,
	HIDDEN_SECRET,
	HIDDEN_STORE, // belay's own programs may read it
};

// Judges an open file, which may be O_PATH. Keeps errno.
enum hidden hidden_judge(const struct settings *settings, int fd);
// The same, but faster, for a process that has just opened this path, and has one set of settings.
enum hidden hidden_judge_opened(const struct settings *settings, int fd, int dirfd,
				const char *path);
// Writes the line that explains the refusal of `path`, as the program gave it.
void hidden_explain(struct text *line, enum hidden hidden, const char *path);
#define HIDDEN_LINE_SIZE 1024

// Whether a real path is one of the secrets, or lies in one.
bool hidden_covers(const struct settings *settings, const char *path);

// Tells a file from every other, also from a later one with its inode number.
#define HIDDEN_ID_SIZE 16
const char *hidden_id(char id[HIDDEN_ID_SIZE], const struct statx *status);

#endif
