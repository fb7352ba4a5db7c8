// SPDX-License-Identifier: MIT
#include "backends/trash/keep/run-state.h"

#include "backends/trash/keep/record.h"
#include "common/hash.h"
#include "common/macros.h"
#include "common/sys.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/param.h>
#include <sys/shm.h>
#include <time.h>

static _Atomic(struct run_state *) attached;
static BULKY struct run_state private_state;

static uint64_t boot_hash(void)
{
	char id[64] = "";

	sys_read_file(AT_FDCWD, "/proc/sys/kernel/random/boot_id", id, sizeof(id));
	return hash_of_string(id);
}

void run_state_set_clock(struct settings *settings)
{
	settings->boot = boot_hash();
	settings->epoch = (uint64_t)(ID_TO_TIME(settings->run) - sys_uptime());
}

static void initialize(struct run_state *state, const struct settings *settings)
{
	state->boot = boot_hash();
	// The output of `belay env` can outlive a boot.
	state->epoch = state->boot == settings->boot ? (int64_t)settings->epoch
						     : sys_clock(CLOCK_REALTIME) - sys_uptime();
	state->store = hash_of_string(settings->root);
	state->size = sizeof(*state);
	state->run = settings->run;
}

// Any segment is a page long, so its first fields can be read whatever it is.
static struct run_state *attach(uint64_t segment, uint64_t run)
{
	long address = SYS(shmat, (long)segment);
	struct run_state *state = (struct run_state *)address;

	if (address == -1)
		return NULL;
	if (state->size == sizeof(*state) && (!run || state->run == run))
		return state;
	SYS(shmdt, address);
	return NULL;
}

struct run_state *run_state_create(struct settings *settings)
{
	struct run_state *state = run_state_of(settings);
	long segment, address;

	if (state != &private_state)
		return NULL;
	segment = SYS(shmget, IPC_PRIVATE, sizeof(*state), S_IRUSR | S_IWUSR);
	address = SYS(shmat, segment);
	// Linux lets a removed segment be attached for as long as anyone has it.
	SYS(shmctl, segment, IPC_RMID);
	if (address == -1)
		return NULL;
	state = (struct run_state *)address;
	initialize(state, settings);
	settings->segment = (uint64_t)segment + 1;
	attached = state;
	return state;
}

struct run_state *run_state_of(const struct settings *settings)
{
	struct run_state *state = attached;
	int saved = errno;

	if (state)
		return state;
	if (settings->segment)
		state = attach(settings->segment - 1, settings->run);
	if (!state) {
		state = &private_state;
		initialize(state, settings);
	}
	// Two threads may each have attached it, and either address will do.
	attached = state;
	errno = saved;
	return state;
}

struct run_state *run_state_attach_other(const struct settings *settings, int segment)
{
	struct run_state *state = attach((uint64_t)segment, 0);

	if (!state || state->store == hash_of_string(settings->root))
		return state;
	SYS(shmdt, (long)state);
	return NULL;
}

uint64_t run_state_new_id(struct run_state *state, uint64_t after)
{
	uint64_t now = TIME_TO_ID(state->epoch + sys_uptime());
	uint64_t floor = MAX(MAX(now, state->run), after), last = state->last_id, id;

	do
		id = (MAX(floor, last) | 1) + 1;
	while (!atomic_compare_exchange_weak(&state->last_id, &last, id));
	return id;
}

void run_state_wait(_Atomic uint32_t *futex, uint32_t value, int64_t timeout_ns)
{
	struct timespec timeout = { timeout_ns / NS_PER_SECOND, timeout_ns % NS_PER_SECOND };

	SYS(futex, (long)futex, FUTEX_WAIT, value, (long)&timeout);
}

void run_state_wake(struct run_state *state)
{
	if (state->has_settler && !atomic_exchange(&state->woken, 1))
		SYS(futex, (long)&state->woken, FUTEX_WAKE, 1);
}

void run_state_notify(struct run_state *state, uint64_t notice)
{
	for (size_t i = 0; state->has_settler && i < NOTICE_SLOTS; i++) {
		uint64_t found = 0;

		if (atomic_compare_exchange_strong(&state->notices[(notice / 2 + i) % NOTICE_SLOTS],
						   &found, notice) ||
		    found == notice)
			break;
	}
	run_state_wake(state);
}

void run_state_flush(struct run_state *state, int64_t timeout_ns)
{
	int64_t deadline = sys_uptime() + timeout_ns, left;
	uint32_t ticket, served;

	if (state->settling_thread == SYS(gettid, 0) ||
	    (SYS(kill, state->reaper, 0) < 0 && errno == ESRCH))
		return;
	ticket = ++state->requested;
	SYS(futex, (long)&state->requested, FUTEX_WAKE, 1);
	run_state_wake(state);
	while (state->has_settler && (int32_t)((served = state->served) - ticket) < 0 &&
	       (left = deadline - sys_uptime()) > 0)
		run_state_wait(&state->served, served, left);
}
