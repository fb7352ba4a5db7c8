// SPDX-License-Identifier: MIT
#include "backends/trash/journal/shard.h"

#include "common/array.h"
#include "common/hash.h"
#include "common/sys.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

struct id_listing {
	struct ids *ids;
	const char *suffix;
};

static int add_id(const char *name, uint64_t inode, void *context)
{
	const struct id_listing *listing = context;
	char buffer[ID_SIZE];
	struct text digits = TEXT_OVER(buffer);
	uint64_t id;

	(void)inode;
	text_add_bytes(&digits, name, strcspn(name, "."));
	if (strcmp(name + digits.length, listing->suffix) != 0 ||
	    !text_to_number(buffer, ID_BASE, &id))
		return 0;
	return ids_add(listing->ids, id);
}

static int newest_first(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left < right) - (left > right);
}

int ids_add(struct ids *ids, uint64_t id)
{
	uint64_t *slot = ARRAY_PUSH(ids->items, ids->count);

	if (slot)
		*slot = id;
	return slot ? 0 : -1;
}

void ids_sort(struct ids *ids)
{
	size_t count = 0;

	if (ids->count > 0)
		qsort(ids->items, ids->count, sizeof(*ids->items), newest_first);
	for (size_t i = 0; i < ids->count; i++)
		if (count == 0 || ids->items[count - 1] != ids->items[i])
			ids->items[count++] = ids->items[i];
	ids->count = count;
}

bool ids_have(const struct ids *ids, uint64_t id)
{
	return ids->count > 0 && bsearch(&id, ids->items, ids->count, sizeof(id), newest_first);
}

int shard_list(struct ids *ids, int home, const char *directory, const char *suffix)
{
	int fd = sys_open(home, directory, O_RDONLY | O_DIRECTORY, 0), result = -1;
	char buffer[32768];

	ids->count = 0;
	if (fd >= 0)
		result = sys_list(fd, buffer, sizeof(buffer), add_id,
				  &(struct id_listing){ ids, suffix });
	sys_close(fd);
	if (result < 0 && errno != ENOENT)
		return -1;
	ids_sort(ids);
	return 0;
}

struct remembered_shard {
	uint64_t stamp;
	struct ids ids;
};

int shard_list_journals(struct ids *ids, int home, uint64_t shard)
{
	// A thread takes it out while it uses it.
	static _Atomic(struct remembered_shard *) shared;
	struct remembered_shard *last = atomic_exchange(&shared, NULL);
	uint64_t stamp = shard_stamp(home, shard);
	char path[SHARD_PATH_SIZE];
	int result = 0;

	if (!last && !(last = calloc(1, sizeof(*last))))
		return -1;
	if (!stamp || stamp != last->stamp)
		result = shard_list(&last->ids, home, shard_path(path, "journal", shard), "");
	last->stamp = result == 0 ? stamp : 0;
	ids->count = 0;
	for (size_t i = 0; i < last->ids.count && result == 0; i++)
		result = ids_add(ids, last->ids.items[i]);
	last = atomic_exchange(&shared, last);
	if (last)
		free(last->ids.items);
	free(last);
	return result;
}

const char *shard_path(char buffer[SHARD_PATH_SIZE], const char *directory, uint64_t shard)
{
	char id[ID_SIZE];

	snprintf(buffer, SHARD_PATH_SIZE, "%s/%s", directory, id_format(id, shard));
	return buffer;
}

uint64_t shard_stamp(int home, uint64_t shard)
{
	char path[SHARD_PATH_SIZE];
	int64_t now = sys_clock(CLOCK_REALTIME);
	struct statx status;

	if (sys_stat(home, shard_path(path, "journal", shard), &status) < 0 ||
	    !sys_time_is_over(status.stx_ctime, now))
		return 0;
	return hash_number(hash_number(HASH_START, status.stx_ino),
			   (uint64_t)sys_nanoseconds(status.stx_ctime));
}
