// SPDX-License-Identifier: MIT
// The private route to the functions that our hooks stand in front of.
#ifndef BELAY_NEXT_H
#define BELAY_NEXT_H

#include "common/symbol.h"

#include <features.h>

// Marks a hook. Nothing else is exported.
#define HOOK __attribute__((visibility("default")))
// With 64-bit offsets everywhere, a large-file name is the same function.
#define HOOK_ALIAS(name, hook) HOOK extern __typeof__(name)(name) __attribute__((alias(#hook)))

// clang-format off
#if __GLIBC_PREREQ(2, 39)
#define NEXT_PIDFD_FUNCTIONS(X) X(pidfd_spawn) X(pidfd_spawnp)
#else
#define NEXT_PIDFD_FUNCTIONS(X)
#endif

#define NEXT_FUNCTIONS(X) \
	X(syscall) \
	X(openat) X(__openat_2) X(unlinkat) X(renameat2) X(mkdirat) X(fchmodat) \
	X(fcntl) X(lockf) X(close) X(fclose) \
	X(fopen) X(freopen) X(readdir) X(scandir) X(connect) \
	X(write) X(pwrite) X(writev) X(pwritev) X(fwrite) X(fwrite_unlocked) \
	X(copy_file_range) X(sendfile) X(posix_fallocate) X(mmap) \
	X(execve) X(execvpe) X(fexecve) \
	X(posix_spawn) X(posix_spawnp) NEXT_PIDFD_FUNCTIONS(X) X(system) X(popen) \
	X(shm_open) X(shm_unlink) X(sem_open) X(sem_unlink) \
	X(posix_openpt) X(openpty) X(forkpty) X(pthread_setname_np) X(tcsetattr)
// clang-format on

#define NEXT_ENUMERATOR(name) NEXT_##name,
enum next_function {
	NEXT_FUNCTIONS(NEXT_ENUMERATOR) NEXT_COUNT
};

// The next definition of a function. If there is none, a stand-in that fails with ENOSYS.
any_function next_find(enum next_function function);
#define NEXT(name) ((__typeof__(name) *)next_find(NEXT_##name))

// Each hook that keeps something calls this first: another library's constructor may run before
// ours.
void next_start(void);

#endif
