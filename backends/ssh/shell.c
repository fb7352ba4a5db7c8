// SPDX-License-Identifier: MIT
#include "backends/ssh/shell.h"

#include "common/text.h"

#include <stdlib.h>

#define GREETING "belay-is-ready:"
#define EVAL_LINE "read -r belay_line && eval \"$belay_line\""
// The quotes in the greeting keep a shell that echoes its commands from seeming to give it.
#define FIRST_LINE                                                                                 \
	"exec /bin/sh -c 'echo belay-is-\"ready\":$$; echo belay-is-\"ready\":$$ >&2; " EVAL_LINE  \
	"'"
#define MOST_BANNER (1024 * 1024)

// sshd makes the shell a session's leader, unless a ForceCommand or its like stands between.
#define RUN_AS_LEADER                                                                              \
	"; kill -s 0 -- -$$ 2>/dev/null || exec setsid /bin/sh -c \"$belay_line\"; "               \
	"eval \"$belay_line\"\n"
// Under sshd, bash would read .bashrc again, and what that prints would be taken for output.
#define RUN_IN_BASH                                                                                \
	"; belay_shell=/bin/sh; command -v bash >/dev/null && belay_shell='bash --norc'; "         \
	"kill -s 0 -- -$$ 2>/dev/null || exec setsid $belay_shell -c \"$belay_line\"; "            \
	"exec $belay_shell -c \"$belay_line\"\n"

int ssh_channel_send(struct ssh_task *task, LIBSSH2_CHANNEL *channel, const void *bytes,
		     size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t sent =
			SSH_AWAIT(task, libssh2_channel_write(channel, (const char *)bytes + done,
							      size - done));

		if (sent < 0 || (sent == 0 && !ssh_wait(task)))
			return ssh_lost(task);
		done += (size_t)sent;
	}
	return 0;
}

int ssh_channel_receive(struct ssh_task *task, LIBSSH2_CHANNEL *channel, int stream, void *bytes,
			size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got =
			SSH_AWAIT(task, libssh2_channel_read_ex(channel, stream,
								(char *)bytes + done, size - done));

		if (got <= 0)
			return got < 0 ? ssh_lost(task) : 0;
		done += (size_t)got;
	}
	return 1;
}

bool ssh_channel_is_over(LIBSSH2_CHANNEL *channel)
{
	return libssh2_channel_eof(channel) == 1 && libssh2_channel_wait_closed(channel) == 0;
}

static int fail_to_start(struct ssh_task *task, const char *cause)
{
	if (task->client->broken)
		return ssh_lost(task);
	task->client->broken = true;
	return fault_set(task->fault, FAULT_REMOTE_ERROR, "cannot run commands on %s: %s",
			 ssh_name(task), cause);
}

int ssh_channel_open(struct ssh_task *task, LIBSSH2_CHANNEL **channel)
{
	LIBSSH2_SESSION *session = task->client->session;
	ssize_t result = SSH_AWAIT(
		task, ssh_error_of(task, *channel = libssh2_channel_open_session(session)));

	if (result == LIBSSH2_ERROR_CHANNEL_FAILURE)
		return fail_to_start(task, "it refuses a session; belay needs two at once, so "
					   "check MaxSessions in its sshd_config");
	return result < 0 ? ssh_lost(task) : 0;
}

int ssh_channel_exec(struct ssh_task *task, LIBSSH2_CHANNEL *channel, const char *line)
{
	ssize_t result =
		SSH_AWAIT(task, libssh2_channel_process_startup(channel, "exec", strlen("exec"),
								line, (unsigned)strlen(line)));

	if (result == LIBSSH2_ERROR_CHANNEL_REQUEST_DENIED)
		return fail_to_start(task, "it allows this account none; ask its administrator");
	return result < 0 ? ssh_lost(task) : 0;
}

int ssh_shell_open(struct ssh_task *task, LIBSSH2_CHANNEL **shell)
{
	if (ssh_channel_open(task, shell) < 0)
		return -1;
	return ssh_channel_exec(task, *shell, FIRST_LINE);
}

// Reads to the end of the greeting and no further. Returns as ssh_channel_receive does.
static int await_greeting(struct ssh_task *task, LIBSSH2_CHANNEL *shell, int stream, uint64_t *pid)
{
	char digits[12], byte = 0;
	struct text number = TEXT_OVER(digits);
	size_t matched = 0;

	for (size_t count = 0; count < MOST_BANNER; count++) {
		int result = ssh_channel_receive(task, shell, stream, &byte, 1);

		if (result <= 0)
			return result;
		if (GREETING[matched])
			matched = byte == GREETING[matched] ? matched + 1 : byte == GREETING[0];
		else if (byte != '\n')
			text_add_char(&number, byte);
		else // To kill, 0 and -1 mean far more than one group.
			return !number.overflowed && text_to_number(digits, 10, pid) && *pid > 1;
	}
	return 0;
}

int ssh_shell_await(struct ssh_task *task, LIBSSH2_CHANNEL *shell, uint64_t *pid)
{
	int result = await_greeting(task, shell, 0, pid);

	if (result > 0)
		result = await_greeting(task, shell, SSH_EXTENDED_DATA_STDERR, pid);
	if (result == 0)
		return fail_to_start(task,
				     "the account's login shell did not start /bin/sh; it may "
				     "be a restricted account, so ask its administrator");
	return result < 0 ? -1 : 0;
}

static bool is_printable(const char *word)
{
	while (*word >= ' ' && *word <= '~')
		word++;
	return !*word;
}

// Shells differ in what `read` does to bytes outside ASCII, and a newline would end the line.
static void add_in_octal(struct text *line, const char *word)
{
	text_add(line, "\"$(printf '");
	for (const unsigned char *next = (const unsigned char *)word; *next; next++) {
		char octal[8];

		snprintf(octal, sizeof(octal), *next >= 'a' && *next <= 'z' ? "%c" : "\\%03o",
			 *next);
		text_add(line, octal);
	}
	text_add(line, "')\"");
}

static int send_line(struct ssh_task *task, LIBSSH2_CHANNEL *shell, const char *before,
		     const char *word, const char *after)
{
	size_t size = strlen(before) + 4 * strlen(word) + strlen(after) + 32;
	char *buffer = malloc(size);
	struct text line;
	int result;

	if (!buffer) {
		task->client->broken = true;
		return fault_errno(task->fault, "cannot send the command");
	}
	line = text_over(buffer, size);
	text_add(&line, before);
	if (is_printable(word))
		text_add_quoted(&line, word);
	else
		add_in_octal(&line, word);
	text_add(&line, after);
	result = ssh_channel_send(task, shell, buffer, line.length);
	free(buffer);
	return result;
}

int ssh_shell_enter(struct ssh_task *task, LIBSSH2_CHANNEL *shell, const char *directory)
{
	char answer;
	int result;

	if (send_line(task, shell, "cd -- ", directory,
		      " >/dev/null 2>&1 && echo && " EVAL_LINE "\n") < 0)
		return -1;
	if ((result = ssh_channel_receive(task, shell, 0, &answer, 1)) != 0)
		return result < 0 ? -1 : 0;
	task->client->broken = true;
	return fault_set(task->fault, FAULT_NOT_FOUND,
			 "cannot enter the root's folder on %s; check its path in belay.ini",
			 ssh_name(task));
}

int ssh_shell_run(struct ssh_task *task, LIBSSH2_CHANNEL *shell, const char *script)
{
	return send_line(task, shell, "belay_line=", script, RUN_AS_LEADER);
}

int ssh_shell_run_in_bash(struct ssh_task *task, LIBSSH2_CHANNEL *shell, const char *script)
{
	return send_line(task, shell, "belay_line=", script, RUN_IN_BASH);
}
