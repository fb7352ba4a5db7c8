// SPDX-License-Identifier: MIT
#include "shims/remote/command.h"

#include "autoconfig.h"
#include "shims/remote/print.h"
#include "shims/remote/script.h"
#include "shims/remote/storage.h"

int command_main(const char *scheme, int argc, char **argv)
{
	struct words words;
	struct session session = { .words = &words };
	bool parsed = words_parse(&words, scheme, argc, argv, &session.fault) == 0;
	bool is_script = !words.verb && strcmp(scheme, "ftp") == 0 && words.operand_count == 1;

	if (parsed && words.version) {
		printf("%s (belay) %s\n", scheme, PACKAGE_VERSION);
	} else if (parsed && words.help) {
		print_help(scheme);
	} else if (parsed && !words.verb && !is_script) {
		fault_set(&session.fault, FAULT_USAGE,
			  "expected ls, stat, mkdir, rm, mv, cp or sync; see `%s --help`", scheme);
	} else if (parsed && is_script && (words.filters || words.delete_extras)) {
		fault_set(&session.fault, FAULT_USAGE,
			  "a script takes no --exclude, --include or --delete; use `ftp sync`");
	} else if (parsed && is_script && words.background) {
		fault_set(&session.fault, FAULT_USAGE,
			  "a script cannot go to the background; use `ftp cp --background`");
	} else if (parsed && session_open(&session, &words) == 0) {
		if (is_script)
			script_run(&session, words.operands[0]);
		else
			storage_run(&session, &words);
	}
	cJSON_Delete(words.filters);
	return session_close(&session);
}
