// SPDX-License-Identifier: MIT
#include "backends/trash/keep/room.h"

#include "backends/trash/keep/delta.h"
#include "backends/trash/keep/scratch.h"
#include "common/in-child.h"
#include "common/installed.h"
#include "common/path.h"

#include <linux/fs.h>
#include <sys/param.h>
#include <sys/statfs.h>
#include <time.h>
#include <unistd.h>

#define RESERVE "reserve"
#define RESERVE_SIZE ((uint64_t)256 * 1024)
#define NEARLY_FULL ((uint64_t)64 << 20)
// How long a finding holds: that a volume has room, that it has none, and that gc can make none.
#define ROOMY_TIME (NS_PER_SECOND / 10)
#define TIGHT_TIME (10 * NS_PER_SECOND)
#define FRUITLESS_TIME NS_PER_SECOND
#define CHECK_INTERVAL (NS_PER_SECOND / 500)
#define RELEASE_TIMEOUT_MS 100
// A writer looks at its volume each time it has written a share of the room, within these bounds.
#define STRIDE_SHARE 16
#define LONGEST_STRIDE ((uint64_t)4 << 20)

struct volume {
	uint64_t size, room;
};

struct gc_request {
	struct keep *keep;
	uint64_t device, bytes;
	enum gc_pressure pressure;
};

// Uptimes before which room_check does nothing, and gc is not asked again at each pressure.
static _Atomic int64_t next_check, fruitless_until[PRESSURE_URGENT + 1];

// One that cannot be measured has all the room there is.
static struct volume measure(int fd)
{
	struct statfs status;

	if (SYS(fstatfs, fd, (long)&status) < 0 || status.f_blocks == 0)
		return (struct volume){ UINT64_MAX, UINT64_MAX };
	return (struct volume){ status.f_blocks * (uint64_t)status.f_frsize,
				status.f_bavail * (uint64_t)status.f_frsize };
}

static uint64_t low_mark(struct volume volume)
{
	return MIN(NEARLY_FULL, volume.size / ROOM_SHARE);
}

static bool means_full(int cause)
{
	return cause == ENOSPC || cause == EDQUOT;
}

void room_renew_reserve(const char *root)
{
	int home = store_open(root), fd = -1;

	if (home >= 0 && measure(home).room >= 4 * RESERVE_SIZE)
		fd = sys_open(home, RESERVE, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
	if (fd >= 0)
		SYS(fallocate, fd, 0, 0, RESERVE_SIZE);
	sys_close(fd);
	sys_close(home);
}

bool room_release_reserve(const char *root)
{
	int home = store_open(root);
	bool released = home >= 0 && measure(home).room < RESERVE_SIZE / 4 &&
			sys_unlink(home, RESERVE, 0) == 0;

	sys_close(home);
	return released;
}

// A volume stays tight for a while, or the first files of a build would free all that is freed.
bool room_is_wanted(const struct keep *keep, const struct place *place, const struct entry *entry)
{
	static _Atomic uint64_t device;
	static _Atomic int64_t until;
	static _Atomic bool tight;
	int64_t now;

	if (!(entry->flags & ENTRY_SCRATCH) || entry->disk == 0 || keep->author->depth > 0)
		return false;
	now = sys_uptime();
	if (device != entry->device || now > until) {
		struct volume volume = measure(place->dirfd);

		device = entry->device;
		tight = volume.room < low_mark(volume);
		until = now + (tight ? TIGHT_TIME : ROOMY_TIME);
	}
	return tight;
}

int room_record_unkept(struct keep *keep, const struct record *record)
{
	const struct receipt *receipt = keep_next_receipt(keep);
	struct record note = { .kind = RECORD_PURGED, .note.by = 1 };

	if (keep_record(keep, record) < 0)
		return 0;
	note.note.entry = receipt->record.entry.id;
	journal_add(keep->author->settings->root, receipt->op, &note, &keep->journal);
	return 0;
}

// Returns 0 or an errno, as in_child requires.
static int run_gc(void *context)
{
	const struct gc_request *request = context;
	const struct settings *settings = request->keep->author->settings;
	char path[PATH_MAX], demand_buffer[64];
	struct text program = TEXT_OVER(path), demand = TEXT_OVER(demand_buffer);
	struct text run = TEXT_OVER(request->keep->copy.names);
	const char *argv[] = { "belay", "trash", "gc", NULL };
	const char *envp[] = { run.bytes, demand.bytes, NULL };
	long child;

	text_add(&run, SETTINGS_VARIABLE "=");
	settings_encode(settings, &run);
	text_add(&demand, ROOM_VARIABLE "=");
	text_add_number(&demand, request->device, 10);
	text_add_char(&demand, ' ');
	text_add_number(&demand, request->bytes, 10);
	text_add_char(&demand, ' ');
	text_add_number(&demand, request->pressure, 10);
	SYS(close_range, 0, UINT_MAX);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		SYS(openat, AT_FDCWD, (long)"/dev/null", O_RDWR);
	if (installed_find(&program, PART_PROGRAM, PART_LIBRARY, settings->library) < 0)
		return errno;
	child = in_child_spawn(path, argv, envp);
	return child < 0 || SYS(wait4, child, 0, 0) < 0 ? errno : 0;
}

// An evicted blob is freed only once its checksum or sync, which hold it open, has ended.
static bool gains_room(int fd, uint64_t before, int timeout_ms)
{
	for (int waited = 0; measure(fd).room <= before; waited++) {
		if (waited == timeout_ms)
			return false;
		SYS(nanosleep, (long)&(struct timespec){ .tv_nsec = NS_PER_SECOND / 1000 });
	}
	return true;
}

// Returns whether gc made any room on the volume of the open file.
static bool ask_gc(struct keep *keep, int fd, uint64_t bytes, enum gc_pressure pressure)
{
	uint64_t before = measure(fd).room;
	struct statx status;

	if (before >= bytes || sys_uptime() < fruitless_until[pressure] ||
	    sys_stat(fd, "", &status) < 0)
		return false;
	in_child(run_gc, &(struct gc_request){ keep, sys_device(&status), bytes, pressure });
	if (gains_room(fd, before, pressure == PRESSURE_URGENT ? RELEASE_TIMEOUT_MS : 0))
		return true;
	fruitless_until[pressure] = sys_uptime() + FRUITLESS_TIME;
	return false;
}

bool room_make(struct keep *keep, const struct place *victim)
{
	const char *root = keep->author->settings->root;
	int cause = errno, home;
	bool made;

	if (!means_full(cause))
		return false;
	home = store_open(root);
	made = room_release_reserve(root);
	if (!made)
		made = ask_gc(keep, home, RESERVE_SIZE, PRESSURE_NEEDED);
	if (!made && victim->exists)
		made = ask_gc(keep, victim->dirfd, victim->status.stx_blocks * 512 + RESERVE_SIZE,
			      PRESSURE_NEEDED);
	sys_close(home);
	errno = cause;
	return made;
}

void room_prepare(struct keep *keep, const struct place *victim)
{
	const struct record *record = &keep->receipts[0].record;
	const struct entry *entry = &record->entry;

	if (keep->receipt_count == 0 || entry->disk < DELTA_MIN_SIZE)
		return;
	// gc has something new to give.
	next_check = fruitless_until[PRESSURE_URGENT] = 0;
	// A file that has been copied is overwritten in the room that it has.
	if (!(entry->flags & ENTRY_COPY) &&
	    (record->kind == RECORD_OVERWRITE || entry->flags & ENTRY_REPLACED))
		ask_gc(keep, victim->dirfd, entry->disk + entry->disk / 4 + RESERVE_SIZE,
		       PRESSURE_LOW);
}

void room_check(struct keep *keep, const struct place *file)
{
	int64_t now = sys_uptime();
	struct volume volume;
	int directory;

	if (now < next_check)
		return;
	next_check = now + CHECK_INTERVAL;
	directory = path_open_dir(AT_FDCWD, file->path.bytes, path_dir_length(file->path.bytes));
	volume = measure(directory);
	if (volume.room <= RESERVE_SIZE)
		ask_gc(keep, directory, low_mark(volume), PRESSURE_URGENT);
	sys_close(directory);
}

bool room_fits_copy(int store, const struct place *file)
{
	struct statfs volume;
	bool cloned;
	int from, to;

	if (SYS(fstatfs, store, (long)&volume) < 0 || volume.f_blocks == 0 ||
	    (SYS(geteuid, 0) ? volume.f_bavail : volume.f_bfree) * (uint64_t)volume.f_frsize >=
		    file->status.stx_blocks * 512)
		return true;
	from = copy_open_source(file->dirfd, file->name, &file->status);
	to = sys_open(store, ".", O_WRONLY | O_TMPFILE, S_IRUSR | S_IWUSR);
	cloned = SYS(ioctl, to, FICLONE, from) == 0;
	sys_close(from);
	sys_close(to);
	errno = ENOSPC;
	return cloned;
}

// A lock and a time on a file that every store has, since neither needs room.
static int open_copy_notice(const char *root)
{
	return store_open_file(root, STORE_FORMAT_FILE, O_RDONLY);
}

int room_begin_copy(const char *root)
{
	int notice = open_copy_notice(root);

	SYS(fcntl, notice, F_OFD_SETLK, (long)&(struct flock){ .l_type = F_RDLCK });
	return notice;
}

void room_end_copy(int notice)
{
	int64_t now = sys_now();
	int cause = errno;
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
					  { now / NS_PER_SECOND, now % NS_PER_SECOND } };

	SYS(utimensat, notice, 0, (long)times);
	// Another thread's fork may have a copy of the descriptor.
	SYS(fcntl, notice, F_OFD_SETLK, (long)&(struct flock){ .l_type = F_UNLCK });
	sys_close(notice);
	errno = cause;
}

bool room_was_copied_into(const char *root, int64_t *stamp)
{
	int notice = open_copy_notice(root);
	struct flock lock = { .l_type = F_WRLCK };
	bool copied = SYS(fcntl, notice, F_OFD_GETLK, (long)&lock) == 0 && lock.l_type == F_RDLCK;
	struct statx status;

	if (notice >= 0 && sys_stat(notice, "", &status) == 0) {
		copied |= sys_nanoseconds(status.stx_mtime) != *stamp;
		*stamp = sys_nanoseconds(status.stx_mtime);
	}
	sys_close(notice);
	return copied;
}

// Bytes that a file has already are overwritten in the room that they have.
static uint64_t growth(int fd, const struct statx *file, int64_t offset, uint64_t bytes)
{
	uint64_t allocated = file->stx_blocks * 512, end;

	if (SYS(fcntl, fd, F_GETFL) & O_APPEND)
		return bytes;
	if (offset < 0)
		offset = SYS(lseek, fd, 0, SEEK_CUR);
	end = (uint64_t)offset + bytes;
	return end > allocated ? MIN(bytes, end - allocated) : 0;
}

uint64_t room_shortage(int fd, int64_t offset, uint64_t bytes, uint64_t *next)
{
	struct volume volume = measure(fd);
	uint64_t spare = volume.room - MIN(volume.room, bytes);
	struct statx file;

	*next = MIN(MAX(spare / STRIDE_SHARE, ROOM_SHORTEST_STRIDE), LONGEST_STRIDE);
	if (spare > RESERVE_SIZE || sys_stat(fd, "", &file) < 0 || !S_ISREG(file.stx_mode))
		return 0;
	bytes = growth(fd, &file, offset, bytes);
	if (bytes == 0 || bytes > volume.size || bytes + RESERVE_SIZE < volume.room)
		return 0;
	return bytes + low_mark(volume);
}

bool room_demand(struct author *author, int fd, uint64_t bytes)
{
	struct keep *keep = keep_new(author);
	bool made = keep && ask_gc(keep, fd, bytes, PRESSURE_URGENT);

	keep_free(keep);
	return made;
}

bool room_excuses(const struct keep *keep, const struct place *victim)
{
	return means_full(errno) && victim->exists && victim->path.length > 0 &&
	       scratch_matches(keep->author->settings, victim->path.bytes, &victim->status);
}
