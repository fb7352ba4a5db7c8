// SPDX-License-Identifier: MIT
#include "policy/client/mailbox.h"

#include "backends/trash/keep/protect.h"
#include "backends/trash/keep/store.h"
#include "common/array.h"
#include "common/sys.h"

#include <stdio.h>
#include <stdlib.h>

#define LONGEST_ID 32
#define NAME_SIZE (LONGEST_ID + sizeof(".new" PROTECTED_SUFFIX))
#define NOTE_SLACK 65536

struct note_list {
	int mailbox;
	cJSON **notes;
	size_t count;
};

int mailbox_open(const char *data, const char *name)
{
	int home = store_open_home(data), mailbox = -1;

	if (home >= 0 && (sys_mkdir(home, name, S_IRWXU) == 0 || errno == EEXIST))
		mailbox = sys_open(home, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
	sys_close(home);
	return mailbox;
}

static int name_of(char name[NAME_SIZE], const char *id, const char *stage)
{
	size_t length = strspn(id, "0123456789abcdefghijklmnopqrstuvwxyz");

	errno = ENOENT;
	if (id[length] || length == 0 || length > LONGEST_ID)
		return -1;
	snprintf(name, NAME_SIZE, "%.*s%s" PROTECTED_SUFFIX, LONGEST_ID, id, stage);
	return 0;
}

cJSON *mailbox_read(int mailbox, const char *id)
{
	char name[NAME_SIZE], *text = NULL;
	struct statx status;
	cJSON *note = NULL;
	size_t size;

	if (name_of(name, id, "") < 0 || sys_stat(mailbox, name, &status) < 0)
		return NULL;
	// The slack is for a note that is replaced meanwhile by its next version.
	size = status.stx_size + NOTE_SLACK;
	text = malloc(size);
	if (text && sys_read_file(mailbox, name, text, size) >= 0) {
		note = cJSON_Parse(text);
		errno = ENOENT;
	}
	free(text);
	return note;
}

// ext4 writes a file out at once if it is renamed over another, which takes longer than a short
// command. Not every volume can exchange names.
static int replace_note(int mailbox, const char *draft, const char *name)
{
	if (sys_rename(mailbox, draft, mailbox, name, RENAME_EXCHANGE) < 0)
		return sys_rename(mailbox, draft, mailbox, name, 0);
	sys_unlink(mailbox, draft, 0);
	return 0;
}

int mailbox_write(int mailbox, const cJSON *note)
{
	const char *id = wire_string(note, "id");
	char name[NAME_SIZE], draft[NAME_SIZE], *text;
	int fd, result = -1;

	if (name_of(name, id, "") < 0 || name_of(draft, id, ".new") < 0)
		return -1;
	text = cJSON_PrintUnformatted(note);
	fd = text ? sys_open(mailbox, draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW,
			     S_IRUSR | S_IWUSR)
		  : -1;
	if (fd >= 0 && SYS(fchmod, fd, S_IRUSR | S_IWUSR) == 0 &&
	    sys_write_all(fd, text, strlen(text)) == 0)
		result = replace_note(mailbox, draft, name);
	sys_close(fd);
	cJSON_free(text);
	return result;
}

int mailbox_remove(int mailbox, const char *id)
{
	char name[NAME_SIZE];

	return name_of(name, id, "") < 0 ? -1 : sys_unlink(mailbox, name, 0);
}

static int add_note(const char *name, uint64_t inode, void *context)
{
	struct note_list *listing = context;
	size_t length = strcspn(name, ".");
	char id[LONGEST_ID + 1];
	cJSON *note, **slot;

	(void)inode;
	snprintf(id, sizeof(id), "%.*s", (int)length, name);
	note = strcmp(name + length, PROTECTED_SUFFIX) == 0 ? mailbox_read(listing->mailbox, id)
							    : NULL;
	slot = note ? ARRAY_PUSH(listing->notes, listing->count) : NULL;
	if (slot)
		*slot = note;
	else
		cJSON_Delete(note);
	return 0;
}

static int oldest_first(const void *a, const void *b)
{
	const cJSON *left = *(cJSON *const *)a, *right = *(cJSON *const *)b;
	uint64_t earlier = wire_count(left, "time"), later = wire_count(right, "time");

	return earlier == later  ? strcmp(wire_string(left, "id"), wire_string(right, "id"))
	       : earlier < later ? -1
				 : 1;
}

cJSON *mailbox_list(int mailbox)
{
	struct note_list listing = { .mailbox = mailbox };
	int fd = sys_open(mailbox, ".", O_RDONLY, 0);
	cJSON *array = fd < 0 ? NULL : cJSON_CreateArray();
	char buffer[8192];

	if (array)
		sys_list(fd, buffer, sizeof(buffer), add_note, &listing);
	sys_close(fd);
	if (listing.count > 0)
		qsort(listing.notes, listing.count, sizeof(cJSON *), oldest_first);
	for (size_t i = 0; i < listing.count; i++)
		cJSON_AddItemToArray(array, listing.notes[i]);
	free(listing.notes);
	return array;
}

void mailbox_set(cJSON *note, const char *key, cJSON *value)
{
	cJSON_DeleteItemFromObjectCaseSensitive(note, key);
	if (!cJSON_AddItemToObject(note, key, value))
		cJSON_Delete(value);
}

uint64_t mailbox_now(void)
{
	return (uint64_t)(sys_now() / NS_PER_SECOND);
}
