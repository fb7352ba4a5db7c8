// SPDX-License-Identifier: MIT
// The filter can never be taken off, so it is loaded only once the supervisor has shown that it
// can look into the command:
//
//   command -> supervisor   its pid, and the address of that very message
//   supervisor -> command   0, or why it cannot read it there
//   command -> supervisor   the listener
#include "cli/supervisor/supervisor.h"

#include "cli/supervisor/caller.h"
#include "cli/supervisor/filter.h"
#include "cli/supervisor/inspect.h"
#include "cli/supervisor/intercept.h"
#include "cli/supervisor/listings.h"
#include "cli/supervisor/reads.h"
#include "common/fdpass.h"
#include "common/sys.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define MOST_THREADS 256
#define MOST_IDLE_THREADS 4
#define SWEEP_PAUSE_MS 50
#define SOLE_CALLER_STREAK 32
#define STALL_MS 5

#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

struct hello {
	long pid;
	const void *address;
};

static struct {
	const struct settings *settings;
	int channel;
	int listener;
	pthread_mutex_t lock;
	int threads;
	int idle; // of those, the ones that wait for a call or are about to
	pid_t last_caller;
	uint64_t streak; // how many calls in a row it has made
	pthread_cond_t sole_caller;
} supervisor = { .lock = PTHREAD_MUTEX_INITIALIZER,
		 .sole_caller = PTHREAD_COND_INITIALIZER,
		 .threads = 1,
		 .idle = 1 };

int supervisor_attach(const struct settings *settings, int channel)
{
	struct hello hello = { getpid(), &hello };
	int error = EPIPE, listener;

	send(channel, &hello, sizeof(hello), MSG_NOSIGNAL);
	recv(channel, &error, sizeof(error), MSG_WAITALL);
	errno = error;
	if (error)
		return -1;
	listener = filter_load(reads_traps(settings) |
			       (listings_need_filtering(settings) ? TRAP_LISTINGS : 0));
	if (listener < 0)
		return -1;
	fdpass_send(channel, "", 1, listener);
	sys_close(listener);
	return 0;
}

static int accept_listener(int channel)
{
	struct hello hello;
	int error, listener;
	char byte;

	if (recv(channel, &hello, sizeof(hello), MSG_WAITALL) != sizeof(hello))
		return -1;
	error = inspect_probe((pid_t)hello.pid, hello.address) < 0 ? errno : 0;
	send(channel, &error, sizeof(error), MSG_NOSIGNAL);
	if (error || fdpass_receive(channel, &byte, 1, &listener) < 0)
		return -1;
	return listener;
}

static int start_thread(void *(*body)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, body, NULL) != 0)
		return -1;
	pthread_detach(thread);
	return 0;
}

// ENOENT only means that a caller was interrupted, unless there is no caller left at all.
static bool receive(struct seccomp_notif *request)
{
	struct pollfd listener = { .fd = supervisor.listener };

	for (;;) {
		*request = (struct seccomp_notif){ 0 };
		if (ioctl(supervisor.listener, SECCOMP_IOCTL_NOTIF_RECV, request) == 0)
			return true;
		if ((errno != ENOENT && errno != EINTR) || poll(&listener, 1, 0) > 0)
			return false;
	}
}

static void *serve(void *unused);

// With the lock held.
static void add_thread(void)
{
	if (supervisor.threads < MOST_THREADS && start_thread(serve) == 0) {
		supervisor.threads++;
		supervisor.idle++;
	}
}

// A signal interrupts a trapped call until the call is received, so a spare thread normally waits
// for the next one. But that window is shortest when the kernel has no thread to wake, so a caller
// that makes all the calls is served by one thread alone.
static bool has_sole_caller(void)
{
	return supervisor.streak >= SOLE_CALLER_STREAK;
}

// Adds a thread when the only one is held up, as by a long copy.
static void *watch_for_stalls(void *unused)
{
	pthread_mutex_lock(&supervisor.lock);
	for (;;) {
		uint64_t streak;

		while (!has_sole_caller())
			pthread_cond_wait(&supervisor.sole_caller, &supervisor.lock);
		streak = supervisor.streak;
		pthread_mutex_unlock(&supervisor.lock);
		poll(NULL, 0, STALL_MS);
		pthread_mutex_lock(&supervisor.lock);
		if (supervisor.streak != streak)
			continue;
		supervisor.streak = 0;
		if (supervisor.idle == 0)
			add_thread();
	}
	return unused;
}

static void begin_work(pid_t tid)
{
	pthread_mutex_lock(&supervisor.lock);
	supervisor.streak = tid == supervisor.last_caller ? supervisor.streak + 1 : 0;
	supervisor.last_caller = tid;
	if (supervisor.streak == SOLE_CALLER_STREAK)
		pthread_cond_signal(&supervisor.sole_caller);
	if (--supervisor.idle == 0 && !has_sole_caller())
		add_thread();
	pthread_mutex_unlock(&supervisor.lock);
}

// Returns whether this thread is still needed.
static bool end_work(void)
{
	bool needed;

	pthread_mutex_lock(&supervisor.lock);
	needed = supervisor.idle < (has_sole_caller() ? 1 : MOST_IDLE_THREADS);
	if (needed)
		supervisor.idle++;
	else
		supervisor.threads--;
	pthread_mutex_unlock(&supervisor.lock);
	return needed;
}

static void *serve(void *unused)
{
	struct seccomp_notif request;

	while (receive(&request)) {
		begin_work((pid_t)request.pid);
		if (filter_is_native(&request.data, SYS_getdents64))
			listings_answer(supervisor.listener, &request);
		else if (!reads_answer(supervisor.settings, supervisor.listener, &request))
			intercept(supervisor.settings, supervisor.listener, &request);
		if (!end_work())
			break;
	}
	return unused;
}

// A run may last for days, and a refused call should not stand in its log until then.
static void *sweep_up(void *unused)
{
	for (;;) {
		caller_await_pending();
		poll(NULL, 0, SWEEP_PAUSE_MS);
		caller_sweep();
	}
	return unused;
}

static void *begin_serving(void *unused)
{
	supervisor.listener = accept_listener(supervisor.channel);
	sys_close(supervisor.channel);
	if (supervisor.listener < 0)
		return unused;
	sys_lift_limits();
	// Since Linux 6.6, caller and supervisor can take turns on one processor.
	ioctl(supervisor.listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS,
	      SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
	start_thread(sweep_up);
	start_thread(watch_for_stalls);
	return serve(unused);
}

void supervisor_start(const struct settings *settings, int channel)
{
	supervisor.settings = settings;
	supervisor.channel = channel;
	if (start_thread(begin_serving) < 0)
		sys_close(channel);
}

void supervisor_settle(void)
{
	caller_sweep();
}

bool supervisor_answers(void)
{
	// An empty path names nothing.
	const long harmless[5] = { AT_FDCWD, (long)"" };

	return sys_supervised() && sys_marked(SYS_MARK_KEEP, SYS_unlinkat, harmless) < 0 &&
	       errno != ENOSYS;
}
