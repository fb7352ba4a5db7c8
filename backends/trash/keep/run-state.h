// SPDX-License-Identifier: MIT
// The memory that a run's processes share: its clock, the table that tells steps apart (step.c),
// and the writers' messages to the settler, which records what each change left behind.
//
// It is a System V segment: that needs no path and no descriptor, cannot fault on a full disk, and
// vanishes with its last user. A process that cannot reach it gets a private one, and loses only
// precision. No lock is taken, since any writer may be killed at any instant.
#ifndef BELAY_RUN_STATE_H
#define BELAY_RUN_STATE_H

#include "backends/trash/keep/command.h"
#include "backends/trash/keep/settings.h"

#include <stdatomic.h>
#include <sys/types.h>

#define ACTOR_SLOTS 1024
#define NOTICE_SLOTS 8192
#define CALL_SLOTS 512

// A notice is the id of an operation whose journal has grown, with these flags.
#define NOTICE_FOREIGN (UINT64_C(1) << 63)   // written for its process, not by it
#define NOTICE_SANDBOXED (UINT64_C(1) << 62) // its pid may be another namespace's
#define NOTICE_OPERATION (NOTICE_SANDBOXED - 1)

// In rising order of precedence, when exec gives a process a second role.
enum actor_role {
	ACTOR_COMMAND, // one step, with all its descendants
	ACTOR_SHELL,   // reads command lines from its input
	ACTOR_AGENT,
};

// A slot is reused, so a reference also holds the serial number of the actor that it means.
struct actor_ref {
	uint64_t slot, serial;
};

// A process that has steps of its own. All others take the step of their nearest such ancestor.
struct actor {
	_Atomic uint64_t serial; // 0 if the slot is free
	struct actor_ref parent;
	pid_t pid;
	int64_t start; // with the pid, identifies the process
	enum actor_role role;
	bool launches;       // a program that it starts may be an agent
	bool at_terminal;    // of a shell
	atomic_bool exact;   // it is told where steps end, so a pause means nothing
	atomic_bool exited;  // the settler saw it end
	uint64_t first_step; // the one that its parent was in
	_Atomic uint64_t step;
	_Atomic uint64_t boundary; // an older step is over
	_Atomic uint64_t turn;
	_Atomic uint64_t launch_step;  // in which it first shared its output with a child
	_Atomic uint64_t command_step; // in which it last started a command
	struct actor_ref successor;    // the child below which an agent has gone on to later steps
	_Atomic uint64_t successor_step;
	_Atomic uint64_t bytes_read, bytes_written; // by a shell at a terminal, when last seen
	_Atomic int64_t active; // uptime of its last change, or start of a command
	_Atomic uint32_t burst; // how many commands it has started in quick succession
	_Atomic int64_t seen;   // uptime at which it was last known to run
};

struct run_state {
	uint64_t run, size; // identify the segment
	uint64_t store;     // a hash of the trash's root
	uint64_t boot;
	int64_t epoch; // added to an uptime, gives the run's time
	pid_t top;     // the command, or the shell that `belay env` served
	pid_t reaper;
	_Atomic uint64_t last_id;
	_Atomic uint64_t boundary;           // the last mark: every older step is over
	_Atomic int64_t last_directory_move; // uptime
	atomic_bool has_removed_directory;   // since one was last made

	atomic_bool has_client; // one of common/clients.h has been started
	atomic_bool has_settler;
	_Atomic pid_t settling_thread; // which must not wait for itself
	atomic_bool has_held_files;
	atomic_bool has_new_actors;
	_Atomic uint32_t woken;             // a futex: the settler has work
	_Atomic uint32_t requested, served; // count the calls of run_state_flush
	_Atomic uint32_t calls[CALL_SLOTS]; // in progress, by pid
	_Atomic uint64_t notices[NOTICE_SLOTS];

	struct actor actors[ACTOR_SLOTS];
	char descriptions[ACTOR_SLOTS][COMMAND_SIZE];
	// See housekeeping.h. Among the settings, it would slow the start of every process.
	char housekeeping[SETTINGS_SIZE];
};

// Sets settings->boot and settings->epoch for a run that begins now.
void run_state_set_clock(struct settings *settings);
// Makes the segment and sets settings->segment. NULL if there is one already, or can be none.
struct run_state *run_state_create(struct settings *settings);
// Never fails. Keeps errno.
struct run_state *run_state_of(const struct settings *settings);
// Attaches the segment of any run that uses the same trash, or returns NULL.
struct run_state *run_state_attach_other(const struct settings *settings, int segment);

// A new id for a step or an actor, greater than `after` and than all before. These ids are even
// and those of operations odd, so the two never meet.
uint64_t run_state_new_id(struct run_state *state, uint64_t after);

// Sleeps while a futex has this value, but no longer than `timeout_ns`.
void run_state_wait(_Atomic uint32_t *futex, uint32_t value, int64_t timeout_ns);
void run_state_wake(struct run_state *state);
void run_state_notify(struct run_state *state, uint64_t notice);
// Has the settler record all that is pending, and waits for that, but no longer than this.
void run_state_flush(struct run_state *state, int64_t timeout_ns);

// Counts the calls that a process has recorded and not yet made.
static inline _Atomic uint32_t *run_state_calls(struct run_state *state, pid_t pid)
{
	return &state->calls[(unsigned)pid % CALL_SLOTS];
}

#endif
