// SPDX-License-Identifier: MIT
// Adds lines to belay.ini, and leaves every other byte of it as it was.
#ifndef BELAY_CHECK_EDIT_H
#define BELAY_CHECK_EDIT_H

#include "cli/output/report.h"

#include <stddef.h>
#include <stdint.h>

#define POLICY_END SIZE_MAX

// Puts `lines`, which end in a newline, after the line of that number. The file is replaced in one
// step, and only if it is then still a valid policy. Reports its own errors.
enum status policy_insert(const char *path, size_t after, const char *lines);

#endif
