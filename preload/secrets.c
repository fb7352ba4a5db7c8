// SPDX-License-Identifier: MIT
#include "preload/secrets.h"

#include "backends/trash/keep/guard.h"
#include "backends/trash/keep/hidden.h"
#include "backends/trash/keep/process.h"
#include "common/installed.h"
#include "common/sys.h"
#include "preload/next.h"
#include "preload/startup.h"

#include <errno.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

// In a shell guarded by `belay env` the gate is a child of the caller, and libssh2 goes through
// libc. Not inlined, so that an ordinary open does not pay for its stack.
__attribute__((noinline)) static bool is_gate(void)
{
	char program[PATH_MAX];

	return installed_is_running() &&
	       sys_readlink(AT_FDCWD, "/proc/self/exe", program, sizeof(program)) >= 0 &&
	       text_ends_with(program, "/belay-gate");
}

bool secrets_are_hidden(void)
{
	const struct settings *settings;

	next_start();
	settings = process_settings();
	return settings && (settings->hides || *settings->secrets);
}

__attribute__((noinline)) static void explain(enum hidden hidden, const char *path)
{
	static atomic_flag told = ATOMIC_FLAG_INIT;
	char buffer[HIDDEN_LINE_SIZE];
	struct text line = TEXT_OVER(buffer);

	hidden_explain(&line, hidden, path);
	if (!atomic_flag_test_and_set(&told) && process_has_stderr())
		sys_write_all(STDERR_FILENO, line.bytes, line.length);
}

static int check_descriptor(int fd, int dirfd, const char *path)
{
	enum hidden hidden = HIDDEN_NOT;

	if (fd >= 0 && secrets_are_hidden())
		hidden = hidden_judge_opened(process_settings(), fd, dirfd, path);
	if (hidden == HIDDEN_NOT || (hidden == HIDDEN_STORE ? installed_is_running() : is_gate()))
		return fd;
	sys_close(fd);
	explain(hidden, path);
	errno = EACCES;
	return -1;
}

int secrets_check_opened(int fd, int dirfd, const char *path)
{
	const struct settings *settings =
		fd >= 0 && secrets_are_hidden() ? process_settings() : NULL;

	if (settings && startup_serve(settings, fd))
		return fd;
	return check_descriptor(fd, dirfd, path);
}

int secrets_check(int dirfd, const char *path)
{
	int saved = errno, fd;

	if (!secrets_are_hidden())
		return 0;
	fd = (int)SYS(openat, dirfd, (long)path, O_PATH | O_CLOEXEC);
	if (fd >= 0 && check_descriptor(fd, dirfd, path) < 0)
		return -1;
	// Unlike any other, an O_PATH descriptor drops no record lock when it is closed.
	sys_close(fd);
	errno = saved;
	return 0;
}

// An SSH agent signs for whoever reaches its socket.
HOOK int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length)
{
	const long args[5] = { fd, (long)address.__sockaddr__, length };
	struct sockaddr_un local = { 0 };
	char path[sizeof(local.sun_path) + 1] = "";

	if (!secrets_are_hidden())
		return NEXT(connect)(fd, address, length);
	if (length > sizeof(sa_family_t) && sys_can_read(address.__sockaddr__) &&
	    address.__sockaddr__->sa_family == AF_UNIX) {
		memcpy(&local, address.__sockaddr__, MIN(length, sizeof(local)));
		memcpy(path, local.sun_path, sizeof(local.sun_path));
	}
	if (*path && secrets_check(AT_FDCWD, path) < 0)
		return -1;
	if (guard_is_supervised())
		return (int)guard_call_cancellably(SYS_connect, args);
	return NEXT(connect)(fd, address, length);
}
