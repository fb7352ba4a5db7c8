// SPDX-License-Identifier: MIT
// The format is that of https://sqlite.org/fileformat2.html#the_write_ahead_log.
#include "backends/trash/journal/wal.h"

#include "backends/trash/journal/database.h"
#include "backends/trash/journal/fingerprint.h"
#include "common/map.h"
#include "common/path.h"
#include "common/sys.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#define MAGIC 0x377f0682 // with the lowest bit set if the checksums are of big-endian words
#define SMALLEST_PAGE 512
#define LARGEST_PAGE 65536
// All of these are big-endian.
struct log_header {
	uint32_t magic, version, page_size, checkpoints, salt[2], checksum[2];
};

struct frame {
	uint32_t page;
	uint32_t pages; // of the database, if the frame commits; else 0
	uint32_t salt[2], checksum[2];
	uint32_t contents[LARGEST_PAGE / sizeof(uint32_t)];
};

#define FRAME_HEADER_SIZE offsetof(struct frame, contents)

struct log_reader {
	int fd;
	struct log_header header;
	size_t page_size;
	uint32_t checksum[2];
	struct frame frame;
};

static void add_to_checksum(struct log_reader *log, const void *bytes, size_t size)
{
	bool big_endian = be32toh(log->header.magic) & 1;

	for (size_t at = 0; at < size; at += 2 * sizeof(uint32_t)) {
		uint32_t words[2];

		memcpy(words, (const char *)bytes + at, sizeof(words));
		for (size_t i = 0; i < 2; i++)
			log->checksum[i] += (big_endian ? be32toh(words[i]) : le32toh(words[i])) +
					    log->checksum[!i];
	}
}

static bool has_checksum(const struct log_reader *log, const uint32_t checksum[2])
{
	return be32toh(checksum[0]) == log->checksum[0] && be32toh(checksum[1]) == log->checksum[1];
}

static bool read_header(struct log_reader *log)
{
	struct log_header *header = &log->header;

	if (pread(log->fd, header, sizeof(*header), 0) != sizeof(*header))
		return false;
	log->page_size = be32toh(header->page_size);
	add_to_checksum(log, header, offsetof(struct log_header, checksum));
	return (be32toh(header->magic) & ~1U) == MAGIC && has_checksum(log, header->checksum) &&
	       log->page_size >= SMALLEST_PAGE && log->page_size <= LARGEST_PAGE &&
	       log->page_size % SMALLEST_PAGE == 0;
}

static bool read_frame(struct log_reader *log, off_t offset)
{
	size_t size = FRAME_HEADER_SIZE + log->page_size;

	return pread(log->fd, &log->frame, size, offset) == (ssize_t)size;
}

// Returns the offset at which the last whole transaction ends, and sets the database's size then.
static off_t find_last_commit(struct log_reader *log, uint64_t *pages)
{
	const struct frame *frame = &log->frame;
	off_t end = 0;

	for (off_t at = sizeof(log->header); read_frame(log, at);) {
		add_to_checksum(log, frame, offsetof(struct frame, salt));
		add_to_checksum(log, frame->contents, log->page_size);
		if (memcmp(frame->salt, log->header.salt, sizeof(frame->salt)) != 0 ||
		    !has_checksum(log, frame->checksum))
			break;
		at += (off_t)(FRAME_HEADER_SIZE + log->page_size);
		if (frame->pages) {
			*pages = be32toh(frame->pages);
			end = at;
		}
	}
	return end;
}

static uint64_t hash_pages(struct log_reader *log, int database, off_t end, uint64_t pages)
{
	struct map newest = { 0 }; // from a page to the offset of its contents in the log
	bool sound = true;
	XXH3_state_t hash;

	for (off_t at = sizeof(log->header); sound && at < end;
	     at += (off_t)(FRAME_HEADER_SIZE + log->page_size))
		sound = read_frame(log, at) && map_set(&newest, be32toh(log->frame.page),
						       (uint64_t)at + FRAME_HEADER_SIZE) == 0;
	XXH3_INITSTATE(&hash);
	XXH3_64bits_reset(&hash);
	for (uint64_t page = 1; sound && page <= pages; page++) {
		uint64_t logged = map_get(&newest, page);

		sound = sys_pread(logged ? log->fd : database, log->frame.contents, log->page_size,
				  logged ? logged : (page - 1) * log->page_size) ==
			(long)log->page_size;
		XXH3_64bits_update(&hash, log->frame.contents, log->page_size);
	}
	map_clear(&newest);
	return sound ? XXH3_64bits_digest(&hash) : 0;
}

uint64_t wal_image(int database, int log)
{
	struct log_reader *reader = calloc(1, sizeof(*reader));
	uint64_t pages = 0, image;
	off_t end = 0;

	if (!reader)
		return 0;
	reader->fd = log;
	if (read_header(reader))
		end = find_last_commit(reader, &pages);
	image = end ? hash_pages(reader, database, end, pages)
		    : fingerprint_prefix(database, UINT64_MAX);
	free(reader);
	return image;
}

uint64_t wal_image_at(const char *log, uint64_t limit)
{
	char *path = strndup(log, database_path_length(log));
	int database = path ? path_open(path, LOOK_ONLY) : -1, fd = path_open(log, LOOK_ONLY);
	struct statx status;
	uint64_t image = 0;

	if (sys_stat(database, "", &status) == 0 && S_ISREG(status.stx_mode) &&
	    status.stx_size <= limit)
		image = wal_image(database, fd);
	sys_close(database);
	sys_close(fd);
	free(path);
	return image;
}
