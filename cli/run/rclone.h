// SPDX-License-Identifier: MIT
// The remotes that rclone has inside a run: one for each [s3] section, and the user's own.
#ifndef BELAY_RUN_RCLONE_H
#define BELAY_RUN_RCLONE_H

#include "cli/context.h"
#include "policy/client/endpoint-address.h"

#include <stdio.h>

// Writes the configuration that takes the place of the user's. It holds none of their credentials.
void rclone_write_remotes(FILE *out, const struct endpoint_address *address,
			  const struct config *config);
// Points rclone at that file, `path`. If the user's own is exposed, rclone keeps it, since it saves
// renewed tokens there, and the sections' remotes go into the environment.
int rclone_configure(const struct context *context, const struct endpoint_address *address,
		     const char *path);

#endif
