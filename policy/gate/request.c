// SPDX-License-Identifier: MIT
#include "policy/gate/request.h"

#include "backends/trash/keep/step.h"
#include "policy/client/jobs.h"
#include "policy/client/mailbox.h"

#include <poll.h>
#include <sys/socket.h>

#define POLL_INTERVAL (NS_PER_SECOND / 10)

cJSON *request_message(const char *kind, const char *name)
{
	cJSON *message = cJSON_CreateObject();

	cJSON_AddStringToObject(message, kind, name);
	return message;
}

void request_tell(struct request *request, cJSON *event)
{
	if (request->observer) {
		request->observer(request, event);
		cJSON_Delete(event);
		return;
	}
	pthread_mutex_lock(&request->socket_lock);
	wire_send(request->socket, event, -1);
	pthread_mutex_unlock(&request->socket_lock);
}

static void add_tally(cJSON *object, const struct tally *tally)
{
	mailbox_set(object, "bytes", cJSON_CreateNumber((double)tally->bytes));
	mailbox_set(object, "total_bytes", cJSON_CreateNumber((double)tally->total_bytes));
	mailbox_set(object, "files", cJSON_CreateNumber((double)tally->files));
	mailbox_set(object, "total_files", cJSON_CreateNumber((double)tally->total_files));
}

static void publish(struct request *request)
{
	add_tally(request->job, &request->tally);
	if (jobs_publish(request->gate->settings->data, request->job))
		request->cancelled = true;
}

// A client that has stopped reading must not stall the transfer.
static void report_progress(struct request *request, bool client_listens)
{
	cJSON *event;

	if (pthread_mutex_trylock(&request->socket_lock) != 0)
		return;
	publish(request);
	if (client_listens) {
		event = request_message("event", "progress");
		add_tally(event, &request->tally);
		wire_send(request->socket, event, -1);
	}
	pthread_mutex_unlock(&request->socket_lock);
}

bool request_goes_on(struct request *asker)
{
	struct request *request = asker->parent ? asker->parent : asker;
	struct pollfd client = { request->socket, POLLRDHUP | POLLOUT, 0 };
	int64_t now = sys_uptime(), due = request->next_poll;

	if (now >= due &&
	    atomic_compare_exchange_strong(&request->next_poll, &due, now + POLL_INTERVAL)) {
		if (poll(&client, 1, 0) > 0 && client.revents & ~POLLOUT)
			request->cancelled = true;
		// A stock client that waits for a reply has not paused, so its step goes on.
		if (request->observer)
			step_of(request->author);
		if (request->job)
			report_progress(request, client.revents == POLLOUT);
	}
	return !request->cancelled;
}

int request_check(struct request *request, struct fault *fault)
{
	return request_goes_on(request) ? 0 : fault_set(fault, FAULT_CANCELLED, "cancelled");
}

bool request_watch(int64_t bytes, void *request)
{
	(void)bytes;
	return request_goes_on(request);
}

bool request_count(int64_t bytes, void *request)
{
	((struct request *)request)->tally.bytes += bytes;
	return request_goes_on(request);
}

void request_begin_job(struct request *request, const char *summary)
{
	static _Atomic uint64_t newest;
	uint64_t now = TIME_TO_ID(sys_now()), before = newest;
	cJSON *event = request_message("event", "job");
	char id[ID_SIZE];

	while (!atomic_compare_exchange_weak(&newest, &before, now > before ? now : before + 1))
		continue;
	request->job = request_message("id", id_format(id, now > before ? now : before + 1));
	cJSON_AddStringToObject(event, "id", id);
	cJSON_AddStringToObject(request->job, "run", id_format(id, request->author->run));
	cJSON_AddNumberToObject(request->job, "time", (double)mailbox_now());
	cJSON_AddStringToObject(request->job, "operation", request->method);
	cJSON_AddStringToObject(request->job, "summary", summary);
	cJSON_AddStringToObject(request->job, "state", "running");
	publish(request);
	request->next_poll = sys_uptime() + POLL_INTERVAL;
	request_tell(request, event);
}

void request_detach(struct request *request, cJSON *result)
{
	cJSON *reply = cJSON_CreateObject();

	cJSON_AddItemToObject(reply, "result", result);
	mailbox_set(request->job, "background", cJSON_CreateTrue());
	publish(request);
	request_tell(request, reply);
	shutdown(request->socket, SHUT_RDWR);
	request->socket = -1;
}

void request_end_job(struct request *request)
{
	if (!request->job)
		return;
	if (request->ending && request->exit_status >= 0)
		mailbox_set(request->job, "exit_status", cJSON_CreateNumber(request->exit_status));
	jobs_end(request->job, &request->fault);
	publish(request);
}

void request_add_ids(cJSON *result, const struct request *request)
{
	char id[ID_SIZE];

	if (request->job)
		cJSON_AddStringToObject(result, "job", wire_string(request->job, "id"));
	if (request->author->op)
		cJSON_AddStringToObject(result, "op", id_format(id, request->author->op));
}
