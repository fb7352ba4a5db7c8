// SPDX-License-Identifier: MIT
// What every guarded process must know, fixed when its run starts. It travels in one environment
// variable, so that no process but the first reads belay.ini.
#ifndef BELAY_SETTINGS_H
#define BELAY_SETTINGS_H

#include "common/text.h"

#include <string.h>

#define SETTINGS_VARIABLE "BELAY_RUN"
#define SETTINGS_SIZE 32768

// A list is its strings one after another, ended by an empty one.
#define FOR_EACH_LISTED(item, list)                                                                \
	for (const char *(item) = (list); *(item); (item) += strlen(item) + 1)

struct settings {
	uint64_t run;     // its id
	uint64_t view;    // settings_view() where it started
	uint64_t broker;  // the id of its broker, or 0
	uint64_t segment; // 1 + the id of its shared memory, or 0
	uint64_t boot;    // a hash of the boot id
	uint64_t epoch;   // its clock, less the uptime
	uint64_t max_copy;
	bool proceed;           // destroy what cannot be kept
	bool hides;             // it has remotes or `hide`, so the supervisor checks reads too
	const char *root;       // the home store; this and all other paths are real
	const char *config;     // belay.ini, whether or not it exists
	const char *config_dir; // where the credentials files are
	const char *data;       // belay's data directory
	const char *desktop;    // the desktop's home trash, or "" unless mode = system
	const char *library;
	const char *preload; // the library, as LD_PRELOAD names it
	const char *project; // the repository in which it began, or else the directory
	const char *program; // belay itself
	const char *shims;   // the directories that go first on PATH, with colons between
	const char *scratch; // lists
	const char *exclude;
	const char *protect;
	const char *secrets;          // files and directories that may not even be read
	const char *secret_ids;       // hidden_id() of the files in those, when the run started
	const char *key_dirs;         // directories whose old files the trash does not give out
	const char *secret_variables; // patterns, for secret_variable()
	const char
		*startup_files; // those of the secrets that a shell may read, less those variables
};

void settings_encode(const struct settings *settings, struct text *out);
// The strings of the result live in `storage`, which has room for `encoded` or for SETTINGS_SIZE
// bytes. Fails with EINVAL.
int settings_decode(struct settings *settings, const char *encoded, char *storage);

// Tells this process's "/" from that of a sandbox or a chroot, where paths mean other things.
uint64_t settings_view(void);

// Whether they say to keep nothing at this real path.
bool settings_excludes(const struct settings *settings, const char *path);

#endif
