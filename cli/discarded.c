// SPDX-License-Identifier: MIT
#include "cli/discarded.h"

#include "common/hash.h"
#include "common/map.h"

// Each step that is planned costs a question to git.
#define MOST_STEPS 200
#define MOST_PLANNED 6
// And its plan stands beside the span's own.
#define MOST_FILES 100000

struct discard_search {
	const struct settings *settings;
	const struct span *span;
	const struct discarded_visitor *visitor;
	struct map known;       // the entries whose loss the whole span shows
	struct map known_files; // how many files those come to, for each operation
	size_t steps, planned, tidyings;
	// Of the step in hand.
	bool by_git;
	uint64_t files, size;
};

static uint64_t key_of(const struct change *change)
{
	return hash_number(hash_number(HASH_START, change->op), change->number);
}

static int note_known(const struct change *change, void *context)
{
	struct discard_search *search = context;

	if (!change->lost)
		return 0;
	if (change->kind == CHANGE_REMOVED &&
	    map_set(&search->known_files, change->op,
		    map_get(&search->known_files, change->op) + change->files) < 0)
		return -1;
	return map_set(&search->known, key_of(change), 1);
}

// Whether the step only removed files, and the whole span shows them all as lost.
static bool is_known(const struct discard_search *search, const struct step *step)
{
	uint64_t files = 0;

	for (size_t i = 0; i < step->operation_count; i++)
		files += map_get(&search->known_files, step->operations[i]);
	return step->tally.changed + step->tally.repositories == 0 && files == step->tally.removed;
}

static bool discards(const char *command)
{
	static const char *const words[] = { " reset",    " checkout", " restore", " switch",
					     " clean",    " stash",    " branch",  " rm",
					     " worktree", " --abort" };

	for (size_t i = 0; i < COUNT_OF(words) && text_starts_with(command, "git "); i++)
		if (strstr(command, words[i]))
			return true;
	return false;
}

static bool has_discarding_git(const char *root, const struct step *step)
{
	bool found = false;

	for (size_t i = 0; i < step->operation_count && !found; i++) {
		struct operation *operation = operation_load_header(root, step->operations[i]);

		found = operation && discards(operation->header.command);
		operation_free(operation);
	}
	return found;
}

static int visit_change(const struct change *change, void *context)
{
	struct discard_search *search = context;
	bool removed = change->kind == CHANGE_REMOVED;

	if (!change->lost || map_get(&search->known, key_of(change)))
		return 0;
	if (search->by_git || (removed && S_ISDIR(change->mode) && change->size > 0))
		return search->visitor->loss(change, search->visitor->context);
	if (removed) {
		search->files += change->files;
		search->size += change->size;
	}
	return 0;
}

static int search_step(struct discard_search *search, uint64_t id)
{
	const struct discarded_visitor *visitor = search->visitor;
	const struct span span = { SPAN_IDS, &id, 1, .paths = search->span->paths,
				   .path_count = search->span->path_count };
	struct plan *plan = trash_plan(search->settings, &span, 0, &(struct fault){ 0 });
	int result;

	search->files = search->size = 0;
	result = plan ? plan_each_change(plan, visit_change, search) : -1;
	plan_free(plan);
	if (result == 0 && search->size > 0 && visitor->tidying)
		result = visitor->tidying(id, search->files, search->size, visitor->context);
	return result;
}

static int visit_step(const struct step *step, void *context)
{
	struct discard_search *search = context;
	const struct change_tally *tally = &step->tally;
	bool may_be_accident;

	if (search->steps++ == MOST_STEPS || search->planned == MOST_PLANNED)
		return 1;
	if (step->is_undo || step->undone_by || tally->size + tally->repositories == 0 ||
	    tally->removed + tally->changed > MOST_FILES || is_known(search, step))
		return 0;
	search->by_git = has_discarding_git(search->settings->root, step);
	may_be_accident = search->by_git || tally->directories > 0;
	// Tidying must not use up the search before it reaches an accident.
	if (may_be_accident)
		search->planned++;
	else if (tally->removed == 0 || !search->visitor->tidying ||
		 search->tidyings++ >= MOST_PLANNED / 2)
		return 0;
	return search_step(search, step->id);
}

int discarded_each(const struct settings *settings, const struct span *span, struct plan *plan,
		   const struct discarded_visitor *visitor)
{
	const struct selection *selection = &plan_summary(plan)->selection;
	struct discard_search search = { settings, span, .visitor = visitor };
	struct step_query query = { .quick = true };
	int result;

	if ((span->kind != SPAN_RUN && span->kind != SPAN_TURN) || selection->operations.count == 0)
		return 0;
	query.newest = selection->operations.items[0];
	if (span->kind == SPAN_RUN)
		query.run = selection->id;
	else
		query.turn = selection->id;
	result = plan_each_change(plan, note_known, &search);
	if (result == 0)
		result = trash_each_step(settings->root, &query, visit_step, &search,
					 &(struct fault){ 0 });
	map_clear(&search.known);
	map_clear(&search.known_files);
	return result < 0 ? -1 : 0;
}
