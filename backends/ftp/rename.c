// SPDX-License-Identifier: MIT
#include "backends/ftp/rename.h"

#include "backends/ftp/exchange.h"
#include "backends/ftp/lookup.h"
#include "backends/ftp/operations.h"
#include "common/path.h"
#include "common/shown.h"

#include <inttypes.h>
#include <sys/random.h>

// Tells a file from another that has since taken its name, as well as FTP can.
struct likeness {
	uint64_t size;
	int64_t mtime;
};

struct renaming {
	const char *from;
	const char *to;
	struct likeness source;
	bool unanswered; // an RNTO may have been carried out
	bool target_refused;
	struct ftp_reply reply;
};

int ftp_name_temporary(struct ftp_task *task, const char *path, const char *suffix,
		       char temporary[FTP_TEMPORARY_SIZE])
{
	uint64_t number;

	if (getrandom(&number, sizeof(number), 0) < 0)
		return ftp_fail_errno(task, "choose a temporary name");
	snprintf(temporary, FTP_TEMPORARY_SIZE, "%.*s.belay-%016" PRIx64 ".%s",
		 (int)(path_name(path) - path), path, number, suffix);
	return 0;
}

int ftp_check_target(struct ftp_task *task, const char *path, enum storage_write write,
		     struct ftp_item *replaced)
{
	if (ftp_look_cached(task, path, replaced) < 0)
		return ftp_failed_with(task, FAULT_NOT_FOUND) ? 0 : -1;
	if (replaced->kind == FTP_DIRECTORY)
		return ftp_fail(task, FAULT_IS_A_DIRECTORY, "%s is a directory", shown(path));
	if (write == STORAGE_CREATE)
		return ftp_fail(task, FAULT_EXISTS, "%s exists; add --overwrite to replace it",
				shown(path));
	return 1;
}

static int take_likeness(struct ftp_task *task, const char *path, struct likeness *likeness)
{
	*likeness = (struct likeness){ 0 };
	return ftp_ask_size(task, path, &likeness->size) < 0
		       ? -1
		       : ftp_ask_mtime(task, path, &likeness->mtime);
}

// 1 if the source is at `path`, 0 if nothing or something else is, or -1.
static int holds_source(struct ftp_task *task, const struct renaming *renaming, const char *path)
{
	struct likeness now;
	struct ftp_item item;

	if (ftp_look(task, path, &item) < 0)
		return ftp_failed_with(task, FAULT_NOT_FOUND) ? 0 : -1;
	// The server describes a link's target, which depends on where the link is.
	if (item.kind == FTP_LINK)
		return 1;
	if (take_likeness(task, path, &now) < 0)
		return -1;
	return now.size == renaming->source.size && now.mtime == renaming->source.mtime;
}

// After a lost reply: 1 if the rename has happened, 0 if it has not, or -1.
static int has_happened(struct ftp_task *task, const struct renaming *renaming)
{
	int found;

	ftp_note_change(task);
	found = holds_source(task, renaming, renaming->from);
	if (found != 0)
		return found < 0 ? -1 : 0;
	found = holds_source(task, renaming, renaming->to);
	return found ? found : ftp_fail(task, FAULT_REMOTE_ERROR, "the file is under neither name");
}

static int attempt(struct ftp_task *task, struct renaming *renaming)
{
	struct ftp_request from = { .verb = "RNFR", .path = renaming->from };
	struct ftp_request to = { "RNTO", renaming->to, .decisive = true };

	if (ftp_attempt(task, &from, &renaming->reply) < 0)
		return -1;
	if (ftp_refused(&renaming->reply))
		return 0;
	if (ftp_attempt(task, &to, &renaming->reply) < 0) {
		renaming->unanswered = true;
		return -1;
	}
	renaming->target_refused = ftp_refused(&renaming->reply);
	return 0;
}

// The caller may take no other code for "nothing was changed".
static int fail_unsure(struct ftp_task *task)
{
	const struct fault *fault = task->retry.call.fault;
	bool keeps_code = fault->code == FAULT_TIMEOUT || fault->code == FAULT_NETWORK ||
			  fault->code == FAULT_CANCELLED;

	return ftp_fail(task, keeps_code ? fault->code : FAULT_REMOTE_ERROR,
			"the rename may or may not have happened, so look at both names: %s",
			fault->message);
}

// Succeeds if it is done, or refused for good: the reply says which.
static int rename_once(struct ftp_task *task, struct renaming *renaming)
{
	struct retry_count retries = { 0 };
	int result, happened = 0;

	if (take_likeness(task, renaming->from, &renaming->source) < 0)
		return -1;
	for (;;) {
		bool again;

		result = attempt(task, renaming);
		if (result == 0 && !ftp_refused(&renaming->reply))
			break;
		again = result < 0 && ftp_back_off(task, &retries);
		if (renaming->unanswered && (again || result == 0))
			happened = has_happened(task, renaming);
		if (happened || !again)
			break;
	}
	ftp_note_change(task);
	if (happened > 0) {
		renaming->reply.code = 250;
		return 0;
	}
	return renaming->unanswered && (result < 0 || happened < 0) ? fail_unsure(task) : result;
}

static int rename_or_fail(struct ftp_task *task, const char *from, const char *to)
{
	struct renaming renaming = { .from = from, .to = to };

	if (rename_once(task, &renaming) < 0)
		return -1;
	return ftp_refused(&renaming.reply) ? ftp_fail_refused(task, "rename it", &renaming.reply)
					    : 0;
}

// For a server whose rename never replaces, as on Windows. The old file goes last.
static int replace_in_steps(struct ftp_task *task, const char *from, const char *to)
{
	char aside[FTP_TEMPORARY_SIZE];
	struct ftp_task cleanup;
	struct ftp_reply reply;
	struct ftp_item item;
	struct fault ignored = { 0 };
	int result;

	if (ftp_name_temporary(task, to, "old", aside) < 0 || rename_or_fail(task, to, aside) < 0)
		return -1;
	result = rename_or_fail(task, from, to);
	cleanup = ftp_cleanup_task(task, &ignored);
	if (result == 0) {
		ftp_command(&cleanup, "DELE", aside, &reply);
		return 0;
	}
	if (ftp_check_target(&cleanup, to, STORAGE_CREATE, &item) == 0 &&
	    rename_or_fail(&cleanup, aside, to) == 0)
		return -1;
	return ftp_fail(task, FAULT_REMOTE_ERROR, "the old file is now %s: %s", shown(aside),
			task->retry.call.fault->message);
}

int ftp_move(struct ftp_task *task, const char *from, const char *to, enum storage_write write)
{
	struct renaming renaming = { .from = from, .to = to };
	struct ftp_item item;
	struct storage_outcome *outcome = task->retry.call.outcome;
	int replaces = ftp_check_target(task, to, write, &item);

	if (replaces < 0)
		return -1;
	if (outcome)
		outcome->untouched = false;
	if (rename_once(task, &renaming) < 0)
		return -1;
	if (ftp_refused(&renaming.reply)) {
		if (ftp_look(task, from, &item) < 0)
			return -1;
		// Servers word this refusal as they please. If it had another cause, the steps meet
		// that too.
		if (!replaces || !renaming.target_refused)
			return ftp_fail_refused(task, "rename it", &renaming.reply);
		if (replace_in_steps(task, from, to) < 0)
			return -1;
	}
	if (outcome) {
		outcome->mtime = renaming.source.mtime;
		outcome->described = outcome->mtime != 0;
	}
	return 0;
}

int ftp_rename(struct storage *storage, const struct storage_call *call, const char *from,
	       const char *to, enum storage_write write)
{
	struct ftp_task task = ftp_task(storage, call);
	struct ftp_item item;
	int result;

	if (ftp_check_path(&task, from, FTP_IN_COMMANDS) < 0 || ftp_check_new_name(&task, to) < 0 ||
	    ftp_look(&task, from, &item) < 0)
		return -1;
	if (item.kind == FTP_DIRECTORY)
		return ftp_fail(&task, FAULT_IS_A_DIRECTORY, "it is a directory");
	if (strcmp(from, to) == 0)
		return ftp_check_target(&task, to, write, &item) < 0 ? -1 : 0;
	if (ftp_reach(&task, to, FTP_MAKE_IF_MISSING) < 0)
		return -1;
	result = ftp_move(&task, from, to, write);
	// A link may now have a name that is cached as a file's or a directory's, for any section.
	if (item.kind == FTP_LINK)
		ftp_cache_clear_all();
	return retry_finish(&task.retry, result);
}
