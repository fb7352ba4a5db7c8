# SPDX-License-Identifier: MIT
# Files with several names, through undo and redo. TEST_SEEDS=500 tries that many random stories.
# shellcheck disable=SC2016 # The guarded shell expands them.
load ../lib/helpers
load ../lib/history

# linked NAME...: one file, too old for its times to be in doubt.
linked() {
	local name
	for name; do
		mkdir -p "$(dirname "$name")"
		if [[ $name == "$1" ]]; then echo original >"$name"; else ln "$1" "$name"; fi
	done
	touch -d '2 hours ago' "$1"
}

# assert_one_file TEXT NAME...
assert_one_file() {
	local name
	assert_file "$2" "$1"
	for name in "${@:3}"; do
		[[ $name -ef $2 ]] || fail "$name is not $2, and holds: $(cat "$name")"
	done
}

# comes_back_joined SCRIPT NAME...: at the first undo, and at those after a redo.
comes_back_joined() {
	guarded "$1"
	belay undo --run last --yes
	assert_one_file original "${@:2}"
	for _ in 1 2; do
		belay redo --yes
		belay undo --run last --yes
		assert_one_file original "${@:2}"
	done
}

@test "a write through one name is taken back under all, though all were removed" {
	linked g b/g
	comes_back_joined 'echo agent >b/g; belay mark; /bin/rm -r b g' g b/g
}

@test "so it is where the store has forgotten the write by the time of the removal" {
	linked g b/g
	guarded 'echo agent >b/g'
	rm "$XDG_DATA_HOME/belay/trash/versions"
	guarded 'rm g'
	guarded 'rm -r b'
	for _ in 1 2 3; do belay undo --yes; done
	assert_one_file original g b/g
}

@test "a write through a removed name is taken back under a name outside the project" {
	local write
	for write in '>' '>>'; do
		linked b/g ../outside
		comes_back_joined "echo agent ${write}b/g; rm -r b" b/g ../outside
		rm b/g ../outside
	done
}

@test "a name that was removed between two writes gets the bytes from before both" {
	linked g h
	comes_back_joined 'echo one >>g; rm h; echo two >>g' g h
}

@test "so does that of a large file, of which the step keeps one version" {
	head -c 2M /dev/urandom | tee g >../original
	ln g h
	guarded 'head -c 2M /dev/urandom >g; rm h; head -c 2M /dev/urandom >g'
	belay undo --yes
	cmp ../original g
	[[ ./g -ef ./h ]] || fail "they are two files"
}

@test "a replaced name is joined again, though a new link has changed the file since" {
	local change
	for change in 'chmod 740 new' 'echo later >>new'; do
		linked g h
		comes_back_joined "echo agent >g; ln g new; sed -i s/a/b/ h; $change" g h
		comes_back_joined "echo agent >g; ln g new; sed -i s/a/b/ h; belay mark; $change" g h
		rm g h
	done
}

@test "the files of a removed tree are joined to their other names" {
	linked g b/g b/in/h
	comes_back_joined 'rm -r b' g b/g b/in/h
	assert_equal "$(stat -c %h g)" 3
}

@test "they are joined in a read-only directory, which keeps its time" {
	linked g b/g
	guarded 'cp -al b c; chmod 555 c; touch -d 2020-01-01 c'
	belay undo --yes
	belay redo --yes
	assert_one_file original g b/g c/g
	assert_matches "$(stat -c '%a %y' c)" '^555 2020-01-01'
}

@test "names in a tree stay one file when the name outside it has gone" {
	linked g b/g b/h
	guarded 'rm -r b'
	rm g
	belay undo --yes
	assert_one_file original b/g b/h
}

@test "a file with the same bytes that was never a link stays separate" {
	linked b/g ../outside
	cp -a b/g copy
	guarded 'rm -r b'
	belay undo --yes
	assert_equal "$(stat -c %h copy b/g | xargs)" "1 1"
}

@test "later work under another name is spared, and the removed name comes back separate" {
	local agent back
	for agent in 'rm -r b' 'rm b/g' 'echo agent >g; echo original >g; belay mark; rm b/g'; do
		for back in undo 'trash restore b/g'; do
			rm -rf g b
			linked g b/g
			guarded "$agent"
			echo mine >g
			# shellcheck disable=SC2086 # Words.
			belay $back --yes
			assert_file g mine
			assert_file b/g original
		done
	done
}

@test "so it is after writes of the span that the undo has no need to reverse" {
	local agent
	for agent in 'rm h; for i in 1 2; do echo $i | dd of=i conv=notrunc status=none; done; rm i' \
		'echo agent 1<>g; rm h; ln g new; echo again >>new; rm new g i'; do
		head -c 2M /dev/urandom | tee g >../original
		ln g h && ln g i && ln g mine
		guarded "$agent"
		echo mine >mine
		belay undo --run last --yes
		assert_file mine mine
		cmp ../original h
		cmp ../original i
		rm g h i mine
	done
}

@test "a write through a name that then went is no later change to the others" {
	linked g h
	guarded 'echo one >g; belay mark; echo two >h; rm h'
	belay undo --run last --yes
	assert_one_file original g h
}

@test "nor is the new time that a redo gives such a file" {
	linked g h other
	echo replaced >i
	comes_back_joined 'echo one >g; mv h i; sleep 0.1; echo two >g; /bin/rm g' g h other
}

@test "an undo of one name takes the later changes under the others along" {
	local later
	for later in 'echo later >h' 'echo later >>h' 'rm h'; do
		linked g h
		guarded "echo agent >g; rm g; $later"
		belay undo --run last g --yes
		assert_one_file original g h
		rm g h
	done
}

@test "a name that is restored is joined again, so that a change of mode can be undone" {
	linked g h
	chmod 600 g
	guarded 'chmod 777 g; rm g'
	belay trash restore g
	belay undo --run last --force --yes
	assert_one_file original g h
	assert_equal "$(stat -c %a h)" 600
}

@test "undo, redo and undo again give each path its bytes and its other names" {
	time_limit $((120 + 5 * ${TEST_SEEDS:-0}))
	/usr/bin/python3 -IS "$TESTS/local/hard_links.py" 1 "${TEST_SEEDS:-25}"
}
