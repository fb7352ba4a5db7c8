// SPDX-License-Identifier: MIT
// The canary goes through the real trash, since a run's supervisor knows no other. The trash is
// locked meanwhile, so no undo can come upon it.
#include "cli/doctor/checks.h"

#include "backends/trash/gc/evict.h"
#include "backends/trash/journal/catalog.h"
#include "backends/trash/keep/protect.h"
#include "backends/trash/undo/restore.h"
#include "cli/doctor/capture.h"
#include "cli/output/terminal.h"
#include "cli/run/environment.h"
#include "cli/supervisor/supervisor.h"
#include "common/path.h"
#include "common/shown.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define CANARY "canary"
#define OTHER "other"
#define SYSTEM_PATH "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin"
#define CONTENTS "belay doctor was here\n"

struct trial {
	const struct context *context;
	char directory[PATH_MAX]; // a directory of the doctor's own
	char canary[PATH_MAX + sizeof(CANARY)];
	char other[PATH_MAX + sizeof(OTHER)]; // what cp and mv put in its place
	uint64_t since;                       // no operation of the trial is older
	uint64_t removal;                     // the operation that kept the canary
	uint64_t repair;                      // and the one that brought it back
};

struct door {
	const char *name;
	const char *means;
	const char *remedy;
	// In a child that works in the directory. Says what went wrong, and returns an exit status.
	int (*remove)(const struct context *context, int channel);
	const char *argv[4]; // without `remove`: a program to run with the library
	bool needs_supervisor;
	bool has_fallback; // the supervisor covers what the library misses here
};

static int cannot(const char *action)
{
	fprintf(stderr, "belay: cannot %s: %s\n", action, strerror(errno));
	return EXIT_FAILURE;
}

static int remove_by_shim(const struct context *context, int channel)
{
	char rm[PATH_MAX + sizeof("/rm")];

	(void)channel;
	snprintf(rm, sizeof(rm), "%s/rm", context->shims);
	execle(rm, "rm", CANARY, NULL, (const char *[]){ context->assignment, NULL });
	return cannot("start the shim");
}

// Starts the system's own program, not a shim.
static int start_program(char *const envp[], void *words)
{
	char *const *argv = words;

	setenv("PATH", SYSTEM_PATH, 1);
	execvpe(argv[0], argv, envp);
	return cannot("start the program");
}

static int remove_by_raw_call(const struct context *context, int channel)
{
	const long arguments[5] = { AT_FDCWD, (long)CANARY };

	if (!sys_supervised() && supervisor_attach(&context->settings, channel) < 0)
		return cannot("start the supervisor");
	return sys_marked(SYS_MARK_KEEP, SYS_unlinkat, arguments) < 0 ? cannot("remove it") : 0;
}

#define SYSTEM_PROGRAM(program, ...)                                                               \
	{                                                                                          \
		program, "the system's " program,                                                  \
			"Use `belay run` without --preload-only, not `belay env`.",                \
			.argv = { program, __VA_ARGS__ }, .has_fallback = true                     \
	}

// The supervisor's comes last, for the sake of its threads.
static const struct door doors[] = {
	{ "shim", "the rm shim", "Install belay again.", .remove = remove_by_shim },
	{ "library", "a program with libbelay.so",
	  "Install belay again, on a system whose programs are linked with glibc.",
	  .argv = { "unlink", CANARY } },
	SYSTEM_PROGRAM("cp", OTHER, CANARY),
	SYSTEM_PROGRAM("mv", OTHER, CANARY),
	SYSTEM_PROGRAM("rm", CANARY),
	{ "supervisor", "a raw system call",
	  "It needs Linux 5.8, and a container must allow seccomp listeners and process_vm_readv.",
	  remove_by_raw_call, .needs_supervisor = true },
};

static bool try_directory(struct trial *trial, const char *parent, size_t length)
{
	const struct settings *settings = &trial->context->settings;
	struct text directory = TEXT_OVER(trial->directory);

	text_add_bytes(&directory, parent, length);
	path_add(&directory, ".belay-doctor-");
	text_add_number(&directory, trial->since, ID_BASE);
	errno = EPERM;
	return !protect_covers(settings, directory.bytes) &&
	       !settings_excludes(settings, directory.bytes) &&
	       sys_mkdir(AT_FDCWD, directory.bytes, S_IRWXU) == 0;
}

// Close to the trash, so that no other volume gets a store for its sake.
static bool make_directory(struct trial *trial)
{
	const char *root = trial->context->settings.root;
	char *temporary;
	bool made;

	for (size_t length = strlen(root); length-- > 0;)
		if (root[length] == '/' && try_directory(trial, root, length + 1))
			return true;
	temporary = realpath(P_tmpdir, NULL);
	made = temporary && try_directory(trial, temporary, strlen(temporary));
	free(temporary);
	return made;
}

static int create_file(const char *path, const char *contents)
{
	int fd = sys_open(AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
	int result = fd < 0 ? -1 : sys_write_all(fd, contents, strlen(contents));

	sys_close(fd);
	return result;
}

static bool canary_is_whole(const struct trial *trial)
{
	char contents[2 * sizeof(CONTENTS)] = "";

	sys_read_file(AT_FDCWD, trial->canary, contents, sizeof(contents));
	return strcmp(contents, CONTENTS) == 0;
}

// In a child. Returns an exit status.
static int enter_door(const struct trial *trial, const struct door *door, int channel)
{
	if (chdir(trial->directory) < 0)
		return cannot("enter its folder");
	if (door->remove)
		return door->remove(trial->context, channel);
	return (int)guarded_environment(trial->context, start_program, (void *)door->argv);
}

// Whatever goes wrong is said on standard error.
static void remove_canary(const struct trial *trial, const struct door *door)
{
	bool supervising = door->needs_supervisor && !sys_supervised();
	int ends[2] = { -1, -1 };
	pid_t child = -1;

	if (create_file(trial->canary, CONTENTS) == 0 &&
	    create_file(trial->other, "other\n") == 0 &&
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0)
		child = fork();
	if (child == 0) {
		close(ends[0]);
		_exit(enter_door(trial, door, ends[1]));
	}
	if (child < 0)
		cannot("prepare it");
	sys_close(ends[1]);
	if (child > 0 && supervising)
		supervisor_start(&trial->context->settings, ends[0]);
	else
		sys_close(ends[0]);
	if (child > 0)
		waitpid(child, NULL, 0);
	if (supervising)
		supervisor_settle();
}

static bool is_from_trial(const struct trial *trial, const struct operation *operation)
{
	return operation->id == trial->repair ||
	       strcmp(operation->header.cwd, trial->directory) == 0;
}

static int find_removal(struct operation *operation, void *context)
{
	struct trial *trial = context;

	if (!is_from_trial(trial, operation) || !operation_is_real(operation))
		return 0;
	trial->removal = operation->id;
	return 1;
}

// Returns NULL, or what went wrong.
static const char *restore_canary(struct trial *trial)
{
	static const struct observer nobody = { 0 };
	const struct settings *settings = &trial->context->settings;
	struct version *candidates = NULL;
	struct outcome totals = { 0 };
	size_t count = 0;

	if (canary_is_whole(trial))
		return "it was not removed";
	sys_unlink(AT_FDCWD, trial->canary, 0);
	if (catalog_each(settings->root, trial->since, UINT64_MAX, find_removal, trial) <= 0)
		return "it was removed, and not kept";
	if (restore_versions(settings->root, trial->canary, trial->removal, &candidates, &count) ==
		    0 &&
	    count > 0)
		restore(settings, &(struct versions){ trial->canary, candidates, .count = count },
			NULL, &nobody, &totals);
	free(candidates);
	trial->repair = totals.op;
	return canary_is_whole(trial) ? NULL : "it was logged, and could not be restored";
}

static int forget(struct operation *operation, void *context)
{
	const struct trial *trial = context;
	struct eviction eviction = { trial->context->settings.root, .lock = -1 };
	struct operation *whole;

	if (!is_from_trial(trial, operation))
		return 0;
	// With no reason given, the log of evictions stays as it is.
	eviction.operation = whole = operation_load(eviction.root, operation->id);
	if (whole)
		evict_loaded(&eviction);
	operation_free(whole);
	return 0;
}

static void try_door(struct findings *findings, struct trial *trial, const struct door *door)
{
	struct capture capture = capture_begin();
	char complaint[CAPTURE_SIZE];
	const char *trouble;

	remove_canary(trial, door);
	capture_end(capture, complaint);
	// The dynamic loader only complains of a bad library, and the supervisor would cover for
	// it.
	trouble = *complaint ? complaint : restore_canary(trial);
	catalog_each(trial->context->settings.root, trial->since, UINT64_MAX, forget, trial);
	sys_unlink(AT_FDCWD, trial->canary, 0);
	sys_unlink(AT_FDCWD, trial->other, 0);
	if (!trouble) {
		findings_add(findings, door->name, HEALTH_OK,
			     "A canary destroyed by %s was kept and restored.", door->means);
		return;
	}
	findings_advise(
		findings_add(findings, door->name,
			     door->has_fallback && !sys_supervised() ? HEALTH_NOTE : HEALTH_BROKEN,
			     "A canary could not go through %s: %s", door->means, trouble),
		door->remedy);
}

static void try_doors(struct findings *findings, const struct context *context)
{
	struct trial trial = { context, .since = TIME_TO_ID(sys_now()) };

	if (!make_directory(&trial)) {
		findings_add(findings, "doors", HEALTH_BROKEN,
			     "No folder above the trash, nor " P_tmpdir ", can hold a canary: %s.",
			     fault_reason(errno));
		return;
	}
	snprintf(trial.canary, sizeof(trial.canary), "%s/" CANARY, trial.directory);
	snprintf(trial.other, sizeof(trial.other), "%s/" OTHER, trial.directory);
	for (size_t i = 0; i < COUNT_OF(doors); i++)
		// The death of the run's own supervisor has been told already.
		if (!doors[i].needs_supervisor || !sys_supervised() || supervisor_answers())
			try_door(findings, &trial, &doors[i]);
	sys_unlink(AT_FDCWD, trial.directory, AT_REMOVEDIR);
}

void check_doors(struct findings *findings, const struct context *context)
{
	int lock = catalog_lock(context->settings.root, 0);
	sigset_t all, before;

	if (lock < 0) {
		findings_add(findings, "doors", HEALTH_BROKEN, "The trash cannot be locked: %s.",
			     fault_reason(errno));
		return;
	}
	// Ctrl-C must wait until the canary has been cleared away.
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	try_doors(findings, context);
	sigprocmask(SIG_SETMASK, &before, NULL);
	sys_close(lock);
}
