// SPDX-License-Identifier: MIT
#include "backends/http/parallel.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/param.h>
#include <time.h>

struct crew {
	size_t count;
	http_job *job;
	void *context;
	atomic_size_t next;
	_Atomic int64_t moved;
	atomic_bool stop;
	_Atomic(const struct fault *) first_fault;
	sem_t finished;
};

struct worker {
	struct crew *crew;
	pthread_t thread;
	struct http_task task;
	struct fault fault;
};

static bool pool_progress(int64_t bytes, void *context)
{
	struct crew *crew = context;

	crew->moved += bytes;
	return !crew->stop;
}

static void *work(void *context)
{
	struct worker *worker = context;
	struct crew *crew = worker->crew;
	const struct fault *none = NULL;

	for (size_t index; !crew->stop && (index = crew->next++) < crew->count;) {
		if (crew->job(&worker->task, index, crew->context) != 0) {
			atomic_compare_exchange_strong(&crew->first_fault, &none, &worker->fault);
			crew->stop = true;
		}
	}
	retry_report(&worker->task.retry);
	sem_post(&crew->finished);
	return NULL;
}

static int start(struct worker *worker, struct crew *crew, const struct http_task *task,
		 size_t lane)
{
	*worker = (struct worker){ .crew = crew, .task = *task };
	worker->task.lane = &task->client->lanes[lane];
	worker->task.retry.moved = 0;
	worker->task.retry.call.progress = pool_progress;
	worker->task.retry.call.context = crew;
	worker->task.retry.call.fault = &worker->fault;
	errno = pthread_create(&worker->thread, NULL, work, worker);
	return errno ? -1 : 0;
}

static void oversee(struct http_task *task, struct crew *crew, size_t running)
{
	while (running > 0) {
		struct timespec until;

		clock_gettime(CLOCK_MONOTONIC, &until);
		until.tv_nsec += RETRY_TICK_MS * 1000000L;
		until.tv_sec += until.tv_nsec / 1000000000;
		until.tv_nsec %= 1000000000;
		if (sem_clockwait(&crew->finished, CLOCK_MONOTONIC, &until) == 0)
			running--;
		task->retry.moved += atomic_exchange(&crew->moved, 0);
		retry_report(&task->retry);
		if (task->retry.cancelled)
			crew->stop = true;
	}
}

int http_parallel(struct http_task *task, size_t count, http_job *job, void *context)
{
	struct crew crew = { .count = count, .job = job, .context = context };
	struct worker workers[HTTP_LANES];
	size_t started = 0;

	if (count <= 1)
		return count ? job(task, 0, context) : 0;
	sem_init(&crew.finished, 0, 0);
	while (started < MIN(count, HTTP_LANES) &&
	       start(&workers[started], &crew, task, started) == 0)
		started++;
	oversee(task, &crew, started);
	for (size_t i = 0; i < started; i++)
		pthread_join(workers[i].thread, NULL);
	sem_destroy(&crew.finished);
	if (!started)
		return http_fail_errno(task);
	if (retry_tick(&task->retry) != 0)
		return -1;
	if (!crew.first_fault)
		return 0;
	*task->retry.call.fault = *crew.first_fault;
	return -1;
}
