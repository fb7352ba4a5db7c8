// SPDX-License-Identifier: MIT
// What S3 and FDS share: a bucket of objects behind HTTP. All that differs is in a dialect.
//
//   client    the handle, and a task: one thread's work on it
//   message   requests and replies as data; headers, percent-encoding
//   exchange  one request over libcurl, by way of its route
//   metadata  an object's own headers, in both directions
//   request   signing, judging and retrying it
//   parallel  many at once
//   digest    the checksums of a file and of its parts; checksum computes them
//   object    looking at one, and writing one without replacing another
//   fetch     one piece of a download
//   listing, remove, download, upload, multipart: the operations of backends/storage.h
#ifndef BELAY_HTTP_CLIENT_H
#define BELAY_HTTP_CLIENT_H

#include "backends/retry.h"
#include "common/map.h"

#include <curl/curl.h>
#include <stdatomic.h>

#define HTTP_LANES 8
#define MIB (UINT64_C(1) << 20)

// One connection, made when first needed and kept warm. It serves one thread at a time.
struct http_lane {
	CURLM *multi;
	CURL *easy;
};

struct http_client {
	const struct storage_access *access;
	const struct http_dialect *dialect;
	bool secure;
	char *host; // with the port, unless that is the scheme's own
	bool bucket_in_path;
	struct http_lane lanes[HTTP_LANES];
	// What the server has shown about "If-None-Match: *" on a write. It may also ignore it.
	atomic_bool honours_conditions;
	atomic_bool honours_on_copy; // as well as on an upload
	bool refuses_conditions;
	bool refuses_checksum_mode;
	bool refuses_if_match; // on a write or a delete
	// The hashes of the tokens of the listing under way, and of its latest.
	struct map tokens;
	uint64_t last_token;
};

struct http_task {
	struct http_client *client;
	struct http_lane *lane;
	struct retry retry;
	const char *path;
	bool in_doubt;       // a change may have been made, whatever the last reply says
	bool written;        // the request that makes the object appear has worked, or may have
	bool gzip;           // the object is stored compressed, and must be asked for that way
	bool wants_crc;      // a look asks for it too
	const char *version; // of the object to read, or NULL
};

// With `subdomain`, the bucket goes in the host's name if it can.
struct storage *http_open(const struct storage_access *access, const struct http_dialect *dialect,
			  const char *endpoint, bool subdomain);
void http_close(struct storage *storage);

struct http_task http_task(struct storage *storage, const struct storage_call *call,
			   const char *path);
// What an operation returns. Clears the fault of a success, and keeps that of a failure from
// claiming that nothing has changed when something may have.
int http_finish(struct http_task *task, int result);

// These return -1. A message is the cause alone: the caller knows what was attempted.
#define http_fail(task, ...) fault_set((task)->retry.call.fault, __VA_ARGS__)
// For a lack of memory or threads.
int http_fail_errno(struct http_task *task);
// For a reply that is not what the protocol prescribes.
int http_fail_garbled(struct http_task *task);

#endif
