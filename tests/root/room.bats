# SPDX-License-Identifier: MIT
# With the default limits, the trash is never why a program runs out of room.
# shellcheck disable=SC2016,SC2154 # The inner shells expand their own variables; run sets output.
load ../lib/helpers
load ../lib/retention
load mounts

# small_home SIZE: the home store and the project on one volume.
small_home() {
	new_volume tmpfs "$SCRATCH/small" "size=$1"
	export XDG_DATA_HOME=$SCRATCH/small/data
	as_user mkdir "$XDG_DATA_HOME" "$SCRATCH/small/project"
	cd "$SCRATCH/small/project" || return
}

fill() {
	refute as_user dd if=/dev/zero of=filler bs=4K status=none 2>/dev/null
}

guarded() {
	as_user belay run -- sh -ec "$1"
}

@test "a checkpoint loop costs its middle versions, and not the first, the last or other work" {
	local save
	small_home 40M
	for save in 'head -c 4M /dev/urandom >model' 'head -c 4M /dev/urandom >next; mv next model'; do
		user_shell 'echo text >thesis; head -c 4M /dev/urandom >model'
		cp model "$SCRATCH/first"
		guarded 'rm thesis'
		guarded "for n in \$(seq 14); do belay mark; cp model ~/previous; $save; done"
		as_user belay trash restore model --to ~/last
		cmp ~/last ~/previous
		as_user belay undo --run last --yes model
		cmp model "$SCRATCH/first"
		as_user belay trash restore thesis
		as_user belay trash empty --yes
		rm ~/last
	done
}

@test "a volume that is merely low costs no recent work, however large" {
	small_home 20M
	user_shell 'head -c 8M /dev/urandom >accident; head -c 11M /dev/zero >filler'
	guarded 'rm accident; echo 1 >note'
	as_user belay trash gc
	assert_equal "$(held)" accident
}

@test "the default min_free is scaled to a small volume" {
	small_home 20M
	user_shell 'head -c 1M /dev/urandom >a.pyc'
	guarded 'rm a.pyc'
	as_user belay trash gc
	assert_equal "$(held)" a.pyc
	user_shell 'head -c 17500K /dev/zero >filler'
	as_user belay trash gc
	assert_equal "$(held)" ""
}

@test "a program that is filling the volume gets the room of large work, and undo names that" {
	small_home 20M
	user_shell 'echo text >thesis; head -c 10M /dev/urandom >download'
	guarded 'rm thesis download'
	# It goes on when a write fails, so that the test does not depend on who is faster.
	guarded 'exec 3>out; until [ $(stat -c %s out) -gt 14000000 ]; do head -c 500K /dev/zero >&3 || sleep 0.05; done'
	assert_equal "$(held)" thesis
	run -1 as_user belay undo --since 1h --yes thesis download
	assert_matches "$output" 'download: it was evicted from the trash'
	assert_file thesis text
}

@test "only the largest files of a large tree go for a little room" {
	small_home 40M
	user_shell 'mkdir tree; echo text >tree/notes; head -c 6M /dev/urandom >tree/huge
		for n in $(seq 20); do head -c 1M /dev/urandom >tree/$n; done'
	guarded 'rm -r tree'
	fill
	guarded 'head -c 1M /dev/zero >new'
	run -1 as_user belay undo --since 1h --yes tree
	assert_matches "$output" 'tree/huge: it was evicted from the trash'
	assert_file tree/notes text
	assert_equal "$(find tree -type f | wc -l)" 21
}

@test "on a full volume, build output is really freed, at each door" {
	local door
	need busybox
	small_home 8M
	for door in $DOORS; do
		user_shell 'mkdir node_modules; for n in $(seq 30); do head -c 100K /dev/zero >node_modules/$n; done'
		fill
		remove_by "$door" node_modules
		user_shell 'head -c 2400K /dev/zero >new; rm new filler'
	done
}

@test "on a full volume, a removal is still kept and a restore works" {
	small_home 8M
	user_shell 'echo text | tee thesis >notes; seq 50000 >data'
	guarded 'rm thesis; echo oops >data'
	fill
	guarded 'rm notes'
	as_user belay trash restore thesis data notes
	assert_file thesis text
	assert_file notes text
	seq 50000 | cmp - data
}

@test "on a full volume, a version that is stored as changed blocks comes back" {
	small_home 12M
	user_shell 'head -c 4M /dev/urandom >db; cp db ~/first'
	guarded 'echo 1 | dd of=db conv=notrunc; cp db ~/second'
	guarded 'echo 2 | dd of=db bs=1 seek=3000000 conv=notrunc'
	fill
	as_user belay undo --yes db
	cmp db ~/second
	as_user belay undo --yes db
	cmp db ~/first
	rm filler
	as_user belay redo --yes
	cmp db ~/second
}

@test "a file that has filled the volume can be truncated" {
	small_home 8M
	guarded 'touch note'
	fill
	guarded ': >filler; head -c 3M /dev/zero >new'
}

@test "a refusal for lack of room advises nothing that destroys work" {
	small_home 8M
	user_shell 'seq 200000 >app.db'
	fill
	run -1 guarded 'echo 1 | dd of=app.db conv=notrunc'
	assert_contains "$output" 'No space left on device'
	assert_lacks "$output" 'trash empty'
	assert_lacks "$output" /bin/rm
	seq 200000 | cmp - app.db
}

@test "a program that writes at full speed never finds the volume full" {
	local writer
	need fallocate
	small_home 40M
	head -c 30M /dev/zero >~/source
	for writer in 'head -c 30M /dev/zero >new' 'dd if=/dev/zero of=new bs=30M count=1' \
		'dd if=/dev/zero of=new bs=4K count=7680' 'fallocate -l 30M new' 'fallocate -x -l 30M new' \
		'cp ~/source new' 'cat ~/source >>new' \
		'/usr/bin/python3 -Ic "import shutil, sys; shutil.copy(*sys.argv[1:])" ~/source new'; do
		user_shell 'head -c 25M /dev/zero >old'
		guarded "rm old; $writer"
		cmp new ~/source
		rm new
	done
}

@test "a write that needs no room evicts nothing" {
	small_home 40M
	user_shell 'head -c 12M /dev/urandom >accident; head -c 20M /dev/zero >data'
	guarded 'rm accident'
	as_user sh -c 'exec belay run -- dd if=/dev/zero bs=20M count=1 1<>data'
	assert_equal "$(held)" accident
}

@test "where only one version fits, the state before the run outlasts the run's own" {
	local save
	small_home 20M
	for save in 'head -c 7M /dev/urandom >model' 'dd if=/dev/urandom of=model bs=1M count=7'; do
		user_shell 'head -c 7M /dev/urandom >model'
		cp model "$SCRATCH/first"
		guarded "for n in 1 2 3 4; do belay mark; $save; done"
		as_user belay undo --run last --yes model
		cmp model "$SCRATCH/first"
		as_user belay trash empty --yes
	done
}

@test "on a full volume that has no store yet, work is refused and build output makes room" {
	small_home 8M
	user_shell 'echo text >thesis; mkdir node_modules; head -c 2M /dev/zero >node_modules/big'
	fill
	run -1 guarded 'rm thesis'
	assert_contains "$output" 'build output and caches can still be removed'
	guarded 'rm -r node_modules; rm thesis'
	as_user belay trash restore thesis
	assert_file thesis text
}

@test "belay's own copy is not taken for a program that is filling the volume" {
	small_home 100M
	user_shell 'head -c 47M /dev/urandom >db'
	cp db "$SCRATCH/first"
	# The watcher looks at least once a second.
	guarded 'touch note; sleep 0.2; echo 1 | dd of=db conv=notrunc; sleep 1'
	as_user belay undo --run last --yes db
	cmp db "$SCRATCH/first"
}

@test "changed blocks that fill the volume go without the state before their run" {
	small_home 30M
	user_shell 'head -c 11M /dev/urandom >db'
	cp db "$SCRATCH/first"
	guarded 'for n in $(seq 12); do
		belay mark
		dd if=/dev/urandom of=db bs=1M seek=$((n % 3)) count=1 conv=notrunc
	done'
	as_user belay undo --run last --yes db
	cmp db "$SCRATCH/first"
}
