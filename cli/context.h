// SPDX-License-Identifier: MIT
// What every command starts from: the settings of the run that it is in, or of a new one.
#ifndef BELAY_CONTEXT_H
#define BELAY_CONTEXT_H

#include "backends/trash/trash.h"
#include "cli/output/report.h"
#include "policy/config/config.h"

#include <limits.h>

#define UNFIT_FOR_PRELOAD ": $"
// Beside the link that stands for a library at such a path, this one leads to the shims.
#define SHIMS_LINK "shims"

struct context {
	bool inside_run; // and so not trusted to destroy anything for good
	struct settings settings;
	struct config *config;
	char *config_error; // inside a run, why `config` is only the defaults; else NULL
	char program[PATH_MAX];
	char shims[PATH_MAX];
	char assignment[sizeof(SETTINGS_VARIABLE) + SETTINGS_SIZE]; // the settings as NAME=VALUE
	char storage[SETTINGS_SIZE];
};

// `config_path` may be NULL. Reports its own errors.
enum status context_open(struct context *context, const char *config_path);
void context_close(struct context *context);

// Makes these the settings that a command inherits.
int context_change(struct context *context, const struct settings *settings);
bool context_has_remotes(const struct context *context);

// Reports, and returns STATUS_REFUSED, if this process is inside a run.
enum status context_require_outside(const struct context *context, const char *command);

// The user's home directory, or NULL.
const char *context_home(void);

#endif
