// SPDX-License-Identifier: MIT
#include "cli/run/holders.h"

#include "common/array.h"
#include "common/hash.h"
#include "common/map.h"
#include "common/proc.h"
#include "common/sys.h"
#include "common/text.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FEW_DESCRIPTORS 64
// Too short for the pids to come full circle unseen.
#define LISTING_LIFETIME NS_PER_SECOND
#define MOST_PROBES 1024

struct sighting {
	pid_t pid;
	int64_t first; // uptime
};

static struct {
	struct map first_seen; // by process
	struct sighting *recent;
	size_t recent_count;
	int64_t listed_at;
	uint64_t last_pids[2]; // the newest pid at the last update, and at the one before
	// Since the last refresh:
	bool listed;
	int64_t covered; // all that were first seen after this have been scanned
	struct map scanned, files;
	int64_t effort;
} known;

struct fd_scan {
	pid_t pid;
	int directory;
	size_t count;
};

static uint64_t file_key(uint64_t device, uint64_t inode)
{
	return hash_number(hash_number(HASH_START, device), inode);
}

static void add_holder(uint64_t key, pid_t pid, int fd)
{
	if (!map_get(&known.files, key))
		map_set(&known.files, key, (uint64_t)pid << 32 | (uint32_t)fd);
}

// A dead server must not hang the look.
static int stat_descriptor(int directory, const char *name, struct statx *file)
{
	return (int)SYS(statx, directory, (long)name, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO,
			(long)file);
}

static int add_descriptor(const char *name, uint64_t inode, void *context)
{
	struct fd_scan *scan = context;
	struct statx link, file;

	(void)inode;
	scan->count++;
	// The link's own mode says how the file was opened.
	if (stat_descriptor(scan->directory, name, &file) == 0 && S_ISREG(file.stx_mode) &&
	    sys_stat(scan->directory, name, &link) == 0 && link.stx_mode & S_IWUSR)
		add_holder(file_key(sys_device(&file), file.stx_ino), scan->pid,
			   (int)strtol(name, NULL, 10));
	return 0;
}

// Linkers write their output through a mapping, and close the descriptor first.
static void add_mappings(pid_t pid)
{
	char path[PROC_PATH_SIZE], *line = NULL, *at;
	FILE *maps = fopen(proc_path(path, pid, "maps"), "re");
	size_t size = 0;

	while (maps && getline(&line, &size, maps) > 0) {
		uint64_t major, minor;

		at = strchr(line, ' ');
		if (!at || strncmp(at, " rw-s ", 6) != 0 || !(at = strchr(at + 6, ' ')))
			continue;
		major = strtoull(at, &at, 16);
		minor = strtoull(at + 1, &at, 16);
		add_holder(file_key(major << 32 | minor, strtoull(at, NULL, 10)), pid, -1);
	}
	free(line);
	if (maps)
		(void)fclose(maps);
}

// Returns whether it had not been scanned yet.
static bool scan_process(pid_t pid)
{
	char path[PROC_PATH_SIZE], buffer[8192];
	struct fd_scan scan = { .pid = pid };

	if (pid <= 0 || map_get(&known.scanned, (uint64_t)pid))
		return false;
	map_set(&known.scanned, (uint64_t)pid, 1);
	scan.directory = sys_open(AT_FDCWD, proc_path(path, pid, "fd"), O_RDONLY | O_DIRECTORY, 0);
	if (scan.directory >= 0)
		sys_list(scan.directory, buffer, sizeof(buffer), add_descriptor, &scan);
	// A shell moves a descriptor right after the open, and one listing may miss it at both
	// places.
	if (scan.count > 0 && scan.count <= FEW_DESCRIPTORS &&
	    lseek(scan.directory, 0, SEEK_SET) == 0)
		sys_list(scan.directory, buffer, sizeof(buffer), add_descriptor, &scan);
	sys_close(scan.directory);
	return scan.directory >= 0;
}

struct proc_scan {
	struct map previous;
	int64_t now;
	pid_t older_than; // those up to this pid are older than the run
};

static void add_sighting(uint64_t key, pid_t pid, int64_t first)
{
	struct sighting *sighting = first > 1 ? ARRAY_PUSH(known.recent, known.recent_count) : NULL;

	map_set(&known.first_seen, key, (uint64_t)first);
	if (sighting)
		*sighting = (struct sighting){ pid, first };
}

static int add_process(const char *name, uint64_t inode, void *context)
{
	const struct proc_scan *scan = context;
	pid_t pid = (pid_t)strtol(name, NULL, 10);
	// A reused pid has a new inode.
	uint64_t key = file_key((uint64_t)pid, inode), first = map_get(&scan->previous, key);

	if (!isdigit((unsigned char)*name))
		return 0;
	if (!first)
		first = pid <= scan->older_than ? 1 : (uint64_t)scan->now;
	add_sighting(key, pid, (int64_t)first);
	return 0;
}

static void list_processes(pid_t older_than)
{
	struct proc_scan scan = { known.first_seen, sys_uptime(), older_than };
	int proc = sys_open(AT_FDCWD, "/proc", O_RDONLY | O_DIRECTORY, 0);
	char buffer[16384];

	known.first_seen = (struct map){ 0 };
	known.recent_count = 0;
	known.listed_at = scan.now;
	sys_list(proc, buffer, sizeof(buffer), add_process, &scan);
	sys_close(proc);
	map_clear(&scan.previous);
}

// The signal finds no thread but a process's first, and none of another user's.
static void probe_processes(pid_t after, pid_t last)
{
	int64_t now = sys_uptime();

	for (pid_t pid = after + 1; pid <= last; pid++) {
		uint64_t key = file_key((uint64_t)pid, 0);

		if (!map_get(&known.first_seen, key) && tgkill(pid, pid, 0) == 0)
			add_sighting(key, pid, now);
	}
}

static bool can_probe_up_to(uint64_t newest)
{
	const uint64_t *last = known.last_pids;

	if (!last[1] || last[0] < last[1] || newest < last[0] || newest - last[1] > MOST_PROBES)
		return false;
	return newest == last[1] || sys_uptime() - known.listed_at < LISTING_LIFETIME;
}

// A listing of /proc costs more the busier the machine is, so between listings only the new pids
// are tried. A process gets its pid a moment before it can be found, so each is tried twice.
static void update_processes(void)
{
	char line[32] = "";
	uint64_t newest = 0;

	sys_read_file(AT_FDCWD, "/proc/sys/kernel/ns_last_pid", line, sizeof(line));
	text_scan_number(line, 10, &newest);
	if (can_probe_up_to(newest))
		probe_processes((pid_t)known.last_pids[1], (pid_t)newest);
	else
		list_processes(0);
	known.last_pids[1] = known.last_pids[0];
	known.last_pids[0] = newest;
	known.listed = true;
}

void holders_start(void)
{
	list_processes(getpid());
}

void holders_refresh(void)
{
	known.listed = false;
	known.covered = INT64_MAX;
	known.effort = 0;
	map_clear(&known.scanned);
	map_clear(&known.files);
}

void holders_search(pid_t opener, int64_t since)
{
	int64_t start = sys_uptime();

	if (scan_process(opener)) {
		add_mappings(opener);
		// It may have forked since the last listing, and closed its own copy.
		known.listed = false;
		known.covered = INT64_MAX;
	}
	if (since < known.covered) {
		if (!known.listed)
			update_processes();
		for (size_t i = 0; i < known.recent_count; i++)
			if (known.recent[i].first >= since)
				scan_process(known.recent[i].pid);
		known.covered = since;
	}
	known.effort += sys_uptime() - start;
}

struct holder holders_of(const struct statx *file)
{
	uint64_t found = map_get(&known.files, file_key(sys_device(file), file->stx_ino));

	return (struct holder){ (pid_t)(found >> 32), (int)(uint32_t)found };
}

struct holder holders_find(const struct statx *file, pid_t opener, int64_t since)
{
	holders_search(opener, INT64_MAX);
	if (!holders_of(file).pid)
		holders_search(opener, since);
	return holders_of(file);
}

int64_t holders_effort(void)
{
	return known.effort;
}

bool holder_holds(struct holder holder, const struct statx *file)
{
	char path[PROC_PATH_SIZE];
	struct statx open;

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", (int)holder.pid, holder.fd);
	return stat_descriptor(AT_FDCWD, path, &open) == 0 && sys_same_inode(&open, file);
}
