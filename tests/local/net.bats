# SPDX-License-Identifier: MIT
# Undo gives back the state before a span, and redo the state after it.
# shellcheck disable=SC2016 # The guarded shell expands them.
load ../lib/helpers
load ../lib/trash
load ../lib/history

@test "what was made goes, and what was made and removed stays gone" {
	echo old >file
	there_and_back 'mkdir -p new/in; echo x >new/in/file; ln -s file link; ln file hard; mkfifo pipe
		echo draft >draft; belay mark; rm draft; mkdir lock; rmdir lock'
}

@test "a file that was made and removed in two steps can still be restored after their undo" {
	guarded 'echo draft >draft; touch stays; belay mark; rm draft'
	belay undo --run last --yes
	assert_missing draft stays
	belay trash restore draft
	assert_file draft draft
}

@test "appends are cut off, also from a file that was then rewritten, moved or removed" {
	echo old | tee a b c d >/dev/null
	there_and_back 'for f in a b c d; do echo more >>$f; done; echo new >b; mv c moved; rm d'
}

@test "modes, times and attributes come back" {
	need setfattr
	mkdir dir
	echo old | tee a b dir/c >/dev/null
	setfattr -n user.old -v 1 b
	touch -d 2020-01-01 a
	there_and_back 'chmod -R 700 dir; setfattr -n user.new -v 2 a b dir; setfattr -x user.old b; touch a'
	belay undo --run last --yes
	assert_equal "$(date -r a +%F)" 2020-01-01
}

@test "a pipe comes back" {
	mkfifo -m 640 pipe
	there_and_back 'rm pipe'
}

@test "old files are brought out of new directories, wherever those went" {
	mkdir src
	echo old | tee a b src/c >/dev/null
	there_and_back 'mkdir -p x/y; mv a src x/y; echo new >x/y/src/c; touch x/made; mv x z
		mkdir gone; mv b gone; touch gone/made; rm -r gone'
}

# Nor is one whose directory is moved just as it is settled.
@test "a redo is no later change to a file that could not be hashed, but an edit after it is" {
	mkdir d
	echo old >d/file
	chmod 200 d/file
	guarded 'echo new >d/file; sleep 0.2; mv d e'
	belay undo --run last --yes
	belay redo --yes
	belay undo --run last --yes
	belay redo --yes
	sleep 0.05
	echo own >e/file
	run belay undo --run last --yes
	assert_status 1
	chmod 600 e/file
	assert_file e/file own
}

@test "two files that changed places go back" {
	echo 1 >a
	echo 2 >b
	echo 3 >c
	there_and_back 'mv a tmp; mv b a; mv tmp b; echo new >d; fileops exchange c d; rm d'
}

@test "a tree that was removed and made again is the old one" {
	mkdir -p src/in
	echo old | tee src/a src/in/b >/dev/null
	there_and_back 'echo edit >src/a; touch src/made; rm -r src; mkdir -p src/in; echo new >src/a'
}

@test "a write through a new link is taken back" {
	echo old >file
	there_and_back 'ln file link; echo new >link; rm link'
}

@test "a hard link that a save split is joined again" {
	mkdir other
	echo old >file
	ln file other/name
	guarded 'sed -i s/old/new/ file'
	belay undo --yes
	assert_file file old
	[[ ./file -ef other/name ]] || fail "they are two files"
}

@test "a reverted source gets the current time, and a missing file and build output their old one" {
	echo old | tee edited.c saved.c removed.c built.pyc >/dev/null
	touch -d 2020-01-01 ./*
	guarded 'echo new | tee edited.c built.pyc; sed -i s/old/new/ saved.c; rm removed.c'
	belay undo --yes
	assert_equal "$(find . -type f -newermt 2021-01-01 | sort | xargs)" "./edited.c ./saved.c"
}

@test "steps are undone one at a time, through saves, a move of their directory, and a redo" {
	mkdir src
	echo 0 >src/file
	guarded 'sed -i s/0/1/ src/file; belay mark; mv src lib; belay mark; echo 2 >lib/file; belay mark
		sed -i s/2/3/ lib/file'
	belay undo --run last --yes
	assert_file src/file 0
	belay redo --yes
	local expected
	for expected in 'lib/file:2' 'lib/file:1' 'src/file:1' 'src/file:0'; do
		belay undo --yes
		assert_equal "$(grep -r . -- *)" "$expected"
	done
	assert_contains "$(belay undo --yes)" "Nothing to undo"
}

@test "a step stands again after a redo, and the redo can be undone by its id" {
	mkdir tree
	echo old >tree/file
	guarded 'rm -r tree'
	belay undo --yes
	assert_contains "$(belay log)" undone
	local redo
	redo=$(belay redo --yes --json | field 'j["id"]')
	assert_equal "$(belay log --json | field 'j[-1]["undoable"], j[-1]["undone_by"]')" "(True, None)"
	belay undo "$redo" --yes
	assert_file tree/file old
}

@test "a path takes only itself out of a removed tree, and the rest can follow" {
	mkdir -p src/in
	echo old | tee src/a src/in/b src/in/c >/dev/null
	local before
	before=$(snapshot --no-times .)
	guarded 'echo edit >src/in/b; rm -r src'
	belay undo --run last src/in/b --yes
	assert_equal "$(grep -r . src)" src/in/b:old
	belay undo --run last --yes
	assert_snapshot "$before" --no-times .
}

@test "the plan counts the files of a directory that it takes out of a removed tree" {
	mkdir -p src/in
	echo old | tee src/a src/in/b src/in/c >/dev/null
	guarded 'rm -r src'
	assert_contains "$(belay undo src/in --dry-run)" "$PWD/src/in/  (2 files, 8 B)"
}

@test "a path in a moved directory is reverted where it lies" {
	mkdir src
	echo old | tee src/a src/b >/dev/null
	guarded 'echo new | tee src/a src/b; mv src lib'
	belay undo --run last lib/a --yes
	assert_equal "$(cat lib/a lib/b | xargs)" "old new"
}

@test "a bare undo takes the nearest project, and what another run did to it" {
	mkdir -p sub ../other
	touch near sub/below reached ../far ../other/{first,second}
	(cd sub && guarded 'rm below')
	(cd ../other && guarded 'rm first')
	belay undo --yes
	assert_exists sub/below
	guarded 'rm near'
	(cd .. && guarded 'rm far')
	(cd ../other && guarded 'rm ../project/reached' && guarded 'rm second')
	belay undo --yes
	assert_exists reached
	belay undo --yes
	assert_exists near
	assert_missing ../far ../other/{first,second}
}

@test "the order of steps does not depend on a process's clock" {
	need faketime
	echo 0 >file
	guarded 'faketime "+2 days" sh -c "echo 1 >file"; belay mark; faketime "-2 days" sh -c "echo 2 >file"'
	belay undo --yes
	assert_file file 1
	belay undo --yes
	assert_file file 0
}

@test "a git session goes back: a merge, a stash, a branch and a worktree" {
	make_repository
	git checkout -qb side
	echo side >a
	git commit -qam side
	git checkout -q main
	echo main >a
	git commit -qam main
	echo staged >b
	git add b
	local before
	before=$(git_state)
	guarded 'git stash -q; git merge side; echo both >a; git commit -qam merged; git branch -D side
		git worktree add -q -b other ../other; git gc -q'
	assert_contains "$(belay undo --run last --dry-run)" "main goes back 2 commits"
	belay undo --run last --yes
	assert_equal "$(git_state)" "$before"
	assert_missing ../other
}

@test "a bare undo passes over a commit, a build and a temporary, to a dropped branch" {
	make_repository
	git branch idea
	echo 'int main(void) { return 0; }' >m.c
	guarded 'git branch -D idea; belay mark; git commit -q --allow-empty -m good; belay mark
		cc -o m m.c; rm -r "$(mktemp -d)"; git status'
	belay undo --yes
	git rev-parse idea
	assert_equal "$(git log -1 --format=%s)" good
	assert_exists m
}

@test "an earlier version is found under the name that the file had, or has" {
	echo first >old
	echo edited >f.c
	guarded 'echo second >old; mv old new; mv f.c f.c~; echo saved >f.c; rm f.c~'
	assert_contains "$(belay trash list f.c)" "f.c~"
	belay trash restore f.c new
	assert_equal "$(cat f.c new | xargs)" "edited first"
}

@test "a database is restored with the rows in its log" {
	need sqlite3
	python3 -ISc 'import os, sqlite3
db = sqlite3.connect("db")
db.executescript("pragma journal_mode = wal; create table t(x); insert into t values (7)")
os._exit(0)'
	guarded 'rm db-wal; /bin/rm db db-shm'
	belay trash restore db --to copy
	belay trash restore db
	assert_equal "$(sqlite3 db 'select x from t') $(sqlite3 copy 'select x from t')" "7 7"
}

@test "the sources of a directory that another had replaced get the current time" {
	mkdir src new
	echo old | tee src/both.c src/only.c >/dev/null
	echo new >new/both.c
	touch -d 2020-01-01 ./*/*
	guarded 'mv src old; mv new src'
	belay undo --yes
	assert_equal "$(find . -type f -newermt 2021-01-01)" ./src/both.c
}

@test "a bare undo passes over a build directory, a library, a saved temporary and a cache" {
	need cc
	echo 'int f(void) { return 0; }' >f.c
	echo precious >notes
	guarded 'rm notes; belay mark; mkdir -p out/lib
		for _ in 1 2; do
			cc -c -MD -o out/f.o f.c; ar rcs out/f.a out/f.o; cc -shared -o out/lib/f.so f.c
			strip out/lib/f.so; belay mark
		done
		file=$(mktemp); echo 1 >"$file"; belay mark; sed -i s/1/2/ "$file"
		mkdir -p ~/.cache/tool; echo 1 >~/.cache/tool/index'
	belay undo --yes
	assert_file notes precious
	assert_exists out/lib/f.so
}

@test "a change of times is not shown as one of mode" {
	touch -d 2020-01-01 file
	guarded 'touch file'
	assert_contains "$(belay status)" "file  (its times)"
}

@test "a directory's mode comes back when it was named by dots" {
	need busybox
	mkdir -p a/b c
	ln -s . c/here
	there_and_back 'cd a; chmod -R 700 .; cd ..; chmod 750 c/here'
	there_and_back 'busybox chmod 711 a/b/.. c/./'
}

@test "a save that drops only the attributes is a change" {
	echo same >file
	setfattr -n user.note -v 1 file
	guarded 'cat file >new; mv new file'
	belay undo --yes
	assert_equal "$(getfattr --only-values -n user.note file)" 1
}

@test "status offers a dropped branch back without the commits that followed" {
	make_repository
	git branch idea
	guarded 'git commit -q --allow-empty -m early; belay mark; git branch -D idea; belay mark
		git commit -q --allow-empty -m late'
	$(belay status | grep -m 1 '^ *belay undo') --yes
	git rev-parse idea
	assert_equal "$(git log -1 --format=%s)" late
}

@test "with no turn known, undo says what to use instead" {
	touch file
	guarded 'rm file'
	assert_contains "$(belay undo --turn last --yes)" "--run last"
}

@test "what is done through a new hard link is a change to the older file" {
	local agent
	for agent in 'ln a b; belay mark; echo x >b' 'ln a b; ln b c; rm b; echo x >c; rm c' \
		'cp -al . ../copy; sed s/p/x/ a >../new; cat ../new >../copy/a'; do
		echo precious >a
		guarded "$agent"
		assert_matches "$(belay status)" 'Lost \(1\).*  a  '
		assert_contains "$(belay diff)" -precious
		belay undo --run last --yes a
		assert_file a precious
		rm -f b
	done
	guarded 'ln a b; echo x >b; rm b'
	echo mine >>a
	run -1 belay undo --yes
	there_and_back 'ln a b; mv a c; echo more >>b; chmod 600 b'
}

@test "going back to a mark reverses a later undo of an earlier step, once" {
	local order
	for order in 'belay undo --yes' 'belay undo --yes; guarded "echo 2 | tee a b"' \
		'guarded "echo 2 >b"; belay undo --yes a'; do
		echo 0 | tee a b >/dev/null
		guarded 'echo 1 >a'
		belay mark here
		eval "$order"
		for _ in 1 2; do
			belay undo --since here --yes
			assert_equal "$order: $(cat a b | xargs)" "$order: 1 0"
		done
	done
}

@test "the steps that it brings back stand again, and its last line reverses all of it" {
	echo 0 | tee a b c >/dev/null
	guarded 'belay mark start; echo 1 >a; belay mark; echo 1 >b'
	belay mark here
	belay undo --yes
	belay undo --yes
	guarded 'echo 2 >c'
	local id
	for id in $(belay undo --since here --yes | tail -n 1 | grep -o '[0-9a-z]\{10\}'); do
		belay undo --yes "$id"
	done
	assert_equal "$(cat a b c | xargs)" "0 0 2"
	belay undo --since here --yes
	assert_equal "$(cat a b c | xargs)" "1 1 0"
	belay undo --since start --yes
	assert_equal "$(cat a b c | xargs)" "0 0 0"
}

@test "and a later redo of what was undone at the mark" {
	echo 0 >a
	guarded 'echo 1 >a'
	belay undo --yes
	belay mark here
	belay redo --yes
	for _ in 1 2; do
		belay undo --since here --yes
		assert_file a 0
	done
}

@test "an undo that reached across the mark is named, with the way back" {
	echo 0 >a
	guarded 'echo 1 >a; belay mark here; echo 2 >a'
	belay undo --run last --yes
	run -1 belay undo --since here --yes
	$(grep -o 'belay undo [0-9a-z]\{10\}' <<<"$output" | tail -n 1) --yes
	belay undo --since here --yes
	assert_file a 1
}

@test "an age does not redo an accident that lies before it" {
	echo 0 >a
	guarded 'echo 1 >a'
	sleep 1
	local moment=$EPOCHSECONDS
	belay undo --yes
	belay undo --since "@$moment" --yes
	assert_file a 0
}

@test "a symbolic link names its target, unless it is what has changed" {
	mkdir real
	echo old | tee target real/file >/dev/null
	ln -s target link
	ln -s real folder
	guarded 'echo new | tee link folder/file'
	assert_contains "$(belay status link)" target
	assert_contains "$(belay log link)" tee
	assert_contains "$(belay trash list link)" target
	belay trash restore link --to copy
	belay undo --yes link folder
	assert_equal "$(cat copy link folder/file | xargs)" "old old old"
	guarded 'mkdir v2; echo new >v2/file; ln -sfn v2 folder'
	belay undo --yes folder
	assert_equal "$(cat folder/file v2/file | xargs)" "old new"
}

@test "the last line counts the net change, not the files that were shuffled" {
	make_repository
	echo one >c
	guarded 'sed -i s/o/0/ a; echo 2 >>b; echo 3 >b; mv c c~; echo 4 >c; rm c~; touch new
		git commit -qam agent'
	assert_contains "$(belay undo --yes)" "Done: restored 3 files, trashed 1 file, reverted git's records."
	assert_contains "$(belay redo --yes)" "Done: restored 4 files, reverted git's records."
}

@test "two directories that were swapped go back and forth" {
	mkdir a b
	echo 1 >a/file
	echo 2 >b/file
	guarded 'mv a t; mv b a; mv t b'
	assert_contains "$(belay undo --yes)" "Done: moved back 2 items."
	there_and_back 'mv a t; mv b a; mv t b'
}

@test "an entry that its undo did not need has a state too" {
	echo 0 >a
	guarded 'echo 1 >a; echo 2 >a; touch new'
	local op
	op=$(newest_op)
	belay undo --yes
	assert_contains "$(belay show "$op")" '[undone]'
	assert_equal "$(belay show "$op" --json | field '{e.get("state") for e in j["entries"]}')" "{'undone'}"
}

@test "a file that came out of a tree, and went again by redo, comes back with the tree" {
	mkdir src
	echo old | tee src/a src/b >/dev/null
	guarded 'rm -r src'
	belay undo --yes src/a
	assert_contains "$(belay log)" '[partly undone]'
	belay redo --yes
	belay undo --run last --yes
	assert_equal "$(cat src/a src/b | xargs)" "old old"
}

@test "work that goes on after an undo or a redo can be undone with all the rest" {
	make_repository
	local repair before
	before=$(git_state && cat a)
	for repair in 'belay undo --yes' 'belay undo --yes; belay redo --yes'; do
		guarded 'belay mark start; echo 1 >a; git commit -qam 1'
		guarded 'echo 2 >a; git commit -qam 2'
		sh -c "$repair"
		guarded 'echo 3 >>a; git commit -qam 3'
		belay undo --since start --yes
		assert_equal "$(git_state && cat a)" "$before"
	done
}
