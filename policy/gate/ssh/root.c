// SPDX-License-Identifier: MIT
#include "policy/gate/ssh/root.h"

#include "backends/ssh/ssh.h"
#include "policy/rules/hosts.h"
#include "policy/rules/roots.h"

#include <stdlib.h>
#include <sys/param.h>

const struct config_host *root_find_host(struct request *request)
{
	const cJSON *arguments = request->arguments;

	return hosts_find_login(request->config, wire_string(arguments, "host"),
				wire_string(arguments, "user"), wire_string(arguments, "port"),
				&request->fault);
}

static void take_home(void *home, bool is_errors, const char *bytes, size_t size)
{
	if (!is_errors)
		text_add_bytes(home, bytes, size);
}

// SFTP would give the real path, where roots and rules are written as the account knows it.
int root_ask_home(struct request *request, const struct config_host *host, char home[PATH_MAX])
{
	struct connection *connection = connection_get_ssh(request, host, NULL);
	struct text text = text_over(home, PATH_MAX);
	const struct ssh_command command = { "printf %s \"$HOME\"",
					     .input = -1,
					     .output = -1,
					     .errors = -1,
					     .timeout = host->timeout,
					     .on_output = take_home,
					     .context = &text };
	struct ssh_outcome outcome;
	struct lease lease;
	int result = -1;

	if (connection &&
	    lease_begin(&lease, request, connection, LEASE_TO_LOOK, &request->fault) == 0)
		result =
			lease_end(&lease, ssh_exec(lease.storage, &lease.call, &command, &outcome));
	connection_put(connection);
	if (result == 0 && (*home != '/' || text.overflowed || outcome.status != 0))
		return fault_set(
			&request->fault, FAULT_REMOTE_ERROR,
			"%s does not say where the account's home is; write the path in full",
			host->name);
	return result;
}

int root_open_path(struct site *site, struct request *request, const struct config_host *host,
		   const char *root, const char *path)
{
	char *url = roots_url(request->config, host, root, path, &request->fault);
	int result = -1;

	*site = (struct site){ 0 };
	if (url)
		result = site_open(site, request, url);
	free(url);
	return result;
}

// What is no root's name is read as OpenSSH reads it: from the account's home. If that leads to no
// root either, the first refusal stands.
static int open_from_home(struct site *site, struct request *request,
			  const struct config_host *host, const char *path)
{
	struct fault refusal = request->fault;
	char home[PATH_MAX], whole[2 * PATH_MAX];

	if (root_ask_home(request, host, home) < 0)
		return -1;
	snprintf(whole, sizeof(whole), "%s/%s", home,
		 path + (*path == '~' && (!path[1] || path[1] == '/')));
	request->fault.code = FAULT_NONE;
	if (root_open_path(site, request, host, "", whole) == 0)
		return 0;
	request->fault = refusal;
	return -1;
}

int root_open_typed(struct site *site, struct request *request, const char *path)
{
	const struct config_host *host = root_find_host(request);
	const char *root = wire_string(request->arguments, "root");

	*site = (struct site){ 0 };
	if (!host)
		return -1;
	if (root_open_path(site, request, host, root, path) == 0)
		return 0;
	if (*root || *path == '/' || request->fault.code != FAULT_DENIED ||
	    hosts_list_roots(request->config, host, NULL) == 0)
		return -1;
	return open_from_home(site, request, host, path);
}

static int open_named(struct site *site, struct request *request)
{
	return root_open_typed(site, request, wire_string(request->arguments, "path"));
}

int root_open(struct site *site, struct request *request, enum action action, enum reach reach,
	      bool *automatic)
{
	if (open_named(site, request) < 0)
		return -1;
	return site_permit(site, site->path, action, reach, automatic);
}

int root_resolve_path(struct site *site, char **path, struct fault *fault)
{
	struct lease lease;
	char *canonical;

	if (site_lease(site, &lease, LEASE_TO_LOOK, fault) < 0 ||
	    lease_end(&lease, ssh_resolve(lease.storage, &lease.call, *path, &canonical)) < 0)
		return -1;
	free(*path);
	*path = canonical;
	return 0;
}

int root_resolve(struct site *site)
{
	bool directory = site_is_directory(site->path);

	if (root_resolve_path(site, &site->path, &site->request->fault) < 0)
		return -1;
	return directory ? site_make_directory(site) : 0;
}

static int refuse_directory(const struct site *site)
{
	return fault_set(&site->request->fault, FAULT_IS_A_DIRECTORY,
			 "%s is a directory; name a file in it", site_shown(site, site->path));
}

int root_open_target(struct site *site, struct request *request, bool *automatic,
		     struct storage_entry *there)
{
	if (open_named(site, request) < 0)
		return -1;
	if (site_is_directory(site->path))
		return refuse_directory(site);
	if (site_permit(site, site->path, ACTION_UPLOAD, REACH_WRITE, automatic) < 0 ||
	    root_resolve(site) < 0 || site_look(site, site->path, there, &request->fault) < 0)
		return -1;
	if (there->directory)
		return refuse_directory(site);
	return site_permit(site, site->path, ACTION_UPLOAD, REACH_WRITE, automatic);
}

cJSON *root_result(const struct site *site)
{
	char *url = site_url(site, site->path);
	cJSON *result = url ? request_message("url", url) : NULL;

	cJSON_AddStringToObject(result, "path", site->path);
	free(url);
	return result;
}

int root_check_sha256(struct request *request, const char *argument)
{
	const char *sum = wire_string(request->arguments, argument);

	if (strlen(sum) == SSH_SHA256_SIZE - 1 && !sum[strspn(sum, "0123456789abcdefABCDEF")])
		return 0;
	return fault_set(&request->fault, FAULT_USAGE,
			 "%s is not a SHA-256; give its 64 hexadecimal digits and nothing else",
			 argument);
}
