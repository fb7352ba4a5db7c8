// SPDX-License-Identifier: MIT
#include "shims/cmd/operand.h"

#include "common/path.h"
#include "common/text.h"
#include "shims/place.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define WILDCARDS "*?"

static bool start_exists(char *path, size_t length)
{
	char saved = path[length];
	bool exists;

	path[length] = '\0';
	exists = place_exists(path);
	path[length] = saved;
	return exists;
}

// The length of the longest run of whole components that exists as it is spelt.
static size_t existing_length(char *path)
{
	size_t length = strlen(path);

	while (length > 0 && !start_exists(path, length)) {
		do
			length--;
		while (length > 0 && path[length] != '/' && path[length] != '\\');
	}
	return length;
}

static bool names_drive_or_server(const char *word)
{
	return text_starts_with(word, "\\\\") ||
	       (isalpha((unsigned char)word[0]) && word[1] == ':' && strchr("\\/", word[2]));
}

const char *cmd_operand_read(struct cmd_operand *operand, const char *word)
{
	struct text path = TEXT_OVER(operand->path), directory = TEXT_OVER(operand->directory);
	size_t existing;
	char *rest;

	text_add(&path, word);
	if (path.overflowed || path.length == 0)
		return strerror(path.overflowed ? ENAMETOOLONG : ENOENT);
	existing = existing_length(path.bytes);
	if (existing == 0 && names_drive_or_server(word))
		return "there are no drives or network names here; give a Unix path";
	rest = path.bytes + existing;
	for (char *backslash = rest; (backslash = strchr(backslash, '\\'));)
		*backslash = '/';
	rest += existing_length(path.bytes) - existing;

	place_stop_at_link(path.bytes);
	operand->wants_directory = text_ends_with(path.bytes, "/");
	text_cut(&path, place_length(path.bytes));
	operand->name = path_name(path.bytes);
	text_add_bytes(&directory, path.bytes, (size_t)(operand->name - path.bytes));
	rest = strpbrk(rest, WILDCARDS);
	if (rest && rest < operand->name)
		return "wildcards work only in the last part of a path";
	operand->is_pattern = rest != NULL;
	return NULL;
}

static int is_child(const struct dirent *entry)
{
	return !path_is_dots(entry->d_name);
}

int cmd_list(int directory, struct dirent ***entries)
{
	*entries = NULL;
	return scandirat(directory, ".", entries, is_child, alphasort);
}

void cmd_list_free(struct dirent **entries, int count)
{
	for (int i = 0; i < count; i++)
		free(entries[i]);
	free(entries);
}
