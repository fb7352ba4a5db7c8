// SPDX-License-Identifier: MIT
#include "cli/arguments.h"
#include "cli/commands/command.h"
#include "cli/output/describe.h"
#include "cli/output/json.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "cli/span.h"
#include "common/array.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"

#include <stdlib.h>

#define VERSIONS_SHOWN 10

static int choose(struct restore_batch *batch, struct versions *versions, const char *root,
		  const char *word, struct id from, struct fault *fault)
{
	char *path = span_resolve_path(root, word);
	struct id id;
	int result;

	if (!path) {
		fault_errno(fault, "cannot resolve %s", shown(word));
		return -1;
	}
	result = trash_choose_in(batch, versions, root, path, from, fault);
	free(path);
	// A file may be named like an id, so a path that the trash knows comes first.
	if (result == 0 || fault->code != FAULT_NOT_FOUND || from.op ||
	    !arguments_parse_id(word, &id) || id.op > TIME_TO_ID(sys_now()))
		return result;
	trash_versions_clear(versions);
	return trash_choose(versions, root, NULL, id, fault);
}

// As with cp, a directory that exists is somewhere to put it. Returns a path to be freed.
static char *find_target(const char *word, const char *path)
{
	char *directory = resolve(word, NULL), *to;
	struct statx status;
	bool inside =
		directory && (text_ends_with(word, "/") ||
			      (path_stat(directory, &status) == 0 && S_ISDIR(status.stx_mode)));

	if (!inside)
		to = resolve_name(word);
	else if (asprintf(&to, "%s/%s", directory[1] ? directory : "",
			  *path_name(path) ? path_name(path) : "restored") < 0)
		to = NULL;
	free(directory);
	return to;
}

static void print_other_versions(const struct versions *versions)
{
	size_t listed = 0;

	for (size_t i = 0; i < versions->count; i++) {
		const struct version *other = &versions->items[i];
		char id[KEPT_ID_SIZE];

		if (i == versions->chosen || (other->number == 0 && !versions->exact) ||
		    listed++ >= VERSIONS_SHOWN)
			continue;
		if (listed == 1)
			printf("\n%s versions; add --from ID to restore one:\n",
			       versions->chosen ? "Other" : "Older");
		printf("  %-16s %s  %s\n", describe_id(id, other->op, other->number),
		       shown_time(other->time),
		       S_ISREG(other->mode) ? shown_size(other->size) : describe_type(other->mode));
	}
	if (listed > VERSIONS_SHOWN)
		printf("  and %zu more; `belay log PATH` lists them\n", listed - VERSIONS_SHOWN);
}

static void print_as_json(const struct versions *versions, const char *to,
			  const struct outcome *totals)
{
	cJSON *object = json_totals(totals),
	      *others = cJSON_AddArrayToObject(object, "other_versions");

	json_add_name(object, "path", to ? to : versions->path);
	for (size_t i = 0; i < versions->count; i++) {
		const struct version *other = &versions->items[i];
		cJSON *version = i == versions->chosen ? NULL : cJSON_CreateObject();

		if (!version)
			continue;
		json_add_id(version, "id", other->op, other->number);
		json_add_time(version, "time", other->time);
		cJSON_AddStringToObject(version, "type", describe_type(other->mode));
		json_add_count(version, "size", other->size);
		cJSON_AddItemToArray(others, version);
	}
	json_print(object);
}

static enum status restore_one(const struct context *context, const struct options *options,
			       const struct versions *versions)
{
	const char *word = options->given[OPTION_TO];
	char *to = word ? find_target(word, versions->path) : NULL;
	struct recovery recovery = terminal_recovery(&context->settings);
	enum status status;
	int result;

	if (word && !to)
		return report_errno(errno, "cannot resolve %s", shown(word));
	result = recover_version(&recovery, versions, to);
	status = terminal_recovery_end(&recovery, result);
	if (options->given[OPTION_JSON]) {
		print_as_json(versions, to, &recovery.outcome);
	} else if (result == 0) {
		printf("%s, as of %s\n", terminal_path(to ? to : versions->path),
		       shown_time(versions->items[versions->chosen].time));
		describe_totals(&recovery.outcome, true);
		print_other_versions(versions);
	}
	free(to);
	return status;
}

// Returns those of the words that can be resolved, in an array to be freed with its paths.
static char **resolve_all(char *const *words, size_t *count)
{
	char **paths = NULL;
	size_t found = 0;

	for (; *words; words++) {
		char *path = resolve_name(*words), **slot = path ? ARRAY_PUSH(paths, found) : NULL;

		if (slot)
			*slot = path;
		else
			free(path);
	}
	*count = found;
	return paths;
}

static enum status restore_all(struct context *context, const struct options *options)
{
	const char *from_word = options->given[OPTION_FROM];
	enum status status = STATUS_DONE, latest;
	struct id from = { 0 };
	struct restore_batch *batch;
	struct fault fault;
	size_t count;
	char **paths;

	if (from_word && !arguments_parse_id(from_word, &from))
		return report_usage("trash restore", "--from takes an id, not %s",
				    shown(from_word));
	paths = resolve_all(options->operands, &count);
	batch = trash_batch_new(context->settings.root, paths, count);
	for (char *const *word = options->operands; *word; word++) {
		struct versions versions = { 0 };

		if (choose(batch, &versions, context->settings.root, *word, from, &fault) < 0)
			latest = report_fault(&fault);
		else
			latest = restore_one(context, options, &versions);
		if (latest != STATUS_DONE)
			status = latest;
		trash_versions_clear(&versions);
	}
	trash_batch_free(batch);
	while (count > 0)
		free(paths[--count]);
	free(paths);
	return status;
}

const struct command belay_trash_restore = {
	.name = "trash restore",
	.synopsis = "PATH|ID... [--from ID] [--to PATH] [--json]",
	.summary = "Bring back one file or folder, even out of a removed tree",
	.help = "  PATH            its newest version; the older ones are listed\n"
		"  ID              an entry from `belay trash list`, an operation, or a step of one process\n"
		"  --from ID       that version of PATH; of a step, the one from before it\n"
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
