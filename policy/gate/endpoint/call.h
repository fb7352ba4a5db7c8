// SPDX-License-Identifier: MIT
// One S3 request on its way through the gate, as its worker thread sees it. Functions return 0, or
// -1 with request.fault set, and with the S3 error in `refusal` if the fault's own would not do.
#ifndef BELAY_ENDPOINT_CALL_H
#define BELAY_ENDPOINT_CALL_H

#include "policy/gate/endpoint/channel.h"
#include "policy/gate/endpoint/payload.h"
#include "policy/gate/endpoint/routes.h"
#include "policy/gate/storage/plan.h"

// A body up to this size is held in memory, so that it can be sent twice.
#define CALL_SMALL_BODY ((uint64_t)256 << 10)
#define REPLY_SIZE_UNKNOWN UINT64_MAX

// For the server, once the channel says that it is there.
struct s3_reply {
	unsigned status;
	struct storage_metadata headers;
	char *text;    // the body; or NULL, and then it comes through the channel
	uint64_t size; // of that, or of the object that a HEAD describes
};

struct s3_call {
	struct request request;
	const struct endpoint_address *address;
	cJSON *arguments;           // for the audit log
	char command[COMMAND_SIZE]; // for a question
	struct head head;
	enum s3_operation operation;
	struct auth auth;
	struct payload payload;
	char *body; // the payload, once call_hold_body has read it: here, or else in `spool`
	int spool;
	struct refusal refusal;
	struct channel channel;
	struct s3_reply reply;
	bool streaming; // the reply has begun, so a failure can only cut it short
};

// Checks the call, serves it, and closes its channel.
void call_serve(struct s3_call *call);

// For request.observer.
void call_observe(struct request *request, const cJSON *event);

// Whether it is an [s3] section, and the one that the client's access key names if that names any.
bool call_may_use(const struct s3_call *call, const struct config_storage *section);
bool call_same_server(const struct config_storage *a, const struct config_storage *b);
// Opens the site of a key in a bucket. Of several sections for that bucket, it takes one whose
// rules allow the action. The rules are still to be asked.
int call_open_site(struct s3_call *call, struct site *site, const struct object_name *name,
		   enum action action, enum reach reach);
// Fails with TOO_LARGE past max_transfer.
int call_check_size(struct s3_call *call, const struct site *site, uint64_t size);
// Reads and verifies the whole payload, unless that has been done.
int call_hold_body(struct s3_call *call);

// Opens a stream for the reply's document. call_end_document makes it the reply.
FILE *call_begin_document(struct s3_call *call);
int call_end_document(struct s3_call *call, FILE *stream);

// In forward.c: sends the request on to the store, signed with the real keys.
struct forwarding {
	struct site *site;
	const struct site *source;    // of a copy
	const struct plan_step *step; // for a write: only what it saw there may be replaced
	bool *untouched;   // optional: set if it failed, and the store has certainly not acted
	uint64_t workload; // bytes that the store must copy before it can answer
};

// The store's reply becomes the call's. A payload that is not held is streamed, as is an object.
int call_forward(struct s3_call *call, const struct forwarding *forwarding, struct fault *fault);

// In plans.c: the gate's own plans, made of exact keys.

// Asks the rules about a key, for the plan's action.
int call_permit(struct storage_plan *plan, struct site *site, const char *key, enum reach reach);
// What has exactly that key; `entry` stays zeroed if nothing does.
int call_look(struct site *site, const char *key, struct storage_entry *entry, struct fault *fault);
// The same for site->path, in fewer requests when nothing is there.
int call_look_for_write(struct site *site, struct storage_entry *entry, struct fault *fault);
// Checks the client's If-Match and If-None-Match against what was seen.
int call_check_conditions(struct s3_call *call, const struct site *site,
			  const struct storage_entry *there);
// Whether the plan would wait for the user: neither a rule nor an earlier yes covers it.
bool call_must_ask(const struct storage_plan *plan);
// Has `fill` add the steps, and gets the user's approval if they need it. After a wait the steps
// are made afresh.
typedef int plan_filler(struct storage_plan *plan, void *context);
int call_approve(struct s3_call *call, struct storage_plan *plan, plan_filler *fill, void *context);
// The same for a change to one key, and then executes it. Such changes take turns.
int call_carry_out(struct s3_call *call, struct storage_plan *plan, plan_filler *fill,
		   void *context);

// The operations, in reads.c, writes.c and deletes.c.
typedef int s3_handler(struct s3_call *call);
s3_handler serve_list_buckets, serve_bucket, serve_listing, serve_stat, serve_get, serve_write,
	serve_delete, serve_delete_objects;

#endif
