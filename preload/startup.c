// SPDX-License-Identifier: MIT
// Agents run their commands in login shells. Other programs never get a copy, since they might save
// it in place of the real file.
#include "preload/startup.h"

#include "backends/trash/keep/secret-variables.h"
#include "common/macros.h"
#include "common/path.h"
#include "common/sys.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static bool is_shell(void)
{
	static const char shells[][8] = { "sh",   "ash", "bash", "dash", "ksh",
					  "mksh", "zsh", "fish", "csh",  "tcsh" };
	// A login shell's name starts with a dash.
	const char *name = program_invocation_short_name + (*program_invocation_short_name == '-');

	for (size_t i = 0; i < COUNT_OF(shells); i++)
		if (strcmp(name, shells[i]) == 0)
			return true;
	return false;
}

static bool substitute(int fd, const struct text *script)
{
	int copy = (int)SYS(memfd_create, (long)"belay", MFD_CLOEXEC);
	int flags = SYS(fcntl, fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0;
	bool done = copy >= 0 && sys_write_all(copy, script->bytes, script->length) == 0 &&
		    SYS(lseek, copy, 0, SEEK_SET) == 0 && SYS(dup3, copy, fd, flags) == fd;

	sys_close(copy);
	return done;
}

static bool serve_blanked(const struct settings *settings, int fd)
{
	char *bytes = mmap(NULL, SCRIPT_LIMIT, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	bool served = false;

	if (bytes != MAP_FAILED) {
		struct text script = text_over(bytes, SCRIPT_LIMIT);
		long length = SYS(pread64, fd, (long)bytes, SCRIPT_LIMIT - 1, 0);

		if (length >= 0 && (size_t)length < SCRIPT_LIMIT - 1) {
			script.length = (size_t)length;
			secret_variables_blank(settings->secret_variables, bytes);
			served = substitute(fd, &script);
		}
		munmap(bytes, SCRIPT_LIMIT);
	}
	return served;
}

static bool is_startup_file(const struct settings *settings, int fd)
{
	struct statx opened, listed;

	if (!*settings->startup_files || sys_stat(fd, "", &opened) < 0)
		return false;
	FOR_EACH_LISTED (path, settings->startup_files)
		if (sys_stat(AT_FDCWD, path, &listed) == 0 && sys_same_inode(&opened, &listed))
			return true;
	return false;
}

bool startup_serve(const struct settings *settings, int fd)
{
	int saved = errno;
	bool served = false;

	if (!settings->hides || !is_shell() || SYS(fcntl, fd, F_GETFL) & (O_ACCMODE | O_PATH))
		return false;
	if (is_startup_file(settings, fd))
		served = serve_blanked(settings, fd);
	errno = saved;
	return served;
}
