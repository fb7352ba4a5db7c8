// SPDX-License-Identifier: MIT
// The main of s3, fds and ftp, which differ only in their scheme.
#ifndef BELAY_REMOTE_COMMAND_H
#define BELAY_REMOTE_COMMAND_H

int command_main(const char *scheme, int argc, char **argv);

#endif
