// SPDX-License-Identifier: MIT
#include "backends/trash/remote.h"

#include "backends/trash/journal/reader.h"
#include "backends/trash/keep/store.h"
#include "common/array.h"
#include "common/hash.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

// Writers take turns. Else each of a transfer's workers would begin an operation of its own, only
// to find that another was first, and each would need this much space. They would also spin on
// the kernel's lock of the one directory for their blobs.
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static struct journal_space space;

uint64_t remote_version(const char *etag)
{
	return etag ? hash_of_string(etag) : 0;
}

int remote_record(struct author *author, const struct record *record,
		  struct remote_receipt *receipt)
{
	struct record written = *record;
	struct entry *entry = &written.entry;

	entry->flags |= ENTRY_REMOTE;
	if (S_ISREG(entry->mode) && !(entry->flags & ENTRY_VERSIONED) &&
	    (record->kind == RECORD_REMOVE || record->kind == RECORD_OVERWRITE)) {
		entry->flags |= ENTRY_COPY;
		entry->disk = entry->size;
	}
	entry->uid = geteuid();
	entry->gid = getegid();
	pthread_mutex_lock(&turn);
	receipt->op = journal_add_entry(author, &written, &space);
	pthread_mutex_unlock(&turn);
	receipt->entry = entry->id;
	return receipt->op ? 0 : -1;
}

int remote_begin_blob(const struct author *author, const struct remote_receipt *receipt)
{
	int store = store_open(author->settings->root), fd = -1;
	char part[BLOB_PATH_SIZE];

	pthread_mutex_lock(&turn);
	if (store >= 0 && store_make_blobs(store, receipt->op) == 0)
		fd = sys_open(store, store_blob_path(part, receipt->op, receipt->entry, BLOB_PART),
			      O_RDWR | O_CREAT | O_EXCL, S_IRUSR);
	pthread_mutex_unlock(&turn);
	if (fd >= 0)
		SYS(fchmod, fd, S_IRUSR | S_IWUSR);
	sys_close(store);
	return fd;
}

int remote_finish_blob(const struct author *author, const struct remote_receipt *receipt, int fd)
{
	int store = store_open(author->settings->root), result = -1;
	char part[BLOB_PATH_SIZE], blob[BLOB_PATH_SIZE];

	if (store >= 0 && fdatasync(fd) == 0) {
		pthread_mutex_lock(&turn);
		result = sys_rename(
			store, store_blob_path(part, receipt->op, receipt->entry, BLOB_PART), store,
			store_blob_path(blob, receipt->op, receipt->entry, ""), 0);
		pthread_mutex_unlock(&turn);
	}
	sys_close(store);
	return result;
}

static int sync_path(int dirfd, const char *path)
{
	int fd = sys_open(dirfd, path, O_RDONLY, 0);
	int result = fd < 0 ? -(errno != ENOENT) : fsync(fd);

	sys_close(fd);
	return result;
}

int remote_sync(const struct author *author)
{
	int store = store_open(author->settings->root), result = -1;
	char blobs[BLOB_PATH_SIZE], buffer[PATH_MAX];
	struct text journal = TEXT_OVER(buffer);

	journal_path(&journal, author->settings->root, author->op);
	if (store >= 0 && sync_path(store, store_blobs_path(blobs, author->op)) == 0)
		result = sync_path(AT_FDCWD, buffer);
	sys_close(store);
	return result;
}

void remote_drop_blob(const struct author *author, const struct remote_receipt *receipt)
{
	int store = store_open(author->settings->root);
	char blob[BLOB_PATH_SIZE];

	sys_unlink(store, store_blob_path(blob, receipt->op, receipt->entry, BLOB_PART), 0);
	sys_unlink(store, store_blob_path(blob, receipt->op, receipt->entry, ""), 0);
	sys_close(store);
}

static int append(const struct author *author, uint64_t op, const struct record *record)
{
	int result;

	pthread_mutex_lock(&turn);
	result = journal_add(author->settings->root, op, record, &space);
	pthread_mutex_unlock(&turn);
	return result;
}

void remote_cancel(const struct author *author, struct remote_receipt *receipt)
{
	if (!receipt->op)
		return;
	remote_drop_blob(author, receipt);
	append(author, receipt->op,
	       &(struct record){ RECORD_CANCEL, .note.entry = receipt->entry });
	*receipt = (struct remote_receipt){ 0 };
}

int remote_settle(const struct author *author, const struct remote_receipt *receipt,
		  const struct settled *after)
{
	struct record record = { RECORD_SETTLED, .settled = *after };

	record.settled.entry = receipt->entry;
	record.settled.at = (uint64_t)sys_uptime();
	record.settled.time = sys_now();
	return append(author, receipt->op, &record);
}

struct settled_list {
	struct settled **items;
	size_t *count;
};

static int add_settled(const struct record *record, void *context)
{
	const struct settled_list *list = context;
	struct settled *slot;

	if (record->kind != RECORD_SETTLED)
		return 0;
	slot = ARRAY_PUSH(*list->items, *list->count);
	if (!slot)
		return -1;
	*slot = record->settled;
	return 0;
}

int remote_read_settled(const char *root, uint64_t op, struct settled **items, size_t *count)
{
	char buffer[PATH_MAX];
	struct text path = TEXT_OVER(buffer);
	struct reader reader;
	int result;

	journal_path(&path, root, op);
	if (reader_open(&reader, buffer) < 0)
		return -1;
	result = reader_each(&reader, 0, READ_NO_ENTRIES, add_settled,
			     &(struct settled_list){ items, count });
	reader_close(&reader);
	return result;
}

int remote_mark(const struct author *author, const struct kept *kept, enum record_kind kind)
{
	const struct record note = { kind, .note = { .entry = kept->entry.id, .by = author->op } };

	return append(author, kept->operation->id, &note);
}

int remote_finish_undo(const struct author *author, struct operation *const subjects[],
		       size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (append(author, author->op,
			   &(struct record){ RECORD_UNDOES, .note.by = subjects[i]->id }) < 0)
			return -1;
	return append(author, author->op, &(struct record){ .kind = RECORD_FINISHED });
}
