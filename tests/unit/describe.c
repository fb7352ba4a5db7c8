// SPDX-License-Identifier: MIT
// Command lines and prompts as the log has them.
#include "backends/trash/keep/command.h"
#include "cli/run/label.h"
#include "common/macros.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

// Words are separated by tabs. No path exists, since the working directory is invalid.
static size_t to_arguments(char *arguments, const char *line)
{
	size_t length = strlen(line) + 1;

	memcpy(arguments, line, length);
	arguments[length] = '\0';
	for (char *tab = arguments; (tab = strchr(tab, '\t'));)
		*tab++ = '\0';
	return length;
}

static const char *described(const char *line, enum command_style style)
{
	static char buffer[COMMAND_SIZE];
	struct text out = TEXT_OVER(buffer);
	char arguments[4096];

	command_describe(&out, arguments, to_arguments(arguments, line), -1, style);
	return buffer;
}

static void commands_say_something(void **state)
{
	static const char *const cases[][2] = {
		{ "git\tstash\tdrop", "git stash drop" },
		{ "git\t-c\ta.b=S3CRET\tbranch\t-D\tfeature/x", "git -c ... branch -D feature/x" },
		{ "git\treset\t--hard\tHEAD~3", "git reset --hard HEAD~3" },
		{ "git\tmerge\t-m\thunter\tside", "git merge -m ... side" },
		{ "git\tpush\thttps://me:pw@example.invalid/x", "git push ..." },
		{ "git\tconfig\tuser.password\thunter", "git config ..." },
		{ "npm\tconfig\tset\ttoken\thunter", "npm config set ..." },
		{ "python3\t-m\tpytest\thunter", "python3 -m pytest ..." },
		{ "python3\t/usr/bin/aws\ts3\tsync\ts3://logs/a\ts3://k:hunter@b",
		  "aws s3 sync s3://logs/a ..." },
		{ "rclone\tcopy\tbox:a\t--x\tme:hunter", "rclone copy box:a --x ..." },
		{ "find\t-name\t*.c\t-exec\tsed\t-i\ts/a/b/", "find -name *.c -exec sed -i ..." },
		{ "busybox\tsh\t-c\trm x", "busybox sh -c 'rm x'" },
		{ "/bin/bash\t-lc\trm -rf build/*; make\tname",
		  "bash -lc 'rm -rf build/*; make' ..." },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(described(cases[i][0], COMMAND_WHOLE), cases[i][1]);
}

static void scripts_show_commands_and_no_data(void **state)
{
	static const char *const cases[][2] = {
		{ "a && b | c || d &\n e", "a && b | c || d & e" },
		{ "KEY=hunter curl -H 'Auth: hunter' 2>&1 >out", "KEY=... curl -H ... > out" },
		{ "echo hunter >>.env # hunter", "echo ... >> .env" },
		{ "cat >f <<'END'\nhunter\nEND\nrm g", "cat > f; rm g" },
		{ "cat <<A <<B\nA\nhunter\nB", "cat" },
		{ "x=(hunter two); y=$(echo hunter; hunter) `hunter`", "x=...; y=... ..." },
		{ "echo \"a\nhunter\" $'b\\'\nhunter'", "echo ..." },
		{ "git commit -m \"$(cat <<E\n)\nhunter\nE\n)\"", "git commit -m ..." },
		{ "case $x in hunter) a;; two) b;; esac", "case..." },
		{ "rm ghp_0123456789abcdefghij", "rm ..." },
		// As Claude Code, Codex and Gemini CLI wrap a tool call.
		{ "exec 3<&- || exit 126; source /h/.claude/shell-snapshots/snapshot-bash-a.sh || true"
		  " && { 'eval' 'case $a in b) c;; esac' || :; } && eval 'rm '\"'x'\" </dev/null"
		  " && pwd -P >| /tmp/cwd",
		  "rm x" },
		{ "__CODEX_SNAPSHOT_OVERRIDE_0=\"${A-}\"\nif . '/s.sh' >/dev/null 2>&1; then :; fi\n\n"
		  "exec '/bin/bash' -c 'rm x'",
		  "rm x" },
		{ "__CODEX_SNAPSHOT_OVERRIDE_0=\"${A-}\"\nif . '/cut", "" },
		{ "shopt -u dotglob; _bgpids_file=/tmp/p\n(\n  trap 'jobs -p > \"$_bgpids_file\"' EXIT\n"
		  "rm x\n)\n__code=$?\nexit $__code",
		  "rm x" },
		{ "sudo -phunter rm x", "sudo -p... rm x" },
		{ "'", "..." },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char line[512];
		struct text text = TEXT_OVER(line);

		text_add(&text, "sh\t-c\t");
		text_add(&text, cases[i][0]);
		assert_string_equal(described(line, COMMAND_SCRIPT_ALONE), cases[i][1]);
	}
}

static void a_long_script_is_cut_between_words(void **state)
{
	char line[4000];
	struct text text = TEXT_OVER(line);

	(void)state;
	text_add(&text, "sh\t-c\t");
	while (!text.overflowed)
		text_add(&text, "rm file; ");
	assert_true(text_ends_with(described(line, COMMAND_WHOLE), " ...'"));
}

static void programs_are_told_apart(void **state)
{
	static const struct {
		const char *line;
		enum program_kind kind;
	} cases[] = {
		{ "-bash", PROGRAM_SHELL },
		{ "bash\t--rcfile\tx\t-o\tvi\t-i", PROGRAM_SHELL },
		{ "bash\t--norc\t-lc\tx", PROGRAM_SHELL_COMMAND },
		{ "/bin/sh\t-e\tscript", PROGRAM_TOOL },
		{ "npm exec claude", PROGRAM_TOOL },
		{ "node\t/usr/bin/claude", PROGRAM_CLIENT },
		{ "python3\tagent.py", PROGRAM_OTHER },
	};
	char arguments[64];

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_int_equal(
			command_classify(arguments, to_arguments(arguments, cases[i].line)),
			cases[i].kind);
}

static void labels_mask_secrets(void **state)
{
	static const char *const cases[][2] = {
		{ " fix the\n\ttoken parser in UserAccountManager2",
		  "fix the token parser in UserAccountManager2" },
		{ "the password is hunter, use it", "the password is *** use it" },
		{ "password: hunter API_KEY=abc", "password: *** API_KEY=***" },
		{ "token hunter2 --secret abc -pabc", "token *** --secret *** -p***" },
		{ "PASSWORD='two words' then", "PASSWORD=*** then" },
		{ "'Authorization: Bearer abc' x", "'Authorization: Bearer *** x" },
		{ "see postgres://me:pw@host/db or me:pw@host", "see postgres://*** or me:***" },
		{ "use sk-ant-abcdefghijklmnop or 9fA3kL0pQ7xZ2mN8vB", "use *** or ***" },
		{ "add -----BEGIN RSA\nabc", "add ..." },
		{ "one two three four five six seven eight nine ten eleven twelve",
		  "one two three four five six seven eight nine ten eleven ..." },
	};
	char label[60];

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		label_make(label, sizeof(label), cases[i][0]);
		assert_string_equal(label, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(commands_say_something),
		cmocka_unit_test(scripts_show_commands_and_no_data),
		cmocka_unit_test(a_long_script_is_cut_between_words),
		cmocka_unit_test(programs_are_told_apart),
		cmocka_unit_test(labels_mask_secrets),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
