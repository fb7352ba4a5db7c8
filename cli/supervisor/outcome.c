// SPDX-License-Identifier: MIT
#include "cli/supervisor/outcome.h"

#include "backends/trash/keep/fresh.h"
#include "common/array.h"
#include "common/path.h"

#include <stdlib.h>

// A file born outside this span around a call is not that call's.
#define BIRTH_LEAD (NS_PER_SECOND / 50)
#define BIRTH_DELAY NS_PER_SECOND

struct pending {
	struct keep *keep;
	bool replaces;
};

struct creation {
	char *path;
	pid_t tid;
	int64_t time;
};

// A copied file leaves its inode free. If it was changed a moment ago, one made in its place could
// look the same to the last digit.
static bool may_be_mistaken(const struct keep *keep)
{
	const struct entry *entry = &keep->receipts[0].record.entry;

	return entry->flags & ENTRY_COPY && !(entry->flags & ENTRY_TWIN) && !entry->ctime;
}

struct pending *pending_new(struct keep *keep, const struct call *call)
{
	struct pending *pending = NULL;

	// A file that was opened and not changed needs no cancelling: readers see that it is idle.
	// The link into the trash has changed the victim's ctime, so it is looked at again.
	if (keep->receipt_count > 0 && call->kind != CALL_OPEN && !keep->from.sandboxed &&
	    !may_be_mistaken(keep) && place_refresh(&keep->from) == 0 &&
	    (!call->to || place_refresh(&keep->to) == 0))
		pending = malloc(sizeof(*pending));
	if (!pending) {
		keep_free(keep);
		return NULL;
	}
	place_close(&keep->from);
	place_close(&keep->to);
	*pending = (struct pending){ keep, call->to && keep->to.exists };
	return pending;
}

static bool is_untouched(const struct place *place)
{
	const struct statx *before = &place->status;
	struct statx now;

	return path_stat(place->path.bytes, &now) == 0 && sys_same_inode(&now, before) &&
	       now.stx_size == before->stx_size && now.stx_mode == before->stx_mode &&
	       sys_nanoseconds(now.stx_ctime) == sys_nanoseconds(before->stx_ctime);
}

void pending_settle(struct pending *pending)
{
	if (pending && is_untouched(&pending->keep->from) &&
	    (!pending->replaces || is_untouched(&pending->keep->to)))
		keep_cancel(pending->keep);
	pending_drop(pending);
}

void pending_drop(struct pending *pending)
{
	if (pending)
		keep_free(pending->keep);
	free(pending);
}

void creations_expect(struct creations *creations, pid_t tid, char *path)
{
	struct creation *creation;

	pthread_mutex_lock(&creations->lock);
	creation = ARRAY_PUSH(creations->items, creations->count);
	if (creation)
		*creation = (struct creation){ path, tid, sys_now() };
	else
		free(path);
	pthread_mutex_unlock(&creations->lock);
}

// Returns whether there is no more to wait for.
static bool confirm(const struct creation *creation, pid_t pid, pid_t tid)
{
	struct statx status;
	int64_t born;

	if (path_stat(creation->path, &status) < 0)
		return tid == creation->tid || sys_now() > creation->time + BIRTH_DELAY;
	born = status.stx_mask & STATX_BTIME ? sys_nanoseconds(status.stx_btime) : 0;
	if (born > creation->time - BIRTH_LEAD && born < creation->time + BIRTH_DELAY)
		fresh_note_created(pid, &status, path_name(creation->path));
	return true;
}

void creations_confirm(struct creations *creations, pid_t pid, pid_t tid)
{
	pthread_mutex_lock(&creations->lock);
	for (size_t i = creations->count; i-- > 0;) {
		if (confirm(&creations->items[i], pid, tid)) {
			free(creations->items[i].path);
			creations->items[i] = creations->items[--creations->count];
		}
	}
	pthread_mutex_unlock(&creations->lock);
}

void creations_clear(struct creations *creations)
{
	for (size_t i = 0; i < creations->count; i++)
		free(creations->items[i].path);
	free(creations->items);
	pthread_mutex_destroy(&creations->lock);
}
