# SPDX-License-Identifier: MIT
# MinIO on loopback. http.bash has the functions that reach it. Its data goes below
# $MINIO_VOLUME, or /tmp.
# shellcheck source=tests/servers/http.bash
. "${BASH_SOURCE[0]%/*}/http.bash"

SERVER_KIND=s3

free_port() {
	/usr/bin/python3 -IS -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

start_minio() {
	SERVER_PORT=$(free_port)
	env -i HOME="$SERVER_HOME" MINIO_ROOT_USER="$TEST_ACCESS_KEY" \
		MINIO_ROOT_PASSWORD="$TEST_SECRET_KEY" MINIO_UPDATE=off MINIO_BROWSER=off \
		MINIO_CALLHOME_ENABLE=off MINIO_DOMAIN=localhost MINIO_API_ODIRECT=off \
		MINIO_KMS_SECRET_KEY="lab-key:$(head -c 32 /dev/urandom | base64)" \
		"$(command -v minio)" server --address "127.0.0.1:$SERVER_PORT" "$SERVER_HOME/data" \
		>"$SERVER_HOME/log" 2>&1 3>&- &
	SERVER_PID=$!
	disown "$SERVER_PID"
	echo ready >"$SERVER_HOME/bucket"
	until server_client create 2>/dev/null; do
		kill -0 "$SERVER_PID" 2>/dev/null && ((SECONDS < $1)) || return
		sleep 0.1
	done
}

start_server() {
	command -v minio >/dev/null ||
		skip 'minio is not installed; scripts/test installs it if micromamba is on PATH'
	export TEST_ACCESS_KEY=AKTEST$SRANDOM TEST_SECRET_KEY=secret/$SRANDOM+$SRANDOM
	export SERVER_HOME SERVER_PID SERVER_PORT
	SERVER_HOME=$(mktemp -d "${MINIO_VOLUME:-/tmp}/minio.XXXXXX")
	# Another suite may take the port before MinIO does.
	local deadline=$((SECONDS + 60))
	start_minio "$deadline" || start_minio "$deadline" || { cat "$SERVER_HOME/log" >&2 && return 1; }
}
