// SPDX-License-Identifier: MIT
// What config.c needs to know of a section: a table of keys, each of which names the function that
// reads its value and the field that takes it. All functions return 0, or -1 with a problem.
#ifndef BELAY_SECTION_H
#define BELAY_SECTION_H

#include "common/map.h"
#include "policy/config/config.h"
#include "policy/config/lines.h"

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

struct loader {
	struct config *config;
	struct problem problem;
	const struct section *section;
	void *record;      // the struct that this section's keys fill; NULL if they are passed over
	unsigned heading;  // its line
	struct map set_at; // from a key's address to the line that last set it
	size_t lists_size;
};

enum key_flags {
	KEY_REPEATS = 1 << 0,
	KEY_REQUIRED = 1 << 1,
};

struct key {
	const char *name;
	int (*read)(struct loader *loader, const struct line *line, void *field);
	size_t offset;
	unsigned flags;
};

struct section {
	const char *name;
	const struct key *keys;
	size_t key_count;
	bool is_named; // each heading starts a record of its own
	// Sets the loader's record.
	int (*open)(struct loader *loader, const struct line *heading);
	// Optional: fills in defaults and checks the keys against each other.
	int (*close)(struct loader *loader);
};

extern const struct section trash_section, remote_section, s3_section, fds_section, ftp_section;
extern const struct section ssh_section, root_section, artifacts_section, secrets_section;
extern const struct config_artifacts artifacts_defaults;
extern const struct config_trash trash_defaults;
extern const struct config_remote remote_defaults;

// The line on which the current record got this key, or 0.
unsigned section_line_of(const struct loader *loader, const char *name);
int section_read_setting(struct loader *loader, const struct line *line);
int section_close(struct loader *loader);
// Fails, naming the earlier section on that line.
int section_refuse_namesake(struct loader *loader, size_t line);

int section_read_size(struct loader *loader, const struct line *line, void *field);
int section_read_path(struct loader *loader, const struct line *line, void *field);
int section_read_port(struct loader *loader, const struct line *line, void *field);
int section_read_switch(struct loader *loader, const struct line *line, void *field);
int section_read_reference(struct loader *loader, const struct line *line, void *field);
int section_copy(char **field, const char *text);

// Gives each root its host, which may come later in the file.
int section_link_roots(struct loader *loader);

#endif
