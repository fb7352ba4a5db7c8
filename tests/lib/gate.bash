# SPDX-License-Identifier: MIT
# What the suites of the gate share: the FDS test server behind the fault server, as fds://lab.
# shellcheck disable=SC2119,SC2120 # Their arguments are optional.
# shellcheck source=tests/servers/fds.bash
. "$TESTS/servers/fds.bash"
# shellcheck source=tests/lib/trash.bash
. "$TESTS/lib/trash.bash"

setup_file() {
	start_server
}

teardown_file() {
	stop_server
}

setup() {
	enter_scratch
	start_faulty
	CONFIG=$XDG_CONFIG_HOME/belay
	mkdir -p "$CONFIG"
	SECTION=$(server_section lab)
	policy
	echo hello >hello
}

teardown() {
	stop_faulty
	leave_scratch
}

# policy LINE...: belay.ini, with more lines in the section. A request waits $WAIT seconds.
policy() {
	printf '%s\n' '[remote]' "approval_wait = ${WAIT:-0}" "${REMOTE:-}" "$SECTION" "$@" \
		>"$CONFIG/belay.ini"
}

agent() {
	belay run -- "$@"
}

has_pending() {
	[[ $(belay pending --json) != '[]' ]]
}

pending_id() {
	until_true has_pending
	belay pending --json | field 'j[0]["id"]'
}

# audited EXPRESSION: its value for each line of the audit log.
audited() {
	local line
	while IFS= read -r line; do
		field "$1" <<<"$line"
	done <"$XDG_DATA_HOME/belay/audit.jsonl"
}
