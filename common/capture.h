// SPDX-License-Identifier: MIT
// Runs a helper program for its output.
#ifndef BELAY_CAPTURE_H
#define BELAY_CAPTURE_H

// Finds argv[0] on PATH, gives it no input, and drops its errors. Returns what it printed, to be
// freed, or NULL unless it succeeded.
char *capture_output(const char *const argv[]);

#endif
