// SPDX-License-Identifier: MIT
#include "cli/doctor/checks.h"

#include "backends/trash/keep/hidden.h"
#include "cli/output/terminal.h"
#include "cli/run/environment.h"
#include "cli/run/secrets.h"
#include "cli/run/signer.h"
#include "cli/supervisor/supervisor.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/sys.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIST_SIZE 4096

// Each runs in a child, and returns 0 if it could open the file.
typedef int read_attempt(const struct context *context, const char *path);

static int wait_for(pid_t child)
{
	int status;

	return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status)
		       ? WEXITSTATUS(status)
		       : 0;
}

static int start_shell(char *const envp[], void *path)
{
	execle("/bin/sh", "sh", "-c", "exec <\"$0\"", path, NULL, envp);
	return 0;
}

static int read_by_library(const struct context *context, const char *path)
{
	return (int)guarded_environment(context, start_shell, (void *)path);
}

static int open_unchecked(const char *path)
{
	return sys_marked(SYS_MARK_KEEP, SYS_openat,
			  (const long[5]){ AT_FDCWD, (long)path, O_RDONLY }) < 0;
}

// Outside a run, this process supervises a child as `belay run` would.
static int read_by_raw_call(const struct context *context, const char *path)
{
	int ends[2];
	pid_t child;

	if (context->inside_run || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return open_unchecked(path);
	child = fork();
	if (child == 0) {
		sys_close(ends[0]);
		supervisor_attach(&context->settings, ends[1]);
		_exit(open_unchecked(path));
	}
	sys_close(ends[1]);
	supervisor_start(&context->settings, ends[0]);
	return wait_for(child);
}

static bool can_read(read_attempt *attempt, const struct context *context, const char *path)
{
	pid_t child = fork();

	if (child == 0) {
		dup2(sys_open(AT_FDCWD, "/dev/null", O_WRONLY, 0), STDERR_FILENO);
		_exit(attempt(context, path));
	}
	return wait_for(child) == 0;
}

static void try_reads(struct findings *findings, const struct context *context)
{
	char buffer[LIST_SIZE];
	struct text leaks = TEXT_OVER(buffer);
	cJSON *finding;
	bool by_library = false;
	size_t count = 0;

	FOR_EACH_LISTED (path, context->settings.secrets) {
		struct statx status;
		bool leaked;

		if (sys_stat(AT_FDCWD, path, &status) < 0 || !S_ISREG(status.stx_mode))
			continue;
		count++;
		leaked = can_read(read_by_library, context, path);
		by_library |= leaked;
		if (leaked || can_read(read_by_raw_call, context, path))
			text_add_item(&leaks, terminal_path(path));
	}
	if (leaks.length == 0) {
		finding = findings_add(
			findings, "secrets", HEALTH_OK,
			"No hidden file could be read by a program or a raw system call (%zu tried).",
			count);
	} else if (by_library || supervisor_answers()) {
		finding = findings_add(findings, "secrets", HEALTH_BROKEN,
				       "A program could read %s.", text_elided(&leaks));
		findings_advise(finding, "Install belay again, and start a new run.");
	} else {
		finding = findings_add(findings, "secrets", HEALTH_NOTE,
				       "Without the supervisor, a static program can read %s.",
				       text_elided(&leaks));
		findings_advise(finding,
				"Use `belay run` without --preload-only, not `belay env`.");
	}
	json_add_count(finding, "tried", count);
}

static bool is_listed(const cJSON *paths, const char *path)
{
	const cJSON *item;

	cJSON_ArrayForEach (item, paths)
		if (strcmp(item->valuestring, path) == 0)
			return true;
	return false;
}

static void list_readable(struct findings *findings, const struct context *context)
{
	struct config_list usual = { 0 };
	char buffer[LIST_SIZE];
	struct text names = TEXT_OVER(buffer);
	cJSON *paths = cJSON_CreateArray(), *finding;

	secrets_find_usual(&usual);
	for (size_t i = 0; i < usual.count; i++) {
		char *real = resolve(usual.items[i], NULL);

		// A run's own stand-ins lie in belay's data directory, and its signer's in /tmp.
		if (real && access(real, R_OK) == 0 && !hidden_covers(&context->settings, real) &&
		    !path_within(real, context->settings.data) &&
		    !strstr(real, "/" SIGNER_PREFIX) && !is_listed(paths, real)) {
			text_add_item(&names, terminal_path(real));
			cJSON_AddItemToArray(paths, cJSON_CreateString(real));
		}
		free(real);
	}
	config_list_clear(&usual);
	if (names.length == 0) {
		cJSON_Delete(paths);
		return;
	}
	finding = findings_add(findings, "readable", HEALTH_NOTE,
			       "These may hold credentials, and a run can read them: %s.",
			       text_elided(&names));
	findings_advise(finding,
			"Add `hide = PATH` under [secrets] for each that the agent does not need.");
	cJSON_AddItemToObject(finding, "paths", paths);
}

void check_secrets(struct findings *findings, const struct context *context)
{
	if (!context->settings.hides)
		return;
	try_reads(findings, context);
	list_readable(findings, context);
}
