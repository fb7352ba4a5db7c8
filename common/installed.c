// SPDX-License-Identifier: MIT
#include "common/installed.h"

#include "common/path.h"
#include "common/sys.h"
#include "layout.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define REMOTE_SHIMS_PREFIX "/shims/remote-"

static const struct {
	const char *name;
	const char *built;
	const char *installed;
} parts[] = {
	[PART_PROGRAM] = { "belay", "", BINDIR },
	[PART_LIBRARY] = { LIBRARY_NAME, "", PRELOADDIR },
	[PART_SHIM] = { "rm", "/libexec/shims", SHIMDIR },
	[PART_GATE] = { "belay-gate", "/libexec", LIBEXECDIR },
};

// Whatever links this file carries the note, where libbelay.so can see it from inside.
static const struct {
	ElfW(Nhdr) header;
	char owner[8];
} note __attribute__((used, section(".note.belay"), aligned(4))) = {
	{ .n_namesz = sizeof("belay"), .n_type = 0x6b1ea7 },
	"belay",
};

// The length of the directories that two paths begin with.
static size_t shared_length(const char *a, const char *b)
{
	size_t shared = 0;

	for (size_t i = 0; a[i] && a[i] == b[i]; i++)
		if (a[i] == '/')
			shared = i;
	return shared;
}

// If the known part's directory ends in `from`, tries the directory that ends in `to` instead.
static bool try_beside(struct text *found, const char *known_path, size_t directory,
		       const char *from, const char *to, const char *name)
{
	text_cut(found, 0);
	text_add_bytes(found, known_path, directory);
	if (!text_ends_with(found->bytes, from))
		return false;
	text_cut(found, found->length - strlen(from));
	text_add(found, to);
	path_add(found, name);
	return !found->overflowed && SYS(faccessat, AT_FDCWD, (long)found->bytes, F_OK) == 0;
}

// The loader names the library by its link in platform/NAME/. Returns the length of the directory
// above those two, or else `length`.
static size_t skip_platform(const char *path, size_t length)
{
	const char *name = memrchr(path, '/', length);
	const char *above = name ? memrchr(path, '/', (size_t)(name - path)) : NULL;

	return above && text_starts_with(above, "/" PLATFORMS_NAME "/") ? (size_t)(above - path)
									: length;
}

int installed_find(struct text *found, enum part wanted, enum part known, const char *known_path)
{
	size_t directory = path_dir_length(known_path);
	const char *from = parts[known].installed, *to = parts[wanted].installed;
	const char *name = parts[wanted].name;
	size_t prefix = shared_length(from, to);

	// The remote shims lie one directory further down than the others.
	if (known == PART_SHIM && strstr(known_path, REMOTE_SHIMS_PREFIX))
		directory = (size_t)(strstr(known_path, REMOTE_SHIMS_PREFIX) - known_path) +
			    strlen("/shims");
	if (known == PART_LIBRARY)
		directory = skip_platform(known_path, directory);
	if (try_beside(found, known_path, directory, parts[known].built, parts[wanted].built,
		       name) ||
	    try_beside(found, known_path, directory, from + prefix, to + prefix, name) ||
	    try_beside(found, "", 0, "", to, name))
		return 0;
	return -1;
}

bool installed_is_running(void)
{
	const ElfW(Phdr) *segments = (const ElfW(Phdr) *)getauxval(AT_PHDR);
	size_t count = getauxval(AT_PHNUM);
	const char *base = NULL;

	// PT_PHDR precedes the others.
	for (size_t i = 0; i < count; i++) {
		if (segments[i].p_type == PT_PHDR)
			base = (const char *)segments - segments[i].p_vaddr;
		if (segments[i].p_type == PT_NOTE && base &&
		    memmem(base + segments[i].p_vaddr, segments[i].p_memsz, &note, sizeof(note)))
			return true;
	}
	return false;
}
