// SPDX-License-Identifier: MIT
// A file's history: the versions that the trash has, and the difference between any two.
#include "cli/output/diff.h"
#include "cli/web/excerpt.h"
#include "cli/web/item.h"
#include "cli/web/routes.h"
#include "common/copy.h"
#include "common/hash.h"
#include "common/path.h"
#include "common/resolve.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define LONGEST_LINE 200

static struct file_state open_today(const char *path)
{
	struct statx status;

	if (resolve_is_url(path) || path_stat(path, &status) < 0)
		return (struct file_state){ .fd = -1 };
	return (struct file_state){ path, status.stx_mode, status.stx_size,
				    S_ISREG(status.stx_mode)
					    ? path_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK)
					    : -1 };
}

static struct file_state open_kept(const char *root, const struct kept *kept, const char *inside)
{
	struct file_state state = { kept->entry.path, .fd = -1 };
	struct blob blob = { .dirfd = -1 };

	if (kept_is_content(kept) && blob_find(&blob, root, kept, inside) == 0 &&
	    S_ISREG(blob.status.stx_mode)) {
		state.size = blob.status.stx_size;
		state.fd = copy_open_source(blob.dirfd, blob.name, &blob.status);
	}
	blob_close(&blob);
	return state;
}

// The bytes of the version that was described last, which is the next newer one.
struct newer {
	char *bytes; // NULL if they are not known
	size_t size;
};

static void add_first_difference(cJSON *object, const char *bytes, size_t size,
				 const struct newer *newer)
{
	size_t at = 0, line = 0;

	for (; at < size && at < newer->size && bytes[at] == newer->bytes[at]; at++)
		if (bytes[at] == '\n')
			line = at + 1;
	while (at < size && bytes[at] != '\n' && bytes[at] != '\0')
		at++;
	if (at > line && (size != newer->size || memcmp(bytes, newer->bytes, size) != 0))
		excerpt_add(object, "line", bytes + line, MIN(at - line, LONGEST_LINE));
}

// Adds what tells a version from the others: a fingerprint of its bytes, and the first line in
// which it differs from the next newer one. Closes the file.
static void add_distinctions(cJSON *object, struct file_state state, struct newer *newer)
{
	char *bytes = state.fd >= 0 && state.size <= LARGEST_DIFFED ? malloc(state.size + 1) : NULL;
	ssize_t size = bytes ? pread(state.fd, bytes, state.size, 0) : -1;

	sys_close(state.fd);
	if (size < 0) {
		free(bytes);
		return;
	}
	json_add_id(object, "fingerprint", hash_bytes(HASH_START, bytes, (size_t)size), 0);
	if (newer->bytes && !diff_is_binary(bytes, (size_t)size))
		add_first_difference(object, bytes, (size_t)size, newer);
	free(newer->bytes);
	*newer = (struct newer){ bytes, (size_t)size };
}

// `entries` are those of the version before, which one command may have made by the thousand.
static cJSON *version_json(const char *root, const char *path, const struct version *version,
			   struct entries *entries, struct newer *newer)
{
	const struct statx status = { .stx_mode = (uint16_t)version->mode,
				      .stx_size = version->size };
	struct kept kept, top;
	const char *inside;
	cJSON *object;

	if (!entries->operation || entries->operation->id != version->op) {
		entries_close(entries);
		if (trash_open_entries(entries, root, (struct id){ version->op, 0 },
				       &(struct fault){ 0 }) < 0)
			entries->count = 0;
	}
	if (version->number > entries->count)
		return NULL;
	entries_get(entries, version->number, &kept, &top);
	inside = version->renamed ? "" : path + strlen(kept.entry.path);
	object = *inside ? item_json_inside(&kept, inside, &status) : item_json(&kept);
	json_add_id(object, "step", version->step, 0);
	json_add_name(object, "command", entries->operation->header.command);
	if (S_ISREG(version->mode) && version->size <= LARGEST_DIFFED)
		add_distinctions(object, open_kept(root, &kept, inside), newer);
	return object;
}

static cJSON *history_json(const char *root, const char *path, const struct versions *versions,
			   size_t offset, size_t limit)
{
	cJSON *reply = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(reply, "versions");
	struct file_state state = open_today(path);
	struct entries entries = { 0 };
	struct newer newer = { 0 };

	if (state.path) {
		cJSON *today = cJSON_AddObjectToObject(reply, "today");

		json_add_count(today, "size", state.size);
		add_distinctions(today, state, &newer);
	}
	for (size_t i = offset; i < versions->count && i - offset < limit; i++)
		if (versions->items[i].number)
			cJSON_AddItemToArray(list, version_json(root, path, &versions->items[i],
								&entries, &newer));
	json_add_name(reply, "path", path);
	json_add_count(reply, "total", versions->count);
	entries_close(&entries);
	free(newer.bytes);
	return reply;
}

static bool read_path(struct api_request *request, char **path)
{
	if (item_read_key(request, path) && !*path)
		request_fail(request, FAULT_USAGE, "key must be one from a listing");
	return *path && !request->fault.code;
}

cJSON *api_versions(struct api_request *request)
{
	const char *root = request->service->root;
	struct versions versions = { 0 };
	size_t offset = 0, limit;
	struct fault fault;
	cJSON *reply = NULL;
	char *path = NULL;

	if (request_number(request, "offset", &offset) && request_limit(request, &limit) &&
	    read_path(request, &path)) {
		// A file with no earlier version has a history too.
		if (trash_choose(&versions, root, path, (struct id){ 0 }, &fault) == 0 ||
		    fault.code == FAULT_NOT_FOUND)
			reply = history_json(root, path, &versions, offset, limit);
		else
			request->fault = fault;
	}
	trash_versions_clear(&versions);
	free(path);
	return reply;
}

// The argument is a ref, or is left out for today's file.
static struct file_state open_side(struct api_request *request, const char *argument,
				   const char *path)
{
	const char *ref = request_text(request, argument);
	struct file_state state = { .fd = -1 };
	struct item item;

	if (!ref)
		return open_today(path);
	if (item_open_ref(&item, request, ref) && item.kept)
		state = open_kept(request->service->root, item.kept, item.inside);
	item_close(&item);
	state.path = path;
	return state;
}

cJSON *api_compare(struct api_request *request)
{
	cJSON *reply = cJSON_CreateObject();
	char *path = NULL;

	if (read_path(request, &path)) {
		struct file_state from = open_side(request, "from", path),
				  to = open_side(request, "to", path);

		if (excerpt_add_hunks(reply, &from, &to) < 0)
			request_fail_errno(request, errno, "cannot compare", path);
		sys_close(from.fd);
		sys_close(to.fd);
	}
	free(path);
	return reply;
}
