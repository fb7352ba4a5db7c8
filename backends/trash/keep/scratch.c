// SPDX-License-Identifier: MIT
#include "backends/trash/keep/scratch.h"

#include "backends/trash/keep/record.h"
#include "backends/trash/keep/store.h"
#include "common/hash.h"
#include "common/macros.h"
#include "common/path.h"
#include "common/sys.h"

#include <unistd.h>

#define PATTERN_SIZE 32
// The most names in any of built_in_files.
#define FILE_PATTERN_DEPTH 3
#define MIXED "mixed"
// A signal handler's stack must hold one. What lies deeper counts as work.
#define ROOT_PATH_SIZE 1024

// A name that a person might also choose needs evidence: a file that lies beside the pattern's
// first name, or the bytes that the file begins with.
struct rule {
	char pattern[PATTERN_SIZE];
	char sibling[12];
	char magic[5];
};

// belay-trash(5) lists both.
// clang-format off
static const struct rule built_in_directories[] = {
	{ .pattern = "node_modules" }, { .pattern = "__pycache__" }, { .pattern = ".pytest_cache" },
	{ .pattern = ".mypy_cache" }, { .pattern = ".ruff_cache" }, { .pattern = ".parcel-cache" },
	{ .pattern = "autom4te.cache" }, { .pattern = "CMakeFiles" },
	{ .pattern = "go-build[0-9][0-9][0-9][0-9]*" }, { .pattern = "node-compile-cache" },
	{ .pattern = ".cache/go-build" }, { .pattern = ".cache/pip" }, { .pattern = ".cache/ccache" },
	{ .pattern = ".npm/_cacache" }, { .pattern = ".npm/_logs" },
	{ "target/debug", .sibling = "Cargo.toml" }, { "target/release", .sibling = "Cargo.toml" },
	{ "conftest.dir", .sibling = "confdefs.h" }, { "conf[0-9]*.dir", .sibling = "confdefs.h" },
};

static const struct rule built_in_files[] = {
	{ "*.o", .magic = "\177ELF" }, { "*.lo", .magic = "# " },
	{ ".libs/*.so*", .magic = "\177ELF" }, { ".libs/*.a", .magic = "!<ar" },
	{ .pattern = ".deps/*.Po" }, { .pattern = ".deps/*.Plo" }, { .pattern = ".deps/*.Tpo" },
	{ .pattern = "*.pyc" }, { .pattern = "*.gcda" }, { .pattern = "*.gcno" },
	{ .pattern = "*.tsbuildinfo" }, { .pattern = "tmp/cc??????.s" },
	{ .pattern = "*.*-shm" }, { .pattern = "db-shm" },
	{ .pattern = ".dirstamp" }, { .pattern = "stamp-h1" },
	{ "target/CACHEDIR.TAG", .sibling = "Cargo.toml" },
	{ "target/.rustc_info.json", .sibling = "Cargo.toml" },
	{ "confdefs.h", .magic = "/* c" }, { "config.log", .sibling = "confdefs.h" },
	{ "conftest", .sibling = "confdefs.h" }, { "conftest.[!jpt]*", .sibling = "confdefs.h" },
	{ "conftest[0-9]*", .sibling = "confdefs.h" }, { "confcache", .sibling = "confdefs.h" },
	{ "conf[0-9]*.*", .sibling = "confdefs.h" }, { "confinc.*", .sibling = "confdefs.h" },
	{ "confmf.*", .sibling = "confdefs.h" }, { "libconftest.a", .sibling = "confdefs.h" },
	{ .pattern = ".git/*.lock" }, { .pattern = ".git/gc.pid" }, { .pattern = ".git/info/refs" },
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

// Every kept file meets every pattern, and the first two letters settle nearly all of them.
static const char *match_built_in(const char *pattern, const char *path)
{
	return pattern[0] == path[0] && pattern[1] == path[1] ? match(pattern, path) : NULL;
}

// `slash` is where the rule's pattern begins in `path`.
static bool has_sibling(const struct rule *rule, const char *path, const char *slash)
{
	char buffer[ROOT_PATH_SIZE];
	struct text sibling = TEXT_OVER(buffer);

	if (!*rule->sibling)
		return true;
	text_add_bytes(&sibling, path, (size_t)(slash + 1 - path));
	text_add(&sibling, rule->sibling);
	return !sibling.overflowed && sys_access(AT_FDCWD, buffer, F_OK) == 0;
}

// A file that is new or empty has nothing to lose.
static bool has_magic(const struct rule *rule, const char *path, const struct statx *status)
{
	char start[sizeof(rule->magic)];

	if (!*rule->magic || status->stx_size == 0)
		return true;
	return S_ISREG(status->stx_mode) &&
	       sys_read_file(AT_FDCWD, path, start, sizeof(start)) > 0 &&
	       text_starts_with(start, rule->magic);
}

// A pattern that begins with a star goes on with a dot, and is for the last name.
static bool matches_file(const char *pattern, const char *names, const char *first_dot)
{
	const char *rest = NULL;

	if (*pattern != '*')
		rest = match_built_in(pattern, names);
	else if (first_dot)
		rest = match(pattern, first_dot);
	return rest && !*rest;
}

static bool is_built_file(const char *path, const struct statx *status)
{
	const char *slash = path + strlen(path), *first_dot = strchr(path_name(path), '.');

	for (int depth = 0; depth < FILE_PATTERN_DEPTH; depth++) {
		slash = memrchr(path, '/', (size_t)(slash - path));
		if (!slash)
			break;
		for (size_t i = 0; i < COUNT_OF(built_in_files); i++) {
			const struct rule *rule = &built_in_files[i];

			if (matches_file(rule->pattern, slash + 1, first_dot) &&
			    has_sibling(rule, path, slash) && has_magic(rule, path, status))
				return true;
		}
		first_dot = NULL;
	}
	return false;
}

// Returns the end, in `path`, of the outermost built directory that is it or holds it; or NULL.
static const char *find_built_directory(const char *path, mode_t mode)
{
	for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
		for (size_t i = 0; i < COUNT_OF(built_in_directories); i++) {
			const struct rule *rule = &built_in_directories[i];
			const char *rest = match_built_in(rule->pattern, slash + 1);

			if (rest && (*rest || S_ISDIR(mode)) && has_sibling(rule, path, slash))
				return rest;
		}
	}
	return NULL;
}

static int stat_prefix(const char *path, const char *end, struct statx *status)
{
	char buffer[ROOT_PATH_SIZE];
	struct text prefix = TEXT_OVER(buffer);

	text_add_bytes(&prefix, path, (size_t)(end - path));
	return prefix.overflowed ? -1 : sys_stat(AT_FDCWD, buffer, status);
}

static int64_t birth_of(const struct statx *status)
{
	return status->stx_mask & STATX_BTIME ? sys_nanoseconds(status->stx_btime) : 0;
}

// A marker in the home store says that work was moved into a built directory. It is named after
// the inode, so it follows a rename and lapses when the directory is made anew.
static void add_marker_name(struct text *path, const struct statx *directory)
{
	uint64_t hash = hash_number(hash_number(HASH_START, directory->stx_ino),
				    (uint64_t)birth_of(directory));

	path_add(path, MIXED);
	text_add_char(path, '/');
	text_add_number(path, hash, ID_BASE);
}

// A file with other names may be a link from a store of packages.
bool scratch_predates(const struct statx *status, const struct statx *directory)
{
	return birth_of(status) && birth_of(status) < birth_of(directory) &&
	       (S_ISDIR(status->stx_mode) || status->stx_nlink == 1);
}

static bool may_be_moved_in(const struct settings *settings, const char *path, const char *end,
			    const struct statx *status)
{
	char buffer[ROOT_PATH_SIZE];
	struct text marker = TEXT_OVER(buffer);
	struct statx directory;

	if (stat_prefix(path, end, &directory) < 0 || scratch_predates(status, &directory))
		return true;
	text_add(&marker, settings->root);
	add_marker_name(&marker, &directory);
	return sys_access(AT_FDCWD, buffer, F_OK) == 0;
}

static bool is_listed(const struct settings *settings, const char *path)
{
	for (const char *slash = path; slash; slash = strchr(slash + 1, '/'))
		FOR_EACH_LISTED (pattern, settings->scratch)
			if (*pattern == '/' ? slash == path && match(pattern, path)
					    : match(pattern, slash + 1) != NULL)
				return true;
	return false;
}

bool scratch_matches(const struct settings *settings, const char *path, const struct statx *status)
{
	const char *end = find_built_directory(path, status->stx_mode);

	if (end && (!status->stx_ino || !may_be_moved_in(settings, path, end, status)))
		return true;
	return (!S_ISDIR(status->stx_mode) && is_built_file(path, status)) ||
	       is_listed(settings, path);
}

void scratch_note_arrival(const struct settings *settings, const char *to, const struct statx *work)
{
	const char *end = find_built_directory(to, work->stx_mode);
	struct statx directory = *work;
	char buffer[ROOT_PATH_SIZE];
	struct text marker = TEXT_OVER(buffer);

	if (!end || (*end && stat_prefix(to, end, &directory) < 0))
		return;
	sys_close(store_open_home(settings->root));
	text_add(&marker, settings->root);
	path_add(&marker, MIXED);
	sys_mkdir(AT_FDCWD, buffer, S_IRWXU);
	text_cut(&marker, strlen(settings->root));
	add_marker_name(&marker, &directory);
	if (!marker.overflowed)
		sys_close(sys_open(AT_FDCWD, buffer, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR));
}
