// SPDX-License-Identifier: MIT
// The modes and times of the directories that a copy to or from an SSH root makes. They are set
// last, since each file that arrives changes its directory's time. A directory that was there
// before is left as it is: no undo could give a remote one its mode back.
#include "common/array.h"
#include "common/hash.h"
#include "policy/gate/storage/plan.h"
#include "policy/gate/workers.h"

#include <stdlib.h>

// What a usual umask leaves to others. Only a source that lacks any of it needs narrowing.
#define USUAL_ACCESS (S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH)

struct finishing {
	struct storage_plan *plan;
	struct map made; // by the hashes of remote paths, with their final slashes
};

int directories_note(struct storage_plan *plan, const cJSON *folders)
{
	const cJSON *folder;

	cJSON_ArrayForEach (folder, folders) {
		struct storage_entry *entry =
			ARRAY_PUSH(plan->directories.entries, plan->directories.count);

		if (!entry || !(entry->path = strdup(wire_string(folder, "name"))))
			return fault_errno(&plan->request->fault, "cannot plan");
		entry->mode = (unsigned)wire_count(folder, "mode");
		entry->mtime = (int64_t)wire_count(folder, "mtime");
	}
	return 0;
}

static int note_made(struct map *made, const struct plan_step *step)
{
	for (size_t length = step->first_made; length > 0 && step->target[length - 1]; length++)
		if (step->target[length - 1] == '/' &&
		    map_set(made, hash_bytes(HASH_START, step->target, length), 1) < 0)
			return -1;
	return 0;
}

static bool needs_finishing(const struct storage_plan *plan, const struct storage_entry *source)
{
	return plan->preserve || (source->mode & USUAL_ACCESS) != USUAL_ACCESS;
}

static int finish_remote(const struct finishing *finishing, const char *target,
			 const struct storage_entry *source, struct fault *fault)
{
	struct storage_plan *plan = finishing->plan;
	struct lease lease;

	if (!needs_finishing(plan, source) || !map_get(&finishing->made, hash_of_string(target)))
		return 0;
	if (site_lease(&plan->to, &lease, LEASE_TO_LOOK, fault) < 0)
		return -1;
	lease.call.follows_no_links = true;
	if (lease_end(&lease, LEASED(&lease, finish_directory, target, source, plan->preserve)) ==
	    0)
		return 0;
	// Some volumes have no modes.
	return !plan->preserve && fault->code == FAULT_PERMISSION ? 0 : -1;
}

static int finish_local(struct storage_plan *plan, const struct plan_step *step,
			struct fault *fault)
{
	cJSON *ask, *reply;

	if (step->replaced.path || !needs_finishing(plan, &step->source))
		return 0;
	ask = plan_message(plan, "finish", step->target);
	cJSON_AddNumberToObject(ask, "mode", step->source.mode);
	cJSON_AddNumberToObject(ask, "mtime", (double)step->source.mtime);
	cJSON_AddBoolToObject(ask, "preserve", plan->preserve);
	reply = request_ask(plan->request, ask, NULL, fault);
	cJSON_Delete(reply);
	return reply ? 0 : -1;
}

static int finish_step(size_t index, void *context, struct fault *fault)
{
	const struct finishing *finishing = context;
	const struct plan_step *step = &finishing->plan->steps[index];

	if (!step->source.directory || step->outcome != STEP_DONE)
		return 0;
	if (!finishing->plan->to.section)
		return finish_local(finishing->plan, step, fault);
	return finish_remote(finishing, step->target, &step->source, fault);
}

static int finish_surveyed(size_t index, void *context, struct fault *fault)
{
	const struct finishing *finishing = context;
	const struct storage_entry *source = &finishing->plan->directories.entries[index];
	char target[2 * PATH_MAX];

	snprintf(target, sizeof(target), "%s%s%s", finishing->plan->to.path, source->path,
		 *source->path ? "/" : "");
	return finish_remote(finishing, target, source, fault);
}

int directories_finish(struct storage_plan *plan)
{
	const struct config_storage *from = plan->from.section, *to = plan->to.section;
	struct finishing finishing = { .plan = plan };
	size_t count = from ? plan->count : plan->directories.count;
	int result = 0;

	if (!plan->of_directory || (from && !from->root) || (to && !to->root) ||
	    plan->action == ACTION_DELETE)
		return 0;
	for (size_t i = 0; i < plan->count && result == 0; i++)
		if (note_made(&finishing.made, &plan->steps[i]) < 0)
			result =
				fault_errno(&plan->request->fault, "cannot finish the directories");
	if (result == 0)
		result = workers_run(plan->request, plan->preserve ? plan_workers(plan, count) : 1,
				     count, from ? finish_step : finish_surveyed, &finishing);
	map_clear(&finishing.made);
	return result;
}
