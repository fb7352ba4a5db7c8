// SPDX-License-Identifier: MIT
// A new section says what the user's own ssh would do: its address, login and key come from
// `ssh -G`, and its fingerprints from known_hosts. Nothing here connects.
#include "cli/commands/setup-git.h"

#include "cli/check/edit.h"
#include "cli/output/terminal.h"
#include "common/array.h"
#include "common/capture.h"
#include "common/shown.h"
#include "policy/config/value.h"
#include "policy/rules/commands.h"
#include "policy/rules/hosts.h"
#include "shims/ssh/scp-words.h"

#include <errno.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#define FIELD_SIZE 320
#define OFFER_SIZE 16384

// The lines for one host.
struct offer {
	const struct config_host *host; // NULL if the section is new
	char login[3 * FIELD_SIZE];     // as the remote's URL has it
	char alias[FIELD_SIZE];
	bool lacks_pin;
	char lines[OFFER_SIZE];
};

struct offers {
	const struct config *config;
	struct offer *items;
	size_t count;
	size_t remotes; // that use SSH
};

static PRINTF_LIKE(2) void add_line(struct offer *offer, const char *format, ...)
{
	size_t length = strlen(offer->lines);
	char line[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	if (!strstr(offer->lines, line) && length + strlen(line) < OFFER_SIZE)
		memcpy(offer->lines + length, line, strlen(line) + 1);
}

// Finds the next line "KEY VALUE" in *settings, and moves past it.
static bool next_setting(const char **settings, const char *key, char value[FIELD_SIZE])
{
	while (*settings && **settings) {
		const char *line = *settings, *end = strchrnul(line, '\n');

		*settings = end + (*end == '\n');
		if (text_starts_with(line, key)) {
			snprintf(value, FIELD_SIZE, "%.*s",
				 (int)(end - line - (ptrdiff_t)strlen(key)), line + strlen(key));
			return true;
		}
	}
	return false;
}

static void get_setting(const char *settings, const char *key, const char *usual,
			char value[FIELD_SIZE])
{
	if (!next_setting(&settings, key, value))
		snprintf(value, FIELD_SIZE, "%s", usual);
}

static const char *expand_home(const char *name, char path[PATH_MAX])
{
	bool in_home = text_starts_with(name, "~/") && context_home();

	snprintf(path, PATH_MAX, "%s%s", in_home ? context_home() : "", name + in_home);
	return path;
}

static char *ask_ssh(const struct scp_place *place)
{
	char path[PATH_MAX];
	const char *argv[] = { "ssh", "-G", "-F", expand_home("~/.ssh/config", path),
			       NULL,  NULL, NULL, NULL,
			       NULL,  NULL, NULL };
	size_t count = 4;

	if (access(path, R_OK) < 0)
		argv[3] = "/dev/null";
	if (*place->user) {
		argv[count++] = "-l";
		argv[count++] = place->user;
	}
	if (*place->port) {
		argv[count++] = "-p";
		argv[count++] = place->port;
	}
	argv[count++] = "--";
	argv[count] = place->host;
	return capture_output(argv);
}

// A key that needs a passphrase is most likely in the agent.
static void add_identity(struct offer *offer, const char *settings)
{
	char name[FIELD_SIZE], path[PATH_MAX];

	while (next_setting(&settings, "identityfile ", name)) {
		char *public_key = capture_output((const char *[]){
			"ssh-keygen", "-y", "-P", "", "-f", expand_home(name, path), NULL });

		if (public_key) {
			free(public_key);
			add_line(offer, "key_file = %s\n", name);
			return;
		}
	}
	add_line(offer, "agent = yes\n");
}

// A line of ssh-keygen's is "HOST TYPE FINGERPRINT". A comment before it tells if the key is
// revoked, or an authority's.
static void add_fingerprints(struct offer *offer, const char *address, const char *port)
{
	char name[2 * FIELD_SIZE + 4], path[PATH_MAX], *found, *rest;
	bool is_marked = false;

	if (strcmp(port, "22") == 0)
		snprintf(name, sizeof(name), "%s", address);
	else
		snprintf(name, sizeof(name), "[%s]:%s", address, port);
	rest = found =
		capture_output((const char *[]){ "ssh-keygen", "-l", "-F", name, "-f",
						 expand_home("~/.ssh/known_hosts", path), NULL });
	offer->lacks_pin = true;
	for (char *line; (line = strsep(&rest, "\n"));) {
		const char *fingerprint = strstr(line, " SHA256:");

		if (*line == '#') {
			is_marked = strstr(line, " REVOKED") || strstr(line, " CA");
		} else if (fingerprint && !is_marked) {
			add_line(offer, "fingerprint = %.*s\n", (int)strcspn(fingerprint + 1, " "),
				 fingerprint + 1);
			offer->lacks_pin = false;
		}
	}
	free(found);
}

static bool is_taken(const struct offers *offers, const char *alias)
{
	for (size_t i = 0; i < offers->config->host_count; i++)
		if (strcasecmp(offers->config->hosts[i].name, alias) == 0)
			return true;
	for (size_t i = 0; i < offers->count; i++)
		if (strcasecmp(offers->items[i].alias, alias) == 0)
			return true;
	return false;
}

// git names the host as the URL does, so that is the best alias. Under another, the section is
// found by its address, user and port.
static void choose_alias(const struct offers *offers, struct offer *offer, const char *name)
{
	const char *base = value_is_name(name) && *name != '-' ? name : "git";
	char alias[FIELD_SIZE];

	snprintf(alias, sizeof(alias), "%s", base);
	for (unsigned number = 2; is_taken(offers, alias); number++)
		snprintf(alias, sizeof(alias), "%.255s-%u", base, number);
	memcpy(offer->alias, alias, sizeof(alias));
}

static void begin_section(const struct offers *offers, struct offer *offer,
			  const struct scp_place *place)
{
	char *settings = ask_ssh(place), address[FIELD_SIZE], user[FIELD_SIZE], port[FIELD_SIZE];
	const struct passwd *account = getpwuid(getuid());
	bool is_ipv6;

	get_setting(settings, "hostname ", place->host, address);
	get_setting(settings, "user ", *place->user || !account ? place->user : account->pw_name,
		    user);
	get_setting(settings, "port ", *place->port ? place->port : "22", port);
	is_ipv6 = strchr(address, ':');
	choose_alias(offers, offer, place->host);
	add_line(offer, "\n[ssh %s]\n", offer->alias);
	add_line(offer, "host = %s%s%s\n", is_ipv6 ? "[" : "", address, is_ipv6 ? "]" : "");
	if (strcmp(port, "22") != 0)
		add_line(offer, "port = %s\n", port);
	add_line(offer, "user = %s\n", user);
	add_identity(offer, settings);
	add_fingerprints(offer, address, port);
	free(settings);
}

static struct offer *find_offer(struct offers *offers, const struct scp_place *place)
{
	struct fault ignored;
	const struct config_host *host = hosts_find_unpinned(offers->config, place->host,
							     place->user, place->port, &ignored);
	char login[3 * FIELD_SIZE];
	struct offer *offer;

	snprintf(login, sizeof(login), "%s@%s:%s", place->user, place->host, place->port);
	for (size_t i = 0; i < offers->count; i++)
		if (host ? offers->items[i].host == host
			 : strcmp(offers->items[i].login, login) == 0)
			return &offers->items[i];
	if (!(offer = ARRAY_PUSH(offers->items, offers->count)))
		return NULL;
	offer->host = host;
	memcpy(offer->login, login, sizeof(login));
	if (host) {
		snprintf(offer->alias, sizeof(offer->alias), "%s", host->name);
		offer->lacks_pin = host->fingerprints.count == 0;
	} else {
		begin_section(offers, offer, place);
	}
	return offer;
}

static int add_rule(const struct offers *offers, struct offer *offer, const char *key,
		    const char *service, const char *path)
{
	char *words[] = { (char *)service, (char *)path }, *rule;
	struct shell_command command = { .words = { words, COUNT_OF(words) } };
	const struct shell_line line = { &command, 1, .expanded = true };
	struct ruling ruling;
	struct fault ignored;

	// The line of a refusal is the section's, unless the user has denied the command.
	if (offer->host &&
	    (commands_judge(offers->config, offer->host, &line, &ruling, &ignored) == 0 ||
	     ruling.line != offer->host->line))
		return 0;
	if (!(rule = shell_join(&command, 1, SHELL_TO_SHOW)))
		return -1;
	add_line(offer, "%s = %s\n", key, rule);
	free(rule);
	return 0;
}

// See "GIT URLS" in git-fetch(1). scp reads both forms as git does, but for the scheme and the
// path's first slash.
static int add_remote(struct offers *offers, const char *url, bool is_push)
{
	const char *rest = strstr(url, "://");
	bool is_ssh = text_starts_with(url, "ssh://") || text_starts_with(url, "git+ssh://") ||
		      text_starts_with(url, "ssh+git://");
	char word[PATH_MAX], path[PATH_MAX];
	struct scp_place place = { 0 };
	struct fault ignored;
	struct offer *offer;
	int result = 0;

	snprintf(word, sizeof(word), "%s%s", rest ? "scp" : "", rest ? rest : url);
	// What needs escapes to be shown could be no part of a policy.
	if ((is_ssh || !rest) && scp_place_parse(&place, word, &ignored) == 0 && place.host &&
	    *place.path != ':' && strcmp(shown(word), word) == 0) {
		snprintf(path, sizeof(path), "%s%s", rest && *place.path != '~' ? "/" : "",
			 place.path);
		offers->remotes++;
		if (!(offer = find_offer(offers, &place)))
			result = -1;
		else if (is_push)
			result = add_rule(offers, offer, "allow", "git-receive-pack", path);
		else
			result = add_rule(offers, offer, "auto", "git-upload-pack", path);
	}
	free(place.storage);
	return result;
}

// Each line is "NAME\tURL (fetch)" or "NAME\tURL (push)".
static int add_remotes(struct offers *offers, char *listing)
{
	for (char *line; (line = strsep(&listing, "\n"));) {
		char *url = strchr(line, '\t'), *push = strstr(line, " (push)"),
		     *end = push ? push : strstr(line, " (fetch)");

		if (!url || !end)
			continue;
		*end = '\0';
		if (add_remote(offers, url + 1, push != NULL) < 0)
			return -1;
	}
	return 0;
}

static size_t place_of(const struct offer *offer)
{
	return offer->host ? offer->host->line : POLICY_END;
}

// So that no insertion moves the place of the next.
static int last_first(const void *a, const void *b)
{
	return (place_of(a) < place_of(b)) - (place_of(a) > place_of(b));
}

static enum status apply(const struct context *context, const struct options *options,
			 struct offers *offers)
{
	const char *path = offers->config->path;
	enum status status = STATUS_DONE;

	if (context->inside_run || !path ||
	    (!options->given[OPTION_YES] && !isatty(STDIN_FILENO))) {
		fprintf(stderr,
			"Nothing was changed. To add these lines, the user can run `%sbelay setup git --yes` outside a run.\n",
			path ? "" : "belay setup policy && ");
		return context->inside_run && options->given[OPTION_YES] ? STATUS_REFUSED
									 : STATUS_DONE;
	}
	status = terminal_confirm(options, "setup", "Add these lines to the policy?");
	qsort(offers->items, offers->count, sizeof(*offers->items), last_first);
	for (size_t i = 0; i < offers->count && status == STATUS_DONE; i++)
		if (*offers->items[i].lines)
			status = policy_insert(path, place_of(&offers->items[i]),
					       offers->items[i].lines);
	if (status == STATUS_DONE)
		fprintf(stderr, "Added to %s. A run hides a new key from its next start.\n",
			shown(path));
	return status;
}

static enum status present(const struct context *context, const struct options *options,
			   struct offers *offers)
{
	enum status status = STATUS_DONE;
	bool has_lines = false;

	for (size_t i = 0; i < offers->count; i++) {
		const struct offer *offer = &offers->items[i];

		if (offer->host && *offer->lines)
			printf("\n# In [ssh %s]:\n", offer->alias);
		fputs(offer->lines, stdout);
		has_lines |= *offer->lines != '\0';
	}
	fflush(stdout);
	if (has_lines)
		status = apply(context, options, offers);
	else
		puts(offers->remotes ? "The policy has rules for this repository's remotes already."
				     : "No remote of this repository uses SSH.");
	for (size_t i = 0; i < offers->count && status == STATUS_DONE; i++)
		if (offers->items[i].lacks_pin)
			fprintf(stderr, "Then pin the host's key: belay check --scan %s --pin\n",
				offers->items[i].alias);
	return status;
}

enum status setup_git(const struct context *context, const struct options *options)
{
	const char *problem =
		context->config_error ? context->config_error : context->config->remote_error;
	struct offers offers = { .config = context->config };
	enum status status;
	char *listing;

	if (problem)
		return report(FAULT_BAD_CONFIG, "%s", problem);
	if (!(listing = capture_output((const char *[]){ "git", "remote", "-v", NULL })))
		return report(FAULT_NOT_FOUND,
			      "`git remote -v` fails here; run this inside a git repository");
	if (add_remotes(&offers, listing) < 0)
		status = report_errno(errno, "cannot go through the remotes");
	else
		status = present(context, options, &offers);
	free(offers.items);
	free(listing);
	return status;
}
