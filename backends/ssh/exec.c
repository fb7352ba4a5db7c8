// SPDX-License-Identifier: MIT
#include "backends/ssh/pump.h"
#include "backends/ssh/shell.h"
#include "backends/ssh/warden.h"
#include "common/shown.h"
#include "common/sys.h"

#include <stdlib.h>

// For the server to close the channel of a command that has been killed.
#define PATIENCE_WITH_KILLED (2 * NS_PER_SECOND)

struct process {
	LIBSSH2_CHANNEL *channel;
	uint64_t group;
};

// Nothing of the command has run yet, so this may be tried again.
static int prepare(struct ssh_task *task, const char *folder, struct process *process)
{
	// The two shells start side by side.
	if (ssh_connect(task) < 0 || ssh_shell_open(task, &process->channel) < 0 ||
	    ssh_warden_start(task) < 0 ||
	    ssh_shell_await(task, process->channel, &process->group) < 0 ||
	    (folder && ssh_shell_enter(task, process->channel, folder) < 0))
		return -1;
	if (ssh_check(task) < 0) {
		task->client->broken = true;
		return -1;
	}
	return ssh_warden_watch(task, process->group);
}

// libssh2 gives the status of a command that was killed as 0.
static void read_ending(LIBSSH2_CHANNEL *channel, struct ssh_outcome *outcome)
{
	char *name = NULL;
	bool plain;

	libssh2_channel_get_exit_signal(channel, &name, NULL, NULL, NULL, NULL, NULL);
	if (!name) {
		outcome->status = libssh2_channel_get_exit_status(channel);
		return;
	}
	// OpenSSH has "SIG@openssh.com" for a signal that the protocol has no name for.
	plain = *name && !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")];
	snprintf(outcome->signal, sizeof(outcome->signal), "%s", plain ? name : "UNKNOWN");
	outcome->ending = SSH_SIGNALLED;
	free(name);
}

// The server closes the channel once the command is dead and nothing holds its output open.
static bool await_close(struct ssh_task *task, LIBSSH2_CHANNEL *channel)
{
	int64_t until = sys_uptime() + PATIENCE_WITH_KILLED;
	char dropped[32 * 1024];

	while (!ssh_channel_is_over(channel)) {
		bool more = libssh2_channel_read(channel, dropped, sizeof(dropped)) > 0 ||
			    libssh2_channel_read_stderr(channel, dropped, sizeof(dropped)) > 0;

		if (sys_uptime() > until || (!more && !ssh_wait(task)))
			return false;
	}
	return true;
}

static void settle(struct ssh_task *task, const struct process *process, bool ended_by_itself,
		   struct ssh_outcome *outcome)
{
	struct ssh_task epilogue;

	ssh_begin_epilogue(&epilogue, task);
	if (ended_by_itself) {
		read_ending(process->channel, outcome);
		ssh_warden_spare(&epilogue);
	} else {
		// Never over a new connection: after a reboot, the number is some other process's.
		outcome->lingers = task->client->broken ||
				   ssh_warden_end(&epilogue, process->group) < 0 ||
				   !await_close(&epilogue, process->channel);
	}
	if (outcome->lingers || SSH_AWAIT(&epilogue, libssh2_channel_free(process->channel)) < 0)
		task->client->broken = true;
	ssh_end_epilogue(task);
}

static int run(struct ssh_task *task, const struct process *process,
	       const struct ssh_command *command, struct ssh_outcome *outcome)
{
	int result = ssh_shell_run(task, process->channel, command->script);

	outcome->started = true;
	if (result == 0)
		result = ssh_pump(task, process->channel, command, outcome);
	if (result < 0 && task->client->broken && !task->cancelled)
		fault_set(task->call.fault, FAULT_NETWORK,
			  "the connection to %s was lost while the command ran; it is ended there "
			  "once the server notices, and was not run again; check what it did",
			  ssh_name(task));
	settle(task, process, result == 0 && outcome->ending == SSH_EXITED, outcome);
	return result;
}

int ssh_exec(struct storage *storage, const struct storage_call *call,
	     const struct ssh_command *command, struct ssh_outcome *outcome)
{
	struct process process;
	struct ssh_task task;
	int result;

	*outcome = (struct ssh_outcome){ .status = -1 };
	if (strlen(command->script) > SSH_LONGEST_SCRIPT)
		return fault_set(call->fault, FAULT_TOO_LARGE,
				 "the command is over %s; give it the data as its input",
				 shown_size(SSH_LONGEST_SCRIPT));
	ssh_begin(&task, storage, call);
	do
		result = prepare(&task, command->folder, &process);
	while (ssh_again(&task, result));
	if (result == 0)
		result = run(&task, &process, command, outcome);
	return ssh_finish(&task, result);
}
