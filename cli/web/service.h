// SPDX-License-Identifier: MIT
// What the requests of one `belay web` share. Each request has a thread of its own.
#ifndef BELAY_WEB_SERVICE_H
#define BELAY_WEB_SERVICE_H

#include "cli/context.h"

#include <stdatomic.h>

struct service {
	const struct context *context;
	const char *root; // of the trash
	const char *home; // the user's, or NULL
	int watch;        // inotify, on the journal's directories
	_Atomic int journal_watch;
	_Atomic uint64_t revision;
	// How far the change under way has come; both are 0 between changes.
	_Atomic size_t done, total;
};

void service_open(struct service *service, const struct context *context);
void service_close(struct service *service);

// A number that grows when the journal changes. It is a hint: the kernel may refuse a watch.
uint64_t service_revision(struct service *service);

// An observer of a change, whose context is the service.
void service_progress(size_t done, size_t total, void *context);
void service_end_change(struct service *service);

#endif
