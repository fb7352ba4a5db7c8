// SPDX-License-Identifier: MIT
// One command or one transfer, on the kept connection or a new one. Paths are as in
// backends/storage.h, and have passed ftp_check_path.
#ifndef BELAY_FTP_EXCHANGE_H
#define BELAY_FTP_EXCHANGE_H

#include "backends/ftp/client.h"

// One attempt. A final refusal, of code 500 or more, is an answer and so a success; a refusal for
// now is a transient failure.
int ftp_attempt(struct ftp_task *task, const struct ftp_request *request, struct ftp_reply *reply);
// With retries, for a command that does no harm if it is given twice.
int ftp_send(struct ftp_task *task, const struct ftp_request *request, struct ftp_reply *reply);
int ftp_command(struct ftp_task *task, const char *verb, const char *path, struct ftp_reply *reply);

#endif
