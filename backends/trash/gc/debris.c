// SPDX-License-Identifier: MIT
#include "backends/trash/gc/debris.h"

#include "backends/trash/gc/evict.h"
#include "backends/trash/gc/plan.h"
#include "backends/trash/journal/blob.h"
#include "backends/trash/journal/catalog.h"
#include "backends/trash/keep/journal.h"
#include "backends/trash/keep/store.h"

#include <unistd.h>

struct sweep {
	const char *root;
	uint64_t hours;
};

static bool is_missing(const char *root, uint64_t op)
{
	char buffer[PATH_MAX];
	struct text journal = TEXT_OVER(buffer);

	journal_path(&journal, root, op);
	return sys_access(AT_FDCWD, buffer, F_OK) < 0 && errno == ENOENT;
}

// Whoever holds the lock may have set the journal aside, and may yet give it its name back.
static bool is_gone(const char *root, uint64_t op)
{
	int lock = is_missing(root, op) ? catalog_lock_existing(root, 0) : -1;
	bool gone = lock >= 0 && is_missing(root, op);

	sys_close(lock);
	return gone;
}

static int resume_if_gone(uint64_t op, void *context)
{
	const struct sweep *sweep = context;

	if (is_gone(sweep->root, op))
		evict_resume(sweep->root, op);
	return 0;
}

static int destroy_if_orphan(int home, uint64_t op, void *context)
{
	const struct sweep *sweep = context;
	char path[BLOB_PATH_SIZE];

	if (retention_plan_hours_passed(ID_TO_TIME(op), sys_now(), sweep->hours + 1) &&
	    is_gone(sweep->root, op))
		blob_destroy(home, store_blobs_path(path, op));
	return 0;
}

void debris_clear(const char *root, uint64_t hours)
{
	struct sweep sweep = { root, hours };

	catalog_each_id(root, EVICTING, resume_if_gone, &sweep);
	catalog_each_blobs(root, destroy_if_orphan, &sweep);
}
