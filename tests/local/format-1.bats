# SPDX-License-Identifier: MIT
# Every later release must open what belay 0.1.0 wrote. Never make format-1.tar.gz again.
#
# It holds a home with its store and desktop's trash, a second volume's store, and in expected/ what
# 0.1.0 listed. There is every kind of record and every flag. The last run wrecked project/wreck;
# earlier ones, in project/past, were undone, restored in part, deleted or handed to the desktop.
load ../lib/helpers
load ../lib/trash

# A journal's paths are absolute, so the scratch folder has the name that it had then.
setup() {
	# shellcheck disable=SC2317 # enter_scratch calls it.
	mktemp() { mkdir /tmp/format-1 && echo /tmp/format-1; }
	enter_scratch
	unset -f mktemp
	OTHER=/tmp/volume/1
	tar -xpzf "$TESTS/local/format-1.tar.gz" -C /tmp --xattrs --no-same-owner --warning=no-timestamp
}

# assert_listed NAME WORD...: the listing has each item of expected/NAME.json, with all its fields.
assert_listed() {
	belay "${@:2}" --all --json | python3 -IS -c '
import json, sys
now, then = json.load(sys.stdin), json.load(open(sys.argv[1]))
assert len(now) == len(then) > 0, now
for new, old in zip(now, then):
    assert old.items() <= new.items(), (new, old)' "$SCRATCH/expected/$1.json"
}

@test "it is listed as it was" {
	assert_equal "$(cut -f1 "$(store)"/journal/*/* | sort -u | xargs)" \
		"alter cancel create exchange exported gathered lost move operation overwrite purged remove summary taken undoing undone"
	assert_listed log log
	assert_listed list trash list
}

# Unpacking gave each file a new inode, so the other name of "twin" is now a file of its own.
@test "its last run is undone" {
	cd wreck
	belay undo --run last --yes
	assert_equal "$(snapshot . "$OTHER" | grep -v other-twin)" \
		"$(grep -v other-twin "$SCRATCH/expected/wreck")"
}

@test "what its earlier runs left is restored, and what they did not is refused" {
	cd past
	belay trash restore tree desktop single
	assert_equal "$(cat tree/stays tree/in/taken desktop/in/deep single | xargs)" "stays taken deep single"
	assert_equal "$(find "$XDG_DATA_HOME/Trash" -mindepth 2)" ""
	belay trash restore private/file --to astray
	belay trash restore fds://lab/notes.txt --to remote
	assert_equal "$(cat astray remote | xargs)" "astray remote"
	run -1 belay trash restore purged
	run -1 belay undo hplyzfstk5 --yes
	assert_contains "$output" NOT_KEPT
}

@test "it takes new steps beside its own, and both are undone" {
	cd wreck
	echo new >later
	belay run -- sh -c 'rm later; touch made'
	assert_file "$(store)/format" "belay-trash 2"
	belay undo --yes
	assert_file later new
	rm later
	belay undo --run "$(field 'j[0]["run"]' <"$SCRATCH/expected/log.json")" --yes
	assert_equal "$(snapshot . "$OTHER" | grep -v other-twin)" \
		"$(grep -v other-twin "$SCRATCH/expected/wreck")"
}

@test "an undo of its time is undone" {
	need getfattr
	cd past
	belay undo hplyzfps5g --yes
	assert_missing undone
	assert_exists left/r right/l
	assert_equal "$(getfattr -d folder | xargs)" "# file: folder user.new=2"
}
