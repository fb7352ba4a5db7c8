# SPDX-License-Identifier: MIT
# What the suites of retention and of the desktop's trash share.
# shellcheck source=tests/lib/trash.bash
. "$TESTS/lib/trash.bash"

# limits KEY=VALUE...: the whole of belay.ini. min_free is 0 unless it is given.
limits() {
	mkdir -p "$XDG_CONFIG_HOME/belay"
	[[ $* == *min_free* ]] || set -- min_free=0 "$@"
	# faketime makes and removes files of its own there.
	printf '%s\n' '[trash]' exclude=/dev/shm "$@" >"$XDG_CONFIG_HOME/belay/belay.ini"
	[[ $EUID != 0 ]] || chown -R "$TEST_UID:$TEST_GID" "$XDG_CONFIG_HOME"
}

# user COMMAND...: as the owner of the scratch folder, in any suite.
user() {
	if [[ $EUID == 0 ]]; then as_user "$@"; else "$@"; fi
}

# at OFFSET COMMAND...: with the clock moved, by -3d or +25h say.
at() {
	user env "ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0" faketime -f "$@"
}

# lose OFFSET PATH KIB: a file of that size, removed at that time in an operation of its own.
lose() {
	user mkdir -p "$(dirname "$2")"
	user dd if=/dev/urandom "of=$2" bs=1K "count=$3" status=none
	at "$1" belay run -- rm "$2"
}

# The last names of what the trash holds, sorted, on one line.
held() {
	user belay trash list --all --json 2>/dev/null | python3 -IS -c '
import json, sys
print(*sorted(item["path"].split("/")[-1] for item in json.load(sys.stdin)))'
}

holds() {
	[[ $(held) == "$1" ]]
}

last_op() {
	user belay log --all --limit 1 --json 2>/dev/null | field 'j[0]["id"]'
}

# eventually COMMAND...: it succeeds before the test's time is up.
eventually() {
	until "$@"; do sleep 0.05; done
}
