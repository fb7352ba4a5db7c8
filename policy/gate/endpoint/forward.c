// SPDX-License-Identifier: MIT
// The request that goes to the store is built anew from the parsed one, so the store acts on the
// very key that the rules saw. Its error documents can quote the real keys, and never pass.
#include "backends/http/object.h"
#include "backends/s3/xml.h"
#include "policy/gate/endpoint/call.h"

#include <stdlib.h>

#define REPLY_HEADERS                                                                              \
	"accept-ranges cache-control content-disposition content-encoding content-language "       \
	"content-range content-type etag expires last-modified x-amz-*"
// An object up to this size is passed on whole, which takes fewer turns between threads.
#define LARGEST_HELD ((uint64_t)32 << 10)
#define CODE_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

struct relay {
	struct s3_call *call;
	const struct site *site;
	struct fault *fault;
	size_t held; // of a small object, in the reply's text
};

// libcurl wants the start again after a broken connection. Only the client can supply that.
static int read_payload(void *context, char *bytes, size_t size, uint64_t offset)
{
	const struct relay *relay = context;
	struct s3_call *call = relay->call;

	if (offset != call->payload.done)
		return fault_set(relay->fault, FAULT_NETWORK,
				 "the store broke off the upload; send it again");
	if (size == 0 || payload_read(&call->payload, bytes, size) == 0)
		return 0;
	*relay->fault = *call->refusal.fault;
	return -1;
}

static int copy_reply_head(struct relay *relay, const struct http_reply *reply)
{
	struct s3_reply *ours = &relay->call->reply;

	ours->status = (unsigned)reply->status;
	if (!http_header_number(&reply->headers, "content-length", &ours->size))
		ours->size = REPLY_SIZE_UNKNOWN;
	for (size_t i = 0; i < reply->headers.count; i++) {
		const struct storage_header *header = &reply->headers.headers[i];

		if (list_has_word(REPLY_HEADERS, ' ', header->name) &&
		    storage_metadata_add(&ours->headers, header->name, header->value) < 0)
			return fault_errno(relay->fault, "cannot write the reply");
	}
	return 0;
}

static int begin_object(void *context, const struct http_reply *reply)
{
	struct relay *relay = context;
	struct s3_call *call = relay->call;
	const char *range = http_header(&reply->headers, "content-range");
	uint64_t total = 0;

	if (call->streaming)
		return fault_set(relay->fault, FAULT_NETWORK, "the store broke off the download");
	if (!range || !strchr(range, '/') || !text_to_number(strchr(range, '/') + 1, 10, &total))
		http_header_number(&reply->headers, "content-length", &total);
	// Those of an attempt that broke off.
	storage_metadata_clear(&call->reply.headers);
	free(call->reply.text);
	call->reply.text = NULL;
	relay->held = 0;
	if (call_check_size(call, relay->site, total) < 0 || copy_reply_head(relay, reply) < 0)
		return -1;
	if (call->reply.size <= LARGEST_HELD) {
		call->reply.text = malloc(call->reply.size + 1);
		return call->reply.text ? 0 : fault_errno(relay->fault, "cannot write the reply");
	}
	call->streaming = true;
	channel_reply(&call->channel);
	return 0;
}

static int write_object(void *context, const char *bytes, size_t length)
{
	struct relay *relay = context;
	struct s3_reply *reply = &relay->call->reply;

	if (reply->text) {
		if (length > reply->size - relay->held)
			return fault_set(relay->fault, FAULT_REMOTE_ERROR,
					 "the store sent more than it had announced");
		memcpy(reply->text + relay->held, bytes, length);
		relay->held += length;
		return 0;
	}
	if (channel_write(&relay->call->channel, bytes, length))
		return 0;
	return fault_set(relay->fault, FAULT_CANCELLED, "the client has gone");
}

// "aws-chunked" describes the way to us, not the object.
static const char *without_chunking(const char *encoding, char *buffer, size_t size)
{
	struct text kept = text_over(buffer, size);

	for (size_t length; *encoding; encoding += length + strspn(encoding + length, ", ")) {
		length = strcspn(encoding, ", ");
		if (length == 0 || strncmp(encoding, "aws-chunked", length) == 0)
			continue;
		text_add(&kept, kept.length ? "," : "");
		text_add_bytes(&kept, encoding, length);
	}
	return buffer;
}

static int add_source(struct storage_metadata *headers, const struct site *source)
{
	char buffer[HTTP_LONGEST_URL];
	struct text location = TEXT_OVER(buffer);

	http_add_encoded(&location, source->section->access.bucket, ":");
	text_add_char(&location, '/');
	http_add_encoded(&location, source->path, "/");
	return http_header_add(headers, "x-amz-copy-source", buffer);
}

static int collect_headers(const struct s3_call *call, const struct forwarding *forwarding,
			   struct storage_metadata *headers)
{
	for (size_t i = 0; i < call->head.headers.count; i++) {
		const char *name = call->head.headers.headers[i].name;
		const char *value = call->head.headers.headers[i].value;
		char encoding[256];

		if (strcmp(name, "content-encoding") == 0)
			value = without_chunking(value, encoding, sizeof(encoding));
		if (route_forwards(call->operation, name) &&
		    (*value || text_starts_with(name, "x-amz-meta-")) &&
		    http_header_add(headers, name, value) < 0)
			return -1;
	}
	if (call->payload.trailer &&
	    http_header_add(headers, call->payload.trailer, call->payload.trailer_value) < 0)
		return -1;
	return forwarding->source ? add_source(headers, forwarding->source) : 0;
}

static bool has_checksum(const struct storage_metadata *headers)
{
	for (size_t i = 0; i < headers->count; i++)
		if (list_has_word("content-md5 x-amz-checksum-*", ' ', headers->headers[i].name))
			return true;
	return false;
}

static struct http_body body_of(struct relay *relay, const struct storage_metadata *headers)
{
	const struct s3_call *call = relay->call;
	struct http_body body = { call->body, call->spool, .size = call->payload.size,
				  .sha256 = call->payload.sha256 };

	if (!call->body && call->spool < 0) {
		body.read = read_payload;
		body.context = relay;
	}
	// One checksum guards the bytes well enough, and spares the store a second pass over them.
	if (!call->body && has_checksum(headers))
		body.sha256 = NULL;
	return body;
}

// The route has limited their number.
static void copy_query(struct http_request *request, const struct head *head)
{
	size_t count = 0;

	for (size_t i = 0; i < head->query.count && count < HTTP_MOST_FIELDS; i++) {
		const struct storage_header *item = &head->query.headers[i];
		bool bare = list_has_word("tagging uploads", ' ', item->name);

		if (strcmp(item->name, "x-id") != 0)
			request->query[count++] =
				(struct http_field){ item->name, bare ? http_bare : item->value };
	}
}

static bool has_own_condition(const struct head *head)
{
	for (size_t i = 0; i < head->headers.count; i++)
		if (list_has_word("if-* x-amz-copy-source-if-*", ' ',
				  head->headers.headers[i].name))
			return true;
	return false;
}

// Clients act on the store's own status and code, except where a condition of belay's has failed.
static void adopt_error(struct s3_call *call, const struct http_reply *reply)
{
	struct refusal *refusal = &call->refusal;
	char *code;

	if (refusal->status || reply->status < 400 ||
	    (reply->status == 412 && !has_own_condition(&call->head)))
		return;
	code = xml_find(reply, "Error", "Code");
	refusal->status = (unsigned)reply->status;
	snprintf(refusal->code, sizeof(refusal->code), "%s",
		 code && !code[strspn(code, CODE_CHARACTERS)] ? code : "StoreError");
	free(code);
}

static int adopt_reply(struct relay *relay, struct http_reply *reply)
{
	struct s3_call *call = relay->call;

	if (call->streaming || (call->operation == S3_GET_OBJECT && http_is_success(reply->status)))
		return 0;
	if (copy_reply_head(relay, reply) < 0)
		return -1;
	if (strcmp(call->head.method, "HEAD") != 0 && reply->status != 304) {
		call->reply.text = reply->body;
		call->reply.size = reply->length;
		reply->body = NULL;
	}
	return 0;
}

int call_forward(struct s3_call *call, const struct forwarding *forwarding, struct fault *fault)
{
	const struct plan_step *step = forwarding->step;
	struct site *site = forwarding->site;
	struct relay relay = { call, site, .fault = fault };
	const struct http_sink sink = { begin_object, write_object, .context = &relay };
	struct storage_metadata headers = { 0 };
	struct http_request request = {
		.method = call->head.method,
		.key = *call->head.name.key ? site->path : NULL,
		.more_headers = &headers,
		.creates = call->operation == S3_PUT_OBJECT || call->operation == S3_COPY_OBJECT ||
			   call->operation == S3_CREATE_MULTIPART_UPLOAD,
		.copying = forwarding->source,
		.sink = call->operation == S3_GET_OBJECT ? &sink : NULL,
		.long_reply = true,
		.workload = forwarding->workload,
	};
	struct http_reply reply = { 0 };
	struct http_task task;
	struct lease lease;
	int result = -1;

	if (collect_headers(call, forwarding, &headers) < 0) {
		fault_errno(fault, "cannot pass the request on");
		goto out;
	}
	copy_query(&request, &call->head);
	request.body = body_of(&relay, &headers);
	if (site_lease(site, &lease, LEASE_TO_TRANSFER, fault) < 0)
		goto out;
	if (step)
		lease.call.etags = (const char *const *)&step->replaced.etag;
	task = http_task(lease.storage, &lease.call, site->path);
	if (step)
		result = http_send_write(&task, &request,
					 step->replaced.path ? STORAGE_OVERWRITE : STORAGE_CREATE,
					 &reply);
	else
		result = http_send(&task, &request, &reply);
	result = lease_end(&lease, http_finish(&task, reply.status == 304 ? 0 : result));
	if (forwarding->untouched)
		*forwarding->untouched = result < 0 && !task.written && !task.in_doubt;
	if (result == 0) {
		result = adopt_reply(&relay, &reply);
	} else {
		adopt_error(call, &reply);
		// The gate names the file of a step itself.
		if (!step)
			site_blame(site, NULL, site->path, fault);
	}
out:
	http_reply_clear(&reply);
	storage_metadata_clear(&headers);
	return result;
}
