// SPDX-License-Identifier: MIT
#include "backends/trash/gc/auto.h"
#include "backends/trash/journal/blob.h"
#include "cli/commands/command.h"
#include "cli/gc.h"
#include "cli/output/json.h"
#include "cli/output/terminal.h"
#include "common/shown.h"

#define MOST_LINES 100

struct gc_totals {
	bool dry_run;
	cJSON *evicted, *waiting; // NULL without --json
	uint64_t count, freed, compacted;
	enum status status;
};

static void add_json(cJSON *array, const struct operation *operation, const struct gc_item *item,
		     int cause)
{
	cJSON *object = json_operation(operation);

	cJSON_AddStringToObject(object, "reason", gc_reason_name(item->reason));
	json_add_count(object, "cost", item->due);
	if (cause)
		cJSON_AddStringToObject(object, "code",
					cause == EAGAIN ? "BUSY"
							: fault_name(fault_code_of(cause)));
	cJSON_AddItemToArray(array, object);
}

static void print_line(const struct operation *operation, const struct gc_item *item)
{
	char id[ID_SIZE];

	printf("%s  %s  %10s  %-14s  %s%s\n", id_format(id, operation->id), shown_time(item->time),
	       shown_size(item->due), gc_reason_name(item->reason),
	       terminal_path(operation->summary.path), item->scratch ? " (scratch)" : "");
}

static void report_failure(struct gc_totals *totals, const struct operation *operation,
			   const struct gc_item *item, int cause)
{
	char id[ID_SIZE];

	id_format(id, operation->id);
	if (totals->waiting)
		add_json(totals->waiting, operation, item, cause);
	if (cause != BLOB_UNMOUNTED && cause != EAGAIN)
		totals->status = report_errno(cause, "cannot evict %s", id);
	else if (!totals->waiting)
		printf("%s  waits: %s\n", id,
		       cause == EAGAIN ? "its process is still adding to it"
				       : "its volume is not mounted");
}

static void on_item(const struct operation *operation, const struct gc_item *item, int cause,
		    void *context)
{
	struct gc_totals *totals = context;

	if (cause) {
		report_failure(totals, operation, item, cause);
		return;
	}
	if (item->reason == GC_SPENT) {
		totals->compacted++;
		return;
	}
	totals->count++;
	totals->freed += item->due;
	if (totals->evicted)
		add_json(totals->evicted, operation, item, 0);
	else if (totals->count <= MOST_LINES)
		print_line(operation, item);
}

static void print_json(cJSON *object, const struct gc_totals *totals, const struct usage *usage)
{
	cJSON *after = cJSON_AddObjectToObject(object, "usage");

	cJSON_AddBoolToObject(object, "dry_run", totals->dry_run);
	json_add_count(object, "freed", totals->freed);
	json_add_count(object, "compacted", totals->compacted);
	json_add_count(after, "total", usage->total);
	json_add_count(after, "cap", usage->cap);
	json_add_count(after, "scratch", usage->scratch);
	json_add_count(after, "young", usage->young);
	json_add_count(after, "away", usage->away);
	cJSON_AddStringToObject(after, "state", usage_state_name(usage_state(usage)));
	json_print(object);
}

static void print_totals(const struct gc_totals *totals, const struct usage *usage)
{
	char words[GC_DESCRIPTION_SIZE];

	if (totals->count > MOST_LINES)
		printf("and %s; --json lists them all\n",
		       shown_count(totals->count - MOST_LINES, "more operation"));
	if (totals->count == 0)
		puts("Nothing to evict.");
	else
		printf("%s %s, freeing %s.\n", totals->dry_run ? "Would evict" : "Evicted",
		       shown_count(totals->count, "operation"), shown_size(totals->freed));
	if (totals->compacted > 0)
		printf("%s %s with nothing left to undo.\n",
		       totals->dry_run ? "Would drop" : "Dropped",
		       shown_count(totals->compacted, "journal"));
	printf("%s%s\n", totals->dry_run && totals->count > 0 ? "After that: " : "",
	       gc_describe_usage(words, usage));
}

static enum status run_gc(struct context *context, const struct options *options)
{
	cJSON *object = options->given[OPTION_JSON] ? cJSON_CreateObject() : NULL;
	struct gc_totals totals = { options->given[OPTION_DRY_RUN],
				    cJSON_AddArrayToObject(object, "evicted"),
				    .waiting = cJSON_AddArrayToObject(object, "waiting") };
	struct gc gc = { context->settings.root, gc_limits_of(context->config), totals.dry_run,
			 on_item, .context = &totals };

	gc.demand = gc_demand_from_environment();
	if (!totals.dry_run && !gc_is_trusted(context)) {
		cJSON_Delete(object);
		return report(
			FAULT_DENIED,
			"inside a run, `belay trash gc` needs the run's own settings, files and clock, and one of them differs here; the user can do it from a shell that belay does not guard");
	}
	if (gc_run_exclusive(&gc, 0) < 0) {
		totals.status = report_errno(errno, "cannot read the trash at %s", shown(gc.root));
		cJSON_Delete(object);
	} else if (object) {
		print_json(object, &totals, &gc.usage);
	} else {
		print_totals(&totals, &gc.usage);
	}
	return totals.status;
}

const struct command belay_trash_gc = {
	.name = "trash gc",
	.synopsis = "[--dry-run] [--json]",
	.summary = "Evict now what the limits in belay.ini no longer allow",
	.help = "  --dry-run       list what would go, and stop\n"
		"  --json          the outcome as JSON\n"
		"\nbelay does this by itself, during and after each run.\n"
		"\nExample:\n  belay trash gc --dry-run\n",
	// The limits are the confirmation, but a script that says --yes means no harm.
	.takes = TAKES(DRY_RUN) | TAKES(JSON) | TAKES(YES),
	.run = run_gc,
};
