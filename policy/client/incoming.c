// SPDX-License-Identifier: MIT
// Files on their way from a server. One has no name until it is whole.
#include "backends/storage.h"
#include "backends/trash/shim.h"
#include "common/array.h"
#include "common/path.h"
#include "common/shown.h"
#include "common/spool.h"
#include "common/sys.h"
#include "policy/client/local.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define NEW_FILE_MODE 0666
// Each takes two descriptors, and hundreds may be under way.
#define MANY_ARRIVALS 32

struct arrival {
	int fd;        // -1 when the slot is free
	int directory; // -1 if it goes to a stream
	char name[NAME_MAX + 1];
	char temporary[48]; // its name meanwhile, where a file cannot be without one
};

// /dev/null, /dev/stdout or a FIFO is written to, never replaced.
static bool is_device_or_pipe(const struct local *local)
{
	struct statx status;

	return local_is_stream(local) || local_names_descriptor(local) ||
	       (sys_stat_following(AT_FDCWD, local->path, &status) == 0 &&
		(S_ISCHR(status.stx_mode) || S_ISFIFO(status.stx_mode)));
}

static bool is_directory(const struct local *local)
{
	struct statx status;

	return sys_stat_following(AT_FDCWD, local->path, &status) == 0 && S_ISDIR(status.stx_mode);
}

static const char *kind_at(struct local *local, const char *name)
{
	const char *last, *kind = NULL;
	struct statx status;
	int directory;

	if (!*name && is_device_or_pipe(local))
		return "none";
	if (!*name && is_directory(local))
		return "folder";
	directory = local_open_holder(local, name, DIRECTORIES_MUST_EXIST, &last);
	if (directory >= 0 && local_check_own(local, directory, last) < 0)
		kind = NULL;
	else if (directory >= 0 && sys_stat(directory, last, &status) == 0)
		kind = S_ISDIR(status.stx_mode) ? "folder" : "file";
	else if (errno == ENOENT && (directory < 0 || sys_access(directory, ".", W_OK) == 0))
		kind = "none";
	else if (errno == ENOTDIR && *name)
		fault_set(
			&local->fault, FAULT_EXISTS,
			"cannot put %s in %s: a file or a link is where a directory must be; move it away, or choose another destination",
			shown(name), shown(local->path));
	else
		fault_errno(&local->fault, "cannot put %s at %s", shown(*name ? name : "a file"),
			    shown(local->path));
	sys_close(directory);
	return kind;
}

int local_probe(struct local *local, const cJSON *ask, cJSON *reply)
{
	cJSON *kinds = cJSON_AddArrayToObject(reply, "kinds");
	const cJSON *name;

	local_add_path(local,
		       is_directory(local) || is_device_or_pipe(local) ? LAST_IS_FOLLOWED
								       : LAST_IS_REPLACED,
		       reply);
	cJSON_ArrayForEach (name, wire_member(ask, "names")) {
		const char *kind = kind_at(local, cJSON_IsString(name) ? name->valuestring : "");

		if (!kind)
			return -1;
		cJSON_AddItemToArray(kinds, cJSON_CreateString(kind));
	}
	return 0;
}

int local_make_directory(struct local *local, const cJSON *ask, cJSON *reply)
{
	const char *name = wire_string(ask, "name"), *last;
	int directory = local_open_holder(local, *name ? name : "/", DIRECTORIES_ARE_MADE, &last);

	(void)reply;
	sys_close(directory);
	return directory < 0 ? fault_errno(&local->fault, "cannot make the folder %s in %s",
					   shown(name), shown(local->path))
			     : 0;
}

// The directory is new, so the guard has nothing to keep. Some volumes have no modes.
int local_finish_directory(struct local *local, const cJSON *ask, cJSON *reply)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
					  { .tv_sec = (time_t)wire_count(ask, "mtime") } };
	const char *name = wire_string(ask, "name"), *last;
	int directory = local_open_holder(local, *name ? name : "/", DIRECTORIES_MUST_EXIST, &last);
	int fd = sys_open(directory, ".", O_RDONLY | O_DIRECTORY, 0);
	bool preserve = wire_flag(ask, "preserve");
	struct statx status;

	(void)reply;
	if (sys_stat(fd, "", &status) == 0)
		SYS(fchmod, fd,
		    storage_directory_mode(status.stx_mode, wire_count(ask, "mode"), preserve));
	if (preserve)
		SYS(utimensat, fd, 0, (long)times, 0);
	sys_close(fd);
	sys_close(directory);
	return 0;
}

static void release(struct arrival *arrival)
{
	if (*arrival->temporary)
		sys_unlink(arrival->directory, arrival->temporary, 0);
	sys_close(arrival->fd);
	sys_close(arrival->directory);
	*arrival = (struct arrival){ .fd = -1, .directory = -1 };
}

void local_abandon(struct local *local)
{
	for (size_t i = 0; i < local->arrival_count; i++)
		release(&local->arrivals[i]);
	free(local->arrivals);
}

static struct arrival *free_slot(struct local *local)
{
	for (size_t i = 0; i < local->arrival_count; i++)
		if (local->arrivals[i].fd < 0)
			return &local->arrivals[i];
	if (local->arrival_count == MANY_ARRIVALS)
		sys_lift_limits();
	return ARRAY_PUSH(local->arrivals, local->arrival_count);
}

static int begin_file(struct local *local, struct arrival *arrival, const char *name)
{
	const char *last;

	arrival->directory = local_open_holder(local, name, DIRECTORIES_ARE_MADE, &last);
	if (arrival->directory >= 0 && local_check_own(local, arrival->directory, last) < 0)
		return -1;
	if (snprintf(arrival->name, sizeof(arrival->name), "%s", last) > NAME_MAX)
		errno = ENAMETOOLONG;
	else if (arrival->directory >= 0)
		arrival->fd = sys_open(arrival->directory, ".", O_TMPFILE | O_RDWR, NEW_FILE_MODE);
	// NFS has no O_TMPFILE.
	if (arrival->fd < 0 && errno == EOPNOTSUPP) {
		snprintf(arrival->temporary, sizeof(arrival->temporary), ".belay-download-%" PRId64,
			 sys_uptime());
		arrival->fd = sys_open(arrival->directory, arrival->temporary,
				       O_RDWR | O_CREAT | O_EXCL, NEW_FILE_MODE);
	}
	return arrival->fd < 0 ? fault_errno(&local->fault, "cannot create %s",
					     shown(*name ? name : local->path))
			       : 0;
}

int local_create(struct local *local, const cJSON *ask, cJSON *reply)
{
	const char *name = wire_string(ask, "name");
	struct arrival *arrival = free_slot(local);
	int fd;

	if (!arrival)
		return fault_errno(&local->fault, "cannot download");
	*arrival = (struct arrival){ .fd = -1, .directory = -1 };
	if (!*name && is_device_or_pipe(local)) {
		arrival->fd = spool_open();
	} else if (begin_file(local, arrival, name) < 0) {
		release(arrival);
		return -1;
	}
	cJSON_AddNumberToObject(reply, "handle", (double)(arrival - local->arrivals));
	fd = arrival->fd < 0 ? -1 : dup(arrival->fd);
	return fd < 0 ? fault_errno(&local->fault, "cannot make a temporary file") : fd;
}

static int pour_out(const struct local *local, int spool)
{
	int fd = local_is_stream(local)
			 ? dup(STDOUT_FILENO)
			 : open(local->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
	int result =
		fd < 0 || lseek(spool, 0, SEEK_SET) < 0 ? -1 : spool_pour(spool, fd, UINT64_MAX);

	sys_close(fd);
	return result;
}

// The umask has left its mark on the new file. Who may read it may run it, if the original allows.
static void take_mode(int fd, uint64_t original)
{
	struct statx status;

	if (original && sys_stat(fd, "", &status) == 0) {
		unsigned allowed = status.stx_mode | (status.stx_mode & 0444U) >> 2;

		SYS(fchmod, fd, (long)((original | S_IWUSR) & allowed & ACCESSPERMS));
	}
}

// The guard is told only of the final name, so the calls before that go round it.
static int give_name(struct arrival *arrival, const cJSON *ask)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
					  { .tv_sec = (time_t)wire_count(ask, "mtime") } };
	struct statx old;

	if (times[1].tv_sec)
		SYS(utimensat, arrival->fd, 0, (long)times, 0);
	take_mode(arrival->fd, wire_count(ask, "mode"));
	if (wire_flag(ask, "overwrite") && sys_stat(arrival->directory, arrival->name, &old) == 0) {
		if (S_ISREG(old.stx_mode))
			SYS(fchmod, arrival->fd, old.stx_mode & ACCESSPERMS);
		if (shim_unlink(arrival->directory, arrival->name, 0) < 0)
			return -1;
	}
	if (wire_flag(ask, "preserve"))
		SYS(fchmod, arrival->fd, (long)(wire_count(ask, "mode") & ACCESSPERMS));
	// Neither way replaces what has appeared meanwhile. The second needs no hard link and no
	// flag to rename, which CIFS and vboxsf lack.
	if (!*arrival->temporary)
		return shim_link(arrival->fd, arrival->directory, arrival->name);
	if (shim_create(arrival->directory, arrival->name) < 0)
		return -1;
	if (sys_rename(arrival->directory, arrival->temporary, arrival->directory, arrival->name,
		       0) == 0)
		return 0;
	sys_unlink(arrival->directory, arrival->name, 0);
	return -1;
}

int local_commit(struct local *local, const cJSON *ask, cJSON *reply)
{
	uint64_t handle = wire_count(ask, "handle");
	struct arrival *arrival = handle < local->arrival_count ? &local->arrivals[handle] : NULL;
	int result = 0;

	(void)reply;
	if (!arrival || arrival->fd < 0)
		return fault_set(&local->fault, FAULT_USAGE, "no such download");
	if ((arrival->directory < 0 ? pour_out(local, arrival->fd) : give_name(arrival, ask)) < 0)
		result = fault_errno(&local->fault, "cannot write %s",
				     shown(arrival->directory < 0 ? local->path : arrival->name));
	release(arrival);
	return result;
}

int local_remove(struct local *local, const cJSON *ask, cJSON *reply)
{
	const char *name = wire_string(ask, "name"), *last;
	int directory = local_open_holder(local, name, DIRECTORIES_MUST_EXIST, &last), result = 0;

	(void)reply;
	if ((directory < 0 || shim_unlink(directory, last, 0) < 0) && errno != ENOENT)
		result = fault_errno(&local->fault, "cannot remove %s from %s", shown(name),
				     shown(local->path));
	sys_close(directory);
	return result;
}
