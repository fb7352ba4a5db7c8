// SPDX-License-Identifier: MIT
#include "backends/trash/journal/span.h"

#include "backends/trash/journal/catalog.h"
#include "backends/trash/journal/since.h"
#include "backends/trash/journal/steps.h"
#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/store.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"

#include <errno.h>
#include <stdlib.h>

// How many operations a search for this project's runs looks through.
#define MOST_SEARCHED 5000

// How the best project so far lies to the place where the user stands.
enum nearness {
	PROJECT_NONE,
	PROJECT_ABOVE,
	PROJECT_BELOW, // runs began below the place, which then stands for them all
	PROJECT_HERE,
};

struct chooser {
	const char *root;
	const struct span *span;
	struct selection *selection;
	// The project that the user stands in. Without one, every run counts.
	char *project;
	enum nearness nearness;
	const char *place; // the user's repository, or else directory
	uint64_t before;
	size_t searched;
	// What an operation must have, to be selected; each may be 0.
	uint64_t step, run, turn, first_step;
	struct path_set paths;
	int journals;       // their directory, while they are gathered
	struct ids repairs; // the undos and redos since a mark or a step
};

// A run that began elsewhere counts where it has reached into the project. Format 1 names none.
static bool is_of_project(const struct chooser *chooser, const struct operation *operation)
{
	const char *project = operation->header.project;
	struct operation *peeked;
	bool reaches;

	if (!*project || strcmp(project, chooser->project) == 0)
		return true;
	if (path_within(project, chooser->project))
		return chooser->nearness == PROJECT_BELOW;
	peeked = operation_peek(chooser->root, operation->id);
	reaches = peeked && peeked->summary.precious > 0 &&
		  operation_touches(chooser->root, peeked, chooser->project);
	operation_free(peeked);
	return reaches;
}

static bool is_in_reach(const struct chooser *chooser, const struct operation *operation)
{
	const struct span *span = chooser->span;

	return (!span->only_run || operation->header.run == span->only_run) &&
	       (!span->newest || operation->id <= span->newest);
}

// Notes the newest step that is passed over for its project alone.
static bool is_in_view(const struct chooser *chooser, const struct operation *operation)
{
	if (!is_in_reach(chooser, operation))
		return false;
	if (!chooser->project || is_of_project(chooser, operation))
		return true;
	if (!chooser->selection->passed_over && operation->summary.precious > 0 &&
	    operation->summary.pending > 0)
		chooser->selection->passed_over = operation_step(operation);
	return false;
}

static enum nearness nearness_of(const struct chooser *chooser, const char *project)
{
	if (!*project)
		return PROJECT_NONE;
	if (strcmp(project, chooser->place) == 0)
		return PROJECT_HERE;
	if (path_within(project, chooser->place))
		return PROJECT_BELOW;
	return path_within(chooser->place, project) ? PROJECT_ABOVE : PROJECT_NONE;
}

static int find_project(uint64_t op, void *context)
{
	struct chooser *chooser = context;
	struct operation *operation = operation_load_header(chooser->root, op);
	const char *project = operation ? operation->header.project : "";
	enum nearness nearness = nearness_of(chooser, project);

	if (nearness > chooser->nearness ||
	    (nearness == PROJECT_ABOVE && nearness == chooser->nearness &&
	     path_within(project, chooser->project))) {
		free(chooser->project);
		chooser->project = strdup(nearness == PROJECT_ABOVE ? project : chooser->place);
		chooser->nearness = chooser->project ? nearness : PROJECT_NONE;
	}
	operation_free(operation);
	return chooser->nearness == PROJECT_HERE || ++chooser->searched == MOST_SEARCHED;
}

static bool touches_paths(const struct chooser *chooser, const struct operation *operation)
{
	return chooser->paths.count == 0 ||
	       operation_each_touched(chooser->root, operation, &chooser->paths, path_stop, NULL) >
		       0;
}

// What gc has salvaged was never a step.
static bool is_salvage(const struct operation *operation)
{
	return operation->header.version > 1 && operation->header.depth == 0 &&
	       !*operation->header.project && strcmp(operation->header.command, "recovered") == 0;
}

// A step that began earlier may have the later operation, as a server has.
static int find_latest_step(struct operation *operation, void *context)
{
	struct chooser *chooser = context;
	uint64_t step = operation_step(operation);

	if (operation->id < chooser->step)
		return 1;
	if (step > chooser->step && (!chooser->before || step < chooser->before) &&
	    operation->summary.pending + operation->summary.lost > 0 &&
	    !operation_is_repair(operation) && !is_salvage(operation) &&
	    touches_paths(chooser, operation) && is_in_view(chooser, operation))
		chooser->step = step;
	return 0;
}

static int find_latest_undo(struct operation *operation, void *context)
{
	struct chooser *chooser = context;

	if (!operation_is_repair(operation) || operation->summary.pending == 0 ||
	    !text_starts_with(operation->header.command, "belay undo") ||
	    !is_in_view(chooser, operation))
		return 0;
	chooser->step = operation_step(operation);
	return 1;
}

static bool is_doing(const struct operation *operation)
{
	return operation_is_real(operation) && operation->header.depth == 0 &&
	       !is_salvage(operation);
}

static int find_last_run(struct operation *operation, void *context)
{
	struct chooser *chooser = context;

	if (is_doing(operation) && is_in_view(chooser, operation))
		chooser->run = operation->header.run;
	return chooser->run != 0;
}

// A prompt that only asked a question, or asked for this undo, is not the one that is meant.
static int find_last_turn(struct operation *operation, void *context)
{
	struct chooser *chooser = context;

	if (operation->header.turn && is_doing(operation) && is_in_view(chooser, operation))
		chooser->turn = operation->header.turn;
	return chooser->turn != 0;
}

static int find_label(struct operation *operation, void *context)
{
	struct chooser *chooser = context;

	if (operation->label && !operation->is_turn &&
	    strcmp(operation->label, chooser->span->label) == 0 && is_in_view(chooser, operation))
		chooser->first_step = operation->id;
	return chooser->first_step != 0;
}

static int search(struct chooser *chooser, catalog_visit *visit, bool notable)
{
	const struct span *span = chooser->span;
	struct query query = { .run = span->only_run, .notable = notable };

	if (span->kind == SPAN_LATEST_STEP && span->path_count == 1)
		query.path = span->paths[0];
	return catalog_search(chooser->root, &query, visit, chooser) < 0 ? -1 : 0;
}

// Undoing a run twice must not redo the accident, so an undo counts only when it is named.
static bool belongs(const struct chooser *chooser, const struct operation *operation)
{
	const struct header *header = &operation->header;

	if (chooser->step)
		return operation_step(operation) == chooser->step &&
		       is_in_reach(chooser, operation);
	if (operation_is_repair(operation) || is_salvage(operation))
		return false;
	if (chooser->run || chooser->turn)
		return (header->run == chooser->run ||
			(header->turn && header->turn == chooser->turn)) &&
		       is_in_reach(chooser, operation);
	return is_in_view(chooser, operation);
}

// Not after a time: as `--since 10m` slides past an accident, it would redo that.
static bool is_later_repair(const struct chooser *chooser, const struct operation *operation)
{
	const struct selection *selection = chooser->selection;

	return chooser->span->kind == SPAN_SINCE && selection->id && operation->header.depth > 0 &&
	       operation->id > selection->id && is_in_reach(chooser, operation) &&
	       (!chooser->project || is_of_project(chooser, operation));
}

static int gather_one(uint64_t op, void *context)
{
	struct chooser *chooser = context;
	struct selection *selection = chooser->selection;
	struct operation *operation;
	struct reader reader;
	char path[SHARD_PATH_SIZE], shard[ID_SIZE];
	bool chosen;
	int result;

	if (reader_open_at(&reader, chooser->journals,
			   shard_path(path, id_format(shard, op / JOURNAL_SHARD), op)) < 0)
		return errno == ENOENT ? 0 : -1;
	operation = operation_read_header(op, &reader);
	chosen = operation && belongs(chooser, operation);
	result = operation ? 0 : -1;
	if (operation && is_later_repair(chooser, operation))
		result = ids_add(&chooser->repairs, op);
	operation_free(operation);
	if (chosen && result == 0)
		result = ids_add(&selection->operations, op);
	if (chosen && result == 0 && selection->take && chooser->span->kind != SPAN_IDS)
		return selection->take(op, reader, selection->context);
	reader_close(&reader);
	return result;
}

static int gather(struct chooser *chooser, uint64_t oldest)
{
	struct query query = { .run = chooser->run,
			       .step = chooser->step,
			       .after = oldest ? oldest - 1 : 0 };
	int result;

	chooser->journals = store_open_file(chooser->root, "journal", O_PATH | O_DIRECTORY);
	if (chooser->journals < 0)
		return errno == ENOENT ? 0 : -1;
	if (chooser->step || chooser->turn)
		query.run = steps_find(chooser->root, oldest).run;
	result = catalog_search_ids(chooser->root, &query, gather_one, chooser);
	sys_close(chooser->journals);
	return result < 0 ? -1 : 0;
}

// The entries of a redo that has made its steps stand again stand for nothing themselves.
static int follow_redo(struct chooser *chooser)
{
	struct ids *operations = &chooser->selection->operations;
	size_t count = operations->count, redos = 0;
	int result = 0;

	for (size_t i = 0; i < count && result == 0; i++) {
		struct operation *redo = operation_load_header(chooser->root, operations->items[i]);
		struct operation *undo = NULL;
		bool is_redo = redo && redo->header.depth == 2;

		operation_free(redo);
		redo = is_redo ? operation_load_totals(chooser->root, operations->items[i]) : NULL;
		if (redo && redo->summary.pending == 0 && redo->undoes.count > 0)
			undo = operation_load_totals(chooser->root,
						     redo->undoes.items[redo->undoes.count - 1]);
		for (size_t j = 0; undo && j < undo->undoes.count && result == 0; j++)
			result = ids_add(operations, undo->undoes.items[j]);
		redos += undo != NULL;
		operation_free(redo);
		operation_free(undo);
	}
	chooser->selection->only_redone = redos > 0 && redos == count;
	return result;
}

static int select_ids(struct chooser *chooser)
{
	const struct span *span = chooser->span;
	struct selection *selection = chooser->selection;

	for (size_t i = 0; i < span->id_count; i++) {
		struct operation *operation = operation_load_header(chooser->root, span->ids[i]);
		size_t count = selection->operations.count;
		int result = operation || errno == ENOENT ? 0 : -1;

		chooser->step = span->ids[i];
		if (operation && is_in_reach(chooser, operation))
			result = ids_add(&selection->operations, span->ids[i]);
		else if (result == 0)
			result = gather(chooser, chooser->step);
		operation_free(operation);
		if (result < 0)
			return -1;
		if (selection->operations.count == count && !selection->missing)
			selection->missing = span->ids[i];
	}
	return follow_redo(chooser);
}

static int select_since(struct chooser *chooser)
{
	const struct span *span = chooser->span;
	struct selection *selection = chooser->selection;
	struct operation *named = span->id ? operation_load_header(chooser->root, span->id) : NULL;

	chooser->first_step = named ? operation_step(named) : span->id;
	operation_free(named);
	if (span->label && search(chooser, find_label, true) < 0)
		return -1;
	selection->id = chooser->first_step;
	if (span->label && !chooser->first_step)
		return 0;
	if (chooser->first_step) {
		// Whatever a step that began before it went on to do is since, too.
		selection->since = ID_TO_TIME(chooser->first_step);
		chooser->first_step = 0;
	} else {
		selection->since = span->since;
	}
	if (gather(chooser, selection->since > LONGEST_OPERATION
				    ? TIME_TO_ID(selection->since - LONGEST_OPERATION)
				    : 0) < 0)
		return -1;
	return since_follow_repairs(chooser->root, span, &chooser->repairs, selection);
}

// Finds the one step, run or turn, and takes its operations.
static int select_one(struct chooser *chooser, uint64_t *id, catalog_visit *find, bool notable)
{
	struct selection *selection = chooser->selection;

	*id = chooser->span->id;
	if (!*id && search(chooser, find, notable) < 0)
		return -1;
	selection->id = *id;
	if (*id && gather(chooser, *id) < 0)
		return -1;
	if (chooser->span->id && selection->operations.count == 0)
		selection->missing = *id;
	return 0;
}

static int choose(struct chooser *chooser)
{
	const struct span *span = chooser->span;
	bool named = span->kind == SPAN_IDS || (span->id && span->kind != SPAN_SINCE);

	// A path says where to look better than the directory does.
	if (span->directory && !named &&
	    !(span->kind == SPAN_LATEST_STEP && span->path_count > 0) &&
	    catalog_each_id(chooser->root, "", find_project, chooser) < 0)
		return -1;
	switch (span->kind) {
	case SPAN_LATEST_STEP:
		return select_one(chooser, &chooser->step, find_latest_step, true);
	case SPAN_LATEST_UNDO:
		return select_one(chooser, &chooser->step, find_latest_undo, false);
	case SPAN_RUN:
		return select_one(chooser, &chooser->run, find_last_run, false);
	case SPAN_TURN:
		return select_one(chooser, &chooser->turn, find_last_turn, true);
	case SPAN_IDS:
		return select_ids(chooser);
	default:
		return select_since(chooser);
	}
}

int span_select(const char *root, const struct span *span, uint64_t before,
		struct selection *selection, struct fault *fault)
{
	struct chooser chooser = { root, span, selection, .before = before };
	char id[ID_SIZE], *repository = span->directory ? resolve_project(span->directory) : NULL;
	int result;

	chooser.place = repository ? repository : span->directory;
	result = path_set_init(&chooser.paths, span->paths, span->path_count);
	if (result == 0)
		result = choose(&chooser);
	free(chooser.paths.paths);
	free(chooser.project);
	free(chooser.repairs.items);
	free(repository);
	ids_sort(&selection->operations);
	if (result < 0)
		return fault_errno(fault, "cannot read the trash at %s", shown(root));
	if (span->label && !selection->id)
		return fault_set(fault, FAULT_NOT_FOUND,
				 "there is no mark %s; `belay log` lists the marks",
				 shown(span->label));
	if (selection->missing)
		return fault_set(fault, FAULT_NOT_FOUND,
				 "the trash has nothing from %s %s; `belay log` lists what it has",
				 span->kind == SPAN_RUN    ? "run"
				 : span->kind == SPAN_TURN ? "turn"
							   : "step",
				 id_format(id, selection->missing));
	return 0;
}
