# SPDX-License-Identifier: MIT
# A copy of a mounted volume's image holds what has reached the disk, as after a power cut.
# shellcheck disable=SC2016 # The inner shells expand their own variables.
load ../lib/helpers
load ../lib/retention
load mounts

setup() {
	enter_scratch
	DISK=$SCRATCH/disk
	new_volume ext4 "$DISK"
	# Left to itself, the file system writes nothing for this long.
	mount -o remount,commit=600,noauto_da_alloc "$DISK"
	export XDG_DATA_HOME=$DISK/data
	as_user mkdir "$XDG_DATA_HOME" "$DISK/project"
	cd "$DISK/project" || return
}

# cut_power: mounts what is on the disk now at $SCRATCH/after, in place of any earlier cut.
cut_power() {
	! mountpoint -q "$SCRATCH/after" || umount "$SCRATCH/after"
	mkdir -p "$SCRATCH/after"
	cp --sparse=always "$SCRATCH/ext4.image" "$SCRATCH/after.image"
	mount -o loop "$SCRATCH/after.image" "$SCRATCH/after"
}

# survives PATH EXPECTED
survives() {
	rm -rf ~/out
	cut_power &&
		XDG_DATA_HOME=$SCRATCH/after/data as_user belay trash restore "$1" --to ~/out &&
		diff -r "$2" ~/out
}

@test "what a run has kept reaches the disk while the run goes on" {
	user_shell 'seq 1000 >small; head -c 1M /dev/urandom >large; mkdir tree; seq 9 >tree/a; cp -r . ~/before'
	sync -f .
	as_user belay run -- sh -c 'echo 1 | dd of=small conv=notrunc; echo 1 | dd of=large conv=notrunc
		touch ~/first; until [ -e ~/go ]; do sleep 0.05; done
		seq 5 >tree/unsynced; cp tree/unsynced ~/before/tree; belay mark; rm -r tree; exec sleep 60' 3>&- &
	eventually test -e ~/first
	eventually survives small ~/before/small
	eventually survives large ~/before/large
	touch ~/go
	eventually survives tree ~/before/tree
	kill $!
}

@test "and after a run that has ended at once" {
	user_shell 'seq 1000 >small; cp small ~/before'
	sync -f .
	as_user belay run -- sh -c 'echo 1 | dd of=small conv=notrunc'
	eventually survives small ~/before
}

@test "a blob that reached the disk without its journal is recovered" {
	user_shell 'mkdir tree; seq 9 >tree/a'
	sync -f .
	# A commit writes names but no new bytes. Should the sync be first, the journal is there too.
	as_user belay run -- sh -c 'rm -r tree; sync ..; cp --sparse=always "$0" "$1"' \
		"$SCRATCH/ext4.image" ~/cut.image
	mkdir "$SCRATCH/after"
	mount -o loop ~/cut.image "$SCRATCH/after"
	export XDG_DATA_HOME=$SCRATCH/after/data
	assert_missing "$SCRATCH/after/project/tree"
	as_user belay trash gc
	as_user belay trash restore "$(as_user belay trash list --json | field 'j[0]["id"]')" --to ~/out
	seq 9 | cmp - ~/out/a
}
