// SPDX-License-Identifier: MIT
#include "policy/gate/workers.h"

#include <sys/param.h>

struct worker_pool {
	struct request *request;
	size_t workers, count;
	worker_job *job;
	void *context;
	atomic_size_t next;
	atomic_bool failed;
};

// A login remembers the directories that it has listed, so it takes neighbouring jobs: fewer at a
// time as they run out.
static size_t run_length(const struct worker_pool *pool)
{
	size_t taken = pool->next, left = pool->count - MIN(taken, pool->count);

	if (pool->workers <= FEW_WORKERS || pool->workers > MOST_LOGINS)
		return 1;
	return MAX(left / (2 * pool->workers), 1);
}

static void run_job(struct worker_pool *pool, size_t index)
{
	struct fault fault = { 0 };

	if (request_check(pool->request, &fault) == 0 &&
	    pool->job(index, pool->context, &fault) == 0)
		return;
	if (!atomic_exchange(&pool->failed, true))
		pool->request->fault = fault;
}

static void take_jobs(struct worker_pool *pool)
{
	while (!pool->failed && pool->next < pool->count) {
		size_t length = run_length(pool), first = atomic_fetch_add(&pool->next, length);

		for (size_t i = first; i < MIN(first + length, pool->count) && !pool->failed; i++)
			run_job(pool, i);
	}
}

struct worker {
	struct worker_pool *pool;
	size_t number; // from 1
	pthread_t thread;
};

// Each starts two more. A single thread that started them all would have to share the processor
// with those at work.
static void *run_worker(void *context)
{
	const struct worker *self = context;
	struct worker_pool *pool = self->pool;
	struct worker helpers[2];
	size_t started = 0;

	while (started < COUNT_OF(helpers)) {
		struct worker *helper = &helpers[started];

		*helper = (struct worker){ pool, .number = 2 * self->number + started };
		if (helper->number > MIN(pool->workers, pool->count) || pool->next >= pool->count ||
		    pthread_create(&helper->thread, NULL, run_worker, helper) != 0)
			break;
		started++;
	}
	take_jobs(pool);
	while (started > 0)
		pthread_join(helpers[--started].thread, NULL);
	return NULL;
}

int workers_run(struct request *request, size_t workers, size_t count, worker_job *job,
		void *context)
{
	struct worker_pool pool = { .request = request,
				    .workers = workers,
				    .count = count,
				    .job = job,
				    .context = context };

	run_worker(&(struct worker){ &pool, .number = 1 });
	return pool.failed ? -1 : 0;
}
