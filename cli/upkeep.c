// SPDX-License-Identifier: MIT
#include "cli/upkeep.h"

#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/store.h"
#include "backends/trash/retention_log.h"
#include "common/hash.h"
#include "common/path.h"
#include "common/shown.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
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

static void remember(const char *root, struct last_pass *last, enum upkeep_flags flags)
{
	int fd = open_in_store(root, "upkeep",
			       O_WRONLY | (flags & UPKEEP_NO_NEW_FILE ? 0 : O_CREAT));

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
	text_cut(&path, path_folder_length(buffer));
	if (sys_stat(AT_FDCWD, buffer, &shard) < 0)
		shard = (struct statx){ 0 };
	text_cut(&path, path_folder_length(buffer));
	if (sys_stat(AT_FDCWD, buffer, &journal) < 0)
		return 0;
	return hash_number(hash_number(HASH_START, (uint64_t)sys_nanoseconds(shard.stx_mtime)),
			   (uint64_t)sys_nanoseconds(journal.stx_mtime));
}

struct limits upkeep_limits(const struct config *config)
{
	const struct config_trash *trash = &config->trash;

	return (struct limits){ trash->retention_days, trash->grace_hours, trash->max_size,
				trash->min_free };
}

int upkeep_usage(const struct context *context, struct usage *usage)
{
	struct limits limits = upkeep_limits(context->config);

	return usage_measure(context->settings.root, &limits, usage);
}

int upkeep_recent_usage(const struct context *context, struct usage *usage)
{
	struct limits limits = upkeep_limits(context->config);
	struct last_pass last;

	if (!recall(context->settings.root, &last) || last.effort < 10 * QUICK_EFFORT ||
	    !same_limits(&last.limits, &limits))
		return upkeep_usage(context, usage);
	*usage = last.usage;
	return 0;
}

const char *upkeep_words(char buffer[UPKEEP_WORDS_SIZE], const struct usage *usage)
{
	const struct {
		uint64_t bytes;
		const char *words;
	} reasons[] = {
		[USAGE_YOUNG] = { usage->young,
				  "is within the grace period (grace_hours), in which "
				  "only scratch is evicted" },
		[USAGE_AWAY] = { usage->away, "waits for a volume that is not mounted" },
		[USAGE_UNCOLLECTED] = { usage->due, "is about to be evicted; `belay trash gc` does "
						    "that now" },
	};
	enum usage_state state = usage_state(usage);

	if (state == USAGE_WITHIN)
		snprintf(buffer, UPKEEP_WORDS_SIZE, "The trash holds %s of its cap of %s.",
			 shown_size(usage->total), shown_size(usage->cap));
	else
		snprintf(buffer, UPKEEP_WORDS_SIZE,
			 "The trash holds %s, over its cap of %s (max_size): %s %s.",
			 shown_size(usage->total), shown_size(usage->cap),
			 shown_size(reasons[state].bytes), reasons[state].words);
	return buffer;
}

// A preloaded library can tell a program any time it likes.
static bool clock_is_true(void)
{
	struct timespec kernels = { 0 };
	int64_t ours = sys_now();

	SYS(clock_gettime, CLOCK_REALTIME, (long)&kernels);
	return ours / NS_PER_SECOND <= kernels.tv_sec + 1;
}

// A run goes on with the defaults if its file is broken, and those may be stricter than the user's.
static bool config_is_sound(const char *path)
{
	char *error = NULL;
	struct config *config = config_load(path, &error);
	bool sound = config || errno == ENOENT;

	config_free(config);
	free(error);
	return sound;
}

bool upkeep_is_trusted(const struct context *context)
{
	const char *inherited = getenv(SETTINGS_VARIABLE);

	if (!context->inside_run)
		return true;
	// In a sandbox, the settings file or a volume may be hidden.
	return inherited && strcmp(inherited, strchr(context->assignment, '=') + 1) == 0 &&
	       context->settings.view == settings_view() && clock_is_true() &&
	       config_is_sound(context->settings.config);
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

enum upkeep_need upkeep_need(const char *root, const struct limits *limits)
{
	int64_t now = sys_now(), rest;
	uint64_t stamp = stamp_of(root, now);
	enum upkeep_need need;
	struct last_pass last;

	if (!stamp)
		return UPKEEP_NONE;
	if (!recall(root, &last))
		return UPKEEP_QUICK;
	rest = now - last.start;
	need = last.effort < QUICK_EFFORT ? UPKEEP_QUICK : UPKEEP_SLOW;
	// Either that pass is still going on, or it was cut short.
	if (last.next_start)
		return now - last.next_start > LOCK_PATIENCE_MS * NS_PER_MS && is_under_way(root)
			       ? UPKEEP_SLOW
			       : need;
	if (rest < 0 || !same_limits(&last.limits, limits))
		return need;
	if (need == UPKEEP_SLOW && rest < REST_FACTOR * last.effort)
		return UPKEEP_NONE;
	return stamp != last.stamp || last.start - last.newest < LONGEST_PAUSE ||
			       rest > LONGEST_REST
		       ? need
		       : UPKEEP_NONE;
}

static int take_turn(const char *root, enum upkeep_flags flags)
{
	int fd = open_turn(root);

	for (int waited = 0; fd >= 0; waited += LOCK_PACE_MS) {
		if (flock(fd, LOCK_EX | (flags & UPKEEP_IF_DUE ? LOCK_NB : 0)) == 0)
			return fd;
		if (errno != EWOULDBLOCK || waited >= LOCK_PATIENCE_MS)
			break;
		poll(NULL, 0, LOCK_PACE_MS);
	}
	sys_close(fd);
	return -1;
}

static int collect(struct retention *retention, enum upkeep_flags flags)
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
	pass.effort = retention->effort;
	pass.newest = retention->newest;
	pass.usage = retention->usage;
	remember(root, &pass, flags);
	return 0;
}

int upkeep_pass(struct retention *retention, enum upkeep_flags flags)
{
	int turn = take_turn(retention->root, flags), result = 0;

	retention->usage = (struct usage){ .cap = retention->limits.max_size };
	if (turn < 0)
		return errno == ENOENT ? 0 : -1;
	if (!(flags & UPKEEP_IF_DUE) ||
	    upkeep_need(retention->root, &retention->limits) != UPKEEP_NONE)
		result = collect(retention, flags);
	sys_close(turn);
	return result;
}

bool upkeep_report_evicted(const char *root, uint64_t op)
{
	struct obituary found;
	const char *when;
	char id[ID_SIZE];

	if (!retention_log_find(root, op, &found))
		return false;
	id_format(id, op);
	when = shown_time(found.time);
	if (strcmp(found.reason, REASON_DELETED) == 0)
		report("NOT_FOUND", "operation %s was deleted from the trash on %s", id, when);
	else if (strcmp(found.reason, REASON_FORGOTTEN) == 0)
		report("NOT_FOUND",
		       "operation %s was given up on %s, its volume having long been away; look for blobs/%s in that volume's .belay-trash folder",
		       id, when, id);
	else
		report("NOT_FOUND",
		       "operation %s was evicted on %s, because of %s; `man belay.ini` tells how to keep more",
		       id, when, shown(found.reason));
	return true;
}
