# SPDX-License-Identifier: MIT
# belay log and belay show.
# shellcheck disable=SC2016 # The guarded shell expands them.
load ../lib/helpers
load ../lib/trash

@test "with no trash yet, the log is empty and makes none" {
	run --separate-stderr belay log
	assert_status 0
	assert_equal "$output" ""
	assert_equal "$(belay log --json)" "[]"
	assert_missing "$XDG_DATA_HOME/belay"
}

@test "ten thousand unlinks are one line with the time, command, folder, count and size" {
	python3 -c '
import os
for i in range(10000):
    os.makedirs(f"tree/{i // 500}", exist_ok=True)
    open(f"tree/{i // 500}/{i}", "w").write("1234")'
	belay run -- python3 -c 'import shutil; shutil.rmtree("tree")'
	local line='^[0-9a-z]{10}  [0-9-]{10} [0-9:]{8}  python3 -c \.\.\. +removed 10,000 files \(39\.1 KiB\)'
	assert_matches "$(belay log)" "$line in $PWD/tree\$"
	# The second reading comes from the summary that the first has left.
	assert_matches "$(belay log)" "$line in $PWD/tree\$"
	assert_equal "$(belay trash list --json | field '[(e["path"], e["files"]) for e in j]')" \
		"[('$PWD/tree', 10000)]"
	belay trash restore tree/3/1500
	assert_contains "$(belay log)" "[partly undone]"
}

@test "the newest comes first, and --limit says that it cut" {
	touch a b c
	for name in a b c; do belay run -- rm "$name"; done
	assert_equal "$(belay log --json | field '[o["command"] for o in j]')" "['rm c', 'rm b', 'rm a']"
	run belay log --limit 2
	assert_contains "$output" "newest 2"
	assert_lacks "$output" "rm a"
}

@test "scratch is listed only with --all" {
	mkdir -p node_modules/x
	touch node_modules/x/i.js main.o
	belay run -- rm -r node_modules main.o
	assert_contains "$(belay log 2>&1)" "only routine steps"
	assert_contains "$(belay log --all)" "[routine]"
}

@test "a built-in pattern matches at any depth, and with all of its names" {
	local scratch=(a/b/c/d/main.o a/.git/info/refs .git/HEAD.lock tmp/ccAbCdEf.s
		a/go-build1234/b/c/d/e .cache/pip/a/b/c/d)
	local work=(a/info/refs a/.git/info/refs.d/x main.o/x .git/refs/heads/x.lock go-build123/x)
	dirname "${scratch[@]}" "${work[@]}" | xargs mkdir -p
	touch "${scratch[@]}" "${work[@]}"
	printf '%s\n' "${scratch[@]}" "${work[@]}" | belay run -- xargs -n 1 /bin/rm
	assert_equal "$(belay log --json | field '" ".join(o["command"][3:] for o in j[::-1])')" "${work[*]}"
}

@test "a person's files that only look like scratch are listed" {
	mkdir -p conftest conference
	touch conftest.py conftest/main.go conference/talk mount-shm
	belay run -- sh -c 'rm conftest.py; rm -r conftest; rm -r conference; rm mount-shm'
	assert_equal "$(belay log --json | field 'len(j)')" 4
}

@test "belay.ini adds to the scratch patterns" {
	mkdir -p "$XDG_CONFIG_HOME/belay" runs/7/logs
	printf '[trash]\nscratch = *.ckpt\nscratch = ~/project/runs/[0-9]/logs\n' >"$XDG_CONFIG_HOME/belay/belay.ini"
	touch a.ckpt runs/7/logs/out runs/7/notes
	belay run -- sh -c 'rm a.ckpt; rm runs/7/logs/out; rm runs/7/notes'
	assert_equal "$(belay log --json | field '[o["command"] for o in j]')" "['rm runs/7/notes']"
}

@test "--run and a path narrow the log" {
	mkdir -p src docs
	touch src/a docs/b
	belay run -- rm -r src
	belay run -- rm docs/b
	assert_equal "$(belay log --run last --json | field '[o["command"] for o in j]')" "['rm docs/b']"
	assert_equal "$(belay log src/a --json | field '[o["command"] for o in j]')" "['rm -r src']"
	assert_equal "$(belay log src/never --json)" "[]"
	assert_contains "$(belay log --run "$(belay log --json | field 'j[1]["run"]')")" "rm -r src"
}

@test "a file that one step writes many times is one file" {
	echo start >db
	belay run -- sh -c 'for i in 1 2 3 4 5 6 7 8; do sh -c "echo $i > db"; done'
	assert_matches "$(belay log)" "^[^"$'\n'"]* changed 1 file \(6 B\): $PWD/db\$"
	assert_equal "$(belay log --json | field 'len(j), len({o["step"] for o in j})')" '(8, 1)'
}

@test "steps stand under their turns, and a span narrows the log" {
	touch a b c
	belay run -- sh -c 'step() { echo "$*" | belay mark --hook step; "$@"; }
		echo tidy up | belay mark --hook turn; step rm a; belay mark half; step rm b
		echo go on | belay mark --hook turn; step rm c'
	assert_matches "$(belay log)" '^Turn \w+: go on.*rm c.*Turn \w+: tidy up.*rm b.*mark: half.*rm a'
	assert_equal "$(belay log --turn last | grep -o 'rm .')" 'rm c'
	assert_equal "$(belay log --since half | grep -o 'rm .' | xargs)" 'rm c rm b'
	assert_equal "$(belay log --since half --json | field 'len(j)')" 2
	local step
	step=$(belay log | grep 'rm b' | cut -c 1-10)
	assert_equal "$(belay log "$step" | grep -o 'rm .')" 'rm b'
	assert_equal "$(belay log --turn "$step" --json | field '[o["command"] for o in j]')" "['rm b', 'rm a']"
}

@test "show gives a step's net change, also once it is undone" {
	mkdir tree
	echo old | tee file tree/inner >/dev/null
	belay run -- sh -c 'sed -i s/old/mid/ file; sed -i s/mid/new/ file; rm -r tree'
	local step
	step=$(belay log | cut -c 1-10)
	assert_contains "$(belay show "$step" --diff)" $'-old\n+new'
	belay undo --yes
	assert_matches "$(belay show "$step")" "Undone by.*removed +$PWD/tree/"
	assert_equal "$(belay show "$step" --json | field 'j["overwritten"], len(j["operations"]), [e["change"] for e in j["entries"] if e["path"][-4:] == "file"]')" \
		"(1, 3, ['changed'])"
}

@test "--run takes the id of any of the run's operations, and does not vouch for an unknown one" {
	touch a b
	belay run -- sh -c 'rm a; rm b'
	assert_contains "$(belay log --run "$(newest_op)")" "removed 2 files"
	run -1 belay log --run 0123456789
	assert_contains "$output" "nothing from run"
	belay undo --run "$(newest_op)" --yes
	assert_exists a
}

@test "output that cannot be written is reported with its cause" {
	touch a
	belay run -- rm a
	run sh -c 'belay log >/dev/full'
	assert_status 1
	assert_contains "$output" NO_SPACE
}

@test "a file that is opened for writing and left alone is not in the log" {
	echo same >file
	belay run -- python3 -c 'open("file", "r+").close()'
	assert_equal "$(belay log --all --json)" "[]"
}

@test "no secret on a command line reaches the store" {
	touch victim
	belay run -- sh -c 'TOKEN=s3cret1; : >victim' sh --password=s3cret2 --token s3cret3 -ps3cret4 \
		https://me:s3cret5@example.invalid/x?key=s3cret6 s3cret7 'Authorization: Bearer s3cret8' \
		KEY=s3cret9 /s3cret/ten -Ds3cret
	refute grep -r s3cret "$(store)"
	assert_contains "$(belay show "$(newest_op)")" "sh -c 'TOKEN=...; > victim' ... --password=... --token ... -p... ... -D..."
}

@test "names stay text on a terminal and exact in JSON" {
	local name=$'a\e[2J\n\xff\xe2\x80\xaeb'
	touch "$name"
	belay run -- rm "$name"
	local all
	all=$(belay log && belay trash list && belay show "$(newest_op)" && belay undo --dry-run)
	assert_contains "$all" 'a\x1b[2J\n\xff\xe2\x80\xaeb'
	assert_lacks "$all" $'\e'
	assert_equal "$(belay log --json | field 'bytes.fromhex(j[0]["path_hex"]).split(b"/")[-1]')" \
		"b'a\\x1b[2J\\n\\xff\\xe2\\x80\\xaeb'"
}

@test "show lists the files of a tree, however it went" {
	mkdir -p one/in two/in
	touch one/in/a two/in/b
	belay run -- rm -r one
	assert_contains "$(belay show "$(newest_op)")" "$PWD/one/in/a"
	belay run -- /bin/rm -r two
	assert_equal "$(belay show "$(newest_op)" --json | field '[e["path"][-6:] for e in j["entries"]]')" \
		"['ct/two', 'o/in/b']"
}

@test "show --diff compares with today's file, and tames what is in it" {
	printf 'one\n\ttwo\\\n\e[31mred\n' >file
	belay run -- sh -c 'printf "one\nnew\n" >file'
	run belay show "$(newest_op)" --diff
	assert_status 0
	assert_contains "$output" $'\n one\n-\ttwo\\\n-\\x1b[31mred\n+new'
}

@test "show --diff leaves CRLF line ends alone, but no other carriage return" {
	printf 'one\r\ntwo\rover\r\n' >file
	belay run -- sh -c 'printf "one\r\n" >file'
	assert_contains "$(belay show "$(newest_op)" --diff)" $'\n one\r\n-two\\x0dover\r'
}

@test "show --diff says where a link led" {
	ln -s v1 current
	belay run -- ln -sf v2 current
	assert_contains "$(belay show "$(newest_op)" --diff)" "current led to v1, and now leads to v2"
}

@test "an unknown id, option or command is an error that says what to do" {
	run belay show 0123456789
	assert_status 1
	assert_matches "$output" 'NOT_FOUND.*belay log'
	run belay log --frobnicate
	assert_status 2
	assert_matches "$output" 'unknown option --frobnicate.*belay log --help'
	run belay log --run
	assert_status 2
	run belay frobnicate
	assert_status 2
}

@test "a mistake in belay.ini names the file and line, and starts nothing" {
	mkdir -p "$XDG_CONFIG_HOME/belay"
	printf '[trash]\nmax_size = 1G\nmax_sise = 2G\n' >"$XDG_CONFIG_HOME/belay/belay.ini"
	run belay run -- touch started
	assert_status 1
	assert_contains "$output" "belay.ini:3:"
	assert_missing started
}
