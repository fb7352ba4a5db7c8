// SPDX-License-Identifier: MIT
// Runs the jobs of one request in parallel.
#ifndef BELAY_GATE_WORKERS_H
#define BELAY_GATE_WORKERS_H

#include "policy/gate/request.h"

// For an object store, where a small request costs only its round trip.
#define MANY_WORKERS 256
// FTP servers commonly allow one user only a few logins.
#define FEW_WORKERS 2
// So more are tried first, up to this many. OpenSSH turns some away once ten are under way.
#define MOST_LOGINS 8

typedef int worker_job(size_t index, void *context, struct fault *fault);

// Starts jobs 0 to count - 1, roughly in order, on up to `workers` threads, the caller's among
// them. The first failure becomes the request's fault, and no job starts after it.
int workers_run(struct request *request, size_t workers, size_t count, worker_job *job,
		void *context);

#endif
