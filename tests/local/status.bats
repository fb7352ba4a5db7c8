# SPDX-License-Identifier: MIT
# belay status, spans, the plan as undo prints it, redo, and the line that ends a run.
# shellcheck disable=SC2016 # The guarded shell expands them.
load ../lib/helpers
load ../lib/trash
load ../lib/history

# a.txt and b.txt are committed, and git has never seen notes.md.
repository() {
	git init -q .
	echo one | tee a.txt b.txt >/dev/null
	git add .
	git -c user.name=me -c user.email=me@example.com commit -qm first
	echo precious >notes.md
}

# Runs every command that status offers for a loss.
follow_remedies() {
	local remedies
	remedies=$(belay status | sed -n 's/^      \(belay .*\)/\1 --yes/p')
	[[ -n $remedies ]] || fail 'status offers nothing' || return
	bash -ec "$remedies"
}

@test "a run of many short journals and a long one is read whole" {
	mkdir short long
	touch short/{1..600} long/{1..300}
	belay run -- sh -c '/bin/rm long/*; find short -type f -exec /bin/rm {} ";"'
	assert_equal "$(belay diff --stat | tail -n 1)" ' 900 files changed, 0 insertions(+), 0 deletions(-)'
}

@test "with no history, status says so and makes no trash" {
	run -0 belay status
	assert_contains "$output" "Nothing has been changed"
	assert_equal "$(belay status --json | field 'j["changes"]')" "[]"
	assert_missing "$XDG_DATA_HOME/belay"
}

@test "lost work comes first, and what git has is not called lost" {
	repository
	belay run -- sh -c 'echo two >a.txt; echo new >new.txt; rm b.txt notes.md; mkdir node_modules; touch node_modules/x'
	run -0 belay status
	assert_matches "$output" 'Lost \(1\).*notes\.md.*Removed \(1\).*b\.txt.*Changed \(1\).*a\.txt.*Created \(1\).*new\.txt'
	assert_lacks "$output" '  node_modules'
	assert_contains "$(belay status --all)" '  node_modules'
	assert_equal "$(belay status --json | field 'j["lost"], [(c["path"][-8:], c["change"]) for c in j["changes"] if c["lost"]]')" \
		"(1, [('notes.md', 'removed')])"
}

@test "the command under each loss brings back that loss alone, whatever its name" {
	local name names=('two words' "it's" -dash frameworks $'new\nline\e[31m' $'latin\xe9' '$(touch ran)')
	for name in "${names[@]}"; do echo "of $name" >"./$name"; done
	belay run -- sh -c 'rm ./*; echo x >made'
	assert_lacks "$(belay status)" $'\e'
	follow_remedies
	for name in "${names[@]}"; do assert_file "./$name" "of $name"; done
	assert_file made x
	assert_missing ran
}

@test "a loss whose path has changed since comes back beside it" {
	echo first >draft
	belay run -- sh -c 'echo second >draft'
	echo mine >draft
	follow_remedies
	assert_file draft mine
	assert_file draft.restored first
}

@test "a directory that the run made and then removed is lost work" {
	belay run -- sh -c 'mkdir src; echo hours >src/main.c; belay mark; rm -r src; belay mark; touch later'
	assert_matches "$(belay status)" 'Lost \(1\): made in this run.*  src/'
	follow_remedies
	assert_file src/main.c hours
}

@test "so is uncommitted work of its own that git threw away, and the run's last line says so" {
	repository
	git add notes.md
	git -c user.name=me -c user.email=me@example.com commit -qm notes
	local accident
	for accident in 'git reset -q --hard' 'git checkout -q .' 'git restore a.txt'; do
		run -0 on_terminal "belay run -- sh -c 'echo hours >>a.txt; belay mark; $accident'" </dev/null
		assert_contains "$output" '`belay status`'
		assert_matches "$(belay status)" 'Lost \(1\): made in this run.*  a\.txt'
		assert_equal "$(belay status --json | field '[c["path"] for c in j["discarded"]]')" "['$PWD/a.txt']"
		assert_equal "$(belay call history_status | field 'len(j["discarded"])')" 1
		follow_remedies
		assert_file a.txt $'one\nhours'
		git checkout -q .
	done
}

@test "a branch and a stash of its own that it dropped come back" {
	repository
	git config user.name me
	git config user.email me@example.com
	belay run -- sh -c 'git checkout -qb side; echo hours >a.txt; git commit -qam hours; git checkout -q -
		belay mark; git branch -qD side'
	follow_remedies
	assert_equal "$(git show side:a.txt)" hours
	belay run -- sh -c 'echo more >b.txt; git stash -q; belay mark; git stash drop -q'
	follow_remedies
	assert_equal "$(git show stash:b.txt)" more
}

@test "editing its own work is no loss, and a removed temporary is counted but not named" {
	run -0 on_terminal "belay run -- sh -c 'echo 1 | tee draft scrap; belay mark; echo 2 >draft; belay mark; rm scrap'" </dev/null
	assert_lacks "$output" '`belay status`'
	run -0 belay status
	assert_matches "$output" 'removed again \(1\):.  1 file \(2 B\)'
	assert_lacks "$output" Lost
	assert_lacks "$output" 'Nothing is lost'
	assert_lacks "$output" '  scrap'
}

@test "a file that was not kept is named, and no command is offered for it" {
	mkdir -p "$XDG_CONFIG_HOME/belay"
	printf '[trash]\nmax_copy = 1K\n' >"$XDG_CONFIG_HOME/belay/belay.ini"
	cd "$OTHER"
	seq 10000 >large
	belay run -- sh -c 'echo y 1<>large'
	run -0 belay status
	assert_matches "$output" 'Cannot be undone \(1\).*large'
	assert_lacks "$output" '      belay'
	assert_lacks "$output" 'Nothing is lost'
}

@test "a long list is cut and says so, but a dry run's never is" {
	seq 150 | xargs -I{} sh -c 'echo {} >file{}'
	belay run -- sh -c 'rm file*'
	assert_contains "$(belay status)" 'and 50 more'
	assert_equal "$(belay status --limit 0 | grep -c '^      belay undo')" 150
	assert_equal "$(belay undo --dry-run | grep -c 'put back')" 150
	assert_contains "$(belay undo --yes)" 'and 130 more; --dry-run'
}

@test "a name of ten letters is a path, and so is any after --" {
	echo 1 | tee frameworks Dockerfile other >/dev/null
	belay run -- rm frameworks Dockerfile other
	belay undo --yes frameworks Dockerfile
	assert_exists frameworks Dockerfile
	assert_missing other
	run -1 belay undo --yes -- "$(newest_op)"
	assert_contains "$output" 'NOT_FOUND'
}

@test "a span that makes no sense is refused, and nothing is undone" {
	echo 1 >file
	belay run -- rm file
	run -2 belay undo --yes ''
	run -2 belay undo --yes --run last --since 1h
	run -2 belay undo --yes --since no-such-mark
	assert_contains "$output" '14:30'
	run -2 belay status --turn soon
	run -1 belay undo --yes fiel
	assert_contains "$output" 'no step has touched it'
	assert_missing file
}

@test "a conflict is in the plan, in the JSON and in the status, and undo does not say Done" {
	repository
	belay run -- sh -c 'echo agent >a.txt; rm notes.md'
	echo mine >>a.txt
	assert_equal "$(belay undo --dry-run --json | field 'j["failed"], [[c["path"][-5:] for c in j[k]] for k in ("conflicts", "plan")]')" \
		"(1, [['a.txt'], ['es.md']])"
	run -1 belay undo --yes
	assert_matches "$output" 'Left alone.*a\.txt.*Undo will:.*notes\.md.*CONFLICT.*Partly done.*--force'
	assert_lacks "$output" 'Done:'
	assert_file a.txt $'agent\nmine'
	run -0 belay undo --yes --force
	assert_file a.txt one
	belay redo --yes
	assert_file a.txt $'agent\nmine'
}

@test "a script finds every documented field in the JSON of log and undo" {
	echo 1 >file
	belay run -- rm file
	local operation='set("id run time command cwd pid path removed overwritten restored not_kept folders moved size scratch undo undoable undone_by".split())'
	local entry='set("id op time path files size scratch action state type sandbox".split())'
	assert_equal "$(belay log --json | field "$operation - set(j[0])")" 'set()'
	belay undo --yes --json "$(newest_op)" >../outcome
	assert_equal "$(field "$operation - set(j['operations'][0]), $entry - set(j['plan'][0])" <../outcome)" '(set(), set())'
	assert_equal "$(field 'bool(j["id"]), j["restored"], j["moved"], j["trashed"], j["failed"], j["plan"][0]["action"]' <../outcome)" \
		"(True, 1, 0, 0, 0, 'removed')"
}

@test "with no undo behind it, redo does nothing" {
	echo 1 >file
	belay run -- rm file
	run -0 belay redo --yes
	assert_contains "$output" 'Nothing to redo'
	assert_missing file
}

@test "on a terminal, only a run that lost work ends with a line, and keeps its status" {
	repository
	run -0 on_terminal "belay run -- sh -c 'rm a.txt; touch new'" </dev/null
	assert_equal "$output" ''
	run -3 on_terminal "belay run -- belay run -- sh -c 'rm notes.md; exit 3'" </dev/null
	assert_equal "${#lines[@]}" 1
	assert_contains "$output" '`belay status`'
	belay undo --yes
	run -0 belay run -- rm notes.md
	assert_equal "$output" ''
}

@test "a removed hook, and a submodule's dropped branch, are lost work" {
	make_repository
	git clone -q . ../lib
	git -c protocol.file.allow=always submodule add -q "$PWD/../lib" lib
	git -C lib branch idea
	echo mine >.git/hooks/pre-push
	guarded 'rm .git/hooks/pre-push'
	assert_contains "$(belay status | grep -A1 ^Lost)" "hooks/pre-push comes back"
	guarded 'git -C lib branch -D idea'
	assert_contains "$(belay status | grep -A1 ^Lost)" "lib's branch idea comes back"
}

@test "a directory that held only build output is routine, made or removed" {
	touch Cargo.toml
	guarded 'mkdir target1; echo 1 >target1/CACHEDIR.TAG; mv target1 target
		mkdir target/debug; echo 1 >target/debug/app'
	assert_contains "$(belay status)" "No work that was there before has changed"
	guarded 'find target -delete'
	assert_contains "$(belay status)" "No work that was there before has changed"
	belay undo --run last --yes
	echo mine >target/notes
	guarded 'find target -delete'
	assert_matches "$(belay status)" 'Lost.*target/'
}

# interrupted FIRST SECOND: the user adds a line to d/f while the run waits between the two.
interrupted() {
	cd "$(mktemp -d "$HOME/project/XXXXXX")" || return
	mkdir d
	echo base | tee d/f d/other >/dev/null
	repository
	mkfifo "$TMPDIR/go"
	rm -f "$TMPDIR/ready"
	belay run -- bash -ec "$1; mkdir $TMPDIR/ready; read -r _ <$TMPDIR/go; $2" 3>&- &
	until_true test -e "$TMPDIR/ready"
	sleep "${PAUSE:-0}"
	echo mine >>d/f
	echo >"$TMPDIR/go"
	wait $!
	rm -r "$TMPDIR/go" "$TMPDIR/ready"
}

assert_edit_is_offered_back() {
	local said
	said=$(belay status)
	assert_matches "$said" $'\nLost[^\n]*\n  d/f [^\n]*someone else changed it in between'
	assert_lacks "$said" 'Nothing is lost'
	bash -ec "$(sed -n 's/^      \(belay trash .*\)/\1/p' <<<"$said")"
	assert_equal "$(head -n 3 d/f.restored | xargs)" 'base agent mine'
	rm d/f.restored
}

@test "the user's edit between two steps is lost work if the second destroys it" {
	local second
	for second in 'echo 2 >d/f' 'echo 2 >>d/f; echo 3 >d/f' 'git checkout -q d/f' 'rm d/f' '/bin/rm -r d' 'rm -r d'; do
		echo "by: $second"
		interrupted 'echo agent >>d/f; belay mark' "belay mark; $second"
		mkdir -p d
		assert_edit_is_offered_back
		run -1 belay undo --run last --yes
		assert_contains "$output" "CONFLICT: $PWD/d/f"
		assert_file d/other base
		belay undo --run last --yes --force
		assert_file d/f base
	done
}

@test "so is one in the middle of a step" {
	PAUSE=1.5 interrupted 'echo agent >>d/f' 'echo 2 >d/f'
	assert_edit_is_offered_back
	run -1 belay undo --yes
	assert_file d/f 2
}

@test "the run's own write under another name is not taken for one" {
	mkdir d
	echo base >d/f
	belay run -- sh -ec 'echo 1 >>d/f; belay mark; ln d/f g; echo 2 >>g; belay mark; rm g; rm -r d'
	belay undo --run last --yes
	assert_file d/f base
}

@test "nor is an edit lost if it was committed first" {
	interrupted 'echo agent >>d/f; belay mark' \
		'belay mark; git -c user.name=me -c user.email=me@example.com commit -qam second; echo 2 >d/f'
	assert_contains "$(belay status)" 'Nothing is lost'
}

@test "changes that alternate between repositories list each one's objects once" {
	mkdir inner "$SCRATCH/bin"
	repository
	(cd inner && git init -q --object-format=sha256 . && repository)
	printf '#!/bin/sh\necho "$*" >>%s\nexec %s "$@"\n' "$SCRATCH/asked" "$(command -v git)" >"$SCRATCH/bin/git"
	chmod +x "$SCRATCH/bin/git"
	belay run -- sh -c 'for name in a.txt notes.md b.txt; do echo 2 >$name; echo 2 >inner/$name; done'
	run -0 env PATH="$SCRATCH/bin:$PATH" belay status
	assert_matches "$output" 'Lost \(2\).*notes.md.*notes.md.*Changed \(4\)'
	assert_equal "$(grep -c rev-list "$SCRATCH/asked")" 2
}
