# SPDX-License-Identifier: MIT
# Starting clients, their hooks, their own state and `belay setup`, with stand-ins for the clients.
# tests/clients has the real ones.
# shellcheck disable=SC2016 # The inner shells expand them.
load ../lib/helpers
load ../lib/history

setup() {
	enter_scratch
	BIN=$SCRATCH/bin PATH=$SCRATCH/bin:$PATH SHIMS=$PREFIX/libexec/belay/shims
	mkdir "$BIN"
	local name
	for name in claude codex gemini opencode dsh myagent; do
		cat >"$BIN/$name" <<-'END'
			#!/usr/bin/python3
			import json, os, subprocess, sys
			def write(path, text):
			    with open(os.path.expanduser(path), "w") as out:
			        out.write(text)
			def save(path, text):
			    draft = os.path.dirname(os.path.expanduser(path)) + "/.tmp1"
			    write(draft, text)
			    os.rename(draft, os.path.expanduser(path))
			def hook(name, **fields):
			    event = json.dumps({"hook_event_name": name, "cwd": os.getcwd(), **fields})
			    subprocess.run("belay mark --hook json", shell=True, input=event.encode(), check=True)
			exec(os.environ.get("DOES", "print(*sys.argv[1:], sep='\\n')"))
		END
		chmod +x "$BIN/$name"
	done
}

# does CLIENT PYTHON
does() {
	DOES=$2 belay run -- "$1"
}

@test "a client gets the same additions once, however it is started in a run" {
	local expected way
	expected=$(belay run -- claude -p 'two words')
	assert_matches "$expected" $'^--plugin-dir=[^\n]*\n--mcp-config=[^\n]*\n-p\ntwo words$'
	mkdir wrapped
	printf '#!/bin/sh\nexec %s "$@"\n' "$BIN/claude" >wrapped/claude
	chmod +x wrapped/claude
	for way in claude "$BIN/claude" 'env claude' 'timeout 60 claude' wrapped/claude \
		"env -i $BIN/claude" 'belay run -- claude'; do
		assert_equal "$(belay run -- bash -c "$way -p 'two words'")" "$expected"
	done
	assert_equal "$(belay run -- fish -c "claude -p 'two words'")" "$expected"
	assert_equal "$(belay run -- claude mcp list)" $'mcp\nlist'
	assert_equal "$(belay run -- codex --no-daemon | grep -c no-daemon)" 1
}

@test "a missing client is missing, and another program of a client's name is left alone" {
	assert_equal "$(belay run -- dsh -a uptime)" $'-a\nuptime'
	echo '# @deepseek-ai/dsh' >>"$BIN/dsh"
	assert_matches "$(belay run -- dsh web --port 1)" $'^web\n--patch=[^\n]*\n--port\n1$'
	rm "$BIN/codex"
	run -127 belay run -- codex
	assert_contains "$output" 'codex is not on PATH'
	run -1 belay run -- bash -c 'command -v codex'
	run -1 belay run -- python3 -c 'import subprocess; subprocess.run("codex")'
	assert_contains "$output" FileNotFoundError
}

@test "a client whose tools would be unguarded is not started" {
	local words
	for words in 'claude --bg hello' 'claude attach 1' 'codex --remote=unix://' 'codex -c a=b agents' \
		'gemini -s' 'opencode run --attach http://127.0.0.1:1'; do
		run -77 belay run -- sh -c "$words"
		assert_contains "$output" 'outside this run'
	done
	belay run -- claude -p agents
	belay run -- gemini --sandbox=false
	belay run -- codex exec -- --remote
	run -77 belay run --preload-only -- codex
	assert_contains "$output" 'without --preload-only'
	run -77 belay run --preload-only -- sh -c opencode
	belay run --preload-only -- gemini
	cp "$(command -v busybox)" "$BIN/gemini"
	run -77 belay run --preload-only -- gemini
}

@test "hooks make turns and steps, and keep secrets out" {
	echo 1 | tee a b >/dev/null
	does claude '
hook("UserPromptSubmit", prompt="Use the password hunter2 and tidy up")
hook("PreToolUse", tool_name="Bash", tool_input={"command": "echo hunter3; rm a"})
os.system("rm a")
hook("PostToolUse", tool_response="x" * 300000)
hook("UserPromptSubmit", prompt="Now b")
hook("PreToolUse", tool_name="Write", tool_input={"file_path": os.path.abspath("b"), "content": "hunter4"})
write("b", "2")'
	run -0 belay log
	assert_matches "$output" 'Now b.*Write b .*password \*\*\* and tidy up.*echo \.\.\.; rm a '
	refute grep -r hunter "$XDG_DATA_HOME"
	belay undo --turn last --yes
	assert_file b 1
	assert_missing a
}

@test "a hook says nothing and succeeds, whatever it is given" {
	local input
	for input in '' '{' '[]' '{"hook_event_name": "PreToolUse", "tool_input": 3}' \
		'{"hook_event_name": "UserPromptSubmit", "prompt": null}'; do
		assert_equal "$(belay run -- belay mark --hook json <<<"$input" 2>&1)" ''
		assert_equal "$(belay mark --hook json <<<"$input" 2>&1)" ''
	done
	assert_equal "$(belay run -- belay mark --hook start </dev/null)" ''
	assert_contains "$(belay mark --hook start </dev/null)" '{"systemMessage": "belay is not guarding'
}

@test "a client's own state is hidden and stays, but is work when another program changes it" {
	mkdir ~/.claude
	echo old | tee ~/.claude/history.jsonl ~/.claude.json a >/dev/null
	does claude 'write("~/.claude/history.jsonl", "new"); write("~/.claude.json", "new"); write("a", "new")'
	assert_lacks "$(belay status)" .claude
	assert_contains "$(belay status --all)" .claude/history.jsonl
	belay undo --run last --yes
	assert_file a old
	assert_equal "$(cat ~/.claude/history.jsonl ~/.claude.json)" newnew
	local command
	for command in 'rm -rf ~/.claude' '/bin/rm -rf ~/.claude' ': >~/.claude/history.jsonl'; do
		does claude "os.system('$command')"
		belay undo --yes
		assert_equal "$(cat ~/.claude/history.jsonl)" new
	done
	does codex 'write("~/.claude.json", "by another")'
	assert_contains "$(belay status)" .claude.json
}

@test "what a client's tools write in its directory is work" {
	mkdir -p ~/.claude/projects ~/.codex/worktrees/w
	echo old | tee ~/.claude/{CLAUDE.md,projects/memory.md} ~/.codex/worktrees/w/a >/dev/null
	does claude '
save("~/.claude/CLAUDE.md", "new")
hook("PreToolUse", tool_name="Edit", tool_input={"file_path": os.path.expanduser("~/.claude/projects/memory.md")})
save("~/.claude/projects/memory.md", "new")'
	belay undo --run last --yes
	assert_equal "$(cat ~/.claude/{CLAUDE.md,projects/memory.md})" $'old\nold'
	assert_equal "$(cd ~/.claude && find . -type f | sort | xargs)" './CLAUDE.md ./projects/memory.md'
	does codex 'write("~/.codex/worktrees/w/a", "new")'
	belay undo --yes
	assert_file ~/.codex/worktrees/w/a old
	mkdir "$TMPDIR/claude-project" && cd "$TMPDIR/claude-project"
	echo old >a
	does claude 'write("a", "new")'
	belay undo --yes
	assert_file a old
}

@test "a token that its client replaces or removes is not kept, and no undo touches it" {
	export CODEX_HOME=$HOME/moved
	mkdir "$CODEX_HOME"
	echo token-1 >"$CODEX_HOME/auth.json"
	does codex 'write("~/moved/auth.json", "token-2"); save("~/moved/auth.json", "token-3\n"); write("a", "")'
	run -0 belay undo --run last --all --yes
	assert_lacks "$output" auth.json
	assert_file "$CODEX_HOME/auth.json" token-3
	does codex 'os.system("rm ~/moved/auth.json")'
	belay undo --yes
	assert_file "$CODEX_HOME/auth.json" token-3
	echo token-4 >"$CODEX_HOME/auth.json"
	does codex 'os.unlink(os.path.expanduser("~/moved/auth.json"))'
	refute grep -r 'token-[124]' "$XDG_DATA_HOME"
}

@test "a placeholder never comes back, and one that is left goes unless it has been filled" {
	mkdir .aws
	does codex 'os.rmdir(".aws"); os.mkdir(".agents"); os.mkdir(".codex"); write("a", "")'
	assert_lacks "$(belay status)" .a
	echo mine >.codex/config.toml
	belay undo --run last --yes
	assert_equal "$(find . -mindepth 1 | sort | xargs)" './.codex ./.codex/config.toml'
}

@test "[trash] housekeeping adds an agent's own paths" {
	mkdir -p "$XDG_CONFIG_HOME/belay" ~/.myagent
	printf '[trash]\nhousekeeping = ~/.myagent\n' >"$XDG_CONFIG_HOME/belay/belay.ini"
	echo old >~/.myagent/state
	does myagent 'write("~/.myagent/state", "new")'
	assert_lacks "$(belay log)" .myagent
	does myagent 'os.system("rm -r ~/.myagent")'
	belay undo --yes
	assert_equal "$(cat ~/.myagent/state)" new
}

@test "a shell's history is housekeeping, unless a command destroys it" {
	need fish zsh script
	local shell
	printf 'HISTFILE=~/.zsh_history SAVEHIST=9\n' >~/.zshrc
	mkdir -p "$XDG_DATA_HOME/fish/generated_completions"
	for shell in bash zsh fish; do
		printf 'echo 1 >%s\nexit\n' $shell | TERM=dumb script -qec "belay run -- $shell -i" /dev/null
		assert_contains "$(belay status --all)" "$([[ $shell == fish ]] && echo fish_ || echo "$shell"_)history"
		assert_lacks "$(belay status)" _history
	done
	guarded ': >~/.bash_history'
	assert_contains "$(belay status)" .bash_history
}

@test "the shims and belay stay on PATH in login shells and after a reset" {
	need zsh
	local shell find='echo $(command -v del) $(command -v belay) $MINE'
	echo 'export PATH=/usr/bin:/bin MINE=read; return' | tee ~/.profile >~/.zlogin
	for shell in bash zsh sh; do
		assert_equal "$(belay run -- $shell -lc "$find")" "$SHIMS/del $PREFIX/bin/belay read"
		assert_contains "$(belay run -- $shell -li <<<"$find" 2>&1)" "$SHIMS/del $PREFIX/bin/belay read"
		assert_equal "$(belay run -- env -i $shell -c "$find")" "$SHIMS/del $PREFIX/bin/belay"
	done
	assert_equal "$(belay run -- bash -lc 'echo "$(<~/.profile)"')" "$(<~/.profile)"
	assert_equal "$(belay run -- bash -c '. /etc/profile; echo "$(<~/.profile)"')" "$(<~/.profile)"
	cp ~/.profile ~/.bash_profile && rm ~/.profile
	assert_equal "$(belay run -- bash -lc "$find")" "$SHIMS/del $PREFIX/bin/belay read"
	assert_equal "$(belay run -- sh -lc "$find")" "$SHIMS/del $PREFIX/bin/belay"
	assert_contains "$(belay run -- sh -c "PATH=/bin $PREFIX/bin/belay doctor")" "PATH has lost belay's shims"
}

@test "a run has a tmux server of its own" {
	need tmux
	echo kept >a
	tmux new-session -d -s outside 3>&-
	TMUX=$(tmux display-message -p '#{socket_path},#{pid},0') guarded \
		'tmux new-session -d "rm a; tmux wait-for -S removed; sleep 60"; tmux wait-for removed
		tmux list-sessions >../sessions; tmux kill-server'
	refute grep outside ../sessions
	tmux has-session -t outside
	belay undo --run last --yes
	assert_file a kept
	until_true refute compgen -G '/tmp/belay-tmux-*'
}

@test "setup --apply guards the plain name, and --remove gives every file back" {
	need zsh fish
	local shell before
	mkdir ~/.claude ~/.codex ~/dotfiles
	printf '{\r\n  // mine\r\n  "big": 12345678901234567890,\r\n  "hooks": {"SessionStart": [{"hooks": []}]}\r\n}\r\n' \
		>~/.claude/settings.json
	printf 'model = "m"\n[mcp_servers.belay]\ncommand = "mine"\n' >~/.codex/config.toml
	echo '# mine' >~/dotfiles/bashrc && ln -s dotfiles/bashrc ~/.bashrc
	before=$(cat ~/.bashrc ~/.claude/* ~/.codex/*)
	belay setup claude
	assert_equal "$(cat ~/.bashrc ~/.claude/* ~/.codex/*)" "$before"
	assert_contains "$(belay doctor)" 'plain `claude` is not guarded'
	run -77 belay run -- belay setup claude --apply
	for shell in bash zsh fish; do
		assert_contains "$(SHELL=$shell belay setup claude --apply)" '# belay setup claude'
		echo kept >a
		DOES='os.unlink("a")' $shell -ic claude
		belay undo --yes
		assert_file a kept
	done
	assert_contains "$(bash -ic 'belay doctor')" 'plain `claude` is guarded'
	assert_equal "$(bash -ic 'belay run -- sh -c claude' | grep -c plugin-dir)" 1
	assert_contains "$(SHELL=bash belay setup claude --apply)" already
	assert_matches "$(<~/.claude/settings.json)" '\[\{"hooks": \[\]\},.*mark --hook start'
	belay setup codex --apply
	assert_equal "$(python3 -c 'import sys, tomllib; print(tomllib.load(sys.stdin.buffer)["mcp_servers"]["belay"]["command"])' \
		<~/.codex/config.toml)" mine
	belay setup claude --remove
	belay setup codex --remove
	assert_equal "$(cat ~/.bashrc ~/.claude/* ~/.codex/*)" "$before"
	assert_missing ~/.profile ~/.zshrc
	test -L ~/.bashrc
}

@test "setup changes nothing if a file is not what the client reads" {
	mkdir ~/.gemini
	local text
	for text in '{"a": ' '[]' '{"hooks": 3}'; do
		echo "$text" >~/.gemini/settings.json
		run -1 belay setup gemini --apply
		assert_contains "$output" 'settings.json is not the JSON'
		assert_file ~/.gemini/settings.json "$text"
		assert_missing ~/.profile
	done
}

@test "a client's state is told from its neighbours in one directory" {
	does claude '
for name in "notes", "claude-1", "copy", "news", "claude-2":
    write(os.environ["TMPDIR"] + "/" + name, "1")'
	belay undo --run last --yes
	assert_missing "$TMPDIR"/{notes,copy,news}
	assert_exists "$TMPDIR"/claude-{1,2}
}
