// SPDX-License-Identifier: MIT
#include "backends/trash/keep/call.h"

#include "backends/trash/keep/protect.h"
#include "common/path.h"

#define LONGEST_PATH_SHOWN 200

static void add_path(struct text *line, const char *path)
{
	size_t length = strlen(path);

	if (length > LONGEST_PATH_SHOWN) {
		text_add(line, "...");
		path += length - LONGEST_PATH_SHOWN;
		length = LONGEST_PATH_SHOWN;
	}
	text_add_shown(line, path, length);
}

static const char *action(const struct call *call)
{
	switch (call->kind) {
	case CALL_UNLINK:
	case CALL_RMDIR:
		return "remove ";
	case CALL_RENAME:
		return "move ";
	case CALL_LINK:
		return "link ";
	case CALL_CHMOD:
		return "change the mode of ";
	case CALL_CHOWN:
	case CALL_UTIMES:
	case CALL_XATTR:
		return "change the attributes of ";
	default:
		return call->existed ? "write to " : "create ";
	}
}

static void add_remedy(struct text *line, const char *root, int cause)
{
	if (cause == STORE_TOO_NEW) {
		text_add(line, "a newer belay wrote the trash); upgrade this one");
		return;
	}
	text_add(line, cause == E2BIG ? "its path is over 128 KiB" : strerrordesc_np(cause));
	if (cause == ENOSPC || cause == EDQUOT) {
		text_add(line, "); build output and caches can still be removed, so make room with "
			       "those, or ask the user to");
		return;
	}
	text_add(line, "); check that you can read it and write to ");
	add_path(line, root);
	text_add(line, ", or run `belay doctor`");
}

// Of the credentials that are the user's own.
static bool touches_secret(const struct keep *keep)
{
	const struct settings *settings = keep->author->settings;
	const char *from = keep->from.path.bytes;

	FOR_EACH_LISTED (secret, settings->secrets)
		if (!path_within(secret, settings->config_dir) &&
		    !path_within(secret, settings->data) && *from &&
		    (path_within(from, secret) || path_within(secret, from)))
			return true;
	return false;
}

void call_explain(struct text *line, const struct keep *keep, const struct call *call,
		  enum verdict verdict, int cause)
{
	text_add(line, "belay: refused to ");
	text_add(line, action(call));
	add_path(line, keep->from.path.length > 0 ? keep->from.path.bytes : call->path);
	if (call->to) {
		text_add(line, " to ");
		add_path(line, keep->to.path.length > 0 ? keep->to.path.bytes : call->to);
	}
	if (verdict == VERDICT_PROTECTED && call_alters(call) &&
	    !protect_covers(keep->author->settings, keep->from.path.bytes)) {
		text_add(line, ": that would lock belay out of its own files; leave u+x on it");
	} else if (verdict == VERDICT_PROTECTED && touches_secret(keep)) {
		text_add(line,
			 ": hidden credentials can only be changed or moved from outside the run");
	} else if (verdict == VERDICT_PROTECTED) {
		text_add(line, ": belay's own files can only be changed from outside the run");
	} else {
		text_add(line, ": it cannot be kept (");
		add_remedy(line, keep->author->settings->root, cause);
	}
	text_add_char(line, '\n');
}
