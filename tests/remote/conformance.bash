# SPDX-License-Identifier: MIT
# What every backend must do, through the real shims. Each conformance_SERVER.bats is a link to
# this file.
# Network: loopback only
# shellcheck disable=SC2154 # bats' run sets status, output, lines and stderr.
load ../lib/helpers
load ../lib/storage
load ../lib/trash

case $BATS_TEST_FILENAME in
*_minio.bats) load ../servers/s3 ;;
*_seaweedfs.bats) load ../servers/seaweedfs ;;
*_fds.bats) load ../servers/fds ;;
# vsftpd has LIST alone, and pyftpdlib has MLSD.
*_vsftpd.bats) export FTP_SERVER=vsftpd && load ../servers/ftp ;;
*_pure-ftpd.bats) export FTP_SERVER=pure-ftpd && load ../servers/ftp ;;
*_pyftpdlib.bats) export FTP_SERVER=pyftpdlib && load ../servers/ftp ;;
esac

setup_file() {
	start_server
}

teardown_file() {
	stop_server
}

setup() {
	enter_scratch
	use_empty_server
}

# Listing

@test "listing shows files and folders" {
	upload_tree t
	run remote ls "$R/t"
	assert_matches "${lines[1]}" '^20[0-9-]{8} [0-9:]{8} +3 a$'
	assert_matches "${lines[2]}" '^ +PRE sub/$'
	assert_equal "$(names_in "$(remote ls --json "$R/t/")")" '.hidden a sub/ void/ zero'
	assert_matches "$(remote ls -r "$R/t/sub" | xargs)" ' 4 b .* 5 deep/c$'
	assert_matches "$(remote ls "$R/t/a")" ' 3 a$'
	assert_equal "$(remote ls "$R/t/void")" ''
	refused 1 NOT_FOUND ls "$R/t/sv"
	assert_contains "$output" "$R/t/sv: "
	assert_equal "$(remote ls)" "$R/"
}

@test "a tree of many directories is listed, deleted and put back" {
	local before
	mkdir -p wide/{a,b,c}/{a,b,c}
	tee wide/{a,b,c}/{a,b,c}/file <<<text >/dev/null
	remote cp -qr wide "$R/wide"
	before=$(server_keys | sort)
	assert_equal "$(remote ls -r "$R/wide" | grep -c file)" 9
	remote rm -qr "$R/wide"
	assert_equal "$(server_keys)" ''
	belay undo --yes
	assert_equal "$(server_keys | sort)" "$before"
}

@test "listing stat tells a file from a folder" {
	server_put d/e/f hello
	assert_equal "$(remote stat --json "$R/d/e/f" | field 'j["type"], j["size"], j["url"], "modified" in j')" \
		"('file', 6, '$R/d/e/f', True)"
	assert_contains "$(remote stat "$R/d")" "url: $R/d/"$'\ntype: directory'
	refused 1 NOT_FOUND stat "$R/d/e/f/"
	run --separate-stderr remote stat --json "$R/d/nothing"
	assert_status 1
	assert_equal "$(field 'j["error"]["code"]' <<<"$output")" NOT_FOUND
}

@test "listing takes a bucket or a host for the name" {
	server_put a hello
	assert_contains "$(remote stat "$SERVER_KIND://$(sed -nE 's/^(bucket|host) = //p' <<<"$SECTION")/a")" "url: $R/a"
}

@test "paging always says that it is cut" {
	local token
	if ! is_ftp; then
		mkdir many && touch many/{001..203} && remote cp -qr many "$R/"
	else
		touch "$FTP_ROOT"/{001..203}
	fi
	run --separate-stderr remote ls "$R/"
	assert_equal "${#lines[@]}" 200
	assert_contains "$stderr" truncated
	run --separate-stderr remote ls --all --max-entries 70 "$R/"
	assert_equal "$(awk '{ print $4 }' <<<"$output")$stderr" "$(printf '%s\n' {001..203})"
	assert_equal "$(remote ls --all --max-entries 70 --json "$R/" | field 'len(j["entries"]), j["truncated"]')" '(203, False)'
	run --separate-stderr remote ls --recursive --max-entries 2 --json "$R/"
	assert_equal "$(field 'len(j["entries"]), j["truncated"]' <<<"$output")" '(2, True)'
	if is_ftp; then
		assert_equal "$(field '"next_token" in j' <<<"$output")" False
		refused 2 USAGE ls --token 002 "$R/"
	else
		token=$(field 'j["next_token"]' <<<"$output")
		assert_equal "$(names_in "$(remote ls -r --max-entries 2 --token "$token" --json "$R/")")" '003 004'
	fi
}

@test "listing takes the start of a name" {
	mkdir -p logs/2025-03 && touch logs/{2024-12,2025-01,2025-02,2025-03/a}
	remote cp -qr logs "$R/logs"
	assert_equal "$(names_in "$(remote ls --json "$R/logs/2025-")")" '2025-01 2025-02 2025-03/'
	assert_equal "$(names_in "$(remote ls --json --all --max-entries 1 "$R/logs/2025-")")" '2025-01 2025-02 2025-03/'
	assert_matches "$(remote ls -r "$R/logs/2025-" | xargs)" ' 2025-01 .* 2025-02 .* 2025-03/a$'
	policy 'deny = logs/2025-01'
	assert_equal "$(names_in "$(remote ls --json "$R/logs/2025-")")" '2025-02 2025-03/'
}

# Folders

@test "folders are made and removed" {
	remote mkdir "$R/a/b"
	remote mkdir "$R/a/b/"
	assert_keys a/b/
	refused 1 DIR_NOT_EMPTY rm "$R/a"
	server_put file hello
	refused 1 EXISTS mkdir "$R/file"
	remote rm "$R/a/b"
	refused 1 NOT_FOUND rm "$R/a/b"
	assert_lacks "$(server_keys)" a/b
}

@test "folders go whole only when recursive" {
	upload_tree t
	server_put t2 hello
	refused 1 DIR_NOT_EMPTY rm "$R/t/"
	refused 1 IS_A_DIRECTORY cp "$R/t" "$R/u"
	refused 1 IS_A_DIRECTORY mv "$R/t" "$R/u"
	refused 1 IS_A_DIRECTORY cp "$R/t" got
	refused 1 IS_A_DIRECTORY cp . "$R/u/"
	refused 1 IS_A_DIRECTORY cp --overwrite hello "$R/t"
	assert_keys t2 "${TREE[@]/#/t/}"
	assert_tree t tree
	assert_equal "$(remote rm -r --json "$R/t" | field 'j["files"], j["bytes"]')" '(5, 14)'
	assert_keys t2
}

# Transfers

@test "transfers replace nothing unless asked" {
	remote cp hello "$R/a"
	remote cp other "$R/b"
	refused 1 EXISTS cp other "$R/a"
	refused 1 EXISTS cp "$R/b" "$R/a"
	refused 1 EXISTS mv "$R/b" "$R/a"
	refused 1 EXISTS cp "$R/b" hello
	assert_remote a hello
	assert_file hello hello
	remote cp --overwrite "$R/b" "$R/a"
	assert_remote a 'other bytes'
	assert_keys a b
}

@test "transfers of a folder stop before the first byte if one name is taken" {
	server_put t/zero hello
	run upload_tree t
	assert_contains "$output" "EXISTS: $R/t/zero exists"
	assert_keys t/zero
	remote cp -r --overwrite tree "$R/t"
	remote cp -r "$R/t" "$R/u/"
	assert_keys "${TREE[@]/#/t/}" "${TREE[@]/#/u/}"
	assert_tree u tree
}

@test "transfers go into a folder" {
	remote cp hello "$R/d/"
	remote cp --overwrite hello other "$R/e"
	assert_keys d/hello e/hello e/other
	remote cp "$R/e/hello" "$R/e/other" both
	remote cp "$R/d/hello" new/deep/
	assert_equal "$(cat both/hello both/other new/deep/hello)" $'hello\nother bytes\nhello'
}

@test "transfers use pipes" {
	printf 'a\0b\r\n' | remote cp - "$R/piped"
	remote cp "$R/piped" - | cmp - <(printf 'a\0b\r\n')
	remote cp "$R/piped" /dev/null
	[[ -c /dev/null ]]
	refused 2 USAGE cp - "$R/" </dev/null
	assert_keys piped
}

@test "transfers keep odd names" {
	local name names=('a b' 'a+b' 'a%20b' 'what?x=1&y' '#1' 'héllo 日本' '-l' '*' "it's \"so\"" 'a;type=d' '<&>')
	mkdir odd
	for name in "${names[@]}"; do echo "$name" >"odd/$name"; done
	remote cp -qr odd "$R/o p+%/"
	remote mv -qr "$R/o p+%/" "$R/q #?/"
	assert_keys "${names[@]/#/q #?/}"
	assert_tree 'q #?' odd
	assert_equal "$(remote cp "$R/q #?/a%20b" -)" a%20b
	remote rm -qr "$R/q #?"
	assert_keys
}

@test "sizes over the limit are refused before anything is sent" {
	head -c 1025 /dev/zero >large
	server_put large large
	LIMITS='max_transfer = 1K' policy
	refused 1 TOO_LARGE cp "$R/large" got
	refused 1 TOO_LARGE cp "$R/large" "$R/copy"
	head -c 1024 large | remote cp - "$R/fits"
	assert_keys fits large
	assert_missing got
	forbid_connecting
	LIMITS='max_transfer = 1K' policy
	refused 1 TOO_LARGE cp large "$R/a"
	refused 1 TOO_LARGE cp -r . "$R/a"
	refused 1 TOO_LARGE cp - "$R/a" </dev/zero
}

@test "sizes over the threshold arrive whole" {
	head -c $((11 * 1024 * 1024 + 1)) /dev/urandom >large
	LIMITS='multipart_threshold = 5M' policy
	remote cp large "$R/large"
	server_get large | cmp - large
	[[ $SERVER_KIND != s3 ]] || assert_matches "$(server_headers large)" 'etag: "[0-9a-f]+-[23]"'
	remote mv "$R/large" "$R/moved"
	remote cp "$R/moved" - | cmp - large
	assert_equal "$(server_uploads)" ''
}

# The local side

@test "local links in the destination are not followed" {
	server_put t/sub/b hello
	mkdir got outside
	ln -s ../outside got/sub
	refused 1 EXISTS cp -r --overwrite "$R/t" got
	assert_contains "$output" link
	rm got/sub
	mkdir got/sub
	ln -s ../../other got/sub/b
	refused 1 EXISTS cp -r "$R/t" got
	remote cp -r --overwrite "$R/t" got
	assert_file got/sub/b hello
	assert_file other 'other bytes'
	assert_equal "$(ls -A outside)" ''
}

@test "local links in the source stay behind" {
	mkdir up
	cp hello up/
	ln -s ../other up/link
	run remote cp -r up "$R/"
	assert_status 0
	assert_contains "$output" 'left out 1 item'
	assert_keys hello
}

@test "local file that is replaced is kept" {
	server_put a hello
	chmod 750 other
	remote cp --overwrite "$R/a" other
	assert_equal "$(cat other) $(stat -c %a other)" 'hello 750'
	belay undo --yes
	assert_file other 'other bytes'
}

@test "local file outlives a failed download" {
	head -c 300000 /dev/zero >large
	server_put large large
	# The gate cannot write past 100 KiB.
	run bash -c 'ulimit -f 100 && trap "" XFSZ && exec "$@"' - \
		belay run -- "$SERVER_KIND" cp --overwrite "$R/large" other
	assert_status 1
	assert_contains "$output" 'File too large'
	assert_file other 'other bytes'
	assert_equal "$(ls -A)" $'hello\nlarge\nother'
}

@test "local files of belay are never transferred" {
	server_put belay.ini hello
	refused 77 DENIED cp --overwrite "$R/belay.ini" "$XDG_CONFIG_HOME/belay/"
	refused 77 DENIED cp -r "$XDG_CONFIG_HOME" "$R/config"
	assert_keys belay.ini
}

# Sync and filters

# changes WORD...: what a command does, as "ACTION:NAME" for each file.
changes() {
	remote "$@" --json | field '" ".join(sorted(i["action"] + ":" + i.get("destination", i["source"]).split("/")[-1]
		for i in j["items"] if i["type"] == "file"))'
}

@test "sync sends what differs, deletes when told, and is undone whole" {
	upload_tree t
	assert_equal "$(changes sync --delete tree "$R/t")" ''
	cp -r tree before
	# The same size, and most likely the same second.
	echo 33 >tree/a
	mv tree/sub/b tree/sub/deep/moved
	server_put t/spared.log hello
	assert_equal "$(changes sync --dry-run tree "$R/t")" 'upload:a upload:moved'
	assert_equal "$(changes sync --delete --exclude '*.log' tree "$R/t")" 'delete:b upload:a upload:moved'
	assert_keys t/{.hidden,a,spared.log,sub/deep/c,sub/deep/moved,void/,zero}
	assert_remote t/a 33
	belay undo --yes
	cp hello before/spared.log
	assert_tree t before
}

@test "sync comes down, and goes between two remote directories" {
	upload_tree t
	remote sync -q "$R/t" down
	remote sync -q "$R/t" "$R/u"
	echo 33 >changed
	server_put t/a changed
	echo mine >down/extra
	server_put u/extra hello
	assert_equal "$(changes sync --delete "$R/t" "$R/u")" 'copy:a delete:extra'
	assert_equal "$(changes sync --delete "$R/t" down)" 'delete:extra download:a'
	belay undo --yes
	assert_equal "$(cat down/a down/extra)" $'22\nmine'
	cp changed tree/a
	assert_tree u tree
}

@test "filters choose the files, and a directory that holds a spared one stays" {
	upload_tree t
	assert_equal "$(changes cp -r --exclude '*' --include '*c' --include a "$R/t" got)" 'download:a download:c'
	assert_equal "$(changes mv -r --exclude 'sub/*' --include sub/b --exclude '[.zv]*' "$R/t" "$R/u")" 'move:a move:b'
	remote rm -qr --exclude sub/deep "$R/t"
	assert_keys t/sub/deep/c u/a u/sub/b
}

# Moves

@test "moves take files and folders" {
	upload_tree t
	remote mv "$R/t/a" "$R/t/sub/"
	remote mv "$R/t/sub/a" "$R/t/a"
	remote mv -r "$R/t" "$R/u/v"
	remote mv -r "$R/u/v" "$R/u"
	assert_keys "${TREE[@]/#/u/}"
	assert_tree u tree
}

@test "moves onto or into themselves lose nothing" {
	local name
	server_put d/a hello
	policy "$(twin same)"
	for name in lab same; do
		refused 2 USAGE mv --overwrite "$R/d/a" "$SERVER_KIND://$name/d/a"
		refused 2 USAGE mv --overwrite "$R/d/a" "$SERVER_KIND://$name/d/"
		refused 2 USAGE mv --overwrite -r "$R/d" "$SERVER_KIND://$name/d/"
		refused 2 USAGE mv --overwrite -r "$R/d" "$SERVER_KIND://$name/d/inner"
	done
	assert_keys d/a
	remote mv "$R/d/a" "$SERVER_KIND://same/d/b"
	assert_keys d/b
	assert_remote d/b hello
}

# Nothing tells the gate that 127.1 is 127.0.0.1.
@test "moves between two roads to one place lose nothing" {
	server_put d/a hello
	policy "$(twin alias | sed 's/127\.0\.0\.1/127.1/')"
	run remote mv --overwrite "$R/d/a" "$SERVER_KIND://alias/d/a"
	assert_matches "$output" '^move: |: CHANGED: '
	assert_remote d/a hello
	server_put d/e/a other
	run remote mv --overwrite -r "$R/d" "$SERVER_KIND://alias/d/e"
	assert_contains "$output" ': CHANGED: '
	assert_remote d/e/a hello
	belay undo --yes
	assert_remote d/a hello
	assert_remote d/e/a 'other bytes'
}

@test "moves reach another backend and are undone" {
	local far=fds op
	[[ $SERVER_KIND != fds ]] || far=ftp
	# Ended with the test's other processes.
	policy "$(
		# shellcheck source=/dev/null
		. "$TESTS/servers/$far.bash"
		start_server >/dev/null
		server_section far | sed 's/TEST_/FAR_/'
		printf 'FAR_ACCESS_KEY=%s\nFAR_SECRET_KEY=%s\n' "$TEST_ACCESS_KEY" "$TEST_SECRET_KEY" >.env
	)" 'auto = *'
	upload_tree t
	op=$(remote mv -r --json "$R/t" "$far://far/there" | field 'j["op"]')
	assert_keys
	R=$far://far assert_tree there tree
	belay undo --yes "$op"
	assert_keys "${TREE[@]/#/t/}"
	assert_tree t tree
	assert_equal "$(remote ls "$far://far/")" ''
}

# Rules

@test "rules refuse before any connection" {
	local words
	forbid_connecting
	policy 'allow = logs/' 'deny = logs/audit/'
	for words in "ls $R/" "stat $R/logs2" "mkdir $R/logs/audit/a" "rm -r $R/logs" \
		"rm $R/logs/../a" "cp $R/logs/./audit/a got" "cp hello $R/" "mv $R/logs/a $R/a" \
		"cp $R/logs/audit/a $R/logs/a" "ls $SERVER_KIND://elsewhere/"; do
		# shellcheck disable=SC2086 # Several words.
		refused 77 DENIED $words
	done
	refused 1 NO_CREDENTIALS stat "$R/logs/a"
	policy 'read_only = yes'
	refused 77 DENIED mv "$R/a" "$R/b"
}

@test "rules hold for each file of a folder" {
	upload_tree t
	policy 'deny = t/sub/deep/' 'deny = u/sub/b'
	run --separate-stderr remote ls -r "$R/"
	assert_lacks "$output" deep
	assert_contains "$stderr" 'left out 1 name'
	refused 77 DENIED cp -r "$R/t" got
	refused 77 DENIED cp -r tree "$R/u"
	refused 77 DENIED cp "$R/t/sub//deep/c" -
	refused 77 DENIED cp "$R/t/sub\\deep/c" -
	refused 77 DENIED cp "$R/t/x\\..\\sub/deep/c" -
	assert_keys "${TREE[@]/#/t/}"
}

@test "rules dry run changes nothing" {
	local words
	server_put d/a hello
	for words in "mkdir $R/e" "rm -r $R/d" "mv $R/d/a $R/b" "cp $R/d/a $R/b" "cp -r $R/d got/deep" \
		"cp --overwrite other $R/d/a"; do
		# shellcheck disable=SC2086 # Several words.
		assert_contains "$(remote $words --dry-run)" '(dry run) '
	done
	assert_equal "$(remote cp --overwrite other "$R/d/a" --dry-run --json |
		field 'j["dry_run"], j["replaced"], j["needs_approval"], j["items"][0]["source"]')" \
		"(True, 1, False, '$PWD/other')"
	assert_keys d/a
	assert_remote d/a hello
	assert_missing got
	assert_equal "$(belay log --all --json)" '[]'
}

# Undo

@test "undo brings back bytes type and metadata" {
	server_put a hello 'content-type: text/x-first' 'meta-colour: deep blue'
	remote cp --overwrite --content-type text/x-second other "$R/a"
	is_ftp || assert_contains "$(server_headers a)" 'content-type: text/x-second'
	remote mv "$R/a" "$R/b"
	assert_contains "$(remote rm "$R/b")" 'belay undo '
	run belay log
	assert_matches "$output" "changed 1 file \(6 B\): $R/a"
	assert_matches "$output" "moved 1 item"
	assert_matches "$output" "removed 1 file \(12 B\): $R/b"
	belay undo --yes --since 1h
	assert_keys a
	assert_remote a hello
	is_ftp || assert_matches "$(server_headers a)" 'content-type: text/x-first.*meta-colour: deep blue'
	belay undo --yes "$(newest_op)"
	assert_keys
}

@test "undo of a folder is itself undone" {
	local before
	upload_tree t
	remote mkdir "$R/t"
	before=$(server_keys)
	remote rm -r "$R/t"
	belay undo --yes
	assert_equal "$(server_keys)" "$before"
	belay undo --yes "$(newest_op)"
	assert_keys
	belay undo --yes "$(newest_op)"
	assert_equal "$(server_keys)" "$before"
	assert_tree t tree
}

@test "undo of a move restores both ends" {
	upload_tree t
	server_put u/a other
	remote mv -r --overwrite "$R/t" "$R/u"
	belay undo --yes
	assert_keys u/a "${TREE[@]/#/t/}"
	assert_remote u/a 'other bytes'
	assert_tree t tree
}

@test "undo takes away new files and directories, one step after another, and is redone" {
	server_put a hello
	upload_tree new/t
	remote cp --overwrite other "$R/new/t/a"
	remote rm "$R/new/t/a"
	belay undo --yes
	belay undo --yes
	assert_remote new/t/a 22
	belay undo --yes
	assert_keys a
	belay redo --yes
	assert_keys a "${TREE[@]/#/new/t/}"
	belay undo --yes
	assert_keys a
}

# random_commands COUNT: a script of changes among a few names. Some of them fail.
random_commands() {
	local i names=(a b c d/a d/b) from to
	for ((i = 0; i < $1; i++)); do
		from=$R/${names[RANDOM % 5]} to=$R/${names[RANDOM % 5]}
		case $((RANDOM % 6)) in
		0 | 1) echo "echo $((RANDOM % 200)) | $SERVER_KIND cp --overwrite - $to" ;;
		2 | 3) echo "$SERVER_KIND mv --overwrite $from $to" ;;
		4) echo "$SERVER_KIND cp --overwrite $from $to" ;;
		5) echo "$SERVER_KIND rm $from" ;;
		esac
	done
}

@test "undo gives back the state before each random step, and redo the state after" {
	local seed states step
	for ((seed = 1; seed <= ${TEST_SEEDS:-1}; seed++)); do
		RANDOM=$seed states=()
		for step in 0 1; do
			states+=("$(remote_contents)")
			random_commands 10 >script
			belay run -- bash -c "echo $seed.$step | $SERVER_KIND cp - $R/$seed.$step; . ./script" >/dev/null 2>&1 || true
		done
		states+=("$(remote_contents)")
		belay undo --yes
		assert_equal "$(remote_contents)" "${states[1]}"
		belay redo --yes
		assert_equal "$(remote_contents)" "${states[2]}"
		belay undo --yes
		belay undo --yes
		assert_equal "$(remote_contents)" "${states[0]}"
		belay redo --yes
	done
}

@test "undo leaves a file that has changed since, and names it" {
	server_put d/a hello
	server_put d/b hello
	mkdir d && echo 1 | tee d/a d/b d/new
	remote cp -qr --overwrite d "$R/d"
	server_put d/b other
	server_put d/new other
	run belay undo --dry-run
	assert_matches "$output" "$R/d/b.*changed since"
	run belay undo --yes
	assert_status 1
	assert_matches "$output" "$R/d/new.*changed since"
	assert_equal "$(server_get d/a) $(server_get d/b) $(server_get d/new)" 'hello other bytes other bytes'
}

@test "undo keeps what is in the way when forced" {
	server_put a hello
	remote rm "$R/a"
	server_put a other
	belay undo --yes --force
	assert_remote a hello
	belay redo --yes
	assert_remote a 'other bytes'
}

@test "undo passes the rules" {
	server_put a hello
	remote rm "$R/a"
	policy 'read_only = yes'
	run belay undo --yes
	assert_status 77
	assert_keys
}

@test "restore takes one file or a folder" {
	upload_tree t
	remote rm -r "$R/t"
	belay trash restore "$R/t/sub/b" --to b
	assert_file b 333
	belay trash restore "$R/t" --to whole
	diff -r tree whole
	belay trash restore "$R/t/a"
	assert_keys t/a
	belay trash restore "$R/t/sub/"
	assert_keys t/a t/sub/b t/sub/deep/c
	assert_remote t/sub/deep/c 4444
}

@test "restore is impossible over keep limit so the user is asked" {
	server_put a other
	LIMITS='keep_limit = 11' policy
	refused 75 PENDING rm "$R/a"
	assert_contains "$output" 'cannot be undone'
	assert_keys a
	belay approve "$(belay pending --json | field 'j[0]["id"]')"
	remote rm "$R/a"
	assert_keys
	assert_contains "$(belay log)" '1 file NOT KEPT'
}

@test "restore never destroys what it cannot keep" {
	server_put d/a hello
	server_put d/b hello
	remote rm -r "$R/d"
	server_put d/b other
	LIMITS='keep_limit = 11' policy
	run belay undo --yes --force
	assert_status 1
	assert_contains "$output" "$R/d/b is in the way"
	assert_remote d/a hello
	assert_remote d/b 'other bytes'
}
