// SPDX-License-Identifier: MIT
#include "policy/gate/endpoint/auth.h"

#include "common/shown.h"

#include <openssl/crypto.h>
#include <stdlib.h>

#define MOST_SKEW (15 * 60)
#define USE_OURS                                                                                   \
	"use the keys that `belay run` put in the environment, with no profile or keys of your own"

// The fields of an Authorization header, which point into a copy of it.
struct authorization {
	char *key, *day, *region;
	char *signed_headers;
	char *signature;
};

static bool parse_authorization(struct authorization *fields, char *text)
{
	char *credential = NULL;

	if (strcmp(strsep(&text, " "), SIGV4_ALGORITHM) != 0)
		return false;
	for (char *value; (value = strsep(&text, ", "));) {
		const char *name = strsep(&value, "=");

		if (strcmp(name, "Credential") == 0)
			credential = value;
		else if (strcmp(name, "SignedHeaders") == 0)
			fields->signed_headers = value;
		else if (strcmp(name, "Signature") == 0)
			fields->signature = value;
	}
	fields->key = strsep(&credential, "/");
	fields->day = strsep(&credential, "/");
	fields->region = strsep(&credential, "/");
	return fields->key && fields->day && fields->region && credential &&
	       strcmp(credential, "s3/aws4_request") == 0 && fields->signed_headers &&
	       fields->signature && strlen(fields->region) <= SIGV4_LONGEST_REGION;
}

// "KEY", or "KEY.SECTION" for a client that was configured for one section.
static int check_key(struct auth *auth, const char *key, const struct endpoint_address *address,
		     struct refusal *refusal)
{
	const char *section = strchrnul(key, '.');

	if ((size_t)(section - key) != strlen(address->key) || !text_starts_with(key, address->key))
		return refuse(refusal, S3_BAD_KEY, "that access key is not this run's; " USE_OURS);
	snprintf(auth->section, sizeof(auth->section), "%s", section + (*section == '.'));
	return 0;
}

static int check_date(const char *date, const char *day, time_t now, struct refusal *refusal)
{
	struct tm utc = { 0 };
	const char *end = date ? strptime(date, SIGV4_DATE_FORMAT, &utc) : NULL;

	if (!end || *end || strlen(date) != SIGV4_DATE_SIZE - 1 || strlen(day) != 8 ||
	    !text_starts_with(date, day))
		return refuse(refusal, S3_INVALID_REQUEST,
			      "x-amz-date is missing, or is not the date of the signature");
	if (labs(timegm(&utc) - now) > MOST_SKEW)
		return refuse(refusal, S3_SKEWED,
			      "the request was signed over 15 minutes from now; sign it again");
	return 0;
}

// An unsigned x-amz- header could change what the request does.
static int collect_signed(struct storage_metadata *covered, const struct head *head, char *names,
			  struct refusal *refusal)
{
	for (const char *name; (name = strsep(&names, ";"));) {
		const char *value = head_header(head, name);

		if (!value || http_header(covered, name))
			return refuse(refusal, S3_BAD_SIGNATURE,
				      "the signed header %s is missing, or is named twice",
				      shown(name));
		if (storage_metadata_add(covered, name, value) < 0)
			return fault_errno(refusal->fault, "cannot read the request");
	}
	for (size_t i = 0; i < head->headers.count; i++) {
		const char *name = head->headers.headers[i].name;

		if (list_has_word("host x-amz-*", ' ', name) && !http_header(covered, name))
			return refuse(refusal, S3_ACCESS_DENIED, "the header %s must be signed",
				      shown(name));
	}
	return 0;
}

static int compare(const struct auth *auth, const char *signature, struct refusal *refusal)
{
	if (strlen(signature) == SHA256_HEX_SIZE - 1 &&
	    CRYPTO_memcmp(auth->signature, signature, SHA256_HEX_SIZE) == 0)
		return 0;
	return refuse(refusal, S3_BAD_SIGNATURE, "the signature does not match; " USE_OURS);
}

static int sign_head(struct auth *auth, const struct head *head,
		     const struct storage_metadata *covered, const char *payload)
{
	// Encoding triples a byte at most. The rest is for the method and the separators.
	const size_t size = 4 * head->bytes + 1024;
	char *buffer = malloc(size);
	struct text text;
	int result;

	if (!buffer)
		return -1;
	text = text_over(buffer, size);
	text_add(&text, head->method);
	text_add_char(&text, '\n');
	text_add(&text, head->path);
	text_add_char(&text, '\n');
	for (size_t i = 0; i < head->query.count; i++)
		sigv4_add_parameter(&text, head->query.headers[i].name,
				    head->query.headers[i].value);
	result = sigv4_sign_request(&auth->signer, &text, covered, payload, auth->signature);
	free(buffer);
	return result;
}

static int check_fields(struct auth *auth, const struct head *head, struct authorization *fields,
			const char *secret, struct refusal *refusal)
{
	const char *payload = head_header(head, "x-amz-content-sha256");
	struct storage_metadata covered = { 0 };
	int result;

	if (!payload)
		return refuse(refusal, S3_INVALID_REQUEST, "x-amz-content-sha256 is missing");
	result = collect_signed(&covered, head, fields->signed_headers, refusal);
	if (result == 0 && (sigv4_begin(&auth->signer, secret, head_header(head, "x-amz-date"),
					fields->region) < 0 ||
			    sign_head(auth, head, &covered, payload) < 0))
		result = fault_errno(refusal->fault, "cannot check the signature");
	storage_metadata_clear(&covered);
	return result < 0 ? -1 : compare(auth, fields->signature, refusal);
}

int auth_check(struct auth *auth, const struct head *head, const struct endpoint_address *address,
	       time_t now, struct refusal *refusal)
{
	const char *header = head_header(head, "authorization");
	struct authorization fields = { 0 };
	char copy[HEAD_MOST_BYTES];

	snprintf(copy, sizeof(copy), "%s", header ? header : "");
	if (!parse_authorization(&fields, copy))
		return refuse(refusal, S3_ACCESS_DENIED,
			      "only requests with a Signature Version 4 header are served, not "
			      "anonymous ones or presigned URLs; " USE_OURS);
	if (check_key(auth, fields.key, address, refusal) < 0 ||
	    check_date(head_header(head, "x-amz-date"), fields.day, now, refusal) < 0)
		return -1;
	return check_fields(auth, head, &fields, address->secret, refusal);
}

int auth_check_next(struct auth *auth, const char *kind, const char *hashes, const char *signature,
		    struct refusal *refusal)
{
	char algorithm[32], rest[3 * SHA256_HEX_SIZE];

	snprintf(algorithm, sizeof(algorithm), SIGV4_ALGORITHM "-%s", kind);
	snprintf(rest, sizeof(rest), "%s\n%s", auth->signature, hashes);
	if (sigv4_sign_string(&auth->signer, algorithm, rest, auth->signature) < 0)
		return fault_errno(refusal->fault, "cannot check the signature");
	return compare(auth, signature, refusal);
}
