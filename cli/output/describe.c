// SPDX-License-Identifier: MIT
#include "cli/output/describe.h"

#include "cli/output/terminal.h"
#include "common/shown.h"

#define LONGEST_COMMAND 60

const char *describe_id(char buffer[KEPT_ID_SIZE], uint64_t op, size_t number)
{
	char id[ID_SIZE];

	snprintf(buffer, KEPT_ID_SIZE, number ? "%s.%zu" : "%s", id_format(id, op), number);
	return buffer;
}

const char *describe_kind(const struct kept *kept)
{
	switch (kept->kind) {
	case RECORD_REMOVE:
		return kept->entry.flags & ENTRY_REPLACED ? "replaced" : "removed";
	case RECORD_OVERWRITE:
		return "overwritten";
	case RECORD_MOVE:
		return "moved";
	case RECORD_EXCHANGE:
		return "exchanged";
	case RECORD_CREATE:
		return kept->operation->header.depth > 0 ? "restored" : "created";
	case RECORD_APPEND:
		return "appended";
	case RECORD_EFFECT:
		return "effect";
	case RECORD_ALTER:
		return "mode set";
	default:
		return "not kept";
	}
}

const char *describe_state(const struct kept *kept)
{
	static const char *const words[] = {
		[KEPT_PENDING] = "kept",        [KEPT_IDLE] = "unchanged",
		[KEPT_UNCHANGED] = "unchanged", [KEPT_UNDONE] = "undone",
		[KEPT_SUPERSEDED] = "undone",   [KEPT_PURGED] = "deleted",
		[KEPT_CANCELLED] = "failed"
	};

	return kept->kind == RECORD_LOST && kept->state == KEPT_PENDING ? "lost"
									: words[kept->state];
}

const char *describe_type(uint64_t mode)
{
	return S_ISDIR(mode)   ? "folder"
	       : S_ISLNK(mode) ? "link"
	       : S_ISREG(mode) ? "file"
			       : "special";
}

bool describe_is_listed(const struct kept *kept, bool with_scratch)
{
	return kept->top == kept && kept->state != KEPT_CANCELLED &&
	       (with_scratch || (kept->precious && kept->state != KEPT_IDLE));
}

void describe_part(const char **separator, const char *verb, uint64_t count, const char *noun)
{
	if (count == 0)
		return;
	printf("%s%s %s", *separator, verb, shown_count(count, noun));
	*separator = ", ";
}

static void print_changes(const struct summary *summary, bool is_undo)
{
	const char *separator = "";

	describe_part(&separator, is_undo ? "restored" : "created", summary->created, "file");
	describe_part(&separator, "removed", summary->removed, "file");
	describe_part(&separator, "removed", summary->removed ? 0 : summary->folders, "folder");
	describe_part(&separator, "overwrote", summary->overwritten, "file");
	if (summary->removed + summary->overwritten > 0)
		printf(" (%s)", shown_size(summary->size));
	describe_part(&separator, "moved", summary->moved, "item");
	if (summary->lost > 0)
		printf("%s%s NOT KEPT", separator, shown_count(summary->lost, "file"));
	else if (!*separator)
		fputs(summary->entries ? "changed only modes or empty folders" : "changed nothing",
		      stdout);
}

const char *describe_command(const char *command)
{
	char shortened[LONGEST_COMMAND + sizeof("...")];
	size_t length = strlen(command);

	if (length > LONGEST_COMMAND) {
		for (length = LONGEST_COMMAND; (command[length] & 0xc0) == 0x80 && length > 0;)
			length--;
	}
	snprintf(shortened, sizeof(shortened), "%.*s%s", (int)length, command,
		 command[length] ? "..." : "");
	return shown(shortened);
}

void describe_operation(const struct operation *operation)
{
	const struct summary *summary = &operation->summary;
	char id[ID_SIZE];

	printf("%s  %s  ", id_format(id, operation->id), shown_time(ID_TO_TIME(operation->id)));
	printf("%-*s  ", COMMAND_WIDTH, describe_command(operation->header.command));
	print_changes(summary, operation->header.depth > 0);
	if (summary->entries > 0)
		printf("%s %s", summary->entries == 1 ? ":" : " in", terminal_path(summary->path));
	if (summary->undone_by)
		fputs(summary->pending ? "  [partly undone]" : "  [undone]", stdout);
	else if (summary->entries > 0 && summary->precious == 0)
		fputs("  [scratch]", stdout);
	putchar('\n');
}

void describe_subject(const struct kept *kept)
{
	const struct entry *entry = &kept->entry;

	printf("%s%s", *entry->path ? terminal_path(entry->path) : "unknown files",
	       S_ISDIR(entry->mode) ? "/" : "");
	if (kept_is_rename(kept))
		printf(" %s %s", kept->kind == RECORD_MOVE ? "->" : "<->",
		       terminal_path(entry->detail));
	else if (kept->kind == RECORD_ALTER)
		printf("  (was %03o)", (unsigned)(entry->mode & ALLPERMS));
	else if (kept->kind == RECORD_LOST || kept->kind == RECORD_EFFECT)
		printf("  (%s)", shown(entry->detail));
	else if (S_ISDIR(entry->mode) && kept->kind == RECORD_CREATE)
		printf("  (%s)", shown_count(kept->files, "file"));
	else if (S_ISDIR(entry->mode))
		printf("  (%s, %s)", shown_count(kept->files, "file"), shown_size(kept->size));
	else
		printf("  (%s)", S_ISLNK(entry->mode) ? "link" : shown_size(kept->size));
	if (entry->flags & ENTRY_ASTRAY)
		fputs("  [in a sandbox: restore it with --to]", stdout);
}

void describe_totals(const struct outcome *totals, bool whole)
{
	const char *separator = "";
	char id[ID_SIZE];

	if (totals->op == 0) {
		if (totals->problems == 0)
			puts("Everything was in its place already.");
		return;
	}
	fputs(totals->problems || !whole ? "Partly done: " : "Done: ", stdout);
	describe_part(&separator, "restored", totals->restored, "file");
	describe_part(&separator, "restored", totals->restored ? 0 : totals->directories, "folder");
	describe_part(&separator, "moved back", totals->moved, "item");
	describe_part(&separator, "trashed", totals->displaced, "file");
	if (totals->repositories > 0) {
		printf("%sreverted git's records", separator);
		separator = ", ";
	}
	printf("%s. To reverse this: ", *separator ? "" : "only metadata changed");
	if (totals->redo_step)
		printf("belay undo %s; ", id_format(id, totals->redo_step));
	// The step holds the local and the remote operation.
	printf("belay undo %s\n", id_format(id, totals->step ? totals->step : totals->op));
}
