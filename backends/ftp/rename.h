// SPDX-License-Identifier: MIT
// Giving a file its name, once.
#ifndef BELAY_FTP_RENAME_H
#define BELAY_FTP_RENAME_H

#include "backends/ftp/client.h"
#include "backends/ftp/lines.h"

#define FTP_TEMPORARY_SIZE (FTP_LONGEST_PATH + 40)

// A name beside `path` that nobody else will use.
int ftp_name_temporary(struct ftp_task *task, const char *path, const char *suffix,
		       char temporary[FTP_TEMPORARY_SIZE]);

// 1, with what a write to `path` would replace; 0 if nothing; or -1, if `write` forbids it too.
int ftp_check_target(struct ftp_task *task, const char *path, enum storage_write write,
		     struct ftp_item *replaced);
// Both directories have been reached. FTP has no rename that refuses to replace, so it looks first.
int ftp_move(struct ftp_task *task, const char *from, const char *to, enum storage_write write);

#endif
