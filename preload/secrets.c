// SPDX-License-Identifier: MIT
#include "preload/secrets.h"

#include "backends/trash/keep/process.h"
#include "common/installed.h"
#include "common/sys.h"
#include "preload/next.h"

#include <errno.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static bool is_secret(const char *secrets, const struct statx *status)
{
	struct statx secret;

	// Each is looked at afresh, since an editor replaces a file that it saves.
	FOR_EACH_LISTED (path, secrets)
		if (sys_stat(AT_FDCWD, path, &secret) == 0 && sys_same_inode(&secret, status))
			return true;
	return false;
}

// In a shell guarded by `belay env` the gate is a child of the caller, and libssh2 goes through
// libc. Not inlined, so that an ordinary open does not pay for its stack.
__attribute__((noinline)) static bool is_gate(void)
{
	char program[PATH_MAX];

	return installed_is_running() &&
	       sys_readlink(AT_FDCWD, "/proc/self/exe", program, sizeof(program)) >= 0 &&
	       text_ends_with(program, "/belay-gate");
}

// NULL without remotes: there is nothing to hide then, and a read costs nothing extra.
static const char *secrets_of_run(void)
{
	const struct settings *settings;

	next_start();
	settings = process_settings();
	return settings && *settings->secrets ? settings->secrets : NULL;
}

int secrets_check(int dirfd, const char *path)
{
	static const char line[] =
		"belay: refused to open a credentials file: the s3, fds, ftp, ssh and scp commands use the keys for you\n";
	static atomic_flag told = ATOMIC_FLAG_INIT;
	const char *secrets = secrets_of_run();
	struct statx status;
	int saved = errno;
	bool refused;

	refused = secrets && sys_stat_following(dirfd, path, &status) == 0 &&
		  (S_ISREG(status.stx_mode) || S_ISSOCK(status.stx_mode)) &&
		  is_secret(secrets, &status) && !is_gate();
	if (refused && !atomic_flag_test_and_set(&told) && process_has_stderr())
		sys_write_all(STDERR_FILENO, line, sizeof(line) - 1);
	errno = refused ? EACCES : saved;
	return refused ? -1 : 0;
}

// An SSH agent signs for whoever reaches its socket.
HOOK int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length)
{
	struct sockaddr_un local = { 0 };
	char path[sizeof(local.sun_path) + 1] = "";

	if (secrets_of_run() && sys_can_read((const char *)address.__sockaddr__))
		memcpy(&local, address.__sockaddr__, MIN(length, sizeof(local)));
	if (local.sun_family == AF_UNIX)
		memcpy(path, local.sun_path, sizeof(local.sun_path));
	if (*path && secrets_check(AT_FDCWD, path) < 0)
		return -1;
	return NEXT(connect)(fd, address, length);
}
