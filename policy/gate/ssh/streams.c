// SPDX-License-Identifier: MIT
#include "policy/gate/ssh/streams.h"

#include "common/shown.h"
#include "common/spool.h"
#include "common/sys.h"

#include <stdlib.h>
#include <unistd.h>

// Of a long output, the end most often says how it went.
#define HEAD_SIZE ((size_t)8 << 10)
#define TAIL_SIZE ((size_t)24 << 10)
#define REPLACEMENT "\ufffd"
#define GAP_SIZE 64

static int borrow(struct request *request, int number, int *fd)
{
	cJSON *ask = request_message("ask", "stream"), *reply;

	cJSON_AddNumberToObject(ask, "number", number);
	reply = request_ask(request, ask, fd, &request->fault);
	cJSON_Delete(reply);
	return reply ? 0 : -1;
}

static int borrow_all(struct streams *streams, struct request *request)
{
	if (wire_flag(request->arguments, "stream_stdin") &&
	    borrow(request, STDIN_FILENO, &streams->input) < 0)
		return -1;
	if (borrow(request, STDOUT_FILENO, &streams->output) < 0)
		return -1;
	return borrow(request, STDERR_FILENO, &streams->errors);
}

static int spool_all(struct streams *streams, const char *input)
{
	if (*input && ((streams->input = spool_open()) < 0 ||
		       sys_write_all(streams->input, input, strlen(input)) < 0 ||
		       lseek(streams->input, 0, SEEK_SET) < 0))
		return -1;
	streams->output = spool_open();
	streams->errors = spool_open();
	return streams->output < 0 || streams->errors < 0 ? -1 : 0;
}

int streams_open(struct streams *streams, struct request *request)
{
	*streams = (struct streams){ -1, -1, -1, wire_flag(request->arguments, "stream") };
	if (streams->are_callers)
		return borrow_all(streams, request);
	if (spool_all(streams, wire_string(request->arguments, "stdin")) < 0)
		return fault_errno(&request->fault, "cannot make a temporary file for the command");
	return 0;
}

// A JSON string holds neither a NUL nor what is not UTF-8.
static void add_part(struct text *text, int fd, size_t offset, size_t size)
{
	char bytes[HEAD_SIZE + TAIL_SIZE];
	ssize_t got = pread(fd, bytes, size, (off_t)offset);
	uint32_t code;

	for (size_t at = 0, length; (ssize_t)at < got; at += length ? length : 1) {
		length = bytes[at] ? text_character(bytes + at, (size_t)got - at, &code) : 0;
		if (length > 0)
			text_add_bytes(text, bytes + at, length);
		else
			text_add(text, REPLACEMENT);
	}
}

// Returns whether any of it was left out.
static bool add_text(cJSON *result, const char *key, int fd)
{
	char buffer[(HEAD_SIZE + TAIL_SIZE) * (sizeof(REPLACEMENT) - 1) + GAP_SIZE];
	struct text text = TEXT_OVER(buffer);
	off_t end = lseek(fd, 0, SEEK_END);
	size_t size = end > 0 ? (size_t)end : 0;
	bool is_long = size > HEAD_SIZE + TAIL_SIZE;

	add_part(&text, fd, 0, is_long ? HEAD_SIZE : size);
	if (is_long) {
		text_add(&text, "\n[");
		text_add(&text, shown_count(size - HEAD_SIZE - TAIL_SIZE, "byte"));
		text_add(&text, " left out]\n");
		add_part(&text, fd, size - TAIL_SIZE, TAIL_SIZE);
	}
	cJSON_AddStringToObject(result, key, buffer);
	return is_long;
}

void streams_add_text(const struct streams *streams, cJSON *result)
{
	bool truncated;

	if (streams->are_callers)
		return;
	truncated = add_text(result, "stdout", streams->output);
	truncated |= add_text(result, "stderr", streams->errors);
	cJSON_AddBoolToObject(result, "truncated", truncated);
}

void streams_close(struct streams *streams)
{
	sys_close(streams->input);
	sys_close(streams->output);
	sys_close(streams->errors);
}
