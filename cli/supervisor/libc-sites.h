// SPDX-License-Identifier: MIT
// Finds the instructions from which the loader opens libraries, and libc its locale and name
// service files. The filter lets their reads through, which spares every dynamic program dozens of
// trapped calls. Address randomisation leaves their offsets within a page as they are.
#ifndef BELAY_LIBC_SITES_H
#define BELAY_LIBC_SITES_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>

// Where a filter finds each half of a 64-bit field.
#define LOW_WORD(field) (offsetof(struct seccomp_data, field) + (BYTE_ORDER == BIG_ENDIAN ? 4 : 0))
#define HIGH_WORD(field) (LOW_WORD(field) ^ 4)

#define LIBC_SITE_COUNT 2
#define LIBC_SITE_MASK 0xfffU

struct libc_site {
	uintptr_t address; // 0 if it cannot be found
	bool extends_sign; // AT_FDCWD fills the whole register, as in Go's and Rust's own calls
};

// Call it with one thread and no filter.
void libc_sites_find(struct libc_site sites[LIBC_SITE_COUNT]);

#endif
