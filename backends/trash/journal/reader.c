// SPDX-License-Identifier: MIT
#include "backends/trash/journal/reader.h"

#include "backends/trash/keep/extent.h"
#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/store.h"
#include "common/sys.h"

#include <stdlib.h>
#include <unistd.h>

#define STEP 16384
#define EXTENT_POLL_US 1000
// Later than any clock can be set, and with room to add a delay.
#define LATEST_TIME (INT64_MAX - 86400 * NS_PER_SECOND)

// The bytes that have been read, of which those before `at` have been visited.
struct window {
	char *bytes;
	size_t size, length, at;
	uint64_t offset; // of the next byte to read
	int64_t read_at; // an uptime before any of them was read
	bool ended;
};

int reader_open_at(struct reader *reader, int dirfd, const char *path)
{
	int fd = sys_open(dirfd, path, O_RDONLY, 0);
	struct statx status;
	ssize_t got;

	if (fd < 0 || sys_stat(fd, "", &status) < 0) {
		sys_close(fd);
		return -1;
	}
	*reader = (struct reader){ fd, status.stx_size, sys_nanoseconds(status.stx_mtime), NULL };
	if (reader->length > STEP)
		return 0;
	reader->bytes = malloc(reader->length + 1);
	got = reader->bytes ? pread(fd, reader->bytes, reader->length, 0) : -1;
	if (got > 0 && memmem(reader->bytes, (size_t)got, "\n" EXTENT_WORD, sizeof(EXTENT_WORD))) {
		free(reader->bytes);
		reader->bytes = NULL;
		return 0;
	}
	sys_close(fd);
	reader->fd = -1;
	reader->length = (uint64_t)got;
	if (got < 0)
		free(reader->bytes);
	return got < 0 ? -1 : 0;
}

int reader_open(struct reader *reader, const char *path)
{
	return reader_open_at(reader, AT_FDCWD, path);
}

int reader_open_journal(struct reader *reader, const char *root, uint64_t op)
{
	char buffer[PATH_MAX];
	struct text path = TEXT_OVER(buffer);

	journal_path(&path, root, op);
	return reader_open(reader, buffer);
}

// Reads nothing that was appended after the opening.
static ssize_t read_at(const struct reader *reader, char *bytes, size_t size, uint64_t offset)
{
	uint64_t left = offset < reader->length ? reader->length - offset : 0;

	if (left < size)
		size = left;
	if (!reader->bytes)
		return pread(reader->fd, bytes, size, (off_t)offset);
	if (size > 0)
		memcpy(bytes, reader->bytes + offset, size);
	return (ssize_t)size;
}

void reader_close(const struct reader *reader)
{
	sys_close(reader->fd);
	free(reader->bytes);
}

// Drops what has been visited and reads on. The window grows if a line has filled half of it.
static int advance(struct window *window, const struct reader *reader)
{
	size_t rest = window->length - window->at, room;
	ssize_t got;

	if (2 * rest >= window->size) {
		char *larger = realloc(window->bytes, 2 * rest + STEP + 1);

		if (!larger)
			return -1;
		window->bytes = larger;
		window->size = 2 * rest + STEP;
	}
	memmove(window->bytes, window->bytes + window->at, rest);
	room = window->size - rest;
	got = read_at(reader, window->bytes + rest, room, window->offset);
	if (got < 0)
		return -1;
	window->at = 0;
	window->length = rest + (size_t)got;
	window->bytes[window->length] = '\0';
	window->offset += (uint64_t)got;
	window->ended = got == 0 || window->offset == reader->length;
	return 0;
}

// Cuts off the next line. NULL if the window holds no whole one.
static char *take_line(struct window *window, size_t *length)
{
	char *line = window->bytes + window->at;
	size_t rest = window->length - window->at;
	const char *newline = memchr(line, '\n', rest);

	if (!newline && (!window->ended || rest == 0))
		return NULL;
	*length = newline ? (size_t)(newline - line) : rest;
	line[*length] = '\0';
	window->at += *length + (newline != NULL);
	return line;
}

// Whether the line begins an extent that its writer may have filled further since it was read. A
// deadline far ahead is from another boot.
static bool was_being_filled(const struct window *window, const char *line)
{
	uint64_t deadline;

	return text_starts_with(line, EXTENT_WORD) &&
	       text_to_number(line + strlen(EXTENT_WORD), 10, &deadline) &&
	       deadline > (uint64_t)window->read_at &&
	       deadline <= (uint64_t)(sys_uptime() + EXTENT_LIFETIME);
}

static int read_again(struct window *window, const struct reader *reader, uint64_t offset)
{
	usleep(EXTENT_POLL_US);
	*window = (struct window){ window->bytes, window->size, .offset = offset,
				   .read_at = sys_uptime() };
	return advance(window, reader);
}

// A later format may frame its records otherwise, so only the first two words are relied on.
static bool is_too_new(const char *bytes)
{
	const char *word = record_kind_name(RECORD_OPERATION);

	bytes += strspn(bytes, "\n");
	return text_starts_with(bytes, word) &&
	       strtoull(bytes + strlen(word), NULL, 10) > FORMAT_VERSION;
}

static bool is_entry(const char *line)
{
	for (enum record_kind kind = RECORD_REMOVE; record_is_entry(kind); kind++)
		if (*line == *record_kind_name(kind) &&
		    text_starts_with(line, record_kind_name(kind)))
			return true;
	return false;
}

static bool is_wanted(const char *line, enum reading reading)
{
	return reading == READ_ALL || is_entry(line) == (reading == READ_ENTRIES);
}

static void bound_time(int64_t *time)
{
	*time = *time < 0 ? 0 : *time > LATEST_TIME ? LATEST_TIME : *time;
}

// An entry from before 1970 would never be chosen for an undo, and its age would overflow.
static const struct record *bounded(struct record *record)
{
	if (record_is_entry(record->kind))
		bound_time(&record->entry.time);
	else if (record->kind == RECORD_SUMMARY)
		bound_time(&record->summary.last_time);
	return record;
}

int reader_each(const struct reader *reader, uint64_t offset, enum reading reading,
		reader_visit *visit, void *context)
{
	struct window window = { .offset = offset, .read_at = sys_uptime() };
	int result = advance(&window, reader);

	if (result == 0 && offset == 0 && is_too_new(window.bytes)) {
		errno = STORE_TOO_NEW;
		result = -1;
	}
	while (result == 0) {
		struct record record = { .offset = window.offset - window.length + window.at };
		size_t length;
		char *line = take_line(&window, &length);

		if (!line && window.ended)
			break;
		if (!line)
			result = advance(&window, reader);
		else if (*line == *EXTENT_WORD && was_being_filled(&window, line))
			result = read_again(&window, reader, record.offset);
		else if (*line > ' ' && is_wanted(line, reading) &&
			 record_decode(&record, line, length))
			result = visit(bounded(&record), context);
	}
	free(window.bytes);
	return result;
}

int reader_read(const struct reader *reader, uint64_t offset, struct line_buffer *line,
		struct record *record)
{
	for (size_t size = 512;; size *= 4) {
		ssize_t got;
		size_t length;

		if (size >= line->size) {
			char *larger = realloc(line->bytes, size + 1);

			if (!larger)
				return -1;
			*line = (struct line_buffer){ larger, size + 1 };
		}
		got = read_at(reader, line->bytes, size, offset);
		if (got < 0)
			return -1;
		line->bytes[got] = '\0';
		length = strcspn(line->bytes, "\n");
		if (length == size)
			continue;
		line->bytes[length] = '\0';
		if (!record_decode_again(record, line->bytes, length)) {
			errno = EIO;
			return -1;
		}
		bounded(record);
		return 0;
	}
}

// A record both begins and ends with a newline.
uint64_t reader_last_offset(const struct reader *reader)
{
	char bytes[1024];

	for (uint64_t end = reader->length - (reader->length > 0); end > 0;) {
		size_t size = end < sizeof(bytes) ? end : sizeof(bytes);
		const char *newline;

		end -= size;
		if (read_at(reader, bytes, size, end) != (ssize_t)size)
			break;
		newline = memrchr(bytes, '\n', size);
		if (newline)
			return end + (uint64_t)(newline - bytes);
	}
	return 0;
}

void reader_drop_partial_end(struct reader *reader)
{
	char last;

	if (reader->length > 0 && read_at(reader, &last, 1, reader->length - 1) == 1 &&
	    last != '\n')
		reader->length = reader_last_offset(reader);
}
