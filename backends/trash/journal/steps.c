// SPDX-License-Identifier: MIT
// No operation is older than its step. So a walk over the operations, newest first, has seen all of
// a step once it has passed the step's id.
#include "backends/trash/journal/steps.h"

#include "backends/trash/journal/blob.h"
#include "backends/trash/journal/catalog.h"
#include "backends/trash/journal/net.h"
#include "common/array.h"
#include "common/path.h"

#include <errno.h>
#include <stdlib.h>

// A step is summed from its operations' totals, and not from its net change, if it has more entries
// than the first number and only removes, or more than the second.
#define FEW_ENTRIES 200
#define MOST_ENTRIES 10000

struct open_step {
	uint64_t id;
	struct ids operations;
	uint64_t entries;
	bool mixed; // it does more than remove work
};

struct step_walk {
	const char *root;
	const struct step_query *query;
	uint64_t only; // the step that the query's id stands for
	step_visit *visit;
	void *context;
	struct open_step *open; // newest last
	size_t open_count;
};

static bool is_any(const struct kept *kept, const void *context)
{
	(void)kept, (void)context;
	return true;
}

// Shortens *scope to a directory that also holds `path`, which it takes over.
static void widen(char **scope, char *path)
{
	if (!*scope) {
		*scope = path;
		return;
	}
	if (path)
		(*scope)[path_common_length(*scope, path)] = '\0';
	free(path);
}

static bool is_at(const struct net *net, uint32_t id, const char *wanted)
{
	char *before = wanted ? tree_old_path(&net->tree, id) : NULL;
	char *now = wanted ? tree_path(&net->tree, id, NULL) : NULL;
	bool holds = net_is(net, id, NODE_TREE | NODE_MOVED);
	bool at =
		!wanted || (before && now &&
			    (path_within(before, wanted) || path_within(now, wanted) ||
			     (holds && (path_within(wanted, before) || path_within(wanted, now)))));

	free(before);
	free(now);
	return at;
}

static bool counts(const struct step_walk *walk, const struct net *net, uint32_t id)
{
	return net_kind(net, id) != CHANGE_NONE && is_at(net, id, walk->query->path);
}

// Returns whether it has changed anything.
static bool sum_net(const struct step_walk *walk, struct net *net, struct step *step, char **scope)
{
	uint32_t repository = 0;
	bool changed = false;

	for (uint32_t id = TREE_ROOT; id < net->tree.count; id++) {
		if (counts(walk, net, id) && net_node(net, id)->class >= step->class) {
			step->class = net_node(net, id)->class;
			changed = true;
		}
	}
	for (uint32_t id = TREE_ROOT; id < net->tree.count; id++) {
		if (!counts(walk, net, id) || net_node(net, id)->class != step->class)
			continue;
		if (net_repository(net, id) && !net_is(net, id, NODE_FORMAT_1)) {
			step->tally.repositories += net_repository(net, id) != repository;
			repository = net_repository(net, id);
			continue;
		}
		net_count(net, id, &step->tally);
		widen(scope, tree_path(&net->tree, id, NULL));
		if (!net_is(net, id, NODE_CREATED))
			widen(scope, tree_old_path(&net->tree, id));
	}
	if (repository && !*scope)
		*scope = tree_path(&net->tree, repository, NULL);
	for (uint32_t number = 1; number < net->timeline.count && !walk->query->path; number++)
		step->tally.effects += net->timeline.events[number].kind == RECORD_EFFECT;
	if (!changed)
		step->class = step->tally.effects ? CLASS_WORK : CLASS_ROUTINE;
	return changed || step->tally.effects || (!walk->query->path && net->timeline.count > 0);
}

// `git status` and a plain `git commit` write an index with the same entries.
static bool restages(struct net *net, uint32_t id)
{
	uint32_t successor =
		strcmp(tree_name(&net->tree, id), "index") == 0 ? net_replacement(net, id) : 0;
	struct settled left;
	struct kept kept;

	if (!successor || !net_repository(net, id))
		return false;
	if (!timeline_read_settled(&net->timeline, net_node(net, successor)->last, 0, &left))
		return true;
	kept = timeline_read(&net->timeline, net_node(net, id)->content);
	return kept_is_content(&kept) && blob_fingerprint(net->timeline.root, &kept) != left.hash;
}

static bool drops_staged(const struct step_query *query, struct net *net, const struct step *step)
{
	for (uint32_t id = TREE_ROOT; query->drops_staged && id < net->tree.count; id++)
		if (restages(net, id) && is_at(net, id, query->path))
			return query->drops_staged(step, query->judge);
	return false;
}

static void sum_totals(const struct operation *operation, struct step *step, char **scope)
{
	const struct summary *summary = &operation->summary;
	enum change_class class = summary->precious > 0 ? CLASS_WORK : CLASS_ROUTINE;

	if (class > step->class) {
		free(*scope);
		*scope = NULL;
		step->tally = (struct change_tally){ 0 };
		step->class = class;
	}
	if (class < step->class || summary->entries == 0)
		return;
	step->tally.removed += summary->removed;
	step->tally.changed += summary->overwritten;
	step->tally.moved += summary->moved;
	step->tally.created += summary->created;
	step->tally.directories += summary->folders;
	step->tally.not_kept += summary->lost;
	step->tally.size += summary->size;
	widen(scope, strdup(summary->path));
}

// Gets the step's operations newest first. The oldest that did work describes the step, since a
// client's housekeeping joins whatever step is current. Returns whether this one does so far.
static bool take_in(const struct operation *operation, struct step *step, bool *stands, bool *works)
{
	const struct header *header = &operation->header;
	const struct summary *summary = &operation->summary;
	// Clients run git for their own snapshots, with many settings and no shell.
	bool is_work =
		summary->precious > 0 &&
		(*header->step_command || !text_starts_with(header->command, "git -c ... -c "));
	bool describes = is_work || !*works;

	*works |= is_work;
	if (describes) {
		step->run = header->run;
		step->turn = header->turn;
		step->command = *header->step_command ? header->step_command : header->command;
		step->cwd = header->cwd;
		step->project = header->project;
		step->label = operation->label;
		step->is_turn = operation->is_turn;
		step->is_undo = header->depth > 0;
	}
	if (summary->last_time > step->last_time)
		step->last_time = summary->last_time;
	if (summary->undone_by > step->undone_by)
		step->undone_by = summary->undone_by;
	*stands |= summary->pending > 0 && (summary->precious > 0 || !summary->undone_by);
	return describes;
}

static bool is_listed(const struct step_walk *walk, const struct step *step, bool changed)
{
	if (step->label)
		return !walk->query->path;
	return changed && (walk->query->all || walk->only || step->class == CLASS_WORK);
}

static int visit_step(const struct step_walk *walk, const struct open_step *open)
{
	struct step step = { open->id, .time = ID_TO_TIME(open->id),
			     .operations = open->operations.items,
			     .operation_count = open->operations.count };
	struct net net = { .timeline.root = walk->root };
	bool large = open->entries > (open->mixed ? MOST_ENTRIES : FEW_ENTRIES);
	bool stands = false, works = false, changed = large;
	struct operation *peeked = NULL;
	char *scope = NULL;
	int result = 0;

	for (size_t i = 0; i < open->operations.count && result == 0; i++) {
		uint64_t op = open->operations.items[i];
		struct operation *operation = large ? operation_peek(walk->root, op) : NULL;

		if (operation) {
			sum_totals(operation, &step, &scope);
			if (take_in(operation, &step, &stands, &works)) {
				operation_free(peeked);
				peeked = operation;
			} else {
				operation_free(operation);
			}
		} else if (!large && timeline_add(&net.timeline, op, is_any, NULL) == 0) {
			take_in(net.timeline.sources[net.timeline.source_count - 1].operation,
				&step, &stands, &works);
		} else if (errno != ENOENT) {
			result = -1;
		}
	}
	if (result == 0 && !large) {
		result = net_build(&net);
		changed = result == 0 && sum_net(walk, &net, &step, &scope);
	}
	if (changed && step.class == CLASS_ROUTINE && drops_staged(walk->query, &net, &step))
		step.class = CLASS_WORK;
	step.path = scope && *scope ? scope : "/";
	step.partly_undone = stands && step.undone_by;
	if (stands)
		step.undone_by = 0;
	if (result == 0 && step.command && is_listed(walk, &step, changed))
		result = walk->visit(&step, walk->context);
	free(scope);
	operation_free(peeked);
	net_clear(&net);
	return result;
}

// Visits the open steps from `oldest` on.
static int close_steps(struct step_walk *walk, uint64_t oldest)
{
	int result = 0;

	while (result == 0 && walk->open_count > 0 &&
	       walk->open[walk->open_count - 1].id >= oldest) {
		struct open_step *open = &walk->open[--walk->open_count];

		result = visit_step(walk, open);
		free(open->operations.items);
	}
	return result;
}

static struct open_step *open_step(struct step_walk *walk, uint64_t id)
{
	size_t at = walk->open_count;

	while (at > 0 && walk->open[at - 1].id > id)
		at--;
	if (at > 0 && walk->open[at - 1].id == id)
		return &walk->open[at - 1];
	if (!ARRAY_PUSH(walk->open, walk->open_count))
		return NULL;
	memmove(&walk->open[at + 1], &walk->open[at],
		(walk->open_count - 1 - at) * sizeof(*walk->open));
	walk->open[at] = (struct open_step){ .id = id };
	return &walk->open[at];
}

static bool is_wanted(const struct step_walk *walk, const struct operation *operation,
		      uint64_t step)
{
	const struct step_query *query = walk->query;

	return (!walk->only || step == walk->only) && (!query->before || step < query->before) &&
	       (!query->turn || operation->header.turn == query->turn) &&
	       (!query->path || operation_touches(walk->root, operation, query->path));
}

static int take_operation(struct operation *operation, void *context)
{
	struct step_walk *walk = context;
	uint64_t step = operation_step(operation);
	int result = close_steps(walk, operation->id + 1);
	const struct summary *summary = &operation->summary;
	struct open_step *open;

	if (result != 0 || !is_wanted(walk, operation, step))
		return result;
	open = open_step(walk, step);
	if (!open)
		return -1;
	open->entries += summary->entries;
	open->mixed |= summary->created + summary->moved + summary->overwritten > 0 ||
		       summary->precious < summary->entries || walk->query->path;
	return ids_add(&open->operations, operation->id);
}

static int find_origin(struct operation *operation, void *context)
{
	struct step_origin *origin = context;

	if (operation->id != origin->step && operation_step(operation) != origin->step)
		return 0;
	*origin = (struct step_origin){ operation_step(operation), operation->header.run };
	return 1;
}

// A step's first operation is among the first that began after it.
struct step_origin steps_find(const char *root, uint64_t id)
{
	const struct query query = { .after = id - 1, .oldest_first = true };
	struct step_origin origin = { .step = id };

	return catalog_search(root, &query, find_origin, &origin) > 0 ? origin
								      : (struct step_origin){ 0 };
}

int steps_each(const char *root, const struct step_query *query, step_visit *visit, void *context)
{
	struct step_origin origin = { .run = query->run };
	struct step_walk walk = { root, query, .visit = visit, .context = context };
	struct query operations = { .path = query->path, .notable = !query->all && !query->id };
	uint64_t oldest;
	int result;

	if (query->id)
		origin = steps_find(root, query->id);
	if (query->id && !origin.step)
		return 0;
	walk.only = origin.step;
	oldest = origin.step ? origin.step : query->turn;
	operations.run = origin.run;
	operations.step = origin.step;
	operations.after = oldest ? oldest - 1 : 0;
	operations.before = query->newest ? query->newest + 1 : 0;
	result = catalog_search(root, &operations, take_operation, &walk);
	if (result == 0)
		result = close_steps(&walk, 0);
	while (walk.open_count > 0)
		free(walk.open[--walk.open_count].operations.items);
	free(walk.open);
	return result;
}
