// SPDX-License-Identifier: MIT
#include "backends/trash/undo/restore.h"
#include "cli/arguments.h"
#include "cli/commands/command.h"
#include "cli/output/describe.h"
#include "cli/output/json.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "cli/remote-undo.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"

#include <stdlib.h>

#define VERSIONS_SHOWN 10

struct request {
	const char *root;
	char *path;
	char *to;
	struct candidate *candidates;
	size_t count;
	size_t chosen;
	bool alone; // the user chose the version, so no other fills in for it
};

static enum status find_candidates(struct request *request, uint64_t op)
{
	struct candidate *found;
	size_t count;

	if (restore_candidates(request->root, request->path, op, &found, &count) < 0)
		return report_errno(errno, "cannot read the trash at %s", shown(request->root));
	free(request->candidates);
	request->candidates = found;
	request->count = count;
	return STATUS_DONE;
}

static enum status choose(struct request *request, const struct id *id, const char *word)
{
	request->alone = true;
	for (; request->chosen < request->count; request->chosen++) {
		const struct candidate *candidate = &request->candidates[request->chosen];

		if (candidate->op == id->op && (!id->number || candidate->number == id->number))
			return STATUS_DONE;
	}
	return report(
		"NOT_FOUND",
		"%s holds no version of %s, or it has been restored already; see `belay trash list`",
		shown(word), terminal_path(request->path));
}

static enum status find_by_id(struct request *request, const char *word)
{
	struct operation *operation;
	struct id id;
	enum status status = arguments_operation(request->root, word, &id, &operation);

	if (status != STATUS_DONE)
		return status;
	free(request->path);
	request->path = strdup(id.number ? operation->entries[id.number - 1].entry.path
					 : operation->summary.path);
	operation_free(operation);
	if (!request->path)
		return report_errno(errno, "cannot restore");
	status = find_candidates(request, id.op);
	return status == STATUS_DONE ? choose(request, &id, word) : status;
}

// A file may be named like an id, so a path that the trash knows comes first.
static enum status find(struct request *request, const char *word, const char *from)
{
	enum status status;
	struct id id;

	request->path = resolve_name(word);
	if (!request->path)
		return report_errno(errno, "cannot resolve %s", shown(word));
	status = find_candidates(request, 0);
	if (status != STATUS_DONE)
		return status;
	if (request->count == 0 && !from && arguments_parse_id(word, &id) &&
	    id.op <= TIME_TO_ID(INT64_MAX) && ID_TO_TIME(id.op) <= sys_now())
		return find_by_id(request, word);
	if (request->count == 0)
		return report(
			"NOT_FOUND",
			"the trash has no version of %s; `belay trash list` shows what it has",
			terminal_path(request->path));
	if (!from)
		return STATUS_DONE;
	if (!arguments_parse_id(from, &id))
		return report_usage("trash restore", "--from takes an id, not %s", shown(from));
	return choose(request, &id, from);
}

// As with cp, a folder that exists is somewhere to put it.
static enum status find_target(struct request *request, const char *word)
{
	char *folder = resolve(word, NULL);
	struct statx status;
	bool inside = folder && (text_ends_with(word, "/") ||
				 (path_stat(folder, &status) == 0 && S_ISDIR(status.stx_mode)));

	if (!inside)
		request->to = resolve_name(word);
	else if (asprintf(&request->to, "%s/%s", folder[1] ? folder : "",
			  *path_name(request->path) ? path_name(request->path) : "restored") < 0)
		request->to = NULL;
	free(folder);
	if (!request->to)
		return report_errno(errno, "cannot resolve %s", shown(word));
	if (path_stat(request->to, &status) == 0)
		return report("EXISTS", "%s exists; give --to a name that is free",
			      terminal_path(request->to));
	return STATUS_DONE;
}

static void print_other_versions(const struct request *request)
{
	size_t listed = 0;

	for (size_t i = 0; i < request->count; i++) {
		const struct candidate *other = &request->candidates[i];
		char id[KEPT_ID_SIZE];

		if (i == request->chosen || (other->number == 0 && !request->alone) ||
		    listed++ >= VERSIONS_SHOWN)
			continue;
		if (listed == 1)
			printf("\n%s versions; add --from ID to restore one:\n",
			       request->chosen ? "Other" : "Older");
		printf("  %-16s %s  %s\n", describe_id(id, other->op, other->number),
		       shown_time(other->time),
		       S_ISREG(other->mode) ? shown_size(other->size) : describe_type(other->mode));
	}
	if (listed > VERSIONS_SHOWN)
		printf("  and %zu more; `belay log PATH` lists them\n", listed - VERSIONS_SHOWN);
}

static void print_as_json(const struct request *request, const struct repair_totals *totals)
{
	cJSON *object = json_totals(totals),
	      *versions = cJSON_AddArrayToObject(object, "other_versions");

	json_add_name(object, "path", request->to ? request->to : request->path);
	for (size_t i = 0; i < request->count; i++) {
		const struct candidate *other = &request->candidates[i];
		cJSON *version = i == request->chosen ? NULL : cJSON_CreateObject();

		if (!version)
			continue;
		json_add_id(version, "id", other->op, other->number);
		json_add_time(version, "time", other->time);
		cJSON_AddStringToObject(version, "type", describe_type(other->mode));
		json_add_count(version, "size", other->size);
		cJSON_AddItemToArray(versions, version);
	}
	json_print(object);
}

// The newest version of each remote file at or below the path, from the chosen operation.
static enum status restore_remote(const struct context *context, const struct options *options,
				  const struct request *request, struct repair_totals *totals)
{
	const struct candidate *chosen = &request->candidates[request->chosen];
	struct operation *operation = operation_load(request->root, chosen->op);
	struct kept **steps = NULL;
	enum status status;
	size_t count = 0;

	if (operation)
		steps = remote_undo_choose(operation, request->path, chosen->number, chosen->mode,
					   &count);
	status = steps ? remote_undo_at_terminal(context, options, steps, count, totals)
		       : report_errno(errno, "cannot restore %s", shown(request->path));
	free(steps);
	operation_free(operation);
	return status;
}

static enum status restore_one(const struct context *context, const struct options *options,
			       struct request *request, const char *word)
{
	enum status status = find(request, word, options->given[OPTION_FROM]);
	struct repair_totals totals = { 0 };
	const struct candidate *chosen;

	if (status == STATUS_DONE && options->given[OPTION_TO])
		status = find_target(request, options->given[OPTION_TO]);
	if (status != STATUS_DONE || !request->candidates)
		return status;
	chosen = &request->candidates[request->chosen];
	if (chosen->astray && !request->to)
		return report_usage(
			"trash restore",
			"%s was on a sandbox's own volume; say where it is to go with --to",
			terminal_path(request->path));
	if (resolve_is_url(request->path) && !request->to)
		status = restore_remote(context, options, request, &totals);
	else if (restore(&context->settings, request->path, chosen,
			 request->alone ? 1 : request->count, request->to, &terminal_observer,
			 &totals) < 0)
		status = report_errno(errno, "cannot restore %s", terminal_path(request->path));
	terminal_progress_end();
	if (options->given[OPTION_JSON]) {
		print_as_json(request, &totals);
	} else if (status == STATUS_DONE && (request->to || !resolve_is_url(request->path))) {
		printf("%s, as of %s\n", terminal_path(request->to ? request->to : request->path),
		       shown_time(chosen->time));
		describe_totals(&totals);
		print_other_versions(request);
	}
	return totals.problems ? STATUS_FAILED : status;
}

static enum status restore_all(struct context *context, const struct options *options)
{
	enum status status = STATUS_DONE;
	int lock = terminal_lock(context->settings.root);

	if (lock < 0)
		return STATUS_FAILED;
	for (char *const *word = options->operands; *word; word++) {
		struct request request = { .root = context->settings.root };
		enum status outcome = restore_one(context, options, &request, *word);

		status = outcome == STATUS_DONE ? status : outcome;
		free(request.path);
		free(request.to);
		free(request.candidates);
	}
	sys_close(lock);
	return status;
}

const struct command belay_trash_restore = {
	.name = "trash restore",
	.synopsis = "PATH|ID... [--from ID] [--to PATH] [--json]",
	.summary = "Bring back one file or folder, even out of a removed tree",
	.help = "  PATH            its newest version; the older ones are listed\n"
		"  ID              an entry or an operation, from `belay trash list` or `belay log`\n"
		"  --from ID       that version of PATH\n"
		"  --to PATH       put a copy there, and leave the trash as it is\n"
		"  --json          the outcome as JSON\n"
		"\nWhatever is in the way goes to the trash.\n"
		"\nExample:\n  belay trash restore src/main.c --to main.old.c\n",
	// It never asks, but a script that says --yes means no harm.
	.takes = TAKES(FROM) | TAKES(TO) | TAKES(JSON) | TAKES(YES),
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.run = restore_all,
};
