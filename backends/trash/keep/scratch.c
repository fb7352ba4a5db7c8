// SPDX-License-Identifier: MIT
#include "backends/trash/keep/scratch.h"

#include "common/macros.h"

#include <sys/stat.h>

#define PATTERN_SIZE 32
// The most names in any of built_in_files.
#define FILE_PATTERN_DEPTH 3

// belay-trash(5) lists both.
// clang-format off
static const char built_in_folders[][PATTERN_SIZE] = {
	"node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache",
	".parcel-cache", ".deps", ".libs", "autom4te.cache", "CMakeFiles", "conftest.dir",
	"conf[0-9]*.dir", ".cache/go-build", "go-build[0-9][0-9][0-9][0-9]*", ".cache/pip",
	".cache/ccache", ".npm/_cacache", ".npm/_logs", "node-compile-cache", "target/debug",
	"target/release", ".git/rebase-merge", ".git/rebase-apply", ".git/objects/info",
};

static const char built_in_files[][PATTERN_SIZE] = {
	"*.o", "*.lo", "*.pyc", "*.gcda", "*.gcno", "*.tsbuildinfo", "tmp/cc??????.s", "*.*-shm",
	"db-shm", "conftest", "conftest.[!p]*", "conftest[0-9]*", "confdefs.h", "confcache",
	"conf[0-9]*.file", "conf[0-9]*.exe", "conf[0-9]*subs.*", "confinc.*", "confmf.*",
	"libconftest.a", "a.out", "config.log", "config.status", "stamp-h1", ".dirstamp",
	".git/index", ".git/*.lock", ".git/*_HEAD", ".git/AUTO_MERGE", ".git/MERGE_MSG",
	".git/COMMIT_EDITMSG", ".git/gc.pid", ".git/info/refs",
};
// clang-format on

// Matches one character against the start of a pattern. Returns what is left of it, or NULL.
static const char *match_character(const char *pattern, char c)
{
	const char *member = pattern + 1;
	bool negated, found = false;

	if (*pattern != '[')
		return *pattern == c || *pattern == '?' ? pattern + 1 : NULL;
	negated = *member == '!' || *member == '^';
	member += negated;
	do {
		bool range = member[0] && member[1] == '-' && member[2] && member[2] != ']';

		if (!*member)
			return c == '[' ? pattern + 1 : NULL;
		found |= range ? c >= member[0] && c <= member[2] : c == *member;
		member += range ? 3 : 1;
	} while (*member != ']');
	return found != negated ? member + 1 : NULL;
}

static bool ends_name(char c)
{
	return c == '\0' || c == '/';
}

// Matches whole names from the start of `path`. Returns what is left of it, or NULL. fnmatch
// would do, but it may allocate.
static const char *match(const char *pattern, const char *path)
{
	const char *star = NULL, *resume = NULL;

	for (;;) {
		const char *next;

		if (*pattern == '*') {
			star = ++pattern;
			resume = path;
		} else if (ends_name(*pattern) && ends_name(*path)) {
			if (!*pattern || !*path)
				return *pattern ? NULL : path;
			pattern++, path++;
			star = NULL;
		} else if (!ends_name(*path) && (next = match_character(pattern, *path))) {
			pattern = next;
			path++;
		} else if (star && !ends_name(*resume)) {
			pattern = star;
			path = ++resume;
		} else {
			return NULL;
		}
	}
}

// Every kept file meets every pattern, and the first letter settles nearly all of them.
static const char *match_built_in(const char *pattern, const char *path)
{
	return *pattern == *path || *pattern == '*' ? match(pattern, path) : NULL;
}

static bool is_built_folder(const char *names, mode_t mode)
{
	for (size_t i = 0; i < COUNT_OF(built_in_folders); i++) {
		const char *rest = match_built_in(built_in_folders[i], names);

		if (rest && (*rest || S_ISDIR(mode)))
			return true;
	}
	return false;
}

static bool is_built_file(const char *path)
{
	const char *slash = path + strlen(path);

	for (int depth = 0; depth < FILE_PATTERN_DEPTH; depth++) {
		slash = memrchr(path, '/', (size_t)(slash - path));
		if (!slash)
			break;
		for (size_t i = 0; i < COUNT_OF(built_in_files); i++) {
			const char *rest = match_built_in(built_in_files[i], slash + 1);

			if (rest && !*rest)
				return true;
		}
	}
	return false;
}

bool scratch_matches(const struct settings *settings, const char *path, mode_t mode)
{
	if (!S_ISDIR(mode) && is_built_file(path))
		return true;
	for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
		if (is_built_folder(slash + 1, mode))
			return true;
		FOR_EACH_LISTED (pattern, settings->scratch)
			if (*pattern == '/' ? slash == path && match(pattern, path)
					    : match(pattern, slash + 1) != NULL)
				return true;
	}
	return false;
}
