// SPDX-License-Identifier: MIT
#include "backends/s3/sigv4.h"

#include "backends/http/request.h"
#include "common/text.h"

#include <errno.h>
#include <openssl/hmac.h>
#include <pthread.h>
#include <stdlib.h>

static char *sha256_hex(char hex[SHA256_HEX_SIZE], const char *bytes, size_t length)
{
	unsigned char digest[SHA256_DIGEST_LENGTH];

	SHA256((const unsigned char *)bytes, length, digest);
	return text_hex(hex, digest, sizeof(digest));
}

static int add_signed_headers(const struct storage_access *access, const struct http_body *body,
			      const char *date, struct storage_metadata *headers)
{
	char hex[SHA256_HEX_SIZE], md5[BASE64_SIZE(MD5_SIZE)];
	const char *payload = body->sha256 ? body->sha256 : SIGV4_UNSIGNED;

	if (!body->sha256 && (body->text || !body->size))
		payload = sha256_hex(hex, body->text ? body->text : "", body->size);
	if (body->md5) {
		EVP_EncodeBlock((unsigned char *)md5, body->md5, MD5_SIZE);
		if (http_header_add(headers, "content-md5", md5) != 0)
			return -1;
	}
	if (body->crc32 &&
	    http_header_add(headers, checksum_header(CHECKSUM_CRC32), body->crc32) != 0)
		return -1;
	if (access->session_token &&
	    http_header_add(headers, "x-amz-security-token", access->session_token) != 0)
		return -1;
	if (http_header_add(headers, "x-amz-date", date) != 0)
		return -1;
	return http_header_add(headers, "x-amz-content-sha256", payload);
}

void sigv4_add_parameter(struct text *text, const char *name, const char *value)
{
	if (text->length > 0 && text->bytes[text->length - 1] != '\n')
		text_add_char(text, '&');
	http_add_encoded(text, name, "");
	text_add_char(text, '=');
	http_add_encoded(text, value, "");
}

// A run of white space is signed as one space.
static void add_header(struct text *text, const struct storage_header *header)
{
	text_add(text, header->name);
	text_add_char(text, ':');
	for (const char *rest = header->value; *rest;) {
		size_t word = strcspn(rest, " \t");

		text_add_bytes(text, rest, word);
		rest += word + strspn(rest + word, " \t");
		if (*rest)
			text_add_char(text, ' ');
	}
	text_add_char(text, '\n');
}

static void add_names(struct text *text, const struct storage_metadata *headers)
{
	for (size_t i = 0; i < headers->count; i++) {
		text_add(text, i ? ";" : "");
		text_add(text, headers->headers[i].name);
	}
}

static int hmac(unsigned char mac[SHA256_DIGEST_LENGTH], const void *key, size_t key_size,
		const char *text)
{
	unsigned char result[SHA256_DIGEST_LENGTH];

	if (!HMAC(EVP_sha256(), key, (int)key_size, (const unsigned char *)text, strlen(text),
		  result, NULL)) {
		errno = ENOMEM;
		return -1;
	}
	memcpy(mac, result, sizeof(result));
	return 0;
}

// Each link of the chain is signed with the one before, starting from the secret.
static int derive_key(unsigned char key[SHA256_DIGEST_LENGTH], const char *secret, const char *day,
		      const char *region)
{
	const char *const links[] = { region, "s3", "aws4_request" };
	char *first;
	int length = asprintf(&first, "AWS4%s", secret), result;

	if (length < 0)
		return -1;
	result = hmac(key, first, (size_t)length, day);
	for (size_t i = 0; result == 0 && i < COUNT_OF(links); i++)
		result = hmac(key, key, SHA256_DIGEST_LENGTH, links[i]);
	explicit_bzero(first, (size_t)length);
	free(first);
	return result;
}

// A key holds for a day, and takes longer to derive than a signature. The endpoint needs two.
struct known_key {
	unsigned char secret_hash[SHA256_DIGEST_LENGTH];
	struct sigv4_signer signer;
};

static pthread_mutex_t keys_lock = PTHREAD_MUTEX_INITIALIZER;
static struct known_key known_keys[4];

static bool recall_key(struct known_key *wanted)
{
	bool found = false;

	pthread_mutex_lock(&keys_lock);
	for (const struct known_key *known = known_keys;
	     !found && known < known_keys + COUNT_OF(known_keys); known++) {
		found = memcmp(known->secret_hash, wanted->secret_hash, SHA256_DIGEST_LENGTH) ==
				0 &&
			strcmp(known->signer.scope, wanted->signer.scope) == 0;
		if (found)
			memcpy(wanted->signer.key, known->signer.key, SHA256_DIGEST_LENGTH);
	}
	pthread_mutex_unlock(&keys_lock);
	return found;
}

static void remember_key(const struct known_key *key)
{
	static size_t oldest;

	pthread_mutex_lock(&keys_lock);
	known_keys[oldest++ % COUNT_OF(known_keys)] = *key;
	pthread_mutex_unlock(&keys_lock);
}

int sigv4_begin(struct sigv4_signer *signer, const char *secret, const char *date,
		const char *region)
{
	struct known_key key;
	char day[9];

	snprintf(day, sizeof(day), "%.8s", date);
	snprintf(key.signer.date, sizeof(key.signer.date), "%s", date);
	snprintf(key.signer.scope, sizeof(key.signer.scope), "%s/%s/s3/aws4_request", day, region);
	SHA256((const unsigned char *)secret, strlen(secret), key.secret_hash);
	if (!recall_key(&key)) {
		if (derive_key(key.signer.key, secret, day, region) != 0)
			return -1;
		remember_key(&key);
	}
	*signer = key.signer;
	return 0;
}

int sigv4_sign_string(const struct sigv4_signer *signer, const char *algorithm, const char *rest,
		      char signature[SHA256_HEX_SIZE])
{
	unsigned char mac[SHA256_DIGEST_LENGTH];
	char statement[1024];

	snprintf(statement, sizeof(statement), "%s\n%s\n%s\n%s", algorithm, signer->date,
		 signer->scope, rest);
	if (hmac(mac, signer->key, sizeof(signer->key), statement) != 0)
		return -1;
	text_hex(signature, mac, sizeof(mac));
	return 0;
}

int sigv4_sign_request(const struct sigv4_signer *signer, struct text *text,
		       const struct storage_metadata *headers, const char *payload,
		       char signature[SHA256_HEX_SIZE])
{
	char hash[SHA256_HEX_SIZE];

	text_add_char(text, '\n');
	for (size_t i = 0; i < headers->count; i++)
		add_header(text, &headers->headers[i]);
	text_add_char(text, '\n');
	add_names(text, headers);
	text_add_char(text, '\n');
	text_add(text, payload);
	if (text->overflowed) {
		errno = E2BIG;
		return -1;
	}
	return sigv4_sign_string(signer, SIGV4_ALGORITHM,
				 sha256_hex(hash, text->bytes, text->length), signature);
}

static int sign_in(struct text text, const struct http_client *client,
		   const struct http_request *request, time_t now, struct storage_metadata *headers)
{
	const struct storage_access *access = client->access;
	const char *region = access->region ? access->region : S3_DEFAULT_REGION;
	char date[SIGV4_DATE_SIZE], signature[SHA256_HEX_SIZE];
	struct sigv4_signer signer;
	struct tm utc;

	gmtime_r(&now, &utc);
	strftime(date, sizeof(date), SIGV4_DATE_FORMAT, &utc);
	if (add_signed_headers(access, &request->body, date, headers) != 0 ||
	    sigv4_begin(&signer, access->secret, date, region) != 0)
		return -1;
	http_headers_sort(headers);
	text_add(&text, request->method);
	text_add_char(&text, '\n');
	http_add_path(&text, client, request->key);
	text_add_char(&text, '\n');
	for (size_t i = 0; i < HTTP_MOST_FIELDS; i++)
		if (request->query[i].value)
			sigv4_add_parameter(&text, request->query[i].name, request->query[i].value);
	if (sigv4_sign_request(&signer, &text, headers,
			       http_header(headers, "x-amz-content-sha256"), signature) != 0)
		return -1;

	text_cut(&text, 0);
	text_add(&text, SIGV4_ALGORITHM " Credential=");
	text_add(&text, access->user);
	text_add_char(&text, '/');
	text_add(&text, signer.scope);
	text_add(&text, ", SignedHeaders=");
	add_names(&text, headers);
	text_add(&text, ", Signature=");
	text_add(&text, signature);
	return http_header_add(headers, "authorization", text.bytes);
}

// On the heap, since a stack keeps every page that it has reached, and the gate may have hundreds.
int sigv4_sign(const struct http_client *client, const struct http_request *request, time_t now,
	       struct storage_metadata *headers)
{
	char *buffer = malloc(HTTP_LONGEST_SIGNED);
	int result = buffer ? sign_in(text_over(buffer, HTTP_LONGEST_SIGNED), client, request, now,
				      headers)
			    : -1;

	free(buffer);
	return result;
}
