// SPDX-License-Identifier: MIT
// Unlike the s3 command, a stock client names exact keys: "a" never means the directory "a/".
#include "backends/http/object.h"
#include "common/hash.h"
#include "policy/gate/endpoint/call.h"
#include "policy/gate/endpoint/series.h"
#include "policy/gate/storage/execute.h"

#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#define CLAIM_POLL_MS 5
// Keeping an object takes several times the memory of passing one on.
#define MOST_KEEPING 32

// A key that a request is changing.
struct claim {
	uint64_t key;
	LIST_ENTRY(claim) link;
};

static LIST_HEAD(, claim) claims;
static pthread_mutex_t claims_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t turns;

int call_permit(struct storage_plan *plan, struct site *site, const char *key, enum reach reach)
{
	bool automatic = true;

	if (site_permit(site, key, plan->action, reach, &automatic) < 0)
		return -1;
	plan->automatic &= automatic;
	return 0;
}

int call_look(struct site *site, const char *key, struct storage_entry *entry, struct fault *fault)
{
	if (site_look(site, key, entry, fault) < 0)
		return -1;
	// Only a marker has a time.
	if (entry->directory && (!site_is_directory(key) || entry->mtime == 0))
		storage_entry_clear(entry);
	return 0;
}

static int describe(struct storage_entry *entry, const char *key, const struct http_object *object,
		    struct fault *fault)
{
	return http_describe_entry(entry, key, object) < 0 ? fault_errno(fault, "cannot plan") : 0;
}

int call_look_for_write(struct site *site, struct storage_entry *entry, struct fault *fault)
{
	struct http_object object;
	struct http_task task;
	struct lease lease;

	if (site_lease(site, &lease, LEASE_TO_LOOK, fault) < 0)
		return -1;
	task = http_task(lease.storage, &lease.call, site->path);
	if (lease_end(&lease, http_finish(&task, http_look(&task, site->path, &object, NULL))) == 0)
		return site_is_directory(site->path) ? call_look(site, site->path, entry, fault)
						     : describe(entry, site->path, &object, fault);
	// Keys that may only write cannot look. What was not seen is never replaced.
	if (fault->code != FAULT_NOT_FOUND && fault->code != FAULT_PERMISSION)
		return site_blame(site, NULL, site->path, fault);
	fault->code = FAULT_NONE;
	return 0;
}

// `condition` is "*", or an ETag with or without its quotes.
static bool matches(const char *condition, const struct storage_entry *there)
{
	condition += *condition == '"';
	if (!there->path || strcmp(condition, "*") == 0)
		return there->path;
	return there->etag && text_starts_with(condition, there->etag) &&
	       strcspn(condition, "\"") == strlen(there->etag);
}

int call_check_conditions(struct s3_call *call, const struct site *site,
			  const struct storage_entry *there)
{
	const char *wanted = head_header(&call->head, "if-match");
	const char *unwanted = head_header(&call->head, "if-none-match");

	if ((!wanted || matches(wanted, there)) && (!unwanted || !matches(unwanted, there)))
		return 0;
	return refuse(&call->refusal, S3_PRECONDITION_FAILED,
		      "%s does not meet the request's condition, so it was left",
		      site_shown(site, site->path));
}

bool call_must_ask(const struct storage_plan *plan)
{
	struct storage_plan probe = *plan;

	// A grant goes by the sites' paths, so any one step will do.
	probe.steps = &(struct plan_step){ .action = plan->action };
	probe.count = 1;
	probe.undoable = true;
	return !plan->automatic && plan_recall(&probe, 1) <= 0;
}

// Back to no steps, but with its sites and its hook.
static void restart(struct storage_plan *plan)
{
	const struct storage_plan old = *plan;

	plan->from = plan->to = (struct site){ 0 };
	plan_clear(plan);
	plan_begin(plan, old.request, old.action);
	plan->from = old.from;
	plan->to = old.to;
	plan->write = old.write;
}

int call_approve(struct s3_call *call, struct storage_plan *plan, plan_filler *fill, void *context)
{
	const bool automatic = plan->automatic;
	enum consent consent = CONSENT_STALE;
	int64_t deadline = 0;

	while (consent == CONSENT_STALE) {
		restart(plan);
		plan->automatic = automatic;
		if (fill(plan, context) < 0 || plan_count(plan, NULL) < 0)
			return -1;
		if (plan->automatic)
			call->request.verdict = "auto";
		if (plan->automatic || plan->count == 0)
			return 0;
		if (deadline == 0) {
			series_describe(&call->request, call->command);
			deadline = consent_deadline(&call->request);
		}
		consent = plan_seek(plan, 1, deadline);
	}
	return consent == CONSENT_GIVEN ? 0 : -1;
}

static bool try_claim(struct claim *claim)
{
	const struct claim *other;

	pthread_mutex_lock(&claims_lock);
	other = LIST_FIRST(&claims);
	while (other && other->key != claim->key)
		other = LIST_NEXT(other, link);
	if (!other)
		LIST_INSERT_HEAD(&claims, claim, link);
	pthread_mutex_unlock(&claims_lock);
	return !other;
}

static void create_turns(void)
{
	sem_init(&turns, 0, MOST_KEEPING);
}

static void *execute_job(void *plan)
{
	return execute(plan) < 0 ? NULL : plan;
}

// The client's body is held by now, so no turn waits for a client. It takes a thread of its own,
// whose deep stack is given back, unlike that of the connection's.
static int execute_in_turn(struct storage_plan *plan)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_t thread;
	void *executed = NULL;

	pthread_once(&once, create_turns);
	TEMP_FAILURE_RETRY(sem_wait(&turns));
	if (pthread_create(&thread, NULL, execute_job, plan) == 0)
		pthread_join(thread, &executed);
	else
		executed = execute_job(plan);
	sem_post(&turns);
	return executed ? 0 : -1;
}

static bool destroys(const struct storage_plan *plan)
{
	return plan->count > 0 && (plan->action == ACTION_DELETE || plan->steps->replaced.path);
}

// Not every store has If-Match, or checks it atomically. Two requests that changed one key at once
// would both keep the old object, and the first one's would be lost.
int call_carry_out(struct s3_call *call, struct storage_plan *plan, plan_filler *fill,
		   void *context)
{
	const struct site *site = plan->to.section ? &plan->to : &plan->from;
	struct claim claim = { .key = hash_bytes(hash_of_string(site->section->access.bucket),
						 site->path, strlen(site->path)) };
	int result;

	while (!try_claim(&claim)) {
		if (call_hold_body(call) < 0 ||
		    request_check(&call->request, &call->request.fault) < 0)
			return -1;
		poll(NULL, 0, CLAIM_POLL_MS);
	}
	result = call_approve(call, plan, fill, context);
	if (result == 0)
		result = destroys(plan) ? execute_in_turn(plan) : execute(plan);
	pthread_mutex_lock(&claims_lock);
	LIST_REMOVE(&claim, link);
	pthread_mutex_unlock(&claims_lock);
	return result;
}
