// SPDX-License-Identifier: MIT
// What only the gate can find out: whether the keys are there, and which a host has.
#include "cli/check/check.h"
#include "cli/check/edit.h"
#include "cli/output/json.h"
#include "common/shown.h"
#include "policy/client/client.h"
#include "policy/rules/hosts.h"

cJSON *check_ask_gate(const struct context *context, const char *operation, cJSON *arguments,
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
		result = check_ask_gate(context, "credentials_check", cJSON_CreateObject(), &fault);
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

	printf("# Before trusting one for [ssh %s], compare it with what the server itself prints for\n"
	       "#   ssh-keygen -lf /etc/ssh/ssh_host_TYPE_key.pub\n",
	       wire_string(result, "host"));
	cJSON_ArrayForEach (key, wire_member(result, "keys"))
		printf("fingerprint = %s  # %s%s\n", wire_string(key, "fingerprint"),
		       wire_string(key, "type"), wire_flag(key, "pinned") ? ", pinned" : "");
}

// A pin that no longer matches is never replaced: that is how an attack looks.
static enum status pin(const struct context *context, const cJSON *result)
{
	struct fault fault;
	const struct config_host *host =
		hosts_find_unpinned(context->config, wire_string(result, "host"), "", "", &fault);
	const cJSON *keys = wire_member(result, "keys"), *key;
	enum status status;
	char line[128];

	if (!host)
		return report_fault(&fault);
	cJSON_ArrayForEach (key, keys)
		if (wire_flag(key, "pinned")) {
			fprintf(stderr, "[ssh %s] has the server's fingerprint already.\n",
				host->name);
			return STATUS_DONE;
		}
	if (host->fingerprints.count > 0)
		return report(
			FAULT_HOST_KEY,
			"%s:%zu: the server has none of the keys that [ssh %s] pins, so nothing was changed; "
			"find out why, and only then remove the old fingerprint and pin again",
			shown(context->config->path), host->line, host->name);
	key = cJSON_GetArrayItem(keys, 0);
	snprintf(line, sizeof(line), "fingerprint = %s\n", wire_string(key, "fingerprint"));
	status = policy_insert(context->config->path, host->line, line);
	if (status == STATUS_DONE)
		fprintf(stderr, "Pinned the %s key in [ssh %s] of %s.\n", wire_string(key, "type"),
			host->name, shown(context->config->path));
	return status;
}

enum status check_scan(const struct context *context, const struct options *options)
{
	bool pins = options->given[OPTION_PIN];
	enum status status = pins ? context_require_outside(context, "check --pin") : STATUS_DONE;
	struct fault fault = { 0 };
	cJSON *arguments, *result;

	if (status != STATUS_DONE)
		return status;
	arguments = cJSON_CreateObject();
	cJSON_AddStringToObject(arguments, "host", options->given[OPTION_SCAN]);
	result = check_ask_gate(context, "ssh_scan", arguments, &fault);
	if (!result)
		return report_fault(&fault);
	if (options->given[OPTION_JSON])
		json_print(cJSON_Duplicate(result, true));
	else
		print_keys(result);
	fflush(stdout);
	if (pins)
		status = pin(context, result);
	cJSON_Delete(result);
	return status;
}
