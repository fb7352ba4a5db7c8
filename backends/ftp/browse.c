// SPDX-License-Identifier: MIT
// list, stat and mkdir.
#include "backends/ftp/exchange.h"
#include "backends/ftp/lookup.h"
#include "backends/ftp/operations.h"
#include "common/text.h"

#include <stdlib.h>

static int describe(struct ftp_task *task, const char *start, const char *name,
		    const struct ftp_item *item, struct storage_entry *entry)
{
	bool directory = item->kind == FTP_DIRECTORY;
	bool needs_slash = directory && (*name || (*start && !text_ends_with(start, "/")));
	char *path;

	if (asprintf(&path, "%s%s%s", start, name, needs_slash ? "/" : "") < 0)
		return ftp_fail_errno(task, "hold the listing");
	*entry = (struct storage_entry){ path, directory, item->kind == FTP_LINK, item->size,
					 .mtime = item->mtime };
	return 0;
}

// The order of paths is not quite that of names, as a directory's ends in a slash.
static int fill_page(struct ftp_task *task, const struct storage_listing *listing,
		     const struct ftp_listing *names, struct storage_page *page)
{
	*page = (struct storage_page){ .entries = calloc(names->count + 1, sizeof(*page->entries)),
				       .truncated = names->count > listing->most };
	if (!page->entries)
		return ftp_fail_errno(task, "hold the listing");
	for (; page->count < names->count; page->count++) {
		const struct ftp_item *item = &names->items[page->count];

		if (describe(task, listing->directory, item->name, item,
			     &page->entries[page->count]) < 0) {
			storage_page_clear(page);
			return -1;
		}
		page->entries[page->count].rough_time = !names->exact_times || !item->mtime;
	}
	qsort(page->entries, page->count, sizeof(*page->entries), storage_by_path);
	while (page->count > listing->most)
		storage_entry_clear(&page->entries[--page->count]);
	return 0;
}

int ftp_list(struct storage *storage, const struct storage_call *call,
	     const struct storage_listing *listing, struct storage_page *page)
{
	struct ftp_task task = ftp_task(storage, call);
	const struct ftp_listing *names;

	if (ftp_check_path(&task, listing->directory, FTP_IN_TRANSFERS) < 0 ||
	    !(names = ftp_read_directory(&task, listing->directory)) ||
	    ftp_listing_check(&task, names) < 0)
		return -1;
	if (names->truncated)
		return ftp_fail(
			&task, FAULT_TOO_LARGE,
			"the server lists only the first %zu names of the directory; raise its limit (LimitRecursion, for Pure-FTPd), or name single files",
			names->count);
	return retry_finish(&task.retry, fill_page(&task, listing, names, page));
}

int ftp_stat(struct storage *storage, const struct storage_call *call, const char *path,
	     struct storage_entry *entry, struct storage_metadata *metadata)
{
	struct ftp_task task = ftp_task(storage, call);
	struct ftp_item item;
	struct ftp_reply reply;

	(void)metadata;
	// The top needs no looking for, but should not be vouched for without a login.
	if (ftp_check_path(&task, path, FTP_IN_COMMANDS) < 0 ||
	    (!*path && ftp_command(&task, "NOOP", NULL, &reply) < 0) ||
	    ftp_look(&task, path, &item) < 0)
		return -1;
	// This words the failure.
	if (item.kind != FTP_DIRECTORY && text_ends_with(path, "/")) {
		ftp_cache_clear(task.client->cache);
		if (ftp_reach(&task, path, FTP_FAIL_IF_MISSING) < 0)
			return -1;
		item = (struct ftp_item){ .kind = FTP_DIRECTORY };
	}
	// LIST gives a time to the minute at best, and in the server's zone.
	if (item.kind == FTP_FILE && ftp_ask_mtime(&task, path, &item.mtime) < 0)
		return -1;
	return retry_finish(&task.retry, describe(&task, path, "", &item, entry));
}

int ftp_mkdir(struct storage *storage, const struct storage_call *call, const char *directory)
{
	struct ftp_task task = ftp_task(storage, call);

	if (ftp_check_new_name(&task, directory) < 0)
		return -1;
	return retry_finish(&task.retry, ftp_reach(&task, directory, FTP_MAKE_IF_MISSING));
}
