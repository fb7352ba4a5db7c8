// SPDX-License-Identifier: MIT
// A name as cmd.exe reads it, with backslashes and wildcards. Both are ordinary characters in a
// Unix name, which the shell may have put there: whatever exists as it is spelt is taken as it is.
#ifndef BELAY_SHIMS_CMD_OPERAND_H
#define BELAY_SHIMS_CMD_OPERAND_H

#include <dirent.h>
#include <limits.h>
#include <stdbool.h>

struct cmd_operand {
	char path[PATH_MAX];      // with forward slashes, and none at the end
	char directory[PATH_MAX]; // all before the name, which may be nothing
	const char *name;         // in `path`; empty for the root
	bool is_pattern;          // the name has wildcards
	bool wants_directory;     // it ended in a slash, and is no link
};

// Returns NULL, or what is wrong with the word.
const char *cmd_operand_read(struct cmd_operand *operand, const char *word);

// Lists a directory in order, without "." and "..". Returns the count or -1, as scandir does.
int cmd_list(int directory, struct dirent ***entries);
void cmd_list_free(struct dirent **entries, int count);

#endif
