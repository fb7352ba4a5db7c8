// SPDX-License-Identifier: MIT
#include "cli/web/service.h"

#include "common/path.h"
#include "common/sys.h"

#include <sys/inotify.h>
#include <unistd.h>

#define DIRECTORY_EVENTS (IN_CREATE | IN_DELETE | IN_MOVE | IN_MODIFY | IN_ONLYDIR)

static int watch_below(const struct service *service, const char *name)
{
	char buffer[PATH_MAX];
	struct text path = TEXT_OVER(buffer);

	text_add(&path, service->root);
	path_add(&path, "journal");
	path_add(&path, name);
	return inotify_add_watch(service->watch, buffer, DIRECTORY_EVENTS);
}

static int watch_shard(const char *name, uint64_t inode, void *service)
{
	(void)inode;
	watch_below(service, name);
	return 0;
}

// Watching a directory again changes nothing.
static void watch_shards(struct service *service)
{
	char buffer[32768];
	int root = sys_open(AT_FDCWD, service->root, O_PATH | O_DIRECTORY, 0);
	int journal = sys_open(root, "journal", O_RDONLY | O_DIRECTORY, 0);

	if (journal >= 0)
		sys_list(journal, buffer, sizeof(buffer), watch_shard, service);
	sys_close(journal);
	sys_close(root);
}

void service_open(struct service *service, const struct context *context)
{
	*service = (struct service){ .context = context,
				     .root = context->settings.root,
				     .home = context_home(),
				     .watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC) };
}

void service_close(struct service *service)
{
	sys_close(service->watch);
}

uint64_t service_revision(struct service *service)
{
	char events[65536];
	// The journal's directory comes with the first thing that is kept.
	int journal = watch_below(service, ".");
	bool changed = atomic_exchange(&service->journal_watch, journal) != journal;

	for (ssize_t got = sizeof(events); got > (ssize_t)sizeof(events) / 2;) {
		got = read(service->watch, events, sizeof(events));
		changed |= got > 0;
	}
	if (!changed)
		return service->revision;
	watch_shards(service);
	return ++service->revision;
}

void service_progress(size_t done, size_t total, void *context)
{
	struct service *service = context;

	service->done = done;
	service->total = total;
}

void service_end_change(struct service *service)
{
	service_progress(0, 0, service);
	service->revision++;
}
