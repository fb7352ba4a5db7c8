// SPDX-License-Identifier: MIT
#include "policy/gate/storage/metadata.h"

cJSON *metadata_to_json(const struct storage_metadata *metadata)
{
	cJSON *object = cJSON_CreateObject();

	for (size_t i = 0; i < metadata->count; i++)
		cJSON_AddStringToObject(object, metadata->headers[i].name,
					metadata->headers[i].value);
	return object;
}

char *metadata_encode(const struct storage_metadata *metadata)
{
	cJSON *object = metadata_to_json(metadata);
	char *encoded = cJSON_PrintUnformatted(object);

	cJSON_Delete(object);
	return encoded;
}

int metadata_decode(struct storage_metadata *metadata, const char *encoded)
{
	cJSON *object = cJSON_Parse(encoded), *member;
	int result = 0;

	cJSON_ArrayForEach (member, object) {
		if (result == 0 && member->string && cJSON_IsString(member))
			result =
				storage_metadata_add(metadata, member->string, member->valuestring);
	}
	cJSON_Delete(object);
	return result;
}
