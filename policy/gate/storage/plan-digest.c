// SPDX-License-Identifier: MIT
// What an approval is bound to. A yes to uploading a file is a yes to those very bytes.
#include "backends/file.h"
#include "backends/trash/journal/blob.h"
#include "common/shown.h"
#include "policy/gate/storage/plan.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

static int open_blob(const struct storage_plan *plan, const struct kept *kept, struct fault *fault)
{
	const char *root = plan->request->gate->settings->root;
	struct blob blob;
	int fd = -1;

	if (blob_find(&blob, root, kept, "") == 0) {
		if (blob_verify(&blob, root, kept) == 0)
			fd = sys_open(blob.dirfd, blob.name, O_RDONLY | O_NOFOLLOW, 0);
		blob_close(&blob);
	}
	if (fd < 0 && errno == BLOB_DAMAGED)
		return fault_set(fault, FAULT_NOT_KEPT, "its copy in the trash is damaged");
	return fd < 0 ? fault_errno(fault, "cannot read the trash") : fd;
}

// Of the step's planned size, and no more.
static int sum_contents(struct storage_plan *plan, const struct plan_step *step, int fd,
			char sum[DIGEST_TEXT_SIZE], struct fault *fault)
{
	struct digest *digest = digest_new();
	char buffer[65536];
	int result = 0;

	for (uint64_t at = 0; at < step->source.size && result == 0; at += sizeof(buffer)) {
		size_t size = MIN(step->source.size - at, sizeof(buffer));

		if (request_check(plan->request, fault) < 0 ||
		    file_read(fd, buffer, size, at, fault) < 0)
			result = -1;
		else
			digest_add_bytes(digest, buffer, size);
	}
	return digest_end(digest, sum, fault) < 0 ? -1 : result;
}

static bool may_grow(const struct storage_plan *plan)
{
	return plan->to.section && plan->to.section->root;
}

// Before it has been read, a file that has grown is taken as it is now. After that, it must still
// begin with the bytes that were approved.
static bool accept_growth(struct storage_plan *plan, struct plan_step *step, int fd, uint64_t size)
{
	char sum[DIGEST_TEXT_SIZE];
	struct fault ignored;

	if (!may_grow(plan) || size <= step->source.size)
		return false;
	if (step->local_sum)
		return sum_contents(plan, step, fd, sum, &ignored) == 0 &&
		       strcmp(sum, step->local_sum) == 0;
	if (size > plan->request->config->remote.max_transfer)
		return false;
	step->source.size = size;
	return true;
}

static bool is_as_planned(const struct plan_step *step, const struct statx *status)
{
	return status->stx_size == step->source.size &&
	       (!step->local_ctime || step->local_ctime == sys_nanoseconds(status->stx_ctime));
}

int plan_open_source(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	cJSON *reply;
	struct statx status;
	int fd = -1;

	if (step->kept)
		return open_blob(plan, step->kept, fault);
	if (plan->blob >= 0) {
		fd = fcntl(plan->blob, F_DUPFD_CLOEXEC, 0);
		return fd < 0 ? fault_errno(fault, "cannot read the trash") : fd;
	}
	reply = request_ask(plan->request, plan_message(plan, "open", step->source.path), &fd,
			    fault);
	cJSON_Delete(reply);
	if (!reply)
		return -1;
	if (sys_stat(fd, "", &status) == 0 && S_ISREG(status.stx_mode) &&
	    (is_as_planned(step, &status) || accept_growth(plan, step, fd, status.stx_size))) {
		step->local_ctime = sys_nanoseconds(status.stx_ctime);
		return fd;
	}
	sys_close(fd);
	return fault_set(
		fault, FAULT_CHANGED,
		"%s changed while it was waiting to be sent; try again once nothing writes to it",
		shown(*step->source.path ? step->source.path : plan->local));
}

void plan_keep_sizes(struct storage_plan *plan, const struct storage_plan *earlier)
{
	for (size_t i = 0; i < MIN(plan->count, earlier->count); i++) {
		const struct plan_step *before = &earlier->steps[i];
		struct plan_step *step = &plan->steps[i], trial = *before;
		struct fault ignored;
		int fd;

		if (!before->local_sum || step->source.size <= before->source.size ||
		    strcmp(step->source.path, before->source.path) != 0)
			continue;
		fd = plan_open_source(plan, &trial, &ignored);
		if (fd >= 0 && (step->local_sum = strdup(before->local_sum))) {
			plan->bytes -= step->source.size - before->source.size;
			step->source.size = before->source.size;
		}
		sys_close(fd);
	}
}

static int add_contents(struct digest *digest, struct storage_plan *plan, struct plan_step *step)
{
	struct fault *fault = &plan->request->fault;
	int fd = plan_open_source(plan, step, fault);
	char sum[DIGEST_TEXT_SIZE];
	int result = fd < 0 ? -1 : sum_contents(plan, step, fd, sum, fault);

	sys_close(fd);
	if (result < 0)
		return -1;
	digest_add_string(digest, sum);
	if (may_grow(plan) && !step->local_sum && !(step->local_sum = strdup(sum)))
		return fault_errno(fault, "cannot plan");
	return 0;
}

void plan_digest_site(struct digest *digest, const struct site *site)
{
	const struct config_storage *section = site->section;

	digest_add_string(digest, site->path);
	if (!section)
		return;
	digest_add_number(digest, section->kind);
	digest_add_string(digest, section->name);
	digest_add_string(digest, section->access.endpoint);
	digest_add_string(digest, section->access.bucket);
	digest_add_string(digest, section->access.host);
	digest_add_number(digest, section->access.port);
	digest_add_string(digest, section->access.user);
	digest_add_string(digest, section->access.root);
}

static void add_entry(struct digest *digest, const struct storage_entry *entry)
{
	digest_add_string(digest, entry->path);
	digest_add_number(digest, entry->directory);
	if (entry->directory)
		return;
	digest_add_number(digest, entry->size);
	digest_add_number(digest, (uint64_t)entry->mtime);
	digest_add_string(digest, entry->etag);
}

int plan_digest(struct storage_plan *plan, char text[DIGEST_TEXT_SIZE])
{
	struct digest *digest = digest_new();
	int result = 0;

	digest_add_number(digest, plan->action);
	digest_add_number(digest, plan->undoable);
	digest_add_number(digest, plan->preserve);
	digest_add_string(digest, plan->local);
	digest_add_string(digest, plan->content_type);
	plan_digest_site(digest, &plan->from);
	plan_digest_site(digest, &plan->to);
	for (struct plan_step *step = plan->steps;
	     result == 0 && step && step < plan->steps + plan->count; step++) {
		digest_add_number(digest, step->action);
		digest_add_number(digest, step->unkept);
		digest_add_string(digest, step->target);
		add_entry(digest, &step->replaced);
		if (step->action == ACTION_UPLOAD && !step->source.directory && !plan->write)
			result = add_contents(digest, plan, step);
		// Only now, as reading a file that grows settles its size.
		add_entry(digest, &step->source);
	}
	return digest_end(digest, text, &plan->request->fault) < 0 ? -1 : result;
}
