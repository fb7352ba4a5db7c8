// SPDX-License-Identifier: MIT
// Runs a command, and relays its three streams so that none can block another, or the timeout.
#include "backends/ssh/login.h"
#include "backends/ssh/shell.h"
#include "backends/ssh/watchdog.h"
#include "common/shown.h"
#include "common/sys.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// For the server to close the channel of a command that has been killed.
#define CLOSE_TIMEOUT (2 * NS_PER_SECOND)
#define BUFFER_SIZE ((size_t)128 << 10)

enum {
	INPUT,
	OUTPUT,
	ERRORS,
	STREAM_COUNT,
	SOCKET = STREAM_COUNT
};

struct stream {
	int fd;
	size_t most_at_once;
	uint64_t *passed_on;
	size_t start, end;
	char *bytes; // BUFFER_SIZE of them
};

struct relay {
	struct ssh_task *task;
	LIBSSH2_CHANNEL *channel;
	const struct ssh_command *command;
	struct ssh_outcome *outcome;
	uint64_t allowance; // of output
	bool overflowed;
	bool screened; // the input
	bool sent_eof;
	bool busy; // there may be more to do without waiting
	struct stream streams[STREAM_COUNT];
};

static bool is_empty(const struct stream *stream)
{
	return stream->start == stream->end;
}

// The descriptors are the caller's too, and must stay blocking. A pipe that polls as writable
// promises room for no more than PIPE_BUF.
static void set_up_output(struct stream *stream, int fd, uint64_t *passed_on)
{
	struct stat status;

	stream->fd = fd;
	stream->passed_on = passed_on;
	stream->most_at_once =
		fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? BUFFER_SIZE : PIPE_BUF;
}

static int send_input(struct relay *relay)
{
	struct stream *input = &relay->streams[INPUT];
	ssize_t result = 0;

	if (!is_empty(input)) {
		result = libssh2_channel_write(relay->channel, input->bytes + input->start,
					       input->end - input->start);
		if (result > 0) {
			input->start += (size_t)result;
			relay->busy = true;
		}
	} else if (input->fd < 0 && !relay->sent_eof) {
		result = libssh2_channel_send_eof(relay->channel);
		relay->sent_eof = result == 0;
	}
	return result < 0 && result != LIBSSH2_ERROR_EAGAIN ? ssh_lost(relay->task) : 0;
}

static int fetch_output(struct relay *relay, struct stream *stream, int id)
{
	ssize_t got;

	if (!is_empty(stream) || relay->overflowed)
		return 0;
	got = libssh2_channel_read_ex(relay->channel, id, stream->bytes, BUFFER_SIZE);
	if (got <= 0)
		return got < 0 && got != LIBSSH2_ERROR_EAGAIN ? ssh_lost(relay->task) : 0;
	relay->overflowed = (uint64_t)got > relay->allowance;
	stream->end = relay->overflowed ? relay->allowance : (size_t)got;
	stream->start = stream->fd < 0 ? stream->end : 0;
	*stream->passed_on += stream->start;
	relay->allowance -= stream->end;
	if (relay->command->on_output)
		relay->command->on_output(relay->command->context, id != 0, stream->bytes,
					  stream->end);
	relay->busy = true;
	return 0;
}

static int screen_input(struct relay *relay)
{
	const char *bytes;
	size_t size;

	relay->screened = true;
	if (relay->command->screen_input(relay->command->context, &bytes, &size) < 0)
		return -1;
	// The server has had no reason to speak meanwhile.
	relay->task->last_activity = sys_uptime();
	return ssh_channel_send(relay->task, relay->channel, bytes, size);
}

static int read_input(struct relay *relay)
{
	struct stream *input = &relay->streams[INPUT];
	ssize_t got;

	if (relay->command->screen_input && !relay->screened)
		return screen_input(relay);
	got = read(input->fd, input->bytes, BUFFER_SIZE);
	if (got > 0) {
		input->start = 0;
		input->end = (size_t)got;
	} else if (got == 0 || errno == EBADF) { // nohup leaves it open for writing only
		input->fd = -1;
	} else if (errno != EAGAIN && errno != EINTR) {
		// Passing this off as the end would let the command take a part for the whole.
		return fault_errno(relay->task->fault, "cannot read the command's input");
	}
	return 0;
}

static int write_output(struct relay *relay, struct stream *stream)
{
	struct pollfd room = { stream->fd, POLLOUT, 0 };

	while (!is_empty(stream) && poll(&room, 1, 0) > 0) {
		size_t size = stream->end - stream->start;
		ssize_t written = write(stream->fd, stream->bytes + stream->start,
					size < stream->most_at_once ? size : stream->most_at_once);

		if (written < 0) {
			if (errno == EPIPE || errno == ECONNRESET)
				relay->outcome->ending = SSH_OUTPUT_CLOSED;
			else if (errno != EAGAIN && errno != EINTR)
				return fault_errno(relay->task->fault,
						   "cannot write the command's output");
			break;
		}
		stream->start += (size_t)written;
		*stream->passed_on += (size_t)written;
	}
	return 0;
}

static int serve_server(struct relay *relay)
{
	struct ssh_client *client = relay->task->client;

	relay->busy = client->heard = false;
	// Even while no stream has room, the server's questions need their answers.
	ssh_watchdog_is_alive(client);
	if (client->broken)
		return ssh_lost(relay->task);
	if (send_input(relay) < 0 || fetch_output(relay, &relay->streams[OUTPUT], 0) < 0)
		return -1;
	return fetch_output(relay, &relay->streams[ERRORS], SSH_EXTENDED_DATA_STDERR);
}

static int serve_caller(struct relay *relay)
{
	struct ssh_client *client = relay->task->client;
	struct stream *streams = relay->streams;
	struct pollfd ready[] = {
		[INPUT] = { is_empty(&streams[INPUT]) ? streams[INPUT].fd : -1, POLLIN, 0 },
		[OUTPUT] = { is_empty(&streams[OUTPUT]) ? -1 : streams[OUTPUT].fd, POLLOUT, 0 },
		[ERRORS] = { is_empty(&streams[ERRORS]) ? -1 : streams[ERRORS].fd, POLLOUT, 0 },
		[SOCKET] = { client->socket, POLLIN, 0 },
	};

	poll(ready, COUNT_OF(ready), relay->busy || client->heard ? 0 : RETRY_TICK_MS);
	if (ready[INPUT].revents && read_input(relay) < 0)
		return -1;
	if (write_output(relay, &streams[OUTPUT]) < 0)
		return -1;
	return write_output(relay, &streams[ERRORS]);
}

static int relay_until_end(struct relay *relay, uint64_t timeout)
{
	enum ssh_ending *ending = &relay->outcome->ending;
	int64_t began = sys_uptime();

	while (*ending == SSH_EXITED) {
		bool flushed;

		if (serve_server(relay) < 0)
			return -1;
		flushed = is_empty(&relay->streams[OUTPUT]) && is_empty(&relay->streams[ERRORS]);
		if (flushed && !relay->overflowed && ssh_channel_is_over(relay->channel))
			break;
		ssh_check(relay->task);
		if (flushed && relay->overflowed)
			*ending = SSH_TOO_MUCH_OUTPUT;
		else if (relay->task->retry.cancelled)
			*ending = SSH_CANCELLED;
		else if (timeout && (uint64_t)((sys_uptime() - began) / NS_PER_SECOND) >= timeout)
			*ending = SSH_TIMED_OUT;
		else if (serve_caller(relay) < 0)
			return -1;
	}
	return 0;
}

// Returns when the channel closes (SSH_EXITED), or when there is a reason to end the command.
static int relay_streams(struct ssh_task *task, LIBSSH2_CHANNEL *channel,
			 const struct ssh_command *command, struct ssh_outcome *outcome)
{
	struct relay relay = { task, channel, command, outcome,
			       .allowance =
				       command->max_output ? command->max_output : UINT64_MAX };
	char *buffers = malloc(STREAM_COUNT * BUFFER_SIZE);
	int result;

	if (!buffers)
		return fault_errno(task->fault, "cannot carry the command's streams");
	for (size_t i = 0; i < STREAM_COUNT; i++)
		relay.streams[i].bytes = buffers + i * BUFFER_SIZE;
	relay.streams[INPUT].fd = command->input;
	set_up_output(&relay.streams[OUTPUT], command->output, &outcome->output_bytes);
	set_up_output(&relay.streams[ERRORS], command->errors, &outcome->error_bytes);
	result = relay_until_end(&relay, command->timeout);
	free(buffers);
	return result;
}

struct process {
	LIBSSH2_CHANNEL *channel;
	uint64_t group;
	bool is_bare; // it runs with no /bin/sh, and no watchdog
};

static int start_shell(struct ssh_task *task, const char *directory, struct process *process)
{
	// The two shells start side by side.
	if (ssh_shell_open(task, &process->channel) < 0 || ssh_watchdog_start(task) < 0 ||
	    ssh_shell_await(task, process->channel, &process->group) < 0 ||
	    (directory && ssh_shell_enter(task, process->channel, directory) < 0))
		return -1;
	if (ssh_check(task) < 0) {
		task->client->broken = true;
		return -1;
	}
	return ssh_watchdog_watch(task, process->group);
}

// Nothing of the command has run yet, so this may be tried again. The shell is tried first even
// where a command may go bare, since only it keeps what .bashrc prints out of the output.
static int prepare(struct ssh_task *task, const struct ssh_command *command,
		   struct process *process)
{
	struct ssh_client *client = task->client;
	bool is_reused = client->session && !client->broken, hung_up;

	if (ssh_connect(task) < 0)
		return -1;
	if (!command->may_go_bare || !client->lacks_shell) {
		if (start_shell(task, command->directory, process) == 0)
			return 0;
		client->lacks_shell = task->fault->code == FAULT_REMOTE_ERROR;
		// Some git hosts hang up on any other command.
		hung_up = task->fault->code == FAULT_NETWORK && !is_reused;
		if (!command->may_go_bare || (!client->lacks_shell && !hung_up))
			return -1;
		task->fault->code = FAULT_NONE;
		ssh_hang_up(client);
		if (ssh_connect(task) < 0)
			return -1;
	}
	process->is_bare = true;
	return ssh_channel_open(task, &process->channel);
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
	int64_t until = sys_uptime() + CLOSE_TIMEOUT;
	char dropped[32 * 1024];

	while (!ssh_channel_is_over(channel)) {
		bool more = libssh2_channel_read(channel, dropped, sizeof(dropped)) > 0 ||
			    libssh2_channel_read_stderr(channel, dropped, sizeof(dropped)) > 0;

		if (sys_uptime() > until || (!more && !ssh_wait(task)))
			return false;
	}
	return true;
}

static void clean_up(struct ssh_task *task, const struct process *process,
		     const struct ssh_command *command, bool ended_by_itself,
		     struct ssh_outcome *outcome)
{
	struct ssh_task epilogue;

	ssh_begin_epilogue(&epilogue, task);
	if (ended_by_itself)
		read_ending(process->channel, outcome);
	if (process->is_bare) {
		outcome->lingers = !ended_by_itself;
	} else if (ended_by_itself && !command->ends_leftovers) {
		ssh_watchdog_release(&epilogue);
	} else {
		// Never over a new connection: after a reboot, the number is some other process's.
		outcome->lingers = true;
		if (!task->client->broken && ssh_watchdog_kill(&epilogue, process->group) == 0)
			outcome->lingers = !await_close(&epilogue, process->channel);
	}
	if (outcome->lingers || SSH_AWAIT(&epilogue, libssh2_channel_free(process->channel)) < 0)
		task->client->broken = true;
	ssh_end_epilogue(task);
}

static int run(struct ssh_task *task, const struct process *process,
	       const struct ssh_command *command, struct ssh_outcome *outcome)
{
	int result;

	if (process->is_bare)
		result = ssh_channel_exec(task, process->channel, command->script);
	else if (command->prefers_bash)
		result = ssh_shell_run_in_bash(task, process->channel, command->script);
	else
		result = ssh_shell_run(task, process->channel, command->script);
	outcome->started = true;
	if (result == 0 && command->on_start)
		command->on_start(command->context);
	if (result == 0)
		result = relay_streams(task, process->channel, command, outcome);
	if (result < 0 && task->client->broken && !task->retry.cancelled)
		fault_set(task->fault, FAULT_NETWORK,
			  "the connection to %s was lost while the command ran; it is ended there "
			  "once the server notices, and was not run again; check what it did",
			  ssh_name(task));
	clean_up(task, process, command, result == 0 && outcome->ending == SSH_EXITED, outcome);
	return result;
}

int ssh_exec(struct storage *storage, const struct storage_call *call,
	     const struct ssh_command *command, struct ssh_outcome *outcome)
{
	struct process process = { 0 };
	struct ssh_task task;
	int result;

	*outcome = (struct ssh_outcome){ .status = -1 };
	if (strlen(command->script) > SSH_LONGEST_SCRIPT)
		return fault_set(call->fault, FAULT_TOO_LARGE,
				 "the command is over %s; give it the data as its input",
				 shown_size(SSH_LONGEST_SCRIPT));
	ssh_begin(&task, storage, call);
	do
		result = prepare(&task, command, &process);
	while (ssh_again(&task, result));
	if (result == 0)
		result = run(&task, &process, command, outcome);
	return ssh_finish(&task, result);
}
