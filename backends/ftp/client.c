// SPDX-License-Identifier: MIT
#include "backends/ftp/client.h"

#include "backends/ftp/lookup.h"
#include "backends/ftp/operations.h"
#include "common/shown.h"
#include "common/sys.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/socket.h>

#define EPILOGUE (5 * NS_PER_SECOND)

static struct storage *ftp_open(const struct storage_access *access)
{
	struct ftp_client *client = malloc(sizeof(*client));

	if (client)
		*client = (struct ftp_client){ .access = access, .control = CURL_SOCKET_BAD };
	return (struct storage *)client;
}

void ftp_hang_up(struct ftp_client *client)
{
	// libcurl says QUIT, and would wait minutes for the answer.
	if (client->control != CURL_SOCKET_BAD)
		shutdown(client->control, SHUT_RD);
	curl_easy_cleanup(client->easy);
	curl_multi_cleanup(client->multi);
	client->easy = NULL;
	client->multi = NULL;
}

static void ftp_close(struct storage *storage)
{
	struct ftp_client *client = (struct ftp_client *)storage;

	if (!client)
		return;
	ftp_hang_up(client);
	ftp_forget(&client->memory);
	free(client->home);
	free(client);
}

const struct storage_backend ftp_backend = {
	.scheme = "ftp",
	.open = ftp_open,
	.close = ftp_close,
	.list = ftp_list,
	.stat = ftp_stat,
	.mkdir = ftp_mkdir,
	.remove = ftp_remove,
	.download = ftp_download,
	.upload = ftp_upload,
	.rename = ftp_rename,
};

static struct ftp_task begin(struct ftp_client *client, const struct storage_call *call)
{
	return (struct ftp_task){
		.client = client,
		.retry = { .call = *call },
		.since = sys_uptime(),
	};
}

struct ftp_task ftp_task(struct storage *storage, const struct storage_call *call)
{
	struct ftp_client *client = (struct ftp_client *)storage;

	ftp_forget_if_old(&client->memory);
	return begin(client, call);
}

struct ftp_task ftp_epilogue(const struct ftp_task *task, struct fault *fault)
{
	struct ftp_task epilogue = begin(task->client, &task->retry.call);

	epilogue.retry.call.fault = fault;
	epilogue.retry.deadline = epilogue.since + EPILOGUE;
	return epilogue;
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
