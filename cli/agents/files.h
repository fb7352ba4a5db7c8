// SPDX-License-Identifier: MIT
// Reads and replaces small text files: the user's settings, and those made for a client.
#ifndef BELAY_AGENTS_FILES_H
#define BELAY_AGENTS_FILES_H

#include <sys/types.h>

// The contents, to be freed, or NULL. EILSEQ: the file holds a NUL.
char *file_read_text(const char *path);
// Makes the directories above an absolute path, and opens the last with O_PATH.
int file_make_parent(const char *path);
// Replaces the file in one step, and makes the directories above it. A link stays a link, and a
// file keeps its mode; a new one gets `mode`. Nothing is kept in the trash.
int file_replace_text(const char *path, const char *text, mode_t mode);

#endif
