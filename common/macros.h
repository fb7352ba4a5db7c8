// SPDX-License-Identifier: MIT
#ifndef BELAY_MACROS_H
#define BELAY_MACROS_H

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
// For large static buffers. The library's are linked in order of alignment, so this leaves the
// small variables, which every process touches, together on one page.
#define BULKY __attribute__((aligned(4096)))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

#endif
