# SPDX-License-Identifier: MIT
load ../lib/helpers
load ../lib/retention

setup() {
	enter_scratch
	need faketime
	limits retention_days=1000
}

# volume FOLDER SIZE
volume() {
	as_user mkdir -p "$1"
	mount -t tmpfs -o "uid=$TEST_UID,gid=$TEST_GID,mode=755,size=$2" belay-test "$1"
}

@test "the cap is on all volumes together" {
	volume disk 8M
	lose -5d disk/a 400
	lose -4d b 400
	lose -3d disk/c 400
	limits max_size=900K
	as_user belay trash gc
	assert_equal "$(held)" "b c"
}

@test "min_free evicts, in the usual order, only what makes room on that volume" {
	volume disk 4M
	lose -9d elsewhere 1000
	lose -5d disk/a 800
	lose -4d disk/b 800
	lose -1h disk/young 800
	lose -0 disk/x.pyc 800
	limits min_free=2M
	as_user belay trash gc
	assert_equal "$(held)" "b elsewhere young"
	limits min_free=4M
	as_user belay trash gc
	assert_equal "$(held)" "elsewhere young"
}

@test "a store on a full volume is collected, and that is logged" {
	volume "$XDG_DATA_HOME" 1M
	lose -3d "$XDG_DATA_HOME/old" 400
	refute as_user dd if=/dev/zero "of=$XDG_DATA_HOME/filler" bs=4K status=none
	limits min_free=100K
	as_user belay run -- true
	assert_equal "$(held)" ""
	assert_contains "$(<"$(store)/evicted")" min_free
}

@test "an operation waits for its volume, and costs no other its place" {
	volume ../real 8M
	as_user mkdir disk
	mount --bind ../real disk
	lose -5d disk/away 600
	lose -3d here 600
	umount disk
	limits max_size=1M
	run -0 as_user belay trash gc
	assert_contains "$output" "waits: its volume is not mounted"
	run -0 as_user belay trash list
	assert_matches "$output" "over its cap .* not mounted"
	assert_equal "$(held)" "away here"
	mount --bind ../real disk
	as_user belay trash gc
	assert_equal "$(held)" here
	assert_equal "$(find disk/.belay-trash-*/blobs -mindepth 1)" ""
}

@test "the blobs of a damaged journal are recovered on another volume too" {
	volume disk 8M
	lose -0 disk/file 4
	truncate -s 0 "$(store)"/journal/*/*
	as_user belay trash gc
	as_user belay trash restore ~/belay-recovered
	assert_equal "$(cat ~/belay-recovered/*/* | wc -c)" 4096
}

@test "an operation whose volume is away is forgotten only long after its retention" {
	volume disk 8M
	lose -0 disk/away 4
	umount disk
	limits
	at +300d belay trash gc
	assert_equal "$(held)" away
	at +400d belay trash gc
	assert_equal "$(held)" ""
	assert_contains "$(<"$(store)/evicted")" not_mounted
}

@test "a volume's items go to its own can, with paths from its top" {
	need trash-list
	limits mode=system
	volume disk 8M
	as_user mkdir -p disk/tree/sub
	as_user sh -c 'echo text >disk/tree/sub/file'
	as_user belay run -- /bin/rm -r disk/tree
	grep -qx Path=tree "disk/.Trash-$TEST_UID"/info/*.trashinfo
	assert_contains "$(as_user trash-list)" "$PWD/disk/tree"
	as_user belay undo --yes
	assert_file disk/tree/sub/file text

	mkdir -m 1777 disk/.Trash
	as_user belay run -- rm -r disk/tree
	grep -qx Path=tree "disk/.Trash/$TEST_UID"/info/*.trashinfo
	echo 0 | as_user trash-restore
	assert_file disk/tree/sub/file text
}

@test "a can that is a link, another user's or not sticky is not used" {
	limits mode=system
	volume disk 8M
	as_user mkdir disk/theirs
	mkdir -m 777 disk/.Trash
	as_user ln -s theirs "disk/.Trash-$TEST_UID"
	lose -0 disk/a 4
	rm "disk/.Trash-$TEST_UID"
	mkdir -m 777 "disk/.Trash-$TEST_UID"
	lose -0 disk/b 4
	assert_equal "$(find disk/theirs disk/.Trash* -mindepth 1)" ""
	assert_equal "$(held)" "a b"
}
