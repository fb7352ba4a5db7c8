// SPDX-License-Identifier: MIT
#include "common/in-child.h"

#include "common/sys.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define STACK_SIZE ((size_t)128 * 1024)
#define SPAWN_STACK_SIZE ((size_t)16 * 1024)

// libc's other name for clone. ThreadSanitizer takes a call by the usual one for a fork.
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

struct child_job {
	int (*job)(void *context);
	void *context;
	int result;
};

static int run_job(void *argument)
{
	struct child_job *task = argument;

	sys_lift_limits();
	task->result = task->job(task->context);
	return task->result;
}

int in_child(int (*job)(void *context), void *context)
{
	struct child_job task = { job, context, ECHILD };
	char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	sigset_t all, before;
	int child, status;

	if (stack == MAP_FAILED)
		return -1;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	child = __clone(run_job, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK, &task);
	if (child < 0)
		task.result = errno;
	// Valgrind turns this clone into a fork, after which only the status tells.
	else if (SYS(wait4, child, (long)&status, __WALL) == child && WIFEXITED(status))
		task.result = WEXITSTATUS(status);
	sigprocmask(SIG_SETMASK, &before, NULL);
	munmap(stack, STACK_SIZE);
	errno = task.result;
	return task.result ? -1 : 0;
}

struct launch {
	const char *program;
	const char *const *argv;
	const char *const *envp;
};

static int run_launch(void *argument)
{
	const struct launch *launch = argument;

	SYS(execve, (long)launch->program, (long)launch->argv, (long)launch->envp);
	return 127;
}

pid_t in_child_spawn(const char *program, const char *const argv[], const char *const envp[])
{
	_Alignas(max_align_t) char stack[SPAWN_STACK_SIZE];

	return __clone(run_launch, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD,
		       &(struct launch){ program, argv, envp });
}
