# SPDX-License-Identifier: MIT
# belay undo: what it selects, what it asks, and what it leaves alone.
load ../lib/helpers
load ../lib/trash

@test "a wrecked git checkout comes back whole" {
	need git
	mkdir src
	echo code >src/main.c
	echo .env >.gitignore
	git init -q .
	git add .
	git -c user.name=t -c user.email=t@example.invalid commit -qm start
	echo uncommitted >>src/main.c
	echo ignored >.env
	local before
	before=$(snapshot --no-times src .git/objects .git/refs)
	belay run -- sh -c 'git clean -fdx; git reset --hard; rm -rf .git src'
	assert_equal "$(belay log | wc -l)" 1
	belay undo --run last --yes
	assert_snapshot "$before" --no-times src .git/objects .git/refs
	assert_file .env ignored
	assert_equal "$(git status --porcelain)" " M src/main.c"
	git fsck
}

@test "without a terminal it shows the plan and needs --yes" {
	echo x >file
	belay run -- rm file
	run belay undo </dev/null
	assert_status 2
	assert_matches "$output" "put back +$PWD/file.*--yes"
	assert_missing file
}

@test "on a terminal it asks, and only yes is yes" {
	echo x >file
	belay run -- rm file
	run on_terminal 'belay undo' <<<""
	assert_status 1
	assert_contains "$output" "Undo? [y/N]"
	assert_missing file
	on_terminal 'belay undo' <<<"Y"
	assert_file file x
}

@test "--dry-run changes nothing" {
	echo x >file
	belay run -- rm file
	assert_equal "$(belay undo --dry-run --yes --json | field 'j["plan"][0]["path"], j["id"]')" "('$PWD/file', None)"
	assert_missing file
}

@test "a bare undo passes over scratch, and walks back one loss at a time" {
	touch first second late.o
	belay run -- sh -c 'rm first; belay mark; rm second; belay mark; rm late.o'
	belay undo --yes
	assert_exists second
	assert_missing first late.o
	belay undo --yes
	assert_exists first second
	assert_contains "$(belay undo --yes)" "Nothing to undo"
}

@test "undoing a run twice does not redo it" {
	echo x >file
	belay run -- rm file
	belay undo --run last --yes
	assert_contains "$(belay undo --run last --yes)" "undone already"
	assert_file file x
}

@test "with --keep-new, what is in the way goes to the trash, and new files stay" {
	mkdir src
	echo old >src/main.c
	belay run -- sh -c 'rm -r src; mkdir src; echo new >src/main.c; echo extra >src/extra.c'
	belay undo --run last --keep-new --yes
	assert_file src/main.c old
	assert_file src/extra.c extra
	belay trash restore src/main.c
	assert_file src/main.c new
}

@test "an undo can be undone, and the run undone again" {
	echo old >file
	mkdir folder
	belay run -- sh -c 'echo new >file; mv folder moved'
	belay undo --run last --yes
	belay undo "$(newest_op)" --yes
	assert_file file new
	assert_exists moved
	belay undo --run last --yes
	assert_file file old
	assert_exists folder
}

@test "named operations are undone, and no others" {
	touch a b c
	belay run -- sh -c 'rm a; rm b; rm c'
	# shellcheck disable=SC2046 # Two ids.
	belay undo --yes $(belay log --json | field 'j[0]["id"].upper() + " " + j[2]["id"]')
	assert_exists a c
	assert_missing b
}

@test "--since takes an age or a moment" {
	local when
	for when in 10m "2 hours ago" today yesterday "$(date +%F)" "$(date -d '-1 min' '+%F %T')" \
		"$(date -u -d '-1 min' +%FT%TZ)" @1; do
		touch file
		belay run -- rm file
		belay undo --since "$when" --yes
		assert_exists file
	done
}

@test "--since leaves what came before" {
	touch early late
	belay run -- rm early
	local moment=$(($(date +%s) + 1))
	until (($(date +%s) >= moment)); do sleep 0.1; done
	belay run -- rm late
	belay undo --since "@$moment" --yes
	assert_exists late
	assert_missing early
}

@test "a time that cannot be read, or two ways of choosing, is a usage error" {
	run belay undo --since 03/04/2026
	assert_status 2
	run belay undo --since 10m --run last
	assert_status 2
}

@test "a link that has taken a folder's place is not followed" {
	mkdir folder elsewhere
	echo kept >folder/file
	echo other >elsewhere/file
	belay run -- rm folder/file
	rmdir folder
	ln -s elsewhere folder
	run -1 belay undo --yes
	assert_contains "$output" "a directory above it has been replaced"
	belay undo --force --yes
	assert_file folder/file kept
	assert_file elsewhere/file other
}

@test "modes that were changed on the way come back" {
	mkdir -p locked/in
	echo x >locked/in/file
	chmod -R a-w locked
	local before
	before=$(snapshot .)
	belay run -- sh -c 'chmod -R u+w locked; rm -r locked; echo : >new.sh; chmod +x new.sh'
	belay undo --run last --keep-new --yes
	[[ -x new.sh ]] || fail "a new file's mode was undone"
	rm new.sh
	assert_snapshot "$before" .
}

@test "an agent can undo its own mistake from inside the run" {
	echo x >file
	belay run -- sh -c 'rm file && belay undo --yes'
	assert_file file x
}

@test "undo works from inside the folder that was removed" {
	mkdir -p gone/in
	echo x >gone/in/file
	cd gone/in
	belay run -- /bin/rm -r "$HOME/project/gone"
	belay trash restore file
	assert_file "$HOME/project/gone/in/file" x
}

@test "what was not kept is named, and the status says so" {
	mkdir -p "$XDG_CONFIG_HOME/belay"
	printf '[trash]\nmax_copy = 1K\n' >"$XDG_CONFIG_HOME/belay/belay.ini"
	seq 10000 >big
	echo x >small
	cp --reflink=always big clone 2>/dev/null && skip "this volume has reflinks"
	belay run -- sh -c ': >big; : >small'
	assert_contains "$(belay log)" "1 file NOT KEPT"
	run belay undo --yes
	assert_status 1
	assert_matches "$output" "NOT_KEPT: $PWD/big.*max_copy"
	assert_file small x
}

@test "--since refuses a day that its month does not have" {
	run belay undo --since 2020-02-31 --dry-run
	assert_status 2
	belay undo --since 2020-02-29 --dry-run
}

# Makes d/db with a table t, and `./crash SQL`, which leaves its changes in the log.
make_database() {
	need sqlite3
	rm -rf d
	mkdir d
	sqlite3 d/db 'pragma journal_mode = wal; create table t(x); insert into t values (7)'
	cat >crash <<'END'
#!/usr/bin/python3 -IS
import os, sqlite3, sys
db = sqlite3.connect("d/db")
db.executescript("pragma journal_mode = wal;" + sys.argv[1])
os._exit(0)
END
	chmod +x crash
}

@test "a database whose only change is in a new log is undone, and done again" {
	make_database
	belay run -- ./crash 'update t set x = 8'
	assert_exists d/db-wal
	belay undo --run last --yes
	cp -r d undone
	assert_equal "$(sqlite3 undone/db 'select x from t')" 7
	belay undo --yes "$(newest_op)"
	assert_equal "$(sqlite3 d/db 'select x from t')" 8
}

@test "a database that was only read is not in the log" {
	make_database
	belay run -- ./crash 'select x from t'
	assert_exists d/db-wal
	assert_equal "$(belay log 2>/dev/null)" ""
}

@test "a database does not come back under the log of its successor" {
	local loss way
	for loss in 'rm d/db' 'rm -r d; mkdir d' 'mv d/db d/old' ': >d/db'; do
		for way in 'undo --run last --force --yes' 'trash restore d/db'; do
			[[ $loss != mv* || $way == undo* ]] || continue
			make_database
			belay run -- sh -c "$loss"
			./crash 'create table u(y)'
			# shellcheck disable=SC2086 # Several words.
			belay $way
			assert_equal "$loss, $way: $(sqlite3 d/db .tables)" "$loss, $way: t"
		done
	done
}

@test "a database comes back with its own log, over a successor" {
	local loss
	for loss in 'rm d/db d/db-wal' 'rm d/db-wal d/db' 'rm -r d; mkdir d'; do
		make_database
		./crash 'update t set x = 8'
		belay run -- sh -c "$loss; ./crash 'create table u(y)'"
		belay undo --run last --yes
		assert_equal "$loss: $(sqlite3 d/db 'select x from t')" "$loss: 8"
	done
}

@test "a database's later log is not replayed onto its old state" {
	need sqlite3
	sqlite3 db 'pragma journal_mode = wal; create table t(x); insert into t values (7)'
	belay run -- python3 -c '
import os, sqlite3
db = sqlite3.connect("db")
db.executescript("delete from t; pragma wal_checkpoint; drop table t")
os._exit(0)'
	assert_exists db-wal
	belay undo --run last --yes
	assert_equal "$(sqlite3 db 'select x from t')" 7
}

@test "a mode that cp -a has set comes back" {
	mkdir -p from/folder to/folder
	chmod 700 from/folder
	chmod 755 to/folder
	belay run -- cp -a from/. to/
	belay undo --run last --yes
	assert_equal "$(stat -c %a to/folder)" 755
}

@test "a folder's attributes come back onto its successor, and go again with the undo" {
	need setfattr
	mkdir folder
	setfattr -n user.old -v 1 folder
	local before after
	before=$(snapshot .)
	belay run -- sh -c 'rmdir folder; mkdir folder; setfattr -n user.new -v 2 folder'
	after=$(snapshot .)
	belay undo --run last --yes
	assert_snapshot "$before" .
	belay undo "$(newest_op)" --yes
	assert_snapshot "$after" .
}

# Each look at the clock moves it on by three seconds.
@test "a long undo shows its progress: in lines, or on a terminal in place" {
	need faketime script
	local slowly="env ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 faketime -f '+0 i3'"
	touch a b c
	belay run -- rm a b c
	run -0 --separate-stderr sh -c "$slowly belay undo --yes"
	# shellcheck disable=SC2154 # run sets it.
	assert_equal "$stderr" $'Restoring: 1 of 3\nRestoring: 2 of 3'
	belay run -- rm a b c
	run -0 on_terminal "$slowly belay undo --run last --yes" </dev/null
	assert_contains "$output" $'\r\e[KRestoring: 1 of 3\r\e[KRestoring: 2 of 3\r\e[KDone: '
}

@test "an operation that is deleted while undo waits for its turn is an error, and nothing changes" {
	touch a b
	belay run -- sh -c 'rm a; rm b'
	local first
	first=$(journal_of "$(belay log --json | field 'j[1]["id"]')")
	mkfifo go
	flock "$(store)" cat go 3>&- &
	exec 8>go
	belay undo --run last --yes --json >answer 2>complaint 3>&- 8>&- &
	until grep -q -- "-> FLOCK .* $! " /proc/locks; do sleep 0.02; done
	rm "$first"
	exec 8>&-
	refute wait $!
	assert_contains "$(<complaint)" NOT_FOUND
	assert_equal "$(field 'j["plan"]' <answer)" "[]"
	assert_missing a b
}
