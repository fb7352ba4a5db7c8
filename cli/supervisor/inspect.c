// SPDX-License-Identifier: MIT
#include "cli/supervisor/inspect.h"

#include "common/sys.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#define SMALLEST_PAGE 4096
#define STATUS_SIZE 8192

int inspect_memory(pid_t tid, const void *address, void *bytes, size_t size)
{
	struct iovec local = { bytes, size }, remote = { (void *)address, size };
	ssize_t got = process_vm_readv(tid, &local, 1, &remote, 1, 0);

	if (got >= 0 && (size_t)got < size)
		errno = EFAULT;
	return (size_t)got == size ? 0 : -1;
}

int inspect_probe(pid_t pid, const void *address)
{
	char self[32], byte;

	// A /proc of another pid namespace would answer about strangers.
	if (sys_readlink(AT_FDCWD, "/proc/self", self, sizeof(self)) < 0 ||
	    strtol(self, NULL, 10) != getpid()) {
		errno = ESRCH;
		return -1;
	}
	return inspect_memory(pid, address, &byte, 1);
}

// Page by page, since the one after the path may not exist.
int inspect_path(pid_t tid, const char *address, char path[PATH_MAX])
{
	for (size_t done = 0, size; done < PATH_MAX; done += size) {
		uintptr_t next = (uintptr_t)address + done;

		size = SMALLEST_PAGE - next % SMALLEST_PAGE;
		size = size < PATH_MAX - done ? size : PATH_MAX - done;
		if (inspect_memory(tid, (const void *)next, path + done, size) < 0)
			return -1;
		if (memchr(path + done, '\0', size))
			return 0;
	}
	errno = ENAMETOOLONG;
	return -1;
}

// What follows `label` in a file of /proc, or NULL.
static char *find_field(char *text, const char *label)
{
	char *found = strstr(text, label);

	return found ? found + strlen(label) : NULL;
}

static int read_number(int proc, const char *file, const char *label, int base)
{
	char text[512];
	const char *field =
		sys_read_file(proc, file, text, sizeof(text)) < 0 ? NULL : find_field(text, label);

	return field ? (int)strtol(field, NULL, base) : -1;
}

pid_t inspect_process_id(int proc)
{
	return read_number(proc, "status", "\nTgid:", 10);
}

int inspect_descriptor(pid_t tid, int fd, struct descriptor_state *state)
{
	char path[64], text[512];
	const char *offset, *flags;

	snprintf(path, sizeof(path), "/proc/%d/fdinfo/%d", tid, fd);
	if (sys_read_file(AT_FDCWD, path, text, sizeof(text)) < 0)
		return -1;
	offset = find_field(text, "pos:");
	flags = find_field(text, "\nflags:");
	if (!offset || !flags)
		return -1;
	state->offset = strtoll(offset, NULL, 10);
	state->flags = (unsigned)strtoul(flags, NULL, 8);
	state->locked = find_field(text, "\nlock:");
	return 0;
}

// The fourth of the ids is the one that files are reached with.
static unsigned file_system_id(char *ids)
{
	for (int i = 0; i < 3; i++)
		strtoul(ids, &ids, 10);
	return (unsigned)strtoul(ids, NULL, 10);
}

int inspect_credentials(int proc, struct credentials *credentials)
{
	char status[STATUS_SIZE], *uids, *gids, *groups, *capabilities;
	size_t count = 0;

	if (sys_read_file(proc, "status", status, sizeof(status)) < 0)
		return -1;
	uids = find_field(status, "\nUid:");
	gids = find_field(status, "\nGid:");
	groups = find_field(status, "\nGroups:\t");
	capabilities = find_field(status, "\nCapEff:");
	if (!uids || !gids || !groups || !capabilities)
		return -1;
	credentials->uid = file_system_id(uids);
	credentials->gid = file_system_id(gids);
	credentials->capable = strtoull(capabilities, NULL, 16) != 0;
	for (; isdigit((unsigned char)*groups) && count < MOST_GROUPS; groups++)
		credentials->groups[count++] = (gid_t)strtoul(groups, &groups, 10);
	credentials->group_count = count;
	return count < MOST_GROUPS ? 0 : -1;
}
