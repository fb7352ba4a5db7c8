// SPDX-License-Identifier: MIT
#include "policy/gate/ssh/exec.h"

#include "backends/ssh/ssh.h"
#include "policy/gate/connection.h"
#include "policy/rules/hosts.h"

#include <limits.h>

static void add_rules(cJSON *host, const char *key, const struct config_commands *rules)
{
	cJSON *list = cJSON_AddArrayToObject(host, key);

	for (size_t i = 0; list && i < rules->count; i++)
		cJSON_AddItemToArray(list, cJSON_CreateString(rules->items[i].text));
}

static void add_roots(cJSON *entry, const struct config *config, const struct config_host *host)
{
	cJSON *list = cJSON_AddArrayToObject(entry, "roots");

	for (size_t i = 0; list && i < config->root_count; i++)
		if (config->roots[i].host == host)
			cJSON_AddItemToArray(
				list, cJSON_CreateString(hosts_root_name(&config->roots[i])));
}

cJSON *method_list_hosts(struct request *request, enum action action)
{
	const struct config *config = request->config;
	cJSON *result = cJSON_CreateObject(), *hosts = cJSON_AddArrayToObject(result, "hosts");

	(void)action;
	for (size_t i = 0; i < config->host_count; i++) {
		const struct config_host *host = &config->hosts[i];
		cJSON *entry = wire_append(hosts);

		cJSON_AddStringToObject(entry, "host", host->name);
		add_rules(entry, "auto", &host->automatic);
		add_rules(entry, "allow", &host->allow);
		add_rules(entry, "deny", &host->deny);
		add_roots(entry, config, host);
		cJSON_AddNumberToObject(entry, "timeout", (double)host->timeout);
		cJSON_AddNumberToObject(entry, "max_timeout", (double)host->max_timeout);
		cJSON_AddItemToObject(entry, "env",
				      host->variables.count
					      ? cJSON_CreateStringArray(
							(const char *const *)host->variables.items,
							(int)host->variables.count)
					      : cJSON_CreateArray());
		cJSON_AddNumberToObject(entry, "max_output", (double)host->max_output);
	}
	return result;
}

static bool is_pinned(const struct config_host *host, const char *fingerprint)
{
	for (size_t i = 0; i < host->fingerprints.count; i++)
		if (strcmp(host->fingerprints.items[i], fingerprint) == 0)
			return true;
	return false;
}

static int scan(struct request *request, const struct config_host *host,
		struct ssh_host_keys *found)
{
	const struct storage_access access = {
		.alias = host->name,
		.host = host->host,
		.port = host->port,
		.stall_seconds = request->config->remote.stall_timeout,
	};

	return ssh_scan(
		&(struct storage_call){ &access, request_watch, request, .fault = &request->fault },
		found);
}

cJSON *method_scan_host(struct request *request, enum action action)
{
	const struct config_host *host = hosts_find_unpinned(
		request->config, wire_string(request->arguments, "host"), "", "", &request->fault);
	struct ssh_host_keys found;
	cJSON *result, *keys;

	(void)action;
	if (!host || scan(request, host, &found) < 0)
		return NULL;
	result = request_message("host", host->name);
	keys = cJSON_AddArrayToObject(result, "keys");
	for (size_t i = 0; i < found.count; i++) {
		cJSON *key = wire_append(keys);

		cJSON_AddStringToObject(key, "type", found.keys[i].type);
		cJSON_AddStringToObject(key, "fingerprint", found.keys[i].fingerprint);
		cJSON_AddBoolToObject(key, "pinned", is_pinned(host, found.keys[i].fingerprint));
	}
	return result;
}

static int check_host(struct request *request, const struct config_host *host)
{
	const struct storage_access access = { .alias = host->name, .key_file = host->key_file };
	struct connection *connection;

	if (host->key_file &&
	    ssh_check_key_file(&(struct storage_call){ &access, .fault = &request->fault }) < 0)
		return -1;
	connection = connection_get_ssh(request, host, NULL);
	connection_put(connection);
	return connection ? 0 : -1;
}

void hosts_check_credentials(struct request *request, cJSON *connections)
{
	for (size_t i = 0; i < request->config->host_count && connections; i++) {
		const struct config_host *host = &request->config->hosts[i];
		cJSON *entry = check_host(request, host) < 0 ? wire_from_fault(&request->fault)
							     : cJSON_CreateObject();
		char url[sizeof("ssh://") + NAME_MAX];

		snprintf(url, sizeof(url), "ssh://%s", host->name);
		cJSON_AddStringToObject(entry, "url", url);
		cJSON_AddItemToArray(connections, entry);
	}
}
