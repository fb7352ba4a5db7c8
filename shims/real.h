// SPDX-License-Identifier: MIT
// Hands a command line to the program that a shim stands in for.
#ifndef BELAY_SHIMS_REAL_H
#define BELAY_SHIMS_REAL_H

// Becomes the first program called `name` on PATH, or else in the system's directories, that is not
// a shim of any belay and whose deletions will be kept. May replace argv[0]. If there is none, says
// so and returns the status to exit with.
int real_exec(const char *name, char *argv[]);

#endif
