// SPDX-License-Identifier: MIT
#include "policy/gate/audit.h"

#include "backends/trash/keep/store.h"
#include "policy/client/mailbox.h"

#include <stdlib.h>
#include <strings.h>
#include <time.h>

#define NAME "audit.jsonl"
#define OLDER_NAME NAME ".1"
#define LARGEST ((uint64_t)64 << 20)

int audit_open(const char *data)
{
	int directory = store_open_home(data), log;
	struct statx status;
	bool exists;

	if (directory < 0)
		return -1;
	exists = sys_stat(directory, NAME, &status) == 0;
	if (exists && status.stx_size > LARGEST)
		sys_rename(directory, NAME, directory, OLDER_NAME, 0);
	log = sys_open(directory, NAME, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW,
		       S_IRUSR | S_IWUSR);
	if (!exists || status.stx_size > LARGEST ||
	    (status.stx_mode & ALLPERMS) != (S_IRUSR | S_IWUSR))
		SYS(fchmod, log, S_IRUSR | S_IWUSR);
	sys_close(directory);
	return log;
}

static void add_unless_empty(cJSON *line, const char *key, const char *value)
{
	if (*value)
		cJSON_AddStringToObject(line, key, value);
}

static void keep_only_size(cJSON *arguments, const char *key, const char *size_key)
{
	if (wire_member(arguments, key))
		cJSON_AddNumberToObject(arguments, size_key,
					(double)strlen(wire_string(arguments, key)));
	while (wire_member(arguments, key))
		cJSON_DeleteItemFromObjectCaseSensitive(arguments, key);
}

// A URL is logged only without whatever stands before an "@" in its host, and one on the web
// without its query. Of a file's content and a command's input, only the size is.
static cJSON *loggable(const cJSON *arguments)
{
	cJSON *copy = cJSON_Duplicate(arguments, true), *argument;

	cJSON_ArrayForEach (argument, copy) {
		char *host = cJSON_IsString(argument) ? strstr(argument->valuestring, "://") : NULL;
		const char *at = host ? memrchr(host + 3, '@', strcspn(host + 3, "/")) : NULL;

		if (at)
			memmove(host + 3, at, strlen(at) + 1);
		if (host && strncasecmp(argument->valuestring, "http", strlen("http")) == 0)
			host[strcspn(host, "?#")] = '\0';
	}
	keep_only_size(copy, "content", "content_bytes");
	keep_only_size(copy, "stdin", "stdin_bytes");
	return copy;
}

static void write_line(int log, const struct request *request, const char *method,
		       const cJSON *arguments)
{
	time_t now = (time_t)mailbox_now();
	char id[ID_SIZE], when[32] = "", *text, *whole;
	struct tm parts;
	cJSON *line;

	if (gmtime_r(&now, &parts))
		strftime(when, sizeof(when), "%FT%TZ", &parts);
	line = request_message("time", when);
	cJSON_AddStringToObject(line, "run", id_format(id, request->gate->settings->run));
	cJSON_AddNumberToObject(line, "pid", request->author->pid);
	cJSON_AddStringToObject(line, "operation", method);
	cJSON_AddItemToObject(line, "arguments", loggable(arguments));
	cJSON_AddStringToObject(line, "verdict", request->verdict);
	if (request->rule_line)
		cJSON_AddNumberToObject(line, "line", (double)request->rule_line);
	add_unless_empty(line, "request", request->approval);
	cJSON_AddItemToObject(line, "approver",
			      *request->approver ? cJSON_CreateString(request->approver)
						 : cJSON_CreateNull());
	cJSON_AddStringToObject(line, "outcome", fault_name(request->fault.code));
	add_unless_empty(line, "message", request->fault.code ? request->fault.message : "");
	add_unless_empty(line, "ending", request->ending ? request->ending : "");
	if (request->ending && request->exit_status >= 0)
		cJSON_AddNumberToObject(line, "exit_status", request->exit_status);
	if (request->refs)
		cJSON_AddItemToObject(line, "refs", cJSON_Duplicate(request->refs, true));
	add_unless_empty(line, "job", wire_string(request->job, "id"));
	add_unless_empty(line, "op", request->author->op ? id_format(id, request->author->op) : "");
	wire_make_printable(line);
	text = cJSON_PrintUnformatted(line);
	// One write, so that lines never mix.
	if (text && asprintf(&whole, "%s\n", text) >= 0) {
		sys_write_all(log, whole, strlen(whole));
		free(whole);
	}
	cJSON_free(text);
	cJSON_Delete(line);
}

// Each request of a batch has a line of its own.
void audit_write(int log, const struct request *request)
{
	const cJSON *requests = wire_member(request->arguments, "requests"), *item;

	if (strcmp(request->method, "webfile_batch") != 0 || cJSON_GetArraySize(requests) == 0) {
		write_line(log, request, request->method, request->arguments);
		return;
	}
	cJSON_ArrayForEach (item, requests)
		write_line(log, request, wire_string(item, "operation"),
			   wire_member(item, "arguments"));
}
