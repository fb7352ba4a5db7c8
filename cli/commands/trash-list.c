// SPDX-License-Identifier: MIT
#include "cli/arguments.h"
#include "cli/commands/command.h"
#include "cli/gc.h"
#include "cli/output/describe.h"
#include "cli/output/json.h"
#include "cli/span.h"
#include "common/shown.h"

#include <stdlib.h>

struct item_view {
	const char *root;
	bool all, json;
	char *path;
	size_t limit, shown;
};

static void print_item(const struct item_view *listing, const struct kept *kept)
{
	char id[KEPT_ID_SIZE];

	if (listing->json) {
		json_print_element(json_kept(kept), listing->shown);
		return;
	}
	printf("%-16s %s  %-12s", describe_id(id, kept->operation->id, kept->number),
	       shown_time(kept->entry.time), describe_kind(kept));
	describe_subject(kept);
	putchar('\n');
}

// Returns 1 when there is more than fits.
static int list_item(const struct kept *kept, void *context)
{
	struct item_view *listing = context;

	if (listing->shown == listing->limit)
		return 1;
	print_item(listing, kept);
	listing->shown++;
	return 0;
}

static int stop(const struct kept *kept, void *context)
{
	(void)kept, (void)context;
	return 1;
}

static bool hides_scratch(const struct item_view *listing)
{
	return !listing->all && !listing->json &&
	       trash_each_item(listing->root, &(struct query){ .path = listing->path }, stop, NULL,
			       &(struct fault){ 0 }) > 0;
}

static void warn_if_over_cap(const struct context *context)
{
	char words[GC_DESCRIPTION_SIZE];
	struct usage usage;

	if (gc_recent_usage(context, &usage) == 0 && usage_state(&usage) != USAGE_WITHIN)
		fprintf(stderr, "%s\n", gc_describe_usage(words, &usage));
}

static enum status list_trash(struct context *context, const struct options *options)
{
	struct item_view listing = { context->settings.root, options->given[OPTION_ALL],
				     .json = options->given[OPTION_JSON] };
	enum status status = arguments_limit("trash list", options, &listing.limit);
	struct fault fault;
	bool hidden;
	int result;

	if (status != STATUS_DONE)
		return status;
	if (options->operand_count > 0 &&
	    !(listing.path = span_resolve_path(context->settings.root, options->operands[0])))
		return report_errno(errno, "cannot resolve %s", shown(options->operands[0]));
	gc_recover_quickly(context);
	result = trash_each_item(listing.root,
				 &(struct query){ .path = listing.path, .notable = !listing.all },
				 list_item, &listing, &fault);
	hidden = result == 0 && listing.shown == 0 && hides_scratch(&listing);
	free(listing.path);
	if (result < 0)
		return report_fault(&fault);
	if (listing.json)
		json_end_array(listing.shown);
	fflush(stdout);
	if (result > 0)
		fprintf(stderr, "These are the newest %zu; --limit 0 lists the older ones too.\n",
			listing.shown);
	else if (listing.shown == 0 && !listing.json)
		fputs(hidden                   ? "The trash holds only scratch; --all lists it.\n"
		      : options->operand_count ? "The trash holds nothing from there.\n"
					       : "The trash is empty.\n",
		      stderr);
	warn_if_over_cap(context);
	return STATUS_DONE;
}

const struct command belay_trash_list = {
	.name = "trash list",
	.synopsis = "[--all] [--limit N] [--json] [PATH]",
	.summary = "List what the trash holds, newest first",
	.help = "  --all           scratch too, and with no limit\n"
		"  --limit N       at most N lines; 100 unless told, 0 for all\n"
		"  --json          as JSON, with no limit unless told\n"
		"  PATH            only what came from there\n"
		"\nExample:\n  belay trash list src\n",
	.takes = TAKES(ALL) | TAKES(LIMIT) | TAKES(JSON),
	.most_operands = 1,
	.run = list_trash,
};
