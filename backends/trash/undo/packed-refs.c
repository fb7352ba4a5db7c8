// SPDX-License-Identifier: MIT
#include "backends/trash/undo/packed-refs.h"

#include "common/array.h"
#include "common/sys.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHA1_DIGITS 40

size_t git_scan_id(char id[GIT_ID_SIZE], const char *text)
{
	size_t length = strspn(text, "0123456789abcdef");

	*id = '\0';
	if (length != SHA1_DIGITS && length != GIT_ID_SIZE - 1)
		return 0;
	if (strspn(text, "0") < length)
		snprintf(id, GIT_ID_SIZE, "%.*s", (int)length, text);
	return length;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct packed_ref *)a)->name, ((const struct packed_ref *)b)->name);
}

static int append(struct packed_refs *refs, struct packed_ref ref)
{
	struct packed_ref *slot;

	ref.name = strdup(ref.name);
	slot = ref.name ? ARRAY_PUSH(refs->items, refs->count) : NULL;
	if (!slot) {
		free(ref.name);
		return -1;
	}
	*slot = ref;
	return 0;
}

static int read_line(struct packed_refs *refs, char *line)
{
	struct packed_ref ref = { 0 };
	size_t length;

	if (*line == '#' && !refs->header)
		return (refs->header = strdup(line)) ? 0 : -1;
	if (*line == '^' && refs->count > 0)
		return git_scan_id(refs->items[refs->count - 1].peeled, line + 1) ? 0 : -1;
	length = git_scan_id(ref.id, line);
	if (length == 0 || line[length] != ' ')
		return -1;
	ref.name = line + length + 1;
	ref.name[strcspn(ref.name, "\n")] = '\0';
	return append(refs, ref);
}

int packed_refs_read(struct packed_refs *refs, int fd)
{
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	char *line = NULL;
	size_t size = 0;
	int result = 0;

	if (!file) {
		sys_close(fd);
		return fd < 0 ? 0 : -1;
	}
	while (result == 0 && getline(&line, &size, file) > 0)
		result = read_line(refs, line);
	if (ferror(file))
		result = -1;
	free(line);
	fclose(file);
	if (refs->count > 0)
		qsort(refs->items, refs->count, sizeof(*refs->items), by_name);
	return result;
}

static struct packed_ref *look_up(const struct packed_refs *refs, const char *name)
{
	const struct packed_ref key = { .name = (char *)name };

	return refs->count ? bsearch(&key, refs->items, refs->count, sizeof(key), by_name) : NULL;
}

const struct packed_ref *packed_refs_find(const struct packed_refs *refs, const char *name)
{
	static const struct packed_ref none;
	const struct packed_ref *found = look_up(refs, name);

	return found ? found : &none;
}

int packed_refs_set(struct packed_refs *refs, const struct packed_ref *ref)
{
	struct packed_ref *slot = look_up(refs, ref->name), added;

	if (slot) {
		memcpy(slot->id, ref->id, GIT_ID_SIZE);
		memcpy(slot->peeled, ref->peeled, GIT_ID_SIZE);
		return 0;
	}
	if (append(refs, *ref) < 0)
		return -1;
	slot = &refs->items[refs->count - 1];
	for (added = *slot; slot > refs->items && by_name(slot - 1, &added) > 0; slot--)
		*slot = slot[-1];
	*slot = added;
	return 0;
}

char *packed_refs_format(const struct packed_refs *refs, size_t *size)
{
	char *bytes = NULL;
	FILE *out = open_memstream(&bytes, size);

	if (!out)
		return NULL;
	fputs(refs->header ? refs->header : "", out);
	for (size_t i = 0; i < refs->count; i++) {
		const struct packed_ref *ref = &refs->items[i];

		if (*ref->id)
			fprintf(out, "%s %s\n", ref->id, ref->name);
		if (*ref->id && *ref->peeled)
			fprintf(out, "^%s\n", ref->peeled);
	}
	if (fclose(out) == 0)
		return bytes;
	free(bytes);
	return NULL;
}

void packed_refs_clear(struct packed_refs *refs)
{
	for (size_t i = 0; i < refs->count; i++)
		free(refs->items[i].name);
	free(refs->items);
	free(refs->header);
	*refs = (struct packed_refs){ 0 };
}
