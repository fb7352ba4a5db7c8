// SPDX-License-Identifier: MIT
#include "cli/agents/hook.h"

#include "cli/run/mark.h"
#include "common/clients.h"
#include "common/macros.h"
#include "common/path.h"
#include "common/sys.h"

#include <cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Claude Code sends itself this prompt when a background command ends.
#define NOTIFICATION "<task-notification>"

// All of it is read, or the client would get EPIPE.
static char *read_input(void)
{
	char *text = NULL, rest[4096];
	size_t size = 0;

	if (isatty(STDIN_FILENO))
		return NULL;
	if (getdelim(&text, &size, '\0', stdin) < 0) {
		free(text);
		text = NULL;
	}
	while (!feof(stdin) && !ferror(stdin) && fread(rest, 1, sizeof(rest), stdin) > 0)
		continue;
	return text;
}

static const char *string_at(const cJSON *object, const char *key)
{
	const char *string = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));

	return string ? string : "";
}

// A hidden path is written in full, since housekeeping.c looks for it there.
static void add_path(struct text *out, const char *path, const char *cwd)
{
	if (*cwd == '/' && path_within(path, cwd) && path[strlen(cwd)] == '/' &&
	    !strstr(path, "/."))
		path += strlen(cwd) + 1;
	text_add_char(out, ' ');
	text_add_bytes(out, path, strcspn(path, "\n"));
}

// Each file of a patch has a line such as "*** Update File: PATH".
static void add_patched_paths(struct text *out, const char *patch, const char *cwd)
{
	for (const char *at = patch; (at = strstr(at, "\n*** ")); at++) {
		char path[PATH_MAX];
		const char *name = at + strcspn(at + 1, ":\n") + 1;

		if (text_starts_with(name, ": ")) {
			snprintf(path, sizeof(path), "%.*s", (int)strcspn(name + 2, "\n"),
				 name + 2);
			add_path(out, path, cwd);
		}
	}
}

// Of a tool's input, only a shell command and the names of files are described.
static void begin_step(const struct context *context, const cJSON *event)
{
	static const char *const path_keys[] = { "file_path", "filePath", "notebook_path" };
	const cJSON *input = cJSON_GetObjectItemCaseSensitive(event, "tool_input");
	const char *tool = string_at(event, "tool_name"), *cwd = string_at(event, "cwd");
	const char *command = string_at(input, "command");
	char buffer[PATH_MAX];
	struct text text = TEXT_OVER(buffer);

	if (*command && words_include("Bash bash run_shell_command", tool, strlen(tool))) {
		mark_hook(context, HOOK_COMMAND, command);
		return;
	}
	text_add(&text, tool);
	for (size_t i = 0; i < COUNT_OF(path_keys); i++)
		if (*string_at(input, path_keys[i]))
			add_path(&text, string_at(input, path_keys[i]), cwd);
	if (strcmp(tool, "apply_patch") == 0)
		add_patched_paths(&text, *command ? command : string_at(input, "patchText"), cwd);
	mark_hook(context, HOOK_STEP, buffer);
}

void hook_take_event(struct context *context)
{
	char *input = read_input();
	cJSON *event = getenv(SETTINGS_VARIABLE) ? cJSON_Parse(input) : NULL;
	const char *name = string_at(event, "hook_event_name"),
		   *prompt = string_at(event, "prompt");
	size_t length = strlen(name);

	if (length > 0 && context_open(context, NULL) == STATUS_DONE) {
		if (words_include("PreToolUse BeforeTool", name, length))
			begin_step(context, event);
		else if (words_include("UserPromptSubmit BeforeAgent", name, length) &&
			 !text_starts_with(prompt, NOTIFICATION))
			mark_hook(context, HOOK_TURN, prompt);
		else
			mark_hook(context, HOOK_END, "");
	}
	cJSON_Delete(event);
	free(input);
}

void hook_warn_unguarded(void)
{
	free(read_input());
	if (!getenv(SETTINGS_VARIABLE) && !sys_supervised())
		puts("{\"systemMessage\": \"belay is not guarding this session: nothing that it deletes "
		     "or overwrites is kept. Start it with `belay run --` before its name.\"}");
}
