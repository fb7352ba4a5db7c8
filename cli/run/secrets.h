// SPDX-License-Identifier: MIT
// Decides which files and variables a run goes without. belay.ini(5) has the list.
#ifndef BELAY_RUN_SECRETS_H
#define BELAY_RUN_SECRETS_H

#include "cli/context.h"

// Whether the policy has a remote section or a `hide`.
bool secrets_wanted(const struct context *context);

// Adds the paths to hide, other than belay's own credentials files. They need not exist.
int secrets_find(const struct config *config, struct config_list *paths);
// Adds the start-up files to hide, because they assign a variable that `patterns` name.
int secrets_find_startup_files(const struct config *config, const char *patterns,
			       struct config_list *paths);
// Adds the directories in which keys come and go, so that the trash may hold keys of any name.
int secrets_find_key_dirs(const struct config *config, struct config_list *paths);
// Adds the usual places of credentials of every kind, whatever the policy.
int secrets_find_usual(struct config_list *paths);

// Lists the variables that hold credentials, as patterns for secret_variable().
void secrets_list_variables(const struct config *config, struct text *patterns);
// Removes those from this process's environment.
void secrets_wipe_variables(const struct settings *settings);
bool secrets_exposes_variable(const struct config *config, const char *name);
// Whether the user has left the AWS keys to the run, as files or as variables.
bool secrets_exposes_aws(const struct context *context);
// Prints a line if the environment shows that the agent needs keys which are about to be hidden.
void secrets_warn(const struct context *context);

#endif
