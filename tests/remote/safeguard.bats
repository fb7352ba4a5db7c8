# SPDX-License-Identifier: MIT
# The gate loses nothing when a server lists strange keys, fails halfway, or is written to meanwhile.
load ../lib/helpers
load ../lib/gate

setup_policy() {
	policy 'auto = *' "$@"
	echo 'other bytes' >other
}

keys() {
	server_keys | xargs
}

was_asked() {
	[[ $(requests "$1") != 0 ]]
}

@test "listed keys with dot segments, // or a long name never leave the destination" {
	local key
	setup_policy 'deny = closed/'
	for key in d/fine d/../escaped d/./dot d//double d/x/../../closed/y "d/new/$(printf 'n%.0s' {1..256})"; do
		server_put "$key" hello
	done
	mkdir inner
	run agent fds cp -r fds://lab/d inner/got
	assert_status 1
	assert_contains "$output" '1 file done; 5 names left alone'
	assert_equal "$(find inner -type f)" inner/got/fine
	run agent fds mv -r fds://lab/d fds://lab/e
	assert_contains "$output" '3 names left alone'
	assert_equal "$(keys | cut -d' ' -f1-5)" 'd/../escaped d/./dot d/x/../../closed/y e//double e/fine'
	assert_equal "$(agent fds cp fds://lab/e//double -)" hello
}

@test "a key that ends in a slash and holds bytes is not taken for a marker" {
	setup_policy
	server_put d/a hello
	server_put d/odd/ other
	run agent fds rm -r fds://lab/d
	assert_status 1
	assert_contains "$output" fds://lab/d/odd/
	refute agent fds rm fds://lab/d/odd/
	assert_equal "$(server_get d/odd/)" 'other bytes'
}

@test "a file and a folder of one name are both moved, and both put back" {
	local key
	setup_policy
	for key in d/x d/x/1 d/x/2 d/x/3 e/x/4; do server_put $key hello; done
	agent fds mv -r fds://lab/d fds://lab/e
	assert_equal "$(keys)" 'e/x e/x/1 e/x/2 e/x/3 e/x/4'
	belay undo --yes
	assert_equal "$(keys)" 'd/x d/x/1 d/x/2 d/x/3 e/x/4'
}

@test "more than 1,000 keys: a page stops there, and a few uploads do not list them all" {
	setup_policy
	mkdir many few
	touch many/{0001..1010} few/{a..e}
	agent fds cp -qr many fds://lab/
	assert_equal "$(agent fds ls --max-entries 5000 --json fds://lab/ | field 'len(j["entries"]), j["truncated"]')" '(1000, True)'
	server_put e hello
	: >"$REQUESTS"
	run agent fds cp -r few fds://lab/
	assert_contains "$output" 'EXISTS: fds://lab/e exists'
	assert_equal "$(requests 'GET [^ ]*/e\?')" 1
}

@test "what cannot be kept is not deleted" {
	setup_policy
	server_put d/a hello
	server_put d/b hello
	fault 9 '^GET [^ ?]*/d/b( |$)' reply 403 no
	run agent fds rm -r fds://lab/d
	assert_status 1
	assert_contains "$output" 'could not be kept for undo, so nothing was changed'
	assert_equal "$(keys)" 'd/a d/b'
	assert_equal "$(belay log --json)" '[]'
}

@test "a delete spares a file that changes after it was kept" {
	setup_policy
	server_put d/a hello
	server_put d/b hello
	fault 1 '^GET [^ ?]*/d/b( |$)' hold "$SCRATCH/go"
	agent fds rm -r fds://lab/d 2>said &
	local guarded=$!
	until_true grep -qrs --exclude='*.part' hello "$XDG_DATA_HOME/belay/trash"
	server_put d/a other
	touch "$SCRATCH/go"
	refute wait "$guarded"
	assert_contains "$(<said)" 'fds://lab/d/a changed while it was being kept'
	assert_equal "$(server_get d/a)" 'other bytes'
}

@test "a move spares a source that changes after it was copied" {
	setup_policy "${SECTION/ lab]/ twin]}" 'auto = *'
	server_put a hello
	fault 1 '^PUT ' hold "$SCRATCH/go"
	agent fds mv fds://lab/a fds://twin/b 2>said &
	local guarded=$!
	until_true was_asked '^PUT '
	server_put a other
	touch "$SCRATCH/go"
	refute wait "$guarded"
	assert_contains "$(<said)" 'fds://lab/a changed meanwhile'
	assert_equal "$(server_get a) / $(server_get b)" 'other bytes / hello'
}

@test "a refused overwrite leaves nothing in the log, unless the old file is gone all the same" {
	setup_policy
	server_put a hello
	fault 1 '^PUT ' reply 403 no
	refute agent fds cp --overwrite other fds://lab/a
	assert_equal "$(belay log --json)" '[]'
	fault 1 '^PUT ' lose
	fault 1 '^PUT ' reply 403 no
	refute agent fds cp --overwrite other fds://lab/a
	assert_equal "$(server_get a)" 'other bytes'
	belay undo --yes
	assert_equal "$(server_get a)" hello
}

@test "undoing a move that was cut short does not swap the two files" {
	setup_policy
	server_put a hello
	server_put b other
	fault 1 '^PUT ' stall
	agent sh -c 'echo $$ >pid && exec fds mv --overwrite fds://lab/a fds://lab/b' &
	local guarded=$!
	until_true was_asked '^PUT '
	kill -TERM "$(<pid)"
	refute wait "$guarded"
	assert_contains "$(belay log)" 'moved 1 item'
	belay undo --yes
	assert_equal "$(server_get a) / $(server_get b)" 'hello / other bytes'
}

@test "a path below /dev/fd is a file like any other" {
	setup_policy
	server_put a hello
	run agent sh -c 'fds cp fds://lab/a /dev/fd/7/other 7<.'
	assert_contains "$output" EXISTS
	assert_file other 'other bytes'
}
