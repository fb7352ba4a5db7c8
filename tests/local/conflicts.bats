# SPDX-License-Identifier: MIT
# What changed after a span is left alone and named, and what only seems to have is not.
# shellcheck disable=SC2016,SC2154 # The guarded shell expands them; run sets output.
load ../lib/helpers
load ../lib/trash
load ../lib/history

# assert_conflict PATH [WORD...]: the undo of the last run fails, and names the path.
assert_conflict() {
	run -1 belay undo --run last --yes "${@:2}"
	assert_contains "$output" "CONFLICT: $PWD/$1"
	[[ $output != *Done* ]] || fail "it claims to be done: $output"
}

@test "a later change of any kind is left alone, and the rest comes back" {
	local agent user before
	for agent in 'echo agent >file' 'sed -i s/old/new/ file' 'echo more >>file' 'chmod 600 file'; do
		for user in 'echo mine >>file' 'echo mine >tmp; mv tmp file' 'rm file' 'chmod 640 file'; do
			rm -f file
			echo old | tee file other >/dev/null
			guarded "$agent; rm other"
			sh -c "$user"
			before=$(snapshot . | grep -v other || true)
			assert_conflict file
			assert_equal "$agent, $user: $(snapshot . | grep -v other)" "$agent, $user: $before"
			assert_file other old
		done
	done
}

@test "--force goes ahead, and the later work is in the trash" {
	echo old >file
	guarded 'echo agent >file; echo agent >made'
	echo mine | tee file made >/dev/null
	belay undo --force --yes
	assert_file file old
	assert_missing made
	belay redo --yes
	assert_equal "$(cat file made | xargs)" "mine mine"
}

@test "an edit by the user between two steps is not taken with the run" {
	echo old >file
	mkfifo ../go ../done
	guarded 'echo 1 >>file; belay mark; echo >../done; read -r _ <../go
		sed -i s/1/2/ file; sed -i s/2/3/ file' 3>&- &
	read -r _ <../done
	echo mine >>file
	echo >../go
	wait $!
	assert_conflict file
	assert_equal "$(xargs <file)" "old 3 mine"
}

@test "nor is one that the undo of a later step has brought back" {
	echo old >file
	guarded 'echo 1 >file'
	echo mine >file
	guarded 'echo 2 >file'
	belay undo --yes
	run -1 belay undo --yes
	assert_file file mine
}

@test "a later step is named as the reason" {
	echo old >file
	guarded 'echo 1 >file'
	local first
	first=$(newest_op)
	guarded 'echo 2 >file'
	run -1 belay undo "$first" --yes
	assert_contains "$output" "$(belay log --json | field 'j[0]["step"]')"
	assert_file file 2
}

@test "a new directory stays for the user's file, but not for build output" {
	guarded 'mkdir -p one/in two; touch one/a one/in/b two/c'
	mkdir two/__pycache__
	touch one/in/mine two/__pycache__/c.pyc
	assert_conflict one/in
	assert_contains "$output" 'only the changes inside it are undone'
	assert_equal "$(find . -mindepth 1 | sort | xargs)" "./one ./one/in ./one/in/mine"
}

@test "a moved directory stays where the user has worked in it" {
	mkdir src
	echo old >src/file
	guarded 'mv src lib'
	echo mine >lib/file
	assert_conflict src
	assert_file lib/file mine
	assert_lacks "$output" 'inside it'
}

@test "its other files are reverted where they are, and the reason says so" {
	mkdir src
	echo old | tee src/file src/other >/dev/null
	guarded 'echo agent >src/other; mv src lib'
	echo mine >lib/file
	assert_conflict src
	assert_contains "$output" 'only the changes inside it are undone'
	assert_equal "$(cat lib/file lib/other | xargs)" 'mine old'
}

@test "a removed tree comes back around a file that the user has made again" {
	mkdir -p src/in
	echo old | tee src/a src/in/b src/in/c >/dev/null
	guarded 'rm -r src'
	mkdir -p src/in
	echo mine >src/in/b
	assert_conflict src/in/b
	assert_equal "$(cat src/a src/in/b src/in/c | xargs)" "old mine old"
	belay undo --run last --force --yes
	assert_file src/in/b old
}

@test "a directory that was made anew is no conflict, and takes the old files in beside the user's" {
	local remover force
	for remover in rm /bin/rm; do
		for force in '' --force; do
			rm -rf src
			mkdir -p src/in
			echo old | tee src/a src/in/b >/dev/null
			guarded "$remover -r src; mkdir -p src/in; echo agent | tee src/a src/in/new"
			echo mine >src/in/mine
			run -0 belay undo --run last --yes $force
			assert_contains "$output" "$PWD/src/in/new"
			assert_equal "$(grep -r . src | sort | xargs)" 'src/a:old src/in/b:old src/in/mine:mine'
			assert_contains "$(belay undo --run last --force --yes 2>&1)" 'undone already'
			belay redo --yes
			assert_equal "$(grep -r . src | sort | xargs)" \
				'src/a:agent src/in/mine:mine src/in/new:agent'
		done
	done
}

@test "nor does a second undo take the old files away with it" {
	local first
	for first in 'belay undo --yes --keep-new' 'echo mine >src/new; ! belay undo --yes'; do
		rm -rf src
		mkdir src
		echo old >src/a
		guarded 'rm -r src; mkdir src; echo agent >src/new'
		sh -c "$first"
		belay undo --run last --force --yes
		assert_equal "$(grep -r . src)" src/a:old
	done
}

@test "there, only a name that the user has taken is one" {
	mkdir src
	echo old | tee src/a src/b >/dev/null
	guarded 'rm -r src; mkdir src; echo agent >src/new'
	echo mine >src/a
	assert_conflict src/a
	assert_equal "$(grep -c CONFLICT <<<"$output")" 1
	assert_equal "$(grep -r . src | sort | xargs)" 'src/a:mine src/b:old'
}

@test "a new directory that keeps the old one from its path keeps its own files too" {
	mkdir src
	echo old | tee src/a src/b >/dev/null
	guarded 'mv src lib; mkdir src; echo agent | tee src/a src/b'
	echo mine >src/b
	assert_conflict src
	assert_equal "$(grep -r . . | sort | xargs)" './lib/a:old ./lib/b:old ./src/a:agent ./src/b:mine'
}

@test "a removed tree keeps the files that a later step has made again, for an undo past both" {
	local path removal
	for path in '' src/a; do
		rm -rf src
		mkdir src
		echo old | tee src/a src/b >/dev/null
		touch -d yesterday src/a
		belay mark "start$path"
		guarded 'rm -r src'
		removal=$(newest_op)
		guarded 'mkdir src; echo old >src/a'
		belay undo "$removal" --yes $path
		belay undo --since "start$path" --yes
		assert_equal "$(grep -r . src | sort | xargs)" 'src/a:old src/b:old'
	done
}

@test "an undone write through a link that is gone is no one else's change" {
	local write
	for write in 'echo 2 >link' 'echo 2 >>link' 'chmod 600 link'; do
		echo old >file
		belay mark "$write"
		guarded 'echo 1 >>file'
		guarded "ln file link; $write; rm link"
		belay undo --yes
		belay redo --yes
		belay undo --yes
		guarded 'echo 3 >>file'
		belay undo --since "$write" --yes
		assert_file file old
	done
}

@test "the same bytes, build output made again, and a new file that is gone are no conflicts" {
	echo old | tee rewritten removed built.pyc >/dev/null
	guarded 'echo new | tee rewritten built.pyc made; rm removed'
	echo new >tmp
	mv tmp rewritten
	echo old >removed
	echo again >built.pyc
	rm made
	belay undo --yes
	assert_equal "$(cat rewritten removed built.pyc | xargs)" "old old old"
}

@test "a later commit keeps the whole repository as it is" {
	make_repository
	echo precious >notes
	guarded 'git branch idea; echo agent >a; git commit -qam agent; rm notes'
	git commit -q --allow-empty -m mine
	local before
	before=$(snapshot .git)
	assert_conflict .git
	assert_snapshot "$before" .git
	assert_file notes precious
}

@test "so does one in a repository that the run made" {
	make_repository
	rm -rf .git
	guarded 'git init -q; git add a; git commit -qm agent'
	git commit -q --allow-empty -m mine
	assert_conflict .git
	git fsck
	assert_equal "$(git rev-list --count HEAD)" 2
}

@test "a removed repository is not merged into a new one" {
	make_repository
	guarded 'rm -rf .git'
	git init -q
	local before
	before=$(snapshot .git)
	assert_conflict .git
	assert_snapshot "$before" .git
}

@test "a refresh of git's index, and a later branch, do not hold a repository back" {
	make_repository
	guarded 'echo agent >a; git commit -qam agent'
	touch -d 2020-01-01 b
	git status
	git branch saved
	belay undo --run last --yes
	assert_equal "$(git log --format=%s)" first
	assert_equal "$(git show saved:a)" agent
	assert_equal "$(git status --porcelain)" ""
}

@test "a data directory goes back whole or not at all" {
	mkdir -p data/base
	echo old | tee data/PG_VERSION data/base/1 data/base/2 >/dev/null
	guarded 'echo new >data/base/1'
	exec 8>>data/base/2
	assert_conflict data
	sleep 0.02
	echo later >&8
	exec 8>&-
	assert_conflict data
	assert_file data/base/1 new
}

@test "a database is not reverted under a later log" {
	need sqlite3
	sqlite3 db 'pragma journal_mode = wal; create table t(x)'
	guarded 'sqlite3 db "insert into t values (1)"'
	python3 -ISc 'import os, sqlite3
db = sqlite3.connect("db")
db.executescript("insert into t values (2)")
os._exit(0)'
	assert_conflict db
	assert_equal "$(sqlite3 db 'select count(*) from t')" 2
}

@test "a file that a program has open for writing is left alone" {
	echo old >file
	guarded 'echo new >file'
	exec 8>>file
	assert_conflict file
	exec 8>&-
	belay undo --yes
	assert_file file old
}

@test "a running server keeps its pid file and its shared memory" {
	mkfifo ../stop
	belay run -- python3 -ISc '
import ctypes, os
open("server.pid", "w").write(f"{os.getpid()}\n")
fd = os.open("shared", os.O_RDWR | os.O_CREAT)
os.ftruncate(fd, 4096)
ctypes.CDLL(None).mmap(None, 4096, 3, 1, fd, 0)
os.close(fd)
open("ready", "w").close()
open("../stop").read()' 3>&- &
	exec 8>../stop
	assert_conflict server.pid
	assert_exists server.pid shared
	assert_missing ready
}

@test "an undo between a removal's entry and its call leaves the entry standing" {
	need strace
	echo precious >file
	belay run --preload-only -- strace -o /dev/null -e trace=unlinkat \
		-e inject=unlinkat:delay_enter=2s /bin/rm file 3>&- &
	until_true sh -c "find '$(store)/blobs' -type f 2>/dev/null | grep -q ."
	belay undo --force --yes || true
	wait $!
	assert_missing file
	belay undo --yes
	assert_file file precious
}

@test "what the user has put back already is no conflict, and a bare undo passes over it" {
	make_repository
	mkdir src
	echo one | tee c d src/e >/dev/null
	git add .
	git commit -qm more
	echo precious >notes
	guarded 'rm notes; belay mark; echo bad >a; sed -i s/o/0/ b; echo more >>c; rm d; rm -r src'
	git checkout -q .
	local before
	before=$(snapshot src)
	run -0 belay status
	[[ $output != *Removed* && $output != *Changed* ]] || fail "$output"
	belay undo --yes
	assert_file notes precious
	assert_snapshot "$before" src
}

@test "--force does not revert a file that the plan does not name" {
	echo old | tee same other >/dev/null
	guarded 'echo old >same; echo new >other'
	echo mine >same
	belay undo --force --yes
	assert_equal "$(cat same other | xargs)" "mine old"
}

@test "later work in a temporary, a build directory or a generated source stays" {
	need cc
	echo 'int main(void) { return 0; }' >m.c
	local top
	top=$(mktemp -d)
	guarded "mkdir $top/new out; echo 1 | tee $top/file $top/new/a made; cc -o out/m m.c
		cc -E -o gen.c m.c"
	echo mine | tee "$top/file" "$top/new/mine" out/mine gen.c >/dev/null
	assert_conflict gen.c
	assert_contains "$output" "1 path in conflict"
	assert_equal "$(cat "$top/file" "$top/new/mine" out/mine gen.c | xargs)" "mine mine mine mine"
	assert_missing made
	assert_missing out/m
	assert_missing "$top/new/a"
}

@test "a later fetch does not hold a repository back, and stays" {
	make_repository
	git clone -q . ../clone
	git commit -q --allow-empty -m second
	(cd ../clone && git commit -q --allow-empty -m mine && guarded 'git fetch; git reset --hard @{u}')
	git commit -q --allow-empty -m third
	cd ../clone
	git fetch -q
	belay undo --yes
	assert_equal "$(git log --no-walk=unsorted --format=%s main origin/main | xargs)" "mine third"
}

@test "a later branch in a submodule keeps its commit" {
	make_repository
	git clone -q . ../lib
	git -c protocol.file.allow=always submodule add -q "$PWD/../lib" lib
	guarded 'cd lib; echo agent >a; git commit -qam agent'
	git -C lib branch mine
	belay undo --yes
	assert_equal "$(git -C lib show HEAD:a mine:a | xargs)" "one agent"
}

@test "a change under another name of a file is the span's own, unless someone came between" {
	echo old >a
	ln a b
	there_and_back 'echo 1 >a; belay mark; ln a c; belay mark; echo 22 >>b; belay mark; chmod 600 a'
	belay mark start
	guarded 'echo 3 >>a'
	echo mine >>c
	guarded 'echo 4 >>b'
	run -1 belay undo --since start --yes a
	assert_equal "$(xargs <a)" "1 22 3 mine 4"
}

@test "a file that cannot be looked at is not taken for unchanged" {
	mkdir locked
	echo old >locked/file
	guarded 'echo agent >locked/file'
	echo mine >locked/file
	chmod 0 locked
	assert_conflict locked/file
	chmod 700 locked
	assert_file locked/file mine
}

@test "a later commit is no conflict for a step that left the repository as it was" {
	make_repository
	git config core.untrackedCache true
	echo unsaved >b
	local agent
	for agent in 'git status' 'git stash; git stash pop'; do
		echo precious >notes
		guarded "$agent; rm notes"
		echo "$agent" >a
		git commit -qm mine a
		belay undo --yes
		assert_file notes precious
	done
}

@test "a bare repository of any name goes back whole or not at all" {
	make_repository
	git clone -q --bare . ../remote
	git commit -q --allow-empty -m pushed
	guarded 'git push ../remote main'
	assert_contains "$(belay undo --dry-run)" "main goes back 1 commit"
	git commit -q --allow-empty -m later
	git push -q ../remote main
	run -1 belay undo --yes
	git -C ../remote fsck
}

@test "--force cuts off an append only where the earlier bytes are still there" {
	echo old | tee earlier rewritten extended >/dev/null
	guarded 'rm earlier; belay mark; echo agent >>rewritten; belay mark; echo agent >>extended'
	echo mine >>extended
	echo 'all of it is mine' >rewritten
	belay undo --force --yes
	assert_file extended old
	run -1 belay undo --force --yes
	assert_contains "$output" "no copy was kept"
	assert_file rewritten 'all of it is mine'
	assert_missing earlier
}

@test "the forced undo of an earlier step is a later change" {
	echo 0 >file
	guarded 'echo 1 >file'
	local first
	first=$(belay log | awk '{ print $1; exit }')
	guarded 'echo 2 >file'
	belay undo --force --yes "$first"
	assert_conflict file
	assert_file file 0
}

@test "an edit below a directory that the run has locked is a conflict" {
	mkdir -p top/in
	echo old | tee top/in/{edited,removed,spared} >/dev/null
	guarded 'echo agent | tee top/in/edited top/in/spared; rm top/in/removed
		mkdir new; touch new/a; chmod 0 top/in top new'
	sleep 0.02
	chmod 700 top top/in new
	echo mine | tee top/in/{edited,removed} new/mine >/dev/null
	chmod 0 top/in top new
	assert_equal "$(belay status --json | field 'j["conflicts"]')" 3
	assert_equal "$(stat -c %a top new | xargs)" "0 0"
	assert_conflict top/in/edited
	chmod 700 new
	assert_equal "$(cat top/in/{edited,removed,spared} new/mine | xargs)" "mine mine old mine"
}

# The command exits as if it were killed, so what it wrote stays in the log.
write_to_log() {
	"${@:2}" python3 -ISc 'import os, sqlite3, sys
db = sqlite3.connect("db")
db.executescript(sys.argv[1])
os._exit(0)' "$1"
}

@test "a write that is still in a database's log is lost work, and a reader's checkpoint no conflict" {
	need sqlite3
	local earlier reader
	for earlier in 'select 1' 'insert into t values (2)'; do
		for reader in env 'belay run --'; do
			rm -f db*
			sqlite3 db 'pragma journal_mode = wal; create table t(x); insert into t values (1)'
			write_to_log "$earlier"
			write_to_log 'delete from t' belay run --
			assert_matches "$(belay status)" 'Lost \(1\).*  db  '
			$reader sqlite3 db 'select count(*) from t'
			assert_missing db-wal
			belay undo --yes
			assert_equal "$(sqlite3 db 'select count(*) from t')" "$((${#earlier} > 8 ? 2 : 1))"
		done
	done
}

@test "a later write is a conflict, also once it has left the log" {
	need sqlite3
	sqlite3 db 'pragma journal_mode = wal; create table t(x)'
	write_to_log 'insert into t values (1)' belay run --
	sqlite3 db 'insert into t values (2)'
	assert_conflict db
	assert_equal "$(sqlite3 db 'select count(*) from t')" 2
}

@test "an undo that met a conflict leaves that path's steps to be undone one by one" {
	make_repository
	guarded 'sed -i s/one/1/ a; git commit -qam 1; git branch idea; belay mark
		sed -i s/1/2/ a; git branch -D idea'
	echo mine >a
	git commit -q --allow-empty -m mine
	assert_conflict a
	assert_contains "$(belay undo --force --yes)" "$PWD/a: it was changed afterwards"
	assert_file a 1
	git rev-parse --verify idea
}

@test "to read a database that a server has open is no loss and no conflict" {
	need sqlite3
	mkfifo ../statements
	sqlite3 db <../statements >/dev/null 3>&- &
	exec 8>../statements
	echo 'pragma journal_mode = wal; create table t(x); insert into t values (1);' >&8
	until_true sh -c '[ -s db-wal ] && sqlite3 db "select * from t" | grep -q 1'
	echo precious >notes
	guarded 'sqlite3 db "select * from t"; rm notes'
	assert_lacks "$(belay status)" '  db'
	belay undo --yes
	assert_file notes precious
	exec 8>&-
}
