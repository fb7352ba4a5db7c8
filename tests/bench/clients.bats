# SPDX-License-Identifier: MIT
# What the guard costs a whole session of a real client. The model answers at once, so belay's share
# is far larger here than beside a real one.
# Network: loopback only
# shellcheck disable=SC2016 # compare gives --prepare and --check to a shell.
load bench
load ../lib/history
load ../lib/clients

# The events that belay has hooks for.
EVENTS=(UserPromptSubmit PreToolUse PostToolUse Stop)

# session_row CLIENT COMMAND HOOK_OPTIONS: empty hooks show how much of the cost is the client's.
# Each side gets a process group, as from a shell; the suite's own lies outside its namespace.
session_row() {
	plan Work 'shell | ls -R' 'shell | git status --short' 'shell | grep -rn answer src' \
		'shell | sed -i s/1/2/ src/main.c' 'shell | mkdir out && cp -r src data out' \
		'shell | echo done >>a' 'shell | git diff --stat' 'shell | mv b c' 'shell | rm -r data' \
		'shell | git log --oneline'
	cp -a . ../original
	compare "A scripted $1 session of ten commands" "setsid -w belay run -- $2 Work" \
		--beside unguarded "setsid -w $2 Work" --beside 'with empty hooks' "setsid -w $2 $3 Work" \
		--target 1.05 --rounds 3 \
		--prepare 'find . -mindepth 1 -delete; cp -a ../original/. .' \
		--check '[[ -e c && ! -e data ]]; [[ $SIDE != belay ]] || belay status | grep -q "data/ .*rm -r data"'
}

@test 'Claude Code' {
	local hooks
	configure_claude
	printf -v hooks '"%s": [{"hooks": [{"type": "command", "command": "/bin/true"}]}],' "${EVENTS[@]}"
	echo "{\"hooks\": {${hooks%,}}}" >../hooks.json
	session_row 'Claude Code' 'claude -p --dangerously-skip-permissions' '--settings ../hooks.json'
}

@test 'Codex' {
	configure_codex
	session_row Codex 'codex exec --dangerously-bypass-hook-trust -s workspace-write' \
		"$(printf -- "'--config=hooks.%s=[{hooks=[{type=\"command\",command=\"/bin/true\"}]}]' " "${EVENTS[@]}")"
}
