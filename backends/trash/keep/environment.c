// SPDX-License-Identifier: MIT
#include "backends/trash/keep/environment.h"

#include "common/installed.h"
#include "common/path.h"

#include <alloca.h>

#define LIST_SEPARATORS ": "

static const char *value_of(const char *assignment, const char *name)
{
	size_t length = strlen(name);

	return strncmp(assignment, name, length) == 0 && assignment[length] == '='
		       ? assignment + length + 1
		       : NULL;
}

const char *environment_find(char *const envp[], const char *name)
{
	const char *value = NULL;

	// The last one, as the dynamic loader takes it.
	for (; envp && *envp; envp++)
		if (value_of(*envp, name))
			value = value_of(*envp, name);
	return value;
}

bool environment_preloads(char *const envp[])
{
	const char *list = environment_find(envp, "LD_PRELOAD");

	return list && strstr(list, LIBRARY_NAME);
}

static bool is_our_library(const char *item, size_t length)
{
	size_t name = strlen(LIBRARY_NAME);

	return length >= name && memcmp(item + length - name, LIBRARY_NAME, name) == 0 &&
	       (length == name || item[length - name - 1] == '/');
}

// Ours goes last, nearest the kernel: it makes many calls itself, which a library behind it would
// never see. Any other copy of it is dropped, since two would keep everything twice.
static void add_preloads(struct text *out, const char *list, const char *library)
{
	text_add(out, "LD_PRELOAD=");
	while (*(list += strspn(list, LIST_SEPARATORS))) {
		size_t length = strcspn(list, LIST_SEPARATORS);

		if (!is_our_library(list, length)) {
			text_add_bytes(out, list, length);
			text_add_char(out, ':');
		}
		list += length;
	}
	text_add(out, library);
}

static void add_asan_options(struct text *out, const char *options)
{
	text_add(out, "ASAN_OPTIONS=");
	text_add(out, options);
	if (!strstr(options, ASAN_OPTION))
		text_add(out, *options ? ":" ASAN_OPTION : ASAN_OPTION);
}

static bool lists_directory(const char *list, const char *directory, size_t length)
{
	for (const char *at = list; (at = memmem(at, strlen(at), directory, length)); at++)
		if ((at == list || at[-1] == ':') && (at[length] == ':' || !at[length]))
			return true;
	return false;
}

// belay's own directory goes last, where it hides none of the user's programs.
static void add_path(struct text *out, const char *path, const struct settings *settings)
{
	size_t shims = strlen(settings->shims), own = path_dir_length(settings->program);

	text_add(out, "PATH=");
	if (!text_starts_with(path, settings->shims) || (path[shims] && path[shims] != ':')) {
		text_add(out, settings->shims);
		text_add(out, *path ? ":" : "");
	}
	text_add(out, path);
	if (!lists_directory(path, settings->program, own) &&
	    !memchr(settings->program, ':', own)) {
		text_add_char(out, ':');
		text_add_bytes(out, settings->program, own);
	}
}

static bool is_replaced(const char *assignment)
{
	return value_of(assignment, "LD_PRELOAD") || value_of(assignment, "ASAN_OPTIONS") ||
	       value_of(assignment, SETTINGS_VARIABLE) || value_of(assignment, HANDOVER_VARIABLE) ||
	       value_of(assignment, STEP_VARIABLE);
}

static const char *find_or_empty(char *const envp[], const char *name)
{
	const char *value = environment_find(envp, name);

	return value ? value : "";
}

int environment_with_guard(char *const envp[], const struct environment_guard *guard,
			   int (*use)(char *const envp[], void *context), void *context)
{
	const char *preloads = find_or_empty(envp, "LD_PRELOAD");
	const char *options = find_or_empty(envp, "ASAN_OPTIONS");
	size_t preloads_size = sizeof("LD_PRELOAD=:") + strlen(guard->library) + strlen(preloads);
	size_t options_size = sizeof("ASAN_OPTIONS=:" ASAN_OPTION) + strlen(options);
	const char *path = guard->path ? environment_find(envp, "PATH") : NULL;
	size_t count = 0;
	struct text new_preloads, new_options;
	const char **copy;

	// A mapping made by a vfork child would be left behind in its parent.
	while (envp && envp[count])
		count++;
	copy = alloca((count + 7) * sizeof(*copy));
	new_preloads = text_over(alloca(preloads_size), preloads_size);
	new_options = text_over(alloca(options_size), options_size);
	add_preloads(&new_preloads, preloads, guard->library);
	add_asan_options(&new_options, options);

	for (count = 0; envp && *envp; envp++)
		if (!is_replaced(*envp) && !(guard->path && value_of(*envp, "PATH")))
			copy[count++] = *envp;
	if (guard->step)
		copy[count++] = guard->step;
	if (guard->path) {
		size_t size = sizeof("PATH=::" PATH_DEFAULT) + (path ? strlen(path) : 0) +
			      strlen(guard->path->shims) + strlen(guard->path->program);
		struct text new_path = text_over(alloca(size), size);

		add_path(&new_path, path ? path : PATH_DEFAULT, guard->path);
		copy[count++] = new_path.bytes;
	}
	copy[count++] = new_preloads.bytes;
	copy[count++] = new_options.bytes;
	if (guard->settings)
		copy[count++] = guard->settings;
	if (guard->handover)
		copy[count++] = guard->handover;
	copy[count] = NULL;
	return use((char *const *)copy, context);
}
