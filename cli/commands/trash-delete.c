// SPDX-License-Identifier: MIT
// `belay trash delete` and `belay trash empty`: the only commands that destroy.
#include "backends/trash/gc/evict.h"
#include "backends/trash/journal/catalog.h"
#include "cli/arguments.h"
#include "cli/commands/command.h"
#include "cli/output/describe.h"
#include "cli/output/json.h"
#include "cli/output/terminal.h"
#include "common/shown.h"

struct tally {
	const char *root;
	uint64_t count;
	uint64_t disk;
	uint64_t newest; // what is kept after the question was asked is not the user's to delete
	uint64_t total;
	enum status status;
};

static void print_tally(const struct options *options, const struct tally *tally, const char *noun)
{
	cJSON *object;

	if (!options->given[OPTION_JSON]) {
		printf("Deleted %s for good, freeing %s.\n", shown_count(tally->count, noun),
		       shown_size(tally->disk));
		return;
	}
	object = cJSON_CreateObject();
	json_add_count(object, "deleted", tally->count);
	json_add_count(object, "freed", tally->disk);
	json_print(object);
}

static uint64_t disk_left(const char *root, uint64_t op)
{
	struct operation *operation = operation_peek(root, op);
	uint64_t disk = operation ? operation->summary.disk : 0;

	operation_free(operation);
	return disk;
}

static enum status delete_one(struct tally *tally, const char *word)
{
	struct operation *operation;
	struct id id;
	enum status status = arguments_operation(tally->root, word, &id, &operation);
	const struct kept *kept;

	if (status != STATUS_DONE)
		return status;
	kept = id.number ? &operation->entries[id.number - 1] : NULL;
	if (kept && !kept_is_content(kept)) {
		status = report(
			"NOT_FOUND",
			"the trash holds nothing for %s; `belay trash list` shows what it has",
			shown(word));
	} else if ((kept ? evict_entry(tally->root, operation, kept)
			 : evict_operation(tally->root, id.op, operation->length)) < 0) {
		status = report_errno(errno, "cannot delete %s", shown(word));
	} else {
		tally->count++;
		tally->disk += operation->summary.disk - disk_left(tally->root, id.op);
	}
	operation_free(operation);
	return status;
}

static enum status delete_named(struct context *context, const struct options *options)
{
	struct tally tally = { context->settings.root,
			       .status = context_require_outside(context, "trash delete") };
	int lock;

	if (tally.status != STATUS_DONE)
		return tally.status;
	lock = terminal_lock(tally.root);
	if (lock < 0)
		return STATUS_FAILED;
	for (char *const *word = options->operands; *word; word++)
		if (delete_one(&tally, *word) != STATUS_DONE)
			tally.status = STATUS_FAILED;
	sys_close(lock);
	if (tally.count > 0 || options->given[OPTION_JSON])
		print_tally(options, &tally, "item");
	return tally.status;
}

static int count_operation(struct operation *operation, void *context)
{
	struct tally *tally = context;

	tally->total++;
	tally->disk += operation->summary.disk;
	if (operation->id > tally->newest)
		tally->newest = operation->id;
	return 0;
}

static int delete_operation(struct operation *operation, void *context)
{
	struct tally *tally = context;
	char id[ID_SIZE];

	terminal_progress("Deleting", tally->count, tally->total);
	if (evict_operation(tally->root, operation->id, operation->length) == 0) {
		tally->count++;
		tally->disk += operation->summary.disk;
	} else {
		int cause = errno;

		terminal_progress_end();
		tally->status =
			report_errno(cause, "cannot delete %s", id_format(id, operation->id));
	}
	return 0;
}

static enum status empty(struct context *context, const struct options *options)
{
	struct tally tally = { context->settings.root,
			       .status = context_require_outside(context, "trash empty") };
	char question[128];
	int lock;

	if (tally.status != STATUS_DONE)
		return tally.status;
	if (catalog_each(tally.root, 0, UINT64_MAX, count_operation, &tally) < 0)
		return report_errno(errno, "cannot read the trash at %s", shown(tally.root));
	snprintf(question, sizeof(question), "Delete %s (%s) for good?",
		 shown_count(tally.total, "operation"), shown_size(tally.disk));
	if (tally.total > 0)
		tally.status = terminal_confirm(options, "trash empty", question);
	if (tally.status != STATUS_DONE)
		return tally.status;
	lock = terminal_lock(tally.root);
	if (lock < 0)
		return STATUS_FAILED;
	tally.disk = 0;
	if (evict_leftovers(tally.root) < 0 ||
	    catalog_each(tally.root, 0, tally.newest, delete_operation, &tally) < 0)
		tally.status =
			report_errno(errno, "cannot read the trash at %s", shown(tally.root));
	terminal_progress_end();
	sys_close(lock);
	print_tally(options, &tally, "operation");
	return tally.status;
}

const struct command belay_trash_delete = {
	.name = "trash delete",
	.synopsis = "ID... [--json]",
	.summary = "Delete an entry or an operation from the trash, for good",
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
