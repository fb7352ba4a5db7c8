// SPDX-License-Identifier: MIT
#include "backends/trash/keep/guard.h"

#include "backends/trash/keep/created.h"
#include "backends/trash/keep/extent.h"
#include "backends/trash/keep/process.h"
#include "common/in-child.h"
#include "common/sys.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

// Enough descriptors for the keep path, at the bottom of a table that the program has filled.
#define DESCRIPTORS_NEEDED 10

struct attempt {
	struct keep *keep;
	const struct call *call;
	enum verdict verdict;
};

bool guard_is_supervised(void)
{
	// A filter is for life, and `belay run` execs after loading one.
	static _Atomic enum {
		UNKNOWN,
		NO,
		YES
	} known;

	if (known == UNKNOWN)
		known = sys_supervised() ? YES : NO;
	return known == YES;
}

// In a sandbox the stores may be out of reach, and paths are not the ones that undo will see.
static bool is_sandboxed(const struct settings *settings)
{
	return guard_is_supervised() && settings_view() != settings->view;
}

// Writing past the limit would kill the program with SIGXFSZ.
static bool file_size_is_limited(void)
{
	struct rlimit limit;

	return SYS(prlimit64, 0, RLIMIT_FSIZE, 0, (long)&limit) == 0 &&
	       limit.rlim_cur != RLIM_INFINITY;
}

static bool needs_child(const struct keep *keep, const struct call *call)
{
	return (process_may_hold_locks() && call_opens_files(keep, call)) || file_size_is_limited();
}

bool guard_is_unhindered(const struct settings *settings)
{
	return !is_sandboxed(settings) && !process_may_hold_locks() && !file_size_is_limited();
}

static void make_room(const struct call *call)
{
	for (int fd = 0; fd < DESCRIPTORS_NEEDED; fd++)
		if (fd != call->dirfd && !(call->to && fd == call->to_dirfd))
			sys_close(fd);
}

// These three return 0 or an errno, as in_child requires.
static int keep_located(void *context)
{
	struct attempt *attempt = context;

	attempt->verdict = call_keep(attempt->keep, attempt->call);
	return attempt->verdict == VERDICT_GO || attempt->verdict == VERDICT_DONE ? 0 : errno;
}

static int locate_and_keep(struct attempt *attempt, bool is_child)
{
	struct keep *keep = attempt->keep;
	const struct call *call = attempt->call;
	int error;

	attempt->verdict = call_locate(keep, call);
	error = attempt->verdict == VERDICT_GO ? 0 : errno;
	if (keep->is_located && !call_will_fail(keep, call, (uid_t)SYS(geteuid, 0))) {
		attempt->verdict = VERDICT_FAILED;
		if (is_child || !needs_child(keep, call))
			error = keep_located(attempt);
		else if (in_child(keep_located, attempt) < 0)
			error = errno;
	}
	place_close(&keep->from);
	place_close(&keep->to);
	return error;
}

static int keep_with_room(void *context)
{
	struct attempt *attempt = context;

	make_room(attempt->call);
	return locate_and_keep(attempt, true);
}

static enum verdict keep_here(struct keep *keep, const struct call *call)
{
	struct attempt attempt = { keep, call, VERDICT_FAILED };
	int error = locate_and_keep(&attempt, false);

	if (error == EMFILE)
		error = in_child(keep_with_room, &attempt) < 0 ? errno : 0;
	errno = error;
	// Under Valgrind the child is a fork, and only its status comes back.
	return !error && attempt.verdict == VERDICT_FAILED ? VERDICT_GO : attempt.verdict;
}

long guard_call_cancellably(long number, const long args[5])
{
	int before;
	long result;

	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &before); // NOLINT(cert-pos47-c)
	result = sys_marked(SYS_MARK_KEPT, number, args);
	pthread_setcanceltype(before, NULL);
	return result;
}

static long perform(const struct guard_action *action)
{
	if (action->number == GUARD_NO_CALL)
		return 0;
	if (action->through_libc && !guard_is_supervised())
		return action->through_libc(action->args);
	if (action->through_libc && action->number == SYS_openat)
		return guard_call_cancellably(action->number, action->args);
	return sys_marked(SYS_MARK_KEPT, action->number, action->args);
}

// A signal can only interrupt the wait before the supervisor has seen the call.
static long leave_to_supervisor(const struct guard_action *action)
{
	long result;

	do
		result = sys_marked(SYS_MARK_KEEP, action->number, action->args);
	while (result < 0 && errno == EINTR);
	return result;
}

static void tell(const char *line)
{
	int cause = errno;

	if (process_has_stderr())
		sys_write_all(STDERR_FILENO, line, strlen(line));
	errno = cause;
}

static long refuse(struct keep *keep, const struct call *call, enum verdict verdict)
{
	// One line for a cause is enough for a program that meets it ten thousand times.
	static _Atomic int last_cause;
	struct text line = TEXT_OVER(keep->journal.line);

	if (atomic_exchange(&last_cause, errno) != errno) {
		call_explain(&line, keep, call, verdict, errno);
		tell(line.bytes);
	}
	return -1;
}

static long keep_and_perform(struct keep *keep, const struct call *call,
			     const struct guard_action *action)
{
	// A new mount namespace makes every directory a new one, so a burst is not in a sandbox.
	bool in_burst = call_recall(keep, call) && extent_is_open();
	enum verdict verdict = VERDICT_FAILED;
	long result;

	errno = ENOSYS;
	if (in_burst || !is_sandboxed(keep->author->settings))
		verdict = keep_here(keep, call);
	else
		place_close(&keep->from);
	if (verdict == VERDICT_FAILED && guard_is_supervised() && action->number != GUARD_NO_CALL) {
		int cause = errno;

		result = leave_to_supervisor(action);
		// With the supervisor gone, the kernel answers ENOSYS.
		if (result >= 0 || errno != ENOSYS)
			return result;
		errno = cause;
	}
	if (verdict == VERDICT_DONE)
		return 0;
	if (verdict == VERDICT_PROTECTED ||
	    (verdict == VERDICT_FAILED && !call_may_proceed(keep, call)))
		return refuse(keep, call, verdict);
	result = perform(action);
	if (result < 0)
		keep_cancel(keep);
	else if (action->number != GUARD_NO_CALL && call->kind == CALL_OPEN && keep->is_located &&
		 !keep->from.exists)
		created_opened(&keep->from, (int)result);
	return result;
}

// Without settings nothing can be kept, so only what destroys nothing is let through.
static long go_without_settings(struct call *call, const struct guard_action *action)
{
	static atomic_flag told = ATOMIC_FLAG_INIT;
	const struct settings none = { .config = "", .secrets = "" };
	int cause = errno;

	if (guard_is_supervised())
		return action->number == GUARD_NO_CALL ? 0 : leave_to_supervisor(action);
	if (!call_matters(&(struct author){ .settings = &none }, call) || !call_endangers(call))
		return perform(action);
	if (!atomic_flag_test_and_set(&told))
		tell("belay: refused to change a file: " LIBRARY_NAME
		     " could not get its settings from "
		     "the belay program; start the command with `belay run`\n");
	errno = cause;
	return -1;
}

long guard_call(struct call *call, const struct guard_action *action)
{
	int saved = errno;
	struct author *author = process_author();
	struct keep *keep;
	long result;

	if (!author) {
		result = go_without_settings(call, action);
	} else if (!call_matters(author, call)) {
		result = perform(action);
	} else {
		keep = keep_new(author);
		result = keep ? keep_and_perform(keep, call, action) : -1;
		keep_free(keep);
	}
	if (result < 0)
		return -1;
	errno = saved;
	return result;
}
