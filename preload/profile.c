// SPDX-License-Identifier: MIT
#include "preload/profile.h"

#include "backends/trash/keep/process.h"
#include "common/path.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define SCRIPT_SIZE ((size_t)32 * SETTINGS_SIZE)

static enum {
	STAGE_UNKNOWN,
	STAGE_SHELL,   // it has not opened the system's profile
	STAGE_STARTUP, // it is a login shell, and is reading its start-up files
	STAGE_OVER,
} stage;

// A script that reads /etc/profile itself is none.
static bool is_login_shell(void)
{
	char arguments[256];
	ssize_t length =
		sys_read_file(AT_FDCWD, "/proc/self/cmdline", arguments, sizeof(arguments));
	bool login = length > 0 && *arguments == '-';

	for (char *word = arguments; length > 0 && word < arguments + length;
	     word += strlen(word) + 1) {
		if (strcmp(word, "--noprofile") == 0)
			return false;
		login |= strcmp(word, "--login") == 0 || strcmp(word, "login") == 0 ||
			 (word[0] == '-' && word[1] != '-' && strchr(word, 'l'));
	}
	return login;
}

// bash reads the first of its three that exists. The last is tried even if it does not.
static bool is_last_file(const char *path)
{
	const char *name = path_name(path);

	if (strcmp(name, ".bash_profile") == 0 || strcmp(name, ".bash_login") == 0)
		return sys_access(AT_FDCWD, path, F_OK) == 0;
	return strcmp(name,
		      strstr(program_invocation_short_name, "zsh") ? ".zlogin" : ".profile") == 0;
}

static void write_script(struct text *out, const struct settings *settings, const char *path)
{
	char *directory = out->bytes + out->size;

	*(char *)mempcpy(directory, settings->program, path_dir_length(settings->program)) = '\0';
	if (sys_access(AT_FDCWD, path, F_OK) == 0) {
		text_add(out, ". ");
		text_add_quoted(out, path);
	}
	text_add(out, "\ncase $PATH: in ");
	text_add_quoted(out, settings->shims);
	text_add(out, ":*) ;; *) PATH=");
	text_add_quoted(out, settings->shims);
	text_add(out, "${PATH:+:$PATH} ;; esac\ncase :$PATH: in *:");
	text_add_quoted(out, directory);
	text_add(out, ":*) ;; *) PATH=$PATH:");
	text_add_quoted(out, directory);
	text_add(out, " ;; esac\nexport PATH\n");
}

static int open_script(const struct settings *settings, const char *path, int flags)
{
	char *space =
		mmap(NULL, SCRIPT_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct text script;
	int fd;

	if (space == MAP_FAILED)
		return -1;
	script = text_over(space, SCRIPT_SIZE - SETTINGS_SIZE);
	write_script(&script, settings, path);
	fd = (int)SYS(memfd_create, (long)"profile", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
	if (fd >= 0 && SYS(pwrite64, fd, (long)space, (long)script.length) != (long)script.length) {
		sys_close(fd);
		fd = -1;
	}
	munmap(space, SCRIPT_SIZE);
	return fd;
}

int profile_open(const char *path, int flags)
{
	const struct settings *settings = process_settings();
	int saved = errno, fd = -1;

	if (stage == STAGE_OVER || !settings)
		return -1;
	if (stage == STAGE_UNKNOWN) {
		bool is_shell = program_find(program_invocation_short_name)->kind == PROGRAM_SHELL;

		stage = is_shell ? STAGE_SHELL : STAGE_OVER;
	}
	if (stage == STAGE_SHELL &&
	    (strcmp(path, "/etc/profile") == 0 || text_ends_with(path, "/zprofile"))) {
		stage = is_login_shell() ? STAGE_STARTUP : STAGE_OVER;
	} else if (stage == STAGE_STARTUP && is_last_file(path)) {
		stage = STAGE_OVER;
		fd = open_script(settings, path, flags);
	}
	errno = saved;
	return fd;
}
