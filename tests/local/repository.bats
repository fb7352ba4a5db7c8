# SPDX-License-Identifier: MIT
# A repository goes back by what its files mean: it stays sound, and `git gc` is nobody's work.
# shellcheck disable=SC2016,SC2154 # The guarded shell expands them; run sets output.
load ../lib/helpers
load ../lib/trash
load ../lib/history

# assert_stays TEXT [WORD...]: the undo fails with that reason, and leaves .git as it is.
assert_stays() {
	local before
	before=$(snapshot .git)
	run -1 belay undo --run last --yes "${@:2}"
	assert_contains "$output" "$1"
	assert_snapshot "$before" .git
}

# With the branches old/loose and packed, each one commit ahead, and the annotated tag v0.
make_branches() {
	make_repository
	git branch packed "$(git commit-tree -p main -m packed 'main^{tree}')"
	git tag -a -m v0 v0
	git pack-refs --all
	git branch old/loose "$(git commit-tree -p main -m loose 'main^{tree}')"
}

start_again() {
	cd "$(mktemp -d "$HOME/project.XXXXXX")" || return
}

@test "a branch that has been checked out since is neither removed nor moved" {
	local agent user
	for agent in 'git branch idea' 'git branch -f idea old/loose'; do
		for user in 'git worktree add -q "$PWD.tree" idea' 'git switch -q idea'; do
			start_again
			make_branches
			[[ $agent != *-f* ]] || git branch idea
			guarded "$agent"
			sleep 0.02
			sh -c "$user"
			assert_stays "has been checked out since"
		done
	done
}

@test "a later worktree on another branch is no conflict" {
	make_branches
	guarded 'git branch idea'
	git worktree add -q ../tree packed
	belay undo --yes
	refute git rev-parse -q --verify idea
}

@test "HEAD does not go back to a branch that has been deleted or moved" {
	local user
	for user in 'git branch -D main' 'git branch -f main packed'; do
		start_again
		make_branches
		guarded 'git switch -q old/loose'
		sh -c "$user"
		assert_stays "HEAD would go back to"
	done
}

@test "what git has pruned is said not to come back, and does not, even by force" {
	local agent
	for agent in 'git branch -D old/loose' 'git branch -D packed' 'git stash drop stash@{1}' \
		'git reset -q --hard'; do
		start_again
		make_branches
		echo 1 >a && git stash -q
		echo 2 >a && git stash -q
		echo staged >b && git add b
		guarded "$agent"
		sleep 0.02
		git gc -q --prune=now
		assert_matches "$(belay status)" 'Cannot be undone.*pruned'
		assert_stays "pruned" --force
		git fsck
	done
}

@test "what a later step has pruned comes back with that step" {
	make_branches
	guarded 'git branch -D packed; belay mark; git gc -q --prune=now'
	belay undo --run last --yes
	assert_equal "$(git log -1 --format=%s packed)" packed
	git fsck
}

@test "a later git gc is no conflict, and undo and redo give the right refs" {
	local agent before after
	for agent in 'echo 2 >a; git commit -qam 2; git branch new/one; git tag -a -m v1 v1' \
		'git branch -f old/loose main; git branch -f packed main' \
		'git branch -D packed old/loose; git tag -d v0' 'git branch -m packed renamed' \
		'echo 2 >a; git stash -q'; do
		start_again
		make_branches
		before=$(git_state)
		guarded "$agent"
		after=$(git_state)
		git gc -q
		for _ in 1 2; do
			belay undo --run last --yes
			assert_equal "$agent: $(git_state)" "$agent: $before"
			belay redo --yes
			assert_equal "$agent: $(git_state)" "$agent: $after"
		done
	done
}

@test "step after step goes back past a gc that has expired old lines of the reflogs" {
	GIT_COMMITTER_DATE='2020-01-01T00:00:00' make_branches
	guarded 'git commit -q --allow-empty -m 2'
	guarded 'git commit -q --allow-empty -m 3'
	git gc -q
	assert_contains "$(belay undo --run last --yes)" "main goes back 1 commit"
	assert_equal "$(git reflog --format=%s main)" 2
	belay undo --since 1h --yes
	assert_equal "$(git log --format=%s)" first
}

@test "later work that gc has packed is still a conflict" {
	local agent
	for agent in 'git tag idea' 'git tag -d gone'; do
		start_again
		make_branches
		git tag gone
		guarded "$agent"
		git tag -f idea packed
		git tag -f gone packed
		git gc -q
		assert_stays "changed afterwards"
	done
}

@test "a ref whose earlier value gc has hidden is a conflict, not a guess" {
	make_branches
	guarded 'git tag -f v0 packed'
	git gc -q
	assert_stays "changed afterwards"
}

@test "the plan names packed refs, and a merged branch that was tidied away is not lost" {
	make_branches
	git branch merged
	guarded 'git branch -d merged'
	assert_matches "$(belay status)" 'Changed.*branch merged comes back.*Nothing is lost'
	guarded 'git tag -d v0; git gc -q'
	assert_matches "$(belay status)" 'Lost.*\(on undo, tag v0 comes back\)'
	assert_contains "$(belay undo --yes --json)" "tag v0 comes back"
}

@test "a staged version that is dropped is lost work" {
	local agent
	for agent in 'git add a' 'git commit -qam agent' 'git reset -q'; do
		start_again
		make_repository
		echo staged >a && git add a
		echo later >a
		guarded "$agent"
		assert_matches "$(belay status)" 'Lost.*the staged version of a comes back'
		assert_contains "$(belay log)" "${agent:0:7}"
		assert_lacks "$(belay log --all)" '[routine]'
		belay undo --yes
		assert_equal "$(git show :a)" staged
	done
}

@test "the log lists only the git add that has dropped one" {
	make_repository
	guarded 'echo 1 >a; echo 1 >b; belay mark; git add a; belay mark; git status; belay mark; git add b
		belay mark; git commit -qm one; belay mark; echo 2 >a; git add a'
	guarded 'echo 3 >a'
	assert_lacks "$(belay log)" "changed git's records"
	guarded 'git add a'
	assert_equal "$(belay log | grep -c "changed git's records")" 1
	assert_contains "$(belay log --limit 1)" 'git add a'
}

@test "so it is before the first commit, and in a linked worktree" {
	make_repository
	git worktree add -q ../tree
	git init -q ../new
	local place
	for place in ../tree ../new; do
		cd "$place"
		echo staged >c && git add c
		echo later >c
		guarded 'git add c'
		assert_matches "$(belay status)" 'Lost.*the staged version of c'
	done
}

@test "a staged version that is committed, stashed or still on disk is not lost" {
	local agent
	for agent in 'git commit -qm agent' 'git stash -q' 'git reset -q' 'git add b'; do
		start_again
		make_repository
		echo staged >a && git add a
		echo other >b
		guarded "$agent"
		assert_equal "$agent: $(belay status --json | field 'j["lost"]')" "$agent: 0"
	done
}

@test "a popped stash and a rebase lose nothing, and a history that is wiped out is lost" {
	make_repository
	echo unsaved >a
	git stash -q
	guarded 'git stash pop -q'
	assert_contains "$(belay status)" "Nothing is lost"
	guarded 'git stash -q; belay mark; git stash pop -q'
	assert_lacks "$(belay status)" Lost
	git commit -qam mine
	git branch base "$(git commit-tree -p main~ -m base 'main~^{tree}')"
	guarded 'git rebase -q base'
	assert_contains "$(belay status)" "Nothing is lost"
	guarded 'git checkout -q --orphan new; git commit -qm fresh; git branch -M main
		git reflog expire --expire=now --all; git gc -q --prune=now'
	assert_matches "$(belay status)" 'Lost.*main gets back its earlier history'
	belay undo --yes
	assert_equal "$(git log --format=%s | xargs)" "mine base first"
}

@test "git gc is routine, unless it is told to prune what is new" {
	make_repository
	touch -d 2020-01-01 ".git/objects/$(echo old | git hash-object -w --stdin | sed 's|..|&/|')"
	guarded 'rm a'
	guarded 'git gc -q'
	assert_lacks "$(belay log)" gc
	belay undo --yes
	assert_file a one
	echo new | git hash-object -w --stdin
	guarded 'git gc -q --prune=now'
	assert_contains "$(belay log)" gc
}

@test "a linked worktree's commit goes back past a gc" {
	make_repository
	git worktree add -q ../tree
	cd ../tree
	guarded 'echo 2 >a; git commit -qam 2'
	git gc -q
	belay undo --yes
	assert_equal "$(git log --format=%s; git status --porcelain)" first
}

@test "a branch or a stash that the user has taken away again is no conflict" {
	make_branches
	echo unsaved >a
	guarded 'git branch new/idea; git stash -q; git branch -D old/loose'
	git branch -D new/idea
	git stash pop -q
	belay undo --yes
	assert_equal "$(git log -1 --format=%s old/loose)" loose
}

@test "git status after chmod -R is no conflict" {
	make_repository
	local before
	before=$(stat -c %a .git/config)
	guarded 'chmod -R 777 .'
	git status
	assert_contains "$(belay undo --yes)" ".git: the metadata of its files goes back"
	assert_equal "$(stat -c %a .git/config)" "$before"
}

@test "a gc between two steps is no conflict, and does not hide a commit between them" {
	make_repository
	local first
	for first in 'git gc -q' 'git commit -q --allow-empty -m mine; git gc -q'; do
		belay mark start
		guarded 'git commit -q --allow-empty -m 1'
		sh -c "$first"
		guarded 'git commit -q --allow-empty -m 2'
		git gc -q
		run belay undo --since start --yes
	done
	assert_equal "$status $(git log --format=%s | xargs)" "1 2 mine 1 first"
}

@test "an undo past a gc that is killed at any rename is finished by the next" {
	need strace
	local before n
	for n in 1 2 3 4 5 6 7 8; do
		start_again
		GIT_COMMITTER_DATE='2020-01-01T00:00:00' make_branches
		before=$(git_state)
		guarded 'echo 2 >a; git commit -qam 2; git branch new; git branch -qD packed'
		git gc -q
		strace -o /dev/null -e trace=renameat2 -e "inject=renameat2:signal=KILL:when=$n" \
			belay undo --run last --yes || true
		belay undo --run last --yes
		assert_equal "$n: $(git_state)" "$n: $before"
	done
}

@test "a forced undo keeps the refs that a later gc has packed" {
	make_branches
	guarded 'git branch -D packed'
	git tag -d v0
	git branch mine
	git gc -q
	assert_stays "changed afterwards"
	belay undo --force --yes
	git rev-parse packed old/loose mine
	git fsck
}
