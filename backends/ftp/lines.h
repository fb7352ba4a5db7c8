// SPDX-License-Identifier: MIT
// One line of a listing, without its line end.
#ifndef BELAY_FTP_LINES_H
#define BELAY_FTP_LINES_H

#include <stdint.h>

enum ftp_kind {
	FTP_FILE,
	FTP_DIRECTORY,
	FTP_LINK,
};

struct ftp_item {
	const char *name;
	enum ftp_kind kind;
	unsigned mode; // permission bits; 0 if unknown
	uint64_t size; // of a file
	int64_t mtime; // seconds since 1970; 0 if unknown
};

enum ftp_line {
	FTP_LINE_ITEM,
	FTP_LINE_FILLER,  // a total, "." or ".."
	FTP_LINE_GARBLED, // or the name holds a slash
};

// The name points into the line, which may be cut after it. A garbled line is left whole.
enum ftp_line ftp_parse_mlsd(char *line, struct ftp_item *item);
// Its times are taken for UTC. One without a year is the latest that is not long after `now`.
enum ftp_line ftp_parse_list(char *line, int64_t now, struct ftp_item *item);

// From YYYYMMDDhhmmss, or 0.
int64_t ftp_parse_time(const char *digits);

#endif
