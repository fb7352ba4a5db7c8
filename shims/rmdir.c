// SPDX-License-Identifier: MIT
// rmdir. With cmd.exe's switches it is rd. Otherwise the real one does the work under the hooks: it
// follows no link, and one call for each directory leaves nothing to speed up.
#include "shims/cmd/cmd.h"
#include "shims/cmd/rd.h"
#include "shims/place.h"
#include "shims/real.h"

// /s is also a Unix path. In doubt it is that, since GNU rmdir takes only empty directories.
static bool is_for_cmd(char *const words[])
{
	bool has_switch = false, has_operand = false;

	for (; *words; words++) {
		struct cmd_switches switches = { 0 };

		if (**words == '-')
			return false;
		if (!cmd_read_switches(*words, RD_SWITCHES, &switches)) {
			has_operand = true;
		} else if (!place_exists(*words)) {
			has_switch = true;
			has_operand |= switches.help;
		}
	}
	return has_switch && has_operand;
}

int main(int argc, char *argv[])
{
	return argc > 1 && is_for_cmd(argv + 1) ? rd_run(argv) : real_exec("rmdir", argv);
}
