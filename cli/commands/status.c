// SPDX-License-Identifier: MIT
// Answers "something went wrong; what?". Lost work comes first, each loss with the command that
// brings it back.
#include "cli/arguments.h"
#include "cli/commands/command.h"
#include "cli/discarded.h"
#include "cli/output/describe.h"
#include "cli/output/history.h"
#include "cli/output/terminal.h"
#include "cli/span.h"
#include "common/path.h"
#include "common/shown.h"

#include <stdlib.h>
#include <unistd.h>

#define SCREEN_LIMIT 8

static const struct {
	const char *title, *remark;
	enum colour colour;
} headings[GROUP_COUNT] = {
	{ "Lost", "removed, and now only in belay's trash", COLOUR_RED },
	{ "Lost", "made in this run, then thrown away; only in belay's trash", COLOUR_RED },
	{ "Lost", "overwritten; the earlier version is only in belay's trash", COLOUR_RED },
	{ "Cannot be undone", NULL, COLOUR_RED },
	{ "Made in this run, and removed again", NULL, COLOUR_YELLOW },
	{ "Removed", NULL, COLOUR_YELLOW },
	{ "Changed", NULL, COLOUR_YELLOW },
	{ "Moved", NULL, COLOUR_YELLOW },
	{ "Created", NULL, COLOUR_GREEN },
};

struct status_view {
	const struct settings *settings;
	bool all;
	size_t limit;
	char *words; // that name the span
	struct {
		FILE *out;
		char *text;
		size_t size, count;
	} groups[GROUP_COUNT];
	size_t listed, routine;
};

// "-x" would pass for an option, and "frameworks" for an id.
static void write_operand(FILE *out, const char *path, const char *suffix)
{
	const char *relative = terminal_relative(path);
	bool misleads = *relative == '-' || arguments_parse_id(relative, &(struct id){ 0 });
	char *word;

	if (asprintf(&word, "%s%s%s", misleads ? "./" : "", relative, suffix) < 0)
		return;
	fputc(' ', out);
	terminal_write_word(out, word);
	free(word);
}

// An undo would leave a path with later changes alone, so its old version goes beside it.
static void write_remedy(FILE *out, const struct change *change, const char *words)
{
	char id[KEPT_ID_SIZE];

	if (change->obstacle == OBSTACLE_NONE || change->kind == CHANGE_REPOSITORY) {
		// The whole span would take the good commits off too.
		fprintf(out, "      belay undo %s",
			change->kind == CHANGE_REPOSITORY ? id_format(id, change->step) : words);
		write_operand(out, change->path, "");
	} else {
		fputs("      belay trash restore", out);
		if (!change->interim) {
			write_operand(out, change->path, "");
			fputs(" --from", out);
		}
		fprintf(out, " %s --to",
			describe_id(id, change->op, change->interim ? change->number : 0));
		write_operand(out, change->path, ".restored");
	}
	fputc('\n', out);
}

static const char *show_relative(const char *path)
{
	const char *relative = terminal_relative(path);

	return relative == path ? terminal_path(path) : shown(relative);
}

static bool is_listed(struct status_view *view, const struct change *change)
{
	bool listed = view->all || change->class == CLASS_WORK;

	view->routine += !listed;
	return listed;
}

// `words` name the span whose undo brings it back.
static void add_to_group(struct status_view *view, enum change_group group,
			 const struct change *change, const char *words)
{
	FILE *out = view->groups[group].out;
	char id[ID_SIZE];

	if (view->groups[group].count++ >= view->limit)
		return;
	fputs("  ", out);
	history_write_change(out, change, show_relative);
	fprintf(out, "  by `%s`, step %s", describe_command(change->command),
		id_format(id, change->step));
	if (change->obstacle)
		fprintf(out, "  [%s]", shown(change->reason));
	fputc('\n', out);
	if (group <= GROUP_LOST_CHANGED)
		write_remedy(out, change, words);
}

static int add_change(const struct change *change, void *context)
{
	struct status_view *view = context;

	if (is_listed(view, change)) {
		view->listed++;
		add_to_group(view, history_group(change), change, view->words);
	}
	return 0;
}

static int add_discarded(const struct change *change, void *view)
{
	char id[ID_SIZE];

	add_to_group(view, GROUP_DISCARDED, change, id_format(id, change->step));
	return 0;
}

static int add_tidying(uint64_t step, uint64_t files, uint64_t size, void *context)
{
	struct status_view *view = context;
	char id[ID_SIZE];

	if (view->groups[GROUP_TIDIED].count++ < view->limit)
		fprintf(view->groups[GROUP_TIDIED].out, "  %s (%s) at %s\n      belay undo %s\n",
			shown_count(files, "file"), shown_size(size), shown_time(ID_TO_TIME(step)),
			id_format(id, step));
	return 0;
}

static void print_group(const struct status_view *view, enum change_group group)
{
	size_t count = view->groups[group].count;

	if (count == 0)
		return;
	putchar('\n');
	terminal_paint(stdout, headings[group].colour, headings[group].title);
	printf(" (%zu)%s%s\n%s", count, headings[group].remark ? ": " : ":",
	       headings[group].remark ? headings[group].remark : "", view->groups[group].text);
	if (count > view->limit)
		printf("  and %zu more; --limit 0 lists them\n", count - view->limit);
}

static void print_title(const char *root, const struct span *span,
			const struct plan_summary *summary)
{
	struct operation *operation =
		operation_load_header(root, summary->selection.operations.items[0]);
	uint64_t chosen = summary->selection.id;
	char id[ID_SIZE];

	if (span->kind == SPAN_RUN || span->kind == SPAN_TURN)
		printf("%s %s, started %s", span->kind == SPAN_RUN ? "Run" : "Turn",
		       id_format(id, chosen), shown_time(ID_TO_TIME(chosen)));
	else
		fputs(shown_count(summary->step_count, "step"), stdout);
	if (operation)
		printf(" in %s",
		       terminal_path(*operation->header.project ? operation->header.project
								: operation->header.cwd));
	operation_free(operation);
	putchar('\n');
}

static void print_footer(const struct status_view *view, const struct span *span,
			 const struct plan_summary *summary)
{
	size_t own = view->groups[GROUP_DISCARDED].count + view->groups[GROUP_TIDIED].count;
	uint64_t hidden = view->routine + summary->housekeeping;
	char id[ID_SIZE];

	putchar('\n');
	if (view->listed == 0 && summary->undone_by)
		printf("It has been undone, by %s.\n", id_format(id, summary->undone_by));
	else if (view->listed == 0)
		printf("No work that was there before has changed%s.\n",
		       span->path_count ? " at that path" : "");
	else if (summary->lost + summary->unrecoverable + own == 0)
		puts("Nothing is lost: what was removed or overwritten is still in git or on disk.");
	if (hidden > 0)
		printf("Not listed: %s to build output, caches, programs' own state and the like (--all).\n",
		       shown_count(hidden, "change"));
	if (view->listed > 0 && span->path_count == 0)
		printf("`belay diff %s` shows the changes, and `belay undo %s` takes them all back.\n",
		       view->words, view->words);
}

static int print_text(struct status_view *view, const char *root, const struct span *span,
		      struct plan *plan)
{
	const struct plan_summary *summary = plan_summary(plan);
	int result = 0;

	if (summary->selection.operations.count == 0) {
		puts(span->kind == SPAN_TURN
			     ? "No turn has changed anything. Turns need the hooks of `belay setup`."
			     : "Nothing has been changed under belay.");
		return 0;
	}
	view->words = span_words(span, &summary->selection);
	for (size_t i = 0; i < GROUP_COUNT; i++) {
		view->groups[i].out = open_memstream(&view->groups[i].text, &view->groups[i].size);
		if (!view->groups[i].out || !view->words)
			result = -1;
	}
	if (result == 0)
		result = plan_each_change(plan, add_change, view);
	if (result == 0)
		result = discarded_each(
			view->settings, span, plan,
			&(struct discarded_visitor){ add_discarded, add_tidying, view });
	for (size_t i = 0; i < GROUP_COUNT; i++)
		if (view->groups[i].out && fclose(view->groups[i].out) != 0)
			result = -1;
	if (result == 0) {
		print_title(root, span, summary);
		for (enum change_group group = 0; group < GROUP_COUNT; group++)
			print_group(view, group);
		print_footer(view, span, summary);
	}
	for (size_t i = 0; i < GROUP_COUNT; i++)
		free(view->groups[i].text);
	free(view->words);
	return result;
}

static int print_element(const struct change *change, void *context)
{
	struct status_view *view = context;

	if (!is_listed(view, change))
		return 0;
	json_stream_element(history_change_json(change));
	return ++view->listed == view->limit;
}

static int print_discarded(const struct change *change, void *context)
{
	(void)context;
	json_stream_element(history_change_json(change));
	return 0;
}

static int print_json(struct status_view *view, const struct span *span, struct plan *plan)
{
	int result;

	json_stream_open(history_summary_json(plan_summary(plan)));
	json_stream_array("changes");
	result = plan_each_change(plan, print_element, view);
	json_stream_array("discarded");
	if (result >= 0)
		result = discarded_each(view->settings, span, plan,
					&(struct discarded_visitor){ .loss = print_discarded });
	json_stream_close();
	return result;
}

static enum status run_status(struct context *context, const struct options *options)
{
	struct status_view view = { &context->settings, .all = options->given[OPTION_ALL] };
	enum status status = arguments_limit("status", options, &view.limit);
	struct named_span named = { .span.kind = SPAN_RUN };
	const char *root = context->settings.root;
	bool json = options->given[OPTION_JSON];
	struct plan *plan = NULL;
	struct fault fault;

	if (status != STATUS_DONE)
		return status;
	if (view.limit != SIZE_MAX && !options->given[OPTION_LIMIT] && isatty(STDOUT_FILENO))
		view.limit = SCREEN_LIMIT;
	if (span_parse(&named, root, options, &fault) == 0)
		plan = span_plan(&named, &context->settings, view.all ? PLAN_ALL : 0, &fault);
	if (!plan)
		status = span_report("status", &fault);
	else if ((json ? print_json(&view, &named.span, plan)
		       : print_text(&view, root, &named.span, plan)) < 0)
		status = report_errno(errno, "cannot read the trash at %s", shown(root));
	else
		span_note_passed_over(&plan_summary(plan)->selection);
	plan_free(plan);
	span_clear(&named);
	return status;
}

static int count_loss(const struct change *change, void *count)
{
	(void)change;
	++*(uint64_t *)count;
	return 0;
}

void status_note_losses(const struct settings *settings)
{
	const struct span span = { SPAN_RUN, .id = settings->run };
	struct plan *plan = trash_plan(settings, &span, 0, &(struct fault){ 0 });
	const struct plan_summary *summary = plan ? plan_summary(plan) : NULL;
	uint64_t losses = summary ? summary->lost + summary->unrecoverable : 0;

	if (plan && losses == 0)
		discarded_each(settings, &span, plan,
			       &(struct discarded_visitor){ count_loss, .context = &losses });
	if (summary && losses > 0)
		fprintf(stderr,
			"belay: this run removed or overwrote work that is not in git. `belay status` shows what%s.\n",
			summary->unrecoverable ? "" : ", and how to bring it back");
	plan_free(plan);
}

const struct command belay_status = {
	.name = "status",
	.synopsis = SPAN_SYNOPSIS " [PATH...] [--all] [--limit N] [--json]",
	.summary = "Say what the last run lost or changed, and how to bring it back",
	.help = "  ID...           those steps, from `belay log`\n" SPAN_HELP
		"  PATH...         only what lies at or below them\n"
		"  --all           build output, caches and programs' own state too, with no limit\n"
		"  --limit N       at most N of each kind; 0 for all\n"
		"  --json          as JSON, with no limit unless told\n"
		"\nExample:\n  belay status\n",
	.takes = TAKES_SPAN | TAKES(ALL) | TAKES(LIMIT) | TAKES(JSON),
	.most_operands = ANY_NUMBER,
	.run = run_status,
};
