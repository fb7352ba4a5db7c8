// SPDX-License-Identifier: MIT
#include "cli/run/rclone.h"

#include "backends/trash/keep/hidden.h"
#include "cli/run/secret-search.h"
#include "common/macros.h"
#include "common/path.h"
#include "policy/config/lines.h"

#include <ctype.h>
#include <stdlib.h>

// rclone quotes an unknown type in its error, which is the only way to give the reason.
#define HIDDEN_TYPE                                                                                \
	"belay hides this remote's credentials inside a run. The user can add an s3 section for "  \
	"it, or expose rclone.conf in belay.ini"

// The settings that say where a remote leads. No other is copied from the user's file.
enum field {
	FIELD_TYPE,
	FIELD_ENDPOINT,
	FIELD_PROVIDER,
	FIELD_REMOTE,
	FIELD_UPSTREAMS,
	FIELD_COUNT
};

static const char *const field_names[FIELD_COUNT] = { "type", "endpoint", "provider", "remote",
						      "upstreams" };

struct converter {
	FILE *out;
	const struct endpoint_address *address;
	const struct config *config;
	const char *name; // of the remote being read, or NULL
	const char *fields[FIELD_COUNT];
	char heading[NAME_MAX + 1];
};

// Writes a remote that leads to the endpoint into `out`, or if that is NULL into the environment.
// `confine` is a section's name or "". With no_check_bucket, rclone does not try to create the
// bucket before each upload.
static int define_remote(FILE *out, const struct endpoint_address *address, const char *name,
			 const struct config_storage *section, const char *confine)
{
	char key[sizeof(address->key) + NAME_MAX], variable[2 * NAME_MAX];
	const char *const options[][2] = {
		{ "type", "s3" },
		{ "provider", "Other" },
		{ "endpoint", address->url },
		{ "region",
		  section->access.region ? section->access.region : ENDPOINT_DEFAULT_REGION },
		{ "access_key_id", key },
		{ "secret_access_key", address->secret },
		{ "no_check_bucket", "true" },
		{ "list_version", "2" },
		{ "list_url_encode", "true" },
	};

	snprintf(key, sizeof(key), "%s%s%s", address->key, *confine ? "." : "", confine);
	if (out)
		fprintf(out, "\n[%s]\n", name);
	for (size_t i = 0; i < COUNT_OF(options); i++) {
		if (out) {
			fprintf(out, "%s = %s\n", options[i][0], options[i][1]);
			continue;
		}
		snprintf(variable, sizeof(variable), "RCLONE_CONFIG_%s_%s", name, options[i][0]);
		for (char *at = variable; *at; at++)
			*at = (char)toupper((unsigned char)*at);
		if (setenv(variable, options[i][1], 1) < 0)
			return -1;
	}
	return 0;
}

static int define_sections(FILE *out, const struct endpoint_address *address,
			   const struct config *config)
{
	for (size_t i = 0; i < config->storage_count; i++) {
		const struct config_storage *section = &config->storages[i];

		if (section->kind == STORAGE_S3 &&
		    define_remote(out, address, section->name, section, section->name) < 0)
			return -1;
	}
	return 0;
}

static bool is_same_server(const struct converter *remote, const struct config_storage *section)
{
	const char *ours = section->access.endpoint, *theirs = remote->fields[FIELD_ENDPOINT];
	size_t length = strlen(theirs);

	if (!ours || !*theirs)
		return !ours && !*theirs && strcmp(remote->fields[FIELD_PROVIDER], "AWS") == 0;
	// rclone takes a bare host name to mean HTTPS.
	if (!strstr(theirs, "://") && text_starts_with(ours, "https://"))
		ours += strlen("https://");
	length -= theirs[length - 1] == '/';
	return strncmp(ours, theirs, length) == 0 &&
	       (!ours[length] || strcmp(ours + length, "/") == 0);
}

// A remote that only names paths and other remotes. A connection string there may hold keys.
static bool needs_no_credentials(const struct converter *remote)
{
	static const char *const types[] = { "local", "alias", "combine", "union" };

	if (strchr(remote->fields[FIELD_REMOTE], ',') ||
	    strchr(remote->fields[FIELD_UPSTREAMS], ','))
		return false;
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (strcmp(remote->fields[FIELD_TYPE], types[i]) == 0)
			return true;
	return false;
}

// One that leads to a section's server now leads there through the endpoint. If other sections name
// other servers, it is confined to that one, where a bucket's name means what it did.
static void convert_remote(const struct converter *remote)
{
	const struct config_storage *served = NULL;
	bool several_servers = false;

	for (size_t i = 0; i < remote->config->storage_count; i++) {
		const struct config_storage *section = &remote->config->storages[i];

		if (section->kind != STORAGE_S3)
			continue;
		if (strcmp(section->name, remote->name) == 0)
			return;
		if (!is_same_server(remote, section))
			several_servers = true;
		else if (!served)
			served = section;
	}
	if (served && strcmp(remote->fields[FIELD_TYPE], "s3") == 0) {
		define_remote(remote->out, remote->address, remote->name, served,
			      several_servers ? served->name : "");
	} else if (needs_no_credentials(remote)) {
		fprintf(remote->out, "\n[%s]\ntype = %s\nremote = %s\nupstreams = %s\n",
			remote->name, remote->fields[FIELD_TYPE], remote->fields[FIELD_REMOTE],
			remote->fields[FIELD_UPSTREAMS]);
	} else {
		fprintf(remote->out, "\n[%s]\ntype = " HIDDEN_TYPE "\n", remote->name);
	}
}

static int read_line(const struct line *line, void *context)
{
	struct converter *remote = context;

	if (line->is_heading) {
		if (remote->name)
			convert_remote(remote);
		snprintf(remote->heading, sizeof(remote->heading), "%s%s%s", line->name,
			 *line->value ? " " : "", line->value);
		remote->name = remote->heading;
	}
	for (enum field field = 0; field < FIELD_COUNT; field++) {
		if (line->is_heading)
			remote->fields[field] = "";
		else if (strcmp(line->name, field_names[field]) == 0)
			remote->fields[field] = line->value;
	}
	return 0;
}

// The real path of the user's configuration, to be freed; or NULL.
static char *find_own_file(void)
{
	const struct {
		const char *base, *name;
	} places[] = {
		{ getenv("XDG_CONFIG_HOME"), "rclone/rclone.conf" },
		{ context_home(), ".config/rclone/rclone.conf" },
		{ context_home(), ".rclone.conf" },
	};
	const char *given = getenv("RCLONE_CONFIG");
	char path[PATH_MAX], *real = NULL;

	if (given)
		return realpath(given, NULL);
	for (size_t i = 0; i < COUNT_OF(places) && !real; i++) {
		if (!places[i].base)
			continue;
		snprintf(path, sizeof(path), "%s/%s", places[i].base, places[i].name);
		real = realpath(path, NULL);
	}
	return real;
}

// An encrypted file has no headings, and so gives no remotes.
void rclone_write_remotes(FILE *out, const struct endpoint_address *address,
			  const struct config *config)
{
	struct converter converter = { out, address, .config = config };
	struct problem problem = { 0 };
	size_t size = 0;
	char *path = find_own_file(), *text = path ? secret_read_text(path, &size) : NULL;

	define_sections(out, address, config);
	if (text && lines_read(text, size, read_line, &converter, &problem) == 0 && converter.name)
		convert_remote(&converter);
	secret_free_text(text, size);
	free(problem.cause);
	free(path);
}

int rclone_configure(const struct context *context, const struct endpoint_address *address,
		     const char *path)
{
	char *own = find_own_file();
	// A nested run finds the outer run's file.
	bool exposed = own && !hidden_covers(&context->settings, own) &&
		       !path_within(own, context->settings.data) && !path_within(own, "/dev");

	free(own);
	if (exposed)
		return define_sections(NULL, address, context->config);
	return setenv("RCLONE_CONFIG", path, 1);
}
