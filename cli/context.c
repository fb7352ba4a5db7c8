// SPDX-License-Identifier: MIT
#include "cli/context.h"

#include "backends/trash/keep/environment.h"
#include "backends/trash/trash.h"
#include "cli/run/run-settings.h"
#include "common/installed.h"
#include "common/path.h"
#include "common/resolve.h"
#include "common/shown.h"
#include "common/sys.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

const char *context_home(void)
{
	const char *home = getenv("HOME");
	const struct passwd *user = home && *home == '/' ? NULL : getpwuid(geteuid());

	return user ? user->pw_dir : home && *home == '/' ? home : NULL;
}

static enum status find_installed(struct context *context, struct text *library)
{
	struct text shims = TEXT_OVER(context->shims);

	if (sys_readlink(AT_FDCWD, "/proc/self/exe", context->program, sizeof(context->program)) <
	    0)
		return report_errno(errno, "cannot find belay's own files without /proc");
	if (installed_find(library, PART_LIBRARY, PART_PROGRAM, context->program) < 0 ||
	    installed_find(&shims, PART_SHIM, PART_PROGRAM, context->program) < 0)
		return report(
			FAULT_NOT_FOUND,
			"%s or the shims are missing from the installation of %s; run `make install` again",
			LIBRARY_NAME, shown(context->program));
	text_cut(&shims, path_dir_length(shims.bytes));
	return STATUS_DONE;
}

enum absence {
	ABSENCE_IS_AN_ERROR,
	ABSENCE_MEANS_DEFAULTS
};

static enum status load_config(struct context *context, const char *path, enum absence absence)
{
	char *error = NULL;
	enum status status = STATUS_DONE;

	context->config = config_load(path, &error);
	if (!context->config && errno == ENOENT && absence == ABSENCE_MEANS_DEFAULTS) {
		free(error);
		error = NULL;
		context->config = config_load(NULL, &error);
	}
	if (!context->config)
		status = error ? report(FAULT_BAD_CONFIG, "%s", error)
			       : report_errno(errno, "cannot read %s", shown(path));
	free(error);
	return status;
}

int context_change(struct context *context, const struct settings *settings)
{
	struct text assignment = TEXT_OVER(context->assignment);

	text_add(&assignment, SETTINGS_VARIABLE "=");
	settings_encode(settings, &assignment);
	return assignment.overflowed
		       ? -1
		       : settings_decode(&context->settings, strchr(assignment.bytes, '=') + 1,
					 context->storage);
}

bool context_has_remotes(const struct context *context)
{
	for (size_t kind = 0; kind < STORAGE_KIND_COUNT; kind++)
		if (context->config->has_kind[kind])
			return true;
	return false;
}

// `config_path` may be NULL.
static enum status start_run(struct context *context, const char *config_path, const char *library)
{
	struct places places;
	enum status status;

	if (places_find(&places) < 0)
		return report(FAULT_NOT_FOUND,
			      "this user has no home folder to keep the trash in; set HOME");
	status = config_path ? load_config(context, config_path, ABSENCE_IS_AN_ERROR)
			     : load_config(context, places.config, ABSENCE_MEANS_DEFAULTS);
	if (status != STATUS_DONE)
		return status;
	return run_settings_build(context, &places, config_path ? config_path : places.config,
				  library);
}

// The run has its settings, so a belay.ini that has since been broken must not stop an undo.
static enum status join_run(struct context *context, const char *inherited)
{
	snprintf(context->assignment, sizeof(context->assignment), SETTINGS_VARIABLE "=%s",
		 inherited);
	withhold_begin(&context->settings);
	context->config = config_load(context->settings.config, &context->config_error);
	if (context->config)
		return STATUS_DONE;
	if (errno == ENOENT) {
		free(context->config_error);
		context->config_error = NULL;
	}
	return load_config(context, NULL, ABSENCE_MEANS_DEFAULTS);
}

static bool is_this_runs(const struct context *context, const char *config_path)
{
	char *real = resolve(config_path, NULL);
	bool same = real && strcmp(real, context->settings.config) == 0;

	free(real);
	return same;
}

enum status context_open(struct context *context, const char *config_path)
{
	const char *inherited = getenv(SETTINGS_VARIABLE);
	bool joins =
		inherited && settings_decode(&context->settings, inherited, context->storage) == 0;
	char buffer[PATH_MAX];
	struct text library = TEXT_OVER(buffer);
	enum status status = find_installed(context, &library);

	context->config = NULL;
	context->config_error = NULL;
	context->inside_run = joins || environment_preloads(environ) || sys_supervised();
	if (status != STATUS_DONE)
		return status;
	if (config_path && context->inside_run && !(joins && is_this_runs(context, config_path)))
		return report(
			FAULT_DENIED,
			"a run keeps the settings that it started with; use --config from outside it");
	return joins ? join_run(context, inherited) : start_run(context, config_path, buffer);
}

void context_close(struct context *context)
{
	config_free(context->config);
	free(context->config_error);
}

enum status context_require_outside(const struct context *context, const char *command)
{
	if (!context->inside_run)
		return STATUS_DONE;
	return report(
		FAULT_DENIED,
		"`belay %s` is refused inside a run; the user can do it from a shell that belay does not guard",
		command);
}
