# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # The guarded shell expands what is in single quotes.
load ../lib/helpers

setup() {
	enter_scratch
	SHIMS=$PREFIX/libexec/belay/shims
	mkdir -p tree/sub ../outside
	echo one >tree/one
	echo two >tree/sub/two
	echo file >file
	echo precious >../outside/precious
	ln -s ../outside link
}

guarded() {
	belay run -- "$@"
}

undo() {
	belay undo --run last --yes
}

# with_path PATH COMMAND...: belay run puts its shims first, so the PATH is set inside it.
with_path() {
	belay run --preload-only -- /usr/bin/env PATH="$1" "${@:2}"
}

# The calls by which rm ARGUMENT... removes or moves something, or runs a program.
traced_rm() {
	belay run --preload-only -- strace -o "$TMPDIR/trace" -e status=successful \
		-e trace='/^(rename|unlink|rmdir|link|execve)' -E ASAN_OPTIONS=detect_leaks=0 rm "$@"
	sed -En '1d; s/^([a-z]+)2?\(.*/\1/p' "$TMPDIR/trace" | sed 's/at$//' | xargs
}

@test "rm does as GNU's does on random trees, and undo gives them back" {
	time_limit $((60 + ${TEST_SEEDS:-0}))
	python3 -IS "$TESTS/lib/differ.py" rm "${TEST_SEEDS:-150}"
}

@test "rm -r is one rename, however it is spelt" {
	need strace
	local before words
	before=$(snapshot .)
	guarded rm file # the first deletion also sets up the store
	undo
	for words in '-r tree' '-rf tree/' 'tree -R' '--rec --force -- ./tree' '-i -rf missing tree' \
		"-r --interactive=never --preserve-root $PWD/tree"; do
		# shellcheck disable=SC2086 # Several words.
		assert_equal "$words: $(traced_rm $words)" "$words: rename"
		assert_missing tree
		undo
		assert_snapshot "$before" .
	done
}

@test "what comes before and after a failing operand is one operation" {
	local before
	before=$(snapshot .)
	run -1 guarded rm -r file missing tree
	assert_equal "$output" "rm: cannot remove 'missing': No such file or directory"
	assert_missing file tree
	belay undo --yes
	assert_snapshot "$before" .
}

@test "with POSIXLY_CORRECT an operand stays an operand when it is handed over" {
	run -1 guarded env POSIXLY_CORRECT=1 rm file -rf tree
	assert_contains "$output" "cannot remove '-rf'"
	assert_exists tree/one
}

@test "a link with a slash goes alone, under every option" {
	local before options operand
	before=$(snapshot ..)
	for options in -rf -r -f -d -- -rv -ri -rI '-r --one-file-system' '-rf --no-preserve-root'; do
		for operand in link/ link// "$PWD/link/"; do
			# shellcheck disable=SC2086 # Several words.
			guarded rm $options "$operand" <<<y
			assert_missing link
			assert_file ../outside/precious precious
			undo
		done
	done
	assert_snapshot "$before" ..
}

@test "a link with a slash goes alone after an operand that was handed over" {
	run -1 guarded rm -r file missing link/
	assert_missing link
	assert_file ../outside/precious precious
}

@test "a link with a slash goes whatever it points to" {
	ln -s file to-file
	ln -s nowhere dangling
	ln -s loop loop
	ln -s link/ to-link
	guarded rm to-file/ dangling/ loop/ to-link/
	assert_missing to-file dangling loop to-link
	assert_exists file link ../outside/precious
}

@test "a link followed by a dot is refused" {
	local before operand
	before=$(snapshot ..)
	for operand in link/. link/./ link/.. link//.//; do
		run -1 guarded rm -rf "$operand"
		assert_contains "$output" "refusing to remove '.' or '..'"
	done
	assert_snapshot "$before" ..
}

@test "a file removed through a link is kept under its real path" {
	guarded rm link/precious link
	assert_missing ../outside/precious
	belay trash restore "$HOME/outside/precious"
	assert_file ../outside/precious precious
	assert_missing link
}

@test "each match of a glob can be restored by itself" {
	echo a >tree/a.log
	echo b >tree/b.log
	echo c >tree/c.log
	guarded sh -c 'rm -rf tree/*.log'
	belay trash restore tree/b.log
	assert_file tree/b.log b
	assert_missing tree/a.log tree/c.log
	belay trash restore tree/a.log
	assert_file tree/a.log a
	assert_missing tree/c.log
}

@test "a shell whose folder is removed is not left standing in the trash" {
	run guarded sh -c 'cd tree/sub && rm -rf "$HOME/project/tree" && echo removed && echo >new'
	assert_contains "$output" removed
	assert_status 2
	undo
	assert_file tree/sub/two two
}

@test "nor is one that stands in the last of many trees" {
	mkdir -p many/{1..50}/sub
	run guarded sh -c 'cd many/9/sub && rm -rf "$HOME"/project/many/* && echo removed && echo >new'
	assert_contains "$output" removed
	assert_status 2
}

@test "rm -rf of the home takes all but belay's own files, and can be undone" {
	local before
	before=$(snapshot "$HOME")
	run -1 guarded rm -rf "$HOME"
	assert_missing "$HOME/project" "$HOME/outside"
	cd "$HOME"
	undo
	assert_snapshot "$before" "$HOME"
}

@test "a shim run by its path, outside any run, keeps on both of its ways" {
	local before
	before=$(snapshot .)
	run -1 env -i HOME="$HOME" "$SHIMS/rm" -r file missing tree
	assert_missing file tree
	belay undo --yes
	assert_snapshot "$before" .
}

@test "the real rm is found past other shims, and with an odd PATH" {
	local path
	mkdir -p "$TMPDIR"/{copy,linked,folder/rm,plain}
	cp "$SHIMS/rm" "$TMPDIR/copy/"
	ln -s "$SHIMS/rm" "$TMPDIR/linked/"
	: >"$TMPDIR/plain/rm"
	printf '#!/bin/sh\necho impostor\n' >./rm
	chmod +x rm
	for path in '' : . /nowhere "$SHIMS" "$TMPDIR/folder:$TMPDIR/plain" "/$(printf %05000d 0)" \
		"$SHIMS:$TMPDIR/copy:$TMPDIR/linked:$SHIMS/:/usr/bin"; do
		run -0 with_path "$path" "$SHIMS/rm" -v file
		assert_equal "$output" "removed 'file'"
		undo
	done
}

@test "another installation's shim is never run" {
	need strace
	mkdir "$TMPDIR/other"
	cp "$SHIMS/rm" "$TMPDIR/other/"
	with_path "$SHIMS:$TMPDIR/other:/usr/bin" strace -o "$TMPDIR/trace" -e trace=execve rm -v file
	assert_equal "$(cut -sd'"' -f2 "$TMPDIR/trace" | xargs)" "$SHIMS/rm /usr/bin/rm"
}

@test "a wrapper that runs the first rm on PATH starts no loop" {
	mkdir "$TMPDIR/bin"
	printf '#!/bin/sh\necho wrapper\nexec rm "$@"\n' >"$TMPDIR/bin/rm"
	chmod +x "$TMPDIR/bin/rm"
	run -0 with_path "$SHIMS:$TMPDIR/bin:/usr/bin" rm -v file
	assert_equal "$output" $'wrapper\nremoved \'file\''
}

@test "a multi-call rm is called by a name it knows" {
	mkdir "$TMPDIR/bin"
	printf '#!/bin/sh\necho "${0##*/}" "$@"\n' >"$TMPDIR/bin/multi"
	chmod +x "$TMPDIR/bin/multi"
	ln -s multi "$TMPDIR/bin/rm"
	run -0 with_path "$TMPDIR/bin" "$SHIMS/rm" -v file
	assert_equal "$output" 'rm -v file'
	run -1 guarded bash -c 'exec -a ls rm missing'
	assert_matches "$output" '^rm: '
}

@test "a static rm is passed over when nothing would keep what it removes" {
	need busybox
	mkdir "$TMPDIR/bin"
	ln -s "$(command -v busybox)" "$TMPDIR/bin/rm"
	with_path "$TMPDIR/bin" "$SHIMS/rm" -rv tree
	assert_missing tree
	undo
	assert_file tree/sub/two two
}

@test "busybox can be the real rm under the supervisor" {
	need busybox
	mkdir "$TMPDIR/bin"
	ln -s "$(command -v busybox)" "$TMPDIR/bin/rm"
	run -1 guarded env PATH="$TMPDIR/bin" "$SHIMS/rm" -r file missing tree link/
	assert_contains "$output" "can't remove 'missing'"
	assert_missing file tree link
	undo
	assert_file tree/sub/two two
	assert_file link/precious precious
}

@test "the shims load libc alone" {
	need readelf
	local shim needed
	for shim in rm rmdir del rd; do
		needed=$(readelf -d "$SHIMS/$shim" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p')
		assert_equal "$(grep -Ev '^(lib(a|ub)san|ld-linux)' <<<"$needed")" libc.so.6
	done
}
