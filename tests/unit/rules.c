// SPDX-License-Identifier: MIT
#include "policy/rules/rules.h"

#include "policy/rules/urls.h"
#include "tests/unit/config_scratch.h"

#define INI "belay.ini"
#define S3 "[s3 a]\nbucket = b\n"
#define FTP "[ftp a]\nhost = h.org\ntls = none\nuser_ref = U\npassword_ref = P\n"
#define TREE (REACH_WRITE | REACH_BELOW)

static struct config *config;
static struct location location;
static struct ruling ruling;
static struct fault fault;

static void load(const char *text)
{
	char *error;

	save(INI, text);
	config_free(config);
	config = config_load(INI, &error);
	assert_non_null(config);
}

static void assert_located(const char *url, const char *name, const char *path)
{
	assert_int_equal(urls_locate(config, url, &location, &fault), 0);
	assert_string_equal(location.storage->name, name);
	assert_string_equal(location.path, path);
}

static void assert_lost(const char *url, enum fault_code code, const char *words)
{
	assert_int_equal(urls_locate(config, url, &location, &fault), -1);
	assert_int_equal(fault.code, code);
	assert_holds(fault.message, words);
}

// On the first connection.
static bool permits(enum action action, enum reach reach, const char *path)
{
	location = (struct location){ config->storages, path };
	if (rules_decide(config, &location, action, reach, &ruling, &fault) == 0)
		return true;
	assert_int_equal(fault.code, FAULT_DENIED);
	assert_false(ruling.automatic);
	return false;
}

static void assert_refused(enum action action, enum reach reach, const char *path, size_t line,
			   const char *words)
{
	assert_false(permits(action, reach, path));
	assert_int_equal(ruling.line, line);
	assert_holds(fault.message, words);
	assert_holds(fault.message, format(INI ":%zu: ", line));
}

static bool is_automatic(enum action action, enum reach reach, const char *path)
{
	assert_true(permits(action, reach, path));
	return ruling.automatic;
}

TEST(a_connection_goes_by_name_bucket_or_host)
{
	load(S3 FTP);
	assert_located("s3://a", "a", "");
	assert_located("S3://A/", "a", "");
	assert_located("s3://b/x%2F y?#//z/", "a", "x%2F y?#//z/");
	assert_located("ftp://H.org/x", "a", "x");
	assert_located("ftp://h.org:21/x", "a", "x");
	assert_int_equal(location.storage->kind, STORAGE_FTP);
	assert_lost("ftp://h.org:22/", FAULT_DENIED, "use one of s3://a/, ftp://a/");
	assert_lost("fds://a/", FAULT_DENIED, "no fds connection");
}

TEST(a_name_beats_a_bucket_and_a_shared_bucket_is_refused)
{
	load(S3 "[s3 c]\nbucket = b\n[s3 d]\nbucket = e\n[s3 e]\nbucket = f\n");
	assert_located("s3://e/", "e", "");
	assert_lost("s3://b/", FAULT_DENIED, "use one of s3://a/, s3://c/");
}

TEST(what_is_no_url)
{
	static const char *const wrong[] = {
		"", "a/b", "s3:", "s3:/a", "s3://", "s3:///a", "gs://a"
	};

	load(FTP);
	for (size_t i = 0; i < COUNT_OF(wrong); i++)
		assert_lost(wrong[i], FAULT_USAGE, "s3://NAME/PATH");
	assert_lost("ftp://me:hunter2@h.org/", FAULT_USAGE, "no user or password");
	assert_lacks(fault.message, "hunter2");
	assert_lost("ftp://me:hunter2/x@h.org/", FAULT_DENIED, "no ftp connection");
	assert_lacks(fault.message, "hunter2");
}

TEST(no_policy_or_a_broken_one_allows_nothing)
{
	char *error;

	load(S3 "deny logs/\n");
	assert_lost("s3://a/logs/x", FAULT_BAD_CONFIG, INI ":3: ");
	location = (struct location){ config->storages, "logs/x" };
	assert_int_equal(rules_decide(config, &location, ACTION_STAT, 0, &ruling, &fault), -1);
	config_free(config);
	config = config_load(NULL, &error);
	assert_lost("s3://a/", FAULT_DENIED, "add an [s3 NAME] section");
}

TEST(only_list_and_stat_are_automatic_by_default)
{
	load(S3);
	for (enum action action = 0; action < ACTION_COUNT; action++) {
		assert_int_equal(is_automatic(action, REACH_READ, "x"),
				 action == ACTION_LIST || action == ACTION_STAT);
		assert_int_equal(ruling.line, 1);
	}
}

TEST(allow_is_a_prefix_of_bytes)
{
	load(S3 "allow = logs/\nallow = data/2026-\n");
	assert_true(permits(ACTION_UPLOAD, REACH_WRITE, "logs/a/b"));
	assert_true(permits(ACTION_UPLOAD, REACH_WRITE, "data/2026-01/x"));
	assert_int_equal(ruling.line, 4);
	assert_false(permits(ACTION_UPLOAD, REACH_WRITE, "logs-old/a"));
	assert_false(permits(ACTION_UPLOAD, REACH_WRITE, "Logs/a"));
	assert_refused(ACTION_LIST, REACH_READ, "", 3, "s3://a/logs/, s3://a/data/2026-");
	assert_false(permits(ACTION_LIST, REACH_READ, "data/"));
	assert_false(permits(ACTION_DELETE, TREE, "data/"));
}

TEST(an_allowed_folder_does_not_allow_a_file_of_its_name)
{
	load(S3 "allow = logs/\n");
	assert_true(permits(ACTION_LIST, REACH_READ, "logs"));
	assert_true(permits(ACTION_DELETE, TREE, "logs"));
	assert_false(permits(ACTION_UPLOAD, REACH_WRITE, "logs"));
	assert_false(permits(ACTION_DELETE, REACH_WRITE, "logs"));
	assert_false(permits(ACTION_LIST, REACH_READ, "log"));
}

TEST(deny_beats_allow_and_auto)
{
	load(S3 "deny = logs/audit/\nallow = logs/\nallow = logs/audit/open/\nauto = *\n");
	for (enum action action = 0; action < ACTION_COUNT; action++) {
		assert_refused(action, REACH_READ, "logs/audit/open/x", 3, "\"logs/audit/\"");
		assert_refused(action, REACH_READ, "logs/audit", 3, "denied");
		assert_true(permits(action, REACH_READ, "logs/audits"));
		assert_true(permits(action, REACH_READ, "logs/audi"));
	}
}

TEST(a_tree_with_a_denied_part_is_refused_whole)
{
	load(S3 "deny = logs/2026/key\n");
	assert_refused(ACTION_DELETE, TREE, "logs/", 3, "takes in \"logs/2026/key\"");
	assert_false(permits(ACTION_DELETE, TREE, ""));
	assert_false(permits(ACTION_DELETE, TREE, "logs"));
	assert_false(permits(ACTION_DOWNLOAD, REACH_BELOW, "logs/2026/"));
	assert_true(permits(ACTION_DELETE, TREE, "logs/2025/"));
	assert_true(permits(ACTION_DELETE, TREE, "logs/202"));
	assert_true(permits(ACTION_LIST, REACH_READ, "logs/"));
}

TEST(auto_covers_its_operation_and_prefix)
{
	load(S3 "allow = a/\nauto = upload a/tmp/\nauto = * a/any/\nauto = delete b/\n");
	assert_true(is_automatic(ACTION_UPLOAD, REACH_WRITE, "a/tmp/x"));
	assert_int_equal(ruling.line, 4);
	assert_true(is_automatic(ACTION_DELETE, TREE, "a/any/"));
	assert_false(is_automatic(ACTION_DELETE, REACH_WRITE, "a/tmp/x"));
	assert_false(is_automatic(ACTION_UPLOAD, REACH_WRITE, "a/tmp"));
	assert_false(is_automatic(ACTION_UPLOAD, TREE, "a/"));
	assert_false(permits(ACTION_DELETE, REACH_WRITE, "b/x"));
}

TEST(read_only_and_disabled)
{
	load(S3 "auto = *\nread_only = yes\n");
	assert_refused(ACTION_COPY, REACH_WRITE, "x", 4, "read-only");
	assert_true(permits(ACTION_COPY, REACH_BELOW, "x/"));
	load(S3 "disabled = yes\n");
	assert_refused(ACTION_LIST, REACH_READ, "", 3, "disabled");
}

TEST(paths_that_a_server_would_read_another_way)
{
	static const char *const never[] = { ".",       "..", "a/../b", "a/./b", "a/..",
					     "a/..\\b", "/a", "a\r\nb", "\x7f" };
	static const char *const not_on_ftp[] = { "a//b", "a//", "~/a" };
	static const char *const fine[] = { "...", ".a/..b/c..", "a/%2e%2e/b", "~a",
					    "caf\xe9 +?#" };

	for (int ftp = 0; ftp < 2; ftp++) {
		load(ftp ? FTP : S3);
		for (size_t i = 0; i < COUNT_OF(never); i++)
			assert_refused(ACTION_STAT, REACH_READ, never[i], 1, "the path");
		for (size_t i = 0; i < COUNT_OF(not_on_ftp); i++)
			assert_int_equal(permits(ACTION_STAT, REACH_READ, not_on_ftp[i]), !ftp);
		for (size_t i = 0; i < COUNT_OF(fine); i++)
			assert_true(permits(ACTION_STAT, REACH_READ, fine[i]));
	}
}

TEST(a_message_keeps_its_advice_and_is_safe_for_a_terminal)
{
	load(format(S3 "allow = %01000d\nallow = b\n", 0));
	assert_refused(ACTION_STAT, REACH_READ, format("x%03000d", 0), 3, "ask the user");
	load(format(S3 "deny = %01000d\n", 0));
	assert_refused(ACTION_STAT, REACH_READ, format("%03000d", 0), 3, "ask the user");
	assert_refused(ACTION_DELETE, TREE, "", 3, "one by one");
	assert_refused(ACTION_STAT, REACH_READ, "\x1b[2J", 1, "\\x1b[2J");
}

TEST(what_holds_for_a_tree_holds_for_each_file_in_it)
{
	static const char *const pieces[] = { "a", "b", "a/", "b/" };
	static const char *const keys[] = { "\nallow = ", "\nallow = ", "\ndeny = ",
					    "\nauto = * " };
	unsigned seed = 1, trees = 0;

	for (int round = 0; round < 3000; round++) {
		char policy[256], buffer[64];
		struct text text = TEXT_OVER(policy), path = TEXT_OVER(buffer);
		bool automatic;

		text_add(&text, S3);
		for (size_t i = 0; i < COUNT_OF(keys); i++) {
			text_add(&text, keys[i]);
			add_mixture(&text, pieces, COUNT_OF(pieces), 1 + rand_r(&seed) % 3, &seed);
		}
		load(policy);
		add_mixture(&path, pieces, COUNT_OF(pieces), 1 + round % 3, &seed);
		if (!permits(ACTION_DELETE, TREE, buffer))
			continue;
		trees++;
		automatic = ruling.automatic;
		text_add(&path, text_ends_with(buffer, "/") ? "" : "/");
		for (int depth = 0; depth < 3; depth++) {
			add_mixture(&path, pieces, COUNT_OF(pieces), 1, &seed);
			assert_true(is_automatic(ACTION_DELETE, REACH_WRITE, buffer) || !automatic);
		}
	}
	assert_in_range(trees, 200, 2800);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(a_connection_goes_by_name_bucket_or_host),
		RUN(a_name_beats_a_bucket_and_a_shared_bucket_is_refused),
		RUN(what_is_no_url),
		RUN(no_policy_or_a_broken_one_allows_nothing),
		RUN(only_list_and_stat_are_automatic_by_default),
		RUN(allow_is_a_prefix_of_bytes),
		RUN(an_allowed_folder_does_not_allow_a_file_of_its_name),
		RUN(deny_beats_allow_and_auto),
		RUN(a_tree_with_a_denied_part_is_refused_whole),
		RUN(auto_covers_its_operation_and_prefix),
		RUN(read_only_and_disabled),
		RUN(paths_that_a_server_would_read_another_way),
		RUN(a_message_keeps_its_advice_and_is_safe_for_a_terminal),
		RUN(what_holds_for_a_tree_holds_for_each_file_in_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
