// SPDX-License-Identifier: MIT
#include "shims/remote/words.h"

#include "common/resolve.h"
#include "common/shown.h"
#include "common/text.h"
#include "policy/client/filters.h"

#include <getopt.h>
#include <stdlib.h>

// The classic ftp client's, which change nothing in a script.
#define CLASSIC_SWITCHES "inVvg"

// Clear of the letters that getopt returns.
enum {
	ALL = 256,
	BACKGROUND,
	CONTENT_TYPE,
	DELETE,
	DRY_RUN,
	EXCLUDE,
	IGNORED,
	INCLUDE,
	JSON,
	MAX_ENTRIES,
	OVERWRITE,
	TOKEN,
	VERSION
};

static const struct option options[] = {
	{ "all", no_argument, NULL, ALL },
	{ "background", no_argument, NULL, BACKGROUND },
	{ "content-type", required_argument, NULL, CONTENT_TYPE },
	{ "delete", no_argument, NULL, DELETE },
	{ "dry-run", no_argument, NULL, DRY_RUN },
	{ "dryrun", no_argument, NULL, DRY_RUN },
	{ "exclude", required_argument, NULL, EXCLUDE },
	{ "help", no_argument, NULL, 'h' },
	{ "human-readable", no_argument, NULL, IGNORED },
	{ "include", required_argument, NULL, INCLUDE },
	{ "json", no_argument, NULL, JSON },
	{ "max-entries", required_argument, NULL, MAX_ENTRIES },
	{ "no-progress", no_argument, NULL, IGNORED },
	{ "only-show-errors", no_argument, NULL, 'q' },
	{ "overwrite", no_argument, NULL, OVERWRITE },
	{ "quiet", no_argument, NULL, 'q' },
	{ "recursive", no_argument, NULL, 'r' },
	{ "token", required_argument, NULL, TOKEN },
	{ "version", no_argument, NULL, VERSION },
	{ 0 },
};

static const struct verb {
	const char *word;
	const char *operands;
	size_t least, most;
} verbs[] = {
	{ "ls", "[URL]", 0, 1 },
	{ "stat", "URL...", 1, SIZE_MAX },
	{ "mkdir", "URL...", 1, SIZE_MAX },
	{ "rm", "URL...", 1, SIZE_MAX },
	{ "mv", "URL... URL", 2, SIZE_MAX },
	{ "cp", "SOURCE... DESTINATION", 2, SIZE_MAX },
	{ "sync", "SOURCE DESTINATION", 2, 2 },
};

// Only the option's name is repeated: its value may be a key.
static int refuse_option(const struct words *words, int found, const char *word,
			 struct fault *fault)
{
	char name[64];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(word, "="), word);
	if (found == ':')
		return fault_set(fault, FAULT_USAGE, "%s needs a value", shown(name));
	if (optopt > 0 && optopt < ALL)
		snprintf(name, sizeof(name), "-%c", optopt);
	return fault_set(
		fault, FAULT_USAGE,
		"there is no option %s, and servers and keys come from belay.ini alone; see `%s --help`",
		shown(name), words->scheme);
}

static int add_filter(struct words *words, bool include, struct fault *fault)
{
	if (!*optarg)
		return fault_set(fault, FAULT_USAGE, "a pattern is empty; is a variable not set?");
	// It would match nothing, and a delete would take what was meant to be spared.
	if (*optarg == '/' || resolve_is_url(optarg))
		return fault_set(
			fault, FAULT_USAGE,
			"a pattern is relative to the source directory, so %s matches nothing; leave out the directory",
			shown(optarg));
	if (!words->filters)
		words->filters = cJSON_CreateArray();
	return filters_add(words->filters, include, optarg) < 0
		       ? fault_errno(fault, "cannot read the options")
		       : 0;
}

static bool is_verb(const struct words *words, const char *verb)
{
	return strcmp(words->verb, verb) == 0;
}

static int check_options(const struct words *words, struct fault *fault)
{
	bool syncs = is_verb(words, "sync"),
	     walks = is_verb(words, "cp") || is_verb(words, "mv") || is_verb(words, "rm");

	if (words->delete_extras && !syncs)
		return fault_set(fault, FAULT_USAGE, "--delete is only for sync");
	if (words->filters && !syncs && !(walks && words->recursive))
		return fault_set(
			fault, FAULT_USAGE,
			"--exclude and --include are for sync, and for cp, mv and rm with --recursive");
	return 0;
}

static int take_option(struct words *words, int found, struct fault *fault)
{
	words->all |= found == ALL;
	words->background |= found == BACKGROUND;
	words->delete_extras |= found == DELETE;
	words->dry_run |= found == DRY_RUN;
	words->help |= found == 'h';
	words->json |= found == JSON;
	words->overwrite |= found == OVERWRITE;
	words->quiet |= found == 'q';
	words->recursive |= found == 'r' || found == 'R';
	words->version |= found == VERSION;
	if (found < ALL && strchr(CLASSIC_SWITCHES, found))
		words->classic_switch = found;
	if ((found == EXCLUDE || found == INCLUDE) &&
	    add_filter(words, found == INCLUDE, fault) < 0)
		return -1;
	if (found == TOKEN)
		words->token = optarg;
	if (found == CONTENT_TYPE)
		words->content_type = optarg;
	if (found == MAX_ENTRIES &&
	    (!text_to_number(optarg, 10, &words->max_entries) || words->max_entries == 0))
		return fault_set(fault, FAULT_USAGE, "--max-entries takes a number from 1 to %d",
				 STORAGE_MOST_ENTRIES);
	if (words->max_entries > STORAGE_MOST_ENTRIES)
		words->max_entries = STORAGE_MOST_ENTRIES;
	return 0;
}

int words_parse(struct words *words, const char *scheme, int argc, char **argv, struct fault *fault)
{
	// -p is mkdir's, and the classic client's: it is how both work anyway.
	const char *letters = strcmp(scheme, "ftp") == 0 ? ":hqrRp" CLASSIC_SWITCHES : ":hqrRp";
	int found;

	*words = (struct words){ .scheme = scheme };
	optind = 0;
	while ((found = getopt_long(argc, argv, letters, options, NULL)) != -1) {
		if (found == '?' || found == ':')
			return refuse_option(words, found, argv[optind - 1], fault);
		if (take_option(words, found, fault) < 0)
			return -1;
	}
	words->operands = argv + optind;
	words->operand_count = (size_t)(argc - optind);
	words->help |= words->operand_count > 0 && strcmp(*words->operands, "help") == 0;
	for (size_t i = 0; i < COUNT_OF(verbs) && words->operand_count > 0 && !words->help; i++) {
		if (strcmp(*words->operands, verbs[i].word) != 0)
			continue;
		words->verb = *words->operands++;
		words->operand_count--;
		if (words->operand_count < verbs[i].least || words->operand_count > verbs[i].most)
			return fault_set(fault, FAULT_USAGE, "expected `%s %s %s`", scheme,
					 verbs[i].word, verbs[i].operands);
		// To rm or cp, -i and -n would mean care that is not taken.
		if (words->classic_switch)
			return fault_set(fault, FAULT_USAGE, "%s takes no -%c; see `%s --help`",
					 words->verb, words->classic_switch, scheme);
		return check_options(words, fault);
	}
	return 0;
}

static bool has_destination(const struct words *words)
{
	return is_verb(words, "cp") || is_verb(words, "mv") || is_verb(words, "sync");
}

size_t words_order_count(const struct words *words)
{
	return words->operand_count ? words->operand_count - has_destination(words) : 1;
}

static void add_flag(cJSON *arguments, const char *name, bool set)
{
	if (set)
		cJSON_AddTrueToObject(arguments, name);
}

static void set_action(struct order *order, enum action action)
{
	static const char *const operations[ACTION_COUNT] = {
		[ACTION_LIST] = "webfile_list",         [ACTION_STAT] = "webfile_stat",
		[ACTION_MKDIR] = "webfile_mkdir",       [ACTION_DELETE] = "webfile_delete",
		[ACTION_MOVE] = "webfile_move",         [ACTION_COPY] = "webfile_copy",
		[ACTION_DOWNLOAD] = "webfile_download", [ACTION_UPLOAD] = "webfile_upload",
	};

	order->action = action;
	order->operation = operations[action];
}

// Several sources go into a directory, never one over the other.
static void add_target(const struct words *words, const char *key, const char *target,
		       struct order *order)
{
	bool as_directory = words_order_count(words) > 1 && strcmp(target, "-") != 0 &&
			    !text_ends_with(target, "/");
	char *path;

	if (asprintf(&path, "%s%s", target, as_directory ? "/" : "") < 0)
		return;
	cJSON_AddStringToObject(order->arguments, key, path);
	free(path);
}

static int order_transfer(const struct words *words, const char *source, const char *target,
			  struct order *order, struct fault *fault)
{
	bool from_url = resolve_is_url(source), to_url = resolve_is_url(target);
	bool remote = from_url && to_url;

	if (!*source || !*target)
		return fault_set(fault, FAULT_USAGE, "a path is empty; is a variable not set?");
	if (words->content_type && from_url)
		return fault_set(
			fault, FAULT_USAGE,
			"--content-type is for uploads; a copy keeps the type that it has");
	if (!from_url && !to_url)
		return fault_set(fault, FAULT_USAGE,
				 "neither path is remote; write one as %s://NAME/PATH",
				 words->scheme);
	if (!remote && is_verb(words, "mv"))
		return fault_set(fault, FAULT_USAGE,
				 "mv works between remote paths; use cp, and then rm");
	if (words->background && (strcmp(source, "-") == 0 || strcmp(target, "-") == 0))
		return fault_set(fault, FAULT_USAGE,
				 "a pipe cannot go to the background; name a file");
	if (words->json && strcmp(target, "-") == 0)
		return fault_set(fault, FAULT_USAGE,
				 "standard output cannot carry both the file and --json");
	set_action(order, !remote                ? from_url ? ACTION_DOWNLOAD : ACTION_UPLOAD
			  : is_verb(words, "mv") ? ACTION_MOVE
						 : ACTION_COPY);
	cJSON_AddStringToObject(order->arguments,
				remote     ? "source"
				: from_url ? "url"
					   : "local_path",
				source);
	add_target(words, remote ? "destination" : to_url ? "url" : "local_path", target, order);
	add_flag(order->arguments, "overwrite", words->overwrite);
	add_flag(order->arguments, "sync", is_verb(words, "sync"));
	add_flag(order->arguments, "delete", words->delete_extras);
	if (words->content_type)
		cJSON_AddStringToObject(order->arguments, "content_type", words->content_type);
	return 0;
}

static void order_on_url(const struct words *words, const char *word, struct order *order)
{
	char *url;

	set_action(order, is_verb(words, "ls")     ? ACTION_LIST
			  : is_verb(words, "stat") ? ACTION_STAT
			  : is_verb(words, "rm")   ? ACTION_DELETE
						   : ACTION_MKDIR);
	if (word && asprintf(&url, "%s%s%s", resolve_is_url(word) ? "" : words->scheme,
			     resolve_is_url(word) ? "" : "://", word) >= 0) {
		cJSON_AddStringToObject(order->arguments, "url", url);
		free(url);
	}
	if (order->action != ACTION_LIST)
		return;
	add_flag(order->arguments, "all", words->all);
	if (words->token)
		cJSON_AddStringToObject(order->arguments, "token", words->token);
	if (words->max_entries || words->all)
		cJSON_AddNumberToObject(order->arguments, "max_entries",
					words->max_entries ? (double)words->max_entries
							   : STORAGE_MOST_ENTRIES);
}

int words_order(const struct words *words, size_t index, struct order *order, struct fault *fault)
{
	*order = (struct order){ .arguments = cJSON_CreateObject() };
	if (!has_destination(words))
		order_on_url(words, words->operands[index], order);
	else if (order_transfer(words, words->operands[index],
				words->operands[words->operand_count - 1], order, fault) < 0)
		return -1;
	if (words->filters)
		cJSON_AddItemToObject(order->arguments, "filters",
				      cJSON_Duplicate(words->filters, true));
	add_flag(order->arguments, "recursive",
		 words->recursive && order->action != ACTION_STAT && order->action != ACTION_MKDIR);
	add_flag(order->arguments, "dry_run",
		 words->dry_run && order->action != ACTION_STAT && order->action != ACTION_LIST);
	return 0;
}
