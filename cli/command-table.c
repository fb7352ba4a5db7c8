// SPDX-License-Identifier: MIT
#include "cli/command-table.h"

#include "cli/complete/operands.h"
#include "cli/complete/trash.h"

const struct command_row command_table[] = {
	{ &belay_run, .operands = offer_shell_command },
	{ &belay_env, .operands = NULL },
	{ &belay_status, .operands = offer_steps_and_paths },
	{ &belay_diff, .operands = offer_steps_and_paths },
	{ &belay_undo, .operands = offer_undoable_steps_and_paths },
	{ &belay_redo, .operands = NULL },
	{ &belay_log, .operands = offer_kept_paths },
	{ &belay_show, .operands = offer_steps },
	{ &belay_mark, .operands = NULL },
	{ &belay_trash_list, .operands = offer_kept_paths },
	{ &belay_trash_restore, .operands = offer_kept_paths_and_entries },
	{ &belay_trash_delete, .operands = offer_entries },
	{ &belay_trash_empty, .operands = NULL },
	{ &belay_trash_gc, .operands = NULL },
	{ &belay_pending, .remote = true },
	{ &belay_approve, .operands = offer_requests, .remote = true },
	{ &belay_deny, .operands = offer_requests, .remote = true },
	{ &belay_grants, .remote = true },
	{ &belay_revoke, .remote = true },
	{ &belay_jobs, .operands = offer_jobs, .remote = true },
	{ &belay_check, .operands = offer_shims },
	{ &belay_doctor, .operands = NULL },
	{ &belay_web, .operands = NULL },
	{ &belay_mcp, .operands = NULL },
	{ &belay_call, .operands = offer_tools },
	{ &belay_setup, .operands = offer_clients },
	{ 0 },
};

static bool is_named(const struct command *command, char *const words[])
{
	size_t first = strcspn(command->name, " ");

	if (strlen(words[0]) != first || strncmp(words[0], command->name, first) != 0)
		return false;
	return !command->name[first] ||
	       (words[1] && strcmp(words[1], command->name + first + 1) == 0);
}

const struct command_row *command_find(char *const words[])
{
	for (const struct command_row *row = command_table; row->command && *words; row++)
		if (is_named(row->command, words))
			return row;
	return NULL;
}

int command_word_count(const struct command *command)
{
	return strchr(command->name, ' ') ? 2 : 1;
}
