// SPDX-License-Identifier: MIT
// What an approval is bound to. A yes to uploading a file is a yes to those very bytes.
#include "backends/trash/journal/blob.h"
#include "common/shown.h"
#include "policy/gate/storage/plan.h"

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
	    status.stx_size == step->source.size &&
	    (!step->local_ctime || step->local_ctime == sys_nanoseconds(status.stx_ctime))) {
		step->local_ctime = sys_nanoseconds(status.stx_ctime);
		return fd;
	}
	sys_close(fd);
	return fault_set(
		fault, FAULT_CHANGED,
		"%s changed while it was waiting to be sent; try again once nothing writes to it",
		shown(*step->source.path ? step->source.path : plan->local));
}

static int add_contents(struct digest *digest, struct storage_plan *plan, struct plan_step *step)
{
	struct fault *fault = &plan->request->fault;
	int fd = plan_open_source(plan, step, fault);
	char buffer[65536];
	ssize_t got = 0;

	for (off_t at = 0; fd >= 0 && request_goes_on(plan->request) &&
			   (got = pread(fd, buffer, sizeof(buffer), at)) > 0;
	     at += got)
		digest_add_bytes(digest, buffer, (size_t)got);
	if (got < 0)
		fault_errno(fault, "cannot read %s", shown(plan->local));
	sys_close(fd);
	return fd < 0 || got < 0 ? -1 : request_check(plan->request, fault);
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
		add_entry(digest, &step->source);
		digest_add_string(digest, step->target);
		add_entry(digest, &step->replaced);
		if (step->action == ACTION_UPLOAD && !step->source.directory && !plan->write)
			result = add_contents(digest, plan, step);
	}
	return digest_end(digest, text, &plan->request->fault) < 0 ? -1 : result;
}
