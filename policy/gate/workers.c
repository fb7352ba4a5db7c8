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

static void *run_worker(void *context)
{
	struct worker_pool *pool = context;

	while (!pool->failed && pool->next < pool->count) {
		size_t length = run_length(pool), first = atomic_fetch_add(&pool->next, length);

		for (size_t i = first; i < MIN(first + length, pool->count) && !pool->failed; i++)
			run_job(pool, i);
	}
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
	pthread_t threads[MANY_WORKERS];
	size_t started = 0;

	while (started + 1 < workers && pool.next < count && started + 1 < count &&
	       pthread_create(&threads[started], NULL, run_worker, &pool) == 0)
		started++;
	run_worker(&pool);
	while (started > 0)
		pthread_join(threads[--started], NULL);
	return pool.failed ? -1 : 0;
}
