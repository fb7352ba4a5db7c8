// SPDX-License-Identifier: MIT
#include "policy/gate/endpoint/call.h"

#include "backends/file.h"
#include "backends/s3/xml.h"
#include "backends/trash/keep/step.h"
#include "common/hash.h"
#include "common/message.h"
#include "common/proc.h"
#include "common/shown.h"
#include "common/spool.h"
#include "policy/gate/endpoint/documents.h"

#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

// The list of 10,000 parts, each with a checksum, is about half of this.
#define LARGEST_DOCUMENT ((uint64_t)4 << 20)

static s3_handler *const handlers[S3_OPERATION_COUNT] = {
	[S3_LIST_BUCKETS] = serve_list_buckets,
	[S3_HEAD_BUCKET] = serve_bucket,
	[S3_GET_BUCKET_LOCATION] = serve_bucket,
	[S3_LIST_OBJECTS_V2] = serve_listing,
	[S3_LIST_MULTIPART_UPLOADS] = serve_listing,
	[S3_LIST_OBJECTS] = serve_listing,
	[S3_DELETE_OBJECTS] = serve_delete_objects,
	[S3_HEAD_OBJECT] = serve_stat,
	[S3_GET_OBJECT_TAGGING] = serve_stat,
	[S3_LIST_PARTS] = serve_stat,
	[S3_GET_OBJECT] = serve_get,
	[S3_PUT_OBJECT_TAGGING] = serve_write,
	[S3_UPLOAD_PART_COPY] = serve_write,
	[S3_UPLOAD_PART] = serve_write,
	[S3_COPY_OBJECT] = serve_write,
	[S3_PUT_OBJECT] = serve_write,
	[S3_CREATE_MULTIPART_UPLOAD] = serve_write,
	[S3_COMPLETE_MULTIPART_UPLOAD] = serve_write,
	[S3_DELETE_OBJECT_TAGGING] = serve_write,
	[S3_ABORT_MULTIPART_UPLOAD] = serve_write,
	[S3_DELETE_OBJECT] = serve_delete,
};

static bool carries_object(const struct s3_call *call)
{
	return call->operation == S3_PUT_OBJECT || call->operation == S3_UPLOAD_PART;
}

static size_t read_channel(void *channel, char *bytes, size_t size)
{
	return channel_read(channel, bytes, size);
}

static int admit(struct s3_call *call)
{
	struct refusal *refusal = &call->refusal;

	if (!call->request.author->pid)
		return refuse(refusal, S3_ACCESS_DENIED,
			      "this endpoint serves only the programs inside its own run; start "
			      "the client with `belay run`");
	if (auth_check(&call->auth, &call->head, call->address, time(NULL), refusal) < 0 ||
	    route_find(&call->head, &call->operation, refusal) < 0)
		return -1;
	call->request.method = route_name(call->operation);
	call->request.series.id = step_of(call->request.author);
	call->payload =
		(struct payload){ read_channel, &call->channel, &call->auth, .refusal = refusal };
	if (payload_open(&call->payload, &call->head) < 0)
		return -1;
	if (carries_object(call))
		return 0;
	if (call->payload.size > LARGEST_DOCUMENT)
		return refuse(refusal, S3_TOO_LARGE, "the body of %s takes at most %s",
			      call->request.method, shown_size(LARGEST_DOCUMENT));
	return call_hold_body(call);
}

static int run(struct request *request, void *context)
{
	struct s3_call *call = context;
	bool reads = list_has_word("GET HEAD", ' ', call->head.method);
	int result;

	if (admit(call) < 0)
		return -1;
	result = handlers[call->operation](call);
	// As for any request that came to no verdict.
	if (!request->verdict && request->fault.code != FAULT_DENIED)
		request->verdict = reads ? "read" : "none";
	return result;
}

// For what no reply can carry. A client's threads all meet the same, so a line is not repeated.
PRINTF_LIKE(2) static void tell_process(const struct request *request, const char *format, ...)
{
	static _Atomic uint64_t latest;
	char path[PROC_PATH_SIZE], line[2 * sizeof(request->fault.message)];
	pid_t pid = request->author->pid;
	uint64_t hash;
	va_list rest;
	int proc;

	va_start(rest, format);
	vsnprintf(line, sizeof(line), format, rest);
	va_end(rest);
	hash = hash_of_string(line) + (uint64_t)pid;
	if (!pid || atomic_exchange(&latest, hash) == hash)
		return;
	proc = sys_open(AT_FDCWD, proc_path(path, pid, ""), O_PATH, 0);
	message_send(pid, proc, line);
	sys_close(proc);
}

void call_observe(struct request *request, const cJSON *event)
{
	if (strcmp(wire_string(event, "event"), "waiting") == 0)
		tell_process(
			request,
			"belay: waiting for approval. The user can give it with: belay approve %s\n",
			wire_string(event, "id"));
}

static void reply_with_error(struct s3_call *call)
{
	const struct fault *fault = &call->request.fault;
	FILE *stream;

	refusal_complete(&call->refusal);
	// The reply to a HEAD has no body.
	if (call->refusal.status == 403 && strcmp(call->head.method, "HEAD") == 0)
		tell_process(&call->request, "belay: %s: %s\n", fault_name(fault->code),
			     fault->message);
	storage_metadata_clear(&call->reply.headers);
	stream = call_begin_document(call);
	if (stream) {
		fputs("<Error>", stream);
		error_write(stream, &call->refusal);
		fputs("</Error>", stream);
		call_end_document(call, stream);
	}
	call->reply.status = call->refusal.status;
}

void call_serve(struct s3_call *call)
{
	if (gate_pass(&call->request, run, call) < 0 && !call->streaming)
		reply_with_error(call);
	channel_close(&call->channel);
	config_free(call->request.config);
}

bool call_same_server(const struct config_storage *a, const struct config_storage *b)
{
	const char *ours = a->access.endpoint, *theirs = b->access.endpoint;

	return ours && theirs ? strcmp(ours, theirs) == 0 : ours == theirs;
}

bool call_may_use(const struct s3_call *call, const struct config_storage *section)
{
	return section->kind == STORAGE_S3 &&
	       (!*call->auth.section || strcasecmp(call->auth.section, section->name) == 0);
}

static int refuse_bucket(struct s3_call *call, const char *bucket)
{
	const struct config *config = call->request.config;
	char buffer[FAULT_LIST_SIZE];
	struct text known = TEXT_OVER(buffer);

	for (size_t i = 0; i < config->storage_count; i++)
		if (call_may_use(call, &config->storages[i]) && !config->storages[i].disabled)
			text_add_item(&known, config->storages[i].access.bucket);
	return refuse(&call->refusal, S3_ACCESS_DENIED,
		      "%s has no section for the bucket %s; use one that it has (%s), or ask the "
		      "user to add it",
		      shown(config->path), shown(bucket),
		      known.length ? text_elided_list(&known) : "none");
}

// A real name comes first. A section's name stands for its bucket, as in the s3 command.
static int find_section(struct s3_call *call, struct site *site, const char *bucket,
			enum action action, enum reach reach)
{
	const struct config *config = call->request.config;
	const struct config_storage *namesake = NULL;

	for (size_t i = 0; i < config->storage_count; i++) {
		const struct config_storage *section = &config->storages[i];

		if (!call_may_use(call, section))
			continue;
		if (strcasecmp(section->name, bucket) == 0)
			namesake = section;
		if (strcmp(section->access.bucket, bucket) != 0)
			continue;
		if (site->section && !call_same_server(site->section, section))
			return refuse(
				&call->refusal, S3_ACCESS_DENIED,
				"the sections %s and %s have a bucket %s on different servers; "
				"choose one with --profile NAME, or as rclone's remote",
				site->section->name, section->name, shown(bucket));
		if (!site->section || !site_allows(site, site->path, action, reach))
			site->section = section;
	}
	if (!site->section)
		site->section = namesake;
	return site->section ? 0 : refuse_bucket(call, bucket);
}

int call_open_site(struct s3_call *call, struct site *site, const struct object_name *name,
		   enum action action, enum reach reach)
{
	const char *role = name == &call->head.name || !*call->head.name.key ? "url" : "source";
	char *url;
	int result;

	*site = (struct site){ &call->request, .path = strdup(name->key) };
	if (!site->path)
		return fault_errno(&call->request.fault, "cannot read the request");
	result = find_section(call, site, name->bucket, action, reach);
	if (asprintf(&url, "s3://%s/%s", site->section ? site->section->name : name->bucket,
		     name->key) >= 0) {
		cJSON_AddStringToObject(call->arguments, role, url);
		free(url);
	}
	return result;
}

int call_check_size(struct s3_call *call, const struct site *site, uint64_t size)
{
	const struct config *config = call->request.config;

	if (size <= config->remote.max_transfer)
		return 0;
	return refuse(&call->refusal, S3_TOO_LARGE,
		      "%s is over max_transfer (%s); split it, or ask the user to raise that in %s",
		      site_shown(site, site->path), shown_size(config->remote.max_transfer),
		      shown(config->path));
}

// Not inlined, so that other requests do not pay for its stack.
__attribute__((noinline)) static int spool_body(struct s3_call *call)
{
	struct payload *payload = &call->payload;
	struct fault *fault = &call->request.fault;
	char buffer[65536];

	call->spool = spool_open();
	if (call->spool < 0)
		return fault_errno(fault, "cannot make a temporary file");
	while (payload->done < payload->size) {
		uint64_t offset = payload->done;
		size_t length = MIN(sizeof(buffer), payload->size - offset);

		if (payload_read(payload, buffer, length) < 0 ||
		    file_write(call->spool, buffer, length, offset, fault) < 0)
			return -1;
	}
	return 0;
}

int call_hold_body(struct s3_call *call)
{
	uint64_t size = call->payload.size;

	if (call->body || call->spool >= 0)
		return 0;
	if (carries_object(call) && size > CALL_SMALL_BODY)
		return spool_body(call);
	call->body = malloc(size + 1);
	if (!call->body)
		return fault_errno(&call->request.fault, "cannot read the body");
	call->body[size] = '\0';
	return payload_read(&call->payload, call->body, size);
}

FILE *call_begin_document(struct s3_call *call)
{
	FILE *stream;

	free(call->reply.text);
	call->reply.text = NULL;
	stream = open_memstream(&call->reply.text, &call->reply.size);
	if (stream)
		fputs(XML_DECLARATION, stream);
	else
		fault_errno(&call->request.fault, "cannot write the reply");
	return stream;
}

int call_end_document(struct s3_call *call, FILE *stream)
{
	call->reply.status = 200;
	call->reply.text = xml_finish(stream, &call->reply.text);
	if (call->reply.text &&
	    storage_metadata_add(&call->reply.headers, "content-type", "application/xml") == 0)
		return 0;
	call->reply.size = 0;
	return fault_errno(&call->request.fault, "cannot write the reply");
}
