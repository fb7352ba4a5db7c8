// SPDX-License-Identifier: MIT
#include "cli/complete/trash.h"

#include "cli/output/describe.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"
#include "common/sys.h"

#include <dirent.h>
#include <stdlib.h>

#define MOST_READ 2000
#define MOST_STEPS 500
#define MOST_IDS 20
#define ABOUT_SIZE 160

struct completion {
	struct offer *offer;
	void (*look)(struct completion *search, const struct operation *operation);
	size_t most; // offers
	size_t read;
	const char *directory; // the real path of the typed path's directory
	int stem;              // the length of that directory as typed
};

static const char *root_of(const struct completion *search)
{
	return search->offer->context->settings.root;
}

static int visit(struct operation *operation, void *context)
{
	struct completion *search = context;

	search->look(search, operation);
	return ++search->read == MOST_READ || search->offer->count >= search->most;
}

static void search_trash(struct completion search)
{
	if (!search.most)
		search.most = search.offer->count + MOST_IDS;
	if (search.offer->context)
		trash_each_operation(root_of(&search), &(struct query){ 0 }, visit, &search,
				     &(struct fault){ 0 });
}

static void offer_id(struct offer *offer, uint64_t id, size_t number, const char *subject)
{
	char word[KEPT_ID_SIZE], about[ABOUT_SIZE];

	snprintf(about, sizeof(about), "%s  %s", shown_time(ID_TO_TIME(id)), subject);
	offer_word(offer, describe_id(word, id, number), about);
}

struct step_completion {
	struct offer *offer;
	void (*look)(struct offer *offer, const struct step *step);
	size_t most, read;
};

static int visit_step(const struct step *step, void *context)
{
	struct step_completion *completion = context;

	completion->look(completion->offer, step);
	return ++completion->read == MOST_STEPS || completion->offer->count >= completion->most;
}

static void search_steps(struct offer *offer, void (*look)(struct offer *, const struct step *),
			 bool all)
{
	struct step_completion completion = { offer, look, .most = offer->count + MOST_IDS };

	if (offer->context)
		trash_each_step(offer->context->settings.root,
				&(struct step_query){ .all = all, .quick = true }, visit_step,
				&completion, &(struct fault){ 0 });
}

static void look_at_run(struct offer *offer, const struct step *step)
{
	offer_id(offer, step->run, 0, step->cwd);
}

void offer_runs(struct offer *offer)
{
	offer_word(offer, "last", "the latest that changed anything");
	search_steps(offer, look_at_run, true);
}

static void look_at_turn(struct offer *offer, const struct step *step)
{
	if (step->is_turn)
		offer_id(offer, step->id, 0, step->label);
}

void offer_turns(struct offer *offer)
{
	offer_word(offer, "last", "the latest that changed anything");
	search_steps(offer, look_at_turn, false);
}

static void look_at_step(struct offer *offer, const struct step *step)
{
	if (!step->label)
		offer_id(offer, step->id, 0, step->command);
}

void offer_steps(struct offer *offer)
{
	search_steps(offer, look_at_step, false);
}

static void look_at_mark(struct offer *offer, const struct step *step)
{
	if (step->label && *step->label && !step->is_turn)
		offer_word(offer, step->label, shown_time(step->time));
	else
		look_at_step(offer, step);
}

void offer_marks_and_steps(struct offer *offer)
{
	search_steps(offer, look_at_mark, false);
}

static void look_at_undoable(struct offer *offer, const struct step *step)
{
	if (!step->undone_by)
		look_at_step(offer, step);
}

// Paths only once something has been typed, so that they do not bury the steps.
void offer_undoable_steps_and_paths(struct offer *offer)
{
	search_steps(offer, look_at_undoable, false);
	if (*offer->typed)
		offer_kept_paths(offer);
}

void offer_steps_and_paths(struct offer *offer)
{
	offer_steps(offer);
	if (*offer->typed)
		offer_kept_paths(offer);
}

static bool may_have_typed_id(const struct completion *search, const struct operation *operation)
{
	char id[ID_SIZE];

	id_format(id, operation->id);
	return operation_is_notable(operation) &&
	       (offer_fits(search->offer, id) || text_starts_with(search->offer->typed, id));
}

static void look_at_entries(struct completion *search, const struct operation *operation)
{
	struct entries entries;

	if (!may_have_typed_id(search, operation))
		return;
	if (trash_open_entries(&entries, root_of(search), (struct id){ operation->id, 0 },
			       &(struct fault){ 0 }) == 0) {
		for (size_t number = entries.count;
		     number > 0 && search->offer->count < search->most; number--) {
			struct kept kept, top;

			if (entries_top(&entries, number) != number)
				continue;
			entries_get(&entries, number, &kept, &top);
			if (kept_is_content(&kept) && describe_is_listed(&kept, false))
				offer_id(search->offer, operation->id, number, kept.entry.path);
		}
	}
	entries_close(&entries);
}

void offer_entries(struct offer *offer)
{
	search_trash((struct completion){ offer, .look = look_at_entries });
}

// `below` is relative to the typed directory, and only its first name is offered.
static void offer_name(const struct completion *search, const char *below, bool is_directory)
{
	int length = (int)strcspn(below, "/");
	// These would be taken for an option, and for the home directory.
	bool misleads = search->stem == 0 && (*below == '-' || *below == '~');
	char *path;

	if (asprintf(&path, "%.*s%s%.*s%s", search->stem, search->offer->typed,
		     misleads ? "./" : "", length, below,
		     is_directory || below[length] ? "/" : "") < 0)
		return;
	offer_word(search->offer, path, "");
	free(path);
}

static void look_in_tree(const struct completion *search, const struct kept *tree)
{
	const struct dirent *entry;
	struct blob blob;
	DIR *directory;
	int fd;

	if (blob_find(&blob, root_of(search), tree, search->directory + strlen(tree->entry.path)) <
	    0)
		return;
	fd = sys_open(blob.dirfd, blob.name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
	blob_close(&blob);
	directory = fdopendir(fd);
	if (!directory) {
		sys_close(fd);
		return;
	}
	while ((entry = readdir(directory)))
		if (!path_is_dots(entry->d_name))
			offer_name(search, entry->d_name, entry->d_type == DT_DIR);
	closedir(directory);
}

static int look_at_path(const struct kept *kept, void *context)
{
	const struct completion *search = context;
	size_t length = strlen(search->directory);
	const char *path = kept->entry.path;

	if (!kept_is_content(kept))
		return 0;
	if (kept->entry.flags & ENTRY_TREE && path_within(search->directory, path))
		look_in_tree(search, kept);
	else if (path_within(path, search->directory) && path[length])
		offer_name(search, path + length + (path[length] == '/'),
			   S_ISDIR(kept->entry.mode));
	return 0;
}

static void look_at_paths(struct completion *search, const struct operation *operation)
{
	if (operation_may_touch(operation, search->directory))
		operation_each_entry(root_of(search), operation, look_at_path, search);
}

// The shell has not expanded a ~ yet. Returns a path to be freed.
static char *resolve_directory(const char *typed, int stem)
{
	const char *home = text_starts_with(typed, "~/") ? context_home() : NULL;
	char *directory, *real;

	if (resolve_is_url(typed))
		return strndup(typed, (size_t)stem - 1);
	if (asprintf(&directory, "%s%.*s.", home ? home : "", stem - !!home, typed + !!home) < 0)
		return NULL;
	real = resolve(directory, NULL);
	free(directory);
	return real;
}

void offer_kept_paths(struct offer *offer)
{
	int stem = (int)(path_name(offer->typed) - offer->typed);
	char *directory = resolve_directory(offer->typed, stem);

	if (directory)
		search_trash((struct completion){ offer, look_at_paths, SIZE_MAX,
						  .directory = directory, .stem = stem });
	free(directory);
}

void offer_kept_paths_and_entries(struct offer *offer)
{
	offer_kept_paths(offer);
	offer_entries(offer);
}
