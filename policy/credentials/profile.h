// SPDX-License-Identifier: MIT
// Keys from an AWS profile: written in its files, printed by its credential_process, or for a role
// or single sign-on, by `aws configure export-credentials`. What a program printed is used for half
// of its lifetime, and then asked for again. Any thread may call this.
#ifndef BELAY_CREDENTIALS_PROFILE_H
#define BELAY_CREDENTIALS_PROFILE_H

#include "common/fault.h"

// Each is for credentials_free.
struct profile_keys {
	char *access_key, *secret_key;
	char *session_token; // may be NULL
};

// `environment` says where the files are, and is given to the program. Fails with NO_CREDENTIALS or
// BAD_CONFIG, and then leaves the keys NULL.
int profile_find(const char *name, char *const *environment, struct profile_keys *keys,
		 struct fault *fault);

#endif
