// SPDX-License-Identifier: MIT
// Merges settings into the text of a JSON object, or takes them out again, and leaves every other
// byte as it was: layout, comments and numbers.
#ifndef BELAY_AGENTS_JSON_EDIT_H
#define BELAY_AGENTS_JSON_EDIT_H

enum json_edit {
	JSON_MERGE,   // adds the members and list items that are missing, each after the last
	JSON_UNMERGE, // removes those that are still as they were added
};

// Returns the new text, to be freed. EINVAL: `text` is no JSON object, or has something else where
// `settings` has an object or a list.
char *json_edit(const char *text, const char *settings, enum json_edit edit);

#endif
