// SPDX-License-Identifier: MIT
#include "policy/client/wire.h"

#include "common/fdpass.h"
#include "common/sys.h"
#include "common/text.h"

#include <errno.h>
#include <stdlib.h>

#define LONGEST_MESSAGE ((uint32_t)128 << 20)
#define LARGEST_EXACT_NUMBER 9007199254740992.0

int wire_send(int socket, cJSON *message, int fd)
{
	char *text = cJSON_PrintUnformatted(message);
	size_t size = text ? strlen(text) : 0;
	uint32_t length = (uint32_t)size;
	// In one piece, so that the reader wakes once.
	char *whole = text && size <= LONGEST_MESSAGE ? malloc(sizeof(length) + size + 1) : NULL;
	int result = -1;

	errno = size > LONGEST_MESSAGE ? EMSGSIZE : ENOMEM;
	if (whole) {
		memcpy(mempcpy(whole, &length, sizeof(length)), text, size + 1);
		result = fdpass_send(socket, whole, sizeof(length) + size, fd);
	}
	free(whole);
	cJSON_free(text);
	cJSON_Delete(message);
	return result;
}

cJSON *wire_receive(int socket, int *fd)
{
	cJSON *message = NULL;
	char *text = NULL;
	uint32_t length;

	if (fdpass_receive(socket, &length, sizeof(length), fd) == 0 && length <= LONGEST_MESSAGE)
		text = calloc(1, (size_t)length + 1);
	if (text && fdpass_receive(socket, text, length, NULL) == 0)
		message = cJSON_ParseWithOpts(text, NULL, true);
	free(text);
	if (cJSON_IsObject(message))
		return message;
	cJSON_Delete(message);
	sys_close(*fd);
	*fd = -1;
	return NULL;
}

cJSON *wire_from_fault(const struct fault *fault)
{
	cJSON *message = cJSON_CreateObject(), *error = cJSON_AddObjectToObject(message, "error");

	cJSON_AddStringToObject(error, "code", fault_name(fault->code));
	cJSON_AddStringToObject(error, "message", fault->message);
	return message;
}

bool wire_to_fault(const cJSON *message, struct fault *fault)
{
	const cJSON *error = wire_member(message, "error");

	if (error)
		fault_set(fault, fault_from_name(wire_string(error, "code")), "%s",
			  wire_string(error, "message"));
	return error != NULL;
}

const cJSON *wire_member(const cJSON *object, const char *key)
{
	return cJSON_GetObjectItemCaseSensitive(object, key);
}

const char *wire_string(const cJSON *object, const char *key)
{
	const char *string = cJSON_GetStringValue(wire_member(object, key));

	return string ? string : "";
}

uint64_t wire_count(const cJSON *object, const char *key)
{
	double number = cJSON_GetNumberValue(wire_member(object, key));

	return number > 0 && number <= LARGEST_EXACT_NUMBER ? (uint64_t)number : 0;
}

bool wire_flag(const cJSON *object, const char *key)
{
	return cJSON_IsTrue(wire_member(object, key));
}

cJSON *wire_append(cJSON *array)
{
	cJSON *object = array ? cJSON_CreateObject() : NULL;

	cJSON_AddItemToArray(array, object);
	return object;
}

static bool is_utf8(const char *bytes, size_t length)
{
	uint32_t code;

	for (size_t size; length > 0; bytes += size, length -= size) {
		size = text_character(bytes, length, &code);
		if (size == 0)
			return false;
	}
	return true;
}

void wire_make_string_printable(cJSON *holder, cJSON *string)
{
	size_t length = string ? strlen(string->valuestring) : 0, size = 4 * length + 1;
	char *buffer = !string || is_utf8(string->valuestring, length) ? NULL : malloc(size),
	     hex_key[64];
	struct text text;

	if (!buffer)
		return;
	if (string->string) {
		snprintf(hex_key, sizeof(hex_key), "%s_hex", string->string);
		cJSON_AddStringToObject(holder, hex_key,
					text_hex(buffer, string->valuestring, length));
	}
	text = text_over(buffer, size);
	text_add_shown(&text, string->valuestring, length);
	cJSON_SetValuestring(string, buffer);
	free(buffer);
}

void wire_make_printable(cJSON *value)
{
	cJSON *member;

	cJSON_ArrayForEach (member, value) {
		if (cJSON_IsString(member))
			wire_make_string_printable(value, member);
		else
			wire_make_printable(member);
	}
}
