// SPDX-License-Identifier: MIT
#include "backends/ssh/task.h"

#include "common/shown.h"
#include "common/sys.h"

#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

// A router may have forgotten an idle connection, and then nothing ever answers on it.
#define REUSE_TIMEOUT (5 * NS_PER_SECOND)
// For the call under way to end by itself, which saves the connection.
#define GRACE_AFTER_CANCEL NS_PER_SECOND
#define EPILOGUE (8 * NS_PER_SECOND)

void ssh_hang_up(struct ssh_client *client)
{
	client->broken = true;
	if (client->sftp)
		libssh2_sftp_shutdown(client->sftp);
	if (client->session)
		libssh2_session_free(client->session);
	if (client->socket >= 0)
		close(client->socket);
	*client = (struct ssh_client){ client->access, client->task, .socket = -1,
				       .lacks_shell = client->lacks_shell,
				       .pinned_type = client->pinned_type };
}

void ssh_begin(struct ssh_task *task, struct storage *storage, const struct storage_call *call)
{
	struct ssh_client *client = (struct ssh_client *)storage;

	*task = (struct ssh_task){ client, call->fault, .retry.call = *call,
				   .last_activity = sys_uptime(),
				   .unproven = client->session != NULL };
	client->task = task;
}

void ssh_count(struct ssh_task *task, int64_t bytes)
{
	task->moved += bytes;
	task->retry.moved += bytes;
}

int ssh_check(struct ssh_task *task)
{
	int result = retry_tick(&task->retry);

	if (result < 0 && !task->deadline)
		task->deadline = sys_uptime() + GRACE_AFTER_CANCEL;
	return result;
}

bool ssh_again(struct ssh_task *task, int result)
{
	if (result == 0 || task->committed || task->fault->code != FAULT_NETWORK)
		return false;
	ssh_count(task, -task->moved);
	return retry_back_off(&task->retry, &task->retries, 0);
}

int ssh_finish(struct ssh_task *task, int result)
{
	if (task->retry.moved)
		retry_report(&task->retry);
	if (task->client->broken)
		ssh_hang_up(task->client);
	task->client->task = NULL;
	return retry_finish(&task->retry, result);
}

void ssh_begin_epilogue(struct ssh_task *epilogue, const struct ssh_task *task)
{
	const struct storage_call call = { task->client->access, .fault = &epilogue->ignored };

	ssh_begin(epilogue, (struct storage *)task->client, &call);
	epilogue->unproven = false;
	epilogue->deadline = epilogue->last_activity + EPILOGUE;
}

void ssh_end_epilogue(struct ssh_task *task)
{
	task->client->task = task;
}

static int check_timeouts(struct ssh_task *task)
{
	uint64_t stall = task->client->access->stall_seconds;
	int64_t now = sys_uptime(), silence = now - task->last_activity;
	bool stalled = stall && (uint64_t)(silence / NS_PER_SECOND) >= stall;

	if (task->deadline && now >= task->deadline)
		return fault_set(task->fault, FAULT_CANCELLED, "cancelled");
	if (task->unproven && (stalled || silence >= REUSE_TIMEOUT))
		return ssh_lost(task);
	if (stalled)
		return fault_set(task->fault, FAULT_TIMEOUT,
				 "%s has not answered for %" PRIu64 " s; try again later",
				 ssh_name(task), stall);
	return 0;
}

void ssh_poll(struct ssh_task *task, short events)
{
	struct pollfd socket = { task->client->socket, events, 0 };

	poll(&socket, 1, RETRY_TICK_MS);
	if (socket.revents)
		task->last_activity = sys_uptime();
	ssh_check(task);
	if (check_timeouts(task) < 0)
		task->client->broken = task->gave_up = true;
}

// A wait that breaks the connection still returns true: libssh2 then fails the call, and frees
// what it had set aside for it.
bool ssh_wait(struct ssh_task *task)
{
	struct ssh_client *client = task->client;

	if (client->broken)
		return false;
	if (!client->heard)
		ssh_poll(task, POLLIN);
	client->heard = false;
	return true;
}

int ssh_error_of(const struct ssh_task *task, const void *made)
{
	int error = made ? 0 : libssh2_session_last_errno(task->client->session);

	return made || error ? error : LIBSSH2_ERROR_PROTO;
}

const char *ssh_name(const struct ssh_task *task)
{
	return shown(task->client->access->alias);
}

int ssh_lost(struct ssh_task *task)
{
	task->client->broken = true;
	if (task->gave_up)
		return -1;
	return fault_set(task->fault, FAULT_NETWORK, "the connection to %s was lost; try again",
			 ssh_name(task));
}

bool ssh_has_rsa_sha2(void)
{
	return libssh2_version(0x010b00) != NULL;
}
