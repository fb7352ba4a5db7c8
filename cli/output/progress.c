// SPDX-License-Identifier: MIT
#include "cli/output/progress.h"

#include "cli/output/terminal.h"

#include <unistd.h>

static void show_progress(size_t done, size_t total, void *context)
{
	(void)context;
	terminal_progress("Restoring", done, total);
}

static void show_problem(const char *path, const struct fault *reason, void *context)
{
	(void)context;
	terminal_progress_end();
	if (reason->code == FAULT_CONFLICT)
		report(reason->code, "%s was left alone: %s", terminal_path(path), reason->message);
	else if (reason->code == FAULT_NOT_KEPT)
		report(reason->code, "%s cannot come back: %s", terminal_path(path),
		       reason->message);
	else if (reason->code != FAULT_SANDBOX)
		report(reason->code, "cannot bring back %s: %s", terminal_path(path),
		       reason->message);
}

static void show_waiting(void *context)
{
	(void)context;
	if (isatty(STDERR_FILENO))
		fputs("Waiting for another belay to finish with the trash...\n", stderr);
}

const struct observer terminal_observer = { show_progress, show_problem, .waiting = show_waiting };

static void show_event(const cJSON *event, void *context)
{
	observer_show_waiting(event);
	if (strcmp(wire_string(event, "event"), "progress") == 0)
		show_progress(wire_count(event, "files"), wire_count(event, "total_files"),
			      context);
}

struct recovery terminal_recovery(const struct settings *settings)
{
	return (struct recovery){ settings, terminal_observer,
				  .gate = { .confirmed = terminal_has_confirmed(),
					    .observer = show_event } };
}

enum status terminal_recovery_end(const struct recovery *recovery, int result)
{
	terminal_progress_end();
	if (result < 0)
		return report_fault(&recovery->fault);
	return recovery->outcome.problems ? STATUS_FAILED : STATUS_DONE;
}

void observer_show_waiting(const cJSON *event)
{
	if (strcmp(wire_string(event, "event"), "waiting") != 0)
		return;
	fflush(stdout);
	fprintf(stderr, "Waiting for approval to %s: belay approve %s\n",
		wire_string(event, "summary"), wire_string(event, "id"));
}

void observer_show_bytes(const cJSON *progress)
{
	terminal_progress("KiB", wire_count(progress, "bytes") / 1024,
			  wire_count(progress, "total_bytes") / 1024);
}
