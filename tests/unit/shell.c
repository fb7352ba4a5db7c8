// SPDX-License-Identifier: MIT
// The splitter against real shells: whatever it accepts, they must read as the same words.
#include "policy/rules/shell.h"
#include "tests/unit/config_scratch.h"

#include <fcntl.h>
#include <glob.h>
#include <spawn.h>
#include <sys/wait.h>

#define CASES 3000
// Each of these starts real programs.
#define SENT_CASES 150
#define LONGEST_CASE 256

// The program `w` reports its words, a variable, and where its streams lead, and fails if it has an
// odd number of words. It first waits for the command before it in a pipe, so that reports come in
// order.
#define REPORTER                                                                                    \
	"read -r _; printf '<%s>' \"$#\" \"$V\" \"$@\" >&3;"                                        \
	"[ /dev/fd/0 -ef /dev/null ] && printf I >&3; [ /dev/fd/1 -ef /dev/null ] && printf O >&3;" \
	"[ /dev/fd/2 -ef /dev/null ] && printf E >&3; [ -p /dev/fd/1 ] && printf P >&3;"            \
	"{ [ /dev/fd/2 -ef output ] || [ -p /dev/fd/2 ]; } && printf M >&3; [ $(($# % 2)) = 0 ]"
#define EACH_CASE(how) "for text; do " how "; printf '\\0' >&3; done"

static const char *const pieces[] = {
	" ",
	" ",
	" ",
	" ",
	"\t",
	"a",
	"a",
	"b",
	"2",
	"1",
	"'",
	"'",
	"'",
	"\"",
	"\"",
	"\"",
	"\\",
	"\\",
	"''",
	"\"\"",
	"\n",
	"\\\n",
	"\r",
	"|",
	"&",
	"&&",
	" | w ",
	"|w ",
	"&& w ",
	"&&\nw ",
	"2>&1",
	" 2>&1 ",
	">",
	"<",
	";",
	"(",
	")",
	"$",
	"$a",
	"${a}",
	"`",
	"*",
	"?",
	"[",
	"]",
	"{",
	"}",
	",",
	"..",
	"~",
	"#",
	"!",
	"=",
	"-",
	"%",
	"^",
	"@",
	":",
	"\\n",
	"\u00e9",
	"\xff",
	"\x01",
	"\x81",
	"\u00a0",
	"{a,b}",
	"{1..2}",
	"[a]",
	" a=",
	" a=~",
	":~",
	"; w ",
	"|| w ",
	"\nw ",
	"; V=",
	" w ",
	"; V=a\\ * w ",
	" >/dev/null",
	" 2>/dev/null ",
	"2> /dev/null",
	"</dev/null",
	"1>/dev/null",
	" ~/",
	" ~ ",
	"d/",
	"*/",
	" a*",
	"[!a]",
	"[a-c]",
};

struct trial {
	char *text, *script, *report;
};

// As the gate does, but with libc's glob on the local directory.
static void expand(struct shell_command *command)
{
	struct config_list words = { 0 };

	for (size_t i = 0; i < command->words.count; i++) {
		const char *pattern = command->patterns.items[i],
			   *home = *pattern == '~' ? "d" : "";
		glob_t found = { 0 };

		if (!*pattern ||
		    glob(format("%s%s", home, pattern + strlen(home)), 0, NULL, &found) != 0)
			config_list_add(&words, format("%s%s", home,
						       command->words.items[i] + strlen(home)));
		for (size_t j = 0; j < found.gl_pathc; j++)
			config_list_add(&words, found.gl_pathv[j]);
		globfree(&found);
	}
	config_list_clear(&command->patterns);
	config_list_clear(&command->words);
	command->words = words;
}

static bool is_comparable(const struct shell_command *c, enum shell_operator before)
{
	// With /dev/null in a pipe, the reports would race.
	if (strcmp(c->words.items[0], "w") != 0 || (before == OPERATOR_PIPE && c->drops_input) ||
	    (c->followed_by == OPERATOR_PIPE && c->drops_output))
		return false;
	// Only dash matches "." and "..", and only bash tidies slashes.
	for (size_t i = 0; i < c->patterns.count; i++)
		if (*c->patterns.items[i] == '/' || strstr(c->patterns.items[i], "..") ||
		    strstr(c->patterns.items[i], "//"))
			return false;
	return true;
}

static void add_report(struct text *report, const struct shell_command *c)
{
	const char *value = "";

	for (size_t i = 0; i < c->variables.count; i++)
		if (text_starts_with(c->variables.items[i], "V="))
			value = c->variables.items[i] + strlen("V=");
	text_add(report, format("<%zu><%s>", c->words.count - 1, value));
	for (size_t i = 1; i < c->words.count; i++)
		text_add(report, format("<%s>", c->words.items[i]));
	text_add(report, c->drops_input ? "I" : "");
	text_add(report, c->drops_output ? "O" : "");
	text_add(report, c->errors == ERRORS_DROPPED ? "E" : "");
	text_add(report, c->followed_by == OPERATOR_PIPE ? "P" : "");
	text_add(report, c->errors == ERRORS_MERGED ? "M" : "");
}

static char *expected_report(struct shell_line *line)
{
	char buffer[32 * LONGEST_CASE];
	struct text report = TEXT_OVER(buffer);
	enum shell_operator before = OPERATOR_THEN;
	bool runs = true, succeeded = true;

	for (struct shell_command *c = line->commands; c < line->commands + line->count;
	     before = c++->followed_by) {
		if (!is_comparable(c, before))
			return NULL;
		expand(c);
		if (before != OPERATOR_PIPE)
			runs = before == OPERATOR_THEN || succeeded == (before == OPERATOR_AND);
		if (runs) {
			add_report(&report, c);
			succeeded = c->words.count % 2 == 1;
		}
	}
	return strdup(buffer);
}

static void make_trial(struct trial *trial, unsigned *seed)
{
	for (trial->report = NULL; !trial->report;) {
		char buffer[LONGEST_CASE];
		struct text text = TEXT_OVER(buffer);
		struct shell_line line;

		text_add(&text, "w ");
		add_mixture(&text, pieces, COUNT_OF(pieces), 3 + rand_r(seed) % 16, seed);
		// To dash, &> is two operators.
		if (!shell_split(buffer, &line) && !strstr(buffer, "&>") &&
		    (trial->report = expected_report(&line))) {
			trial->text = strdup(buffer);
			trial->script = shell_join(line.commands, line.count, SHELL_TO_SEND);
		}
		shell_clear(&line);
	}
}

static void run_shell(char *const argv[])
{
	char *const envp[] = { (char *)format("PATH=%s", scratch), (char *)"HOME=d",
			       (char *)"a=expanded", NULL };
	posix_spawn_file_actions_t actions;
	pid_t child;
	int status;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, 0, "a", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&actions, 1, "output", O_WRONLY, 0);
	posix_spawn_file_actions_addopen(&actions, 2, "errors", O_WRONLY | O_CREAT, 0600);
	posix_spawn_file_actions_addopen(&actions, 3, "reports", O_WRONLY | O_CREAT | O_TRUNC,
					 0600);
	assert_int_equal(posix_spawn(&child, argv[0], &actions, NULL, argv, envp), 0);
	posix_spawn_file_actions_destroy(&actions);
	assert_int_equal(waitpid(child, &status, 0), child);
}

enum version {
	AS_TYPED,
	AS_SENT
};

static void compare(const char *shell, const struct trial *trials, enum version version)
{
	static const char *argv[CASES + 6];
	size_t count = version == AS_SENT ? SENT_CASES : CASES, size = 0;
	char *report = NULL;
	FILE *reports;

	argv[0] = shell, argv[1] = "-c", argv[3] = "sh";
	argv[2] = version == AS_SENT ? EACH_CASE("(eval \"$text\")")
				     : "w() { " REPORTER "; }; " EACH_CASE("eval \"$text\"");
	for (size_t i = 0; i < count; i++)
		argv[4 + i] = version == AS_SENT ? trials[i].script : trials[i].text;
	argv[4 + count] = NULL;
	run_shell((char *const *)argv);
	reports = fopen("reports", "re");
	assert_non_null(reports);
	for (size_t i = 0; i < count; i++)
		if (getdelim(&report, &size, '\0', reports) < 0 ||
		    strcmp(report, trials[i].report) != 0)
			fail_msg("%s read [%s] as %s, not %s", shell, argv[4 + i], report,
				 trials[i].report);
	fclose(reports);
	free(report);
}

TEST(what_is_accepted_arrives_as_the_words_that_were_checked)
{
	static struct trial trials[CASES];
	unsigned seed = 1;

	// For wildcards to find.
	save("a", "");
	save("ab", "");
	save("b*", "");
	save("output", "");
	save("errors", "");
	save("reports", "");
	assert_int_equal(mkdir("d", 0700), 0);
	save("d/a b", "");
	save("w", "#!/bin/sh\n" REPORTER "\n");
	assert_int_equal(chmod("w", 0700), 0);
	for (size_t i = 0; i < CASES; i++)
		make_trial(&trials[i], &seed);
	compare("/bin/sh", trials, AS_TYPED);
	compare("/bin/bash", trials, AS_TYPED);
	compare("/bin/sh", trials, AS_SENT);
	for (size_t i = 0; i < CASES; i++) {
		free(trials[i].text);
		free(trials[i].script);
		free(trials[i].report);
	}
}

static void assert_shown(const char *text, const char *wanted)
{
	struct shell_line line;
	const char *complaint = shell_split(text, &line);
	char *joined;

	if (complaint)
		fail_msg("%s: %s", text, complaint);
	joined = shell_join(line.commands, line.count, SHELL_TO_SHOW);
	assert_string_equal(joined, wanted);
	free(joined);
	shell_clear(&line);
}

TEST(everyday_commands_are_accepted)
{
	assert_shown("\n ls  -l\t'a b' \"\" \\\n c\n", "ls -l 'a b' '' c");
	assert_shown("a 2>&1 b|c&&\nd", "a b 2>&1 | c && d");
	assert_shown("git log HEAD~2 HEAD@{1} a#b", "git log 'HEAD~2' 'HEAD@{1}' 'a#b'");
	assert_shown("find . -name '*.c' -exec wc {} \\;", "find . -name '*.c' -exec wc '{}' ';'");
	assert_shown("grep \"done$\" it\\'s", "grep 'done$' 'it'\\''s'");
	assert_shown("A='b c' a||b;c\nd;", "A='b c' a || b; c; d");
	assert_shown("a >/dev/null 2>&1 </dev/null", "a </dev/null >/dev/null 2>/dev/null");
	assert_shown("a &>/dev/null", "a >/dev/null 2>/dev/null");
	assert_shown("[ -f a ]", "'[' -f a ']'");
	assert_shown("echo '\033[2J\n'", "echo '\\x1b[2J\\n'");
}

TEST(other_syntax_is_refused_with_the_reason)
{
	static const char *const cases[][2] = {
		{ "a;; b", "missing" },
		{ "a &", "background" },
		{ "a & b", "background" },
		{ "a |& b", "2>&1 |" },
		{ "a > b", "redirection" },
		{ "a 3>/dev/null", "redirection" },
		{ "a 2>/dev/nullx", "redirection" },
		{ "a &>b", "redirection" },
		{ "a <<E", "redirection" },
		{ "a 2>&12", "redirection" },
		{ "a x2>&1", "redirection" },
		{ "a $b", "not expanded" },
		{ "a \"$(b)\"", "not expanded" },
		{ "a `b`", "not expanded" },
		{ "a $'b'", "not expanded" },
		{ "*.c a", "wildcard" },
		{ "a [^b]", "brackets" },
		{ "a ~b", "~" },
		{ "a B=~/b", "~" },
		{ "a {b,c}", "braces" },
		{ "a # b", "comment" },
		{ "(a)", "subshell" },
		{ "A=b", "needs a command" },
		{ "A+=b c", "NAME=value" },
		{ "if a", "conditions" },
		{ "! a", "conditions" },
		{ "a 'b", "not closed" },
		{ "a \\", "backslash" },
		{ "a\r\n", "carriage return" },
		{ "", "missing" },
		{ "a |", "missing" },
		{ "&& a", "missing" },
		{ "2>&1", "missing" },
		{ "'' a", "missing" },
		{ "-a b", "option" },
	};
	struct shell_line line;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_holds(shell_split(cases[i][0], &line), cases[i][1]);
		shell_clear(&line);
	}
	assert_null(shell_split(format("%0*d", SHELL_LONGEST, 0), &line));
	shell_clear(&line);
	assert_holds(shell_split(format("%0*d", SHELL_LONGEST + 1, 0), &line), "16 KiB");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(what_is_accepted_arrives_as_the_words_that_were_checked),
		RUN(everyday_commands_are_accepted),
		RUN(other_syntax_is_refused_with_the_reason),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
