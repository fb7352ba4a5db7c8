// SPDX-License-Identifier: MIT
// posix_spawn, system and popen, whose opens and execs happen inside libc, out of any hook's reach.
#include "backends/trash/keep/guard.h"
#include "backends/trash/keep/process.h"
#include "common/sys.h"
#include "preload/files.h"
#include "preload/launch.h"
#include "preload/next.h"
#include "preload/secrets.h"

#include <spawn.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

// glibc offers no way to read a list of file actions back. This is the layout in its
// posix/spawn_int.h, to which later versions have only added kinds; a test holds us to it.
struct action {
	enum {
		ACTION_CLOSE,
		ACTION_DUP2,
		ACTION_OPEN,
		ACTION_CHDIR,
		ACTION_FCHDIR
	} kind;
	union {
		struct {
			int fd;
			int new_fd;
		} dup2;
		struct {
			int fd;
			const char *path;
			int flags;
			mode_t mode;
		} open;
		const char *chdir_path;
		int fchdir_fd;
	};
};

struct spawn {
	__typeof__(&posix_spawn) function;
	pid_t *pid;
	const char *path;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
	char *const *argv;
	bool searches;
	char *const *envp;
};

// Opens the directory that the child's `fd` will be after the first `count` actions. AT_FDCWD
// stands for its working directory, and is returned if that is still ours.
static int open_childs_folder(const struct action *actions, int count, int fd)
{
	const char *path = NULL;
	int base;

	while (!path && count-- > 0) {
		const struct action *action = &actions[count];

		if (action->kind == ACTION_OPEN && action->open.fd == fd)
			path = action->open.path;
		else if (action->kind == ACTION_DUP2 && action->dup2.new_fd == fd)
			fd = action->dup2.fd;
		else if (action->kind == ACTION_CHDIR && fd == AT_FDCWD)
			path = action->chdir_path;
		else if (action->kind == ACTION_FCHDIR && fd == AT_FDCWD)
			fd = action->fchdir_fd;
	}
	if (!path)
		return fd == AT_FDCWD ? fd : sys_open(fd, ".", O_PATH, 0);
	base = open_childs_folder(actions, count, AT_FDCWD);
	fd = base == -1 ? -1 : sys_open(base, path, O_PATH, 0);
	sys_close(base);
	return fd;
}

static int guard_actions(const struct action *actions, int count)
{
	// The supervisor sees the child's writes itself, if it may read the child.
	bool keeps = !(guard_is_supervised() && prctl(PR_GET_DUMPABLE) == 1);

	for (int i = 0; i < count; i++) {
		int cwd, result;

		if (actions[i].kind != ACTION_OPEN)
			continue;
		cwd = open_childs_folder(actions, i, AT_FDCWD);
		if (cwd == -1)
			return call_cannot_reach(errno) ? 0 : -1;
		result = secrets_check(cwd, actions[i].open.path);
		if (result == 0 && keeps)
			result = files_keep_for_open(cwd, actions[i].open.path,
						     actions[i].open.flags);
		sys_close(cwd);
		if (result < 0)
			return -1;
	}
	return 0;
}

static int start_program(const char *path, char *const argv[], void *context)
{
	const struct spawn *spawn = context;

	return spawn->function(spawn->pid, path, spawn->actions, spawn->attributes, argv,
			       spawn->envp);
}

static int start_spawned(char *const envp[], void *context)
{
	struct spawn *spawn = context;

	spawn->envp = envp;
	return launch_redirect(spawn->path, spawn->searches, spawn->argv, envp, start_program,
			       spawn);
}

static int guarded(struct spawn spawn, char *const envp[])
{
	const posix_spawn_file_actions_t *list = spawn.actions;
	int saved = errno;

	next_start();
	if (list && guard_actions((const struct action *)list->__actions, list->__used) < 0)
		return errno;
	errno = saved;
	spawn.envp = envp;
	if (envp && !sys_can_read(envp))
		return start_program(spawn.path, spawn.argv, &spawn);
	return process_hand_over(envp, HANDOVER_RUN, start_spawned, &spawn);
}

HOOK int posix_spawn(pid_t *restrict pid, const char *restrict path,
		     const posix_spawn_file_actions_t *restrict actions,
		     const posix_spawnattr_t *restrict attributes, char *const argv[restrict],
		     char *const envp[restrict])
{
	return guarded(
		(struct spawn){ NEXT(posix_spawn), pid, path, actions, attributes, .argv = argv },
		envp);
}

HOOK int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
		      const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
	return guarded((struct spawn){ NEXT(posix_spawnp), pid, file, actions, attributes, argv,
				       .searches = true },
		       envp);
}

#if __GLIBC_PREREQ(2, 39)
HOOK int pidfd_spawn(int *restrict pidfd, const char *restrict path,
		     const posix_spawn_file_actions_t *restrict actions,
		     const posix_spawnattr_t *restrict attributes, char *const argv[restrict],
		     char *const envp[restrict])
{
	return guarded(
		(struct spawn){ NEXT(pidfd_spawn), pidfd, path, actions, attributes, .argv = argv },
		envp);
}

HOOK int pidfd_spawnp(int *restrict pidfd, const char *restrict file,
		      const posix_spawn_file_actions_t *restrict actions,
		      const posix_spawnattr_t *restrict attributes, char *const argv[restrict],
		      char *const envp[restrict])
{
	return guarded((struct spawn){ NEXT(pidfd_spawnp), pidfd, file, actions, attributes, argv,
				       .searches = true },
		       envp);
}
#endif

// A command for the shell that system and popen start with `environ` as it is.
struct script {
	const char *command;
	char *guarded; // NULL if the command will do
};

static bool is_inherited(const char *assignment)
{
	for (char **variable = environ; variable && *variable; variable++)
		if (strcmp(*variable, assignment) == 0)
			return true;
	return false;
}

// Has that shell set what `environ` lacks and start another, which then loads this library.
static int write_script(char *const envp[], void *context)
{
	struct script *script = context;
	size_t size = 0, count = 0;
	struct text out;

	// The guard's variables are the last three, after PATH if that is the guard's.
	while (envp[count])
		count++;
	if (count > 3)
		envp += count - 3 - text_starts_with(envp[count - 4], "PATH=");
	for (char *const *variable = envp; *variable; variable++)
		size += is_inherited(*variable) ? 0 : 4 * strlen(*variable) + 3;
	if (size == 0)
		return 0;
	size += 4 * strlen(script->command) + 64;
	script->guarded = malloc(size);
	if (!script->guarded)
		return -1;
	out = text_over(script->guarded, size);
	text_add(&out, "export");
	for (; *envp; envp++) {
		if (is_inherited(*envp))
			continue;
		text_add_char(&out, ' ');
		text_add_quoted(&out, *envp);
	}
	text_add(&out, "; exec /bin/sh -c ");
	text_add_quoted(&out, script->command);
	text_add(&out, " sh");
	return 0;
}

static int guard_script(struct script *script)
{
	next_start();
	return script->command ? process_hand_over(environ, HANDOVER_RUN, write_script, script) : 0;
}

HOOK int system(const char *command)
{
	struct script script = { command, NULL };
	int status = guard_script(&script) < 0
			     ? -1
			     : NEXT(system)(script.guarded ? script.guarded : command);

	free(script.guarded);
	return status;
}

HOOK FILE *popen(const char *command, const char *mode)
{
	struct script script = { command, NULL };
	FILE *stream = guard_script(&script) < 0
			       ? NULL
			       : NEXT(popen)(script.guarded ? script.guarded : command, mode);

	free(script.guarded);
	return stream;
}
