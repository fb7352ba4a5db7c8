// SPDX-License-Identifier: MIT
// An SQLite database is its file and the logs beside it. SQLite replays whatever log it finds
// there, even one of another database, so an old file must never meet a later log.
#ifndef BELAY_JOURNAL_DATABASE_H
#define BELAY_JOURNAL_DATABASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WRITE_AHEAD_LOG "-wal"
#define ROLLBACK_LOG "-journal"

// How far the times of files may be behind the clock, in nanoseconds.
#define FILE_TIME_LAG INT64_C(10000000)

enum database_logs {
	LOGS_WRITTEN,   // since the given time
	LOGS_SUCCESSOR, // begun since then too, by a database that has taken the name
};

// Whether a regular file is one.
bool database_recognize(int dirfd, const char *name);
// Whether a directory is the data directory of PostgreSQL, MySQL, MongoDB, LevelDB or their kin.
bool database_is_directory(const char *path);
// The length of the path, less the ending that would make it a database's log.
size_t database_path_length(const char *path);
// The path of one such log beside `path`, to be freed. NULL with ENOENT if there is none.
char *database_later_log(const char *path, int64_t time, enum database_logs which);
// Whether `path` is a database with changes in a write-ahead log that it did not have at `time`.
bool database_has_new_changes(const char *path, int64_t time);

#endif
