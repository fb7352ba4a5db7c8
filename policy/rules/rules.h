// SPDX-License-Identifier: MIT
// Decides, from the policy alone, what may be done to remote storage. Nothing here connects.
#ifndef BELAY_RULES_RULES_H
#define BELAY_RULES_RULES_H

#include "common/fault.h"
#include "policy/config/config.h"

enum action {
	ACTION_LIST,
	ACTION_STAT,
	ACTION_MKDIR,
	ACTION_DELETE,
	ACTION_MOVE,
	ACTION_COPY,
	ACTION_DOWNLOAD,
	ACTION_UPLOAD,
	ACTION_COUNT,
};

// "list" and so on, as in an auto rule.
const char *rules_action_name(enum action action);
// "s3", "fds", "ftp" or "ssh".
const char *rules_scheme(enum storage_kind kind);

struct location {
	const struct config_storage *storage;
	const char *path; // points into the URL, and is taken literally: nothing is decoded
};

enum reach {
	REACH_READ = 0,
	REACH_WRITE = 1 << 0, // the action changes what is there
	REACH_BELOW = 1 << 1, // the path is a directory, and all that is below it is meant too
};

struct ruling {
	bool automatic; // it needs no approval
	size_t line;    // of the rule that decided, or else of the section
};

// Fails with DENIED, naming the file and line and what would be allowed, or with BAD_CONFIG if the
// policy has a remote_error. A directory's path ends in a slash. Refused whatever the rules: "."
// and
// ".." components, control characters, a leading slash, and on FTP an empty or "~" component. Fills
// `ruling` either way.
int rules_decide(const struct config *config, const struct location *location, enum action action,
		 enum reach reach, struct ruling *ruling, struct fault *fault);

#endif
