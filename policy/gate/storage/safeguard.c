// SPDX-License-Identifier: MIT
// As on a disk: the record comes before the change, and what cannot be kept is not destroyed.
#include "common/hash.h"
#include "common/map.h"
#include "common/shown.h"
#include "policy/gate/storage/execute.h"
#include "policy/gate/storage/metadata.h"

#include <stdlib.h>

static struct record describe(enum record_kind kind, const char *url,
			      const struct storage_entry *entry)
{
	return (struct record){ kind,
				.entry = {
					.mode = entry->directory ? S_IFDIR | S_IRWXU
								 : S_IFREG | S_IRUSR | S_IWUSR,
					.inode = remote_version(entry->etag),
					.files = !entry->directory,
					.size = entry->directory ? 0 : entry->size,
					.mtime = (int64_t)((uint64_t)entry->mtime * NS_PER_SECOND),
					.path = url,
					.detail = "",
				} };
}

static int record(struct storage_plan *plan, enum record_kind kind, const struct site *site,
		  const char *path, const struct storage_entry *entry, const char *detail,
		  struct remote_receipt *receipt, struct fault *fault)
{
	char *url = site_url(site, path);
	struct record described = describe(kind, url, entry);
	int result;

	// As on a disk, a directory's path has no final slash.
	if (url && entry->directory)
		url[strlen(url) - 1] = '\0';
	described.entry.detail = detail;
	result = url && detail ? remote_record(&plan->request->author, &described, receipt) : -1;
	free(url);
	return result < 0 ? fault_errno(fault, "cannot write to the trash") : 0;
}

static int download_into_trash(struct storage_plan *plan, struct site *site,
			       const struct storage_entry *victim,
			       const struct remote_receipt *receipt, struct fault *fault)
{
	struct author *author = &plan->request->author;
	int fd = remote_begin_blob(author, receipt), result;
	struct lease lease;

	if (fd < 0)
		return fault_errno(fault, "cannot write to the trash");
	result = site_lease(site, &lease, LEASE_TO_TRANSFER, fault);
	if (result == 0)
		result = lease_end(&lease, LEASED(&lease, download, victim, fd));
	if (result == 0 && remote_finish_blob(author, receipt, fd) < 0)
		result = fault_errno(fault, "cannot write to the trash");
	sys_close(fd);
	return result;
}

static int keep_bytes(struct storage_plan *plan, struct plan_step *step, struct site *site,
		      const struct storage_entry *victim, struct fault *fault)
{
	struct storage_metadata metadata = { 0 };
	char *detail = NULL;
	struct storage_entry entry = { 0 };
	int result = 0;

	if (site_has(site, STORAGE_METADATA))
		result = site_stat(site, victim->path, &entry, &metadata, fault);
	storage_entry_clear(&entry);
	if (result == 0) {
		detail = metadata_encode(&metadata);
		result = record(plan,
				step->action == ACTION_DELETE ? RECORD_REMOVE : RECORD_OVERWRITE,
				site, victim->path, victim, detail, &step->loss, fault);
	}
	if (result == 0)
		result = download_into_trash(plan, site, victim, &step->loss, fault);
	if (result < 0)
		remote_cancel(&plan->request->author, &step->loss);
	cJSON_free(detail);
	storage_metadata_clear(&metadata);
	return result;
}

static int keep_victim(struct storage_plan *plan, struct plan_step *step, struct site *site,
		       const struct storage_entry *victim, struct fault *fault)
{
	const char *reason = plan->over_limit ? "it was over keep_limit"
			     : victim->link   ? "it was a link"
					      : NULL;

	if (!reason && keep_bytes(plan, step, site, victim, fault) == 0)
		return 0;
	if (!reason && fault->code == FAULT_CANCELLED)
		return -1;
	if (!reason && (!plan->request->config->trash.proceed || plan->request->author.depth > 0 ||
			fault->code == FAULT_CHANGED))
		return fault_set(fault, fault->code,
				 "%s could not be kept for undo, so nothing was changed: %s",
				 site_shown(site, victim->path), fault->message);
	// The user has agreed to the loss, so a record that cannot be written does not stop it.
	record(plan, RECORD_LOST, site, victim->path, victim,
	       reason ? reason : fault_name(fault->code), &step->loss, fault);
	return 0;
}

int safeguard_move(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	char *target = site_url(&plan->to, step->target);
	int result = record(plan, RECORD_MOVE, &plan->from, step->source.path, &step->source,
			    target, &step->change, fault);

	free(target);
	return result;
}

int safeguard_directory(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	return record(plan, RECORD_REMOVE, &plan->from, step->source.path, &step->source, "",
		      &step->loss, fault);
}

// An undo takes away the directories that a move has made, and all that another undo has put there.
static bool records_creation(const struct storage_plan *plan, const struct plan_step *step)
{
	if (!step->target || !*step->target || step->replaced.path)
		return false;
	return step->action == ACTION_MOVE ? step->source.directory
					   : plan->request->author.depth > 0;
}

int safeguard_step(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	struct site *site;
	const struct storage_entry *victim = plan_victim(plan, step, &site);

	if (victim && keep_victim(plan, step, site, victim, fault) < 0)
		return -1;
	if (records_creation(plan, step))
		return record(plan, RECORD_CREATE, &plan->to, step->target, &step->source, "",
			      &step->change, fault);
	return 0;
}

struct review {
	struct storage_plan *plan;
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
			 site_shown(&plan->from, entry->path));
}

static int review_directory(struct storage_plan *plan)
{
	struct review review = { .plan = plan };
	int result = 0;

	for (size_t i = 0; i < plan->count && result == 0; i++)
		if (map_set(&review.numbers, hash_of_string(plan->steps[i].source.path), i + 1) < 0)
			result = fault_errno(&plan->request->fault, "cannot delete");
	if (result == 0)
		result = site_walk(&plan->from, plan->from.path, refuse_newer, &review);
	map_clear(&review.numbers);
	return result;
}

int safeguard_settle(struct storage_plan *plan)
{
	struct request *request = plan->request;

	if (plan->victims == 0 || plan->over_limit)
		return 0;
	if (remote_sync(&request->author) < 0 && !request->config->trash.proceed)
		return fault_errno(&request->fault, "cannot write to the trash");
	return plan->action == ACTION_DELETE && plan->of_directory ? review_directory(plan) : 0;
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
	remote_cancel(&plan->request->author, &step->change);
	remote_cancel(&plan->request->author, &step->loss);
}
