// SPDX-License-Identifier: MIT
#include "cli/complete/trash.h"

#include "backends/trash/journal/blob.h"
#include "backends/trash/journal/catalog.h"
#include "cli/output/describe.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"
#include "common/sys.h"

#include <dirent.h>
#include <stdlib.h>

#define MOST_READ 2000
#define MOST_IDS 20
#define ABOUT_SIZE 160

struct search {
	struct offer *offer;
	void (*look)(const struct search *search, const struct operation *operation);
	// Which operations need their entries; NULL if none does.
	bool (*wants_entries)(const struct search *search, const struct operation *operation);
	size_t most; // offers
	size_t read;
	const char *folder; // the real path of the typed path's folder
	int stem;           // the length of that folder as typed
};

static const char *root_of(const struct search *search)
{
	return search->offer->context->settings.root;
}

static int visit(struct operation *operation, void *context)
{
	struct search *search = context;

	if (!search->wants_entries ||
	    (search->wants_entries(search, operation) &&
	     operation_complete(root_of(search), operation) == 0 && operation_fold(operation) == 0))
		search->look(search, operation);
	return ++search->read == MOST_READ || search->offer->count >= search->most;
}

static void search_trash(struct search search)
{
	if (!search.most)
		search.most = search.offer->count + MOST_IDS;
	if (search.offer->context)
		catalog_each(root_of(&search), 0, UINT64_MAX, visit, &search);
}

static void offer_id(struct offer *offer, uint64_t id, size_t number, const char *subject)
{
	char word[KEPT_ID_SIZE], about[ABOUT_SIZE];

	snprintf(about, sizeof(about), "%s  %s", shown_time(ID_TO_TIME(id)), subject);
	offer_word(offer, describe_id(word, id, number), about);
}

static void look_at_run(const struct search *search, const struct operation *operation)
{
	if (operation_is_real(operation))
		offer_id(search->offer, operation->header.run, 0, operation->header.cwd);
}

void offer_runs(struct offer *offer)
{
	offer_word(offer, "last", "the latest that destroyed anything");
	search_trash((struct search){ offer, .look = look_at_run });
}

static void look_at_operation(const struct search *search, const struct operation *operation)
{
	if (operation_is_real(operation) && operation_is_notable(operation))
		offer_id(search->offer, operation->id, 0, operation->header.command);
}

void offer_operations(struct offer *offer)
{
	search_trash((struct search){ offer, .look = look_at_operation });
}

static void look_at_undoable(const struct search *search, const struct operation *operation)
{
	if (operation->summary.pending)
		look_at_operation(search, operation);
}

void offer_undoable_operations(struct offer *offer)
{
	search_trash((struct search){ offer, .look = look_at_undoable });
}

static bool may_have_typed_id(const struct search *search, const struct operation *operation)
{
	char id[ID_SIZE];

	id_format(id, operation->id);
	return operation_is_notable(operation) &&
	       (offer_fits(search->offer, id) || text_starts_with(search->offer->typed, id));
}

static void look_at_entries(const struct search *search, const struct operation *operation)
{
	for (size_t i = operation->count; i-- > 0 && search->offer->count < search->most;) {
		const struct kept *kept = &operation->entries[i];

		if (kept_is_content(kept) && describe_is_listed(kept, false))
			offer_id(search->offer, operation->id, kept->number, kept->entry.path);
	}
}

void offer_entries(struct offer *offer)
{
	search_trash((struct search){ offer, .look = look_at_entries,
				      .wants_entries = may_have_typed_id });
}

// `below` is relative to the typed folder, and only its first name is offered.
static void offer_name(const struct search *search, const char *below, bool is_folder)
{
	int length = (int)strcspn(below, "/");
	// These would be taken for an option, and for the home folder.
	bool misleads = search->stem == 0 && (*below == '-' || *below == '~');
	char *path;

	if (asprintf(&path, "%.*s%s%.*s%s", search->stem, search->offer->typed,
		     misleads ? "./" : "", length, below,
		     is_folder || below[length] ? "/" : "") < 0)
		return;
	offer_word(search->offer, path, "");
	free(path);
}

static void look_in_tree(const struct search *search, const struct kept *tree)
{
	const struct dirent *entry;
	struct blob blob;
	DIR *folder;
	int fd;

	if (blob_find(&blob, root_of(search), tree, search->folder + strlen(tree->entry.path)) < 0)
		return;
	fd = sys_open(blob.dirfd, blob.name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
	blob_close(&blob);
	folder = fdopendir(fd);
	if (!folder) {
		sys_close(fd);
		return;
	}
	while ((entry = readdir(folder)))
		if (!path_is_dots(entry->d_name))
			offer_name(search, entry->d_name, entry->d_type == DT_DIR);
	closedir(folder);
}

static bool may_touch_folder(const struct search *search, const struct operation *operation)
{
	return operation_may_touch(operation, search->folder);
}

static void look_at_paths(const struct search *search, const struct operation *operation)
{
	size_t length = strlen(search->folder);

	for (size_t i = 0; i < operation->count; i++) {
		const struct kept *kept = &operation->entries[i];
		const char *path = kept->entry.path;

		if (!kept_is_content(kept))
			continue;
		if (kept->entry.flags & ENTRY_TREE && path_within(search->folder, path))
			look_in_tree(search, kept);
		else if (path_within(path, search->folder) && path[length])
			offer_name(search, path + length + (path[length] == '/'),
				   S_ISDIR(kept->entry.mode));
	}
}

// The shell has not expanded a ~ yet. Returns a path to be freed.
static char *resolve_folder(const char *typed, int stem)
{
	const char *home = text_starts_with(typed, "~/") ? context_home() : NULL;
	char *folder, *real;

	if (resolve_is_url(typed))
		return strndup(typed, (size_t)stem - 1);
	if (asprintf(&folder, "%s%.*s.", home ? home : "", stem - !!home, typed + !!home) < 0)
		return NULL;
	real = resolve(folder, NULL);
	free(folder);
	return real;
}

void offer_kept_paths(struct offer *offer)
{
	int stem = (int)(path_name(offer->typed) - offer->typed);
	char *folder = resolve_folder(offer->typed, stem);

	if (folder)
		search_trash((struct search){ offer, look_at_paths, may_touch_folder, SIZE_MAX,
					      .folder = folder, .stem = stem });
	free(folder);
}

void offer_kept_paths_and_entries(struct offer *offer)
{
	offer_kept_paths(offer);
	offer_entries(offer);
}
