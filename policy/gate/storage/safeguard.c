// SPDX-License-Identifier: MIT
// As on a disk: the record comes before the change, and what cannot be kept is not destroyed.
#include "backends/trash/journal/fingerprint.h"
#include "common/hash.h"
#include "common/shown.h"
#include "common/spool.h"
#include "policy/gate/storage/execute.h"
#include "policy/gate/storage/metadata.h"
#include "policy/gate/storage/stamp.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// The record comes first and holds the metadata. A file up to this size is held in memory instead,
// since its download brings the metadata too, which spares a round trip.
#define LARGEST_HELD SMALL_FILE

struct recording {
	enum record_kind kind;
	enum entry_flags flags;
	const struct site *site;
	const char *path;
	const struct storage_entry *file;
	const char *detail;
};

static int record(struct storage_plan *plan, const struct recording *what,
		  struct remote_receipt *receipt, struct fault *fault)
{
	const struct storage_entry *file = what->file;
	char *url = site_url(what->site, what->path);
	const struct record described = { what->kind,
					  .entry = {
						  .flags = what->flags,

						  .mode = file->directory
								  ? S_IFDIR | S_IRWXU
								  : S_IFREG | S_IRUSR | S_IWUSR,
						  .inode = remote_version(file->etag),
						  .files = !file->directory,
						  .size = file->directory ? 0 : file->size,
						  .mtime = (int64_t)((uint64_t)file->mtime *
								     NS_PER_SECOND),
						  .path = url,
						  .detail = what->detail,
					  } };
	int result;

	// As on a disk, a directory's path has no final slash.
	if (url && file->directory)
		url[strlen(url) - 1] = '\0';
	result = url && what->detail ? remote_record(plan->request->author, &described, receipt)
				     : -1;
	free(url);
	return result < 0 ? fault_errno(fault, "cannot write to the trash") : 0;
}

// A victim on its way to the trash.
struct keeping {
	struct storage_plan *plan;
	struct site *site;
	const struct storage_entry *victim;
	struct storage_entry seen; // by stat, whose time is exact; zeroed if it was not asked
	struct storage_metadata metadata;
	int held; // its bytes, or -1
	struct fault *fault;
};

static int download(struct keeping *keeping, int fd, struct storage_metadata *metadata)
{
	struct lease lease;

	if (site_lease(keeping->site, &lease, LEASE_TO_TRANSFER, keeping->fault) < 0)
		return -1;
	lease.call.metadata = metadata;
	return lease_end(&lease, LEASED(&lease, download, keeping->victim, fd));
}

static int describe_victim(struct keeping *keeping)
{
	const struct storage_entry *victim = keeping->victim;

	if (!keeping->plan->versioned && site_has(keeping->site, STORAGE_METADATA) &&
	    victim->size <= LARGEST_HELD) {
		keeping->held = memfd_create("kept", MFD_CLOEXEC);
		if (keeping->held < 0)
			return fault_errno(keeping->fault, "cannot make a temporary file");
		return download(keeping, keeping->held, &keeping->metadata);
	}
	if (site_stat(keeping->site, victim->path, &keeping->seen, &keeping->metadata,
		      keeping->fault) < 0)
		return -1;
	if (!site_is_same_version(victim, &keeping->seen, BY_SIZE_AND_ETAG))
		return fault_set(keeping->fault, FAULT_CHANGED,
				 "it has changed since it was looked at; try again");
	// An object from before versioning was turned on.
	if (keeping->plan->versioned && !storage_metadata_get(&keeping->metadata, "version-id") &&
	    storage_metadata_add(&keeping->metadata, "version-id", "null") < 0)
		return fault_errno(keeping->fault, "cannot write to the trash");
	return 0;
}

static int write_blob(struct keeping *keeping, const struct plan_step *step)
{
	const struct remote_receipt *receipt = &step->loss;
	struct author *author = keeping->plan->request->author;
	int fd = remote_begin_blob(author, receipt), result = 0;

	if (fd >= 0 && keeping->held < 0)
		result = download(keeping, fd, NULL);
	else if (fd < 0 || spool_pour(keeping->held, fd, UINT64_MAX) < 0)
		result = fault_errno(keeping->fault, "cannot write to the trash");
	if (result == 0 && step->expected_hash &&
	    fingerprint_prefix(fd, keeping->victim->size) != step->expected_hash)
		result = fault_set(keeping->fault, FAULT_CHANGED, "it has changed since");
	if (result == 0 && remote_finish_blob(author, receipt, fd) < 0)
		result = fault_errno(keeping->fault, "cannot write to the trash");
	sys_close(fd);
	return result;
}

static int keep_victim(struct storage_plan *plan, struct plan_step *step, struct site *site,
		       const struct storage_entry *victim, struct fault *fault)
{
	struct keeping keeping = { plan, site, victim, .held = -1, .fault = fault };
	int result = describe_victim(&keeping);
	char *detail = metadata_encode(&keeping.metadata);
	const struct recording what = { step->action == ACTION_DELETE ? RECORD_REMOVE
								      : RECORD_OVERWRITE,
					plan->versioned ? ENTRY_VERSIONED : 0,
					site,
					victim->path,
					keeping.seen.path ? &keeping.seen : victim,
					detail };

	if (result == 0)
		result = record(plan, &what, &step->loss, fault);
	if (result == 0 && !plan->versioned)
		result = write_blob(&keeping, step);
	if (result < 0)
		remote_cancel(plan->request->author, &step->loss);
	cJSON_free(detail);
	storage_metadata_clear(&keeping.metadata);
	storage_entry_clear(&keeping.seen);
	sys_close(keeping.held);
	return result;
}

int safeguard_step(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	struct site *site;
	const struct storage_entry *victim = plan_victim(plan, step, &site);
	const char *reason;

	if (!victim)
		return 0;
	if (step->unkept)
		reason = victim->link ? "it was a link" : "it was over keep_limit";
	else if (keep_victim(plan, step, site, victim, fault) == 0)
		return 0;
	else if (fault->code == FAULT_CANCELLED ||
		 (fault->code == FAULT_CHANGED && step->expected_hash))
		return -1;
	else if (plan->request->config->trash.proceed && plan->request->author->depth == 0 &&
		 fault->code != FAULT_CHANGED)
		reason = fault_name(fault->code);
	else
		return fault_set(fault, fault->code,
				 "%s could not be kept for undo, so nothing was changed: %s",
				 site_shown(site, victim->path), fault->message);
	// The user has agreed to the loss, so a record that cannot be written does not stop it.
	record(plan,
	       &(struct recording){ RECORD_LOST, step->action == ACTION_DELETE ? 0 : ENTRY_REPLACED,
				    site, victim->path, victim, reason },
	       &step->loss, fault);
	return 0;
}

int safeguard_change(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	char *target;
	int result;

	if (step->action != ACTION_MOVE) {
		// A creation destroys nothing, so it goes ahead even without its record.
		if (plan->to.section && !step->replaced.path && !site_is_directory(step->target))
			record(plan,
			       &(struct recording){ RECORD_CREATE, 0, &plan->to, step->target,
						    &step->source, "" },
			       &step->change, &(struct fault){ 0 });
		return 0;
	}
	target = site_url(&plan->to, step->target);
	result = record(plan,
			&(struct recording){ RECORD_MOVE, 0, &plan->from, step->source.path,
					     &step->source, target },
			&step->change, fault);
	free(target);
	return result;
}

static void record_directories(struct storage_plan *plan, const char *target, size_t first)
{
	const struct storage_entry directory = { .directory = true };

	for (size_t length = first; length > 0 && length <= strlen(target); length++) {
		char *path = target[length - 1] == '/' ? strndup(target, length) : NULL;

		if (path)
			record(plan,
			       &(struct recording){ RECORD_CREATE, 0, &plan->to, path, &directory,
						    "" },
			       &(struct remote_receipt){ 0 }, &(struct fault){ 0 });
		free(path);
	}
}

static void settle(struct storage_plan *plan, const struct plan_step *step,
		   const struct storage_entry *file)
{
	const struct remote_receipt *receipt = step->change.op ? &step->change : &step->loss;
	const struct settled after = { .mode = S_IFREG | S_IRUSR | S_IWUSR,
				       .inode = remote_version(file->etag),
				       .size = step->source.size,
				       .hash = step->written_hash,
				       .mtime = (int64_t)((uint64_t)file->mtime * NS_PER_SECOND) };

	if (receipt->op)
		remote_settle(plan->request->author, receipt, &after);
	if (step->restores)
		stamp_note_same(plan->request->gate->settings->data,
				stamp_after(step->restores->entry.path, &after),
				stamp_before(&step->restores->entry));
}

void safeguard_written(struct storage_plan *plan, struct plan_step *step,
		       const struct storage_outcome *outcome, bool worked)
{
	struct storage_entry file = { 0 };
	struct fault ignored;

	record_directories(plan, step->target, outcome->first_made);
	if (!worked || site_is_directory(step->target))
		return;
	if (outcome->described)
		settle(plan, step,
		       &(struct storage_entry){ .mtime = outcome->mtime,
						.etag = *outcome->etag ? (char *)outcome->etag
								       : NULL });
	else if (site_stat(&plan->to, step->target, &file, NULL, &ignored) == 0)
		settle(plan, step, &file);
	storage_entry_clear(&file);
}

int safeguard_directory(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	return record(plan,
		      &(struct recording){ RECORD_REMOVE, 0, &plan->from, step->source.path,
					   &step->source, "" },
		      &step->loss, fault);
}

struct review {
	struct storage_plan *plan;
	struct site *site;
	struct map numbers; // of the steps, from 1, by path
};

static int refuse_newer(struct storage_entry *entry, void *context)
{
	const struct review *review = context;
	struct storage_plan *plan = review->plan;
	uint64_t number =
		entry->directory ? 0 : map_get(&review->numbers, hash_of_string(entry->path));

	if (!number || site_is_same_version(&plan->steps[number - 1].source, entry, BY_TIME_TOO))
		return 0;
	return fault_set(&plan->request->fault, FAULT_CHANGED,
			 "%s changed while it was being kept, so nothing was deleted; try again",
			 site_shown(review->site, entry->path));
}

int safeguard_review(struct storage_plan *plan, struct site *site)
{
	struct review review = { .plan = plan, .site = site };
	int result = 0;

	for (size_t i = 0; i < plan->count && result == 0; i++)
		if (plan->steps[i].action == ACTION_DELETE &&
		    map_set(&review.numbers, hash_of_string(plan->steps[i].source.path), i + 1) < 0)
			result = fault_errno(&plan->request->fault, "cannot delete");
	if (result == 0)
		result = site_walk(site, site->path, refuse_newer, &review);
	map_clear(&review.numbers);
	return result;
}

int safeguard_sync(struct request *request)
{
	if (request->author->op && remote_sync(request->author) < 0 &&
	    !request->config->trash.proceed)
		return fault_errno(&request->fault, "cannot write to the trash");
	return 0;
}

// A refusal may come after the harm, as when a retry is refused, so the old file must be seen.
static bool changed_nothing(struct storage_plan *plan, const struct plan_step *step)
{
	struct site *site;
	const struct storage_entry *victim = plan_victim(plan, step, &site);
	struct fault ignored;

	if (step->outcome != STEP_REFUSED)
		return step->outcome == STEP_NOT_TRIED;
	if (step->action == ACTION_MOVE && !step->source.directory &&
	    site_confirm(&plan->from, &step->source, BY_SIZE_AND_ETAG, &ignored) < 0)
		return false;
	return !victim || site_confirm(site, victim, BY_TIME_TOO, &ignored) == 0;
}

void safeguard_withdraw(struct storage_plan *plan, struct plan_step *step)
{
	if (!changed_nothing(plan, step))
		return;
	remote_cancel(plan->request->author, &step->change);
	remote_cancel(plan->request->author, &step->loss);
}
