// SPDX-License-Identifier: MIT
#include "backends/trash/desktop/item.h"

#include "backends/trash/desktop/xdg-trash.h"
#include "common/path.h"
#include "common/sys.h"

const struct kept *desktop_head(const struct kept *kept)
{
	return kept->head ? &kept->operation->entries[kept->head - 1] : NULL;
}

int desktop_open_store(const char *root, const struct kept *head)
{
	struct entry entry = head->entry;

	// The entry of a bare directory names no volume's store.
	if (head->item_store)
		entry.store = head->item_store;
	return blob_open_store(root, &entry);
}

const char *desktop_waiting_path(char buffer[BLOB_PATH_SIZE], const struct kept *head)
{
	return store_blob_path(buffer, head->operation->id, head->entry.id,
			       kept_is_bare_directory(head) ? ".tree" : "");
}

static int open_if_ours(struct xdg_trash *can, const struct kept *head)
{
	if (head->item && xdg_trash_open_for(can, head->item) == 0) {
		if (xdg_trash_has_info(can, path_name(head->item), head))
			return 0;
		xdg_trash_close(can);
	}
	errno = ENOENT;
	return -1;
}

static int desktop_open(const struct kept *head)
{
	struct xdg_trash can;

	if (open_if_ours(&can, head) < 0)
		return -1;
	sys_close(can.info);
	return can.files;
}

int desktop_find(struct blob *blob, const char *root, const struct kept *kept, const char *inside)
{
	const struct kept *head = desktop_head(kept);
	const char *below = kept->entry.path + strlen(head->entry.path);
	char path[BLOB_PATH_SIZE];

	desktop_waiting_path(path, head);
	if (kept != head &&
	    blob_find_in(blob, desktop_open_store(root, head), path, below, inside) == 0)
		return 0;
	if (errno != ENOENT || !head->item)
		return -1;
	return blob_find_in(blob, desktop_open(head), path_name(head->item), below, inside);
}

// Also true if there is no telling.
static bool is_waiting(const char *root, const struct kept *head)
{
	int store = desktop_open_store(root, head);
	char path[BLOB_PATH_SIZE];
	struct statx status;
	bool waiting =
		(store >= 0 && sys_stat(store, desktop_waiting_path(path, head), &status) == 0) ||
		errno != ENOENT;

	sys_close(store);
	return waiting;
}

enum whereabouts desktop_locate(const char *root, struct operation *operation,
				const struct kept *head)
{
	const char *name = path_name(head->item);
	bool waiting = is_waiting(root, head), listed = false, present = false, same_can = false;
	struct statx status;
	struct xdg_trash can;

	if (xdg_trash_open_for(&can, head->item) == 0) {
		listed = xdg_trash_has_info(&can, name, head);
		present = listed && sys_stat(can.files, name, &status) == 0;
		same_can = xdg_trash_identity(&can) == head->can;
		xdg_trash_close(&can);
	}
	operation->untidy |= listed && (!present || head->state != KEPT_PENDING);
	if (waiting || present)
		return ITEM_AT_HAND;
	return same_can ? ITEM_TAKEN : ITEM_WENT_WITH_TRASH;
}

// Removes a directory below `top`, given as "" or "/a/b", by a path with no link in it.
static int remove_directory(int dirfd, const char *top, const char *below, size_t length)
{
	struct blob blob;
	int result = blob_reach(&blob, dirfd, top, below, length) < 0
			     ? -1
			     : sys_unlink(blob.dirfd, blob.name, AT_REMOVEDIR);

	blob_close(&blob);
	return result < 0 && errno != ENOENT ? -1 : 0;
}

// From the entry's own place upwards, as far as they are empty.
static void remove_empty(int dirfd, const char *top, const struct kept *kept)
{
	const char *below = kept->entry.path + strlen(desktop_head(kept)->entry.path);
	size_t length = strlen(below);

	while (remove_directory(dirfd, top, below, length) == 0 && length > 0)
		length = (size_t)((const char *)memrchr(below, '/', length) - below);
}

static void remove_info_if_gone(const struct xdg_trash *can, const struct kept *head)
{
	const char *name = path_name(head->item);
	struct statx status;

	if (sys_stat(can->files, name, &status) < 0 && errno == ENOENT)
		xdg_trash_remove_info(can, name);
}

void desktop_release(const char *root, const struct kept *kept)
{
	const struct kept *head = desktop_head(kept);
	char path[BLOB_PATH_SIZE];
	struct xdg_trash can;
	int store;

	if (!head)
		return;
	if (open_if_ours(&can, head) == 0) {
		remove_empty(can.files, path_name(head->item), kept);
		remove_info_if_gone(&can, head);
		xdg_trash_close(&can);
		return;
	}
	store = desktop_open_store(root, head);
	if (store >= 0)
		remove_empty(store, desktop_waiting_path(path, head), kept);
	sys_close(store);
}

void desktop_tidy(const char *root, const struct operation *operation)
{
	for (size_t i = 0; i < operation->count; i++) {
		const struct kept *kept = &operation->entries[i];
		struct xdg_trash can;

		if (kept->state != KEPT_PENDING) {
			desktop_release(root, kept);
		} else if (open_if_ours(&can, kept) == 0) {
			remove_info_if_gone(&can, kept);
			xdg_trash_close(&can);
		}
	}
}

// The info file goes last: it is the proof of ownership that a second attempt needs.
int desktop_destroy(const char *root, const struct kept *head)
{
	char path[BLOB_PATH_SIZE];
	int store = desktop_open_store(root, head);
	int result = store < 0 ? 0 : blob_destroy(store, desktop_waiting_path(path, head));
	struct xdg_trash can;

	sys_close(store);
	if (result < 0 || open_if_ours(&can, head) < 0)
		return result;
	result = blob_destroy(can.files, path_name(head->item));
	if (result == 0)
		remove_info_if_gone(&can, head);
	xdg_trash_close(&can);
	return result;
}
