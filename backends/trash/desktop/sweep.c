// SPDX-License-Identifier: MIT
#include "backends/trash/desktop/sweep.h"

#include "backends/trash/desktop/export.h"
#include "backends/trash/journal/catalog.h"
#include "backends/trash/keep/journal.h"

#include <errno.h>
#include <poll.h>
#include <sys/file.h>

#define LOCK_PACE_MS 10
// From an operation's id being chosen to its journal being there.
#define BEGINNING_TIME (2 * NS_PER_SECOND)

struct scan {
	const struct settings *settings;
	enum moment moment;
	int64_t now;
	uint64_t unsettled; // the oldest operation that is left for later
	bool left_some;
	int patience_ms;
};

// Half a tree must not become many items.
static bool is_over(const struct operation *operation, const struct scan *scan)
{
	int64_t pause = scan->now - operation->summary.last_time;

	return scan->moment == MOMENT_ALL_ENDED || pause > LONGEST_PAUSE ||
	       ((scan->moment == MOMENT_COMMAND_ENDED || pause > NS_PER_SECOND / 2) &&
		!operation_process_lives(operation));
}

static int lock_patiently(const char *root, struct scan *scan)
{
	int lock;

	while ((lock = catalog_lock_existing(root, LOCK_NB)) < 0 && errno == EWOULDBLOCK &&
	       scan->patience_ms > 0) {
		poll(NULL, 0, LOCK_PACE_MS);
		scan->patience_ms -= LOCK_PACE_MS;
	}
	return lock;
}

static int export_if_over(struct operation *operation, void *context)
{
	struct scan *scan = context;
	const struct settings *settings = scan->settings;
	bool over = is_over(operation, scan);
	int lock;

	if (operation->header.run != settings->run || (over && operation->summary.at_stake == 0))
		return 0;
	lock = over ? lock_patiently(settings->root, scan) : -1;
	if (lock >= 0)
		desktop_export(settings->root, settings->desktop, operation->id);
	else if (operation->id < scan->unsettled)
		scan->unsettled = operation->id;
	scan->left_some |= lock < 0;
	sys_close(lock);
	return 0;
}

bool desktop_sweep(const struct settings *settings, uint64_t *oldest, enum moment moment,
		   int patience_ms)
{
	int64_t now = sys_now();
	struct scan scan = { settings, moment, now, TIME_TO_ID(now - BEGINNING_TIME),
			     .patience_ms = patience_ms };

	if (*settings->desktop &&
	    catalog_each(settings->root, *oldest, UINT64_MAX, export_if_over, &scan) == 0 &&
	    scan.unsettled > *oldest)
		*oldest = scan.unsettled;
	return scan.left_some;
}
