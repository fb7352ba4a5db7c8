# SPDX-License-Identifier: MIT
# What every suite loads. A suite with its own setup or teardown starts the one with enter_scratch
# and ends the other with leave_scratch.
# shellcheck disable=SC2154 # bats' run sets status and output.

: "${TEST_UID:?run the tests with make check}"
TESTS=$(realpath "${BASH_SOURCE[0]%/*}/..")
if declare -F bats_require_minimum_version >/dev/null; then
	bats_require_minimum_version 1.5.0
fi

setup() {
	enter_scratch
}

teardown() {
	leave_scratch
}

enter_scratch() {
	SCRATCH=$(mktemp -d /tmp/test.XXXXXX)
	export SCRATCH HOME=$SCRATCH/home TMPDIR=$SCRATCH/tmp XDG_RUNTIME_DIR=$SCRATCH/run
	export XDG_CONFIG_HOME=$HOME/.config XDG_DATA_HOME=$HOME/.local/share
	export XDG_STATE_HOME=$HOME/.local/state XDG_CACHE_HOME=$HOME/.cache
	export OTHER=/tmp/volume/${BATS_TEST_NUMBER:-1}
	: >"$SCRATCH/.belay-test-scratch"
	mkdir -p "$HOME/project" "$TMPDIR" "$XDG_CONFIG_HOME" "$XDG_DATA_HOME" "$XDG_STATE_HOME" \
		"$XDG_CACHE_HOME"
	mkdir -m 700 "$XDG_RUNTIME_DIR"
	[[ $EUID != 0 ]] || chown -R "$TEST_UID:$TEST_GID" "$SCRATCH"
	cd "$HOME/project" || return
	time_limit "$TEST_TIMEOUT"
}

leave_scratch() {
	cd /tmp || return
	end_test_processes
	[[ -e $SCRATCH/.belay-test-scratch ]] || fail "not removing $SCRATCH: its marker is gone" ||
		return
	if [[ $EUID == 0 ]]; then
		findmnt -rno TARGET | grep -E "^($SCRATCH|$OTHER)/" | tac | xargs -r umount --lazy
	fi
	chmod -R u+rwX "$SCRATCH" "$OTHER" 2>/dev/null || true
	rm -rf --one-file-system "$SCRATCH" && find "$OTHER" -xdev -mindepth 1 -delete
}

# The suite has a process namespace to itself and runs one test at a time, so the processes
# numbered after this test's shell are the ones that it started, orphans included.
end_test_processes() {
	local entry pid
	for entry in /proc/[0-9]*; do
		pid=${entry#/proc/}
		if ((pid > $$ && pid != BASHPID)); then
			kill -KILL "$pid" 2>/dev/null || true
		fi
	done
}

# time_limit SECONDS: fail this test if it is still running that long from now.
# bats' own limit waits for grandchildren that hold the test's output open.
time_limit() {
	local seconds=$1
	[[ -z ${SANITIZED:-} ]] || seconds=$((seconds * 3))
	[[ -z ${watchdog:-} ]] || kill -KILL "$watchdog"
	trap 'exit 1' USR2
	(
		trap - DEBUG ERR
		sleep "$seconds"
		echo "timed out after $seconds seconds" >&2
		kill -USR2 $$
		end_test_processes
	) 3>&- &
	watchdog=$!
	disown "$watchdog"
}

# as_user COMMAND...: in tests/root, run COMMAND as the unprivileged owner of the scratch folder.
as_user() {
	setpriv --reuid "$TEST_UID" --regid "$TEST_GID" --clear-groups "$@"
}

# need PROGRAM...: skip the test unless each is on PATH.
need() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

# snapshot [--no-times] [--folder-times] DIR...: a line for each entry below each DIR.
snapshot() {
	/usr/bin/python3 -IS "$TESTS/lib/snapshot.py" "$@"
}

# until_true COMMAND...: waits for it, until the test's time limit.
until_true() {
	until "$@"; do sleep 0.03; done
}

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# refute COMMAND...: what `! COMMAND` looks like it does.
refute() {
	local result=0
	"$@" || result=$?
	((result != 0)) || fail "should have failed: $*" || return
	((result != 127)) || fail "not found: $*" || return
	[[ $1 != grep || $result == 1 ]] || fail "could not search: $*"
}

# A command that fails prints nothing, which would satisfy the two assertions that can expect
# nothing. On entry, $? is the status of the last $(command) in their arguments, so they check it.

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[[ $? == 0 || -n $2 ]] || fail "the command that should print nothing failed" || return
	[[ $1 == "$2" ]] ||
		fail "$(diff -au --label expected --label actual <(printf '%s\n' "$2") <(printf '%s\n' "$1"))"
}

# assert_contains TEXT PART
assert_contains() {
	[[ $1 == *"$2"* ]] || fail "expected to find: $2" "in: $1"
}

# assert_lacks TEXT PART
assert_lacks() {
	[[ $? == 0 ]] || fail "the command that should not print $2 failed" || return
	[[ $1 != *"$2"* ]] || fail "expected not to find: $2" "in: $1"
}

# assert_matches TEXT EXTENDED_REGEX
assert_matches() {
	[[ $1 =~ $2 ]] || fail "expected to match: $2" "in: $1"
}

# assert_status STATUS: of the last `run`.
assert_status() {
	[[ $status == "$1" ]] || fail "expected status $1, got $status"
}

# assert_file PATH TEXT: PATH holds TEXT, apart from final newlines.
assert_file() {
	[[ -f $1 ]] || fail "not a file: $1" || return
	assert_equal "$(<"$1")" "$2"
}

# assert_exists PATH... and assert_missing PATH...: a dangling link exists.
assert_exists() {
	local path
	for path; do
		[[ -e $path || -L $path ]] || fail "should exist: $path" || return
	done
}

assert_missing() {
	local path
	for path; do
		[[ ! -e $path && ! -L $path ]] || fail "should not exist: $path" || return
	done
}

# assert_snapshot BEFORE ARGUMENT...: `snapshot ARGUMENT...` still prints BEFORE.
assert_snapshot() {
	local now
	now=$(snapshot "${@:2}") || return
	assert_equal "$now" "$1"
}

# assert_reverted SNAPSHOT DIR...: likewise, times apart, since undo gives a reverted file a new one.
assert_reverted() {
	assert_snapshot "$(sed -E 's/ mtime=-?[0-9]+//' <<<"$1")" --no-times "${@:2}"
}
