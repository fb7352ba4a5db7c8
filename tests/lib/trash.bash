# SPDX-License-Identifier: MIT
# Helpers for the suites that read the log and the store.

# field EXPRESSION: evaluates it in Python, with the JSON on standard input as `j`.
field() {
	/usr/bin/python3 -IS -c 'import json, sys; j = json.load(sys.stdin); print(eval(sys.argv[1]))' "$1"
}

newest_op() {
	belay log --all --json | field 'j[0]["id"]'
}

store() {
	echo "$XDG_DATA_HOME/belay/trash"
}

journal_of() {
	echo "$(store)/journal/${1:0:4}/$1"
}

# on_terminal COMMAND: runs the shell command with a terminal that is fed from standard input.
on_terminal() {
	script -qec "$1" /dev/null
}
