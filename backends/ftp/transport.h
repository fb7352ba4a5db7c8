// SPDX-License-Identifier: MIT
// The state of one exchange, and the libcurl plumbing that exchange.c drives.
#ifndef BELAY_FTP_TRANSPORT_H
#define BELAY_FTP_TRANSPORT_H

#include "backends/ftp/client.h"

struct ftp_exchange {
	struct ftp_task *task;
	const struct ftp_request *request;
	struct ftp_reply *reply;
	struct curl_slist *commands;
	char error[CURL_ERROR_SIZE];
	curl_socket_t data; // the last to be opened
	size_t reply_bytes;
	bool logged_in;
	bool sent_all;
	bool failed; // the fault is set
	int64_t last_active;
	int64_t last_wanted;
};

static inline bool ftp_is_transfer(const struct ftp_request *request)
{
	return request->sink || request->source;
}

static inline bool ftp_is_listing(const struct ftp_request *request)
{
	return request->verb && request->sink;
}

// route.c: tells libcurl where to go, as whom, and what to say.
CURLcode ftp_set_route(struct ftp_exchange *exchange);
// Once logged in, leaves out the commands that this connection has had already.
void ftp_choose_commands(const struct ftp_exchange *exchange);

// sockets.c: sees to it that an upload's connection ends well.
void ftp_watch_sockets(struct ftp_client *client);
void ftp_end_of_upload(struct ftp_exchange *exchange);

// outcome.c
// False, with the fault set, once the exchange is cancelled or has stalled.
bool ftp_should_continue(struct ftp_exchange *exchange);
// The result of ftp_attempt, from libcurl's.
int ftp_conclude(struct ftp_exchange *exchange, CURLcode code);

#endif
