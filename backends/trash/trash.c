// SPDX-License-Identifier: MIT
#include "backends/trash/trash.h"

#include "backends/trash/gc/evict.h"
#include "backends/trash/gc/log.h"
#include "backends/trash/journal/catalog.h"
#include "backends/trash/undo/restore.h"
#include "backends/trash/undo/undo.h"
#include "common/array.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"

#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

// Explains errno, after an operation failed to load.
static int missing(const char *root, uint64_t op, struct fault *fault)
{
	struct gc_log_entry found;
	char id[ID_SIZE];

	id_format(id, op);
	if (errno != ENOENT)
		return fault_errno(fault, "cannot read operation %s", id);
	if (!gc_log_find(root, op, &found))
		return fault_set(
			fault, FAULT_NOT_FOUND,
			"the trash has no step or operation %s; `belay log` lists them, and a run's id goes after --run",
			id);
	if (strcmp(found.reason, REASON_DELETED) == 0)
		return fault_set(fault, FAULT_NOT_FOUND,
				 "operation %s was deleted from the trash on %s", id,
				 shown_time(found.time));
	if (strcmp(found.reason, REASON_FORGOTTEN) == 0)
		return fault_set(
			fault, FAULT_NOT_FOUND,
			"operation %s was given up on %s, its volume having long been away; look for blobs/%s in that volume's .belay-trash folder",
			id, shown_time(found.time), id);
	return fault_set(
		fault, FAULT_NOT_FOUND,
		"operation %s was evicted on %s, because of %s; `man belay.ini` tells how to keep more",
		id, shown_time(found.time), shown(found.reason));
}

static int no_entry(struct id id, struct fault *fault)
{
	char word[ID_SIZE];

	return fault_set(fault, FAULT_NOT_FOUND,
			 "operation %s has no entry %zu; `belay show` lists those it has",
			 id_format(word, id.op), id.number);
}

int trash_open_entries(struct entries *entries, const char *root, struct id id, struct fault *fault)
{
	if (entries_open(entries, root, id.op) < 0)
		return missing(root, id.op, fault);
	return id.number > entries->count ? no_entry(id, fault) : 0;
}

static int add_operations(const struct step *step, void *operations)
{
	for (size_t i = 0; i < step->operation_count; i++)
		if (ids_add(operations, step->operations[i]) < 0)
			return -1;
	return 0;
}

int trash_list_operations(struct ids *operations, const char *root, struct id id,
			  struct fault *fault)
{
	struct operation *named = operation_load_header(root, id.op);
	bool may_be_step = !named && id.op && !id.number;

	operation_free(named);
	if (may_be_step && steps_each(root, &(struct step_query){ id.op, .all = true },
				      add_operations, operations) < 0)
		return trash_unreadable(root, fault);
	ids_sort(operations);
	return operations->count == 0 && ids_add(operations, id.op) < 0
		       ? trash_unreadable(root, fault)
		       : 0;
}

// Only one entry's deletion needs the entries here.
static struct operation *load_for_deletion(const char *root, struct id id, struct fault *fault)
{
	struct operation *operation =
		id.number ? operation_load(root, id.op) : operation_peek(root, id.op);

	if (!operation || operation_fold(operation) < 0)
		missing(root, id.op, fault);
	else if (id.number > operation->count)
		no_entry(id, fault);
	else
		return operation;
	operation_free(operation);
	return NULL;
}

struct plan *trash_plan(const struct settings *settings, const struct span *span,
			enum plan_flags flags, struct fault *fault)
{
	struct gc_log_entry found;
	uint64_t id;
	struct plan *plan = plan_new(settings, span, flags, &id, fault);

	if (!plan && id && gc_log_find(settings->root, id, &found)) {
		errno = ENOENT;
		missing(settings->root, id, fault);
	}
	return plan;
}

struct restore_batch *trash_batch_new(const char *root, char *const *paths, size_t count)
{
	struct restore_batch *batch = count > 1 ? calloc(1, sizeof(*batch)) : NULL;

	if (batch && (batch->scan = version_scan_new(root, paths, count)))
		return batch;
	free(batch);
	return NULL;
}

void trash_batch_free(struct restore_batch *batch)
{
	if (!batch)
		return;
	version_scan_free(batch->scan);
	entries_close(&batch->entries);
	free(batch);
}

int trash_choose(struct versions *versions, const char *root, const char *path, struct id id,
		 struct fault *fault)
{
	return trash_choose_in(NULL, versions, root, path, id, fault);
}

// A step of several processes may have temporaries and a repository, which only an undo sees
// through.
static int find_only_operation(const char *root, struct id *id, struct fault *fault)
{
	struct ids operations = { 0 };
	char word[ID_SIZE];
	int result = trash_list_operations(&operations, root, *id, fault);

	id_format(word, id->op);
	if (result == 0 && operations.count == 1)
		id->op = operations.items[0];
	else if (result == 0)
		result = fault_set(
			fault, FAULT_USAGE,
			"%s is a step of several processes; `belay undo %s` takes it back, and `belay trash restore PATH --from %s` one path of it",
			word, word, word);
	free(operations.items);
	return result;
}

// Leaves only the step's versions. A file's oldest is the one from before it, while a directory may
// have gone piece by piece.
static bool choose_in_step(struct versions *versions, uint64_t step)
{
	size_t count = 0;

	for (size_t i = 0; i < versions->count; i++)
		if (versions->items[i].step == step)
			versions->items[count++] = versions->items[i];
	if (count == 0)
		return false;
	versions->count = count;
	versions->exact = !S_ISDIR(versions->items[0].mode);
	versions->chosen = versions->exact ? count - 1 : 0;
	return true;
}

int trash_choose_in(struct restore_batch *batch, struct versions *versions, const char *root,
		    const char *path, struct id id, struct fault *fault)
{
	struct entries entries = { 0 };

	*versions = (struct versions){ .exact = id.op != 0 };
	if (!path && (find_only_operation(root, &id, fault) < 0 ||
		      trash_open_entries(&entries, root, id, fault) < 0)) {
		entries_close(&entries);
		return -1;
	}
	if (!path && id.number)
		versions->path = strdup(entries_read(&entries, id.number, NULL).entry.path);
	else
		versions->path = strdup(path ? path : entries.operation->summary.path);
	entries_close(&entries);
	if (!versions->path)
		return trash_unreadable(root, fault);
	if (batch && path &&
	    version_scan_take(batch->scan, path, &versions->items, &versions->count))
		versions->batch = batch;
	else if (restore_versions(root, versions->path, path ? 0 : id.op, &versions->items,
				  &versions->count) < 0)
		return trash_unreadable(root, fault);
	for (; versions->chosen < versions->count; versions->chosen++) {
		const struct version *version = &versions->items[versions->chosen];

		if (!id.op ||
		    (version->op == id.op && (!id.number || version->number == id.number)))
			return 0;
	}
	if (id.op && !id.number && choose_in_step(versions, id.op))
		return 0;
	return fault_set(fault, FAULT_NOT_FOUND,
			 "the trash has no %sversion of %s%s; `belay trash list` shows what it has",
			 id.op ? "such " : "", shown(versions->path),
			 id.op ? ", or it has been restored already" : "");
}

void trash_versions_clear(struct versions *versions)
{
	free(versions->path);
	free(versions->items);
	*versions = (struct versions){ 0 };
}

// Returns the descriptor that holds the lock.
static int lock_store(const char *root, const struct observer *observer, struct fault *fault)
{
	int lock = catalog_lock(root, LOCK_NB);

	if (lock < 0 && errno == EWOULDBLOCK) {
		if (observer->waiting)
			observer->waiting(observer->context);
		lock = catalog_lock(root, 0);
	}
	if (lock < 0)
		return fault_errno(fault, "cannot use the trash at %s", shown(root));
	if (!observer->cancelled || !observer->cancelled(observer->context))
		return lock;
	sys_close(lock);
	return fault_set(fault, FAULT_CANCELLED, "cancelled");
}

static int leave_to_gate(struct outcome *outcome, const struct kept *kept)
{
	struct id *slot = ARRAY_PUSH(outcome->remote, outcome->remote_count);

	if (!slot)
		return -1;
	*slot = (struct id){ kept->operation->id, kept->number };
	return 0;
}

int trash_apply(struct plan *plan, const struct observer *observer, struct outcome *outcome,
		struct fault *fault)
{
	int lock = lock_store(plan_root(plan), observer, fault), result;

	if (lock < 0)
		return -1;
	// Someone else may have undone part of it, or changed a file, since it was planned.
	result = plan_refresh(plan);
	if (result == 0 && plan_summary(plan)->local > 0)
		result = undo(plan, observer, outcome);
	sys_close(lock);
	return result < 0 ? fault_errno(fault, "cannot undo") : 0;
}

// The chosen entry, or for a directory all that its operation took from there.
static int choose_remote(const char *root, const struct versions *versions, struct outcome *outcome)
{
	const struct version *chosen = &versions->items[versions->chosen];
	struct operation *operation = operation_load(root, chosen->op);
	int result = operation ? 0 : -1;

	for (size_t i = 0; result == 0 && i < operation->count; i++) {
		const struct kept *kept = &operation->entries[i];

		if (kept_is_content(kept) && path_within(kept->entry.path, versions->path) &&
		    (S_ISDIR(chosen->mode) || kept->number == chosen->number))
			result = leave_to_gate(outcome, kept);
	}
	operation_free(operation);
	return result;
}

// Checks the nearest directory above the copy that exists, so that a failure names the right side.
static int check_target(const char *to, struct fault *fault)
{
	char directory[PATH_MAX];
	int result;

	// The copy itself can go deeper than access() reaches.
	if (snprintf(directory, sizeof(directory), "%s", to) >= PATH_MAX)
		return 0;
	do {
		char *slash = strrchr(directory, '/');

		if (!slash)
			return 0;
		slash[1] = '\0';
		result = sys_access(AT_FDCWD, directory, W_OK | X_OK);
		*slash = '\0';
	} while (result < 0 && errno == ENOENT);
	return result < 0 ? fault_errno(fault, "cannot write to %s", shown(to)) : 0;
}

int trash_restore(const struct settings *settings, const struct versions *versions, const char *to,
		  const struct observer *observer, struct outcome *outcome, struct fault *fault)
{
	const struct version *chosen = &versions->items[versions->chosen];
	int lock = lock_store(settings->root, observer, fault), result;
	struct statx status;

	if (lock < 0)
		return -1;
	if (to && path_stat(to, &status) == 0) {
		result = fault_set(fault, FAULT_EXISTS,
				   "%s exists; give the copy a name that is free", shown(to));
	} else if (to && check_target(to, fault) < 0) {
		result = -1;
	} else if (!to && chosen->sandboxed) {
		result = fault_set(
			fault, FAULT_USAGE,
			"%s was on a sandbox's own volume; say where it is to go with --to",
			shown(versions->path));
	} else {
		if (!to && resolve_is_url(versions->path))
			result = choose_remote(settings->root, versions, outcome);
		else
			result = restore(settings, versions, to, observer, outcome);
		if (result < 0)
			fault_errno(fault, "cannot restore %s", shown(versions->path));
	}
	sys_close(lock);
	return result;
}

struct deleter {
	const char *root;
	const struct observer *observer;
	struct deletion *deletion;
	struct fault *fault;
	size_t total, failed;
};

// Deletes one entry, or with NULL the whole operation.
static void delete_from(struct deleter *deleter, const struct operation *operation,
			const struct kept *only)
{
	struct operation *rest = NULL;
	char id[ID_SIZE];
	int result;

	id_format(id, operation->id);
	if (only)
		result = evict_entry(deleter->root, operation, only);
	else
		result = evict_operation(deleter->root, operation->id, operation->length);
	if (result < 0 && errno == EAGAIN)
		fault_set(deleter->fault, FAULT_CHANGED,
			  "cannot delete %s: a program has just added to it; look again", id);
	else if (result < 0)
		fault_errno(deleter->fault, "cannot delete %s", id);
	deleter->failed += result < 0;
	if (result < 0)
		return;
	if (only)
		rest = operation_peek(deleter->root, operation->id);
	deleter->deletion->deleted++;
	deleter->deletion->freed += operation->summary.disk - (rest ? rest->summary.disk : 0);
	operation_free(rest);
}

int trash_delete(const char *root, struct id id, const struct observer *observer,
		 struct deletion *deletion, struct fault *fault)
{
	struct deleter deleter = { root, observer, deletion, fault, .total = 1 };
	int lock = lock_store(root, observer, fault), result = -1;
	struct operation *operation = lock < 0 ? NULL : load_for_deletion(root, id, fault);
	const struct kept *only =
		operation && id.number ? &operation->entries[id.number - 1] : NULL;

	if (only && !kept_is_content(only)) {
		fault_set(fault, FAULT_NOT_FOUND,
			  "the trash holds nothing for %s; `belay trash list` shows what it has",
			  shown(only->entry.path));
	} else if (operation) {
		delete_from(&deleter, operation, only);
		result = deleter.failed ? -1 : 0;
	}
	operation_free(operation);
	sys_close(lock);
	return result;
}

static int delete_operation(struct operation *operation, void *context)
{
	struct deleter *deleter = context;
	const struct observer *observer = deleter->observer;

	if (observer->progress)
		observer->progress(deleter->deletion->deleted, deleter->total, observer->context);
	delete_from(deleter, operation, NULL);
	return 0;
}

int trash_empty(const char *root, uint64_t newest, const struct observer *observer,
		struct deletion *deletion, struct fault *fault)
{
	struct deleter deleter = { root, observer, deletion, fault, .total = 0 };
	int lock = lock_store(root, observer, fault), result = 0;

	if (lock < 0)
		return -1;
	if (trash_count(root, &deleter.total, &(uint64_t){ 0 }, fault) < 0 ||
	    evict_leftovers(root) < 0 ||
	    catalog_each(root, 0, newest, delete_operation, &deleter) < 0)
		result = trash_unreadable(root, fault);
	else if (deleter.failed > 0)
		result = fault_set(fault, fault->code, "%s (%zu of %zu could not be deleted)",
				   fault->message, deleter.failed, deleter.total);
	sys_close(lock);
	return result;
}
