// SPDX-License-Identifier: MIT
// The output of a command that is a job: both its streams, in the order of arrival. Of a very long
// one the middle is dropped, and the offsets of the rest stay as they were.
#ifndef BELAY_CLIENT_JOB_LOG_H
#define BELAY_CLIENT_JOB_LOG_H

#include "common/text.h"

#include <sys/types.h>

// What job_log_add_text may make of one byte.
#define JOB_LOG_MOST_GROWTH 3

// The gate's side.
struct job_log {
	int fd; // -1 once nothing more can be written
	uint64_t size;
	uint64_t dropped; // bytes of the middle
};

int job_log_create(struct job_log *log, const char *data, const char *id);
void job_log_append(struct job_log *log, const char *bytes, size_t size);
void job_log_remove(int mailbox, const char *id);

// The readers' side. Returns a descriptor; ENOENT if the job has no log.
int job_log_open(const char *data, const char *id);
// As pread, after moving *offset past whatever has been dropped there.
ssize_t job_log_read(int fd, uint64_t *offset, char *bytes, size_t size);
// Adds output for a JSON string, with U+FFFD for each NUL and each byte that is not UTF-8.
void job_log_add_text(struct text *text, const char *bytes, size_t size);

#endif
