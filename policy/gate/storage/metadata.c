// SPDX-License-Identifier: MIT
#include "policy/gate/storage/metadata.h"

#include "common/path.h"

#include <strings.h>

// Built in, so that an upload is the same from every machine.
static const struct {
	const char *extension, *type;
} content_types[] = {
	{ "avif", "image/avif" },
	{ "bmp", "image/bmp" },
	{ "bz2", "application/x-bzip2" },
	{ "css", "text/css" },
	{ "csv", "text/csv" },
	{ "gif", "image/gif" },
	{ "gz", "application/gzip" },
	{ "htm", "text/html" },
	{ "html", "text/html" },
	{ "ico", "image/vnd.microsoft.icon" },
	{ "jpeg", "image/jpeg" },
	{ "jpg", "image/jpeg" },
	{ "js", "text/javascript" },
	{ "json", "application/json" },
	{ "map", "application/json" },
	{ "md", "text/markdown" },
	{ "mjs", "text/javascript" },
	{ "mov", "video/quicktime" },
	{ "mp3", "audio/mpeg" },
	{ "mp4", "video/mp4" },
	{ "ogg", "audio/ogg" },
	{ "otf", "font/otf" },
	{ "pdf", "application/pdf" },
	{ "png", "image/png" },
	{ "svg", "image/svg+xml" },
	{ "tar", "application/x-tar" },
	{ "tif", "image/tiff" },
	{ "tiff", "image/tiff" },
	{ "tsv", "text/tab-separated-values" },
	{ "ttf", "font/ttf" },
	{ "txt", "text/plain" },
	{ "wasm", "application/wasm" },
	{ "wav", "audio/wav" },
	{ "webm", "video/webm" },
	{ "webmanifest", "application/manifest+json" },
	{ "webp", "image/webp" },
	{ "woff", "font/woff" },
	{ "woff2", "font/woff2" },
	{ "xhtml", "application/xhtml+xml" },
	{ "xml", "application/xml" },
	{ "xz", "application/x-xz" },
	{ "yaml", "application/yaml" },
	{ "yml", "application/yaml" },
	{ "zip", "application/zip" },
};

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

char *metadata_version(const char *encoded)
{
	cJSON *object = cJSON_Parse(encoded);
	const char *id =
		cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, "version-id"));
	char *version = id ? strdup(id) : NULL;

	cJSON_Delete(object);
	return version;
}

const char *metadata_guess_type(const char *name)
{
	const char *dot = strrchr(path_name(name), '.');

	for (size_t i = 0; dot && i < COUNT_OF(content_types); i++)
		if (strcasecmp(dot + 1, content_types[i].extension) == 0)
			return content_types[i].type;
	return NULL;
}

void metadata_leave_store(struct storage_metadata *metadata)
{
	storage_metadata_remove(metadata, "server-side-encryption");
	storage_metadata_remove(metadata, "server-side-encryption-aws-kms-key-id");
	storage_metadata_remove(metadata, "server-side-encryption-bucket-key-enabled");
	storage_metadata_remove(metadata, "storage-class");
}
