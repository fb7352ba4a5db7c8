// SPDX-License-Identifier: MIT
#include "backends/trash/gc/auto.h"

#include "backends/trash/journal/index.h"
#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/room.h"
#include "backends/trash/keep/store.h"
#include "common/hash.h"
#include "common/path.h"

#include <poll.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_MS (NS_PER_SECOND / 1000)
// A gc that takes less processor time than this is made whenever it is due. After a longer one,
// the next waits for this many times as long.
#define QUICK_EFFORT (10 * NS_PER_MS)
#define BACKOFF_FACTOR 50
// Operations age, and volumes fill, though nothing is kept.
#define LONGEST_INTERVAL (300 * NS_PER_SECOND)
// The coarsest step of a directory's time.
#define STAMP_STEP (2 * NS_PER_SECOND)
#define LOCK_TIMEOUT_MS 500
#define DEMAND_TIMEOUT_MS 10000
#define LOCK_RETRY_MS 5

// The store's file "upkeep". It is a cache, so losing it costs only a gc.
struct gc_state {
	int64_t start;
	int64_t effort;
	int64_t next_start; // of a gc that has not ended, or 0
	int64_t newest;
	uint64_t stamp;
	struct gc_limits limits;
	struct usage usage;
	uint64_t check;
};

static uint64_t check_of(const struct gc_state *last)
{
	return hash_bytes(HASH_START, last, offsetof(struct gc_state, check));
}

static bool read_state(const char *root, struct gc_state *last)
{
	int fd = store_open_file(root, "upkeep", O_RDONLY);
	bool whole = fd >= 0 && read(fd, last, sizeof(*last)) == sizeof(*last) &&
		     last->check == check_of(last);

	sys_close(fd);
	return whole;
}

static void write_state(const char *root, struct gc_state *last, enum gc_flags flags)
{
	int fd = store_open_file(root, "upkeep", O_WRONLY | (flags & GC_NO_NEW_FILE ? 0 : O_CREAT));

	last->check = check_of(last);
	sys_write_all(fd, last, sizeof(*last));
	sys_close(fd);
}

static bool same_limits(const struct gc_limits *a, const struct gc_limits *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

// Changes when an operation is begun. 0 if there is no journal.
static uint64_t stamp_of(const char *root, int64_t now)
{
	char buffer[PATH_MAX];
	struct text path = TEXT_OVER(buffer);
	struct statx shard, journal;

	journal_path(&path, root, TIME_TO_ID(now));
	text_cut(&path, path_dir_length(buffer));
	if (sys_stat(AT_FDCWD, buffer, &shard) < 0)
		shard = (struct statx){ 0 };
	text_cut(&path, path_dir_length(buffer));
	if (sys_stat(AT_FDCWD, buffer, &journal) < 0)
		return 0;
	return hash_number(hash_number(HASH_START, (uint64_t)sys_nanoseconds(shard.stx_mtime)),
			   (uint64_t)sys_nanoseconds(journal.stx_mtime));
}

// A gc locks the journal's directory, which needs no room on a full disk.
static int open_lock(const char *root)
{
	return store_open_file(root, "journal", O_RDONLY | O_DIRECTORY);
}

static bool is_running(const char *root)
{
	int fd = open_lock(root);
	bool locked = flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;

	sys_close(fd);
	return locked;
}

static bool is_backing_off(const struct gc_state *last, int64_t since_start)
{
	return last->effort >= QUICK_EFFORT && since_start >= 0 &&
	       since_start < BACKOFF_FACTOR * last->effort;
}

// The stamp does not show an operation that grows. Each run looks after its own.
static bool may_have_grown(const struct gc_state *last, uint64_t run)
{
	return last->start - last->newest < LONGEST_PAUSE &&
	       last->newest > ID_TO_TIME(run) - STAMP_STEP;
}

enum gc_need gc_need(const char *root, const struct gc_limits *limits, uint64_t run)
{
	int64_t now = sys_now(), elapsed;
	uint64_t stamp = stamp_of(root, now);
	enum gc_need need;
	struct gc_state last;

	if (!stamp)
		return GC_NOT_DUE;
	if (!read_state(root, &last))
		return GC_QUICK;
	need = last.effort < QUICK_EFFORT ? GC_QUICK : GC_SLOW;
	// Either that gc is still going on, or it was cut short.
	if (last.next_start) {
		elapsed = now - last.next_start;
		if (same_limits(&last.limits, limits) && is_backing_off(&last, elapsed))
			return GC_NOT_DUE;
		return elapsed > LOCK_TIMEOUT_MS * NS_PER_MS && is_running(root) ? GC_SLOW : need;
	}
	elapsed = now - last.start;
	if (elapsed < 0 || !same_limits(&last.limits, limits))
		return need;
	if (is_backing_off(&last, elapsed))
		return GC_NOT_DUE;
	return stamp != last.stamp || may_have_grown(&last, run) || elapsed > LONGEST_INTERVAL
		       ? need
		       : GC_NOT_DUE;
}

// Returns `fd`, or closes it and returns -1. With a negative timeout it waits for ever.
static int take_lock(int fd, int timeout_ms)
{
	for (int waited = 0; fd >= 0; waited += LOCK_RETRY_MS) {
		if (flock(fd, LOCK_EX | (timeout_ms < 0 ? 0 : LOCK_NB)) == 0)
			return fd;
		if (errno != EWOULDBLOCK || waited >= timeout_ms)
			break;
		poll(NULL, 0, LOCK_RETRY_MS);
	}
	sys_close(fd);
	return -1;
}

// Returns the processor time that it took.
static int64_t refresh_index(const char *root)
{
	int64_t start = sys_clock(CLOCK_THREAD_CPUTIME_ID);

	index_refresh(root);
	return sys_clock(CLOCK_THREAD_CPUTIME_ID) - start;
}

static int run_and_record(struct gc *gc, enum gc_flags flags)
{
	const char *root = gc->root;
	struct gc_state last, state = { sys_now(), .limits = gc->limits };
	int home = store_open(root), readable = home < 0 ? -1 : store_check_format(home);

	sys_close(home);
	if (readable < 0)
		return -1;
	if (!read_state(root, &last))
		last = state;
	else if (flags & GC_IF_DUE && last.start > state.start - sys_uptime())
		gc->examined = last.start;
	last.next_start = state.start;
	write_state(root, &last, flags);
	state.stamp = stamp_of(root, state.start);
	if (gc_run(gc) < 0)
		return -1;
	state.effort = gc->effort;
	if (!(flags & GC_NO_NEW_FILE)) {
		state.effort += refresh_index(root);
		room_renew_reserve(root);
	}
	state.newest = gc->newest;
	state.usage = gc->usage;
	write_state(root, &state, flags);
	return 0;
}

// A demand cannot wait for an ordinary gc, which may be busy comparing large files. It does wait
// for another demand, or both would evict for the same lack of room.
static int meet_demand(struct gc *gc)
{
	int lock = take_lock(store_open_file(gc->root, STORE_FORMAT_FILE, O_RDONLY),
			     DEMAND_TIMEOUT_MS);
	int result = gc_run(gc);

	sys_close(lock);
	return result;
}

int gc_run_exclusive(struct gc *gc, enum gc_flags flags)
{
	int lock, result = 0;

	if (gc->dry_run)
		return gc_run(gc);
	if (gc->demand.bytes)
		return meet_demand(gc);
	lock = take_lock(open_lock(gc->root), flags & GC_IF_DUE ? LOCK_TIMEOUT_MS : -1);
	gc->usage = (struct usage){ .cap = gc->limits.max_size };
	if (lock < 0)
		return errno == ENOENT ? 0 : -1;
	if (!(flags & GC_IF_DUE) || gc_need(gc->root, &gc->limits, 0) != GC_NOT_DUE)
		result = run_and_record(gc, flags);
	sys_close(lock);
	return result;
}

bool gc_cached_usage(const char *root, const struct gc_limits *limits, struct usage *usage)
{
	struct gc_state last;

	if (!read_state(root, &last) || last.effort < 10 * QUICK_EFFORT ||
	    !same_limits(&last.limits, limits))
		return false;
	*usage = last.usage;
	return true;
}
