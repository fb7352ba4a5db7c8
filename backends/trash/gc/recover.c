// SPDX-License-Identifier: MIT
// An entry is written before its blob is made. So a directory of blobs is listed first and its
// journal read second, and no blob of a running program can pass for an orphan.
#include "backends/trash/gc/recover.h"

#include "backends/trash/gc/evict.h"
#include "backends/trash/journal/blob.h"
#include "backends/trash/journal/catalog.h"
#include "backends/trash/journal/shard.h"
#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/volumes.h"
#include "common/array.h"
#include "common/map.h"
#include "common/path.h"
#include "common/walk.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define RECOVERED_DIRECTORY "belay-recovered"
#define TREE_SUFFIX ".tree"
// Each search reads the journal through.
#define MOST_SALVAGED 100
// No copy that was extracted this long ago is still in use.
#define EXTRACTION_LIFETIME (3600 * NS_PER_SECOND)

struct found {
	uint64_t entry;
	char suffix[sizeof(BLOB_SHARED)];
};

// One operation's directory of blobs in one store.
struct recovery {
	const char *root;
	const char *store_path; // as in an entry
	bool thorough;
	bool shared; // another trash may have the journals of some of the store's blobs
	int store;
	uint64_t op, new_op;
	struct found *found;
	size_t count;
	struct journal_space space;
};

static bool journal_exists(const char *root, uint64_t op, const char *suffix)
{
	char buffer[PATH_MAX];
	struct text path = TEXT_OVER(buffer);

	journal_path(&path, root, op);
	text_add(&path, suffix);
	return sys_access(AT_FDCWD, buffer, F_OK) == 0 || errno != ENOENT;
}

static void remove_if_stale(const struct recovery *recovery, uint64_t id)
{
	char path[BLOB_PATH_SIZE];
	struct statx status;

	store_blob_path(path, recovery->op, id, BLOB_EXTRACTED);
	if (sys_stat(recovery->store, path, &status) == 0 &&
	    sys_now() - sys_nanoseconds(status.stx_ctime) > EXTRACTION_LIFETIME)
		sys_unlink(recovery->store, path, 0);
}

static int add_name(const char *name, uint64_t inode, void *context)
{
	struct recovery *recovery = context;
	const char *suffix = strchrnul(name, '.');
	char buffer[ID_SIZE];
	struct text stem = TEXT_OVER(buffer);
	struct found *found;
	uint64_t id;

	(void)inode;
	text_add_bytes(&stem, name, (size_t)(suffix - name));
	if (!text_to_number(buffer, ID_BASE, &id))
		return 0;
	if (strcmp(suffix, BLOB_EXTRACTED) == 0)
		remove_if_stale(recovery, id);
	if (*suffix && strcmp(suffix, BLOB_SHARED) != 0 && strcmp(suffix, BLOB_DELTA) != 0 &&
	    strcmp(suffix, TREE_SUFFIX) != 0)
		return 0;
	found = ARRAY_PUSH(recovery->found, recovery->count);
	if (!found)
		return -1;
	found->entry = id;
	memcpy(found->suffix, suffix, strlen(suffix) + 1);
	return 0;
}

static int list_blobs(struct recovery *recovery)
{
	char path[BLOB_PATH_SIZE];
	int fd = sys_open(recovery->store, store_blobs_path(path, recovery->op),
			  O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
	int result = -1;

	recovery->count = 0;
	if (fd >= 0)
		result = sys_list(fd, recovery->space.line, sizeof(recovery->space.line), add_name,
				  recovery);
	sys_close(fd);
	return result;
}

struct roll_call {
	int store;
	struct map unnamed; // 1 for the entry of each blob, until it is met
};

static int call_entry(const struct kept *kept, void *context)
{
	struct roll_call *call = context;

	if (!map_get(&call->unnamed, kept->entry.id))
		return 0;
	if (kept->state == KEPT_PURGED && !kept->head)
		blob_remove_in(call->store, kept);
	return map_set(&call->unnamed, kept->entry.id, 0);
}

// Leaves in `found` the blobs that no entry names. One whose eviction was cut short goes now.
static int drop_named(struct recovery *recovery, struct operation **operation)
{
	struct roll_call call = { .store = recovery->store };
	size_t orphans = 0;
	int result = 0;

	for (size_t i = 0; i < recovery->count && result == 0; i++)
		result = map_set(&call.unnamed, recovery->found[i].entry, 1);
	if (result == 0)
		*operation =
			operation_scan_journal(recovery->root, recovery->op, call_entry, &call);
	// Without a journal they are all orphans, unless it is being evicted.
	if (!*operation &&
	    (errno != ENOENT || journal_exists(recovery->root, recovery->op, EVICTING)))
		result = -1;
	for (size_t i = 0; i < recovery->count && result == 0; i++)
		if (map_get(&call.unnamed, recovery->found[i].entry))
			recovery->found[orphans++] = recovery->found[i];
	recovery->count = orphans;
	map_clear(&call.unnamed);
	return result;
}

// Returns the path in the entry's damaged record, if that much can be made out. Free it.
static char *salvage_path(const struct recovery *recovery, uint64_t entry)
{
	char buffer[PATH_MAX], id[ID_SIZE], field[ID_SIZE + 2], *line = NULL, *path = NULL;
	struct text journal = TEXT_OVER(buffer);
	size_t size = 0;
	FILE *file;

	journal_path(&journal, recovery->root, recovery->op);
	snprintf(field, sizeof(field), "\t%s\t", id_format(id, entry));
	file = fopen(buffer, "re");
	while (file && !path && getline(&line, &size, file) > 0) {
		char *rest = strstr(line, field), *word;

		while (rest && !path && (word = text_take_field(&rest, '\t')))
			if (*word == '/' && strcmp(word, recovery->store_path) != 0)
				path = strdup(word);
	}
	free(line);
	if (file)
		fclose(file);
	return path;
}

static void make_up_path(struct text *path, uint64_t op, uint64_t entry, const char *salvaged)
{
	const char *variable = getenv("HOME");
	char id[ID_SIZE], *home = variable ? realpath(variable, NULL) : NULL;

	text_add(path, home ? home : P_tmpdir);
	path_add(path, RECOVERED_DIRECTORY);
	path_add(path, id_format(id, op));
	path_add(path, id_format(id, entry));
	if (salvaged) {
		const char *name = path_name(salvaged);

		text_add_char(path, '-');
		text_add_bytes(path, name, strnlen(name, NAME_MAX - ID_SIZE));
	}
	free(home);
}

static int add_to_totals(const struct walk_entry *visited, void *context)
{
	struct entry *entry = context;

	entry->disk += visited->status.stx_blocks * 512;
	if (!S_ISDIR(visited->status.stx_mode)) {
		entry->files++;
		entry->size += visited->status.stx_size;
	}
	return WALK_ON;
}

static int describe(const struct recovery *recovery, const struct found *found, struct entry *entry)
{
	struct blob_name name = { recovery->op, found->entry };
	char path[BLOB_PATH_SIZE];
	struct statx status;
	struct delta delta;

	if (sys_stat(recovery->store, delta_path(path, name, found->suffix), &status) < 0)
		return -1;
	// Nothing says that the blob shares its inode with no other, so it counts as a copy.
	*entry = (struct entry){
		.id = found->entry,
		.time = sys_now(),
		.flags = ENTRY_RECOVERED | (S_ISDIR(status.stx_mode) ? ENTRY_TREE : ENTRY_COPY),
		.mode = status.stx_mode,
		.uid = status.stx_uid,
		.gid = status.stx_gid,
		.device = sys_device(&status),
		.inode = status.stx_ino,
		.mtime = sys_nanoseconds(status.stx_mtime),
		.store = recovery->store_path,
		.links = 1,
	};
	walk(recovery->store, path, &(struct walker){ .enter = add_to_totals, .context = entry });
	if (strcmp(found->suffix, BLOB_DELTA) == 0 &&
	    delta_open(&delta, recovery->store, name) == 0) {
		entry->size = delta.status.stx_size;
		delta_close(&delta);
	}
	return 0;
}

// The new operation takes the next free id, so that it stands beside the damaged one in history.
static int begin_operation(struct recovery *recovery, const struct operation *damaged)
{
	struct record record = { RECORD_OPERATION,
				 .header = { FORMAT_VERSION, .command = "recovered" } };
	struct text path = TEXT_OVER(recovery->space.path);
	char blobs[BLOB_PATH_SIZE];
	uint64_t op = (recovery->op + 1) | 1;
	int fd;

	// It must not adopt the blobs of another lost journal by its name.
	while (sys_access(recovery->store, store_blobs_path(blobs, op), F_OK) == 0)
		op += 2;
	fd = journal_create(recovery->root, &op, &path);
	if (fd < 0)
		return -1;
	sys_close(fd);
	record.header.run = damaged ? damaged->header.run : op;
	record.header.step = op - 1;
	if (journal_add(recovery->root, op, &record, &recovery->space) < 0 ||
	    store_make_blobs(recovery->store, op) < 0)
		return -1;
	recovery->new_op = op;
	return 0;
}

static void move_blob(const struct recovery *recovery, uint64_t entry, const char *from_suffix,
		      const char *to_suffix)
{
	char from[BLOB_PATH_SIZE], to[BLOB_PATH_SIZE];

	sys_rename(recovery->store, store_blob_path(from, recovery->op, entry, from_suffix),
		   recovery->store, store_blob_path(to, recovery->new_op, entry, to_suffix), 0);
}

// An undo of the damaged operation must not say that all is back.
static void note_damage(struct recovery *recovery, const struct operation *damaged,
			struct entry entry)
{
	entry.time = damaged->summary.last_time;
	entry.flags = entry.disk = 0;
	entry.store = "";
	entry.detail = "its record is damaged; `belay trash list` shows it as recovered";
	journal_add(recovery->root, recovery->op, &(struct record){ RECORD_LOST, .entry = entry },
		    &recovery->space);
}

static int adopt(struct recovery *recovery, const struct found *found,
		 const struct operation *damaged)
{
	struct record record = { .kind = RECORD_REMOVE };
	char buffer[2 * PATH_MAX], *salvaged;
	struct text path = TEXT_OVER(buffer);
	int result;

	if (describe(recovery, found, &record.entry) < 0)
		return 0;
	salvaged = recovery->count <= MOST_SALVAGED ? salvage_path(recovery, found->entry) : NULL;
	make_up_path(&path, recovery->op, found->entry, salvaged);
	record.entry.path = buffer;
	result = journal_add(recovery->root, recovery->new_op, &record, &recovery->space);
	if (result == 0) {
		move_blob(recovery, found->entry, BLOB_BASE, BLOB_BASE);
		move_blob(recovery, found->entry, BLOB_BLOCKS, BLOB_BLOCKS);
		move_blob(recovery, found->entry, found->suffix,
			  strcmp(found->suffix, TREE_SUFFIX) == 0 ? "" : found->suffix);
	}
	if (!salvaged)
		text_add(&path, " (original)");
	record.entry.path = salvaged ? salvaged : buffer;
	if (result == 0 && damaged && damaged->header.version)
		note_damage(recovery, damaged, record.entry);
	free(salvaged);
	return result;
}

// Returns the number of orphans, and adopts them if `locked`.
static size_t examine(struct recovery *recovery, bool locked)
{
	struct operation *operation = NULL;
	int result = list_blobs(recovery);

	if (result == 0 && recovery->count > 0)
		result = drop_named(recovery, &operation);
	if (result == 0 && recovery->count > 0 && locked) {
		result = begin_operation(recovery, operation);
		for (size_t i = 0; i < recovery->count && result == 0; i++)
			result = adopt(recovery, &recovery->found[i], operation);
	}
	operation_free(operation);
	return result == 0 ? recovery->count : 0;
}

static void recover_operation(struct recovery *recovery)
{
	bool journaled = journal_exists(recovery->root, recovery->op, "");
	char path[BLOB_PATH_SIZE];
	int lock;

	if (journaled ? !recovery->thorough : recovery->shared)
		return;
	if (examine(recovery, false) == 0 && journaled)
		return;
	lock = catalog_lock_existing(recovery->root, LOCK_NB);
	if (lock < 0)
		return;
	examine(recovery, true);
	// All that can be left without a journal is caches and unfinished copies.
	if (!journal_exists(recovery->root, recovery->op, "") &&
	    !journal_exists(recovery->root, recovery->op, EVICTING) && list_blobs(recovery) == 0 &&
	    recovery->count == 0)
		blob_destroy(recovery->store, store_blobs_path(path, recovery->op));
	sys_close(lock);
}

// A copy that waited for its file to change is of no use once its process, whose id begins its
// name, has been killed or the machine has restarted.
static int remove_if_abandoned(const char *name, uint64_t inode, void *context)
{
	int directory = *(const int *)context;
	pid_t owner = (pid_t)strtol(name, NULL, 10);
	struct statx status;

	(void)inode;
	if ((owner > 0 && kill(owner, 0) < 0 && errno == ESRCH) ||
	    (sys_stat(directory, name, &status) == 0 &&
	     sys_nanoseconds(status.stx_ctime) < sys_clock(CLOCK_REALTIME) - sys_uptime()))
		sys_unlink(directory, name, 0);
	return 0;
}

static void clear_held(struct recovery *recovery)
{
	int held =
		sys_open(recovery->store, HELD_DIRECTORY, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);

	if (held >= 0)
		sys_list(held, recovery->space.line, sizeof(recovery->space.line),
			 remove_if_abandoned, &held);
	sys_close(held);
}

static void recover_store(struct recovery *recovery, const char *path)
{
	struct ids ops = { 0 };

	recovery->store_path = path;
	recovery->store = store_open(*path ? path : recovery->root);
	if (recovery->store >= 0 && store_check_format(recovery->store) == 0 &&
	    shard_list(&ops, recovery->store, "blobs", "") == 0) {
		recovery->shared = *path && !store_serves_only(recovery->store, recovery->root);
		for (size_t i = 0; i < ops.count; i++) {
			recovery->op = ops.items[i];
			recover_operation(recovery);
		}
		clear_held(recovery);
	}
	free(ops.items);
	sys_close(recovery->store);
}

static int recover_volume(const char *mount_point, void *recovery)
{
	char buffer[PATH_MAX], name[BLOB_PATH_SIZE];
	struct text path = TEXT_OVER(buffer);

	text_add(&path, mount_point);
	path_add(&path, store_volume_name(name));
	recover_store(recovery, buffer);
	return 0;
}

// The lock's holder may have renamed the journal for an eviction, and may yet rename it back.
static int resume_eviction(uint64_t op, void *root)
{
	int lock = catalog_lock_existing(root, LOCK_NB);
	bool stopped = lock >= 0 && !journal_exists(root, op, "");

	sys_close(lock);
	if (stopped)
		evict_resume(root, op);
	return 0;
}

void gc_recover(const char *root, bool thorough)
{
	struct recovery *recovery = calloc(1, sizeof(*recovery));

	if (!recovery)
		return;
	recovery->root = root;
	recovery->thorough = thorough;
	catalog_each_id(root, EVICTING, resume_eviction, (void *)root);
	recover_store(recovery, "");
	if (thorough)
		volumes_each(root, recover_volume, recovery);
	free(recovery->found);
	free(recovery);
}
