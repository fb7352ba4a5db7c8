// SPDX-License-Identifier: MIT
// belay.ini, read and checked. belay.ini(5) gives the grammar and the meaning of each key.
#ifndef BELAY_CONFIG_CONFIG_H
#define BELAY_CONFIG_CONFIG_H

#include "backends/storage.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct config_list {
	char **items;
	size_t count;
};

// Adds a copy.
int config_list_add(struct config_list *list, const char *item);
void config_list_clear(struct config_list *list);

struct config_trash {
	char *root;   // absolute, "~" expanded; NULL for the default
	bool desktop; // mode = system
	bool proceed; // on_failure = proceed
	bool labels;  // keep the start of each prompt
	uint64_t retention_days;
	uint64_t grace_hours;
	uint64_t max_size; // bytes, as are the next two
	uint64_t min_free;
	uint64_t max_copy;
	struct config_list scratch;
	struct config_list housekeeping; // as `exclude`
	struct config_list exclude;      // absolute, "~" expanded
};

// When a yes at an MCP client's own prompt counts.
enum elicitation {
	ELICITATION_OUTSIDE_RUN,
	ELICITATION_ALWAYS,
	ELICITATION_NEVER
};

struct config_remote {
	uint64_t max_transfer; // bytes, as are the next two
	uint64_t multipart_threshold;
	uint64_t keep_limit;
	uint64_t approval_wait; // seconds, as is the next
	uint64_t stall_timeout;
	unsigned elicitation;      // an enum elicitation
	struct config_list notify; // a command's words; none if it is not set
};

enum storage_kind {
	STORAGE_S3,
	STORAGE_FDS,
	STORAGE_FTP,
	STORAGE_SSH,
	STORAGE_KIND_COUNT
};

struct config_rule {
	char *prefix;    // with no leading slash; "" for all
	char *operation; // of an auto rule: "upload" and so on, or "*"
	size_t line;
};

struct config_rules {
	struct config_rule *items;
	size_t count;
};

// An [s3], [fds] or [ftp] section; or a [root], as far as it is like one.
struct config_storage {
	enum storage_kind kind;
	char *name;
	size_t line;
	struct storage_access access; // less the credentials and what [remote] gives
	char *profile;                // the AWS profile that has the credentials, or NULL
	// Otherwise, the names under which they are looked up.
	char *user_ref;
	char *secret_ref;
	char *session_token_ref; // NULL if there is none
	bool token_is_optional;  // it is AWS_SESSION_TOKEN by default, which need not be set
	struct config_rules allow, deny, automatic;
	size_t read_only; // the line that says yes, or 0
	size_t disabled;
	const struct config_root *root; // of STORAGE_SSH
};

// A rule for commands. Each word is a pattern, in which "*" is a wildcard and a backslash makes the
// next byte plain.
struct config_command {
	struct config_list words;
	bool takes_more; // it ended in "..."
	char *text;      // as written
	size_t line;
};

struct config_commands {
	struct config_command *items;
	size_t count;
};

#define AGENT_VARIABLE "SSH_AUTH_SOCK"

// An [ssh] section.
struct config_host {
	char *name;
	size_t line;
	char *host; // in lower case; an IPv6 address has no brackets
	unsigned port;
	char *user;
	struct config_list fingerprints; // "SHA256:..."; none until the user has pinned one
	// Exactly one of key_file, agent and password_ref is set.
	char *key_file; // absolute
	char *passphrase_ref;
	bool agent;
	char *password_ref;
	uint64_t timeout;             // seconds, as is the next
	uint64_t max_timeout;         // never less than timeout
	uint64_t max_output;          // bytes
	struct config_list variables; // the names that `env` allows
	struct config_commands allow, deny, automatic;
};

// A [root] section.
struct config_root {
	char *name; // "ALIAS:ROOT"
	size_t line;
	const struct config_host *host;
	char *path; // absolute, with no ".", "..", "//" or final slash, unless it is "/"
	bool writable;
	bool automatic;
	uint64_t max_file;
	struct config_storage storage; // owns nothing
};

struct config_artifacts {
	bool enabled;
	struct config_list domains; // in lower case, as in a URL
	char *ca_file;              // NULL for the system's
	uint64_t max_size;
};

// Each item is an absolute path, or a pattern for the names of variables.
struct config_secrets {
	struct config_list hide, expose;
};

struct config {
	char *path; // NULL for the defaults
	struct config_trash trash;
	struct config_secrets secrets;
	// The first mistake in a section of the remote half, worded like config_load's error, or
	// NULL. With one, every remote request is refused, and the trash goes on working.
	char *remote_error;
	struct config_remote remote;
	struct config_storage *storages;
	size_t storage_count;
	struct config_host *hosts;
	size_t host_count;
	struct config_root *roots;
	size_t root_count;
	struct config_artifacts artifacts;
	// These are as complete as they can be even with a remote_error, as is host_count.
	struct config_list key_files;
	bool has_kind[STORAGE_KIND_COUNT];
	struct config_list references; // every variable that a credential may come from
};

// Reads path; NULL gives the defaults. On failure returns NULL and sets *error to one line for
// the caller to print and free: "FILE:LINE: cause; what to do", safe for a terminal. errno is
// ENOENT if there is no such file.
struct config *config_load(const char *path, char **error);
void config_free(struct config *config);

#endif
