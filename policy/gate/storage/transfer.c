// SPDX-License-Identifier: MIT
// One step of a copy, a move, an upload, a download or a mkdir.
#include "common/spool.h"
#include "policy/gate/storage/execute.h"

#include <unistd.h>

// Only what was seen, and so kept, may be replaced.
static enum storage_write write_mode(const struct plan_step *step)
{
	return step->replaced.path ? STORAGE_OVERWRITE : STORAGE_CREATE;
}

static int fetch(struct storage_plan *plan, const struct plan_step *step, int fd,
		 struct fault *fault)
{
	struct lease lease;

	if (site_lease(&plan->from, &lease, LEASE_TO_TRANSFER, fault) < 0)
		return -1;
	return lease_end(&lease, LEASED(&lease, download, &step->source, fd));
}

// Notes in the step whether the target may have changed.
static int note_write(struct plan_step *step, int result, const struct fault *fault)
{
	if (step->outcome != STEP_UNSURE)
		step->outcome = result == 0 ? STEP_UNSURE : execute_outcome(fault);
	return result;
}

static int deliver(struct storage_plan *plan, struct plan_step *step, int fd,
		   const struct storage_metadata *metadata, struct fault *fault)
{
	struct lease lease;

	if (site_lease(&plan->to, &lease, LEASE_TO_TRANSFER, fault) < 0)
		return -1;
	return note_write(step,
			  lease_end(&lease, LEASED(&lease, upload, step->target, fd,
						   step->source.size, metadata, write_mode(step))),
			  fault);
}

static int upload(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	int fd = plan_open_source(plan, step, fault);
	int result = fd < 0 ? -1 : deliver(plan, step, fd, plan->metadata, fault);

	sys_close(fd);
	return result;
}

// Frees the question and the reply.
static int tell_client(struct storage_plan *plan, cJSON *ask, struct fault *fault)
{
	cJSON *reply = request_ask(plan->request, ask, NULL, fault);

	cJSON_Delete(reply);
	return reply ? 0 : -1;
}

static cJSON *ask_about(const char *what, const struct plan_step *step)
{
	cJSON *ask = request_message("ask", what);

	cJSON_AddStringToObject(ask, "name", step->target);
	return ask;
}

static int download(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	int fd = -1;
	cJSON *created = request_ask(plan->request, ask_about("create", step), &fd, fault), *commit;
	uint64_t handle = wire_count(created, "handle");
	int result = created ? fetch(plan, step, fd, fault) : -1;

	cJSON_Delete(created);
	// NFS may tell of a full disk only now.
	if (fd >= 0 && close(fd) < 0 && result == 0)
		result = fault_errno(fault, "cannot write the local file");
	if (result < 0)
		return -1;
	commit = request_message("ask", "commit");
	cJSON_AddNumberToObject(commit, "handle", (double)handle);
	cJSON_AddBoolToObject(commit, "overwrite", step->replaced.path != NULL);
	cJSON_AddNumberToObject(commit, "mtime", (double)step->source.mtime);
	cJSON_AddNumberToObject(commit, "mode", step->source.mode);
	return tell_client(plan, commit, fault);
}

static int make_directory(struct storage_plan *plan, const struct plan_step *step,
			  struct fault *fault)
{
	struct lease lease;

	if (!plan->to.section)
		return tell_client(plan, ask_about("folder", step), fault);
	if (!*step->target || step->implied)
		return 0;
	if (site_lease(&plan->to, &lease, LEASE_TO_LOOK, fault) < 0)
		return -1;
	return lease_end(&lease, LEASED(&lease, mkdir, step->target));
}

// Returns 1 if the copy is there and of the right size, 0 if it is not.
static int has_arrived(struct storage_plan *plan, const struct plan_step *step, struct fault *fault)
{
	struct storage_entry copy = { 0 };
	int result = site_look(&plan->to, step->target, &copy, fault);

	if (result == 0)
		result = copy.path && !copy.directory && copy.size == step->source.size;
	storage_entry_clear(&copy);
	return result;
}

// `copied` is the source as it was then. If the copy has landed on the source itself, through
// another section, only its time shows that.
static int remove_source(struct storage_plan *plan, const struct plan_step *step,
			 const struct storage_entry *copied, enum likeness likeness,
			 struct fault *fault)
{
	const char *paths[] = { step->source.path };
	int arrived = has_arrived(plan, step, fault);
	bool removed = false;
	struct lease lease;

	if (arrived == 0)
		return fault_set(fault, FAULT_HASH_MISMATCH,
				 "the copy did not arrive whole, so the source was left");
	if (arrived < 0 || site_confirm(&plan->from, copied, likeness, fault) < 0 ||
	    site_lease(&plan->from, &lease, LEASE_TO_LOOK, fault) < 0)
		return -1;
	return lease_end(&lease, LEASED(&lease, remove, paths, 1, &removed));
}

// Within one second even the time does not, and removing the source has removed the copy too.
static int repair_if_gone(struct storage_plan *plan, struct plan_step *step, int spool,
			  const struct storage_metadata *metadata, struct fault *fault)
{
	struct storage_entry copy = { 0 };
	int result = site_look(&plan->to, step->target, &copy, fault);

	if (result == 0 && !copy.path)
		result = deliver(plan, step, spool, metadata, fault);
	storage_entry_clear(&copy);
	return result;
}

// For when it was kept some time ago: before other files had their turn, or a source was fetched.
static int confirm_victim(struct storage_plan *plan, const struct plan_step *step,
			  struct fault *fault)
{
	struct site *site;
	const struct storage_entry *victim = plan_victim(plan, step, &site);

	return victim && !victim->link ? site_confirm(site, victim, BY_SIZE_AND_ETAG, fault) : 0;
}

static int relay(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	struct storage_metadata metadata = { 0 };
	struct storage_entry source = { 0 };
	int spool = spool_open(), result = -1;

	if (spool < 0)
		return fault_errno(fault, "cannot make a temporary file");
	if (site_stat(&plan->from, step->source.path, &source, &metadata, fault) == 0 &&
	    fetch(plan, step, spool, fault) == 0 && confirm_victim(plan, step, fault) == 0) {
		// Its bytes are counted again on their way out.
		plan->request->tally.bytes -= (int64_t)step->source.size;
		if (source.mode)
			SYS(fchmod, spool, source.mode);
		result = deliver(plan, step, spool, &metadata, fault);
	}
	if (result == 0 && step->action == ACTION_MOVE)
		result = remove_source(plan, step, &source, BY_TIME_TOO, fault);
	if (result == 0 && step->action == ACTION_MOVE && step->replaced.path)
		result = repair_if_gone(plan, step, spool, &metadata, fault);
	sys_close(spool);
	storage_entry_clear(&source);
	storage_metadata_clear(&metadata);
	return result;
}

static int copy_or_move(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	const struct storage_backend *backend = connection_backend(plan->to.section);
	bool renames = step->action == ACTION_MOVE && backend->rename;
	struct lease lease;
	int result;

	if (plan->from.section != plan->to.section || (!renames && !backend->copy))
		return relay(plan, step, fault);
	if (site_lease(&plan->to, &lease, LEASE_TO_LOOK, fault) < 0)
		return -1;
	if (renames)
		result = LEASED(&lease, rename, step->source.path, step->target, write_mode(step));
	else
		result = LEASED(&lease, copy, &step->source, step->target, write_mode(step));
	if (note_write(step, lease_end(&lease, result), fault) < 0)
		return -1;
	plan->request->tally.bytes += (int64_t)step->source.size;
	return step->action == ACTION_MOVE && !renames
		       ? remove_source(plan, step, &step->source, BY_SIZE_AND_ETAG, fault)
		       : 0;
}

static int transfer_file(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	if ((plan->files > 1 && confirm_victim(plan, step, fault) < 0) ||
	    (step->action == ACTION_MOVE && safeguard_move(plan, step, fault) < 0))
		return -1;
	if (step->action == ACTION_UPLOAD)
		return upload(plan, step, fault);
	return step->action == ACTION_DOWNLOAD ? download(plan, step, fault)
					       : copy_or_move(plan, step, fault);
}

int transfer_step(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	bool from_remote = plan->from.section;

	if (step->action == ACTION_DELETE)
		return 0;
	if ((step->source.directory ? make_directory(plan, step, fault)
				    : transfer_file(plan, step, fault)) < 0)
		return site_blame(from_remote ? &plan->from : &plan->to,
				  rules_action_name(step->action),
				  from_remote ? step->source.path : step->target, fault);
	// A moved directory is done only once its source has gone too.
	step->outcome =
		step->source.directory && step->action == ACTION_MOVE ? STEP_UNSURE : STEP_DONE;
	plan->request->tally.files += !step->source.directory;
	return 0;
}
