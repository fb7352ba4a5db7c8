// SPDX-License-Identifier: MIT
#include "backends/trash/undo/undo.h"
#include "cli/arguments.h"
#include "cli/commands/command.h"
#include "cli/gc.h"
#include "cli/output/describe.h"
#include "cli/output/json.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "cli/remote-undo.h"
#include "common/path.h"
#include "common/shown.h"

#define PLAN_LINES 20

static enum status select_named(struct selection *selection, char *const words[])
{
	for (; *words; words++) {
		struct id id;

		if (!arguments_parse_id(*words, &id))
			return report_usage(
				"undo",
				"%s is not an operation's id (for a path, use `belay trash restore`)",
				shown(*words));
		if (id.number)
			return report_usage("undo",
					    "%s is one entry: `belay trash restore` takes those",
					    shown(*words));
		if (selection_add(selection, id.op) == 0)
			continue;
		if (errno != ENOENT)
			return report_errno(errno, "cannot read operation %s", shown(*words));
		if (gc_report_evicted(selection->root, id.op))
			return STATUS_FAILED;
		return report(
			"NOT_FOUND",
			"the trash has no operation %s; `belay log` lists them, and a run's id goes after --run",
			shown(*words));
	}
	return STATUS_DONE;
}

static enum status select_operations(struct selection *selection, const struct options *options)
{
	const char *run_word = options->given[OPTION_RUN],
		   *since_word = options->given[OPTION_SINCE];
	enum status status;
	uint64_t run = 0;
	int64_t since = 0;
	int result;

	if ((options->operand_count > 0) + (run_word != NULL) + (since_word != NULL) > 1)
		return report_usage("undo",
				    "name operations, or --run, or --since, but only one of them");
	if (options->operand_count > 0)
		return select_named(selection, options->operands);
	status = run_word     ? arguments_run(selection->root, "undo", run_word, &run)
		 : since_word ? arguments_time("undo", since_word, &since)
			      : STATUS_DONE;
	if (status != STATUS_DONE || (run_word && !run))
		return status;
	result = run_word     ? selection_add_run(selection, run)
		 : since_word ? selection_add_since(selection, since)
			      : selection_add_latest(selection);
	if (result < 0)
		return report_errno(errno, "cannot read the trash at %s", shown(selection->root));
	if (run_word && selection->count == 0)
		return report("NOT_FOUND",
			      "the trash has nothing from run %s; `belay log` lists the runs",
			      shown(run_word));
	return STATUS_DONE;
}

static bool has_steps(const struct operation *operation)
{
	return operation->summary.pending > 0;
}

static bool has_notable_steps(const struct selection *selection)
{
	for (size_t i = 0; i < selection->count; i++)
		if (has_steps(selection->operations[i]) &&
		    operation_is_notable(selection->operations[i]))
			return true;
	return false;
}

static void print_step(const struct kept *kept)
{
	struct statx status;

	if (kept_is_rename(kept)) {
		printf("  move back  %s -> %s\n", terminal_path(kept->entry.detail),
		       terminal_path(kept->entry.path));
		return;
	}
	if (kept->kind == RECORD_CREATE || kept->kind == RECORD_ALTER)
		fputs(kept->kind == RECORD_ALTER ? "  set mode   " : "  trash      ", stdout);
	else if (kept->entry.flags & ENTRY_REMOTE)
		fputs(kept->kind == RECORD_OVERWRITE ? "  revert     " : "  put back   ", stdout);
	else if (path_stat(kept->entry.path, &status) == 0 &&
		 !(S_ISDIR(status.stx_mode) && S_ISDIR(kept->entry.mode)))
		fputs("  revert     ", stdout);
	else
		fputs("  put back   ", stdout);
	describe_subject(kept);
	putchar('\n');
}

static void print_plan(const struct selection *selection)
{
	bool with_scratch = !has_notable_steps(selection);
	size_t lines = 0, more = 0;

	for (size_t i = 0; i < selection->count; i++) {
		const struct operation *operation = selection->operations[i];

		if (has_steps(operation) && (with_scratch || operation_is_notable(operation)) &&
		    lines++ < PLAN_LINES)
			describe_operation(operation);
		else
			more += has_steps(operation);
	}
	if (more > 0)
		printf("and %s\n", shown_count(more, lines > PLAN_LINES ? "more operation"
									: "scratch operation"));
	puts("\nUndo will:");
	lines = more = 0;
	for (size_t i = 0; i < selection->step_count; i++) {
		const struct kept *kept = selection->steps[i];

		if (describe_is_listed(kept, with_scratch) && lines++ < PLAN_LINES)
			print_step(kept);
		else
			more += describe_is_listed(kept, true);
	}
	if (more > 0)
		printf("  and %zu more%s\n", more, lines > PLAN_LINES ? "" : ", all scratch");
	puts("Whatever is in the way goes to the trash. New files stay.\n");
}

static cJSON *plan_as_json(const struct selection *selection, const struct repair_totals *totals)
{
	cJSON *object = json_totals(totals),
	      *operations = cJSON_AddArrayToObject(object, "operations");
	cJSON *plan = cJSON_AddArrayToObject(object, "plan");

	for (size_t i = 0; i < selection->count; i++)
		cJSON_AddItemToArray(operations, json_operation(selection->operations[i]));
	for (size_t i = 0; i < selection->step_count; i++)
		if (describe_is_listed(selection->steps[i], true))
			cJSON_AddItemToArray(plan, json_kept(selection->steps[i]));
	return object;
}

// What undo cannot bring back is said, so that nobody takes the rest for the whole.
static enum status report_exceptions(const struct selection *selection)
{
	enum status status = STATUS_DONE;
	size_t astray = 0;

	for (size_t i = 0; i < selection->count; i++) {
		for (size_t j = 0; j < selection->operations[i]->count; j++) {
			const struct kept *kept = &selection->operations[i]->entries[j];
			const struct entry *entry = &kept->entry;

			if (kept->state != KEPT_PENDING || entry->time < selection->since ||
			    entry->flags & ENTRY_SCRATCH)
				continue;
			if (entry->flags & ENTRY_ASTRAY)
				astray++;
			else if (kept->kind == RECORD_LOST && *entry->path)
				status = report("NOT_KEPT", "%s cannot come back: %s",
						terminal_path(entry->path), shown(entry->detail));
		}
	}
	if (astray > 0)
		fprintf(stderr,
			"Left in the trash: %s from a sandbox's own volume. `belay trash restore ID --to PATH` takes one out.\n",
			shown_count(astray, "item"));
	return status;
}

static void print_nothing_to_undo(const struct selection *selection)
{
	char id[ID_SIZE];

	if (selection->count > 0 && selection->operations[0]->summary.undone_by)
		printf("Nothing to undo: that was undone already, by %s.\n",
		       id_format(id, selection->operations[0]->summary.undone_by));
	else
		puts("Nothing to undo. `belay log --all` lists everything, scratch too.");
}

static enum status carry_out(const struct context *context, struct selection *selection,
			     const struct options *options, struct repair_totals *totals)
{
	enum status status = terminal_confirm(options, "undo", "Undo?");
	int lock, result = 0;

	if (status != STATUS_DONE)
		return status;
	lock = terminal_lock(selection->root);
	if (lock < 0)
		return STATUS_FAILED;
	// Someone else may have undone part of it while the question stood.
	if (selection_reload(selection) < 0)
		result = -1;
	else if (selection->step_count > 0)
		result = undo(&context->settings, selection, &terminal_observer, totals);
	terminal_progress_end();
	sys_close(lock);
	if (result < 0)
		return report_errno(errno, "cannot undo");
	if (!options->given[OPTION_JSON] &&
	    (totals->op || remote_undo_count(selection->steps, selection->step_count) == 0))
		describe_totals(totals);
	status = remote_undo_at_terminal(context, options, selection->steps, selection->step_count,
					 totals);
	return status == STATUS_DONE && totals->problems ? STATUS_FAILED : status;
}

static enum status run_undo(struct context *context, const struct options *options)
{
	struct selection selection = { .root = context->settings.root };
	struct repair_totals totals = { 0 };
	enum status status = select_operations(&selection, options);
	bool json = options->given[OPTION_JSON];

	if (status == STATUS_DONE && selection_order(&selection) < 0)
		status = report_errno(errno, "cannot plan the undo");
	if (status != STATUS_DONE)
		goto done;
	if (!json && selection.step_count == 0)
		print_nothing_to_undo(&selection);
	else if (!json)
		print_plan(&selection);
	if (selection.step_count > 0 && !options->given[OPTION_DRY_RUN])
		status = carry_out(context, &selection, options, &totals);
	if (json)
		json_print(plan_as_json(&selection, &totals));
	if (report_exceptions(&selection) != STATUS_DONE && status == STATUS_DONE &&
	    !options->given[OPTION_DRY_RUN])
		status = STATUS_FAILED;
done:
	selection_clear(&selection);
	return status;
}

const struct command belay_undo = {
	.name = "undo",
	.synopsis = "[OP... | --run ID|last | --since TIME] [--dry-run] [--yes] [--json]",
	.summary = "Bring back what was destroyed",
	.help = "  OP...           those operations; with none, the newest that lost more than scratch\n"
		"  --run ID|last   all that a run did\n"
		"  --since TIME    all since 10m, 14:30, \"2026-03-04 14:30\" or the like\n"
		"  --dry-run       show the plan, and stop\n"
		"  --yes           do not ask\n"
		"  --json          the plan and the outcome as JSON\n"
		"\nWhatever is in the way goes to the trash, and an undo can itself be undone.\n"
		"\nExample:\n  belay undo --run last\n",
	.takes = TAKES(RUN) | TAKES(SINCE) | TAKES(DRY_RUN) | TAKES(YES) | TAKES(JSON),
	.most_operands = ANY_NUMBER,
	.run = run_undo,
};
