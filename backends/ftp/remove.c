// SPDX-License-Identifier: MIT
#include "backends/ftp/exchange.h"
#include "backends/ftp/lookup.h"
#include "backends/ftp/operations.h"
#include "common/shown.h"
#include "common/text.h"

// Succeeds if the path was refused because it is gone.
static int explain(struct ftp_task *task, const char *path, const struct ftp_reply *reply)
{
	bool directory = text_ends_with(path, "/");
	const struct ftp_listing *inside;
	struct ftp_item item;

	ftp_note_change(task);
	if (ftp_look(task, path, &item) < 0)
		return ftp_failed_with(task, FAULT_NOT_FOUND) ? 0 : -1;
	if (!directory && item.kind == FTP_DIRECTORY)
		return ftp_fail(task, FAULT_IS_A_DIRECTORY, "it is a directory");
	if (directory && item.kind == FTP_DIRECTORY && (inside = ftp_read_directory(task, path)) &&
	    inside->count > 0)
		return ftp_fail(task, FAULT_DIR_NOT_EMPTY, "it still holds %s",
				shown(inside->items[0].name));
	return ftp_fail_refused(task, "delete it", reply);
}

static int remove_one(struct ftp_task *task, const char *path)
{
	char bare[FTP_LONGEST_PATH + 1];
	bool directory = text_ends_with(path, "/");
	// Apache FtpServer refuses a delete with 450.
	struct ftp_request removal = { directory ? "RMD" : "DELE", path, .decisive = true,
				       .final_450 = true };
	struct ftp_reply reply;

	if (ftp_check_path(task, path, FTP_IN_COMMANDS) < 0)
		return -1;
	if (!*path)
		return ftp_fail(task, FAULT_USAGE, "the login folder cannot be deleted");
	snprintf(bare, sizeof(bare), "%.*s", (int)strlen(path) - directory, path);
	if (ftp_reach(task, bare, FTP_FAIL_IF_MISSING) < 0)
		return ftp_failed_with(task, FAULT_NOT_FOUND) ? 0 : -1;
	// Some servers will not remove the working directory.
	if ((directory && ftp_command(task, "CWD", "", &reply) < 0) ||
	    ftp_send(task, &removal, &reply) < 0)
		return -1;
	return ftp_refused(&reply) ? explain(task, path, &reply) : 0;
}

// Whether the rest are worth trying.
static bool concerns_one_path(enum fault_code code)
{
	return code == FAULT_PERMISSION || code == FAULT_DIR_NOT_EMPTY || code == FAULT_DENIED ||
	       code == FAULT_IS_A_DIRECTORY || code == FAULT_USAGE;
}

int ftp_remove(struct storage *storage, const struct storage_call *call, const char *const paths[],
	       size_t count, bool removed[])
{
	struct ftp_task task = ftp_task(storage, call);
	struct fault latest = { 0 };
	int result = 0;

	task.retry.call.fault = &latest;
	for (size_t i = 0; i < count; i++) {
		removed[i] = remove_one(&task, paths[i]) == 0;
		if (removed[i])
			continue;
		if (result == 0)
			result = fault_set(call->fault, latest.code, "cannot delete %.400s: %s",
					   shown(paths[i]), latest.message);
		if (concerns_one_path(latest.code))
			continue;
		// The code tells the caller whether it can be sure of what is left.
		call->fault->code = latest.code;
		break;
	}
	return result;
}
