// SPDX-License-Identifier: MIT
// The threads that serve calls. They outlive connections, since the Go clients open a new one for
// most requests.
#ifndef BELAY_ENDPOINT_POOL_H
#define BELAY_ENDPOINT_POOL_H

#include "policy/gate/endpoint/call.h"

#include <semaphore.h>
#include <sys/queue.h>

struct pool_job {
	struct s3_call *call;
	sem_t ended;
	STAILQ_ENTRY(pool_job) link;
};

// Starts call_serve at once: no call waits for another. Fails for a lack of threads.
int pool_start(struct pool_job *job, struct s3_call *call);
void pool_wait(struct pool_job *job);

#endif
