// SPDX-License-Identifier: MIT
// A root supervisor looks at files with its caller's rights, so that it keeps nothing for a call
// that the kernel will refuse. For any other supervisor these do nothing. All keep errno.
#ifndef BELAY_RIGHTS_H
#define BELAY_RIGHTS_H

#include <sys/types.h>

// For this thread, until rights_resume. `proc` is the caller's directory in /proc.
void rights_assume(int proc);
void rights_resume(void);
// The user as whom this thread now reaches files.
uid_t rights_user(void);

#endif
