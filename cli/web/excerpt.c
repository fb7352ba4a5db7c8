// SPDX-License-Identifier: MIT
#include "cli/web/excerpt.h"

#include "cli/output/diff.h"

#include <stdlib.h>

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

// Returns why it cannot be compared, or NULL.
static const char *load(struct lines *text, const struct file_state *state)
{
	if (state->path && state->fd < 0)
		return "missing";
	if (state->path && state->size > LARGEST_DIFFED)
		return "large";
	if (diff_load(text, state->fd, state->path ? state->size : 0) < 0)
		return "missing";
	return diff_is_binary(text->bytes, text->size) ? "binary" : NULL;
}

static int add_hunks(cJSON *object, struct lines old, struct lines new)
{
	char *text = NULL;
	size_t length = 0;
	FILE *out = open_memstream(&text, &length);
	int result = out ? diff_hunks(old, new, diff_write_line, out) : -1;

	if (out && fclose(out) != 0)
		result = -1;
	if (result == 0)
		excerpt_add(object, "hunks", text, length);
	free(text);
	return result;
}

int excerpt_add_hunks(cJSON *object, const struct file_state *before,
		      const struct file_state *after)
{
	struct lines old = { 0 }, new = { 0 };
	const char *obstacle = load(&old, before);
	int result = 0;

	if (!obstacle)
		obstacle = load(&new, after);
	if (obstacle)
		cJSON_AddStringToObject(object, "incomparable", obstacle);
	else
		result = add_hunks(object, old, new);
	diff_unload(&old);
	diff_unload(&new);
	return result;
}
