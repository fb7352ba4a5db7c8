// SPDX-License-Identifier: MIT
#include "cli/run/mark.h"
#include "backends/trash/trash.h"
#include "cli/agents/hook.h"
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
			return report_usage("mark",
					    "--hook takes turn, step, end, json or start, not %s",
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
	const char *hook = options->given[OPTION_HOOK];
	char id[ID_SIZE];
	enum status status;
	uint64_t op;

	if (hook && options->operand_count)
		return report_usage("mark", "--hook reads its text from standard input");
	if (hook && strcmp(hook, "json") == 0) {
		hook_take_event(context);
		return STATUS_DONE;
	}
	if (hook && strcmp(hook, "start") == 0) {
		hook_warn_unguarded();
		return STATUS_DONE;
	}
	status = context_open(context, options->given[OPTION_CONFIG]);
	if (status != STATUS_DONE)
		return status;
	if (hook)
		return run_hook(context, hook);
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
	.synopsis = "[--hook turn|step|end|json|start] [--config FILE] [LABEL]",
	.summary = "End the current step, and name this moment for --since",
	.help = "  --hook EVENT    for a client's hook: a prompt or a tool call begins, or the call ends;\n"
		"                  its text comes on standard input. json reads the event as a client\n"
		"                  writes it, and start warns of a session outside a run\n"
		"\nExample:\n  belay mark tests-pass\n",
	.takes = TAKES(HOOK),
	.most_operands = 1,
	.opens_context = true,
	.run = run_mark,
};
