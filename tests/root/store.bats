# SPDX-License-Identifier: MIT
# The store of another volume: its orphans, and its held copies.
load ../lib/helpers
load ../lib/retention
load mounts

@test "blobs on another volume outlive their journal, unless they may be another trash's" {
	new_volume tmpfs "$SCRATCH/volume"
	as_user mkdir "$SCRATCH/volume/mine"
	chown 0:0 "$SCRATCH/volume"
	cd "$SCRATCH/volume/mine"
	user_shell 'echo precious | tee notes >other'
	remove_by shim notes
	rm "$(journal_of "$(last_op)")"
	as_user belay trash gc
	as_user belay trash restore ~/belay-recovered
	assert_equal "$(cat ~/belay-recovered/*/*)" precious
	XDG_DATA_HOME=$HOME/second remove_by shim other
	as_user belay trash gc
	XDG_DATA_HOME=$HOME/second undo_all
	assert_file other precious
}

# has_delta_of FILE DIRECTORY
has_delta_of() {
	[[ $(stat -c %y "$2"/*.delta 2>/dev/null) == "$(stat -c %y "$1")" ]]
}

is_empty() {
	[[ -z $(ls -A "$1") ]]
}

@test "blocks that were compared during a pause stand only for the file as it then was" {
	local step run held=$SCRATCH/volume/.belay-trash-$TEST_UID/held
	new_volume ext4 "$SCRATCH/volume" 64M
	cd "$SCRATCH/volume"
	user_shell 'head -c 4M /dev/urandom >big'
	# shellcheck disable=SC2016 # The inner shell expands its own variables.
	as_user belay run -- sh -ec 'for n in 0 1 2 3; do
		until [ -e go$n ]; do sleep 0.02; done
		belay mark
		cp -p big ~/v$n
		echo $n | dd of=big bs=1M seek=$n conv=notrunc status=none
		touch done$n
	done' 3>&- &
	run=$!
	for step in 0 1 2 3; do
		((step == 0)) || eventually has_delta_of big "$held"
		# Someone else's change, which leaves the size and the time as they were.
		[[ $step != 2 ]] || user_shell 'touch -r big time; echo x 1<>big; touch -r time big'
		touch "go$step"
		eventually test -e "done$step"
	done
	wait "$run"
	for step in 3 2; do
		as_user belay undo --yes --force big
		cmp big "$HOME/v$step"
	done
	eventually is_empty "$held"
}
