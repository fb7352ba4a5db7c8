// SPDX-License-Identifier: MIT
// One step of a copy, a move, an upload, a download or a mkdir.
#include "backends/trash/journal/fingerprint.h"
#include "common/spool.h"
#include "policy/gate/storage/execute.h"
#include "policy/gate/storage/metadata.h"

#include <stdlib.h>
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
	lease.call.may_grow_to = plan->request->config->remote.max_transfer;
	return lease_end(&lease, LEASED(&lease, download, &step->source, fd));
}

// One call that writes a step's target.
struct target_write {
	struct lease lease;
	struct storage_outcome outcome;
	const char *etag;
};

static int begin_write(struct target_write *write, struct storage_plan *plan,
		       const struct plan_step *step, enum lease_use use, struct fault *fault)
{
	*write = (struct target_write){ .etag = step->replaced.etag };
	if (site_lease(&plan->to, &write->lease, use, fault) < 0)
		return -1;
	write->lease.call.etags = &write->etag;
	write->lease.call.existing = step->restores || step->action == ACTION_MOVE;
	write->lease.call.outcome = &write->outcome;
	write->lease.call.follows_no_links = true;
	write->lease.call.may_grow_to = plan->request->config->remote.max_transfer;
	return 0;
}

// Notes in the step whether the target may have changed, and in the journal what it has become.
static int note_write(struct storage_plan *plan, struct plan_step *step,
		      const struct storage_outcome *outcome, int result, const struct fault *fault)
{
	if (step->outcome != STEP_UNSURE && (result == 0 || !outcome->untouched))
		step->outcome = result == 0 ? STEP_UNSURE : execute_outcome(fault);
	step->first_made = outcome->first_made;
	safeguard_written(plan, step, outcome, result == 0);
	return result;
}

static int end_write(struct target_write *write, struct storage_plan *plan, struct plan_step *step,
		     int result)
{
	return note_write(plan, step, &write->outcome, lease_end(&write->lease, result),
			  write->lease.call.fault);
}

static int deliver(struct storage_plan *plan, struct plan_step *step, int fd,
		   const struct storage_metadata *metadata, struct fault *fault)
{
	struct target_write write;
	int result;

	if (begin_write(&write, plan, step, LEASE_TO_TRANSFER, fault) < 0)
		return -1;
	if (!site_has(&plan->to, STORAGE_PREFIXES) && step->source.size <= LARGE_FILE)
		step->written_hash = fingerprint_prefix(fd, step->source.size);
	result = LEASED(&write.lease, upload, step->target, fd, step->source.size, metadata,
			write_mode(step));
	return end_write(&write, plan, step, result);
}

static int describe_upload(const struct storage_plan *plan, const struct plan_step *step,
			   struct storage_metadata *metadata)
{
	const char *type = plan->content_type;

	if (step->kept)
		return metadata_decode(metadata, step->kept->entry.detail);
	if (!type || !*type)
		type = metadata_guess_type(*step->source.path || !plan->local ? step->source.path
									      : plan->local);
	if (!type)
		type = metadata_guess_type(step->target);
	return type ? storage_metadata_add(metadata, "content-type", type) : 0;
}

// Under an SSH root, only with `preserve` does a file get exactly the mode and the time of `fd`.
static int add_mode_and_time(const struct storage_plan *plan, int fd,
			     struct storage_metadata *metadata)
{
	char mode[8], mtime[24];
	struct stat status;

	if (!plan->preserve || !plan->to.section->root)
		return 0;
	if (fstat(fd, &status) < 0)
		return -1;
	snprintf(mode, sizeof(mode), "%o", status.st_mode & ACCESSPERMS);
	snprintf(mtime, sizeof(mtime), "%jd", (intmax_t)status.st_mtime);
	return storage_metadata_add(metadata, "mode", mode) < 0
		       ? -1
		       : storage_metadata_add(metadata, "mtime", mtime);
}

static int upload(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	struct storage_metadata metadata = { 0 };
	int fd = plan_open_source(plan, step, fault), result = -1;

	if (fd >= 0 && (describe_upload(plan, step, &metadata) < 0 ||
			add_mode_and_time(plan, fd, &metadata) < 0))
		fault_errno(fault, "cannot upload");
	else if (fd >= 0)
		result =
			deliver(plan, step, fd, plan->metadata ? plan->metadata : &metadata, fault);
	storage_metadata_clear(&metadata);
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

static int download(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	int fd = -1;
	cJSON *created = request_ask(plan->request, plan_message(plan, "create", step->target), &fd,
				     fault),
	      *commit;
	uint64_t handle = wire_count(created, "handle");
	int result = created ? fetch(plan, step, fd, fault) : -1;

	cJSON_Delete(created);
	// NFS may tell of a full disk only now.
	if (fd >= 0 && close(fd) < 0 && result == 0)
		result = fault_errno(fault, "cannot write the local file");
	if (result < 0)
		return -1;
	commit = plan_message(plan, "commit", NULL);
	cJSON_AddNumberToObject(commit, "handle", (double)handle);
	cJSON_AddBoolToObject(commit, "overwrite", step->replaced.path != NULL);
	cJSON_AddNumberToObject(commit, "mtime", (double)step->source.mtime);
	cJSON_AddNumberToObject(commit, "mode", step->source.mode);
	cJSON_AddBoolToObject(commit, "preserve", plan->preserve && plan->from.section->root);
	return tell_client(plan, commit, fault);
}

static int write_by_hook(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	struct storage_outcome outcome = { 0 };
	int result = plan->write(plan, step, &outcome, fault);

	if (result == 0 && site_is_directory(step->target) && !step->replaced.path)
		outcome.first_made = strlen(step->target);
	return note_write(plan, step, &outcome, result, fault);
}

static int make_directory(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	struct target_write write;

	if (plan->write)
		return write_by_hook(plan, step, fault);
	if (!plan->to.section)
		return tell_client(plan, plan_message(plan, "folder", step->target), fault);
	if (!*step->target || step->implied)
		return 0;
	if (begin_write(&write, plan, step, LEASE_TO_LOOK, fault) < 0)
		return -1;
	return end_write(&write, plan, step, LEASED(&write.lease, mkdir, step->target));
}

static int check_arrival(struct storage_plan *plan, const struct plan_step *step,
			 struct fault *fault)
{
	struct storage_entry copy = { 0 };
	int result = site_look(&plan->to, step->target, &copy, fault);

	if (result == 0 && (!copy.path || copy.directory || copy.size != step->source.size))
		result = fault_set(fault, FAULT_HASH_MISMATCH,
				   "the copy did not arrive whole, so the source was left");
	storage_entry_clear(&copy);
	return result;
}

// `copied` is the source as it was then. If the copy has landed on the source itself, through
// another section, only its time shows that.
static int remove_source(struct storage_plan *plan, struct plan_step *step,
			 const struct storage_entry *copied, enum likeness likeness,
			 struct fault *fault)
{
	const char *paths[] = { step->source.path }, *etags[] = { copied->etag };
	bool removed = false;
	struct lease lease;

	step->copied = true;
	if (site_confirm(&plan->from, copied, likeness, fault) < 0 ||
	    site_lease(&plan->from, &lease, LEASE_TO_LOOK, fault) < 0)
		return -1;
	lease.call.etags = etags;
	if (lease_end(&lease, LEASED(&lease, remove, paths, 1, &removed)) < 0)
		return -1;
	step->copied = false;
	return 0;
}

// Within one second even the time does not, and removing the source has removed the copy too.
static int repair_if_gone(struct storage_plan *plan, struct plan_step *step, int spool,
			  const struct storage_metadata *metadata, struct fault *fault)
{
	struct storage_entry copy = { 0 };
	int result = site_look(&plan->to, step->target, &copy, fault);

	if (result == 0 && !copy.path) {
		free(step->replaced.etag);
		step->replaced.etag = NULL;
		result = deliver(plan, step, spool, metadata, fault);
	}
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

// KMS keys and storage classes belong to one provider and region.
static bool stays_in_store(const struct storage_plan *plan)
{
	const struct storage_access *from = &plan->from.section->access,
				    *to = &plan->to.section->access;

	return plan->from.section->kind == plan->to.section->kind &&
	       strcmp(from->endpoint ? from->endpoint : "", to->endpoint ? to->endpoint : "") ==
		       0 &&
	       strcmp(from->region ? from->region : "", to->region ? to->region : "") == 0;
}

// An earlier version cannot be looked at by its name, so its entry describes it.
static int describe_source(struct storage_plan *plan, const struct plan_step *step,
			   struct storage_entry *source, struct storage_metadata *metadata,
			   struct fault *fault)
{
	if (!step->source.version)
		return site_stat(&plan->from, step->source.path, source, metadata, fault);
	return metadata_decode(metadata, step->kept->entry.detail) < 0
		       ? fault_errno(fault, "cannot undo")
		       : 0;
}

// Makes the spool stand for a file under an SSH root, which may have grown since it was planned.
static int copy_status(struct storage_plan *plan, struct plan_step *step, int spool,
		       struct storage_metadata *metadata)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
					  { .tv_sec = step->source.mtime } };
	off_t size = lseek(spool, 0, SEEK_END);

	storage_metadata_clear(metadata);
	if (size < 0 || SYS(fchmod, spool, step->source.mode) < 0 ||
	    SYS(utimensat, spool, 0, (long)times, 0) < 0)
		return -1;
	step->source.size = (uint64_t)size;
	return add_mode_and_time(plan, spool, metadata);
}

static int relay(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	struct storage_metadata metadata = { 0 };
	struct storage_entry source = { 0 };
	int spool = spool_open(), result = -1;

	if (spool < 0)
		return fault_errno(fault, "cannot make a temporary file");
	if (describe_source(plan, step, &source, &metadata, fault) == 0 &&
	    fetch(plan, step, spool, fault) == 0 && confirm_victim(plan, step, fault) == 0) {
		// Its bytes are counted again on their way out.
		plan->request->tally.bytes -= (int64_t)step->source.size;

		if (!stays_in_store(plan))
			metadata_leave_store(&metadata);
		if (plan->from.section->root && copy_status(plan, step, spool, &metadata) < 0)
			fault_errno(fault, "cannot use a temporary file");
		else
			result = deliver(plan, step, spool, &metadata, fault);
	}
	if (result == 0 && step->action == ACTION_MOVE)
		result = check_arrival(plan, step, fault);
	if (result == 0 && step->action == ACTION_MOVE)
		result = remove_source(plan, step, &source, BY_TIME_TOO, fault);
	if (result == 0 && step->action == ACTION_MOVE && step->replaced.path)
		result = repair_if_gone(plan, step, spool, &metadata, fault);
	sys_close(spool);
	storage_entry_clear(&source);
	storage_metadata_clear(&metadata);
	return result;
}

// The backend checks its copy.
static int copy_on_server(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	struct storage_metadata metadata = { 0 };
	struct target_write write;
	int result = step->source.version ? describe_source(plan, step, NULL, &metadata, fault) : 0;

	if (result == 0)
		result = begin_write(&write, plan, step, LEASE_TO_LOOK, fault);
	if (result == 0) {
		write.lease.call.metadata = step->source.version ? &metadata : NULL;
		result = end_write(
			&write, plan, step,
			LEASED(&write.lease, copy, &step->source, step->target, write_mode(step)));
	}
	storage_metadata_clear(&metadata);
	if (result < 0 || step->action != ACTION_MOVE)
		return result;
	step->copied = plan->removes_later;
	return step->copied ? 0 : remove_source(plan, step, &step->source, BY_SIZE_AND_ETAG, fault);
}

static int rename_on_server(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	struct target_write write;

	if (begin_write(&write, plan, step, LEASE_TO_LOOK, fault) < 0)
		return -1;
	return end_write(
		&write, plan, step,
		LEASED(&write.lease, rename, step->source.path, step->target, write_mode(step)));
}

static int copy_or_move(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	const struct storage_backend *backend = connection_backend(plan->to.section);
	bool renames = step->action == ACTION_MOVE && backend->rename;
	int result;

	if (plan->from.section != plan->to.section || (!renames && !backend->copy))
		return relay(plan, step, fault);
	result = renames ? rename_on_server(plan, step, fault) : copy_on_server(plan, step, fault);
	if (result == 0)
		plan->request->tally.bytes += (int64_t)step->source.size;
	return result;
}

// One request replaces a small object, and a store that honours its condition checks the victim.
static bool needs_confirming(const struct storage_plan *plan, const struct plan_step *step)
{
	bool conditional = step->action == ACTION_UPLOAD && step->replaced.etag &&
			   step->source.size <= SMALL_FILE && plan->to.connection &&
			   connection_findings(plan->to.connection)->honours_conditions;

	return (plan->files > 1 || plan->among_others) && !conditional;
}

static int transfer_file(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	if ((needs_confirming(plan, step) && confirm_victim(plan, step, fault) < 0) ||
	    safeguard_change(plan, step, fault) < 0)
		return -1;
	if (plan->write)
		return write_by_hook(plan, step, fault);
	if (step->action == ACTION_UPLOAD)
		return upload(plan, step, fault);
	if (step->action == ACTION_DOWNLOAD)
		return download(plan, step, fault);
	return copy_or_move(plan, step, fault);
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
	// A move is done only once its source has gone too.
	if (step->copied || (step->source.directory && step->action == ACTION_MOVE))
		step->outcome = STEP_UNSURE;
	else
		execute_note_done(plan, step);
	return 0;
}

int transfer_finish_move(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	if (!step->copied || step->outcome == STEP_DONE)
		return 0;
	if (remove_source(plan, step, &step->source, BY_SIZE_AND_ETAG, fault) < 0)
		return site_blame(&plan->from, rules_action_name(step->action), step->source.path,
				  fault);
	execute_note_done(plan, step);
	return 0;
}
