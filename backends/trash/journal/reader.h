// SPDX-License-Identifier: MIT
// Reads the records of a journal, in memory that does not grow with it. What is torn or damaged is
// passed over, and what is appended after the opening is not seen. It waits for an extent
// (keep/extent.h) that is being filled.
#ifndef BELAY_JOURNAL_READER_H
#define BELAY_JOURNAL_READER_H

#include "backends/trash/keep/record.h"

struct reader {
	int fd;
	uint64_t length;
	int64_t written; // the file's time
	char *bytes;     // all of a short journal, whose file is then closed
};

// Starts zeroed. Free the bytes.
struct line_buffer {
	char *bytes;
	size_t size;
};

enum reading {
	READ_ALL,
	// These spare the decoding of the other records.
	READ_ENTRIES,
	READ_NO_ENTRIES,
};

// The record's strings last until it returns: 0 for the next, or any other value to stop.
typedef int reader_visit(const struct record *record, void *context);

int reader_open(struct reader *reader, const char *path);
int reader_open_at(struct reader *reader, int dirfd, const char *path);
int reader_open_journal(struct reader *reader, const char *root, uint64_t op);
void reader_close(const struct reader *reader);

// Starts at `offset`. Returns 0, what stopped it, or -1: STORE_TOO_NEW if a later belay wrote it.
int reader_each(const struct reader *reader, uint64_t offset, enum reading reading,
		reader_visit *visit, void *context);
// Reads the one record at an offset that reader_each gave. Its strings lie in `line`.
int reader_read(const struct reader *reader, uint64_t offset, struct line_buffer *line,
		struct record *record);
// The offset at which the last record was written; 0 if there is no telling.
uint64_t reader_last_offset(const struct reader *reader);
// Shortens `length` to leave out a last record that is not whole yet.
void reader_drop_partial_end(struct reader *reader);

#endif
