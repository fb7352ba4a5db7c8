// SPDX-License-Identifier: MIT
#include "policy/gate/endpoint/pool.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

#define IDLE_SECONDS 2

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t queued = PTHREAD_COND_INITIALIZER;
static STAILQ_HEAD(, pool_job) jobs = STAILQ_HEAD_INITIALIZER(jobs);
static size_t spare; // idle threads, less the jobs in the queue

// NULL once the thread has been idle for too long.
static struct pool_job *next_job(struct pool_job *finished)
{
	struct timespec deadline;
	struct pool_job *job;
	int error = 0;

	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec += IDLE_SECONDS;
	pthread_mutex_lock(&lock);
	spare++;
	sem_post(&finished->ended);
	while (STAILQ_EMPTY(&jobs) && error == 0)
		error = pthread_cond_clockwait(&queued, &lock, CLOCK_MONOTONIC, &deadline);
	job = STAILQ_FIRST(&jobs);
	if (job)
		STAILQ_REMOVE_HEAD(&jobs, link);
	else
		spare--;
	pthread_mutex_unlock(&lock);
	return job;
}

static void *work(void *first)
{
	for (struct pool_job *job = first; job; job = next_job(job))
		call_serve(job->call);
	return NULL;
}

int pool_start(struct pool_job *job, struct s3_call *call)
{
	pthread_t thread;
	bool taken;

	job->call = call;
	sem_init(&job->ended, 0, 0);
	pthread_mutex_lock(&lock);
	taken = spare > 0;
	if (taken) {
		spare--;
		STAILQ_INSERT_TAIL(&jobs, job, link);
	}
	pthread_mutex_unlock(&lock);
	if (taken)
		pthread_cond_signal(&queued);
	else if (pthread_create(&thread, NULL, work, job) == 0)
		pthread_detach(thread);
	else
		return -1;
	return 0;
}

void pool_wait(struct pool_job *job)
{
	TEMP_FAILURE_RETRY(sem_wait(&job->ended));
}
