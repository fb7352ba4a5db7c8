# SPDX-License-Identifier: MIT
# SIGKILL after each system call that changes a file, then the command again.
# shellcheck disable=SC2016 # The scripts are expanded where they run.
load ../lib/helpers

GUARD='belay run --preload-only --'
UNDO='belay undo --since 1h --yes'
TREE='mkdir -p t/sub; echo 1 >t/a; echo 2 >t/sub/b; ln -s a t/link; chmod 750 t/sub'

each_kill() {
	time_limit 180
	python3 -BIS "$TESTS/local/each_kill.py" "$@"
}

# keeping MAKE COMMAND [CHECK]
keeping() {
	each_kill "$1" '' "$GUARD \$KILL $2" "$UNDO; ${3:-}"
}

# undoing MAKE DAMAGE [CHECK]
undoing() {
	each_kill "$1" "$GUARD sh -ec '$2'" "\$KILL $UNDO" "$UNDO | grep 'Nothing to undo'; ${3:-}"
}

# restoring MAKE DAMAGE ARGUMENTS [FINISH]: a kill after the last change leaves nothing to find.
restoring() {
	each_kill "$1" "$GUARD sh -ec '$2'" \
		"\$KILL belay trash restore $3 || { status=\$?; [ -z \"\$KILL\" ] || exit \$status; }" \
		"${4:-}"
}

@test "keeping by a link" {
	keeping 'echo 1 >a' '/bin/rm -f a'
}

@test "keeping by a copy, of a file that its owner may not read" {
	REVERTED=a keeping 'echo 1 >a; setfattr -n user.note -v 1 a; chmod 200 a' 'fileops overwrite a new' \
		'chmod u+r a; grep -x 1 a; getfattr -n user.note a; chmod u-r a'
}

@test "keeping a tree that shares a file with the outside" {
	keeping "$TREE; ln t/a outside" 'rm -rf t'
}

@test "keeping what a rename replaces" {
	REVERTED=b keeping 'echo 1 >a; echo 2 >b' 'fileops rename a b'
}

@test "keeping in a directory whose move was cut short" {
	each_kill 'mkdir d; echo 1 >d/a' '' \
		"$GUARD sh -c '\$KILL fileops rename d e; status=\$?; /bin/rm -f d/a e/a; exit \$status'" "$UNDO"
}

@test "keeping under the supervisor" {
	REVERTED='b c' each_kill 'echo 1 >a; echo 2 >b; echo 3 >c' '' \
		'belay run -- $KILL fileops-static overwrite c new rename a b unlink c' "$UNDO"
}

@test "undo of a tree" {
	undoing "$TREE" 'rm -r t'
}

@test "undo of a tree that was removed piece by piece" {
	undoing "$TREE; setfattr -n user.note -v 1 t/sub; chmod 555 t/sub" \
		'chmod u+w t/sub; /bin/rm -r t'
}

@test "undo that merges into read-only folders" {
	each_kill "$TREE" "$GUARD rm -r t; mkdir -p t/sub; echo new >t/sub/b; chmod 500 t/sub t" \
		"\$KILL $UNDO --force" ''
}

@test "undo into a folder that has become read-only" {
	each_kill 'mkdir d; echo 1 >d/a; chmod 555 d' "chmod u+w d; $GUARD rm d/a; chmod u-w d" \
		"\$KILL $UNDO" ''
}

@test "undo in place, of a file with two names" {
	REVERTED='a b' undoing 'echo 1 >a; ln a b' 'echo longer >a; /bin/rm a' '[ a -ef b ]'
}

@test "undo of both names of a file" {
	undoing 'echo 1 >a; ln a b' '/bin/rm a b' '[ a -ef b ]'
}

@test "undo of moves" {
	REVERTED='a b' undoing 'echo 1 >a; echo 2 >b; mkdir d e' 'mv a b; echo new >a; mv d e/d; chmod 555 e/d e'
}

@test "undo of new files, saves, appends and temporaries" {
	REVERTED='a b c' undoing 'echo 1 >a; echo 2 >b; echo 3 >c' \
		'mkdir n; echo x >n/t; sed -i s/1/x/ a; echo y >>b; echo 4 >c; echo 5 >c; mv c n; rm n/t'
}

@test "undo of a move of a read-only folder" {
	each_kill 'mkdir d e; chmod 555 d e' "chmod 755 d e; $GUARD mv d e; chmod 555 e/d e" \
		"\$KILL $UNDO" ''
}

@test "undo of an exchange of read-only folders" {
	each_kill 'mkdir -p a/one e/b/two; chmod 555 a; chmod 500 e/b' \
		"chmod 755 a e/b; $GUARD fileops exchange a e/b; chmod 500 a; chmod 555 e/b" \
		"\$KILL $UNDO" ''
}

@test "undo from the home store to another volume" {
	cd "$OTHER"
	undoing 'touch .belay-trash-$(id -u); echo 1 >a; chmod 440 a; ln -s a link' 'rm -f a link'
}

@test "undo of an undo" {
	each_kill "$GUARD sh -ec 'mkdir t; echo old >t/a; rm -r t; echo new >t'" \
		"$UNDO | sed -n 's/.*To reverse this: //p' >\"\$TMPDIR/reverse\"" \
		'$KILL $(cat "$TMPDIR/reverse") --yes' ''
}

@test "the copy that a killed undo began is dropped by the undo of something newer" {
	local step parts=
	for step in {1..30}; do
		# A small copy has no name until it is whole.
		echo old >"file$step"
		$GUARD sh -c "head -c 300K /dev/urandom >file$step"
		# Once its time has settled, a file that the undo has yet to change counts as only opened.
		sleep 0.05
		killat "$step" belay undo --yes || (($? == 137))
		parts=$(find "$XDG_DATA_HOME" -path '*/blobs/*.part')
		[[ -z $parts ]] || break
	done
	assert_contains "$parts" .part
	touch newer
	$GUARD rm newer
	belay undo --yes
	assert_missing "$parts"
}

@test "restore of a file out of a tree, with its folders" {
	restoring 'mkdir -p t/sub; echo 1 >t/sub/b; chmod 710 t; chmod 700 t/sub' 'rm -r t' t/sub/b
}

@test "restore of a folder gives the newest version of each file" {
	each_kill 'mkdir d; echo 1 >d/a; echo newest >d/b' \
		"mv d/b newest; echo older >d/b
		$GUARD python3 -ISc 'import os; os.remove(\"d/a\"); os.rename(\"newest\", \"d/b\"); os.remove(\"d/b\")'" \
		'$KILL belay trash restore d' ''
}

@test "restore of a copy of a tree to another volume" {
	restoring 'mkdir -p t/sub; echo 1 >t/sub/b' 'rm -r t' 't --to "$OTHER"' 'cp -a "$OTHER/t" t'
}
