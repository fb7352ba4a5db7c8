// SPDX-License-Identifier: MIT
// `belay show` for an operation or an entry: what the journal says, entry by entry.
#include "cli/commands/command.h"
#include "cli/output/describe.h"
#include "cli/output/diff.h"
#include "cli/output/json.h"
#include "cli/output/terminal.h"
#include "common/path.h"
#include "common/shown.h"
#include "common/walk.h"

#include <stdlib.h>

struct showing {
	const char *root;
	struct entries entries;
	size_t only; // the number of the one entry asked for, or 0
	bool all, diff;
	size_t limit, shown, left_out;
	char *only_path;
	bool json;
	// The entry being gone through.
	const struct kept *kept;
	FILE *diffs;
	enum status status;
};

static void write_diff(struct showing *showing, const struct blob *blob, const char *path)
{
	if (diff_write(showing->diffs, blob, path) < 0)
		showing->status = report_errno(errno, "cannot compare %s", terminal_path(path));
}

// Within a removed directory, only what has a successor is worth a diff.
static int diff_walked(const struct walk_entry *entry, void *context)
{
	struct showing *showing = context;
	struct blob blob = { .dirfd = entry->dirfd, .status = entry->status };
	struct statx today;
	char *path;
	bool exists;

	if (asprintf(&path, "%s%s", showing->kept->entry.path, entry->path) < 0)
		return -1;
	snprintf(blob.name, sizeof(blob.name), "%s", entry->name);
	exists = path_stat(path, &today) == 0;
	if (showing->kept->entry.flags & ENTRY_REMOTE)
		fprintf(showing->diffs,
			"%s is remote, so it is not compared; `belay trash restore --to` gives a copy.\n",
			shown(path));
	else if (exists || (entry->depth == 0 && (showing->kept->top == showing->kept ||
						  showing->kept->number == showing->only)))
		write_diff(showing, &blob, path);
	free(path);
	return exists ? WALK_ON : WALK_PAST;
}

static void walk_blob(struct showing *showing, const struct kept *kept,
		      int (*visit)(const struct walk_entry *, void *))
{
	struct blob blob;

	if (!kept_is_content(kept) || kept_is_bare_directory(kept))
		return;
	showing->kept = kept;
	if (blob_find(&blob, showing->root, kept, "") < 0 ||
	    walk(blob.dirfd, blob.name, &(struct walker){ .enter = visit, .context = showing }) < 0)
		showing->status = report_errno(errno, "cannot read what was kept of %s",
					       terminal_path(kept->entry.path));
	blob_close(&blob);
	showing->kept = NULL;
}

static bool has_room(struct showing *showing)
{
	showing->left_out += showing->shown == showing->limit;
	return showing->shown < showing->limit && ++showing->shown;
}

static void show_entry(struct showing *showing, const struct kept *kept)
{
	char id[KEPT_ID_SIZE];
	struct kept alone = *kept;

	if (!has_room(showing))
		return;
	if (showing->json) {
		json_stream_element(json_kept(kept));
		return;
	}
	if (kept->top != kept) {
		alone.files = kept->entry.files;
		alone.size = kept->entry.size;
	}
	printf("  %-16s %-12s", describe_id(id, kept->operation->id, kept->number),
	       describe_kind(kept));
	describe_subject(&alone);
	if (kept->state != KEPT_PENDING)
		printf("  [%s]", describe_state(kept));
	putchar('\n');
}

// What a tree holds is shown under the tree's own id.
static int show_walked(const struct walk_entry *entry, void *context)
{
	struct showing *showing = context;
	struct kept inner = *showing->kept;
	char *path;

	if (entry->depth == 0 || S_ISDIR(entry->status.stx_mode))
		return WALK_ON;
	if (asprintf(&path, "%s%s", inner.entry.path, entry->path) < 0)
		return -1;
	inner.entry.path = path;
	inner.entry.mode = entry->status.stx_mode;
	inner.entry.files = 1;
	inner.entry.size = entry->status.stx_size;
	show_entry(showing, &inner);
	free(path);
	return WALK_ON;
}

static bool is_asked_for(const struct showing *showing, const struct kept *kept)
{
	if (showing->only)
		return kept->number == showing->only ||
		       (kept->top->number == entries_top(&showing->entries, showing->only) &&
			kept->number < showing->only &&
			path_within(kept->entry.path, showing->only_path));
	// An operation of nothing but scratch is shown as it is.
	return describe_is_listed(
		kept->top, showing->all || !operation_is_notable(showing->entries.operation));
}

static void each_asked_for(struct showing *showing,
			   void (*visit)(struct showing *, const struct kept *))
{
	for (size_t number = 1; number <= showing->entries.count; number++) {
		struct kept kept, top;

		entries_get(&showing->entries, number, &kept, &top);
		if (is_asked_for(showing, &kept))
			visit(showing, &kept);
	}
}

static void show_top(struct showing *showing, const struct kept *kept)
{
	if (showing->only ? kept->number == showing->only : kept->top == kept)
		show_entry(showing, kept);
}

static void show_inner(struct showing *showing, const struct kept *kept)
{
	if (kept->top != kept && kept->number != showing->only && !S_ISDIR(kept->entry.mode))
		show_entry(showing, kept);
	else if (kept->entry.flags & ENTRY_TREE)
		walk_blob(showing, kept, show_walked);
}

static void show_diff(struct showing *showing, const struct kept *kept)
{
	walk_blob(showing, kept, diff_walked);
}

// Each top first, so that a cut listing still names all that went.
static void show_entries(struct showing *showing)
{
	each_asked_for(showing, show_top);
	each_asked_for(showing, show_inner);
}

static void show_diffs(struct showing *showing, FILE *out)
{
	showing->diffs = out;
	each_asked_for(showing, show_diff);
}

static void show_as_json(struct showing *showing)
{
	cJSON *head = json_operation(showing->entries.operation);
	char *text = NULL;
	size_t length;
	FILE *out = showing->diff ? open_memstream(&text, &length) : NULL;

	if (out) {
		show_diffs(showing, out);
		fclose(out);
		cJSON_AddStringToObject(head, "diff", text);
		free(text);
	}
	json_stream_open(head);
	json_stream_array("entries");
	show_entries(showing);
	json_stream_close();
}

static void show_as_text(struct showing *showing)
{
	const struct operation *operation = showing->entries.operation;
	char id[ID_SIZE];

	printf("Operation  %s\n", id_format(id, operation->id));
	if (operation->header.step && operation->header.step != operation->id)
		printf("Step       %s\n", id_format(id, operation->header.step));
	printf("Run        %s\n", id_format(id, operation->header.run));
	printf("Time       %s\n", shown_time(ID_TO_TIME(operation->id)));
	printf("Command    %s\n", shown(operation->header.command));
	printf("Folder     %s\n\n", terminal_path(operation->header.cwd));
	show_entries(showing);
	if (showing->left_out > 0)
		printf("  and %zu more; --limit 0 lists them\n", showing->left_out);
	if (showing->diff) {
		putchar('\n');
		show_diffs(showing, stdout);
	}
}

enum status show_operation(const char *root, const struct options *options, struct id id,
			   size_t limit)
{
	struct showing showing = { root,
				   .only = id.number,
				   .all = options->given[OPTION_ALL],
				   .diff = options->given[OPTION_DIFF],
				   .limit = limit,
				   .json = options->given[OPTION_JSON] };
	struct kept only, top;
	struct fault fault;

	if (trash_open_entries(&showing.entries, root, id, &fault) < 0) {
		showing.status = report_fault(&fault);
		goto done;
	}
	if (id.number) {
		entries_get(&showing.entries, id.number, &only, &top);
		showing.only_path = strdup(only.entry.path);
	}
	if (id.number && !showing.only_path)
		showing.status = report_errno(errno, "cannot show the entry");
	else if (showing.json)
		show_as_json(&showing);
	else
		show_as_text(&showing);
done:
	free(showing.only_path);
	entries_close(&showing.entries);
	return showing.status;
}
