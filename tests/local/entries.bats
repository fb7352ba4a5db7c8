# SPDX-License-Identifier: MIT
# Every change to the tree leaves one entry, through the library and through the supervisor.
# shellcheck disable=SC2016 # The guarded shell expands what is in single quotes.
load ../lib/helpers
load ../lib/library

# check_every_change WAY DRIVER
check_every_change() {
	local kind type name names=()
	make_files source
	while read -r kind type name; do
		names+=("$name")
		if [[ $kind == create ]]; then
			continue
		elif [[ $type == link ]]; then
			ln -s source "$name"
		else
			make_files "$name"
			fileops xattr "$name" old
			# Without it, a chown to the same owner would change nothing.
			chmod u+s "$name"
		fi
	done < <("$2" --list)
	"$1" "$2" "${names[@]}"
	assert_equal "$(entries | cut -d' ' -f1-3)" "$("$2" --list)"
}

python() {
	preloaded /usr/bin/python3 -IS -c "import os, subprocess
def put(name, text):
    with open(name, 'w') as file:
        file.write(text)
$1"
}

@test "the library records every creation, append and alteration" {
	check_every_change preloaded changes
}

@test "the supervisor does not record them again" {
	check_every_change supervised changes
}

@test "the supervisor records those of a static program" {
	check_every_change supervised changes-static
}

@test "the supervisor records those of a 32-bit program" {
	need changes-32
	check_every_change supervised changes-32
}

@test "a creation or alteration that fails or changes nothing leaves no entry" {
	mkdir -m 555 locked
	make_files file
	ln -s missing/file dangling
	local driver
	for driver in fileops fileops-static; do
		supervised "$driver" create file x mkdir file mkdir locked/new overwrite locked/new x \
			mkdir missing/new overwrite dangling x link file file link missing new \
			link locked new symlink x file age /etc/passwd xattr /etc/passwd x \
			chmod file "$(stat -c %a file)"
	done
	supervised chown "$(id -u)" file
	refute supervised chown 0 file
	assert_entries
}

@test "a hard link names its source, and an open through a dangling link its target" {
	make_files file
	ln -s target one
	ln -s other two
	supervised fileops link file link overwrite one x
	supervised fileops-static link file static overwrite two x
	assert_entries 'create file link file' 'create file target' \
		'create file static file' 'create file other'
}

@test "a save by rename is recorded whole" {
	make_files file
	preloaded fileops create new x rename new file
	assert_entries 'create file new' 'remove file file' 'move file new file'
}

@test "a rename in from an excluded path is a creation" {
	mkdir cache
	configure "exclude = $PWD/cache"
	preloaded fileops create cache/new x rename cache/new file
	assert_entries 'create file file'
}

@test "a FIFO's removal is recorded by the library, the shim and the supervisor" {
	mkfifo a b c
	supervised sh -c '/bin/rm a; rm b; fileops-static unlink c'
	assert_entries 'remove fifo '{a,b,c}
}

@test "paths stay real when their directory is moved" {
	local driver
	for driver in fileops fileops-static; do
		mkdir -p "$driver/a/in"
		(cd "$driver/a/in" && supervised "$driver" create 1 x create 2 x \
			rename ../../a ../../b create 3 x)
	done
	assert_equal "$(entries | grep -o '[ab]/in/.' | xargs)" \
		'a/in/1 a/in/2 b/in/3 a/in/1 a/in/2 b/in/3'
}

@test "touch records the times, and copies nothing" {
	make_files file
	supervised touch file
	assert_entries 'times file file'
	assert_missing "$XDG_DATA_HOME/belay/trash/blobs"
}

@test "the old extended attributes are kept without the file's bytes" {
	make_files file
	fileops xattr file old
	preloaded fileops xattr file new
	run /usr/bin/python3 -IS -c 'import os, sys
print(os.path.getsize(sys.argv[1]), os.getxattr(sys.argv[1], "user.note"))' \
		"$XDG_DATA_HOME"/belay/trash/blobs/*/*
	assert_equal "$output" "0 b'old'"
}

@test "a creation goes ahead when the journal cannot be written" {
	make_files file
	chmod 500 "$XDG_DATA_HOME"
	assert_equal "$(supervised sh -c 'echo new >new; echo more >>file; mkdir made' 2>&1)" ''
	assert_exists new made
}

@test "a true temporary is recorded, and not kept" {
	preloaded fileops create temporary x unlink temporary
	assert_entries 'create file temporary' 'remove file temporary unkept'
	assert_missing "$XDG_DATA_HOME/belay/trash/blobs"
}

@test "a new file is kept if someone outside the run has written to it" {
	mkfifo ../made ../written
	python 'put("file", "mine")
put("../made", "")
open("../written").read()
os.remove("file")' &
	cat ../made
	echo theirs >file
	: >../written
	wait $!
	assert_equal "$(cat "$XDG_DATA_HOME"/belay/trash/blobs/*/*)" theirs
}

@test "a save that is replaced at once by another is kept" {
	preloaded fileops create new good rename new file create new bad rename new file
	assert_equal "$(cat "$XDG_DATA_HOME"/belay/trash/blobs/*/*)" good
}

@test "so is one that is overwritten at once" {
	preloaded fileops create file good overwrite file bad
	assert_equal "$(cat "$XDG_DATA_HOME"/belay/trash/blobs/*/*)" good
}

@test "a store of format 1 becomes format 2 at the first write" {
	mkdir -p "$XDG_DATA_HOME/belay/trash"
	echo 'belay-trash 1' >"$XDG_DATA_HOME/belay/trash/format"
	preloaded mkdir new
	assert_file "$XDG_DATA_HOME/belay/trash/format" 'belay-trash 2'
}
