// SPDX-License-Identifier: MIT
// Credentials, by reference. Nothing is cached, so a rotated key works at once, and no message
// ever holds a value.
#ifndef BELAY_CREDENTIALS_CREDENTIALS_H
#define BELAY_CREDENTIALS_CREDENTIALS_H

#include "common/fault.h"

#define CREDENTIALS_FILE "credentials.yaml"
#define DOTENV_FILE ".env"
#define CREDENTIALS_FILE_LIMIT ((size_t)1 << 20)

// Searched in this order: `environment`, credentials.yaml in `config_directory`, .env in
// `project_directory`, .env in `config_directory`.
struct credential_sources {
	char *const *environment;
	const char *config_folder;
	const char *project_folder; // may be NULL
};

// Returns the value, for credentials_free. Fails with NO_CREDENTIALS if no source has it, and with
// BAD_CONFIG if one that had to be read is malformed or not private.
char *credentials_find(const struct credential_sources *sources, const char *name,
		       struct fault *fault);
// Wipes it first. Accepts NULL.
void credentials_free(char *value);

#endif
