// SPDX-License-Identifier: MIT
// Questions to a request's client, from any number of threads at once.
#include "policy/gate/request.h"

#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <unistd.h>

struct asker {
	struct asker *next;
	sem_t woken; // once: with its reply, or to read replies itself
	bool answered;
	cJSON *reply; // NULL if the client has gone
	int fd;
};

// A client may take long over an answer, as when a pager reads its output. The job lives meanwhile.
static cJSON *await_reply(struct request *request, int *fd)
{
	struct pollfd client = { request->socket, POLLIN, 0 };

	while (request->job && poll(&client, 1, 1000) == 0)
		request_goes_on(request);
	return wire_receive(request->socket, fd);
}

// The first in line reads its own reply, and hands out any further ones that have come.
static void read_replies(struct request *request, const struct asker *self)
{
	struct pollfd client = { request->socket, POLLIN, 0 };
	struct asking *asking = &request->asking;

	for (bool reads = true; reads;) {
		int fd = -1;
		cJSON *reply = await_reply(request, &fd);
		struct asker *answered, *next;

		pthread_mutex_lock(&asking->lock);
		answered = asking->first;
		next = asking->first = answered->next;
		pthread_mutex_unlock(&asking->lock);
		answered->reply = reply;
		answered->fd = fd;
		answered->answered = true;
		if (answered != self)
			sem_post(&answered->woken);
		reads = next && poll(&client, 1, 0) > 0;
		if (next && !reads)
			sem_post(&next->woken);
	}
}

// Returns whether it is to read at once.
static bool join_queue(struct asking *asking, struct asker *asker)
{
	bool reads;

	pthread_mutex_lock(&asking->lock);
	reads = !asking->first;
	if (asking->first)
		asking->last->next = asker;
	else
		asking->first = asker;
	asking->last = asker;
	pthread_mutex_unlock(&asking->lock);
	return reads;
}

// A question does not wait for the reply to another, so the client is never idle between two.
static cJSON *converse(struct request *request, cJSON *ask, int *fd)
{
	struct asker asker = { .fd = -1 };
	bool sent, reads;

	sem_init(&asker.woken, 0, 0);
	pthread_mutex_lock(&request->socket_lock);
	sent = wire_send(request->socket, ask, -1) == 0;
	reads = sent && join_queue(&request->asking, &asker);
	pthread_mutex_unlock(&request->socket_lock);
	if (sent && !reads)
		TEMP_FAILURE_RETRY(sem_wait(&asker.woken));
	if (sent && !asker.answered)
		read_replies(request, &asker);
	sem_destroy(&asker.woken);
	*fd = asker.fd;
	return asker.reply;
}

cJSON *request_ask(struct request *request, cJSON *ask, int *fd, struct fault *fault)
{
	cJSON *reply;
	int received;

	if (request->parent)
		request = request->parent;
	reply = converse(request, ask, &received);
	if (!reply) {
		request->cancelled = true;
		request_check(request, fault);
	} else if (fd && received < 0 && !wire_member(reply, "error")) {
		fault_set(fault, FAULT_IO_ERROR,
			  "a local file did not reach the gate; too many may be open");
	} else if (!wire_to_fault(reply, fault)) {
		if (fd)
			*fd = received;
		else
			sys_close(received);
		return reply;
	}
	sys_close(received);
	cJSON_Delete(reply);
	return NULL;
}
