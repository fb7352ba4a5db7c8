# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # The inner shells expand them.
load ../lib/helpers

WORKERS=32

make_work() {
	mkdir -p w{1..32}/tree/sub
	for file in w{1..32}/{a,b,c,d,tree/e,tree/sub/f}; do
		echo "$file" >"$file"
	done
}

# Each worker uses all three doors, and none starts before the gate is opened.
start_workers() {
	exec {gate}>"$TMPDIR/gate"
	flock "$gate"
	belay run -- sh -c '
		for n in $(seq "$0"); do
			flock -s "$TMPDIR/gate" sh -ec "cd w$n; rm -r tree; echo new >a; mv b c
				fileops-static overwrite a newer unlink d" &
			workers="$workers $!"
		done
		touch "$TMPDIR/ready"
		for worker in $workers; do wait "$worker" || exit; done' "$WORKERS" 3>&- {gate}>&- &
	until [[ -e $TMPDIR/ready ]]; do sleep 0.05; done
}

@test "32 processes destroy at once, while another operation is undone" {
	local before earlier op gate
	mkdir "$HOME/earlier"
	(cd "$HOME/earlier" && seq 1000 | split -l 1 -a 3)
	earlier=$(snapshot "$HOME/earlier")
	belay run -- /bin/rm -r "$HOME/earlier"
	op=$(basename "$XDG_DATA_HOME"/belay/trash/journal/*/*)
	make_work
	before=$(snapshot --no-times .)

	start_workers
	flock -u "$gate"
	belay undo "$op" --yes
	wait $!
	assert_snapshot "$earlier" "$HOME/earlier"
	assert_equal "$(find . -type f | wc -l)" $((2 * WORKERS))
	belay undo --since 1h --yes
	assert_snapshot "$before" --no-times .
}

@test "32 processes race to make the stores" {
	local before gate
	cd "$OTHER"
	make_work
	before=$(snapshot --no-times .)
	start_workers
	flock -u "$gate"
	wait $!
	assert_equal "$(find . -name '.belay-trash-*')" "./.belay-trash-$UID"
	assert_missing w{1..32}/{tree,b,d}
	belay undo --run last --yes
	assert_snapshot "$before" --no-times .
}

@test "32 processes remove the same files" {
	local before
	make_work
	before=$(snapshot .)
	belay run -- sh -c 'files=$(echo w*/a w*/b)
		for n in $(seq "$0"); do /bin/rm -f $files & done; wait' "$WORKERS"
	assert_missing w{1..32}/{a,b}
	belay undo --run last --yes
	assert_snapshot "$before" .
}

@test "two undos of one operation at once" {
	local before first
	make_work
	before=$(snapshot .)
	belay run -- /bin/rm -r w*
	belay undo --run last --yes 3>&- &
	first=$!
	belay undo --run last --yes
	wait "$first"
	assert_snapshot "$before" .
}
