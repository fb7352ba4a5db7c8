// SPDX-License-Identifier: MIT
// syscall(), by which a program reaches the kernel without passing any other hook.
#include "backends/trash/keep/syscalls.h"
#include "common/installed.h"
#include "common/sys.h"
#include "preload/exec.h"
#include "preload/files.h"
#include "preload/next.h"

#include <stdarg.h>
#include <unistd.h>

#define ARGUMENTS 6

// The linker sends the library's own calls here, past every hook.
long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f);
long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	return NEXT(syscall)(number, a, b, c, d, e, f);
}

// A program that passes fewer than six arguments leaves the last to chance, and its stack is
// strewn with the marks of this library's earlier calls. So only belay's programs are believed.
static bool is_marked(const long args[ARGUMENTS])
{
	return (args[5] == SYS_MARK_KEPT || args[5] == SYS_MARK_KEEP) && installed_is_running();
}

HOOK long syscall(long number, ...)
{
	long args[ARGUMENTS];
	va_list rest;

	va_start(rest, number);
	for (size_t i = 0; i < ARGUMENTS; i++)
		args[i] = va_arg(rest, long);
	va_end(rest);

	if (!is_marked(args)) {
		if (number == SYS_execve || number == SYS_execveat)
			return exec_syscall(number, args);
		if (number == SYS_fcntl &&
		    files_before_fcntl((int)args[0], (int)args[1], args[2]) < 0)
			return -1;
		if (syscall_form_of(number))
			return files_syscall(number, args);
	}
	return NEXT(syscall)(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}
