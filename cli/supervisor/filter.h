// SPDX-License-Identifier: MIT
// The seccomp filter: hands the supervisor the calls of syscall_forms that may change a file and
// are not marked as kept.
#ifndef BELAY_FILTER_H
#define BELAY_FILTER_H

#include "backends/trash/keep/syscalls.h"

#include <linux/seccomp.h>

// Calls that change nothing, and are trapped only in the runs that need it.
enum filter_traps {
	TRAP_LISTINGS = 1 << 0,
	TRAP_READS = 1 << 1,
	TRAP_CONNECTS = 1 << 2,
};

// Loads the filter into this process, for good. Returns the listener, or -1.
int filter_load(enum filter_traps traps);

// Whether the call has this number, and comes from a 64-bit program.
bool filter_is_native(const struct seccomp_data *data, long number);

// Which call was trapped, for any kind of program that this kernel runs.
const struct syscall_form *filter_form_of(const struct seccomp_data *data);
void filter_arguments(const struct seccomp_data *data, long args[6]);

#endif
