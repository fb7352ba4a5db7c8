// SPDX-License-Identifier: MIT
// Reads the memory and state of a thread that is blocked in a trapped call. `proc` is its directory
// in /proc.
#ifndef BELAY_INSPECT_H
#define BELAY_INSPECT_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#define MOST_GROUPS 512

// A thread's file system ids and groups.
struct credentials {
	uid_t uid;
	gid_t gid;
	bool capable; // it has capabilities, if only in a user namespace of its own
	size_t group_count;
	gid_t groups[MOST_GROUPS];
};

// Whether the memory and the /proc directory of a descendant are open to this process.
int inspect_probe(pid_t pid, const void *address);

// Both fail with EFAULT, or with EPERM if the thread is not dumpable.
int inspect_memory(pid_t tid, const void *address, void *bytes, size_t size);
int inspect_path(pid_t tid, const char *address, char path[PATH_MAX]);

struct descriptor_state {
	off_t offset;
	unsigned flags;
	bool locked;
};

// -1 if it cannot tell.
pid_t inspect_process_id(int proc);
int inspect_descriptor(pid_t tid, int fd, struct descriptor_state *state);
int inspect_credentials(int proc, struct credentials *credentials);

#endif
