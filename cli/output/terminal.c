// SPDX-License-Identifier: MIT
#include "cli/output/terminal.h"

#include "cli/context.h"
#include "common/path.h"
#include "common/shown.h"
#include "common/sys.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#define TERMINAL_PACE (NS_PER_SECOND / 4)
#define LOG_PACE (2 * NS_PER_SECOND)

static int64_t progress_due;
static bool progress_showing;
static bool confirmed;

static bool takes_colour(FILE *out)
{
	const char *refusal = getenv("NO_COLOR"), *kind = getenv("TERM");

	return !(refusal && *refusal) && kind && strcmp(kind, "dumb") != 0 && isatty(fileno(out));
}

void terminal_paint(FILE *out, enum colour colour, const char *text)
{
	static const int codes[] = {
		[COLOUR_RED] = 31, [COLOUR_GREEN] = 32, [COLOUR_YELLOW] = 33, [COLOUR_CYAN] = 36
	};
	size_t line = strcspn(text, "\r\n");

	if (colour == COLOUR_NONE || !takes_colour(out))
		fputs(text, out);
	else
		fprintf(out, "\033[%dm%.*s\033[m%s", codes[colour], (int)line, text, text + line);
}

const char *terminal_path(const char *path)
{
	static int on_terminal = -1;
	const char *home = context_home();
	char shortened[PATH_MAX];

	if (on_terminal < 0)
		on_terminal = isatty(STDOUT_FILENO);
	if (!on_terminal || !home || text_ends_with(home, "/") || !path_within(path, home) ||
	    strlen(path) >= PATH_MAX)
		return shown(path);
	snprintf(shortened, sizeof(shortened), "~%s", path + strlen(home));
	return shown(shortened);
}

const char *terminal_relative(const char *path)
{
	static char here[PATH_MAX];

	if ((!*here && !getcwd(here, sizeof(here))) || !here[1] || !path_within(path, here))
		return path;
	return path[strlen(here)] ? path + strlen(here) + 1 : ".";
}

void terminal_write_word(FILE *out, const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:@,";
	// bash and zsh read $'...', in which any byte can be spelt without acting on the terminal.
	bool escaped = strcmp(shown(word), word) != 0;

	if (*word && !word[strspn(word, plain)]) {
		fputs(word, out);
		return;
	}
	fputs(escaped ? "$'" : "'", out);
	for (const unsigned char *at = (const unsigned char *)word; *at; at++) {
		if (escaped && (*at < ' ' || *at > '~' || *at == '\'' || *at == '\\'))
			fprintf(out, "\\%03o", *at);
		else if (*at == '\'')
			fputs("'\\''", out);
		else
			fputc(*at, out);
	}
	fputc('\'', out);
}

enum status terminal_confirm(const struct options *options, const char *command,
			     const char *question)
{
	char answer[64] = "", *word;

	if (options->given[OPTION_YES])
		return STATUS_DONE;
	if (!isatty(STDIN_FILENO))
		return report_usage(command,
				    "nothing was changed: without a terminal to ask on, add --yes");
	fflush(stdout);
	fprintf(stderr, "%s [y/N] ", question);
	if (!fgets(answer, sizeof(answer), stdin))
		fputc('\n', stderr);
	word = answer + strspn(answer, " \t");
	word[strcspn(word, " \t\r\n")] = '\0';
	confirmed = strcasecmp(word, "y") == 0 || strcasecmp(word, "yes") == 0;
	if (confirmed)
		return STATUS_DONE;
	fputs("Nothing was changed.\n", stderr);
	return STATUS_FAILED;
}

bool terminal_has_confirmed(void)
{
	return confirmed;
}

void terminal_progress(const char *doing, size_t done, size_t total)
{
	int64_t now = sys_now();
	bool first = progress_due == 0, live;

	if (now < progress_due)
		return;
	live = isatty(STDERR_FILENO);
	progress_due = now + (live ? TERMINAL_PACE : LOG_PACE);
	if (first)
		return;
	fflush(stdout);
	fprintf(stderr, "%s%s: %zu", live ? "\r\033[K" : "", doing, done);
	if (total >= done && total > 0)
		fprintf(stderr, " of %zu", total);
	fputs(live ? "" : "\n", stderr);
	progress_showing = live;
}

void terminal_progress_end(void)
{
	if (progress_showing)
		fputs("\r\033[K", stderr);
	progress_showing = false;
}
