// SPDX-License-Identifier: MIT
// `belay trash delete` and `belay trash empty`: the only commands that destroy.
#include "cli/arguments.h"
#include "cli/commands/command.h"
#include "cli/output/json.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "common/shown.h"

#include <stdlib.h>

struct census {
	uint64_t count, disk, newest;
};

static void print_tally(const struct options *options, const struct deletion *tally,
			const char *noun)
{
	cJSON *object;

	if (!options->given[OPTION_JSON]) {
		printf("Deleted %s for good, freeing %s.\n", shown_count(tally->deleted, noun),
		       shown_size(tally->freed));
		return;
	}
	object = cJSON_CreateObject();
	json_add_count(object, "deleted", tally->deleted);
	json_add_count(object, "freed", tally->freed);
	json_print(object);
}

static int delete_one(const char *root, const char *word, struct deletion *deletion,
		      struct fault *fault)
{
	struct ids operations = { 0 };
	struct id id;
	int result = arguments_id(word, &id, fault) < 0
			     ? -1
			     : trash_list_operations(&operations, root, id, fault);

	for (size_t i = 0; i < operations.count && result == 0; i++)
		result = trash_delete(root, (struct id){ operations.items[i], id.number },
				      &terminal_observer, deletion, fault);
	free(operations.items);
	return result;
}

static enum status delete_named(struct context *context, const struct options *options)
{
	enum status status = context_require_outside(context, "trash delete");
	struct deletion deletion = { 0 };
	struct fault fault;

	if (status != STATUS_DONE)
		return status;
	for (char *const *word = options->operands; *word; word++)
		if (delete_one(context->settings.root, *word, &deletion, &fault) < 0)
			status = report_fault(&fault);
	if (deletion.deleted > 0 || options->given[OPTION_JSON])
		print_tally(options, &deletion, "item");
	return status;
}

static int count_operation(struct operation *operation, void *context)
{
	struct census *census = context;

	if (census->count++ == 0)
		census->newest = operation->id;
	census->disk += operation->summary.disk;
	return 0;
}

static void show_progress(size_t done, size_t total, void *context)
{
	(void)context;
	terminal_progress("Deleting", done, total);
}

static enum status empty(struct context *context, const struct options *options)
{
	const struct observer observer = { show_progress, .waiting = terminal_observer.waiting };
	enum status status = context_require_outside(context, "trash empty");
	const char *root = context->settings.root;
	struct deletion deletion = { 0 };
	struct census census = { 0 };
	struct fault fault;
	char question[128];
	int result;

	if (status != STATUS_DONE)
		return status;
	if (trash_each_operation(root, &(struct query){ 0 }, count_operation, &census, &fault) < 0)
		return report_fault(&fault);
	snprintf(question, sizeof(question), "Delete %s (%s) for good?",
		 shown_count(census.count, "operation"), shown_size(census.disk));
	if (census.count > 0)
		status = terminal_confirm(options, "trash empty", question);
	if (status != STATUS_DONE)
		return status;
	// What was kept after the question was asked stays.
	result = trash_empty(root, census.newest, &observer, &deletion, &fault);
	terminal_progress_end();
	if (result < 0)
		status = report_fault(&fault);
	print_tally(options, &deletion, "operation");
	return status;
}

const struct command belay_trash_delete = {
	.name = "trash delete",
	.synopsis = "ID... [--json]",
	.summary = "Delete an entry, an operation or a step from the trash, for good",
	.help = "  --json          the outcome as JSON\n"
		"\nRefused inside a run.\n"
		"\nExample:\n  belay trash delete hq3k1z0abc.2\n",
	// Naming the id is the confirmation, but a script that says --yes means no harm.
	.takes = TAKES(JSON) | TAKES(YES),
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.run = delete_named,
};

const struct command belay_trash_empty = {
	.name = "trash empty",
	.synopsis = "[--yes] [--json]",
	.summary = "Delete everything in the trash, for good",
	.help = "  --yes           do not ask\n"
		"  --json          the outcome as JSON\n"
		"\nRefused inside a run.\n"
		"\nExample:\n  belay trash empty\n",
	.takes = TAKES(YES) | TAKES(JSON),
	.run = empty,
};
