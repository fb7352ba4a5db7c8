// SPDX-License-Identifier: MIT
#include "backends/ftp/exchange.h"

#include "backends/ftp/transport.h"
#include "common/shown.h"
#include "common/sys.h"
#include "common/text.h"

#include <stdlib.h>
#include <sys/socket.h>

#define MOST_REPLY_BYTES ((size_t)1 << 20)
#define BULK_BUFFER (256 * 1024L)

// libcurl waits for the last reply to a transfer in a loop of its own, and calls only this.
static int on_progress(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
		       curl_off_t sent)
{
	(void)to_get, (void)got, (void)to_send, (void)sent;
	return !ftp_should_continue(context);
}

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl's type
static int on_logged_in(void *context, char *remote, char *local, int remote_port, int local_port)
{
	struct ftp_exchange *exchange = context;

	(void)remote, (void)local, (void)remote_port, (void)local_port;
	exchange->logged_in = true;
	exchange->reply->code = 0;
	ftp_choose_commands(exchange);
	return CURL_PREREQFUNC_OK;
}

static void take_line(struct ftp_exchange *exchange, const char *line)
{
	struct ftp_client *client = exchange->task->client;
	struct ftp_reply *reply = exchange->reply;
	const char *feature = line + strspn(line, " ");

	// Pure-FTPd stops at 10,000 names, and reports success.
	reply->truncated |= text_starts_with(line, "226") && strcasestr(line, "output truncated");
	if (strspn(line, "0123456789") == 3 && line[3] == ' ') {
		reply->code = (int)strtol(line, NULL, 10);
		snprintf(reply->text, sizeof(reply->text), "%s", line + 4);
	} else if (exchange->logged_in && !client->home) {
		client->has_mlsd |= strncasecmp(feature, "MLST", 4) == 0;
		client->has_utf8 |= strncasecmp(feature, "UTF8", 4) == 0;
	}
}

static size_t on_reply(char *bytes, size_t size, size_t count, void *context)
{
	struct ftp_exchange *exchange = context;
	size_t length = size * count;
	char line[FTP_LINE_SIZE];

	exchange->last_active = sys_uptime();
	exchange->reply_bytes += length;
	if (exchange->reply_bytes > MOST_REPLY_BYTES) {
		ftp_fail(exchange->task, FAULT_REMOTE_ERROR,
			 "the reply from %s is far too long; check the section's host and port",
			 shown(exchange->task->client->access->host));
		exchange->failed = true;
		return 0;
	}
	snprintf(line, sizeof(line), "%.*s", (int)length, bytes);
	line[strcspn(line, "\r\n")] = '\0';
	take_line(exchange, line);
	return length;
}

static size_t on_data(char *bytes, size_t size, size_t count, void *context)
{
	struct ftp_exchange *exchange = context;
	const struct ftp_request *request = exchange->request;

	if (request->sink && request->sink(bytes, size * count, request->context) < 0)
		exchange->failed = true;
	exchange->last_active = sys_uptime();
	return exchange->failed ? 0 : size * count;
}

static size_t on_read(char *bytes, size_t size, size_t count, void *context)
{
	struct ftp_exchange *exchange = context;
	ssize_t got = exchange->request->source(bytes, size * count, exchange->request->context);

	exchange->last_active = sys_uptime();
	exchange->sent_all = got == 0;
	exchange->failed |= got < 0;
	if (exchange->sent_all)
		ftp_end_of_upload(exchange);
	return exchange->failed ? CURL_READFUNC_ABORT : (size_t)got;
}

static CURLcode set_request(CURL *easy, struct ftp_exchange *exchange)
{
	const struct ftp_request *request = exchange->request;

	ftp_watch_sockets(exchange->task->client);
	curl_easy_setopt(easy, CURLOPT_NOBODY, (long)!ftp_is_transfer(request));
	if (request->source) {
		curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
		curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, BULK_BUFFER);
	}
	if (request->sink)
		curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, BULK_BUFFER);
	// Read to the end, so that a file that has grown is noticed.
	curl_easy_setopt(easy, CURLOPT_IGNORE_CONTENT_LENGTH, 1L);
	curl_easy_setopt(
		easy, CURLOPT_FTP_FILEMETHOD,
		(long)(ftp_is_listing(request) ? CURLFTPMETHOD_SINGLECWD : CURLFTPMETHOD_NOCWD));
	curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, exchange->error);
	curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
	curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(easy, CURLOPT_XFERINFODATA, exchange);
	curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_logged_in);
	curl_easy_setopt(easy, CURLOPT_PREREQDATA, exchange);
	curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_reply);
	curl_easy_setopt(easy, CURLOPT_HEADERDATA, exchange);
	curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_data);
	curl_easy_setopt(easy, CURLOPT_WRITEDATA, exchange);
	curl_easy_setopt(easy, CURLOPT_READFUNCTION, on_read);
	curl_easy_setopt(easy, CURLOPT_READDATA, exchange);
	return ftp_is_listing(request)
		       ? curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->verb)
		       : CURLE_OK;
}

static CURLcode drive(struct ftp_exchange *exchange)
{
	CURLM *multi = exchange->task->client->multi;
	size_t heard = 0;
	int running, left;

	exchange->last_active = exchange->last_wanted = sys_uptime();
	while (ftp_should_continue(exchange) && curl_multi_perform(multi, &running) == CURLM_OK) {
		const CURLMsg *message = curl_multi_info_read(multi, &left);

		if (message)
			return message->data.result;
		// After a prompt reply to EPSV, libcurl 7.88 sits out the wait before it connects.
		if (exchange->reply_bytes == heard &&
		    curl_multi_poll(multi, NULL, 0, RETRY_TICK_MS, NULL) != CURLM_OK)
			break;
		heard = exchange->reply_bytes;
	}
	return CURLE_OUT_OF_MEMORY;
}

static int take_home(struct ftp_task *task)
{
	struct ftp_client *client = task->client;
	const char *home = NULL;

	curl_easy_getinfo(client->easy, CURLINFO_FTP_ENTRY_PATH, &home);
	if (!home || home[0] != '/' || ftp_check_path(task, home + 1, FTP_IN_TRANSFERS) < 0)
		return ftp_fail(task, FAULT_REMOTE_ERROR,
				"the server does not name its login folder as a path from \"/\", "
				"so belay cannot use it");
	if (asprintf(&client->home, "%s%s", home, text_ends_with(home, "/") ? "" : "/") >= 0)
		return 0;
	client->home = NULL;
	return ftp_fail_errno(task, "log in");
}

static int perform(struct ftp_task *task, const struct ftp_request *request,
		   struct ftp_reply *reply)
{
	struct ftp_exchange exchange = { .task = task, .request = request, .reply = reply };
	struct ftp_client *client = task->client;
	CURLcode code = CURLE_OUT_OF_MEMORY;
	int result;

	reply->code = 0;
	reply->truncated = reply->final = false;
	if (!client->multi)
		client->multi = curl_multi_init();
	if (!client->easy)
		client->easy = curl_easy_init();
	client->exchange = &exchange;
	if (client->multi && client->easy && !ftp_set_route(&exchange) &&
	    !set_request(client->easy, &exchange) &&
	    !curl_multi_add_handle(client->multi, client->easy))
		code = drive(&exchange);
	result = ftp_conclude(&exchange, code);
	if (result == 0 && !client->home)
		result = take_home(task);
	if (ftp_is_listing(request)) {
		free(client->listed);
		client->listed = code == CURLE_OK ? strdup(request->path) : NULL;
	}
	curl_easy_getinfo(client->easy, CURLINFO_ACTIVESOCKET, &client->control);
	// Replies may be out of step with commands from here on.
	if (result < 0 && client->control != CURL_SOCKET_BAD)
		shutdown(client->control, SHUT_RD);
	curl_multi_remove_handle(client->multi, client->easy);
	if (client->easy)
		curl_easy_reset(client->easy);
	client->exchange = NULL;
	curl_slist_free_all(exchange.commands);
	if (result < 0)
		ftp_disconnect(client);
	return result;
}

static int negotiate_features(struct ftp_task *task, struct ftp_reply *reply)
{
	const struct storage_access *access = task->client->access;

	if (strpbrk(access->user, "\r\n") || strpbrk(access->secret, "\r\n"))
		return ftp_fail(task, FAULT_USAGE,
				"the user name or the password holds a line break; remove it");
	if (perform(task, &(struct ftp_request){ .verb = "FEAT" }, reply) < 0)
		return -1;
	return task->client->has_utf8
		       ? perform(task, &(struct ftp_request){ .verb = "OPTS UTF8 ON" }, reply)
		       : 0;
}

int ftp_attempt(struct ftp_task *task, const struct ftp_request *request, struct ftp_reply *reply)
{
	if (!task->client->home && negotiate_features(task, reply) < 0)
		return -1;
	return perform(task, request, reply);
}

int ftp_send(struct ftp_task *task, const struct ftp_request *request, struct ftp_reply *reply)
{
	struct retry_count retries = { 0 };

	while (ftp_attempt(task, request, reply) < 0)
		if (!ftp_back_off(task, &retries))
			return -1;
	return 0;
}

int ftp_command(struct ftp_task *task, const char *verb, const char *path, struct ftp_reply *reply)
{
	return ftp_send(task, &(struct ftp_request){ .verb = verb, .path = path }, reply);
}
