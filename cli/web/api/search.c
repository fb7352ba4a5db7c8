// SPDX-License-Identifier: MIT
// Search by path, newest first. A reply comes soon, with what has been found and where to go on,
// so that the page can show results early and drop a search that the user has changed.
#include "cli/output/describe.h"
#include "cli/web/item.h"
#include "cli/web/routes.h"
#include "common/path.h"
#include "common/walk.h"

#include <fnmatch.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#define LONGEST_TEXT 1024
#define TIME_SLICE (NS_PER_SECOND / 4)

struct path_search {
	const char *root;
	char pattern[2 * (PATH_MAX + LONGEST_TEXT)];
	bool all;
	size_t room;
	int64_t deadline;
	cJSON *items;
	// Places in the search: an operation, and how many of its matches come before.
	struct id from, at;
	bool stopped;
	const struct kept *tree; // being walked
};

static void add_literal(struct text *pattern, const char *bytes, size_t length, const char *special)
{
	for (size_t i = 0; i < length; i++) {
		if (strchr(special, bytes[i]))
			text_add_char(pattern, '\\');
		text_add_char(pattern, bytes[i]);
	}
}

// Only "*" is a wildcard: brackets and question marks are more often part of a name.
static void make_pattern(struct path_search *search, const char *text, const char *home)
{
	struct text pattern = TEXT_OVER(search->pattern);
	size_t length;

	text_add_char(&pattern, '*');
	if (home && text_starts_with(text, "~/")) {
		add_literal(&pattern, home, strlen(home) - text_ends_with(home, "/"), "\\[?*");
		text++;
	} else if (text_starts_with(text, "./")) {
		text++;
	}
	length = strlen(text) - text_ends_with(text, "/");
	add_literal(&pattern, text, length, "\\[?");
	if (!strchr(text, '*'))
		text_add_char(&pattern, '*');
}

static bool matches(const struct path_search *search, const char *path)
{
	return fnmatch(search->pattern, path, FNM_CASEFOLD) == 0;
}

// A directory that matches stands for its contents, but for those whose own names match.
static bool matches_within(const struct path_search *search, const char *path)
{
	char *directory;
	bool found;

	if (!matches(search, path))
		return false;
	directory = strndup(path, path_dir_length(path));
	found = !directory || !matches(search, directory) || matches(search, path_name(path));
	free(directory);
	return found;
}

// Counts a match, and tells whether it belongs in this reply.
static bool take(struct path_search *search)
{
	bool given_before =
		search->at.op == search->from.op && search->at.number < search->from.number;

	search->stopped = !given_before && search->room == 0;
	if (search->stopped)
		return false;
	search->at.number++;
	search->room -= !given_before;
	return !given_before;
}

static int search_walked(const struct walk_entry *entry, void *context)
{
	struct path_search *search = context;
	char *path;

	if (entry->depth == 0)
		return WALK_ON;
	// A file that has been written since the restore is not the one that came back.
	if (search->tree->kind == RECORD_CREATE && !S_ISDIR(entry->status.stx_mode) &&
	    sys_nanoseconds(entry->status.stx_mtime) > search->tree->entry.time)
		return WALK_ON;
	if (asprintf(&path, "%s%s", search->tree->entry.path, entry->path) < 0)
		return -1;
	if (matches_within(search, path) && take(search))
		cJSON_AddItemToArray(search->items,
				     item_json_inside(search->tree, entry->path, &entry->status));
	free(path);
	if (search->stopped)
		return -1;
	return S_ISDIR(entry->status.stx_mode) &&
			       sys_access(entry->dirfd, entry->name, R_OK | X_OK) < 0
		       ? WALK_PAST
		       : WALK_ON;
}

// A tree that is out of reach is still found by its own path, and says why when it is opened.
static void search_tree(struct path_search *search, const struct kept *kept)
{
	struct blob blob;

	search->tree = kept;
	if (blob_find(&blob, search->root, kept, "") == 0)
		walk(blob.dirfd, blob.name,
		     &(struct walker){ .enter = search_walked, .context = search });
	blob_close(&blob);
}

// A tree that has come back whole is no longer in the trash, so its files are found where they lie.
static bool is_restored_tree(const struct path_search *search, const struct kept *kept)
{
	return kept->kind == RECORD_CREATE && kept->entry.flags & ENTRY_TREE && kept_stands(kept) &&
	       operation_is_repair(kept->operation) && describe_is_listed(kept->top, search->all);
}

static void search_restored_tree(struct path_search *search, const struct kept *kept)
{
	const char *path = kept->entry.path;
	int parent = path_open_dir(AT_FDCWD, path, path_dir_length(path));

	search->tree = kept;
	walk(parent, path_name(path),
	     &(struct walker){ .enter = search_walked, .context = search });
	sys_close(parent);
}

static bool entry_matches(const struct path_search *search, const struct kept *kept)
{
	if (kept->top != kept)
		return matches_within(search, kept->entry.path);
	return matches(search, kept->entry.path) ||
	       (kept->kind == RECORD_MOVE && matches(search, kept->entry.detail));
}

// What is restored out of a tree leaves it, and the restore's own entry is then its only trace.
static bool is_searched(const struct path_search *search, const struct kept *kept)
{
	if (kept->kind == RECORD_CREATE &&
	    strcmp(kept->operation->header.command, "belay trash restore") != 0)
		return false;
	return describe_is_listed(kept->top, search->all) && kept->state != KEPT_IDLE;
}

static void search_entries(struct path_search *search, struct entries *entries)
{
	for (size_t number = entries->count; number > 0 && !search->stopped; number--) {
		struct kept own, top;
		const struct kept *kept = &own;
		bool searched;

		entries_get(entries, number, &own, &top);
		searched = is_searched(search, kept);
		if (searched && entry_matches(search, kept) && take(search))
			cJSON_AddItemToArray(search->items, item_json(kept));
		if (search->stopped)
			break;
		if (searched && kept->entry.flags & ENTRY_TREE && kept_is_content(kept))
			search_tree(search, kept);
		else if (is_restored_tree(search, kept))
			search_restored_tree(search, kept);
	}
}

static int search_operation(struct operation *operation, void *context)
{
	struct path_search *search = context;
	struct entries entries;
	int result;

	search->stopped = search->at.op && sys_uptime() > search->deadline;
	search->at = (struct id){ operation->id, 0 };
	if (search->stopped || (!search->all && !operation_is_notable(operation)))
		return search->stopped;
	result = entries_open(&entries, search->root, operation->id);
	// It may have left the trash since.
	if (result < 0 && errno == ENOENT)
		result = 0;
	else if (result == 0)
		search_entries(search, &entries);
	entries_close(&entries);
	return result < 0 ? -1 : search->stopped;
}

// In UTF-8, so that letter case is ignored beyond ASCII too.
static void search_catalog(struct path_search *search, struct fault *fault)
{
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);

	trash_each_operation(search->root, &(struct query){ .before = search->from.op + 1 },
			     search_operation, search, fault);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
}

cJSON *api_search(struct api_request *request)
{
	const char *text = request_text(request, "text"), *from = request_text(request, "from");
	struct path_search search = { .root = request->service->root,
				      .deadline = sys_uptime() + TIME_SLICE,
				      .from.op = UINT64_MAX };
	cJSON *reply;

	if (!request_switch(request, "all", &search.all) || !request_limit(request, &search.room))
		return NULL;
	if (!text || !*text || strlen(text) > LONGEST_TEXT)
		return request_fail(request, FAULT_USAGE,
				    "the text to find must be 1 to %d bytes long", LONGEST_TEXT);
	if (from && !arguments_parse_id(from, &search.from))
		return request_fail(request, FAULT_USAGE,
				    "from takes the `next` of an earlier reply");
	make_pattern(&search, text, request->service->home);
	reply = cJSON_CreateObject();
	search.items = cJSON_AddArrayToObject(reply, "items");
	search_catalog(&search, &request->fault);
	json_add_id(reply, "next", search.stopped ? search.at.op : 0, search.at.number);
	return reply;
}
