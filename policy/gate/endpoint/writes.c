// SPDX-License-Identifier: MIT
// The operations that write an object. Each is a plan of one step, which the gate carries out as it
// does any other, with the forwarded request as the transfer.
#include "backends/s3/s3.h"
#include "backends/s3/xml.h"
#include "common/shown.h"
#include "policy/gate/endpoint/call.h"
#include "policy/gate/endpoint/uploads.h"

#include <stdlib.h>

struct write {
	struct storage_plan plan; // first, so that the transfer hook finds the rest
	struct s3_call *call;
	uint64_t size;
	bool blind; // the target is taken to be absent, with no look
};

static bool changes_tags(const struct s3_call *call)
{
	return call->operation == S3_PUT_OBJECT_TAGGING ||
	       call->operation == S3_DELETE_OBJECT_TAGGING;
}

static struct forwarding forwarding_of(struct write *write)
{
	struct storage_plan *plan = &write->plan;

	return (struct forwarding){ &plan->to, plan->from.section ? &plan->from : NULL,
				    .workload = write->size };
}

// For a request that makes no object appear.
static int forward(struct write *write)
{
	const struct forwarding forwarding = forwarding_of(write);

	return call_forward(write->call, &forwarding, &write->call->request.fault);
}

static int transfer(struct storage_plan *plan, struct plan_step *step,
		    struct storage_outcome *outcome, struct fault *fault)
{
	struct write *write = (struct write *)plan;
	struct s3_call *call = write->call;
	struct forwarding forwarding = forwarding_of(write);
	const char *etag;

	forwarding.step = changes_tags(call) ? NULL : step;
	forwarding.workload = step->source.size;
	forwarding.untouched = &outcome->untouched;
	outcome->untouched = true;
	if (call_forward(call, &forwarding, fault) < 0)
		return -1;
	// This spares the gate a look at the new object.
	etag = http_header(&call->reply.headers, "etag");
	outcome->described = etag && call->operation == S3_PUT_OBJECT;
	if (outcome->described)
		s3_unquote(outcome->etag, etag);
	return 0;
}

static int open_source(struct write *write)
{
	struct storage_plan *plan = &write->plan;
	struct s3_call *call = write->call;
	struct head source = { 0 };
	int result = -1;

	if (head_parse_copy_source(&call->head, &source, &call->refusal) == 0 &&
	    call_open_site(call, &plan->from, &source.name, plan->action, REACH_READ) == 0)
		result = call_permit(plan, &plan->from, plan->from.path, REACH_READ);
	head_clear(&source);
	if (result == 0 && !call_same_server(plan->from.section, plan->to.section))
		return refuse(&call->refusal, S3_ACCESS_DENIED,
			      "the two buckets are on different servers; use belay's `s3 cp`");
	return result;
}

// Asks the rules. Clear the plan whatever the result.
static int begin(struct write *write, struct s3_call *call)
{
	struct storage_plan *plan = &write->plan;
	bool copies = head_header(&call->head, "x-amz-copy-source");
	bool marks = call->operation == S3_PUT_OBJECT && site_is_directory(call->head.name.key);

	*write = (struct write){ .call = call, .size = call->payload.size };
	plan_begin(plan, &call->request,
		   copies  ? ACTION_COPY
		   : marks ? ACTION_MKDIR
			   : ACTION_UPLOAD);
	plan->write = transfer;
	if (call_open_site(call, &plan->to, &call->head.name, plan->action, REACH_WRITE) < 0 ||
	    call_permit(plan, &plan->to, plan->to.path, REACH_WRITE) < 0)
		return -1;
	return copies ? open_source(write) : 0;
}

static int check_conditions(struct s3_call *call, const struct site *site,
			    const struct storage_entry *there)
{
	if (!there->path && (changes_tags(call) || head_header(&call->head, "if-match")))
		return refuse(&call->refusal, S3_NO_SUCH_KEY, "%s: no such file",
			      site_shown(site, site->path));
	return call_check_conditions(call, site, there);
}

static int add_source(struct write *write, struct plan_step *step)
{
	struct site *from = &write->plan.from;
	struct s3_call *call = write->call;

	if (!from->section) {
		step->source = (struct storage_entry){ strdup(""), .size = write->size };
		return step->source.path ? 0 : fault_errno(&call->request.fault, "cannot plan");
	}
	if (call_look(from, from->path, &step->source, &call->request.fault) < 0)
		return -1;
	return step->source.path ? 0
				 : refuse(&call->refusal, S3_NO_SUCH_KEY, "%s: no such file",
					  site_shown(from, from->path));
}

static int fill(struct storage_plan *plan, void *context)
{
	struct write *write = context;
	struct s3_call *call = write->call;
	struct fault *fault = &call->request.fault;
	struct plan_step *step = plan_add_step(plan);

	if (!step || add_source(write, step) < 0 ||
	    call_check_size(call, &plan->to, step->source.size) < 0)
		return -1;
	step->source.directory = site_is_directory(plan->to.path);
	step->target = strdup(plan->to.path);
	if (!step->target)
		return fault_errno(fault, "cannot plan");
	if (!write->blind && (call_look_for_write(&plan->to, &step->replaced, fault) < 0 ||
			      check_conditions(call, &plan->to, &step->replaced) < 0))
		return -1;
	// Nothing could keep such bytes.
	if (step->source.directory && step->source.size + step->replaced.size > 0)
		return refuse(&call->refusal, S3_ACCESS_DENIED,
			      "a key that ends in a slash marks a directory, and holds no bytes; "
			      "choose another name");
	if (changes_tags(call))
		step->source.size = step->replaced.size;
	// A client that waits to send its body times out, so the body is taken in before anything
	// slow. That also verifies it before the old object is kept.
	return step->replaced.path || call_must_ask(plan) ? call_hold_body(call) : 0;
}

static int carry_out(struct write *write)
{
	return call_carry_out(write->call, &write->plan, fill, write);
}

// A trailing checksum goes to the store as a header, ahead of the bytes.
static int hold_if_needed(struct s3_call *call)
{
	return call->payload.size <= CALL_SMALL_BODY || call->payload.trailer ? call_hold_body(call)
									      : 0;
}

// Most small objects are new. Sending one on the condition that it is saves the look, unless
// the client is overwriting: then it costs a request.
static int put(struct write *write)
{
	static _Atomic uint64_t overwriting; // the step whose latest object was not new
	uint64_t step = write->call->request.series.id;
	struct s3_call *call = write->call;
	struct fault *fault = &call->request.fault;
	int result;

	if (call_check_size(call, &write->plan.to, write->size) < 0 || hold_if_needed(call) < 0)
		return -1;
	write->blind = overwriting != step && call->body && !call_must_ask(&write->plan) &&
		       !head_header(&call->head, "if-match");
	if (write->blind) {
		result = carry_out(write);
		if (result == 0 || fault->code != FAULT_EXISTS)
			return result;
		write->blind = false;
		fault->code = FAULT_NONE;
		call->refusal.status = 0;
	}
	result = carry_out(write);
	if (write->plan.replaced > 0)
		overwriting = step;
	else
		atomic_compare_exchange_strong(&overwriting, &step, 0);
	return result;
}

// The upload is approved before its parts leave this machine, and again as it completes.
static int create_upload(struct write *write)
{
	struct s3_call *call = write->call;
	struct http_reply document = { 0 };
	char *id;
	int result;

	write->blind = true;
	if (call_approve(call, &write->plan, fill, write) < 0 || forward(write) < 0)
		return -1;
	document.body = call->reply.text;
	document.length = call->reply.size;
	id = xml_find(&document, "InitiateMultipartUploadResult", "UploadId");
	if (id && uploads_add(&write->plan.to, id) == 0)
		result = 0;
	else
		result = fault_set(&call->request.fault, FAULT_REMOTE_ERROR,
				   "the store gave no id for the upload; try again");
	free(id);
	return result;
}

// Another client's parts could be neither approved nor kept.
static int find_upload(struct write *write)
{
	const struct site *to = &write->plan.to;

	if (uploads_has(to, head_query(&write->call->head, "uploadId")))
		return 0;
	return refuse(&write->call->refusal, S3_ACCESS_DENIED,
		      "this run did not begin that upload of %s; begin a new one, or ask the user "
		      "to deal with it",
		      site_shown(to, to->path));
}

// Of "bytes=FIRST-LAST", or else of the whole source.
static uint64_t copied_size(const struct write *write)
{
	const char *range = head_header(&write->call->head, "x-amz-copy-source-range");
	const char *dash = range ? strchr(range, '-') : NULL;
	uint64_t first, last;

	if (!dash || !text_starts_with(range, "bytes=") || !text_to_number(dash + 1, 10, &last))
		return write->plan.steps->source.size;
	first = strtoull(range + strlen("bytes="), NULL, 10);
	return first <= last && last < write->plan.steps->source.size ? last - first + 1 : 0;
}

static int upload_part(struct write *write)
{
	struct s3_call *call = write->call;
	struct site *to = &write->plan.to;
	const char *id = head_query(&call->head, "uploadId");
	const char *part = head_query(&call->head, "partNumber");
	uint64_t number, total;

	if (!part || !text_to_number(part, 10, &number) || number == 0 ||
	    number > UPLOAD_MOST_PARTS)
		return refuse(&call->refusal, S3_INVALID_REQUEST, "partNumber must be 1 to %d",
			      UPLOAD_MOST_PARTS);
	if (find_upload(write) < 0)
		return -1;
	write->blind = true;
	if (write->plan.from.section && call_approve(call, &write->plan, fill, write) < 0)
		return -1;
	write->size = write->plan.from.section ? copied_size(write) : call->payload.size;
	if (call_check_size(call, to, write->size) < 0)
		return -1;
	if (uploads_add_part(to, id, number, write->size, &total) < 0)
		return fault_errno(&call->request.fault, "cannot note the part");
	if (call_check_size(call, to, total) < 0 || hold_if_needed(call) < 0)
		return -1;
	return forward(write);
}

static int add_listed_part(const char *path, char *text, void *context)
{
	struct write *write = context;
	uint64_t number;

	if (strcmp(path, "Part/PartNumber") != 0)
		return 0;
	if (!text_to_number(text, 10, &number) || number == 0)
		return -1;
	write->size += uploads_part_size(&write->plan.to,
					 head_query(&write->call->head, "uploadId"), number);
	return 0;
}

// The object is made of the parts that are listed, which need not be all that were sent.
static int complete_upload(struct write *write)
{
	struct s3_call *call = write->call;
	const struct http_reply document = { .body = call->body, .length = call->payload.size };

	if (find_upload(write) < 0)
		return -1;
	write->size = 0;
	if (xml_read(&document, "CompleteMultipartUpload", add_listed_part, write) < 0)
		return refuse(&call->refusal, S3_MALFORMED_XML,
			      "the body is not a <CompleteMultipartUpload> with numbered parts");
	return carry_out(write);
}

static int abort_upload(struct write *write)
{
	return find_upload(write) < 0 ? -1 : forward(write);
}

// New tags count as a new version of the object, so the old one is kept, with its tags.
int serve_write(struct s3_call *call)
{
	static int (*const handlers[S3_OPERATION_COUNT])(struct write *) = {
		[S3_PUT_OBJECT] = put,
		[S3_COPY_OBJECT] = carry_out,
		[S3_PUT_OBJECT_TAGGING] = carry_out,
		[S3_DELETE_OBJECT_TAGGING] = carry_out,
		[S3_CREATE_MULTIPART_UPLOAD] = create_upload,
		[S3_UPLOAD_PART] = upload_part,
		[S3_UPLOAD_PART_COPY] = upload_part,
		[S3_COMPLETE_MULTIPART_UPLOAD] = complete_upload,
		[S3_ABORT_MULTIPART_UPLOAD] = abort_upload,
	};
	struct write write;
	int result = begin(&write, call);

	if (result == 0)
		result = handlers[call->operation](&write);
	plan_clear(&write.plan);
	return result;
}
