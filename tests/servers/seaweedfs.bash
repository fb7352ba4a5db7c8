# SPDX-License-Identifier: MIT
# SeaweedFS, a second S3 store, with the functions of s3.bash. It takes eight fixed ports, so its
# suite needs a network of its own.
# shellcheck source=tests/servers/http.bash
. "${BASH_SOURCE[0]%/*}/http.bash"

SERVER_KIND=s3

start_server() {
	command -v weed >/dev/null ||
		skip 'seaweedfs is not installed; scripts/test installs it if micromamba is on PATH'
	export TEST_ACCESS_KEY=AKTEST$SRANDOM TEST_SECRET_KEY=secret/$SRANDOM+$SRANDOM
	export SERVER_HOME SERVER_PID SERVER_PORT=8333
	local deadline=$((SECONDS + 120))
	SERVER_HOME=$(mktemp -d /tmp/seaweedfs.XXXXXX)
	cat >"$SERVER_HOME/s3.json" <<-END
		{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List", "Tagging"],
		"credentials": [{"accessKey": "$TEST_ACCESS_KEY", "secretKey": "$TEST_SECRET_KEY"}]}]}
	END
	env -i HOME="$SERVER_HOME" "$(command -v weed)" server -dir "$SERVER_HOME" -ip 127.0.0.1 \
		-master.peers none -master.telemetry=false -master.volumeSizeLimitMB 64 -volume.max 1000 \
		-volume.minFreeSpace 1MiB -s3 -s3.port.iceberg 0 -s3.config "$SERVER_HOME/s3.json" \
		>"$SERVER_HOME/log" 2>&1 3>&- &
	SERVER_PID=$!
	disown "$SERVER_PID"
	echo ready >"$SERVER_HOME/bucket"
	until server_client create 2>/dev/null; do
		if ! kill -0 "$SERVER_PID" 2>/dev/null || ((SECONDS > deadline)); then
			tail "$SERVER_HOME/log" >&2
			return 1
		fi
		sleep 0.2
	done
}
