// SPDX-License-Identifier: MIT
#include "cli/run/auto-gc.h"

#include "backends/trash/desktop/sweep.h"
#include "backends/trash/gc/auto.h"
#include "cli/gc.h"
#include "cli/run/background.h"
#include "cli/run/room-watch.h"
#include "cli/run/settler.h"
#include "common/hash.h"
#include "common/sys.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define TICK_MS 2000
#define DESKTOP_TICK_MS 500
// How long the end of a run waits for gc, and for someone else's undo.
#define EXIT_WAIT_MS 500
// A gc that has this many more to read is not a quick one, whatever the last was.
#define MOST_QUICK_ENTRIES 2000
// Midway, exports get one part in this many of the time.
#define BACKOFF_FACTOR 20
// After the owner has ended, exports are retried while a removal is still in progress.
#define FINAL_RETRIES 50
#define FINAL_RETRY_MS 100

static struct {
	pthread_mutex_t busy, limits_lock;
	const struct context *context; // NULL if it is not needed or not allowed
	struct gc_limits limits;
	struct statx config; // as it was when it gave the limits
	uint64_t exported;   // all older operations have been exported
	// These are uptimes.
	int64_t next_gc, next_export;
	int64_t finished_at; // of the gc at the command's end
} state = { .busy = PTHREAD_MUTEX_INITIALIZER, .limits_lock = PTHREAD_MUTEX_INITIALIZER };

void auto_gc_prepare(const struct context *context)
{
	// A supervisor's reaper outlives all that it supervises, and runs gc for them.
	if (sys_supervised() || !gc_is_trusted(context))
		return;
	state.context = context;
	state.limits = gc_limits_of(context->config);
	state.exported = context->inside_run ? TIME_TO_ID(sys_now()) : context->settings.run;
	sys_stat_following(AT_FDCWD, context->settings.config, &state.config);
}

// Someone who raises a limit in the middle of a long run expects that to hold. A file that is
// gone or broken changes nothing.
static void reread_limits(void)
{
	const char *path = state.context->settings.config;
	struct config *config;
	struct statx status;
	char *error = NULL;

	if (sys_stat_following(AT_FDCWD, path, &status) < 0 ||
	    (sys_same_inode(&status, &state.config) && status.stx_size == state.config.stx_size &&
	     sys_nanoseconds(status.stx_ctime) == sys_nanoseconds(state.config.stx_ctime)))
		return;
	// An editor empties the file before it writes it.
	config = status.stx_size > 0 ? config_load(path, &error) : NULL;
	if (config) {
		pthread_mutex_lock(&state.limits_lock);
		state.limits = gc_limits_of(config);
		pthread_mutex_unlock(&state.limits_lock);
		state.config = status;
	}
	config_free(config);
	free(error);
}

static bool export_removals(enum moment moment, int timeout_ms)
{
	return desktop_sweep(&state.context->settings, &state.exported, moment, timeout_ms);
}

struct gc_job {
	struct gc gc;
	enum gc_flags flags;
};

static void run_gc(void *context)
{
	struct gc_job *job = context;

	gc_run_exclusive(&job->gc, job->flags);
}

static void start_gc(enum gc_flags flags, int timeout_ms)
{
	struct gc_job job = { { state.context->settings.root, .limits = state.limits },
			      GC_IF_DUE | flags };

	background_run(run_gc, &job, timeout_ms);
}

// A thread of its own, since an export to the desktop's trash may take long.
static void *watch_room(void *unused)
{
	struct gc gc = { .root = state.context->settings.root };

	for (;;) {
		int wait_ms;

		pthread_mutex_lock(&state.limits_lock);
		gc.limits = state.limits;
		pthread_mutex_unlock(&state.limits_lock);
		wait_ms = room_watch(gc.root, &gc.limits, &gc.demand);
		if (gc.demand.bytes)
			background_run(run_gc, &(struct gc_job){ .gc = gc }, -1);
		poll(NULL, 0, wait_ms);
	}
	return unused;
}

static void start_thread(void *(*function)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, NULL) == 0)
		pthread_detach(thread);
}

static enum gc_need current_need(void)
{
	reread_limits();
	return gc_need(state.context->settings.root, &state.limits, state.context->settings.run);
}

static void tick(void)
{
	int64_t start = sys_uptime();

	if (start >= state.next_export) {
		export_removals(MOMENT_MIDWAY, 0);
		state.next_export = start + BACKOFF_FACTOR * (sys_uptime() - start);
	}
	if (sys_uptime() < state.next_gc)
		return;
	state.next_gc = sys_uptime() + TICK_MS * (NS_PER_SECOND / 1000);
	if (current_need() != GC_NOT_DUE)
		start_gc(0, 0);
}

static int tick_ms(void)
{
	return *state.context->settings.desktop ? DESKTOP_TICK_MS : TICK_MS;
}

static void *tick_forever(void *unused)
{
	while (poll(NULL, 0, tick_ms()) == 0 || errno == EINTR) {
		pthread_mutex_lock(&state.busy);
		tick();
		pthread_mutex_unlock(&state.busy);
	}
	return unused;
}

void auto_gc_start(void)
{
	if (!state.context)
		return;
	start_thread(tick_forever);
	start_thread(watch_room);
}

// Only the outermost run knows when every process has ended.
static enum moment last_moment(void)
{
	return state.context->inside_run ? MOMENT_COMMAND_ENDED : MOMENT_ALL_ENDED;
}

static void export_the_rest(void *unused)
{
	(void)unused;
	export_removals(last_moment(), INT_MAX);
}

void auto_gc_finish(void)
{
	enum gc_need need;

	if (!state.context)
		return;
	pthread_mutex_lock(&state.busy);
	export_removals(MOMENT_COMMAND_ENDED, EXIT_WAIT_MS);
	need = settler_entries_seen() < MOST_QUICK_ENTRIES ? current_need() : GC_SLOW;
	if (need == GC_QUICK)
		start_gc(0, EXIT_WAIT_MS);
	state.finished_at = need == GC_QUICK ? sys_uptime() : 0;
	pthread_mutex_unlock(&state.busy);
}

// The lock is kept, since the reaper is about to exit.
void auto_gc_leave(void)
{
	if (!state.context)
		return;
	pthread_mutex_lock(&state.busy);
	if (export_removals(last_moment(), 0))
		background_run(export_the_rest, NULL, 0);
	// Unless the command left something behind, its end was the end.
	if (sys_uptime() - state.finished_at > NS_PER_SECOND / 10 && current_need() != GC_NOT_DUE)
		start_gc(0, 0);
}

// A socket's name in the abstract namespace is a lock that needs no file and dies with its holder.
static bool lock_owner(pid_t owner)
{
	const struct settings *settings = &state.context->settings;
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	uint64_t key = hash_of_string(settings->root);
	struct statx pids = { 0 };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	sys_stat_following(AT_FDCWD, "/proc/self/ns/pid", &pids);
	key = hash_bytes(key, settings->config, strlen(settings->config));
	key = hash_number(hash_number(key, pids.stx_ino),
			  *state.context->settings.desktop ? settings->run : 0);
	snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "belay-janitor-%d-%" PRIx64,
		 (int)owner, key);
	return bind(fd, (const struct sockaddr *)&name, sizeof(name)) == 0 || errno != EADDRINUSE;
}

static void serve(void *context)
{
	pid_t owner = *(const pid_t *)context;
	struct pollfd ended = { .events = POLLIN };

	signal(SIGCHLD, SIG_IGN);
	if (!lock_owner(owner))
		return;
	start_thread(watch_room);
	ended.fd = (int)SYS(pidfd_open, owner);
	while ((kill(owner, 0) == 0 || errno != ESRCH) && poll(&ended, 1, tick_ms()) <= 0)
		tick();
	for (int i = 0; i < FINAL_RETRIES && export_removals(MOMENT_COMMAND_ENDED, 0); i++)
		poll(NULL, 0, FINAL_RETRY_MS);
	export_removals(last_moment(), INT_MAX);
	if (current_need() != GC_NOT_DUE)
		start_gc(GC_NO_NEW_FILE, 0);
}

void auto_gc_detach(const struct context *context, pid_t owner)
{
	auto_gc_prepare(context);
	if (state.context)
		background_run(serve, &owner, 0);
}
