// SPDX-License-Identifier: MIT
#include "cli/web/item.h"

#include "cli/output/describe.h"
#include "common/resolve.h"
#include "common/shown.h"

#include <stdlib.h>

static bool add_decoded(struct text *text, const char *hex)
{
	for (; *hex; hex += 2) {
		char digits[] = { hex[0], hex[1], '\0' };
		uint64_t byte;

		if (!hex[1] || !text_to_number(digits, 16, &byte) || byte == 0)
			return false;
		text_add_char(text, (char)byte);
	}
	return true;
}

// Whether it has the form "/a/b", with no name that is empty, "." or "..".
static bool leads_down(const char *inside)
{
	while (*inside == '/') {
		size_t length = strcspn(++inside, "/");

		if (length <= 2 && strspn(inside, ".") == length)
			return false;
		inside += length;
	}
	return !*inside;
}

static bool find_path(struct item *item, const char *hex)
{
	const struct entry *entry = &item->kept->entry;
	size_t size = strlen(entry->path) + strlen(hex) / 2 + 1;
	struct text path;

	item->path = malloc(size);
	if (!item->path)
		return false;
	path = text_over(item->path, size);
	text_add(&path, entry->path);
	item->inside = item->path + path.length;
	return (!*hex || entry->flags & ENTRY_TREE) && add_decoded(&path, hex) &&
	       leads_down(item->inside);
}

static bool parse_ref(const char *ref, struct id *id, const char **hex)
{
	char buffer[KEPT_ID_SIZE];
	struct text word = TEXT_OVER(buffer);
	size_t length = strcspn(ref, "-");

	text_add_bytes(&word, ref, length);
	*hex = ref[length] ? ref + length + 1 : "";
	return !word.overflowed && arguments_parse_id(buffer, id) &&
	       (!ref[length] || (id->number && **hex));
}

bool item_open(struct item *item, struct api_request *request)
{
	return item_open_ref(item, request, request_text(request, "ref"));
}

bool item_open_ref(struct item *item, struct api_request *request, const char *ref)
{
	const char *hex = "";
	struct id id = { 0 };

	*item = (struct item){ .inside = "" };
	if (!ref || !parse_ref(ref, &id, &hex)) {
		request_fail(request, FAULT_USAGE, "ref must be an id, or a ref from a listing");
	} else if (trash_open_entries(&item->entries, request->service->root, id,
				      &request->fault) == 0 &&
		   id.number) {
		entries_get(&item->entries, id.number, &item->own, &item->top);
		// The item's strings must outlast other reads.
		item->own.entry = entries_read(&item->entries, id.number, &item->line).entry;
		item->kept = &item->own;
		if (!find_path(item, hex))
			request_fail(request, FAULT_NOT_FOUND, "the trash has nothing at that ref");
	}
	item->id = id;
	return !request->fault.code;
}

void item_close(struct item *item)
{
	entries_close(&item->entries);
	free(item->line.bytes);
	free(item->path);
}

bool item_find_blob(const struct item *item, struct api_request *request, struct blob *blob)
{
	blob->dirfd = -1;
	errno = ENOENT;
	if (item->kept && kept_is_content(item->kept) &&
	    blob_find(blob, request->service->root, item->kept, item->inside) == 0)
		return true;
	if (errno == ENOENT)
		request_fail(request, FAULT_NOT_FOUND, ITEM_GONE);
	else
		request_fail_errno(request, errno, "cannot read what was kept of", item->path);
	return false;
}

bool item_is_remote(const struct kept *kept)
{
	return kept->entry.flags & ENTRY_REMOTE;
}

void item_add_key(cJSON *object, const char *path)
{
	char *key = malloc(2 * strlen(path) + 1);

	if (!key)
		return;
	text_hex(key, path, strlen(path));
	cJSON_AddStringToObject(object, "key", key);
	free(key);
}

bool item_read_key(struct api_request *request, char **path)
{
	const char *key = request_text(request, "key");
	struct text text;

	if (!key)
		return true;
	*path = malloc(strlen(key) / 2 + 1);
	if (!*path) {
		request_fail_errno(request, errno, "cannot read", "key");
		return false;
	}
	text = text_over(*path, strlen(key) / 2 + 1);
	if (!add_decoded(&text, key) || (**path != '/' && !resolve_is_url(*path)))
		request_fail(request, FAULT_USAGE, "key must be one from a listing");
	return !request->fault.code;
}

static cJSON *with_ref(const struct kept *kept, const char *inside)
{
	size_t size = KEPT_ID_SIZE + 2 * strlen(inside) + 1, length;
	cJSON *object = json_kept(kept);
	char *ref = malloc(size);

	if (!ref)
		return object;
	length = strlen(describe_id(ref, kept->operation->id, kept->number));
	if (*inside)
		ref[length++] = '-';
	text_hex(ref + length, inside, strlen(inside));
	cJSON_AddStringToObject(object, "ref", ref);
	free(ref);
	item_add_key(object, kept->entry.path);
	cJSON_AddBoolToObject(object, "remote", item_is_remote(kept));
	if ((kept->top != kept || item_is_remote(kept)) && S_ISDIR(kept->entry.mode)) {
		cJSON_DeleteItemFromObjectCaseSensitive(object, "files");
		cJSON_DeleteItemFromObjectCaseSensitive(object, "size");
	}
	return object;
}

cJSON *item_json(const struct kept *kept)
{
	return with_ref(kept, "");
}

cJSON *item_json_inside(const struct kept *kept, const char *inside, const struct statx *status)
{
	struct kept inner = *kept;
	cJSON *object;
	char *path;

	if (asprintf(&path, "%s%s", kept->entry.path, inside) < 0)
		return NULL;
	inner.entry.path = path;
	inner.entry.mode = status->stx_mode;
	inner.entry.files = 1;
	inner.entry.size = status->stx_size;
	object = with_ref(&inner, inside);
	free(path);
	return object;
}
