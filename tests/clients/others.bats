# SPDX-License-Identifier: MIT
# Gemini CLI and opencode.
# Network: loopback only
# shellcheck disable=SC2034 # check_session reads BEFORE and MIDDLE.
load ../lib/helpers
load ../lib/history
load ../lib/clients

# two_prompts COMMAND...: each in a process of its own, typed inside one run.
two_prompts() {
	time_limit $((TEST_TIMEOUT * 3))
	plan_session
	BEFORE=$(project_state)
	mkfifo ../next
	belay run -- sh -c "$* 'Add a feature' && cat ../next && $* 'Tidy up'" </dev/null 3>&- &
	{ MIDDLE=$(project_state); } >../next
	wait $!
}

lose_and_find() {
	plan 'Lose and find' 'shell | rm -r data' "mcp | trash_restore | {\"path\": \"$PWD/data\"}"
	belay run -- "$@" 'Lose and find' </dev/null
	assert_contains "$(belay log --all --run last)" 'rm -r data'
	assert_exists data/rows.csv
}

@test "Gemini CLI, once setup has added the hooks and the server" {
	configure_gemini
	belay setup gemini --apply
	two_prompts gemini --yolo -p
	check_session replace ~/.gemini
	lose_and_find gemini --yolo -p
	assert_contains "$(gemini -p hello 2>&1 </dev/null)" 'belay is not guarding'
}

@test "opencode, with the user's own settings in the variable that belay adds to" {
	configure_opencode
	two_prompts opencode run
	check_session edit "$XDG_DATA_HOME/opencode"
	lose_and_find opencode run
	belay setup opencode --apply
	assert_contains "$(opencode run hello 2>&1 </dev/null)" 'belay is not guarding'
}
