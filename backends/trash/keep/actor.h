// SPDX-License-Identifier: MIT
// The table of actors in a run's shared memory, and when each begins a new step. step.c decides
// which processes are actors.
#ifndef BELAY_ACTOR_H
#define BELAY_ACTOR_H

#include "backends/trash/keep/run-state.h"
#include "common/proc.h"

// These three return NULL if there is none.
struct actor *actor_get(struct run_state *state, struct actor_ref ref);
struct actor *actor_parent(struct run_state *state, const struct actor *actor);
struct actor *actor_find(struct run_state *state, const struct proc_status *process);
struct actor_ref actor_ref(const struct run_state *state, const struct actor *actor);
// Copies the draft into the table. When that is full, an old actor gives way.
struct actor *actor_add(struct run_state *state, struct actor *draft, const char *described);

// Notes activity at the uptime `when`, and returns the step that it belongs to.
uint64_t actor_advance(struct run_state *state, struct actor *actor, int64_t when);
// The step that it is in, which only a mark or a hook can have ended.
uint64_t actor_current_step(struct run_state *state, struct actor *actor);
// As actor_advance, for a command that the actor started then, which may be long ago.
uint64_t actor_start_command(struct run_state *state, struct actor *actor, int64_t when);
// If the actor is an agent that starts commands in a tight loop, notes one more and returns true.
bool actor_join_burst(struct run_state *state, struct actor *actor, int64_t now);
// The id of a step that began at this uptime. Newer steps stay the newer ones.
uint64_t actor_step_from(const struct run_state *state, int64_t start);
// Its own turn, or its nearest ancestor's, or 0. `actor` may be NULL.
uint64_t actor_turn(struct run_state *state, const struct actor *actor);

// A buffer of COMMAND_SIZE bytes.
char *actor_description(struct run_state *state, const struct actor *actor);
void actor_set_description(struct run_state *state, struct actor *actor, const char *described);
// What this step of the actor ran, or "".
const char *actor_describe_step(struct run_state *state, const struct actor *actor, uint64_t step);

#endif
