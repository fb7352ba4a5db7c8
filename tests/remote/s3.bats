# SPDX-License-Identifier: MIT
# What is particular to S3, against MinIO behind the fault server.
# shellcheck disable=SC2154,SC2030,SC2031 # bats' run sets output, and each test is a subshell.
load ../lib/helpers
load ../lib/gate
load ../servers/s3

# auto LINE...: nothing needs approval, and a file of 6 MiB goes in two parts.
auto() {
	REMOTE='multipart_threshold = 5M' policy 'auto = *' "$@"
}

s3() {
	agent s3 "$@"
}

# fails CODE WORD...
fails() {
	run s3 "${@:2}"
	assert_status 1
	assert_contains "$output" "$1"
}

make_big() {
	head -c 6M /dev/urandom >big
}

error() {
	echo "<?xml version='1.0'?>  <Error><Code>$1</Code><Message>${2:-}</Message></Error>"
}

listing() {
	echo "<ListBucketResult>$*</ListBucketResult>"
}

object() {
	echo "<Contents><Key>$1</Key><Size>1</Size></Contents>"
}

@test "virtual-host style, through the proxy that the environment names" {
	SECTION=$(SERVER_ENDPOINT=http://localhost:$SERVER_PORT PATH_STYLE=no server_section lab)
	auto
	HTTP_PROXY=http://127.0.0.1:$FAULTY_PORT s3 cp hello 's3://lab/a b+c'
	assert_equal "$(server_get 'a b+c')" hello
	assert_equal "$(requests "^PUT http://$(server_bucket).localhost:$SERVER_PORT/a%20b%2Bc$")" 1
}

@test "temporary credentials work with their token, and a wrong one is not shown" {
	local key secret token
	read -r key secret token < <(server_client session)
	auto 'session_token_ref = TEST_TOKEN'
	TEST_ACCESS_KEY=$key TEST_SECRET_KEY=$secret TEST_TOKEN=$token s3 cp hello s3://lab/a
	assert_equal "$(server_get a)" hello
	TEST_ACCESS_KEY=$key TEST_SECRET_KEY=$secret TEST_TOKEN=${token}x fails AUTH stat s3://lab/a
	assert_lacks "$output" "${token:40:20}"
}

@test "a refused HEAD is explained, and so are a missing bucket and another region" {
	TEST_SECRET_KEY=wrong fails AUTH stat s3://lab/a
	fault 1 ^HEAD reply 301 '' 'x-amz-bucket-region: eu-west-2'
	fails 'its region is eu-west-2' stat s3://lab/a
	SECTION=${SECTION/bucket = /bucket = no-}
	policy
	fails 'no such bucket' stat s3://lab/a
}

@test "a server's words are shown safely, and not at all if they quote part of a key" {
	fault 1 ^GET reply 400 "$(error Odd 'one&#10;two&#x9b;')"
	fails 'Odd: one\ntwo\x' ls s3://lab/
	fault 1 ^GET reply 400 "$(error Odd "got ${TEST_SECRET_KEY:2:14}")"
	fails '(HTTP 400)' ls s3://lab/
}

@test "each new file costs one request" {
	auto
	mkdir tree
	touch tree/{1..60}
	s3 cp -r tree s3://lab/tree
	assert_equal "$(requests ^PUT)" 60
	# But for one on each new connection, which shows whether the server has conditional writes.
	(($(requests .) <= 60 + 4))
}

# fill_d NAME...: d/NAME holds its name. Forgets the requests so far.
fill_d() {
	local name
	mkdir d
	for name; do echo "$name" >"d/$name"; done
	s3 cp -r d s3://lab/d
	: >"$REQUESTS"
}

# meanwhile PATTERN COMMAND...: holds the first such request back until the command has run.
meanwhile() {
	fault 1 "$1" hold "$PWD/go"
	(
		until_true grep -qE "$1" "$REQUESTS"
		"${@:2}"
		touch go
	) 3>&- &
}

@test "a plan's questions are asked side by side" {
	auto
	fill_d a b
	meanwhile '^GET .*max-keys=2&prefix=d' until_true has_requests 3 'max-keys=1000|versioning'
	s3 cp -r --overwrite s3://lab/d/ s3://lab/e/
	assert_equal "$(server_keys | xargs)" 'd/a d/b e/a e/b'
	assert_equal "$(requests 'max-keys=1000|versioning')" 3
}

has_requests() {
	(($(requests "$2") == $1))
}

# has_connections open|close AT_LEAST
has_connections() {
	(($(grep -c "$1" "$REQUESTS.connections") >= $2))
}

# Three files are fetched at once, over the listing's connection and the spares.
spares_serve_download() {
	server_put d/a hello
	server_put d/b hello
	server_put d/c hello
	meanwhile '^GET .*list-type' until_true has_connections open 65
	fault 3 '^GET .*/d/' hold "$PWD/all"
	agent sh -c 's3 cp -qr s3://lab/d/ got && until [ -e checked ]; do sleep 0.05; done' 3>&- &
	local guarded=$!
	until_true has_requests 3 '^GET .*/d/'
	touch all
	# The run goes on, and keeps only those that were used.
	until_true has_connections close 62
	refute has_connections open 66
	touch checked
	wait "$guarded"
	assert_equal "$(cat got/* | xargs)" 'hello hello hello'
}

@test "connections that are opened during a slow listing serve the transfer, and the rest are closed" {
	auto
	spares_serve_download
}

@test "spare connections carry TLS" {
	start_faulty_with_tls
	SECTION=$(SERVER_ENDPOINT=https://127.0.0.1:$FAULTY_PORT server_section lab)
	auto "ca_file = $PWD/ca.pem"
	spares_serve_download
}

@test "spare connections that the server has closed are passed over" {
	auto
	server_put d/a hello
	server_put d/b hello
	server_put d/c hello
	fault 1 '^GET .*list-type' evict 64
	s3 cp -qr s3://lab/d/ got
	assert_equal "$(cat got/* | xargs) $(requests '^GET .*/d/')" 'hello hello hello 3'
}

@test "a move removes its sources in one request, and can be undone" {
	auto
	fill_d {1..20}
	s3 mv -r s3://lab/d/ s3://lab/e/
	assert_equal "$(requests '^POST .*delete') $(requests ^DELETE) $(requests '^HEAD .*/d/')" '1 0 20'
	assert_equal "$(server_keys | cut -c1 | uniq -c | xargs)" '20 e'
	: >"$REQUESTS"
	belay undo --yes
	assert_equal "$(server_keys | cut -c1 | uniq -c | xargs)" '20 d'
	assert_equal "$(requests '^POST .*delete') $(requests ^DELETE) $(requests '^HEAD .*/e/')" '1 0 20'
}

@test "a move leaves a source that has changed since it was copied" {
	auto
	fill_d {a..f}
	fault 1 '^GET .*max-keys=1000&prefix=d' pass
	fault 1 '^GET .*max-keys=1000&prefix=d' hold "$PWD/go"
	(
		until_true has_requests 2 'max-keys=1000&prefix=d'
		server_put d/b hello
		touch go
	) 3>&- &
	fails 'd/b changed meanwhile' mv -r s3://lab/d/ s3://lab/e/
	assert_equal "$(server_keys | xargs) $(server_get d/b)" "d/b $(echo e/{a..f}) hello"
}

@test "a move that fails halfway is finished by the same command" {
	auto
	fill_d a b c
	fault 1 '^PUT .*/e/b' reply 403 "$(error AccessDenied)"
	fails PERMISSION mv -r s3://lab/d/ s3://lab/e/
	s3 mv -r s3://lab/d/ s3://lab/e/
	assert_equal "$(server_keys | xargs)" 'e/a e/b e/c'
}

@test "an interrupted move tells what is in both places, and can be undone or finished" {
	auto
	fill_d {a..f}
	server_put e/a hello
	interrupt_move
	assert_contains "$(<said)" '(0 files done, of 6 files). 6 files may be in both places'
	assert_equal "$(server_keys | xargs)" "$(echo d/{a..f} e/{a..f})"
	belay undo --yes
	assert_equal "$(server_keys | xargs) $(server_get d/a) $(server_get e/a)" "$(echo d/{a..f}) e/a a hello"

	interrupt_move
	s3 mv -r --overwrite s3://lab/d/ s3://lab/e/
	assert_equal "$(server_keys | xargs)" "$(echo e/{a..f})"
	# shellcheck disable=SC2046 # Two ids.
	belay undo --yes $(belay log --json | field 'j[0]["id"] + " " + j[1]["id"]')
	assert_equal "$(server_keys | xargs) $(server_get d/a) $(server_get e/a)" "$(echo d/{a..f}) e/a a hello"
}

# Once all is copied, at the listing that would confirm the sources.
interrupt_move() {
	: >"$REQUESTS"
	fault 1 '^GET .*max-keys=1000&prefix=d' pass
	fault 1 '^GET .*max-keys=1000&prefix=d' stall
	agent sh -c 'echo $$ >pid && exec s3 mv -r --overwrite s3://lab/d/ s3://lab/e/' 2>said 3>&- &
	local guarded=$!
	until_true has_requests 2 'max-keys=1000&prefix=d'
	kill -TERM "$(<pid)"
	refute wait "$guarded"
}

@test "a move whose source cannot be deleted says so, and undo removes the copy" {
	auto
	server_put a hello
	fault 1 '^DELETE|^POST .*delete' reply 403 "$(error AccessDenied)"
	fails '1 file may be in both places' mv s3://lab/a s3://lab/b
	assert_equal "$(server_keys | xargs)" 'a b'
	belay undo --yes
	assert_equal "$(server_keys)" a
}

@test "an undo that goes by a listing finds what has changed, and what has gone" {
	auto
	fill_d {1..9}
	server_put d/3 hello
	server_client delete d/4
	run belay undo --yes
	assert_status 1
	assert_contains "$output" s3://lab/d/3
	assert_equal "$(server_keys) $(requests ^HEAD)" 'd/3 0'
}

@test "an overwrite of many spares a file that has changed since it was kept" {
	auto
	fill_d a b
	meanwhile '^PUT .*/d/a' server_put d/a hello
	fails CHANGED cp -r --overwrite d s3://lab/d
	assert_equal "$(server_get d/a)" hello
}

@test "hundreds of downloads at once fit a low limit on open files" {
	auto
	fill_d {1..200}
	# A slow listing makes the server seem far, and the files are all begun before one ends.
	meanwhile '^GET .*list-type' sleep 0.1
	fault 200 '^GET .*/d/' hold "$PWD/all"
	(
		until_true has_requests 200 '^GET .*/d/'
		touch all
	) 3>&- &
	agent bash -c 'ulimit -Sn 200 && s3 cp -qr s3://lab/d/ got'
	diff -r d got
}

@test "a copy does not replace what has appeared since the listing" {
	auto
	fill_d a b
	meanwhile '^HEAD .*/d/a' server_put e/a hello
	fails EXISTS cp -r s3://lab/d/ s3://lab/e/
	assert_equal "$(server_get e/a)" hello
}

@test "a copy on AWS relies on its condition" {
	auto
	server_put a hello
	fault 2 '^HEAD .*/a$' header server AmazonS3
	fault 1 '^PUT .*/b$' require if-none-match '*'
	s3 cp s3://lab/a s3://lab/b
	assert_equal "$(tail -n 2 "$REQUESTS" | sed 's| .*/| |' | xargs)" 'HEAD a PUT b'
}

@test "a file that appears during an upload is not replaced" {
	auto
	make_big
	echo theirs >theirs
	local name
	for name in hello big; do
		fault 1 "^PUT .*/hello$|^POST .*/big.uploadId" hold "$PWD/go-$name"
		(
			until_true grep -qE "^PUT .*/$name$|^POST .*/$name.uploadId" "$REQUESTS"
			server_put "$name" theirs
			touch "go-$name"
		) 3>&- &
		fails EXISTS cp "$name" "s3://lab/$name"
		assert_equal "$(server_get "$name")" theirs
	done
	assert_equal "$(server_uploads)" ''
}

@test "a server that refuses conditional writes is asked first instead" {
	auto
	fault 1 ^PUT reply 501 "$(error NotImplemented)"
	s3 cp hello s3://lab/a
	assert_equal "$(server_get a)" hello
	assert_equal "$(tail -n 3 "$REQUESTS" | cut -d' ' -f1 | xargs)" 'PUT HEAD PUT'
}

@test "a write whose reply is lost is recognised as one's own" {
	auto
	make_big
	fault 1 '^PUT .*/hello$' lose
	fault 1 '^PUT .*/copy$' lose
	fault 1 '^POST .*uploadId' lose
	s3 cp hello big s3://lab/
	s3 cp s3://lab/hello s3://lab/copy
	assert_equal "$(requests '^PUT .*/(hello|copy)$|^POST .*uploadId')" 6
	assert_equal "$(server_get copy)" hello
	server_get big | cmp - big
}

@test "an overwrite that may have happened can be undone, whatever the last reply says" {
	auto
	echo old >old
	server_put a old
	fault 1 ^PUT lose
	fault 1 ^PUT reply 403 "$(error ExpiredToken)"
	fails 'may have been made' cp --overwrite hello s3://lab/a
	belay undo --yes
	assert_equal "$(server_get a)" old
}

@test "status 200 with an error, or with half a document, is a failure" {
	auto
	make_big
	server_put a hello
	fault 1 '^PUT .*/b$' reply 200 "$(error AccessDenied)"
	fails PERMISSION mv s3://lab/a s3://lab/b
	fault 1 '^POST .*uploadId' reply 200 "$(error InternalError)"
	fault 1 '^POST .*uploadId' reply 200 '<CompleteMultipartUploadResult><ETag>x</ETag>'
	fails REMOTE_ERROR cp big s3://lab/big
	assert_equal "$(requests '^POST .*uploadId')" 2
	assert_equal "$(server_keys)$(server_uploads)" a
}

@test "an upload is checked against the ETag that comes back" {
	auto
	fault 1 ^PUT header etag '"00000000000000000000000000000000"'
	fails HASH_MISMATCH cp hello s3://lab/a
}

without_crc() {
	fault 99 '^HEAD .*/big$' header x-amz-checksum-crc32
}

@test "a file that was uploaded in parts is verified part by part" {
	auto
	make_big
	s3 cp big s3://lab/big
	without_crc
	fault 2 '^GET .*partNumber=2' garble-reply
	fails HASH_MISMATCH cp s3://lab/big got
	assert_missing got
	fault 1 '^GET .*partNumber=1' cut
	s3 cp s3://lab/big got
	cmp big got
	assert_equal "$(requests 'big bytes=2621440-5242879$')" 1

	fault 1 '^HEAD .*partNumber' header x-amz-mp-parts-count
	s3 cp s3://lab/big plain
	cmp big plain
	assert_equal "$(requests '^GET .*/big$')" 1
}

@test "a large upload carries a CRC, which the server checks and a download goes by" {
	auto 'encryption = aws:kms' 'kms_key = lab-key'
	head -c 17M /dev/urandom >big
	fault 1 '^PUT .*partNumber=2' garble-request
	s3 cp big s3://lab/big
	assert_equal "$(requests '^PUT .*partNumber')" 5
	# Under that key there is no MD5.
	fault 2 '^GET .*/big bytes=5242880-' garble-reply
	fails HASH_MISMATCH cp s3://lab/big got
	assert_missing got
	s3 cp s3://lab/big got
	cmp big got
	assert_equal "$(requests '^GET .*partNumber')" 0
}

@test "an upload in one piece whose CRC is not confirmed is checked by its ETag" {
	policy 'auto = *'
	make_big
	fault 1 ^PUT require x-amz-checksum-crc32
	s3 cp big s3://lab/big
	fault 1 ^PUT reply 200 '' 'etag: "00000000000000000000000000000000"'
	fails HASH_MISMATCH cp big s3://lab/other
}

@test "a store that refuses to be asked for a CRC, or has a wrong one, is held to the MD5" {
	auto
	make_big
	s3 cp big s3://lab/big
	local action
	for action in 'reply 400 no' 'header x-amz-checksum-crc32 AAAAAA=='; do
		: >"$REQUESTS"
		fault 1 '^HEAD .*/big$' pass
		# shellcheck disable=SC2086 # Several words.
		fault 1 '^HEAD .*/big$' $action
		s3 cp s3://lab/big - | cmp - big
		assert_equal "$(requests '^GET .*partNumber')" 2
	done
}

@test "an unknown store is sent no CRC" {
	auto
	make_big
	fault 99 '^HEAD|^GET' header server Other
	fault 1 '^POST .*uploads' header server Other
	fault 2 '^PUT .*partNumber' require content-md5
	s3 cp big s3://lab/big
	server_get big | cmp - big
}

@test "a failing server is tried again after a pause, but not for ever" {
	auto
	fault 1 ^PUT reply 500 "$(error InternalError)"
	fault 1 ^PUT reply 502 '<html>Bad Gateway</html>'
	s3 cp hello s3://lab/a
	assert_equal "$(requests ^PUT) $(server_get a)" '3 hello'

	local began=${EPOCHREALTIME/./}
	fault 1 '^GET .*/a$' reply 503 "$(error SlowDown)" 'retry-after: 1'
	assert_equal "$(s3 cp s3://lab/a -)" hello
	((${EPOCHREALTIME/./} - began >= 1000000))

	fault 9 '^HEAD .*/b$' reply 503 ''
	fails 'failing or busy' stat s3://lab/b
	assert_equal "$(requests '^HEAD .*/b$')" 5
}

@test "a server that falls silent is tried once more, from where it stopped" {
	REMOTE='stall_timeout = 1' policy 'auto = *'
	server_put a hello
	fault 1 '^GET .*/a$' freeze
	fault 1 '^GET .*/a bytes=3-5$' stall
	fails 'TIMEOUT: cannot download s3://lab/a: 127.0.0.1' cp s3://lab/a got
	assert_equal "$(requests '^GET .*/a( |$)')" 2
	assert_missing got
}

has_parts_under_way() {
	(($(requests '^PUT .*partNumber') == 2))
}

@test "parts go side by side, and cancelling clears them away" {
	auto
	make_big
	fault 2 '^PUT .*partNumber' stall
	local job
	job=$(s3 cp --background big s3://lab/big)
	until_true has_parts_under_way
	assert_equal "$(server_uploads)" big
	belay jobs cancel "$job"
	assert_equal "$(server_keys)$(server_uploads)" ''
}

@test "an error names its file once" {
	auto
	mkdir tree
	cp hello tree/a
	cp hello tree/b
	s3 cp -r tree s3://lab/
	head -c 200K /dev/urandom >tree/a
	# The look just before it is replaced.
	fault 1 '^HEAD .*/a$' reply 401 ''
	fails 'AUTH: s3://lab/a: the server' cp -r --overwrite tree s3://lab/
	# The download that keeps it.
	fault 1 '^GET .*/b$' reply 401 ''
	fails 'nothing was changed: the server' cp --overwrite hello s3://lab/b
}

@test "what one request cannot copy is copied in parts, with its metadata" {
	auto
	make_big
	server_put 'a +' big 'content-type: text/x-odd' 'meta-owner: Lab  Bot'
	fault 1 '^PUT .*/b$' reply 400 "$(error EntityTooLarge)"
	s3 cp 's3://lab/a +' s3://lab/b
	assert_equal "$(requests '^PUT .*/b.partNumber')" 2
	server_get b | cmp - big
	assert_equal "$(server_headers b | grep -E '^(content-type|meta-)')" \
		$'content-type: text/x-odd\nmeta-owner: Lab  Bot'
}

@test "a batch delete names the key that failed, and retries those left open" {
	auto
	s3 cp hello s3://lab/d/a
	s3 cp hello s3://lab/d/b
	s3 cp hello s3://lab/d/c
	fault 1 '^POST .*delete' reply 200 '<DeleteResult>
		<Error><Key>d/b</Key><Code>AccessDenied</Code></Error>
		<Error><Key>d/a</Key><Code>SlowDown</Code></Error></DeleteResult>'
	fails 'cannot delete d/b' rm -r s3://lab/d/
	assert_equal "$(server_keys)" d/b
}

@test "keys that XML would alter are deleted by themselves" {
	auto
	mkdir d
	touch 'd/<a>&amp;' d/b 'd/c ' $'d/d\uffff'
	s3 cp -r d s3://lab/d
	s3 rm -r s3://lab/d/
	assert_equal "$(server_keys)" ''
	assert_equal "$(requests '^POST .*delete') $(requests ^DELETE)" '1 2'
}

@test "a folder's marker does not hide what it holds" {
	auto
	s3 mkdir s3://lab/d
	server_put d/a hello
	assert_contains "$(s3 ls --max-entries 1 s3://lab/d/)" ' a'
	fails DIR_NOT_EMPTY rm s3://lab/d/
}

@test "a listing is decoded once, and only if it says that it is encoded" {
	fault 1 ^GET reply 200 "$(listing "$(object a+b%2541)<EncodingType>url</EncodingType>")"
	assert_matches "$(s3 ls s3://lab/)" ' a b%41$'
	fault 1 ^GET reply 200 "$(listing "$(object a+b%2541)")"
	assert_matches "$(s3 ls s3://lab/)" ' a\+b%2541$'
}

@test "a listing with no end, or that is not one, is an error" {
	local more='<IsTruncated>true</IsTruncated>' token
	fault 1 ^GET reply 200 "$(listing "$(object a)$more")"
	fails 'no token' ls s3://lab/
	for token in x y x; do
		fault 1 ^GET reply 200 "$(listing "$more<NextContinuationToken>$token</NextContinuationToken>")"
	done
	fails 'same token' ls s3://lab/
	fault 1 ^GET reply 200 '<html>Please sign in</html>'
	fails 'makes no sense' ls s3://lab/
	fault 1 '^GET .*prefix=d' reply 200 "$(listing "$(object elsewhere)")"
	fails 'outside the folder' ls s3://lab/d/
}
