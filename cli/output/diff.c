// SPDX-License-Identifier: MIT
#include "cli/output/diff.h"

#include "cli/output/terminal.h"
#include "common/copy.h"
#include "common/path.h"
#include "common/shown.h"
#include "common/sys.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define CONTEXT_LINES ((size_t)3)
// Reading is faster than mapping for most files, and safe if one is cut short meanwhile.
#define LARGEST_READ ((size_t)4 << 20)
#define BINARY_PROBE 8000

// These are part of a text, and harmless. A carriage return is so only at the end of its line.
static bool is_plain(const char *at, size_t left)
{
	return *at == '\t' || *at == '\\' || *at == '\n' ||
	       (*at == '\r' && left > 1 && at[1] == '\n');
}

static enum colour colour_of(char marker)
{
	switch (marker) {
	case '-':
		return COLOUR_RED;
	case '+':
		return COLOUR_GREEN;
	case '@':
		return COLOUR_CYAN;
	default:
		return COLOUR_NONE;
	}
}

int diff_write_line(char marker, const char *line, size_t length, void *out)
{
	size_t size = 4 * length + 2, plain = 0;
	char *buffer = malloc(size);
	struct text text;

	if (!buffer)
		return -1;
	text = text_over(buffer, size);
	text_add_char(&text, marker);
	for (size_t i = 0; i < length; i++) {
		if (is_plain(line + i, length - i)) {
			text_add_shown(&text, line + plain, i - plain);
			text_add_char(&text, line[i]);
			plain = i + 1;
		}
	}
	text_add_shown(&text, line + plain, length - plain);
	terminal_paint(out, colour_of(marker), buffer);
	free(buffer);
	return 0;
}

int diff_load(struct lines *text, int fd, size_t size)
{
	struct stat status;
	void *bytes;

	*text = (struct lines){ "", 0 };
	if (size == 0)
		return 0;
	errno = EIO;
	if (size <= LARGEST_READ) {
		bytes = malloc(size);
		if (bytes)
			*text = (struct lines){ bytes, size };
		return bytes && pread(fd, bytes, size, 0) == (ssize_t)size ? 0 : -1;
	}
	if (fstat(fd, &status) < 0 || (size_t)status.st_size < size)
		return -1;
	bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return -1;
	*text = (struct lines){ bytes, size };
	return 0;
}

void diff_unload(struct lines *text)
{
	if (text->size > LARGEST_READ)
		munmap((void *)text->bytes, text->size);
	else if (text->size > 0)
		free((void *)text->bytes);
}

struct hunk_writer {
	struct lines rest[2];
	size_t at[2]; // the number of the first line of each
	diff_visit *visit;
	void *context;
};

static int visit_unended(const struct hunk_writer *writer, char marker, struct lines line)
{
	static const char remark[] = " No newline at end of file\n";
	char *ended = malloc(line.size + 1);
	int result = -1;

	if (ended) {
		*(char *)mempcpy(ended, line.bytes, line.size) = '\n';
		result = writer->visit(marker, ended, line.size + 1, writer->context);
	}
	free(ended);
	return result < 0 ? -1 : writer->visit('\\', remark, strlen(remark), writer->context);
}

static void skip_to(struct hunk_writer *writer, enum side side, size_t end)
{
	for (; writer->at[side] < end; writer->at[side]++)
		lines_take(&writer->rest[side]);
}

static int visit_up_to(struct hunk_writer *writer, enum side side, size_t end, char marker)
{
	int result = 0;

	for (; writer->at[side] < end && result == 0; writer->at[side]++) {
		struct lines line = lines_take(&writer->rest[side]);

		if (line.size > 0 && line.bytes[line.size - 1] == '\n')
			result = writer->visit(marker, line.bytes, line.size, writer->context);
		else
			result = visit_unended(writer, marker, line);
	}
	return result;
}

static size_t end_of(const struct edit *edit, enum side side)
{
	return edit->start[side] + edit->count[side];
}

// How many lines of context the old text has after the edit.
static size_t context_after(struct hunk_writer probe, const struct edit *last)
{
	size_t count = 0;

	skip_to(&probe, OLD, end_of(last, OLD));
	while (count < CONTEXT_LINES && lines_take(&probe.rest[OLD]).size > 0)
		count++;
	return count;
}

// An empty range names the line before it.
static void add_range(struct text *header, const char *sign, size_t start, size_t end)
{
	text_add(header, sign);
	text_add_number(header, start + (end > start), 10);
	if (end - start != 1) {
		text_add_char(header, ',');
		text_add_number(header, end - start, 10);
	}
}

static int visit_hunk(struct hunk_writer *writer, const struct edit *first, const struct edit *last)
{
	size_t before = MIN(first->start[OLD], CONTEXT_LINES), after;
	char buffer[128];
	struct text header = TEXT_OVER(buffer);

	skip_to(writer, OLD, first->start[OLD] - before);
	after = context_after(*writer, last);
	add_range(&header, "@ -", first->start[OLD] - before, end_of(last, OLD) + after);
	add_range(&header, " +", first->start[NEW] - before, end_of(last, NEW) + after);
	text_add(&header, " @@\n");
	if (writer->visit('@', header.bytes, header.length, writer->context) < 0)
		return -1;
	for (const struct edit *edit = first; edit <= last; edit++) {
		skip_to(writer, NEW, edit->start[NEW]);
		if (visit_up_to(writer, OLD, edit->start[OLD], ' ') < 0 ||
		    visit_up_to(writer, OLD, end_of(edit, OLD), '-') < 0 ||
		    visit_up_to(writer, NEW, end_of(edit, NEW), '+') < 0)
			return -1;
	}
	return visit_up_to(writer, OLD, end_of(last, OLD) + after, ' ');
}

int diff_hunks(struct lines old, struct lines new, diff_visit *visit, void *context)
{
	struct hunk_writer writer = { { old, new }, .visit = visit, .context = context };
	struct edits edits = { 0 };
	int result = edits_find(&edits, old, new);

	for (size_t first = 0, last = 0; last < edits.count && result == 0; last++) {
		const struct edit *edit = &edits.items[last];

		if (last + 1 < edits.count &&
		    edit[1].start[OLD] - end_of(edit, OLD) <= 2 * CONTEXT_LINES)
			continue;
		result = visit_hunk(&writer, &edits.items[first], edit);
		first = last + 1;
	}
	free(edits.items);
	return result;
}

bool diff_is_binary(const char *bytes, size_t size)
{
	return memchr(bytes, '\0', size < BINARY_PROBE ? size : BINARY_PROBE);
}

static int write_link(FILE *out, const struct blob *blob, const char *path)
{
	char old[PATH_MAX], new[PATH_MAX];
	bool present = sys_readlink(AT_FDCWD, path, new, sizeof(new)) >= 0;

	if (sys_readlink(blob->dirfd, blob->name, old, sizeof(old)) < 0)
		return -1;
	if (present && strcmp(old, new) == 0)
		return 0;
	fprintf(out, "Link %s led to %s", shown(path), shown(old));
	if (present)
		fprintf(out, ", and now leads to %s", shown(new));
	fputc('\n', out);
	return 0;
}

struct compared {
	FILE *out;
	const char *path;
	bool begun;
};

static int write_compared(char marker, const char *line, size_t length, void *context)
{
	struct compared *comparison = context;
	const char *path = comparison->path;

	if (!comparison->begun)
		fprintf(comparison->out, "--- %s (kept)\n+++ %s (now)\n", shown(path), shown(path));
	comparison->begun = true;
	return diff_write_line(marker, line, length, comparison->out);
}

static int write_file(FILE *out, const struct blob *blob, const char *path)
{
	struct statx status;
	bool present = path_stat(path, &status) == 0 && S_ISREG(status.stx_mode);
	int kept = copy_open_source(blob->dirfd, blob->name, &blob->status);
	int today = present ? path_open(path, LOOK_ONLY) : -1;
	struct lines old = { 0 }, new = { 0 };
	int result = 0;

	if (kept < 0 || (present && today < 0) ||
	    diff_load(&old, kept, blob->status.stx_size) < 0 ||
	    diff_load(&new, today, present ? status.stx_size : 0) < 0)
		result = -1;
	else if (!diff_is_binary(old.bytes, old.size) && !diff_is_binary(new.bytes, new.size))
		result = diff_hunks(old, new, write_compared,
				    &(struct compared){ out, .path = path });
	else if (!present || !blob_equals(blob, AT_FDCWD, path, &status))
		fprintf(out, "Binary files %s (kept) and %s (now) differ\n", shown(path),
			shown(path));
	diff_unload(&old);
	diff_unload(&new);
	sys_close(kept);
	sys_close(today);
	return result;
}

int diff_write(FILE *out, const struct blob *blob, const char *path)
{
	if (S_ISLNK(blob->status.stx_mode))
		return write_link(out, blob, path);
	return S_ISREG(blob->status.stx_mode) ? write_file(out, blob, path) : 0;
}
