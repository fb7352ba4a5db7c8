// SPDX-License-Identifier: MIT
#include "cli/output/patch.h"

#include "cli/output/diff.h"
#include "cli/output/terminal.h"
#include "common/path.h"
#include "common/shown.h"

#include <inttypes.h>
#include <sha1.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

// The bytes on a line of a binary patch.
#define BINARY_LINE 52
#define LONGEST_BAR 30
#define PASSES 3

// One version of a file.
struct patch_side {
	const char *path; // below the base; NULL if there was no file
	unsigned mode;    // as git has them
	int fd;
	size_t size;
	struct lines text; // once it is loaded
};

static const struct patch_side no_file = { .fd = -1, .text.bytes = "" };

struct writer {
	struct patch *patch;
	struct plan *plan;
	int pass;                       // see pass_of
	bool moved_only;                // the change in hand left the bytes alone
	uint64_t insertions, deletions; // of the file in hand
};

char *patch_find_base(const char *directory)
{
	for (size_t length = strlen(directory); length > 1;) {
		int fd = path_open_dir(AT_FDCWD, directory, length);
		bool found = sys_access(fd, ".git", F_OK) == 0;

		sys_close(fd);
		if (found)
			return strndup(directory, length);
		while (directory[--length] != '/')
			continue;
	}
	return strdup(directory);
}

// In git's quoting, which also keeps a name from acting on a terminal.
static void write_name(FILE *out, const char *prefix, const char *name)
{
	if (!strchr(name, '"') && strcmp(shown(name), name) == 0) {
		fprintf(out, "%s%s", prefix, name);
		return;
	}
	fprintf(out, "\"%s", prefix);
	for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
		if (*at < ' ' || *at > '~')
			fprintf(out, "\\%03o", *at);
		else
			fprintf(out, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
	}
	fputc('"', out);
}

static void write_label(FILE *out, const char *marker, const char *prefix, const char *path)
{
	fputs(marker, out);
	write_name(out, path ? prefix : "", path ? path : "/dev/null");
	// The tab tells patch(1) where a name with a space ends.
	fputs(path && *prefix && strchr(path, ' ') ? "\t\n" : "\n", out);
}

static void write_header(FILE *out, const struct patch_side *old, const struct patch_side *new)
{
	fputs("diff --git ", out);
	write_name(out, "a/", old->path ? old->path : new->path);
	fputc(' ', out);
	write_name(out, "b/", new->path ? new->path : old->path);
	fputc('\n', out);
	if (!old->path)
		fprintf(out, "new file mode %o\n", new->mode);
	else if (!new->path)
		fprintf(out, "deleted file mode %o\n", old->mode);
	else if (old->mode != new->mode)
		fprintf(out, "old mode %o\nnew mode %o\n", old->mode, new->mode);
	if (old->path && new->path && strcmp(old->path, new->path) != 0) {
		write_label(out, "rename from ", "", old->path);
		write_label(out, "rename to ", "", new->path);
	}
}

// git checks both sides of a binary patch against their object ids.
static void write_object_id(FILE *out, const struct patch_side *side)
{
	char header[32], hex[SHA1_DIGEST_STRING_LENGTH];
	int length = snprintf(header, sizeof(header), "blob %zu", side->size);
	SHA1_CTX hash;

	if (!side->path) {
		fprintf(out, "%0*d", 2 * SHA1_DIGEST_LENGTH, 0);
		return;
	}
	SHA1Init(&hash);
	SHA1Update(&hash, (const uint8_t *)header, (size_t)length + 1);
	SHA1Update(&hash, (const uint8_t *)side->text.bytes, side->size);
	fputs(SHA1End(&hash, hex), out);
}

// A letter for the length, then git's base 85. The bytes are padded with zeros.
static void write_binary_line(FILE *out, const unsigned char bytes[BINARY_LINE], size_t length)
{
	static const char digits[] =
		"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		"!#$%&()*+-;<=>?@^_`{|}~";
	char line[2 + BINARY_LINE / 4 * 5] = { digits[9 + length] };
	size_t end = 1;

	for (size_t i = 0; i < length; i += 4, end += 5) {
		uint32_t group = 0;

		for (size_t j = 0; j < 4; j++)
			group = group << 8 | bytes[i + j];
		for (size_t j = 5; j-- > 0; group /= 85)
			line[end + j] = digits[group % 85];
	}
	line[end] = '\n';
	fwrite(line, 1, end + 1, out);
}

static int write_literal(FILE *out, const struct patch_side *side)
{
	z_stream stream = { .next_in = (const Bytef *)side->text.bytes };
	int state = deflateInit(&stream, Z_BEST_SPEED);

	fprintf(out, "literal %zu\n", side->size);
	while (state == Z_OK) {
		unsigned char bytes[BINARY_LINE] = { 0 };
		size_t left = side->size - stream.total_in;

		stream.avail_in = (uInt)MIN(left, UINT_MAX);
		stream.next_out = bytes;
		stream.avail_out = sizeof(bytes);
		state = deflate(&stream, stream.avail_in == left ? Z_FINISH : Z_NO_FLUSH);
		if (stream.avail_out < sizeof(bytes))
			write_binary_line(out, bytes, sizeof(bytes) - stream.avail_out);
	}
	fputc('\n', out);
	deflateEnd(&stream);
	errno = ENOMEM;
	return state == Z_STREAM_END ? 0 : -1;
}

static int write_binary(const struct patch *patch, const struct patch_side *old,
			const struct patch_side *new)
{
	if (patch->form == PATCH_READABLE) {
		fprintf(patch->out, "Binary files differ: %s before, %s after\n",
			shown_size(old->size), shown_size(new->size));
		return 0;
	}
	fputs("index ", patch->out);
	write_object_id(patch->out, old);
	fputs("..", patch->out);
	write_object_id(patch->out, new);
	fputs("\nGIT binary patch\n", patch->out);
	return write_literal(patch->out, new) < 0 ? -1 : write_literal(patch->out, old);
}

static int write_line(char marker, const char *line, size_t length, void *context)
{
	struct writer *writer = context;
	const struct patch *patch = writer->patch;

	writer->insertions += marker == '+';
	writer->deletions += marker == '-';
	if (patch->form == PATCH_READABLE)
		return diff_write_line(marker, line, length, patch->out);
	if (patch->form == PATCH_EXACT) {
		fputc(marker, patch->out);
		fwrite(line, 1, length, patch->out);
	}
	return 0;
}

static int write_hunks(struct writer *writer, const struct patch_side *old,
		       const struct patch_side *new)
{
	if (writer->patch->form != PATCH_STAT) {
		write_label(writer->patch->out, "--- ", "a/", old->path);
		write_label(writer->patch->out, "+++ ", "b/", new->path);
	}
	return diff_hunks(old->text, new->text, write_line, writer);
}

static void write_bar(FILE *out, enum colour colour, char mark, uint64_t count, uint64_t total)
{
	char bar[LONGEST_BAR + 1] = "";

	if (total > LONGEST_BAR)
		count = (count * LONGEST_BAR + total - 1) / total;
	memset(bar, mark, count);
	terminal_paint(out, colour, bar);
}

static void write_stat(const struct writer *writer, const struct patch_side *old,
		       const struct patch_side *new, bool binary)
{
	uint64_t total = writer->insertions + writer->deletions;
	FILE *out = writer->patch->out;
	int width = 0;

	if (old->path && new->path && strcmp(old->path, new->path) != 0)
		width = fprintf(out, " %s =>", shown(old->path));
	fprintf(out, " %-*s | ", MAX(40 - width, 0), shown(new->path ? new->path : old->path));
	if (binary)
		fprintf(out, "Bin %zu -> %zu bytes", old->size, new->size);
	else
		fprintf(out, "%4" PRIu64 "%s", total, total ? " " : "");
	if (writer->insertions)
		write_bar(out, COLOUR_GREEN, '+', writer->insertions, total);
	if (writer->deletions)
		write_bar(out, COLOUR_RED, '-', writer->deletions, total);
	fputc('\n', out);
}

static int write_file(struct writer *writer, const struct patch_side *old,
		      const struct patch_side *new)
{
	struct patch *patch = writer->patch;
	bool same =
		old->size == new->size &&memcmp(old->text.bytes, new->text.bytes, old->size) == 0;
	bool huge = MAX(old->size, new->size) > (size_t)PATCH_LARGEST_MIB << 20;
	bool binary = !same && (huge || diff_is_binary(old->text.bytes, old->size) ||
				diff_is_binary(new->text.bytes, new->size));
	int result = 0;

	if (same && old->mode == new->mode &&
	    old->path &&new->path &&strcmp(old->path, new->path) == 0)
		return 0;
	if (!same && huge && patch->form == PATCH_EXACT) {
		patch->too_large++;
		return 0;
	}
	writer->insertions = writer->deletions = 0;
	if (patch->form != PATCH_STAT)
		write_header(patch->out, old, new);
	if (!same && !binary)
		result = write_hunks(writer, old, new);
	if (patch->form == PATCH_STAT)
		write_stat(writer, old, new, binary);
	else if (binary)
		result = write_binary(patch, old, new);
	patch->files++;
	patch->insertions += writer->insertions;
	patch->deletions += writer->deletions;
	return result;
}

// git refuses a patch that reaches into a git directory.
static bool is_in_git(const char *path)
{
	return path && (strstr(path, "/.git/") || text_ends_with(path, "/.git"));
}

// A file that crossed the edge of the base counts as created or removed there.
static struct patch_side side_of(const struct patch *patch, const struct file_state *state)
{
	struct patch_side side = no_file;
	const char *path = state->path;

	if (!path || !path_within(path, patch->base) || strcmp(path, patch->base) == 0)
		return side;
	side.path = path + strlen(patch->base) + (patch->base[1] != '\0');
	side.fd = state->fd;
	side.size = state->size;
	if (S_ISLNK(state->mode))
		side.mode = S_IFLNK;
	else
		side.mode = S_IFREG | (state->mode & S_IXUSR ? 0755 : 0644);
	return side;
}

static bool is_hidden(const struct patch *patch, const char *path)
{
	return path && patch->hides && patch->hides(path, patch->context);
}

static int visit_file(const struct file_state *before, const struct file_state *after,
		      void *context)
{
	struct writer *writer = context;
	struct patch *patch = writer->patch;
	struct patch_side old = side_of(patch, before), new = side_of(patch, after);
	int result = 0;

	if (is_in_git(before->path) || is_in_git(after->path))
		return 0;
	if ((!old.path && !new.path) || is_hidden(patch, before->path) ||
	    is_hidden(patch, after->path)) {
		patch->outside++;
		return 0;
	}
	patch->truncated = patch->most_bytes && (size_t)ftell(patch->out) >= patch->most_bytes;
	if (patch->truncated)
		return 1;
	if (writer->moved_only && old.path && new.path)
		old.size = new.size = 0;
	if (diff_load(&old.text, old.fd, old.size) < 0 ||
	    diff_load(&new.text, new.fd, new.size) < 0)
		patch->unavailable++;
	else if (!old.path || !new.path || S_ISLNK(old.mode) == S_ISLNK(new.mode))
		result = write_file(writer, &old, &new);
	else if ((result = write_file(writer, &old, &no_file)) == 0)
		result = write_file(writer, &no_file, &new);
	diff_unload(&old.text);
	diff_unload(&new.text);
	return result;
}

// A name must be free before it is taken, whichever way git applies the patch.
static int pass_of(const struct change *change)
{
	if (change->kind == CHANGE_REMOVED)
		return 0;
	return change->kind == CHANGE_CREATED ? 2 : 1;
}

static int visit_change(const struct change *change, void *context)
{
	struct writer *writer = context;
	struct patch *patch = writer->patch;

	if (pass_of(change) != writer->pass || change->kind == CHANGE_REPOSITORY ||
	    change->kind == CHANGE_EFFECT || change->obstacle == OBSTACLE_SANDBOX ||
	    (change->class != CLASS_WORK && !patch->all))
		return 0;
	if (change->remote) {
		patch->outside++;
		return 0;
	}
	writer->moved_only = change->kind == CHANGE_MOVED || change->kind == CHANGE_METADATA;
	return plan_each_file(writer->plan, change, visit_file, writer);
}

int patch_write(struct patch *patch, struct plan *plan, struct fault *fault)
{
	struct writer writer = { patch, .plan = plan };
	int result = 0;

	for (; writer.pass < PASSES && result == 0; writer.pass++)
		result = plan_each_change(plan, visit_change, &writer);
	if (result < 0)
		return fault_errno(fault, "cannot compare the files");
	if (patch->form == PATCH_STAT && patch->files > 0)
		fprintf(patch->out, " %s changed, %s(+), %s(-)\n",
			shown_count(patch->files, "file"),
			shown_count(patch->insertions, "insertion"),
			shown_count(patch->deletions, "deletion"));
	return 0;
}
