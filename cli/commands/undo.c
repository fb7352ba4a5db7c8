// SPDX-License-Identifier: MIT
#include "cli/arguments.h"
#include "cli/commands/command.h"
#include "cli/output/describe.h"
#include "cli/output/json.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "common/path.h"
#include "common/shown.h"

#include <stdlib.h>

#define PLAN_LINES 20

// `ids` has room for the operands.
static enum status parse_span(struct span *span, uint64_t *ids, const char *root,
			      const struct options *options)
{
	const char *run = options->given[OPTION_RUN], *since = options->given[OPTION_SINCE];

	if ((options->operand_count > 0) + (run != NULL) + (since != NULL) > 1)
		return report_usage("undo",
				    "name operations, or --run, or --since, but only one of them");
	for (char *const *word = options->operands; *word; word++) {
		struct id id;

		if (!arguments_parse_id(*word, &id))
			return report_usage(
				"undo",
				"%s is not an operation's id (for a path, use `belay trash restore`)",
				shown(*word));
		if (id.number)
			return report_usage("undo",
					    "%s is one entry: `belay trash restore` takes those",
					    shown(*word));
		ids[span->id_count++] = id.op;
		span->ids = ids;
		span->kind = SPAN_IDS;
	}
	if (run) {
		span->kind = SPAN_RUN;
		return arguments_run(root, "undo", run, &span->id);
	}
	if (!since)
		return STATUS_DONE;
	span->kind = SPAN_SINCE;
	return arguments_time("undo", since, &span->since);
}

static bool has_steps(const struct operation *operation)
{
	return operation->summary.pending > 0;
}

static bool has_notable_steps(const struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		if (has_steps(plan->operations[i]) && operation_is_notable(plan->operations[i]))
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

static void print_plan(const struct plan *plan)
{
	bool with_scratch = !has_notable_steps(plan);
	size_t lines = 0, more = 0;

	for (size_t i = 0; i < plan->count; i++) {
		const struct operation *operation = plan->operations[i];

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
	for (size_t i = 0; i < plan->entry_count; i++) {
		const struct kept *kept = plan->entries[i];

		if (describe_is_listed(kept, with_scratch) && lines++ < PLAN_LINES)
			print_step(kept);
		else
			more += describe_is_listed(kept, true);
	}
	if (more > 0)
		printf("  and %zu more%s\n", more, lines > PLAN_LINES ? "" : ", all scratch");
	puts("Whatever is in the way goes to the trash. New files stay.\n");
}

static cJSON *plan_as_json(const struct plan *plan, const struct outcome *totals)
{
	cJSON *object = json_totals(totals),
	      *operations = cJSON_AddArrayToObject(object, "operations");
	cJSON *entries = cJSON_AddArrayToObject(object, "plan");

	for (size_t i = 0; i < plan->count; i++)
		cJSON_AddItemToArray(operations, json_operation(plan->operations[i]));
	for (size_t i = 0; i < plan->entry_count; i++)
		if (describe_is_listed(plan->entries[i], true))
			cJSON_AddItemToArray(entries, json_kept(plan->entries[i]));
	return object;
}

static void print_nothing_to_undo(const struct plan *plan)
{
	char id[ID_SIZE];

	if (plan->count > 0 && plan->operations[0]->summary.undone_by)
		printf("Nothing to undo: that was undone already, by %s.\n",
		       id_format(id, plan->operations[0]->summary.undone_by));
	else
		puts("Nothing to undo. `belay log --all` lists everything, scratch too.");
}

static enum status carry_out(struct plan *plan, const struct options *options)
{
	bool json = options->given[OPTION_JSON], dry = options->given[OPTION_DRY_RUN];
	enum status status = STATUS_DONE;
	struct recovery recovery;

	if (!json && plan->entry_count == 0)
		print_nothing_to_undo(plan);
	else if (!json)
		print_plan(plan);
	if (plan->entry_count > 0 && !dry)
		status = terminal_confirm(options, "undo", "Undo?");
	recovery = terminal_recovery(plan->settings);
	if (status != STATUS_DONE || dry || plan->entry_count == 0) {
		trash_preview(plan, &recovery.observer, &recovery.outcome);
		if (status == STATUS_DONE && !dry)
			status = terminal_recovery_end(&recovery, 0);
	} else {
		int result = recover_undo(&recovery, plan);

		status = terminal_recovery_end(&recovery, result);
		if (!json && (result == 0 || recovery.outcome.op))
			describe_totals(&recovery.outcome);
	}
	if (json)
		json_print(plan_as_json(plan, &recovery.outcome));
	if (recovery.outcome.sandboxed > 0)
		fprintf(stderr,
			"Left in the trash: %s from a sandbox's own volume. `belay trash restore ID --to PATH` takes one out.\n",
			shown_count(recovery.outcome.sandboxed, "item"));
	return status;
}

static enum status run_undo(struct context *context, const struct options *options)
{
	uint64_t *ids = calloc((size_t)options->operand_count + 1, sizeof(*ids));
	struct span span = { .kind = SPAN_LATEST };
	struct plan plan = { 0 };
	struct fault fault;
	enum status status;

	if (!ids)
		return report_errno(errno, "cannot plan the undo");
	status = parse_span(&span, ids, context->settings.root, options);
	if (status == STATUS_DONE && trash_plan(&plan, &context->settings, &span, &fault) < 0)
		status = report_fault(&fault);
	if (status == STATUS_DONE)
		status = carry_out(&plan, options);
	trash_plan_clear(&plan);
	free(ids);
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
