// SPDX-License-Identifier: MIT
// Runs a function in a short-lived child that shares this process's memory, but has its own
// descriptors, record locks and limits. The child sends no SIGCHLD, and wait does not report it.
#ifndef BELAY_COMMON_IN_CHILD_H
#define BELAY_COMMON_IN_CHILD_H

#include <sys/types.h>

// The job runs with every signal blocked and the soft limits on files lifted, while the calling
// thread waits. It returns 0 or an errno; in_child then returns 0, or -1 with that errno.
int in_child(int (*job)(void *context), void *context);

// vfork and execve, for a job: ASan's vfork cannot bear the job's stack. Returns the child, which
// exits with 127 if the program cannot be run, or -1.
pid_t in_child_spawn(const char *program, const char *const argv[], const char *const envp[]);

#endif
