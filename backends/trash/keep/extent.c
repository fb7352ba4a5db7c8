// SPDX-License-Identifier: MIT
#include "backends/trash/keep/extent.h"

#include "backends/trash/keep/journal.h"
#include "common/macros.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/statfs.h>
#include <unistd.h>

// This many entries within one lifetime pay for a mapping.
#define BURST 16
#define SMALLEST ((size_t)4096)
#define LARGEST ((size_t)32 * 1024)
#define LEAST_ROOM ((uint64_t)64 << 20)
#define MARKER_SIZE 32
#define PATIENCE 4096

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static struct {
	atomic_flag busy; // guards all but the next two
	atomic_bool is_open, is_abandoned;
	uint64_t op;
	pid_t owner;
	uint64_t unfit_op; // whose journal cannot be mapped
	int64_t deadline;  // of the extent, or of the count
	unsigned count;
	char *mapping, *marker, *at, *end;
	size_t size;
} extent;

// The holder may be the code that this signal handler has interrupted, so the wait is short.
static bool lock(void)
{
	for (int i = 0; i < PATIENCE; i++)
		if (!atomic_flag_test_and_set(&extent.busy))
			return true;
	return false;
}

// The mapping is not touched after its deadline. By then its pages may have been written back or
// cut off, and a fault that the volume cannot serve would kill the program.
static bool is_current(void)
{
	return sys_uptime() < extent.deadline;
}

static void close_extent(void)
{
	if (!extent.is_open)
		return;
	// A forked child has its parent's mapping, and must leave the marker alone.
	if (is_current() && extent.owner == SYS(getpid, 0)) {
		atomic_thread_fence(memory_order_release);
		memset(extent.marker, ' ', strcspn(extent.marker, "\n"));
	}
	SYS(munmap, (long)extent.mapping, extent.end + 1 - extent.mapping);
	extent.is_open = false;
}

// A write to a mapping that the volume cannot take would kill the program with SIGBUS. And other
// machines must not cache the pages.
static bool can_map(int fd)
{
	static const uint32_t types[] = { BTRFS_SUPER_MAGIC,     EXT4_SUPER_MAGIC,
					  F2FS_SUPER_MAGIC,      TMPFS_MAGIC,
					  OVERLAYFS_SUPER_MAGIC, XFS_SUPER_MAGIC };
	struct statfs volume;

	if (SYS(fstatfs, fd, (long)&volume) < 0 ||
	    volume.f_bavail * (uint64_t)volume.f_frsize < LEAST_ROOM)
		return false;
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if ((uint32_t)volume.f_type == types[i])
			return true;
	return false;
}

// `spare` has room for the extent's bytes.
static bool append_and_map(int fd, char *spare, int64_t deadline)
{
	struct text marker = text_over(spare, MARKER_SIZE);
	long end, start, length;

	text_add(&marker, "\n" EXTENT_WORD);
	text_add_number(&marker, (uint64_t)deadline, 10);
	text_add_char(&marker, '\n');
	memset(spare + marker.length, ' ', extent.size - marker.length - 1);
	spare[extent.size - 1] = '\n';
	if (SYS(write, fd, (long)spare, (long)extent.size) != (long)extent.size)
		return false;
	end = SYS(lseek, fd, 0, SEEK_CUR);
	start = (end - (long)extent.size) & -(long)getpagesize();
	length = end - start;
	extent.mapping = sys_map_shared(fd, start, (size_t)length);
	if (!extent.mapping)
		return false;
	// Takes the page faults at once, and as an error rather than a signal.
	if (SYS(madvise, (long)extent.mapping, length, MADV_POPULATE_WRITE) < 0) {
		SYS(munmap, (long)extent.mapping, length);
		return false;
	}
	extent.end = extent.mapping + length - 1;
	extent.marker = extent.end + 2 - extent.size;
	extent.at = extent.marker + marker.length - 1;
	extent.deadline = deadline;
	extent.owner = (pid_t)SYS(getpid, 0);
	extent.is_open = true;
	return true;
}

static void open_extent(const char *root, char *spare)
{
	struct text path = text_over(spare, PATH_MAX);
	int fd;

	journal_path(&path, root, extent.op);
	fd = sys_open(AT_FDCWD, path.bytes, O_RDWR | O_APPEND, 0);
	extent.is_abandoned = false;
	if (fd < 0)
		return;
	if (!can_map(fd) || !append_and_map(fd, spare + PATH_MAX, sys_uptime() + EXTENT_LIFETIME))
		extent.unfit_op = extent.op;
	sys_close(fd);
	// As after any append: eviction renames a journal, and then checks that it has not grown.
	if (SYS(faccessat, AT_FDCWD, (long)path.bytes, F_OK) < 0)
		close_extent();
}

static bool fill(const struct text *line)
{
	char *at = extent.at, blank = ' ';

	// Across pid namespaces a child can take itself for its parent, so each place is claimed.
	if (!atomic_compare_exchange_strong((_Atomic char *)at, &blank, '\n'))
		return false;
	memcpy(at, line->bytes, line->length);
	extent.at += line->length;
	if (is_current())
		return true;
	// Too late for a reader that has waited.
	memset(at, ' ', line->length);
	return false;
}

static bool has_room(const struct text *line)
{
	return extent.is_open && !extent.is_abandoned &&
	       line->length <= (size_t)(extent.end - extent.at) && is_current();
}

// Returns whether entries come fast enough for another extent, and sets its size.
static bool is_in_burst(uint64_t op)
{
	int64_t now = sys_uptime();
	bool filled_up = extent.is_open && !extent.is_abandoned;

	close_extent();
	if (op != extent.op || now >= extent.deadline) {
		extent.op = op;
		extent.deadline = now + EXTENT_LIFETIME;
		extent.count = 0;
		return false;
	}
	if (!filled_up) {
		extent.size = SMALLEST;
		return ++extent.count % BURST == 0;
	}
	if (extent.deadline - now > EXTENT_LIFETIME * 2 / 3)
		extent.size = MIN(2 * extent.size, LARGEST);
	return true;
}

bool extent_add(const char *root, uint64_t op, struct text *line)
{
	int saved = errno;
	bool fits, added;

	if (line->length > SMALLEST / 2 || !lock())
		return false;
	fits = op == extent.op && has_room(line);
	if (!fits && is_in_burst(op) && op != extent.unfit_op) {
		open_extent(root, line->bytes + line->length + 1);
		fits = has_room(line);
	}
	added = fits && fill(line);
	atomic_flag_clear(&extent.busy);
	errno = saved;
	return added;
}

void extent_abandon(void)
{
	extent.is_abandoned = true;
}

void extent_finish(void)
{
	if (extent.is_open && lock()) {
		close_extent();
		atomic_flag_clear(&extent.busy);
	}
}

bool extent_is_open(void)
{
	return extent.is_open;
}
