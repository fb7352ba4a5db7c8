# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # The inner shells expand their own variables.
load ../lib/helpers
load ../lib/retention

setup() {
	enter_scratch
	need trash-list
	limits mode=system
	CAN=$XDG_DATA_HOME/Trash
	mkdir -p tree/sub/deep tree/empty tree/node_modules
	echo one >tree/one
	echo two >tree/sub/two
	echo three >tree/sub/deep/three
	echo built >tree/node_modules/built
	ln -s one tree/link
	chmod 750 tree/sub
	chmod 500 tree/empty
	echo alone >file
	BEFORE=$(snapshot .)
}

# The paths that the desktop lists, from the project's folder, on one line.
listed() {
	trash-list | cut -d' ' -f3- | sed "s|^$PWD/||" | sort | xargs
}

lists() {
	[[ $(listed) == "$1" ]]
}

assert_can_is_empty() {
	assert_equal "$(find "$CAN" -mindepth 2)" ""
}

@test "each door gives an item for each tree, which the desktop restores" {
	need busybox
	local remover
	for remover in rm /bin/rm "busybox rm"; do
		# shellcheck disable=SC2086 # One of them is two words.
		belay run -- $remover -rf tree file
		assert_equal "$(listed)" "file tree"
		echo 0 | trash-restore
		echo 0 | trash-restore
		assert_snapshot "$BEFORE" .
		assert_equal "$(held)" ""
	done
}

@test "undo takes items back, and leaves nothing in the can" {
	local remover
	for remover in rm /bin/rm; do
		belay run -- "$remover" -rf tree file
		belay undo --yes
		assert_snapshot "$BEFORE" .
		assert_can_is_empty
	done
}

@test "restore takes part of an item, and the desktop the rest" {
	local remover
	for remover in rm /bin/rm; do
		belay run -- "$remover" -rf tree
		belay trash restore tree/sub --to ../copy
		assert_file ../copy/deep/three three
		belay trash restore tree/sub/two
		assert_file tree/sub/two two
		assert_equal "$(listed)" tree
		belay trash restore tree
		assert_snapshot "$BEFORE" .
		assert_can_is_empty
		rm -r ../copy
	done
}

@test "scratch and overwritten versions stay in belay's store" {
	local before
	before=$(snapshot --no-times .)
	belay run -- sh -c 'rm -r tree/node_modules; echo new >file; mv tree/one tree/sub/two'
	assert_equal "$(listed)" ""
	belay undo --run last --yes
	assert_snapshot "$before" --no-times .
}

@test "what a shim removes is there as soon as it returns" {
	assert_contains "$(belay run -- sh -c 'rm -r tree/sub; trash-list')" "$PWD/tree/sub"
}

@test "a name may hold any bytes" {
	local names=($'new\nline' $'\xff\xfe' '100% [a]=b' -dash "$(printf 'n%.0s' {1..255})" é.txt)
	touch -- "${names[@]}"
	local before
	before=$(snapshot .)
	belay run -- rm -- "${names[@]}"
	assert_equal "$(find "$CAN/files" -mindepth 1 -printf x)" xxxxxx
	grep -qx "Path=$PWD/%FF%FE" "$CAN"/info/*
	assert_contains "$(trash-list)" "$PWD/100% [a]=b"
	belay undo --yes
	assert_snapshot "$before" .
}

@test "two versions of a path are two items" {
	belay run -- python3 -IS -c '
import os, shutil
os.rename("file", "spare")
os.unlink("tree/one")
os.rename("spare", "tree/one")
shutil.rmtree("tree")'
	assert_equal "$(listed)" "tree tree/one"
	belay undo --yes
	assert_snapshot "$BEFORE" .
}

@test "after the desktop has restored an item, undo leaves it as it is" {
	belay run -- /bin/rm -rf tree
	local op
	op=$(last_op)
	echo 0 | trash-restore
	echo edited >tree/one
	belay undo "$op" --yes
	assert_file tree/one edited
}

@test "after the desktop has emptied its trash, undo makes no skeleton" {
	belay run -- /bin/rm -rf tree
	local op
	op=$(last_op)
	trash-empty
	run -1 belay undo "$op" --yes
	assert_contains "$output" "tree cannot come back"
	assert_missing tree
	assert_equal "$(belay trash gc --json | field 'j["usage"]["total"]')" 4096
}

@test "another program's item is neither taken nor evicted, even under belay's name" {
	belay run -- rm file
	local name
	name=$(ls "$CAN/files")
	trash-empty
	echo theirs >"$CAN/files/$name"
	printf '[Trash Info]\nPath=%s\nDeletionDate=2001-01-01T00:00:00\n' "$PWD/file" \
		>"$CAN/info/$name.trashinfo"
	trash-put tree/one
	run -1 belay undo --run last --yes
	assert_missing file
	belay run -- /bin/rm -rf tree
	assert_equal "$(listed)" "file tree tree/one"
	limits mode=system max_size=0 grace_hours=0
	belay trash gc
	belay trash empty --yes
	assert_equal "$(listed)" "file tree/one"
	assert_file "$CAN/files/$name" theirs
}

@test "trash delete takes an entry out of the can" {
	belay run -- /bin/rm -rf tree file
	belay trash delete "$(belay trash list --json tree | field 'j[0]["id"]')"
	assert_equal "$(listed)" file
	assert_equal "$(find "$CAN/files" -mindepth 1 -printf x)" x
}

@test "a can that cannot be used leaves it all in belay's store" {
	touch "$CAN"
	belay run -- /bin/rm -rf tree file
	belay undo --yes
	assert_snapshot "$BEFORE" .
	rm "$CAN"
	mkdir -p "$CAN/info"
	mkdir -m 500 "$CAN/files"
	belay run -- /bin/rm -rf tree file
	assert_equal "$(listed)" ""
	belay undo --yes
	assert_snapshot "$BEFORE" .
}

@test "so does a volume where no can may be made" {
	cp -a tree "$OTHER"
	belay run -- /bin/rm -rf "$OTHER/tree"
	assert_equal "$(listed)" ""
	belay undo --yes
	assert_file "$OTHER/tree/sub/two" two
}

@test "a kill at any step of an export loses nothing" {
	need strace
	local step
	# The remover is not traced, so the calls that are counted are the export's.
	for step in renameat2:when={1,3,5,6} write:when={1,2,6,11,12} mkdirat:when=5; do
		run strace -f -b execve -o ../trace -e "inject=$step:signal=KILL" \
			belay run --preload-only -- /bin/rm -rf tree
		grep -q "killed by SIGKILL" ../trace
		assert_missing tree
		belay undo --yes
		assert_snapshot "$BEFORE" .
		assert_can_is_empty
	done
}

@test "rm -rf ~ in a later run is undone, and the earlier items with it" {
	belay run -- /bin/rm -rf tree
	local op
	op=$(last_op)
	echo new >tree
	belay run -- rm -rf ~ || true
	cd /tmp
	belay undo --run last --yes
	cd "$HOME/project"
	assert_file tree new
	assert_equal "$(listed | grep -ow tree)" tree
	belay undo "$op" --force --yes
	assert_snapshot "$BEFORE" .
}

@test "emptying the desktop's trash from inside a run is undone too" {
	belay run -- rm -r tree
	belay run -- trash-empty
	assert_equal "$(listed)" ""
	belay undo --yes
	assert_equal "$(listed)" tree
	belay undo --yes
	assert_snapshot "$BEFORE" .
}

@test "items appear while a run goes on, under belay env, and with a bare LD_PRELOAD" {
	belay run -- sh -c 'rm file; exec sleep 60' 3>&- &
	eventually lists file
	kill $!
	sh -c 'eval "$(belay env)"; rm -r tree/sub'
	eventually lists "file tree/sub"
	LD_PRELOAD=$PREFIX/lib/belay/libbelay.so /bin/rm -rf tree
	eventually lists "file tree tree/sub"
}

@test "with mode = dir the desktop's trash is not touched" {
	limits
	belay run -- rm -rf tree
	assert_missing "$CAN"
}

@test "the desktop gets its items on a volume without RENAME_NOREPLACE" {
	stingy rename_flags belay run -- sh -c 'rm -r tree; /bin/rm file'
	assert_equal "$(listed)" "file tree"
}

@test "a removed file that has an earlier version goes to the desktop whole" {
	head -c 600K /dev/urandom >big
	belay run -- sh -c 'echo new 1<>big'
	cp big ../last
	belay run -- rm big
	cmp "$CAN"/files/big.* ../last
}
