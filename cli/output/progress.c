// SPDX-License-Identifier: MIT
#include "cli/output/progress.h"

#include "cli/output/terminal.h"
#include "policy/client/wire.h"

static void show_progress(size_t done, size_t total, void *context)
{
	(void)context;
	terminal_progress("Restoring", done, total);
}

static void show_problem(const char *path, int cause, void *context)
{
	(void)context;
	terminal_progress_end();
	if (cause == ENOENT)
		report(report_code(cause),
		       "cannot bring back %s: it is no longer where it was kept or moved to; `belay log` may show what became of it",
		       terminal_path(path));
	else
		report_errno(cause, "cannot bring back %s", terminal_path(path));
}

const struct repair_observer terminal_observer = { show_progress, show_problem, NULL };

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
