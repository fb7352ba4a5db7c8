// SPDX-License-Identifier: MIT
#include "cli/commands/command.h"
#include "cli/output/patch.h"
#include "cli/output/terminal.h"
#include "cli/span.h"
#include "common/path.h"
#include "common/shown.h"

#include <stdlib.h>
#include <unistd.h>

static int is_within_base(const struct change *change, void *context)
{
	const struct patch *patch = context;

	return (change->class == CLASS_WORK || patch->all) &&
	       (path_within(change->path, patch->base) || path_within(patch->base, change->path) ||
		(change->moved_to && path_within(change->moved_to, patch->base)));
}

static enum status report_omissions(const struct patch *patch)
{
	fflush(stdout);
	if (patch->outside > 0)
		fprintf(stderr, "Left out: %s outside %s. `belay status` names them.\n",
			shown_count(patch->outside, "file"), terminal_path(patch->base));
	if (patch->unavailable > 0)
		return report(
			FAULT_NOT_KEPT,
			"the patch lacks %s of which a version is not in the trash; `belay status` names them",
			shown_count(patch->unavailable, "file"));
	if (patch->too_large > 0)
		return report(
			FAULT_TOO_LARGE,
			"the patch lacks %s of over %d MiB; `belay diff --stat` names them, and `belay undo` reverts them",
			shown_count(patch->too_large, "file"), PATCH_LARGEST_MIB);
	if (patch->files == 0 && patch->outside == 0 && isatty(STDOUT_FILENO))
		fputs(patch->all ? "No file differs.\n"
				 : "No file differs; --all adds build output and the like.\n",
		      stderr);
	return STATUS_DONE;
}

enum status diff_print(struct plan *plan, enum patch_form form, bool all, FILE *out)
{
	char *here = realpath(".", NULL), *base = patch_find_base(here ? here : "/");
	struct patch patch = { out, form, base, .all = all };
	struct fault fault;
	enum status status;

	// From somewhere unrelated, paths begin at the root.
	if (!base || plan_each_change(plan, is_within_base, &patch) <= 0)
		patch.base = "/";
	if (patch_write(&patch, plan, &fault) < 0)
		status = report_fault(&fault);
	else
		status = report_omissions(&patch);
	free(base);
	free(here);
	return status;
}

static enum status run_diff(struct context *context, const struct options *options)
{
	enum patch_form form = isatty(STDOUT_FILENO) ? PATCH_READABLE : PATCH_EXACT;
	struct named_span named = { .span.kind = SPAN_RUN };
	bool all = options->given[OPTION_ALL];
	struct plan *plan = NULL;
	struct fault fault;
	enum status status;

	if (span_parse(&named, context->settings.root, options, &fault) == 0)
		plan = span_plan(&named, &context->settings, PLAN_QUICK | (all ? PLAN_ALL : 0),
				 &fault);
	if (plan) {
		status = diff_print(plan, options->given[OPTION_STAT] ? PATCH_STAT : form, all,
				    stdout);
		span_note_passed_over(&plan_summary(plan)->selection);
	} else {
		status = span_report("diff", &fault);
	}
	plan_free(plan);
	span_clear(&named);
	return status;
}

const struct command belay_diff = {
	.name = "diff",
	.synopsis = SPAN_SYNOPSIS " [PATH...] [--stat] [--all]",
	.summary = "Show what the last run changed, as a patch",
	.help = "  ID...           those steps, from `belay log`\n" SPAN_HELP
		"  PATH...         only what lies at or below them\n"
		"  --stat          a line for each file, with the number of lines changed\n"
		"  --all           build output, caches and programs' own state too\n"
		"\nIn a pipe or a file, it is a patch that `git apply -R` takes.\n"
		"\nExample:\n  belay diff --stat\n",
	.takes = TAKES_SPAN | TAKES(STAT) | TAKES(ALL),
	.most_operands = ANY_NUMBER,
	.run = run_diff,
};
