// SPDX-License-Identifier: MIT
// The one error type above the keep path: a code that scripts can rely on, and a line that names
// the cause and the next step.
#ifndef BELAY_FAULT_H
#define BELAY_FAULT_H

#include "common/macros.h"

enum fault_code {
	FAULT_NONE,
	FAULT_USAGE,
	FAULT_DENIED,  // by the policy or the user
	FAULT_PENDING, // still waiting for approval
	FAULT_BAD_CONFIG,
	FAULT_NO_CREDENTIALS,
	FAULT_NOT_FOUND,
	FAULT_EXISTS,
	FAULT_DIR_NOT_EMPTY,
	FAULT_IS_A_DIRECTORY,
	FAULT_TOO_LARGE,
	FAULT_HASH_MISMATCH,
	FAULT_CHANGED, // since it was looked at
	FAULT_CANCELLED,
	FAULT_TIMEOUT,
	FAULT_NETWORK,
	FAULT_TLS,
	FAULT_HOST_KEY,   // an SSH server is not the one that was pinned
	FAULT_AUTH,       // the server does not accept the credentials
	FAULT_PERMISSION, // the server or the file system refuses
	FAULT_REMOTE_ERROR,
	FAULT_NO_SPACE,
	FAULT_IO_ERROR,
	FAULT_NOT_BUILT, // see client_check_built
	FAULT_BAD_INSTALL,
	FAULT_NEWER_FORMAT,
	FAULT_NOT_MOUNTED,
	FAULT_NOT_KEPT,
	FAULT_CONFLICT, // an undo would take later work
	FAULT_SANDBOX,  // the path means nothing outside its sandbox
	FAULT_BAD_TOKEN,
	FAULT_BAD_METHOD,
	FAULT_COUNT,
};

// A message has room for two lists of this size, and for the advice after them.
#define FAULT_LIST_SIZE 280

struct fault {
	enum fault_code code;
	char message[1024];
};

// Both return -1. Words from outside must have been through shown(), and none may be a secret.
// A message that is too long loses its middle.
PRINTF_LIKE(3) int fault_set(struct fault *fault, enum fault_code code, const char *format, ...);
// Takes the code from errno, and adds its words.
PRINTF_LIKE(2) int fault_errno(struct fault *fault, const char *format, ...);

// The code and the words for an errno, the trash's own among them.
enum fault_code fault_code_of(int cause);
const char *fault_reason(int cause);

// "NOT_FOUND" and so on.
const char *fault_name(enum fault_code code);
enum fault_code fault_from_name(const char *name);
// 0, 1, 2, 75 or 77.
int fault_exit_status(enum fault_code code);

#endif
