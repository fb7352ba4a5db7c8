// SPDX-License-Identifier: MIT
#include "cli/span.h"

#include "cli/arguments.h"
#include "cli/output/terminal.h"
#include "common/array.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

// No id is older than belay.
#define FIRST_ID TIME_TO_ID(INT64_C(1700000000) * NS_PER_SECOND)

static int match_id(struct operation *operation, void *context)
{
	struct step *step = context;

	if (operation->id != step->id && operation_step(operation) != step->id)
		return operation->header.run == step->id;
	*step = (struct step){ operation_step(operation), operation->header.run,
			       .turn = operation->header.turn };
	return 1;
}

// Sets the ids of the step that a step's or an operation's id stands for. No operation is older
// than its step, and the first comes soon after.
static bool find_step(const char *root, uint64_t id, struct step *step)
{
	const struct query query = { .after = id - 1, .oldest_first = true };

	*step = (struct step){ .id = id };
	trash_each_operation(root, &query, match_id, step, &(struct fault){ 0 });
	return step->run != 0;
}

// Any name of ten letters reads as an id, "frameworks" even as a recent one.
static bool is_id(const char *root, const char *word, struct id *id)
{
	struct statx status;
	struct step step;

	if (!arguments_parse_id(word, id) || id->op < FIRST_ID || id->op > 2 * FIRST_ID)
		return false;
	return (strpbrk(word, "0123456789") && sys_stat(AT_FDCWD, word, &status) < 0) ||
	       find_step(root, id->op, &step);
}

static int take_id(const struct step *step, void *id)
{
	*(uint64_t *)id = step->id;
	return 1;
}

static uint64_t newest_step_at(const char *root, const char *path)
{
	uint64_t id = 0;

	trash_each_step(root, &(struct step_query){ .path = path, .all = true, .quick = true },
			take_id, &id, &(struct fault){ 0 });
	return id;
}

char *span_resolve_path(const char *root, const char *word)
{
	char *path = resolve_name(word), *target = NULL;
	struct statx status;
	uint64_t link_step;
	bool is_directory;

	if (path && *path == '/' && path_stat(path, &status) == 0 && S_ISLNK(status.stx_mode))
		target = resolve(path, NULL);
	if (!target)
		return path;
	link_step = newest_step_at(root, path);
	is_directory = path_stat(target, &status) == 0 && S_ISDIR(status.stx_mode);
	if ((link_step && is_directory) || newest_step_at(root, target) <= link_step) {
		free(target);
		return path;
	}
	free(path);
	return target;
}

static int add_operand(struct named_span *named, const char *root, const char *word, bool is_path,
		       struct fault *fault)
{
	struct span *span = &named->span;
	struct id id;

	if (!is_path && is_id(root, word, &id)) {
		uint64_t *slot = id.number ? NULL : ARRAY_PUSH(named->ids, span->id_count);

		if (id.number)
			return fault_set(fault, FAULT_USAGE,
					 "%s is one entry: `belay trash restore` takes those",
					 shown(word));
		if (!slot)
			return fault_errno(fault, "cannot read the arguments");
		*slot = id.op;
	} else {
		char **slot = ARRAY_PUSH(named->paths, span->path_count);

		// An unset variable must not stand for the whole directory.
		if (!*word)
			return fault_set(fault, FAULT_USAGE,
					 "an empty word is neither an id nor a path");
		if (!slot || !(*slot = span_resolve_path(root, word)))
			return fault_errno(fault, "cannot resolve %s", shown(word));
	}
	return 0;
}

// The ids that catch the eye in the log are those of steps: one stands for its run or its turn.
static int parse_group(struct span *span, const char *root, const char *word, struct fault *fault)
{
	const char *noun = span->kind == SPAN_RUN ? "run" : "turn";
	struct step step;
	struct id id;

	if (strcasecmp(word, "last") == 0)
		return 0;
	if (!arguments_parse_id(word, &id) || id.number || !id.op)
		return fault_set(fault, FAULT_USAGE, "--%s takes a %s's id or \"last\", not %s",
				 noun, noun, shown(word));
	span->id = id.op;
	if (!find_step(root, id.op, &step))
		return 0;
	span->id = span->kind == SPAN_RUN ? step.run : step.turn;
	if (span->id)
		return 0;
	return fault_set(fault, FAULT_NOT_FOUND,
			 "step %s belongs to no turn; turns need the hooks of `belay setup`",
			 shown(word));
}

static int parse_since(struct span *span, const char *root, const char *word, struct fault *fault)
{
	struct step step;
	struct id id;

	if (arguments_parse_time(word, &span->since)) {
		if (span->since <= sys_now() + NS_PER_SECOND)
			return 0;
		return fault_set(fault, FAULT_USAGE,
				 "%s has not come yet; for an earlier day, give the date too",
				 shown(word));
	}
	if (arguments_parse_id(word, &id) && !id.number && find_step(root, id.op, &step))
		span->id = step.id;
	else
		span->label = word;
	return 0;
}

int span_parse(struct named_span *named, const char *root, const struct options *options,
	       struct fault *fault)
{
	const char *run = options->given[OPTION_RUN], *turn = options->given[OPTION_TURN];
	const char *since = options->given[OPTION_SINCE];
	int first_path = options->operand_count - options->literal_count, choices;
	struct span *span = &named->span;

	// The user may be standing in a directory that has been removed.
	span->directory = named->directory = realpath(".", NULL);
	for (int i = 0; i < options->operand_count; i++)
		if (add_operand(named, root, options->operands[i], i >= first_path, fault) < 0)
			return -1;
	span->ids = named->ids;
	span->paths = named->paths;
	choices = (span->id_count > 0) + (run != NULL) + (turn != NULL) + (since != NULL);
	named->named = choices > 0;
	if (choices > 1)
		return fault_set(
			fault, FAULT_USAGE,
			"name steps, or --run, or --turn, or --since, but only one of them");
	if (span->id_count > 0)
		span->kind = SPAN_IDS;
	if (since) {
		span->kind = SPAN_SINCE;
		return parse_since(span, root, since, fault);
	}
	if (!run && !turn)
		return 0;
	span->kind = run ? SPAN_RUN : SPAN_TURN;
	return parse_group(span, root, run ? run : turn, fault);
}

void span_clear(struct named_span *named)
{
	for (size_t i = 0; i < named->span.path_count; i++)
		free(named->paths[i]);
	free(named->paths);
	free(named->ids);
	free(named->directory);
}

// A word that is no mark's label may have been meant as a time.
static int explain_label(const struct span *span, struct fault *fault)
{
	if (span->label && fault->code == FAULT_NOT_FOUND)
		fault_set(
			fault, FAULT_USAGE,
			"cannot read %s as a time, and no step or mark has that name; write it like 10m, 14:30 or \"2026-03-04 14:30\"",
			shown(span->label));
	return -1;
}

static int check_paths(const struct span *span, const char *root, struct fault *fault)
{
	char **missing = calloc(span->path_count + 1, sizeof(*missing));
	const char *untouched = NULL;
	struct statx status;
	size_t count = 0;

	for (size_t i = 0; missing && i < span->path_count; i++)
		if (path_stat(span->paths[i], &status) < 0)
			missing[count++] = span->paths[i];
	// The plan will tell of a trash that cannot be read.
	if (count > 0 && trash_find_untouched(root, missing, count, &untouched, fault) < 0)
		untouched = NULL;
	free(missing);
	if (untouched)
		return fault_set(
			fault, FAULT_NOT_FOUND,
			"%s does not exist, and no step has touched it; `belay log` lists the steps",
			terminal_path(untouched));
	return 0;
}

struct plan *span_plan(const struct named_span *named, const struct settings *settings,
		       enum plan_flags flags, struct fault *fault)
{
	struct plan *plan = trash_plan(settings, &named->span, flags, fault);

	if (!plan) {
		explain_label(&named->span, fault);
	} else if (plan_summary(plan)->changes < named->span.path_count &&
		   check_paths(&named->span, settings->root, fault) < 0) {
		plan_free(plan);
		plan = NULL;
	}
	return plan;
}

int span_resolve(const struct named_span *named, const char *root, struct selection *selection,
		 struct fault *fault)
{
	if (span_select(root, &named->span, 0, selection, fault) < 0)
		return explain_label(&named->span, fault);
	return 0;
}

char *span_words(const struct span *span, const struct selection *selection)
{
	char *words = NULL, id[ID_SIZE];
	size_t size;
	FILE *out = open_memstream(&words, &size);

	if (!out)
		return NULL;
	if (span->kind == SPAN_IDS) {
		for (size_t i = 0; i < span->id_count; i++)
			fprintf(out, "%s%s", i ? " " : "", id_format(id, span->ids[i]));
	} else if (span->kind != SPAN_SINCE) {
		fputs(span->kind == SPAN_RUN ? "--run " : "", out);
		fputs(span->kind == SPAN_TURN ? "--turn " : "", out);
		fputs(id_format(id, selection->id), out);
	} else if (span->label) {
		fputs("--since ", out);
		terminal_write_word(out, span->label);
	} else if (span->id) {
		fprintf(out, "--since %s", id_format(id, span->id));
	} else {
		fprintf(out, "--since @%" PRId64, span->since / NS_PER_SECOND);
	}
	fclose(out);
	return words;
}

void span_note_passed_over(const struct selection *selection)
{
	char id[ID_SIZE];

	fflush(stdout);
	if (selection->standing_undo)
		fprintf(stderr,
			"An undo since then took back earlier steps too, and stays. To go all the way, run `belay undo %s` and then this again.\n",
			id_format(id, selection->standing_undo));
	if (!selection->passed_over)
		return;
	id_format(id, selection->passed_over);
	fprintf(stderr,
		"This is the current project. Another has a newer step: `belay status --run %s` shows its run.\n",
		id);
}

enum status span_report(const char *command, const struct fault *fault)
{
	return fault->code == FAULT_USAGE ? report_usage(command, "%s", fault->message)
					  : report_fault(fault);
}
