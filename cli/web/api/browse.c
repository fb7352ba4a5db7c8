// SPDX-License-Identifier: MIT
// What an operation or a removed directory holds. A tree that went with one rename is read from the
// store, and one that went file by file from the journal; the reply is the same.
#include "cli/output/describe.h"
#include "cli/web/item.h"
#include "cli/web/routes.h"
#include "common/array.h"
#include "common/path.h"

#include <dirent.h>
#include <stdlib.h>

// The way back from a very deep directory is given only in part.
#define LONGEST_TRAIL 8

struct browsing {
	struct api_request *request;
	struct item item;
	size_t offset, limit;
	cJSON *reply, *trail, *items;
};

static bool is_on_page(const struct browsing *browsing, size_t index)
{
	return index >= browsing->offset && index - browsing->offset < browsing->limit;
}

static bool is_directly_in(const struct kept *kept, const struct kept *directory)
{
	size_t length = path_dir_length(kept->entry.path);

	return kept->top->number == directory->top->number && kept->number < directory->number &&
	       strncmp(kept->entry.path, directory->entry.path, length) == 0 &&
	       !directory->entry.path[length];
}

// The gate records a directory and its contents in no order, so they are not folded under it.
static bool is_listed_in(const struct kept *kept, const struct kept *directory)
{
	if (!item_is_remote(directory))
		return is_directly_in(kept, directory);
	return S_ISDIR(directory->entry.mode) && kept->number != directory->number &&
	       kept->state != KEPT_CANCELLED &&
	       path_within(kept->entry.path, directory->entry.path);
}

static bool is_top(const struct kept *kept)
{
	return describe_is_listed(kept, true) && kept->state != KEPT_IDLE;
}

// What an entry is sorted by.
struct listed {
	char *path;
	size_t number;
	bool precious, is_directory;
};

struct listing {
	struct listed *items;
	size_t count;
};

// Scratch last, directories first, then by name, and the newer of two versions first.
static int compare_entries(const void *a, const void *b)
{
	const struct listed *left = a, *right = b;
	int order = right->precious - left->precious;

	if (!order)
		order = right->is_directory - left->is_directory;
	if (!order)
		order = strverscmp(left->path, right->path);
	return order ? order : (left->number < right->number) - (left->number > right->number);
}

static int find_listed(struct item *item, struct listing *found)
{
	const struct kept *directory = item->kept;
	// In a local directory only the names differ.
	size_t common = directory && !item_is_remote(directory) ? strlen(directory->entry.path) : 0;

	for (size_t number = 1; number <= item->entries.count; number++) {
		struct listed *listed;
		struct kept kept, top;

		if (!directory && entries_top(&item->entries, number) != number)
			continue;
		entries_get(&item->entries, number, &kept, &top);
		if (directory ? !is_listed_in(&kept, directory) : !is_top(&kept))
			continue;
		listed = ARRAY_PUSH(found->items, found->count);
		if (!listed)
			return -1;
		*listed = (struct listed){ strdup(kept.entry.path + common), number,
					   kept.top->precious, S_ISDIR(kept.entry.mode) };
		if (!listed->path)
			return -1;
	}
	return 0;
}

static void list_entries(struct browsing *browsing)
{
	struct entries *entries = &browsing->item.entries;
	struct listing found = { 0 };

	if (find_listed(&browsing->item, &found) < 0)
		request_fail_errno(browsing->request, errno, "cannot list",
				   entries->operation->summary.path);
	else if (found.count > 0)
		qsort(found.items, found.count, sizeof(*found.items), compare_entries);
	for (size_t i = 0; i < found.count; i++) {
		struct kept kept, top;

		free(found.items[i].path);
		if (!is_on_page(browsing, i))
			continue;
		entries_get(entries, found.items[i].number, &kept, &top);
		cJSON_AddItemToArray(browsing->items, item_json(&kept));
	}
	json_add_count(browsing->reply, "total", found.count);
	free(found.items);
}

static int is_name(const struct dirent *entry)
{
	return !path_is_dots(entry->d_name);
}

static int compare_names(const struct dirent **left, const struct dirent **right)
{
	int order = ((*right)->d_type == DT_DIR) - ((*left)->d_type == DT_DIR);

	return order ? order : versionsort(left, right);
}

static void add_name(struct browsing *browsing, int directory, const char *name)
{
	struct statx status;
	char *inside;

	if (sys_stat(directory, name, &status) < 0 ||
	    asprintf(&inside, "%s/%s", browsing->item.inside, name) < 0)
		return;
	cJSON_AddItemToArray(browsing->items,
			     item_json_inside(browsing->item.kept, inside, &status));
	free(inside);
}

static void list_names(struct browsing *browsing, const struct blob *blob)
{
	int directory = sys_open(blob->dirfd, blob->name, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
	struct dirent **names = NULL;
	int count = directory < 0 ? -1 : scandirat(directory, ".", &names, is_name, compare_names);

	if (count < 0)
		request_fail_errno(browsing->request, errno, "cannot list what was kept of",
				   browsing->item.path);
	for (int i = 0; i < count; i++) {
		if (is_on_page(browsing, (size_t)i))
			add_name(browsing, directory, names[i]->d_name);
		free(names[i]);
	}
	json_add_count(browsing->reply, "total", (uint64_t)count);
	free(names);
	sys_close(directory);
}

// The trail is built from the item upwards. False once it is full.
static bool extend_trail(struct browsing *browsing, cJSON *directory)
{
	cJSON_InsertItemInArray(browsing->trail, 0, directory);
	return cJSON_GetArraySize(browsing->trail) < LONGEST_TRAIL;
}

// Adds the removed directories that held the item's entry.
static void add_holders(struct browsing *browsing)
{
	struct entries *entries = &browsing->item.entries;
	struct kept inner = *browsing->item.kept;
	struct line_buffer line = { 0 };
	bool room = true;

	for (size_t number = inner.number + 1; room && number <= inner.top->number; number++) {
		struct kept kept, top;

		entries_get(entries, number, &kept, &top);
		if (S_ISDIR(kept.entry.mode) && is_directly_in(&inner, &kept)) {
			room = extend_trail(browsing, item_json(&kept));
			inner.number = number;
			inner.entry = entries_read(entries, number, &line).entry;
		}
	}
	free(line.bytes);
}

static void add_trail(struct browsing *browsing)
{
	const struct kept *kept = browsing->item.kept;
	char *inside = strdup(browsing->item.inside);
	bool room = inside != NULL;

	while (room && *inside) {
		*strrchr(inside, '/') = '\0';
		room = extend_trail(
			browsing, *inside ? item_json_inside(kept, inside,
							     &(struct statx){ .stx_mode = S_IFDIR })
					  : item_json(kept));
	}
	free(inside);
	if (room)
		add_holders(browsing);
}

static void browse_tree(struct browsing *browsing)
{
	const struct item *item = &browsing->item;
	struct blob blob;

	if (item_find_blob(item, browsing->request, &blob)) {
		cJSON_AddItemToObject(
			browsing->reply, "item",
			*item->inside ? item_json_inside(item->kept, item->inside, &blob.status)
				      : item_json(item->kept));
		if (S_ISDIR(blob.status.stx_mode))
			list_names(browsing, &blob);
		else
			json_add_count(browsing->reply, "total", 0);
	}
	blob_close(&blob);
}

// How many of the operation's outermost entries are in each state.
static void add_states(cJSON *reply, struct entries *entries)
{
	cJSON *states = cJSON_AddObjectToObject(reply, "states");
	size_t in[KEPT_CANCELLED + 1] = { 0 }, lost = 0;

	for (size_t number = 1; number <= entries->count; number++) {
		struct kept kept, top;

		if (entries_top(entries, number) != number)
			continue;
		entries_get(entries, number, &kept, &top);
		if (is_top(&kept) && kept.kind == RECORD_LOST)
			lost++;
		else if (is_top(&kept))
			in[kept.state]++;
	}
	json_add_count(states, "kept", in[KEPT_PENDING]);
	json_add_count(states, "undone", in[KEPT_UNDONE]);
	json_add_count(states, "deleted", in[KEPT_PURGED]);
	json_add_count(states, "lost", lost);
}

static void browse(struct browsing *browsing)
{
	struct item *item = &browsing->item;
	const struct kept *kept = item->kept;

	browsing->reply = cJSON_CreateObject();
	cJSON_AddItemToObject(browsing->reply, "operation",
			      json_operation(item->entries.operation));
	add_states(browsing->reply, &item->entries);
	browsing->trail = cJSON_AddArrayToObject(browsing->reply, "trail");
	browsing->items = cJSON_AddArrayToObject(browsing->reply, "items");
	if (kept)
		add_trail(browsing);
	if (kept && (*item->inside || (kept->entry.flags & ENTRY_TREE && kept_is_content(kept)))) {
		browse_tree(browsing);
		return;
	}
	cJSON_AddItemToObject(browsing->reply, "item", kept ? item_json(kept) : cJSON_CreateNull());
	list_entries(browsing);
}

cJSON *api_browse(struct api_request *request)
{
	struct browsing browsing = { .request = request };

	if (request_number(request, "offset", &browsing.offset) &&
	    request_limit(request, &browsing.limit) && item_open(&browsing.item, request))
		browse(&browsing);
	item_close(&browsing.item);
	return browsing.reply;
}
