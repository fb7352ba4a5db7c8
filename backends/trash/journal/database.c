// SPDX-License-Identifier: MIT
#include "backends/trash/journal/database.h"

#include "common/macros.h"
#include "common/path.h"
#include "common/sys.h"
#include "common/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool database_recognize(int dirfd, const char *name)
{
	static const char magic[] = "SQLite format 3";
	char start[sizeof(magic)];

	return sys_read_file(dirfd, name, start, sizeof(start)) > 0 && strcmp(start, magic) == 0;
}

bool database_is_directory(const char *path)
{
	static const char *const markers[][2] = { { "PG_VERSION", "base" },
						  { "ibdata1", "mysql" },
						  { "WiredTiger", "WiredTiger.wt" },
						  { "CURRENT", "LOCK" } };
	int directory = path_open_dir(AT_FDCWD, path, strlen(path));
	struct statx status;
	bool found = false;

	for (size_t i = 0; directory >= 0 && i < COUNT_OF(markers) && !found; i++)
		found = sys_stat(directory, markers[i][0], &status) == 0 &&
			sys_stat(directory, markers[i][1], &status) == 0;
	sys_close(directory);
	return found;
}

size_t database_path_length(const char *path)
{
	bool log = text_ends_with(path, WRITE_AHEAD_LOG) || text_ends_with(path, ROLLBACK_LOG);

	return log ? (size_t)(strrchr(path, '-') - path) : strlen(path);
}

// The log's path, if it holds anything and was written after `written`. A reader leaves it empty.
static char *find_log(const char *path, const char *suffix, int64_t begun, int64_t written)
{
	struct statx status;
	char *log;

	if (asprintf(&log, "%s%s", path, suffix) < 0)
		return NULL;
	if (path_stat(log, &status) == 0 && S_ISREG(status.stx_mode) && status.stx_size > 0 &&
	    sys_nanoseconds(status.stx_mtime) > written &&
	    (!(status.stx_mask & STATX_BTIME) || sys_nanoseconds(status.stx_btime) > begun))
		return log;
	free(log);
	errno = ENOENT;
	return NULL;
}

char *database_later_log(const char *path, int64_t time, enum database_logs which)
{
	// The old database's own log may have been written just before both were removed.
	int64_t written = which == LOGS_SUCCESSOR ? time : time - FILE_TIME_LAG;
	int64_t begun = which == LOGS_SUCCESSOR ? time - FILE_TIME_LAG : INT64_MIN;
	char *log = find_log(path, WRITE_AHEAD_LOG, begun, written);

	return log || errno != ENOENT ? log : find_log(path, ROLLBACK_LOG, begun, written);
}

bool database_has_new_changes(const char *path, int64_t time)
{
	char *log = find_log(path, WRITE_AHEAD_LOG, time - FILE_TIME_LAG, time - FILE_TIME_LAG);
	bool changed = log && database_recognize(AT_FDCWD, path);

	free(log);
	return changed;
}
