// SPDX-License-Identifier: MIT
// Finds the instructions from which the loader opens libraries, and libc its locale and name
// service files. The filter lets their reads through, which spares every dynamic program dozens of
// trapped calls. Address randomisation leaves their offsets within a page as they are.
#ifndef BELAY_LIBC_SITES_H
#define BELAY_LIBC_SITES_H

#include <stdint.h>

#define LIBC_SITE_COUNT 2
#define LIBC_SITE_MASK 0xfffU

// Sets each to an address, or to 0 if it cannot be found. Call it with one thread and no filter.
void libc_sites_find(uintptr_t sites[LIBC_SITE_COUNT]);

#endif
