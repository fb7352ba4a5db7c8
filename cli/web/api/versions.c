// SPDX-License-Identifier: MIT
// A file's history: the versions that the trash has, and the difference between any two.
#include "cli/web/excerpt.h"
#include "cli/web/item.h"
#include "cli/web/routes.h"
#include "common/copy.h"
#include "common/hash.h"
#include "common/path.h"
#include "common/resolve.h"

#include <stdlib.h>
#include <unistd.h>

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

// By the fingerprint, the page tells which versions have the same bytes. Closes the file.
static void add_fingerprint(cJSON *object, struct file_state state)
{
	uint64_t hash = HASH_START;
	char bytes[65536];
	ssize_t length = -1;

	while (state.fd >= 0 && state.size <= LARGEST_DIFFED &&
	       (length = read(state.fd, bytes, sizeof(bytes))) > 0)
		hash = hash_bytes(hash, bytes, (size_t)length);
	json_add_id(object, "fingerprint", length == 0 ? hash : 0, 0);
	sys_close(state.fd);
}

static cJSON *version_json(const char *root, const char *path, const struct version *version)
{
	struct operation *operation =
		trash_load(root, (struct id){ version->op, version->number }, &(struct fault){ 0 });
	const struct statx status = { .stx_mode = (uint16_t)version->mode,
				      .stx_size = version->size };
	const struct kept *kept;
	const char *inside;
	cJSON *object;

	if (!operation)
		return NULL;
	kept = &operation->entries[version->number - 1];
	inside = version->renamed ? "" : path + strlen(kept->entry.path);
	object = *inside ? item_json_inside(kept, inside, &status) : item_json(kept);
	json_add_id(object, "step", version->step, 0);
	json_add_name(object, "command", operation->header.command);
	if (S_ISREG(version->mode) && version->size <= LARGEST_DIFFED)
		add_fingerprint(object, open_kept(root, kept, inside));
	operation_free(operation);
	return object;
}

static cJSON *history_json(const char *root, const struct versions *versions, size_t offset,
			   size_t limit)
{
	cJSON *reply = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(reply, "versions");
	struct file_state state = open_today(versions->path);

	for (size_t i = offset; i < versions->count && i - offset < limit; i++)
		if (versions->items[i].number)
			cJSON_AddItemToArray(
				list, version_json(root, versions->path, &versions->items[i]));
	json_add_name(reply, "path", versions->path);
	json_add_count(reply, "total", versions->count);
	if (state.path) {
		cJSON *today = cJSON_AddObjectToObject(reply, "today");

		json_add_count(today, "size", state.size);
		add_fingerprint(today, state);
	}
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
			reply = history_json(root, &versions, offset, limit);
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
			request_fail_errno(request, errno, "cannot run diff on", path);
		sys_close(from.fd);
		sys_close(to.fd);
	}
	free(path);
	return reply;
}
