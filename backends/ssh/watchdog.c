// SPDX-License-Identifier: MIT
#include "backends/ssh/watchdog.h"

#include "backends/ssh/shell.h"

#include <inttypes.h>

// Where there is pkill, the whole session is reached: `timeout` and its like leave the group.
static const char script[] =
	"exec 2>/dev/null; trap '' HUP PIPE; cd /; "
	"send() { pkill -$1 -s $group || kill -s $1 -- -$group || kill -s $1 $group; }; "
	"end() {"
	"  send TERM && send CONT || return;"
	"  for pause in 0.02 0.08 0.2 0.2 0.5 0.5 0.5; do sleep $pause; send 0 || return; done;"
	"  kill -s KILL -- -$group; send KILL; "
	"}; "
	"while read -r group; do"
	"  read -r verdict;"
	"  [ \"$verdict\" = spare ] || { end; echo; }; "
	"done";

bool ssh_watchdog_is_alive(struct ssh_client *client)
{
	char byte;

	if (client->watchdog &&
	    libssh2_channel_read(client->watchdog, &byte, 1) == LIBSSH2_ERROR_EAGAIN)
		return true;
	return client->watchdog && !client->broken && !libssh2_channel_eof(client->watchdog);
}

int ssh_watchdog_start(struct ssh_task *task)
{
	struct ssh_client *client = task->client;
	uint64_t pid;

	if (ssh_watchdog_is_alive(client))
		return 0;
	if (client->watchdog && SSH_AWAIT(task, libssh2_channel_free(client->watchdog)) < 0)
		return ssh_lost(task);
	client->watchdog = NULL;
	if (ssh_shell_open(task, &client->watchdog) < 0 ||
	    ssh_shell_await(task, client->watchdog, &pid) < 0)
		return -1;
	return ssh_shell_run(task, client->watchdog, script);
}

static int tell(struct ssh_task *task, const char *line)
{
	return ssh_channel_send(task, task->client->watchdog, line, strlen(line));
}

int ssh_watchdog_watch(struct ssh_task *task, uint64_t group)
{
	char line[24];

	if (ssh_watchdog_start(task) < 0)
		return -1;
	snprintf(line, sizeof(line), "%" PRIu64 "\n", group);
	return tell(task, line);
}

int ssh_watchdog_release(struct ssh_task *task)
{
	return ssh_watchdog_is_alive(task->client) ? tell(task, "spare\n") : 0;
}

int ssh_watchdog_kill(struct ssh_task *task, uint64_t group)
{
	char answer;

	// Somebody may have killed it meanwhile.
	if (!ssh_watchdog_is_alive(task->client) && ssh_watchdog_watch(task, group) < 0)
		return -1;
	if (tell(task, "end\n") < 0 ||
	    ssh_channel_receive(task, task->client->watchdog, 0, &answer, 1) <= 0)
		return ssh_lost(task);
	return 0;
}
