// SPDX-License-Identifier: MIT
// A sync is a recursive copy, less the files that are the same at both ends. Sizes and times settle
// most of them. Where times cannot tell, as when a file was written twice in one second, the
// contents are compared, or else the file is sent.
#include "common/hash.h"
#include "common/spool.h"
#include "policy/client/filters.h"
#include "policy/gate/storage/plan.h"
#include "policy/gate/workers.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>
#include <unistd.h>

// In seconds: by how much two clocks may differ; by how much a time in an FTP listing may be cut;
// and by how much it may be off, being in the server's zone.
#define CLOCK_SLACK 2
#define LISTING_SLACK 120
#define ZONE_SLACK (26 * 3600)
// A remote file with no MD5 is downloaded to be compared, up to this size.
#define LARGEST_COMPARED ((uint64_t)8 << 20)
#define MOST_COMPARERS 16
#define MD5_TEXT_SIZE 33

static int hash_file(int fd, char md5[MD5_TEXT_SIZE])
{
	EVP_MD_CTX *context = EVP_MD_CTX_new();
	unsigned char buffer[65536];
	ssize_t got = context && EVP_DigestInit_ex(context, EVP_md5(), NULL) ? 1 : -1;

	for (off_t at = 0; got > 0 && (got = pread(fd, buffer, sizeof(buffer), at)) > 0; at += got)
		EVP_DigestUpdate(context, buffer, (size_t)got);
	if (got == 0 && EVP_DigestFinal_ex(context, buffer, NULL))
		text_hex(md5, buffer, MD5_TEXT_SIZE / 2);
	EVP_MD_CTX_free(context);
	return got == 0 ? 0 : -1;
}

static bool has_md5(const struct storage_entry *file)
{
	return file->etag && strlen(file->etag) == MD5_TEXT_SIZE - 1;
}

static bool can_hash(const struct site *site, const struct storage_entry *file)
{
	return !site->section || has_md5(file) || file->size <= LARGEST_COMPARED;
}

// A failure only means that the file is sent, which reports any cause that lasts.
static int find_md5(struct storage_plan *plan, struct site *site, const struct storage_entry *file,
		    char md5[MD5_TEXT_SIZE])
{
	struct fault ignored;
	struct lease lease;
	int fd = -1, result = -1;

	if (has_md5(file)) {
		memcpy(md5, file->etag, MD5_TEXT_SIZE);
		return 0;
	}
	if (!site->section) {
		cJSON_Delete(request_ask(plan->request, plan_message(plan, "open", file->path), &fd,
					 &ignored));
		result = fd < 0 ? -1 : 0;
	} else if (site_lease(site, &lease, LEASE_TO_LOOK, &ignored) == 0) {
		fd = spool_open();
		result = lease_end(&lease, LEASED(&lease, download, file, fd));
	}
	if (result == 0)
		result = hash_file(fd, md5);
	sys_close(fd);
	return result;
}

static bool has_same_contents(struct storage_plan *plan, const struct plan_step *step)
{
	char ours[MD5_TEXT_SIZE] = "", theirs[MD5_TEXT_SIZE] = "";

	return can_hash(&plan->from, &step->source) && can_hash(&plan->to, &step->replaced) &&
	       find_md5(plan, &plan->from, &step->source, ours) == 0 &&
	       find_md5(plan, &plan->to, &step->replaced, theirs) == 0 &&
	       strcasecmp(ours, theirs) == 0;
}

static bool has_rough_times(const struct site *site)
{
	return site->section && !site_has(site, STORAGE_PREFIXES);
}

static int64_t exact_time(struct site *site, const struct storage_entry *file)
{
	struct storage_entry seen = { 0 };
	struct fault ignored;
	int64_t mtime = file->mtime;

	if (file->rough_time && site_stat(site, file->path, &seen, NULL, &ignored) == 0)
		mtime = seen.mtime;
	storage_entry_clear(&seen);
	return mtime;
}

static bool is_current_by_time(struct storage_plan *plan, const struct plan_step *step)
{
	int64_t source = step->source.mtime, target = step->replaced.mtime;

	// A download gives the file the source's time, so any other is a change at one end.
	if (!plan->to.section)
		return source != 0 && source == target &&
		       step->local_ctime > source + (has_rough_times(&plan->from) ? LISTING_SLACK
										  : CLOCK_SLACK);
	if (llabs(source - target) <= ZONE_SLACK) {
		source = exact_time(&plan->from, &step->source);
		target = exact_time(&plan->to, &step->replaced);
	}
	return source != 0 && target > source + CLOCK_SLACK;
}

static bool is_needless(struct storage_plan *plan, const struct plan_step *step)
{
	const struct storage_entry *source = &step->source, *target = &step->replaced;

	if (source->directory)
		return target->path || step->implied ||
		       strlen(step->target) <= (plan->to.section ? strlen(plan->to.path) : 0);
	if (!target->path || target->link || source->size != target->size)
		return false;
	if (source->size == 0 ||
	    (source->etag && target->etag && strcmp(source->etag, target->etag) == 0))
		return true;
	return is_current_by_time(plan, step) || has_same_contents(plan, step);
}

static int judge_step(size_t index, void *context, struct fault *fault)
{
	struct storage_plan *plan = context;
	struct plan_step *step = &plan->steps[index];

	(void)fault;
	if (is_needless(plan, step))
		step->outcome = STEP_DONE;
	step->local_ctime = 0;
	return 0;
}

static int add_delete(struct storage_plan *plan, struct storage_entry *file)
{
	const char *name = file->path + (plan->to.section ? strlen(plan->to.path) : 0);
	struct plan_step *step;

	// What was left out of the source is not missing from it.
	if (!filters_admit(plan->filters, name) || plan_leaves_out(plan, name) ||
	    (plan->to.section && !site_allows(&plan->to, file->path, ACTION_LIST, REACH_READ)))
		return 0;
	step = plan_add_step(plan);
	if (!step)
		return -1;
	step->action = ACTION_DELETE;
	step->source = *file;
	*file = (struct storage_entry){ 0 };
	return 0;
}

static int match_local_file(struct storage_plan *plan, const struct map *steps, const cJSON *item)
{
	const char *name = wire_string(item, "name");
	uint64_t number = map_get(steps, hash_of_string(name));
	struct storage_entry extra = { .size = wire_count(item, "size") };
	int result;

	if (number) {
		struct plan_step *step = &plan->steps[number - 1];

		step->replaced.link = false;
		step->replaced.size = wire_count(item, "size");
		step->replaced.mtime = (int64_t)wire_count(item, "mtime");
		step->local_ctime = (int64_t)wire_count(item, "ctime");
	}
	if (number || !plan->delete_extras)
		return 0;
	extra.path = strdup(name);
	result = extra.path ? add_delete(plan, &extra)
			    : fault_errno(&plan->request->fault, "cannot plan");
	storage_entry_clear(&extra);
	return result;
}

static int match_local_files(struct storage_plan *plan)
{
	struct fault *fault = &plan->request->fault;
	cJSON *survey = plan_survey(plan);
	struct map steps = { 0 };
	const cJSON *item;
	int result = 0;

	if (!survey && fault->code != FAULT_NOT_FOUND)
		return -1;
	fault->code = FAULT_NONE;
	for (size_t i = 0; i < plan->count && result == 0; i++) {
		// Unless the survey shows a regular file there.
		plan->steps[i].replaced.link = !plan->steps[i].replaced.directory;
		if (map_set(&steps, hash_of_string(plan->steps[i].target), i + 1) < 0)
			result = fault_errno(fault, "cannot plan");
	}
	cJSON_ArrayForEach (item, wire_member(survey, "items"))
		if (result == 0 && !wire_flag(item, "folder") && *wire_string(item, "name"))
			result = match_local_file(plan, &steps, item);
	map_clear(&steps);
	cJSON_Delete(survey);
	return result;
}

static void drop_needless(struct storage_plan *plan)
{
	size_t count = 0;

	for (size_t i = 0; i < plan->count; i++) {
		if (plan->steps[i].outcome == STEP_DONE)
			plan_clear_step(&plan->steps[i]);
		else
			plan->steps[count++] = plan->steps[i];
	}
	plan->count = count;
}

// Only what is left can need approval.
static int permit_again(struct storage_plan *plan)
{
	plan->automatic = true;
	plan->from.needs_approval = plan->to.needs_approval = false;
	for (size_t i = 0; i < plan->count; i++) {
		const struct plan_step *step = &plan->steps[i];
		struct site *site = plan_source_site(plan, step);

		if (site->section &&
		    site_permit(site, step->source.path, step->action,
				step->action == ACTION_DELETE ? REACH_WRITE : REACH_READ,
				&plan->automatic) < 0)
			return -1;
		if (plan->to.section && step->target &&
		    site_permit(&plan->to, step->target, step->action, REACH_WRITE,
				&plan->automatic) < 0)
			return -1;
	}
	return 0;
}

int sync_finish(struct storage_plan *plan)
{
	size_t copies = plan->count, workers = plan_workers(plan, plan->count);

	if (!plan->to.section && match_local_files(plan) < 0)
		return -1;
	for (size_t i = 0; i < plan->extra_files.count; i++)
		if (add_delete(plan, &plan->extra_files.entries[i]) < 0)
			return -1;
	if (workers_run(plan->request, MIN(workers, MOST_COMPARERS), copies, judge_step, plan) < 0)
		return -1;
	drop_needless(plan);
	return permit_again(plan);
}
