// SPDX-License-Identifier: MIT
// The exec family: whatever is done to the environment, the next program is guarded too.
#include "preload/exec.h"

#include "backends/trash/keep/process.h"
#include "common/sys.h"
#include "preload/launch.h"
#include "preload/next.h"

#include <alloca.h>
#include <stdarg.h>
#include <unistd.h>

struct exec {
	enum {
		EXEC_PATH,
		EXEC_SEARCH,
		EXEC_FD,
		EXEC_AT
	} way;
	const char *path;
	char *const *argv;
	int fd;
	int flags;
	char *const *envp;
};

static int start_program(const char *path, char *const argv[], void *context)
{
	const struct exec *exec = context;

	switch (exec->way) {
	case EXEC_PATH:
		return NEXT(execve)(path, argv, exec->envp);
	case EXEC_SEARCH:
		return NEXT(execvpe)(path, argv, exec->envp);
	case EXEC_FD:
		return NEXT(fexecve)(exec->fd, argv, exec->envp);
	default:
		return (int)SYS(execveat, exec->fd, (long)path, (long)argv, (long)exec->envp,
				exec->flags);
	}
}

static int start(char *const envp[], void *context)
{
	struct exec *exec = context;

	exec->envp = envp;
	if (exec->way != EXEC_PATH && exec->way != EXEC_SEARCH)
		return start_program(exec->path, exec->argv, exec);
	return launch_redirect(exec->path, exec->way == EXEC_SEARCH, exec->argv, envp,
			       start_program, exec);
}

static int guarded(struct exec exec, char *const envp[])
{
	next_start();
	exec.envp = envp;
	if (envp && !sys_can_read(envp))
		return start_program(exec.path, exec.argv, &exec);
	return process_hand_over(envp, HANDOVER_LOCKS, start, &exec);
}

long exec_syscall(long number, const long args[6])
{
	// From its second argument on, execveat is execve.
	const long *rest = number == SYS_execveat ? args + 1 : args;
	struct exec exec = { EXEC_AT, (const char *)rest[0], (char *const *)rest[1],
			     .fd = AT_FDCWD };

	if (number == SYS_execveat) {
		exec.fd = (int)args[0];
		exec.flags = (int)args[4];
	}
	return guarded(exec, (char *const *)rest[2]);
}

HOOK int execve(const char *path, char *const argv[], char *const envp[])
{
	return guarded((struct exec){ EXEC_PATH, path, .argv = argv }, envp);
}

HOOK int execv(const char *path, char *const argv[])
{
	return guarded((struct exec){ EXEC_PATH, path, .argv = argv }, environ);
}

HOOK int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return guarded((struct exec){ EXEC_SEARCH, file, .argv = argv }, envp);
}

HOOK int execvp(const char *file, char *const argv[])
{
	return guarded((struct exec){ EXEC_SEARCH, file, .argv = argv }, environ);
}

HOOK int fexecve(int fd, char *const argv[], char *const envp[])
{
	return guarded((struct exec){ EXEC_FD, .argv = argv, .fd = fd }, envp);
}

HOOK int execveat(int dirfd, const char *path, char *const argv[], char *const envp[], int flags)
{
	return guarded((struct exec){ EXEC_AT, path, argv, dirfd, .flags = flags }, envp);
}

enum listed_environment {
	ENVIRONMENT_INHERITED,
	ENVIRONMENT_FOLLOWS
};

static int exec_listed(struct exec exec, const char *first, va_list rest,
		       enum listed_environment environment)
{
	size_t count = 1;
	const char **argv;
	va_list counted;

	va_copy(counted, rest);
	for (const char *word = first; word; word = va_arg(counted, const char *))
		count++;
	va_end(counted);
	argv = alloca(count * sizeof(*argv));
	argv[0] = first;
	for (size_t i = 1; i < count; i++)
		argv[i] = va_arg(rest, const char *);
	exec.argv = (char *const *)argv;
	return guarded(exec,
		       environment == ENVIRONMENT_FOLLOWS ? va_arg(rest, char *const *) : environ);
}

HOOK int execl(const char *path, const char *first, ...)
{
	va_list rest;
	int result;

	va_start(rest, first);
	result = exec_listed((struct exec){ EXEC_PATH, .path = path }, first, rest,
			     ENVIRONMENT_INHERITED);
	va_end(rest);
	return result;
}

HOOK int execlp(const char *file, const char *first, ...)
{
	va_list rest;
	int result;

	va_start(rest, first);
	result = exec_listed((struct exec){ EXEC_SEARCH, .path = file }, first, rest,
			     ENVIRONMENT_INHERITED);
	va_end(rest);
	return result;
}

HOOK int execle(const char *path, const char *first, ...)
{
	va_list rest;
	int result;

	va_start(rest, first);
	result = exec_listed((struct exec){ EXEC_PATH, .path = path }, first, rest,
			     ENVIRONMENT_FOLLOWS);
	va_end(rest);
	return result;
}
