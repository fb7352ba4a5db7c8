// SPDX-License-Identifier: MIT
// `belay setup CLIENT`: keeps a client guarded when it is started by its plain name.
#ifndef BELAY_AGENTS_SETUP_H
#define BELAY_AGENTS_SETUP_H

#include "cli/context.h"
#include "cli/options.h"
#include "common/clients.h"

// Shows the changes, and with --apply or --remove makes them. Unless every file can be read and
// understood, none is changed.
enum status setup_client(const struct context *context, const struct agent_client *client,
			 const struct options *options);

#endif
