// SPDX-License-Identifier: MIT
// What is at a path. A server follows links, which may lead past the policy's prefixes, so every
// directory on the way is first seen to be a real one: a path through a link is DENIED.
//
// A server's 550 may mean "missing" or "forbidden". So NOT_FOUND is given only for a name that a
// whole, fresh listing lacks and that the server does not answer to.
#ifndef BELAY_FTP_LOOKUP_H
#define BELAY_FTP_LOOKUP_H

#include "backends/ftp/cache.h"

enum ftp_missing {
	FTP_FAIL_IF_MISSING,
	FTP_MAKE_IF_MISSING,
};

// Begins one call of the backend, and drops cached listings that are too old.
struct ftp_task ftp_task(struct storage *storage, const struct storage_call *call);

// Fails unless the server would give a new file or directory exactly this path.
int ftp_check_new_name(struct ftp_task *task, const char *path);
// Checks the way to the directory that holds `path`; for a directory's own path, to that directory.
int ftp_reach(struct ftp_task *task, const char *path, enum ftp_missing missing);
// A fresh listing, which lasts until the next call here. It may have a garbled line.
const struct ftp_listing *ftp_read_directory(struct ftp_task *task, const char *directory);

// A final slash makes no difference. item->name is left NULL.
int ftp_look(struct ftp_task *task, const char *path, struct ftp_item *item);
// The same, before a write: to spare a listing for each new file, NOT_FOUND may rest on a recent
// one and on the server's denial.
int ftp_look_cached(struct ftp_task *task, const char *path, struct ftp_item *item);
// 1 with the size, 0 if the server gives none, or -1.
int ftp_ask_size(struct ftp_task *task, const char *path, uint64_t *size);
// Leaves *mtime alone if the server gives none.
int ftp_ask_mtime(struct ftp_task *task, const char *path, int64_t *mtime);

// After this task has changed something, or may have.
void ftp_note_change(struct ftp_task *task);

#endif
