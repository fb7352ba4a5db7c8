// SPDX-License-Identifier: MIT
#include "backends/trash/journal/class.h"

#include "backends/trash/journal/database.h"
#include "backends/trash/journal/operation.h"
#include "common/path.h"

#include <stdlib.h>
#include <string.h>

// Each list has a space on both sides of every word.
static const char compilers[] =
	" as ld ld.bfd ld.gold ld.lld lld mold collect2 cc1 cc1plus lto1 cc "
	"c++ gcc g++ clang clang++ ranlib rustc javac ccache ar strip objcopy go ";
static const char output_endings[] =
	" a bin class d dll dwo dylib elf exe gch hex ko map o obj out pch rlib rmeta so test wasm ";
// These add to a repository or tidy it, and drop nothing that was reachable.
static const char git_forward[] =
	" add commit fetch push status diff describe gc maintenance repack "
	"pack-objects index-pack unpack-objects prune-packed "
	"commit-graph multi-pack-index update-server-info hash-object "
	"write-tree commit-tree rerere ";
// What git leaves about the last command of a kind.
static const char git_notes[] = " ORIG_HEAD FETCH_HEAD AUTO_MERGE COMMIT_EDITMSG ";
static const char git_careful[] = " switch merge pull rebase cherry-pick revert am bisect ";
static const char git_reckless_options[] =
	" --amend --force -f --discard-changes --abort --skip --prune --prune=now ";

static bool is_listed(const char *list, const char *word, size_t length)
{
	for (const char *at = list; length > 0 && (at = memmem(at, strlen(at), word, length)); at++)
		if (at[-1] == ' ' && at[length] == ' ')
			return true;
	return false;
}

static const char *next_word(const char *word)
{
	word += strcspn(word, " ");
	return word + strspn(word, " ");
}

static bool starts_with_one_of(const char *words, const char *list)
{
	return is_listed(list, words, strcspn(words, " "));
}

static bool has_one_of(const char *words, const char *list)
{
	for (; *words; words = next_word(words))
		if (starts_with_one_of(words, list))
			return true;
	return false;
}

// The command from its subcommand on, or NULL if it is not git.
static const char *git_subcommand(const char *command)
{
	if (!starts_with_one_of(command, " git "))
		return NULL;
	command = next_word(command);
	while (*command == '-' || *command == '.') {
		if (starts_with_one_of(command, " -C -c --git-dir --work-tree "))
			command = next_word(command);
		command = next_word(command);
	}
	return command;
}

static bool is_git_in(const char *command, const char *subcommands)
{
	const char *subcommand = git_subcommand(command);

	return subcommand && starts_with_one_of(subcommand, subcommands) &&
	       !has_one_of(subcommand, git_reckless_options);
}

// What `git gc` starts, to drop what is weeks old. The same words by hand may mean "now".
static bool is_part_of_gc(const struct header *header)
{
	const char *subcommand = git_subcommand(header->command);

	// Its --prune removes only the files that it has packed.
	if (subcommand && starts_with_one_of(subcommand, " pack-refs "))
		return true;
	return subcommand && *header->step_command && !strstr(header->step_command, "prune") &&
	       (strcmp(subcommand, "reflog expire --all") == 0 ||
		text_starts_with(subcommand, "prune --expire ") ||
		text_starts_with(subcommand, "worktree prune --expire "));
}

bool class_is_git(const struct header *header)
{
	return header->depth > 0 || git_subcommand(header->command) ||
	       text_starts_with(header->command, "git-");
}

bool class_is_git_internal(const struct kept *kept)
{
	const struct header *header = &kept->operation->header;

	return header->version > 1 && strstr(kept->entry.path, ".git/") && class_is_git(header);
}

bool class_is_careful_git(const struct header *header)
{
	return is_git_in(header->command, git_careful);
}

bool class_is_git_tagging(const struct header *header)
{
	return is_git_in(header->command, " tag fetch ") && !strstr(header->command, " -f") &&
	       !strstr(header->command, " -af");
}

bool class_is_git_bookkeeping(const struct kept *kept)
{
	const char *path = kept_is_rename(kept) ? kept->entry.detail : kept->entry.path;

	if (!class_is_git_internal(kept))
		return false;
	if (text_ends_with(path, "/logs/HEAD"))
		return kept->kind == RECORD_APPEND;
	return starts_with_one_of(path_name(path), git_notes);
}

bool class_is_git_fetched(const struct kept *kept)
{
	const char *inside = strstr(kept->entry.path, ".git/");

	return inside && (strstr(inside, "/refs/remotes") || strstr(inside, "/FETCH_HEAD") ||
			  text_ends_with(inside, "/info/refs"));
}

// `cc -o main.c` destroys a source, so the name must be one that output has. Without an ending,
// only what can be run is taken for old output.
static bool is_output(const struct kept *kept)
{
	const struct entry *entry = &kept->entry;
	const char *name = path_name(kept_is_rename(kept) ? entry->detail : entry->path);
	const char *ending = strrchr(name, '.');

	if (ending)
		return starts_with_one_of(ending + 1, output_endings) || strstr(name, ".so.");
	if (kept->kind == RECORD_REMOVE || kept->kind == RECORD_OVERWRITE)
		return S_ISREG(entry->mode) && (entry->size == 0 || entry->mode & S_IXUSR);
	return !S_ISDIR(entry->mode);
}

bool class_is_build_output(const struct kept *kept)
{
	return kept->entry.flags & ENTRY_SCRATCH ||
	       (starts_with_one_of(kept->operation->header.command, compilers) && is_output(kept));
}

static bool is_below(const char *path, const char *directory)
{
	return directory && strlen(directory) > 1 && path_within(path, directory);
}

static bool is_temporary_path(const struct header *header, const char *path)
{
	const char *home = getenv("HOME");

	if (is_below(path, header->project))
		return false;
	if (is_below(path, getenv("XDG_CACHE_HOME")))
		return true;
	if (is_below(path, home))
		return path_within(path + strlen(home), "/.cache");
	return is_below(path, "/tmp") || is_below(path, "/var/tmp") ||
	       is_below(path, getenv("TMPDIR"));
}

// What the run itself has put in the directory for temporary files, or in that for caches.
static bool is_temporary(const struct kept *kept)
{
	const struct header *header = &kept->operation->header;
	const struct entry *entry = &kept->entry;

	if (!is_temporary_path(header, entry->path) ||
	    (kept_is_rename(kept) &&
	     (S_ISDIR(entry->mode) || !is_temporary_path(header, entry->detail))))
		return false;
	return kept->kind == RECORD_CREATE || (entry->mtime >= ID_TO_TIME(header->run) &&
					       (!(entry->flags & ENTRY_TREE) || entry->files == 0));
}

enum change_class class_of(const struct kept *kept)
{
	const struct header *header = &kept->operation->header;
	const struct entry *entry = &kept->entry;

	if (entry->flags & ENTRY_HOUSEKEEPING)
		return CLASS_HOUSEKEEPING;
	if (entry->flags & ENTRY_SCRATCH || kept->kind == RECORD_EFFECT)
		return CLASS_ROUTINE;
	// Format 1 knew scratch alone.
	if (header->version < 2 || entry->flags & ENTRY_REMOTE)
		return CLASS_WORK;
	if ((strstr(entry->path, ".git/") &&
	     (is_git_in(header->command, git_forward) || is_part_of_gc(header))) ||
	    class_is_git_bookkeeping(kept))
		return CLASS_ROUTINE;
	// Cargo writes it before its directory has its name.
	if (kept->kind == RECORD_CREATE && text_ends_with(entry->path, "/CACHEDIR.TAG"))
		return CLASS_ROUTINE;
	if (kept->kind == RECORD_REMOVE && entry->size == 0 && S_ISREG(entry->mode) &&
	    entry->path[database_path_length(entry->path)])
		return CLASS_ROUTINE;
	return class_is_build_output(kept) || is_temporary(kept) ? CLASS_ROUTINE : CLASS_WORK;
}

const char *class_name(enum change_class class)
{
	static const char *const names[] = { "housekeeping", "routine", "work" };

	return names[class];
}
