# SPDX-License-Identifier: MIT
# What all commands have in common: --help, --version, and colour.
load ../lib/helpers
load ../lib/commands
load ../lib/trash

setup() {
	enter_scratch
	SHIMS=$PREFIX/libexec/belay/shims
	VERSION=$(belay --version | sed -n '1s/^belay //p')
	assert_matches "$VERSION" '^[0-9]+\.[0-9]+\.[0-9]+$'
}

@test "every command has --help, with an example of itself, and --version" {
	local command
	list_commands
	# shellcheck disable=SC2086 # Some names are two words.
	for command in "${COMMANDS[@]}" trash ''; do
		run -0 --separate-stderr belay $command --help
		assert_matches "$output" "^usage: belay $command.*Examples?:.*belay $command"
		assert_equal "$(belay help $command)" "$output"
		run -0 --separate-stderr belay $command --version
		assert_equal "${lines[0]}" "belay $VERSION"
	done
	assert_missing "$XDG_DATA_HOME/belay"
}

@test "so has every shim that does not stand in for GNU's or for aws" {
	local shim name seen=()
	for shim in "$SHIMS"/* "$SHIMS"/*/*; do
		name=${shim##*/}
		[[ -f $shim && $name != rm && $name != rmdir && $name != aws ]] || continue
		seen+=("$name")
		run -0 --separate-stderr "$shim" --help
		assert_matches "$output" "^[Uu]sage: $name .*Example:"$'\n'"  $name "
		run -0 --separate-stderr "$shim" --version
		assert_equal "$output" "$name (belay) $VERSION"
	done
	assert_equal "${seen[*]}" 'del rd fds ftp s3 scp ssh'
}

@test "rm and rmdir answer as the system's do, since scripts tell them apart by that" {
	local name option
	for name in rm rmdir; do
		for option in --help --version; do
			assert_equal "$(belay run -- $name $option)" "$($name $option)"
		done
	done
}

@test "to del, a file named --version is a file" {
	touch -- --version
	belay run -- del --version
	assert_missing --version
}

# has_colour COMMAND: prints yes or no.
has_colour() {
	if on_terminal "$1" </dev/null | grep -q $'\e\\[[0-9;]*m'; then echo yes; else echo no; fi
}

@test "colour appears only on a terminal that has it, and not under NO_COLOR" {
	local command expected way
	echo old >file
	belay run -- sh -c 'echo new >file'
	for command in "belay show $(newest_op) --diff" 'belay doctor'; do
		while read -r expected way; do
			way=${way/@/"$command"}
			assert_equal "$(has_colour "$way"): $way" "$expected: $way"
		done <<-'END'
			yes TERM=xterm @
			yes TERM=xterm NO_COLOR= @
			no TERM=xterm NO_COLOR=1 @
			no TERM=xterm NO_COLOR=0 @
			no TERM=dumb @
			no TERM=xterm @ | cat
			no TERM=xterm @ --json
		END
	done
}

@test "a coloured diff has the same text, and a file's own escapes stay harmless" {
	local command plain
	printf 'same\nold\r\n' >file
	belay run -- sh -c 'printf "same\n\033[35mnew\n" >file'
	command="belay show $(newest_op) --diff"
	plain=$(NO_COLOR=1 on_terminal "$command" </dev/null)
	TERM=xterm run -0 on_terminal "$command" </dev/null
	assert_contains "$output" $'\e[31m-old\e[m\r'
	assert_contains "$output" $'\e[32m+\\x1b[35mnew\e[m'
	assert_equal "$(sed -E $'s/\e\\[[0-9]*m//g' <<<"$output")" "$plain"
}
