# SPDX-License-Identifier: MIT
# What is particular to FDS, and the HTTP client that it shares with S3.
# shellcheck disable=SC2154,SC2030,SC2031 # bats' run sets output, and each test is a subshell.
load ../lib/helpers
load ../lib/gate

# auto LINE...: nothing needs approval, and a file of 6 MiB goes in two parts.
auto() {
	REMOTE='multipart_threshold = 5M' policy 'auto = *' "$@"
}

fds() {
	agent fds "$@"
}

# fails CODE WORD...
fails() {
	run fds "${@:2}"
	assert_status 1
	assert_contains "$output" "$1"
}

make_big() {
	head -c "${1:-6M}" /dev/urandom >big
}

@test "the test server gives the signatures that Xiaomi's clients do" {
	PYTHONPATH=$TESTS/servers /usr/bin/python3 -B - <<-'END'
		from fds import signature
		def check(expected, method, target, headers={}):
		    headers = {"date": "Tue, 03 Mar 2026 08:15:30 GMT", **headers}
		    found = signature("example/Secret+Key=0123456789", method, "/demo-bucket" + target, headers)
		    assert found == expected, target
		binary = {"content-type": "application/octet-stream"}
		check("pO7L29WBz8Gi2pPT/u+MxmvqW70=", "GET", "?prefix=logs%2F&delimiter=%2F&maxKeys=200")
		check("nCRuoCOAsywrcHqpu7ZUO1mIicU=", "GET", "/%E6%97%A5%E5%BF%97/%E6%8A%A5%E5%91%8A%20a%2Bb%25.txt")
		check("3eJQWBsL/vM3LkYOBDRNnXnEvUc=", "PUT", "/notes/hello.txt", {
		    "content-md5": "5d41402abc4b2a76b9719d911017c592", "content-type": "text/plain; charset=utf-8",
		    "x-xiaomi-meta-owner": "Lab Bot", "x-xiaomi-meta-build": "42", "cache-control": "no-cache"})
		check("LoZQePCFiLx7VOAMhCCvGKFmzXU=", "PUT",
		    "/big.bin?uploadId=0f8e2c1a-5b7d-4e39-9a60-1c2d3e4f5a6b&partNumber=2", binary)
		check("wArDefeAux27OUgrAXpwtdNw8sc=", "GET", "/notes/hello.txt?metadata")
		check("Zgn0gevY1CutCaagve2POSQcPvM=", "PUT", "/big.bin?uploads", {"content-type": "application/json"})
		check("ZCwzYrZOrlijIKwjnTA3xELeVDg=", "PUT", "/a.txt?renameTo=dir%2Fb.txt", binary)
		check("awfrZx5xtJRvNM1ciDMvwgo5fDA=", "GET", "/what%3F%23%3B.txt")
	END
}

@test "a wrong key is AUTH, whichever status it has" {
	TEST_ACCESS_KEY=wrong fails AUTH ls fds://lab/
	TEST_SECRET_KEY=wrong fails AUTH ls fds://lab/
}

@test "a put result is never shown, even as an error's body" {
	auto
	fault 1 ^PUT reply 400 '{"signature": "put-result-signature"}'
	fails REMOTE_ERROR cp hello fds://lab/a
	assert_lacks "$output" put-result
	fault 1 ^PUT edit objectName other
	fails REMOTE_ERROR cp hello fds://lab/b
	assert_lacks "$output" put-result
	refute grep -rq put-result "$XDG_DATA_HOME"
}

@test "a move is one rename, even when its reply is lost" {
	auto
	server_put 'a//?#' hello
	fault 1 renameTo lose
	fds mv 'fds://lab/a//?#' 'fds://lab/b +&='
	assert_equal "$(server_keys)" 'b +&='
	assert_equal "$(server_get 'b +&=')" hello
	assert_equal "$(requests 'cp=|^DELETE')" 0
}

@test "a file that appears while the parts are sent is not replaced" {
	auto
	make_big
	fault 1 partNumber=2 hold "$PWD/go"
	(
		until_true grep -q partNumber=2 "$REQUESTS"
		server_put big hello
		touch go
	) 3>&- &
	fails EXISTS cp big fds://lab/big
	assert_equal "$(server_get big)$(server_uploads)" hello
}

@test "a file that is written to while it is sent is CHANGED, and does not arrive" {
	auto
	make_big
	fault 1 partNumber=2 hold "$PWD/go"
	(
		until_true grep -q partNumber=2 "$REQUESTS"
		echo new 1<>big
		touch go
	) 3>&- &
	fails CHANGED cp big fds://lab/big
	assert_equal "$(server_keys)$(server_uploads)" ''
}

@test "an empty upload id is never sent, since an abort would then delete" {
	auto
	make_big
	server_put big hello
	fault 1 uploads reply 200 '{"uploadId": ""}'
	fails REMOTE_ERROR cp --overwrite big fds://lab/big
	assert_equal "$(requests uploadId) $(server_get big)" '0 hello'
}

@test "a file sent in parts keeps its type, and is verified on its way back" {
	auto
	make_big
	fault 1 partNumber=1 garble-request
	fds cp --content-type text/x-odd big fds://lab/big
	assert_contains "$(server_headers big)" 'content-type: text/x-odd'
	assert_lacks "$(fds stat --json fds://lab/big)" belay-parts
	fault 2 'bytes=0-' garble-reply
	fails HASH_MISMATCH cp fds://lab/big got
	fds cp fds://lab/big got
	cmp big got
}

@test "a failed part ends the upload, and an abort that fails is reported" {
	auto
	make_big
	fault 2 partNumber=2 reply 403 'Object Access Denied'
	fails PERMISSION cp big fds://lab/big
	assert_equal "$(server_keys)$(server_uploads)" ''
	fault 1 ^DELETE reply 403 ''
	fails 'parts may remain' cp big fds://lab/big
}

@test "a batch delete believes no failure that it cannot place" {
	auto
	mkdir d
	touch d/{a,b}
	fds cp -r d fds://lab/d
	fault 1 deleteObjects reply 200 '[{"name": "d/a", "error_code": 403}]'
	fault 1 '^DELETE .*/d/a' reply 403 'Object Access Denied'
	fails 'cannot delete d/a' rm -r fds://lab/d/
	assert_equal "$(server_keys)" d/a
}

@test "a listing may leave fields out and come in short pages, but must advance" {
	fault 1 ^GET reply 200 '{"objects": null, "truncated": true, "nextMarker": "x/y z"}'
	fault 1 'marker=x%2Fy%20z' reply 200 '{"objects": [{"name": "a", "size": 5000000001}]}'
	assert_contains "$(fds ls --json fds://lab/)" 5000000001
	fault 2 ^GET reply 200 '{"truncated": true, "nextMarker": "x"}'
	fails 'same token' ls fds://lab/
}

@test "a large download comes in ranges, or whole from a server without them" {
	auto
	make_big 16M
	server_put big big
	fault 2 'bytes=5242880-' garble-reply
	fails HASH_MISMATCH cp fds://lab/big got
	fault 1 'bytes=0-' cut
	fds cp fds://lab/big got
	cmp big got
	assert_equal "$(requests 'bytes=2621440-5242879$')" 1
	fault 9 bytes= reply 200 ''
	fds cp fds://lab/big whole
	cmp big whole
}

@test "a file that is replaced during its download is CHANGED" {
	auto
	server_put a hello
	fault 1 '^GET .*/a$' header upload-time 1700000000000
	fails CHANGED cp fds://lab/a got
	assert_missing got
}

@test "a download that the volume has no room for is not begun" {
	local size
	size=$(($(stat -fc '%b * %S + 1' "$OTHER")))
	REMOTE="max_transfer = $size" policy 'auto = *'
	server_put a hello
	fault 9 metadata header x-xiaomi-meta-content-length "$size"
	fails NO_SPACE cp fds://lab/a "$OTHER/got"
	assert_equal "$(requests '^GET .*/a( |$)')$(ls -A "$OTHER")" 0
}

@test "a download fails if the volume says that it is full only at the close, as NFS may" {
	need cc
	cc -shared -fPIC -D_GNU_SOURCE -o quota.so -x c - <<-'END'
		#include <errno.h>
		#include <sys/stat.h>
		#include <sys/syscall.h>
		#include <unistd.h>
		int close(int fd)
		{
		    struct stat status;
		    int is_download = !fstat(fd, &status) && !status.st_nlink && status.st_size == 6;
		    long result = syscall(SYS_close, fd);
		    return is_download ? errno = EDQUOT, -1 : result;
		}
	END
	auto
	server_put a hello
	ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 LD_PRELOAD=$PWD/quota.so \
		fails NO_SPACE cp fds://lab/a got
	assert_missing got
}

@test "a redirect is not followed, and an endless reply is not read" {
	fault 1 ^GET reply 307 '' "location: http://127.0.0.1:$FAULTY_PORT/elsewhere"
	fails 'redirects' ls fds://lab/
	assert_equal "$(requests .)" 1
	fault 1 ^GET flood
	fails 'too long' ls fds://lab/
}

@test "a certificate must be signed by ca_file, and be for the host" {
	start_faulty_with_tls
	SECTION=$(SERVER_ENDPOINT=https://127.0.0.1:$FAULTY_PORT server_section lab)
	auto
	fails TLS ls fds://lab/
	assert_equal "$(requests .)" 0
	auto "ca_file = $PWD/ca.pem"
	make_big
	fds cp big fds://lab/big
	fds cp fds://lab/big - | cmp - big
	SECTION=${SECTION/127.0.0.1/localhost}
	auto "ca_file = $PWD/ca.pem"
	fails TLS ls fds://lab/
}

@test "no_proxy is honoured, and a proxy's password is not shown" {
	SECTION=$(SERVER_ENDPOINT=http://127.0.0.1:$SERVER_PORT server_section lab)
	policy
	HTTP_PROXY=http://127.0.0.1:$FAULTY_PORT NO_PROXY=127.0.0.1 fds ls fds://lab/
	assert_equal "$(requests .)" 0
	http_proxy=http://127.0.0.1:$FAULTY_PORT fds ls fds://lab/
	assert_equal "$(requests .)" 1
	http_proxy=odd://me:hunter2@127.0.0.1:$FAULTY_PORT fails proxy ls fds://lab/
	assert_lacks "$output" hunter2
}

@test "the storage class is carried through an undo, and the server's own notes are not" {
	policy 'auto = *'
	server_put a hello 'meta-storage-class: Standard_IA' 'meta-ongoing-restore: false' 'meta-owner: lab'
	agent fds rm fds://lab/a
	belay undo --yes
	assert_matches "$(server_headers a)" 'meta-owner: lab.*meta-storage-class: Standard_IA'
	assert_lacks "$(server_headers a)" ongoing-restore
}
