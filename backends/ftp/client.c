// SPDX-License-Identifier: MIT
#include "backends/ftp/client.h"

#include "common/shown.h"
#include "common/sys.h"

#include <stdarg.h>
#include <sys/socket.h>

#define CLEANUP_TIME (5 * NS_PER_SECOND)

void ftp_disconnect(struct ftp_client *client)
{
	// libcurl says QUIT, and would wait minutes for the answer.
	if (client->control != CURL_SOCKET_BAD)
		shutdown(client->control, SHUT_RD);
	curl_easy_cleanup(client->easy);
	curl_multi_cleanup(client->multi);
	client->easy = NULL;
	client->multi = NULL;
}

struct ftp_task ftp_cleanup_task(const struct ftp_task *task, struct fault *fault)
{
	struct ftp_task cleanup = { task->client,
				    { .call = task->retry.call },
				    .since = sys_uptime() };

	cleanup.retry.call.fault = fault;
	cleanup.retry.deadline = cleanup.since + CLEANUP_TIME;
	return cleanup;
}

bool ftp_back_off(struct ftp_task *task, struct retry_count *retries)
{
	// Once these attempts are spent, a caller's own loop must not multiply them.
	task->transient = task->transient && retry_back_off(&task->retry, retries, 0);
	return task->transient;
}

int ftp_fail(struct ftp_task *task, enum fault_code code, const char *format, ...)
{
	char cause[sizeof(task->retry.call.fault->message)];
	va_list rest;

	va_start(rest, format);
	vsnprintf(cause, sizeof(cause), format, rest);
	va_end(rest);
	task->transient = false;
	return fault_set(task->retry.call.fault, code, "%s", cause);
}

int ftp_fail_errno(struct ftp_task *task, const char *action)
{
	task->transient = false;
	return fault_errno(task->retry.call.fault, "cannot %s", action);
}

bool ftp_failed_with(const struct ftp_task *task, enum fault_code code)
{
	return task->retry.call.fault->code == code;
}

const char *ftp_shown(const struct ftp_client *client, const char *words)
{
	const char *credentials[] = { client->access->user, client->access->secret };

	for (size_t i = 0; i < COUNT_OF(credentials); i++)
		if (credentials[i] && strcasestr(words, credentials[i]))
			return "its words are withheld, as they hold a credential";
	return shown(words);
}

int ftp_fail_refused(struct ftp_task *task, const char *action, const struct ftp_reply *reply)
{
	const char *words = ftp_shown(task->client, reply->text);
	int code = reply->code;

	if (code == 452 || code == 552)
		return ftp_fail(task, FAULT_NO_SPACE, "the server is out of space (FTP %d: %s)",
				code, words);
	if (code < 500 && !reply->final) {
		ftp_fail(task, FAULT_REMOTE_ERROR,
			 "the server is failing or busy (FTP %d: %s); try again later", code,
			 words);
		task->transient = true;
		return -1;
	}
	return ftp_fail(task,
			(code >= 530 && code != 551) || reply->final ? FAULT_PERMISSION
								     : FAULT_REMOTE_ERROR,
			"the server refuses to %s (FTP %d: %s)", action, code, words);
}

// A server on Windows takes a backslash for a slash.
static bool has_dot_name(const char *path)
{
	while (*path) {
		size_t length = strcspn(path, "/\\");

		if (length > 0 && length <= 2 && strspn(path, ".") == length)
			return true;
		path += length + (path[length] != '\0');
	}
	return false;
}

int ftp_check_path(struct ftp_task *task, const char *path, enum ftp_use use)
{
	if (strpbrk(path, "\r\n"))
		return ftp_fail(task, FAULT_USAGE,
				"FTP cannot carry a line break in a name; choose another");
	if (strlen(path) > FTP_LONGEST_PATH)
		return ftp_fail(task, FAULT_USAGE,
				"the path is over %d bytes; choose a shorter one",
				FTP_LONGEST_PATH);
	if (path[0] == '/' || strstr(path, "//") || has_dot_name(path))
		return ftp_fail(task, FAULT_USAGE,
				"an FTP path cannot hold an empty name, \".\" or \"..\"; "
				"write it without");
	for (; use == FTP_IN_TRANSFERS && *path; path++)
		if ((unsigned char)*path < ' ')
			return ftp_fail(task, FAULT_USAGE,
					"FTP transfers cannot have a control character in the "
					"path; rename it, or choose another");
	return 0;
}
