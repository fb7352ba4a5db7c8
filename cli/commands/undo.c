// SPDX-License-Identifier: MIT
// `belay undo`, and `belay redo`, which undoes the last undo.
#include "cli/commands/command.h"
#include "cli/output/describe.h"
#include "cli/output/history.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "cli/span.h"
#include "common/shown.h"

#include <sys/param.h>

// Of each list, unless it is a dry run.
#define STEP_LINES 10
#define CHANGE_LINES 20

// The lists of a plan, in the order in which they are printed.
enum part {
	PART_CONFLICTS,
	PART_UNDONE,
	PART_FINAL,
	PART_COUNT,
};

struct undo_view {
	const char *name; // of the command
	const struct options *options;
	struct plan *plan;
	struct recovery recovery;
	bool dry, json;
	// The list being printed.
	enum part part;
	size_t listed, more, routine;
};

// A forced conflict is in two lists.
static bool is_in_part(const struct undo_view *view, const struct change *change)
{
	if (view->part == PART_CONFLICTS)
		return obstacle_is_conflict(change->obstacle);
	if (view->part == PART_FINAL)
		return history_is_final(change);
	return recover_reverses(&view->recovery, change);
}

static const char *heading_of(const struct undo_view *view)
{
	if (view->part == PART_FINAL)
		return "Cannot be undone:";
	if (view->part == PART_UNDONE)
		return *view->name == 'u' ? "Undo will:" : "Redo will:";
	if (view->recovery.flags & PLAN_FORCE)
		return "Conflicts, which --force overrides. Their present state goes to the trash:";
	return "Left alone, to keep later work safe (--force overrides this):";
}

static void print_action(const struct change *change)
{
	static const char *const verbs[] = {
		[CHANGE_REMOVED] = "put back", [CHANGE_MODIFIED] = "revert",
		[CHANGE_MOVED] = "move back",  [CHANGE_CREATED] = "trash",
		[CHANGE_METADATA] = "reset",   [CHANGE_REPOSITORY] = "revert",
	};

	printf("%-10s ", verbs[change->kind]);
	if (change->moved_to)
		printf("%s -> %s", terminal_path(change->moved_to), terminal_path(change->path));
	else if (change->kind == CHANGE_REPOSITORY && change->note && *change->note)
		printf("%s: %s", terminal_path(change->path), shown(change->note));
	else
		history_write_change(stdout, change, terminal_path);
}

static int print_change(const struct change *change, void *context)
{
	struct undo_view *view = context;

	if (!is_in_part(view, change))
		return 0;
	if (view->listed + view->more + view->routine == 0)
		printf("\n%s\n", heading_of(view));
	// What happens to a repository is always worth reading.
	if (!view->dry && view->part == PART_UNDONE && change->class != CLASS_WORK &&
	    change->kind != CHANGE_REPOSITORY && plan_summary(view->plan)->work > 0) {
		view->routine++;
	} else if (!view->dry && view->listed >= CHANGE_LINES &&
		   change->kind != CHANGE_REPOSITORY) {
		view->more++;
	} else {
		view->listed++;
		fputs("  ", stdout);
		if (view->part == PART_UNDONE)
			print_action(change);
		else
			printf("%s: %s", terminal_path(change->path),
			       shown(change->obstacle ? change->reason : change->note));
		putchar('\n');
	}
	return 0;
}

// The steps that are still to be printed, newest first.
struct step_queue {
	const uint64_t *next, *end;
	bool hides_housekeeping;
};

static int print_step(const struct step *step, void *context)
{
	struct step_queue *queue = context;

	while (queue->next < queue->end && *queue->next >= step->id)
		if (*queue->next++ == step->id &&
		    !(queue->hides_housekeeping && step->class == CLASS_HOUSEKEEPING))
			history_print_step(step);
	return queue->next == queue->end;
}

static void print_steps(const struct undo_view *view)
{
	const struct plan_summary *summary = plan_summary(view->plan);
	size_t count = view->dry ? summary->step_count : MIN(summary->step_count, STEP_LINES);

	if (count > 0)
		trash_each_step(
			view->recovery.settings->root,
			&(struct step_query){ .newest = summary->selection.operations.items[0],
					      .all = true },
			print_step,
			&(struct step_queue){ summary->steps, summary->steps + count,
					      summary->housekeeping > 0 },
			&(struct fault){ 0 });
	if (count < summary->step_count)
		printf("and %s\n", shown_count(summary->step_count - count, "earlier step"));
}

static int print_plan(struct undo_view *view)
{
	const struct plan_summary *summary = plan_summary(view->plan);

	print_steps(view);
	for (view->part = 0; view->part < PART_COUNT; view->part++) {
		view->listed = view->more = view->routine = 0;
		if (recover_each_change(&view->recovery, view->plan, print_change, view) < 0)
			return -1;
		if (view->more > 0)
			printf("  and %zu more; --dry-run lists them all\n", view->more);
		if (view->routine > 0)
			printf("  and reverse %s to build output, caches and the like\n",
			       shown_count(view->routine, "change"));
	}
	putchar('\n');
	if (summary->housekeeping > 0)
		printf("Programs' own state stays as it is (%s); --all includes it.\n",
		       shown_count(summary->housekeeping, "change"));
	if (summary->local + summary->remote > 0)
		puts("Nothing is destroyed: what this removes or replaces goes to the trash.");
	return 0;
}

static void print_nothing_to_do(const struct undo_view *view)
{
	const struct plan_summary *summary = plan_summary(view->plan);
	char id[ID_SIZE];

	if (*view->name == 'r')
		puts("Nothing to redo: no undo stands.");
	else if (summary->undone_by)
		printf("Nothing to undo: that was undone already, by %s.\n",
		       id_format(id, summary->undone_by));
	else if (view->options->given[OPTION_TURN] && !summary->selection.id)
		puts("Nothing to undo: no turn is known, as the agent has no hooks. Try `belay undo --run last`.");
	else if (summary->housekeeping > 0)
		puts("Nothing to undo but programs' own state; --all includes it.");
	else
		puts("Nothing to undo. `belay log --all` lists every step, routine ones too.");
}

static int print_element(const struct change *change, void *context)
{
	if (is_in_part(context, change))
		json_stream_element(history_change_json(change));
	return 0;
}

// Before the undo changes them.
static cJSON *operations_json(const struct undo_view *view)
{
	const struct selection *selection = &plan_summary(view->plan)->selection;
	const struct ids *ids = &selection->operations;
	cJSON *array = cJSON_CreateArray();

	for (size_t i = 0; i < ids->count; i++) {
		struct operation *operation =
			operation_peek(view->recovery.settings->root, ids->items[i]);

		if (operation && operation_is_real(operation) &&
		    operation->summary.last_time >= selection->since)
			cJSON_AddItemToArray(array, json_operation(operation));
		operation_free(operation);
	}
	return array;
}

static void print_json(struct undo_view *view, cJSON *operations)
{
	static const char *const keys[PART_COUNT] = { "conflicts", "plan", "irreversible" };
	cJSON *head = json_totals(&view->recovery.outcome);

	cJSON_AddItemToObject(head, "operations", operations);
	json_stream_open(head);
	for (view->part = 0; view->part < PART_COUNT; view->part++) {
		json_stream_array(keys[view->part]);
		recover_each_change(&view->recovery, view->plan, print_element, view);
	}
	json_stream_close();
}

static void print_outcome(const struct undo_view *view, bool applied)
{
	const struct recovery *recovery = &view->recovery;
	uint64_t standing_undo = plan_summary(view->plan)->selection.standing_undo;

	if (applied && !view->json)
		describe_totals(&recovery->outcome, recovery->effects == 0 && !standing_undo);
	fflush(stdout);
	if (recovery->conflicts > 0)
		fprintf(stderr,
			"Left alone: %s in conflict. Add --force to undo those too; their present state then goes to the trash.\n",
			shown_count(recovery->conflicts, "path"));
	if (recovery->effects > 0)
		fprintf(stderr, "Still in effect: %s, which belay cannot undo.\n",
			shown_count(recovery->effects, "remote action"));
	if (recovery->outcome.sandboxed > 0)
		fprintf(stderr,
			"Left in the trash: %s from a sandbox's own volume. `belay trash restore ID --to PATH` takes one out.\n",
			shown_count(recovery->outcome.sandboxed, "item"));
}

// Only the gate can tell what has changed on a remote since.
static void ask_remotes(struct undo_view *view)
{
	if (recover_ask_gate(&view->recovery, view->plan) == 0)
		return;
	fprintf(stderr, "The plan may miss later changes on the remote: %s\n",
		view->recovery.fault.message);
}

static enum status carry_out(struct undo_view *view)
{
	const struct plan_summary *summary = plan_summary(view->plan);
	bool has_work = summary->local + summary->remote > 0, applies = has_work && !view->dry;
	struct recovery *recovery = &view->recovery;
	enum status status = STATUS_DONE;
	cJSON *operations;
	int result;

	if (view->dry || !view->options->given[OPTION_YES])
		ask_remotes(view);
	if (!view->json && !has_work && summary->changes == 0)
		print_nothing_to_do(view);
	else if (!view->json && print_plan(view) < 0)
		return report_errno(errno, "cannot read the plan");
	span_note_passed_over(&summary->selection);
	if (applies)
		status = terminal_confirm(view->options, view->name,
					  *view->name == 'u' ? "Undo?" : "Redo?");
	recovery->gate.confirmed = terminal_has_confirmed();
	operations = view->json ? operations_json(view) : NULL;
	if (view->dry || status != STATUS_DONE) {
		recovery->observer.problem = NULL;
		recover_preview(recovery, view->plan);
	} else {
		result = has_work ? recover_undo(recovery, view->plan)
				  : recover_preview(recovery, view->plan);
		status = terminal_recovery_end(recovery, result);
		if (status == STATUS_DONE &&
		    (recovery->effects > 0 || summary->selection.standing_undo))
			status = STATUS_FAILED;
		print_outcome(view, has_work && (result == 0 || recovery->outcome.op));
	}
	if (view->json)
		print_json(view, operations);
	return status;
}

static enum status run(struct context *context, const struct options *options, const char *name,
		       enum span_kind kind)
{
	struct undo_view view = { name, options, .recovery = terminal_recovery(&context->settings),
				  .dry = options->given[OPTION_DRY_RUN],
				  .json = options->given[OPTION_JSON] };
	struct named_span named = { .span.kind = kind };
	struct fault fault;
	enum status status;

	view.recovery.flags = (options->given[OPTION_FORCE] ? PLAN_FORCE : 0) |
			      (options->given[OPTION_KEEP_NEW] ? PLAN_KEEP_NEW : 0) |
			      (options->given[OPTION_ALL] ? PLAN_ALL : 0);
	if (span_parse(&named, context->settings.root, options, &fault) == 0)
		view.plan = span_plan(&named, &context->settings, view.recovery.flags, &fault);
	status = view.plan ? carry_out(&view) : span_report(name, &fault);
	recover_clear(&view.recovery);
	plan_free(view.plan);
	span_clear(&named);
	return status;
}

static enum status run_undo(struct context *context, const struct options *options)
{
	return run(context, options, "undo", SPAN_LATEST_STEP);
}

static enum status run_redo(struct context *context, const struct options *options)
{
	return run(context, options, "redo", SPAN_LATEST_UNDO);
}

#define COMMON_HELP                                                                                \
	"  --force         also where something has changed since, or is in use\n"                 \
	"  --dry-run       show the whole plan, and stop\n"                                        \
	"  --yes           do not ask\n"                                                           \
	"  --json          the plan and the outcome as JSON\n"
#define TAKES_COMMON (TAKES(FORCE) | TAKES(DRY_RUN) | TAKES(YES) | TAKES(JSON))

const struct command belay_undo = {
	.name = "undo",
	.synopsis = SPAN_SYNOPSIS " [PATH...] [OPTION...]",
	.summary = "Put files back as they were before a step, a turn or a run",
	.help = "  ID...           those steps; with none, the newest that changed work\n" SPAN_HELP
		"  PATH...         only what lies at or below them\n"
		"  --keep-new      leave the files that were created\n"
		"  --all           programs' own state too, such as an agent's history\n" COMMON_HELP
		"\nIt shows its plan and asks first. It destroys nothing, leaves later changes alone,\n"
		"and `belay redo` reverses it.\n"
		"\nExample:\n  belay undo --run last\n",
	.takes = TAKES_SPAN | TAKES(KEEP_NEW) | TAKES(ALL) | TAKES_COMMON,
	.most_operands = ANY_NUMBER,
	.run = run_undo,
};

const struct command belay_redo = {
	.name = "redo",
	.synopsis = "[--force] [--dry-run] [--yes] [--json]",
	.summary = "Reverse the last undo",
	.help = COMMON_HELP "\nExample:\n  belay redo\n",
	.takes = TAKES_COMMON,
	.run = run_redo,
};
