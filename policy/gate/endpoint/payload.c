// SPDX-License-Identifier: MIT
// An aws-chunked body:
//
//   SIZE[;chunk-signature=HEX] CRLF BYTES CRLF      for each chunk, with the size in hexadecimal
//   0[;chunk-signature=HEX] CRLF
//   [x-amz-checksum-NAME:BASE64 CRLF [x-amz-trailer-signature:HEX CRLF]]
//   CRLF
#include "policy/gate/endpoint/payload.h"

#include "common/shown.h"

#include <ctype.h>
#include <strings.h>
#include <sys/param.h>

#define LINE_SIZE 256
#define MOST_TRAILER_LINES 6
#define EMPTY_SHA256 "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

static const struct mode {
	const char *name;
	bool chunked, signed_chunks, trailer;
} modes[] = {
	{ SIGV4_UNSIGNED, false, false, false },
	{ "STREAMING-UNSIGNED-PAYLOAD-TRAILER", true, false, true },
	{ "STREAMING-AWS4-HMAC-SHA256-PAYLOAD", true, true, false },
	{ "STREAMING-AWS4-HMAC-SHA256-PAYLOAD-TRAILER", true, true, true },
};

static int read_mode(struct payload *payload, const struct head *head)
{
	const char *claim = head_header(head, "x-amz-content-sha256");

	for (const struct mode *mode = modes; mode < modes + COUNT_OF(modes); mode++) {
		if (strcmp(claim, mode->name) == 0) {
			payload->chunked = mode->chunked;
			payload->signed_chunks = mode->signed_chunks;
			payload->trailer =
				mode->trailer ? head_header(head, "x-amz-trailer") : NULL;
			return 0;
		}
	}
	payload->sha256 = claim;
	if (strlen(claim) == SHA256_HEX_SIZE - 1 && !claim[strspn(claim, "0123456789abcdef")])
		return 0;
	return refuse(payload->refusal, S3_INVALID_REQUEST,
		      "x-amz-content-sha256 is neither a SHA-256 nor a known mode");
}

static int read_size(struct payload *payload, const struct head *head)
{
	const char *name = payload->chunked ? "x-amz-decoded-content-length" : "content-length";
	bool has_body = payload->chunked || head_header(head, name) ||
			head_header(head, "transfer-encoding");

	if (!has_body || http_header_number(&head->headers, name, &payload->size))
		return 0;
	return refuse(payload->refusal, S3_MISSING_LENGTH, "a body needs its length in %s", name);
}

int payload_open(struct payload *payload, const struct head *head)
{
	if (read_mode(payload, head) < 0 || read_size(payload, head) < 0)
		return -1;
	if (payload->trailer) {
		enum checksum_kind kind = checksum_find(payload->trailer);

		if (!kind)
			return refuse(payload->refusal, S3_INVALID_REQUEST,
				      "the trailer %s is not known; choose CRC32, CRC32C, "
				      "CRC64NVME, SHA1 or SHA256",
				      shown(payload->trailer));
		payload->checksum = checksum_new(kind);
		if (!payload->checksum)
			return fault_errno(payload->refusal->fault, "cannot read the body");
	}
	if (payload->sha256 || payload->signed_chunks) {
		payload->hash = EVP_MD_CTX_new();
		if (!payload->hash || !EVP_DigestInit(payload->hash, EVP_sha256()))
			return refuse(payload->refusal, S3_INTERNAL_ERROR, "out of memory");
	}
	return 0;
}

void payload_close(struct payload *payload)
{
	EVP_MD_CTX_free(payload->hash);
	checksum_free(payload->checksum);
}

static int refuse_length(struct payload *payload)
{
	return refuse(payload->refusal, S3_INCOMPLETE_BODY,
		      "the body does not have the length that its headers state");
}

static int refuse_framing(struct payload *payload)
{
	return refuse(payload->refusal, S3_INVALID_REQUEST, "the aws-chunked body is malformed");
}

// Also starts the hash anew.
static char *finish_hash(struct payload *payload, char hex[SHA256_HEX_SIZE])
{
	unsigned char digest[SHA256_DIGEST_LENGTH] = { 0 };

	EVP_DigestFinal_ex(payload->hash, digest, NULL);
	EVP_DigestInit_ex(payload->hash, NULL, NULL);
	return text_hex(hex, digest, sizeof(digest));
}

// Without its line break. Returns 1, or 0 at the end of the body.
static int read_line(struct payload *payload, char line[LINE_SIZE])
{
	size_t length = 0;
	char c = '\0';

	*line = '\0';
	while (payload->source(payload->context, &c, 1) == 1 && c != '\n') {
		if (!c || length == LINE_SIZE - 1)
			return refuse_framing(payload);
		line[length++] = c;
	}
	line[length - (length > 0 && line[length - 1] == '\r')] = '\0';
	return length > 0 || c == '\n';
}

static int begin_chunk(struct payload *payload)
{
	static const char label[] = "chunk-signature=";
	char line[LINE_SIZE], *extension = line;
	int got = read_line(payload, line);

	if (got <= 0)
		return got < 0 ? -1 : refuse_length(payload);
	strsep(&extension, ";");
	for (char *digit = line; *digit; digit++)
		*digit = (char)tolower((unsigned char)*digit);
	if (!text_to_number(line, 16, &payload->chunk_left))
		return refuse_framing(payload);
	if (payload->signed_chunks) {
		if (!extension || !text_starts_with(extension, label) ||
		    strlen(extension) != strlen(label) + SHA256_HEX_SIZE - 1)
			return refuse_framing(payload);
		memcpy(payload->chunk_signature, extension + strlen(label), SHA256_HEX_SIZE);
	}
	if (payload->chunk_left > payload->size - payload->done ||
	    (payload->chunk_left == 0 && payload->done < payload->size))
		return refuse_length(payload);
	return 0;
}

static int check_chunk(struct payload *payload)
{
	char hashes[2 * SHA256_HEX_SIZE] = EMPTY_SHA256 "\n";

	if (!payload->signed_chunks)
		return 0;
	finish_hash(payload, hashes + SHA256_HEX_SIZE);
	return auth_check_next(payload->auth, "PAYLOAD", hashes, payload->chunk_signature,
			       payload->refusal);
}

static int end_chunk(struct payload *payload)
{
	char line[LINE_SIZE];

	if (read_line(payload, line) != 1 || *line)
		return refuse_framing(payload);
	return check_chunk(payload);
}

// SDKs differ in where they put blank lines.
static int read_trailer(struct payload *payload, char signature[LINE_SIZE])
{
	for (unsigned lines = 0; lines < MOST_TRAILER_LINES; lines++) {
		char line[LINE_SIZE], *value = line;
		int got = read_line(payload, line);

		if (got <= 0)
			return got;
		strsep(&value, ":");
		if (!value && !*line)
			continue;
		if (!value || !payload->trailer)
			break;
		value += strspn(value, " ");
		if (strcasecmp(line, payload->trailer) == 0)
			snprintf(payload->trailer_value, CHECKSUM_TEXT_SIZE, "%s", value);
		else if (strcasecmp(line, "x-amz-trailer-signature") == 0)
			snprintf(signature, LINE_SIZE, "%s", value);
		else
			break;
	}
	return refuse_framing(payload);
}

static int finish_chunks(struct payload *payload)
{
	char signature[LINE_SIZE] = "", line[LINE_SIZE], hex[SHA256_HEX_SIZE];
	char actual[CHECKSUM_TEXT_SIZE];

	if (begin_chunk(payload) < 0 || check_chunk(payload) < 0 ||
	    read_trailer(payload, signature) < 0)
		return -1;
	if (!payload->trailer)
		return 0;
	if (payload->signed_chunks) {
		snprintf(line, sizeof(line), "%s:%s\n", payload->trailer, payload->trailer_value);
		EVP_DigestUpdate(payload->hash, line, strlen(line));
		if (auth_check_next(payload->auth, "TRAILER", finish_hash(payload, hex), signature,
				    payload->refusal) < 0)
			return -1;
	}
	if (strcmp(checksum_finish_text(payload->checksum, actual), payload->trailer_value) == 0)
		return 0;
	return refuse(payload->refusal, S3_BAD_DIGEST,
		      "the body does not match its %s; send it again", shown(payload->trailer));
}

static int finish_plain(struct payload *payload)
{
	char extra, hex[SHA256_HEX_SIZE];

	if (payload->source(payload->context, &extra, 1) > 0)
		return refuse_length(payload);
	if (!payload->sha256 || strcmp(finish_hash(payload, hex), payload->sha256) == 0)
		return 0;
	return refuse(payload->refusal, S3_BAD_PAYLOAD_HASH,
		      "the body does not match the SHA-256 that was signed; send it again");
}

static int take(struct payload *payload, char *bytes, size_t size)
{
	if (payload->source(payload->context, bytes, size) < size)
		return refuse_length(payload);
	if (payload->hash)
		EVP_DigestUpdate(payload->hash, bytes, size);
	if (payload->checksum)
		checksum_add(payload->checksum, bytes, size);
	payload->done += size;
	return 0;
}

static int take_from_chunks(struct payload *payload, char *bytes, size_t size)
{
	for (size_t length; size > 0; bytes += length, size -= length) {
		if (payload->chunk_left == 0 && begin_chunk(payload) < 0)
			return -1;
		length = MIN(size, payload->chunk_left);
		payload->chunk_left -= length;
		if (take(payload, bytes, length) < 0 ||
		    (payload->chunk_left == 0 && end_chunk(payload) < 0))
			return -1;
	}
	return 0;
}

int payload_read(struct payload *payload, char *bytes, size_t size)
{
	if ((payload->chunked ? take_from_chunks : take)(payload, bytes, size) < 0)
		return -1;
	if (payload->done < payload->size)
		return 0;
	return payload->chunked ? finish_chunks(payload) : finish_plain(payload);
}
