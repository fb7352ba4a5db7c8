# SPDX-License-Identifier: MIT
# The command table, as `belay --help` prints it.

# list_commands: sets COMMANDS to their names, of one word or two.
list_commands() {
	mapfile -t COMMANDS < <(belay --help | sed -nE 's/^  ([a-z]+( [a-z]+)?)  +[A-Z].*/\1/p')
	((${#COMMANDS[@]} >= 20)) || fail "cannot read the commands from the help: ${COMMANDS[*]}"
}
