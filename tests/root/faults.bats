# SPDX-License-Identifier: MIT
# Whatever is wrong with a volume or a store, a thing is kept, or the call is refused with the cause.
# shellcheck disable=SC2154 # bats' run sets output.
load ../lib/helpers
load mounts

setup() {
	enter_scratch
	need busybox
}

make_files() {
	user_shell 'mkdir -p tree/sub; echo 1 >tree/sub/a; echo 2 >file; head -c 300K /dev/urandom >large'
}

# The home store and the project on one small volume.
small_home() {
	new_volume tmpfs "$SCRATCH/small" "$1"
	export XDG_DATA_HOME=$SCRATCH/small/data
	as_user mkdir "$XDG_DATA_HOME" "$SCRATCH/small/project"
	cd "$SCRATCH/small/project" || return
	make_files
}

fill_blocks() {
	refute dd if=/dev/zero of="$1/filler" bs=4K status=none 2>/dev/null
}

fill_inodes() {
	mkdir "$1/filler"
	refute touch "$1"/filler/{1..100} 2>/dev/null
}

# assert_refused CAUSE: at each door, and nothing changes.
assert_refused() {
	local before door
	before=$(snapshot .)
	for door in $DOORS; do
		run ! remove_by "$door" tree large
		assert_contains "$output" "cannot be kept ($1)"
		run fileops_by "$door" overwrite file x rename file large
		assert_contains "$output" "overwrite: $1"
		assert_contains "$output" "rename: $1"
		assert_snapshot "$before" .
	done
}

@test "a full home volume whose reserve is used up: refused, until there is room" {
	small_home size=2M
	round_trip file
	rm "$XDG_DATA_HOME/belay/trash/reserve"
	fill_blocks ..
	assert_refused 'No space left on device'
	rm ../filler
	round_trip tree large
}

@test "a full home volume, before there is a store" {
	small_home size=2M
	fill_blocks ..
	assert_refused 'No space left on device'
	rm ../filler
	round_trip tree large
}

@test "no free inodes on the home volume" {
	small_home nr_inodes=80
	# The log of what was deleted takes one of the inodes that this frees.
	as_user touch spare
	remove_by shim file spare
	user_shell 'echo 3 >file'
	fill_inodes ..
	assert_refused 'No space left on device'
	as_user belay trash empty --yes
	remove_by shim large
}

@test "another volume that is full, or has no inodes: kept in the home store" {
	local fill before door
	for fill in blocks inodes; do
		new_volume tmpfs "$HOME/$fill" size=1M,nr_inodes=60
		cd "$HOME/$fill"
		make_files
		before=$(snapshot tree)
		for door in $DOORS; do
			"fill_$fill" .
			remove_by "$door" tree large
			assert_missing tree large
			rm -r filler
			undo_all
			assert_snapshot "$before" tree
			assert_equal "$(stat -c %s large)" 307200
		done
	done
}

@test "a home store that is read-only" {
	new_volume tmpfs "$XDG_DATA_HOME"
	make_files
	round_trip file
	mount -o remount,ro "$XDG_DATA_HOME"
	assert_refused 'Read-only file system'
}

@test "a home store that may not be written" {
	make_files
	round_trip file
	chmod -R a-w "$XDG_DATA_HOME/belay"
	assert_refused 'Permission denied'
}

@test "a volume's store that is another user's, a link, open to all, or unwritable" {
	local kind store=.belay-trash-$TEST_UID
	as_user mkdir "$HOME/elsewhere"
	for kind in foreign link open unwritable; do
		new_volume tmpfs "$HOME/$kind"
		cd "$HOME/$kind"
		make_files
		case $kind in
		foreign) install -d -o 1 -m 777 "$store" ;;
		link) as_user ln -s "$HOME/elsewhere" "$store" ;;
		open) as_user mkdir -m 777 "$store" ;;
		unwritable) as_user mkdir -m 500 "$store" ;;
		esac
		round_trip file large
		assert_equal "$(ls -A "$store/")" ''
	done
}

@test "a bind mount of a folder, and of a file" {
	as_user mkdir source bound
	mount --bind source bound
	cd bound
	make_files
	round_trip tree large

	mount --bind file large
	fileops_by library overwrite large changed
	assert_file file changed
	undo_all
	assert_file file 2
}

@test "another user's files and folders" {
	local door
	make_files
	chown 1:1 file tree/sub tree/sub/a
	chmod 777 tree/sub
	remove_by shim file tree
	undo_all
	assert_equal "$(stat -c %u file tree/sub tree/sub/a | xargs)" '1 1 1'
	round_trip file tree

	chown 1:1 file
	chmod 666 file
	for door in library supervisor; do
		fileops_by "$door" overwrite file changed
		undo_all
		assert_file file 2
		assert_equal "$(stat -c %u file)" 1
	done
}

@test "another user's file that may not be read is moved, or else refused" {
	make_files
	chown 1:1 file
	chmod 622 file
	DOORS='shim library' round_trip file
	run ! remove_by supervisor file
	assert_contains "$output" 'cannot be kept (Permission denied)'
	run fileops_by library overwrite file x rename large file
	assert_contains "$output" 'overwrite: Permission denied'
	assert_contains "$output" 'rename: Permission denied'
	assert_file file 2
}

@test "a mount point inside a removed tree" {
	local before door
	make_files
	new_volume tmpfs tree/sub/volume
	(cd tree/sub/volume && make_files)
	before=$(snapshot .)
	for door in $DOORS; do
		run ! remove_by "$door" tree
		assert_missing tree/sub/a tree/sub/volume/{file,tree}
		undo_all
		assert_snapshot "$before" .
	done
}

@test "undo does not carry a mounted volume into the trash" {
	make_files
	remove_by shim file
	new_volume tmpfs file/volume
	run -1 undo_all --force
	assert_contains "$output" busy
	umount file/volume
	undo_all --force
	assert_file file 2
}

@test "undo and restore wait for a volume that is not mounted" {
	local before door
	new_volume ext4 volume
	(cd volume && make_files && user_shell 'mkdir -m 700 empty')
	before=$(snapshot volume)
	for door in $DOORS; do
		fileops_by "$door" chmod volume/file 600 rename volume/large volume/moved
		remove_by "$door" volume/tree volume/empty
		umount volume
		run -1 undo_all
		assert_contains "$output" NOT_MOUNTED
		run -1 as_user belay trash restore volume/empty
		assert_contains "$output" NOT_MOUNTED
		assert_equal "$(ls -A volume)" ''
		mount -o loop "$SCRATCH/ext4.image" volume
		undo_all
		assert_snapshot "$before" volume
	done
}

@test "undo on a full home volume says so, and goes on once there is room" {
	local before
	small_home size=2M
	before=$(sha256sum <large)
	fileops_by library overwrite large x
	remove_by library tree
	rm "$XDG_DATA_HOME/belay/trash/reserve"
	fill_blocks ..
	run -1 undo_all
	assert_contains "$output" NO_SPACE
	rm ../filler
	undo_all
	assert_equal "$(sha256sum <large)" "$before"
	assert_file tree/sub/a 1
}

@test "a folder is not moved back before what belongs in it" {
	local before
	new_volume tmpfs volume size=1M
	cd volume
	user_shell 'mkdir old; head -c 300K /dev/urandom >old/large; ln old/large twin'
	before=$(snapshot .)
	fill_blocks .
	fileops_by library rename old new overwrite new/large x
	rm filler
	fill_blocks .
	run -1 undo_all
	assert_contains "$output" NO_SPACE
	assert_file twin x
	rm filler
	undo_all
	assert_reverted "$before" .
}

@test "undo says so when a volume's store has been deleted" {
	new_volume tmpfs volume
	user_shell 'echo old >volume/file'
	fileops_by library overwrite volume/file new
	rm -r volume/.belay-trash-*
	run -1 undo_all
	assert_contains "$output" NOT_FOUND
}

@test "a new folder that got a moved one's number is not taken for it" {
	local before number
	new_volume ext4 volume
	cd volume
	user_shell 'mkdir -p top/old; echo 1 >top/old/file'
	before=$(snapshot .) number=$(stat -c %i top/old)
	as_user belay run --preload-only -- sh -ec 'cd top; mv old new; /bin/rm -r new'
	# Whichever of these is given the number takes the old name.
	as_user mkdir top/spare{1..20}
	mv "$(find top -inum "$number")" top/old
	rmdir top/spare*
	undo_all --force
	assert_snapshot "$before" .
}

@test "a look-alike without the attributes does not pass for the file" {
	local before
	user_shell 'echo 1 >file; cp -p file ~/alike; setfattr -n user.note -v 1 file'
	before=$(snapshot .)
	remove_by shim file
	as_user cp -p ~/alike file
	undo_all
	assert_snapshot "$before" .
}
