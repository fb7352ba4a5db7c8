// SPDX-License-Identifier: MIT
// An undo, a restore or a plan under way. Any of them may wait for a remote, so another request can
// stop it by the name that the argument "task" gave it.
#ifndef BELAY_WEB_TASK_H
#define BELAY_WEB_TASK_H

#include "cli/recover.h"
#include "cli/web/request.h"

#include <sys/queue.h>

struct task {
	struct recovery recovery;
	struct service *service;
	cJSON *problems;  // the first few; the caller takes them over
	const char *name; // or NULL
	_Atomic(struct client *) client;
	atomic_bool stopped;
	LIST_ENTRY(task) link;
};

void task_begin(struct task *task, struct api_request *request);
void task_end(struct task *task);
// Returns whether a task of that name is under way.
bool task_stop(const char *name);

#endif
