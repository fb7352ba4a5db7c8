// SPDX-License-Identifier: MIT
#include "policy/client/job-log.h"

#include "backends/trash/keep/protect.h"
#include "common/sys.h"
#include "policy/client/mailbox.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define NAME_SIZE 64
// A log keeps its first chunk, and at least this many of its last.
#define CHUNK ((uint64_t)16 << 20)
#define LAST_CHUNKS 7

static const char *name_of(char name[NAME_SIZE], const char *id)
{
	snprintf(name, NAME_SIZE, "%s.log" PROTECTED_SUFFIX, strchr(id, '/') ? "" : id);
	return name;
}

static int open_log(const char *data, const char *id, int flags)
{
	int mailbox = mailbox_open(data, "jobs"), fd = -1;
	char name[NAME_SIZE];

	if (mailbox >= 0)
		fd = sys_open(mailbox, name_of(name, id), flags | O_NOFOLLOW, S_IRUSR | S_IWUSR);
	sys_close(mailbox);
	return fd;
}

int job_log_create(struct job_log *log, const char *data, const char *id)
{
	*log = (struct job_log){ .fd = open_log(data, id, O_WRONLY | O_CREAT | O_EXCL) };
	return log->fd < 0 ? -1 : (int)SYS(fchmod, log->fd, S_IRUSR | S_IWUSR);
}

// A full disk ends the log, and not the command.
void job_log_append(struct job_log *log, const char *bytes, size_t size)
{
	int result = sys_write_all(log->fd, bytes, size);

	log->size += size;
	if (result == 0 && log->size - log->dropped >= (LAST_CHUNKS + 2) * CHUNK) {
		result = fallocate(log->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
				   (off_t)(CHUNK + log->dropped), (off_t)CHUNK);
		log->dropped += CHUNK;
	}
	if (result < 0) {
		sys_close(log->fd);
		log->fd = -1;
	}
}

void job_log_remove(int mailbox, const char *id)
{
	char name[NAME_SIZE];

	sys_unlink(mailbox, name_of(name, id), 0);
}

int job_log_open(const char *data, const char *id)
{
	return open_log(data, id, O_RDONLY);
}

// Only the middle is ever dropped, and in whole chunks.
ssize_t job_log_read(int fd, uint64_t *offset, char *bytes, size_t size)
{
	off_t start = *offset < CHUNK ? (off_t)*offset : lseek(fd, (off_t)*offset, SEEK_DATA);

	if (start < 0)
		return errno == ENXIO ? 0 : -1;
	*offset = (uint64_t)start;
	return pread(fd, bytes, MIN(size, CHUNK - *offset % CHUNK), start);
}

void job_log_add_text(struct text *text, const char *bytes, size_t size)
{
	uint32_t code;

	for (size_t at = 0, length; at < size; at += length ? length : 1) {
		length = bytes[at] ? text_character(bytes + at, size - at, &code) : 0;
		if (length > 0)
			text_add_bytes(text, bytes + at, length);
		else
			text_add(text, "\ufffd");
	}
}
