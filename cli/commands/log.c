// SPDX-License-Identifier: MIT
// The text has a line for each step. The JSON has each operation, and names its step.
#include "cli/arguments.h"
#include "cli/commands/command.h"
#include "cli/output/history.h"
#include "cli/span.h"
#include "common/shown.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

struct log_view {
	const char *root;
	const struct named_span *named;
	struct selection selection; // if a span was named
	uint64_t oldest;            // no step of the span is older
	const char *path;
	bool all, terminal;
	size_t limit, shown;
	bool cut;
	uint64_t run, turn; // of the line above
	struct fault fault;
};

static bool is_selected(const struct log_view *view, uint64_t op)
{
	return !view->named->named || ids_have(&view->selection.operations, op);
}

// Lets a listing stop there, where it would read the whole trash.
static void find_oldest(struct log_view *view)
{
	const struct ids *ids = &view->selection.operations;

	view->oldest = UINT64_MAX;
	for (size_t i = 0; i < ids->count; i++) {
		struct operation *operation = operation_load_header(view->root, ids->items[i]);

		if (operation)
			view->oldest = MIN(view->oldest, operation_step(operation));
		operation_free(operation);
	}
}

static void print_turn(const char *root, uint64_t id)
{
	struct operation *turn = operation_peek(root, id);
	const char *label = turn && turn->label ? turn->label : "";
	char word[ID_SIZE];

	printf("Turn %s%s%s\n", id_format(word, id), *label ? ": " : "", shown(label));
	operation_free(turn);
}

// Runs are set apart only for the eye.
static void print_headings(struct log_view *view, const struct step *step)
{
	char id[ID_SIZE];

	if (view->terminal && step->run != view->run)
		printf("%sRun %s, started %s\n", view->shown ? "\n" : "", id_format(id, step->run),
		       shown_time(ID_TO_TIME(step->run)));
	if (step->turn && step->turn != view->turn)
		print_turn(view->root, step->turn);
	else if (!step->turn && view->turn && !(view->terminal && step->run != view->run))
		puts("Outside any turn");
	view->run = step->run;
	view->turn = step->turn;
}

static bool has_room(struct log_view *view)
{
	view->cut = view->shown == view->limit;
	return !view->cut;
}

static bool is_in_span(const struct log_view *view, const struct step *step)
{
	enum span_kind kind = view->named->span.kind;

	// The query sees to these.
	if (!view->named->named || kind == SPAN_RUN || kind == SPAN_TURN)
		return true;
	if (MAX(step->time, step->last_time) < view->selection.since)
		return false;
	for (size_t i = 0; i < step->operation_count; i++)
		if (is_selected(view, step->operations[i]))
			return true;
	return false;
}

static int print_step(const struct step *step, void *context)
{
	struct log_view *view = context;

	if (step->id < view->oldest)
		return 1;
	if (step->is_turn || (step->label && view->path) || !is_in_span(view, step))
		return 0;
	if (!has_room(view))
		return 1;
	print_headings(view, step);
	history_print_step(step);
	view->shown++;
	return 0;
}

static int is_wanted(const struct step *step, void *context)
{
	return !step->label && is_in_span(context, step);
}

static int each_step(struct log_view *view, bool all, step_visit *visit)
{
	struct step_query query = { .path = view->path, .all = all };
	enum span_kind kind = view->named->span.kind;

	if (view->named->named && view->selection.operations.count == 0)
		return 0;
	if (view->named->named && kind == SPAN_RUN)
		query.run = view->selection.id;
	else if (view->named->named && kind == SPAN_TURN)
		query.turn = view->selection.id;
	else if (view->named->named && kind == SPAN_IDS)
		query.before = view->selection.operations.items[0] + 1;
	return trash_each_step(view->root, &query, visit, view, &view->fault);
}

static void print_footer(struct log_view *view)
{
	const char *where = view->named->named ? " in that span" : "";

	fflush(stdout);
	if (view->shown > 0 && view->terminal)
		puts("\n`belay status` says what was lost. `belay show ID` lists a step's files, and `belay undo ID` puts them back.");
	else if (view->shown == 0 && !view->all && each_step(view, true, is_wanted) > 0)
		fputs("There are only routine steps, such as builds and commits; --all lists them.\n",
		      stderr);
	else if (view->shown == 0)
		fprintf(stderr, "Nothing has been changed%s%s.\n", view->path ? " there" : "",
			where);
}

static int print_operation(struct operation *operation, void *context)
{
	struct log_view *view = context;

	if (operation->id < view->oldest)
		return 1;
	if (!operation_is_real(operation) || operation->summary.last_time < view->selection.since ||
	    !is_selected(view, operation->id) ||
	    (view->path && !operation_touches(view->root, operation, view->path)))
		return 0;
	if (!has_room(view))
		return 1;
	json_print_element(json_operation(operation), view->shown++);
	return 0;
}

static int print_log(struct log_view *view, bool json)
{
	const struct query query = { .path = view->path, .notable = !view->all };

	if (json) {
		if (trash_each_operation(view->root, &query, print_operation, view, &view->fault) <
		    0)
			return -1;
		json_end_array(view->shown);
	} else {
		if (each_step(view, view->all, print_step) < 0)
			return -1;
		print_footer(view);
	}
	fflush(stdout);
	if (view->cut)
		fprintf(stderr, "These are the newest %zu; --limit 0 lists the older ones too.\n",
			view->shown);
	span_note_passed_over(&view->selection);
	return 0;
}

static int prepare(struct log_view *view, struct named_span *named, const struct options *options)
{
	if (span_parse(named, view->root, options, &view->fault) < 0)
		return -1;
	if (named->span.path_count > 1)
		return fault_set(&view->fault, FAULT_USAGE, "unexpected argument %s",
				 shown(named->paths[1]));
	view->path = named->span.path_count ? named->paths[0] : NULL;
	if (!named->named)
		return 0;
	if (span_resolve(named, view->root, &view->selection, &view->fault) < 0)
		return -1;
	if (named->span.kind == SPAN_RUN || named->span.kind == SPAN_TURN)
		view->oldest = view->selection.id;
	else
		find_oldest(view);
	return 0;
}

static enum status run_log(struct context *context, const struct options *options)
{
	struct named_span named = { 0 };
	struct log_view view = { context->settings.root, &named, .all = options->given[OPTION_ALL],
				 .terminal = isatty(STDOUT_FILENO) };
	enum status status = arguments_limit("log", options, &view.limit);

	if (status == STATUS_DONE && (prepare(&view, &named, options) < 0 ||
				      print_log(&view, options->given[OPTION_JSON]) < 0))
		status = span_report("log", &view.fault);
	selection_clear(&view.selection);
	span_clear(&named);
	return status;
}

const struct command belay_log = {
	.name = "log",
	.synopsis = SPAN_SYNOPSIS " [PATH] [--all] [--limit N] [--json]",
	.summary = "List the steps that changed work, newest first",
	.help = SPAN_HELP
	"  PATH            only what happened at or below it\n"
	"  --all           routine steps too, such as builds and commits, with no limit\n"
	"  --limit N       at most N steps; 100 unless told, 0 for all\n"
	"  --json          their operations as JSON, with no limit unless told\n"
	"\nExample:\n  belay log --run last src\n",
	.takes = TAKES_SPAN | TAKES(ALL) | TAKES(LIMIT) | TAKES(JSON),
	.most_operands = ANY_NUMBER,
	.run = run_log,
};
