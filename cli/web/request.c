// SPDX-License-Identifier: MIT
#include "cli/web/request.h"

#include "common/shown.h"

#include <stdarg.h>
#include <stdlib.h>

#define DEFAULT_LIMIT 100
#define HIGHEST_LIMIT 1000

static const struct {
	enum fault_code code;
	unsigned status;
} statuses[] = {
	{ FAULT_USAGE, 400 },     { FAULT_BAD_TOKEN, 401 },  { FAULT_DENIED, 403 },
	{ FAULT_NOT_FOUND, 404 }, { FAULT_BAD_METHOD, 405 }, { FAULT_EXISTS, 409 },
	{ FAULT_CHANGED, 409 },   { FAULT_TOO_LARGE, 413 },
};

void request_clear(struct api_request *request)
{
	for (size_t i = 0; i < MOST_ARGUMENTS; i++)
		free(request->values[i]);
}

static int place_of(const struct api_request *request, const char *name)
{
	for (int i = 0; i < MOST_ARGUMENTS && request->takes[i]; i++)
		if (strcmp(request->takes[i], name) == 0)
			return i;
	return -1;
}

// A misspelt name must not pass for an absent one.
bool request_add(struct api_request *request, const char *name, const char *value)
{
	int place = place_of(request, name);

	if (place < 0)
		request_fail(request, FAULT_USAGE, "unknown argument %s", shown(name));
	else if (request->values[place])
		request_fail(request, FAULT_USAGE, "%s is given twice", name);
	else if (!(request->values[place] = strdup(value)))
		request_fail_errno(request, errno, "cannot read", name);
	return !request->fault.code;
}

bool request_add_json(struct api_request *request, const char *body, size_t length)
{
	cJSON *object =
		text_json_has_nul(body, length) ? NULL : cJSON_ParseWithOpts(body, NULL, true);

	if (!cJSON_IsObject(object))
		request_fail(request, FAULT_USAGE,
			     "the body must be one JSON object, without a NUL");
	for (cJSON *field = object ? object->child : NULL; field && !request->fault.code;
	     field = field->next) {
		if (cJSON_IsString(field))
			request_add(request, field->string, field->valuestring);
		else
			request_fail(request, FAULT_USAGE, "%s must be a string",
				     shown(field->string));
	}
	cJSON_Delete(object);
	return !request->fault.code;
}

const char *request_text(const struct api_request *request, const char *name)
{
	int place = place_of(request, name);

	return place < 0 ? NULL : request->values[place];
}

bool request_number(struct api_request *request, const char *name, size_t *number)
{
	const char *word = request_text(request, name);

	if (word && !text_to_number(word, 10, number))
		request_fail(request, FAULT_USAGE, "%s takes a number, not %s", name, shown(word));
	return !request->fault.code;
}

bool request_switch(struct api_request *request, const char *name, bool *on)
{
	const char *word = request_text(request, name);

	if (word && strcmp(word, "true") != 0 && strcmp(word, "false") != 0)
		request_fail(request, FAULT_USAGE, "%s takes true or false, not %s", name,
			     shown(word));
	else if (word)
		*on = strcmp(word, "true") == 0;
	return !request->fault.code;
}

bool request_id(struct api_request *request, const char *name, uint64_t *id)
{
	const char *word = request_text(request, name);
	struct id parsed = { 0 };

	if (word && strcmp(word, "0") != 0 && (!arguments_parse_id(word, &parsed) || parsed.number))
		request_fail(request, FAULT_USAGE, "%s takes an id, not %s", name, shown(word));
	else if (word)
		*id = parsed.op;
	return !request->fault.code;
}

bool request_limit(struct api_request *request, size_t *limit)
{
	*limit = DEFAULT_LIMIT;
	if (request_number(request, "limit", limit) && (*limit == 0 || *limit > HIGHEST_LIMIT))
		request_fail(request, FAULT_USAGE, "limit must be from 1 to %d", HIGHEST_LIMIT);
	return !request->fault.code;
}

cJSON *request_fail(struct api_request *request, enum fault_code code, const char *format, ...)
{
	char message[8192];
	va_list rest;

	if (request->fault.code)
		return NULL;
	va_start(rest, format);
	vsnprintf(message, sizeof(message), format, rest);
	va_end(rest);
	fault_set(&request->fault, code, "%s", message);
	return NULL;
}

cJSON *request_fail_errno(struct api_request *request, int cause, const char *action,
			  const char *path)
{
	return request_fail(request, fault_code_of(cause), "%s %s: %s", action, shown(path),
			    fault_reason(cause));
}

cJSON *request_error(const struct api_request *request)
{
	cJSON *reply = cJSON_CreateObject();

	cJSON_AddItemToObject(reply, "error", json_fault(&request->fault));
	return reply;
}

unsigned request_status(const struct api_request *request)
{
	for (size_t i = 0; i < COUNT_OF(statuses); i++)
		if (statuses[i].code == request->fault.code)
			return statuses[i].status;
	return 500;
}
