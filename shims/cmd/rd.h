// SPDX-License-Identifier: MIT
// cmd.exe's rd, which is also its rmdir.
#ifndef BELAY_SHIMS_RD_H
#define BELAY_SHIMS_RD_H

// /f changes nothing, but is often carried over from del.
#define RD_SWITCHES "sqf?"

// Returns the status to exit with.
int rd_run(char *argv[]);

#endif
