// SPDX-License-Identifier: MIT
// Transfers and remote commands, as others can watch and cancel them.
//
// A job is {id, run, time, updated, operation, summary, state, bytes, total_bytes, files,
// total_files}, and {error: {code, message}} if it did not end well. Its state is "running",
// "done", "failed" or "killed". A command may have {background, exit_status} too, and a log: see
// job-log.h.
#ifndef BELAY_CLIENT_JOBS_H
#define BELAY_CLIENT_JOBS_H

#include "policy/client/wire.h"

// An array of those that run and the latest that have ended, oldest first.
cJSON *jobs_list(const char *data);
// NULL with ENOENT if there is none.
cJSON *jobs_get(const char *data, const char *id);
bool jobs_is_running(const cJSON *job);
// Asks it to stop, which it does within moments. ESRCH: it has ended.
int jobs_cancel(const char *data, const char *id);

// The gate's side: writes the job as it stands, at least every few seconds. Returns whether it
// has been asked to stop.
bool jobs_publish(const char *data, cJSON *job);
// Gives it the state that the fault, or the lack of one, comes to.
void jobs_end(cJSON *job, const struct fault *fault);
// Forgets the oldest of those that have ended.
void jobs_tidy(const char *data);

#endif
