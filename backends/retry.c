// SPDX-License-Identifier: MIT
#include "backends/retry.h"

#include "common/sys.h"

#include <poll.h>
#include <sys/param.h>

#define MOST_ATTEMPTS 5
#define MOST_STALLS 2
#define FIRST_PAUSE (NS_PER_SECOND / 5)
#define MOST_RETRY_AFTER 30

void retry_report(struct retry *retry)
{
	if (retry->call.progress && !retry->call.progress(retry->moved, retry->call.context))
		retry->cancelled = true;
	retry->moved = 0;
	retry->next_report = sys_uptime() + RETRY_TICK_MS * (NS_PER_SECOND / 1000);
}

int retry_tick(struct retry *retry)
{
	struct fault *fault = retry->call.fault;
	int64_t now = sys_uptime();

	if (now >= retry->next_report)
		retry_report(retry);
	if (retry->deadline)
		return now < retry->deadline ? 0 : fault_set(fault, FAULT_TIMEOUT, "out of time");
	return retry->cancelled ? fault_set(fault, FAULT_CANCELLED, "cancelled") : 0;
}

bool retry_back_off(struct retry *retry, struct retry_count *retries, int64_t retry_after)
{
	int64_t now = sys_uptime(), pause = FIRST_PAUSE << retries->failures, until;

	if (++retries->failures == MOST_ATTEMPTS ||
	    (retry->call.fault->code == FAULT_TIMEOUT && ++retries->stalls == MOST_STALLS))
		return false;
	// The clock is random enough to keep those who failed together from returning together.
	pause -= now % 1000 * pause / 2000;
	until = now + MAX(pause, MIN(MAX(retry_after, 0), MOST_RETRY_AFTER) * NS_PER_SECOND);
	while (sys_uptime() < until) {
		if (retry_tick(retry) != 0)
			return false;
		poll(NULL, 0, RETRY_TICK_MS / 2);
	}
	return true;
}

int retry_finish(struct retry *retry, int result)
{
	if (result == 0)
		retry->call.fault->code = FAULT_NONE;
	return result;
}
