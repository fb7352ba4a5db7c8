// SPDX-License-Identifier: MIT
#include "cli/mcp/server.h"

#include "cli/mcp/dispatch.h"
#include "common/sys.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define LONGEST_LINE ((size_t)8 << 20)
#define TOO_LONG "a message may have 8 MiB at most"

struct line {
	char *bytes;
	size_t length;
	bool refused; // the rest of it is passed over
};

static void extend(struct line *line, const char *bytes, size_t length)
{
	if (line->refused)
		return;
	if (length > LONGEST_LINE - line->length) {
		rpc_error(&(struct reply){ 0 }, RPC_INVALID_REQUEST, TOO_LONG, NULL);
		line->refused = true;
		return;
	}
	memcpy(line->bytes + line->length, bytes, length);
	line->length += length;
}

static void finish(struct session *session, struct line *line)
{
	line->bytes[line->length] = '\0';
	if (!line->refused && strspn(line->bytes, " \t\r") < line->length)
		dispatch_line(session, line->bytes, line->length);
	line->length = 0;
	line->refused = false;
}

// Returns whether more may come.
static bool read_input(struct session *session, struct line *line)
{
	char buffer[65536];
	ssize_t got = read(STDIN_FILENO, buffer, sizeof(buffer));

	if (got < 0 && (errno == EINTR || errno == EAGAIN))
		return true;
	if (got <= 0) {
		finish(session, line);
		return false;
	}
	for (const char *at = buffer, *end = buffer + got; at < end;) {
		const char *newline = memchr(at, '\n', (size_t)(end - at));

		extend(line, at, (size_t)((newline ? newline : end) - at));
		if (!newline)
			break;
		finish(session, line);
		at = newline + 1;
	}
	return true;
}

// Codex sends SIGTERM to the server's process group, and waits up to two seconds for the group to
// be empty before it reaps the server. So the zombie must not be in it.
static void leave_group_and_die(int number)
{
	setpgid(0, getpgid(getppid()));
	raise(number);
}

int server_run(const struct context *context)
{
	struct line line = { .bytes = malloc(LONGEST_LINE + 1) };
	struct session session = { .calls = calls_new(context) };
	int result = line.bytes && session.calls ? rpc_open() : -1, input = STDIN_FILENO;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigaction(
		SIGTERM,
		&(struct sigaction){ .sa_handler = leave_group_and_die, .sa_flags = SA_RESETHAND },
		NULL);
	while (result == 0 && rpc_is_heard() && (input >= 0 || calls_are_owed(session.calls)))
		if (calls_wait(session.calls, input) && !read_input(&session, &line))
			input = -1;
	calls_free(session.calls);
	free(line.bytes);
	return result;
}
