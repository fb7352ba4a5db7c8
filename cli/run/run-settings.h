// SPDX-License-Identifier: MIT
// The settings of a new run: where its trash is, and what is protected and hidden in it.
#ifndef BELAY_RUN_RUN_SETTINGS_H
#define BELAY_RUN_RUN_SETTINGS_H

#include "cli/context.h"

// Where belay's files are, unless --config or belay.ini says otherwise.
struct places {
	char data[PATH_MAX], trash[PATH_MAX], desktop[PATH_MAX];
	char config_folder[PATH_MAX], config[PATH_MAX];
};

// Fails if there is no home directory.
int places_find(struct places *places);

// Sets context->settings from context->config, which was read from `config_path`. Reports its own
// errors.
enum status run_settings_build(struct context *context, const struct places *places,
			       const char *config_path, const char *library);

#endif
