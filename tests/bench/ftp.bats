# SPDX-License-Identifier: MIT
# FTP beside curl, on vsftpd.
# shellcheck disable=SC2016 # compare gives --prepare and --check to a shell.
load bench
load ../servers/ftp

setup_file() {
	need curl
	start_server
}

teardown_file() {
	stop_server
}

setup() {
	enter_scratch
	mkdir "$XDG_CONFIG_HOME/belay"
	{ server_section lab && echo 'auto = *'; } >"$XDG_CONFIG_HOME/belay/belay.ini"
	echo "user = \"$TEST_ACCESS_KEY:$TEST_SECRET_KEY\"" >login
	CURL='curl --disable --config login --silent --show-error'
	URL=ftp://127.0.0.1:$SERVER_PORT/big
	head -c 512M /dev/urandom >big
}

# transfer WORK BELAY CURL TARGET_FILE
transfer() {
	sync -f .
	COPY=$4 compare "$1" "belay run -- ftp cp $2" --beside curl "$CURL $3" --target 1.05 \
		--rounds 7 --prepare 'rm -f "$COPY"' --check 'cmp big "$COPY"'
}

@test 'upload' {
	transfer 'FTP upload of 512 MiB' 'big ftp://lab/big' "--upload-file big $URL" "$FTP_ROOT/big"
}

@test 'download' {
	ln big "$FTP_ROOT/big"
	transfer 'FTP download of 512 MiB' 'ftp://lab/big got' "--output got $URL" got
}
