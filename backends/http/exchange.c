// SPDX-License-Identifier: MIT
#include "backends/http/exchange.h"

#include "backends/file.h"
#include "backends/http/route.h"
#include "backends/tls.h"
#include "common/shown.h"
#include "common/sys.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#define MOST_HEADER_BYTES ((size_t)64 * 1024)
#define SHORT_REPLY ((size_t)256 * 1024)
#define LONG_REPLY (8 * MIB)
#define BULK_BUFFER (256 * 1024L)
// To ask whether the server wants a body costs a round trip, which is more than a small one does.
#define LARGEST_UNANNOUNCED MIB
// A body up to this size goes in one write with its headers.
#define LARGEST_INLINE ((uint64_t)16 << 10)
// Bytes a second, for a server that copies in silence.
#define SLOWEST_COPY (10 * MIB)
// A change that has been sent whole cannot be called back. This long, it is worth its reply.
#define LINGER (2 * NS_PER_SECOND)
// A server that is silent for this long is far enough to be worth some spare connections.
#define SPARES_PAUSE_MS 4

struct exchange {
	struct http_task *task;
	const struct http_request *request;
	struct http_reply *reply;
	char error[CURL_ERROR_SIZE];
	bool connected;
	char *inline_body; // or NULL
	uint64_t sent;     // of the body
	size_t header_bytes;
	size_t room; // for the reply's body
	bool sinking;
	bool failed;  // a callback has set the fault
	bool clipped; // an error's body was too long to read on
	bool active;  // bytes have moved since the last look
};

static void rewind_body(struct exchange *exchange)
{
	if (!exchange->request->body.text)
		exchange->task->retry.moved -= (int64_t)exchange->sent;
	exchange->sent = 0;
}

static void note_sent(struct exchange *exchange, uint64_t length)
{
	if (!exchange->request->body.text)
		exchange->task->retry.moved += (int64_t)length;
	exchange->sent += length;
}

// libcurl sends a request again by itself when a kept connection turns out to be dead.
// NOLINTNEXTLINE(readability-non-const-parameter): libcurl's type
static int on_connected(void *context, char *remote, char *local, int remote_port, int local_port)
{
	struct exchange *exchange = context;

	(void)remote, (void)local, (void)remote_port, (void)local_port;
	exchange->reply->in_doubt |= exchange->connected && http_is_change(exchange->request);
	exchange->connected = exchange->active = true;
	if (exchange->inline_body)
		note_sent(exchange, exchange->request->body.size - exchange->sent);
	return CURL_PREREQFUNC_OK;
}

static int on_seek(void *context, curl_off_t offset, int origin)
{
	if (offset != 0 || origin != SEEK_SET)
		return CURL_SEEKFUNC_CANTSEEK;
	rewind_body(context);
	return CURL_SEEKFUNC_OK;
}

static bool is_inline(const struct http_body *body)
{
	return body->size > 0 && body->size <= LARGEST_INLINE && !body->read;
}

// From where the sending has got to.
static int read_body(const struct exchange *exchange, char *bytes, size_t length)
{
	const struct http_body *body = &exchange->request->body;
	uint64_t offset = body->offset + exchange->sent;

	if (body->text) {
		memcpy(bytes, body->text + exchange->sent, length);
		return 0;
	}
	if (body->read)
		return body->read(body->context, bytes, length, offset);
	return file_read(body->fd, bytes, length, offset, exchange->task->retry.call.fault);
}

static size_t on_read(char *bytes, size_t size, size_t count, void *context)
{
	struct exchange *exchange = context;
	size_t length = MIN(size * count, exchange->request->body.size - exchange->sent);

	exchange->failed = read_body(exchange, bytes, length) != 0;
	if (exchange->failed)
		return CURL_READFUNC_ABORT;
	note_sent(exchange, length);
	exchange->active = true;
	return length;
}

static int take_header(struct exchange *exchange, char *line)
{
	struct http_reply *reply = exchange->reply;
	const struct http_sink *sink = exchange->request->sink;
	char *value = strchr(line, ':');

	if (text_starts_with(line, "HTTP/")) {
		// The last reply counts, not a "100 Continue".
		storage_metadata_clear(&reply->headers);
		curl_easy_getinfo(exchange->task->lane->easy, CURLINFO_RESPONSE_CODE,
				  &reply->status);
	} else if (value) {
		*value++ = '\0';
		if (http_header_add(&reply->headers, line, value) != 0 && errno != EINVAL)
			return http_fail_errno(exchange->task);
	} else if (!line[0] && sink && !exchange->sinking && http_is_success(reply->status)) {
		exchange->sinking = true;
		return sink->begin(sink->context, reply);
	}
	return 0;
}

static int fail_too_long(struct http_task *task)
{
	return http_fail(task, FAULT_REMOTE_ERROR,
			 "the reply from %s is far too long; check the section's endpoint",
			 shown(task->client->host));
}

static size_t on_header(char *bytes, size_t size, size_t count, void *context)
{
	struct exchange *exchange = context;
	size_t length = size * count;
	char *line = strndup(bytes, length);
	int result;

	exchange->active = true;
	exchange->header_bytes += length;
	if (!line) {
		result = http_fail_errno(exchange->task);
	} else if (exchange->header_bytes > MOST_HEADER_BYTES) {
		result = fail_too_long(exchange->task);
	} else {
		line[strcspn(line, "\r\n")] = '\0';
		result = take_header(exchange, line);
	}
	free(line);
	exchange->failed = result != 0;
	return exchange->failed ? 0 : length;
}

static int collect(struct exchange *exchange, const char *bytes, size_t length)
{
	struct http_reply *reply = exchange->reply;
	size_t total = reply->length + length;

	if (total > (exchange->request->long_reply ? LONG_REPLY : SHORT_REPLY)) {
		exchange->clipped = !http_is_success(reply->status);
		return fail_too_long(exchange->task);
	}
	if (total > exchange->room) {
		char *body = realloc(reply->body, 2 * total + 1);

		if (!body)
			return http_fail_errno(exchange->task);
		reply->body = body;
		exchange->room = 2 * total;
	}
	memcpy(reply->body + reply->length, bytes, length);
	reply->body[total] = '\0';
	reply->length = total;
	return 0;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
	struct exchange *exchange = context;
	const struct http_sink *sink = exchange->request->sink;
	size_t length = size * count;

	exchange->active = true;
	exchange->failed = (exchange->sinking ? sink->write(sink->context, bytes, length)
					      : collect(exchange, bytes, length)) != 0;
	return exchange->failed ? 0 : length;
}

static struct curl_slist *header_lines(const struct http_request *request,
				       const struct storage_metadata *headers)
{
	struct curl_slist *lines = NULL;

	// These take away libcurl's own.
	if (request->body.size <= LARGEST_UNANNOUNCED &&
	    !(lines = curl_slist_append(NULL, "Expect:")))
		return NULL;
	if (is_inline(&request->body) && !http_header(headers, "content-type") &&
	    !curl_slist_append(lines, "Content-Type:")) {
		curl_slist_free_all(lines);
		return NULL;
	}
	for (size_t i = 0; i < headers->count; i++) {
		const struct storage_header *header = &headers->headers[i];
		struct curl_slist *longer = NULL;
		char *line;

		// To libcurl "name:" means no such header, and "name;" an empty one.
		if (asprintf(&line, "%s%s%s", header->name, header->value[0] ? ": " : ";",
			     header->value) >= 0) {
			longer = curl_slist_append(lines, line);
			free(line);
		}
		if (!longer) {
			curl_slist_free_all(lines);
			return NULL;
		}
		lines = longer;
	}
	return lines;
}

static CURLcode set_request(CURL *easy, struct exchange *exchange, struct curl_slist *lines)
{
	const struct http_request *request = exchange->request;

	if (exchange->inline_body) {
		curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)request->body.size);
		curl_easy_setopt(easy, CURLOPT_POSTFIELDS, exchange->inline_body);
	} else if (request->method[0] == 'P') {
		curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
		curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->body.size);
	} else if (strcmp(request->method, "HEAD") == 0) {
		curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
	}
	if (request->body.size > BULK_BUFFER)
		curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, BULK_BUFFER);
	if (request->sink && !request->sink->small)
		curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, BULK_BUFFER);
	curl_easy_setopt(easy, CURLOPT_HTTPHEADER, lines);
	curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, exchange->error);
	curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_connected);
	curl_easy_setopt(easy, CURLOPT_PREREQDATA, exchange);
	curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, on_seek);
	curl_easy_setopt(easy, CURLOPT_SEEKDATA, exchange);
	curl_easy_setopt(easy, CURLOPT_READFUNCTION, on_read);
	curl_easy_setopt(easy, CURLOPT_READDATA, exchange);
	curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(easy, CURLOPT_HEADERDATA, exchange);
	curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(easy, CURLOPT_WRITEDATA, exchange);
	return curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
}

static int fail_transport(struct exchange *exchange, CURLcode code)
{
	struct http_task *task = exchange->task;
	const char *host = shown(task->client->host);
	// libcurl quotes a proxy's URL that it cannot use, password and all.
	bool usable = exchange->error[0] && !strchr(exchange->error, '@');
	const char *cause = shown(usable ? exchange->error : curl_easy_strerror(code));

	if (tls_explain(code, host, cause, task->retry.call.fault))
		return -1;
	switch (code) {
	case CURLE_SSL_CONNECT_ERROR:
		exchange->reply->transient = true;
		return http_fail(task, FAULT_TLS,
				 "no TLS with %s (%s); check the section's endpoint", host, cause);
	case CURLE_OUT_OF_MEMORY:
		return http_fail(task, FAULT_IO_ERROR, "%s", cause);
	case CURLE_UNSUPPORTED_PROTOCOL:
	case CURLE_WEIRD_SERVER_REPLY:
		return http_fail_garbled(task);
	default:
		exchange->reply->transient = true;
		return http_fail(
			task, FAULT_NETWORK, "%s %s (%s); %s",
			exchange->connected ? "lost the connection to" : "no connection to", host,
			cause,
			exchange->connected ? "try again"
					    : "check the section's endpoint and any proxy");
	}
}

static int conclude(struct exchange *exchange)
{
	int left;
	const CURLMsg *message = curl_multi_info_read(exchange->task->lane->multi, &left);
	CURLcode code = message ? message->data.result : CURLE_FAILED_INIT;

	if (exchange->failed)
		return exchange->clipped ? 0 : -1;
	// A server that refuses an upload may hang up on the rest of it.
	if (code == CURLE_OK || (code == CURLE_SEND_ERROR && exchange->reply->status >= 400))
		return 0;
	return fail_transport(exchange, code);
}

static bool is_irrevocable(const struct exchange *exchange)
{
	return exchange->connected && http_is_change(exchange->request) &&
	       exchange->sent == exchange->request->body.size;
}

static CURLMcode await_server(struct exchange *exchange)
{
	struct http_task *task = exchange->task;
	struct storage_findings *findings = task->client->access->findings;
	bool *opens = &task->retry.call.opens_spares,
	     due = *opens && findings && exchange->connected;
	int events = 0;
	CURLMcode code = curl_multi_poll(task->lane->multi, NULL, 0,
					 due ? SPARES_PAUSE_MS : RETRY_TICK_MS, &events);
	char *ip = NULL;
	long port = 0;

	if (!due || events > 0)
		return code;
	curl_easy_getinfo(task->lane->easy, CURLINFO_PRIMARY_IP, &ip);
	curl_easy_getinfo(task->lane->easy, CURLINFO_PRIMARY_PORT, &port);
	*opens = ip && spares_open(&findings->spares, ip, (int)port);
	return code;
}

static int drive(struct exchange *exchange)
{
	struct http_task *task = exchange->task;
	uint64_t patience =
		task->client->access->stall_seconds + exchange->request->workload / SLOWEST_COPY;
	int64_t last_active = sys_uptime(), last_wanted = last_active;

	for (;;) {
		int running;
		CURLMcode code = curl_multi_perform(task->lane->multi, &running);
		int64_t now = sys_uptime();

		if (code == CURLM_OK && !running)
			return conclude(exchange);
		if (retry_tick(&task->retry) == 0)
			last_wanted = now;
		else if (!is_irrevocable(exchange) || now - last_wanted > LINGER)
			return -1;
		if (exchange->active)
			last_active = now;
		exchange->active = false;
		if ((uint64_t)((now - last_active) / NS_PER_SECOND) >= patience) {
			exchange->reply->transient = true;
			return http_fail(task, FAULT_TIMEOUT,
					 "%s has been silent for %s; "
					 "try again, or raise stall_timeout",
					 shown(task->client->host),
					 shown_count(patience, "second"));
		}
		if (code == CURLM_OK)
			code = await_server(exchange);
		if (code != CURLM_OK)
			return http_fail(task, FAULT_IO_ERROR, "%s", curl_multi_strerror(code));
	}
}

static void note_pace(const struct http_task *task)
{
	struct storage_findings *findings = task->client->access->findings;
	curl_off_t sent = 0, ended = 0;
	int64_t wait;

	curl_easy_getinfo(task->lane->easy, CURLINFO_PRETRANSFER_TIME_T, &sent);
	curl_easy_getinfo(task->lane->easy, CURLINFO_TOTAL_TIME_T, &ended);
	wait = (ended - sent) * 1000;
	if (findings && wait > 0 && (!findings->quickest_reply || wait < findings->quickest_reply))
		findings->quickest_reply = wait;
}

static int perform(struct exchange *exchange, const char *url,
		   const struct storage_metadata *headers)
{
	const struct http_request *request = exchange->request;
	struct http_reply *reply = exchange->reply;
	struct http_task *task = exchange->task;
	struct curl_slist *lines = header_lines(request, headers);
	struct http_lane *lane = task->lane;
	int result;

	if (!lane->multi)
		lane->multi = curl_multi_init();
	if (!lane->easy)
		lane->easy = curl_easy_init();
	reply->body = strdup("");
	if (!lines || !lane->multi || !lane->easy || !reply->body ||
	    http_route(lane->easy, task->client, url) || set_request(lane->easy, exchange, lines) ||
	    curl_multi_add_handle(lane->multi, lane->easy)) {
		result = fail_transport(exchange, CURLE_OUT_OF_MEMORY);
	} else {
		result = drive(exchange);
		curl_easy_getinfo(lane->easy, CURLINFO_RETRY_AFTER, &reply->retry_after);
		if (result == 0)
			note_pace(task);
		curl_multi_remove_handle(lane->multi, lane->easy);
	}
	if (lane->easy)
		curl_easy_reset(lane->easy);
	curl_slist_free_all(lines);
	if (result != 0)
		reply->status = 0;
	if (is_irrevocable(exchange) &&
	    (!reply->status || reply->status == 500 || reply->status > 501))
		reply->in_doubt = true;
	if (!http_is_success(reply->status))
		rewind_body(exchange);
	return result;
}

int http_exchange(struct http_task *task, const struct http_request *request, const char *url,
		  const struct storage_metadata *headers, struct http_reply *reply)
{
	struct exchange exchange = { .task = task, .request = request, .reply = reply };
	int result = 0;

	if (is_inline(&request->body)) {
		exchange.inline_body = malloc(request->body.size);
		result = exchange.inline_body
				 ? read_body(&exchange, exchange.inline_body, request->body.size)
				 : http_fail_errno(task);
	}
	if (result == 0)
		result = perform(&exchange, url, headers);
	free(exchange.inline_body);
	return result;
}
