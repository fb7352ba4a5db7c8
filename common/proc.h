// SPDX-License-Identifier: MIT
// What /proc says of a process. No heap, no stdio and no locks.
#ifndef BELAY_PROC_H
#define BELAY_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct proc_status {
	pid_t pid, parent;
	int64_t start; // uptime, rounded down to 10 ms
	bool forked;   // it has run no program since its fork
	bool running;  // on a processor, waiting for one, or for a disk
	bool exited;   // a zombie with no thread left
};

#define PROC_PATH_SIZE 48
// "/proc/PID/NAME". A pid of 0 is the calling process.
const char *proc_path(char buffer[PROC_PATH_SIZE], pid_t pid, const char *name);

int proc_read_status(pid_t pid, struct proc_status *status);
// A zombie has.
bool proc_has_exited(pid_t pid);
// Whether every thread is asleep, and so past any system call that needs no waiting.
bool proc_is_idle(pid_t pid);
// 0 if there is no telling.
pid_t proc_parent(pid_t pid);
// The flags of a descriptor of the process whose directory is open as `proc`, or -1.
int proc_descriptor_flags(int proc, int fd);

#endif
