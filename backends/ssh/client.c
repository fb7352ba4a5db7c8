// SPDX-License-Identifier: MIT
#include "backends/ssh/client.h"

#include "backends/ssh/hostkey.h"
#include "backends/ssh/login.h"
#include "backends/ssh/operations.h"
#include "backends/ssh/transport.h"
#include "common/shown.h"
#include "common/sys.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>

#define MOST_ATTEMPTS 3
#define PAUSE (NS_PER_SECOND / 5)
// A router may have forgotten an idle connection, and then nothing ever answers on it.
#define PATIENCE_WITH_KEPT (5 * NS_PER_SECOND)
// For the call under way to end by itself, which saves the connection.
#define GRACE_AFTER_CANCEL NS_PER_SECOND
#define EPILOGUE (8 * NS_PER_SECOND)

static struct storage *ssh_open(const struct storage_access *access)
{
	struct ssh_client *client = malloc(sizeof(*client));

	if (client)
		*client = (struct ssh_client){ .access = access, .socket = -1 };
	return (struct storage *)client;
}

static void ssh_close(struct storage *storage)
{
	if (storage)
		ssh_hang_up((struct ssh_client *)storage);
	free(storage);
}

const struct storage_backend ssh_backend = {
	.scheme = "ssh",
	.open = ssh_open,
	.close = ssh_close,
	.list = ssh_list,
	.stat = ssh_stat,
	.mkdir = ssh_mkdir,
	.remove = ssh_remove,
	.download = ssh_download,
	.upload = ssh_upload,
};

void ssh_begin(struct ssh_task *task, struct storage *storage, const struct storage_call *call)
{
	struct ssh_client *client = (struct ssh_client *)storage;

	*task = (struct ssh_task){ client, *call, .callers_fault = call->fault,
				   .last_sign = sys_uptime(), .unproven = client->session != NULL };
	task->call.fault = &task->fault;
	client->task = task;
}

static void report(struct ssh_task *task)
{
	const struct storage_call *call = &task->call;
	bool goes_on =
		!call->progress || call->progress(task->moved - task->reported, call->context);
	int64_t now = sys_uptime();

	task->reported = task->moved;
	task->next_report = now + SSH_TICK_MS * (NS_PER_SECOND / 1000);
	if (!goes_on && !task->cancelled) {
		task->cancelled = true;
		task->deadline = now + GRACE_AFTER_CANCEL;
	}
}

void ssh_tick(struct ssh_task *task)
{
	if (sys_uptime() >= task->next_report)
		report(task);
}

int ssh_check(struct ssh_task *task)
{
	ssh_tick(task);
	return task->cancelled ? fault_set(task->call.fault, FAULT_CANCELLED, "cancelled") : 0;
}

bool ssh_again(struct ssh_task *task, int result)
{
	// The first failure is most often a kept connection that the server has closed.
	int64_t until = sys_uptime() + PAUSE * task->failures;

	if (result == 0 || task->committed || task->call.fault->code != FAULT_NETWORK ||
	    ++task->failures == MOST_ATTEMPTS)
		return false;
	task->moved = 0;
	while (ssh_check(task) == 0) {
		if (sys_uptime() >= until)
			return true;
		poll(NULL, 0, SSH_TICK_MS);
	}
	return false;
}

int ssh_finish(struct ssh_task *task, int result)
{
	if (task->moved != task->reported)
		report(task);
	if (task->client->broken)
		ssh_hang_up(task->client);
	task->client->task = NULL;
	if (result < 0)
		*task->callers_fault = task->fault;
	return result;
}

int ssh_connect(struct ssh_task *task)
{
	struct ssh_client *client = task->client;

	if (ssh_check(task) < 0)
		return -1;
	if (client->session && !client->broken)
		return 0;
	if (ssh_reach_pinned(task) == 0 && ssh_log_in(task) == 0)
		return 0;
	ssh_hang_up(client);
	return -1;
}

void ssh_begin_epilogue(struct ssh_task *epilogue, const struct ssh_task *task)
{
	const struct storage_call call = { .access = task->call.access };

	ssh_begin(epilogue, (struct storage *)task->client, &call);
	epilogue->unproven = false;
	epilogue->deadline = epilogue->last_sign + EPILOGUE;
}

void ssh_end_epilogue(struct ssh_task *task)
{
	task->client->task = task;
}

static int check_patience(struct ssh_task *task)
{
	uint64_t stall = task->client->access->stall_seconds;
	int64_t now = sys_uptime(), silence = now - task->last_sign;
	bool stalled = stall && (uint64_t)(silence / NS_PER_SECOND) >= stall;

	if (task->deadline && now >= task->deadline)
		return fault_set(task->call.fault, FAULT_CANCELLED, "cancelled");
	if (task->unproven && (stalled || silence >= PATIENCE_WITH_KEPT))
		return ssh_lost(task);
	if (stalled)
		return fault_set(task->call.fault, FAULT_TIMEOUT,
				 "%s has not answered for %" PRIu64 " s; try again later",
				 ssh_name(task), stall);
	return 0;
}

void ssh_poll(struct ssh_task *task, short events)
{
	struct pollfd socket = { task->client->socket, events, 0 };

	poll(&socket, 1, SSH_TICK_MS);
	if (socket.revents)
		task->last_sign = sys_uptime();
	ssh_tick(task);
	if (check_patience(task) < 0)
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
	return fault_set(task->call.fault, FAULT_NETWORK,
			 "the connection to %s was lost; try again", ssh_name(task));
}

bool ssh_has_rsa_sha2(void)
{
	return libssh2_version(0x010b00) != NULL;
}
