// SPDX-License-Identifier: MIT
#include "policy/rules/commands.h"

#include "common/path.h"
#include "common/shown.h"
#include "common/text.h"
#include "policy/rules/hosts.h"
#include "policy/rules/match.h"
#include "policy/rules/variables.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static void list_kind(struct text *list, const struct config_commands *rules, const char *program)
{
	for (const struct config_command *rule = rules->items;
	     rule && rule < rules->items + rules->count; rule++) {
		if (program &&
		    (rule->words.count == 0 || !match_word(rule->words.items[0], program)))
			continue;
		text_add_item(list, "`");
		text_add(list, shown(rule->text));
		text_add_char(list, '`');
	}
}

// Adds the rules that permit one program, or all of them.
static void list_rules(struct text *list, const struct config_host *host, const char *program)
{
	list_kind(list, &host->automatic, program);
	list_kind(list, &host->allow, program);
}

// Sets *length to the number of words that name the service.
static enum git_service git_service(const struct config_list *words, size_t *length)
{
	const char *name = path_name(words->items[0]);

	*length = strcmp(name, "git") == 0 && words->count > 1 ? 2 : 1;
	if (*length == 2)
		name = words->items[1];
	else if (text_starts_with(name, "git-"))
		name += strlen("git-");
	else
		return GIT_NONE;
	if (strcmp(name, "receive-pack") == 0)
		return GIT_PUSH;
	return strcmp(name, "upload-pack") == 0 || strcmp(name, "upload-archive") == 0 ? GIT_FETCH
										       : GIT_NONE;
}

enum git_service commands_git_service(const struct shell_line *line)
{
	const struct shell_command *command = line->commands;
	size_t length;
	enum git_service service = git_service(&command->words, &length);

	if (line->count > 1 || command->words.count != length + 1 ||
	    *command->words.items[length] == '-' || command->variables.count > 0 ||
	    command->drops_input || command->drops_output || command->errors != ERRORS_APART)
		return GIT_NONE;
	return service;
}

// Whether any of the words could start git's receiving side, as in `env A=b git -C x receive-pack`.
static bool may_receive_push(const struct config_list *words)
{
	for (size_t i = 0; i < words->count; i++)
		if (strcmp(words->items[i], "receive-pack") == 0 ||
		    strcmp(path_name(words->items[i]), "git-receive-pack") == 0)
			return true;
	return false;
}

// One command, and what is needed to judge it.
struct subject {
	const struct config *config;
	const struct config_host *host;
	const struct shell_command *command;
	struct fault *fault;
};

// "FILE:LINE: `COMMAND` is refused on HOST", and the rest of the sentence.
static PRINTF_LIKE(3) int refuse(const struct subject *subject, size_t line, const char *format,
				 ...)
{
	char *joined = shell_join(subject->command, 1, SHELL_TO_SHOW), start[FAULT_LIST_SIZE],
	     *rest;
	struct text words = TEXT_OVER(start);
	va_list arguments;

	text_add(&words, joined ? joined : "");
	va_start(arguments, format);
	if (vasprintf(&rest, format, arguments) < 0)
		rest = NULL;
	va_end(arguments);
	fault_set(subject->fault, FAULT_DENIED, "%s:%zu: `%s` is refused on %s%s",
		  shown(subject->config->path), line, text_elided(&words), subject->host->name,
		  rest ? rest : "");
	free(joined);
	free(rest);
	return -1;
}

// What to do in place of a program that only starts another, or NULL.
static const char *wrapper_advice(const char *program)
{
	static const char *const background =
		"send the command without it, by `ssh --background` (for ssh_exec, background: true)";
	static const char *const plain = "send the command that it would run, without it";
	const struct {
		const char *program, *advice;
	} wrappers[] = {
		{ "nohup", background },
		{ "screen", background },
		{ "setsid", background },
		{ "tmux", background },
		{ "tee",
		  "leave it out, and pipe to it on this side, as in `ssh HOST COMMAND | tee FILE`" },
		{ "timeout",
		  "send the command without it, by `ssh --timeout TIME` (for ssh_exec, timeout)" },
		{ "bash", plain },
		{ "sh", plain },
		{ "time", plain },
	};

	for (size_t i = 0; i < COUNT_OF(wrappers); i++)
		if (strcmp(program, wrappers[i].program) == 0)
			return wrappers[i].advice;
	return NULL;
}

static int refuse_unmatched(const struct subject *subject, const struct config_list *words)
{
	const struct config_host *host = subject->host;
	const char *advice = wrapper_advice(words->items[0]);
	char buffer[FAULT_LIST_SIZE];
	struct text list = TEXT_OVER(buffer);
	size_t length;

	if (git_service(words, &length) != GIT_NONE)
		return refuse(
			subject, host->line,
			", as no rule allows it; the user can run `belay setup git` in this repository to add a rule");
	if (subject->command->follows_unsure_cd)
		return refuse(
			subject, host->line,
			", as it could lead out of the root if an earlier cd failed; join the commands from that one on with &&");
	if (strcmp(words->items[0], "cd") == 0 &&
	    hosts_list_roots(subject->config, host, &list) > 0)
		return refuse(
			subject, host->line,
			", as it leads to no directory in a root; start in one of %s, as in `ssh %s:ROOT COMMAND`",
			text_elided_list(&list), host->name);
	list_rules(&list, host, words->items[0]);
	if (list.length == 0 && advice)
		return refuse(subject, host->line,
			      ", as no rule allows %s; %s, or ask the user to add a rule",
			      words->items[0], advice);
	if (list.length == 0)
		list_rules(&list, host, NULL);
	return refuse(
		subject, host->line, ", as no rule allows it; %s%s%sask the user to add a rule",
		list.length ? "use " : "", text_elided_list(&list), list.length ? ", or " : "");
}

static int check_variables(const struct subject *subject, char *const *variables, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		char name[64];

		snprintf(name, sizeof(name), "%.*s", (int)strcspn(variables[i], "="), variables[i]);
		if (variable_loads_code(variables[i]))
			return refuse(subject, subject->host->line,
				      ", as %s can make a program load other code; leave it out",
				      shown(name));
		if (!variable_is_allowed(subject->host, variables[i]))
			return refuse(
				subject, subject->host->line,
				", as %s may not be set; ask the user to add `env = %s` to [ssh %s], or leave it out",
				shown(name), shown(name), subject->host->name);
	}
	return 0;
}

// How many NAME=value follow the program, if that is `program`.
static size_t count_assignments(const struct config_list *words, const char *program)
{
	size_t count = 0;

	while (strcmp(words->items[0], program) == 0 && count + 1 < words->count &&
	       *words->items[count + 1] != '-' && strchr(words->items[count + 1], '='))
		count++;
	return count;
}

static bool find_permission(const struct config_host *host, const struct config_list *words,
			    struct ruling *ruling)
{
	const struct config_command *rule = match_permission(&host->automatic, words);

	ruling->automatic = rule != NULL;
	if (!rule)
		rule = match_permission(&host->allow, words);
	if (rule)
		ruling->line = rule->line;
	return rule != NULL;
}

static bool has_rule_for(const struct config_commands *rules, const char *program)
{
	for (size_t i = 0; i < rules->count; i++)
		if (rules->items[i].words.count == 0 ||
		    match_word(rules->items[i].words.items[0], program))
			return true;
	return false;
}

// Before expansion, only a program that no rule names is sure to be refused.
static bool may_be_permitted(const struct subject *subject, const char *program)
{
	return shell_is_cd(subject->command) || *program == '~' ||
	       has_rule_for(&subject->host->automatic, program) ||
	       has_rule_for(&subject->host->allow, program);
}

static bool is_provisional(const struct config *config, const struct config_host *host,
			   const struct shell_command *command)
{
	return shell_has_patterns(command) ||
	       (shell_is_cd(command) && hosts_list_roots(config, host, NULL) > 0);
}

// `env NAME=value COMMAND` and `export NAME=value` are read as NAME=value is, unless a rule
// permits them as they stand.
static int judge_one(const struct subject *subject, bool provisional, struct ruling *ruling)
{
	const struct config_host *host = subject->host;
	const struct shell_command *command = subject->command;
	const struct config_list *words = &command->words;
	size_t set = count_assignments(words, "env"), exported = count_assignments(words, "export");
	size_t skipped = set > 0 && set + 1 < words->count ? set + 1 : 0;
	const struct config_list inner = { words->items + skipped, words->count - skipped };
	const struct config_command *denial = match_denial(&host->deny, words);

	if (!denial && skipped > 0)
		denial = match_denial(&host->deny, &inner);
	*ruling = (struct ruling){ .line = denial ? denial->line : host->line };
	if (denial)
		return refuse(subject, denial->line,
			      " by `deny = %s`; only the user can change that",
			      shown(denial->text));
	if (inner.count > 1 && strcmp(path_name(inner.items[0]), "rsync") == 0 &&
	    strcmp(inner.items[1], "--server") == 0)
		return refuse(
			subject, host->line,
			", as nothing that rsync replaces or deletes would be kept; use `scp -r`");
	if (check_variables(subject, command->variables.items, command->variables.count) < 0)
		return -1;
	ruling->automatic = true;
	if (command->enters_root || (provisional && (may_be_permitted(subject, words->items[0]) ||
						     may_be_permitted(subject, inner.items[0]))))
		return 0;
	if (find_permission(host, words, ruling))
		return 0;
	if (exported > 0 && exported + 1 == words->count) {
		ruling->automatic = true;
		return check_variables(subject, words->items + 1, exported);
	}
	if (skipped > 0 && check_variables(subject, words->items + 1, set) < 0)
		return -1;
	if (skipped > 0 && find_permission(host, &inner, ruling))
		return 0;
	return refuse_unmatched(subject, &inner);
}

int commands_judge(const struct config *config, const struct config_host *host,
		   const struct shell_line *line, struct ruling *ruling, struct fault *fault)
{
	for (size_t i = 0; i < line->count; i++) {
		const struct subject subject = { config, host, &line->commands[i], fault };
		struct ruling one;
		int result = judge_one(
			&subject, !line->expanded && is_provisional(config, host, subject.command),
			&one);

		// The gate cannot see what such a push would do to the branches.
		if (may_receive_push(&subject.command->words) &&
		    commands_git_service(line) != GIT_PUSH)
			one.automatic = false;
		if (i == 0 || result < 0 ||
		    (ruling->automatic && (!one.automatic || ruling->line == host->line)))
			*ruling = one;
		if (result < 0)
			return -1;
	}
	return 0;
}

int commands_decide(const struct config *config, const struct config_host *host, const char *text,
		    struct shell_line *line, struct ruling *ruling, struct fault *fault)
{
	const char *problem = shell_split(text, line);

	*ruling = (struct ruling){ .line = host->line };
	if (problem)
		return fault_set(fault, FAULT_DENIED, "the command is refused: %s", problem);
	return commands_judge(config, host, line, ruling, fault);
}

bool commands_need_expansion(const struct config *config, const struct config_host *host,
			     const struct shell_line *line)
{
	for (size_t i = 0; i < line->count; i++)
		if (is_provisional(config, host, &line->commands[i]))
			return true;
	return false;
}
