// SPDX-License-Identifier: MIT
#include "cli/arguments.h"
#include "cli/commands/command.h"
#include "cli/output/describe.h"
#include "cli/output/json.h"
#include "common/hash.h"
#include "common/map.h"
#include "common/resolve.h"
#include "common/shown.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// How often one command's writes to the same files are listed in a row.
#define MOST_REPEATS 3

// Writes by one command to the same files, which the lines just printed stand for.
struct streak {
	uint64_t run;
	char *command;
	struct map paths; // that the first of them touched
	size_t length;
};

struct log_view {
	const char *root;
	bool all, json, terminal;
	uint64_t run;
	char *path;
	size_t limit, shown;
	uint64_t heading; // the run of the line above
	struct streak streak;
	struct fault fault;
};

static void end_streak(struct streak *streak)
{
	if (streak->length > MOST_REPEATS)
		printf("%*s  and %zu more like it; --all lists them\n", ID_LENGTH, "",
		       streak->length - MOST_REPEATS);
	free(streak->command);
	map_clear(&streak->paths);
	*streak = (struct streak){ 0 };
}

// A database's logs come and go, and count as the database.
static uint64_t key_of(const char *path)
{
	return hash_bytes(HASH_START, path, database_path_length(path));
}

static bool adds_nothing(const struct streak *streak, const struct operation *operation)
{
	if (!streak->command || streak->run != operation->header.run ||
	    strcmp(streak->command, operation->header.command) != 0)
		return false;
	for (size_t i = 0; i < operation->count; i++) {
		const struct entry *entry = &operation->entries[i].entry;

		if (!(entry->flags & ENTRY_SCRATCH) &&
		    (entry->flags & ENTRY_TREE || !map_get(&streak->paths, key_of(entry->path))))
			return false;
	}
	return true;
}

// A database that a hundred processes write to would otherwise bury all else.
static bool is_repeat(struct streak *streak, const struct operation *operation)
{
	const struct summary *summary = &operation->summary;
	bool plain_write = operation->entries && summary->overwritten > 0 && summary->lost == 0;

	if (plain_write && adds_nothing(streak, operation))
		return ++streak->length > MOST_REPEATS;
	end_streak(streak);
	if (!plain_write)
		return false;
	*streak = (struct streak){ operation->header.run, strdup(operation->header.command),
				   .length = 1 };
	for (size_t i = 0; i < operation->count; i++)
		map_set(&streak->paths, key_of(operation->entries[i].entry.path), 1);
	return false;
}

// Runs are set apart only for the eye: a script gets one line for each operation.
static void print_heading(struct log_view *listing, uint64_t run)
{
	char id[ID_SIZE];

	if (run != listing->heading && listing->terminal)
		printf("%sRun %s, started %s\n", listing->shown ? "\n" : "", id_format(id, run),
		       shown_time(ID_TO_TIME(run)));
	listing->heading = run;
}

static int is_wanted(struct operation *operation, void *context)
{
	const struct log_view *listing = context;

	return operation_is_real(operation) &&
	       (!listing->path || operation_touches(listing->root, operation, listing->path));
}

static int list(struct operation *operation, void *context)
{
	struct log_view *listing = context;

	if (!is_wanted(operation, listing))
		return 0;
	if (!listing->all && !listing->json && is_repeat(&listing->streak, operation))
		return 0;
	if (listing->shown == listing->limit)
		return 1;
	if (listing->json) {
		json_print_element(json_operation(operation), listing->shown);
	} else {
		print_heading(listing, operation->header.run);
		describe_operation(operation);
	}
	listing->shown++;
	return 0;
}

static bool hides_scratch(struct log_view *listing)
{
	const struct query query = { listing->run, listing->path, .notable = false };

	return !listing->all &&
	       trash_each_operation(listing->root, &query, is_wanted, listing, &listing->fault) > 0;
}

static void print_footer(struct log_view *listing, bool cut)
{
	fflush(stdout);
	if (cut)
		fprintf(stderr, "These are the newest %zu; --limit 0 lists the older ones too.\n",
			listing->shown);
	else if (listing->shown == 0 && !listing->json && hides_scratch(listing))
		fputs("Only scratch was destroyed; --all lists it.\n", stderr);
	else if (listing->shown == 0 && !listing->json && listing->run && !listing->path)
		fputs("The trash has nothing from that run; `belay log` lists what it has.\n",
		      stderr);
	else if (listing->shown == 0 && !listing->json)
		fprintf(stderr, "Nothing has been destroyed%s.\n", listing->path ? " there" : "");
	if (listing->shown > 0 && !listing->json && listing->terminal)
		puts("\n`belay show ID` lists the files. `belay undo ID` or `belay undo --run ID` brings them back.");
}

static enum status print_log(struct context *context, const struct options *options)
{
	struct log_view listing = { context->settings.root, options->given[OPTION_ALL],
				    .json = options->given[OPTION_JSON],
				    .terminal = isatty(STDOUT_FILENO) };
	enum status status = arguments_limit("log", options, &listing.limit);
	int result;

	if (status == STATUS_DONE && options->given[OPTION_RUN])
		status = arguments_run(listing.root, "log", options->given[OPTION_RUN],
				       &listing.run);
	if (status != STATUS_DONE)
		return status;
	if (options->operand_count > 0 && !(listing.path = resolve_name(options->operands[0])))
		return report_errno(errno, "cannot resolve %s", shown(options->operands[0]));
	result = trash_each_operation(
		listing.root, &(struct query){ listing.run, listing.path, .notable = !listing.all },
		list, &listing, &listing.fault);
	end_streak(&listing.streak);
	if (result < 0) {
		status = report_fault(&listing.fault);
	} else {
		if (listing.json)
			json_end_array(listing.shown);
		print_footer(&listing, result > 0);
	}
	free(listing.path);
	return status;
}

const struct command belay_log = {
	.name = "log",
	.synopsis = "[--run ID|last] [--all] [--limit N] [--json] [PATH]",
	.summary = "List what was destroyed, newest first, a line for each operation",
	.help = "  --run ID|last   only that run\n"
		"  --all           scratch too, such as node_modules and *.o, and with no limit\n"
		"  --limit N       at most N lines; 100 unless told, 0 for all\n"
		"  --json          as JSON, with no limit unless told\n"
		"  PATH            only what happened at or below it\n"
		"\nExample:\n  belay log --run last src\n",
	.takes = TAKES(RUN) | TAKES(ALL) | TAKES(LIMIT) | TAKES(JSON),
	.most_operands = 1,
	.run = print_log,
};
