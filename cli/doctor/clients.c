// SPDX-License-Identifier: MIT
#include "cli/doctor/checks.h"

#include "cli/agents/places.h"
#include "cli/output/terminal.h"
#include "common/path.h"
#include "common/sys.h"

#include <stdlib.h>

// With other directories before them, the shims still serve unless one of those has an ssh.
static void check_shims(struct findings *findings, const struct context *context)
{
	const char *path = getenv("PATH");

	if (!getenv(SETTINGS_VARIABLE) || (path && strstr(path, context->settings.shims)))
		return;
	findings_advise(findings_add(findings, "path", HEALTH_NOTE,
				     "PATH has lost belay's shims: s3 is missing, and ssh and ftp "
				     "do not pass the gate."),
			"Have whatever sets PATH here add to it instead.");
}

static void check_client(struct findings *findings, const struct context *context,
			 const struct agent_client *client, const char *path)
{
	char first[PATH_MAX], remedy[128];
	struct text found = TEXT_OVER(first);
	bool has_wrapper = path_search(&found, getenv("PATH"), client->name) &&
			   places_is_wrapper(context, first);
	bool is_refused = context->inside_run && client->traits & CLIENT_NEEDS_SUPERVISOR &&
			  !sys_supervised();
	bool is_guarded = !is_refused && (has_wrapper || context->inside_run);
	const char *verdict = is_guarded ? "is guarded" : "is not guarded";
	cJSON *finding = findings_add(
		findings, client->name, is_guarded ? HEALTH_OK : HEALTH_NOTE,
		"%s is at %s. Typed here, plain `%s` %s.", client->title, terminal_path(path),
		client->name, is_refused ? "is refused, for want of the supervisor" : verdict);

	json_add_name(finding, "path", path);
	cJSON_AddBoolToObject(finding, "guarded", is_guarded);
	snprintf(remedy, sizeof(remedy), "Use `belay run -- %s`, or `belay setup %s --apply` once.",
		 client->name, client->name);
	if (!is_guarded)
		findings_advise(finding, remedy);
}

void check_clients(struct findings *findings, const struct context *context)
{
	const struct agent_client *client;
	char path[PATH_MAX];

	check_shims(findings, context);
	for (size_t i = 0; (client = clients_at(i)); i++)
		if (places_find_program(path, context, client->name) &&
		    places_is_client(client, path))
			check_client(findings, context, client, path);
}
