// SPDX-License-Identifier: MIT
#include "backends/trash/keep/process.h"

#include "backends/trash/keep/environment.h"
#include "backends/trash/keep/inquiry.h"
#include "backends/trash/keep/step.h"
#include "common/macros.h"
#include "common/path.h"
#include "common/sys.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define ASSIGNMENT SETTINGS_VARIABLE "="
#define ASSIGNMENT_SIZE (sizeof(ASSIGNMENT) + SETTINGS_SIZE)
#define AUTHOR_SLOTS 16

// A run's settings, and the variable that they came from.
struct membership {
	struct settings settings;
	char assignment[2 * ASSIGNMENT_SIZE]; // followed by the strings of `settings`
};

static struct {
	atomic_flag started;
	enum part self;
	const char *self_path;
	_Atomic(struct membership *) membership;
	atomic_bool was_refused; // its settings, by the belay program, which has said why
	atomic_bool may_hold_locks;
	struct statx first_stderr;
} process;

static BULKY struct membership inherited;

// By pid, so that a vfork child leaves its parent's alone.
static struct author authors[AUTHOR_SLOTS + 1];
static BULKY struct inquiry_homes homes;

static int decode(struct membership *membership)
{
	const char *assignment = membership->assignment;

	return settings_decode(&membership->settings, assignment + strlen(ASSIGNMENT),
			       membership->assignment + strlen(assignment) + 1);
}

static struct author *author_for(pid_t pid, const struct settings *settings)
{
	struct author *author = &authors[(size_t)pid % AUTHOR_SLOTS];

	if (author->pid != pid && (author[1].pid == pid || author->pid == SYS(getppid, 0)))
		author++;
	if (author->pid != pid) {
		author->settings = settings;
		author->run = settings->run;
		author->may_burst = process.self == PART_LIBRARY;
		author->op = 0;
		author->actor.serial = 0;
		atomic_thread_fence(memory_order_release);
		author->pid = pid;
	}
	return author;
}

// Parses the handover variable, "PID:LOCKS:OPERATION". Only the process with that pid obeys it.
static void take_over(const char *handover)
{
	char buffer[64], *rest = buffer;
	struct text copy = TEXT_OVER(buffer);
	uint64_t pid, locks, op;

	text_add(&copy, handover);
	if (!text_to_number(text_take_field(&rest, ':'), 10, &pid) ||
	    pid != (uint64_t)SYS(getpid, 0) ||
	    !text_to_number(text_take_field(&rest, ':'), 10, &locks) ||
	    !text_to_number(text_take_field(&rest, ':'), ID_BASE, &op))
		return;
	process.may_hold_locks = locks;
	author_for((pid_t)pid, &inherited.settings)->op = op;
}

// The environment that the process started with.
struct origin {
	char *bytes; // the kernel's copy, for code that runs before libc has set `environ`
	ssize_t length;
};

static const char *variable(const struct origin *origin, const char *name)
{
	const char *value = environment_find(environ, name);

	for (ssize_t at = 0; !value && at < origin->length;
	     at += (ssize_t)strlen(origin->bytes + at) + 1)
		value = environment_find((char *[]){ origin->bytes + at, NULL }, name);
	return value;
}

static bool assign(struct text assignment, const char *name, const char *value)
{
	text_add(&assignment, name);
	text_add_char(&assignment, '=');
	text_add(&assignment, value ? value : "");
	return value && !assignment.overflowed;
}

static bool inherit(const char *settings)
{
	struct text assignment = text_over(inherited.assignment, ASSIGNMENT_SIZE);

	return assign(assignment, SETTINGS_VARIABLE, settings) && decode(&inherited) == 0;
}

static void read_origin(const struct origin *origin)
{
	static const char names[INQUIRY_HOMES][16] = { "HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME" };
	const char *handover = variable(origin, HANDOVER_VARIABLE);

	if (inherit(variable(origin, SETTINGS_VARIABLE))) {
		process.membership = &inherited;
		if (handover)
			take_over(handover);
		step_start_program(&inherited.settings, variable(origin, STEP_VARIABLE));
		return;
	}
	for (size_t i = 0; i < COUNT_OF(names); i++)
		assign(TEXT_OVER(homes.assignments[i]), names[i], variable(origin, names[i]));
}

// LD_PRELOAD may hold a relative path, and the program may change directory.
static const char *made_absolute(const char *path)
{
	static BULKY char buffer[2 * PATH_MAX];
	struct text absolute = { .bytes = buffer, .size = sizeof(buffer) };

	if (*path == '/' || SYS(getcwd, (long)buffer, PATH_MAX) <= 0)
		return path;
	absolute.length = strlen(buffer);
	path_add(&absolute, path);
	return buffer;
}

void process_start(enum part self, const char *path)
{
	struct origin origin = { MAP_FAILED, 0 };

	if (atomic_flag_test_and_set(&process.started))
		return;
	process.self = self;
	process.self_path = made_absolute(path);
	sys_stat(STDERR_FILENO, "", &process.first_stderr);
	if (!environ)
		origin.bytes = mmap(NULL, LARGEST_ENVIRONMENT, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (origin.bytes != MAP_FAILED)
		origin.length = sys_read_file(AT_FDCWD, "/proc/self/environ", origin.bytes,
					      LARGEST_ENVIRONMENT);
	read_origin(&origin);
	if (origin.bytes != MAP_FAILED)
		munmap(origin.bytes, LARGEST_ENVIRONMENT);
}

bool process_has_stderr(void)
{
	struct statx now;

	return sys_stat(STDERR_FILENO, "", &now) == 0 &&
	       (S_ISCHR(now.stx_mode) || S_ISFIFO(now.stx_mode) ||
		sys_same_inode(&now, &process.first_stderr));
}

static int ask_for_settings(struct membership *membership)
{
	struct inquiry inquiry = { process.self, process.self_path, &homes, process_has_stderr(),
				   stpcpy(membership->assignment, ASSIGNMENT) };

	return inquiry_make(&inquiry) < 0 ? -1 : decode(membership);
}

static void start_run(void)
{
	const size_t size = sizeof(struct membership);
	struct membership *first = NULL, *membership = mmap(NULL, size, PROT_READ | PROT_WRITE,
							    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (membership == MAP_FAILED)
		return;
	if (ask_for_settings(membership) < 0)
		process.was_refused = errno == EINVAL;
	else if (atomic_compare_exchange_strong(&process.membership, &first, membership))
		return;
	munmap(membership, size);
}

static struct membership *membership(void)
{
	int saved = errno;

	// Under a supervisor there is a run already, and only the supervisor still knows its trash.
	if (!process.membership && !process.was_refused && !sys_supervised())
		start_run();
	errno = saved;
	return process.membership;
}

const struct settings *process_settings(void)
{
	return process.membership ? &process.membership->settings : NULL;
}

struct author *process_author(void)
{
	struct membership *joined = membership();

	if (!joined) {
		errno = EPERM;
		return NULL;
	}
	return author_for((pid_t)SYS(getpid, 0), &joined->settings);
}

void process_note_lock(void)
{
	process.may_hold_locks = true;
}

bool process_may_hold_locks(void)
{
	return process.may_hold_locks;
}

int process_hand_over(char *const envp[], enum handover what, process_starter *start, void *context)
{
	// The shell behind system and popen starts outside the run, and is then told of it.
	const char *told = process.membership || process.self != PART_LIBRARY
				   ? NULL
				   : environment_find(envp, SETTINGS_VARIABLE);
	struct membership *joined = told ? NULL : membership();
	struct environment_guard guard = { .library = process.self_path,
					   .settings = told ? told - strlen(ASSIGNMENT) : NULL };
	bool locks = what & HANDOVER_LOCKS && process.may_hold_locks;
	uint64_t op = what & HANDOVER_OPERATION && joined ? process_author()->op : 0;
	char buffer[64], step[STEP_ASSIGNMENT_SIZE];
	struct text handover = TEXT_OVER(buffer);

	if (joined) {
		guard.library = joined->settings.preload;
		guard.settings = joined->assignment;
		guard.step = step_hand_over(&joined->settings, step, what == HANDOVER_RUN);
		// An environment that was made afresh has lost the shims. Any other PATH is meant.
		if (joined == &inherited && !environment_find(envp, SETTINGS_VARIABLE))
			guard.path = &joined->settings;
	} else if (process.self != PART_LIBRARY) {
		errno = EPERM;
		return sys_supervised() ? start(envp, context) : -1;
	}
	if (locks || op) {
		text_add(&handover, HANDOVER_VARIABLE "=");
		text_add_number(&handover, (uint64_t)SYS(getpid, 0), 10);
		text_add(&handover, locks ? ":1:" : ":0:");
		text_add_number(&handover, op, ID_BASE);
		guard.handover = buffer;
	}
	return environment_with_guard(envp, &guard, start, context);
}
