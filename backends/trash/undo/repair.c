// SPDX-License-Identifier: MIT
// A repair as an operation: its beginning and end, its notes, and what it reports.
#include "backends/trash/undo/repair.h"

#include "backends/trash/desktop/item.h"
#include "backends/trash/journal/catalog.h"
#include "backends/trash/journal/settle.h"
#include "backends/trash/keep/extent.h"
#include "backends/trash/keep/volumes.h"
#include "common/hash.h"
#include "common/path.h"

#include <unistd.h>

// A file that is in the home store while a repair is at work.
#define MARK "repairing"
// For how long a volume that was there is taken to be there still.
#define PRESENCE_LIFETIME (NS_PER_SECOND / 1000)

bool repair_drop_unfinished(struct repair *repair, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;
	int store = blob_open_store(repair->author.settings->root, entry);
	uint64_t op = kept->operation->id;
	char path[BLOB_PATH_SIZE];
	bool found = sys_unlink(store, store_blob_path(path, op, entry->id, BLOB_PART),
				S_ISDIR(entry->mode) && entry->flags & ENTRY_COPY ? AT_REMOVEDIR
										  : 0) == 0;

	if (found)
		sys_unlink(store, store_blob_path(path, op, entry->id, BLOB_TWIN), 0);
	sys_close(store);
	return found;
}

// It may have been killed while it copied something that stood in its way.
static int tidy_last_repair(struct operation *operation, void *context)
{
	struct repair *repair = context;

	if (operation->header.depth == 0)
		return 0;
	if (operation_complete(repair->author.settings->root, operation) == 0 &&
	    operation->count > 0) {
		const struct kept *last = &operation->entries[operation->count - 1];

		if (repair_drop_unfinished(repair, last) && last->entry.flags & ENTRY_COPY)
			repair_note(repair, last, RECORD_CANCEL, (struct note){ 0 });
	}
	return 1;
}

// Fails if it is there already, which means that the last repair was killed.
static bool set_mark(const char *root)
{
	int home = store_open(root);
	bool fresh = SYS(mknodat, home, (long)MARK, S_IFREG | S_IRUSR | S_IWUSR) == 0;

	sys_close(home);
	return fresh;
}

static void remove_mark(const char *root)
{
	int home = store_open(root);

	sys_unlink(home, MARK, 0);
	sys_close(home);
}

int repair_begin(struct repair *repair, const struct settings *settings,
		 const struct operation *subject, const char *command,
		 const struct observer *observer)
{
	// It joins its subject's run, so that the undo of an undo counts as that run's doing again.
	*repair = (struct repair){
		.author = { settings, subject->header.run, subject->header.depth + 1, getpid(),
			    .command = command, .may_burst = true,
			    .project = subject->header.project },
		.observer = observer,
		.loans = LOANS_IN(settings->root),
	};
	repair->keep = keep_new(&repair->author);
	if (!repair->keep)
		return -1;
	loans_recover(settings->root);
	if (!set_mark(settings->root))
		catalog_each(settings->root, 0, UINT64_MAX, tidy_last_repair, repair);
	return 0;
}

void repair_settle(const struct repair *repair)
{
	extent_finish();
	if (repair->author.op)
		settle_operation(repair->author.settings->root, repair->author.op);
}

static void close_journal(const struct open_journal *journal)
{
	if (journal->op)
		sys_close(journal->fd);
}

struct outcome repair_end(struct repair *repair)
{
	repair_leave(repair);
	blob_cache_clear(&repair->blobs);
	close_journal(&repair->noted[0]);
	close_journal(&repair->noted[1]);
	keep_free(repair->keep);
	remove_mark(repair->author.settings->root);
	repair->totals.op = repair->author.last_entry ? repair->author.op : 0;
	repair->totals.step = repair->author.own_step;
	return repair->totals;
}

void repair_report(struct repair *repair, const char *path, int cause)
{
	struct fault reason;

	if (cause == REPAIR_REPORTED)
		return;
	repair->totals.problems++;
	fault_set(
		&reason, fault_code_of(cause), "%s",
		cause == ENOENT
			? "it is no longer where it was kept or moved to; `belay log` may show what became of it"
			: fault_reason(cause));
	if (repair->observer->problem)
		repair->observer->problem(path, &reason, repair->observer->context);
}

void repair_progress(const struct repair *repair, size_t done, size_t total)
{
	if (repair->observer->progress)
		repair->observer->progress(done, total, repair->observer->context);
}

static int open_for_notes(struct repair *repair, uint64_t op)
{
	struct open_journal *noted = repair->noted, other = noted[1];

	if (noted[0].op == op)
		return noted[0].fd;
	if (other.op != op) {
		int fd =
			journal_open(repair->author.settings->root, op, repair->keep->journal.path);

		if (fd < 0)
			return -1;
		close_journal(&other);
		other = (struct open_journal){ op, fd };
	}
	noted[1] = noted[0];
	noted[0] = other;
	return other.fd;
}

int repair_note(struct repair *repair, const struct kept *kept, enum record_kind kind,
		struct note note)
{
	int fd;

	note.entry = kept->entry.id;
	note.by = repair->author.op;
	if (kind == RECORD_UNDONE)
		desktop_release(repair->author.settings->root, kept);
	fd = open_for_notes(repair, kept->operation->id);
	return fd < 0 ? -1
		      : journal_write(fd, &(struct record){ kind, .note = note },
				      &repair->keep->journal);
}

int repair_record_own(struct repair *repair, const struct record *record)
{
	if (!repair->author.op && !journal_begin(&repair->author, &repair->keep->journal))
		return -1;
	return journal_add(repair->author.settings->root, repair->author.op, record,
			   &repair->keep->journal);
}

int repair_note_own(struct repair *repair, enum record_kind kind, uint64_t by)
{
	return repair_record_own(repair, &(struct record){ kind, .note.by = by });
}

int repair_check_blob(struct repair *repair, const struct kept *kept)
{
	const char *root = repair->author.settings->root;
	struct blob blob;
	int result = blob_find_cached(&blob, root, kept, &repair->blobs);

	if (result == 0) {
		result = blob_verify(&blob, root, kept);
		blob_close(&blob);
	}
	return result;
}

int repair_check_volume(struct repair *repair, const struct entry *entry)
{
	uint64_t directory = hash_bytes(hash_number(HASH_START, entry->device), entry->path,
					path_dir_length(entry->path));
	int64_t now = sys_uptime();

	if (directory == repair->present_directory && now - repair->present_at < PRESENCE_LIFETIME)
		return 0;
	if (volumes_is_away(repair->author.settings->root, entry)) {
		errno = BLOB_UNMOUNTED;
		return -1;
	}
	repair->present_directory = directory;
	repair->present_at = now;
	return 0;
}
