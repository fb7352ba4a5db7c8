// SPDX-License-Identifier: MIT
// Prints belay's messages on another process's standard error, unless descriptor 2 may be a file or
// a connection that the program opened for its own data.
#ifndef BELAY_MESSAGE_H
#define BELAY_MESSAGE_H

#include <sys/types.h>

// Notes this process's standard error as the run's. Call it before that is closed.
void message_note_stderr(void);
// `proc` is the process's open directory in /proc.
void message_send(pid_t pid, int proc, const char *line);

#endif
