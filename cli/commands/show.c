// SPDX-License-Identifier: MIT
// `belay show` for a step: its net change. show-operation.c has the entries of one operation.
#include "cli/arguments.h"
#include "cli/commands/command.h"
#include "cli/output/describe.h"
#include "cli/output/history.h"
#include "cli/output/terminal.h"
#include "common/shown.h"

#include <stdlib.h>

#define OPERATION_LINES 10

struct step_view {
	struct context *context;
	const struct options *options;
	uint64_t id;
	struct plan *plan;
	bool json, all;
	size_t limit, shown, left_out;
	const struct change *directory; // whose files are being listed
	enum status status;
};

static void show_change(struct step_view *view, const struct change *change)
{
	if (view->shown == view->limit) {
		view->left_out++;
		return;
	}
	view->shown++;
	if (view->json) {
		json_stream_element(history_change_json(change));
		return;
	}
	printf("  %-9s", history_verb(change));
	history_write_change(stdout, change, terminal_path);
	if (change->obstacle)
		printf("  [%s]", shown(change->reason));
	putchar('\n');
}

static int visit_change(const struct change *change, void *context)
{
	struct step_view *view = context;

	if (view->all || change->class == CLASS_WORK)
		show_change(view, change);
	return 0;
}

static int visit_file(const struct file_state *before, const struct file_state *after,
		      void *context)
{
	struct step_view *view = context;
	const struct file_state *state = before->path ? before : after;
	struct change inner = *view->directory;

	inner.path = state->path;
	inner.mode = state->mode;
	inner.files = 1;
	inner.size = state->size;
	show_change(view, &inner);
	return 0;
}

static int visit_directory(const struct change *change, void *context)
{
	struct step_view *view = context;

	if (!S_ISDIR(change->mode) || change->remote ||
	    (!view->all && change->class != CLASS_WORK) ||
	    (change->kind != CHANGE_REMOVED && change->kind != CHANGE_CREATED))
		return 0;
	if (view->shown == view->limit) {
		view->left_out += change->files;
		return 0;
	}
	view->directory = change;
	return plan_each_file(view->plan, change, visit_file, view);
}

// The files inside directories come last, so that a cut listing still names all that went.
static void show_changes(struct step_view *view)
{
	if (plan_each_change(view->plan, visit_change, view) < 0 ||
	    plan_each_change(view->plan, visit_directory, view) < 0)
		view->status = report_errno(errno, "cannot list the step's files");
}

static void show_as_json(struct step_view *view, const struct step *step)
{
	cJSON *head = history_step_json(step);
	char *text = NULL;
	size_t length;
	FILE *out = view->options->given[OPTION_DIFF] ? open_memstream(&text, &length) : NULL;

	if (out) {
		view->status = diff_print(view->plan, PATCH_READABLE, view->all, out);
		fclose(out);
		cJSON_AddStringToObject(head, "diff", text);
		free(text);
	}
	json_stream_open(head);
	json_stream_array("entries");
	show_changes(view);
	json_stream_close();
}

static void print_operations(const struct step_view *view, const struct step *step)
{
	size_t count = step->operation_count;

	if (count > OPERATION_LINES && view->limit != SIZE_MAX)
		count = OPERATION_LINES;
	puts("\nIts operations, which `belay show` and `belay undo` take too:");
	for (size_t i = 0; i < count; i++) {
		struct operation *operation =
			operation_peek(view->context->settings.root, step->operations[i]);

		if (operation && operation_is_real(operation))
			describe_operation(operation);
		operation_free(operation);
	}
	if (count < step->operation_count)
		printf("and %zu more; --limit 0 lists them\n", step->operation_count - count);
}

static void show_as_text(struct step_view *view, const struct step *step)
{
	char id[ID_SIZE];

	printf("Step       %s\n", id_format(id, step->id));
	if (step->turn)
		printf("Turn       %s\n", id_format(id, step->turn));
	printf("Run        %s\n", id_format(id, step->run));
	printf("Time       %s\n", shown_time(step->time));
	if (step->label) {
		printf("%-11s%s\n", step->is_turn ? "Prompt" : "Mark", shown(step->label));
		return;
	}
	printf("Command    %s\n", shown(step->command));
	printf("Folder     %s\n", terminal_path(step->cwd));
	if (step->undone_by)
		printf("Undone by  %s\n", id_format(id, step->undone_by));
	putchar('\n');
	show_changes(view);
	if (view->left_out > 0)
		printf("  and %zu more; --limit 0 lists them\n", view->left_out);
	if (step->operation_count > 1 && !view->options->given[OPTION_DIFF])
		print_operations(view, step);
	if (view->options->given[OPTION_DIFF]) {
		putchar('\n');
		view->status = diff_print(view->plan, PATCH_READABLE, view->all, stdout);
	}
}

// An id may be both a step's and an operation's. JSON then gives the operation, as documented, and
// so does the text unless the step holds more.
static bool means_step(const struct step_view *view, const struct step *step)
{
	if (step->id != view->id)
		return false;
	for (size_t i = 0; i < step->operation_count && !step->label; i++)
		if (step->operations[i] == view->id)
			return !view->json && step->operation_count > 1;
	return true;
}

// Returns 1 if it has shown the step.
static int show_step(const struct step *step, void *context)
{
	struct step_view *view = context;
	const struct span span = { SPAN_IDS, &view->id, .id_count = 1 };
	struct fault fault;

	if (!means_step(view, step))
		return 0;
	// A step of nothing but routine is shown as it is.
	view->all |= step->class != CLASS_WORK;
	view->plan = trash_plan(&view->context->settings, &span,
				PLAN_HISTORY | (view->all ? PLAN_ALL : 0), &fault);
	if (!view->plan)
		view->status = report_fault(&fault);
	else if (view->json)
		show_as_json(view, step);
	else
		show_as_text(view, step);
	plan_free(view->plan);
	return 1;
}

static enum status show(struct context *context, const struct options *options)
{
	struct step_view view = { context, options, .json = options->given[OPTION_JSON],
				  .all = options->given[OPTION_ALL] };
	struct fault fault;
	struct id id;
	int found = 0;

	view.status = arguments_limit("show", options, &view.limit);
	if (view.status != STATUS_DONE)
		return view.status;
	if (arguments_id(options->operands[0], &id, &fault) < 0)
		return report_fault(&fault);
	view.id = id.op;
	if (id.op && !id.number)
		found = trash_each_step(context->settings.root,
					&(struct step_query){ id.op, .all = true }, show_step,
					&view, &fault);
	if (found < 0)
		return report_fault(&fault);
	return found ? view.status
		     : show_operation(context->settings.root, options, id, view.limit);
}

const struct command belay_show = {
	.name = "show",
	.synopsis = "ID [--diff] [--all] [--limit N] [--json]",
	.summary = "List the files of one step or operation",
	.help = "  --diff          with their differences\n"
		"  --all           build output and the like too, with no limit\n"
		"  --limit N       at most N files; 100 unless told, 0 for all\n"
		"  --json          as JSON, with no limit unless told\n"
		"\nExample:\n  belay show hq3k1z0abc --diff\n",
	.takes = TAKES(DIFF) | TAKES(ALL) | TAKES(LIMIT) | TAKES(JSON),
	.least_operands = 1,
	.most_operands = 1,
	.run = show,
};
