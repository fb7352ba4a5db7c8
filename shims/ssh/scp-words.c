// SPDX-License-Identifier: MIT
#include "shims/ssh/scp-words.h"

#include "common/shown.h"
#include "common/text.h"
#include "policy/client/filters.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#define LETTERS "+:2346ABCc:D:dF:fi:J:l:Oo:P:pqRrS:sTtvX:"
#define HARMLESS_LETTERS "2346BCORsTvX"
#define LETTERS_OF_SSH "AcFiJoq"
#define URI_START "scp://"

enum {
	OPTION_DRY_RUN = 256,
	OPTION_EXCLUDE,
};

static int refuse_letter(int letter, struct fault *fault)
{
	const char *reason = "belay makes the connection itself; leave it out";

	if (letter == 'l')
		reason = "the bandwidth cannot be limited; leave it out";
	return fault_set(fault, FAULT_DENIED, "-%c is refused: %s", letter, reason);
}

static int take_option(struct scp_words *words, int letter, struct fault *fault)
{
	switch (letter) {
	case 'h':
		words->options.help = true;
		return 0;
	case 'V':
		words->options.version = true;
		return 0;
	case 'd':
		words->into_directory = true;
		return 0;
	case 'r':
		words->recursive = true;
		return 0;
	case 'p':
		words->preserve = true;
		return 0;
	case OPTION_DRY_RUN:
		words->dry_run = true;
		return 0;
	case OPTION_EXCLUDE:
		if (!words->filters)
			words->filters = cJSON_CreateArray();
		return filters_exclude_anywhere(words->filters, optarg) < 0
			       ? fault_errno(fault, "cannot read the command line")
			       : 0;
	case 'P':
		return invocation_take_option(&words->options, 'p', fault);
	case ':':
		if (optopt == OPTION_EXCLUDE)
			return fault_set(fault, FAULT_USAGE, "--exclude needs a pattern");
		return fault_set(fault, FAULT_USAGE, "-%c needs a value", optopt);
	case '?':
		return fault_set(fault, FAULT_USAGE, "unknown option%s%s; see `scp --help`",
				 optopt ? " -" : "", shown((char[]){ (char)optopt, '\0' }));
	default:
		if (strchr(LETTERS_OF_SSH, letter))
			return invocation_take_option(&words->options, letter, fault);
		return strchr(HARMLESS_LETTERS, letter) ? 0 : refuse_letter(letter, fault);
	}
}

// The colon that ends "[USER@]HOST", where an IPv6 address is in brackets. As in OpenSSH, there is
// none if a slash comes first, or if the word starts with it.
static char *end_of_host(char *word)
{
	bool bracketed = false;

	for (char *at = word; *at && *at != '/'; at++) {
		if (*at == '[' && (at == word || at[-1] == '@'))
			bracketed = true;
		else if (*at == ']')
			bracketed = false;
		else if (*at == ':' && !bracketed)
			return at == word ? NULL : at;
	}
	return NULL;
}

static void take_login(struct scp_place *place, char *login)
{
	char *at = strrchr(login, '@'), *host = at ? at + 1 : login;

	if (at) {
		*at = '\0';
		place->user = login;
	}
	if (*host == '[' && text_ends_with(host, "]"))
		*strrchr(host++, ']') = '\0';
	place->host = host;
}

// scp://[USER@]HOST[:PORT][/PATH]
static int take_uri(struct scp_place *place, struct fault *fault)
{
	char *login = place->storage + strlen(URI_START), *end = strchrnul(login, '/');
	char *path = end + (*end == '/'), *colon, *at;

	*end = '\0';
	at = strrchr(login, '@');
	colon = end_of_host(at ? at + 1 : login);
	if (colon) {
		*colon = '\0';
		place->port = colon + 1;
	}
	take_login(place, login);
	place->path = path;
	if (strchr(place->user, ':'))
		return fault_set(fault, FAULT_USAGE,
				 "a password does not belong here, as belay logs in for you; write "
				 "ALIAS:ROOT/PATH");
	return text_unescape(path)
		       ? 0
		       : fault_set(fault, FAULT_USAGE,
				   "the URI has a stray %%; write ALIAS:ROOT/PATH instead");
}

static int agree(const char **own, const char *option, const char *what, struct fault *fault)
{
	if (**own && *option && strcmp(*own, option) != 0)
		return fault_set(fault, FAULT_USAGE, "two %ss are given; leave both out", what);
	if (!**own)
		*own = option;
	return 0;
}

int scp_place_parse(struct scp_place *place, const char *word, struct fault *fault)
{
	char *colon;

	*place = (struct scp_place){ .user = "", .port = "", .storage = strdup(word) };
	if (!place->storage)
		return fault_errno(fault, "cannot read the command line");
	place->path = place->storage;
	if (text_starts_with(word, URI_START)) {
		if (take_uri(place, fault) < 0)
			return -1;
	} else if ((colon = end_of_host(place->storage))) {
		*colon = '\0';
		place->path = colon + 1;
		take_login(place, place->storage);
	}
	if (place->host ? !*place->host : !*place->path)
		return fault_set(fault, FAULT_USAGE,
				 "an operand has no name; write a local path, or ALIAS:ROOT/PATH");
	return 0;
}

cJSON *scp_place_arguments(const struct scp_place *place)
{
	cJSON *arguments = cJSON_CreateObject();

	cJSON_AddStringToObject(arguments, "host", place->host);
	cJSON_AddStringToObject(arguments, "user", place->user);
	cJSON_AddStringToObject(arguments, "port", place->port);
	cJSON_AddStringToObject(arguments, "path", place->path);
	return arguments;
}

static int take_place(struct scp_place *place, const char *word, const struct invocation *options,
		      struct fault *fault)
{
	if (scp_place_parse(place, word, fault) < 0 ||
	    agree(&place->user, options->user, "user", fault) < 0)
		return -1;
	return agree(&place->port, options->port, "port", fault);
}

static int take_places(struct scp_words *words, int count, char **operands, struct fault *fault)
{
	const struct scp_place *target;

	if (count < 2)
		return fault_set(
			fault, FAULT_USAGE,
			"expected a source and a target, as in `scp FILE ALIAS:ROOT/PATH`");
	words->places = calloc((size_t)count, sizeof(*words->places));
	if (!words->places)
		return fault_errno(fault, "cannot read the command line");
	for (int i = 0; i < count; i++)
		if (take_place(&words->places[words->count++], operands[i], &words->options,
			       fault) < 0)
			return -1;
	words->into_directory |= count > 2;
	target = &words->places[count - 1];
	for (const struct scp_place *source = words->places; source < target; source++)
		if (!source->host && !target->host)
			return fault_set(fault, FAULT_USAGE,
					 "%s and %s are both local; write ALIAS:ROOT/PATH for the "
					 "remote one, or use cp",
					 shown(source->path), shown(target->path));
	return 0;
}

int scp_words_parse(struct scp_words *words, int argc, char **argv, struct fault *fault)
{
	static const struct option long_options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ "dry-run", no_argument, NULL, OPTION_DRY_RUN },
		{ "exclude", required_argument, NULL, OPTION_EXCLUDE },
		{ 0 }
	};
	int letter;

	*words = (struct scp_words){ .options = { .user = "", .port = "" } };
	optind = 0;
	while ((letter = getopt_long(argc, argv, LETTERS, long_options, NULL)) != -1)
		if (take_option(words, letter, fault) < 0)
			return -1;
	if (words->options.help || words->options.version)
		return 0;
	return take_places(words, argc - optind, argv + optind, fault);
}

void scp_words_clear(struct scp_words *words)
{
	for (size_t i = 0; i < words->count; i++)
		free(words->places[i].storage);
	free(words->places);
	cJSON_Delete(words->filters);
}
