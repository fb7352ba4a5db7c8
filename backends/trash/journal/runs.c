// SPDX-License-Identifier: MIT
#include "backends/trash/journal/runs.h"

#include "common/sys.h"

#include <signal.h>
#include <sys/shm.h>
#include <unistd.h>

#define SETTLE_TIMEOUT (NS_PER_SECOND / 2)
#define QUIET_TIME (2 * NS_PER_SECOND)

void runs_each(const struct settings *settings,
	       void (*visit)(struct run_state *state, void *context), void *context)
{
	struct shm_info info;
	int last = shmctl(0, SHM_INFO, (struct shmid_ds *)&info);

	for (int i = 0; i <= last; i++) {
		struct shmid_ds status;
		int segment = shmctl(i, SHM_STAT, &status);
		struct run_state *state = NULL;

		if (segment >= 0 && status.shm_segsz == sizeof(*state) &&
		    status.shm_perm.uid == geteuid())
			state = run_state_attach_other(settings, segment);
		if (state) {
			visit(state, context);
			shmdt(state);
		}
	}
}

static void settle_run(struct run_state *state, void *context)
{
	int64_t now = sys_uptime();
	bool *busy = context;

	run_state_flush(state, SETTLE_TIMEOUT);
	for (const struct actor *actor = state->actors; actor < state->actors + ACTOR_SLOTS;
	     actor++)
		if (actor->serial && now - actor->active < QUIET_TIME && kill(actor->pid, 0) == 0)
			*busy = true;
}

bool runs_settle(const struct settings *settings)
{
	bool busy = false;

	runs_each(settings, settle_run, &busy);
	return busy;
}
