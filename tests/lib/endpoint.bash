# SPDX-License-Identifier: MIT
# What the suites of the S3 endpoint share: MinIO as [s3 test-lab], and the stock clients on PATH.
# shellcheck source=tests/servers/s3.bash
. "$TESTS/servers/s3.bash"
# shellcheck source=tests/lib/trash.bash
. "$TESTS/lib/trash.bash"

S3_CLIENTS=/tmp/s3-clients/bin

setup_file() {
	[[ -d $S3_CLIENTS ]] ||
		skip 'the S3 clients are not installed; scripts/test installs them if micromamba is on PATH'
	assert_equal "$(ip -o link show up | cut -d: -f2)" ' lo'
	start_server
}

teardown_file() {
	stop_server
}

# The prefix is mounted away from where it was made, so the first line of its aws is no use.
install_clients() {
	mkdir "$SCRATCH/bin"
	printf '#!/bin/sh\nexec %s/python %s/aws "$@"\n' "$S3_CLIENTS" "$S3_CLIENTS" >"$SCRATCH/bin/aws"
	chmod +x "$SCRATCH/bin/aws"
	ln -s "$S3_CLIENTS"/{s5cmd,rclone} "$SCRATCH/bin"
	PATH=$SCRATCH/bin:$PATH
}

setup() {
	enter_scratch
	install_clients
	mkdir "$XDG_CONFIG_HOME/belay"
	SECTION=$(server_section test-lab)
	BUCKET=$(server_bucket)
	export BUCKET
	policy 'allow = results/' 'deny = results/private/' 'auto = *'
}

# policy LINE...: belay.ini, with more lines in the section. A request waits $WAIT seconds.
policy() {
	printf '%s\n' '[remote]' "approval_wait = ${WAIT:-0}" "${REMOTE:-}" "$SECTION" "$@" \
		>"$XDG_CONFIG_HOME/belay/belay.ini"
}

agent() {
	belay run -- "$@"
}

# stored KEY TEXT [HEADER...]
stored() {
	echo "$2" >"$SCRATCH/stored"
	server_put "$1" "$SCRATCH/stored" "${@:3}"
}

# contents: each key of the bucket, with its MD5.
contents() {
	server_client contents
}

audit_log() {
	cat "$XDG_DATA_HOME/belay/audit.jsonl"
}

has_pending() {
	[[ $(belay pending --json) != '[]' ]]
}

pending_ids() {
	belay pending --json | field '" ".join(r["id"] for r in j)'
}
