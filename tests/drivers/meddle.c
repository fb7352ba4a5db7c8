// SPDX-License-Identifier: MIT
// Usage: meddle N SCRIPT COMMAND...
// Runs COMMAND, and holds it at each of its first N copies, after it has sized the source and
// before it has read a byte, while the shell runs SCRIPT. Fails if COMMAND does, or makes no copy.
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_about_to_copy(pid_t pid)
{
	struct __ptrace_syscall_info call = { 0 };

	return ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(call), &call) > 0 &&
	       call.op == PTRACE_SYSCALL_INFO_ENTRY && call.entry.nr == SYS_lseek &&
	       call.entry.args[1] == 0 && call.entry.args[2] == SEEK_DATA;
}

int main(int argc, char **argv)
{
	pid_t command = argc > 3 ? fork() : -1;
	long wanted = argc > 3 ? strtol(argv[1], NULL, 10) : 0, done = 0;
	int status = -1;

	if (command == 0 && ptrace(PTRACE_TRACEME, 0, 0L, 0L) == 0)
		execvp(argv[3], argv + 3);
	if (command <= 0) {
		fputs("meddle: cannot trace; usage: meddle N SCRIPT COMMAND...\n", stderr);
		return EXIT_FAILURE;
	}
	while (waitpid(command, &status, 0) > 0 && WIFSTOPPED(status)) {
		ptrace(PTRACE_SETOPTIONS, command, 0L,
		       (long)(PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD));
		if (done < wanted && is_about_to_copy(command)) {
			if (system(argv[2]) != 0) // NOLINT(cert-env33-c)
				return EXIT_FAILURE;
			done++;
		}
		ptrace(PTRACE_SYSCALL, command, 0L, 0L);
	}
	if (done == 0)
		fputs("meddle: the command made no copy\n", stderr);
	return done > 0 && status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
