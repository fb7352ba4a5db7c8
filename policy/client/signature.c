// SPDX-License-Identifier: MIT
#include "policy/client/signature.h"

#include "common/shown.h"

#include <limits.h>
#include <string.h>

#define LARGEST_EXACT ((double)((uint64_t)1 << 53))

static const char *const wanted[] = {
	[FIELD_STRING] = "a string",
	[FIELD_TEXT] = "a string",
	[FIELD_FLAG] = "true or false",
	[FIELD_COUNT] = "a whole number from 1 to 2147483647",
	[FIELD_NUMBER] = "a whole number, 0 or more",
	[FIELD_STRINGS] = "a list of strings",
	[FIELD_OBJECT] = "an object",
	[FIELD_OBJECTS] = "a list of objects",
};

static bool is_whole(const cJSON *value, double least, double most)
{
	return cJSON_IsNumber(value) && value->valuedouble >= least && value->valuedouble <= most &&
	       value->valuedouble == (double)(uint64_t)value->valuedouble;
}

static bool is_list_of(const cJSON *value, cJSON_bool (*fits)(const cJSON *))
{
	for (const cJSON *item = value->child; item; item = item->next)
		if (!fits(item))
			return false;
	return cJSON_IsArray(value);
}

static bool has_type(const cJSON *value, enum field_type type)
{
	switch (type) {
	case FIELD_FLAG:
		return cJSON_IsBool(value);
	case FIELD_COUNT:
		return is_whole(value, 1, INT_MAX);
	case FIELD_NUMBER:
		return is_whole(value, 0, LARGEST_EXACT);
	case FIELD_STRINGS:
		return is_list_of(value, cJSON_IsString);
	case FIELD_OBJECT:
		return cJSON_IsObject(value);
	case FIELD_OBJECTS:
		return is_list_of(value, cJSON_IsObject);
	default:
		return cJSON_IsString(value);
	}
}

const struct field *signature_argument(const struct signature *signature, const char *name)
{
	for (const struct field *field = signature->arguments; field->name; field++)
		if (strcmp(field->name, name) == 0)
			return field;
	return NULL;
}

int signature_check(const struct signature *signature, const cJSON *arguments, struct fault *fault)
{
	if (!cJSON_IsObject(arguments))
		return fault_set(fault, FAULT_USAGE, "the arguments of %s must be an object",
				 signature->name);
	for (const cJSON *given = arguments->child; given; given = given->next) {
		const struct field *field = signature_argument(signature, given->string);

		if (!field)
			return fault_set(fault, FAULT_USAGE, "%s takes no argument %s",
					 signature->name, shown(given->string));
		if (!has_type(given, field->type))
			return fault_set(fault, FAULT_USAGE, "%s must be %s", field->name,
					 wanted[field->type]);
	}
	for (const struct field *field = signature->arguments; field->name; field++)
		if (field->required &&
		    (field->type == FIELD_STRING ? !*wire_string(arguments, field->name)
						 : !wire_member(arguments, field->name)))
			return fault_set(fault, FAULT_USAGE, "%s needs %s", signature->name,
					 field->name);
	return 0;
}
