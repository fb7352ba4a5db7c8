# SPDX-License-Identifier: MIT
# ssh_stage_artifact, between an HTTPS server and an SSH server.

load ../lib/helpers
load ../lib/roots
load ../servers/http

setup_file() {
	start_ssh_server
	export SERVER_HOME=$SSH_SERVER/web
	mkdir "$SERVER_HOME"
	head -c 300000 /dev/urandom >"$SERVER_HOME/model"
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 \
		-subj /CN=belay-test -addext subjectAltName=IP:127.0.0.1,DNS:localhost \
		-keyout "$SERVER_HOME/certificate.key" -out "$SERVER_HOME/certificate" 2>/dev/null
	start_python SERVER_PID SERVER_PORT https.py "$SERVER_HOME/certificate" "$SERVER_HOME" \
		"$SERVER_HOME/requests"
}

teardown_file() {
	stop_server
	stop_ssh_server
}

setup() {
	enter_root
	WEB=https://127.0.0.1:$SERVER_PORT
	: >"$SERVER_HOME/requests"
	artifacts
}

artifacts() {
	policy '[artifacts]' 'enabled = yes' 'domain = 127.0.0.1' "ca_file = $SERVER_HOME/certificate" "$@"
}

# stage URL [SHA256]
stage() {
	in_root stage_artifact path=new/model "url=$1" "sha256=${2:-$(sum "$SERVER_HOME/model")}"
}

assert_fetched() {
	assert_equal "$(cat "$SERVER_HOME/requests")" "$1"
}

assert_nothing_left() {
	assert_equal "$(find "$ROOT" "$TMPDIR" -mindepth 1)" ''
}

@test "a file is staged once, and never replaced" {
	run -0 stage "$WEB/model?signature=hunter2"
	assert_equal "$(field 'j["size"]' <<<"$output")" 300000
	cmp "$SERVER_HOME/model" "$ROOT/new/model"
	echo changed >"$ROOT/new/model"
	fails_with EXISTS stage "$WEB/model"
	assert_equal "$(cat "$ROOT/new/model")" changed
	assert_fetched '127.0.0.1 /model?signature=hunter2'
	assert_lacks "$(audit_log && belay jobs --json)" hunter2
}

@test "what the policy refuses is never fetched" {
	fails_with 'not to HTTPS' stage "http://127.0.0.1:$SERVER_PORT/model"
	fails_with 'not among the listed' stage "https://localhost:$SERVER_PORT/model"
	fails_with 'user or a password' stage "https://127.0.0.1:hunter2@localhost:$SERVER_PORT/model"
	assert_lacks "$output$(audit_log)" hunter2
	fails_with USAGE stage model
	fails_with 'not a SHA-256' stage "$WEB/model" 1234
	fails_with sha256 in_root stage_artifact path=model "url=$WEB/model"
	fails_with read-only belay call ssh_stage_artifact host=lab root=view path=model \
		"url=$WEB/model" "sha256=$(sum /dev/null)"
	policy
	fails_with 'staging is off' stage "$WEB/model"
	assert_fetched ''
	assert_nothing_left
}

@test "every redirect is checked before it is followed" {
	local other=https://localhost:$SERVER_PORT/model
	fails_with 'redirect leads to localhost' stage "$WEB/to?/to?$other"
	fails_with 'redirect is not to HTTPS' stage "$WEB/to?http://127.0.0.1:$SERVER_PORT/model"
	fails_with 'more than 10 redirects' stage "$WEB/loop"
	refute grep -E '^localhost| /model' "$SERVER_HOME/requests"
	assert_nothing_left
	artifacts 'domain = LocalHost'
	stage "$WEB/to?/to?$other"
	cmp "$SERVER_HOME/model" "$ROOT/new/model"
}

@test "the size limit holds whether or not a size is announced" {
	artifacts 'max_size = 100K'
	fails_with 'over max_size' stage "$WEB/model"
	fails_with 'over max_size' stage "$WEB/endless"
	assert_nothing_left
}

@test "a wrong sum, a missing file or an unknown certificate leaves nothing" {
	fails_with HASH_MISMATCH stage "$WEB/model" "$(sum /dev/null)"
	fails_with NOT_FOUND stage "$WEB/missing"
	policy '[artifacts]' 'enabled = yes' 'domain = 127.0.0.1'
	fails_with 'is not trusted' stage "$WEB/model"
	assert_nothing_left
}

@test "a download that breaks off starts over" {
	stage "$WEB/cut/model"
	cmp "$SERVER_HOME/model" "$ROOT/new/model"
	assert_fetched $'127.0.0.1 /cut/model\n127.0.0.1 /cut/model'
}

@test "nothing is fetched before the user has approved that very URL" {
	AUTO=no artifacts
	run -75 stage "$WEB/model"
	approve_pending
	run -75 stage "$WEB/model?other"
	assert_fetched ''
	stage "$WEB/model"
	cmp "$SERVER_HOME/model" "$ROOT/new/model"
}
