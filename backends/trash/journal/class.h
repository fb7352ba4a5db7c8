// SPDX-License-Identifier: MIT
// Tells work from routine and housekeeping, by who made a change as well as by its path.
#ifndef BELAY_JOURNAL_CLASS_H
#define BELAY_JOURNAL_CLASS_H

#include "backends/trash/journal/kept.h"

// In rising order of importance.
enum change_class {
	CLASS_HOUSEKEEPING, // a program's own state, changed by that program
	CLASS_ROUTINE,      // build output, caches, temporaries, git moving forward
	CLASS_WORK,         // all else
};

enum change_class class_of(const struct kept *kept);
// "work" and so on.
const char *class_name(enum change_class class);

// Whether it is scratch, or a compiler's output.
bool class_is_build_output(const struct kept *kept);
// Whether git has only noted what it did, as in ORIG_HEAD.
bool class_is_git_bookkeeping(const struct kept *kept);
// Whether it is part of git's record of a remote, or of its list of refs for remotes, which any
// fetch or gc may change.
bool class_is_git_fetched(const struct kept *kept);
// Whether the operation is one of git's programs, or an undo, which may stand in for one.
bool class_is_git(const struct header *header);
// Whether git itself made the change, to one of its own files.
bool class_is_git_internal(const struct kept *kept);
// Whether the operation is a git command that refuses to touch what is not committed.
bool class_is_careful_git(const struct header *header);
// Whether it is a git command that can make a tag, but not replace one.
bool class_is_git_tagging(const struct header *header);

#endif
