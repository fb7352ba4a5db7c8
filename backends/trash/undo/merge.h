// SPDX-License-Identifier: MIT
// Lays a file or a tree from the trash over a path. A tree is merged into a directory that is
// there, whose other files stay.
#ifndef BELAY_UNDO_MERGE_H
#define BELAY_UNDO_MERGE_H

#include "backends/trash/undo/repair.h"

enum putback_mode {
	PUTBACK_TAKE, // it leaves the trash
	PUTBACK_COPY,
};

enum merge_share {
	MERGE_ALL,
	MERGE_SOME, // a directory whose entries are each to be asked about
	MERGE_NONE,
};

struct merge {
	struct repair *repair;
	const char *path;
	enum putback_mode mode;
	const struct kept *kept; // whose blob it is
	const char *inside;   // unless NULL, the part of that entry's tree ("/a/b") that is merged
	uint64_t known_files; // in the whole tree, or 0
	bool shared_copy;     // the blob may have a link from another entry
	// Unless NULL, says how much to take of what lies at a path ("", "/a/b") in the tree.
	enum merge_share (*share)(const char *inside, void *context);
	void *context;
	bool spared;       // the outcome: something was not taken
	bool withheld;     // because it may hold credentials
	struct note taken; // and what has left the trash
};

// A file that is withheld stays in the trash and is reported, while the rest of its tree comes
// back. The merge then fails with REPAIR_REPORTED.
int merge_run(struct merge *merge, int dirfd, const char *name);
// The same with part of an entry's blob, which it closes. Notes what has left the entry.
int merge_out_of(struct merge *merge, struct blob *blob);
// The files, bytes and room of a file or a tree.
struct note merge_measure(int dirfd, const char *name);
// Whether the repair's place has all that the blob could give it.
bool merge_is_needless(struct repair *repair, const struct blob *blob);

#endif
