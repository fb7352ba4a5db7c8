// SPDX-License-Identifier: MIT
// Leaves a volume's store out of the listings of programs that bypass libbelay.so.
#ifndef BELAY_LISTINGS_H
#define BELAY_LISTINGS_H

#include "backends/trash/keep/settings.h"

#include <linux/seccomp.h>

// Whether a store lies, or would be made, in the run's project. Only
// then is it worth trapping every listing.
bool listings_need_filtering(const struct settings *settings);

// Answers a trapped getdents64.
void listings_answer(int listener, const struct seccomp_notif *request);

#endif
