# SPDX-License-Identifier: MIT
# The net undo of remote changes, and what S3 must carry through it. Against MinIO behind the fault
# server; conformance.bash has the cases that every backend must pass.
# shellcheck disable=SC2154 # bats' run sets status and output.
load ../lib/helpers
load ../lib/storage
load ../lib/trash
load ../servers/s3

setup_file() {
	start_server
}

teardown_file() {
	stop_server
}

setup() {
	enter_scratch
	start_faulty
	use_empty_server
}

teardown() {
	stop_faulty
	leave_scratch
}

# step SCRIPT: one step of an agent.
step() {
	belay run -- bash -ec "$1"
}

attributes() {
	server_headers "$1" | grep -E '^(content-type|expires|meta-|server-side-enc|storage-class)'
	server_client tags "$1"
}

put_with_attributes() {
	server_put "$1" "$2" 'content-type: text/x-odd' 'expires: Thu, 01 Jan 2099 00:00:00 GMT' 'meta-owner: lab' \
		'server-side-encryption: aws:kms' 'server-side-encryption-aws-kms-key-id: lab-key' \
		'storage-class: REDUCED_REDUNDANCY' 'tagging: team=a%20b&cost=1%2B1'
}

@test "each URL gets its first state, and what was made and removed stays gone" {
	server_put a hello
	server_put b other
	step "echo 1 | s3 cp --overwrite - $R/a; s3 mv $R/a $R/c; echo 2 | s3 cp - $R/temporary; s3 rm $R/temporary $R/b
		echo 3 | s3 cp - $R/b; echo 4 | s3 cp - $R/new"
	: >"$REQUESTS"
	belay undo --yes
	assert_equal "$(remote_contents)" 'a=hello b=other bytes '
	assert_equal "$(requests '^PUT ')" 2
	belay redo --yes
	assert_equal "$(remote_contents)" 'b=3 c=1 new=4 '
	belay undo --yes --keep-new
	assert_equal "$(remote_contents)" 'a=hello b=other bytes c=1 new=4 '
}

@test "rotated and swapped files go back" {
	local before
	seq 3 | split -l 1 -a 1 --numeric-suffixes=1 - ''
	remote cp 1 2 3 hello other "$R/"
	before=$(remote_contents)
	step "s3 mv --overwrite $R/2 $R/3; s3 mv $R/1 $R/2
		s3 mv $R/hello $R/spare; s3 mv $R/other $R/hello; s3 mv $R/spare $R/other"
	belay undo --yes
	assert_equal "$(remote_contents)" "$before"
}

@test "a moved file that has changed since holds back what a move ties to it, until forced" {
	server_put a hello
	server_put b other
	remote mv --overwrite "$R/a" "$R/b"
	echo later >later
	server_put b later
	run belay undo --yes
	assert_status 1
	assert_contains "$output" "moved to $R/b, which has changed since"
	assert_equal "$(remote_contents)" 'b=later '
	belay undo --yes --force
	assert_equal "$(remote_contents)" 'a=later b=other bytes '
}

@test "the same bytes written again are no conflict, and a later delete is one" {
	server_put a hello
	server_put b hello
	step "s3 cp --overwrite other $R/a; s3 cp --overwrite other $R/b"
	server_put a other
	server_client delete b
	run belay undo --yes
	assert_matches "$output" "$R/b.*deleted since"
	assert_equal "$(remote_contents)" 'a=hello '
}

@test "an undo that is cut short can be run again" {
	upload_tree t
	remote mv -qr "$R/t" "$R/u"
	fault 1 '^POST .*delete' reply 401 ''
	run belay undo --yes
	refute test "$status" = 0
	belay undo --yes "$(belay log --json | field '[s["id"] for s in j if " mv " in s["command"]][0]')"
	assert_keys "${TREE[@]/#/t/}"
}

@test "an upload that is stopped is no overwrite" {
	local pid
	head -c 11M /dev/zero >large
	server_put a hello
	LIMITS='multipart_threshold = 5M' policy
	fault 1 'partNumber=2' stall
	remote cp --overwrite large "$R/a" &
	pid=$!
	until_true grep -q partNumber=2 "$REQUESTS"
	belay jobs cancel "$(belay jobs --json | field 'j[0]["id"]')"
	refute wait "$pid"
	assert_remote a hello
	assert_equal "$(belay log --all --json)" '[]'
}

@test "a versioned bucket is kept by version, with no download and no limit" {
	local before
	put_with_attributes old other
	server_client versioning Enabled
	put_with_attributes a other
	before=$(attributes a)
	LIMITS='keep_limit = 1' policy
	step "s3 cp --overwrite hello $R/a; s3 cp hello $R/new; s3 rm $R/old"
	belay undo --yes
	assert_equal "$(remote_contents)" 'a=other bytes old=other bytes '
	assert_equal "$(attributes a)" "$before"
	belay redo --yes
	assert_equal "$(remote_contents)" 'a=hello new=hello '
	assert_equal "$(requests '^GET [^?]*$')" 0
	belay trash restore "$R/old" --to copy
	assert_file copy 'other bytes'
	server_client versioning Suspended
	refused 75 PENDING rm "$R/a"
}

@test "over keep_limit the small files are kept, and the rest are named" {
	head -c 100 /dev/zero >large
	remote cp hello other large "$R/d/"
	LIMITS='keep_limit = 20' policy
	refused 75 PENDING rm -r "$R/d"
	assert_contains "$output" "Not kept: $R/d/large (100 B)."
	belay approve "$(belay pending --json | field 'j[0]["id"]')"
	assert_contains "$(remote rm -qr "$R/d" 2>&1)" "not kept for undo: $R/d/large"
	run belay undo --yes
	assert_status 1
	assert_matches "$output" "$R/d/large.*keep_limit"
	assert_keys d/hello d/other
	LIMITS='keep_limit = 13' policy
	assert_contains "$(remote rm --dry-run "$R/d/other" "$R/d/hello")" "Not kept: $R/d/other (12 B)."
}

@test "the files that a wildcard names are planned and sent side by side" {
	touch f1 f2 f3
	fault 1 '^HEAD .*/f2$' hold "$PWD/planned"
	fault 1 '^PUT .*/f1$' hold "$PWD/sent"
	remote cp f? "$R/" &
	until_true grep -q '^HEAD .*/f3$' "$REQUESTS"
	touch planned
	until_true grep -q '^PUT .*/f3$' "$REQUESTS"
	touch sent
	wait $!
	assert_keys f1 f2 f3
	remote rm "$R"/f{1..3}
	assert_equal "$(requests '^POST .*delete') $(server_keys)" '1 '
}

@test "a move, a copy and an undo carry the KMS key, the storage class, tags and Expires" {
	local before
	head -c 300K /dev/urandom >large
	put_with_attributes a hello
	put_with_attributes large large
	before=$(attributes a)
	assert_matches "$before" 'expires.*lab-key.*REDUCED.*cost=1\+1 team=a b'
	policy "$(twin same)"
	remote mv "$R/a" "$R/b"
	remote cp "$R/b" s3://same/c
	assert_equal "$(attributes b)" "$before"
	assert_equal "$(attributes c)" "$before"
	remote rm "$R/b" "$R/large"
	belay undo --yes
	assert_equal "$(attributes b)" "$before"
	assert_equal "$(attributes large)" "$before"
}

@test "a redirect is sent again" {
	server_put a hello
	fault 9 '^(GET|HEAD) .*/[ab]$' header x-amz-website-redirect-location /there
	fault 9 '^PUT ' require x-amz-website-redirect-location /there
	remote mv "$R/a" "$R/b"
	remote rm "$R/b"
	belay undo --yes
	assert_keys b
}

@test "the section's encryption and storage class go on new objects, and an undo passes a bucket that insists" {
	head -c 6M /dev/zero >large
	server_put old hello
	fault 99 '^(PUT [^?]*$|POST .*uploads$)' require x-amz-server-side-encryption aws:kms
	refused 1 PERMISSION cp hello "$R/a"
	LIMITS='multipart_threshold = 5M' policy 'encryption = aws:kms' 'kms_key = lab-key' 'storage_class = reduced_redundancy'
	remote cp hello large "$R/"
	assert_matches "$(attributes hello)" 'lab-key.*REDUCED_REDUNDANCY'
	assert_matches "$(attributes large)" 'lab-key.*REDUCED_REDUNDANCY'
	remote rm "$R/old"
	belay undo --yes
	assert_lacks "$(attributes old)" REDUCED
	policy 'encryption = AES256' 'kms_key = lab-key'
	assert_contains "$(belay check 2>&1)" 'kms_key needs encryption = aws:kms'
}

@test "an upload gets the content type of its name" {
	mkdir site && cp hello site/index.html && cp hello site/logo.PNG
	remote sync -q site "$R/"
	remote cp site/index.html "$R/about"
	assert_contains "$(attributes index.html)" text/html
	assert_contains "$(attributes about)" text/html
	assert_contains "$(attributes logo.PNG)" image/png
}

@test "an object that the store would decompress is read, deleted and put back as it is" {
	seq 1000 | gzip >packed
	server_put d/a packed 'content-encoding: gzip'
	server_put d/plain hello
	fault 99 '^(GET|HEAD) .*/d/a$' gunzip
	remote cp "$R/d/a" - | cmp - packed
	remote rm -qr "$R/d"
	belay undo --yes
	server_get d/a | cmp - packed
	assert_contains "$(server_headers d/a)" 'content-encoding: gzip'
}

@test "another client's write between the look and the change is not replaced" {
	local pid
	server_put a hello
	fault 1 '^PUT .*/a$' hold "$PWD/go"
	remote cp --overwrite hello "$R/a" 2>errors &
	pid=$!
	until_true grep -q '^PUT .*/a$' "$REQUESTS"
	server_put a other
	touch go
	refute wait "$pid"
	assert_contains "$(<errors)" CHANGED
	assert_remote a 'other bytes'
	assert_equal "$(belay log --all --json)" '[]'
	fault 1 '^DELETE ' require if-match
	remote rm "$R/a"
}

@test "a store that mishandles If-Match can still be written to" {
	server_put a hello
	fault 1 '^PUT ' reply 412 ''
	fault 1 '^DELETE ' reply 501 ''
	remote cp --overwrite other "$R/a"
	assert_remote a 'other bytes'
	remote rm "$R/a"
	assert_keys
}

@test "after a conflict on completing, a multipart upload starts again" {
	head -c 6M /dev/urandom >large
	LIMITS='multipart_threshold = 5M' policy
	fault 1 '^POST .*uploadId' reply 409 '<Error><Code>ConditionalRequestConflict</Code></Error>'
	remote cp large "$R/"
	server_get large | cmp - large
	assert_equal "$(requests '^POST .*uploads$') $(server_uploads)" '2 '
}

@test "a sync never deletes what it has only left out, or its own source" {
	mkdir -p up/real && cp hello up/real/a && ln -s real up/link
	server_put d/link/a hello
	remote sync --delete up "$R/d"
	assert_keys d/link/a d/real/a
	refused 2 USAGE sync --delete "$R/d/real" "$R/d"
	refused 2 USAGE sync hello "$R/d"
	refused 1 NOT_FOUND sync --delete "$R/missing" up
	refused 2 USAGE rm -r --exclude "$R/d/real/*" "$R/d"
	refused 2 USAGE rm --exclude a "$R/d/real/a"
	assert_keys d/link/a d/real/a
	assert_file up/real/a hello
}

@test "a dry run fails as the real request would" {
	server_put 'd/a' hello
	mkdir -m 555 closed
	refused 1 PERMISSION cp --dry-run "$R/d/a" closed/
	refused 1 EXISTS cp --dry-run hello "$R/d/a"
	refused 1 NOT_FOUND rm --dry-run "$R/d/a" "$R/d/b"
	mkdir x && cp other x/hello
	refused 1 EXISTS cp --dry-run hello x/hello "$R/"
	policy 'deny = d/'
	refused 77 DENIED sync --dry-run --delete x "$R/d"
}

@test "a download works on a volume without hard links or flags to rename, and the old file goes last" {
	local cifs=(stingy links stingy tmpfile stingy rename_flags)
	server_put a hello
	belay run -- "${cifs[@]}" s3 cp "$R/a" got
	assert_file got hello
	fault 1 '^GET .*/a$' reply 403 ''
	run -1 belay run -- "${cifs[@]}" s3 cp --overwrite "$R/a" other
	assert_file other 'other bytes'
	belay run -- "${cifs[@]}" s3 cp --overwrite "$R/a" other
	assert_equal "$(cat other) $(shopt -s dotglob && echo *)" 'hello got hello other'
	belay undo --yes
	assert_file other 'other bytes'
}
