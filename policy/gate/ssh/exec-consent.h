// SPDX-License-Identifier: MIT
// A command on its way through ssh_exec, and the part of that way that concerns the user: the
// approval, and the record of what cannot be undone.
#ifndef BELAY_SSH_EXEC_CONSENT_H
#define BELAY_SSH_EXEC_CONSENT_H

#include "backends/trash/remote.h"
#include "policy/gate/ssh/push.h"
#include "policy/rules/commands.h"

struct exec {
	struct request *request;
	const struct config_host *host;
	const struct config_root *root; // NULL for the account's home
	struct shell_line line;
	struct ruling ruling;
	enum git_service git;
	bool background;
	uint64_t timeout;
	char *words; // for people
	char *script;
	bool may_go_bare;
	char *summary;
	struct streams *streams;
	char *repository; // of a push, as ALIAS:PATH
	struct push *push;
};

static inline const char *exec_place(const struct exec *exec)
{
	return exec->root ? exec->root->name : exec->host->name;
}

static inline const char *exec_last_word(const struct exec *exec)
{
	const struct config_list *words = &exec->line.commands[0].words;

	return words->items[words->count - 1];
}

int exec_ask_user(struct exec *exec);
int exec_record(struct exec *exec, struct remote_receipt *receipt);
// Does both for a push, as the screen_input of a struct ssh_command.
int exec_screen_push(void *context, const char **bytes, size_t *size);

#endif
