// SPDX-License-Identifier: MIT
#include "policy/gate/gate.h"

#include "common/shown.h"
#include "policy/client/jobs.h"
#include "policy/gate/audit.h"
#include "policy/gate/methods.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

static int load_policy(struct request *request)
{
	const char *path = request->gate->settings->config;
	char *error = NULL;

	request->config = config_load(path, &error);
	if (!request->config && errno == ENOENT)
		fault_set(
			&request->fault, FAULT_DENIED,
			"there is no %s, so no remote may be reached; the user can write one (see belay.ini(5))",
			shown(path));
	else if (!request->config || request->config->remote_error)
		fault_set(&request->fault, FAULT_BAD_CONFIG,
			  "%s (until the user mends this, every remote request is refused)",
			  request->config ? request->config->remote_error
			  : error         ? error
					  : "out of memory");
	free(error);
	return request->fault.code ? -1 : 0;
}

int gate_pass(struct request *request, int (*run)(struct request *request, void *context),
	      void *context)
{
	int log = audit_open(request->gate->settings->data), result = -1;

	if (log < 0)
		return fault_errno(&request->fault,
				   "nothing was done, for the audit log in %s cannot be written",
				   shown(request->gate->settings->data));
	if (load_policy(request) == 0)
		result = run(request, context);
	if (!request->verdict)
		request->verdict = "refused";
	request_end_job(request);
	audit_write(log, request);
	sys_close(log);
	return result;
}

static int run_method(struct request *request, void *context)
{
	const struct method *method = method_admit(request);
	cJSON **result = context;

	if (!method)
		return -1;
	*result = method->run(request, method->action);
	if (*result)
		request->fault.code = FAULT_NONE;
	else if (!request->fault.code)
		fault_set(&request->fault, FAULT_IO_ERROR, "out of memory");
	// A change that failed while it was being planned never came to a verdict.
	if (!request->verdict && request->fault.code != FAULT_DENIED)
		request->verdict = method->signature.traits & TRAIT_CHANGES ? "none" : "read";
	return *result ? 0 : -1;
}

// This reads every job, so it follows the reply, and a burst of requests shares it.
static void tidy_jobs(const struct gate *gate)
{
	static _Atomic int64_t last_second;
	int64_t second = sys_uptime() / NS_PER_SECOND;

	if (atomic_exchange(&last_second, second) != second)
		jobs_tidy(gate->settings->data);
}

static void serve_one(const struct gate *gate, int socket, pid_t client, uint64_t connection,
		      const cJSON *message)
{
	struct author author = { gate->settings, gate->settings->run, .pid = client,
				 .foreign = true };
	struct request request = {
		.gate = gate,
		.method = wire_string(message, "operation"),
		.arguments = wire_member(message, "arguments"),
		.confirmed = gate->serves_user && wire_flag(message, "confirmed"),
		.prompts = wire_flag(message, "prompts"),
		.answer = wire_member(message, "answer"),
		.series = { *wire_string(message, "series") ? connection : 0,
			    .command = wire_string(message, "series") },
		.author = &author,
		.socket_lock = PTHREAD_MUTEX_INITIALIZER,
		.asking.lock = PTHREAD_MUTEX_INITIALIZER,
		.socket = socket,
	};
	cJSON *result = NULL, *reply;

	gate_pass(&request, run_method, &result);
	reply = result ? cJSON_CreateObject() : wire_from_fault(&request.fault);
	if (result && !cJSON_AddItemToObject(reply, "result", result))
		cJSON_Delete(result);
	wire_send(socket, reply, -1);
	if (request.job)
		tidy_jobs(gate);
	cJSON_Delete(request.job);
	cJSON_Delete(request.refs);
	config_free(request.config);
	pthread_mutex_destroy(&request.socket_lock);
}

void gate_serve(const struct gate *gate, int socket)
{
	struct ucred client = { 0 };
	uint64_t connection = (uint64_t)sys_uptime();
	cJSON *message;
	int fd;

	getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &client, &(socklen_t){ sizeof(client) });
	while ((message = wire_receive(socket, &fd))) {
		sys_close(fd);
		serve_one(gate, socket, client.pid, connection, message);
		cJSON_Delete(message);
	}
}
