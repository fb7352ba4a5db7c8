// SPDX-License-Identifier: MIT
#include "cli/output/json.h"

#include "cli/output/describe.h"
#include "policy/client/wire.h"

#include <inttypes.h>
#include <time.h>

void json_add_name(cJSON *object, const char *key, const char *name)
{
	wire_make_string_printable(object, cJSON_AddStringToObject(object, key, name));
}

void json_add_id(cJSON *object, const char *key, uint64_t op, size_t number)
{
	char id[KEPT_ID_SIZE];

	if (op)
		cJSON_AddStringToObject(object, key, describe_id(id, op, number));
	else
		cJSON_AddNullToObject(object, key);
}

void json_add_time(cJSON *object, const char *key, int64_t time)
{
	time_t seconds = time / NS_PER_SECOND;
	char text[32] = "";
	struct tm parts;

	if (gmtime_r(&seconds, &parts))
		strftime(text, sizeof(text), "%FT%TZ", &parts);
	cJSON_AddStringToObject(object, key, text);
}

// cJSON's own numbers are doubles, and print large ones wrong.
void json_add_count(cJSON *object, const char *key, uint64_t count)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRIu64, count);
	cJSON_AddRawToObject(object, key, digits);
}

cJSON *json_operation(const struct operation *operation)
{
	const struct summary *summary = &operation->summary;
	cJSON *object = cJSON_CreateObject();

	json_add_id(object, "id", operation->id, 0);
	json_add_id(object, "run", operation->header.run, 0);
	json_add_id(object, "turn", operation->header.turn, 0);
	json_add_id(object, "step", operation->header.step ? operation->header.step : operation->id,
		    0);
	json_add_time(object, "time", ID_TO_TIME(operation->id));
	json_add_name(object, "command", operation->header.command);
	json_add_name(object, "cwd", operation->header.cwd);
	json_add_count(object, "pid", operation->header.pid);
	json_add_name(object, "path", summary->path);
	json_add_count(object, "removed", summary->removed);
	json_add_count(object, "overwritten", summary->overwritten);
	json_add_count(object, "folders", summary->folders);
	json_add_count(object, "moved", summary->moved);
	json_add_count(object, "created", operation->header.depth ? 0 : summary->created);
	json_add_count(object, "restored", operation->header.depth ? summary->created : 0);
	json_add_count(object, "not_kept", summary->lost);
	json_add_count(object, "size", summary->size);
	cJSON_AddBoolToObject(object, "scratch", !operation_is_notable(operation));
	cJSON_AddBoolToObject(object, "undo", operation->header.depth > 0);
	cJSON_AddBoolToObject(object, "undoable", summary->pending > 0);
	json_add_id(object, "undone_by", summary->undone_by, 0);
	return object;
}

cJSON *json_kept(const struct kept *kept)
{
	const struct entry *entry = &kept->entry;
	cJSON *object = cJSON_CreateObject();

	json_add_id(object, "id", kept->operation->id, kept->number);
	json_add_id(object, "op", kept->operation->id, 0);
	json_add_time(object, "time", entry->time);
	cJSON_AddStringToObject(object, "action", describe_kind(kept));
	cJSON_AddStringToObject(object, "state", describe_state(kept));
	cJSON_AddStringToObject(object, "type", describe_type(entry->mode));
	json_add_name(object, "path", entry->path);
	if (*entry->detail && (kept_is_rename(kept) || kept->kind == RECORD_LOST))
		json_add_name(object, kept->kind == RECORD_LOST ? "reason" : "to", entry->detail);
	json_add_count(object, "files", kept->top == kept ? kept->files : entry->files);
	json_add_count(object, "size", kept->top == kept ? kept->size : entry->size);
	cJSON_AddBoolToObject(object, "scratch",
			      kept->top == kept ? !kept->precious
						: (entry->flags & ENTRY_SCRATCH) != 0);
	cJSON_AddBoolToObject(object, "sandbox", (entry->flags & ENTRY_ASTRAY) != 0);
	return object;
}

cJSON *json_totals(const struct outcome *totals)
{
	cJSON *object = cJSON_CreateObject();

	json_add_id(object, "id", totals->op, 0);
	json_add_count(object, "restored", totals->restored);
	json_add_count(object, "moved", totals->moved);
	json_add_count(object, "repositories", totals->repositories);
	json_add_count(object, "trashed", totals->displaced);
	json_add_count(object, "failed", totals->problems);
	return object;
}

cJSON *json_fault(const struct fault *fault)
{
	cJSON *object = cJSON_CreateObject();

	cJSON_AddStringToObject(object, "code", fault_name(fault->code));
	json_add_name(object, "message", fault->message);
	return object;
}

static void print_value(const char *before, cJSON *value, const char *after)
{
	char *text;

	wire_make_printable(value);
	text = cJSON_PrintUnformatted(value);

	printf("%s%s%s", before, text ? text : "null", after);
	cJSON_free(text);
	cJSON_Delete(value);
}

void json_print(cJSON *value)
{
	print_value("", value, "\n");
}

void json_print_element(cJSON *value, size_t index)
{
	print_value(index == 0 ? "[\n" : ",\n", value, "");
}

void json_end_array(size_t count)
{
	puts(count == 0 ? "[]" : "\n]");
}

// How far the object being streamed has come.
static enum {
	STREAM_NO_ARRAY,
	STREAM_EMPTY_ARRAY,
	STREAM_ARRAY
} stream;

void json_stream_open(cJSON *head)
{
	char *text;

	wire_make_printable(head);
	text = cJSON_PrintUnformatted(head);
	if (text)
		fwrite(text, 1, strlen(text) - 1, stdout);
	cJSON_free(text);
	cJSON_Delete(head);
	stream = STREAM_NO_ARRAY;
}

void json_stream_array(const char *key)
{
	printf("%s,\"%s\":[", stream == STREAM_NO_ARRAY ? "" : "]", key);
	stream = STREAM_EMPTY_ARRAY;
}

void json_stream_element(cJSON *value)
{
	print_value(stream == STREAM_ARRAY ? "," : "", value, "");
	stream = STREAM_ARRAY;
}

void json_stream_close(void)
{
	puts(stream == STREAM_NO_ARRAY ? "}" : "]}");
}
