// SPDX-License-Identifier: MIT
#include "cli/web/excerpt.h"

#include "cli/output/diff.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

void excerpt_add(cJSON *object, const char *key, const char *bytes, size_t length)
{
	bool cut = length > LONGEST_TEXT;
	const char *newline = cut ? memrchr(bytes, '\n', LONGEST_TEXT) : NULL;
	size_t end = newline ? (size_t)(newline + 1 - bytes) : cut ? LONGEST_TEXT : length;
	char *buffer = malloc(4 * end + 1);
	struct text text;
	uint32_t code;

	if (!buffer)
		return;
	text = text_over(buffer, 4 * end + 1);
	for (size_t at = 0, size; at < end; at += size ? size : 1) {
		size = text_character(bytes + at, end - at, &code);
		if (size > 0)
			text_add_bytes(&text, bytes + at, size);
		else
			text_add_shown(&text, bytes + at, 1);
	}
	cJSON_AddStringToObject(object, key, buffer);
	cJSON_AddBoolToObject(object, "truncated", cut);
	free(buffer);
}

// A copy that diff(1) can open again, and that holds only the bytes that count.
static int copy_state(const struct file_state *state)
{
	int fd = memfd_create("belay-diff", MFD_CLOEXEC);
	ssize_t sent = 1;

	for (off_t at = 0; fd >= 0 && state->path && sent > 0 && (uint64_t)at < state->size;)
		sent = sendfile(fd, state->fd, &at, state->size - (uint64_t)at);
	if (sent >= 0)
		return fd;
	sys_close(fd);
	return -1;
}

static const char *obstacle_of(const struct file_state *state)
{
	if (!state->path)
		return NULL;
	if (state->fd < 0)
		return "missing";
	if (state->size > LARGEST_DIFFED)
		return "large";
	return diff_holds_binary(state->fd) ? "binary" : NULL;
}

int excerpt_add_hunks(cJSON *object, const struct file_state *before,
		      const struct file_state *after)
{
	const char *obstacle = obstacle_of(before);
	int old, new, result = -1;
	char *text = NULL;
	size_t length = 0;
	FILE *out;

	if (!obstacle)
		obstacle = obstacle_of(after);
	if (obstacle) {
		cJSON_AddStringToObject(object, "incomparable", obstacle);
		return 0;
	}
	old = copy_state(before);
	new = copy_state(after);
	out = open_memstream(&text, &length);
	if (old >= 0 && new >= 0 && out && diff_hunks(old, new, diff_write_line, out) == 0)
		result = fflush(out);
	if (result == 0)
		excerpt_add(object, "hunks", text, length);
	if (out)
		fclose(out);
	free(text);
	sys_close(old);
	sys_close(new);
	return result;
}
