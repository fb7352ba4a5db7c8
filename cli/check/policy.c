// SPDX-License-Identifier: MIT
// What only the gate can find out: whether the keys are there, and which a host has.
#include "cli/check/check.h"
#include "cli/output/json.h"
#include "common/shown.h"
#include "policy/client/client.h"
#include "policy/rules/hosts.h"

// Frees the arguments.
static cJSON *ask_gate(const struct context *context, const char *operation, cJSON *arguments,
		       struct fault *fault)
{
	const struct call_to_gate call = { operation, .arguments = arguments };
	struct client *client = client_open(&context->settings, fault);
	cJSON *result = client ? client_call(client, &call, fault) : NULL;

	client_close(client);
	cJSON_Delete(arguments);
	return result;
}

// A missing key may be set later; a credentials file that cannot be used is a mistake now.
static enum status print_connections(const cJSON *result, bool json)
{
	enum status status = STATUS_DONE;
	const cJSON *connection;

	cJSON_ArrayForEach (connection, wire_member(result, "connections")) {
		struct fault fault = { 0 };

		if (wire_to_fault(connection, &fault) && fault.code != FAULT_NO_CREDENTIALS)
			status = report_fault(&fault);
		else if (!json)
			printf("%s  %s\n", shown(wire_string(connection, "url")),
			       fault.code ? fault.message : "has its credentials");
	}
	return status;
}

enum status check_policy(const struct context *context, const struct options *options)
{
	bool json = options->given[OPTION_JSON];
	struct fault fault = { 0 };
	enum status status;
	cJSON *result;

	// A host without a fingerprint is a mistake that stops only that host.
	for (size_t i = 0; i < context->config->host_count; i++)
		if (!hosts_find(context->config, context->config->hosts[i].name, &fault))
			return report_fault(&fault);
	if (!json && context->config->path)
		printf("%s is valid.\n", shown(context->config->path));
	else if (!json)
		printf("There is no %s: the trash has its defaults, and no remote can be reached.\n",
		       shown(context->settings.config));
	if (context_has_remotes(context))
		result = ask_gate(context, "credentials_check", cJSON_CreateObject(), &fault);
	else
		result = cJSON_CreateObject();
	if (!result)
		return report_fault(&fault);
	status = print_connections(result, json);
	if (json)
		json_print(result);
	else
		cJSON_Delete(result);
	return status;
}

// In the form of belay.ini.
static void print_keys(const cJSON *result)
{
	const cJSON *key;

	printf("# Before adding one to [ssh %s], compare it with what the server itself prints for\n"
	       "#   ssh-keygen -lf /etc/ssh/ssh_host_TYPE_key.pub\n",
	       wire_string(result, "host"));
	cJSON_ArrayForEach (key, wire_member(result, "keys"))
		printf("fingerprint = %s  # %s%s\n", wire_string(key, "fingerprint"),
		       wire_string(key, "type"), wire_flag(key, "pinned") ? ", pinned" : "");
}

enum status check_scan(const struct context *context, const struct options *options)
{
	struct fault fault = { 0 };
	cJSON *arguments = cJSON_CreateObject(), *result;

	cJSON_AddStringToObject(arguments, "host", options->given[OPTION_SCAN]);
	result = ask_gate(context, "ssh_scan", arguments, &fault);
	if (!result)
		return report_fault(&fault);
	if (options->given[OPTION_JSON]) {
		json_print(result);
	} else {
		print_keys(result);
		cJSON_Delete(result);
	}
	return STATUS_DONE;
}
