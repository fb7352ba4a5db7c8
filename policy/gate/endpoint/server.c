// SPDX-License-Identifier: MIT
// libmicrohttpd calls `answer` once with the headers, once for each piece of the body, and once
// more at its end. A reply can be queued only in the first call, which closes the connection, or
// the last.
#include "policy/gate/endpoint/endpoint.h"

#include "backends/trash/keep/environment.h"
#include "policy/gate/endpoint/peer.h"
#include "policy/gate/endpoint/pool.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

// s5cmd opens up to 256 at once, and five times that for large files. Further ones wait.
#define MOST_CONNECTIONS 1536U
// libmicrohttpd touches all of it, and reads a body in pieces of half that.
#define CONNECTION_MEMORY ((size_t)40 << 10)
#define REPLY_BLOCK ((size_t)256 << 10)
// A refused body up to this size is read and dropped, since a client that is cut off while it sends
// reports a broken connection in place of the reason.
#define LARGEST_DROPPED ((uint64_t)16 << 20)
#define HEARTBEAT_MS 1000

static struct {
	const struct gate *gate;
	struct endpoint_address address;
	struct MHD_Daemon *daemon;
} server;

struct served {
	struct s3_call call;
	struct pool_job job;
	bool started;
	bool answered; // at the first call
};

// Another user is turned away before a byte is read.
static enum MHD_Result accept_own_user(void *context, const struct sockaddr *peer, socklen_t size)
{
	(void)context, (void)size;
	return peer_socket((const void *)peer, server.address.port) ? MHD_YES : MHD_NO;
}

// A connection's state is where its author will be.
static void track_connection(void *context, struct MHD_Connection *connection, void **state,
			     enum MHD_ConnectionNotificationCode event)
{
	struct author **author = *state;

	(void)context, (void)connection;
	if (event == MHD_CONNECTION_NOTIFY_STARTED) {
		*state = calloc(1, sizeof(struct author *));
	} else if (author) {
		peer_put(*author);
		free(author);
	}
}

static struct author *identify(struct MHD_Connection *connection)
{
	struct author **author =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
			->socket_context;
	const void *peer = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
				   ->client_addr;

	if (author && !*author)
		*author = peer_get(peer_socket(peer, server.address.port), server.gate->settings);
	return author ? *author : NULL;
}

// This callback alone gets the target as it was sent, which is what the signature covers.
static void *begin_request(void *context, const char *target, struct MHD_Connection *connection)
{
	int socket =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	struct author *author = identify(connection);
	struct served *served = author ? malloc(sizeof(*served)) : NULL;
	struct s3_call *call;

	(void)context;
	if (!served)
		return NULL;
	call = &served->call;
	*served = (struct served){
		.call = {
			.request = {
				.gate = server.gate,
				.method = "s3:other",
				.author = author,
				.observer = call_observe,
				.socket_lock = PTHREAD_MUTEX_INITIALIZER,
				.socket = socket,
			},
			.address = &server.address,
			.arguments = cJSON_CreateObject(),
			.spool = -1,
			.refusal.fault = &call->request.fault,
			.channel = CHANNEL_INITIALIZER,
		},
	};
	call->request.arguments = call->arguments;
	head_parse_target(&call->head, target, &call->refusal);
	return served;
}

static void end_request(void *context, struct MHD_Connection *connection, void **state,
			enum MHD_RequestTerminationCode how)
{
	struct served *served = *state;
	struct s3_call *call;

	(void)context, (void)connection, (void)how;
	if (!served)
		return;
	call = &served->call;
	channel_abandon(&call->channel);
	if (served->started)
		pool_wait(&served->job);
	storage_metadata_clear(&call->reply.headers);
	free(call->reply.text);
	free(call->body);
	sys_close(call->spool);
	payload_close(&call->payload);
	head_clear(&call->head);
	cJSON_Delete(call->arguments);
	free(served);
	*state = NULL;
}

static enum MHD_Result take_header(void *context, enum MHD_ValueKind kind, const char *name,
				   const char *value)
{
	struct s3_call *call = context;

	(void)kind;
	return head_add_header(&call->head, name, value ? value : "", &call->refusal) == 0 ? MHD_YES
											   : MHD_NO;
}

// A reply that the store broke off must not look whole.
static ssize_t read_reply(void *context, uint64_t position, char *bytes, size_t size)
{
	struct s3_call *call = context;
	size_t length = channel_collect(&call->channel, bytes, size);

	(void)position;
	if (length > 0)
		return (ssize_t)length;
	return call->request.fault.code ? MHD_CONTENT_READER_END_WITH_ERROR
					: MHD_CONTENT_READER_END_OF_STREAM;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct s3_call *call)
{
	const struct s3_reply *reply = &call->reply;
	size_t block = call->streaming ? MIN(MAX(reply->size, 1), REPLY_BLOCK) : 1;
	struct MHD_Response *response =
		reply->text || reply->size == 0
			? MHD_create_response_from_buffer(reply->size, reply->text,
							  MHD_RESPMEM_PERSISTENT)
			: MHD_create_response_from_callback(reply->size, block, read_reply, call,
							    NULL);
	enum MHD_Result result;

	if (!response)
		return MHD_NO;
	for (size_t i = 0; i < reply->headers.count; i++) {
		const struct storage_header *header = &reply->headers.headers[i];

		// libmicrohttpd takes no empty value, and clients trim a space.
		MHD_add_response_header(response, header->name,
					*header->value ? header->value : " ");
	}
	result = MHD_queue_response(connection, reply->status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result start(struct served *served, struct MHD_Connection *connection,
			     const char *method)
{
	struct s3_call *call = &served->call;
	uint64_t length = 0;

	call->head.method = method;
	if (!call->request.fault.code)
		MHD_get_connection_values(connection, MHD_HEADER_KIND, take_header, call);
	http_header_number(&call->head.headers, "content-length", &length);
	if (pool_start(&served->job, call) < 0)
		return MHD_NO;
	served->started = true;
	if (length <= LARGEST_DROPPED && !head_header(&call->head, "expect"))
		return MHD_YES;
	served->answered = channel_await_first_move(&call->channel);
	return served->answered ? send_reply(connection, call) : MHD_YES;
}

// botocore gives up after a minute of silence, and then sends the request again; an approval, or
// keeping a large object, can take longer. It skips any number of interim replies. The Go clients
// do not, and wait five minutes or for ever.
static void await_reply(struct served *served)
{
	static const char interim[] = "HTTP/1.1 100 Continue\r\n\r\n";
	const char *agent = head_header(&served->call.head, "user-agent");
	bool impatient = agent && (strstr(agent, "Botocore") || strstr(agent, "aws-cli"));

	while (!channel_await_reply(&served->call.channel, HEARTBEAT_MS))
		if (impatient)
			send(served->call.request.socket, interim, strlen(interim), MSG_NOSIGNAL);
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *piece,
			      size_t *piece_size, void **state)
{
	struct served *served = *state;

	(void)context, (void)path, (void)version;
	if (!served || served->answered)
		return MHD_NO;
	if (!served->started)
		return start(served, connection, method);
	if (*piece_size > 0) {
		channel_feed(&served->call.channel, piece, *piece_size);
		*piece_size = 0;
		return MHD_YES;
	}
	await_reply(served);
	return send_reply(connection, &served->call);
}

int endpoint_start(const struct gate *gate, int listener)
{
	server.gate = gate;
	if (!endpoint_address_parse(&server.address,
				    environment_find(gate->environment, ENDPOINT_VARIABLE)))
		return -1;
	server.daemon = MHD_start_daemon(
		MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0,
		accept_own_user, NULL, answer, NULL, MHD_OPTION_LISTEN_SOCKET, listener,
		MHD_OPTION_NOTIFY_CONNECTION, track_connection, NULL, MHD_OPTION_URI_LOG_CALLBACK,
		begin_request, NULL, MHD_OPTION_NOTIFY_COMPLETED, end_request, NULL,
		MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
		CONNECTION_MEMORY, MHD_OPTION_END);
	return server.daemon ? 0 : -1;
}

void endpoint_stop(void)
{
	if (server.daemon)
		MHD_stop_daemon(server.daemon);
}
