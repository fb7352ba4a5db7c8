// SPDX-License-Identifier: MIT
// Local files on their way to a server.
#include "backends/trash/keep/store.h"
#include "common/shown.h"
#include "common/spool.h"
#include "common/sys.h"
#include "common/walk.h"
#include "policy/client/filters.h"
#include "policy/client/local.h"

#include <stdlib.h>
#include <unistd.h>

struct survey {
	struct local *local;
	const cJSON *filters;
	cJSON *items, *skipped;
	cJSON *folders; // NULL unless all are wanted, even those that the filters leave empty
	uint64_t count, most;
	uint64_t count_on_entry; // of the directory last entered
};

static void add_item(cJSON *items, const char *name, const struct statx *status)
{
	cJSON *item = wire_append(items);

	cJSON_AddStringToObject(item, "name", name);
	cJSON_AddNumberToObject(item, "size",
				S_ISDIR(status->stx_mode) ? 0 : (double)status->stx_size);
	cJSON_AddBoolToObject(item, "folder", S_ISDIR(status->stx_mode));
	cJSON_AddNumberToObject(item, "mode", status->stx_mode & ACCESSPERMS);
	cJSON_AddNumberToObject(item, "mtime", (double)status->stx_mtime.tv_sec);
	cJSON_AddNumberToObject(item, "ctime", (double)status->stx_ctime.tv_sec);
}

static bool test_directory(const struct survey *survey, const struct walk_entry *entry,
			   bool (*test)(const cJSON *filters, const char *name))
{
	char *name;
	bool result;

	if (asprintf(&name, "%s%s", entry->path + (entry->depth > 0), entry->depth > 0 ? "/" : "") <
	    0)
		return false;
	result = test(survey->filters, name);
	free(name);
	return result;
}

// A link could lead out of the directory that the user was shown, so it stays behind.
static int survey_entry(const struct walk_entry *entry, void *context)
{
	struct survey *survey = context;

	if (S_ISDIR(entry->status.stx_mode) && store_is_volume_name(entry->name))
		return WALK_PAST;
	// Its directory is not empty, even if it is left out.
	if (!survey->folders)
		survey->count_on_entry = UINT64_MAX;
	if (S_ISDIR(entry->status.stx_mode)) {
		if (entry->depth > 0 && test_directory(survey, entry, filters_prune))
			return WALK_PAST;
		survey->count_on_entry = survey->count;
		return local_check_own(survey->local, entry->dirfd,
				       entry->depth ? entry->name : "");
	}
	if (!filters_admit(survey->filters, entry->path + 1))
		return WALK_ON;
	if (!S_ISREG(entry->status.stx_mode)) {
		cJSON_AddItemToArray(survey->skipped, cJSON_CreateString(entry->path + 1));
		return WALK_ON;
	}
	if (++survey->count > survey->most)
		return fault_set(&survey->local->fault, FAULT_TOO_LARGE,
				 "%s has more than %s; send it in parts",
				 shown(survey->local->path), shown_count(survey->most, "file"));
	add_item(survey->items, entry->path + 1, &entry->status);
	return WALK_ON;
}

// Only an empty directory needs making: a file brings its directories with it.
static int survey_directory(const struct walk_entry *entry, void *context)
{
	struct survey *survey = context;

	if (survey->folders)
		add_item(survey->folders, entry->path + (entry->depth > 0), &entry->status);
	if (survey->count == survey->count_on_entry &&
	    test_directory(survey, entry, filters_admit)) {
		survey->count++;
		add_item(survey->items, entry->path + (entry->depth > 0), &entry->status);
	}
	survey->count_on_entry = UINT64_MAX;
	return 0;
}

// What comes through a pipe is read whole first: only then can it be sized, approved and retried.
static int spool_input(struct local *local, int from, uint64_t most_bytes)
{
	if (local->spool >= 0)
		return 0;
	local->spool = spool_open();
	if (local->spool < 0 || spool_pour(from, local->spool, most_bytes + 1) < 0)
		return fault_errno(&local->fault, "cannot hold %s in a temporary file",
				   shown(local->path));
	return 0;
}

// By libc's open, which the guard watches over.
static int open_source(struct local *local, int dirfd, const char *name, int flags)
{
	int fd = openat(dirfd, name, O_RDONLY | O_NOCTTY | O_CLOEXEC | flags);

	if (fd < 0)
		return fault_errno(&local->fault, "cannot read %s", shown(name));
	if (local_check_own(local, fd, "") == 0)
		return fd;
	sys_close(fd);
	return -1;
}

static int survey_open(struct local *local, int fd, const cJSON *ask, cJSON *reply)
{
	struct survey survey = { local, wire_member(ask, "filters"),
				 cJSON_AddArrayToObject(reply, "items"),
				 cJSON_AddArrayToObject(reply, "skipped"),
				 .most = wire_count(ask, "most_files") };
	struct statx status;

	local->fault.code = FAULT_NONE;
	if (sys_stat(fd, "", &status) < 0)
		return fault_errno(&local->fault, "cannot read %s", shown(local->path));
	if (!S_ISDIR(status.stx_mode)) {
		if ((local_is_stream(local) || !S_ISREG(status.stx_mode)) &&
		    (spool_input(local, fd, wire_count(ask, "most_bytes")) < 0 ||
		     sys_stat(local->spool, "", &status) < 0))
			return -1;
		add_item(survey.items, "", &status);
		return 0;
	}
	cJSON_AddTrueToObject(reply, "folder");
	if (wire_flag(ask, "all_folders"))
		survey.folders = cJSON_AddArrayToObject(reply, "folders");
	if (survey.most > 0 &&
	    walk(fd, ".", &(struct walker){ survey_entry, survey_directory, &survey }) < 0)
		return local->fault.code ? -1
					 : fault_errno(&local->fault, "cannot read all of %s",
						       shown(local->path));
	return 0;
}

int local_survey(struct local *local, const cJSON *ask, cJSON *reply)
{
	int fd, result;

	local_add_path(local, LAST_IS_FOLLOWED, reply);
	if (local_is_stream(local) || local->spool >= 0)
		return survey_open(local, local->spool >= 0 ? local->spool : STDIN_FILENO, ask,
				   reply);
	fd = open_source(local, AT_FDCWD, local->path, 0);
	result = fd < 0 ? -1 : survey_open(local, fd, ask, reply);
	sys_close(fd);
	return result;
}

int local_open(struct local *local, const cJSON *ask, cJSON *reply)
{
	const char *name = wire_string(ask, "name"), *last;
	int directory, fd;

	(void)reply;
	if (local->spool >= 0) {
		fd = dup(local->spool);
		return fd < 0 ? fault_errno(&local->fault, "cannot read the input") : fd;
	}
	if (!*name)
		return open_source(local, AT_FDCWD, local->path, O_NONBLOCK);
	directory = local_open_holder(local, name, DIRECTORIES_MUST_EXIST, &last);
	fd = directory < 0 ? fault_errno(&local->fault, "cannot read %s", shown(name))
			   : open_source(local, directory, last, O_NOFOLLOW | O_NONBLOCK);
	sys_close(directory);
	return fd;
}
