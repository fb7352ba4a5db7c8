// SPDX-License-Identifier: MIT
#include "backends/trash/undo/merge.h"

#include "backends/trash/keep/protect.h"
#include "backends/trash/undo/attributes.h"
#include "common/walk.h"

#include <stdlib.h>
#include <unistd.h>

static int count_file(const struct walk_entry *entry, void *context)
{
	struct note *taken = context;

	taken->disk += entry->status.stx_blocks * 512;
	if (S_ISDIR(entry->status.stx_mode))
		return sys_access(entry->dirfd, entry->name, R_OK | X_OK) == 0 ? WALK_ON
									       : WALK_PAST;
	taken->files++;
	taken->size += entry->status.stx_size;
	return WALK_ON;
}

struct note merge_measure(int dirfd, const char *name)
{
	struct note contents = { 0 };

	walk(dirfd, name, &(struct walker){ .enter = count_file, .context = &contents });
	return contents;
}

static int move_in(struct repair *repair, int dirfd, const char *name, const struct statx *status,
		   uint64_t files)
{
	if (repair_clear(repair) < 0 ||
	    repair_announce(repair, status, S_ISDIR(status->stx_mode) ? ENTRY_TREE : 0, files) < 0)
		return -1;
	if (repair_move_here(repair, dirfd, name) < 0) {
		keep_cancel(repair->keep);
		return -1;
	}
	repair->totals.restored += files;
	repair->totals.directories += S_ISDIR(status->stx_mode);
	return 0;
}

static bool can_move(const struct merge *merge, const struct walk_entry *source)
{
	struct statx directory;

	return merge->mode == PUTBACK_TAKE &&
	       !(merge->shared_copy && source->status.stx_nlink > 1) &&
	       sys_stat(source->dirfd, "", &directory) == 0 &&
	       sys_same_mount(&directory, &merge->repair->keep->from.parent);
}

static int copy_in(struct repair *repair, const struct walk_entry *source)
{
	int directory = repair->keep->from.dirfd;
	char staged[sizeof(REPAIR_STAGING "-") + ID_SIZE], id[ID_SIZE];

	snprintf(staged, sizeof(staged), REPAIR_STAGING "-%s",
		 id_format(id, source->status.stx_ino));
	copy_remove(directory, staged, S_IFREG);
	if (copy_entry(source->dirfd, source->name, directory, staged, COPY_UNLIMITED,
		       &repair->keep->copy) < 0)
		return -1;
	if (move_in(repair, directory, staged, &source->status, 1) == 0)
		return 0;
	copy_remove(directory, staged, S_IFREG);
	return -1;
}

bool merge_is_needless(struct repair *repair, const struct blob *blob)
{
	const struct place *place = &repair->keep->from;
	size_t loan = loan_foresee(&repair->loans, place->dirfd, place->name);
	bool there = place->exists && blob_equals(blob, place->dirfd, place->name, &place->status);

	if (there && S_ISREG(blob->status.stx_mode)) {
		int kept = copy_open_source(blob->dirfd, blob->name, &blob->status);
		int file = copy_open_source(place->dirfd, place->name, &place->status);

		there = copy_has_attributes(kept, file, &repair->keep->copy);
		sys_close(kept);
		sys_close(file);
	}
	loan_repay(&repair->loans, loan, place->dirfd, place->name);
	return there;
}

// What this run has removed may go back as it was.
static bool holds_withheld(const struct merge *merge, const struct walk_entry *source)
{
	return (merge->mode == PUTBACK_COPY || !withhold_is_own(merge->kept)) &&
	       withhold_within(merge->kept, source->dirfd, source->name);
}

static int leave_withheld(struct merge *merge, const struct walk_entry *source)
{
	char *path;

	if (asprintf(&path, "%s%s%s", merge->kept->entry.path, merge->inside ? merge->inside : "",
		     source->path) < 0)
		return -1;
	repair_report(merge->repair, path, BLOB_WITHHELD);
	free(path);
	merge->spared = merge->withheld = true;
	return WALK_ON;
}

static int put_file(struct merge *merge, const struct walk_entry *source)
{
	struct repair *repair = merge->repair;
	struct blob blob = { .dirfd = source->dirfd, .status = source->status };
	bool there;

	snprintf(blob.name, sizeof(blob.name), "%s", source->name);
	if (!(source->status.stx_mode & S_IRUSR))
		loan_foresee(&repair->loans, source->dirfd, source->name);
	there = repair->keep->from.exists && merge_is_needless(repair, &blob);
	// blob_find has judged the top.
	if (!there && source->depth > 0 && holds_withheld(merge, source))
		return leave_withheld(merge, source);
	if (!there && repair->keep->from.exists && S_ISREG(source->status.stx_mode) &&
	    repair_clear_logs(repair, blob.dirfd, blob.name, merge->kept->entry.time,
			      LOGS_SUCCESSOR) < 0)
		return -1;
	if (!there && can_move(merge, source)) {
		if (move_in(repair, source->dirfd, source->name, &source->status, 1) == 0)
			return count_file(source, &merge->taken);
		if (errno != EXDEV)
			return -1;
	}
	if (!there && copy_in(repair, source) < 0)
		return -1;
	if (merge->mode == PUTBACK_TAKE && sys_unlink(source->dirfd, source->name, 0) == 0)
		count_file(source, &merge->taken);
	return WALK_ON;
}

static int move_tree(struct merge *merge, const struct walk_entry *source)
{
	struct note contents = { .files = source->depth == 0 ? merge->known_files : 0 };

	if (contents.files == 0)
		contents = merge_measure(source->dirfd, source->name);
	if (move_in(merge->repair, source->dirfd, source->name, &source->status, contents.files) <
	    0)
		return -1;
	merge->taken.files += contents.files;
	merge->taken.size += contents.size;
	merge->taken.disk += contents.disk;
	return 0;
}

static int enter_target(struct merge *merge, const struct walk_entry *source)
{
	char *path;
	int result;

	if (asprintf(&path, "%s%s", merge->path, source->path) < 0)
		return -1;
	result = repair_enter(merge->repair, path);
	free(path);
	return result;
}

static int merge_entry(const struct walk_entry *source, void *context)
{
	struct merge *merge = context;
	struct repair *repair = merge->repair;
	struct place *place = &repair->keep->from;
	enum merge_share share =
		merge->share ? merge->share(source->path, merge->context) : MERGE_ALL;

	merge->spared |= share == MERGE_NONE;
	if (share == MERGE_NONE)
		return WALK_PAST;
	if (source->depth > 0)
		repair_progress(repair, repair->totals.restored, merge->known_files);
	if (enter_target(merge, source) < 0)
		return -1;
	if (!S_ISDIR(source->status.stx_mode))
		return put_file(merge, source);
	if (share == MERGE_ALL && !S_ISDIR(place->status.stx_mode) && can_move(merge, source) &&
	    !protect_lies_below(repair->author.settings, place->path.bytes) &&
	    !holds_withheld(merge, source)) {
		if (move_tree(merge, source) == 0)
			return WALK_PAST;
		if (errno != EXDEV)
			return -1;
	}
	loan_take(&repair->loans, source->dirfd, source->name);
	// Until it is filled and has its own mode, it is nobody else's to look into.
	return repair_make_directory(repair, S_IRWXU);
}

static int finish_directory(const struct walk_entry *source, void *context)
{
	struct merge *merge = context;

	if (enter_target(merge, source) < 0 ||
	    attributes_copy(merge->repair, source->dirfd, source->name, &source->status) < 0)
		return -1;
	if (merge->mode == PUTBACK_COPY ||
	    sys_unlink(source->dirfd, source->name, AT_REMOVEDIR) == 0)
		return 0;
	return merge->spared && errno == ENOTEMPTY ? 0 : -1;
}

// `in_part`: the entry stays pending even if the merge succeeds.
static int merge_tree(struct merge *merge, int dirfd, const char *name, bool in_part)
{
	int result, cause;

	repair_leave(merge->repair);
	if (merge->mode == PUTBACK_TAKE)
		loan_take(&merge->repair->loans, dirfd, "");
	result = walk(dirfd, name, &(struct walker){ merge_entry, finish_directory, merge });
	cause = result < 0 ? errno : REPAIR_REPORTED;
	repair_leave(merge->repair);
	if ((in_part || merge->withheld) && merge->taken.files > 0)
		repair_note(merge->repair, merge->kept, RECORD_TAKEN, merge->taken);
	errno = cause;
	return merge->withheld ? -1 : result;
}

int merge_run(struct merge *merge, int dirfd, const char *name)
{
	return merge_tree(merge, dirfd, name, false);
}

int merge_out_of(struct merge *merge, struct blob *blob)
{
	int result = merge_tree(merge, blob->dirfd, blob->name, true), cause = errno;

	blob_close(blob);
	errno = cause;
	return result;
}
