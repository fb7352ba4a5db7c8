// SPDX-License-Identifier: MIT
// libcurl is never left to follow a redirect: each is a request of its own.
#include "backends/http/digest.h"
#include "backends/http/exchange.h"
#include "backends/http/request.h"
#include "backends/https/address.h"
#include "common/shown.h"
#include "common/sys.h"
#include "common/text.h"

#include <unistd.h>

#define MOST_REDIRECTS 10

struct transfer {
	struct https_download *download;
	struct http_client client;
	struct http_task task;
	struct address address;
	struct storage_metadata headers;
	struct http_reply reply;
	EVP_MD_CTX *sha256;
};

static int fail_too_large(struct transfer *transfer)
{
	return http_fail(&transfer->task, FAULT_TOO_LARGE,
			 "the file is over %s (%s); ask the user to raise that",
			 transfer->download->limit_name, shown_size(transfer->download->most));
}

static int fail_to_hash(struct transfer *transfer)
{
	return http_fail(&transfer->task, FAULT_IO_ERROR, "OpenSSL cannot compute a SHA-256");
}

static int fail_to_write(struct transfer *transfer)
{
	return fault_errno(transfer->task.retry.call.fault, "cannot hold the download in TMPDIR");
}

// A retry starts over.
static int begin_body(void *context, const struct http_reply *reply)
{
	struct transfer *transfer = context;
	struct https_download *download = transfer->download;

	transfer->task.retry.moved -= (int64_t)download->size;
	download->size = 0;
	if (!http_header_number(&reply->headers, "content-length", &download->announced))
		download->announced = 0;
	if (download->announced > download->most)
		return fail_too_large(transfer);
	if (ftruncate(download->fd, 0) < 0 || lseek(download->fd, 0, SEEK_SET) < 0)
		return fail_to_write(transfer);
	return EVP_DigestInit_ex(transfer->sha256, EVP_sha256(), NULL) ? 0 : fail_to_hash(transfer);
}

static int write_body(void *context, const char *bytes, size_t length)
{
	struct transfer *transfer = context;
	struct https_download *download = transfer->download;

	if (length > download->most - download->size)
		return fail_too_large(transfer);
	if (sys_write_all(download->fd, bytes, length) < 0)
		return fail_to_write(transfer);
	download->size += length;
	transfer->task.retry.moved += (int64_t)length;
	return EVP_DigestUpdate(transfer->sha256, bytes, length) ? 0 : fail_to_hash(transfer);
}

// Where the reply sends us, or NULL.
static const char *redirection(const struct http_reply *reply)
{
	bool redirects = (reply->status >= 301 && reply->status <= 303) || reply->status == 307 ||
			 reply->status == 308;

	return redirects ? http_header(&reply->headers, "location") : NULL;
}

static int judge(struct transfer *transfer)
{
	struct http_task *task = &transfer->task;
	const char *host = shown(transfer->address.host);
	long status = transfer->reply.status;

	if (status == 200 || redirection(&transfer->reply))
		return 0;
	if (status == 404 || status == 410)
		return http_fail(task, FAULT_NOT_FOUND,
				 "%s has no such file (status %ld); check the URL", host, status);
	if (status == 401 || status == 403)
		return http_fail(task, FAULT_PERMISSION,
				 "%s refuses (status %ld); only a file that needs no login can be "
				 "staged",
				 host, status);
	transfer->reply.transient = status == 408 || status == 429 || status >= 500;
	return http_fail(task, FAULT_REMOTE_ERROR, "%s answers with status %ld; %s", host, status,
			 transfer->reply.transient ? "try again later" : "check the URL");
}

static int get(struct transfer *transfer)
{
	const struct http_sink sink = { begin_body, write_body, .context = transfer };
	const struct http_request request = { .method = "GET", .sink = &sink };
	struct retry_count retries = { 0 };

	transfer->client.host = transfer->address.host;
	do {
		http_reply_clear(&transfer->reply);
		if (http_exchange(&transfer->task, &request, transfer->address.url,
				  &transfer->headers, &transfer->reply) == 0 &&
		    judge(transfer) == 0)
			return 0;
	} while (http_back_off(&transfer->task, &retries, &transfer->reply));
	return -1;
}

static int follow(struct transfer *transfer)
{
	const char *location = transfer->download->url;

	for (unsigned redirects = 0; location; redirects++) {
		if (redirects > MOST_REDIRECTS)
			return http_fail(&transfer->task, FAULT_REMOTE_ERROR,
					 "more than %d redirects; find the file's own URL",
					 MOST_REDIRECTS);
		if (address_follow(&transfer->address, location, transfer->download,
				   transfer->task.retry.call.fault) < 0 ||
		    get(transfer) < 0)
			return -1;
		location = redirection(&transfer->reply);
	}
	return 0;
}

static int conclude(struct transfer *transfer)
{
	unsigned char sum[EVP_MAX_MD_SIZE];
	unsigned size;

	if (!EVP_DigestFinal_ex(transfer->sha256, sum, &size))
		return fail_to_hash(transfer);
	text_hex(transfer->download->sha256, sum, size);
	retry_report(&transfer->task.retry);
	return 0;
}

int https_download(struct https_download *download, const struct storage_call *call)
{
	struct transfer transfer = { download, .client = { call->access, .secure = true },
				     .sha256 = EVP_MD_CTX_new() };
	int result;

	transfer.task = http_task((struct storage *)&transfer.client, call, "");
	// The sum is of the file as published, so the server must not compress it on the way.
	if (!transfer.sha256 || http_header_add(&transfer.headers, "user-agent", "belay") != 0 ||
	    http_header_add(&transfer.headers, "accept-encoding", "identity") != 0)
		result = http_fail_errno(&transfer.task);
	else
		result = follow(&transfer) < 0 ? -1 : conclude(&transfer);
	curl_easy_cleanup(transfer.task.lane->easy);
	curl_multi_cleanup(transfer.task.lane->multi);
	EVP_MD_CTX_free(transfer.sha256);
	http_reply_clear(&transfer.reply);
	storage_metadata_clear(&transfer.headers);
	address_clear(&transfer.address);
	return http_finish(&transfer.task, result);
}
