// SPDX-License-Identifier: MIT
// A cache from a file to the latest blob that holds a version of it, so that no version is copied
// twice. All processes share the table, which is a file in the home store.
#ifndef BELAY_VERSIONS_H
#define BELAY_VERSIONS_H

#include "backends/trash/keep/record.h"

#include <sys/stat.h>

// Below this size every version is kept, and comparing bytes costs as little as avoiding it.
#define LARGE_FILE ((uint64_t)1024 * 1024)

struct version {
	uint64_t op; // with `entry`, the blob
	uint64_t entry;
	uint64_t size;
	int64_t mtime;
	int64_t ctime;     // 0 unless every later change is sure to move it
	uint64_t step;     // in which the blob was made for an overwrite, or 0
	int64_t opened_at; // when the file was last opened for writing in a run, or 0 if never
};

// False, with `found` zeroed, if the table has nothing on the file.
bool versions_lookup(const char *root, const struct statx *file, struct version *found);
void versions_note(const char *root, const struct statx *file, const struct version *version);
// For an entry that proved to change nothing: returns whether its blob is the file's latest, and so
// worth holding for the next open to share. That blob then no longer stands for its step.
bool versions_demote(const char *root, const struct statx *file, uint64_t entry);
// Makes versions_was_changed true of a file that is only appended to, or altered.
void versions_note_change(const char *root, const struct statx *file);
// Whether an undo may need to reach this very inode, to take back a change.
bool versions_was_changed(const char *root, const struct statx *file);

#endif
