// SPDX-License-Identifier: MIT
// Included ahead of every source file: functions that cannot be told their buffer's size. It must
// come after their declarations, so every file has <stdio.h> and <string.h> without asking.
#ifndef BELAY_BANNED_H
#define BELAY_BANNED_H

// The library's hooks define open and its kin, which these would rename or inline.
#ifdef BELAY_PRELOAD
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#endif

#include <stdio.h>
#include <string.h>

#undef sprintf
#pragma GCC poison strcpy strcat strncpy strncat sprintf vsprintf

#endif
