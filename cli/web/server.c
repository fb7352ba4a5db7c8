// SPDX-License-Identifier: MIT
// libmicrohttpd calls `answer` once with the headers, once for each part of the body, and once
// more at its end. A refusal is sent at the first call, so that a stranger's body is never read.
#include "cli/web/server.h"

#include "cli/web/microhttpd.h"
#include "cli/web/page.h"
#include "cli/web/routes.h"
#include "common/loopback.h"
#include "common/shown.h"

#include <stdlib.h>

#define MOST_CONNECTIONS 64U
#define IDLE_SECONDS 30U

struct exchange {
	const struct page_file *file; // one of these two
	const struct route *route;
	struct api_request request;
	char *body;
	size_t length;
};

static const char *const standing_headers[][2] = {
	{ "Content-Security-Policy",
	  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
	  "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
	  "require-trusted-types-for 'script'; trusted-types 'none'" },
	{ "Cache-Control", "no-store" },
	{ "Cross-Origin-Opener-Policy", "same-origin" },
	{ "Cross-Origin-Resource-Policy", "same-origin" },
	{ "Referrer-Policy", "same-origin" },
	{ "X-Content-Type-Options", "nosniff" },
};

static enum MHD_Result send_bytes(struct MHD_Connection *connection, unsigned status,
				  const char *type, const void *bytes, size_t size)
{
	struct MHD_Response *response =
		mhd.create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_MUST_COPY);
	bool ready = response && mhd.add_response_header(response, "Content-Type", type);
	enum MHD_Result result;

	for (size_t i = 0; ready && i < COUNT_OF(standing_headers); i++)
		ready = mhd.add_response_header(response, standing_headers[i][0],
						standing_headers[i][1]);
	result = ready ? mhd.queue_response(connection, status, response) : MHD_NO;
	mhd.destroy_response(response);
	return result;
}

// Frees the reply.
static enum MHD_Result send_json(struct MHD_Connection *connection, unsigned status, cJSON *reply)
{
	char *text = cJSON_PrintUnformatted(reply);
	enum MHD_Result result =
		text ? send_bytes(connection, status, "application/json", text, strlen(text))
		     : MHD_NO;

	cJSON_free(text);
	cJSON_Delete(reply);
	return result;
}

static enum MHD_Result send_failure(struct MHD_Connection *connection,
				    const struct api_request *request)
{
	return send_json(connection, request_status(request), request_error(request));
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
	return mhd.lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static const struct page_file *find_file(const char *path)
{
	const char *name = strcmp(path, "/") == 0 ? "index.html" : *path == '/' ? path + 1 : "";

	for (const struct page_file *file = page_files; file->name; file++)
		if (strcmp(file->name, name) == 0)
			return file;
	return NULL;
}

static bool is_too_long(const char *content_length)
{
	uint64_t length;

	return content_length &&
	       (!text_to_number(content_length, 10, &length) || length > REQUEST_LIMIT);
}

// Finds what is asked for, or fails the request.
static void admit(struct exchange *exchange, const struct access *access,
		  struct MHD_Connection *connection, const char *path, const char *method)
{
	struct api_request *request = &exchange->request;
	const char *host = header(connection, "Host"), *wanted;

	exchange->file = find_file(path);
	exchange->route = route_find(path);
	wanted = exchange->route ? exchange->route->method : "GET";
	if (!access_allows_host(access, host))
		request_fail(request, FAULT_DENIED, "this server answers only as 127.0.0.1:%u",
			     access->port);
	else if (!access_allows_origin(header(connection, "Origin"), host))
		request_fail(request, FAULT_DENIED, "requests from other sites are refused");
	else if (!exchange->file &&
		 !access_allows_bearer(access, header(connection, "Authorization")))
		request_fail(request, FAULT_BAD_TOKEN,
			     "the token is missing or wrong; use the link that `belay web` showed");
	else if (!exchange->file && !exchange->route)
		request_fail(request, FAULT_NOT_FOUND, "there is no %s; see belay-web(1)",
			     shown(path));
	else if (strcmp(method, wanted) != 0)
		request_fail(request, FAULT_BAD_METHOD, "%s takes %s", path, wanted);
	else if (is_too_long(header(connection, "Content-Length")))
		request_fail(request, FAULT_TOO_LARGE, "the body is over %s",
			     shown_size(REQUEST_LIMIT));
}

// A chunked body gives no length ahead, and no reply can be sent in its middle.
static enum MHD_Result take_part(struct exchange *exchange, const char *part, size_t *size)
{
	size_t length = exchange->length + *size;
	char *body = length <= REQUEST_LIMIT ? realloc(exchange->body, length + 1) : NULL;

	if (!body)
		return MHD_NO;
	memcpy(body + exchange->length, part, *size);
	body[length] = '\0';
	exchange->body = body;
	exchange->length = length;
	*size = 0;
	return MHD_YES;
}

static enum MHD_Result take_argument(void *context, enum MHD_ValueKind kind, const char *name,
				     size_t name_length, const char *value, size_t value_length)
{
	struct exchange *exchange = context;
	struct api_request *request = &exchange->request;

	(void)kind;
	if (strcmp(exchange->route->method, "GET") != 0)
		request_fail(request, FAULT_USAGE, "the arguments of a POST go in its body");
	else if (!value || strlen(name) != name_length || strlen(value) != value_length)
		request_fail(request, FAULT_USAGE, "%s needs a value, without a NUL", shown(name));
	else
		request_add(request, name, value);
	return request->fault.code ? MHD_NO : MHD_YES;
}

static enum MHD_Result call_route(struct exchange *exchange, struct MHD_Connection *connection)
{
	struct api_request *request = &exchange->request;
	cJSON *reply;

	request->takes = exchange->route->takes;
	mhd.get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, take_argument, exchange);
	if (strcmp(exchange->route->method, "POST") == 0)
		request_add_json(request, exchange->body ? exchange->body : "", exchange->length);
	reply = request->fault.code ? NULL : exchange->route->handle(request);
	if (!request->fault.code)
		return send_json(connection, MHD_HTTP_OK, reply);
	cJSON_Delete(reply);
	return send_failure(connection, request);
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *part,
			      size_t *part_size, void **state)
{
	struct server *server = context;
	struct exchange *exchange = *state;

	(void)version;
	if (!exchange) {
		*state = exchange = calloc(1, sizeof(*exchange));
		if (!exchange)
			return MHD_NO;
		exchange->request.service = &server->service;
		admit(exchange, &server->access, connection, path, method);
		return exchange->request.fault.code ? send_failure(connection, &exchange->request)
						    : MHD_YES;
	}
	if (exchange->request.fault.code)
		return MHD_NO;
	if (*part_size > 0)
		return take_part(exchange, part, part_size);
	if (exchange->file)
		return send_bytes(connection, MHD_HTTP_OK, exchange->file->type,
				  exchange->file->bytes, exchange->file->size);
	return call_route(exchange, connection);
}

static void forget(void *context, struct MHD_Connection *connection, void **state,
		   enum MHD_RequestTerminationCode how)
{
	struct exchange *exchange = *state;

	(void)context, (void)connection, (void)how;
	if (!exchange)
		return;
	request_clear(&exchange->request);
	free(exchange->body);
	free(exchange);
	*state = NULL;
}

enum status server_start(struct server *server, const struct context *context, uint16_t port)
{
	int fd;

	if (microhttpd_load() != STATUS_DONE)
		return STATUS_FAILED;
	if (access_make_token(&server->access) < 0)
		return report_errno(errno, "cannot make a token");
	fd = loopback_listen(&port);
	if (fd < 0 && errno == EADDRINUSE)
		return report(FAULT_EXISTS,
			      "port %u is in use; without --port, a free one is found", port);
	if (fd < 0)
		return report_errno(errno, "cannot listen on 127.0.0.1:%u", port);
	server->access.port = port;
	service_open(&server->service, context);
	// A thread each, so that the page stays alive during a long undo.
	server->daemon = mhd.start_daemon(
		MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL,
		NULL, answer, server, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_NOTIFY_COMPLETED,
		forget, NULL, MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
		REQUEST_LIMIT, MHD_OPTION_END);
	if (server->daemon)
		return STATUS_DONE;
	service_close(&server->service);
	return report_errno(errno, "cannot start the server");
}

void server_stop(struct server *server)
{
	mhd.stop_daemon(server->daemon);
	service_close(&server->service);
}
