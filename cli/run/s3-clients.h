// SPDX-License-Identifier: MIT
// Points stock S3 clients at the run's endpoint, through the variables and files that they read.
#ifndef BELAY_RUN_S3_CLIENTS_H
#define BELAY_RUN_S3_CLIENTS_H

#include "cli/context.h"

// Does nothing in a run that has no endpoint. Reports its own errors.
void s3_clients_configure(const struct context *context);

#endif
