// SPDX-License-Identifier: MIT
#include "backends/retry.h"

#include "common/sys.h"

#include <poll.h>
#include <sys/param.h>

#define MOST_ATTEMPTS 5
#define MOST_STALLS 2
#define FIRST_PAUSE (NS_PER_SECOND / 5)
#define MOST_RETRY_AFTER 30

void pace_report(struct pace *pace)
{
	if (pace->call.progress && !pace->call.progress(pace->moved, pace->call.context))
		pace->cancelled = true;
	pace->moved = 0;
	pace->next_report = sys_uptime() + PACE_TICK_MS * (NS_PER_SECOND / 1000);
}

int pace_tick(struct pace *pace)
{
	struct fault *fault = pace->call.fault;
	int64_t now = sys_uptime();

	if (now >= pace->next_report)
		pace_report(pace);
	if (pace->deadline)
		return now < pace->deadline ? 0 : fault_set(fault, FAULT_TIMEOUT, "out of time");
	return pace->cancelled ? fault_set(fault, FAULT_CANCELLED, "cancelled") : 0;
}

bool pace_back_off(struct pace *pace, struct retries *retries, int64_t retry_after)
{
	int64_t now = sys_uptime(), pause = FIRST_PAUSE << retries->failures, until;

	if (++retries->failures == MOST_ATTEMPTS ||
	    (pace->call.fault->code == FAULT_TIMEOUT && ++retries->stalls == MOST_STALLS))
		return false;
	// The clock is random enough to keep those who failed together from returning together.
	pause -= now % 1000 * pause / 2000;
	until = now + MAX(pause, MIN(MAX(retry_after, 0), MOST_RETRY_AFTER) * NS_PER_SECOND);
	while (sys_uptime() < until) {
		if (pace_tick(pace) != 0)
			return false;
		poll(NULL, 0, PACE_TICK_MS / 2);
	}
	return true;
}

int pace_finish(struct pace *pace, int result)
{
	if (result == 0)
		pace->call.fault->code = FAULT_NONE;
	return result;
}
