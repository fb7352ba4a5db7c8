# SPDX-License-Identifier: MIT
# For the suites on the net undo.

guarded() {
	belay run -- sh -c "$1"
}

# there_and_back SCRIPT: undo, redo, undo and redo each give the right state.
there_and_back() {
	local before after
	before=$(snapshot --no-times .)
	belay run -- sh -ec "$1"
	after=$(snapshot --no-times .)
	for _ in 1 2; do
		belay undo --run last --yes
		assert_snapshot "$before" --no-times .
		belay redo --yes
		assert_snapshot "$after" --no-times .
	done
}

# With the files a and b, committed on main.
make_repository() {
	need git
	git config --global user.name t
	git config --global user.email t@example.invalid
	git init -q -b main .
	echo one | tee a b >/dev/null
	git add .
	git commit -qm first
}

git_state() {
	git for-each-ref && git ls-files -s && git stash list && git worktree list &&
		git status --porcelain && git fsck --no-dangling 2>&1
	find .git -name '*.lock' -o -name 'MERGE_*'
}
