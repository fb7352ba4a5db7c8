// SPDX-License-Identifier: MIT
#include "cli/output/history.h"

#include "cli/output/describe.h"
#include "cli/output/terminal.h"
#include "common/shown.h"

static const struct {
	const char *verb;
	const char *action; // as that of an entry
} kinds[] = {
	[CHANGE_REMOVED] = { "removed", "removed" },
	[CHANGE_MODIFIED] = { "changed", "overwritten" },
	[CHANGE_MOVED] = { "moved", "moved" },
	[CHANGE_CREATED] = { "created", "created" },
	[CHANGE_METADATA] = { "altered", "mode set" },
	[CHANGE_REPOSITORY] = { "repository", "overwritten" },
	[CHANGE_EFFECT] = { "effect", "effect" },
};

static const char *const obstacles[] = {
	[OBSTACLE_CHANGED_LATER] = "changed_later",
	[OBSTACLE_IN_USE] = "in_use",
	[OBSTACLE_DEPENDS] = "depends",
	[OBSTACLE_NOT_KEPT] = "not_kept",
	[OBSTACLE_EVICTED] = "evicted",
	[OBSTACLE_SANDBOX] = "sandbox",
};

const char *history_verb(const struct change *change)
{
	if (change->kind == CHANGE_EFFECT)
		return "done";
	return kinds[change->kind == CHANGE_REPOSITORY ? CHANGE_MODIFIED : change->kind].verb;
}

bool history_is_final(const struct change *change)
{
	return change->kind == CHANGE_EFFECT ||
	       (change->obstacle != OBSTACLE_NONE && !obstacle_is_conflict(change->obstacle));
}

enum change_group history_group(const struct change *change)
{
	if (history_is_final(change))
		return GROUP_FINAL;
	switch (change->kind) {
	case CHANGE_REMOVED:
		return change->lost ? GROUP_LOST_REMOVED : GROUP_REMOVED;
	case CHANGE_MOVED:
		return GROUP_MOVED;
	case CHANGE_CREATED:
		return GROUP_CREATED;
	default:
		return change->lost ? GROUP_LOST_CHANGED : GROUP_CHANGED;
	}
}

// Returns the number of things that it has named.
static uint64_t print_tally(const struct change_tally *tally, bool is_undo)
{
	const char *separator = "";
	uint64_t directories = tally->removed ? 0 : tally->directories;

	describe_part(&separator, is_undo ? "trashed" : "removed", tally->removed, "file");
	describe_part(&separator, "removed", directories, "folder");
	describe_part(&separator, is_undo ? "reverted" : "changed", tally->changed, "file");
	if (tally->removed + tally->changed > 0)
		printf(" (%s)", shown_size(tally->size));
	describe_part(&separator, "moved", tally->moved, "item");
	describe_part(&separator, is_undo ? "restored" : "created", tally->created, "file");
	describe_part(&separator, "changed the metadata of", tally->altered, "item");
	if (tally->repositories > 0) {
		printf("%s%s", separator,
		       *separator ? "and git's records" : "changed git's records");
		separator = ", ";
	}
	describe_part(&separator, "cannot be undone:", tally->effects, "remote action");
	if (tally->not_kept > 0)
		printf("%s%s NOT KEPT", separator, shown_count(tally->not_kept, "file"));
	else if (!*separator)
		fputs("left no file changed", stdout);
	return tally->removed + directories + tally->changed + tally->moved + tally->created +
	       tally->altered + tally->effects + tally->not_kept;
}

void history_print_step(const struct step *step)
{
	char id[ID_SIZE];
	uint64_t count;

	printf("%s  %s  ", id_format(id, step->id), shown_time(step->time));
	if (step->label) {
		printf("-- %s%s%s --\n", step->is_turn ? "turn" : "mark", *step->label ? ": " : "",
		       shown(step->label));
		return;
	}
	printf("%-*s  ", COMMAND_WIDTH, describe_command(step->command));
	count = print_tally(&step->tally, step->is_undo);
	if (step->path && *step->path)
		printf("%s %s", count == 1 && !step->tally.moved ? ":" : " in",
		       terminal_path(step->path));
	if (step->undone_by)
		fputs("  [undone]", stdout);
	else if (step->partly_undone)
		fputs("  [partly undone]", stdout);
	else if (step->class != CLASS_WORK)
		printf("  [%s]", class_name(step->class));
	putchar('\n');
}

void history_write_change(FILE *out, const struct change *change,
			  const char *(*show)(const char *path))
{
	bool directory = S_ISDIR(change->mode);

	fputs(*change->path ? show(change->path) : "unknown files", out);
	if (directory && !text_ends_with(change->path, "/"))
		fputc('/', out);
	if (change->moved_to)
		fprintf(out, " -> %s", show(change->moved_to));
	if (change->note && *change->note)
		fprintf(out, "  (%s%s)", change->kind == CHANGE_REPOSITORY ? "on undo, " : "",
			shown(change->note));
	else if (change->kind == CHANGE_METADATA)
		fprintf(out, "  (mode was %03o)", (unsigned)(change->mode & ALLPERMS));
	else if (change->kind == CHANGE_MOVED || change->kind == CHANGE_EFFECT)
		return;
	else if (directory && change->size > 0)
		fprintf(out, "  (%s, %s)", shown_count(change->files, "file"),
			shown_size(change->size));
	else if (directory)
		fprintf(out, "  (%s)", shown_count(change->files, "file"));
	else if (!S_ISREG(change->mode))
		fprintf(out, "  (%s)", describe_type(change->mode));
	else if (change->kind != CHANGE_CREATED)
		fprintf(out, "  (%s)", shown_size(change->size));
}

cJSON *history_step_json(const struct step *step)
{
	const struct change_tally *tally = &step->tally;
	cJSON *object = cJSON_CreateObject(), *operations;
	char id[ID_SIZE];

	json_add_id(object, "id", step->id, 0);
	json_add_id(object, "run", step->run, 0);
	json_add_id(object, "turn", step->turn, 0);
	json_add_time(object, "time", step->time);
	json_add_name(object, "command", step->command);
	json_add_name(object, "cwd", step->cwd);
	json_add_name(object, "path", step->path ? step->path : "");
	if (step->label)
		json_add_name(object, "label", step->label);
	cJSON_AddStringToObject(object, "class", class_name(step->class));
	json_add_count(object, "removed", tally->removed);
	json_add_count(object, "overwritten", tally->changed);
	json_add_count(object, "folders", tally->directories);
	json_add_count(object, "moved", tally->moved);
	json_add_count(object, "repositories", tally->repositories);
	json_add_count(object, "created", step->is_undo ? 0 : tally->created);
	json_add_count(object, "restored", step->is_undo ? tally->created : 0);
	json_add_count(object, "not_kept", tally->not_kept);
	json_add_count(object, "size", tally->size);
	cJSON_AddBoolToObject(object, "scratch", step->class != CLASS_WORK);
	cJSON_AddBoolToObject(object, "undo", step->is_undo);
	cJSON_AddBoolToObject(object, "undoable", !step->undone_by && !step->label);
	json_add_id(object, "undone_by", step->undone_by, 0);
	operations = cJSON_AddArrayToObject(object, "operations");
	for (size_t i = 0; i < step->operation_count; i++)
		cJSON_AddItemToArray(operations,
				     cJSON_CreateString(id_format(id, step->operations[i])));
	return object;
}

static const char *state_of(const struct change *change)
{
	if (change->obstacle == OBSTACLE_NOT_KEPT)
		return "lost";
	return change->obstacle == OBSTACLE_EVICTED ? "deleted" : "kept";
}

cJSON *history_change_json(const struct change *change)
{
	cJSON *object = cJSON_CreateObject();

	json_add_name(object, "path", change->path);
	cJSON_AddStringToObject(object, "change", kinds[change->kind].verb);
	if (change->moved_to)
		json_add_name(object, "to", change->moved_to);
	cJSON_AddBoolToObject(object, "lost", change->lost);
	if (change->obstacle) {
		cJSON_AddStringToObject(object, "obstacle", obstacles[change->obstacle]);
		json_add_name(object, "reason", change->reason);
	}
	if (change->note && *change->note)
		json_add_name(object, "note", change->note);
	cJSON_AddStringToObject(object, "class", class_name(change->class));
	cJSON_AddStringToObject(object, "type", describe_type(change->mode));
	json_add_count(object, "files", change->files);
	json_add_count(object, "size", change->size);
	json_add_id(object, "step", change->step, 0);
	json_add_name(object, "command", change->command);
	json_add_time(object, "time", change->time);
	json_add_id(object, "id", change->op, change->number);
	json_add_id(object, "op", change->op, 0);
	cJSON_AddStringToObject(object, "action",
				change->obstacle == OBSTACLE_NOT_KEPT ? "not kept"
								      : kinds[change->kind].action);
	cJSON_AddStringToObject(object, "state", state_of(change));
	cJSON_AddBoolToObject(object, "scratch", change->class != CLASS_WORK);
	cJSON_AddBoolToObject(object, "sandbox", change->obstacle == OBSTACLE_SANDBOX);
	return object;
}

cJSON *history_summary_json(const struct plan_summary *summary)
{
	cJSON *object = cJSON_CreateObject();

	if (summary->run)
		json_add_id(object, "run", summary->run, 0);
	json_add_count(object, "steps", summary->step_count);
	json_add_count(object, "lost", summary->lost);
	json_add_count(object, "conflicts", summary->conflicts);
	json_add_count(object, "unrecoverable", summary->unrecoverable);
	return object;
}
