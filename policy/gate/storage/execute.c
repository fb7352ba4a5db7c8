// SPDX-License-Identifier: MIT
#include "policy/gate/storage/execute.h"

#include "common/hash.h"
#include "common/shown.h"
#include "policy/client/mailbox.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>

// FTP servers commonly allow one user only a few logins.
#define MANY_WORKERS 16
#define FEW_WORKERS 2
// Large files are sent in parallel parts already.
#define LARGE_FILE ((uint64_t)8 << 20)
#define LOCK_POLL_MS 10

struct worker_pool {
	struct storage_plan *plan;
	step_work *work;
	atomic_size_t next;
	atomic_bool failed;
};

// After the first failure no new step is begun.
static void *run_worker(void *context)
{
	struct worker_pool *pool = context;
	struct request *request = pool->plan->request;
	size_t index;

	while (!pool->failed && (index = pool->next++) < pool->plan->count) {
		struct fault fault = { 0 };

		if ((request_check(request, &fault) < 0 ||
		     pool->work(pool->plan, &pool->plan->steps[index], &fault) < 0) &&
		    !atomic_exchange(&pool->failed, true))
			request->fault = fault;
	}
	return NULL;
}

static bool limits_logins(const struct site *site)
{
	return site->section && !site_has(site, STORAGE_PARALLEL);
}

static size_t count_workers(const struct storage_plan *plan)
{
	// If the two sections are one place after all, one step's target may be another's source.
	if (plan->action == ACTION_MOVE && plan->replaced > 0 &&
	    plan->from.section != plan->to.section &&
	    plan->from.section->kind == plan->to.section->kind)
		return 1;
	return limits_logins(&plan->from) || limits_logins(&plan->to) ||
			       plan->bytes > LARGE_FILE * plan->files
		       ? FEW_WORKERS
		       : MANY_WORKERS;
}

int execute_each(struct storage_plan *plan, step_work *work)
{
	size_t wanted = count_workers(plan), started = 0;
	struct worker_pool pool = { .plan = plan, .work = work };
	pthread_t threads[MANY_WORKERS];

	while (started + 1 < wanted && started + 1 < plan->count &&
	       pthread_create(&threads[started], NULL, run_worker, &pool) == 0)
		started++;
	run_worker(&pool);
	while (started > 0)
		pthread_join(threads[--started], NULL);
	return pool.failed ? -1 : 0;
}

static int remove_batch(struct storage_plan *plan, struct plan_step *const batch[], size_t count)
{
	const char *paths[STORAGE_MOST_ENTRIES];
	bool removed[STORAGE_MOST_ENTRIES] = { false };
	struct fault *fault = &plan->request->fault;
	struct lease lease;
	int result;

	if (count == 0)
		return 0;
	for (size_t i = 0; i < count; i++)
		paths[i] = batch[i]->source.path;
	if (site_lease(&plan->from, &lease, LEASE_TO_LOOK, fault) < 0)
		return -1;
	result = lease_end(&lease, LEASED(&lease, remove, paths, count, removed));
	for (size_t i = 0; i < count; i++) {
		batch[i]->outcome = removed[i] ? STEP_DONE : execute_outcome(fault);
		plan->request->tally.files += removed[i] && !batch[i]->source.directory;
	}
	return result;
}

// Backwards, so that a directory goes after what it holds. A move has taken its files already.
static int remove_sources(struct storage_plan *plan)
{
	struct plan_step *batch[STORAGE_MOST_ENTRIES];
	size_t count = 0;

	for (size_t i = plan->count; i-- > 0;) {
		struct plan_step *step = &plan->steps[i];

		if (step->action != ACTION_DELETE && step->action != ACTION_MOVE)
			continue;
		if (step->source.directory ? plan->skipped > 0 || step->implied
					   : step->action != ACTION_DELETE)
			continue;
		if (step->source.directory &&
		    safeguard_directory(plan, step, &plan->request->fault) < 0)
			return -1;
		batch[count++] = step;
		if (count == STORAGE_MOST_ENTRIES) {
			if (remove_batch(plan, batch, count) < 0)
				return -1;
			count = 0;
		}
	}
	return remove_batch(plan, batch, count);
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

// One after another: undo takes them away in the opposite order, and each must be empty by then.
static int safeguard_directories(struct storage_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		if (plan->steps[i].source.directory &&
		    safeguard_step(plan, &plan->steps[i], &plan->request->fault) < 0)
			return -1;
	return 0;
}

static int safeguard_file(struct storage_plan *plan, struct plan_step *step, struct fault *fault)
{
	return step->source.directory ? 0 : safeguard_step(plan, step, fault);
}

static int take_steps(struct storage_plan *plan)
{
	if (safeguard_directories(plan) < 0 || execute_each(plan, safeguard_file) < 0 ||
	    safeguard_settle(plan) < 0 ||
	    execute_each(plan, plan->transfer ? plan->transfer : transfer_step) < 0)
		return -1;
	return remove_sources(plan);
}

static int execute_locked(struct storage_plan *plan)
{
	struct fault *fault = &plan->request->fault;
	int result = take_steps(plan);
	uint64_t done = 0;

	for (size_t i = 0; i < plan->count; i++) {
		safeguard_withdraw(plan, &plan->steps[i]);
		done += plan->steps[i].outcome == STEP_DONE && !plan->steps[i].source.directory;
	}
	if (result < 0 && plan->files > 1)
		return fault_set(fault, fault->code, "%s (%s done, of %s)", fault->message,
				 shown_count(done, "file"), shown_count(plan->files, "file"));
	if (result == 0 && plan->skipped > 0)
		return fault_set(
			fault, FAULT_REMOTE_ERROR,
			"%s done; %s left alone, as unsafe to follow or to place, such as %s",
			shown_count(done, "file"), shown_count(plan->skipped, "name"),
			shown(plan->first_skipped ? plan->first_skipped : ""));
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

// SFTP has no conditional replace. Two requests that replaced one file at once would both keep the
// old bytes, and the first one's would be lost. Closing *locks releases the lock.
static int lock_target(const struct storage_plan *plan, int *locks)
{
	const struct config_root *root = plan->to.section ? plan->to.section->root : NULL;
	struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1 };
	struct request *request = plan->request;
	int mailbox;

	if (!root || plan->replaced == 0)
		return 0;
	// A root takes single files.
	lock.l_start = lock_offset(root, plan->steps->target);
	mailbox = mailbox_open(request->gate->settings->data, "turns");
	*locks = sys_open(mailbox, "locks", O_RDWR | O_CREAT | O_NOFOLLOW, S_IRUSR | S_IWUSR);
	sys_close(mailbox);
	while (fcntl(*locks, F_OFD_SETLK, &lock) < 0) {
		if (errno != EAGAIN && request->config->trash.proceed)
			return 0;
		if (errno != EAGAIN)
			return fault_errno(&request->fault, "cannot write to the trash");
		if (request_check(request, &request->fault) < 0)
			return -1;
		poll(NULL, 0, LOCK_POLL_MS);
	}
	return 0;
}

int execute_if(struct storage_plan *plan, int (*check)(void *context), void *context)
{
	int locks = -1, result = lock_target(plan, &locks);

	if (result == 0 && check)
		result = check(context);
	if (result == 0)
		result = execute_locked(plan);
	sys_close(locks);
	return result;
}

int execute(struct storage_plan *plan)
{
	return execute_if(plan, NULL, NULL);
}
