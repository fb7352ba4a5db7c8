// SPDX-License-Identifier: MIT
// The checks of `belay doctor`. Each adds what it finds.
#ifndef BELAY_CHECKS_H
#define BELAY_CHECKS_H

#include "cli/context.h"
#include "cli/doctor/findings.h"

// Which of the shims, the library and the supervisor guard the calling shell.
void check_coverage(struct findings *findings, const struct context *context);

// Whether the shims are on PATH, and whether each installed client would start guarded.
void check_clients(struct findings *findings, const struct context *context);

// Tries to read the hidden files, and lists the usual credentials that are not among them.
void check_secrets(struct findings *findings, const struct context *context);

// Returns whether the trash can be written to. The checks below need that.
bool check_trash(struct findings *findings, const struct context *context);
void check_usage(struct findings *findings, const struct context *context);
// Which store serves the current directory, and by what means.
void check_folder(struct findings *findings, const struct context *context);
// Removes and restores a canary under each of those three, and takes it out of the log again.
// Leaves threads behind, so nothing may fork after it.
void check_doors(struct findings *findings, const struct context *context);

#endif
