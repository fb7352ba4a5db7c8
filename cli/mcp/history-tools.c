// SPDX-License-Identifier: MIT
// An agent can see what it has changed, and take it back: in its own run only, and never by force.
#include "cli/discarded.h"
#include "cli/mcp/fence.h"
#include "cli/mcp/tools.h"
#include "cli/output/history.h"
#include "cli/output/patch.h"
#include "cli/span.h"
#include "common/shown.h"

#include <stdlib.h>
#include <sys/param.h>

#define DEFAULT_CHANGES 50
#define MOST_CHANGES 1000
#define LONGEST_PATCH ((size_t)100 * 1024)

// Keeps the span, which must outlive the plan.
struct history {
	struct named_span named;
	struct plan *plan;
};

static const char *optional(const cJSON *arguments, const char *name)
{
	const char *value = wire_string(arguments, name);

	return *value ? value : NULL;
}

// The arguments mean what they do on the command line.
static int history_open(struct history *history, const struct tool_work *work, enum span_kind kind,
			enum plan_flags flags)
{
	const cJSON *arguments = work->call->arguments;
	const char *step = optional(arguments, "step"), *path = optional(arguments, "path");
	const char *operands[] = { step ? step : path, path };
	struct options options = { .operands = (char **)operands,
				   .operand_count = (step != NULL) + (path != NULL),
				   .literal_count = path != NULL };
	uint64_t run = work->inside_run ? work->settings->run : 0;
	struct span *span = &history->named.span;

	*history = (struct history){ .named.span = { kind, .only_run = run } };
	options.given[OPTION_SINCE] = optional(arguments, "since");
	if (fence_check_spelling(path ? path : "", work->fault) < 0 ||
	    span_parse(&history->named, work->settings->root, &options, work->fault) < 0)
		return -1;
	if (step && span->id_count == 0)
		return fault_set(work->fault, FAULT_USAGE,
				 "%s is no step's id; history_status gives them", shown(step));
	// The run's steps are the agent's own, wherever the server was started.
	if (run)
		span->directory = NULL;
	history->plan = span_plan(&history->named, work->settings, flags, work->fault);
	return history->plan ? 0 : -1;
}

static void history_close(struct history *history)
{
	plan_free(history->plan);
	span_clear(&history->named);
}

struct change_page {
	cJSON *changes;
	size_t room;
	bool all;
};

// Returns 1 when there is more than fits.
static int add_change(const struct change *change, void *context)
{
	static const char *const for_scripts[] = { "id",    "op",      "action",
						   "state", "scratch", "sandbox" };
	struct change_page *page = context;
	cJSON *object;

	if (change->class != CLASS_WORK && !page->all)
		return 0;
	if (page->room == 0)
		return 1;
	page->room--;
	object = history_change_json(change);
	// They repeat the other fields, and a model pays for each word.
	for (size_t i = 0; i < COUNT_OF(for_scripts); i++)
		cJSON_DeleteItemFromObjectCaseSensitive(object, for_scripts[i]);
	cJSON_AddItemToArray(page->changes, object);
	return 0;
}

static cJSON *list_changes(const struct tool_work *work, struct plan *plan, bool all)
{
	size_t limit = wire_count(work->call->arguments, "limit");
	cJSON *result = history_summary_json(plan_summary(plan));
	struct change_page page = { cJSON_AddArrayToObject(result, "changes"),
				    limit ? MIN(limit, MOST_CHANGES) : DEFAULT_CHANGES, all };
	int more = plan_each_change(plan, add_change, &page);

	cJSON_AddBoolToObject(result, "truncated", more > 0);
	if (more >= 0)
		return result;
	fault_errno(work->fault, "cannot read the trash");
	cJSON_Delete(result);
	return NULL;
}

static cJSON *status(const struct tool_work *work, const cJSON *arguments)
{
	bool all = wire_flag(arguments, "all");
	struct history history;
	cJSON *result = NULL;

	if (history_open(&history, work, SPAN_RUN, all ? PLAN_ALL : 0) == 0)
		result = list_changes(work, history.plan, all);
	if (result) {
		struct change_page page = { cJSON_AddArrayToObject(result, "discarded"),
					    DEFAULT_CHANGES, all };

		discarded_each(work->settings, &history.named.span, history.plan,
			       &(struct discarded_visitor){ add_change, .context = &page });
	}
	history_close(&history);
	return result;
}

static cJSON *patch_json(const struct tool_work *work, struct plan *plan, struct patch *patch)
{
	cJSON *result = NULL;
	char *text = NULL;
	size_t length = 0;
	int status;

	patch->out = patch->base ? open_memstream(&text, &length) : NULL;
	if (!patch->out) {
		fault_errno(work->fault, "cannot compare the files");
		return NULL;
	}
	status = patch_write(patch, plan, work->fault);
	fclose(patch->out);
	if (status == 0) {
		char *end = length > LONGEST_PATCH ? memrchr(text, '\n', LONGEST_PATCH) : NULL;

		if (end)
			end[1] = '\0';
		result = cJSON_CreateObject();
		cJSON_AddStringToObject(result, "diff", text);
		cJSON_AddBoolToObject(result, "truncated", patch->truncated || end);
		json_add_count(result, "left_out", patch->outside + patch->unavailable);
	}
	free(text);
	return result;
}

static cJSON *diff(const struct tool_work *work, const cJSON *arguments)
{
	struct patch patch = { .form = wire_flag(arguments, "stat") ? PATCH_STAT : PATCH_READABLE,
			       .hides = fence_hides,
			       .context = work->settings,
			       .most_bytes = LONGEST_PATCH };
	struct history history;
	cJSON *result = NULL;
	char *base = NULL;

	if (history_open(&history, work, SPAN_RUN, PLAN_QUICK) == 0) {
		if (history.named.directory)
			patch.base = base = patch_find_base(history.named.directory);
		result = patch_json(work, history.plan, &patch);
	}
	free(base);
	history_close(&history);
	return result;
}

static cJSON *undo(const struct tool_work *work, const cJSON *arguments)
{
	enum span_kind kind = wire_flag(arguments, "whole_run") ? SPAN_RUN : SPAN_LATEST_STEP;
	struct recovery recovery = tools_recovery(work);
	struct history history;
	cJSON *result = NULL;

	if (!work->inside_run) {
		fault_set(
			work->fault, FAULT_DENIED,
			"history_undo reverses only the run that it is in, and this server is in none; use trash_restore, or ask the user to run `belay undo`");
		return NULL;
	}
	recovery.flags = wire_flag(arguments, "keep_new") ? PLAN_KEEP_NEW : 0;
	if (history_open(&history, work, kind, recovery.flags) < 0)
		result = NULL;
	else if (kind == SPAN_RUN && history.named.named)
		fault_set(work->fault, FAULT_USAGE, "give step, since or whole_run, but only one");
	else if (wire_flag(arguments, "dry_run"))
		result = list_changes(work, history.plan, true);
	else
		result = tools_undo(work, &recovery, history.plan);
	history_close(&history);
	return result;
}

// clang-format off
#define SPAN_FIELDS \
	MAY("step", STRING, "Only this step, by the id that history_status gives"), \
	MAY("since", STRING, "Only from this step on, or since a mark's label, or an age such as 10m"), \
	MAY("path", STRING, "Only what lies at or below this path")

#define CHANGE_MEMBERS FIELDS( \
	MUST("path", TEXT, "A local path or a remote URL"), \
	MUST("change", STRING, "removed, changed, moved, created, altered, repository or effect"), \
	MAY("to", STRING, "Where it was moved to"), \
	MUST("lost", FLAG, "Whether only belay's trash has the earlier bytes"), \
	MAY("obstacle", STRING, "Why an undo leaves it: changed_later, in_use, depends, not_kept, evicted or sandbox"), \
	MAY("reason", TEXT, "The same in words"), \
	MAY("note", TEXT, "What an undo does to a repository, or what an effect was"), \
	MUST("class", STRING, "work, routine or housekeeping"), \
	MUST("type", STRING, "file, folder, link or special"), \
	MUST("files", NUMBER, "How many it holds"), \
	MUST("size", NUMBER, "In bytes"), \
	MUST("step", STRING, "The id of the step that did it"), \
	MUST("command", TEXT, "What that step ran"), \
	MUST("time", STRING, "RFC 3339, in UTC"))

#define CHANGE_FIELDS \
	MAY("run", STRING, "Its id"), \
	MAY("steps", NUMBER, "How many changed something"), \
	MAY("lost", NUMBER, "Changes that took work which is now neither on disk nor in git"), \
	MAY("conflicts", NUMBER, "Changes that an undo would leave alone"), \
	MAY("unrecoverable", NUMBER, "Changes whose earlier state is not in the trash"), \
	LIST_OF("changes", "Conflicts first, then lost work, then the rest", CHANGE_MEMBERS), \
	MAY("truncated", FLAG, "Whether there are more changes: narrow it with path")

const struct own_tool tool_history_status = {
	{ "history_status", "See what this run has changed",
	  "Lists the net change that this run has made to files, with lost work first and the step that did each. Use it as soon as a command may have removed or overwritten something by mistake, and before history_undo.",
	  0,
	  FIELDS(SPAN_FIELDS,
		 MAY("all", FLAG, "Also build output, caches and programs' own state"),
		 MAY("limit", COUNT, "50 by default, 1000 at most")),
	  FIELDS(CHANGE_FIELDS,
		 LIST_OF("discarded", "Work that this run made and then threw away; history_undo with its step brings it back", CHANGE_MEMBERS)) },
	status,
};

const struct own_tool tool_history_diff = {
	{ "history_diff", "Review this run's changes",
	  "Gives a unified diff of what this run has changed in the project, whether or not the files are in git. Use it to review your work, or to read what a step overwrote.",
	  0,
	  FIELDS(SPAN_FIELDS, MAY("stat", FLAG, "Only a line for each file")),
	  FIELDS(MUST("diff", TEXT, "Paths are relative to the project"),
		 MUST("truncated", FLAG, "Whether it was cut at 100 KiB: narrow it with path"),
		 MUST("left_out", NUMBER, "Files outside the project, holding keys, or not kept")) },
	diff,
};

const struct own_tool tool_history_undo = {
	{ "history_undo", "Undo a step of this run",
	  "Puts files back as they were before a step of this run: by default the newest that changed work. Created files go to the trash. A path that has changed since is left alone, and the call then fails with CONFLICT once the rest is back; only the user can override that. Use it to mend your own mistake, and tell the user that you did.",
	  TRAIT_CHANGES | TRAIT_DESTROYS | TRAIT_CONNECTS,
	  FIELDS(SPAN_FIELDS,
		 MAY("whole_run", FLAG, "All that this run has done"),
		 MAY("keep_new", FLAG, "Leave the files that were created"),
		 MAY("dry_run", FLAG, "Only list the changes that would be undone")),
	  FIELDS(MAY("op", STRING, "Of this undo; give it as step to reverse it"),
		 MAY("restored", NUMBER, "Files brought back"),
		 MAY("moved", NUMBER, "Moves reversed"),
		 MAY("trashed", NUMBER, "Files that were created, or in the way"),
		 MAY("left_out", NUMBER, "Items that stay in the trash, being from a sandbox's own volume"),
		 MAY("irreversible", NUMBER, "Remote actions, such as a push, that are still in effect"),
		 CHANGE_FIELDS) },
	undo,
};
// clang-format on
