// SPDX-License-Identifier: MIT
#include "backends/s3/s3.h"

#include "backends/s3/sigv4.h"
#include "backends/s3/xml.h"

#include <stdlib.h>

#define BAD_TOKEN "the session token is wrong or has expired; renew the credentials"
#define BAD_REGION "the bucket is elsewhere; check the section's region and endpoint"
#define BAD_NAME "the server does not take such a name"
#define BAD_BUCKET "the server has no such bucket; check the section's bucket and path_style"
#define FULL "the bucket or the server is full"

static const struct known_error {
	const char *code;
	enum fault_code fault;
	bool transient;
	const char *cause;
} known_errors[] = {
	{ "AccessDenied", FAULT_PERMISSION, false, HTTP_FORBIDDEN },
	{ "AuthorizationHeaderMalformed", FAULT_BAD_CONFIG, false,
	  "the server does not accept the signature's scope; check the section's region" },
	{ "BadDigest", FAULT_HASH_MISMATCH, true, HTTP_DAMAGED },
	{ "ConditionalRequestConflict", FAULT_REMOTE_ERROR, true,
	  "someone else is writing it; try again" },
	{ "EntityTooLarge", FAULT_TOO_LARGE, false,
	  "it is too large for the server; a lower multipart_threshold may help" },
	{ "ExpiredToken", FAULT_AUTH, false, BAD_TOKEN },
	{ "IllegalLocationConstraintException", FAULT_BAD_CONFIG, false, BAD_REGION },
	{ "IncompleteBody", FAULT_NETWORK, true, "the request was cut short; try again" },
	{ "InternalError", FAULT_REMOTE_ERROR, true, HTTP_BUSY },
	{ "InvalidAccessKeyId", FAULT_AUTH, false, HTTP_BAD_KEYS },
	{ "InvalidBucketName", FAULT_BAD_CONFIG, false, BAD_BUCKET },
	{ "InvalidObjectState", FAULT_REMOTE_ERROR, false,
	  "it is archived; restore it on the server first" },
	{ "InvalidToken", FAULT_AUTH, false, BAD_TOKEN },
	{ "InvalidTokenId", FAULT_AUTH, false, BAD_TOKEN },
	{ "KeyTooLongError", FAULT_REMOTE_ERROR, false, BAD_NAME },
	{ "NoSuchBucket", FAULT_BAD_CONFIG, false, BAD_BUCKET },
	{ "NoSuchKey", FAULT_NOT_FOUND, false, "no such file" },
	{ "NoSuchVersion", FAULT_NOT_FOUND, false, "the bucket no longer has that version" },
	{ "NoSuchUpload", FAULT_REMOTE_ERROR, false, HTTP_UPLOAD_GONE },
	{ "OperationAborted", FAULT_REMOTE_ERROR, true, HTTP_BUSY },
	{ "PermanentRedirect", FAULT_BAD_CONFIG, false, BAD_REGION },
	{ "PreconditionFailed", FAULT_CHANGED, false, HTTP_CHANGED },
	{ "QuotaExceeded", FAULT_NO_SPACE, false, FULL },
	{ "RequestTimeTooSkewed", FAULT_AUTH, false, HTTP_SKEWED },
	{ "RequestTimeout", FAULT_TIMEOUT, true, "the server tired of waiting; try again" },
	{ "ServiceUnavailable", FAULT_REMOTE_ERROR, true, HTTP_BUSY },
	{ "SignatureDoesNotMatch", FAULT_AUTH, false, HTTP_BAD_KEYS },
	{ "SlowDown", FAULT_REMOTE_ERROR, true, HTTP_BUSY },
	{ "TokenRefreshRequired", FAULT_AUTH, false, BAD_TOKEN },
	{ "XAmzContentChecksumMismatch", FAULT_HASH_MISMATCH, true, HTTP_DAMAGED },
	{ "XAmzContentSHA256Mismatch", FAULT_HASH_MISMATCH, true, HTTP_DAMAGED },
	{ "XMinioAdminBucketQuotaExceeded", FAULT_NO_SPACE, false, FULL },
	{ "XMinioInvalidObjectName", FAULT_REMOTE_ERROR, false, BAD_NAME },
};

void s3_explain(const char *code, const char *message, struct http_reply *reply,
		struct http_verdict *verdict)
{
	for (size_t i = 0; i < COUNT_OF(known_errors); i++) {
		if (strcmp(code, known_errors[i].code) == 0) {
			verdict->code = known_errors[i].fault;
			verdict->cause = known_errors[i].cause;
			reply->transient = known_errors[i].transient;
		}
	}
	reply->unsupported |= strcmp(code, "NotImplemented") == 0;
	reply->upload_gone = strcmp(code, "NoSuchUpload") == 0;
	reply->oversized = strcmp(code, "EntityTooLarge") == 0;
	// What a server says about credentials tends to quote them.
	if (!message || verdict->code == FAULT_AUTH)
		message = "";
	snprintf(verdict->words, sizeof(verdict->words), "%.64s%s%.400s", code,
		 message[0] ? ": " : "", message);
}

// A server that does not know If-None-Match overwrites in silence, so only these two are trusted
// with it. MinIO states no version, but its rate limits date it: the release of February 2024 has
// neither, and that of January 2025 has both. MinIO ignores the condition on a copy.
static void note_server(struct http_client *client, const struct http_reply *reply)
{
	const char *server = http_header(&reply->headers, "server");

	if (!server || client->refuses_conditions)
		return;
	if (strcmp(server, "AmazonS3") == 0)
		client->honours_conditions = client->honours_on_copy = true;
	if (text_starts_with(server, "MinIO") && http_header(&reply->headers, "x-ratelimit-limit"))
		client->honours_conditions = true;
}

static void explain_region(const struct http_client *client, const struct http_reply *reply,
			   struct http_verdict *verdict)
{
	const char *region = http_header(&reply->headers, "x-amz-bucket-region");
	const char *ours = client->access->region;

	if (region && (reply->status == 301 || reply->status == 400) &&
	    strcmp(region, ours ? ours : S3_DEFAULT_REGION) != 0) {
		*verdict = (struct http_verdict){ FAULT_BAD_CONFIG, BAD_REGION, "" };
		snprintf(verdict->words, sizeof(verdict->words), "its region is %.64s", region);
	}
}

bool s3_judge(struct http_client *client, const struct http_request *request,
	      struct http_reply *reply, struct http_verdict *verdict)
{
	// A copy or a completion that fails late has already been given status 200.
	char *code = reply->length ? xml_find(reply, "Error", "Code") : NULL, *message;

	note_server(client, reply);
	if (!code && http_is_success(reply->status))
		return false;
	if (code) {
		message = xml_find(reply, "Error", "Message");
		s3_explain(code, message, reply, verdict);
		free(message);
		free(code);
	}
	if (!request->key && reply->status == 404 && !verdict->code)
		*verdict = (struct http_verdict){ FAULT_BAD_CONFIG, BAD_BUCKET, "" };
	explain_region(client, reply, verdict);
	return true;
}
