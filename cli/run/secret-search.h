// SPDX-License-Identifier: MIT
// Finds credentials that have no fixed place, by what is in the files. Each function adds paths to
// a list, and fails only for lack of memory.
#ifndef BELAY_RUN_SECRET_SEARCH_H
#define BELAY_RUN_SECRET_SEARCH_H

#include "policy/config/config.h"

// The .env files in and around the current directory that set a name which the policy refers to.
int secret_search_dotenvs(const struct config *config, struct config_list *paths);
// The shells' start-up files, and those that they source, which assign a secret variable.
int secret_search_startup_files(const char *patterns, struct config_list *paths);
// The private keys and sockets in ~/.ssh, and those that its configuration names elsewhere.
int secret_search_ssh(struct config_list *paths);

bool secret_is_private_key(const char *path);
// The text of a regular file of up to 1 MiB, or NULL. secret_free_text wipes it.
char *secret_read_text(const char *path, size_t *size);
void secret_free_text(char *text, size_t size);

#endif
