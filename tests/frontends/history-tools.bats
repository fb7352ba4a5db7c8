# SPDX-License-Identifier: MIT
# history_status, history_diff and history_undo, through `belay call`.
# shellcheck disable=SC2016 # The guarded shell expands them.
load ../lib/helpers
load ../lib/trash

@test "an agent sees its loss, reads it, and takes back its newest step" {
	echo precious >notes.md
	belay run -- sh -ec 'echo good >kept; belay mark; rm notes.md; belay mark
		belay call history_status >"$SCRATCH/status"; belay call history_diff path=notes.md >"$SCRATCH/diff"
		belay call history_undo path=notes.md >"$SCRATCH/undo"'
	assert_equal "$(field 'j["lost"], j["changes"][0]["path"], j["changes"][0]["change"]' <"$SCRATCH/status")" \
		"(1, '$PWD/notes.md', 'removed')"
	assert_contains "$(field 'j["diff"]' <"$SCRATCH/diff")" $'\n-precious'
	assert_equal "$(field 'j["restored"]' <"$SCRATCH/undo")" 1
	assert_file notes.md precious
	assert_file kept good
}

@test "history_undo cannot reach another run, however it is named" {
	echo 1 >earlier
	belay run -- sh -c 'belay mark before; rm earlier'
	local argument
	for argument in whole_run=true "step=$(newest_op)" since=1h since=before path=earlier; do
		run belay run -- belay call history_undo "$argument"
		refute test "$status" = 0
		assert_missing earlier
	done
	run -77 belay call history_undo
	assert_missing earlier
}

@test "history_undo never forces, and a dry run changes nothing" {
	echo old | tee a b >/dev/null
	run belay run -- sh -c 'echo agent | tee a b >/dev/null; belay mark; step=$(belay log | sed -n 2p | cut -c 1-10)
		echo later >a; belay mark; belay call history_undo "step=$step" dry_run=true; cat b
		belay call history_undo "step=$step" force=true; belay call history_undo "step=$step"'
	assert_status 1
	assert_matches "$output" 'changed_later.*agent.*takes no argument force.*CONFLICT.*1 file brought back'
	assert_file a later
	assert_file b old
}

@test "history_diff shows no key, and nothing outside the project" {
	mkdir "$HOME/.ssh"
	echo s3cret | tee "$HOME/.ssh/id" "$HOME/diary" >/dev/null
	echo old >a
	belay run -- sh -c 'rm ~/.ssh/id ~/diary a'
	run -0 belay call history_diff
	assert_lacks "$output" s3cret
	assert_equal "$(field 'j["left_out"], "-old" in j["diff"]' <<<"$output")" '(2, True)'
	rm -r "$HOME/.local/share/belay"
	echo s3cret >"$HOME/.ssh/id"
	cd "$HOME"
	belay run -- rm .ssh/id
	assert_equal "$(belay call history_diff | field 'j["diff"], j["left_out"]')" "('', 1)"
}
