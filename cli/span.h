// SPDX-License-Identifier: MIT
// SPAN and PATH as people type them, for log, status, diff, undo and the history tools.
#ifndef BELAY_SPAN_H
#define BELAY_SPAN_H

#include "backends/trash/trash.h"
#include "cli/options.h"
#include "cli/output/report.h"

#define TAKES_SPAN (TAKES(RUN) | TAKES(TURN) | TAKES(SINCE))
#define SPAN_SYNOPSIS "[ID... | --run ID|last | --turn ID|last | --since TIME|ID|LABEL]"
#define SPAN_HELP                                                                                  \
	"  --run ID|last   all that a run did; `last` is this project's, if it has one\n"          \
	"  --turn ID|last  all that one prompt led to\n"                                           \
	"  --since WHEN    all since 10m, 14:30, a step's id or the label of a `belay mark`\n"

// A span with the memory that it points to. It starts zeroed, but for the kind and `only_run`.
struct named_span {
	struct span span;
	bool named; // by the user; else the kind is the command's default
	uint64_t *ids;
	char **paths;
	char *directory;
};

// Reads --run, --turn, --since and the operands: each is a path unless it is an id.
int span_parse(struct named_span *named, const char *root, const struct options *options,
	       struct fault *fault);
void span_clear(struct named_span *named);

// The real path that a word names, to be freed. A symbolic link stands for its target, unless the
// link itself is what has changed: later than a file, or at all if it leads to a directory.
char *span_resolve_path(const char *root, const char *word);

// As trash_plan. A path that neither exists nor has any history is NOT_FOUND.
struct plan *span_plan(const struct named_span *named, const struct settings *settings,
		       enum plan_flags flags, struct fault *fault);
// As span_select.
int span_resolve(const struct named_span *named, const char *root, struct selection *selection,
		 struct fault *fault);

// The words that name the same span later on, for a shell. To be freed.
char *span_words(const struct span *span, const struct selection *selection);
// Says so, if a newer step of another project was passed over, or an undo that stands.
void span_note_passed_over(const struct selection *selection);

// Reports a fault of these functions, with where to find help.
enum status span_report(const char *command, const struct fault *fault);

#endif
