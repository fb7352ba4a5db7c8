// SPDX-License-Identifier: MIT
// A run's S3 endpoint: the door through which stock clients reach the gate. It checks the run's
// throw-away keys, has the gate rule on each request, and sends it on with the real ones.
//
//   server     libmicrohttpd; a worker thread for each connection, joined to it by a channel
//   peer       which process is calling
//   head, auth, payload, checksum, documents    parsing and verifying
//   routes     the operations that are served
//   call       one request's way; reads, writes and deletes serve it, with plans, series
//              and uploads
//   forward    the request to the store
#ifndef BELAY_ENDPOINT_ENDPOINT_H
#define BELAY_ENDPOINT_ENDPOINT_H

#include "policy/gate/gate.h"

// Serves the listening socket in threads of its own, and takes it over. The keys are in the gate's
// environment.
int endpoint_start(const struct gate *gate, int listener);
// Ends the connections, and waits for the requests in progress. Harmless if it was never started.
void endpoint_stop(void);

#endif
