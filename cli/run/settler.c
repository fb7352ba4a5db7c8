// SPDX-License-Identifier: MIT
// The settler works in rounds, and sleeps on a futex while no writer has called for one.
#include "cli/run/settler.h"

#include "backends/trash/keep/step.h"
#include "cli/agents/places.h"
#include "cli/run/descriptors.h"
#include "cli/run/lookahead.h"
#include "cli/run/sealer.h"
#include "cli/run/unsettled.h"
#include "common/proc.h"

#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define MS (NS_PER_SECOND / 1000)
// Between rounds; and further, while there is only an open file or a command to watch.
#define ROUND_GAP (5 * MS)
#define HELD_GAP (20 * MS)
#define COMMAND_GAP (100 * MS)
// A search of many processes or descriptors is followed by a rest this many times as long.
#define SEARCH_BACKOFF 10
#define LONGEST_REST (50 * MS)
#define IDLE_GAP (3600 * NS_PER_SECOND)

static struct {
	pthread_mutex_t lock;
	struct run_state *state; // NULL unless this run has its own
	struct settle_batch batch;
	bool watches_commands;
	_Atomic int64_t rest; // before the next round, unless a writer waits for it
} settler = { .lock = PTHREAD_MUTEX_INITIALIZER };

// A command's end keeps its step going for another second.
static bool watch_commands(void)
{
	struct run_state *state = settler.state;
	bool watching = false;

	for (struct actor *actor = state->actors; actor < state->actors + ACTOR_SLOTS; actor++) {
		const struct actor *parent = actor->exited ? NULL : actor_parent(state, actor);
		int64_t now;

		if (!parent || parent->role == ACTOR_COMMAND || parent->exact ||
		    parent->step != actor->first_step)
			continue;
		now = sys_uptime();
		actor->exited = proc_has_exited(actor->pid);
		if (!actor->exited)
			actor->seen = now;
		watching |= !actor->exited;
	}
	return watching;
}

// Returns how long the next round can wait, if no writer calls for it.
static int64_t make_round(enum urgency urgency)
{
	int64_t gap = IDLE_GAP;
	bool has_pending;

	pthread_mutex_lock(&settler.lock);
	settler.state->settling_thread = gettid();
	if (atomic_exchange(&settler.state->has_new_actors, false) || settler.watches_commands)
		settler.watches_commands = watch_commands();
	has_pending = unsettled_check(urgency);
	if (settler.watches_commands)
		gap = COMMAND_GAP;
	if (held_files_check(urgency))
		gap = HELD_GAP;
	if (has_pending)
		gap = ROUND_GAP;
	settle_flush(&settler.batch);
	settler.rest = MIN(SEARCH_BACKOFF * holders_effort(), LONGEST_REST);
	settler.state->settling_thread = 0;
	pthread_mutex_unlock(&settler.lock);
	return gap;
}

static void *serve(void *unused)
{
	struct run_state *state = settler.state;
	int64_t gap = IDLE_GAP;

	pthread_mutex_lock(&settler.lock);
	holders_start();
	pthread_mutex_unlock(&settler.lock);
	for (;;) {
		uint32_t ticket;

		run_state_wait(&state->woken, 0, gap);
		run_state_wait(&state->requested, state->served, MAX(ROUND_GAP, settler.rest));
		state->woken = 0;
		ticket = state->requested;
		gap = make_round(ticket == state->served ? WHEN_READY : AT_ONCE);
		if (atomic_exchange(&state->served, ticket) != ticket)
			SYS(futex, (long)&state->served, FUTEX_WAKE, INT_MAX);
	}
	return unused;
}

void settler_prepare(struct context *context)
{
	struct settings settings = context->settings;
	struct run_state *state = run_state_create(&settings);

	if (!state || context_change(context, &settings) < 0)
		return;
	places_list_housekeeping(state, context);
	state->has_settler = true;
	settler.state = state;
	settler.batch.root = context->settings.root;
	unsettled_start(&context->settings, &settler.batch);
	held_files_start(&context->settings, &settler.batch);
}

void settler_enter(void)
{
	if (settler.state)
		settler.state->top = getpid();
}

void settler_start(void)
{
	pthread_t thread;

	if (!settler.state)
		return;
	settler.state->reaper = getpid();
	settler.state->has_settler = pthread_create(&thread, NULL, serve, NULL) == 0;
}

void settler_flush(void)
{
	if (settler.state)
		make_round(AT_THE_END);
	sealer_flush();
}

uint64_t settler_entries_seen(void)
{
	uint64_t count;

	pthread_mutex_lock(&settler.lock);
	count = unsettled_entries_seen();
	pthread_mutex_unlock(&settler.lock);
	return count;
}

void settler_leave(void)
{
	if (!settler.state)
		return;
	settler.state->has_settler = false;
	make_round(AT_THE_END);
	// The lock is kept, since the process is about to exit.
	pthread_mutex_lock(&settler.lock);
	lookahead_leave();
	held_files_stop();
	sealer_leave();
}

void settler_detach(pid_t owner)
{
	struct pollfd ended = { .events = POLLIN };

	if (!settler.state)
		return;
	settler.state->top = owner;
	if (fork() != 0)
		return;
	daemonize("belay-settler");
	signal(SIGCHLD, SIG_IGN);
	settler_start();
	ended.fd = (int)SYS(pidfd_open, owner);
	while (!proc_has_exited(owner))
		poll(&ended, 1, ended.fd < 0 ? 1000 : -1);
	settler_leave();
	_exit(EXIT_SUCCESS);
}
