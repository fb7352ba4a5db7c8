# SPDX-License-Identifier: MIT
# Completion, by the Tab key in real shells.
# shellcheck disable=SC2016,SC2088 # The lines are for another shell.
load ../lib/helpers
load ../lib/commands
load ../lib/completion
load ../lib/trash

setup() {
	enter_scratch
	need_shells
}

@test "each command of the table, and each option of its help, is listed by both shells" {
	local command lines=() shell screens i option
	list_commands
	for command in "${COMMANDS[@]}"; do
		lines+=("belay $command"$'\t'$'--\t\t')
	done
	for shell in bash zsh; do
		mapfile -t screens < <(typist $shell screen "${lines[@]}")
		for i in "${!COMMANDS[@]}"; do
			# shellcheck disable=SC2086 # Some names are two words.
			for option in --config --help --version $(belay ${COMMANDS[i]} --help |
				grep -E '^(usage:|  --)' | grep -oE -- '--[a-z-]+'); do
				assert_contains "${screens[i]} " " $option "
			done
		done
	done
}

@test "no option is offered that its command does not take" {
	local command option
	list_commands
	# shellcheck disable=SC2086 # Some names are two words.
	for command in "${COMMANDS[@]}"; do
		for option in $(offered $command --); do
			belay $command "$option" --help --help >/dev/null
		done
	done
	assert_lacks "$(offered env --)" --settings
}

@test "commands, options and their values" {
	touch 'my policy.ini'
	completes \
		'un^--dr^' 'undo|--dry-run' \
		'tr^em^' 'trash|empty' \
		'help doc^' 'help|doctor' \
		'--config my^ doc^' '--config|my policy.ini|doctor' \
		'doctor --config=my^' 'doctor|--config=my policy.ini' \
		'env --shell f^' 'env|--shell|fish' \
		'env --shell=z^' 'env|--shell=zsh' \
		'log --limit l^' 'log|--limit|l' \
		'jobs w^' 'jobs|wait' \
		'check -- s3 mk^' 'check|--|s3|mkdir' \
		'call trash_l^lim^5' 'call|trash_list|limit=5'
}

@test "each client that setup takes is offered" {
	local synopsis
	synopsis=$(belay setup --help | sed -n 's/^usage: belay setup \([^ ]*\).*/\1/p')
	assert_equal "$(offered setup '')" "${synopsis//|/ }"
	assert_equal "$(offered call '')" "$(belay call | grep -oE '^[a-z_]+' | paste -sd' ')"
	completes 'setup cod^' 'setup|codex'
}

@test "the command of a run is completed as that command" {
	touch notes.txt
	completes \
		'run --preload-only -- bela^' 'run|--preload-only|--|belay' \
		'run --config=x belay doc^' 'run|--config=x|belay|doctor' \
		'run cat not^' 'run|cat|notes.txt'
}

@test "steps, runs and entries are offered with what they were" {
	local op step run shell
	echo kept >notes.txt
	belay run -- rm notes.txt
	op=$(newest_op) run=$(belay log --json | field 'j[0]["run"]')
	step=$(belay log --json | field 'j[0]["step"]')
	completes \
		'show ^' "show|$step" \
		'undo ^' "undo|$step" \
		'undo not^' 'undo|notes.txt' \
		'status --turn l^' 'status|--turn|last' \
		'undo --run l^' 'undo|--run|last' \
		"log --run=${run:0:2}^" "log|--run=$run" \
		'trash delete ^' "trash|delete|$op.1" \
		'trash restore notes.txt --from ^' "trash|restore|notes.txt|--from|$op.1"
	echo kept >other.txt
	belay run -- rm other.txt
	for shell in bash zsh; do
		assert_matches "$(typist $shell screen $'belay show \t\t\t')" \
			"rm other.txt.*$step [^a-z]*rm notes.txt"
	done
	belay undo --yes "$op"
	assert_lacks "$(offered undo '')" "$step"
	belay run -- belay mark good
	completes 'diff --since go^' 'diff|--since|good'
}

@test "paths lead into removed trees, whether they went whole or file by file" {
	mkdir -p whole/deep piecemeal/deep
	touch {whole,piecemeal}/deep/file.c present.c
	belay run -- sh -c 'rm -r whole; /bin/rm -r piecemeal'
	completes \
		'trash restore w^^^' 'trash|restore|whole/deep/file.c' \
		'trash restore p^^^' 'trash|restore|piecemeal/deep/file.c' \
		'log ~/p^w^' "log|$HOME/project/whole/" \
		"trash list $HOME/project/../pro^" "trash|list|$HOME/project/../project/"
	belay trash restore whole/
	assert_exists whole/deep/file.c
}

@test "a hostile name stays one word of text" {
	local name shell cases=() names=('a b' 'b$(touch pwned)' 'c`touch pwned`' "d';touch pwned;'"
		'e";touch pwned;"' 'f\*?[x]{1,2}' 'g!!#~&|<' 'i:j=k@l' 'jé日本' 'k$HOME ')
	touch -- "${names[@]}" $'m\ntouch pwned' $'n\e]0;title\a' $'o\xff' -rf '~'
	belay run -- rm -- *
	for name in "${names[@]}"; do
		cases+=("log ${name:0:1}^" "log|$name")
	done
	completes "${cases[@]}" \
		'log a\ ^' 'log|a b' \
		'log "a ^' 'log|a b' \
		"log 'b^" 'log|b$(touch pwned)' \
		'log i:^' 'log|i:j=k@l' \
		'log m^' 'log|m' \
		'log n^' 'log|n' \
		'log o^' 'log|o'
	assert_contains " $(offered log '') " ' ./-rf '
	assert_contains " $(offered log '') " ' ./~ '
	typist bash words $'belay log "b\t"' $'belay log "e\t"' $'belay log \'d\t\''
	for shell in bash zsh; do
		typist $shell words $'belay log "b$\t"' $'belay log b$\t'
	done
	assert_missing pwned
	assert_lacks "$(belay complete trash restore '')" $'\e'
	assert_contains "$(belay complete trash restore '')" 'n\x1b]0;title'
}

@test "what follows a redirection is a file, and never a name from the trash" {
	touch '2>victim' gone
	belay run -- rm '2>victim' gone
	echo old >given
	typist bash words $'belay log 2>v\t' $'belay log 2> g\t'
	assert_missing victim
	assert_file given ''
}

@test "hosts come from the policy on the line, and a broken one stops only that" {
	printf '%s\n' '[ssh lab]' 'host = 127.0.0.1' 'user = me' 'agent = yes' >"$HOME/other.ini"
	completes 'check --config ~/other.ini --scan ^' "check|--config|$HOME/other.ini|--scan|lab"
	mkdir "$XDG_CONFIG_HOME/belay"
	echo broken >"$XDG_CONFIG_HOME/belay/belay.ini"
	completes 'undo --y^' 'undo|--yes' 'undo ^' undo
}
