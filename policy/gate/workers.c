// SPDX-License-Identifier: MIT
#include "policy/gate/workers.h"

struct worker_pool {
	struct request *request;
	size_t count;
	worker_job *job;
	void *context;
	atomic_size_t next;
	atomic_bool failed;
};

static void *run_worker(void *context)
{
	struct worker_pool *pool = context;
	size_t index;

	while (!pool->failed && (index = pool->next++) < pool->count) {
		struct fault fault = { 0 };

		if (request_check(pool->request, &fault) == 0 &&
		    pool->job(index, pool->context, &fault) == 0)
			continue;
		if (!atomic_exchange(&pool->failed, true))
			pool->request->fault = fault;
	}
	return NULL;
}

int workers_run(struct request *request, size_t workers, size_t count, worker_job *job,
		void *context)
{
	struct worker_pool pool = {
		.request = request, .count = count, .job = job, .context = context
	};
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
