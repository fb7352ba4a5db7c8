# SPDX-License-Identifier: MIT
# What the suites of the ssh shim share: OpenSSH's server as the host "gpu".
# shellcheck disable=SC2034,SC2119,SC2154 # The suites read them; arguments are optional; bats sets $output.
# shellcheck source=tests/lib/gate.bash
. "$TESTS/lib/gate.bash"
# shellcheck source=tests/servers/ssh.bash
. "$TESTS/servers/ssh.bash"

setup_file() {
	start_ssh_server
}

teardown_file() {
	stop_ssh_server
}

setup() {
	enter_scratch
	CONFIG=$XDG_CONFIG_HOME/belay
	mkdir -p "$CONFIG"
	find "$SSH_HOME" -mindepth 1 -delete
	SECTION=$(ssh_section gpu)
	policy 'auto = ...'
	# By their paths, so that no test can ever start the system's.
	SSH=$PREFIX/libexec/belay/shims/remote-ssh/ssh
	SCP=${SSH%/*}/scp
	export GIT_SSH=$SSH RSYNC_RSH=$SSH
}

teardown() {
	leave_scratch
}

remote() {
	agent "$SSH" "$@"
}

# fails WORDS ARGUMENT...: ssh itself fails, and says so.
fails() {
	run remote "${@:2}" </dev/null
	assert_status 255
	assert_contains "$output" "$1"
}

# section_with KEY LINE: the host's section, with one of its lines replaced.
section_with() {
	SECTION=$(ssh_section gpu | grep -v "^$1 " && echo "$2")
	policy 'auto = ...'
}

is_gone() {
	[[ ! -e /proc/$1 || $(<"/proc/$1/stat") == *') Z '* ]]
}

# with_root LINE...: a policy with these lines, and $WORK as the read-write root gpu:work.
with_root() {
	WORK=$SSH_HOME/project
	mkdir -p "$WORK"
	policy "$@" '[root gpu:work]' "path = $WORK" 'access = read-write' "auto = ${ROOT_AUTO:-no}"
}

# advised START: the first `quoted command` in $output that starts so.
advised() {
	grep -o "\`$1[^\`]*\`" <<<"$output" | head -n 1 | tr -d '`' | grep .
}
