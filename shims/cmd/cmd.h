// SPDX-License-Identifier: MIT
// What del and rd have in common: cmd.exe's switches, its questions, and the loop over operands.
#ifndef BELAY_SHIMS_CMD_H
#define BELAY_SHIMS_CMD_H

#include "shims/cmd/operand.h"

#include <stdbool.h>

// In the order of their letters, CMD_ATTRIBUTES.
enum cmd_attribute {
	CMD_READ_ONLY = 1 << 0,
	CMD_HIDDEN = 1 << 1,
	CMD_LINK = 1 << 2,
	CMD_ARCHIVE = 1 << 3,
};
// No file has the last three: system, not indexed, offline.
#define CMD_ATTRIBUTES "rhlasio"

struct cmd_switches {
	bool ask_each;     // /p
	bool force;        // /f
	bool descend;      // /s
	bool quiet;        // /q
	bool help;         // /?
	bool by_attribute; // /a
	unsigned with, without;
};

struct cmd_command {
	const char *switches; // their letters, in lower case
	const char *help;
	// Reports its failures through cmd_fail.
	void (*remove)(const struct cmd_operand *operand, const struct cmd_switches *switches);
};

// Whether word is nothing but switches out of `letters`, such as "/S/q". Adds them if so.
bool cmd_read_switches(const char *word, const char *letters, struct cmd_switches *switches);
// Returns the status to exit with. Nothing is removed unless every switch is understood.
int cmd_run(const struct cmd_command *command, char *argv[]);

// What "$DIR\\" and "$DIR\\*" come to when the variable is empty.
#define CMD_ROOT_REFUSED "refusing to sweep the root folder; name what should go"

// A path for a message. Any part may be empty.
struct cmd_path {
	const char *top;
	const char *below;
	const char *name;
};
// The path made safe for a terminal, as shown() gives it.
const char *cmd_shown(struct cmd_path path);
// Says why the path stays, and makes the command fail.
void cmd_fail(struct cmd_path path, const char *cause);
// Asks until the answer is yes or no. The end of the input is a failure, and no to all that follow.
bool cmd_ask(struct cmd_path path, const char *question);

#endif
