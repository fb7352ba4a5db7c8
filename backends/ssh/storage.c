// SPDX-License-Identifier: MIT
// SFTP behind backends/storage.h: the table, and the calls that move no data.
#include "backends/ssh/sftp.h"
#include "backends/ssh/transfer.h"
#include "common/array.h"
#include "common/path.h"

#include <stdlib.h>

// A long listing is cut back to the entries that are wanted whenever it has twice as many, and
// this.
#define SLACK 1024

static int describe(struct ssh_task *task, const char *directory, const char *name,
		    const LIBSSH2_SFTP_ATTRIBUTES *status, struct storage_entry *entry)
{
	const char *last = *name ? name : directory;
	char etag[SFTP_ETAG_SIZE];
	bool needs_slash;

	*entry = (struct storage_entry){ .directory = sftp_is(status, LIBSSH2_SFTP_S_IFDIR),
					 .link = sftp_is(status, LIBSSH2_SFTP_S_IFLNK),
					 .mtime = (int64_t)status->mtime,
					 .mode = status->permissions & ACCESSPERMS };
	needs_slash = entry->directory && *last && !text_ends_with(last, "/");
	if (asprintf(&entry->path, "%s%s%s", directory, name, needs_slash ? "/" : "") < 0)
		entry->path = NULL;
	if (!entry->directory) {
		entry->special = !entry->link && !sftp_is(status, LIBSSH2_SFTP_S_IFREG);
		entry->size = status->filesize;
		sftp_etag(status, etag);
		entry->etag = strdup(etag);
	}
	if (entry->path && (entry->directory || entry->etag))
		return 0;
	fault_errno(task->fault, "cannot describe a file");
	storage_entry_clear(entry);
	return -1;
}

int ssh_resolve(struct storage *storage, const struct storage_call *call, const char *path,
		char **canonical)
{
	struct sftp_place place;
	struct ssh_task task;
	int result;

	*canonical = NULL;
	ssh_begin(&task, storage, call);
	do
		result = sftp_locate(&task, path, &place);
	while (ssh_again(&task, result));
	if (result == 0) {
		const char *inside = place.path + place.root_length;

		if (!(*canonical = strdup(inside + (*inside == '/'))))
			result = fault_errno(task.fault, "cannot resolve a path");
	}
	return ssh_finish(&task, result);
}

static int ssh_stat(struct storage *storage, const struct storage_call *call, const char *path,
		    struct storage_entry *entry, struct storage_metadata *metadata)
{
	struct sftp_place place;
	struct ssh_task task;
	int result;

	ssh_begin(&task, storage, call);
	do
		result = sftp_find(&task, path, &place);
	while (ssh_again(&task, result));
	if (result == 0)
		result = describe(&task, path, "", &place.status, entry);
	if (result == 0 && metadata && !entry->directory) {
		char mode[8];

		snprintf(mode, sizeof(mode), "%lo", place.status.permissions & ALLPERMS);
		if (storage_metadata_add(metadata, "mode", mode) < 0)
			result = fault_errno(task.fault, "cannot describe a file");
	}
	return ssh_finish(&task, result);
}

static void keep_first(struct storage_page *page, size_t most)
{
	if (page->count > 1)
		qsort(page->entries, page->count, sizeof(*page->entries), storage_by_path);
	for (; page->count > most; page->truncated = true)
		storage_entry_clear(&page->entries[--page->count]);
}

static bool is_plain_name(const char *name, size_t length)
{
	return length > 0 && strcspn(name, "/") == length && !path_is_dots(name);
}

static int read_directory(struct ssh_task *task, LIBSSH2_SFTP_HANDLE *directory,
			  const struct storage_listing *listing, struct storage_page *page)
{
	while (ssh_check(task) == 0) {
		LIBSSH2_SFTP_ATTRIBUTES status;
		struct storage_entry *entry;
		char name[PATH_MAX];
		ssize_t length = SSH_AWAIT(
			task, libssh2_sftp_readdir(directory, name, sizeof(name), &status));

		if (length <= 0) {
			keep_first(page, listing->most);
			return sftp_check(task, length, "list", listing->directory);
		}
		if (!is_plain_name(name, (size_t)length))
			continue;
		if (!(entry = ARRAY_PUSH(page->entries, page->count)))
			return fault_errno(task->fault, "cannot list a folder");
		if (describe(task, listing->directory, name, &status, entry) < 0)
			return -1;
		if (page->count > SLACK && (page->count - SLACK) / 2 > listing->most)
			keep_first(page, listing->most);
	}
	return -1;
}

static int list(struct ssh_task *task, const struct storage_listing *listing,
		struct storage_page *page)
{
	LIBSSH2_SFTP_HANDLE *directory;
	struct sftp_place place;
	int result;

	if (sftp_find(task, listing->directory, &place) < 0)
		return -1;
	if (!(directory = sftp_open(task, place.path, 0, 0, LIBSSH2_SFTP_OPENDIR)))
		return sftp_check(task, ssh_error_of(task, NULL), "list", listing->directory);
	if ((result = sftp_confirm(task, &place, place.path)) == 0)
		result = read_directory(task, directory, listing, page);
	(void)SSH_AWAIT(task, libssh2_sftp_closedir(directory));
	if (result < 0)
		storage_page_clear(page);
	return result;
}

static int ssh_list(struct storage *storage, const struct storage_call *call,
		    const struct storage_listing *listing, struct storage_page *page)
{
	struct ssh_task task;
	int result;

	*page = (struct storage_page){ 0 };
	ssh_begin(&task, storage, call);
	do
		result = list(&task, listing, page);
	while (ssh_again(&task, result));
	return ssh_finish(&task, result);
}

static int make_directory(struct ssh_task *task, const char *directory)
{
	struct sftp_place place;
	size_t first_made = 0;
	int result;

	if (sftp_locate_target(task, directory, &place) < 0)
		return -1;
	result = sftp_make_directories(task, &place, strlen(place.path), &first_made);
	sftp_note_directories(task, &place, first_made);
	return result;
}

static int ssh_mkdir(struct storage *storage, const struct storage_call *call,
		     const char *directory)
{
	struct ssh_task task;
	int result;

	ssh_begin(&task, storage, call);
	do
		result = make_directory(&task, directory);
	while (ssh_again(&task, result));
	return ssh_finish(&task, result);
}

static int finish_directory(struct ssh_task *task, const char *directory,
			    const struct storage_entry *source, bool preserve)
{
	LIBSSH2_SFTP_ATTRIBUTES status = { .flags = LIBSSH2_SFTP_ATTR_PERMISSIONS };
	struct sftp_place place;

	if (sftp_locate_target(task, directory, &place) < 0)
		return -1;
	if (!place.exists)
		return 0;
	status.permissions =
		storage_directory_mode(place.status.permissions, source->mode, preserve);
	if (preserve) {
		status.flags |= LIBSSH2_SFTP_ATTR_ACMODTIME;
		status.atime = status.mtime = (unsigned long)source->mtime;
	}
	return sftp_check(
		task,
		SSH_AWAIT(task, libssh2_sftp_setstat(task->client->sftp, place.path, &status)),
		"set the mode of", directory);
}

static int ssh_finish_directory(struct storage *storage, const struct storage_call *call,
				const char *directory, const struct storage_entry *source,
				bool preserve)
{
	struct ssh_task task;
	int result;

	ssh_begin(&task, storage, call);
	do
		result = finish_directory(&task, directory, source, preserve);
	while (ssh_again(&task, result));
	return ssh_finish(&task, result);
}

// Only the directory above is resolved, so that a link is removed, and not what it leads to.
static int locate_name(struct ssh_task *task, const char *path, struct sftp_place *place)
{
	char above[PATH_MAX], name[PATH_MAX];
	size_t start, end = strlen(path);
	struct text whole;

	end -= end > 0 && path[end - 1] == '/';
	for (start = end; start > 0 && path[start - 1] != '/';)
		start--;
	if (end >= PATH_MAX)
		return sftp_fail(task, LIBSSH2_FX_BAD_MESSAGE, "remove", path);
	snprintf(above, sizeof(above), "%.*s", (int)start, path);
	snprintf(name, sizeof(name), "%.*s", (int)(end - start), path + start);
	if (!is_plain_name(name, end - start) || strstr(name, "..\\"))
		return fault_set(task->fault, FAULT_DENIED,
				 "only what is inside a root can be removed");
	if (sftp_locate(task, above, place) < 0)
		return -1;
	place->asked = path;
	whole = (struct text){ place->path, strlen(place->path), sizeof(place->path), false };
	path_add(&whole, name);
	return whole.overflowed ? sftp_fail(task, LIBSSH2_FX_BAD_MESSAGE, "remove", path) : 0;
}

static int remove_one(struct ssh_task *task, const char *path)
{
	struct sftp_place place;
	unsigned long refusal;
	ssize_t result;

	if (locate_name(task, path, &place) < 0)
		return -1;
	if ((result = sftp_lstat(task, path, place.path, &place.status)) <= 0)
		return (int)result;
	task->committed = true;
	if (!text_ends_with(path, "/"))
		return sftp_check(
			task, SSH_AWAIT(task, libssh2_sftp_unlink(task->client->sftp, place.path)),
			"remove", path);
	result = SSH_AWAIT(task, libssh2_sftp_rmdir(task->client->sftp, place.path));
	refusal = sftp_refusal(task, result);
	if (refusal == LIBSSH2_FX_FAILURE)
		refusal = LIBSSH2_FX_DIR_NOT_EMPTY;
	return result < 0 ? sftp_fail(task, refusal, "remove", path) : 0;
}

static int ssh_remove(struct storage *storage, const struct storage_call *call,
		      const char *const paths[], size_t count, bool removed[])
{
	struct ssh_task task;
	int result = 0;

	memset(removed, 0, count * sizeof(*removed));
	ssh_begin(&task, storage, call);
	for (size_t i = 0; i < count && result == 0; i++) {
		task.committed = false;
		do
			result = remove_one(&task, paths[i]);
		while (ssh_again(&task, result));
		removed[i] = result == 0;
	}
	return ssh_finish(&task, result);
}

static struct storage *ssh_open(const struct storage_access *access)
{
	struct ssh_client *client = malloc(sizeof(*client));

	if (client)
		*client = (struct ssh_client){ .access = access, .socket = -1 };
	return (struct storage *)client;
}

static void ssh_close(struct storage *storage)
{
	if (storage)
		ssh_hang_up((struct ssh_client *)storage);
	free(storage);
}

const struct storage_backend ssh_backend = {
	.scheme = "ssh",
	.open = ssh_open,
	.close = ssh_close,
	.list = ssh_list,
	.stat = ssh_stat,
	.mkdir = ssh_mkdir,
	.remove = ssh_remove,
	.download = ssh_download,
	.upload = ssh_upload,
	.finish_directory = ssh_finish_directory,
};
