# SPDX-License-Identifier: MIT
# Codex.
# Network: loopback only
# shellcheck disable=SC2034 # check_session reads BEFORE and MIDDLE.
load ../lib/helpers
load ../lib/history
load ../lib/clients

teardown() {
	[[ ${BATS_TEST_COMPLETED:-} ]] || screen || true
	leave_scratch
}

screen() {
	tmux capture-pane -p
}

shows() {
	screen | grep -qiE "$1"
}

# choose TEXT: picks that row of a menu.
choose() {
	until_true shows "[0-9]\. $1"
	tmux send-keys "$(screen | sed -n "s/.*\([0-9]\)\. $1.*/\1/p")"
	sleep 0.3
	! shows "[0-9]\. $1" || tmux send-keys Enter
	until_true refute shows "[0-9]\. $1"
}

# The composer takes keys that come in one burst for a paste.
say() {
	until_true shows 'for shortcuts'
	tmux send-keys -l "$1"
	until_true shows "$1"
	until_true submit "$2"
}

submit() {
	tmux send-keys Enter
	sleep 0.3
	[[ -e $1 ]]
}

# At a terminal, where the user trusts belay's hooks as Codex asks.
session() {
	need tmux
	configure_codex
	echo '{"OPENAI_API_KEY": "dummy"}' >~/.codex/auth.json
	plan_session
	BEFORE=$(project_state)
	tmux new-session -d -x 150 -y 50 "belay run -- codex -a never -s $1; touch ~/ended" 3>&-
	choose 'Trust all'
	choose 'Use existing model'
	say 'Add a feature' src/new.c
	until_true shows 'All done'
	MIDDLE=$(project_state)
	say 'Tidy up' "$MODEL/finished/Tidy up"
	say /quit ~/ended
	check_session apply_patch ~/.codex
}

@test "a session without the sandbox" {
	session danger-full-access
}

@test "a session in the sandbox" {
	need bwrap
	session workspace-write
	assert_contains "$(<"$MODEL/results")" 'Read-only file system'
}

@test "with its hooks untrusted, exec is one turn, and the user's files are not edited" {
	local config
	configure_codex
	config=$(<~/.codex/config.toml)
	BEFORE=$(project_state)
	plan 'Remove it' 'shell | rm -r data && rm b; command -v del belay'
	run -0 belay run -- sh -c 'codex exec -s workspace-write "Remove it"' </dev/null
	assert_lacks "$output" 'hook: '
	assert_contains "$(<"$MODEL/results")" "shims/del\\n$PREFIX/bin/belay"
	assert_matches "$(belay log)" '^Turn [^ ]+ Remove it.* rm -r data && rm b'
	belay undo --turn last --yes
	assert_equal "$(project_state)" "$BEFORE"
	assert_file ~/.codex/config.toml "$config"
}

@test "a daemon that a plain codex has left does not get the tools" {
	need tmux
	configure_codex
	plan 'Remove it' 'shell | rm -r data'
	tmux new-session -d -x 150 -y 50 -s plain codex 3>&-
	choose 'Use existing model'
	until_true pgrep -f 'codex.* app-server'
	tmux new-session -d -x 150 -y 50 "belay run -- codex -a never -s workspace-write" 3>&-
	choose 'Continue without trusting'
	say 'Remove it' "$MODEL/finished/Remove it"
	assert_missing data
	belay undo --yes
	assert_exists data/rows.csv
}

@test "exec restores from the trash only once setup has allowed that" {
	configure_codex
	plan 'Lose and find' 'shell | rm -r data' "mcp | trash_restore | {\"path\": \"$PWD/data\"}"
	belay run -- codex exec -s workspace-write 'Lose and find' </dev/null
	assert_missing data
	belay undo --yes
	belay setup codex --apply
	belay run -- codex exec -s workspace-write 'Lose and find' </dev/null
	assert_contains "$(belay log --all)" 'rm -r data'
	assert_exists data/rows.csv
}

@test "a login that it replaces or removes is not kept" {
	configure_codex
	codex login --with-api-key <<<first-dummy-key
	belay run -- codex login --with-api-key <<<second-dummy-key
	grep -q second-dummy-key ~/.codex/auth.json
	belay run -- codex logout
	assert_missing ~/.codex/auth.json
	refute grep -r dummy-key "$XDG_DATA_HOME"
}

@test "it does not start without the supervisor" {
	configure_codex
	run -77 belay run --preload-only -- codex exec hello
	assert_contains "$output" 'only the supervisor'
}
