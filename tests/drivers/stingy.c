// SPDX-License-Identifier: MIT
// Usage: stingy WHAT COMMAND...
// WHAT is seccomp, process_vm_readv, pidfd_getfd, listener, rename_flags, links, tmpfile or
// netlink. Runs COMMAND as a container might: with that call refused, or with the one listener
// taken. With rename_flags, renameat2 takes no flags, as on NFS.
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static long number_of(const char *name)
{
	if (strcmp(name, "seccomp") == 0)
		return SYS_seccomp;
	if (strcmp(name, "process_vm_readv") == 0)
		return SYS_process_vm_readv;
	if (strcmp(name, "links") == 0)
		return SYS_linkat;
	if (strcmp(name, "tmpfile") == 0)
		return SYS_openat;
	if (strcmp(name, "rename_flags") == 0)
		return SYS_renameat2;
	if (strcmp(name, "netlink") == 0)
		return SYS_socket;
	return strcmp(name, "pidfd_getfd") == 0 ? SYS_pidfd_getfd : -1;
}

static long refuse(long number, int flags)
{
	// These three are refused only with certain bits in one argument.
	int is_rename = number == SYS_renameat2, is_open = number == SYS_openat,
	    is_socket = number == SYS_socket;
	unsigned argument = is_socket ? 0 : is_open ? 2 : 4;
	unsigned bits = is_socket ? AF_NETLINK : is_open ? O_TMPFILE & ~O_DIRECTORY : ~0U;
	unsigned error = is_open ? EOPNOTSUPP : EPERM;
	struct sock_filter program[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, args) + argument * sizeof(__u64)),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, bits, 0, is_rename || is_open || is_socket),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (is_rename ? EINVAL : error)),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	if (geteuid() != 0)
		prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
		       &(struct sock_fprog){ sizeof(program) / sizeof(*program), program });
}

int main(int argc, char **argv)
{
	int listens = argc > 2 && strcmp(argv[1], "listener") == 0;
	long result;

	if (argc < 3 || (!listens && number_of(argv[1]) < 0))
		return 2;
	result = refuse(number_of(argv[1]), listens ? SECCOMP_FILTER_FLAG_NEW_LISTENER : 0);
	if (result >= 0 && (!listens || fcntl((int)result, F_SETFD, 0) == 0))
		execvp(argv[2], argv + 2);
	perror("stingy");
	return 2;
}
