# SPDX-License-Identifier: MIT
# What is kept has the right bytes, whatever else goes on, and costs no more than it must.
# Without the supervisor, fileops-static stands for someone outside the run.
# shellcheck disable=SC2016 # The guarded shell expands what is in single quotes.
load ../lib/helpers
load ../lib/library
load ../lib/trash

# random_file NAME SIZE: with a twin in ../NAME, and old enough for its times to be trusted.
random_file() {
	head -c "$2" /dev/urandom | tee "../$1" >"$1"
	sleep 0.05
}

assert_restores() {
	belay trash restore "$1" --to ../restored
	cmp "../$1" ../restored
}

# The distinct files in the store that are over 1 MiB.
large_blobs() {
	find "$(store)/blobs" -type f -size +1024k -printf '%i\n' | sort -u | wc -l
}

# watched EVENT COMMAND...: a watcher of "file" outside the run gets this inotify event.
watched() {
	/usr/bin/python3 -IS -c 'import ctypes, select, subprocess, sys
libc = ctypes.CDLL(None)
fd = libc.inotify_init()
libc.inotify_add_watch(fd, b"file", int(sys.argv[1], 0))
subprocess.check_call(sys.argv[2:])
sys.exit(not select.select([fd], [], [], 0)[0])' "$@"
}

@test "a copy is not trusted if a parallel job truncates its source" {
	random_file out 300K
	preloaded meddle 1 'echo rival >out' fileops overwrite out mine
	undo
	cmp out ../out
}

@test "nor if the file is large, and then the rival's copy is the step's only one" {
	random_file out 3M
	preloaded meddle 1 'echo rival >out' fileops overwrite out mine
	assert_equal "$(large_blobs)" 1
	undo
	cmp out ../out
}

@test "a copy is made again if someone outside the run changes its source" {
	random_file out 300K
	preloaded meddle 1 'fileops-static overwrite out theirs' fileops overwrite out mine
	undo
	assert_equal "$(<out)" theirs
}

@test "a file that never holds still is written, and the log does not call it kept" {
	random_file out 3M
	preloaded meddle 99 'fileops-static patch out $$' fileops patch out mine
	assert_entries 'lost file out it was being written while it was copied' 'overwrite file out'
}

@test "a version written through a mapping is not taken for the one before" {
	local size
	for size in 4096 2097152; do
		/usr/bin/python3 -IS -c 'import mmap, subprocess, sys, time
with open("file", "w+b") as file:
    file.write(bytes(int(sys.argv[1])))
    file.flush()
    pages = mmap.mmap(file.fileno(), 0)
pages[:2] = b"v1"
time.sleep(0.05)
subprocess.check_call(["belay", "run", "--", "sh", "-c", ": <>file"])
pages[:2] = b"v2"' "$size"
		preloaded sh -c 'echo new >file'
		undo
		assert_equal "$(head -c 2 file)" v2
	done
}

@test "a huge file that is truncated is kept without a copy, and its path keeps its metadata" {
	random_file model 65M
	chmod 640 model
	fileops xattr model note
	local inode
	inode=$(stat -c %i model)
	supervised sh -c 'echo oops >model'
	assert_equal "$(find "$(store)/blobs" -type f -size +1024k -printf '%i')" "$inode"
	assert_equal "$(stat -c %a model) $(<model)" '640 oops'
	/usr/bin/python3 -IS -c 'import os; assert os.getxattr("model", "user.note") == b"note"'
	undo
	cmp model ../model
}

@test "a huge file stays as it was if the open that would truncate it fails" {
	need strace
	fallocate -l 65M model
	local before
	before=$(stat -c '%i %s %h' model)
	run preloaded strace -o ../trace -P model -e inject=openat:error=EIO:when=2 \
		fileops overwrite model x
	assert_matches "$(<../trace)" 'O_TRUNC.*INJECTED'
	assert_equal "$(stat -c '%i %s %h' model)" "$before"
	assert_lacks "$(entries)" model
}

@test "a huge file that is open, or has another name, is truncated in place" {
	fallocate -l 65M linked
	fallocate -l 65M open
	ln linked other
	preloaded sh -c 'exec 5<open; echo one >linked; echo two >open; cat other - <&5' >../said
	assert_file ../said $'one\ntwo'
}

@test "so is one that is reached through a descriptor's link in /proc" {
	fallocate -l 65M model
	preloaded /usr/bin/python3 -IS -c 'import os
print("new", file=open("/proc/self/fd/%d" % os.open("model", os.O_PATH), "w"))'
	assert_file model new
	undo
	assert_equal "$(stat -c %s model)" $((65 << 20))
}

@test "a file over 1 GiB is kept when it is written in place" {
	fallocate -l 1100M big
	preloaded fileops patch big x
	assert_entries 'overwrite file big'
}

@test "a sparse file is checked without reading its holes" {
	truncate -s 1T sparse
	fileops patch sparse old
	# With a writer, its times cannot be trusted.
	exec 5>>sparse
	preloaded fileops patch sparse new
	assert_equal "$(head -c 3 "$(store)"/blobs/*/*)" old
}

@test "a large file costs one copy in a step, and undo gives its first state" {
	random_file data 3M
	preloaded sh -c 'for n in 1 22 333 4444; do fileops patch-cut data $n; cat ../data >>data; done'
	assert_equal "$(entries | grep -c '^overwrite file data$')" 1
	undo
	cmp data ../data
}

@test "a large file that is only opened, step after step, is copied once" {
	random_file data 3M
	preloaded sh -c ': <>data'
	local first
	first=$(find "$(store)/blobs" -type f -size +1024k -printf '%i\n')
	preloaded sh -c ': <>data'
	preloaded fileops patch data x
	assert_equal "$(find "$(store)/blobs" -type f -size +1024k -printf '%i\n' | sort -u)" "$first"
	undo
	cmp data ../data
}

@test "what someone else writes to a large file during a step is kept" {
	random_file data 3M
	preloaded sh -c 'fileops patch data mine; sleep 0.6; fileops-static patch data theirs
		fileops patch data wrecked; true'
	assert_entries 'overwrite file data' 'overwrite file data'
}

@test "a shell that stands in a removed tree gets ENOENT" {
	mkdir -p tree/in
	make_files tree/in/file
	cd tree/in
	(cd ../.. && supervised rm -rf tree)
	run sh -c 'echo oops >file'
	assert_contains "$output" 'nonexistent'
	cd "$HOME/project"
	undo
	assert_file tree/in/file tree/in/file
}

@test "a removed hard link comes back with its own bytes: in a tree, as scratch, once overwritten" {
	mkdir -p tree node_modules/in overwritten
	local name names=(tree/file node_modules/in/file node_modules/file overwritten/file)
	make_files "${names[@]}"
	for name in "${names[@]}"; do
		ln "$name" "../${name//\//-}"
	done
	preloaded sh -c 'echo overwritten/file >overwritten/file'
	preloaded rm -r tree node_modules/in node_modules/file overwritten
	echo later | tee ../{tree,node_modules{,-in},overwritten}-file
	undo
	for name in "${names[@]}"; do
		assert_file "$name" "$name"
	done
}

@test "hard-linked snapshots cost one copy in all" {
	mkdir data
	random_file file 9M
	mv file data
	cp -al data one
	cp -al data two
	preloaded rm -r one
	preloaded rm -r two
	assert_equal "$(large_blobs)" 1
	echo later >data/file
	undo
	cmp two/file ../file
}

@test "the directories above the store cannot be made unsearchable" {
	local program
	for program in fileops fileops-static; do
		run supervised "$program" chmod "$HOME" 0 chmod "$XDG_DATA_HOME" 600 chmod "$HOME" 750
		assert_contains "$output" 'would lock belay out'
		assert_equal "$(grep -c '^chmod: Operation not permitted' <<<"$output")" 2
	done
	assert_equal "$(stat -c %a "$HOME")" 750
}

@test "a watcher hears that its file was replaced or removed" {
	local delete_self=0x400
	make_files file
	watched $delete_self belay run -- sed -i s/file/new/ file
	sleep 0.05
	watched $delete_self belay run -- fileops-static create new x rename new file
	watched $delete_self belay run -- rm file
}

@test "NFS's refusal of every lease is not taken to mean that a file is open" {
	need strace
	random_file file 2M
	local inode
	inode=$(stat -c %i file)
	preloaded strace -o ../trace -e inject=fcntl:error=EAGAIN \
		-e inject=fstatfs:poke_exit=@arg2=6969000000000000 fileops unlink file
	assert_matches "$(<../trace)" 'F_SETLEASE.*INJECTED'
	assert_equal "$(stat -c %i "$(store)"/blobs/*/*)" "$inode"
	assert_restores file
}

@test "what is written through a mapping of a descriptor that appends is kept" {
	echo original >file
	preloaded /usr/bin/python3 -IS -c 'import mmap
with open("file", "a+b") as file:
    mmap.mmap(file.fileno(), 0)[:4] = b"oops"'
	undo
	assert_file file original
}

@test "a descriptor of a directory in a removed tree does not lead into the trash" {
	local fd
	mkdir -p tree/in
	make_files tree/in/file
	exec {fd}<tree/in
	supervised rm -rf tree {fd}<&-
	refute sh -c "echo oops >/proc/$BASHPID/fd/$fd/file"
	exec {fd}<&-
	undo
	assert_file tree/in/file tree/in/file
}

@test "an ACL cannot lock belay out of its own files" {
	local way script='import os, struct, sys
entries = (1, int(sys.argv[1])), (4, 0), (32, 0)
acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry, -1) for entry in entries)
os.setxattr(os.environ["HOME"], "system.posix_acl_access", acl)'
	# shellcheck disable=SC2086 # Several words.
	for way in 'preloaded env' 'supervised env -u LD_PRELOAD'; do
		run -1 $way /usr/bin/python3 -ISc "$script" 6
		assert_contains "$output" 'lock belay out'
		$way /usr/bin/python3 -ISc "$script" 7
	done
}
