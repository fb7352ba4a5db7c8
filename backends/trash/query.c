// SPDX-License-Identifier: MIT
// The walks over the trash that trash.h offers.
#include "backends/trash/trash.h"

#include "backends/trash/journal/catalog.h"
#include "backends/trash/undo/lost.h"
#include "backends/trash/undo/restore.h"
#include "common/hash.h"
#include "common/path.h"
#include "common/shown.h"

#include <stdlib.h>

int trash_unreadable(const char *root, struct fault *fault)
{
	return fault_errno(fault, "cannot read the trash at %s", shown(root));
}

int trash_each_operation(const char *root, const struct query *query,
			 int (*visit)(struct operation *operation, void *context), void *context,
			 struct fault *fault)
{
	int result = catalog_search(root, query, visit, context);

	return result < 0 ? trash_unreadable(root, fault) : result;
}

struct item_walk {
	const char *root;
	const struct query *query;
	int (*visit)(const struct kept *kept, void *context);
	void *context;
	struct map renamed; // the entries that hold the query's path under another name
};

static uint64_t key_of(uint64_t op, size_t number)
{
	return hash_number(hash_number(HASH_START, op), number);
}

static int find_renamed(struct item_walk *walk, const char *path)
{
	struct version *versions = NULL;
	size_t count = 0;
	int result = restore_versions(walk->root, path, 0, &versions, &count);

	for (size_t i = 0; i < count && result == 0; i++)
		if (versions[i].renamed)
			result = map_set(&walk->renamed, key_of(versions[i].op, versions[i].number),
					 1);
	free(versions);
	return result;
}

static bool is_item(const struct kept *kept, const struct query *query)
{
	const char *path = query->path;

	if (query->notable && class_is_git_internal(kept) && !(path && strstr(path, ".git")))
		return false;
	return kept_is_content(kept) && kept->top == kept && (kept->precious || !query->notable) &&
	       (!path || path_within(kept->entry.path, path) ||
		(S_ISDIR(kept->entry.mode) && path_within(path, kept->entry.path)));
}

static int visit_items(struct operation *operation, void *context)
{
	const struct item_walk *walk = context;
	struct entries entries;
	int result;

	if (walk->query->notable && operation->summary.held == 0)
		return 0;
	result = entries_open(&entries, walk->root, operation->id);
	// It may have left the trash since.
	if (result < 0 && errno == ENOENT)
		result = 0;
	for (size_t number = entries.count; number > 0 && result == 0; number--) {
		bool renamed = map_get(&walk->renamed, key_of(operation->id, number));
		struct kept kept, top;

		if (entries_top(&entries, number) != number && !renamed)
			continue;
		entries_get(&entries, number, &kept, &top);
		if (is_item(&kept, walk->query) || renamed)
			result = walk->visit(&kept, walk->context);
	}
	entries_close(&entries);
	return result;
}

int trash_each_item(const char *root, const struct query *query,
		    int (*visit)(const struct kept *kept, void *context), void *context,
		    struct fault *fault)
{
	struct item_walk walk = { root, query, visit, .context = context };
	struct query operations = *query;
	struct statx status;
	int result;

	// A file may have been kept under another name, by an operation that never touched this
	// one.
	if (query->path && (path_stat(query->path, &status) < 0 || !S_ISDIR(status.stx_mode)) &&
	    find_renamed(&walk, query->path) < 0) {
		map_clear(&walk.renamed);
		return trash_unreadable(root, fault);
	}
	if (walk.renamed.count > 0)
		operations.path = NULL;
	result = trash_each_operation(root, &operations, visit_items, &walk, fault);
	map_clear(&walk.renamed);
	return result;
}

struct path_roll {
	const char *root;
	struct path_set set;
	bool *touched; // for each member
	size_t left;
};

static int note_touched(const char *const *member, void *context)
{
	struct path_roll *roll = context;
	bool *touched = &roll->touched[member - roll->set.paths];

	roll->left -= !*touched;
	*touched = true;
	return roll->left == 0;
}

static int search_touched(struct operation *operation, void *context)
{
	struct path_roll *roll = context;

	return operation_each_touched(roll->root, operation, &roll->set, note_touched, roll);
}

int trash_find_untouched(const char *root, char *const *paths, size_t count, const char **untouched,
			 struct fault *fault)
{
	const struct query query = { .path = count == 1 ? *paths : NULL };
	struct path_roll roll = { root, .touched = calloc(count + 1, sizeof(bool)) };
	int result = roll.touched ? path_set_init(&roll.set, paths, count) : -1;

	roll.left = roll.set.count;
	if (roll.left > 0)
		result = catalog_search(root, &query, search_touched, &roll);
	*untouched = NULL;
	for (size_t i = 0; i < roll.set.count && !*untouched; i++)
		if (!roll.touched[i])
			*untouched = roll.set.paths[i];
	free(roll.set.paths);
	free(roll.touched);
	return result < 0 ? trash_unreadable(root, fault) : 0;
}

static int count_id(uint64_t id, void *context)
{
	struct id *seen = context;

	if (seen->number++ == 0)
		seen->op = id;
	return 0;
}

int trash_count(const char *root, size_t *count, uint64_t *newest, struct fault *fault)
{
	struct id seen = { 0 };
	int result = catalog_each_id(root, "", count_id, &seen);

	*count = seen.number;
	*newest = seen.op;
	return result < 0 ? trash_unreadable(root, fault) : 0;
}

struct staged_judge {
	const char *root;
	struct loss_search *search;
};

// Only git can tell, and is asked as `belay status` would for that step.
static bool drops_staged(const struct step *step, void *context)
{
	struct staged_judge *judge = context;
	const struct settings settings = { .root = judge->root };
	const struct span span = { SPAN_IDS, step->operations, .id_count = step->operation_count };
	struct plan *plan =
		plan_new(&settings, &span, PLAN_HISTORY, &(uint64_t){ 0 }, &(struct fault){ 0 });
	bool drops;

	if (!judge->search)
		judge->search = loss_search_new();
	drops = plan && judge->search && lost_has_staged(plan, judge->search);
	plan_free(plan);
	return drops;
}

int trash_each_step(const char *root, const struct step_query *query, step_visit *visit,
		    void *context, struct fault *fault)
{
	struct staged_judge judge = { .root = root };
	struct step_query judged = *query;
	int result;

	if (!query->quick) {
		judged.drops_staged = drops_staged;
		judged.judge = &judge;
	}
	result = steps_each(root, &judged, visit, context);
	loss_search_free(judge.search);
	return result < 0 ? trash_unreadable(root, fault) : result;
}
