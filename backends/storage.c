// SPDX-License-Identifier: MIT
#include "backends/storage.h"

#include "common/array.h"

#include <stdlib.h>

void storage_entry_clear(struct storage_entry *entry)
{
	free(entry->path);
	free(entry->etag);
	free(entry->version);
	*entry = (struct storage_entry){ 0 };
}

void storage_page_clear(struct storage_page *page)
{
	for (size_t i = 0; i < page->count; i++)
		storage_entry_clear(&page->entries[i]);
	free(page->entries);
	free(page->token);
	*page = (struct storage_page){ 0 };
}

void storage_metadata_clear(struct storage_metadata *metadata)
{
	for (size_t i = 0; i < metadata->count; i++) {
		free(metadata->headers[i].name);
		free(metadata->headers[i].value);
	}
	free(metadata->headers);
	*metadata = (struct storage_metadata){ 0 };
}

int storage_metadata_add(struct storage_metadata *metadata, const char *name, const char *value)
{
	struct storage_header added = { strdup(name), strdup(value) };
	struct storage_header *slot =
		added.name && added.value ? ARRAY_PUSH(metadata->headers, metadata->count) : NULL;

	if (!slot) {
		free(added.name);
		free(added.value);
		return -1;
	}
	*slot = added;
	return 0;
}

const char *storage_metadata_get(const struct storage_metadata *metadata, const char *name)
{
	for (size_t i = 0; metadata && i < metadata->count; i++)
		if (strcmp(metadata->headers[i].name, name) == 0)
			return metadata->headers[i].value;
	return NULL;
}

void storage_metadata_remove(struct storage_metadata *metadata, const char *name)
{
	for (size_t i = metadata->count; i-- > 0;) {
		if (strcmp(metadata->headers[i].name, name) != 0)
			continue;
		free(metadata->headers[i].name);
		free(metadata->headers[i].value);
		metadata->headers[i] = metadata->headers[--metadata->count];
	}
}

void storage_made_directory(const struct storage_call *call, const char *directory)
{
	struct storage_outcome *outcome = call->outcome;

	if (outcome && (!outcome->first_made || strlen(directory) < outcome->first_made))
		outcome->first_made = strlen(directory);
}

int storage_by_path(const void *a, const void *b)
{
	return strcmp(((const struct storage_entry *)a)->path,
		      ((const struct storage_entry *)b)->path);
}
