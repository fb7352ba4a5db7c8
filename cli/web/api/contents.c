// SPDX-License-Identifier: MIT
// The bytes of a kept file: its beginning as text, and its difference from today's.
#include "cli/output/describe.h"
#include "cli/output/diff.h"
#include "cli/web/excerpt.h"
#include "cli/web/item.h"
#include "cli/web/routes.h"
#include "common/copy.h"
#include "common/path.h"
#include "common/shown.h"

#include <stdlib.h>
#include <unistd.h>

static int add_beginning(cJSON *reply, const struct blob *blob)
{
	int fd = copy_open_source(blob->dirfd, blob->name, &blob->status);
	char *bytes = fd < 0 ? NULL : malloc(LONGEST_TEXT + 1);
	ssize_t length = bytes ? read(fd, bytes, LONGEST_TEXT + 1) : -1;

	if (length >= 0 && memchr(bytes, '\0', (size_t)length))
		cJSON_AddTrueToObject(reply, "binary");
	else if (length >= 0)
		excerpt_add(reply, "text", bytes, (size_t)length);
	free(bytes);
	sys_close(fd);
	return length < 0 ? -1 : 0;
}

static int add_target(cJSON *reply, const struct blob *blob)
{
	char target[PATH_MAX];

	if (sys_readlink(blob->dirfd, blob->name, target, sizeof(target)) < 0)
		return -1;
	json_add_name(reply, "target", target);
	return 0;
}

// A sandbox's path means another file here.
static bool is_astray(const struct item *item)
{
	return item->kept->entry.flags & ENTRY_ASTRAY;
}

static bool stat_today(const struct item *item, struct statx *today)
{
	return !is_astray(item) && !item_is_remote(item->kept) && path_stat(item->path, today) == 0;
}

static const char *describe_today(const struct item *item)
{
	struct statx today;

	if (stat_today(item, &today))
		return describe_type(today.stx_mode);
	return is_astray(item) || item_is_remote(item->kept) ? "unknown" : "nothing";
}

static void preview(struct api_request *request, const struct item *item, const struct blob *blob,
		    cJSON *reply)
{
	mode_t mode = blob->status.stx_mode;

	if ((S_ISREG(mode) && add_beginning(reply, blob) < 0) ||
	    (S_ISLNK(mode) && add_target(reply, blob) < 0))
		request_fail_errno(request, errno, "cannot read what was kept of", item->path);
}

static void compare(struct api_request *request, const struct item *item, const struct blob *blob,
		    cJSON *reply)
{
	struct statx today;
	bool present = stat_today(item, &today) && S_ISREG(today.stx_mode);
	char *text = NULL;
	size_t length = 0;
	FILE *out;

	if (!S_ISREG(blob->status.stx_mode) || item_is_remote(item->kept)) {
		request_fail(request, FAULT_USAGE, "only local files can be compared");
		return;
	}
	if (blob->status.stx_size > LARGEST_DIFFED ||
	    (present && today.stx_size > LARGEST_DIFFED)) {
		request_fail(
			request, FAULT_TOO_LARGE,
			"files over %s are not compared here; `belay show --diff` has no limit",
			shown_size(LARGEST_DIFFED));
		return;
	}
	out = open_memstream(&text, &length);
	if (!out || diff_write(out, blob, is_astray(item) ? "/dev/null" : item->path) < 0 ||
	    fflush(out) != 0)
		request_fail_errno(request, errno, "cannot compare", item->path);
	else
		excerpt_add(reply, "diff", text, length);
	if (out)
		fclose(out);
	free(text);
}

static cJSON *with_blob(struct api_request *request, __typeof__(preview) *add)
{
	struct blob blob = { .dirfd = -1 };
	cJSON *reply = cJSON_CreateObject();
	struct item item;

	if (item_open(&item, request) && item_find_blob(&item, request, &blob)) {
		cJSON_AddStringToObject(reply, "today", describe_today(&item));
		add(request, &item, &blob, reply);
	}
	blob_close(&blob);
	item_close(&item);
	return reply;
}

cJSON *api_preview(struct api_request *request)
{
	return with_blob(request, preview);
}

cJSON *api_diff(struct api_request *request)
{
	return with_blob(request, compare);
}
