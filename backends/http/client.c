// SPDX-License-Identifier: MIT
#include "backends/http/client.h"

#include "common/shown.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>

// A wildcard certificate covers one label, and an address has no subdomains.
static bool fits_in_host(const char *bucket, const char *host, bool secure)
{
	struct in_addr address;

	return !bucket[strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789-.")] &&
	       !(secure && strchr(bucket, '.')) && host[0] != '[' &&
	       inet_pton(AF_INET, host, &address) != 1;
}

static int locate(struct http_client *client, const char *endpoint, bool subdomain)
{
	const char *bucket = client->access->bucket;
	char *scheme = NULL, *host = NULL, *port = NULL;
	CURLU *url = curl_url();
	int length = -1;

	if (!url || curl_url_set(url, CURLUPART_URL, endpoint, 0) ||
	    curl_url_get(url, CURLUPART_SCHEME, &scheme, 0) ||
	    curl_url_get(url, CURLUPART_HOST, &host, 0)) {
		errno = EINVAL;
		goto out;
	}
	curl_url_get(url, CURLUPART_PORT, &port, CURLU_NO_DEFAULT_PORT);
	client->secure = strcmp(scheme, "http") != 0;
	subdomain = subdomain && fits_in_host(bucket, host, client->secure);
	client->bucket_in_path = !subdomain;
	length = asprintf(&client->host, "%s%s%s%s%s", subdomain ? bucket : "",
			  subdomain ? "." : "", host, port ? ":" : "", port ? port : "");
out:
	curl_free(scheme);
	curl_free(host);
	curl_free(port);
	curl_url_cleanup(url);
	return length < 0 ? -1 : 0;
}

struct storage *http_open(const struct storage_access *access, const struct http_dialect *dialect,
			  const char *endpoint, bool subdomain)
{
	struct http_client *client = calloc(1, sizeof(*client));

	if (!client)
		return NULL;
	client->access = access;
	client->dialect = dialect;
	if (locate(client, endpoint, subdomain) != 0) {
		free(client);
		return NULL;
	}
	client->honours_conditions = access->findings && access->findings->honours_conditions;
	return (struct storage *)client;
}

void http_close(struct storage *storage)
{
	struct http_client *client = (struct http_client *)storage;

	if (!client)
		return;
	for (size_t i = 0; i < HTTP_LANES; i++) {
		curl_easy_cleanup(client->lanes[i].easy);
		curl_multi_cleanup(client->lanes[i].multi);
	}
	map_clear(&client->tokens);
	free(client->host);
	free(client);
}

struct http_task http_task(struct storage *storage, const struct storage_call *call,
			   const char *path)
{
	struct http_client *client = (struct http_client *)storage;

	return (struct http_task){
		.client = client,
		.lane = &client->lanes[0],
		.retry.call = *call,
		.path = path,
	};
}

int http_finish(struct http_task *task, int result)
{
	struct fault *fault = task->retry.call.fault;

	if (task->client->access->findings && task->client->honours_conditions)
		task->client->access->findings->honours_conditions = true;
	if (result == 0 || !task->in_doubt)
		return retry_finish(&task->retry, result);
	switch (fault->code) {
	case FAULT_CANCELLED:
	case FAULT_EXISTS:
	case FAULT_HASH_MISMATCH:
	case FAULT_NETWORK:
	case FAULT_REMOTE_ERROR:
	case FAULT_TIMEOUT:
		return -1;
	default:
		return http_fail(task, FAULT_REMOTE_ERROR,
				 "%s; the change may have been made even so", fault->message);
	}
}

int http_fail_errno(struct http_task *task)
{
	return fault_errno(task->retry.call.fault, "out of resources");
}

int http_fail_garbled(struct http_task *task)
{
	return http_fail(task, FAULT_REMOTE_ERROR,
			 "the reply from %s makes no sense; check the section's endpoint",
			 shown(task->client->host));
}
