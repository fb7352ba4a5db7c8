// SPDX-License-Identifier: MIT
#include "backends/ftp/lines.h"

#include "common/macros.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>

#include <cmocka.h>

#define MARCH_2020 1583280000 // 2020-03-04 00:00
#define AT_5_06 (5 * 3600 + 6 * 60)
#define NOW (MARCH_2020 + 30 * 86400)

static const char *const names[] = {
	"plain",
	"two  blanks",
	" leading",
	"   leading",
	"trailing ",
	" ",
	"a -> b",
	" -> ",
	"*?[a]{b,c}",
	"-l",
	"a;type=dir; b",
	"size=9;",
	"1 Jan  1  2001 x",
	"<DIR> x",
	"total 4",
	"...",
	"\"q\"\t\\",
	"\xff\xfe",
};

static char line[512];
static struct ftp_item item;

static enum ftp_line parse(bool is_mlsd, const char *start, const char *name)
{
	snprintf(line, sizeof(line), "%s%s", start, name);
	return is_mlsd ? ftp_parse_mlsd(line, &item) : ftp_parse_list(line, NOW, &item);
}

// Whatever the name, the line says the same of it.
static void check(bool is_mlsd, const char *start, enum ftp_kind kind, uint64_t size, int64_t mtime)
{
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		assert_int_equal(parse(is_mlsd, start, names[i]), FTP_LINE_ITEM);
		assert_string_equal(item.name, names[i]);
		assert_int_equal(item.kind, kind);
		assert_int_equal(item.size, size);
		assert_int_equal(item.mtime, mtime);
	}
	assert_int_equal(parse(is_mlsd, start, "."), FTP_LINE_FILLER);
	assert_int_equal(parse(is_mlsd, start, ".."), FTP_LINE_FILLER);
	assert_int_equal(parse(is_mlsd, start, "../a"), FTP_LINE_GARBLED);
	assert_int_equal(parse(is_mlsd, start, "a/"), FTP_LINE_GARBLED);
	assert_int_equal(parse(is_mlsd, start, ""), FTP_LINE_GARBLED);
}

static void mlsd(void **state)
{
	(void)state;
	check(true, "type=file;size=7;modify=20200304050600; ", FTP_FILE, 7, MARCH_2020 + AT_5_06);
	check(true, "Modify=20200304000000.123;Size=5000000000;Type=File; ", FTP_FILE, 5000000000,
	      MARCH_2020);
	check(true, "media-type=dir;unix.owner=a b;size=1;type=file; ", FTP_FILE, 1, 0);
	check(true, "size=4096;type=dir; ", FTP_DIRECTORY, 0, 0);
	check(true, "type=OS.unix=slink:/a b;size=4; ", FTP_LINK, 0, 0);
	check(true, "type=OS.unix=symlink; ", FTP_LINK, 0, 0);
	assert_int_equal(parse(true, "type=cdir; ", "/home/a"), FTP_LINE_FILLER);
	assert_int_equal(parse(true, "type=pdir; ", "/home"), FTP_LINE_FILLER);
}

static void unix_list(void **state)
{
	(void)state;
	check(false, "-rw-r--r--    1 1000     1000            7 Mar 04 05:06 ", FTP_FILE, 7,
	      MARCH_2020 + AT_5_06);
	check(false, "-rw-r--r--+ 1 a domain users 5000000000 Mar  4  2020 ", FTP_FILE, 5000000000,
	      MARCH_2020);
	check(false, "-rw-r--r-- 1 may 7 Mar  4 2020  ", FTP_FILE, 7, MARCH_2020);
	check(false, "-rw-r--r-- 1 may 12 7 2020-03-04 05:06 ", FTP_FILE, 7, MARCH_2020 + AT_5_06);
	check(false, "drwxrwsr-t 2 a b 4096 Mar 04  2020 ", FTP_DIRECTORY, 0, MARCH_2020);
	assert_int_equal(parse(false, "total 12", ""), FTP_LINE_FILLER);
	parse(false, "-rwSr-s--x 1 a b 7 Mar 04  2020 ", "a");
	assert_int_equal(item.mode, 0651);
}

static void a_date_without_a_year_is_not_in_the_future(void **state)
{
	(void)state;
	check(false, "-rw-r--r-- 1 a b 7 Dec 31 00:00 ", FTP_FILE, 7, 1577750400);
	check(false, "-rw-r--r-- 1 a b 7 Apr 04 00:00 ", FTP_FILE, 7, NOW + 86400);
}

static void a_link_ends_at_its_own_arrow(void **state)
{
	char start[256];

	(void)state;
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		snprintf(start, sizeof(start), "lrwxrwxrwx 1 a b 7 Mar 04  2020 %s -> ", names[i]);
		assert_int_equal(parse(false, start, "/x -> y"), FTP_LINE_ITEM);
		assert_string_equal(item.name, names[i]);
		assert_int_equal(item.kind, FTP_LINK);
	}
	assert_int_equal(parse(false, "lrwxrwxrwx 1 a b 0 Mar 04  2020 ", "a -> /b"),
			 FTP_LINE_ITEM);
	assert_string_equal(item.name, "a");
}

static void dos_list(void **state)
{
	(void)state;
	check(false, "03-04-20  05:06AM                    7 ", FTP_FILE, 7, MARCH_2020 + AT_5_06);
	check(false, "03-04-2020  12:00AM 7 ", FTP_FILE, 7, MARCH_2020);
	check(false, "03-04-20  12:00PM 7 ", FTP_FILE, 7, MARCH_2020 + 12 * 3600);
	check(false, "03-04-20  17:06 7 ", FTP_FILE, 7, MARCH_2020 + AT_5_06 + 12 * 3600);
	check(false, "01-01-99  12:00AM       <DIR>          ", FTP_DIRECTORY, 0, 915148800);
	assert_int_equal(parse(false, "03-04-20  05:06AM <JUNCTION> ", "a b [C:\\c]"),
			 FTP_LINE_ITEM);
	assert_string_equal(item.name, "a b");
	assert_int_equal(item.kind, FTP_LINK);
}

static void what_makes_no_sense_is_garbled_and_left_whole(void **state)
{
	static const char *const lines[] = {
		"hello",
		"-",
		"-rw-r--r--",
		"-rw-r--r-- 1 a b 99999999999999999999 Mar 04  2020 a",
		"-rw-r--r-- 1 a b 7 Mrz 04  2020 a",
		"lrwxrwxrwx 1 a b 1 Mar 04  2020 a/b -> c",
		"13-04-20  05:06AM 7 a",
		"03-04-20  05:06AM -7 a",
		"type=file; no size",
		"type=file;size=-1; a",
		"type=file;size=1x; a",
		"size=1; a;type=file; b",
	};

	(void)state;
	for (size_t i = 0; i < 2 * COUNT_OF(lines); i++) {
		assert_int_equal(parse(i % 2, lines[i / 2], ""), FTP_LINE_GARBLED);
		assert_string_equal(line, lines[i / 2]);
	}
}

// Each is given a block of its exact size, for the sanitizers to watch.
static void a_line_cut_anywhere_gives_no_bad_name(void **state)
{
	static const char *const lines[] = {
		"lrwxrwxrwx 1 a b 3 Mar 04  2020 a -> b/c",
		"-rw-r--r-- 1 a b 3 2020-03-04 05:06 ../a",
		"03-04-20  05:06AM <SYMLINK> ..a [b]",
		"type=file;size=1;modify=20200304050600; ../a",
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		for (size_t length = 0; length <= strlen(lines[i]); length++) {
			char *cut = strndup(lines[i], length);

			assert_non_null(cut);
			if (ftp_parse_mlsd(cut, &item) == FTP_LINE_ITEM ||
			    ftp_parse_list(cut, NOW, &item) == FTP_LINE_ITEM) {
				assert_null(strchr(item.name, '/'));
				assert_true(item.name[strspn(item.name, ".")]);
			}
			free(cut);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(mlsd),
		cmocka_unit_test(unix_list),
		cmocka_unit_test(a_date_without_a_year_is_not_in_the_future),
		cmocka_unit_test(a_link_ends_at_its_own_arrow),
		cmocka_unit_test(dos_list),
		cmocka_unit_test(what_makes_no_sense_is_garbled_and_left_whole),
		cmocka_unit_test(a_line_cut_anywhere_gives_no_bad_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
