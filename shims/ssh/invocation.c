// SPDX-License-Identifier: MIT
#include "shims/ssh/invocation.h"

#include "common/duration.h"
#include "common/shown.h"
#include "common/text.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// All of OpenSSH's, so that none is taken for a host or a command.
#define LETTERS "+:246AaB:b:Cc:D:E:e:F:fGgI:i:J:KkL:l:Mm:NnO:o:P:p:Q:qR:S:sTtVvW:w:XxYy"
#define HARMLESS_LETTERS "246aCekTvxy"

#define BLANKS " \t"

enum {
	OPTION_HELP = 256,
	OPTION_BACKGROUND,
	OPTION_TIMEOUT,
};

static const struct refusal {
	const char *letters;
	const char *keywords; // of -o, each between spaces
	const char *reason;
} refusals[] = {
	{ "t", " RequestTTY ",
	  "there is no remote terminal; leave it out, and use a command that needs none" },
	{ "f", " ForkAfterAuthentication ",
	  "write --background instead, which makes the command a job with a log" },
	{ "LRDWNg", " LocalForward RemoteForward DynamicForward GatewayPorts SessionType ",
	  "ports are not forwarded; run the client on the host, or ask the user to forward the port" },
	{ "AK", " ForwardAgent GSSAPIDelegateCredentials ",
	  "the agent is not forwarded; fetch what is needed here, and copy it over with scp" },
	{ "XY", " ForwardX11 ForwardX11Trusted ",
	  "X11 is not forwarded; have the program write a file, and fetch that with scp" },
	{ "w", " Tunnel TunnelDevice ", "tunnels are not opened; ask the user to set one up" },
	{ "J", " ProxyJump ProxyCommand ",
	  "jump hosts and proxies are not used; name a host of belay.ini directly, or ask the user to add it" },
	{ "iI", " IdentityFile IdentityAgent CertificateFile PKCS11Provider ",
	  "belay logs in with the identity in belay.ini; leave it out" },
	{ "F", " HostName HostKeyAlias ",
	  "hosts and their settings come from belay.ini alone; leave it out" },
	{ "MOS", " ControlMaster ControlPath ControlPersist ",
	  "belay keeps connections open by itself; leave it out" },
	{ "s", "", "subsystems are not started; copy files with scp" },
	{ "", " SetEnv ", "variables are not sent; write NAME=value before the command" },
};

// These have no effect. In particular, none of them touches the pinned fingerprint.
static const char harmless_keywords[] =
	" AddressFamily BatchMode CheckHostIP ClearAllForwardings Compression ConnectionAttempts"
	" ConnectTimeout GlobalKnownHostsFile IdentitiesOnly KbdInteractiveAuthentication LogLevel"
	" NumberOfPasswordPrompts PasswordAuthentication PreferredAuthentications SendEnv"
	" ServerAliveCountMax ServerAliveInterval StrictHostKeyChecking TCPKeepAlive UpdateHostKeys"
	" UserKnownHostsFile ";

static int set_once(const char **field, const char *value, const char *what, struct fault *fault)
{
	if (**field && strcmp(*field, value) != 0)
		return fault_set(fault, FAULT_USAGE, "two %ss are given; leave both out", what);
	*field = value;
	return 0;
}

static bool lists(const char *keywords, const char *keyword)
{
	char spaced[64];

	return snprintf(spaced, sizeof(spaced), " %s ", keyword) < (int)sizeof(spaced) &&
	       strcasestr(keywords, spaced);
}

// "Keyword=value", or "Keyword value".
static int take_setting(struct invocation *invocation, const char *setting, struct fault *fault)
{
	const char *start = setting + strspn(setting, BLANKS),
		   *end = start + strcspn(start, BLANKS "="),
		   *value = end + strspn(end, BLANKS "=");
	bool is_off = strcasecmp(value, "no") == 0 || strcasecmp(value, "none") == 0;
	char keyword[64];

	snprintf(keyword, sizeof(keyword), "%.*s", (int)(end - start), start);
	if (strcasecmp(keyword, "User") == 0)
		return set_once(&invocation->user, value, "user", fault);
	if (strcasecmp(keyword, "Port") == 0)
		return set_once(&invocation->port, value, "port", fault);
	if (lists(harmless_keywords, keyword))
		return 0;
	for (size_t i = 0; i < COUNT_OF(refusals); i++)
		if (lists(refusals[i].keywords, keyword))
			return is_off && !lists(" SessionType HostName ", keyword)
				       ? 0
				       : fault_set(fault, FAULT_DENIED, "-o %s is refused: %s",
						   keyword, refusals[i].reason);
	return fault_set(fault, FAULT_DENIED,
			 "-o %s is refused: the connection is set up by belay.ini; leave it out",
			 shown(keyword));
}

static int refuse_letter(int letter, struct fault *fault)
{
	for (size_t i = 0; i < COUNT_OF(refusals); i++)
		if (strchr(refusals[i].letters, letter))
			return fault_set(fault, FAULT_DENIED, "-%c is refused: %s", letter,
					 refusals[i].reason);
	return fault_set(fault, FAULT_DENIED,
			 "-%c is refused: the connection is set up by belay.ini; leave it out",
			 letter);
}

int invocation_take_option(struct invocation *invocation, int letter, struct fault *fault)
{
	switch (letter) {
	case 'l':
		return set_once(&invocation->user, optarg, "user", fault);
	case 'p':
		return set_once(&invocation->port, optarg, "port", fault);
	case 'o':
		return take_setting(invocation, optarg, fault);
	case 'n':
		invocation->no_input = true;
		return 0;
	case 'q':
		invocation->quiet = true;
		return 0;
	case 'V':
		invocation->version = true;
		return 0;
	case OPTION_HELP:
		invocation->help = true;
		return 0;
	case OPTION_BACKGROUND:
		invocation->background = true;
		return 0;
	case OPTION_TIMEOUT:
		if (duration_parse(optarg, &invocation->timeout) && invocation->timeout > 0 &&
		    invocation->timeout <= INT_MAX)
			return 0;
		return fault_set(fault, FAULT_USAGE,
				 "--timeout takes a time such as 90s, 30m or 8h, not %s",
				 shown(optarg));
	case ':':
		if (optopt == OPTION_TIMEOUT)
			return fault_set(fault, FAULT_USAGE, "--timeout needs a time, such as 8h");
		return fault_set(fault, FAULT_USAGE, "-%c needs a value", optopt);
	case '?':
		return fault_set(fault, FAULT_USAGE, "unknown option%s%s; see `ssh --help`",
				 optopt ? " -" : "", shown((char[]){ (char)optopt, '\0' }));
	default:
		return strchr(HARMLESS_LETTERS, letter) ? 0 : refuse_letter(letter, fault);
	}
}

// Returns the index of the first word past the options, or -1. *ended tells if "--" closed them.
static int take_options(struct invocation *invocation, int argc, char **argv, bool *ended,
			struct fault *fault)
{
	static const struct option words[] = {
		{ "help", no_argument, NULL, OPTION_HELP },
		{ "version", no_argument, NULL, 'V' },
		{ "background", no_argument, NULL, OPTION_BACKGROUND },
		{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
		{ 0 }
	};
	int letter;

	optind = 0;
	while ((letter = getopt_long(argc, argv, LETTERS, words, NULL)) != -1)
		if (invocation_take_option(invocation, letter, fault) < 0)
			return -1;
	*ended = optind > 1 && strcmp(argv[optind - 1], "--") == 0;
	return optind;
}

// Cuts "HOST:MORE" or "[HOST]:MORE" in two, and returns MORE. A bare IPv6 address has none.
static const char *split_host(char **host)
{
	char *bracket = **host == '[' ? strchr(*host, ']') : NULL;
	char *colon = strchr(bracket ? bracket : *host, ':');

	if (bracket && (!bracket[1] || colon == bracket + 1)) {
		*bracket = '\0';
		++*host;
	}
	if (!colon || strchr(colon + 1, ':'))
		return "";
	*colon = '\0';
	return colon + 1;
}

// [USER@]HOST[:ROOT], or ssh://[USER@]HOST[:PORT].
static int take_destination(struct invocation *invocation, const char *word, struct fault *fault)
{
	bool is_url = text_starts_with(word, "ssh://");
	char *host, *at;
	const char *more;

	host = invocation->destination = strdup(is_url ? word + strlen("ssh://") : word);
	if (!host)
		return fault_errno(fault, "cannot read the command line");
	if (is_url && text_ends_with(host, "/"))
		*strrchr(host, '/') = '\0';
	at = strrchr(host, '@');
	if (at) {
		*at = '\0';
		if (strchr(host, ':'))
			return fault_set(
				fault, FAULT_USAGE,
				"a password does not belong here, as belay logs in for you; write ssh ALIAS COMMAND");
		if (set_once(&invocation->user, host, "user", fault) < 0)
			return -1;
		host = at + 1;
	}
	more = split_host(&host);
	invocation->host = host;
	if (!*host)
		return fault_set(fault, FAULT_USAGE,
				 "the host is missing; write ssh ALIAS COMMAND");
	if (!is_url)
		invocation->root = more;
	return is_url && *more ? set_once(&invocation->port, more, "port", fault) : 0;
}

static int take_command(struct invocation *invocation, int count, char **words, struct fault *fault)
{
	struct text text;
	size_t size = 1;

	for (int i = 0; i < count; i++)
		size += strlen(words[i]) + 1;
	invocation->command = malloc(size);
	if (!invocation->command)
		return fault_errno(fault, "cannot read the command line");
	text = text_over(invocation->command, size);
	for (int i = 0; i < count; i++) {
		text_add(&text, i > 0 ? " " : "");
		text_add(&text, words[i]);
	}
	if (text.length == 0)
		return fault_set(
			fault, FAULT_DENIED,
			"an interactive shell is refused; give a command, as in `ssh %s COMMAND`; "
			"`ssh --help` lists those that are allowed",
			shown(invocation->host));
	return 0;
}

int invocation_parse(struct invocation *invocation, int argc, char **argv, struct fault *fault)
{
	int host, command = 1;
	bool ended;

	*invocation = (struct invocation){ .host = "", .root = "", .user = "", .port = "" };
	host = take_options(invocation, argc, argv, &ended, fault);
	if (host < 0 || invocation->help || invocation->version)
		return host < 0 ? -1 : 0;
	if (take_destination(invocation, host < argc ? argv[host] : "", fault) < 0)
		return -1;
	// OpenSSH takes options after the destination too.
	if (!ended &&
	    (command = take_options(invocation, argc - host, argv + host, &ended, fault)) < 0)
		return -1;
	if (invocation->help || invocation->version)
		return 0;
	return take_command(invocation, argc - host - command, argv + host + command, fault);
}

void invocation_clear(struct invocation *invocation)
{
	free(invocation->command);
	free(invocation->destination);
}

cJSON *invocation_arguments(const struct invocation *invocation)
{
	const char *const strings[][2] = {
		{ "host", invocation->host },       { "root", invocation->root },
		{ "user", invocation->user },       { "port", invocation->port },
		{ "command", invocation->command },
	};
	cJSON *arguments = cJSON_CreateObject();

	for (size_t i = 0; i < COUNT_OF(strings); i++)
		if (*strings[i][1])
			cJSON_AddStringToObject(arguments, strings[i][0], strings[i][1]);
	if (invocation->timeout)
		cJSON_AddNumberToObject(arguments, "timeout", (double)invocation->timeout);
	if (invocation->background)
		cJSON_AddTrueToObject(arguments, "background");
	return arguments;
}
