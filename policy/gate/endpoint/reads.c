// SPDX-License-Identifier: MIT
// The operations that change nothing.
#include "backends/s3/xml.h"
#include "common/shown.h"
#include "policy/gate/endpoint/call.h"
#include "policy/gate/endpoint/documents.h"

#include <stdlib.h>

static int forward(struct s3_call *call, struct site *site)
{
	return call_forward(call, &(struct forwarding){ .site = site }, &call->request.fault);
}

static bool is_listed(const struct s3_call *call, const struct config_storage *section)
{
	return call_may_use(call, section) && !section->disabled;
}

static bool is_first_with_bucket(const struct s3_call *call, const struct config_storage *section)
{
	for (const struct config_storage *other = call->request.config->storages; other < section;
	     other++)
		if (is_listed(call, other) &&
		    strcmp(other->access.bucket, section->access.bucket) == 0)
			return false;
	return true;
}

// The policy's buckets, whose dates it does not know. Clients insist on one.
int serve_list_buckets(struct s3_call *call)
{
	const struct config *config = call->request.config;
	const char *prefix = head_query(&call->head, "prefix");
	FILE *out = call_begin_document(call);

	if (!out)
		return -1;
	fputs("<ListAllMyBucketsResult " S3_NAMESPACE "><Owner><ID>belay</ID></Owner><Buckets>",
	      out);
	for (size_t i = 0; i < config->storage_count; i++) {
		const struct config_storage *section = &config->storages[i];

		if (!is_listed(call, section) || !is_first_with_bucket(call, section) ||
		    !text_starts_with(section->access.bucket, prefix ? prefix : ""))
			continue;
		fputs("<Bucket>", out);
		xml_write(out, "Name", section->access.bucket);
		fputs("<CreationDate>1970-01-01T00:00:00.000Z</CreationDate></Bucket>", out);
	}
	fputs("</Buckets></ListAllMyBucketsResult>", out);
	return call_end_document(call, out);
}

static int describe_bucket(struct s3_call *call, const struct config_storage *section)
{
	const char *region = section->access.region ? section->access.region : S3_DEFAULT_REGION;
	FILE *out;

	if (storage_metadata_add(&call->reply.headers, "x-amz-bucket-region", region) < 0)
		return fault_errno(&call->request.fault, "cannot write the reply");
	out = call_begin_document(call);
	if (!out)
		return -1;
	xml_write(out, "LocationConstraint", strcmp(region, S3_DEFAULT_REGION) == 0 ? "" : region);
	return call_end_document(call, out);
}

// Clients ask about the bucket before they use a prefix in it, so the policy alone answers.
int serve_bucket(struct s3_call *call)
{
	struct site site;
	int result = call_open_site(call, &site, &call->head.name, ACTION_LIST, REACH_READ);

	if (result == 0 && site.section->disabled)
		result = site_permit(&site, "", ACTION_LIST, REACH_READ, NULL);
	if (result == 0)
		result = describe_bucket(call, site.section);
	site_close(&site);
	return result;
}

static bool is_visible(const char *key, void *site)
{
	return site_allows(site, key, ACTION_LIST, REACH_READ);
}

static enum listing_paging paging_of(enum s3_operation operation)
{
	if (operation == S3_LIST_MULTIPART_UPLOADS)
		return PAGING_KEY_MARKER;
	return operation == S3_LIST_OBJECTS ? PAGING_MARKER : PAGING_TOKEN;
}

// The store knows nothing of belay's own continuation tokens, so one becomes start-after.
static int translate_token(struct s3_call *call)
{
	const char *token = head_query(&call->head, "continuation-token");
	struct storage_metadata *old = &call->head.query, query = { 0 };
	char *key;
	int result;

	if (!token || !text_starts_with(token, OWN_TOKEN))
		return 0;
	key = strdup(token + strlen(OWN_TOKEN));
	result = key && text_unescape(key) ? storage_metadata_add(&query, "start-after", key) : -1;
	for (size_t i = 0; i < old->count && result == 0; i++)
		if (!list_has_word("continuation-token start-after", ' ', old->headers[i].name))
			result = storage_metadata_add(&query, old->headers[i].name,
						      old->headers[i].value);
	free(key);
	storage_metadata_clear(old);
	*old = query;
	http_headers_sort(old);
	if (result == 0)
		return 0;
	return refuse(&call->refusal, S3_INVALID_REQUEST,
		      "the continuation token is damaged; list again from the start");
}

static int filter_reply(struct s3_call *call, struct site *site)
{
	const struct listing_filter filter = {
		call->operation == S3_LIST_MULTIPART_UPLOADS ? "ListMultipartUploadsResult"
							     : "ListBucketResult",
		site->path,
		paging_of(call->operation),
		is_visible,
		site,
	};
	char *filtered = listing_filter(&filter, call->reply.text, call->reply.size);

	if (!filtered)
		return fault_set(
			&call->request.fault, FAULT_REMOTE_ERROR,
			"the store's listing of %s is malformed; ask for encoding-type=url",
			site_shown(site, site->path));
	free(call->reply.text);
	call->reply.text = filtered;
	call->reply.size = strlen(filtered);
	return 0;
}

int serve_listing(struct s3_call *call)
{
	const char *prefix = head_query(&call->head, "prefix");
	const struct object_name name = { call->head.name.bucket, (char *)(prefix ? prefix : "") };
	struct site site;
	int result = -1;

	if (call_open_site(call, &site, &name, ACTION_LIST, REACH_READ) == 0 &&
	    site_permit(&site, site.path, ACTION_LIST, REACH_READ, NULL) == 0 &&
	    translate_token(call) == 0 && forward(call, &site) == 0)
		result = filter_reply(call, &site);
	site_close(&site);
	return result;
}

// rclone and s5cmd ask whether "logs" is a file before they list "logs/". With `allow = logs/` it
// can only mean the directory.
static int permit_stat(struct s3_call *call, struct site *site)
{
	if (site_permit(site, site->path, ACTION_STAT, REACH_READ, NULL) == 0)
		return 0;
	if (call->operation == S3_HEAD_OBJECT && is_visible(site->path, site))
		return refuse(&call->refusal, S3_NO_SUCH_KEY, "%s is a directory",
			      site_shown(site, site->path));
	return -1;
}

int serve_stat(struct s3_call *call)
{
	struct site site;
	int result = -1;

	if (call_open_site(call, &site, &call->head.name, ACTION_STAT, REACH_READ) == 0 &&
	    permit_stat(call, &site) == 0)
		result = forward(call, &site);
	site_close(&site);
	return result;
}

// Only a question needs to know the object's size.
static int fill_download(struct storage_plan *plan, void *context)
{
	struct s3_call *call = context;
	struct plan_step *step;

	if (!call_must_ask(plan))
		return 0;
	step = plan_add_step(plan);
	if (!step ||
	    call_look(&plan->from, plan->from.path, &step->source, &call->request.fault) < 0)
		return -1;
	if (!step->source.path)
		return refuse(&call->refusal, S3_NO_SUCH_KEY, "%s: no such file",
			      site_shown(&plan->from, plan->from.path));
	return call_check_size(call, &plan->from, step->source.size);
}

int serve_get(struct s3_call *call)
{
	struct storage_plan plan;
	int result = -1;

	plan_begin(&plan, &call->request, ACTION_DOWNLOAD);
	if (call_open_site(call, &plan.from, &call->head.name, plan.action, REACH_READ) == 0 &&
	    call_permit(&plan, &plan.from, plan.from.path, REACH_READ) == 0 &&
	    call_approve(call, &plan, fill_download, call) == 0)
		result = forward(call, &plan.from);
	plan_clear(&plan);
	return result;
}
