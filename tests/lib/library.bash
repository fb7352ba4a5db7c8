# SPDX-License-Identifier: MIT
# What the suites of libbelay.so share.
# shellcheck disable=SC2034 # The suites use it.
LIBRARY=$PREFIX/lib/belay/libbelay.so

preloaded() {
	belay run --preload-only -- "$@"
}

supervised() {
	belay run -- "$@"
}

bare() {
	LD_PRELOAD=$LIBRARY "$@"
}

undo() {
	belay undo --run last --yes
}

# make_files NAME...: each holds its own name.
make_files() {
	local name
	for name; do
		echo "$name" >"$name"
	done
}

# configure LINE...: the [trash] section of belay.ini.
configure() {
	mkdir -p "$XDG_CONFIG_HOME/belay"
	printf '%s\n' '[trash]' "$@" >"$XDG_CONFIG_HOME/belay/belay.ini"
}

# logged FIELD: its value for each operation, newest first.
logged() {
	belay log --all --json | grep -oE "\"$1\":\s*[^,}]+" | sed -E 's/^[^:]+:\s*//; s/"//g'
}

assert_nothing_logged() {
	assert_equal "$(belay log --all 2>&1)" 'Nothing has been changed.'
}

assert_one_run() {
	assert_equal "$(logged run | sort -u | wc -l)" 1
}

# undoable COMMAND...: it succeeds and changes this folder, and one undo puts everything back.
undoable() {
	local before
	before=$(snapshot .)
	"$@" || fail "status $? from: $*" || return
	[[ $(snapshot .) != "$before" ]] || fail "nothing was changed by: $*" || return
	undo && assert_reverted "$before" .
}

# undoable_both_ways COMMAND...: with the library alone, and with the supervisor behind it.
undoable_both_ways() {
	undoable preloaded "$@" && undoable supervised "$@"
}

# entries: what the keep path has written, in order.
entries() {
	/usr/bin/python3 -IS "$TESTS/lib/entries.py"
}

# assert_entries LINE...: these and no more, in this order.
assert_entries() {
	assert_equal "$(entries)" "$(printf '%s\n' "$@")"
}
