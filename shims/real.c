// SPDX-License-Identifier: MIT
#include "shims/real.h"

#include "backends/trash/shim.h"
#include "common/path.h"
#include "common/shown.h"
#include "common/sys.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The directories not searched yet. The next rm on PATH may be a wrapper that runs the first one, a
// shim again: that one goes on from here instead of starting a loop.
#define REST_VARIABLE "BELAY_SHIM_PATH"

// How shims know each other, whatever their version, place or name. It must never change.
static const struct {
	Elf64_Nhdr header;
	char owner[8];
} shim_note __attribute__((used, section(".note.belay"), aligned(4))) = {
	{ .n_namesz = sizeof("belay"), .n_type = 1 },
	"belay",
};

enum program_kind {
	PROGRAM_NONE,
	PROGRAM_SHIM,
	PROGRAM_HOOKED,   // it will load libbelay.so
	PROGRAM_UNHOOKED, // static, set-ID, unreadable, or for another machine
};

static bool has_shim_note(int fd, const Elf64_Phdr *segment)
{
	char notes[1024];
	size_t size = segment->p_filesz < sizeof(notes) ? segment->p_filesz : sizeof(notes);
	ssize_t length = pread(fd, notes, size, (off_t)segment->p_offset);

	return length > 0 && memmem(notes, (size_t)length, &shim_note, sizeof(shim_note));
}

static enum program_kind kind_of_contents(int fd)
{
	enum program_kind kind = PROGRAM_UNHOOKED;
	Elf64_Ehdr header = { 0 };
	Elf64_Phdr segment;

	if (pread(fd, &header, sizeof(header), 0) < 0)
		return PROGRAM_NONE;
	if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return memcmp(header.e_ident, "#!", 2) == 0 ? PROGRAM_HOOKED : PROGRAM_NONE;
	if (header.e_ident[EI_CLASS] != ELFCLASS64)
		return PROGRAM_UNHOOKED;
	for (size_t i = 0; i < header.e_phnum; i++) {
		off_t at = (off_t)(header.e_phoff + i * sizeof(segment));

		if (pread(fd, &segment, sizeof(segment), at) != sizeof(segment))
			return PROGRAM_NONE;
		if (segment.p_type == PT_NOTE && has_shim_note(fd, &segment))
			return PROGRAM_SHIM;
		if (segment.p_type == PT_INTERP)
			kind = PROGRAM_HOOKED;
	}
	return kind;
}

static enum program_kind kind_of(const char *path)
{
	enum program_kind kind;
	struct statx status;
	int fd;

	if (sys_stat_following(AT_FDCWD, path, &status) < 0 || !S_ISREG(status.stx_mode) ||
	    sys_access(AT_FDCWD, path, X_OK) < 0)
		return PROGRAM_NONE;
	fd = sys_open(AT_FDCWD, path, O_RDONLY, 0);
	if (fd < 0)
		return PROGRAM_UNHOOKED;
	kind = kind_of_contents(fd);
	sys_close(fd);
	return kind == PROGRAM_HOOKED && (status.stx_mode & (S_ISUID | S_ISGID)) ? PROGRAM_UNHOOKED
										 : kind;
}

// Returns only if none could be run. `why` then holds what was wrong with the last real one.
static void exec_first_in(const char *directories, const char *name, char *argv[], struct text *why)
{
	while (*directories) {
		size_t length = strcspn(directories, ":");
		char buffer[PATH_MAX];
		struct text path = TEXT_OVER(buffer);
		enum program_kind kind;

		text_add_bytes(&path, directories, length);
		path_add(&path, name);
		// A relative entry would run whatever the current directory calls by this name.
		kind = *directories == '/' && !path.overflowed ? kind_of(buffer) : PROGRAM_NONE;
		directories += length + (directories[length] == ':');
		if (kind == PROGRAM_NONE || kind == PROGRAM_SHIM)
			continue;
		text_cut(why, 0);
		text_add(why, shown(buffer));
		if (kind == PROGRAM_UNHOOKED && !sys_supervised()) {
			text_add(why, " would not load libbelay.so, so nothing would be kept; "
				      "use it under 'belay run'");
			continue;
		}
		if (setenv(REST_VARIABLE, directories, 1) == 0)
			shim_exec(buffer, argv);
		text_add(why, ": ");
		text_add(why, strerror(errno));
	}
}

int real_exec(const char *name, char *argv[])
{
	const char *rest = getenv(REST_VARIABLE), *path = rest ? rest : getenv("PATH");
	char buffer[1024];
	struct text why = TEXT_OVER(buffer);

	// A multi-call program picks its job by this name.
	if (strcmp(path_name(argv[0]), name) != 0)
		argv[0] = (char *)name;
	exec_first_in(path ? path : "", name, argv, &why);
	exec_first_in(_PATH_DEFPATH, name, argv, &why);
	fprintf(stderr, "%s: cannot run the system's %s: %s\n", name, name,
		why.length ? buffer : "it is not on PATH; install it");
	return EXIT_FAILURE;
}
