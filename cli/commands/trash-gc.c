// SPDX-License-Identifier: MIT
#include "backends/trash/gc/schedule.h"
#include "backends/trash/journal/blob.h"
#include "cli/commands/command.h"
#include "cli/gc.h"
#include "cli/output/json.h"
#include "cli/output/terminal.h"
#include "common/shown.h"

#define MOST_LINES 100

struct tally {
	bool dry_run;
	cJSON *evicted, *waiting; // NULL without --json
	uint64_t count, freed, compacted;
	enum status status;
};

static void add_json(cJSON *array, const struct operation *operation, const struct holding *holding,
		     int cause)
{
	cJSON *object = json_operation(operation);

	cJSON_AddStringToObject(object, "reason", retention_plan_fate_name(holding->fate));
	json_add_count(object, "cost", holding->cost);
	if (cause)
		cJSON_AddStringToObject(object, "code",
					cause == EAGAIN ? "BUSY" : report_code(cause));
	cJSON_AddItemToArray(array, object);
}

static void print_line(const struct operation *operation, const struct holding *holding)
{
	char id[ID_SIZE];

	printf("%s  %s  %10s  %-14s  %s%s\n", id_format(id, operation->id),
	       shown_time(holding->time), shown_size(holding->cost),
	       retention_plan_fate_name(holding->fate), terminal_path(operation->summary.path),
	       holding->scratch ? " (scratch)" : "");
}

static void tell_of_failure(struct tally *tally, const struct operation *operation,
			    const struct holding *holding, int cause)
{
	char id[ID_SIZE];

	id_format(id, operation->id);
	if (tally->waiting)
		add_json(tally->waiting, operation, holding, cause);
	if (cause != BLOB_UNMOUNTED && cause != EAGAIN)
		tally->status = report_errno(cause, "cannot evict %s", id);
	else if (!tally->waiting)
		printf("%s  waits: %s\n", id,
		       cause == EAGAIN ? "its process is still adding to it"
				       : "its volume is not mounted");
}

static void tell(const struct operation *operation, const struct holding *holding, int cause,
		 void *context)
{
	struct tally *tally = context;

	if (cause) {
		tell_of_failure(tally, operation, holding, cause);
		return;
	}
	if (holding->fate == FATE_SPENT) {
		tally->compacted++;
		return;
	}
	tally->count++;
	tally->freed += holding->cost;
	if (tally->evicted)
		add_json(tally->evicted, operation, holding, 0);
	else if (tally->count <= MOST_LINES)
		print_line(operation, holding);
}

static void print_json(cJSON *object, const struct tally *tally, const struct usage *usage)
{
	cJSON *after = cJSON_AddObjectToObject(object, "usage");

	cJSON_AddBoolToObject(object, "dry_run", tally->dry_run);
	json_add_count(object, "freed", tally->freed);
	json_add_count(object, "compacted", tally->compacted);
	json_add_count(after, "total", usage->total);
	json_add_count(after, "cap", usage->cap);
	json_add_count(after, "scratch", usage->scratch);
	json_add_count(after, "young", usage->young);
	json_add_count(after, "away", usage->away);
	cJSON_AddStringToObject(after, "state", usage_state_name(usage_state(usage)));
	json_print(object);
}

static void print_totals(const struct tally *tally, const struct usage *usage)
{
	char words[UPKEEP_WORDS_SIZE];

	if (tally->count > MOST_LINES)
		printf("and %s; --json lists them all\n",
		       shown_count(tally->count - MOST_LINES, "more operation"));
	if (tally->count == 0)
		puts("Nothing to evict.");
	else
		printf("%s %s, freeing %s.\n", tally->dry_run ? "Would evict" : "Evicted",
		       shown_count(tally->count, "operation"), shown_size(tally->freed));
	if (tally->compacted > 0)
		printf("%s %s with nothing left to undo.\n",
		       tally->dry_run ? "Would drop" : "Dropped",
		       shown_count(tally->compacted, "journal"));
	printf("%s%s\n", tally->dry_run && tally->count > 0 ? "After that: " : "",
	       upkeep_words(words, usage));
}

static enum status collect(struct context *context, const struct options *options)
{
	cJSON *object = options->given[OPTION_JSON] ? cJSON_CreateObject() : NULL;
	struct tally tally = { options->given[OPTION_DRY_RUN],
			       cJSON_AddArrayToObject(object, "evicted"),
			       .waiting = cJSON_AddArrayToObject(object, "waiting") };
	struct retention retention = { context->settings.root, upkeep_limits(context->config),
				       tally.dry_run, tell, .context = &tally };

	if (!tally.dry_run && !upkeep_is_trusted(context)) {
		cJSON_Delete(object);
		return report(
			"DENIED",
			"inside a run, `belay trash gc` needs the run's own settings, files and clock, and one of them differs here; the user can do it from a shell that belay does not guard");
	}
	if ((tally.dry_run ? retention_collect(&retention) : schedule_pass(&retention, 0)) < 0) {
		tally.status =
			report_errno(errno, "cannot read the trash at %s", shown(retention.root));
		cJSON_Delete(object);
	} else if (object) {
		print_json(object, &tally, &retention.usage);
	} else {
		print_totals(&tally, &retention.usage);
	}
	return tally.status;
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
	.run = collect,
};
