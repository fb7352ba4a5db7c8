# SPDX-License-Identifier: MIT
# belay trash restore, list, delete and empty.
load ../lib/helpers
load ../lib/trash

make_tree() {
	mkdir -p tree/private
	echo one >tree/private/one
	echo two >tree/two
	chmod 700 tree/private
}

@test "after a redo, a folder that went file by file is restored with its files" {
	local before
	make_tree
	before=$(snapshot --no-times tree)
	belay run -- /bin/rm -r tree
	belay undo --yes
	belay redo --yes
	belay trash restore tree
	assert_snapshot "$before" --no-times tree
}

@test "a long operation is undone by many paths, redone, and restored in part and whole" {
	local before
	mkdir -p long/a long/a-b long/ab
	touch long/{a,a-b,ab}/{1..150}
	chmod 750 long/ab
	before=$(snapshot --no-times long)
	belay run -- /bin/rm -r long
	belay undo --yes long/a long/a/1 long/a-b/{1..20}
	assert_equal "$(find long -type f | wc -l)" 170
	run -1 belay undo --yes long/ab/{1..5} long/ab/0
	assert_contains "$output" 'ab/0 does not exist'
	belay redo --yes
	assert_missing long
	belay trash restore long/ab/150
	assert_equal "$(stat -c %a long/ab)" 750
	belay undo --yes --run last
	assert_snapshot "$before" --no-times long
}

@test "one file comes out of a tree, with its folders' modes, and the rest can follow" {
	local remover before
	for remover in rm /bin/rm; do
		make_tree
		before=$(snapshot tree)
		belay run -- "$remover" -r tree
		belay trash restore tree/private/one
		assert_file tree/private/one one
		assert_equal "$(stat -c %a tree/private)" 700
		assert_missing tree/two
		belay undo --run last --yes
		assert_snapshot "$before" tree
	done
}

@test "a folder comes back whole, however it went" {
	local command before
	for command in 'rm -r tree' '/bin/rm -r tree' 'find tree -depth -exec rm -d {} \;'; do
		make_tree
		before=$(snapshot tree)
		belay run -- sh -c "$command"
		belay trash restore tree/
		assert_snapshot "$before" tree
		belay trash empty --yes
	done
}

@test "the newest version comes back, and the older ones are offered" {
	local version
	for version in 1 2 3; do
		echo "$version" >file
		belay run -- rm file
	done
	run belay trash restore file
	assert_file file 3
	assert_contains "$output" "Older versions"
	belay trash restore "$(tail -n 1 <<<"$output" | awk '{print $1}')"
	assert_file file 1
	belay trash restore file
	assert_file file 3
}

@test "--from picks the version inside an older tree" {
	make_tree
	belay run -- rm -r tree
	local older
	older=$(newest_op)
	make_tree
	echo newer >tree/two
	belay run -- rm -r tree
	belay trash restore tree/two --from "$older"
	assert_file tree/two two
	assert_missing tree/private
}

@test "--to makes a copy, on any volume, and leaves the trash as it is" {
	make_tree
	local before
	before=$(cd tree && snapshot .)
	belay run -- rm -r tree
	belay trash restore tree --to "$OTHER"
	belay trash restore tree/two --to two.old
	assert_equal "$(cd "$OTHER/tree" && snapshot .)" "$before"
	assert_file two.old two
	belay undo --run last --yes
	assert_equal "$(cd tree && snapshot .)" "$before"
}

@test "--to replaces nothing, and cannot plant a belay.ini" {
	echo '[trash]' >file
	echo taken >taken
	belay run -- rm file
	run belay trash restore file --to taken
	assert_status 1
	assert_contains "$output" EXISTS
	assert_file taken taken
	refute belay run -- belay trash restore file --to "$XDG_CONFIG_HOME/belay/belay.ini"
	assert_missing "$XDG_CONFIG_HOME/belay/belay.ini"
}

@test "a path that the trash does not have is NOT_FOUND" {
	run belay trash restore never
	assert_status 1
	assert_matches "$output" "NOT_FOUND.*$PWD/never"
}

@test "delete takes one item for good, and leaves the others" {
	make_tree
	echo other >other
	belay run -- /bin/rm -r tree other
	belay trash delete "$(belay trash list tree --json | field 'j[0]["id"]')"
	refute grep -rx -e one -e two "$(store)"
	run -1 belay undo --run last --yes
	assert_contains "$output" "tree cannot come back"
	assert_file other other
	assert_missing tree
}

@test "empty asks first, then frees every volume" {
	make_tree
	echo far >"$OTHER/far"
	belay run -- rm -r tree "$OTHER/far"
	run belay trash empty </dev/null
	assert_status 2
	assert_equal "$(belay trash list --json | field 'len(j)')" 2
	belay trash empty --yes
	assert_equal "$(belay log --all --json)" "[]"
	assert_equal "$(find "$(store)"/{blobs,journal} "$OTHER"/.belay-trash-*/blobs -mindepth 1)" ""
}

@test "a process whose operation was deleted goes on in a new one" {
	touch first second
	mkfifo go
	belay run -- python3 -c 'import os; os.unlink("first"); open("go").read(); os.unlink("second")' &
	local guarded=$!
	exec 9>go
	belay trash empty --yes
	exec 9>&-
	wait "$guarded"
	belay undo --yes
	assert_exists second
	assert_missing first
}

@test "many operands come back as each would alone, even where they overlap" {
	mkdir -p tree/in loose
	echo old | tee tree/{a,b,in/c} loose/{a,b} twice edited renamed >/dev/null
	belay run -- sh -c 'rm -r tree; /bin/rm -r loose twice; echo new >edited; mv renamed other; rm other'
	belay run -- rm edited
	run -1 belay trash restore tree/a tree/in/c tree/in tree/b loose/a loose/b twice twice edited renamed
	assert_equal "$(grep -c 'the trash has no version' <<<"$output")" 1
	assert_contains "$output" "no version of $PWD/twice"
	assert_equal "$(cat tree/{a,b,in/c} loose/{a,b} twice renamed edited | xargs)" \
		'old old old old old old old new'
	assert_contains "$output" 'Older versions'
}

last_step() {
	belay log | grep -m1 '^[a-z0-9]*  20' | cut -d' ' -f1
}

@test "restore takes the id of a step of one process, and leaves a longer one to undo" {
	local step
	echo old | tee a b >/dev/null
	belay run -- rm a
	belay trash restore "$(last_step)"
	assert_file a old
	belay run -- sh -c '/bin/rm a; /bin/rm b'
	step=$(last_step)
	run ! belay trash restore "$step"
	assert_contains "$output" "\`belay undo $step\`"
	assert_missing a b
}

@test "--from a step gives a file as it was before it, and all that it took from a directory" {
	local step
	mkdir d
	echo old | tee a d/{x,y,z,earlier} >/dev/null
	belay run -- sh -c 'rm d/earlier; belay mark; sed -i s/old/one/ a; sed -i s/one/two/ a
		find d -type f -exec rm {} ";"'
	step=$(last_step)
	belay trash restore a d --from "$step"
	assert_file a old
	assert_equal "$(echo d/*)" 'd/x d/y d/z'
}

@test "delete takes the id of a step, and spares the others" {
	echo old | tee a b c >/dev/null
	belay run -- sh -c 'rm c; belay mark; rm a; rm b'
	belay trash delete "$(last_step)"
	run -1 belay trash restore a b c
	assert_equal "$(echo *)" c
}
