// SPDX-License-Identifier: MIT
#include "policy/config/config.h"

#include "common/macros.h"
#include "common/text.h"

#include <endian.h>
#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <pwd.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cmocka.h>

#define INI "belay.ini"
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

static char folder[PATH_MAX];
static struct config *config;
static char *error;

// A test cannot add users or become one, so local.mk has the linker send these calls here.
static struct passwd user;
static struct group group;
static bool has_names;
static uid_t effective_uid;

int test_getpwuid(uid_t uid, void *entry, void *strings, size_t size,
		  struct passwd **found) __asm__("__wrap_getpwuid_r");
int test_getgrgid(gid_t gid, void *entry, void *strings, size_t size,
		  struct group **found) __asm__("__wrap_getgrgid_r");
uid_t test_geteuid(void) __asm__("__wrap_geteuid");

int test_getpwuid(uid_t uid, void *entry, void *strings, size_t size, struct passwd **found)
{
	(void)entry, (void)strings, (void)size;
	*found = has_names && uid == getuid() ? &user : NULL;
	return 0;
}

int test_getgrgid(gid_t gid, void *entry, void *strings, size_t size, struct group **found)
{
	(void)entry, (void)strings, (void)size;
	*found = has_names && gid == getgid() ? &group : NULL;
	return 0;
}

uid_t test_geteuid(void)
{
	return effective_uid;
}

static void forget(void)
{
	config_free(config);
	free(error);
	config = NULL;
	error = NULL;
}

static int set_up(void **state)
{
	static char name[] = "me", home[] = "/home/listed", *no_members[] = { NULL };
	char template[] = "config.XXXXXX";

	(void)state;
	user = (struct passwd){ .pw_name = name, .pw_gid = getgid(), .pw_dir = home };
	group = (struct group){ .gr_name = name, .gr_mem = no_members };
	has_names = true;
	effective_uid = getuid();
	umask(022);
	if (!mkdtemp(template) || chdir(template) < 0 || !getcwd(folder, sizeof(folder)))
		return -1;
	return setenv("HOME", "/home/me", 1);
}

static int tear_down(void **state)
{
	(void)state;
	forget();
	remove(INI);
	return chdir("..") < 0 ? -1 : rmdir(folder);
}

// The result lasts until the next call.
PRINTF_LIKE(1) static const char *format(const char *pattern, ...)
{
	static char buffer[2 * MIB];
	va_list arguments;

	va_start(arguments, pattern);
	vsnprintf(buffer, sizeof(buffer), pattern, arguments);
	va_end(arguments);
	return buffer;
}

static void save_bytes(const char *bytes, size_t size)
{
	FILE *file = fopen(INI, "we");

	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, size, file), size);
	assert_int_equal(fclose(file), 0);
}

static void save(const char *text)
{
	save_bytes(text, strlen(text));
}

static const struct config_trash *assert_loads(const char *path)
{
	forget();
	config = config_load(path, &error);
	assert_string_equal(error ? error : "", "");
	assert_non_null(config);
	return &config->trash;
}

// Returns errno.
static int assert_fails(const char *start, const char *words)
{
	int cause;

	forget();
	config = config_load(INI, &error);
	cause = errno;
	if (config || !text_starts_with(error, start) || !strstr(error, words))
		fail_msg("wanted \"%s...%s\", got \"%s\"", start, words, config ? "" : error);
	return cause;
}

static const struct config_trash *load(const char *text)
{
	save(text);
	return assert_loads(INI);
}

static void refuse(const char *text, const char *start, const char *words)
{
	save(text);
	assert_int_equal(assert_fails(start, words), EINVAL);
}

static const struct config_trash *set(const char *key, const char *value)
{
	return load(format("[trash]\n%s = %s\n", key, value));
}

static void refuse_value(const char *key, const char *value, const char *words)
{
	refuse(format("[trash]\n%s = %s\n", key, value), INI ":2: ", words);
}

static void assert_defaults(const struct config_trash *trash)
{
	assert_null(trash->root);
	assert_false(trash->desktop);
	assert_false(trash->proceed);
	assert_int_equal(trash->retention_days, 14);
	assert_int_equal(trash->grace_hours, 24);
	assert_int_equal(trash->max_size, 5 * GIB);
	assert_int_equal(trash->min_free, GIB);
	assert_int_equal(trash->max_copy, UINT64_MAX);
	assert_int_equal(trash->scratch.count + trash->exclude.count, 0);
}

#define TEST(name) static void name(void **state __attribute__((unused)))

TEST(defaults)
{
	assert_defaults(assert_loads(NULL));
	assert_defaults(load(""));
	assert_defaults(load("# mode = system\n; mode = system\n[trash]"));
}

TEST(every_key)
{
	const struct config_trash *trash =
		load("[trash]\nroot = /srv/trash\nmode = system\non_failure = proceed\n"
		     "retention_days = 3\ngrace_hours = 4\n"
		     "max_size = 6G\nmin_free = 7M\nmax_copy = 8\n"
		     "scratch = *.ckpt\nexclude = /a\nscratch = out/tmp\nexclude = /b\n");

	assert_string_equal(trash->root, "/srv/trash");
	assert_true(trash->desktop);
	assert_true(trash->proceed);
	assert_int_equal(trash->retention_days, 3);
	assert_int_equal(trash->grace_hours, 4);
	assert_int_equal(trash->max_size, 6 * GIB);
	assert_int_equal(trash->min_free, 7 * MIB);
	assert_int_equal(trash->max_copy, 8);
	assert_int_equal(trash->scratch.count, 2);
	assert_string_equal(trash->scratch.items[0], "*.ckpt");
	assert_string_equal(trash->scratch.items[1], "out/tmp");
	assert_int_equal(trash->exclude.count, 2);
	assert_string_equal(trash->exclude.items[0], "/a");
	assert_string_equal(trash->exclude.items[1], "/b");
}

TEST(files_as_people_save_them)
{
	static const char *const files[] = {
		"[trash]\nroot=/a b\nmode=system",
		"[trash]\r\nroot = /a b\r\nmode = system\r\n",
		"[trash]\rroot = /a b\rmode = system\r",
		"\ufeff[trash]\nroot = /a b\n\ufeff[trash]\nmode = system\n",
		"  [ trash ]\n\n root = /a b \t\n\t\tmode = system\n",
		"[TRASH]\nRoot = /a b\nMODE = System\n",
		"[trash] # a]\nroot = /a b # it's = \"x\"\nmode = system\t; c\n",
		"[trash]\nroot: /a b\nmode : system\n",
		"[trash]\nroot = \"/a b\" # \"c\"\nmode = 'system'\n",
		"[trash]\nroot = \u201c/a b\u201d\nmode = \u2018system\u2019\n",
		"[trash]\n\u00a0root\u00a0=\u00a0/a b\u00a0# c\nmode = system\u3000\n",
	};

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		assert_string_equal(load(files[i])->root, "/a b");
		assert_true(config->trash.desktop);
	}
}

TEST(an_indented_line_is_its_own_setting)
{
	const struct config_trash *trash = load("[trash]\nexclude = /a\n  scratch = /b\n");

	assert_int_equal(trash->exclude.count, 1);
	assert_int_equal(trash->scratch.count, 1);
	refuse("[trash]\nexclude = /a\n  /b\n", INI ":3: ", "not a setting");
}

TEST(no_tail_of_a_long_comment_becomes_a_setting)
{
	for (int width = 150; width < 450; width++) {
		assert_defaults(load(format("[trash]\n#%0*dexclude = /a\n", width, 0)));
		assert_defaults(load(format("[trash]\nmode = dir #%*sexclude = /a\n", width, "")));
	}
}

TEST(long_lines_are_read_whole)
{
	char path[PATH_MAX + 1] = "";

	for (int i = 0; i < PATH_MAX - 1; i++)
		path[i] = i % 100 ? 'a' : '/';
	assert_string_equal(set("root", path)->root, path);
	path[PATH_MAX - 1] = 'a';
	refuse_value("root", path, "too long");

	assert_true(
		load(format("[trash]\n%*smode%*s=%*ssystem", 999, "", 999, "", 999, ""))->desktop);
	assert_defaults(load(format("[s3 %0*d]\nmode = system\n", 999, 0)));
	refuse(format("[trash%*sx]\n", 999, ""), INI ":1: ", "takes no name");
}

TEST(comment_signs_and_quotes_inside_values)
{
	assert_string_equal(set("root", "/a#b;c=d:e")->root, "/a#b;c=d:e");
	assert_string_equal(set("root", "\"/a #b ;c \" # d")->root, "/a #b ;c ");
	assert_string_equal(set("root", "/o'brien # it's")->root, "/o'brien");
	assert_string_equal(set("scratch", "\"#*#\"")->scratch.items[0], "#*#");
	refuse_value("scratch", "#*#", "no value");
	refuse_value("root", "\"\"", "no value");
	refuse_value("root", "\"/a", "quote");
	refuse_value("root", "~/\"a b\"", "quote");
	refuse_value("scratch", "'a' 'b'", "quote");
}

TEST(malformed_lines)
{
	refuse("\r\n\r\n[trash\r\n", INI ":3: ", "not closed");
	refuse("[trash] mode = dir\n", INI ":1: ", "line of its own");
	refuse("[trash]\nmode dir\n", INI ":2: ", "KEY = VALUE");
	refuse("[trash]\nmode # a = b\n", INI ":2: ", "KEY = VALUE");
	refuse("[trash]\n= dir\n", INI ":2: ", "KEY = VALUE");
}

TEST(other_encodings)
{
	static const char marked[] = "\xff\xfe[\0t\0", bare[] = "[\0t\0";
	static const char damaged[] = "[trash]\nexclude = /a\0/b\n";

	save_bytes(marked, sizeof(marked) - 1);
	assert_fails(INI ": ", "UTF-16");
	save_bytes(bare, sizeof(bare) - 1);
	assert_fails(INI ":1: ", "UTF-16");
	save_bytes(damaged, sizeof(damaged) - 1);
	assert_fails(INI ":2: ", "NUL");
	assert_string_equal(set("root", "/caf\xe9")->root, "/caf\xe9");
}

TEST(unknown_and_misplaced_names)
{
	refuse("\nmode = dir\n", INI ":2: ", "put [trash] above");
	refuse("[trash]\n[trahs]\n", INI ":2: unknown section", "[trash]");
	refuse("[]\n", INI ":1: ", "unknown section");
	refuse("[trash]\nmaxsize = 1G\n", INI ":2: unknown key maxsize", "max_size");
	refuse_value("mode", "desktop", "dir or system");
	refuse_value("on_failure", "yes", "refuse or proceed");
}

TEST(a_key_is_set_once)
{
	refuse("[trash]\nroot = /a\nROOT = /b\n", INI ":3: ", "already set on line 2");
	refuse("[trash]\nmode = dir\n[remote]\n[trash]\nmode = dir\n", INI ":5: ", "line 2");
}

TEST(other_sections_leave_the_trash_alone)
{
	assert_defaults(
		load("[trash]\n[remote]\nmode = system\n[s3 a]\nallow =\n[fds b]\n[ftp c]\n"
		     "[SSH d]\nallow = \"a b\" c\n[root d:e]\n[artifacts]\nmax_size = 2G\n"));
	assert_true(load("[remote]\n[trash]\nmode = system\n")->desktop);
}

TEST(numbers)
{
	assert_int_equal(set("retention_days", "010")->retention_days, 10);
	assert_int_equal(set("retention_days", "36500")->retention_days, 36500);
	assert_int_equal(set("grace_hours", "0")->grace_hours, 0);
	refuse_value("retention_days", "36501", "36500 at most");
	refuse_value("grace_hours", "876001", "876000 at most");
	refuse_value("grace_hours", "18446744073709551617", "too large");
	refuse_value("grace_hours", "-1", "negative");
	refuse_value("grace_hours", "1.5", "whole number");
	refuse_value("grace_hours", "2d", "whole number");
}

TEST(sizes)
{
	static const char *const five[] = { "5G",    "5g",         "5GB",         "5 GiB",
					    "5120m", "5368709120", "5368709120B", "5.0\u00a0gb" };
	static const char *const wrong[] = { "G",     ".",    "1,5G", "1.5",    "5X",
					     "5GiBs", "0x10", "1e3",  "1.2.3G", "5 5G" };

	for (size_t i = 0; i < COUNT_OF(five); i++)
		assert_int_equal(set("min_free", five[i])->min_free, 5 * GIB);
	for (size_t i = 0; i < COUNT_OF(wrong); i++)
		refuse_value("min_free", wrong[i], "not a size");
	assert_int_equal(set("min_free", "1.5G")->min_free, 1536 * MIB);
	assert_int_equal(set("min_free", ".1k")->min_free, 102);
	assert_int_equal(set("min_free", "2T")->min_free, 2048 * GIB);
	assert_int_equal(set("min_free", "8191.99999999999999999999P")->min_free, INT64_MAX);
	refuse_value("min_free", "8192P", "too large");
	refuse_value("min_free", "18446744073709551617", "too large");
	refuse_value("min_free", "-1G", "negative");
}

TEST(zero_means_zero)
{
	assert_int_equal(set("retention_days", "0")->retention_days, 0);
	assert_int_equal(set("max_size", "0")->max_size, 0);
	assert_int_equal(set("max_copy", "0")->max_copy, 0);
	assert_int_equal(set("min_free", "0")->min_free, 0);
}

TEST(paths_are_tidied)
{
	assert_string_equal(set("root", "//no-such/./b//c/../.d/")->root, "/no-such/b/.d");
	assert_string_equal(set("exclude", "/../no-such/...")->exclude.items[0], "/no-such/...");
	refuse_value("exclude", "/no-such/..", "every file");
	refuse_value("root", "/", "every file");
}

TEST(dot_dot_after_a_link_goes_where_the_kernel_goes)
{
	assert_int_equal(symlink("/usr/bin", "link"), 0);
	load(format("[trash]\nexclude = '%s/link/../x'\n", folder));
	assert_int_equal(unlink("link"), 0);
	assert_string_equal(config->trash.exclude.items[0], "/usr/x");
}

TEST(tilde)
{
	assert_string_equal(set("exclude", "~")->exclude.items[0], "/home/me");
	assert_string_equal(set("root", "\"~/a/~\"")->root, "/home/me/a/~");
	refuse_value("root", "~you/a", "only ~ and ~/");
	setenv("HOME", "/home//[me]/", 1);
	assert_string_equal(set("exclude", "~/a")->exclude.items[0], "/home/[me]/a");
	assert_string_equal(set("scratch", "~/*.o")->scratch.items[0], "/home/[[]me]/*.o");
	unsetenv("HOME");
	assert_string_equal(set("root", "~/a")->root, "/home/listed/a");
	has_names = false;
	refuse_value("root", "~/a", "set HOME");
}

TEST(paths_that_would_be_misread)
{
	refuse_value("root", "trash", "not an absolute path");
	refuse_value("exclude", "./cache", "not an absolute path");
	refuse_value("exclude", "/mnt/*", "no wildcards");
	refuse_value("exclude", "/a, /b", "several paths");
	refuse_value("exclude", "/a:~/b", "several paths");
	refuse_value("root", "$HOME/trash", "not expanded");
	refuse_value("root", "\"/data/${USER}\"", "not expanded");
	refuse_value("root", "/my\\ files", "backslash");
	assert_string_equal(set("root", "'/$A\\\" /b'")->root, "/$A\\\" /b");
}

TEST(patterns)
{
	assert_string_equal(set("scratch", "build/")->scratch.items[0], "build");
	assert_string_equal(set("scratch", "a//./[bc]?")->scratch.items[0], "a/[bc]?");
	assert_string_equal(set("scratch", "/var/*/")->scratch.items[0], "/var/*");
	assert_string_equal(set("scratch", "\"my build\"")->scratch.items[0], "my build");
	refuse_value("scratch", "*.a *.b", "several patterns");
	refuse_value("scratch", "*.a,*.b", "several patterns");
	refuse_value("scratch", "!keep", "negated");
	refuse_value("scratch", "a/**/b", "any depth");
	refuse_value("scratch", "./build", "current folder");
	refuse_value("scratch", "a/../b", "current folder");
	refuse_value("scratch", "/", "every file");
}

TEST(the_lists_share_a_limit)
{
	load(format("[trash]\nscratch = %04095d\nexclude = /%04094d\n", 0, 0));
	refuse(format("[trash]\nscratch = %04095d\nexclude = /%04093d\nscratch = a\n", 0, 0),
	       INI ":4: ", "8.0 KiB");
}

TEST(the_file_has_a_limit)
{
	assert_true(load(format("%*s", (int)MIB, "[trash]\nmode = system"))->desktop);
	refuse(format("%*s", (int)MIB + 1, ""), INI ": ", "larger than 1.0 MiB");
}

TEST(errors_are_safe_for_a_terminal)
{
	assert_null(config_load("a\nb", &error));
	assert_true(text_starts_with(error, "a\\nb: "));
}

TEST(only_a_missing_file_gives_enoent)
{
	assert_int_equal(assert_fails(INI ": ", "No such file"), ENOENT);
	assert_int_equal(symlink("gone", INI), 0);
	assert_int_equal(assert_fails(INI ": ", "leads nowhere"), EINVAL);
	assert_int_equal(remove(INI), 0);
	assert_int_equal(mkdir(INI, 0700), 0);
	assert_int_equal(assert_fails(INI ": ", "folder"), EINVAL);
	assert_int_equal(remove(INI), 0);
	assert_int_equal(mkfifo(INI, 0600), 0);
	assert_int_equal(assert_fails(INI ": ", "pipe"), EINVAL);
}

TEST(a_file_that_others_can_write_is_refused)
{
	save("");
	assert_int_equal(chmod(INI, 0646), 0);
	assert_fails(INI ": ", "chmod go-w");
	assert_int_equal(chmod(INI, 0644), 0);
	// Root's files are trusted, so as root the file has to change hands.
	if (getuid() == 0)
		assert_int_equal(chown(INI, 2, 2), 0);
	effective_uid++;
	assert_fails(INI ": ", "another user");
}

TEST(only_a_group_of_ones_own_may_write)
{
	static char other[] = "staff", *members[] = { other, NULL };

	save("");
	assert_int_equal(chmod(INI, 0664), 0);
	assert_loads(INI);
	group.gr_name = other;
	assert_fails(INI ": ", "chmod go-w");
	group.gr_name = user.pw_name;
	group.gr_mem = members;
	assert_fails(INI ": ", "chmod go-w");
}

TEST(an_access_control_list_that_grants_writing_is_refused)
{
	const struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[5];
	} acl = { { htole32(POSIX_ACL_XATTR_VERSION) },
		  { { htole16(ACL_USER_OBJ), htole16(ACL_READ), 0 },
		    { htole16(ACL_USER), htole16(ACL_WRITE), htole32(getuid()) },
		    { htole16(ACL_GROUP_OBJ), 0, 0 },
		    { htole16(ACL_MASK), htole16(ACL_WRITE), 0 },
		    { htole16(ACL_OTHER), 0, 0 } } };

	save("");
	if (setxattr(INI, "system.posix_acl_access", &acl, sizeof(acl), 0) < 0) {
		assert_int_equal(errno, ENOTSUP);
		print_message("this file system has no access control lists\n");
		skip();
	}
	assert_fails(INI ": ", "chmod go-w");
}

TEST(any_mixture_loads_or_gives_one_plain_line)
{
	static const char *const pieces[] = {
		"\nroot = /",
		"\nscratch = ",
		"\nexclude = ~/",
		"\nmin_free = 1",
		"\n[",
		"]",
		"\r",
		" ",
		"=",
		":",
		"#",
		";",
		"\"",
		"'",
		"\u201c",
		"\ufeff",
		"\xc2",
		"\x1b",
		"/",
		".",
		"..",
		"~",
		"a",
		"9",
		"G",
		"*",
		"$",
	};
	unsigned seed = 1, loaded = 0;

	for (int round = 0; round < 3000; round++) {
		char buffer[256];
		struct text text = TEXT_OVER(buffer);

		text_add(&text, "[trash]");
		text_add(&text, pieces[round % 4]);
		for (int i = round % 9; i > 0; i--)
			text_add(&text, pieces[(size_t)rand_r(&seed) % COUNT_OF(pieces)]);
		remove(INI);
		save(buffer);
		forget();
		config = config_load(INI, &error);
		loaded += config != NULL;
		if (!config) {
			assert_true(text_starts_with(error, INI ":"));
			assert_null(strpbrk(error, "\n\r\x1b"));
		} else if (config->trash.root) {
			const char *root = format("%s/", config->trash.root);

			assert_int_equal(*root, '/');
			assert_false(strstr(root, "//") || strstr(root, "/./") ||
				     strstr(root, "/../"));
		}
	}
	assert_in_range(loaded, 100, 2900);
}

#define RUN(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(defaults),
		RUN(every_key),
		RUN(files_as_people_save_them),
		RUN(an_indented_line_is_its_own_setting),
		RUN(no_tail_of_a_long_comment_becomes_a_setting),
		RUN(long_lines_are_read_whole),
		RUN(comment_signs_and_quotes_inside_values),
		RUN(malformed_lines),
		RUN(other_encodings),
		RUN(unknown_and_misplaced_names),
		RUN(a_key_is_set_once),
		RUN(other_sections_leave_the_trash_alone),
		RUN(numbers),
		RUN(sizes),
		RUN(zero_means_zero),
		RUN(paths_are_tidied),
		RUN(dot_dot_after_a_link_goes_where_the_kernel_goes),
		RUN(tilde),
		RUN(paths_that_would_be_misread),
		RUN(patterns),
		RUN(the_lists_share_a_limit),
		RUN(the_file_has_a_limit),
		RUN(errors_are_safe_for_a_terminal),
		RUN(only_a_missing_file_gives_enoent),
		RUN(a_file_that_others_can_write_is_refused),
		RUN(only_a_group_of_ones_own_may_write),
		RUN(an_access_control_list_that_grants_writing_is_refused),
		RUN(any_mixture_loads_or_gives_one_plain_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
