# SPDX-License-Identifier: MIT
load ../lib/helpers

guarded() {
	belay run -- "$@"
}

# in_new_root COMMAND...: in a throw-away root, with the folders /s and /q and the link /top.
in_new_root() {
	need bwrap
	bwrap --ro-bind /usr /usr --ro-bind /etc /etc --symlink usr/bin /bin --symlink usr/lib /lib \
		--symlink usr/lib64 /lib64 --dev /dev --ro-bind /proc /proc --ro-bind "$PREFIX" "$PREFIX" \
		--bind "$SCRATCH" "$SCRATCH" --dir /s --dir /q --symlink nowhere /top \
		belay run --preload-only -- "$@"
}

@test "rmdir does as GNU's does on random trees, and undo gives them back" {
	time_limit $((60 + ${TEST_SEEDS:-0}))
	python3 -IS "$TESTS/lib/differ.py" rmdir "${TEST_SEEDS:-80}"
}

@test "rmdir follows no link" {
	mkdir empty
	ln -s empty link
	run -1 guarded rmdir link link/ link// link/.
	assert_exists link empty
}

@test "rmdir -p is undone with each folder's mode" {
	local before
	mkdir -p a/b/c
	chmod 750 a/b
	before=$(snapshot .)
	guarded rmdir -p a/b/c
	assert_missing a
	belay undo --yes
	assert_snapshot "$before" .
}

@test "rmdir with cmd.exe's switches is rd" {
	local words
	mkdir -p tree/sub
	echo kept >tree/sub/file
	for words in '/s /q tree' '/S/Q tree' 'tree /q /s'; do
		# shellcheck disable=SC2086 # Several words.
		guarded rmdir $words
		assert_missing tree
		belay undo --yes
		assert_file tree/sub/file kept
	done
	run -0 guarded rmdir '/?'
	assert_contains "$output" 'rmdir [/s] [/q]'
}

@test "rmdir is GNU's when switches come alone or with a Unix option" {
	mkdir -p tree/sub
	run -1 guarded rmdir /s /q
	assert_contains "$output" "failed to remove '/s'"
	run -1 guarded rmdir -- /s /q tree
	assert_contains "$output" "failed to remove 'tree'"
	assert_exists tree/sub
}

@test "rmdir takes /s as a path when there is one" {
	mkdir -p tree/sub
	run -0 in_new_root sh -c 'rmdir /s /q tree; test ! -e /s && test ! -e /q'
	assert_contains "$output" "failed to remove 'tree'"
	assert_exists tree/sub
}

@test "del and rd take /s as a switch even when there is such a path" {
	mkdir -p tree/sub
	in_new_root sh -c 'rd /s /q tree && test -d /s && test -d /q && rd /./s && test ! -e /s'
	assert_missing tree
}

@test "del and rd refuse to sweep the root" {
	local command
	: >top
	for command in "rd /s /q '\\'" 'rd /s /q /' "rd /s /q '\\*'" "del /q '\\'" "del /q '/*.*'" \
		'del /s /q /top' "rmdir /s/q '\\'"; do
		run -0 in_new_root sh -c "! $command && test -d /s && test -L /top"
		assert_contains "$output" 'refusing to sweep the root'
	done
	assert_exists top
}
