# SPDX-License-Identifier: MIT
# What the journal says a change left behind, and files that stay open.
# shellcheck disable=SC2016 # The guarded shell expands them.
load ../lib/helpers
load ../lib/steps

readonly AWAIT_GO='until [ -e ../go ]; do sleep 0.05; done'

rows() {
	sqlite3 "$1" 'select count(*) from t'
}

@test "all is settled before the run returns" {
	need busybox
	echo old | tee a b c d
	belay run -- sh -c 'echo 12 >a; busybox sh -c "echo 123 >b"; mv c moved; chmod 600 d'
	assert_equal "$(journal of a; journal of b; journal of moved; journal of d)" \
		$'overwrite size=3\noverwrite size=4\nmove size=4\nalter size=4'
}

@test "a file is settled once it is closed, so a later edit is not the agent's" {
	echo old >a
	belay run -- sh -c "echo 12 >a; $AWAIT_GO" 3>&- &
	until_true journal_shows 'overwrite size=3' of a
	echo mine >>a
	touch ../go
	wait $!
	assert_equal "$(journal of a)" 'overwrite size=3'
}

@test "a file is not done with while a child has it open" {
	echo old >a
	belay run -- sh -c "exec 4>a; ($AWAIT_GO; echo 12345 >&4) & exec 4>&-; sleep 0.3; : >../go; wait"
	# If the parent was seen holding it too, the child's write is an entry of its own.
	assert_matches "$(journal of a)" '(overwrite|append) size=6$'
}

@test "nor if that child starts while the run is busy" {
	echo old >a
	belay run -- bash -c '
		for n in {1..10}; do env echo "$n" >"early-$n"; sleep 0.02; done
		(exec 4>a; { sleep 0.3; echo 12345 >&4; : >../go; } &)
		'"$AWAIT_GO"
	assert_matches "$(journal of a)" '(overwrite|append) size=6$'
}

@test "under belay env changes are settled too" {
	echo old >a
	sh -c 'eval "$(belay env)"; sh -c "echo 12 >a"; '"$AWAIT_GO" 3>&- &
	until_true journal_shows 'overwrite size=3' of a
	touch ../go
	wait $!
}

@test "an open that changed nothing is noted, and its blob goes" {
	echo old | tee quick slow rewritten
	belay run -- python3 -c '
import os, time
open("quick", "r+").close()
with open("slow", "r+"):
    time.sleep(0.2)
times = os.stat("rewritten")
with open("rewritten", "r+") as file:
    file.write("new")
os.system(f"busybox touch -r quick rewritten")'
	assert_equal "$(journal of quick; journal of slow)" $'overwrite unchanged\noverwrite unchanged'
	assert_missing "$(journal blobs quick)" "$(journal blobs slow)"
	assert_file "$(journal blobs rewritten | head -n 1)" old
}

@test "a refresh of git's index leaves its hash, and staging does not" {
	need git
	local version hashes
	git init -q .
	echo one | tee a b
	git add a
	for version in 2 4; do
		git update-index --index-version "$version"
		touch -d "$version days ago" a
		belay run -- git status --short
		touch -d "$version hours ago" a
		belay run -- git status --short
	done
	belay run -- git add b
	mapfile -t hashes < <(journal hashes .git/index | grep -v None | uniq -c | awk '{print $1}')
	assert_equal "${hashes[*]}" '2 2 1'
}

# keeps_rows JOURNAL_MODE: a connection that only reads, an outside insert, and then a delete.
keeps_rows() {
	sqlite3 app.db "pragma journal_mode=$1; create table t(x); insert into t values (1)" || return
	belay run -- python3 -c '
import os, sqlite3, time
db = sqlite3.connect("app.db")
db.execute("select * from t").fetchall()
open("../ready-" + os.path.basename(os.getcwd()), "w").close()
while os.path.exists("a"):
    time.sleep(0.05)
time.sleep(1.2)
db.execute("delete from t")
db.commit()
os.unlink("b")' &
	until_true test -e "../ready-$1"
	sqlite3 app.db 'insert into t values (2), (3)' && sleep 2.2 && rm a && wait $! || return
	cp "$(journal blobs app.db | tail -n 1)" before.db || return
	[[ $1 != wal ]] || cp "$(journal blobs app.db-wal | tail -n 1)" before.db-wal || return
	assert_equal "$(rows app.db) $(rows before.db)" '0 3' &&
		assert_matches "$(journal steps | tail -n 1)" '^app.db .*b$' &&
		assert_missing "$XDG_DATA_HOME/belay/trash/held"
}

@test "what a connection that stays open destroys is kept, in the step that did it" {
	need sqlite3
	apart delete keeps_rows delete
	apart wal keeps_rows wal
	wait_for_cases
}

@test "a step that begins with an unseen write can be undone" {
	need sqlite3
	belay run -- python3 -c '
import sqlite3, time
db, file = sqlite3.connect("app.db", isolation_level=None), open("made", "wb", buffering=0)
db.executescript("pragma journal_mode=wal; create table t(x); insert into t values (1), (2)")
file.write(b"good")
time.sleep(1.7)
file.seek(0)
file.write(b"evil")
db.execute("delete from t")
db.close()'
	belay undo --yes
	assert_equal "$(rows app.db) $(<made)" '2 good'
}

@test "versions of a large open file cost their changed blocks" {
	head -c 8M /dev/urandom >big
	cp big ../before
	belay run -- python3 -c '
import os, subprocess
file = os.open("big", os.O_RDWR)
for n in range(5):
    os.pwrite(file, b"change", n << 20)
    subprocess.run(["belay", "mark"])'
	assert_equal "$(journal steps | wc -l)" 5
	(($(du -sm "$XDG_DATA_HOME/belay/trash/blobs" | cut -f1) <= 10))
	for _ in 1 2 3 4 5; do belay undo --yes; done
	cmp big ../before
}

@test "an open file is kept again when a step begins" {
	echo old | tee a log
	belay run -- python3 -c '
import os, subprocess
file, log = os.open("a", os.O_RDWR), os.open("log", os.O_WRONLY | os.O_APPEND)
for text in b"one", b"two":
    os.pwrite(file, text, 0)
    os.write(log, text)
    subprocess.run(["belay", "mark"])'
	assert_steps 'a log' 'a log'
	assert_file "$(journal blobs a | tail -n 1)" one
	assert_equal "$(journal of log | tail -n 1)" 'append size=10'
}

@test "what a server overwrites later is a step of its own, and its log is not" {
	make_agent
	echo old | tee data log
	touch a
	belay run -- "$AGENT" "&exec 4<>data 5>log; $AWAIT_GO; echo new >&4; echo line >&5; : >../done" \
		1.5 'rm a' ': >../go; until [ -e ../done ]; do sleep 0.05; done; sleep 0.2'
	assert_steps 'data log' a data
	assert_file "$(journal blobs data | tail -n 1)" old
}
