// SPDX-License-Identifier: MIT
// list and stat. A server may send short or empty pages, so replies are gathered until the caller's
// page is full: an empty page then means an empty directory.

#include "backends/http/object.h"
#include "backends/http/operations.h"
#include "common/array.h"
#include "common/hash.h"

#include <stdlib.h>
#include <sys/param.h>

// S3 sends empty pages while it passes over deleted versions.
#define MOST_REPLIES 2000

enum own_marker {
	WITHOUT_MARKER,
	WITH_MARKER
};

int http_page_add(struct storage_page *page, const char *path, uint64_t size, int64_t mtime,
		  const char *etag)
{
	struct storage_entry *entry = ARRAY_PUSH(page->entries, page->count);
	bool tagged = etag && etag[0];

	if (!entry)
		return -1;
	*entry = (struct storage_entry){
		.path = strdup(path),
		.size = size,
		.mtime = mtime,
		.etag = tagged ? strdup(etag) : NULL,
	};
	return entry->path && (entry->etag || !tagged) ? 0 : -1;
}

static uint64_t token_hash(const char *token)
{
	return hash_of_string(token);
}

// A token that comes round again would have the caller walk the pages for ever.
static int check_token(struct http_task *task, const char *sent, const char *received)
{
	struct http_client *client = task->client;

	if (!received || !received[0])
		return http_fail(task, FAULT_REMOTE_ERROR,
				 "the server cut the listing short and gave no token for the rest");
	if (!sent || token_hash(sent) != client->last_token)
		map_clear(&client->tokens);
	if (sent && map_set(&client->tokens, token_hash(sent), 1) != 0)
		return http_fail_errno(task);
	if (map_get(&client->tokens, token_hash(received))) {
		client->last_token = 0;
		return http_fail(task, FAULT_REMOTE_ERROR,
				 "the server gave the same token twice, so its listing has no end");
	}
	client->last_token = token_hash(received);
	return 0;
}

// Vets the entries from `first` on.
static int sift(struct http_task *task, const char *directory, enum own_marker marker,
		struct storage_page *page, size_t first)
{
	for (size_t i = first; i < page->count;) {
		struct storage_entry *entry = &page->entries[i];

		if (!entry->path[0] || !text_starts_with(entry->path, directory))
			return http_fail(task, FAULT_REMOTE_ERROR,
					 "the server listed a key outside the folder");
		entry->directory = text_ends_with(entry->path, "/");
		if (marker == WITH_MARKER || !entry->directory ||
		    strcmp(entry->path, directory) != 0) {
			i++;
			continue;
		}
		storage_entry_clear(entry);
		*entry = page->entries[--page->count];
	}
	return 0;
}

// Some servers list a directory twice: as a marker and as a prefix.
static void sort_unique(struct storage_page *page)
{
	size_t kept = 1;

	if (!page->count)
		return;
	qsort(page->entries, page->count, sizeof(page->entries[0]), storage_by_path);
	for (size_t i = 1; i < page->count; i++) {
		if (storage_by_path(&page->entries[kept - 1], &page->entries[i]) == 0)
			storage_entry_clear(&page->entries[i]);
		else
			page->entries[kept++] = page->entries[i];
	}
	page->count = kept;
}

static int add_reply(struct http_task *task, const struct storage_listing *listing,
		     enum own_marker marker, struct storage_page *page)
{
	size_t first = page->count;

	page->truncated = false;
	if (task->client->dialect->list(task, listing, page) != 0 ||
	    sift(task, listing->directory, marker, page, first) != 0)
		return -1;
	if (page->truncated)
		return check_token(task, listing->token, page->token);
	free(page->token);
	page->token = NULL;
	return 0;
}

static int gather(struct http_task *task, const struct storage_listing *listing,
		  enum own_marker marker, struct storage_page *page)
{
	size_t most = MIN(MAX(listing->most, 1), STORAGE_MOST_ENTRIES);
	struct storage_listing next = *listing;
	unsigned replies = 0;
	int result;

	*page = (struct storage_page){ 0 };
	do {
		char *token = page->token;

		page->token = NULL;
		next.token = token ? token : listing->token;
		next.most = most - page->count;
		if (replies++ < MOST_REPLIES)
			result = add_reply(task, &next, marker, page);
		else
			result = http_fail(task, FAULT_REMOTE_ERROR,
					   "the server sends one empty page after another");
		free(token);
	} while (result == 0 && page->truncated &&
		 page->count < (marker == WITH_MARKER ? 1 : most));
	if (result == 0)
		sort_unique(page);
	else
		storage_page_clear(page);
	return result;
}

int http_list(struct storage *storage, const struct storage_call *call,
	      const struct storage_listing *listing, struct storage_page *page)
{
	struct http_task task = http_task(storage, call, listing->directory);

	return http_finish(&task, gather(&task, listing, WITHOUT_MARKER, page));
}

static int stat_file(struct http_task *task, struct storage_entry *entry,
		     struct storage_metadata *metadata)
{
	struct http_object object;

	if (http_look(task, task->path, &object, metadata) != 0)
		return -1;
	return http_describe_entry(entry, task->path, &object) == 0 ? 0 : http_fail_errno(task);
}

static int stat_directory(struct http_task *task, struct storage_entry *entry, const char *slash)
{
	struct storage_listing listing = { .recursive = true, .most = 2 };
	struct storage_page page;
	struct http_object marker;
	bool found;

	if (asprintf(&entry->path, "%s%s", task->path, slash) < 0) {
		entry->path = NULL;
		return http_fail_errno(task);
	}
	entry->directory = true;
	listing.directory = entry->path;
	if (gather(task, &listing, WITH_MARKER, &page) != 0)
		return -1;
	found = page.count > 0;
	if (found && strcmp(page.entries[0].path, entry->path) == 0) {
		entry->mtime = page.entries[0].mtime;
		entry->size = page.entries[0].size;
	}
	storage_page_clear(&page);
	if (found || !entry->path[0])
		return 0;
	if (!task->client->dialect->lists_own_marker) {
		if (http_look(task, entry->path, &marker, NULL) == 0) {
			entry->size = marker.size;
			return 0;
		}
		if (task->retry.call.fault->code != FAULT_NOT_FOUND)
			return -1;
	}
	return http_fail(task, FAULT_NOT_FOUND, "no such %s",
			 slash[0] ? "file or folder" : "folder");
}

int http_stat(struct storage *storage, const struct storage_call *call, const char *path,
	      struct storage_entry *entry, struct storage_metadata *metadata)
{
	struct http_task task = http_task(storage, call, path);
	int result;

	*entry = (struct storage_entry){ 0 };
	if (metadata)
		*metadata = (struct storage_metadata){ 0 };
	if (!path[0] || text_ends_with(path, "/")) {
		result = stat_directory(&task, entry, "");
	} else {
		result = stat_file(&task, entry, metadata);
		if (result != 0 && call->fault->code == FAULT_NOT_FOUND)
			result = stat_directory(&task, entry, "/");
	}
	if (result != 0) {
		storage_entry_clear(entry);
		if (metadata)
			storage_metadata_clear(metadata);
	}
	return http_finish(&task, result);
}
