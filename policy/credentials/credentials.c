// SPDX-License-Identifier: MIT
#include "policy/credentials/credentials.h"

#include "common/shown.h"
#include "common/text.h"
#include "policy/config/trusted.h"
#include "policy/credentials/secrets.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct source {
	const char *folder;
	const char *name;
	enum trust trust;
	secrets_reader *read;
};

struct secret_search {
	const char *name;
	struct secret secret;
	char *passed_over; // why the project's file could not be read, if it could not
	struct fault *fault;
};

// A line break would start a header or an FTP command of its own.
static const char *value_complaint(const struct secret *secret)
{
	if (secret->length > SECRET_LIMIT)
		return "is longer than 16 KiB; check that it is the right value";
	if (memchr(secret->bytes, '\n', secret->length) ||
	    memchr(secret->bytes, '\r', secret->length))
		return "holds a line break; remove it";
	if (memchr(secret->bytes, '\0', secret->length))
		return "holds a NUL byte; remove it";
	return NULL;
}

static int search_environment(struct secret_search *search, char *const *environment)
{
	size_t length = strlen(search->name);
	const char *complaint;

	for (char *const *entry = environment; entry && *entry; entry++) {
		if (text_starts_with(*entry, search->name) && (*entry)[length] == '=') {
			secret_add(&search->secret, *entry + length + 1,
				   strlen(*entry + length + 1));
			break;
		}
	}
	complaint = value_complaint(&search->secret);
	if (!complaint)
		return 0;
	return fault_set(search->fault, FAULT_BAD_CONFIG, "the variable %s %s", shown(search->name),
			 complaint);
}

static int read_source(struct secret_search *search, const struct source *source, const char *path,
		       struct problem *problem)
{
	size_t size;
	char *text = trusted_read(path, source->trust, CREDENTIALS_FILE_LIMIT, &size, problem);
	const char *complaint;
	int result;

	if (!text)
		return errno == ENOENT ? 0 : -1;
	search->secret.line = 0;
	result = source->read(text, size, search->name, &search->secret, problem);
	explicit_bzero(text, size);
	free(text);
	complaint = value_complaint(&search->secret);
	if (result < 0 || !complaint)
		return result;
	problem->line = search->secret.line;
	return problem_set(problem, "%s %s", shown(search->name), complaint);
}

static int report(struct secret_search *search, const struct source *source, const char *path,
		  struct problem *problem)
{
	// In a project, .env may well be a Python environment's directory, or another tool's pipe.
	bool harmless = source->trust == TRUST_NOBODY && problem->line == 0 && problem->cause;
	char *message = problem_take(problem, path);

	if (!message)
		return fault_errno(search->fault, "cannot read %s", shown(path));
	if (harmless) {
		search->passed_over = message;
		return 0;
	}
	fault_set(search->fault, FAULT_BAD_CONFIG, "%s", message);
	free(message);
	return -1;
}

static int search_file(struct secret_search *search, const struct source *source)
{
	struct problem problem = { 0 };
	char *path;
	int result;

	if (!source->folder)
		return 0;
	if (asprintf(&path, "%s/%s", source->folder, source->name) < 0)
		return fault_errno(search->fault, "cannot read %s", source->name);
	result = read_source(search, source, path, &problem);
	if (result < 0)
		result = report(search, source, path, &problem);
	free(problem.cause);
	free(path);
	return result;
}

static char *conclude(const struct secret_search *search, const struct credential_sources *sources)
{
	const char *note = search->passed_over;
	char *value;

	if (search->secret.length == 0) {
		fault_set(
			search->fault, FAULT_NO_CREDENTIALS,
			"%s is not set in the environment, " CREDENTIALS_FILE " or " DOTENV_FILE
			"; ask the user to add it to %s/" CREDENTIALS_FILE "%s%s%s",
			shown(search->name),
			shown(sources->config_folder ? sources->config_folder : "~/.config/belay"),
			note ? " (passed over " : "", note ? note : "", note ? ")" : "");
		return NULL;
	}
	value = strndup(search->secret.bytes, search->secret.length);
	if (!value)
		fault_errno(search->fault, "cannot look up %s", shown(search->name));
	return value;
}

char *credentials_find(const struct credential_sources *sources, const char *name,
		       struct fault *fault)
{
	const struct source files[] = {
		{ sources->config_folder, CREDENTIALS_FILE, TRUST_PRIVATE, secrets_read_yaml },
		{ sources->project_folder, DOTENV_FILE, TRUST_NOBODY, secrets_read_dotenv },
		{ sources->config_folder, DOTENV_FILE, TRUST_WRITERS, secrets_read_dotenv },
	};
	struct secret_search search = { .name = name, .fault = fault };
	int result = search_environment(&search, sources->environment);
	char *value;

	for (size_t i = 0; i < COUNT_OF(files) && result == 0 && search.secret.length == 0; i++)
		result = search_file(&search, &files[i]);
	value = result == 0 ? conclude(&search, sources) : NULL;
	explicit_bzero(&search.secret, sizeof(search.secret));
	free(search.passed_over);
	return value;
}

void credentials_free(char *value)
{
	if (value)
		explicit_bzero(value, strlen(value));
	free(value);
}
