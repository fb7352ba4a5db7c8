// SPDX-License-Identifier: MIT
#include "policy/credentials/profile.h"

#include "backends/trash/keep/environment.h"
#include "common/shown.h"
#include "common/sys.h"
#include "common/text.h"
#include "policy/config/lines.h"
#include "policy/config/trusted.h"
#include "policy/credentials/credentials.h"
#include "policy/credentials/secrets.h"

#include <cJSON.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#define EXPORT_COMMAND "exec aws configure export-credentials --profile \"$0\""
#define OUTPUT_LIMIT (4 * SECRET_LIMIT)
// Long enough for a password manager to ask its user.
#define PROCESS_SECONDS 60
// For keys that come without an expiry.
#define DEFAULT_LIFETIME 600

struct profile {
	const char *name;
	bool in_config; // the file being read heads it [profile NAME]
	bool inside, found;
	bool needs_export; // it assumes a role
	bool logs_in;      // by SSO or `aws login`
	struct profile_keys keys;
	char *process;
};

struct cached {
	struct cached *next;
	char *name, *command;
	struct profile_keys keys;
	time_t renew_at, expires_at;
};

static void clear_keys(struct profile_keys *keys)
{
	credentials_free(keys->access_key);
	credentials_free(keys->secret_key);
	credentials_free(keys->session_token);
	*keys = (struct profile_keys){ 0 };
}

static int set_keys(struct profile_keys *keys, const char *access_key, const char *secret_key,
		    const char *token)
{
	clear_keys(keys);
	keys->access_key = strdup(access_key);
	keys->secret_key = strdup(secret_key);
	if (token && *token)
		keys->session_token = strdup(token);
	if (keys->access_key && keys->secret_key && (keys->session_token || !token || !*token))
		return 0;
	clear_keys(keys);
	return -1;
}

static bool is_heading_of(const struct profile *profile, const struct line *line)
{
	char heading[NAME_MAX + 1];
	const char *name = line->value;
	size_t length = strlen(profile->name);

	if (profile->in_config && strcmp(line->name, "profile") == 0)
		return strcmp(name, profile->name) == 0 ||
		       (*name == '"' && strncmp(name + 1, profile->name, length) == 0 &&
			name[length + 1] == '"');
	snprintf(heading, sizeof(heading), "%s%s%s", line->name, *name ? " " : "", name);
	return strcmp(heading, profile->name) == 0 &&
	       (!profile->in_config || strcmp(heading, "default") == 0);
}

static int read_profile_line(const struct line *line, void *context)
{
	struct profile *profile = context;
	const struct {
		const char *key;
		char **value;
	} fields[] = {
		{ "aws_access_key_id", &profile->keys.access_key },
		{ "aws_secret_access_key", &profile->keys.secret_key },
		{ "aws_session_token", &profile->keys.session_token },
		{ "credential_process", &profile->process },
	};

	if (line->is_heading)
		profile->inside = is_heading_of(profile, line);
	profile->found |= profile->inside;
	if (!profile->inside || line->is_heading || line->garbled || !*line->value)
		return 0;
	profile->needs_export |= strcasecmp(line->name, "role_arn") == 0;
	profile->logs_in |= strncasecmp(line->name, "sso_", strlen("sso_")) == 0 ||
			    strcasecmp(line->name, "login_session") == 0;
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		// The shell needs the quotes around a program's path back.
		const char *quote =
			fields[i].value == &profile->process && line->quoting != QUOTED_NOT ? "\""
											    : "";

		if (strcasecmp(line->name, fields[i].key) != 0)
			continue;
		credentials_free(*fields[i].value);
		if (asprintf(fields[i].value, "%s%s%s", quote, line->value, quote) < 0) {
			*fields[i].value = NULL;
			return -1;
		}
	}
	return 0;
}

static int read_profile_file(struct profile *profile, char *const *environment,
			     const char *variable, const char *name, struct fault *fault)
{
	const char *given = environment_find(environment, variable),
		   *home = environment_find(environment, "HOME");
	struct problem problem = { 0 };
	char path[PATH_MAX], *text, *message;
	size_t size;
	int result = -1;

	if (!given || !*given)
		given = name;
	if (text_starts_with(given, "~/"))
		snprintf(path, sizeof(path), "%s%s", home ? home : "", given + 1);
	else
		snprintf(path, sizeof(path), "%s", given);
	if (strcmp(path, "/dev/null") == 0)
		return 0;
	text = trusted_read(path, TRUST_WRITERS, CREDENTIALS_FILE_LIMIT, &size, &problem);
	profile->inside = false;
	if (text) {
		result = lines_read(text, size, read_profile_line, profile, &problem);
		explicit_bzero(text, size);
		free(text);
	} else if (errno == ENOENT) {
		result = 0;
	}
	message = problem_take(&problem, path);
	if (result < 0)
		fault_set(fault, FAULT_BAD_CONFIG, "%s", message ? message : "out of memory");
	free(message);
	return result;
}

// Returns the pipe from the program's standard output. It leads a process group of its own.
static int spawn_command(const char *command, const char *name, char *const *environment,
			 pid_t *pid)
{
	const char *argv[] = { "sh", "-c", command, name, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t all;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	errno = posix_spawn(pid, "/bin/sh", &actions, &attributes, (char *const *)argv,
			    environment);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	sys_close(ends[1]);
	if (errno == 0)
		return ends[0];
	sys_close(ends[0]);
	return -1;
}

// Reads until the output is whole JSON, since a helper that the program leaves behind may hold the
// pipe open. The gate ignores SIGCHLD, so there is no status to wait for.
static cJSON *run_command(const char *command, const char *name, char *const *environment)
{
	static char output[OUTPUT_LIMIT]; // under the cache's lock
	int64_t deadline = sys_uptime() + PROCESS_SECONDS * NS_PER_SECOND;
	pid_t pid;
	struct pollfd pipe = { spawn_command(command, name, environment, &pid), POLLIN, 0 };
	cJSON *json = NULL;
	size_t length = 0;

	while (pipe.fd >= 0 && !json) {
		int64_t left = (deadline - sys_uptime()) / (NS_PER_SECOND / 1000);
		ssize_t got;

		if (left <= 0 || poll(&pipe, 1, (int)left) == 0) {
			kill(-pid, SIGKILL);
			break;
		}
		got = read(pipe.fd, output + length, sizeof(output) - length);
		if (got <= 0)
			break;
		length += (size_t)got;
		json = cJSON_ParseWithLength(output, length);
	}
	explicit_bzero(output, length);
	sys_close(pipe.fd);
	return json;
}

// An RFC 3339 time, or -1.
static time_t parse_expiry(const char *text)
{
	struct tm time = { 0 };
	const char *rest = strptime(text, "%Y-%m-%d", &time);
	long offset;

	rest = rest && *rest ? strptime(rest + 1, "%H:%M:%S", &time) : NULL;
	if (!rest)
		return -1;
	rest += strspn(rest, ".0123456789");
	if (*rest && !strptime(rest, "%z", &time))
		return -1;
	offset = time.tm_gmtoff;
	return timegm(&time) - offset;
}

static const char *string_of(const cJSON *json, const char *name)
{
	const char *value = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(json, name));

	return value ? value : "";
}

// Returns NULL, or what is wrong with the program's output.
static const char *take_output(struct cached *cached, const cJSON *json)
{
	const char *access_key = string_of(json, "AccessKeyId"),
		   *secret_key = string_of(json, "SecretAccessKey");
	const char *token = string_of(json, "SessionToken"),
		   *expiry = string_of(json, "Expiration");
	time_t now = time(NULL),
	       expires_at = *expiry ? parse_expiry(expiry) : now + DEFAULT_LIFETIME;

	if (!*access_key || !*secret_key)
		return "printed no AccessKeyId and SecretAccessKey within a minute";
	// A line break would start a header of its own.
	if (strpbrk(access_key, "\r\n") || strpbrk(token, "\r\n"))
		return "printed a key with a line break";
	if (expires_at < 0)
		return "printed an Expiration that is not like 2030-01-31T12:00:00Z";
	if (expires_at <= now)
		return "printed keys that have expired";
	if (set_keys(&cached->keys, access_key, secret_key, token) < 0)
		return "printed more than there is memory for";
	cached->renew_at = now + (expires_at - now) / 2;
	cached->expires_at = expires_at;
	return NULL;
}

static struct cached *find_cached(const char *name, const char *command)
{
	static struct cached *all;
	struct cached *cached;

	for (cached = all; cached; cached = cached->next)
		if (strcmp(cached->name, name) == 0 && strcmp(cached->command, command) == 0)
			return cached;
	cached = calloc(1, sizeof(*cached));
	if (!cached)
		return NULL;
	*cached = (struct cached){ all, strdup(name), .command = strdup(command) };
	if (cached->name && cached->command)
		return all = cached;
	free(cached->name);
	free(cached->command);
	free(cached);
	return NULL;
}

// If a renewal fails, the old keys serve until they expire.
static int ask_program(const struct profile *profile, char *const *environment,
		       struct profile_keys *keys, struct fault *fault)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	bool own = profile->process && !profile->needs_export;
	const char *command = own ? profile->process : EXPORT_COMMAND, *complaint = NULL;
	struct cached *cached;
	int result = -1;

	pthread_mutex_lock(&lock);
	cached = find_cached(profile->name, command);
	if (cached && (time(NULL) >= cached->renew_at || !cached->keys.access_key)) {
		cJSON *json = run_command(command, profile->name, environment);

		complaint = take_output(cached, json);
		cJSON_Delete(json);
	}
	if (cached && cached->keys.access_key && (!complaint || time(NULL) < cached->expires_at))
		result = set_keys(keys, cached->keys.access_key, cached->keys.secret_key,
				  cached->keys.session_token);
	pthread_mutex_unlock(&lock);
	if (result == 0)
		return 0;
	if (!complaint)
		return fault_errno(fault, "cannot get the keys of the AWS profile %s",
				   shown(profile->name));
	return fault_set(
		fault, FAULT_NO_CREDENTIALS,
		"for the AWS profile %s, %s %s; ask the user to try it outside the run, and to log in again",
		shown(profile->name),
		own ? "credential_process" : "`aws configure export-credentials`", complaint);
}

static int find_keys(struct profile *profile, char *const *environment, struct profile_keys *keys,
		     struct fault *fault)
{
	bool has_keys;

	// The credentials file comes last, and so wins.
	profile->in_config = true;
	if (read_profile_file(profile, environment, "AWS_CONFIG_FILE", "~/.aws/config", fault) < 0)
		return -1;
	profile->in_config = false;
	if (read_profile_file(profile, environment, "AWS_SHARED_CREDENTIALS_FILE",
			      "~/.aws/credentials", fault) < 0)
		return -1;
	if (!profile->found)
		return fault_set(
			fault, FAULT_NO_CREDENTIALS,
			"there is no AWS profile %s in ~/.aws/config or ~/.aws/credentials; ask the user "
			"to add it with `aws configure --profile`",
			shown(profile->name));
	has_keys = profile->keys.access_key && profile->keys.secret_key;
	if (profile->needs_export || (!has_keys && (profile->process || profile->logs_in)))
		return ask_program(profile, environment, keys, fault);
	// aws would fall back on the role of the machine, which is not what the policy names.
	if (!has_keys)
		return fault_set(
			fault, FAULT_NO_CREDENTIALS,
			"the AWS profile %s has no %s; ask the user to add it with `aws configure --profile`",
			shown(profile->name),
			profile->keys.access_key ? "aws_secret_access_key" : "aws_access_key_id");
	*keys = profile->keys;
	profile->keys = (struct profile_keys){ 0 };
	return 0;
}

int profile_find(const char *name, char *const *environment, struct profile_keys *keys,
		 struct fault *fault)
{
	struct profile profile = { .name = name };
	int result;

	*keys = (struct profile_keys){ 0 };
	result = find_keys(&profile, environment, keys, fault);
	clear_keys(&profile.keys);
	credentials_free(profile.process);
	return result;
}
