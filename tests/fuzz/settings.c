// SPDX-License-Identifier: MIT
// Input: the value of BELAY_RUN.
#include "tests/fuzz/fuzz.h"

#include "backends/trash/keep/settings.h"

static bool same_list(const char *a, const char *b)
{
	FOR_EACH_LISTED (item, a) {
		if (strcmp(item, b) != 0)
			return false;
		b += strlen(b) + 1;
	}
	return !*b;
}

void fuzz_settings(const char *input, size_t size)
{
	static char storage[2][SETTINGS_SIZE], buffer[SETTINGS_SIZE];
	struct text encoded = TEXT_OVER(buffer);
	struct settings first, second;

	(void)size;
	if (settings_decode(&first, input, storage[0]) < 0)
		return;
	REQUIRE(*first.root == '/' && *first.config == '/' && *first.library == '/');
	settings_encode(&first, &encoded);
	if (encoded.overflowed)
		return;
	REQUIRE(settings_decode(&second, buffer, storage[1]) == 0);
	REQUIRE(first.run == second.run && first.view == second.view &&
		first.broker == second.broker && first.max_copy == second.max_copy &&
		first.proceed == second.proceed);
	REQUIRE(strcmp(first.root, second.root) == 0 && strcmp(first.config, second.config) == 0 &&
		strcmp(first.config_dir, second.config_dir) == 0 &&
		strcmp(first.data, second.data) == 0 &&
		strcmp(first.desktop, second.desktop) == 0 &&
		strcmp(first.library, second.library) == 0);
	REQUIRE(same_list(first.scratch, second.scratch) &&
		same_list(first.exclude, second.exclude) &&
		same_list(first.protect, second.protect) &&
		same_list(first.secrets, second.secrets));
}
