// SPDX-License-Identifier: MIT
// A name may hold anything, so each format is read from the left, up to where the name starts.
#include "backends/ftp/lines.h"

#include "common/macros.h"
#include "common/path.h"
#include "common/text.h"

#include <ctype.h>
#include <time.h>

#define ARROW " -> "
#define ARROW_LENGTH (sizeof(ARROW) - 1)
// The server's clock may be in any time zone.
#define CLOCK_SLACK (2 * 86400)
// IIS pads "<DIR>" to where a size would end.
#define DOS_DIRECTORY_PADDING 10

// Each take_ function moves *at past what it reads, and is false if that is not there.
static bool take_char(char **at, char c)
{
	return **at == c && ++*at;
}

static bool take_blanks(char **at)
{
	size_t count = strspn(*at, " ");

	*at += count;
	return count > 0;
}

static bool take_size(char **at, uint64_t *size)
{
	const char *start = *at;

	for (*size = 0; isdigit((unsigned char)**at); ++*at) {
		if (*size > (INT64_MAX - 9) / 10)
			return false;
		*size = *size * 10 + (uint64_t)(**at - '0');
	}
	return *at > start;
}

static bool take_number(char **at, int most, int *number)
{
	uint64_t value;

	if (!take_size(at, &value) || value > (uint64_t)most)
		return false;
	*number = (int)value;
	return true;
}

static bool take_clock(char **at, struct tm *time)
{
	return take_number(at, 23, &time->tm_hour) && take_char(at, ':') &&
	       take_number(at, 59, &time->tm_min);
}

static bool take_month(char **at, struct tm *time)
{
	static const char months[][4] = { "Jan", "Feb", "Mar", "Apr", "May", "Jun",
					  "Jul", "Aug", "Sep", "Oct", "Nov", "Dec" };

	for (size_t i = 0; i < COUNT_OF(months); i++) {
		if (strncasecmp(*at, months[i], 3) == 0) {
			time->tm_mon = (int)i;
			*at += 3;
			return true;
		}
	}
	return false;
}

static int64_t seconds_in_year(struct tm time, int year)
{
	time.tm_year = year - 1900;
	return timegm(&time);
}

static int64_t seconds_lately(struct tm time, int64_t now)
{
	time_t latest = (time_t)(now + CLOCK_SLACK);
	struct tm today;
	int64_t seconds;

	if (!gmtime_r(&latest, &today))
		return 0;
	seconds = seconds_in_year(time, today.tm_year + 1900);
	return seconds <= latest ? seconds : seconds_in_year(time, today.tm_year + 1899);
}

// "Mar  4 05:06 ", "Mar  4  2020 " or "Mar  4 2020  ".
static bool take_unix_date(char **at, int64_t now, int64_t *mtime)
{
	struct tm time = { 0 };
	char *last;
	int year;

	if (!take_month(at, &time) || !take_blanks(at) || !take_number(at, 31, &time.tm_mday) ||
	    !take_blanks(at))
		return false;
	last = *at;
	if (take_clock(at, &time)) {
		*mtime = seconds_lately(time, now);
		return take_char(at, ' ');
	}
	*at = last;
	if (!take_number(at, 9999, &year) || *at - last != 4 || !take_char(at, ' '))
		return false;
	if (last[-2] != ' ')
		take_char(at, ' ');
	*mtime = seconds_in_year(time, year);
	return true;
}

// "2020-03-04 05:06 "
static bool take_iso_date(char **at, int64_t *mtime)
{
	struct tm time = { 0 };
	int year;

	if (!take_number(at, 9999, &year) || !take_char(at, '-') ||
	    !take_number(at, 12, &time.tm_mon) || !take_char(at, '-') ||
	    !take_number(at, 31, &time.tm_mday) || !take_blanks(at) || !take_clock(at, &time))
		return false;
	time.tm_mon--;
	*mtime = seconds_in_year(time, year);
	return take_char(at, ' ');
}

static enum ftp_line take_name(const char *name, struct ftp_item *item)
{
	item->name = name;
	if (item->kind != FTP_FILE)
		item->size = 0;
	if (path_is_dots(name))
		return FTP_LINE_FILLER;
	return *name && !strchr(name, '/') ? FTP_LINE_ITEM : FTP_LINE_GARBLED;
}

// A link's size is the length of its target, which tells its arrow from one in either name.
static enum ftp_line take_link_name(char *name, struct ftp_item *item)
{
	size_t length = strlen(name);
	char *arrow = strstr(name, ARROW);
	enum ftp_line line;

	if (!arrow)
		return take_name(name, item);
	if (item->size + ARROW_LENGTH < length &&
	    text_starts_with(name + length - item->size - ARROW_LENGTH, ARROW))
		arrow = name + length - item->size - ARROW_LENGTH;
	*arrow = '\0';
	line = take_name(name, item);
	if (line == FTP_LINE_GARBLED)
		*arrow = ' ';
	return line;
}

static unsigned mode_of(const char *letters)
{
	unsigned mode = 0;

	for (size_t i = 0; i < 9; i++)
		mode = mode << 1 | (islower((unsigned char)letters[i]) != 0);
	return mode;
}

// The columns before the size vary, and an owner's name may hold a blank.
static enum ftp_line parse_unix(char *line, int64_t now, struct ftp_item *item)
{
	if (!strchr("-dlbcps", line[0]) || strspn(line + 1, "-rwxsStTlL") < 9)
		return FTP_LINE_GARBLED;
	item->kind = line[0] == 'd' ? FTP_DIRECTORY : line[0] == 'l' ? FTP_LINK : FTP_FILE;
	item->mode = mode_of(line + 1);
	for (char *word = strchr(line, ' '); word && take_blanks(&word); word = strchr(word, ' ')) {
		char *at = word;

		if (!take_size(&at, &item->size) || !take_blanks(&at))
			continue;
		if (isdigit((unsigned char)*at) ? take_iso_date(&at, &item->mtime)
						: take_unix_date(&at, now, &item->mtime))
			return item->kind == FTP_LINK ? take_link_name(at, item)
						      : take_name(at, item);
	}
	return FTP_LINE_GARBLED;
}

static bool take_word(char **at, const char *word)
{
	if (strncasecmp(*at, word, strlen(word)) != 0)
		return false;
	*at += strlen(word);
	return true;
}

// "03-04-20  05:06PM ", or with a whole year, or by the 24-hour clock.
static bool take_dos_date(char **at, int64_t *mtime)
{
	struct tm time = { 0 };
	int year;

	if (!take_number(at, 12, &time.tm_mon) || !take_char(at, '-') ||
	    !take_number(at, 31, &time.tm_mday) || !take_char(at, '-') ||
	    !take_number(at, 9999, &year) || !take_blanks(at) || !take_clock(at, &time))
		return false;
	if (take_word(at, "AM"))
		time.tm_hour %= 12;
	else if (take_word(at, "PM"))
		time.tm_hour = time.tm_hour % 12 + 12;
	time.tm_mon--;
	*mtime = seconds_in_year(time, year < 70 ? year + 2000 : year < 100 ? year + 1900 : year);
	return take_blanks(at);
}

static enum ftp_line parse_dos(char *at, struct ftp_item *item)
{
	char *target;

	if (!take_dos_date(&at, &item->mtime))
		return FTP_LINE_GARBLED;
	if (take_word(&at, "<DIR>")) {
		size_t blanks = strspn(at, " ");

		item->kind = FTP_DIRECTORY;
		return blanks ? take_name(at + (blanks > DOS_DIRECTORY_PADDING
							? DOS_DIRECTORY_PADDING
							: blanks),
					  item)
			      : FTP_LINE_GARBLED;
	}
	if (take_word(&at, "<JUNCTION>") || take_word(&at, "<SYMLINKD>") ||
	    take_word(&at, "<SYMLINK>")) {
		item->kind = FTP_LINK;
		target = text_ends_with(at, "]") ? strstr(at, " [") : NULL;
		if (!take_blanks(&at) || strchr(at, '/'))
			return FTP_LINE_GARBLED;
		if (target && target > at)
			*target = '\0';
		return take_name(at, item);
	}
	return take_size(&at, &item->size) && take_char(&at, ' ') ? take_name(at, item)
								  : FTP_LINE_GARBLED;
}

enum ftp_line ftp_parse_list(char *line, int64_t now, struct ftp_item *item)
{
	*item = (struct ftp_item){ 0 };
	if (!line[0] || (strncasecmp(line, "total ", 6) == 0 && isdigit((unsigned char)line[6])))
		return FTP_LINE_FILLER;
	return isdigit((unsigned char)line[0]) ? parse_dos(line, item)
					       : parse_unix(line, now, item);
}

int64_t ftp_parse_time(const char *digits)
{
	struct tm time = { 0 };

	return strspn(digits, "0123456789") == 14 && strptime(digits, "%Y%m%d%H%M%S", &time)
		       ? timegm(&time)
		       : 0;
}

// The value of a fact, which ends at a semicolon, or NULL.
static char *find_fact(char *line, const char *end, const char *name)
{
	for (char *at = line; at && at < end; at = strchr(at, ';')) {
		take_char(&at, ';');
		if (at < end && take_word(&at, name))
			return at;
	}
	return NULL;
}

enum ftp_line ftp_parse_mlsd(char *line, struct ftp_item *item)
{
	// Not the first blank: a fact that names an owner or a link's target may hold one.
	char *end = strstr(line, "; "), *type, *size, *modify;

	*item = (struct ftp_item){ 0 };
	if (!line[0])
		return FTP_LINE_FILLER;
	if (!end || !(type = find_fact(line, end, "type=")))
		return FTP_LINE_GARBLED;
	if (take_word(&type, "cdir;") || take_word(&type, "pdir;"))
		return FTP_LINE_FILLER;
	size = find_fact(line, end, "size=");
	modify = find_fact(line, end, "modify=");
	if (take_word(&type, "dir;"))
		item->kind = FTP_DIRECTORY;
	else if (take_word(&type, "OS.unix=slink") || take_word(&type, "OS.unix=symlink"))
		item->kind = FTP_LINK;
	else if (size ? !take_size(&size, &item->size) || *size != ';' : take_word(&type, "file;"))
		return FTP_LINE_GARBLED;
	item->mtime = modify ? ftp_parse_time(modify) : 0;
	return take_name(end + 2, item);
}
