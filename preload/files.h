// SPDX-License-Identifier: MIT
// The guarded forms of the calls that change files. All of libc's names for them lead here.
#ifndef BELAY_FILES_H
#define BELAY_FILES_H

#include <sys/syscall.h>
#include <sys/types.h>

int files_open(int dirfd, const char *path, int flags, mode_t mode);
int files_mkdir(int dirfd, const char *path, mode_t mode);
int files_unlink(int dirfd, const char *path, int flags);
int files_rename(int dirfd, const char *path, int to_dirfd, const char *to, unsigned flags);

// Any of syscall_forms. Unlike those above, it passes no library that is preloaded after ours.
long files_syscall(long number, const long args[5]);
#define FILES_SYSCALL(name, ...) ((int)files_syscall(SYS_##name, (const long[5]){ __VA_ARGS__ }))

// Keeps what such an open would overwrite, without making it.
int files_keep_for_open(int dirfd, const char *path, int flags);
// Call before fcntl, which is not to be made on -1.
int files_before_fcntl(int fd, int command, long argument);
// Keeps the file if the descriptor appends, since its open then kept nothing.
int files_before_overwriting(int fd);

#endif
