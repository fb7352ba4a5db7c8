# SPDX-License-Identifier: MIT
# What s3.bash and fds.bash share. Each sets SERVER_KIND, and its start_server exports SERVER_HOME,
# SERVER_PID and SERVER_PORT, and the keys as TEST_ACCESS_KEY and TEST_SECRET_KEY.

SERVERS=${BASH_SOURCE[0]%/*}

# start_python PID_VARIABLE PORT_VARIABLE SCRIPT ARGUMENT...: the script prints its port.
start_python() {
	local pipe
	pipe=$(mktemp -u "$SERVER_HOME/port.XXXXXX")
	mkfifo "$pipe"
	/usr/bin/python3 -IS "$SERVERS/$3" "${@:4}" >"$pipe" 2>>"$SERVER_HOME/log" 3>&- &
	export "$1=$!"
	disown "$!"
	read -r "${2?}" <"$pipe" || { cat "$SERVER_HOME/log" >&2 && return 1; }
	export "${2?}"
}

stop_server() {
	[[ -z ${SERVER_PID:-} ]] || kill -KILL "$SERVER_PID"
}

# server_section NAME: a section for a new bucket, which the functions below then work on.
server_section() {
	local bucket=bucket-$SRANDOM
	echo "$bucket" >"$SERVER_HOME/bucket"
	server_client create || return
	cat <<-END
		[${SERVER_KIND:?} $1]
		endpoint = ${SERVER_ENDPOINT:-http://127.0.0.1:${FAULTY_PORT:-$SERVER_PORT}}
		bucket = $bucket
		access_key_ref = TEST_ACCESS_KEY
		secret_key_ref = TEST_SECRET_KEY
	END
	[[ $SERVER_KIND != s3 ]] || printf '%s\n' 'region = us-east-1' "path_style = ${PATH_STYLE:-yes}"
}

server_bucket() {
	cat "$SERVER_HOME/bucket"
}

server_client() {
	/usr/bin/python3 -IS "$SERVERS/client.py" "$SERVER_KIND" "$SERVER_PORT" "$TEST_ACCESS_KEY" \
		"$TEST_SECRET_KEY" "$(server_bucket)" "$@"
}

# server_put PATH FILE ['content-type: TYPE' | 'meta-NAME: VALUE']...
server_put() {
	server_client put "$@"
}

server_get() {
	server_client get "$1"
}

server_keys() {
	server_client keys
}

# server_headers PATH: "name: value" lines, with user metadata as meta-NAME.
server_headers() {
	server_client headers "$1"
}

# The keys of the multipart uploads that are neither finished nor aborted.
server_uploads() {
	server_client uploads
}

# start_faulty [CERTIFICATE_AND_KEY]: in a test, put faulty.py in front of the server. Sections made
# from now on lead through it, and $REQUESTS gets a line for each request.
start_faulty() {
	FAULT_RULES=$SCRATCH/fault-rules REQUESTS=$SCRATCH/requests
	: >"$FAULT_RULES"
	: >"$REQUESTS"
	start_python FAULTY_PID FAULTY_PORT faulty.py "$SERVER_PORT" "$FAULT_RULES" "$REQUESTS" "$@"
}

# In place of the one that runs. Its certificate is ./ca.pem.
start_faulty_with_tls() {
	need openssl
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test \
		-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem 2>/dev/null
	cat key.pem ca.pem >server.pem
	stop_faulty
	start_faulty "$PWD/server.pem"
}

stop_faulty() {
	[[ -z ${FAULTY_PID:-} ]] || kill -KILL "$FAULTY_PID"
	unset FAULTY_PID FAULTY_PORT
}

# fault TIMES PATTERN ACTION [ARGUMENT...]: see faulty.py.
fault() {
	{ printf '%s\0' "$@" && echo; } >>"$FAULT_RULES"
}

# requests PATTERN: how many have matched.
requests() {
	grep -cE -- "$1" "$REQUESTS" || true
}
