// SPDX-License-Identifier: MIT
// The commands of belay, one to a file in commands/.
#ifndef BELAY_COMMANDS_COMMAND_H
#define BELAY_COMMANDS_COMMAND_H

#include "cli/context.h"
#include "cli/options.h"
#include "cli/output/patch.h"

#define ANY_NUMBER INT_MAX

struct command {
	const char *name; // one word or two
	const char *synopsis;
	const char *summary;
	const char *help; // its options, and an example
	unsigned takes;
	int least_operands, most_operands;
	bool opens_context; // itself, because it has more to do if that fails
	enum status (*run)(struct context *context, const struct options *options);
};

extern const struct command belay_run, belay_env, belay_log, belay_show, belay_undo,
	belay_trash_list, belay_trash_restore, belay_trash_delete, belay_trash_empty;
extern const struct command belay_status, belay_diff, belay_redo, belay_mark, belay_trash_gc;
extern const struct command belay_pending, belay_approve, belay_deny, belay_grants, belay_revoke,
	belay_jobs, belay_check;
extern const struct command belay_doctor, belay_web;
extern const struct command belay_mcp, belay_call, belay_setup;

// For `belay show`: an operation or an entry; and a plan as `belay diff` prints it.
enum status show_operation(const char *root, const struct options *options, struct id id,
			   size_t limit);
enum status diff_print(struct plan *plan, enum patch_form form, bool all, FILE *out);
// For `belay run`: says in one line on standard error that the run has lost work, if it has.
void status_note_losses(const struct settings *settings);

#endif
