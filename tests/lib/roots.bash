# SPDX-License-Identifier: MIT
# What the suites of SSH roots share: the host `lab`, whose root `work` is the folder $ROOT.
# shellcheck disable=SC2119,SC2120 # Their arguments are optional.
# shellcheck source=tests/servers/ssh.bash
. "$TESTS/servers/ssh.bash"
# shellcheck source=tests/lib/trash.bash
. "$TESTS/lib/trash.bash"

enter_root() {
	enter_scratch
	ROOT=$SCRATCH/remote/work
	mkdir -p "$ROOT" "$XDG_CONFIG_HOME/belay"
	policy
}

# policy LINE...: belay.ini, with more lines at its end. A request waits $WAIT seconds.
policy() {
	printf '%s\n' '[remote]' "approval_wait = ${WAIT:-0}" "${REMOTE:-}" "$(ssh_section lab)" \
		'[root lab:view]' "path = $ROOT/view" \
		'[root lab:work]' "path = $ROOT" 'access = read-write' "auto = ${AUTO:-yes}" "$@" \
		>"$XDG_CONFIG_HOME/belay/belay.ini"
}

# in_root OPERATION NAME=VALUE...
in_root() {
	belay call "ssh_$1" host=lab root=work "${@:2}"
}

sum() {
	sha256sum <"$1" | cut -d' ' -f1
}

# fails_with CODE COMMAND...
fails_with() {
	run "${@:2}"
	# shellcheck disable=SC2154 # bats' run sets both.
	[[ $status != 0 && $output == *"$1"* ]] || fail "expected $1 from ${*:2}, got $status: $output"
}

approve_pending() {
	belay approve "$(belay pending --json | field 'j[0]["id"]')"
}

audit_log() {
	cat "$XDG_DATA_HOME/belay/audit.jsonl"
}
