// SPDX-License-Identifier: MIT
// Keeps hidden files from the programs that bypass libbelay.so.
#ifndef BELAY_READS_H
#define BELAY_READS_H

#include "cli/supervisor/filter.h"

// The calls that must be trapped for the sake of this run's hidden files.
enum filter_traps reads_traps(const struct settings *settings);

// Refuses an open or a connect that leads to a hidden file, and lets one that only reads go on.
// Returns false, without answering, for a call that may change a file.
bool reads_answer(const struct settings *settings, int listener,
		  const struct seccomp_notif *request);

#endif
