// SPDX-License-Identifier: MIT
#include "backends/trash/gc/schedule.h"

#include "backends/trash/journal/index.h"
#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/store.h"
#include "common/hash.h"
#include "common/path.h"

#include <poll.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_MS (NS_PER_SECOND / 1000)
// A pass that takes less processor time than this is made whenever it is due. After a longer one,
// the next waits for this many times as long.
#define QUICK_EFFORT (10 * NS_PER_MS)
#define REST_FACTOR 50
// Operations age, and volumes fill, though nothing is kept.
#define LONGEST_REST (300 * NS_PER_SECOND)
// The coarsest step of a folder's time.
#define STAMP_STEP (2 * NS_PER_SECOND)
#define LOCK_PATIENCE_MS 500
#define LOCK_PACE_MS 5

// The store's file "upkeep". It is a cache, so losing it costs only a pass.
struct last_pass {
	int64_t start;
	int64_t effort;
	int64_t next_start; // of a pass that has not ended, or 0
	int64_t newest;
	uint64_t stamp;
	struct limits limits;
	struct usage usage;
	uint64_t check;
};

static uint64_t check_of(const struct last_pass *last)
{
	return hash_bytes(HASH_START, last, offsetof(struct last_pass, check));
}

static int open_in_store(const char *root, const char *name, int flags)
{
	int home = sys_open(AT_FDCWD, root, O_PATH | O_DIRECTORY, 0);
	int fd = home < 0 ? -1 : sys_open(home, name, flags, S_IRUSR | S_IWUSR);

	sys_close(home);
	return fd;
}

static bool recall(const char *root, struct last_pass *last)
{
	int fd = open_in_store(root, "upkeep", O_RDONLY);
	bool whole = fd >= 0 && read(fd, last, sizeof(*last)) == sizeof(*last) &&
		     last->check == check_of(last);

	sys_close(fd);
	return whole;
}

static void remember(const char *root, struct last_pass *last, enum schedule_flags flags)
{
	int fd = open_in_store(root, "upkeep", O_WRONLY | (flags & PASS_NO_NEW_FILE ? 0 : O_CREAT));

	last->check = check_of(last);
	SYS(fchmod, fd, S_IRUSR | S_IWUSR);
	sys_write_all(fd, last, sizeof(*last));
	sys_close(fd);
}

static bool same_limits(const struct limits *a, const struct limits *b)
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

// A pass locks the journal's folder, which needs no room on a full disk.
static int open_turn(const char *root)
{
	return open_in_store(root, "journal", O_RDONLY | O_DIRECTORY);
}

static bool is_under_way(const char *root)
{
	int fd = open_turn(root);
	bool locked = flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;

	sys_close(fd);
	return locked;
}

static bool is_resting(const struct last_pass *last, int64_t since_start)
{
	return last->effort >= QUICK_EFFORT && since_start >= 0 &&
	       since_start < REST_FACTOR * last->effort;
}

// The stamp does not show an operation that grows. Each run looks after its own.
static bool may_have_grown(const struct last_pass *last, uint64_t run)
{
	return last->start - last->newest < LONGEST_PAUSE &&
	       last->newest > ID_TO_TIME(run) - STAMP_STEP;
}

enum schedule_need schedule_need(const char *root, const struct limits *limits, uint64_t run)
{
	int64_t now = sys_now(), rest;
	uint64_t stamp = stamp_of(root, now);
	enum schedule_need need;
	struct last_pass last;

	if (!stamp)
		return PASS_NOT_DUE;
	if (!recall(root, &last))
		return PASS_QUICK;
	need = last.effort < QUICK_EFFORT ? PASS_QUICK : PASS_SLOW;
	// Either that pass is still going on, or it was cut short.
	if (last.next_start) {
		rest = now - last.next_start;
		if (same_limits(&last.limits, limits) && is_resting(&last, rest))
			return PASS_NOT_DUE;
		return rest > LOCK_PATIENCE_MS * NS_PER_MS && is_under_way(root) ? PASS_SLOW : need;
	}
	rest = now - last.start;
	if (rest < 0 || !same_limits(&last.limits, limits))
		return need;
	if (is_resting(&last, rest))
		return PASS_NOT_DUE;
	return stamp != last.stamp || may_have_grown(&last, run) || rest > LONGEST_REST
		       ? need
		       : PASS_NOT_DUE;
}

static int take_turn(const char *root, enum schedule_flags flags)
{
	int fd = open_turn(root);

	for (int waited = 0; fd >= 0; waited += LOCK_PACE_MS) {
		if (flock(fd, LOCK_EX | (flags & PASS_IF_DUE ? LOCK_NB : 0)) == 0)
			return fd;
		if (errno != EWOULDBLOCK || waited >= LOCK_PATIENCE_MS)
			break;
		poll(NULL, 0, LOCK_PACE_MS);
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

static int collect(struct retention *retention, enum schedule_flags flags)
{
	const char *root = retention->root;
	struct last_pass last, pass = { sys_now(), .limits = retention->limits };
	int home = store_open(root), readable = home < 0 ? -1 : store_check_format(home);

	sys_close(home);
	if (readable < 0)
		return -1;
	if (!recall(root, &last))
		last = pass;
	last.next_start = pass.start;
	remember(root, &last, flags);
	pass.stamp = stamp_of(root, pass.start);
	if (retention_collect(retention) < 0)
		return -1;
	pass.effort = retention->effort + (flags & PASS_NO_NEW_FILE ? 0 : refresh_index(root));
	pass.newest = retention->newest;
	pass.usage = retention->usage;
	remember(root, &pass, flags);
	return 0;
}

int schedule_pass(struct retention *retention, enum schedule_flags flags)
{
	int turn = take_turn(retention->root, flags), result = 0;

	retention->usage = (struct usage){ .cap = retention->limits.max_size };
	if (turn < 0)
		return errno == ENOENT ? 0 : -1;
	if (!(flags & PASS_IF_DUE) ||
	    schedule_need(retention->root, &retention->limits, 0) != PASS_NOT_DUE)
		result = collect(retention, flags);
	sys_close(turn);
	return result;
}

bool schedule_recall_usage(const char *root, const struct limits *limits, struct usage *usage)
{
	struct last_pass last;

	if (!recall(root, &last) || last.effort < 10 * QUICK_EFFORT ||
	    !same_limits(&last.limits, limits))
		return false;
	*usage = last.usage;
	return true;
}
