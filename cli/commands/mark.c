// SPDX-License-Identifier: MIT
#include "cli/run/mark.h"
#include "backends/trash/trash.h"
#include "cli/commands/command.h"
#include "common/macros.h"
#include "common/shown.h"

#include <errno.h>
#include <unistd.h>

// The text comes on standard input, since a prompt may hold a secret.
static enum status run_hook(const struct context *context, const char *name)
{
	static const char *const names[] = {
		[HOOK_TURN] = "turn", [HOOK_STEP] = "step", [HOOK_END] = "end"
	};
	enum hook_event event = HOOK_TURN;
	char text[4096] = "", rest[65536];

	while (strcmp(name, names[event]) != 0)
		if (++event == COUNT_OF(names))
			return report_usage("mark", "--hook takes turn, step or end, not %s",
					    shown(name));
	if (event != HOOK_END && !isatty(STDIN_FILENO)) {
		text[fread(text, 1, sizeof(text) - 1, stdin)] = '\0';
		// Or the writer of a long prompt would get SIGPIPE.
		while (fread(rest, 1, sizeof(rest), stdin) > 0)
			continue;
	}
	if (mark_hook(context, event, text) < 0)
		return report_errno(errno, "cannot record the turn");
	return STATUS_DONE;
}

static enum status run_mark(struct context *context, const struct options *options)
{
	const char *label = options->operand_count ? options->operands[0] : "";
	char id[ID_SIZE];
	uint64_t op;

	if (options->given[OPTION_HOOK] && options->operand_count)
		return report_usage("mark", "--hook reads its text from standard input");
	if (options->given[OPTION_HOOK])
		return run_hook(context, options->given[OPTION_HOOK]);
	if (strlen(label) > LONGEST_LABEL)
		return report_usage("mark", "a label has at most %d bytes", LONGEST_LABEL);
	op = mark_add(context, label);
	if (!op)
		return report_errno(errno, "cannot record the mark in %s",
				    shown(context->settings.root));
	printf("Marked. `belay undo --since %s` goes back to here.\n", id_format(id, op));
	return STATUS_DONE;
}

const struct command belay_mark = {
	.name = "mark",
	.synopsis = "[--hook turn|step|end] [--config FILE] [LABEL]",
	.summary = "End the current step, and name this moment for --since",
	.help = "  --hook EVENT    for a client's hook: a prompt or a tool call begins, or the call ends;\n"
		"                  its text comes on standard input\n"
		"\nExample:\n  belay mark tests-pass\n",
	.takes = TAKES(HOOK),
	.most_operands = 1,
	.run = run_mark,
};
