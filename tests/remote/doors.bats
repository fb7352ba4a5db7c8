# SPDX-License-Identifier: MIT
# The ways to put libbelay.so on: belay run, belay env and a bare LD_PRELOAD.
# shellcheck disable=SC2016 # The guarded shell expands what is in single quotes.
load ../lib/helpers
load ../lib/library

setup() {
	enter_scratch
	make_files a b c
}

# The shell has run rm before, and so remembers the real one.
guarded_by_eval() {
	"$1" -ec 'rm -f none; eval "$(belay env)"
		test "$(command -v rm)" = "$PREFIX/libexec/belay/shims/rm"; rm a; /bin/rm b'
}

# times_asked COMMAND...: how often a bare LD_PRELOAD has belay read the settings.
times_asked() {
	ASAN_OPTIONS=detect_leaks=0 strace -f -o ../trace -e trace=execve \
		-E LD_PRELOAD="$LIBRARY" "$@" && grep -c '"--settings"' ../trace
}

@test "belay env guards sh" {
	undoable guarded_by_eval sh
}

@test "belay env guards bash" {
	undoable guarded_by_eval bash
}

@test "belay env guards zsh" {
	need zsh
	undoable guarded_by_eval zsh
}

@test "belay env guards fish" {
	need fish
	undoable fish --no-config -c 'belay env --shell fish | source; rm a; and /bin/rm b'
}

@test "belay env quotes any PATH for each shell" {
	need fish zsh
	local shell odd=$'/it\'s a \\ "$(path)"\n!'
	for shell in sh bash zsh; do
		assert_contains "$(PATH=$PATH:$odd "$shell" -c 'eval "$(belay env)"; printenv PATH')" "$odd"
	done
	assert_contains "$(PATH=$PATH:$odd fish --no-config -c 'belay env --shell fish | source; printenv PATH')" "$odd"
}

@test "belay env a second time changes nothing" {
	run sh -c 'eval "$(belay env)"; env >first; eval "$(belay env)"; env | diff first -'
	assert_status 0
}

@test "belay env names the shells that it knows" {
	run -2 belay env --shell csh
	assert_contains "$output" 'sh, bash, zsh or fish, not csh'
}

@test "a bare LD_PRELOAD needs no set-up" {
	undoable bare sh -c '/bin/rm a; : >b; mv c d'
}

@test "under a bare LD_PRELOAD, what a shell does after its first command is settled too" {
	bare sh -c '/bin/rm a; sleep 0.2; echo new >b; sleep 0.2'
	until_true grep -rq ^settled "$XDG_DATA_HOME/belay/trash/journal"
	echo mine >b
	run ! undo
	assert_file b mine
}

@test "a bare LD_PRELOAD may be relative to a folder that the program leaves" {
	undoable env -C "$PREFIX" LD_PRELOAD=lib/belay/libbelay.so sh -c 'cd "$0" && /bin/rm a' "$PWD"
}

@test "a bare LD_PRELOAD obeys belay.ini" {
	configure "root = $HOME/elsewhere"
	undoable bare /bin/rm a
	assert_exists ../elsewhere/journal
}

@test "a shell under a bare LD_PRELOAD is one run, whose settings are read once" {
	need strace
	configure 'max_copy = 1M'
	assert_equal "$(times_asked sh -c '(/bin/rm a); (: >b); /bin/rm c; true')" 1
	assert_one_run
}

@test "system under a bare LD_PRELOAD stays in its caller's run" {
	need strace
	assert_equal "$(times_asked start system_as_is '/bin/rm a; /bin/rm b')" 1
}

@test "no process inside a run opens belay.ini" {
	need strace
	configure 'max_copy = 1M'
	preloaded strace -f -o ../trace -e trace=%file sh -c 'rm a; /bin/rm b; : >c'
	assert_contains "$(<../trace)" /journal/
	assert_lacks "$(<../trace)" belay.ini
}

@test "with a broken belay.ini a bare LD_PRELOAD destroys nothing, and names the line once" {
	configure 'nonsense = 1'
	run bare fileops unlink a overwrite b x mkdir new/ create d text
	assert_equal "$(grep -c 'belay.ini:2' <<<"$output")" 1
	assert_equal "$(cat a b d)" $'a\nb\ntext'
	assert_exists new
}

@test "a run inside a run joins it" {
	undoable supervised sh -c 'rm a; belay run -- rm b; eval "$(belay env)"; rm c'
	undoable preloaded sh -c 'rm a; belay run -- rm b; env -i "$PREFIX/bin/belay" run /bin/rm c'
}

@test "a run inside a bare LD_PRELOAD joins it" {
	undoable bare bash -c '/bin/rm a; belay run -- rm b; true'
}

@test "the trash stays where it was when HOME changes" {
	local way
	for way in preloaded bare; do
		undoable "$way" bash -c 'export HOME=$TMPDIR XDG_DATA_HOME=$TMPDIR; /bin/rm a; : >b'
	done
	assert_equal "$(ls -A "$TMPDIR")" ''
}

@test "a program cannot leave the run by changing its variables" {
	undoable preloaded env BELAY_RUN=none LD_PRELOAD= XDG_DATA_HOME="$TMPDIR" /bin/rm a
}

@test "belay works from a folder whose path LD_PRELOAD or PATH cannot hold" {
	local folder
	for folder in "$HOME/"{'my tools','a:b','$LIB'}; do
		cp -a "$PREFIX" "$folder"
		make_files file
		run -0 "$folder/bin/belay" run --preload-only -- "$folder/bin/belay" run -- \
			sh -c '/bin/rm file; realpath "$(command -v rm)"'
		assert_equal "$output" "$folder/libexec/belay/shims/rm"
		undo
		assert_file file file
	done
}

@test "and when the data folder's path is no better, its links are still out of a run's reach" {
	local belay="$HOME/my tools/bin/belay"
	export XDG_DATA_HOME="$HOME/my data"
	cp -a "$PREFIX" "$HOME/my tools"
	make_files file
	"$belay" run --preload-only -- sh -c '/bin/rm -rf "$XDG_RUNTIME_DIR/belay"; /bin/rm file'
	undo
	assert_file file file
	run -1 env -u XDG_RUNTIME_DIR "$belay" run -- touch started
	assert_contains "$output" BAD_INSTALL
	assert_missing started
}
