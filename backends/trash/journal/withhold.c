// SPDX-License-Identifier: MIT
#include "backends/trash/journal/withhold.h"

#include "backends/trash/journal/blob.h"
#include "backends/trash/journal/catalog.h"
#include "backends/trash/keep/hidden.h"
#include "backends/trash/keep/secret-variables.h"
#include "common/array.h"
#include "common/path.h"
#include "common/sys.h"
#include "common/walk.h"

#include <stdio.h>
#include <stdlib.h>

// Each costs a search of the journals.
#define MOST_ALIASES 256

// A name that a hidden file was moved to.
struct alias {
	char *path;
	int64_t since;
};

struct hidden_file {
	char *path;
	uint64_t size;
};

static const struct settings *withholding;

// A run can neither move nor copy a hidden file, but an earlier one may have, before the file was
// hidden. This is found out when a blob of such a run is first asked for.
static struct {
	bool known;
	struct alias *aliases;
	size_t alias_count;
	struct hidden_file *files;
	size_t file_count;
} past;

void withhold_begin(const struct settings *settings)
{
	withholding = settings->hides ? settings : NULL;
}

static bool is_before_run(int64_t time)
{
	return !withholding->run || time < ID_TO_TIME(withholding->run);
}

static int note_alias(const struct kept *kept, void *context)
{
	const struct entry *entry = &kept->entry;
	const struct alias *known = context;
	struct alias alias = { .since = entry->time }, *slot;

	if (!kept_is_rename(kept) || !kept_is_change(kept) || entry->time <= known->since ||
	    past.alias_count == MOST_ALIASES)
		return 0;
	if (path_within(entry->path, known->path))
		alias.path = strdup(entry->detail);
	else if (!path_within(known->path, entry->path) ||
		 asprintf(&alias.path, "%s%s", entry->detail, known->path + strlen(entry->path)) <
			 0)
		return 0;
	slot = alias.path ? ARRAY_PUSH(past.aliases, past.alias_count) : NULL;
	if (slot)
		*slot = alias;
	else
		free(alias.path);
	return 0;
}

static int search_operation(struct operation *operation, void *known)
{
	if (operation->summary.moved > 0)
		operation_each_entry(withholding->root, operation, note_alias, known);
	return 0;
}

static void find_aliases(struct alias known)
{
	const struct query query = { .path = known.path, .before = withholding->run };

	catalog_search(withholding->root, &query, search_operation, &known);
}

static int note_file(const struct walk_entry *entry, void *top)
{
	struct hidden_file file = { .size = entry->status.stx_size }, *slot;

	if (!S_ISREG(entry->status.stx_mode) || file.size == 0 ||
	    asprintf(&file.path, "%s%s", (const char *)top, entry->path) < 0)
		return WALK_ON;
	slot = ARRAY_PUSH(past.files, past.file_count);
	if (slot)
		*slot = file;
	else
		free(file.path);
	return WALK_ON;
}

static void learn_past(void)
{
	if (past.known)
		return;
	past.known = true;
	FOR_EACH_LISTED (secret, withholding->secrets) {
		walk(AT_FDCWD, secret, &(struct walker){ note_file, NULL, (char *)secret });
		find_aliases((struct alias){ (char *)secret, 0 });
	}
	FOR_EACH_LISTED (directory, withholding->key_dirs)
		find_aliases((struct alias){ (char *)directory, 0 });
	for (size_t i = 0; i < past.alias_count; i++)
		find_aliases(past.aliases[i]);
}

// Whether `path`, a part of the kept entry, is the secret, lies in it or holds it.
static bool touches(const char *root, const struct kept *kept, const char *path, const char *secret)
{
	struct statx status;

	return path_within(path, secret) ||
	       (path_within(secret, path) &&
		blob_stat(root, kept, secret + strlen(kept->entry.path), &status) == 0);
}

static bool touches_any(const char *root, const struct kept *kept, const char *path,
			const char *list)
{
	FOR_EACH_LISTED (secret, list)
		if (touches(root, kept, path, secret))
			return true;
	return false;
}

static bool touches_alias(const char *root, const struct kept *kept, const char *path)
{
	if (!is_before_run(kept->entry.time))
		return false;
	learn_past();
	for (size_t i = 0; i < past.alias_count; i++)
		if (kept->entry.time >= past.aliases[i].since &&
		    touches(root, kept, path, past.aliases[i].path))
			return true;
	return false;
}

bool withhold_entry(const char *root, const struct kept *kept, const char *inside)
{
	char *path;
	bool withheld;

	if (!withholding)
		return false;
	if (asprintf(&path, "%s%s", kept->entry.path, inside) < 0)
		return true;
	withheld = touches_any(root, kept, path, withholding->secrets) ||
		   touches_any(root, kept, path, withholding->key_dirs) ||
		   touches_alias(root, kept, path);
	free(path);
	return withheld;
}

static bool is_copy_of_hidden(const char *text, uint64_t size)
{
	char *hidden = NULL;
	bool same = false;

	learn_past();
	for (size_t i = 0; i < past.file_count && !same; i++) {
		if (past.files[i].size != size)
			continue;
		hidden = hidden ? hidden : malloc(size + 1);
		same = !hidden ||
		       (sys_read_file(AT_FDCWD, past.files[i].path, hidden, size + 1) > 0 &&
			memcmp(hidden, text, size) == 0);
	}
	free(hidden);
	return same;
}

// As a .env is, under any name: each line is blank, a comment, or "[export ]NAME=VALUE".
static bool is_list_of_variables(const char *text)
{
	for (const char *line = text; *line; line += strcspn(line, "\n")) {
		line += strspn(line, " \t\r\n");
		line += text_starts_with(line, "export ") ? strlen("export ") : 0;
		if (*line && *line != '#' && line[strcspn(line, "= \n")] != '=')
			return false;
	}
	return true;
}

// Makes the ASCII in UTF-16 legible.
static void drop_nul_bytes(char *text, size_t size)
{
	size_t length = 0;

	for (size_t i = 0; i < size; i++)
		if (text[i])
			text[length++] = text[i];
	text[length] = '\0';
}

// A .env may also say "NAME = VALUE" or "NAME: VALUE". Turns both into what a shell would say.
static void tighten_assignments(char *text)
{
	for (char *sign = text; (sign = strpbrk(sign, "=:")); sign += strcspn(sign, "\r\n")) {
		char *end = sign;

		while (end > text && (end[-1] == ' ' || end[-1] == '\t'))
			end--;
		*end = '=';
	}
}

static bool sets_secret(const char *name, char *text, size_t size)
{
	if (secret_is_template(name))
		return false;
	drop_nul_bytes(text, size);
	if (text_starts_with(name, ".env"))
		tighten_assignments(text);
	return (*name == '.' || is_list_of_variables(text)) &&
	       secret_variables_blank(withholding->secret_variables, text);
}

bool withhold_contents(int64_t time, const char *old_name, int dirfd, const char *name)
{
	bool dotfile = *old_name == '.', withheld;
	struct statx status;
	char *text;

	if (!withholding || !(dotfile || is_before_run(time)) ||
	    sys_stat(dirfd, name, &status) < 0 || !S_ISREG(status.stx_mode) ||
	    status.stx_size >= SCRIPT_LIMIT)
		return false;
	text = calloc(1, status.stx_size + 1);
	if (!text)
		return true;
	sys_read_file(dirfd, name, text, status.stx_size + 1);
	withheld = (is_before_run(time) && is_copy_of_hidden(text, status.stx_size)) ||
		   sets_secret(old_name, text, status.stx_size);
	free(text);
	return withheld;
}

static int stop_at_withheld(const struct walk_entry *entry, void *context)
{
	const struct kept *kept = context;

	return withhold_contents(kept->entry.time, entry->name, entry->dirfd, entry->name)
		       ? -1
		       : WALK_ON;
}

bool withhold_within(const struct kept *kept, int dirfd, const char *name)
{
	return withholding &&
	       walk(dirfd, name, &(struct walker){ stop_at_withheld, NULL, (void *)kept }) < 0;
}

bool withhold_is_own(const struct kept *kept)
{
	const struct header *header = &kept->operation->header;

	return withholding && header->run == withholding->run && header->depth == 0;
}

bool withhold_file(int fd)
{
	return withholding && hidden_judge(withholding, fd) == HIDDEN_SECRET;
}
