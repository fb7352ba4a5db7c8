# SPDX-License-Identifier: MIT
# For suites that drive the s3, fds and ftp shims against one of tests/servers.
# shellcheck disable=SC2154,SC2119,SC2120 # bats' run sets output, and the suites pass arguments.

# Gives the test an empty bucket or login directory at $R, and the files hello and other.
use_empty_server() {
	R=$SERVER_KIND://lab
	mkdir -p "$XDG_CONFIG_HOME/belay"
	SECTION=$(server_section lab)
	policy
	echo hello >hello
	echo 'other bytes' >other
}

# policy LINE...: belay.ini, with more lines in the section and $LIMITS in [remote].
policy() {
	printf '%s\n' '[remote]' 'approval_wait = 0' "${LIMITS:-}" "$SECTION" 'auto = *' "$@" \
		>"$XDG_CONFIG_HOME/belay/belay.ini"
}

# twin NAME: the section again.
twin() {
	printf '%s\n' "${SECTION/ lab]/ $1]}" 'auto = *'
}

# Takes the keys away, so that a request that goes to connect fails with NO_CREDENTIALS.
forbid_connecting() {
	SECTION=${SECTION//TEST_/UNSET_}
}

remote() {
	belay run -- "$SERVER_KIND" "$@"
}

is_ftp() {
	[[ $SERVER_KIND == ftp ]]
}

# refused STATUS CODE WORD...
refused() {
	run remote "${@:3}"
	assert_status "$1"
	assert_contains "$output" ": $2: "
}

assert_keys() {
	assert_equal "$(server_keys | LC_ALL=C sort)" "$(printf '%s\n' "$@" | LC_ALL=C sort)"
}

# Every file, as "KEY=CONTENTS ".
remote_contents() {
	local key
	for key in $(server_keys); do
		[[ $key == */ ]] || printf '%s=%s ' "$key" "$(server_get "$key")"
	done
}

assert_remote() {
	assert_equal "$(server_get "$1")" "$2"
}

# assert_tree PATH FOLDER: the remote folder has what the local one has.
assert_tree() {
	local copy=copy$SRANDOM
	remote cp -qr "$R/$1" "$copy"
	diff -r "$2" "$copy"
}

# shellcheck disable=SC2034 # The suites use it.
TREE=(.hidden a sub/b sub/deep/c void/ zero)

# upload_tree PATH: ./tree, which has $TREE.
upload_tree() {
	mkdir -p tree/sub/deep tree/void
	echo 1 >tree/.hidden
	echo 22 >tree/a
	echo 333 >tree/sub/b
	echo 4444 >tree/sub/deep/c
	: >tree/zero
	remote cp -qr tree "$R/$1"
}

names_in() {
	field '" ".join(e["name"] for e in j["entries"])' <<<"$1"
}
