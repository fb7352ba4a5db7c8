// SPDX-License-Identifier: MIT
// What a span did to the refs of one git directory. A ref is a loose file or a line of packed-refs,
// and `git gc` turns the one into the other, so the files alone do not tell.
#ifndef BELAY_UNDO_REFS_H
#define BELAY_UNDO_REFS_H

#include "backends/trash/undo/packed-refs.h"
#include "backends/trash/undo/planner.h"

struct ref_change {
	struct packed_ref before; // the id is "" if there was no such ref, or that is not known
	bool known;
	struct file_nodes loose;
};

struct refs {
	struct plan *plan;
	uint32_t git; // the directory's node
	const char *path;
	int directory;
	struct file_nodes packed;
	bool repacked; // packed-refs is not as the span left it
	struct packed_refs packed_before, packed_now;
	bool has_read_packed;
	struct ref_change *changes;
	size_t count;
	struct map by_name; // to a change, counted from 1
};

// Visits the group's git directory, if it is one, and those of its submodules.
typedef void refs_visit(struct refs *refs, void *context);
void refs_each_repository(struct plan *plan, uint32_t group, refs_visit *visit, void *context);

struct ref_change *refs_find(const struct refs *refs, const char *name);
// The node of a ref's reflog, or 0.
uint32_t refs_find_log(const struct refs *refs, const char *name);
// The id that a ref has now, or "". Returns whether that comes from a loose file.
bool refs_resolve(struct refs *refs, const char *name, char id[GIT_ID_SIZE]);
// Reads the start of a file as it was before the span.
void refs_read_before(struct plan *plan, uint32_t node, char *text, size_t size);

// Whether a reflog's size says that gc has rewritten it since the span left it.
bool refs_log_was_rewritten(const struct settled *left, const struct statx *status);
// Finds where the span's lines begin in the open reflog, even if older lines have expired since.
bool refs_find_span_in_log(struct plan *plan, uint32_t log, int fd, off_t *start);
// The id that a reflog's ref had before the span. Returns whether that is known.
bool refs_read_log(struct plan *plan, uint32_t log, char id[GIT_ID_SIZE]);

#endif
