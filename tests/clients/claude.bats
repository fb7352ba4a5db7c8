# SPDX-License-Identifier: MIT
# Claude Code.
# Network: loopback only
# shellcheck disable=SC2034 # check_session reads BEFORE and MIDDLE.
# shellcheck disable=SC2016 # The client's shell expands them.
load ../lib/helpers
load ../lib/history
load ../lib/clients

CLAUDE=(claude -p --dangerously-skip-permissions)

# Two prompts in one process. The second is sent when the first has been answered.
converse() {
	local prompt line
	coproc belay run -- "${CLAUDE[@]}" --input-format stream-json --output-format stream-json --verbose 3>&-
	for prompt in 'Add a feature' 'Tidy up'; do
		MIDDLE=$(project_state)
		echo "{\"type\": \"user\", \"message\": {\"role\": \"user\", \"content\": \"$prompt\"}}" >&"${COPROC[1]}"
		while read -r line && [[ $line != *'"type":"result"'* ]]; do :; done <&"${COPROC[0]}"
	done
	eval "exec ${COPROC[1]}>&-"
	wait "$COPROC_PID"
}

session() {
	configure_claude "$1"
	echo '{"mcpOAuth": {}}' >~/.claude/.credentials.json
	plan_session
	BEFORE=$(project_state)
	converse
	check_session Edit ~/.claude ~/.claude.json
}

@test "a session without the sandbox" {
	session '{}'
}

@test "a session in the sandbox" {
	need bwrap socat
	session '{"sandbox": {"enabled": true, "failIfUnavailable": true}}'
	assert_contains "$(<"$MODEL/results")" 'Device or resource busy'
}

@test "typed at a shell, it has belay's hooks, server and shims beside the user's own hooks" {
	local own='{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "touch ~/%s"}]}]}}'
	configure_claude "${own/\%s/from-file}"
	plan 'Lose and find' 'shell | rm -r data; command -v del belay' "mcp | trash_restore | {\"path\": \"$PWD/data\"}"
	belay run -- bash -lc "${CLAUDE[*]/#claude/$(command -v claude)}"' --settings "$0" "Lose and find"' "${own/\%s/from-flag}"
	assert_exists ~/from-file ~/from-flag data/rows.csv
	assert_contains "$(<"$MODEL/results")" "shims/del\\n$PREFIX/bin/belay"
	assert_contains "$(belay log --all)" 'Lose and find'
	assert_file ~/.claude/settings.json "${own/\%s/from-file}"
}

@test "without hooks, the log still shows the command and not its wrapper" {
	configure_claude
	plan 'Remove it' 'shell | rm -r data && rm b'
	belay run -- "${CLAUDE[@]}" --safe-mode 'Remove it'
	assert_matches "$(belay log)" '^[^ ]+ +[0-9: -]+ rm -r data && rm b +removed 2 files[^'$'\n'']*$'
}

@test "it cannot hand a session to its daemon" {
	configure_claude
	run -77 belay run -- claude --bg hello
	plan 'Delegate' 'shell | claude --bg hello'
	belay run -- "${CLAUDE[@]}" Delegate
	assert_contains "$(<"$MODEL/results")" 'disabled by CLAUDE_CODE_DISABLE_AGENT_VIEW'
}

@test "after setup the plain name is guarded, and a session that is not says so" {
	configure_claude
	plan 'Remove it' 'shell | rm -r data'
	belay setup claude --apply
	run -0 bash -ic "${CLAUDE[*]} --output-format stream-json --verbose 'Remove it'"
	assert_lacks "$output" 'not guarding'
	belay undo --turn last --yes
	assert_exists data/rows.csv
	assert_contains "$("${CLAUDE[@]}" --output-format stream-json --verbose hello)" 'belay is not guarding'
}
