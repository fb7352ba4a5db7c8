// SPDX-License-Identifier: MIT
#include "cli/web/task.h"

#define MOST_PROBLEMS 50

// Guards the list, and the client of each task in it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, task) tasks;

static void note_progress(size_t done, size_t total, void *context)
{
	service_progress(done, total, ((struct task *)context)->service);
}

static void note_problem(const char *path, const struct fault *reason, void *context)
{
	cJSON *problems = ((struct task *)context)->problems, *problem;

	if (cJSON_GetArraySize(problems) >= MOST_PROBLEMS)
		return;
	problem = json_fault(reason);
	json_add_name(problem, "path", path);
	cJSON_AddItemToArray(problems, problem);
}

static void note_event(const cJSON *event, void *context)
{
	if (strcmp(wire_string(event, "event"), "progress") == 0)
		note_progress(wire_count(event, "bytes"), wire_count(event, "total_bytes") + 1,
			      context);
}

static bool is_stopped(void *context)
{
	return ((struct task *)context)->stopped;
}

// Only the user has the token, so the call itself is the approval. The rules still apply.
void task_begin(struct task *task, struct api_request *request)
{
	*task = (struct task){
		{ &request->service->context->settings,
		  { note_progress, note_problem, .context = task, .cancelled = is_stopped },
		  .gate = { .confirmed = true, .observer = note_event, .context = task },
		  .client = &task->client,
		  .client_lock = &lock },
		request->service,
		cJSON_CreateArray(),
		.name = request_text(request, "task"),
	};
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&tasks, task, link);
	pthread_mutex_unlock(&lock);
}

void task_end(struct task *task)
{
	pthread_mutex_lock(&lock);
	LIST_REMOVE(task, link);
	pthread_mutex_unlock(&lock);
	recover_clear(&task->recovery);
}

bool task_stop(const char *name)
{
	bool found = false;

	pthread_mutex_lock(&lock);
	for (struct task *task = LIST_FIRST(&tasks); task; task = LIST_NEXT(task, link)) {
		if (!task->name || strcmp(task->name, name) != 0)
			continue;
		found = true;
		task->stopped = true;
		if (task->client)
			client_cancel(task->client);
	}
	pthread_mutex_unlock(&lock);
	return found;
}
