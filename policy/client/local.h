// SPDX-License-Identifier: MIT
// The caller's side of a transfer. The gate names files only from the request's own `local_path`
// down, where no link is followed; the name "" is that path itself.
//
//   survey {most_files, most_bytes, filters, all_folders}
//       -> {path, folder, skipped: [name], items: [{name, size, folder, mode, mtime, ctime}]}, and
//          with all_folders, folders: [the same]
//   open {name}                       -> a descriptor to read
//   probe {names}                     -> {path, kinds: ["none" | "file" | "folder"]}
//   folder {name}                        makes a directory
//   finish {name, mode, mtime, preserve} as finish_directory in backends/storage.h
//   create {name}                     -> {handle}, and a descriptor to write that has no name yet
//   commit {handle, overwrite, mtime}    gives it its name; what it replaces is kept
//   remove {name}                        removes a file, which is kept
//
// In a batch, each of these has the `operand` that it is about, from 0.
//
// A remote command has no path, but may be lent the caller's standard streams:
//
//   stream {number}                     -> that descriptor
//   ancestry {old, new}                 -> {dropped, added}, in commits; {} if git cannot tell
#ifndef BELAY_LOCAL_H
#define BELAY_LOCAL_H

#include "backends/trash/keep/settings.h"
#include "policy/client/wire.h"

struct local {
	const struct settings *settings;
	const char *path;
	bool lends_streams;
	int spool; // standard input, once it has been read
	struct arrival *arrivals;
	size_t arrival_count;
	struct fault fault;
};

// *fd goes with the reply, or is -1.
cJSON *local_answer(struct local *local, const cJSON *ask, int *fd);
// Removes whatever was not committed.
void local_clear(struct local *local);

// For the two halves, outgoing.c and incoming.c. Each adds to `reply`, and returns 0 or -1, or
// a descriptor where the ask has one.
int local_survey(struct local *local, const cJSON *ask, cJSON *reply);
int local_open(struct local *local, const cJSON *ask, cJSON *reply);
int local_probe(struct local *local, const cJSON *ask, cJSON *reply);
int local_make_directory(struct local *local, const cJSON *ask, cJSON *reply);
int local_finish_directory(struct local *local, const cJSON *ask, cJSON *reply);
int local_create(struct local *local, const cJSON *ask, cJSON *reply);
int local_commit(struct local *local, const cJSON *ask, cJSON *reply);
int local_remove(struct local *local, const cJSON *ask, cJSON *reply);
void local_abandon(struct local *local);
// In ancestry.c.
int local_compare_commits(const cJSON *ask, cJSON *reply);

bool local_is_stream(const struct local *local);
// /dev/stdout, /dev/stderr or /dev/fd/N.
bool local_names_descriptor(const struct local *local);
// Opens the directory that holds `name`, and sets *last to its name there.
enum missing_directories {
	DIRECTORIES_MUST_EXIST,
	DIRECTORIES_ARE_MADE
};
int local_open_holder(struct local *local, const char *name, enum missing_directories missing,
		      const char **last);
// Fails with DENIED if `name` in that directory is one of belay's own files; "" is the descriptor.
int local_check_own(struct local *local, int fd, const char *name);

// What becomes of a link that the request's path ends in.
enum last_name {
	LAST_IS_FOLLOWED,
	LAST_IS_REPLACED
};
// Adds the real path to the reply. It is what the user is shown, and approves.
void local_add_path(const struct local *local, enum last_name last, cJSON *reply);

#endif
