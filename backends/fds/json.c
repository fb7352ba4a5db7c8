// SPDX-License-Identifier: MIT
#include "backends/fds/fds.h"

cJSON *fds_parse(const struct http_reply *reply)
{
	if (text_json_has_nul(reply->body, reply->length))
		return NULL;
	return cJSON_ParseWithOpts(reply->body, NULL, true);
}

const cJSON *fds_field(const cJSON *object, const char *name)
{
	const cJSON *field = cJSON_GetObjectItemCaseSensitive(object, name);

	return cJSON_IsNull(field) ? NULL : field;
}

const char *fds_string(const cJSON *object, const char *name)
{
	return cJSON_GetStringValue(fds_field(object, name));
}

bool fds_number(const cJSON *object, const char *name, uint64_t *number)
{
	const cJSON *field = fds_field(object, name);

	*number = 0;
	if (!field)
		return true;
	if (!cJSON_IsNumber(field) || field->valuedouble < 0 || field->valuedouble >= 0x1p53)
		return false;
	*number = (uint64_t)field->valuedouble;
	return (double)*number == field->valuedouble;
}
