// SPDX-License-Identifier: MIT
#include "policy/config/config.h"

#include "tests/unit/config_scratch.h"

#define INI "belay.ini"
#define S3 "[s3 a]\nbucket = b\n"
#define FTP "[ftp a]\nuser_ref = U\npassword_ref = P\n"
#define SECRET "wJalrXUtnFEMI7K7MDENG"

static struct config *config;

static void load(const char *text)
{
	char *error;

	save(INI, text);
	config_free(config);
	config = config_load(INI, &error);
	assert_string_equal(error ? error : "", "");
}

static const struct config_storage *accept_text(const char *text)
{
	load(text);
	assert_string_equal(config->remote_error ? config->remote_error : "", "");
	return config->storages;
}

static void refuse(const char *text, int line, const char *words)
{
	load(text);
	assert_holds(config->remote_error, words);
	assert_holds(config->remote_error, format(INI ":%d: ", line));
}

static const struct config_storage *s3(const char *key, const char *value)
{
	return accept_text(format(S3 "%s = %s\n", key, value));
}

static void refuse_s3(const char *key, const char *value, const char *words)
{
	refuse(format(S3 "%s = %s\n", key, value), 3, words);
}

static void assert_list(const struct config_list *list, const char *wanted)
{
	char buffer[512];
	struct text text = TEXT_OVER(buffer);

	for (size_t i = 0; i < list->count; i++) {
		text_add(&text, i > 0 ? "|" : "");
		text_add(&text, list->items[i]);
	}
	assert_string_equal(buffer, wanted);
}

TEST(remote_settings)
{
	accept_text("");
	assert_string_equal(config->path, INI);
	assert_int_equal(config->remote.max_transfer, 2ULL << 30);
	assert_int_equal(config->remote.multipart_threshold, 64 << 20);
	assert_int_equal(config->remote.keep_limit, 256 << 20);
	assert_int_equal(config->remote.approval_wait, 45);
	assert_int_equal(config->remote.stall_timeout, 60);
	assert_list(&config->remote.notify, "");

	accept_text("[remote]\nmax_transfer = 1\nmultipart_threshold = 2K\nkeep_limit = 3\n"
		    "approval_wait = 0\nstall_timeout = 5\nelicitation = Never\n");
	assert_int_equal(config->remote.max_transfer, 1);
	assert_int_equal(config->remote.multipart_threshold, 2048);
	assert_int_equal(config->remote.keep_limit, 3);
	assert_int_equal(config->remote.approval_wait, 0);
	assert_int_equal(config->remote.stall_timeout, 5);
	refuse("[remote]\nstall_timeout = 0\n", 2, "1 or more");
	refuse("[remote]\nelicitation = yes\n", 2, "outside-run, always or never");
	refuse("[remote]\nkeep_limit = 1\n[remote]\nkeep_limit = 1\n", 4, "line 2");
	refuse("[remote x]\n", 1, "takes no name");
}

TEST(notify_is_split_as_a_shell_would)
{
	static const char *const cases[][2] = {
		{ "notify-send  belay # c", "notify-send|belay" },
		{ "say \"a #1\" --to='b ;c' '' # it's", "say|a #1|--to=b ;c|" },
		{ "say a\\ b \"c\\\"\\d\" 'e\\' $HOME ~ *", "say|a b|c\"\\d|e\\|$HOME|~|*" },
		{ "\"/my tools/say\"", "/my tools/say" },
		{ "\"/my tools/say\" \"a\"", "/my tools/say|a" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		accept_text(format("[remote]\nnotify = %s\n", cases[i][0]));
		assert_list(&config->remote.notify, cases[i][1]);
	}
	refuse("[remote]\nnotify = say 'a\n", 2, "not closed");
	refuse("[remote]\nnotify = echo >> log\n", 2, "no shell");
	refuse("[remote]\nnotify = ./say\n", 2, "full path");
	refuse("[remote]\nnotify = ~/say\n", 2, "full path");
	refuse("[remote]\nnotify = \"say a\"\n", 2, "word by word");
	refuse(format("[remote]\nnotify = %05000d\n", 0), 2, "too long");
}

TEST(every_key_of_s3)
{
	const struct config_storage *storage = accept_text(
		"\n[S3 Logs]\nendpoint = https://oss.example.com\nregion = cn-north-1\nbucket = b\n"
		"path_style = no\naccess_key_ref = A\nsecret_key_ref = S\nsession_token_ref = T\n"
		"ca_file = ~/ca.pem\nallow = a/\nallow = b/\ndeny = a/x/\nauto = upload a/tmp/\n"
		"read_only = yes\ndisabled = True\n");

	assert_int_equal(storage->kind, STORAGE_S3);
	assert_string_equal(storage->name, "Logs");
	assert_int_equal(storage->line, 2);
	assert_string_equal(storage->access.endpoint, "https://oss.example.com");
	assert_string_equal(storage->access.region, "cn-north-1");
	assert_string_equal(storage->access.bucket, "b");
	assert_false(storage->access.path_style);
	assert_string_equal(storage->access.ca_file, format("%s/ca.pem", scratch));
	assert_string_equal(storage->user_ref, "A");
	assert_string_equal(storage->secret_ref, "S");
	assert_string_equal(storage->session_token_ref, "T");
	assert_false(storage->token_is_optional);
	assert_int_equal(storage->allow.count, 2);
	assert_string_equal(storage->allow.items[1].prefix, "b/");
	assert_int_equal(storage->deny.items[0].line, 13);
	assert_string_equal(storage->automatic.items[0].operation, "upload");
	assert_int_equal(storage->read_only, 15);
	assert_int_equal(storage->disabled, 16);
	assert_list(&config->references, "A|S|T");
	assert_true(config->has_kind[STORAGE_S3]);
	assert_false(config->has_kind[STORAGE_FDS] || config->has_kind[STORAGE_FTP]);
}

TEST(defaults_of_s3)
{
	const struct config_storage *storage = s3("read_only", "no");

	assert_null(storage->access.endpoint);
	assert_string_equal(storage->access.region, "us-east-1");
	assert_false(storage->access.path_style || storage->read_only || storage->disabled);
	assert_string_equal(storage->user_ref, "AWS_ACCESS_KEY_ID");
	assert_string_equal(storage->secret_ref, "AWS_SECRET_ACCESS_KEY");
	assert_string_equal(storage->session_token_ref, "AWS_SESSION_TOKEN");
	assert_true(storage->token_is_optional);
	assert_list(&config->references,
		    "AWS_ACCESS_KEY_ID|AWS_SECRET_ACCESS_KEY|AWS_SESSION_TOKEN");

	assert_true(s3("endpoint", "http://minio:9000")->access.path_style);
	assert_true(accept_text("[s3 a]\nbucket = my.site\n")->access.path_style);
	assert_false(s3("session_token_ref", "T")->token_is_optional);
	assert_null(accept_text(S3 "access_key_ref = A\nsecret_key_ref = S\n")->session_token_ref);
	refuse(S3 "access_key_ref = A\n", 1, "no secret_key_ref");
	refuse(S3 "secret_key_ref = S\n", 1, "no access_key_ref");
}

TEST(ftp_hosts_and_ports)
{
	const struct config_storage *storage = accept_text(FTP "host = H.org\ntls = explicit\n");

	assert_string_equal(storage->access.host, "h.org");
	assert_int_equal(storage->access.tls, STORAGE_TLS_EXPLICIT);
	assert_int_equal(storage->access.port, 21);
	assert_string_equal(storage->user_ref, "U");
	assert_string_equal(storage->secret_ref, "P");
	assert_int_equal(accept_text(FTP "host = h\ntls = implicit\n")->access.port, 990);
	assert_int_equal(accept_text(FTP "port = 21\nhost = h\ntls = implicit\n")->access.port, 21);
	assert_string_equal(accept_text(FTP "host = ::1\ntls = none\n")->access.host, "[::1]");
	refuse(FTP "host = ftp://h\n", 4, "no scheme");
	refuse(FTP "host = h:21\n", 4, "port");
	refuse(FTP "host = me@h\n", 4, "_ref");
	refuse(FTP "port = 0\n", 4, "1 to 65535");
	refuse(FTP "port = 65536\n", 4, "65535");
	refuse(FTP "tls = yes\n", 4, "none, explicit or implicit");
}

TEST(each_required_key)
{
	static const char *const sections[][5] = {
		{ "fds", "endpoint = https://h", "bucket = b", "access_key_ref = A",
		  "secret_key_ref = S" },
		{ "ftp", "host = h", "tls = none", "user_ref = U", "password_ref = P" },
	};

	refuse("\n[s3 a]\n[s3 b]\nbucket = b\n", 2, "no bucket");
	for (size_t i = 0; i < 2 * 4; i++) {
		const char *const *lines = sections[i / 4], *const *keys = lines + 1;
		const char *missing = keys[i % 4];

		refuse(format("[%s a]\n%s\n%s\n%s\n", lines[0], keys[(i + 1) % 4],
			      keys[(i + 2) % 4], keys[(i + 3) % 4]),
		       1, "has no");
		assert_holds(config->remote_error,
			     format("no %.*s;", (int)strcspn(missing, " "), missing));
	}
}

TEST(names_of_sections)
{
	char *many = NULL;
	size_t size;
	FILE *stream = open_memstream(&many, &size);

	accept_text(S3 FTP "host = h\ntls = none\n[s3 b]\nbucket = b\n");
	assert_int_equal(config->storage_count, 3);
	refuse(S3 "[s3 A]\nbucket = c\n", 3, "line 1 has the same name");
	refuse(S3 "bucket = c\n", 3, "already set on line 2");
	refuse("[s3]\n", 1, "[s3 NAME]");
	refuse("[s3 a/b]\n", 1, "[s3 NAME]");
	refuse("[s3:a]\n", 1, "[s3 NAME]");
	for (int i = 0; i <= 1000; i++)
		fprintf(stream, "[s3 n%d]\nbucket = b\n", i);
	fclose(stream);
	refuse(many, 2001, "more than 1000");
	free(many);
}

TEST(endpoints)
{
	static const char *const cases[][2] = {
		{ "HTTPS://S3.Example.com/", "https://s3.example.com" },
		{ "https://h:443", "https://h" },
		{ "http://h:80/", "http://h" },
		{ "http://h:443", "http://h:443" },
		{ "http://127.0.0.1:9000", "http://127.0.0.1:9000" },
		{ "https://[::1]:9000", "https://[::1]:9000" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(s3("endpoint", cases[i][0])->access.endpoint, cases[i][1]);
	refuse_s3("endpoint", "h:9000", "https://");
	refuse_s3("endpoint", "https://", "not a host");
	refuse_s3("endpoint", "https://a b", "not a host");
	refuse_s3("endpoint", "https://[::x]", "not a host");
	refuse_s3("endpoint", "https://h/bucket", "bucket key");
	refuse_s3("endpoint", "https://h?a", "nothing may follow");
	refuse_s3("endpoint", "https://h:65536", "no port");
	refuse_s3("endpoint", "https://me:word@h", "_ref");
	refuse_s3("region", "a/b", "name alone");
	refuse("[s3 a]\nbucket = s3://b\n", 2, "name alone");
}

TEST(prefixes_as_people_write_them)
{
	static const char *const cases[][2] = {
		{ "logs", "logs" },
		{ "/logs/", "logs/" },
		{ "./logs/", "logs/" },
		{ "logs/*", "logs/" },
		{ "logs/**", "logs/" },
		{ "logs/a-*", "logs/a-" },
		{ "*", "" },
		{ "/", "" },
		{ ".git/", ".git/" },
		{ "logs/.*", "logs/." },
		{ "\"a, b/*\"", "a, b/" },
		{ "'a//[b]*'", "a//[b]*" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(s3("deny", cases[i][0])->deny.items[0].prefix, cases[i][1]);
	refuse_s3("deny", "*.key", "no wildcards");
	refuse_s3("deny", "logs/*/audit/", "no wildcards");
	refuse_s3("deny", "a/, b/", "several prefixes");
	refuse_s3("deny", "a/ b/", "several prefixes");
	refuse_s3("deny", "s3://b/logs/", "not a URL");
	refuse_s3("deny", "a/../b", "from the top");
	refuse_s3("deny", ".", "from the top");
	refuse_s3("deny", "a//b", "two slashes");
	refuse_s3("deny", "a\\b", "backslash");
	refuse_s3("deny", "$USER/", "not expanded");
	refuse_s3("deny", "~/a", "leading");
	refuse_s3("allow", "", "no value");
}

TEST(auto_rules)
{
	static const char *const cases[][3] = {
		{ "Upload", "upload", "" },
		{ "*", "*", "" },
		{ "* *", "*", "" },
		{ "delete\t/tmp/* # c", "delete", "tmp/" },
		{ "copy \"a #b/\" # c", "copy", "a #b/" },
		{ "\"move a b/\"", "move", "a b/" },
		{ "mkdir upload/", "mkdir", "upload/" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct config_rule *rule = s3("auto", cases[i][0])->automatic.items;

		assert_string_equal(rule->operation, cases[i][1]);
		assert_string_equal(rule->prefix, cases[i][2]);
	}
	refuse_s3("auto", "yes", "not an operation");
	refuse_s3("auto", "tmp/", "not an operation");
	refuse_s3("auto", "upload,download", "not an operation");
	refuse_s3("auto", "upload download", "two operations");
	refuse_s3("auto", "upload a/ b/", "several prefixes");
	refuse_s3("auto", "upload \"\"", "empty");
}

TEST(a_mistake_spares_the_trash_and_the_references)
{
	setenv("MEANT_1", "x", 1);
	setenv("MEANT_2", "x", 1);
	refuse("[remote]\ngarbled\n[fds a\naccess_key_ref = A\nsecretkey_ref = B\n[s3 b]\n"
	       "[ftp]\nuser_ref C\npassword_ref = ${MEANT_1}\npassword_ref = MEANT_2,\n"
	       "[ssh c]\npassphrase_ref = D\npassword_ref = A\n[trash]\nretention_days = 3\n",
	       2, "KEY = VALUE");
	assert_int_equal(config->trash.retention_days, 3);
	assert_true(config->has_kind[STORAGE_FDS] && config->has_kind[STORAGE_FTP]);
	assert_list(&config->references, "A|AWS_ACCESS_KEY_ID|AWS_SECRET_ACCESS_KEY|"
					 "AWS_SESSION_TOKEN|B|C|D|MEANT_1|MEANT_2|SSH_AUTH_SOCK");
	refuse("[trash]\n[s3 a\n", 2, "not closed");
	refuse(S3 "alow = a/\n", 3, "allow, deny");
	refuse("[ssh a]\ngarbled\n", 2, "KEY = VALUE");
	accept_text(
		"[ssh a]\nhost = h\nuser = lab\nkey_file = /k\n[root a:b]\npath = /\n[artifacts]\n");
}

TEST(a_secret_is_refused)
{
	static const char *const secrets[] = {
		"AKIAIOSFODNN7EXAMPLE", "wJalr/K7+b=", "hunter2",
		"minioadmin",           "5411735",     "ghp_16C7e42F292c6912E771"
	};

	for (size_t i = 0; i < COUNT_OF(secrets); i++) {
		refuse(format("[fds a]\nsecret_key_ref = %s\n", secrets[i]), 2,
		       "looks like a secret");
		assert_lacks(config->remote_error, secrets[i]);
		assert_list(&config->references, "");
	}
	refuse_s3("secret_key", "x", "a secret does not belong");
	refuse_s3("AWS_ACCESS_KEY_ID", "x", "a secret does not belong");
	refuse("[ssh a]\npassword = x\n", 2, "a secret does not belong");
	refuse_s3("secret_key_ref", "$MY_KEY", "bare name");
	refuse("[ftp a]\nuser_ref = USER\n", 2, "a run needs");
	assert_list(&config->references, "");
	accept_text(S3 "access_key_ref = oss_key_2\nsecret_key_ref = OSSSECRET\n");
}

TEST(no_mistake_repeats_the_file)
{
	static const char *const pieces[] = {
		SECRET, SECRET, (SECRET "_ref"), "=", " ", ":", "[", "]", "\"", "/",
		"@",    "\n",   "https://",
	};
	static const char *const starts[] = {
		"",
		"[",
		"[s3 ",
		"[trash]\n",
		"[trash]\nroot = ",
		"[trash]\nmode = ",
		"[trash]\nmax_size = ",
		"[remote]\napproval_wait = ",
		"[remote]\nnotify = ",
		S3,
		(S3 "endpoint = "),
		(S3 "region = "),
		(S3 "deny = "),
		(S3 "auto = "),
		(S3 "secret_key_ref = "),
		(S3 "read_only = "),
		(FTP "host = "),
		(FTP "tls = "),
	};
	unsigned seed = 1, mistakes = 0;

	for (size_t round = 0; round < 4000; round++) {
		char buffer[512], *error;
		struct text text = TEXT_OVER(buffer);
		const char *message;

		text_add(&text, starts[round % COUNT_OF(starts)]);
		add_mixture(&text, pieces, COUNT_OF(pieces), 1 + (int)(round % 5), &seed);
		save(INI, buffer);
		config_free(config);
		config = config_load(INI, &error);
		message = config ? config->remote_error : error;
		mistakes += message != NULL;
		assert_lacks(message, SECRET);
		free(error);
	}
	assert_in_range(mistakes, 2000, 3999);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(remote_settings),
		RUN(notify_is_split_as_a_shell_would),
		RUN(every_key_of_s3),
		RUN(defaults_of_s3),
		RUN(ftp_hosts_and_ports),
		RUN(each_required_key),
		RUN(names_of_sections),
		RUN(endpoints),
		RUN(prefixes_as_people_write_them),
		RUN(auto_rules),
		RUN(a_mistake_spares_the_trash_and_the_references),
		RUN(a_secret_is_refused),
		RUN(no_mistake_repeats_the_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
