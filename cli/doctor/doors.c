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
#define CONTENTS "belay doctor was here\n"

struct trial {
	const struct context *context;
	char directory[PATH_MAX]; // a directory of the doctor's own
	char canary[PATH_MAX + sizeof(CANARY)];
	uint64_t since;   // no operation of the trial is older
	uint64_t removal; // the operation that kept the canary
	uint64_t repair;  // and the one that brought it back
};

struct door {
	const char *name;
	const char *means;
	const char *remedy;
	// In a child that works in the directory. Says what went wrong, and returns an exit status.
	int (*remove)(const struct context *context, int channel);
	bool needs_supervisor;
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

static int start_unlink(char *const envp[], void *unused)
{
	(void)unused;
	execvpe("unlink", (char *const *)(const char *[]){ "unlink", CANARY, NULL }, envp);
	return cannot("start unlink");
}

static int remove_by_library(const struct context *context, int channel)
{
	(void)channel;
	return (int)guarded_environment(context, start_unlink, NULL);
}

static int remove_by_raw_call(const struct context *context, int channel)
{
	const long arguments[5] = { AT_FDCWD, (long)CANARY };

	(void)context;
	if (!sys_supervised() && supervisor_attach(channel) < 0)
		return cannot("start the supervisor");
	return sys_marked(SYS_MARK_KEEP, SYS_unlinkat, arguments) < 0 ? cannot("remove it") : 0;
}

// The supervisor's comes last, for the sake of its threads.
static const struct door doors[] = {
	{ "shim", "the rm shim", "Install belay again.", remove_by_shim, false },
	{ "library", "a program with libbelay.so",
	  "Install belay again, on a system whose programs are linked with glibc.",
	  remove_by_library, false },
	{ "supervisor", "a raw system call",
	  "It needs Linux 5.8, and a container must allow seccomp listeners and process_vm_readv.",
	  remove_by_raw_call, true },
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

static int create_canary(const struct trial *trial)
{
	int fd = sys_open(AT_FDCWD, trial->canary, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
	int result = fd < 0 ? -1 : sys_write_all(fd, CONTENTS, strlen(CONTENTS));

	sys_close(fd);
	return result;
}

// Whatever goes wrong is said on standard error.
static void remove_canary(const struct trial *trial, const struct door *door)
{
	bool supervising = door->needs_supervisor && !sys_supervised();
	int ends[2] = { -1, -1 };
	pid_t child = -1;

	if (create_canary(trial) == 0 &&
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0)
		child = fork();
	if (child == 0) {
		close(ends[0]);
		_exit(chdir(trial->directory) < 0 ? cannot("enter its folder")
						  : door->remove(trial->context, ends[1]));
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
	char contents[2 * sizeof(CONTENTS)] = "";
	size_t count = 0;

	if (sys_access(AT_FDCWD, trial->canary, F_OK) == 0)
		return "it was not removed";
	if (catalog_each(settings->root, trial->since, UINT64_MAX, find_removal, trial) <= 0)
		return "it was removed, and not kept";
	if (restore_versions(settings->root, trial->canary, trial->removal, &candidates, &count) ==
		    0 &&
	    count > 0)
		restore(settings, trial->canary, candidates, count, NULL, &nobody, &totals);
	free(candidates);
	trial->repair = totals.op;
	sys_read_file(AT_FDCWD, trial->canary, contents, sizeof(contents));
	return strcmp(contents, CONTENTS) == 0 ? NULL : "it was logged, and could not be restored";
}

static int forget(struct operation *operation, void *context)
{
	const struct trial *trial = context;

	if (is_from_trial(trial, operation))
		evict_operation(trial->context->settings.root, operation->id, operation->length);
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
	if (!trouble) {
		findings_add(findings, door->name, HEALTH_OK,
			     "A canary removed by %s was kept and restored.", door->means);
		return;
	}
	findings_advise(findings_add(findings, door->name, HEALTH_BROKEN,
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
