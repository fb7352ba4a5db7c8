// SPDX-License-Identifier: MIT
// Undoes remote entries of the trash. One approval covers them all; then each becomes a plan of
// its own, since it depends on what the one before has left.
#include "backends/trash/journal/blob.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/map.h"
#include "common/shown.h"
#include "policy/gate/consent.h"
#include "policy/gate/methods.h"
#include "policy/gate/storage/execute.h"
#include "policy/gate/storage/metadata.h"

#include <stdlib.h>

#define MOST_DETAILS 20

struct undoing {
	struct request *request;
	struct operation **operations;
	size_t operation_count;
	const struct kept **steps;
	size_t count;
	uint64_t restored, directories, moved, trashed;
	struct map stuck; // the URLs of steps that failed, which later steps must leave alone
	size_t failures;
	struct fault first_failure;
};

static const struct operation *operation_of(struct undoing *undoing, uint64_t id)
{
	struct operation **slot;

	for (size_t i = undoing->operation_count; i-- > 0;)
		if (undoing->operations[i] && undoing->operations[i]->id == id)
			return undoing->operations[i];
	slot = ARRAY_PUSH(undoing->operations, undoing->operation_count);
	return slot ? *slot = operation_load(undoing->request->gate->settings->root, id) : NULL;
}

static int add_step(struct undoing *undoing, const char *word)
{
	char *end;
	const struct operation *operation = operation_of(undoing, strtoull(word, &end, ID_BASE));
	uint64_t number = 0;
	const struct kept **slot;

	if (!operation || *end != '.' || !text_to_number(end + 1, 10, &number) || number == 0 ||
	    number > operation->count ||
	    !(operation->entries[number - 1].entry.flags & ENTRY_REMOTE))
		return fault_set(&undoing->request->fault, FAULT_NOT_FOUND,
				 "the trash has no remote entry %s", shown(word));
	if (!kept_is_undoable(&operation->entries[number - 1]))
		return 0;
	slot = ARRAY_PUSH(undoing->steps, undoing->count);
	if (!slot)
		return fault_errno(&undoing->request->fault, "cannot undo");
	*slot = &operation->entries[number - 1];
	return 0;
}

static enum action action_of(const struct kept *kept)
{
	if (kept->kind == RECORD_MOVE)
		return ACTION_MOVE;
	return kept->kind == RECORD_CREATE ? ACTION_DELETE
	       : S_ISDIR(kept->entry.mode) ? ACTION_MKDIR
					   : ACTION_UPLOAD;
}

// A directory is made before the files of its operation come back, and removed after they have
// left.
static int turn_of(const struct kept *kept)
{
	return !S_ISDIR(kept->entry.mode) ? 0 : kept->kind == RECORD_CREATE ? 1 : -1;
}

static int by_turn(const void *a, const void *b)
{
	const struct kept *left = *(const struct kept *const *)a,
			  *right = *(const struct kept *const *)b;

	if (turn_of(left) != turn_of(right))
		return turn_of(left) - turn_of(right);
	if (turn_of(left) != 0)
		return turn_of(left) < 0 ? strcmp(left->entry.path, right->entry.path)
					 : strcmp(right->entry.path, left->entry.path);
	return (left->number < right->number) - (left->number > right->number);
}

static void order_steps(struct undoing *undoing)
{
	const struct kept **steps = undoing->steps;

	for (size_t first = 0, end = 0; first < undoing->count; first = end) {
		while (end < undoing->count && steps[end]->operation == steps[first]->operation)
			end++;
		qsort(steps + first, end - first, sizeof(struct kept *), by_turn);
	}
}

// To be freed, or NULL.
static char *url_of(const struct kept *kept)
{
	char *url;

	return asprintf(&url, "%s%s", kept->entry.path, S_ISDIR(kept->entry.mode) ? "/" : "") < 0
		       ? NULL
		       : url;
}

static int permit(struct request *request, const char *url, enum action action,
		  struct digest *digest, bool *automatic)
{
	struct site site;
	int result = site_open(&site, request, url) < 0
			     ? -1
			     : site_permit(&site, site.path, action, REACH_WRITE, automatic);

	plan_digest_site(digest, &site);
	site_close(&site);
	return result;
}

static void add_detail(cJSON *details, const struct kept *kept)
{
	const struct entry *entry = &kept->entry;
	char line[3 * PATH_MAX];

	if (kept->kind == RECORD_MOVE)
		snprintf(line, sizeof(line), "move %s back to %s", shown(entry->detail),
			 shown(entry->path));
	else
		snprintf(line, sizeof(line), "%s %s (%s)",
			 kept->kind == RECORD_CREATE ? "delete" : "put back", shown(entry->path),
			 shown_size(entry->size));
	cJSON_AddItemToArray(details, cJSON_CreateString(line));
}

static int seek_consent(struct undoing *undoing, const char *digest, const char *summary)
{
	struct request *request = undoing->request;
	cJSON *details = cJSON_CreateArray();
	const struct question question = {
		digest, summary, "This can be undone: whatever is in the way is kept in the trash.",
		true, details
	};
	int result;

	for (size_t i = 0; i < undoing->count && i < MOST_DETAILS; i++)
		add_detail(details, undoing->steps[i]);
	if (undoing->count > MOST_DETAILS) {
		char more[64];

		snprintf(more, sizeof(more), "and %zu more", undoing->count - MOST_DETAILS);
		cJSON_AddItemToArray(details, cJSON_CreateString(more));
	}
	result = consent_obtain(request, &question);
	cJSON_Delete(details);
	return result;
}

static int approve(struct undoing *undoing, const char *summary)
{
	struct request *request = undoing->request;
	struct digest *digest = digest_new();
	char text[DIGEST_TEXT_SIZE];
	bool automatic = true;
	int result = 0;

	for (size_t i = 0; i < undoing->count && result == 0; i++) {
		const struct kept *kept = undoing->steps[i];
		char *url = url_of(kept);

		digest_add_number(digest, kept->operation->id);
		digest_add_number(digest, kept->number);
		result = url ? permit(request, url, action_of(kept), digest, &automatic)
			     : fault_errno(&request->fault, "cannot undo");
		free(url);
		if (result == 0 && kept->kind == RECORD_MOVE)
			result = permit(request, kept->entry.detail, ACTION_MOVE, digest,
					&automatic);
	}
	if (digest_end(digest, text, &request->fault) < 0 || result < 0)
		return -1;
	if (!automatic && !request->confirmed)
		return seek_consent(undoing, text, summary);
	request->verdict = automatic ? "auto" : "approved";
	snprintf(request->approver, sizeof(request->approver), "%s",
		 automatic ? "" : "the user, at undo's own prompt");
	return 0;
}

static int run_plan(struct undoing *undoing, struct storage_plan *plan)
{
	if (!plan->undoable)
		return fault_set(
			&undoing->request->fault, FAULT_TOO_LARGE,
			"%s is in the way and cannot be kept, and undo never destroys; move it away first",
			plan->to.section ? site_shown(&plan->to, plan->to.path)
					 : site_shown(&plan->from, plan->from.path));
	if (execute(plan) < 0)
		return -1;
	undoing->trashed += plan->victims;
	undoing->restored += plan->action == ACTION_UPLOAD;
	undoing->directories += plan->action == ACTION_MKDIR;
	undoing->moved += plan->action == ACTION_MOVE;
	return 0;
}

static int put_back(struct undoing *undoing, const struct kept *kept, struct storage_plan *plan,
		    struct storage_metadata *metadata)
{
	struct request *request = undoing->request;
	struct blob blob;
	int fd, result;

	if (metadata_decode(metadata, kept->entry.detail) < 0)
		return fault_errno(&request->fault, "cannot undo");
	// Without a blob the keeping was cut short, so the change itself was never made.
	if (blob_find(&blob, request->gate->settings->root, kept, "") < 0)
		return errno == ENOENT ? 0 : fault_errno(&request->fault, "cannot read the trash");
	fd = -1;
	if (blob_verify(&blob, request->gate->settings->root, kept) == 0)
		fd = sys_open(blob.dirfd, blob.name, O_RDONLY | O_NOFOLLOW, 0);
	blob_close(&blob);
	result = fd < 0 ? fault_errno(&request->fault, "cannot read the trash")
			: plan_put_back(plan, request, kept->entry.path, fd, metadata);
	if (result == 0)
		result = run_plan(undoing, plan);
	sys_close(fd);
	return result;
}

// Whether a failure only shows that there is nothing left to do.
static bool is_done_already(struct request *request, const struct kept *kept)
{
	struct storage_entry entry = { 0 };
	struct fault cause = request->fault;
	struct site site = { 0 };
	bool done;

	if (kept->kind == RECORD_CREATE)
		return cause.code == FAULT_NOT_FOUND || cause.code == FAULT_DIR_NOT_EMPTY;
	done = kept->kind == RECORD_MOVE && cause.code == FAULT_NOT_FOUND &&
	       site_open(&site, request, kept->entry.path) == 0 &&
	       site_stat(&site, site.path, &entry, NULL, &request->fault) == 0;
	storage_entry_clear(&entry);
	site_close(&site);
	request->fault = cause;
	return done;
}

static bool is_what_moved(const struct kept *kept, const struct storage_entry *file)
{
	return file->path && !file->directory && file->size == kept->entry.size &&
	       remote_version(file->etag) == kept->entry.inode &&
	       file->mtime == kept->entry.mtime / NS_PER_SECOND;
}

// A move is recorded before it is made. If it was cut short, the target may be another file.
static bool never_left(const struct kept *kept, const struct plan_step *back)
{
	return kept->kind == RECORD_MOVE && is_what_moved(kept, &back->replaced) &&
	       (kept->entry.inode || !is_what_moved(kept, &back->source));
}

static int reverse(struct undoing *undoing, const struct kept *kept, struct storage_plan *plan)
{
	struct request *request = undoing->request;
	char *url = url_of(kept);
	cJSON *arguments;
	int result;

	if (!url)
		return fault_errno(&request->fault, "cannot undo");
	arguments = request_message(kept->kind == RECORD_MOVE ? "destination" : "url", url);
	free(url);
	cJSON_AddStringToObject(arguments, "source", kept->entry.detail);
	cJSON_AddTrueToObject(arguments, "overwrite");
	result = plan_make(plan, request, action_of(kept), arguments);
	if (result < 0 && is_done_already(request, kept))
		result = 0;
	else if (result == 0 && plan->count > 0 && !never_left(kept, plan->steps))
		result = run_plan(undoing, plan);
	cJSON_Delete(arguments);
	return result;
}

static int take_step(struct undoing *undoing, const struct kept *kept)
{
	struct request *request = undoing->request;
	struct storage_metadata metadata = { 0 };
	struct storage_plan plan = { 0 };
	int result = action_of(kept) == ACTION_UPLOAD ? put_back(undoing, kept, &plan, &metadata)
						      : reverse(undoing, kept, &plan);

	if (result == 0 && remote_mark_undone(&request->author, kept) < 0)
		result = fault_errno(&request->fault, "cannot write to the trash");
	plan_clear(&plan);
	storage_metadata_clear(&metadata);
	return result;
}

// Whether the next file may well fare better.
static bool is_of_one_file(enum fault_code code)
{
	return code == FAULT_NOT_FOUND || code == FAULT_EXISTS || code == FAULT_IS_A_DIRECTORY ||
	       code == FAULT_TOO_LARGE || code == FAULT_CHANGED || code == FAULT_PERMISSION ||
	       code == FAULT_DENIED;
}

// One file that cannot come back must not keep the others away.
static int try_step(struct undoing *undoing, const struct kept *kept)
{
	struct fault *fault = &undoing->request->fault;
	uint64_t here = hash_of_string(kept->entry.path),
		 there = kept->kind == RECORD_MOVE ? hash_of_string(kept->entry.detail) : here;

	if (!map_get(&undoing->stuck, here) && !map_get(&undoing->stuck, there)) {
		if (take_step(undoing, kept) == 0)
			return 0;
		if (!is_of_one_file(fault->code))
			return -1;
		if (undoing->failures == 0)
			undoing->first_failure = *fault;
	}
	undoing->failures++;
	return map_set(&undoing->stuck, here, 1) < 0 || map_set(&undoing->stuck, there, 1) < 0
		       ? fault_errno(fault, "cannot undo")
		       : 0;
}

static int undo_all(struct undoing *undoing)
{
	struct request *request = undoing->request;
	const struct operation *subject = undoing->steps[0]->operation;
	char summary[128], id[ID_SIZE];

	for (size_t i = 0; i < undoing->count; i++)
		request->tally.total_bytes += undoing->steps[i]->entry.size;
	request->tally.total_files = undoing->count;
	snprintf(summary, sizeof(summary), "undo %s (%s, %s)", id_format(id, subject->id),
		 shown_count(undoing->count, "remote change"),
		 shown_size(request->tally.total_bytes));
	order_steps(undoing);
	if (approve(undoing, summary) < 0)
		return -1;
	request_begin_job(request, summary);
	request->author.run = subject->header.run;
	request->author.depth = subject->header.depth + 1;
	for (size_t i = 0; i < undoing->count; i++)
		if (try_step(undoing, undoing->steps[i]) < 0)
			return -1;
	if (undoing->failures == 0)
		return 0;
	return fault_set(&request->fault, undoing->first_failure.code,
			 "%s (%s not undone, of %zu; undo can be run again)",
			 undoing->first_failure.message, shown_count(undoing->failures, "change"),
			 undoing->count);
}

cJSON *method_undo(struct request *request, enum action action)
{
	struct undoing undoing = { .request = request };
	cJSON *result = NULL;
	const cJSON *word;
	char id[ID_SIZE];

	(void)action;
	cJSON_ArrayForEach (word, wire_member(request->arguments, "entries")) {
		if (add_step(&undoing, word->valuestring) < 0)
			break;
	}
	if (!request->fault.code && (undoing.count == 0 || undo_all(&undoing) == 0)) {
		result = request_message("op", id_format(id, request->author.op));
		cJSON_AddNumberToObject(result, "restored", (double)undoing.restored);
		cJSON_AddNumberToObject(result, "folders", (double)undoing.directories);
		cJSON_AddNumberToObject(result, "moved", (double)undoing.moved);
		cJSON_AddNumberToObject(result, "trashed", (double)undoing.trashed);
	}
	for (size_t i = 0; i < undoing.operation_count; i++)
		operation_free(undoing.operations[i]);
	free(undoing.operations);
	free(undoing.steps);
	map_clear(&undoing.stuck);
	return result;
}
