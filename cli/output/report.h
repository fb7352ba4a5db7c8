// SPDX-License-Identifier: MIT
// Errors: one line each, with a code that scripts can rely on. Each function returns the exit
// status that goes with it.
#ifndef BELAY_OUTPUT_REPORT_H
#define BELAY_OUTPUT_REPORT_H

#include "common/fault.h"

enum status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_PENDING = 75,
	STATUS_REFUSED = 77,
};

// Words from outside must have been through shown().
PRINTF_LIKE(2) enum status report(enum fault_code code, const char *format, ...);
// Adds the cause, and takes the code from it.
PRINTF_LIKE(2) enum status report_errno(int cause, const char *format, ...);
// Adds where to find help for `command`, which is "" for belay itself.
PRINTF_LIKE(2) enum status report_usage(const char *command, const char *format, ...);

enum status report_fault(const struct fault *fault);

#endif
