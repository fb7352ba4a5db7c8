// SPDX-License-Identifier: MIT
// Under the supervisor's no_new_privs, a set-id program starts with its caller's rights, and with
// this library. Many work all the same, so the cause is named only when one fails.
#include "backends/trash/keep/guard.h"
#include "common/sys.h"
#include "common/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <unistd.h>

// Above the descriptors that a program expects to get.
#define SPARE_FD 100

// Programs close standard error in exit handlers, which run before ours.
static struct {
	int fd;
	pid_t pid;
	struct statx file;
} saved_stderr;

static void explain_failure(int status, void *unused)
{
	const char *name = program_invocation_short_name;
	char buffer[512];
	struct text line = TEXT_OVER(buffer);
	struct statx now;

	(void)unused;
	if (status == 0 || getpid() != saved_stderr.pid ||
	    sys_stat(saved_stderr.fd, "", &now) < 0 || !sys_same_inode(&now, &saved_stderr.file))
		return;
	text_add(&line, "belay: ");
	text_add_shown(&line, name, strnlen(name, 64));
	text_add(&line,
		 " is a set-id program, and cannot gain its rights inside a run; ask the user to "
		 "run it outside, or to start the run with `belay run --preload-only`\n");
	sys_write_all(saved_stderr.fd, line.bytes, line.length);
}

static bool lacks_rights_of(const char *path)
{
	const mode_t set_gid = S_ISGID | S_IXGRP;
	struct statx program;

	if (!path || sys_stat_following(AT_FDCWD, path, &program) < 0)
		return false;
	return (program.stx_mode & S_ISUID && program.stx_uid != getauxval(AT_EUID)) ||
	       ((program.stx_mode & set_gid) == set_gid && program.stx_gid != getauxval(AT_EGID));
}

__attribute__((constructor)) static void watch_set_id_program(void)
{
	int saved = errno;

	// /proc is slow to look into, but tells a script from its interpreter.
	if (lacks_rights_of((const char *)getauxval(AT_EXECFN)) &&
	    lacks_rights_of("/proc/self/exe") && guard_is_supervised() &&
	    SYS(prctl, PR_GET_NO_NEW_PRIVS) == 1 &&
	    sys_stat(STDERR_FILENO, "", &saved_stderr.file) == 0) {
		saved_stderr.fd = (int)SYS(fcntl, STDERR_FILENO, F_DUPFD_CLOEXEC, SPARE_FD);
		saved_stderr.pid = getpid();
		on_exit(explain_failure, NULL);
	}
	errno = saved;
}
