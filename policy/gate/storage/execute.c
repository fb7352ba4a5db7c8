// SPDX-License-Identifier: MIT
#include "policy/gate/storage/execute.h"

#include "common/hash.h"
#include "common/shown.h"
#include "policy/client/mailbox.h"
#include "policy/gate/workers.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>

// Each file that is not small fills a set of buffers.
#define WORKERS_FOR_BULK 16
#define LOCK_POLL_MS 10

// The steps that go side by side: those of one plan, or the one step of each of several.
struct pass {
	struct storage_plan *plans;
	size_t count;
	step_work *work;
	size_t first, steps;
};

bool execute_is_of_one_file(enum fault_code code)
{
	return code == FAULT_NOT_FOUND || code == FAULT_EXISTS || code == FAULT_IS_A_DIRECTORY ||
	       code == FAULT_DIR_NOT_EMPTY || code == FAULT_TOO_LARGE || code == FAULT_CHANGED ||
	       code == FAULT_PERMISSION || code == FAULT_DENIED || code == FAULT_USAGE ||
	       code == FAULT_NOT_KEPT;
}

int execute_fail_step(const struct storage_plan *plan, struct plan_step *step,
		      const struct fault *fault)
{
	if (!plan->goes_on || !execute_is_of_one_file(fault->code))
		return -1;
	step->failure = malloc(sizeof(*step->failure));
	if (!step->failure)
		return -1;
	*step->failure = *fault;
	return 0;
}

static struct pass whole_pass(struct storage_plan *plans, size_t count, step_work *work)
{
	return (struct pass){ plans, count, work, 0, count > 1 ? count : plans->count };
}

static struct storage_plan *plan_at(const struct pass *pass, size_t index)
{
	return &pass->plans[pass->count > 1 ? index : 0];
}

static struct plan_step *step_at(const struct pass *pass, size_t index)
{
	return &plan_at(pass, index)->steps[pass->count > 1 ? 0 : pass->first + index];
}

static int work_on_step(size_t index, void *context, struct fault *fault)
{
	const struct pass *pass = context;
	struct plan_step *step = step_at(pass, index);

	if (step->failure || pass->work(plan_at(pass, index), step, fault) == 0)
		return 0;
	return execute_fail_step(plan_at(pass, index), step, fault);
}

static size_t count_workers(const struct pass *pass)
{
	const struct storage_plan *plan = pass->plans;
	size_t steps = pass->steps, workers = plan_workers(pass->plans, steps), bulky = 0;
	uint64_t bytes = 0;
	bool replaces = false;

	for (size_t i = 0; i < steps; i++) {
		const struct plan_step *step = step_at(pass, i);
		uint64_t size = MAX(step->source.size, step->replaced.size);

		bytes += size;
		bulky += size > SMALL_FILE;
		replaces |= step->replaced.path && !step->replaced.directory;
	}
	// If the two sections are one place after all, one step's target may be another's source.
	if (plan->action == ACTION_MOVE && replaces && plan->from.section != plan->to.section &&
	    plan->from.section->kind == plan->to.section->kind)
		return 1;
	if (bytes > LARGE_FILE * steps)
		return MIN(workers, FEW_WORKERS);
	return bulky > WORKERS_FOR_BULK ? MIN(workers, WORKERS_FOR_BULK) : workers;
}

static int run_pass(struct storage_plan *plans, size_t count, step_work *work)
{
	struct pass pass = whole_pass(plans, count, work);

	return workers_run(plans->request, count_workers(&pass), pass.steps, work_on_step, &pass);
}

int execute_some(struct storage_plan *plan, size_t first, size_t count, step_work *work)
{
	struct pass pass = { plan, 1, work, first, count };

	return workers_run(plan->request, count_workers(&pass), count, work_on_step, &pass);
}

void execute_note_done(struct storage_plan *plan, struct plan_step *step)
{
	step->outcome = STEP_DONE;
	plan->request->tally.files += !step->source.directory;
}

int execute_each(struct storage_plan *plan, step_work *work)
{
	return run_pass(plan, 1, work);
}

// A move has taken its files already.
static bool is_to_be_removed(const struct plan_step *step)
{
	if (step->failure || step->implied || step->stays)
		return false;
	return step->action == ACTION_DELETE ||
	       (step->action == ACTION_MOVE && step->source.directory);
}

static int confirm_delete(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	if (step->action != ACTION_DELETE || step->source.directory || step->unkept ||
	    step->confirmed)
		return 0;
	return site_confirm(&plan->from, &step->source, BY_SIZE_AND_ETAG, fault);
}

static int confirm_deletes(struct storage_plan *plan, size_t together)
{
	const struct pass pass = whole_pass(plan, together, NULL);
	struct plan_step **steps = calloc(pass.steps + 1, sizeof(struct plan_step *));

	for (size_t i = 0; steps && i < pass.steps; i++)
		steps[i] = step_at(&pass, i);
	if (steps)
		remove_confirm_listed(&plan->from, steps, pass.steps);
	free(steps);
	return run_pass(plan, together, confirm_delete);
}

static int remove_local(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	cJSON *reply;

	if (step->action != ACTION_DELETE)
		return 0;
	reply = request_ask(plan->request, plan_message(plan, "remove", step->source.path), NULL,
			    fault);
	if (!reply)
		return -1;
	cJSON_Delete(reply);
	execute_note_done(plan, step);
	return 0;
}

// Backwards, so that a directory goes after what it holds.
static int remove_sources(struct storage_plan *plan, size_t together)
{
	const struct pass pass = whole_pass(plan, together, NULL);
	struct site *site = plan->sync ? &plan->to : &plan->from;
	struct plan_step *batch[STORAGE_MOST_ENTRIES];
	bool deletes = plan->extras > 0 || (plan->action == ACTION_DELETE &&
					    (together > 1 || plan->victims > plan->unkept));
	size_t count = 0;

	if (!site->section)
		return deletes ? execute_each(plan, remove_local) : 0;
	// Time has passed since the files were kept.
	if (deletes && plan->of_directory && safeguard_review(plan, site) < 0)
		return -1;
	if (deletes && !plan->of_directory && (plan->count > 1 || plan->among_others) &&
	    confirm_deletes(plan, together) < 0)
		return -1;
	for (size_t i = pass.steps; i-- > 0;) {
		struct plan_step *step = step_at(&pass, i);

		if (!is_to_be_removed(step))
			continue;
		if (step->source.directory &&
		    safeguard_directory(plan, step, &plan->request->fault) < 0)
			return -1;
		batch[count++] = step;
		if (count == STORAGE_MOST_ENTRIES) {
			if (remove_steps(plan, site, batch, count) < 0)
				return -1;
			count = 0;
		}
	}
	return remove_steps(plan, site, batch, count);
}

enum step_outcome execute_outcome(const struct fault *fault)
{
	switch (fault->code) {
	case FAULT_TIMEOUT:
	case FAULT_NETWORK:
	case FAULT_CANCELLED:
	case FAULT_REMOTE_ERROR:
	case FAULT_HASH_MISMATCH:
		return STEP_UNSURE;
	default:
		return STEP_REFUSED;
	}
}

int execute_check_skipped(const struct storage_plan *plan, const char *done)
{
	if (plan->skipped == 0)
		return 0;
	return fault_set(&plan->request->fault, FAULT_REMOTE_ERROR,
			 "%s %s; %s left alone, as unsafe to follow or to place, such as %s",
			 shown_count(plan->files, "file"), done, shown_count(plan->skipped, "name"),
			 shown(plan->first_skipped ? plan->first_skipped : ""));
}

// Whether each plan is the same change to one file. Those for standard output must stay in order.
static bool can_go_together(const struct storage_plan *plans, size_t count)
{
	for (const struct storage_plan *plan = plans; plan < plans + count; plan++)
		if (plan->count != 1 || plan->of_directory || plan->action != plans->action ||
		    plan->from.section != plans->from.section ||
		    plan->to.section != plans->to.section ||
		    (plan->action == ACTION_DOWNLOAD && !*plan->steps->target))
			return false;
	return true;
}

static int transfer_all(struct storage_plan *plan, size_t together)
{
	if (plan->action == ACTION_DELETE)
		return 0;
	if (move_goes_in_batches(plan))
		return move_in_batches(plan);
	return run_pass(plan, together, transfer_step);
}

static int take_steps(struct storage_plan *plans, size_t count)
{
	size_t together = can_go_together(plans, count) ? count : 1;
	bool keeps = false;

	for (size_t i = 0; i < count; i++) {
		plans[i].among_others = count > 1;
		keeps |= plans[i].victims > 0;
	}
	for (size_t i = 0; keeps && i < count; i += together)
		if (run_pass(&plans[i], together, safeguard_step) < 0)
			return -1;
	if (keeps && safeguard_sync(plans->request) < 0)
		return -1;
	for (size_t i = 0; i < count; i += together)
		if (transfer_all(&plans[i], together) < 0 || directories_finish(&plans[i]) < 0 ||
		    remove_sources(&plans[i], together) < 0)
			return -1;
	return 0;
}

static int execute_locked(struct storage_plan *plans, size_t count)
{
	struct fault *fault = &plans->request->fault;
	int result = take_steps(plans, count);
	uint64_t done = 0, doubled = 0, total = 0;

	for (struct storage_plan *plan = plans; plan < plans + count; plan++) {
		total += plan->files + plan->extras;
		for (size_t i = 0; i < plan->count; i++) {
			struct plan_step *step = &plan->steps[i];

			safeguard_withdraw(plan, step);
			done += step->outcome == STEP_DONE && !step->source.directory;
			// An undo is simply run again.
			doubled += step->outcome != STEP_DONE && step->copied && !step->restores;
		}
	}
	if (result < 0 && total > 1)
		fault_set(fault, fault->code, "%s (%s done, of %s)", fault->message,
			  shown_count(done, "file"), shown_count(total, "file"));
	if (result < 0 && doubled > 0)
		fault_set(
			fault, fault->code,
			"%s. %s may be in both places: undo the move, or repeat it with --overwrite",
			fault->message, shown_count(doubled, "file"));
	for (size_t i = 0; i < count && result == 0; i++)
		result = execute_check_skipped(&plans[i], "done");
	return result;
}

// Each remote file has one byte of the lock file, the same through any root that holds the file.
static off_t lock_offset(const struct config_root *root, const char *path)
{
	uint64_t hash = hash_of_string(root->host->host);

	if (strcmp(root->path, "/") != 0)
		hash = hash_bytes(hash, root->path, strlen(root->path));
	hash = hash_bytes(hash_bytes(hash, "/", 1), path, strlen(path));
	return (off_t)(hash % INT32_MAX);
}

static int open_locks(const struct request *request)
{
	int mailbox = mailbox_open(request->gate->settings->data, "turns");
	int locks = sys_open(mailbox, "locks", O_RDWR | O_CREAT | O_NOFOLLOW, S_IRUSR | S_IWUSR);

	sys_close(mailbox);
	return locks;
}

// Fails with EAGAIN if another request has one of the locks.
static int try_locks(const struct storage_plan *plans, size_t count, int *locks)
{
	for (const struct storage_plan *plan = plans; plan < plans + count; plan++) {
		const struct config_root *root = plan->to.section ? plan->to.section->root : NULL;

		for (size_t i = 0; root && i < plan->count; i++) {
			struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1 };

			if (!plan->steps[i].replaced.path)
				continue;
			if (*locks < 0)
				*locks = open_locks(plan->request);
			lock.l_start = lock_offset(root, plan->steps[i].target);
			if (fcntl(*locks, F_OFD_SETLK, &lock) < 0)
				return -1;
		}
	}
	return 0;
}

// SFTP has no conditional replace. Two requests that replaced one file at once would both keep the
// old bytes, and the first one's would be lost. Closing *locks releases the locks.
static int lock_targets(const struct storage_plan *plans, size_t count, int *locks)
{
	struct request *request = plans->request;

	while (try_locks(plans, count, locks) < 0) {
		if (errno != EAGAIN && request->config->trash.proceed)
			return 0;
		if (errno != EAGAIN)
			return fault_errno(&request->fault, "cannot write to the trash");
		// All or none, so that no two requests wait for each other.
		sys_close(*locks);
		*locks = -1;
		if (request_check(request, &request->fault) < 0)
			return -1;
		poll(NULL, 0, LOCK_POLL_MS);
	}
	return 0;
}

static int lock_and_execute(struct storage_plan *plans, size_t count, int (*check)(void *context),
			    void *context)
{
	int locks = -1, result = lock_targets(plans, count, &locks);

	if (result == 0 && check)
		result = check(context);
	if (result == 0)
		result = execute_locked(plans, count);
	sys_close(locks);
	return result;
}

int execute_if(struct storage_plan *plan, int (*check)(void *context), void *context)
{
	return lock_and_execute(plan, 1, check, context);
}

int execute_all(struct storage_plan *plans, size_t count)
{
	return lock_and_execute(plans, count, NULL, NULL);
}

int execute(struct storage_plan *plan)
{
	return execute_all(plan, 1);
}
