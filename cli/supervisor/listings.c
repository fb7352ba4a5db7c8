// SPDX-License-Identifier: MIT
// The supervisor reads the directory through a descriptor of its own, and then puts that in place
// of the caller's, so that the offset moves on. Containers forbid borrowing the caller's.
#include "cli/supervisor/listings.h"

#include "backends/trash/keep/store.h"
#include "cli/supervisor/inspect.h"
#include "common/path.h"
#include "common/sys.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

#define BUFFER_SIZE 32768

bool listings_need_filtering(const struct settings *settings)
{
	const char *project = settings->project;
	char parent[PATH_MAX + sizeof("/..")], home[PATH_MAX];
	struct statx here, above, store;

	snprintf(parent, sizeof(parent), "%s/..", project);
	if (path_stat(project, &here) < 0 || path_stat(parent, &above) < 0 ||
	    sys_access(AT_FDCWD, project, W_OK) < 0 ||
	    (sys_same_mount(&here, &above) && sys_access(AT_FDCWD, parent, W_OK) == 0))
		return false;
	// The home store serves its own mount, and may not exist yet.
	snprintf(home, sizeof(home), "%s", settings->root);
	while (path_stat(home, &store) < 0) {
		*strrchr(home, '/') = '\0';
		if (!*home)
			return true;
	}
	return !sys_same_mount(&here, &store);
}

// Returns the length that is left.
static size_t drop_stores(char *entries, size_t length)
{
	for (size_t at = 0; at < length;) {
		const struct dirent64 *entry = (const void *)(entries + at);
		size_t size = entry->d_reclen;

		if (store_is_volume_name(entry->d_name)) {
			length -= size;
			memmove(entries + at, entries + at + size, length - at);
		} else {
			at += size;
		}
	}
	return length;
}

// Fills the caller's buffer from `directory`. Returns the length, or -1.
static ssize_t copy_entries(int directory, const struct seccomp_notif *request)
{
	_Alignas(struct dirent64) char entries[BUFFER_SIZE];
	struct iovec local = { entries, 0 }, remote = { (void *)request->data.args[1], 0 };
	ssize_t got;

	do {
		got = SYS(getdents64, directory, (long)entries,
			  MIN((unsigned)request->data.args[2], BUFFER_SIZE));
		if (got <= 0)
			return got;
		local.iov_len = remote.iov_len = drop_stores(entries, (size_t)got);
	} while (local.iov_len == 0);
	got = process_vm_writev((pid_t)request->pid, &local, 1, &remote, 1, 0);
	return (size_t)got == local.iov_len ? got : -1;
}

// Returns the call's result, or -1 to leave the call to the kernel.
static ssize_t list_for_caller(int listener, const struct seccomp_notif *request)
{
	struct seccomp_notif_addfd swap = { request->id, SECCOMP_ADDFD_FLAG_SETFD,
					    .newfd = (uint32_t)request->data.args[0] };
	char path[64 + BLOB_PATH_SIZE], name[BLOB_PATH_SIZE];
	struct descriptor_state state;
	ssize_t length = -1;
	int directory;

	snprintf(path, sizeof(path), "/proc/%u/fd/%u/%s", request->pid, swap.newfd,
		 store_volume_name(name));
	// Replacing a descriptor would drop its lock.
	if (sys_access(AT_FDCWD, path, F_OK) < 0 ||
	    inspect_descriptor((pid_t)request->pid, (int)swap.newfd, &state) < 0 || state.locked ||
	    state.flags & O_PATH)
		return -1;
	path[path_dir_length(path)] = '\0';
	directory = sys_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, 0);
	if (directory >= 0 && lseek(directory, state.offset, SEEK_SET) >= 0 &&
	    ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->id) == 0)
		length = copy_entries(directory, request);
	swap.srcfd = (uint32_t)directory;
	swap.newfd_flags = state.flags & O_CLOEXEC;
	if (length >= 0 && ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &swap) < 0)
		length = -1;
	sys_close(directory);
	return length;
}

void listings_answer(int listener, const struct seccomp_notif *request)
{
	struct seccomp_notif_resp response = { .id = request->id };
	ssize_t length = list_for_caller(listener, request);

	if (length >= 0)
		response.val = length;
	else
		response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}
