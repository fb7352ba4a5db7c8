// SPDX-License-Identifier: MIT
#ifndef BELAY_DESCRIPTORS_H
#define BELAY_DESCRIPTORS_H

// What must happen before fcntl. On -1 the call is not to be made.
int descriptors_before_fcntl(int fd, int command, long argument);

#endif
