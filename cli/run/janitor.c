// SPDX-License-Identifier: MIT
#include "cli/run/janitor.h"

#include "backends/trash/desktop/sweep.h"
#include "backends/trash/gc/schedule.h"
#include "cli/gc.h"
#include "cli/run/descriptors.h"
#include "common/hash.h"
#include "common/sys.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define ROUND_MS 2000
#define DESKTOP_ROUND_MS 500
// How long the end of a run waits for a pass, and for someone else's undo.
#define PATIENCE_MS 500
// Midway, exports get one part in this many of the time.
#define REST_FACTOR 20
// How often a janitor whose owner has ended looks again for what is still being removed.
#define LAST_LOOKS 50
#define LAST_LOOK_MS 100

static struct {
	pthread_mutex_t busy;
	const struct context *context; // NULL if it is not needed or not allowed
	struct limits limits;
	struct statx config; // as it was when it gave the limits
	uint64_t exported;   // all older operations have been seen to
	// These are uptimes.
	int64_t next_pass, next_export;
	int64_t finished_at; // of the pass at the command's end
} janitor = { .busy = PTHREAD_MUTEX_INITIALIZER };

void janitor_prepare(const struct context *context)
{
	// A supervisor's minder outlives all that it supervises, and has a janitor.
	if (sys_supervised() || !upkeep_is_trusted(context))
		return;
	janitor.context = context;
	janitor.limits = upkeep_limits(context->config);
	janitor.exported = context->inside_run ? TIME_TO_ID(sys_now()) : context->settings.run;
	sys_stat_following(AT_FDCWD, context->settings.config, &janitor.config);
}

// Someone who raises a limit in the middle of a long run expects that to hold. A file that is
// gone or broken changes nothing.
static void reread_limits(void)
{
	const char *path = janitor.context->settings.config;
	struct config *config;
	struct statx status;
	char *error = NULL;

	if (sys_stat_following(AT_FDCWD, path, &status) < 0 ||
	    (sys_same_inode(&status, &janitor.config) &&
	     status.stx_size == janitor.config.stx_size &&
	     sys_nanoseconds(status.stx_ctime) == sys_nanoseconds(janitor.config.stx_ctime)))
		return;
	// An editor empties the file before it writes it.
	config = status.stx_size > 0 ? config_load(path, &error) : NULL;
	if (config) {
		janitor.limits = upkeep_limits(config);
		janitor.config = status;
	}
	config_free(config);
	free(error);
}

static bool export_removals(enum moment moment, int patience_ms)
{
	return desktop_sweep(&janitor.context->settings, &janitor.exported, moment, patience_ms);
}

static void cut_loose(void)
{
	sigset_t none;

	setsid();
	descriptors_keep_only(NULL, 0);
	SYS(chdir, (long)"/");
	prctl(PR_SET_NAME, "belay-janitor");
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	sys_lift_limits();
}

static void start_pass(enum schedule_flags flags, int patience_ms)
{
	struct retention retention = { janitor.context->settings.root, .limits = janitor.limits };
	pid_t child = fork();
	struct pollfd ended = { .events = POLLIN };

	if (child == 0) {
		cut_loose();
		schedule_pass(&retention, PASS_IF_DUE | flags);
		_exit(EXIT_SUCCESS);
	}
	ended.fd = child > 0 && patience_ms > 0 ? (int)SYS(pidfd_open, child) : -1;
	if (ended.fd >= 0)
		poll(&ended, 1, patience_ms);
	sys_close(ended.fd);
}

static enum schedule_need current_need(void)
{
	reread_limits();
	return schedule_need(janitor.context->settings.root, &janitor.limits,
			     janitor.context->settings.run);
}

static void make_round(void)
{
	int64_t start = sys_uptime();

	if (start >= janitor.next_export) {
		export_removals(MOMENT_MIDWAY, 0);
		janitor.next_export = start + REST_FACTOR * (sys_uptime() - start);
	}
	if (sys_uptime() < janitor.next_pass)
		return;
	janitor.next_pass = sys_uptime() + ROUND_MS * (NS_PER_SECOND / 1000);
	if (current_need() != PASS_NOT_DUE)
		start_pass(0, 0);
}

static int round_ms(void)
{
	return *janitor.context->settings.desktop ? DESKTOP_ROUND_MS : ROUND_MS;
}

static void *make_rounds(void *unused)
{
	while (poll(NULL, 0, round_ms()) == 0 || errno == EINTR) {
		pthread_mutex_lock(&janitor.busy);
		make_round();
		pthread_mutex_unlock(&janitor.busy);
	}
	return unused;
}

void janitor_start(void)
{
	pthread_t thread;

	if (janitor.context && pthread_create(&thread, NULL, make_rounds, NULL) == 0)
		pthread_detach(thread);
}

// Only the run that began it all knows when all has ended.
static enum moment last_moment(void)
{
	return janitor.context->inside_run ? MOMENT_COMMAND_ENDED : MOMENT_ALL_ENDED;
}

void janitor_finish(void)
{
	enum schedule_need need;

	if (!janitor.context)
		return;
	pthread_mutex_lock(&janitor.busy);
	export_removals(MOMENT_COMMAND_ENDED, PATIENCE_MS);
	need = current_need();
	if (need == PASS_QUICK)
		start_pass(0, PATIENCE_MS);
	janitor.finished_at = need == PASS_QUICK ? sys_uptime() : 0;
	pthread_mutex_unlock(&janitor.busy);
}

// The lock is kept, since the minder is about to exit.
void janitor_leave(void)
{
	if (!janitor.context)
		return;
	pthread_mutex_lock(&janitor.busy);
	if (export_removals(last_moment(), 0) && fork() == 0) {
		cut_loose();
		export_removals(last_moment(), INT_MAX);
		_exit(EXIT_SUCCESS);
	}
	// Unless the command left something behind, its end was the end.
	if (sys_uptime() - janitor.finished_at > NS_PER_SECOND / 10 &&
	    current_need() != PASS_NOT_DUE)
		start_pass(0, 0);
}

// A socket's name in the abstract namespace is a lock that needs no file and dies with its holder.
static int claim_post(pid_t owner)
{
	const struct settings *settings = &janitor.context->settings;
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	uint64_t post = hash_of_string(settings->root);
	struct statx pids = { 0 };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	sys_stat_following(AT_FDCWD, "/proc/self/ns/pid", &pids);
	post = hash_bytes(post, settings->config, strlen(settings->config));
	post = hash_number(hash_number(post, pids.stx_ino),
			   *janitor.context->settings.desktop ? settings->run : 0);
	snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "belay-janitor-%d-%" PRIx64,
		 (int)owner, post);
	return bind(fd, (const struct sockaddr *)&name, sizeof(name)) < 0 && errno == EADDRINUSE
		       ? -1
		       : 0;
}

static _Noreturn void serve(pid_t owner)
{
	struct pollfd ended = { .events = POLLIN };

	cut_loose();
	signal(SIGCHLD, SIG_IGN);
	if (claim_post(owner) < 0)
		_exit(EXIT_SUCCESS);
	ended.fd = (int)SYS(pidfd_open, owner);
	while ((kill(owner, 0) == 0 || errno != ESRCH) && poll(&ended, 1, round_ms()) <= 0)
		make_round();
	for (int looks = 0; looks < LAST_LOOKS && export_removals(MOMENT_COMMAND_ENDED, 0); looks++)
		poll(NULL, 0, LAST_LOOK_MS);
	export_removals(last_moment(), INT_MAX);
	if (current_need() != PASS_NOT_DUE)
		start_pass(PASS_NO_NEW_FILE, 0);
	_exit(EXIT_SUCCESS);
}

void janitor_detach(const struct context *context, pid_t owner)
{
	janitor_prepare(context);
	if (janitor.context && fork() == 0)
		serve(owner);
}
