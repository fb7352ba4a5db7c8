// SPDX-License-Identifier: MIT
// Any SQLite process, even one that only reads, may move the write-ahead log into its database. The
// image of a database is the fingerprint that its file will have then, so it changes only by a
// write.
#ifndef BELAY_JOURNAL_WAL_H
#define BELAY_JOURNAL_WAL_H

#include <stdint.h>

// `log` may be -1. Returns 0 if a file cannot be read.
uint64_t wal_image(int database, int log);
// By the path of the log, which may be missing. Returns 0 for a database larger than `limit`.
uint64_t wal_image_at(const char *log, uint64_t limit);

#endif
