// SPDX-License-Identifier: MIT
#include "policy/credentials/credentials.h"

#include "tests/unit/config_scratch.h"

#include <pthread.h>

#define YAML "./credentials.yaml"
#define USER_ENV "./.env"
#define PROJECT_ENV "project/.env"
#define SECRET "s3cr3t"

static struct fault fault;

static char *find(const char *variable, struct fault *result)
{
	char *environment[] = { (char *)"KEY_2=other", (char *)variable, NULL };
	const struct credential_sources sources = { environment, ".", "project" };

	return credentials_find(&sources, "KEY", result);
}

static void assert_found(const char *variable, const char *wanted)
{
	char *value = find(variable, &fault);

	assert_string_equal(value ? value : fault.message, wanted);
	credentials_free(value);
}

static void assert_fails(const char *variable, enum fault_code code, const char *words)
{
	assert_null(find(variable, &fault));
	assert_holds(fault.message, words);
	assert_int_equal(fault.code, code);
	assert_lacks(fault.message, SECRET);
}

static void save_project(const char *text)
{
	mkdir("project", 0700);
	save(PROJECT_ENV, text);
}

static void refuse(const char *path, const char *text, int line, const char *words)
{
	save(path, text);
	assert_fails(NULL, FAULT_BAD_CONFIG, words);
	assert_holds(fault.message, line ? format("%s:%d: ", path, line) : format("%s: ", path));
}

TEST(each_source_beats_the_next_and_nothing_is_cached)
{
	assert_fails(NULL, FAULT_NO_CREDENTIALS, "KEY is not set");
	assert_holds(fault.message, YAML);
	save(USER_ENV, "KEY=user");
	assert_found(NULL, "user");
	save_project("KEY=project");
	assert_found(NULL, "project");
	save(YAML, "KEY: yaml");
	assert_found(NULL, "yaml");
	save(YAML, "KEY: rotated");
	assert_found(NULL, "rotated");
	save(YAML, "[ not read");
	assert_found("KEY=a=b", "a=b");
}

TEST(an_empty_variable_is_unset)
{
	save(YAML, "OTHER: x");
	save_project("KEY=old\nKEY= # none\n");
	save(USER_ENV, "KEY=user");
	assert_found("KEY=", "user");
	save(USER_ENV, "KEY=''");
	assert_fails("KEY=", FAULT_NO_CREDENTIALS, "not set");
}

TEST(a_line_break_is_refused)
{
	static const char with_nul[] = "KEY=a\0b\n";

	assert_fails("KEY=" SECRET "\r", FAULT_BAD_CONFIG, "line break");
	refuse(USER_ENV, "\nKEY='" SECRET "\nb'", 2, "line break");
	refuse(USER_ENV, "KEY=\"" SECRET "\\n\"", 1, "line break");
	refuse(USER_ENV, "KEY=" SECRET "\rb\n", 1, "line break");
	save_bytes(USER_ENV, with_nul, sizeof(with_nul) - 1);
	assert_fails(NULL, FAULT_BAD_CONFIG, "NUL");
	refuse(YAML, "KEY: |\n  " SECRET "\n", 1, "line break");
	refuse(YAML, "KEY: \"" SECRET "\\0b\"", 1, "NUL");
}

TEST(limits)
{
	save(USER_ENV, format("KEY=%016384d", 0));
	assert_found(NULL, format("%016384d", 0));
	assert_fails(format("KEY=%016385d", 0), FAULT_BAD_CONFIG, "16 KiB");
	refuse(USER_ENV, format("KEY=%016385d", 0), 1, "16 KiB");
	refuse(YAML, format("KEY: %0500000d", 0), 1, "16 KiB");
	refuse(YAML, format("#%*s", 1 << 20, ""), 0, "1.0 MiB");
}

TEST(yaml_as_people_write_it)
{
	static const char utf16[] = "\xff\xfeK\0E\0Y\0:\0 \0x\0";
	static const char *const cases[][2] = {
		{ "\ufeff# keys\r\nA: b\r\n\r\nKEY: a/b+c== # d\r\n", "a/b+c==" },
		{ "---\n  'KEY' : 'it''s #1'\n...\n", "it's #1" },
		{ "KEY: 00123", "00123" },
		{ "KEY: 'null'", "null" },
		{ "KEY: !!str no", "no" },
		{ "KEY: >-\n  a\nB: |\n  c\n", "a" },
		{ "{\"KEY\": \"a\\\\b\"}", "a\\b" },
	};
	static const char *const without[] = { "", "# KEY: a\n", "---\n", "{}", "key: a\nA: KEY" };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		save(YAML, cases[i][0]);
		assert_found(NULL, cases[i][1]);
	}
	save_bytes(YAML, utf16, sizeof(utf16) - 1);
	assert_found(NULL, "x");
	for (size_t i = 0; i < COUNT_OF(without); i++) {
		save(YAML, without[i]);
		assert_fails(NULL, FAULT_NO_CREDENTIALS, "not set");
	}
}

TEST(yaml_that_is_no_flat_mapping_of_strings)
{
	refuse(YAML, "KEY=" SECRET, 1, "NAME: 'value'");
	refuse(YAML, "- " SECRET, 1, "flat mapping");
	refuse(YAML, "KEY: a\naws:\n  KEY: " SECRET, 3, "flat mapping");
	refuse(YAML, "KEY: *" SECRET, 1, "flat mapping");
	refuse(YAML, "KEY: &" SECRET " a", 1, "single quotes");
	refuse(YAML, "KEY: !" SECRET " a", 1, "single quotes");
	refuse(YAML, "KEY: a\n" SECRET ":\n", 2, "empty");
	refuse(YAML, "KEY: ~", 1, "empty");
	refuse(YAML, "KEY: ''", 1, "empty");
	refuse(YAML, "KEY: a\n  " SECRET, 1, "next line");
	refuse(YAML, "KEY: a\nKEY: b", 2, "already set on line 1");
	refuse(YAML, "A: b\nKEY: \"" SECRET "\nB: c\n", 2, "not YAML");
	refuse(YAML, "KEY: " SECRET "\xe9\n", 0, "UTF-8");
}

TEST(yaml_pasted_from_a_page)
{
	refuse(YAML, "KEY:\u00a0" SECRET "\nB: c\n", 1, "no-break");
	refuse(YAML, "A: b\nKEY:\u3000" SECRET "\nB: c\n", 2, "no-break");
	refuse(YAML, "KEY\u00a0: " SECRET, 1, "no-break");
	refuse(YAML, "KEY: \u00a0" SECRET, 1, "no-break");
	refuse(YAML, "KEY: " SECRET "\u00a0\n", 1, "no-break");
	refuse(YAML, "KEY: '" SECRET "'\u00a0\n", 1, "no-break");
	refuse(YAML, "KEY: \u2018" SECRET "\u2019", 1, "curly");
	save(YAML, "OTHER: \u201ca\u201d\nKEY: '\u00a0a'");
	assert_found(NULL, "\u00a0a");
}

TEST(yaml_with_endless_directives)
{
	static char text[100000];
	size_t length = 0;

	for (int i = 0; i < 5000; i++)
		length +=
			(size_t)snprintf(text + length, sizeof(text) - length, "%%TAG !%d! a\n", i);
	snprintf(text + length, sizeof(text) - length, "---\nKEY: " SECRET);
	refuse(YAML, text, 0, "flat mapping");
}

TEST(the_yaml_file_must_be_private)
{
	static const mode_t open_modes[] = { 0644, 0640, 0604, 0620, 0700 };

	save(YAML, "KEY: " SECRET);
	for (size_t i = 0; i < COUNT_OF(open_modes); i++) {
		assert_int_equal(chmod(YAML, open_modes[i]), 0);
		assert_fails(NULL, FAULT_BAD_CONFIG, "chmod 600");
	}
	assert_int_equal(chmod(YAML, 0400), 0);
	assert_found(NULL, SECRET);
	assert_int_equal(remove(YAML), 0);
	assert_int_equal(mkfifo(YAML, 0600), 0);
	assert_fails(NULL, FAULT_BAD_CONFIG, "pipe");
}

TEST(the_users_dotenv_must_be_theirs_to_write)
{
	save(USER_ENV, "KEY=" SECRET);
	assert_int_equal(chmod(USER_ENV, 0644), 0);
	assert_found(NULL, SECRET);
	assert_int_equal(chmod(USER_ENV, 0646), 0);
	assert_fails(NULL, FAULT_BAD_CONFIG, "chmod go-w");
}

TEST(dotenv_as_people_write_it)
{
	static const char *const cases[][2] = {
		{ "\ufeffKEY=a\r\nB=c\r\n", "a" },
		{ "  export\tKEY = a b  # c\n", "a b" },
		{ "KEY=#a#b=c\\n$d'", "#a#b=c\\n$d'" },
		{ "KEY='a #${b}\\' # it's\r\n", "a #${b}\\" },
		{ "KEY=\"a \\\"\\\\\\${b}\\c\"", "a \"\\${b}\\c" },
		{ "KEY: a", "a" },
		{ "KEY=old\nKEY=a\n#KEY=b\nMY_KEY=c\nKEYS=d\nexport KEY\n", "a" },
		{ "KEY=a\nPEM=\"one \\\"\r\nKEY=b\r\n\"\r\nJSON='{\nKEY=c\n}' # d\n", "a" },
		{ "OPEN=\"never closed\nKEY=\"a\"\n", "a" },
		{ "A=it's\nKEY=a\nB=it's\n", "a" },
		{ "[x]\nif true; then\n\xff\x01\n=\nA=$(b)\nKEY=a\nB='\n", "a" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		save_project(cases[i][0]);
		assert_found(NULL, cases[i][1]);
	}
}

TEST(dotenv_values_that_would_be_misread)
{
	save_project("");
	refuse(PROJECT_ENV, "A='\n'\nKEY=\"" SECRET "\n", 3, "quote");
	refuse(PROJECT_ENV, "KEY='" SECRET "'b", 1, "quote");
	refuse(PROJECT_ENV, "KEY=\u201c" SECRET "\u201d", 1, "curly");
	refuse(PROJECT_ENV, "KEY=$OTHER", 1, "not expanded");
	refuse(PROJECT_ENV, "KEY=\"" SECRET "${A}\"", 1, "not expanded");
	refuse(PROJECT_ENV, "KEY=$(pass show a)", 1, "not expanded");
	save_project("");
	refuse(USER_ENV, "\xff\xfeK", 0, "UTF-16");
	refuse(USER_ENV, "A=b\rKEY=c\r", 0, "CR alone");
}

// The search goes on, and a message that nothing was found says why.
static void assert_passed_over(const char *words)
{
	assert_fails(NULL, FAULT_NO_CREDENTIALS, words);
	save(USER_ENV, "KEY=user");
	assert_found(NULL, "user");
	assert_int_equal(remove(USER_ENV), 0);
	assert_int_equal(remove(PROJECT_ENV), 0);
}

TEST(an_odd_dotenv_in_the_project_is_passed_over)
{
	save_project(format("KEY=a\n%*s", 1 << 20, ""));
	assert_passed_over("larger than");
	save_project("\xff\xfeK");
	assert_passed_over("UTF-16");
	assert_int_equal(mkdir(PROJECT_ENV, 0700), 0);
	assert_passed_over("folder");
	assert_int_equal(mkfifo(PROJECT_ENV, 0600), 0);
	assert_passed_over("pipe");
	save("elsewhere", "KEY=" SECRET);
	assert_int_equal(symlink("../elsewhere", PROJECT_ENV), 0);
	assert_passed_over("link");
}

TEST(any_mixture_gives_one_line_or_a_message_without_it)
{
	static const char *const pieces[] = {
		"\nKEY=", "\nKEY: ", SECRET, SECRET, "\n", "\r", " ", "\"", "'", "\\",   "#",
		"$",      "{",       "[",    "&",    "*",  "!",  "%", ":",  "|", "\xc2", "export ",
	};
	unsigned seed = 1, found = 0;

	for (int round = 0; round < 4000; round++) {
		const char *path = round % 2 ? YAML : USER_ENV;
		char buffer[256], *value;
		struct text text = TEXT_OVER(buffer);

		text_add(&text, pieces[round % 2]);
		add_mixture(&text, pieces, COUNT_OF(pieces), round % 9, &seed);
		save(path, buffer);
		value = find(NULL, &fault);
		found += value != NULL;
		if (value)
			assert_true(*value && !strpbrk(value, "\r\n"));
		else
			assert_lacks(fault.message, SECRET);
		credentials_free(value);
		assert_int_equal(remove(path), 0);
	}
	assert_in_range(found, 400, 3600);
}

static void *count_finds(void *count)
{
	for (int i = 0; i < 200; i++) {
		struct fault own;
		char *value = find(NULL, &own);

		*(int *)count += value && strcmp(value, SECRET) == 0;
		credentials_free(value);
	}
	return NULL;
}

TEST(many_threads_at_once)
{
	pthread_t threads[4];
	int counts[COUNT_OF(threads)] = { 0 };

	save(YAML, "A: b");
	save_project("C=d");
	save(USER_ENV, "KEY=" SECRET);
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		assert_int_equal(pthread_create(&threads[i], NULL, count_finds, &counts[i]), 0);
	for (size_t i = 0; i < COUNT_OF(threads); i++) {
		assert_int_equal(pthread_join(threads[i], NULL), 0);
		assert_int_equal(counts[i], 200);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(each_source_beats_the_next_and_nothing_is_cached),
		RUN(an_empty_variable_is_unset),
		RUN(a_line_break_is_refused),
		RUN(limits),
		RUN(yaml_as_people_write_it),
		RUN(yaml_that_is_no_flat_mapping_of_strings),
		RUN(yaml_pasted_from_a_page),
		RUN(yaml_with_endless_directives),
		RUN(the_yaml_file_must_be_private),
		RUN(the_users_dotenv_must_be_theirs_to_write),
		RUN(dotenv_as_people_write_it),
		RUN(dotenv_values_that_would_be_misread),
		RUN(an_odd_dotenv_in_the_project_is_passed_over),
		RUN(any_mixture_gives_one_line_or_a_message_without_it),
		RUN(many_threads_at_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
