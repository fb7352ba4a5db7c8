// SPDX-License-Identifier: MIT
#include "backends/ftp/transport.h"

#include "backends/tls.h"
#include "common/text.h"

#include <stdlib.h>
#include <sys/param.h>

#define SECONDS_A_DAY 86400

// With no final slash, unless it is the root.
static void add_whole_path(struct text *text, const struct ftp_client *client, const char *path)
{
	size_t start = text->length;

	text_add(text, client->home);
	text_add(text, path);
	if (text->length > start + 1 && text->bytes[text->length - 1] == '/')
		text_cut(text, text->length - 1);
}

static bool add_command(struct ftp_exchange *exchange, const char *verb, const char *path)
{
	char buffer[FTP_LINE_SIZE];
	struct text line = TEXT_OVER(buffer);
	struct curl_slist *longer;

	// After a refusal libcurl drops the connection, unless the command has this mark.
	if (!ftp_is_listing(exchange->request) || !path)
		text_add_char(&line, '*');
	text_add(&line, verb);
	if (path) {
		text_add_char(&line, ' ');
		add_whole_path(&line, exchange->task->client, path);
	}
	longer = curl_slist_append(exchange->commands, line.bytes);
	if (longer)
		exchange->commands = longer;
	return longer;
}

// A size is in bytes only in binary mode.
static bool needs_binary(const struct ftp_request *request)
{
	return request->verb && strcmp(request->verb, "SIZE") == 0;
}

// libcurl skips its own CWD if its latest listing was of that directory, and knows nothing of ours.
static bool may_skip_cwd(const struct ftp_client *client, const char *directory)
{
	return !client->listed || strcmp(client->listed, directory) == 0;
}

static bool add_commands(struct ftp_exchange *exchange)
{
	const struct ftp_request *request = exchange->request;

	if (!add_command(exchange, "OPTS UTF8 ON", NULL))
		return false;
	if (ftp_is_listing(request) && may_skip_cwd(exchange->task->client, request->path))
		return add_command(exchange, "CWD", request->path);
	if (ftp_is_transfer(request))
		return true;
	return (!needs_binary(request) || add_command(exchange, "TYPE I", NULL)) &&
	       add_command(exchange, request->verb, request->path);
}

void ftp_choose_commands(const struct ftp_exchange *exchange)
{
	struct ftp_client *client = exchange->task->client;
	struct curl_slist *first = exchange->commands;
	bool is_new = exchange->reply_bytes > 0;

	if (is_new || ftp_is_listing(exchange->request))
		client->is_binary = false;
	if (!is_new || !client->has_utf8)
		first = first->next;
	if (needs_binary(exchange->request)) {
		if (client->is_binary)
			first = first->next;
		client->is_binary = true;
	}
	curl_easy_setopt(client->easy, CURLOPT_QUOTE, first);
}

static CURLcode set_url(const struct ftp_client *client, const struct ftp_request *request)
{
	const struct storage_access *access = client->access;
	char buffer[FTP_LINE_SIZE], *escaped, *url;
	struct text path = TEXT_OVER(buffer);
	CURLcode code = CURLE_OUT_OF_MEMORY;

	// A path from the root keeps libcurl from changing directory after a command.
	text_add(&path, ftp_is_transfer(request) ? client->home : "/");
	text_add(&path, ftp_is_transfer(request) ? request->path : "");
	escaped = curl_easy_escape(client->easy, path.bytes, 0);
	if (escaped &&
	    asprintf(&url, "%s://%s:%u/%s", access->tls == STORAGE_TLS_IMPLICIT ? "ftps" : "ftp",
		     access->host, access->port, escaped) >= 0) {
		code = curl_easy_setopt(client->easy, CURLOPT_URL, url);
		free(url);
	}
	curl_free(escaped);
	return code;
}

static CURLcode set_access(struct ftp_client *client)
{
	const struct storage_access *access = client->access;
	long patience = (long)MIN(access->stall_seconds, SECONDS_A_DAY);
	CURL *easy = client->easy;
	// A proxy from the environment would get the password in an HTTP request, in the clear.
	CURLcode code = curl_easy_setopt(easy, CURLOPT_PROXY, "");

	if (!code)
		code = curl_easy_setopt(easy, CURLOPT_USERNAME, access->user);
	if (!code)
		code = curl_easy_setopt(easy, CURLOPT_PASSWORD, access->secret);
	if (!code && access->tls != STORAGE_TLS_NONE)
		code = curl_easy_setopt(easy, CURLOPT_USE_SSL, (long)CURLUSESSL_ALL);
	if (!code)
		code = tls_set_up(easy, access, access->tls != STORAGE_TLS_NONE);
	curl_easy_setopt(easy, CURLOPT_FTPSSLAUTH, (long)CURLFTPAUTH_TLS);
	curl_easy_setopt(easy, CURLOPT_FTP_SKIP_PASV_IP, 1L);
	// The handshake after AUTH TLS calls nothing back, so only this can end it.
	curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, patience);
	// The control connection is silent throughout a transfer, and routers forget those.
	curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	return code;
}

CURLcode ftp_set_route(struct ftp_exchange *exchange)
{
	struct ftp_client *client = exchange->task->client;
	CURLcode code =
		add_commands(exchange) ? set_url(client, exchange->request) : CURLE_OUT_OF_MEMORY;

	return code ? code : set_access(client);
}
