// SPDX-License-Identifier: MIT
// Recognises true temporaries: files that this process created in its current step, and that hold
// no byte written by anyone else. Only those may go unkept. The table is a cache, and a file that
// is missing from it is kept like any other.
#ifndef BELAY_CREATED_H
#define BELAY_CREATED_H

#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/place.h"

// A change this soon after a program opened a file is taken to be that program's own.
#define OWN_WRITE_WINDOW (NS_PER_SECOND / 2)

// Call just before a file is created at the place, and with its descriptor just after.
void created_expect(struct author *author, const struct place *place);
void created_opened(const struct place *place, int fd);
// Call before the program closes a descriptor, with everything flushed. Keeps errno.
void created_closing(int fd);
void created_forget(const struct place *place);

// Hints that cost no system call. If one is false, so is the full test.
bool created_may_have_name(const char *name);
bool created_may_have_fd(int fd);

bool created_is_temporary(struct author *author, const struct place *place);
// Whether `fd`, which has this status, is still the one with which the file was just created.
bool created_is_open(struct author *author, int fd, const struct statx *status);

#endif
