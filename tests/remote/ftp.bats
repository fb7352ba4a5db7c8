# SPDX-License-Identifier: MIT
# What is particular to FTP.
# shellcheck disable=SC2154 # bats' run sets output.
load ../lib/helpers
load ../lib/trash
# shellcheck source=tests/servers/ftp.bash
. "$TESTS/servers/ftp.bash"

# serve SERVER [TLS]: as ftp://lab. It ends with the test.
serve() {
	stop_server
	FTP_SERVER=$1 FTP_TLS=${2:-none}
	start_server
	SECTION=$(server_section lab)
	mkdir -p "$XDG_CONFIG_HOME/belay"
	policy
	echo hello >hello
}

policy() {
	printf '%s\n' '[remote]' 'approval_wait = 0' "stall_timeout = ${STALL:-20}" "$SECTION" \
		'auto = *' "$@" >"$XDG_CONFIG_HOME/belay/belay.ini"
}

ftp() {
	belay run -- ftp "$@"
}

# fails_with CODE WORD...
fails_with() {
	run ftp "${@:2}"
	refute test "$status" = 0
	assert_contains "$output" "$1"
	assert_lacks "$output" "$TEST_SECRET_KEY"
}

listed() {
	ftp ls --json "ftp://lab/${1:-}" |
		field '"|".join(e["name"] + "@" * (e["type"] == "link") for e in j["entries"])'
}

odd_names_round_trip() {
	local name
	mkdir up
	for name in ' lead' 'trail ' 'a -> b' '*' '[a]?' '{a,b}' -l '~root' '%41' 'a;type=a' 'a#b?c' \
		'"q"' .dot 'type=dir; x' 'né'; do
		mkdir "up/$name"
		echo "$name" >"up/$name/$name"
	done
	ftp cp --recursive up ftp://lab/
	diff -r up "$FTP_ROOT"
	ftp mv --recursive 'ftp://lab/*/' 'ftp://lab/~root/-a/'
	mv 'up/*' 'up/~root/-a'
	ftp cp --recursive ftp://lab/ down
	diff -r up down
	ftp rm 'ftp://lab/trail /trail '
	assert_contains "$(server_keys)" $'\ntrail /\n'
}

links_are_not_followed() {
	server_put secret/key hello
	server_put open/
	ln -s ../secret "$FTP_ROOT/open/folder"
	ln -s ../secret/key "$FTP_ROOT/open/file"
	ln -s nowhere "$FTP_ROOT/open/broken"
	policy 'allow = open/'
	assert_equal "$(listed open/)" 'broken@|file@|folder@'
	fails_with 'is a link' ls ftp://lab/open/folder/
	fails_with 'is a link' cp ftp://lab/open/file got
	fails_with 'is a link' cp ftp://lab/open/folder/key got
	fails_with 'is a link' cp hello ftp://lab/open/folder/new
	fails_with 'is a link' rm ftp://lab/open/folder/key
	fails_with 'is a link' mkdir ftp://lab/open/folder/new
	fails_with EXISTS cp hello ftp://lab/open/broken
	assert_missing got
	assert_equal "$(server_keys)" $'open/broken\nopen/file\nopen/folder\nsecret/key'
}

unreadable_is_not_missing() {
	server_put box/old hello
	chmod 300 "$FTP_ROOT/box"
	echo new >new
	fails_with PERMISSION ls ftp://lab/box/
	fails_with EXISTS cp new ftp://lab/box/old
	fails_with PERMISSION stat ftp://lab/box/other
	chmod 600 "$FTP_ROOT/box"
	fails_with PERMISSION stat ftp://lab/box/old
	chmod 700 "$FTP_ROOT/box"
	fails_with NOT_FOUND stat ftp://lab/box/other
	assert_equal "$(server_get box/old)" hello
}

# Short uploads end before the session tickets come, and long ones with those unread.
files_of_any_size_round_trip() {
	local size
	mkdir up
	for size in 0 1 2 3 20K 300K 3M; do
		head -c "$size" /dev/urandom >"up/$size"
	done
	ftp cp --recursive up ftp://lab/
	diff -r up "$FTP_ROOT"
	ftp cp --recursive ftp://lab/ down
	diff -r up down
}

@test "odd names round-trip through LIST" {
	serve vsftpd
	odd_names_round_trip
}

@test "odd names round-trip through MLSD" {
	serve pyftpdlib
	odd_names_round_trip
}

@test "links are flagged and not followed, by LIST" {
	serve vsftpd
	links_are_not_followed
}

@test "links are flagged and not followed, though MLSD hides them" {
	serve pyftpdlib
	links_are_not_followed
}

@test "a folder that cannot be read is not taken for empty" {
	serve vsftpd
	unreadable_is_not_missing
	serve pyftpdlib
	unreadable_is_not_missing
}

@test "a file that the server hides is kept before it is replaced" {
	FTP_OPTIONS='hide_file=*.old' serve vsftpd
	server_put a.old hello
	echo new >new
	assert_equal "$(listed)" ''
	ftp cp --overwrite new ftp://lab/a.old
	assert_equal "$(server_get a.old)" new
	belay undo --yes
	assert_equal "$(server_get a.old)" hello
}

@test "explicit TLS" {
	serve vsftpd explicit
	files_of_any_size_round_trip
}

@test "implicit TLS" {
	serve vsftpd implicit
	files_of_any_size_round_trip
}

@test "a certificate must be trusted, and be the host's" {
	serve vsftpd explicit
	SECTION=$(grep -v ca_file <<<"$SECTION") policy
	fails_with 'set ca_file' ls ftp://lab/
	policy
	make_certificate "$FTP_CERTIFICATE" 127.0.0.2
	fails_with 'not trusted' ls ftp://lab/
}

@test "a server without TLS never gets the password" {
	serve faulty
	SECTION=${SECTION/tls = none/tls = explicit} policy
	fails_with TLS ls ftp://lab/
	refute test "$(requests ^AUTH)" = 0
	assert_equal "$(requests '^(USER|PASS)')" 0
}

@test "a refused login is tried once, and the server's words give nothing away" {
	serve faulty
	fault 1 ^PASS reply "530 $TEST_SECRET_KEY is wrong"
	fails_with AUTH ls ftp://lab/
	assert_equal "$(requests ^PASS)" 1
	fault 1 ^PASS reply $'530 go \e[2Jaway'
	fails_with 'go \x1b[2Jaway' ls ftp://lab/
}

@test "a line break reaches the server in no path and no credential" {
	serve faulty
	fails_with DENIED stat $'ftp://lab/a\r\nDELE b'
	TEST_SECRET_KEY=$'a\nDELE b' fails_with 'line break' ls ftp://lab/
	fails_with DENIED cp hello 'ftp://lab/a\..\..\b'
	assert_equal "$(requests .)" 0
}

@test "the address in a PASV reply is ignored, and so is a proxy variable" {
	STALL=2 serve faulty
	server_put a hello
	fault always ^EPSV reply '500 what?'
	fault always ^PASV misdirect
	ftp_proxy=http://127.0.0.1:$SERVER_PORT ftp cp ftp://lab/a got
	assert_file got hello
	refute test "$(requests ^PASV)" = 0
	assert_equal "$(requests '^(PORT|EPRT|GET)')" 0
}

@test "a script logs in once, and again after a drop" {
	serve faulty
	printf '%s\n' 'put hello a' 'rename a b' ls 'delete b' | ftp lab
	assert_equal "$(requests ^PASS)" 1
	fault 1 ^MLSD drop
	fault 1 ^STOR reply '421 idle for too long'
	fault 1 ^RETR reply '450 busy'
	printf '%s\n' 'put hello a' 'get a got' | ftp lab
	assert_file got hello
	assert_equal "$(server_keys)" a
}

@test "a DOS listing, from a server that takes -a for a name" {
	serve faulty
	printf '%s\r\n' '03-04-20  05:06AM       <DIR>          a b' '03-04-20  05:06AM    7 c' >dos
	fault always ^FEAT reply '500 what?'
	fault always '^LIST -a' reply '550 no such file'
	fault always ^LIST send "$PWD/dos"
	assert_equal "$(listed)" 'a b/|c'
}

@test "a listing that is unsound proves nothing missing" {
	serve faulty
	printf 'type=file;size=6; ../escaped\r\n' >listing
	fault 2 ^MLSD send "$PWD/listing"
	fails_with 'cannot read' cp --recursive ftp://lab/ down
	fails_with 'cannot read' stat ftp://lab/a
	assert_missing escaped
	fault always ^MLSD reply '450 busy'
	fails_with busy stat ftp://lab/a
}

@test "a listing without end is cut off" {
	serve faulty
	fault always ^MLSD flood
	fails_with TOO_LARGE ls ftp://lab/
}

@test "another spelling does not get past a rule" {
	serve faulty
	server_put secret hello
	policy 'deny = secret'
	fault always '^SIZE /SECRET' reply '213 6'
	fails_with 'spell it that way' cp ftp://lab/SECRET got
	assert_equal "$(requests ^RETR)" 0
}

@test "an upload that arrives short never gets its name" {
	serve faulty
	fault 1 ^STOR shorten
	ftp cp hello ftp://lab/a
	assert_equal "$(requests ^STOR)" 2
	cmp hello "$FTP_ROOT/a"
	echo other >other
	fault always ^STOR shorten
	fails_with HASH_MISMATCH cp --overwrite other ftp://lab/a
	cmp hello "$FTP_ROOT/a"
	assert_equal "$(server_keys)" a
}

@test "a download that arrives short is fetched again" {
	serve faulty
	server_put a hello
	printf hel >part
	fault 1 ^RETR send "$PWD/part"
	ftp cp ftp://lab/a got
	cmp hello got
	fault 1 ^RETR occupy "$FTP_ROOT/a"
	fails_with CHANGED cp --overwrite ftp://lab/a got
	cmp hello got
}

@test "a file that appears during an upload is not replaced" {
	serve faulty
	fault 1 ^STOR occupy "$FTP_ROOT/a"
	fails_with EXISTS cp hello ftp://lab/a
	assert_equal "$(server_get a)" 'written by another client'
	assert_equal "$(server_keys)" a
}

@test "a file that is written to while it is sent is CHANGED, and does not arrive" {
	serve faulty
	fault 1 ^STOR occupy "$PWD/hello"
	fails_with CHANGED cp hello ftp://lab/a
	assert_equal "$(server_keys)" ''
}

@test "a refused upload leaves nothing" {
	serve faulty
	fault 1 ^STOR reply '552 over quota'
	fails_with NO_SPACE cp hello ftp://lab/a
	fault 1 ^RNTO reply '553 bad name'
	fails_with 'bad name' cp hello ftp://lab/a
	assert_equal "$(server_keys)" ''
}

@test "a cancelled upload leaves nothing" {
	serve faulty
	head -c 32M /dev/zero >big
	fault 1 ^STOR slow
	local job
	job=$(ftp cp --background big ftp://lab/a)
	until_true compgen -G "$FTP_ROOT/.belay-*"
	belay jobs cancel "$job"
	refute belay jobs wait "$job"
	assert_equal "$(server_keys)" ''
}

@test "a silent server times out" {
	STALL=1 serve faulty
	server_put a hello
	fault always ^RETR stall
	fails_with TIMEOUT cp ftp://lab/a got
	assert_missing got
}

@test "a replaced file keeps its mode" {
	serve pyftpdlib
	server_put a hello
	chmod 700 "$FTP_ROOT/a"
	ftp cp --overwrite hello ftp://lab/a
	assert_equal "$(stat -c %a "$FTP_ROOT/a")" 700
}

@test "a rename whose reply is lost is not done twice" {
	serve faulty
	server_put a hello
	fault 1 ^RNTO lose "$FTP_ROOT/a"
	ftp mv ftp://lab/a ftp://lab/new/folder/b
	assert_equal "$(requests ^RNTO)" 1
	assert_equal "$(server_get new/folder/b)" hello
	assert_equal "$(server_get a)" 'written by another client'
}

@test "changes go through whether the command or its reply is lost" {
	serve faulty
	local verb
	for verb in MKD RNTO DELE RMD; do
		fault 1 "^$verb" drop
		fault 1 "^$verb" lose
	done
	ftp cp hello ftp://lab/folder/a
	assert_equal "$(server_keys)" folder/a
	ftp rm --recursive ftp://lab/folder/
	assert_equal "$(server_keys)" ''
}

@test "where a rename cannot replace, the old file steps aside, and back on failure" {
	serve faulty
	server_put a hello
	echo new >new
	fault 2 '^RNTO /a$' reply '550 that file already exists'
	fails_with 'already exists' cp --overwrite new ftp://lab/a
	assert_equal "$(server_keys) $(server_get a)" 'a hello'
	fault 1 '^RNTO /a$' reply '550 that file already exists'
	ftp cp --overwrite new ftp://lab/a
	assert_equal "$(server_keys) $(server_get a)" 'a new'
}

@test "a refused delete names the file, and the rest go" {
	serve faulty
	server_put d/a hello
	server_put d/b hello
	fault always '^DELE /d/b' reply '550 no'
	fails_with 'd/b' rm --recursive ftp://lab/d/
	assert_equal "$(server_keys)" d/b
}

@test "the logins of a transfer do not each list the way to a deep folder" {
	serve faulty
	mkdir up
	touch up/{1..48}
	server_put a/b/c/d/
	# A slow listing stays in the cache for long.
	fault 1 ^MLSD reply '450 busy'
	fault 1 ^MLSD reply '450 busy'
	fault 1 ^MLSD reply '450 busy'
	ftp cp -qr up ftp://lab/a/b/c/d/new/
	diff -r up "$FTP_ROOT/a/b/c/d/new"
	(($(requests ^PASS) >= 8))
	# Once for MLSD, and once for LIST.
	assert_equal "$(requests '^CWD /a/b$')" 2
}

@test "a link that takes the name of a cached folder is not followed" {
	serve faulty
	server_put secret/key hello
	server_put open/folder/
	ln -s ../secret "$FTP_ROOT/open/link"
	policy 'allow = open/'
	fault 1 ^MLSD reply '450 busy'
	fault 1 ^MLSD reply '450 busy'
	belay run -- sh -c 'ftp rm ftp://lab/open/folder/ &&
		ftp mv ftp://lab/open/link ftp://lab/open/folder &&
		! ftp cp ftp://lab/open/folder/key got' 2>said
	assert_contains "$(<said)" 'is a link'
	assert_missing got
}

@test "a missing name is asked after once, and proved missing by a fresh listing" {
	serve faulty
	fault 1 ^MLSD reply '450 busy'
	fault 1 ^MLSD reply '450 busy'
	run belay run -- sh -c 'ftp ls ftp://lab/ && ftp stat ftp://lab/a'
	assert_contains "$output" NOT_FOUND
	assert_equal "$(requests '^SIZE /a$') $(requests ^MLSD)" '1 4'
}

@test "each listing is of its own folder, whatever was entered or listed before" {
	serve vsftpd
	server_put a/in-a hello
	server_put b/in-b hello
	# shellcheck disable=SC2016 # The inner shell expands it.
	run belay run -- sh -c 'for path in a/ b/ b/ a/in-a b/ a/; do
		case $path in */) ftp ls ftp://lab/$path ;; *) ftp stat ftp://lab/$path >/dev/null ;; esac
	done'
	assert_equal "$(grep -o 'in-.' <<<"$output" | xargs)" 'in-a in-b in-b in-b in-a'
}

@test "a sync goes by the times in MLSD, and asks for those that LIST gives roughly" {
	serve faulty
	mkdir up
	cp hello up/a
	server_put d/a hello
	touch -d '1 hour' "$FTP_ROOT/d/a"
	ftp sync up ftp://lab/d
	assert_equal "$(requests '^(MDTM|RETR|STOR)')" 0
	fault always ^FEAT reply '500 what?'
	ftp sync up ftp://lab/d
	assert_equal "$(requests ^MDTM) $(requests '^(RETR|STOR)')" '1 0'
}
