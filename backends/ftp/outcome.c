// SPDX-License-Identifier: MIT
#include "backends/ftp/transport.h"

#include "backends/tls.h"
#include "common/shown.h"
#include "common/sys.h"

#define LINGER (2 * NS_PER_SECOND)

static const char *host_of(const struct ftp_task *task)
{
	return shown(task->client->access->host);
}

static int fail_stalled(struct ftp_task *task)
{
	ftp_fail(task, FAULT_TIMEOUT,
		 "%s has been silent for %s; try again, or raise stall_timeout", host_of(task),
		 shown_count(task->client->access->stall_seconds, "second"));
	task->transient = true;
	return -1;
}

bool ftp_should_continue(struct ftp_exchange *exchange)
{
	struct ftp_task *task = exchange->task;
	int64_t now = sys_uptime();

	if (exchange->failed)
		return false;
	task->transient = false;
	if (retry_tick(&task->retry) == 0)
		exchange->last_wanted = now;
	else if (!exchange->request->decisive || !exchange->logged_in ||
		 now - exchange->last_wanted > LINGER)
		exchange->failed = true;
	if (!exchange->failed && (uint64_t)((now - exchange->last_active) / NS_PER_SECOND) >=
					 task->client->access->stall_seconds)
		exchange->failed = fail_stalled(task) < 0;
	return !exchange->failed;
}

static int fail_transport(struct ftp_exchange *exchange, CURLcode code)
{
	struct ftp_task *task = exchange->task;
	const char *host = host_of(task);
	const char *cause = ftp_shown(task->client, exchange->error[0] ? exchange->error
								       : curl_easy_strerror(code));

	task->transient = false;
	if (tls_explain(code, host, cause, task->retry.call.fault))
		return -1;
	switch (code) {
	case CURLE_USE_SSL_FAILED:
	case CURLE_SSL_CONNECT_ERROR:
		ftp_fail(task, FAULT_TLS, "no TLS with %s (%s); check the section's tls and port",
			 host, cause);
		task->transient = exchange->logged_in;
		return -1;
	case CURLE_OPERATION_TIMEDOUT:
		return fail_stalled(task);
	case CURLE_OUT_OF_MEMORY:
		return ftp_fail(task, FAULT_IO_ERROR, "%s", cause);
	case CURLE_WEIRD_SERVER_REPLY:
	case CURLE_FTP_WEIRD_PASV_REPLY:
	case CURLE_FTP_WEIRD_227_FORMAT:
		return ftp_fail(task, FAULT_REMOTE_ERROR,
				"the reply from %s makes no sense (%s); "
				"check that it is an FTP server with passive mode",
				host, cause);
	default:
		ftp_fail(task, FAULT_NETWORK, "%s %s (%s); %s",
			 exchange->logged_in ? "lost the connection to" : "no connection to", host,
			 cause,
			 exchange->logged_in ? "try again" : "check the section's host and port");
		task->transient = true;
		return -1;
	}
}

// Whether it is the last reply that ended the exchange. An EPSV that was refused is not.
static bool ends_with_reply(CURLcode code)
{
	return code == CURLE_OK || code == CURLE_QUOTE_ERROR ||
	       code == CURLE_REMOTE_ACCESS_DENIED || code == CURLE_REMOTE_FILE_NOT_FOUND ||
	       code == CURLE_FTP_COULDNT_RETR_FILE || code == CURLE_UPLOAD_FAILED ||
	       code == CURLE_PARTIAL_FILE || code == CURLE_REMOTE_DISK_FULL;
}

int ftp_conclude(struct ftp_exchange *exchange, CURLcode code)
{
	struct ftp_task *task = exchange->task;
	const struct ftp_reply *reply = exchange->reply;

	if (exchange->failed)
		return -1;
	if (task->client->access->tls != STORAGE_TLS_NONE && ftp_is_transfer(exchange->request) &&
	    (reply->code == 522 || reply->code == 425 || reply->code == 450)) {
		// A new login brings a new session.
		task->client->needs_tickets = true;
		ftp_fail_refused(task, "open a data connection", reply);
		task->transient = true;
		return -1;
	}
	exchange->reply->final =
		reply->code == 450 && exchange->request->final_450 && exchange->logged_in;
	if (reply->code / 100 == 4 && !reply->final && code != CURLE_USE_SSL_FAILED)
		return ftp_fail_refused(task, "go on", reply);
	if (code == CURLE_LOGIN_DENIED)
		return ftp_fail(task, FAULT_AUTH,
				"the server refuses the login (FTP %d: %s); "
				"check the credentials and the section's tls",
				reply->code, ftp_shown(task->client, reply->text));
	if (exchange->logged_in && (ftp_refused(reply) ? ends_with_reply(code) : code == CURLE_OK))
		return 0;
	return fail_transport(exchange, code);
}
