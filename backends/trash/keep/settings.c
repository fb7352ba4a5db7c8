// SPDX-License-Identifier: MIT
#include "backends/trash/keep/settings.h"

#include "backends/trash/keep/record.h"
#include "common/hash.h"
#include "common/path.h"
#include "common/sys.h"

#include <errno.h>

#define SEPARATOR ':'
#define LAYOUT 2

static void put_string(struct text *out, const char *string)
{
	text_add_field(out, string, SEPARATOR);
	text_add_char(out, SEPARATOR);
}

static void put_number(struct text *out, uint64_t number)
{
	text_add_number(out, number, ID_BASE);
	text_add_char(out, SEPARATOR);
}

static void put_list(struct text *out, const char *list)
{
	FOR_EACH_LISTED (item, list)
		put_string(out, item);
	put_string(out, "");
}

void settings_encode(const struct settings *settings, struct text *out)
{
	put_number(out, settings->run);
	put_number(out, LAYOUT);
	put_number(out, settings->view);
	put_number(out, settings->broker);
	put_number(out, settings->segment);
	put_number(out, settings->boot);
	put_number(out, settings->epoch);
	put_number(out, settings->max_copy);
	put_number(out, settings->proceed);
	put_number(out, settings->hides);
	put_string(out, settings->root);
	put_string(out, settings->config);
	put_string(out, settings->config_dir);
	put_string(out, settings->data);
	put_string(out, settings->desktop);
	put_string(out, settings->library);
	put_string(out, settings->preload);
	put_string(out, settings->project);
	put_string(out, settings->program);
	put_string(out, settings->shims);
	put_list(out, settings->scratch);
	put_list(out, settings->exclude);
	put_list(out, settings->protect);
	put_list(out, settings->secrets);
	put_list(out, settings->secret_ids);
	put_list(out, settings->key_dirs);
	put_list(out, settings->secret_variables);
	put_list(out, settings->startup_files);
}

static bool take_number(char **rest, uint64_t *number)
{
	return text_to_number(text_take_field(rest, SEPARATOR), ID_BASE, number);
}

static bool take_path(char **rest, const char **path)
{
	*path = text_take_field(rest, SEPARATOR);
	return *path && **path == '/';
}

static bool take_list(char **rest, const char **list)
{
	char *end = *rest, *item;

	*list = end;
	// Decoding shortens a field, so each is moved up against the one before.
	while ((item = text_take_field(rest, SEPARATOR))) {
		size_t size = strlen(item) + 1;

		memmove(end, item, size);
		end += size;
		if (size == 1)
			return true;
	}
	return false;
}

int settings_decode(struct settings *settings, const char *encoded, char *storage)
{
	struct text copy = text_over(storage, SETTINGS_SIZE);
	char *rest = storage;
	uint64_t layout, hides, proceed;

	text_add(&copy, encoded);
	if (!copy.overflowed && take_number(&rest, &settings->run) && take_number(&rest, &layout) &&
	    layout == LAYOUT && take_number(&rest, &settings->view) &&
	    take_number(&rest, &settings->broker) && take_number(&rest, &settings->segment) &&
	    take_number(&rest, &settings->boot) && take_number(&rest, &settings->epoch) &&
	    take_number(&rest, &settings->max_copy) && take_number(&rest, &proceed) &&
	    take_number(&rest, &hides) && take_path(&rest, &settings->root) &&
	    take_path(&rest, &settings->config) && take_path(&rest, &settings->config_dir) &&
	    take_path(&rest, &settings->data) &&
	    (settings->desktop = text_take_field(&rest, SEPARATOR)) &&
	    take_path(&rest, &settings->library) && take_path(&rest, &settings->preload) &&
	    take_path(&rest, &settings->project) && take_path(&rest, &settings->program) &&
	    take_path(&rest, &settings->shims) && take_list(&rest, &settings->scratch) &&
	    take_list(&rest, &settings->exclude) && take_list(&rest, &settings->protect) &&
	    take_list(&rest, &settings->secrets) && take_list(&rest, &settings->secret_ids) &&
	    take_list(&rest, &settings->key_dirs) &&
	    take_list(&rest, &settings->secret_variables) &&
	    take_list(&rest, &settings->startup_files)) {
		settings->proceed = proceed;
		settings->hides = hides;
		return 0;
	}
	errno = EINVAL;
	return -1;
}

uint64_t settings_view(void)
{
	struct statx root;

	if (sys_stat(AT_FDCWD, "/", &root) < 0)
		return 0;
	// Each mount namespace numbers its mounts afresh.
	return hash_number(hash_number(HASH_START, root.stx_mnt_id), root.stx_ino);
}

bool settings_excludes(const struct settings *settings, const char *path)
{
	FOR_EACH_LISTED (directory, settings->exclude)
		if (path_within(path, directory))
			return true;
	return false;
}
