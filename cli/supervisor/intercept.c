// SPDX-License-Identifier: MIT
#include "cli/supervisor/intercept.h"

#include "cli/supervisor/filter.h"
#include "cli/supervisor/inspect.h"
#include "cli/supervisor/lookup.h"
#include "cli/supervisor/mounts.h"
#include "cli/supervisor/rights.h"
#include "common/message.h"
#include "common/path.h"
#include "common/proc.h"

#include <linux/openat2.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

// One trapped call. Its paths are first the caller's, then names in the directories looked up.
struct trap {
	struct caller caller;
	struct author *author;
	struct call call;
	const struct syscall_form *form;
	bool delegated; // the library could not keep it, and would rather fail than lose it
	enum lookup_flags lookup_flags;
	struct lookup from, to;
	char path[PATH_MAX], to_path[PATH_MAX];
	struct keep *keep;
};

// The bytes behind a descriptor that does not append were kept when it was opened.
static int read_descriptor(const struct trap *trap)
{
	int flags = proc_descriptor_flags(trap->caller.proc, trap->call.dirfd);

	if (flags < 0)
		return trap->delegated ? -1 : 0;
	return call_opens_for_appending(flags);
}

static int read_open_how(struct trap *trap, long address)
{
	struct open_how how;

	// Until it has been read, it may be the worst.
	trap->call.flags = O_WRONLY | O_TRUNC;
	if (inspect_memory(trap->caller.tid, (const void *)address, &how, sizeof(how)) < 0)
		return -1;
	trap->call.flags = (unsigned)how.flags;
	if (how.resolve & RESOLVE_IN_ROOT)
		trap->lookup_flags |= LOOKUP_IN_ROOT;
	return 0;
}

// Returns 1 if the call may change a file, 0 if it cannot, or -1.
static int read_call(struct trap *trap, const struct seccomp_data *data)
{
	const struct syscall_form *form = trap->form;
	struct call *call = &trap->call;
	const char *path, *to;
	long args[6];

	filter_arguments(data, args);
	*call = syscall_to_call(form, args);
	path = call->path;
	to = call->to;
	call->path = trap->path;
	call->to = form->to ? trap->to_path : NULL;
	trap->delegated = args[5] == SYS_MARK_KEEP;
	if (syscall_is_by_fd(form, args) || syscall_takes_empty_path(form, args))
		trap->lookup_flags |= LOOKUP_EMPTY;
	if (syscall_is_by_fd(form, args))
		return call_alters(call) ? 1 : read_descriptor(trap);
	if (form->style == STYLE_ALLOCATE)
		return 0;
	if (form->style == STYLE_OPEN_HOW && read_open_how(trap, args[form->flags - 1]) < 0)
		return -1;
	if (call->kind == CALL_OPEN && !call_opens_for_change((int)call->flags))
		return 0;
	if (inspect_path(trap->caller.tid, path, trap->path) < 0 ||
	    (form->to && inspect_path(trap->caller.tid, to, trap->to_path) < 0))
		return -1;
	return 1;
}

static int begin_lookups(struct trap *trap)
{
	const struct call *call = &trap->call;

	if (call_follows(call))
		trap->lookup_flags |= LOOKUP_FOLLOW;
	if (lookup_begin(&trap->from, &trap->caller, call->dirfd, trap->path, trap->lookup_flags) <
	    0)
		return -1;
	return trap->form->to
		       ? lookup_begin(&trap->to, &trap->caller, call->to_dirfd, trap->to_path, 0)
		       : 0;
}

// A link to a file that has no name, such as O_TMPFILE makes, creates a file at its target.
static int look_up_first_name(struct trap *trap)
{
	trap->call = (struct call){ CALL_CREATE, .path = trap->to_path, .flags = S_IFREG };
	if (lookup_walk(&trap->to, &trap->caller, trap->to_path, 0) < 0)
		return -1;
	trap->call.dirfd = trap->to.dirfd;
	trap->call.path = trap->to.name;
	return 0;
}

static int finish_lookups(struct trap *trap)
{
	struct call *call = &trap->call;

	if (lookup_walk(&trap->from, &trap->caller, trap->path, trap->lookup_flags) < 0)
		return call->kind == CALL_LINK && trap->from.by_descriptor
			       ? look_up_first_name(trap)
			       : -1;
	if (call->to && lookup_walk(&trap->to, &trap->caller, trap->to_path, 0) < 0)
		return -1;
	call->dirfd = trap->from.dirfd;
	call->path = trap->from.name;
	call->to_dirfd = trap->to.dirfd;
	call->to = trap->form->to ? trap->to.name : NULL;
	// Whatever was to be followed has been.
	call->nofollow = true;
	return 0;
}

// With the caller's rights and among its mounts. Returns 1 if there is something to keep.
static int examine(struct trap *trap)
{
	if (finish_lookups(trap) < 0)
		return -1;
	if (!call_matters(trap->author, &trap->call))
		return 0;
	if (call_locate(trap->keep, &trap->call) != VERDICT_GO)
		return -1;
	if (!trap->keep->is_located)
		return 0;
	// A descriptor may outlive the right to write, or come from outside a read-only mount.
	return trap->from.by_descriptor || !call_will_fail(trap->keep, &trap->call, rights_user());
}

static enum verdict keep_translated(struct trap *trap)
{
	struct keep *keep = trap->keep;

	if (mounts_translate(&keep->from, &trap->caller) < 0 ||
	    (trap->call.to && mounts_translate(&keep->to, &trap->caller) < 0))
		return VERDICT_FAILED;
	return call_keep(keep, &trap->call);
}

// Returns the errno to answer with.
static int refuse(struct trap *trap, enum verdict verdict)
{
	struct text line = TEXT_OVER(trap->keep->journal.line);
	int cause = errno;

	if (atomic_exchange(&trap->caller.process->last_refusal, cause) != cause) {
		call_explain(&line, trap->keep, &trap->call, verdict, cause);
		message_send(trap->caller.process->author.pid, trap->caller.proc, line.bytes);
	}
	return cause;
}

// A process that is not dumpable must go on working, so all that can be done is to say so.
static int let_pass_unread(struct trap *trap)
{
	const struct call *call = &trap->call;
	struct record lost = { RECORD_LOST,
			       .entry = { .path = "",
					  .detail = "belay may not look into the process" } };

	// As if there were no supervisor: the library knows why it asked, and will say.
	if (trap->delegated)
		return ENOSYS;
	if (call_destroys(call) && !atomic_exchange(&trap->caller.process->unreadable, true))
		keep_record(trap->keep, &lost);
	keep_begin(trap->keep);
	return 0;
}

static bool is_capable(const struct caller *caller)
{
	struct credentials credentials;
	int saved = errno;
	bool capable = inspect_credentials(caller->proc, &credentials) < 0 || credentials.capable;

	errno = saved;
	return capable;
}

// For a call that could not be followed to its file. Returns the answer that the kernel would
// give too, 0 to let the kernel give it, or -1 if the call might succeed.
static int foresee_failure(const struct trap *trap)
{
	if (!call_cannot_reach(errno))
		return -1;
	if (!call_destroys(&trap->call) || (errno != EACCES && errno != EFAULT))
		return 0;
	// Root in a user namespace of its own gets into directories that its supervisor does not.
	return errno == EACCES && is_capable(&trap->caller) ? -1 : errno;
}

// Returns 0 to let the call go on, or the errno to fail it with.
static int judge(struct trap *trap, int listener, const struct seccomp_notif *request)
{
	int found = read_call(trap, &request->data);
	enum verdict verdict = VERDICT_FAILED;
	int failure;

	if (found > 0 && begin_lookups(trap) < 0)
		found = -1;
	if (found < 0 && (errno == EPERM || errno == EACCES))
		return let_pass_unread(trap);
	// A thread that has died may have left its id to a stranger.
	if (found == 0 || ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->id) < 0)
		return 0;
	if (found > 0) {
		rights_assume(trap->caller.proc);
		found = examine(trap);
		rights_resume();
	}
	failure = found < 0 ? foresee_failure(trap) : -1;
	if (failure >= 0)
		return failure;
	if (found >= 0)
		verdict = found > 0 ? keep_translated(trap) : VERDICT_GO;
	if (verdict == VERDICT_PROTECTED ||
	    (verdict == VERDICT_FAILED && !call_may_proceed(trap->keep, &trap->call)))
		return refuse(trap, verdict);
	return 0;
}

static int answer(int listener, const struct seccomp_notif *request, int error)
{
	struct seccomp_notif_resp response = { .id = request->id,
					       .error = -error,
					       .flags = error ? 0
							      : SECCOMP_USER_NOTIF_FLAG_CONTINUE };

	return ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void intercept(const struct settings *settings, int listener, const struct seccomp_notif *request)
{
	struct trap trap = { .form = filter_form_of(&request->data) };
	_Atomic uint32_t *calls;
	int error;

	lookup_init(&trap.from);
	lookup_init(&trap.to);
	if (!trap.form ||
	    caller_get(&trap.caller, settings, (pid_t)request->pid, request->data.nr) < 0) {
		answer(listener, request, ENOSYS);
		return;
	}
	trap.author = &trap.caller.process->author;
	// Until it has its answer, the settler must not take a sleeping caller for done.
	calls = run_state_calls(run_state_of(settings), trap.author->pid);
	++*calls;
	// This thread's previous call has returned, or it would not be making another.
	pending_settle(trap.caller.pending);
	trap.keep = keep_new(trap.author);
	error = trap.keep ? judge(&trap, listener, request) : ENOMEM;
	lookup_end(&trap.from);
	lookup_end(&trap.to);
	// A caller that was interrupted will not make this call; if it tries again, so will we.
	if (trap.keep && ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->id) < 0)
		keep_cancel(trap.keep);
	// All is put away first, since the answer may bring the thread's next call at once.
	trap.caller.pending = trap.keep ? pending_new(trap.keep, &trap.call) : NULL;
	caller_put(&trap.caller);
	answer(listener, request, error);
	--*calls;
}
