// SPDX-License-Identifier: MIT
// A child has the kernel raise SIGSYS for each open, and the signal carries the address.
#include "cli/supervisor/libc-sites.h"

#include "common/macros.h"
#include "common/sys.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define NO_FILE "/dev/null/none"

static sigjmp_buf resume;
static struct libc_site *volatile next_site;

static void note_site(int number, siginfo_t *info, void *context)
{
	(void)number, (void)context;
	*next_site = (struct libc_site){ (uintptr_t)info->si_call_addr, info->si_errno != 0 };
	siglongjmp(resume, 1);
}

static void probe(struct libc_site *sites)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 4),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, HIGH_WORD(args[0])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP | 1), // for si_errno
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { COUNT_OF(code), code };
	const struct sigaction action = { .sa_sigaction = note_site, .sa_flags = SA_SIGINFO };
	void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
	// Past any preloaded fopen.
	FILE *(*libc_fopen)(const char *, const char *) = libc ? dlsym(libc, "fopen") : NULL;
	sigset_t trap;

	sigemptyset(&trap);
	sigaddset(&trap, SIGSYS);
	if (!libc_fopen || sigaction(SIGSYS, &action, NULL) < 0 ||
	    sigprocmask(SIG_UNBLOCK, &trap, NULL) < 0 ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) < 0)
		return;
	// With "c", fopen takes the route of libc's internal opens, which a program's open never
	// does.
	next_site = &sites[0];
	if (sigsetjmp(resume, 1) == 0)
		libc_fopen(NO_FILE, "rc");
	next_site = &sites[1];
	if (sigsetjmp(resume, 1) == 0)
		dlopen(NO_FILE, RTLD_LAZY);
}

void libc_sites_find(struct libc_site sites[LIBC_SITE_COUNT])
{
	const size_t size = LIBC_SITE_COUNT * sizeof(*sites);
	struct libc_site *shared =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child;

	memset(sites, 0, size);
	if (shared == MAP_FAILED)
		return;
	// A fork that sends no SIGCHLD, which the command would inherit as pending.
	child = (pid_t)SYS(clone, 0);
	if (child == 0) {
		probe(shared);
		SYS(exit_group, 0);
	}
	if (child > 0 && waitpid(child, NULL, (int)__WCLONE) == child)
		memcpy(sites, shared, size);
	munmap(shared, size);
}
