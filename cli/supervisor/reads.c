// SPDX-License-Identifier: MIT
#include "cli/supervisor/reads.h"

#include "backends/trash/keep/hidden.h"
#include "cli/supervisor/inspect.h"
#include "cli/supervisor/lookup.h"
#include "common/message.h"
#include "common/sys.h"

#include <linux/openat2.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/un.h>

// What a trapped call is about to reach.
struct target {
	int dirfd;
	char path[PATH_MAX];
	enum lookup_flags flags;
	bool may_change;
};

enum filter_traps reads_traps(const struct settings *settings)
{
	struct statx status;

	if (!settings->hides)
		return 0;
	FOR_EACH_LISTED (path, settings->secrets)
		if (sys_stat(AT_FDCWD, path, &status) == 0 && S_ISSOCK(status.stx_mode))
			return TRAP_READS | TRAP_CONNECTS;
	return TRAP_READS;
}

static bool read_connect(struct target *target, const struct seccomp_notif *request)
{
	struct sockaddr_un address = { 0 };
	size_t size = MIN((socklen_t)request->data.args[2], sizeof(address));

	if (inspect_memory((pid_t)request->pid, (const void *)request->data.args[1], &address,
			   size) < 0)
		return false;
	snprintf(target->path, sizeof(target->path), "%.*s", (int)sizeof(address.sun_path),
		 address.sun_path);
	return address.sun_family == AF_UNIX && *target->path;
}

// Returns whether the call may read a file, and its path is known.
static bool read_target(struct target *target, const struct seccomp_notif *request)
{
	const struct syscall_form *form = filter_form_of(&request->data);
	struct open_how how;
	struct call call;
	long args[6];

	target->dirfd = AT_FDCWD;
	target->flags = LOOKUP_FOLLOW;
	target->may_change = !filter_is_native(&request->data, SYS_connect);
	if (!target->may_change)
		return read_connect(target, request);
	if (!form || form->kind != CALL_OPEN || !form->flags)
		return false;
	filter_arguments(&request->data, args);
	call = syscall_to_call(form, args);
	if (form->style == STYLE_OPEN_HOW) {
		if (inspect_memory((pid_t)request->pid, (const void *)args[form->flags - 1], &how,
				   sizeof(how)) < 0)
			return false;
		call.flags = (unsigned)how.flags;
		if (how.resolve & RESOLVE_IN_ROOT)
			target->flags |= LOOKUP_IN_ROOT;
	}
	target->dirfd = call.dirfd;
	target->may_change = call_opens_for_change((int)call.flags);
	return (call.flags & O_ACCMODE) != O_WRONLY && !(call.flags & (O_PATH | O_DIRECTORY)) &&
	       inspect_path((pid_t)request->pid, call.path, target->path) == 0;
}

// The fast path, where the kernel resolves a path for us as it will for the caller. Fails with
// ELOOP where it may not: /proc/self, which any link can lead to, would mean the supervisor.
static int open_directly(pid_t tid, const struct target *target)
{
	bool rooted = *target->path == '/' || target->flags & LOOKUP_IN_ROOT;
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_MAGICLINKS };
	char start[64];
	int base, fd;

	if (*target->path == '/' && !(target->flags & LOOKUP_IN_ROOT))
		snprintf(start, sizeof(start), "/proc/%d/root", tid);
	else if (target->dirfd == AT_FDCWD)
		snprintf(start, sizeof(start), "/proc/%d/cwd", tid);
	else
		snprintf(start, sizeof(start), "/proc/%d/fd/%d", tid, target->dirfd);
	base = sys_open(AT_FDCWD, start, O_PATH, 0);
	if (base < 0)
		return -1;
	how.resolve |= rooted ? RESOLVE_IN_ROOT : RESOLVE_BENEATH;
	fd = (int)SYS(openat2, base, (long)target->path, (long)&how, sizeof(how));
	// A failure holds for the caller too only if no link was on the way.
	if (fd < 0) {
		how.resolve = RESOLVE_NO_SYMLINKS | (rooted ? RESOLVE_IN_ROOT : 0);
		fd = (int)SYS(openat2, base, (long)target->path, (long)&how, sizeof(how));
	}
	sys_close(base);
	return fd;
}

static int open_through_links(const struct caller *caller, const struct target *target)
{
	struct lookup lookup;
	int fd = -1;

	lookup_init(&lookup);
	if (lookup_begin(&lookup, caller, target->dirfd, target->path, target->flags) == 0 &&
	    lookup_walk(&lookup, caller, target->path, target->flags) == 0)
		fd = sys_open(lookup.dirfd, lookup.name, O_PATH | O_NOFOLLOW, 0);
	lookup_end(&lookup);
	return fd;
}

// Takes over fd, which may be -1.
static enum hidden judge(const struct settings *settings, int fd)
{
	enum hidden hidden = fd < 0 ? HIDDEN_NOT : hidden_judge(settings, fd);

	sys_close(fd);
	return hidden;
}

static bool is_belay(const struct caller *caller)
{
	struct statx ours, theirs;

	return sys_stat_following(AT_FDCWD, "/proc/self/exe", &ours) == 0 &&
	       sys_stat_following(caller->proc, "exe", &theirs) == 0 &&
	       sys_same_inode(&ours, &theirs);
}

static void explain(const struct caller *caller, enum hidden hidden, const char *path)
{
	char buffer[HIDDEN_LINE_SIZE];
	struct text line = TEXT_OVER(buffer);

	hidden_explain(&line, hidden, path);
	if (atomic_exchange(&caller->process->last_refusal, EACCES) != EACCES)
		message_send(caller->process->author.pid, caller->proc, line.bytes);
}

static bool is_refused(const struct settings *settings, const struct seccomp_notif *request,
		       const struct target *target)
{
	int fd = open_directly((pid_t)request->pid, target);
	// EAGAIN: a rename or a mount raced with "..".
	bool unresolved = fd < 0 && (errno == ELOOP || errno == EAGAIN);
	enum hidden hidden = judge(settings, fd);
	struct caller caller;

	if (hidden == HIDDEN_NOT && !unresolved)
		return false;
	if (caller_get(&caller, settings, (pid_t)request->pid, request->data.nr) < 0)
		return true;
	if (unresolved)
		hidden = judge(settings, open_through_links(&caller, target));
	if (hidden == HIDDEN_STORE && is_belay(&caller))
		hidden = HIDDEN_NOT;
	if (hidden != HIDDEN_NOT)
		explain(&caller, hidden, target->path);
	caller_put(&caller);
	return hidden != HIDDEN_NOT;
}

bool reads_answer(const struct settings *settings, int listener,
		  const struct seccomp_notif *request)
{
	struct seccomp_notif_resp response = { .id = request->id };
	struct target target;

	if (!settings->hides)
		return false;
	if (read_target(&target, request) && is_refused(settings, request, &target))
		response.error = -EACCES;
	else if (target.may_change)
		return false;
	else
		response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
	return true;
}
