# SPDX-License-Identifier: MIT
# Undo where directories have moved: in parts, beside other processes, and with hard links.
# shellcheck disable=SC2016,SC2154 # The guarded shell expands them; run sets output.
load ../lib/helpers
load ../lib/trash
load ../lib/history

# begin SCRIPT: runs it in a new directory, whose snapshot is then in $before.
begin() {
	cd "$(mktemp -d "$HOME/project/XXXXXX")" || return
	mkdir -p src/in old
	echo work | tee src/f src/other src/in/deep old/o g >/dev/null
	before=$(snapshot --no-times .)
	guarded "$1"
}

undo_the_rest() {
	belay undo --run last --yes
	assert_snapshot "$before" --no-times .
}

# race CALLS MOVER: in the journals, the mover's entries come first, although its calls came last.
race() {
	begin "/usr/bin/python3 -ISc 'import os; $1' && exec /usr/bin/python3 -ISc 'import os; $2'"
	/usr/bin/python3 -IS "$TESTS/lib/reorder.py"
}

@test "a file comes back to its old path from a moved directory, and the rest can follow" {
	local ending
	for ending in true {rm,/bin/rm}\ -r\ old{,/src}; do
		begin "sed -i s/work/agent/ src/f; belay mark; mv src old/; belay mark
			echo agent >old/src/other; rm old/src/in/deep; $ending"
		belay undo --run last src/f --yes
		assert_file src/f work
		assert_missing old/src/f
		undo_the_rest
	done
}

@test "so does one that only came along" {
	local script
	for script in 'mv src lib' 'mv src lib; rm -r lib' 'mv src lib; rm -r lib/in' \
		'mv src/in src/out; mv src old; rm -r old' 'mv src lib; mkdir -p src/in'; do
		begin "$script"
		belay undo --run last src/in/deep --yes
		assert_file src/in/deep work
		undo_the_rest
	done
}

@test "a path that the moved directory never held does not move it back" {
	begin 'mv src lib; echo agent >lib/new; mkdir src; echo agent >src/made'
	belay undo --run last src/made src/new --yes
	assert_missing src/made lib/new
	assert_file lib/f work
	undo_the_rest
}

@test "a file comes out of a directory that was then moved and removed, and that can follow" {
	local remover
	for remover in rm /bin/rm; do
		begin "mv g src/; belay mark; chmod 700 src; mv src old/; $remover -r old/src"
		belay undo --run last g --yes
		assert_file g work
		undo_the_rest
	done
}

@test "the rest of a moved tree joins what an undo of the last step took out of it" {
	begin 'mv src lib; belay mark; rm -r lib'
	belay undo lib/f --yes
	undo_the_rest
}

@test "later steps are undone where an undo of one path has put their directory" {
	local later
	for later in 'rm lib/other' 'echo agent >lib/other' 'rm -r lib/in' 'echo new >lib/in/new' \
		'mv lib/other top'; do
		begin "mv src lib; belay mark; rm lib/f; belay mark; $later"
		belay undo --run last src/f --yes
		belay undo --yes
		assert_snapshot "$before" --no-times .
	done
}

@test "and not in a directory that has been given the other name since" {
	local later mine
	for later in 'rm lib/other' 'echo agent >lib/other' 'echo new >lib/new'; do
		begin "mv src lib; belay mark; rm lib/f; belay mark; $later"
		belay undo --run last src/f --yes
		cp -a src lib
		mine=$(snapshot lib)
		belay undo --yes
		assert_snapshot "$mine" lib
		rm -r lib
		assert_snapshot "$before" --no-times .
	done
}

@test "or where a redo has put it again" {
	begin 'mv src lib; belay mark; rm lib/f; belay mark; rm lib/other'
	belay undo --run last src/f --yes
	belay redo --yes
	belay undo --yes
	assert_file lib/other work
	assert_missing src
}

@test "one file of a chain of renames takes the whole chain back" {
	begin 'mv src/f src/e; mv src/other src/f; mv g src/other; mv old/o g'
	belay undo --run last src/e --yes
	assert_snapshot "$before" --no-times .
}

@test "the plan names the path that a file will have" {
	begin 'echo agent >src/f; mv src lib'
	run -0 belay undo --run last lib/f --yes
	assert_contains "$output" "$PWD/lib/f"
	assert_lacks "$output" "$PWD/src/f"
	assert_file lib/f work
}

@test "an old file does not go to the trash with the new directory that makes way" {
	begin 'mv src lib; mkdir src; mv g src/'
	belay undo --run last lib --yes
	assert_snapshot "$before" --no-times .
}

@test "a file is not left with its way back closed" {
	begin 'mv g src/f; mv src/f h'
	belay undo --run last src/f --yes
	undo_the_rest
	begin 'mkdir new; mv g new/; mv new/g h'
	belay undo --run last new --yes
	undo_the_rest
	begin 'mv src/in top; mv src top/'
	belay undo --run last src/in --yes
	undo_the_rest
}

@test "what is done in a directory while it is being moved belongs to that directory" {
	race 'os.unlink("src/f"); os.unlink("src/in/deep"); os.rmdir("src/in"); os.mkdir("src/new")
os.truncate("src/other", 1); os.rename("g", "src/g")' 'os.rename("src", "lib")'
	undo_the_rest
}

@test "also if another has taken its place at once" {
	race 'os.unlink("src/f"); os.unlink("src/in/deep")' 'os.rename("src", "lib"); os.mkdir("src")'
	undo_the_rest
}

@test "what someone else put at a moved directory's path does not come back just to be trashed" {
	belay mark start
	mkdir src
	echo work >src/f
	guarded 'mv src lib'
	mkdir src
	echo mine >src/mine
	guarded 'rm -r src'
	run -1 belay undo --since start --yes
	assert_contains "$output" "CONFLICT: $PWD/src was left alone: someone else changed it in between"
	assert_file lib/f work
	belay undo --since start --force --yes
	assert_equal "$(grep -r . .)" ./src/f:work
}

@test "a moved directory goes back although its files have other names that changed" {
	local script
	for script in 'ln lib/f link' 'ln lib/f link; rm link' 'rm twin' 'echo agent >twin' \
		'echo agent >>twin' 'chmod 600 twin' 'mv twin moved'; do
		begin true
		ln src/in/deep twin
		before=$(snapshot --no-times .)
		guarded "mv src lib; belay mark; sleep 0.05; $script"
		undo_the_rest
	done
}

@test "a moved repository goes back although it has been cloned, in the run or after it" {
	mkdir a
	(cd a && make_repository)
	guarded 'mv a old; belay mark; sleep 0.05; git clone -q old b'
	belay undo --run last --yes
	guarded 'mv a old'
	git clone -q old mine
	belay undo --run last --yes
	assert_equal "$(echo *)" 'a mine'
}

@test "a later change to such a file is still a conflict" {
	local change
	for change in 'echo mine >>link' 'echo mine >lib/f' 'ln g lib/new' 'chmod 600 lib/other'; do
		begin 'mv src lib; belay mark; sleep 0.05; ln lib/f link'
		sleep 0.05
		sh -c "$change"
		run -1 belay undo --run last --yes
		assert_contains "$output" "CONFLICT: $PWD/src was left alone: it holds later work"
	done
}

@test "and so is one that came before the span made a link" {
	begin 'belay mark start; mv src lib'
	echo mine >lib/f
	guarded 'ln lib/f link'
	run -1 belay undo --since start --yes
	assert_contains "$output" "CONFLICT: $PWD/src was left alone: it holds later work"
}
