// SPDX-License-Identifier: MIT
#include "backends/trash/keep/actor.h"

#include "backends/trash/keep/record.h"
#include "common/sys.h"

#include <errno.h>
#include <sys/param.h>

#define PAUSE NS_PER_SECOND
// A step's first change waits no longer than this for open files to be kept again.
#define HELD_FILES_WAIT (2 * NS_PER_SECOND)
// A program that starts this many commands, none long after the last, is running a loop.
#define BURST_LENGTH 32
#define BURST_GAP (NS_PER_SECOND / 10)
#define PROBES 8
#define CLAIMED 1 // as a serial number: the slot is being filled

struct actor *actor_get(struct run_state *state, struct actor_ref ref)
{
	struct actor *actor = &state->actors[ref.slot % ACTOR_SLOTS];

	return ref.serial > CLAIMED && actor->serial == ref.serial ? actor : NULL;
}

struct actor_ref actor_ref(const struct run_state *state, const struct actor *actor)
{
	return (struct actor_ref){ (uint64_t)(actor - state->actors), actor->serial };
}

char *actor_description(struct run_state *state, const struct actor *actor)
{
	return state->descriptions[actor - state->actors];
}

void actor_set_description(struct run_state *state, struct actor *actor, const char *described)
{
	struct text text = text_over(actor_description(state, actor), COMMAND_SIZE);

	text_add(&text, described);
}

struct actor *actor_parent(struct run_state *state, const struct actor *actor)
{
	return actor_get(state, actor->parent);
}

static bool is_gone(const struct actor *actor)
{
	return actor->exited || (SYS(kill, actor->pid, 0) < 0 && errno == ESRCH);
}

static struct actor *probe(struct run_state *state, pid_t pid, size_t attempt)
{
	return &state->actors[((size_t)pid + attempt) % ACTOR_SLOTS];
}

// Two children may have registered their parent at once. All then agree on the first.
struct actor *actor_find(struct run_state *state, const struct proc_status *process)
{
	struct actor *best = NULL;

	for (size_t i = 0; i < PROBES; i++) {
		struct actor *actor = probe(state, process->pid, i);

		if (actor->serial > CLAIMED && actor->pid == process->pid &&
		    actor->start == process->start &&
		    (!best || actor->role > best->role ||
		     (actor->role == best->role && actor->serial < best->serial)))
			best = actor;
	}
	return best;
}

// A free slot, or else that of the oldest process that is gone, or else the oldest of all.
static struct actor *claim(struct run_state *state, pid_t pid)
{
	for (;;) {
		struct actor *best = NULL;
		uint64_t best_cost = UINT64_MAX, serial;

		for (size_t i = 0; i < PROBES && best_cost > 0; i++) {
			struct actor *actor = probe(state, pid, i);
			uint64_t cost = actor->serial;

			if (cost == CLAIMED)
				cost = UINT64_MAX - 1;
			else if (cost && !is_gone(actor))
				cost += INT64_MAX;
			if (cost < best_cost) {
				best = actor;
				best_cost = cost;
			}
		}
		serial = best_cost ? best->serial : 0;
		if (atomic_compare_exchange_strong(&best->serial, &serial, CLAIMED))
			return best;
	}
}

struct actor *actor_add(struct run_state *state, struct actor *draft, const char *described)
{
	struct actor *actor = claim(state, draft->pid);

	draft->serial = CLAIMED;
	draft->first_step = draft->step;
	draft->seen = sys_uptime();
	memcpy(actor, draft, sizeof(*actor));
	actor_set_description(state, actor, described);
	actor->serial = run_state_new_id(state, 0);
	return actor;
}

static int64_t uptime_of(const struct run_state *state, uint64_t step)
{
	return ID_TO_TIME(step) - state->epoch;
}

uint64_t actor_step_from(const struct run_state *state, int64_t start)
{
	return (MAX(TIME_TO_ID(state->epoch + start), state->run) | 1) + 1;
}

uint64_t actor_turn(struct run_state *state, const struct actor *actor)
{
	for (; actor; actor = actor_parent(state, actor))
		if (actor->turn)
			return actor->turn;
	return 0;
}

static uint64_t read_counter(char **rest)
{
	uint64_t number = 0;

	text_take_field(rest, ' ');
	text_to_number(text_take_field(rest, '\n'), 10, &number);
	return number;
}

// For a shell at a terminal whose line editor the library cannot see: between two command lines it
// has both written a prompt and read.
static bool has_prompted(struct actor *shell)
{
	char path[PROC_PATH_SIZE], name[PROC_PATH_SIZE], counters[64] = "", *rest = counters;
	struct text task = TEXT_OVER(name);
	bool has_read, has_written;
	uint64_t count;

	// The process's own counters include those of its dead children.
	text_add(&task, "task/");
	text_add_number(&task, (uint64_t)shell->pid, 10);
	text_add(&task, "/io");
	sys_read_file(AT_FDCWD, proc_path(path, shell->pid, name), counters, sizeof(counters));
	count = read_counter(&rest);
	has_read = atomic_exchange(&shell->bytes_read, count) != count;
	count = read_counter(&rest);
	has_written = atomic_exchange(&shell->bytes_written, count) != count;
	return has_read && has_written;
}

// The end of a command is activity too. One that still runs, such as a server, is not.
static bool has_paused(struct run_state *state, const struct actor *actor, uint64_t step,
		       int64_t when)
{
	if (actor->role == ACTOR_COMMAND || actor->exact ||
	    when - MAX(actor->active, uptime_of(state, step)) < PAUSE)
		return false;
	for (const struct actor *child = state->actors; child < state->actors + ACTOR_SLOTS;
	     child++)
		if (child->parent.serial == actor->serial && child->first_step == step &&
		    when - child->seen < PAUSE && is_gone(child))
			return false;
	return true;
}

static uint64_t replace_step(struct run_state *state, struct actor *actor, uint64_t over,
			     uint64_t after)
{
	uint64_t step;

	// Before the step is published, so that no other thread gets ahead of the copies.
	if (state->has_held_files)
		run_state_flush(state, HELD_FILES_WAIT);
	step = run_state_new_id(state, after);
	if (!atomic_compare_exchange_strong(&actor->step, &over, step))
		return over;
	for (struct actor *parent; actor->role == ACTOR_AGENT || actor->launches; actor = parent) {
		parent = actor_parent(state, actor);
		if (!parent)
			break;
		parent->successor = actor_ref(state, actor);
		parent->successor_step = step;
	}
	return step;
}

static uint64_t advance(struct run_state *state, struct actor *actor, int64_t when, bool may_pause)
{
	struct actor *parent = actor_parent(state, actor);
	uint64_t boundary = MAX(MAX(state->boundary, actor->boundary), actor_turn(state, actor));
	// An agent may run all its tool calls in one shell, and its hooks tell where each begins.
	bool follows = actor->role == ACTOR_SHELL && parent && parent->role == ACTOR_AGENT &&
		       parent->exact;
	uint64_t step = actor->step;

	if (follows) {
		uint64_t its = advance(state, parent, when, true);

		actor->step = step = MAX(step, its);
	}
	// A launcher goes on from where its agent ended.
	if (actor->successor_step > step) {
		const struct actor *agent = actor_get(state, actor->successor);

		if (!agent || is_gone(agent))
			actor->step = step = actor->successor_step;
	}
	if (step < boundary || (may_pause && !follows && has_paused(state, actor, step, when)))
		step = replace_step(state, actor, step, boundary);
	actor->active = MAX(actor->active, when);
	return step;
}

// What was taken for an agent is a server if it runs no commands, while whoever started it does.
static bool is_server(struct run_state *state, const struct actor *actor)
{
	const struct actor *starter = actor_parent(state, actor);

	if (actor->role != ACTOR_AGENT || actor->command_step > actor->first_step)
		return false;
	while (starter && starter->role == ACTOR_COMMAND && starter->launches)
		starter = actor_parent(state, starter);
	return starter && starter->command_step > actor->step;
}

uint64_t actor_advance(struct run_state *state, struct actor *actor, int64_t when)
{
	return advance(state, actor, when, !is_server(state, actor));
}

uint64_t actor_current_step(struct run_state *state, struct actor *actor)
{
	return advance(state, actor, actor->active, false);
}

uint64_t actor_start_command(struct run_state *state, struct actor *actor, int64_t when)
{
	uint64_t step;

	if (!actor->exact && when + PAUSE < uptime_of(state, actor->step))
		return actor_step_from(state, when);
	if (!actor->exact && actor->at_terminal && has_prompted(actor))
		actor->boundary = run_state_new_id(state, 0);
	actor->burst = when - actor->active < BURST_GAP ? actor->burst + 1 : 0;
	step = advance(state, actor, when, true);
	actor->command_step = step;
	return step;
}

bool actor_join_burst(struct run_state *state, struct actor *actor, int64_t now)
{
	if (actor->role != ACTOR_AGENT || actor->exact || actor->burst < BURST_LENGTH ||
	    now - actor->active >= BURST_GAP)
		return false;
	actor_start_command(state, actor, now);
	return true;
}

// A hook's description of a step stands for all its commands. What started an agent stands only
// for its first step.
const char *actor_describe_step(struct run_state *state, const struct actor *actor, uint64_t step)
{
	if (actor->role == ACTOR_COMMAND || (actor->role == ACTOR_AGENT && actor->exact) ||
	    (actor->role == ACTOR_AGENT && actor->first_step == step))
		return actor_description(state, actor);
	return "";
}
