// SPDX-License-Identifier: MIT
#include "policy/gate/ssh/streams.h"

#include "common/shown.h"
#include "common/spool.h"
#include "common/sys.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define GAP_SIZE 128

enum {
	OUTPUT,
	ERRORS
};

static int borrow(struct request *request, int number, int *fd)
{
	cJSON *ask = request_message("ask", "stream"), *reply;

	cJSON_AddNumberToObject(ask, "number", number);
	reply = request_ask(request, ask, fd, &request->fault);
	cJSON_Delete(reply);
	return reply ? 0 : -1;
}

static int borrow_outputs(struct streams *streams)
{
	for (int i = OUTPUT; i <= ERRORS; i++) {
		int fd;

		if (borrow(streams->request, STDOUT_FILENO + i, &fd) < 0)
			return -1;
		if (isatty(fd))
			streams->terminals[i] = fd;
		else
			streams->outputs[i] = fd;
	}
	return 0;
}

static int open_input(struct streams *streams)
{
	struct request *request = streams->request;
	const char *text = wire_string(request->arguments, "stdin");

	if (wire_flag(request->arguments, "stream") &&
	    wire_flag(request->arguments, "stream_stdin"))
		return borrow(request, STDIN_FILENO, &streams->input);
	if (*text && ((streams->input = spool_open()) < 0 ||
		      sys_write_all(streams->input, text, strlen(text)) < 0 ||
		      lseek(streams->input, 0, SEEK_SET) < 0))
		return fault_errno(&request->fault, "cannot make a temporary file for the command");
	return 0;
}

struct streams *streams_open(struct request *request, uint64_t max_output)
{
	struct streams *streams = calloc(1, sizeof(*streams));

	if (!streams) {
		fault_errno(&request->fault, "cannot run the command");
		return NULL;
	}
	streams->request = request;
	streams->max_output = max_output;
	streams->are_callers = wire_flag(request->arguments, "stream") &&
			       !wire_flag(request->arguments, "background");
	streams->input = streams->log.fd = -1;
	for (int i = OUTPUT; i <= ERRORS; i++)
		streams->outputs[i] = streams->terminals[i] = -1;
	if (open_input(streams) == 0 && (!streams->are_callers || borrow_outputs(streams) == 0))
		return streams;
	streams_close(streams);
	return NULL;
}

static const char *job_id(const struct streams *streams)
{
	return wire_string(streams->request->job, "id");
}

int streams_begin_log(struct streams *streams)
{
	const char *data = streams->request->gate->settings->data;

	if ((streams->outputs[OUTPUT] >= 0 && streams->outputs[ERRORS] >= 0) ||
	    job_log_create(&streams->log, data, job_id(streams)) == 0)
		return 0;
	return fault_errno(&streams->request->fault, "cannot make the command's log in %s",
			   shown(data));
}

static void excerpt_add(struct excerpt *excerpt, const char *bytes, size_t size)
{
	size_t fresh = MIN(size, EXCERPT_SIZE);

	if (excerpt->size < EXCERPT_SIZE)
		memcpy(excerpt->head + excerpt->size, bytes,
		       MIN(size, EXCERPT_SIZE - excerpt->size));
	memmove(excerpt->tail, excerpt->tail + fresh, EXCERPT_SIZE - fresh);
	memcpy(excerpt->tail + EXCERPT_SIZE - fresh, bytes + size - fresh, fresh);
	excerpt->size += size;
}

static const char *excerpt_last(const struct excerpt *excerpt, size_t size)
{
	return excerpt->tail + EXCERPT_SIZE - size;
}

// How much a terminal gets as it comes. The rest of max_output is saved for the tail.
static uint64_t live_limit(const struct streams *streams)
{
	return streams->max_output - MIN(streams->max_output / 2, EXCERPT_SIZE);
}

static void show(struct streams *streams, int terminal, const char *bytes, size_t size)
{
	uint64_t before = streams->on_terminal.size, live = live_limit(streams);

	if (before < live)
		sys_write_all(terminal, bytes, MIN(size, live - before));
	if (before <= streams->max_output && before + size > streams->max_output)
		dprintf(terminal,
			"\n[belay: the output is over max_output, so only its end follows. "
			"All of it: belay jobs log %s --follow]\n",
			job_id(streams));
	excerpt_add(&streams->on_terminal, bytes, size);
}

void streams_take(struct streams *streams, bool is_errors, const char *bytes, size_t size)
{
	excerpt_add(&streams->excerpts[is_errors], bytes, size);
	if (streams->outputs[is_errors] >= 0)
		return;
	job_log_append(&streams->log, bytes, size);
	if (streams->terminals[is_errors] >= 0)
		show(streams, streams->terminals[is_errors], bytes, size);
}

bool streams_saw(const struct streams *streams, const char *bytes)
{
	return memmem(streams->excerpts[OUTPUT].tail, EXCERPT_SIZE, bytes, strlen(bytes)) != NULL;
}

// Of a long output, the end most often says how it went. Returns whether any was left out.
static bool add_text(const struct streams *streams, int stream, cJSON *result)
{
	const struct excerpt *excerpt = &streams->excerpts[stream];
	uint64_t others = MIN(streams->excerpts[!stream].size, streams->max_output / 2);
	size_t most = MIN(streams->max_output - others, EXCERPT_SIZE), head = most / 4;
	char buffer[EXCERPT_SIZE * JOB_LOG_MOST_GROWTH + GAP_SIZE];
	struct text text = TEXT_OVER(buffer);
	bool is_long = excerpt->size > most;

	job_log_add_text(&text, excerpt->head, is_long ? head : excerpt->size);
	if (is_long) {
		text_add(&text, "\n[");
		text_add(&text, shown_count(excerpt->size - most, "byte"));
		text_add(&text, " left out; job_log has them, under the id ");
		text_add(&text, job_id(streams));
		text_add(&text, "]\n");
		job_log_add_text(&text, excerpt_last(excerpt, most - head), most - head);
	}
	cJSON_AddStringToObject(result, stream == OUTPUT ? "stdout" : "stderr", buffer);
	return is_long;
}

void streams_add_text(const struct streams *streams, cJSON *result)
{
	bool truncated = add_text(streams, OUTPUT, result);

	truncated |= add_text(streams, ERRORS, result);
	cJSON_AddBoolToObject(result, "truncated", truncated);
}

void streams_close(struct streams *streams)
{
	if (!streams)
		return;
	if (streams->on_terminal.size > live_limit(streams)) {
		size_t owed =
			MIN(streams->on_terminal.size, streams->max_output) - live_limit(streams);

		sys_write_all(MAX(streams->terminals[OUTPUT], streams->terminals[ERRORS]),
			      excerpt_last(&streams->on_terminal, owed), owed);
	}
	for (int i = OUTPUT; i <= ERRORS; i++) {
		sys_close(streams->outputs[i]);
		sys_close(streams->terminals[i]);
	}
	sys_close(streams->input);
	sys_close(streams->log.fd);
	free(streams);
}
