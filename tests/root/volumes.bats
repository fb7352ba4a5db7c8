# SPDX-License-Identifier: MIT
# The same destruction and undo on each kind of file system.
load ../lib/helpers
load mounts

setup() {
	enter_scratch
	need busybox setfacl setfattr
}

make_tree() {
	user_shell '
		mkdir -p tree/sub tree/empty tree/plain
		echo one >tree/file; echo two >tree/sub/file; ln -s file tree/link
		echo shared >tree/shared; setfacl -m u:1:r tree/shared
		setfattr -n user.note -v kept tree/shared tree/sub; chmod 440 tree/shared
		echo start >tree/sparse; truncate -s 1M tree/sparse; echo end >>tree/sparse
		setfacl -d -m u:1:rwx tree; chmod 710 tree/empty'
}

assert_sparse() {
	(($(stat -c %b "$1") * 512 < 500000)) || fail "not sparse: $(stat -c '%n %b blocks' "$1")"
}

exercise() {
	local before door
	before=$(snapshot .)
	round_trip tree
	for door in library supervisor; do
		run -0 fileops_by "$door" overwrite tree/sparse x patch tree/sub/file y \
			rename tree/file tree/shared
		assert_equal "$output" ''
		undo_all
		assert_reverted "$before" .
		assert_sparse tree/sparse
	done
}

on_volume() {
	new_volume "$1" volume
	cd volume || return
	make_tree
	exercise
	assert_exists ".belay-trash-$TEST_UID"
}

@test "ext4" {
	on_volume ext4
}

@test "tmpfs" {
	on_volume tmpfs
}

@test "btrfs" {
	on_volume btrfs
}

@test "XFS" {
	on_volume xfs
}

# The journal is mapped in a burst, and a fault that its volume cannot serve would kill the writer.
burst_with_store_on() {
	local before writer
	new_volume "$1" "$XDG_DATA_HOME/belay"
	before=$(snapshot .)
	as_user belay run -- /usr/bin/python3 -IS -c "
import itertools, os
for n in itertools.takewhile(lambda n: not os.path.exists('$TMPDIR/stop'), itertools.count()):
    os.symlink('nowhere', str(n))" 3>&- &
	writer=$!
	until_true test -L 500
	for _ in 1 2 3; do
		fsfreeze --freeze "$XDG_DATA_HOME/belay"
		fsfreeze --unfreeze "$XDG_DATA_HOME/belay"
	done
	touch "$TMPDIR/stop"
	wait "$writer"
	grep -qr '^ ' "$XDG_DATA_HOME/belay/trash/journal"
	undo_all
	assert_reverted "$before" .
}

@test "a burst is kept whole in a store on btrfs, across freezes" {
	burst_with_store_on btrfs
}

@test "and on XFS" {
	burst_with_store_on xfs
}

@test "overlayfs: the lower layer's files and folders" {
	local before door
	new_volume tmpfs layers
	as_user mkdir -p layers/lower/deep merged
	(cd layers/lower/deep && make_tree)
	before=$(snapshot layers/lower)
	for door in $DOORS overwrite; do
		as_user mkdir "layers/upper-$door" "layers/work-$door"
		mount -t overlay overlay merged \
			-o "lowerdir=layers/lower,upperdir=layers/upper-$door,workdir=layers/work-$door"
		if [[ $door == overwrite ]]; then
			fileops_by library overwrite merged/deep/tree/sparse x
			assert_file merged/deep/tree/sparse x
		else
			remove_by "$door" merged/deep/tree
			assert_equal "$(ls -A merged/deep)" ''
		fi
		undo_all
		assert_reverted "$before" merged
		umount --lazy merged
	done
}

# An overwrite of a file over max_copy takes no room, and comes back.
reflinks() {
	local before door free
	new_volume "$1" volume
	user_shell 'mkdir ~/.config/belay; printf "[trash]\nmax_copy = 1M\n" >~/.config/belay/belay.ini
		head -c 16M /dev/urandom >volume/large'
	before=$(snapshot volume)
	for door in library supervisor; do
		sync -f volume
		free=$(stat -fc '%a * %S' volume)
		fileops_by "$door" patch volume/large changed
		sync -f volume
		((free - $(stat -fc '%a * %S' volume) < 8000000)) || fail 'it was copied'
		assert_equal "$(head -c 7 volume/large)" changed
		undo_all
		assert_reverted "$before" volume
	done
}

@test "btrfs keeps an overwrite by reflink, past max_copy" {
	reflinks btrfs
}

@test "XFS keeps an overwrite by reflink, past max_copy" {
	reflinks xfs
}

@test "holes, attributes and access lists survive a copy to the home store and back" {
	new_volume tmpfs volume
	cd volume
	make_tree
	touch ".belay-trash-$TEST_UID" "tree/.belay-trash-$TEST_UID"
	round_trip tree/sparse tree/shared tree/link tree/plain
	assert_sparse tree/sparse
}

@test "a read-only file keeps attributes that are listed after its access list" {
	local before
	new_volume ext4 volume
	user_shell 'cd volume; echo 1 >a; setfacl -m u:1:r a; setfattr -n user.note -v 1 a
		chmod 444 a; ln a b'
	before=$(snapshot volume)
	remove_by library volume/a
	undo_all
	assert_snapshot "$before" volume
}

@test "on tmpfs, what was written through a mapping is a version of its own" {
	new_volume tmpfs volume
	user_shell 'echo first >volume/file; sleep 0.05'
	as_user belay run --preload-only -- python3 -ISc '
import mmap
with open("volume/file", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
    mapped[:5] = mapped[:5].upper()'
	fileops_by library overwrite volume/file third
	as_user belay undo --yes
	assert_file volume/file FIRST
}

@test "a tree deeper than PATH_MAX, through each door" {
	local before name
	name=$(printf 'n%.0s' {1..200})
	as_user python3 -ISc '
import os, sys
for name in ["tree"] + [sys.argv[1]] * 24:
    os.mkdir(name)
    os.chdir(name)
    open("file", "w").write(name)' "$name"
	before=$(snapshot .)
	DOORS='shim library' round_trip tree
	# busybox cannot reach so deep, so the system's rm goes without the library.
	as_user belay run -- python3 -ISc '
import ctypes, os
ctypes.CDLL("libc.so.6").execve(b"/bin/rm",
    (ctypes.c_char_p * 4)(b"rm", b"-r", b"tree", None), None)'
	assert_missing tree
	undo_all
	assert_snapshot "$before" .
}
