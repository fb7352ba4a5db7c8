// SPDX-License-Identifier: MIT
// A process's actor follows from its parent's:
//
//   parent            the process is
//   command           part of it, unless it is a known client or a shell that reads its input
//   launcher          the same; but a program that is no known tool or script is an agent
//   shell, agent      a new command, which joins the current step unless there was a pause
//
// The run's command is a launcher, as is a command typed at its prompt, and an agent's child that
// looks like the program behind a wrapper. Ancestry comes from /proc, so static programs and a
// cleared environment change nothing. STEP_VARIABLE saves that walk, and survives orphaning.
#include "backends/trash/keep/step.h"

#include "backends/trash/keep/environment.h"
#include "common/macros.h"
#include "common/proc.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>

#define DEEPEST 64
#define BRIEF_COMMAND (NS_PER_SECOND / 10)

enum hint_kind {
	HINT_ANCESTOR, // the actor is only that of some ancestor
	HINT_COMMAND,  // it is this process's too
	HINT_LAUNCHER,
	// Only between processes:
	HINT_LAUNCHER_TO_CHILD,
	HINT_BURST, // the actor is an agent in a tight loop, and has been told of this command
};

// What this process knows without looking, and passes on.
static struct {
	enum hint_kind kind;
	struct actor_ref actor; // a serial number of 0 if none
	uint64_t step;          // to go on with, should the actor be out of reach
} hint;

// Set while this program has put off enrolling.
static struct {
	_Atomic(const struct settings *) settings;
	int64_t since; // uptime
} deferred;

// Too large for a signal handler's stack.
struct workspace {
	struct proc_status chain[DEEPEST];
	char arguments[16384];
};

// A wrapper gives its own output to the real program, where an agent captures that of a command.
// An agent that does not is told by going on after a pause.
static bool is_wrapped(struct actor *agent, pid_t child, uint64_t step)
{
	char path[PROC_PATH_SIZE];
	struct statx ours, theirs;
	uint64_t first = 0;

	if (sys_stat_following(AT_FDCWD, proc_path(path, agent->pid, "fd/1"), &ours) < 0 ||
	    sys_stat_following(AT_FDCWD, proc_path(path, child, "fd/1"), &theirs) < 0 ||
	    !sys_same_inode(&ours, &theirs))
		return false;
	return atomic_compare_exchange_strong(&agent->launch_step, &first, step) || first == step;
}

static enum actor_role role_of(enum program_kind kind, bool launched)
{
	if (kind == PROGRAM_SHELL)
		return ACTOR_SHELL;
	if (kind == PROGRAM_CLIENT || (kind == PROGRAM_OTHER && launched))
		return ACTOR_AGENT;
	return ACTOR_COMMAND;
}

static bool reads_terminal(pid_t pid)
{
	char path[PROC_PATH_SIZE], input[32];

	return sys_readlink(AT_FDCWD, proc_path(path, pid, "fd/0"), input, sizeof(input)) > 0 &&
	       (text_starts_with(input, "/dev/pts/") || text_starts_with(input, "/dev/tty"));
}

static void describe_process(struct run_state *state, const struct actor *actor, char *arguments,
			     size_t length)
{
	struct text text = text_over(actor_description(state, actor), COMMAND_SIZE);
	char path[PROC_PATH_SIZE];
	int cwd = sys_open(AT_FDCWD, proc_path(path, actor->pid, "cwd"), O_PATH, 0);

	command_describe(&text, arguments, length, cwd, COMMAND_SCRIPT_ALONE);
	sys_close(cwd);
}

static void start_command(struct run_state *state, struct actor *draft, struct actor *parent,
			  enum program_kind kind)
{
	draft->step = actor_start_command(state, parent, draft->start);
	if (parent->role == ACTOR_SHELL)
		draft->launches = parent->launches;
	else
		draft->launches = is_wrapped(parent, draft->pid, draft->step) &&
				  kind != PROGRAM_SHELL_COMMAND && kind != PROGRAM_UNKNOWN;
}

static size_t read_arguments(pid_t pid, struct workspace *space)
{
	char path[PROC_PATH_SIZE];
	ssize_t length = sys_read_file(AT_FDCWD, proc_path(path, pid, "cmdline"), space->arguments,
				       sizeof(space->arguments));

	return length < 0 ? 0 : (size_t)length;
}

// Returns the process's actor, given its parent's or the one that it had before an exec. `parent`
// is NULL at the top of the run.
static struct actor *enroll(struct run_state *state, struct actor *parent,
			    const struct proc_status *process, struct workspace *space)
{
	struct actor draft = { .pid = process->pid,
			       .start = process->start,
			       .active = process->start };
	enum program_kind kind = PROGRAM_UNKNOWN;
	const char *inherited = "";
	size_t length = 0;
	struct actor *actor = parent;

	if (parent && parent->pid == process->pid && parent->role != ACTOR_COMMAND)
		return parent;
	if (!process->forked || !parent)
		length = read_arguments(process->pid, space);
	if (length > 0)
		kind = command_classify(space->arguments, length);

	if (!parent) {
		draft.step = actor_step_from(state, process->start);
		draft.launches = process->parent != state->reaper || process->pid == state->top;
	} else if (parent->role != ACTOR_COMMAND) {
		start_command(state, &draft, parent, kind);
		if (parent->role == ACTOR_AGENT && parent->exact)
			inherited = actor_describe_step(state, parent, draft.step);
	} else {
		draft.step = actor_advance(state, parent, process->start);
		draft.launches = parent->launches;
		inherited = actor_description(state, parent);
	}
	draft.role = role_of(kind, draft.launches);
	draft.at_terminal = draft.role == ACTOR_SHELL && reads_terminal(process->pid);
	draft.launches |= draft.at_terminal;

	if (!parent || parent->role != ACTOR_COMMAND || draft.role != ACTOR_COMMAND) {
		if (parent)
			draft.parent = actor_ref(state, parent);
		actor = actor_add(state, &draft, inherited);
		if (parent && parent->role != ACTOR_COMMAND && !parent->exact) {
			state->has_new_actors = true;
			run_state_wake(state);
		}
	}
	if (length > 0 && actor->role == ACTOR_COMMAND &&
	    (actor->pid == process->pid || kind == PROGRAM_SHELL_COMMAND) &&
	    !*actor_description(state, actor))
		describe_process(state, actor, space->arguments, length);
	return actor == parent ? actor : actor_find(state, process);
}

// Should its slot have been reused, or the segment be out of reach, the step goes on all the same.
static struct actor *hinted_actor(struct run_state *state, pid_t pid)
{
	struct actor *actor = actor_get(state, hint.actor);

	if (actor || hint.kind == HINT_ANCESTOR)
		return actor;
	return actor_add(state,
			 &(struct actor){ .pid = pid,
					  .step = hint.step,
					  .launches = hint.kind != HINT_COMMAND },
			 "");
}

// Such a shell makes one step of its commands, even if they share no memory.
static bool runs_script(pid_t pid, struct workspace *space)
{
	size_t length = read_arguments(pid, space);

	return length > 0 && command_classify(space->arguments, length) == PROGRAM_SHELL_COMMAND;
}

// Walks up to the nearest ancestor that is an actor, and enrolls the processes below it. A pid of 0
// is this process.
static struct actor *trace(struct run_state *state, pid_t pid, struct workspace *space)
{
	struct proc_status *process = space->chain;
	struct actor *actor = NULL;
	bool at_top = false;
	size_t depth = 0;

	for (pid_t next = pid; !actor && !at_top && depth < DEEPEST; next = process->parent) {
		if (proc_read_status(next, &space->chain[depth]) < 0)
			break;
		process = &space->chain[depth++];
		actor = actor_find(state, process);
		at_top = process->pid == state->top || process->parent == state->reaper ||
			 process->parent == 0;
	}
	if (depth == 0)
		return NULL;
	if (!actor && process->pid != state->top) {
		// An orphan, or a process that was only given the run's environment.
		if (!pid)
			actor = hinted_actor(state, space->chain[0].pid);
		if (!state->reaper || process->parent != state->reaper)
			depth = !actor && depth > 1 && runs_script(space->chain[1].pid, space) ? 2
											       : 1;
	}
	while (depth > 0)
		actor = enroll(state, actor, &space->chain[--depth], space);
	return actor;
}

static struct actor *look_up(struct run_state *state, pid_t pid, bool foreign)
{
	struct actor *actor = NULL;
	struct workspace *space;

	if (!foreign && hint.kind != HINT_ANCESTOR)
		return hinted_actor(state, pid);
	space = mmap(NULL, sizeof(*space), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		     0);
	if (space != MAP_FAILED) {
		actor = trace(state, foreign ? pid : 0, space);
		munmap(space, sizeof(*space));
	}
	if (!actor && !foreign)
		actor = hinted_actor(state, pid);
	if (actor)
		return actor;
	return actor_add(state,
			 &(struct actor){ .pid = pid,
					  .role = ACTOR_AGENT,
					  .step = run_state_new_id(state, 0) },
			 "");
}

struct actor *step_actor(struct author *author)
{
	struct run_state *state = run_state_of(author->settings);
	struct actor *actor = actor_get(state, author->actor);

	if (!actor) {
		actor = look_up(state, author->pid, author->foreign);
		author->actor = actor_ref(state, actor);
	}
	return actor;
}

uint64_t step_of(struct author *author)
{
	struct run_state *state = run_state_of(author->settings);
	int saved = errno;
	uint64_t step = author->own_step;

	if (!step && author->depth > 0)
		step = author->own_step = run_state_new_id(state, 0);
	if (!step)
		step = actor_advance(state, step_actor(author), sys_uptime());
	errno = saved;
	return step;
}

uint64_t step_current(struct author *author)
{
	struct run_state *state = run_state_of(author->settings);
	int saved = errno;
	uint64_t step = author->own_step;

	if (!step)
		step = actor_current_step(state, step_actor(author));
	errno = saved;
	return step;
}

void step_describe(struct author *author, struct header *header, char buffer[COMMAND_SIZE])
{
	struct run_state *state = run_state_of(author->settings);
	const struct actor *actor = actor_get(state, author->actor);
	struct text text = text_over(buffer, COMMAND_SIZE);

	header->turn = actor_turn(state, actor);
	// A mark is no part of the command that asked for it.
	if (actor && (author->foreign || !author->own_step))
		text_add(&text, actor_describe_step(state, actor, header->step));
	header->step_command = strcmp(buffer, header->command) == 0 ? "" : buffer;
}

// The value is "KIND:PID:SLOT:SERIAL:STEP". A static program passes it on unchanged, and may be the
// agent, so a launcher's holds only for the process that PID names.
// Returns whether it is a HINT_BURST for this process.
static bool parse_hint(const char *value)
{
	char buffer[STEP_ASSIGNMENT_SIZE], *rest = buffer;
	struct text copy = TEXT_OVER(buffer);
	uint64_t fields[5];

	text_add(&copy, value);
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (!text_to_number(text_take_field(&rest, ':'), ID_BASE, &fields[i]))
			return false;
	hint.actor = (struct actor_ref){ fields[2], fields[3] };
	hint.step = fields[4];
	if (fields[0] == HINT_COMMAND)
		hint.kind = HINT_COMMAND;
	else if ((fields[0] == HINT_LAUNCHER && fields[1] == (uint64_t)SYS(getpid, 0)) ||
		 (fields[0] == HINT_LAUNCHER_TO_CHILD && fields[1] == (uint64_t)SYS(getppid, 0)))
		hint.kind = HINT_LAUNCHER;
	return fields[0] == HINT_BURST && fields[1] == (uint64_t)SYS(getppid, 0);
}

static enum program_kind own_kind(void)
{
	const char *name = program_invocation_short_name;
	enum program_kind kind = command_classify(name, strlen(name) + 1);
	char arguments[256];
	ssize_t length;

	if (kind != PROGRAM_SHELL)
		return kind;
	length = sys_read_file(AT_FDCWD, "/proc/self/cmdline", arguments, sizeof(arguments));
	return length > 0 ? command_classify(arguments, (size_t)length) : kind;
}

static void enroll_self(const struct settings *settings)
{
	struct run_state *state = run_state_of(settings);
	const struct actor *actor = look_up(state, (pid_t)SYS(getpid, 0), false);

	deferred.settings = NULL;
	hint.actor = actor_ref(state, actor);
	hint.step = actor->step;
	if (actor->role == ACTOR_COMMAND)
		hint.kind = actor->launches ? HINT_LAUNCHER : HINT_COMMAND;
}

// Enrolling costs a fifth of a process start, so the commands of a tight loop put it off until they
// change something, start a program or prove to be slow.
void step_start_program(const struct settings *settings, const char *inherited)
{
	const char *name = program_invocation_short_name;
	bool in_burst = inherited && parse_hint(inherited);

	if (hint.kind != HINT_ANCESTOR) {
		// It will enroll when it first changes something, or starts a program.
		if (role_of(own_kind(), hint.kind == HINT_LAUNCHER) != ACTOR_COMMAND)
			hint.kind = HINT_ANCESTOR;
	} else if (in_burst &&
		   role_of(command_classify(name, strlen(name) + 1), false) == ACTOR_COMMAND) {
		deferred.since = sys_uptime();
		deferred.settings = settings;
	} else {
		enroll_self(settings);
	}
}

void step_end_program(void)
{
	const struct settings *settings = deferred.settings;

	if (settings && sys_uptime() - deferred.since > BRIEF_COMMAND)
		enroll_self(settings);
}

static const char *format_hint(char buffer[STEP_ASSIGNMENT_SIZE], enum hint_kind kind, pid_t pid)
{
	struct text text = text_over(buffer, STEP_ASSIGNMENT_SIZE);
	const uint64_t fields[] = { kind, (uint64_t)pid, hint.actor.slot, hint.actor.serial,
				    hint.step };

	text_add(&text, STEP_VARIABLE);
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		text_add_char(&text, i == 0 ? '=' : ':');
		text_add_number(&text, fields[i], ID_BASE);
	}
	return buffer;
}

const char *step_hand_over(const struct settings *settings, char buffer[STEP_ASSIGNMENT_SIZE],
			   bool to_child)
{
	struct run_state *state;
	struct actor *agent;
	pid_t parent;

	if (deferred.settings)
		enroll_self(settings);
	if (hint.kind == HINT_COMMAND)
		return format_hint(buffer, HINT_COMMAND, 0);
	if (hint.kind == HINT_LAUNCHER)
		return format_hint(buffer, to_child ? HINT_LAUNCHER_TO_CHILD : HINT_LAUNCHER,
				   (pid_t)SYS(getpid, 0));
	// Here the run's memory is attached already, which the next program is then spared.
	state = run_state_of(settings);
	agent = actor_get(state, hint.actor);
	parent = (pid_t)(to_child ? SYS(getpid, 0) : SYS(getppid, 0));
	if (agent && agent->pid == parent && actor_join_burst(state, agent, sys_uptime()))
		return format_hint(buffer, HINT_BURST, parent);
	return format_hint(buffer, HINT_ANCESTOR, 0);
}

void step_note_prompt(struct author *author)
{
	struct actor *actor = hint.kind == HINT_ANCESTOR ? step_actor(author) : NULL;

	if (actor && actor->role == ACTOR_SHELL && actor->pid == author->pid) {
		actor->exact = true;
		actor->boundary = run_state_new_id(run_state_of(author->settings), 0);
	}
}
