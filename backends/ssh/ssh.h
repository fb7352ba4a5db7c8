// SPDX-License-Identifier: MIT
// SSH, as the gate sees it: commands, and the files under one directory.
//
// A handle comes from ssh_backend.open, and follows the rules of backends/storage.h. No message
// names the server's address, the account or the root's own path: only `access->alias`.
//
// As storage, paths start at `access->root`. Each path is judged by its canonical form on the
// server, and one that leads outside the root, or holds "..", fails with DENIED. Links that stay
// inside are followed, except by `list`, which marks them, and by `remove`. An upload that replaces
// a file keeps its mode, and fails with CHANGED if that changes meanwhile; a new file has the mode
// of its source. One that fails leaves nothing, not even the directories that it made. There is no
// `copy` or `rename`. As metadata, stat gives a file's "mode", in octal, and an upload takes that
// and an "mtime".
#ifndef BELAY_SSH_H
#define BELAY_SSH_H

#include "backends/storage.h"

#define SSH_FINGERPRINT_SIZE 51 // "SHA256:" and 43 characters
#define SSH_SHA256_SIZE 65      // in hex
#define SSH_KEY_TYPES 5

extern const struct storage_backend ssh_backend;

struct ssh_command {
	// For the server's /bin/sh, whatever the login shell is; the caller does the quoting. Put
	// "exec" before the last program, or a signal that kills it reads as status 128 + N.
	const char *script;
	const char *directory; // to run in; NULL for the account's home
	// Of any kind, and left open. With -1, the input is empty or the output is dropped.
	int input, output, errors;
	uint64_t timeout;    // seconds; 0 for none
	uint64_t max_output; // bytes, of both streams together; 0 for none
	// If the account has no /bin/sh to offer, as on a git host, the script goes to its login
	// shell as it is, and is ended only by closing its streams. Needs `directory` to be NULL.
	bool may_go_bare;
	bool prefers_bash;   // to /bin/sh, if the server has it
	bool ends_leftovers; // what it leaves running is killed when it exits

	// Each may be NULL.
	void (*on_start)(void *context);
	// Sees all output, whether or not that has a descriptor to go to.
	void (*on_output)(void *context, bool is_errors, const char *bytes, size_t size);
	// Called once, when `input` first has something to read and before any of it is sent. May
	// read from it, and sets what is sent in place of that. A failure, which sets the call's
	// fault, ends the command.
	int (*screen_input)(void *context, const char **bytes, size_t *size);
	void *context;
};

enum ssh_ending {
	SSH_EXITED,
	SSH_SIGNALLED,
	// With these, belay has ended the command's process group.
	SSH_TIMED_OUT,
	SSH_TOO_MUCH_OUTPUT, // exactly max_output bytes were passed on
	SSH_CANCELLED,
	SSH_OUTPUT_CLOSED, // by its reader, as `head` does
};

struct ssh_outcome {
	bool started; // it may have run; set on failure too
	enum ssh_ending ending;
	int status;      // if it EXITED; else -1
	char signal[16]; // if it was SIGNALLED: "TERM" and so on
	bool lingers;    // belay tried to end it, and could not make sure that all of it is gone
	uint64_t output_bytes, error_bytes;
};

// Returns 0 if the command ran, however it ended. It is never started twice: if the connection is
// lost while it runs, this fails with NETWORK, and the server ends it on noticing the loss.
int ssh_exec(struct storage *storage, const struct storage_call *call,
	     const struct ssh_command *command, struct ssh_outcome *outcome);

struct ssh_range {
	uint64_t offset;
	size_t most;
	char *bytes;  // the caller's, with room for `most`
	char *sha256; // NULL, or SSH_SHA256_SIZE for the whole file's, which is then read once
	// Results.
	size_t length;
	uint64_t file_size;
};

// Part of a regular file under the root.
int ssh_read(struct storage *storage, const struct storage_call *call, const char *path,
	     struct ssh_range *range);
// Sets *canonical, for free, to where `path` leads, relative to the root. It need not exist.
int ssh_resolve(struct storage *storage, const struct storage_call *call, const char *path,
		char **canonical);

// Fails with NO_CREDENTIALS if the key file of call->access is known to be of no use. Connects to
// nothing.
int ssh_check_key_file(const struct storage_call *call);

struct ssh_host_keys {
	struct ssh_host_key {
		const char *type; // "ED25519", "ECDSA" or "RSA", as ssh-keygen -l has it
		char fingerprint[SSH_FINGERPRINT_SIZE];
	} keys[SSH_KEY_TYPES];
	size_t count;
};

// Every key of the server that this libssh2 can check, the best first. Logs in to nothing, and
// needs only the alias, host, port and stall_seconds of call->access.
int ssh_scan(const struct storage_call *call, struct ssh_host_keys *found);

#endif
