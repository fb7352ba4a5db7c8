// SPDX-License-Identifier: MIT
#include "backends/http/request.h"

#include "backends/http/exchange.h"
#include "backends/http/metadata.h"
#include "common/shown.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

// So many characters in common with a credential are taken for a quotation of it.
#define TELLTALE ((size_t)12)

void http_add_path(struct text *text, const struct http_client *client, const char *key)
{
	text_add_char(text, '/');
	if (client->bucket_in_path) {
		http_add_encoded(text, client->access->bucket, ":");
		if (key)
			text_add_char(text, '/');
	}
	if (key)
		http_add_encoded(text, key, "/");
}

void http_add_url(struct text *text, const struct http_client *client,
		  const struct http_request *request)
{
	char separator = '?';

	text_add(text, client->secure ? "https://" : "http://");
	text_add(text, client->host);
	http_add_path(text, client, request->key);
	for (size_t i = 0; i < HTTP_MOST_FIELDS; i++) {
		const struct http_field *field = &request->query[i];

		if (!field->value)
			continue;
		text_add_char(text, separator);
		separator = '&';
		text_add(text, field->name);
		if (field->value != http_bare)
			text_add_char(text, '=');
		http_add_encoded(text, field->value, "");
	}
}

static int add_conditions(const struct http_request *request, struct storage_metadata *headers)
{
	char quoted[HTTP_ETAG_SIZE + 2];

	if (request->exclusive)
		return http_header_add(headers, "if-none-match", "*");
	if (!request->if_match)
		return 0;
	snprintf(quoted, sizeof(quoted), "\"%s\"", request->if_match);
	return http_header_add(headers, "if-match", quoted);
}

static int make_headers(const struct http_task *task, const struct http_request *request,
			struct storage_metadata *headers)
{
	const struct http_client *client = task->client;
	const struct http_dialect *dialect = client->dialect;

	for (size_t i = 0; i < HTTP_MOST_FIELDS; i++) {
		const struct http_field *field = &request->headers[i];

		if (field->value && http_header_add(headers, field->name, field->value) != 0)
			return -1;
	}
	for (size_t i = 0; request->more_headers && i < request->more_headers->count; i++) {
		const struct storage_header *header = &request->more_headers->headers[i];

		if (http_header_add(headers, header->name, header->value) != 0)
			return -1;
	}
	if (http_write_metadata(dialect, request->metadata, headers) != 0)
		return -1;
	if (request->creates && dialect->add_defaults &&
	    dialect->add_defaults(&task->retry.call, headers) != 0)
		return -1;
	if (add_conditions(request, headers) != 0 ||
	    http_header_add(headers, "host", client->host) != 0 ||
	    dialect->sign(client, request, time(NULL), headers) != 0)
		return -1;
	// Last, and so unsigned: proxies rewrite these.
	if (task->gzip && !http_is_change(request) &&
	    http_header_add(headers, "accept-encoding", "gzip") != 0)
		return -1;
	return http_header_add(headers, "user-agent", "belay");
}

static bool quotes(const char *words, const char *credential)
{
	size_t length = credential ? strlen(credential) : 0, window = MIN(length, TELLTALE);

	for (size_t i = 0; window > 0 && i + window <= length; i++)
		if (memmem(words, strlen(words), credential + i, window))
			return true;
	return false;
}

// Servers quote the request that they refuse, and FDS's put result is a credential.
static bool is_safe_to_show(const char *words, const struct storage_access *access)
{
	return !quotes(words, access->user) && !quotes(words, access->secret) &&
	       !quotes(words, access->session_token) && !strcasestr(words, "signature=") &&
	       !strcasestr(words, "signature\"");
}

static const struct meaning {
	long first, last;
	enum fault_code code;
	const char *cause;
} meanings[] = {
	{ 300, 399, FAULT_REMOTE_ERROR,
	  "the server redirects, and belay does not follow; check the section's endpoint" },
	{ 401, 401, FAULT_AUTH, HTTP_BAD_KEYS },
	{ 403, 403, FAULT_PERMISSION, HTTP_FORBIDDEN },
	{ 404, 404, FAULT_NOT_FOUND, "no such file" },
	{ 407, 407, FAULT_NETWORK, "the proxy wants credentials; check the proxy variables" },
	{ 412, 412, FAULT_CHANGED, HTTP_CHANGED },
	{ 413, 413, FAULT_TOO_LARGE, "it is too large for the server" },
	{ 429, 429, FAULT_REMOTE_ERROR, HTTP_BUSY },
	{ 501, 501, FAULT_REMOTE_ERROR, "the server cannot do that" },
	{ 507, 507, FAULT_NO_SPACE, "the server is out of space" },
	{ 500, 599, FAULT_REMOTE_ERROR, HTTP_BUSY },
};

static struct meaning meaning_of(long status)
{
	for (size_t i = 0; i < COUNT_OF(meanings); i++)
		if (status >= meanings[i].first && status <= meanings[i].last)
			return meanings[i];
	return (struct meaning){ .code = FAULT_REMOTE_ERROR, .cause = "the server refused" };
}

int http_fail_verdict(struct http_task *task, long status, const struct http_verdict *verdict)
{
	struct meaning usual = meaning_of(status);
	bool quoted = verdict->words[0] && is_safe_to_show(verdict->words, task->client->access);

	return http_fail(task, verdict->code ? verdict->code : usual.code, "%s (HTTP %ld%s%s)",
			 verdict->cause ? verdict->cause : usual.cause, status, quoted ? ": " : "",
			 quoted ? shown(verdict->words) : "");
}

static int judge(struct http_task *task, const struct http_request *request,
		 const struct storage_metadata *sent, struct http_reply *reply)
{
	const char *authorization = http_header(sent, "authorization");
	struct http_verdict verdict = { 0 };
	long status = reply->status;

	reply->unsupported = status == 501;
	reply->transient = status == 408 || status == 429 ||
			   (status >= 500 && status != 501 && status != 505 && status != 507);
	if (!task->client->dialect->judge(task->client, request, reply, &verdict))
		return 0;
	reply->transient &= status != 409 || !request->final_conflict;
	// Both schemes end in a signature of at least this length.
	if (quotes(verdict.words, authorization + strlen(authorization) - 28))
		verdict.words[0] = '\0';
	return http_fail_verdict(task, status, &verdict);
}

// To be freed. It is not on the stack, which keeps every page that it has reached, since the gate
// may have hundreds.
static char *make_url(struct http_task *task, const struct http_request *request)
{
	char *buffer = malloc(HTTP_LONGEST_URL), *url = NULL;
	struct text text;

	if (!buffer) {
		http_fail_errno(task);
		return NULL;
	}
	text = text_over(buffer, HTTP_LONGEST_URL);
	http_add_url(&text, task->client, request);
	if (text.overflowed)
		http_fail(task, FAULT_USAGE, "the name or the token is too long");
	else if (!(url = strdup(buffer)))
		http_fail_errno(task);
	free(buffer);
	return url;
}

int http_attempt(struct http_task *task, const struct http_request *request,
		 struct http_reply *reply)
{
	char *url;
	struct storage_metadata headers = { 0 };
	bool in_doubt = reply->in_doubt;
	int result;

	http_reply_clear(reply);
	reply->in_doubt = in_doubt;
	if (retry_tick(&task->retry) != 0)
		return -1;
	// Without a key, a delete or an upload would be aimed at the bucket.
	if (request->key && !request->key[0])
		return http_fail(task, FAULT_IS_A_DIRECTORY,
				 "that is the bucket; name a file in it");
	url = make_url(task, request);
	if (!url)
		return -1;
	if (make_headers(task, request, &headers) == 0)
		result = http_exchange(task, request, url, &headers, reply);
	else if (errno == EINVAL)
		result = http_fail(task, FAULT_USAGE,
				   "its metadata or a credential holds a line break, "
				   "or something else that no header can carry");
	else if (errno == E2BIG)
		result = http_fail(task, FAULT_TOO_LARGE, "it has too much metadata");
	else
		result = http_fail_errno(task);
	free(url);
	if (result == 0)
		result = judge(task, request, &headers, reply);
	storage_metadata_clear(&headers);
	if (task->retry.moved)
		retry_report(&task->retry);
	return result;
}

bool http_back_off(struct http_task *task, struct retry_count *retries,
		   const struct http_reply *reply)
{
	return reply->transient && retry_back_off(&task->retry, retries, reply->retry_after);
}

int http_send(struct http_task *task, const struct http_request *request, struct http_reply *reply)
{
	struct retry_count retries = { 0 };

	http_reply_clear(reply);
	while (http_attempt(task, request, reply) != 0) {
		if (!http_back_off(task, &retries, reply)) {
			task->in_doubt |= reply->in_doubt;
			return -1;
		}
	}
	return 0;
}
