# SPDX-License-Identifier: MIT
# Takes the examples out of the installed man pages and out of docs/, and points them at loopback.
# A suite loads servers/s3 and servers/ssh first.
# shellcheck disable=SC2153 # The servers export them.

page_file() {
	echo "$PREFIX/share/man/man${1##*.}/$1"
}

# section PAGE HEADING: as mdoc.
section() {
	awk -v heading=".Sh $2" '/^\.Sh / { inside = $0 == heading } inside' "$(page_file "$1")"
}

# page_of COMMAND: the first page with it in its synopsis.
page_of() {
	local page
	page=$(awk -v wanted=".Nm $1 " '
		/^\.Sh / { inside = /SYNOPSIS/ }
		inside && /^\.Nm / && sub(/ Cm |$/, " ") && index($0 " ", wanted) == 1 { print FILENAME; exit }
	' "$PREFIX"/share/man/man1/*)
	[[ -n $page ]] || fail "no page has $1 in its synopsis" || return
	echo "${page##*/}"
}

# examples PAGE: the displays under EXAMPLES, as a reader sees them.
examples() {
	section "$1" EXAMPLES |
		sed -n -e 's/^\.Dl //p' -e '/^\.Bd /,/^\.Ed/ { /^\.\(Bd\|Ed\)/!p }' |
		sed -e 's/\\&//g' -e "s/\\\\(aq/'/g" -e 's/\\(dq/"/g' -e 's/\\e/\\/g'
}

# fenced GUIDE LANGUAGE: the blocks of that language in docs/GUIDE.md.
fenced() {
	sed -n "/^\`\`\`$2\$/,/^\`\`\`\$/ { /^\`\`\`/!p }" "$TESTS/../docs/$1.md"
}

indented() {
	sed -n 's/^    //p' "$TESTS/../docs/$1.md"
}

start_servers() {
	export FTP_SETTINGS=$BATS_FILE_TMPDIR/ftp STAND_INS=$BATS_FILE_TMPDIR/bin
	mkdir "$STAND_INS"
	printf '#!/bin/sh\necho GPU 0\n' >"$STAND_INS/nvidia-smi"
	printf '#!/bin/sh\necho Tidy up | belay mark --hook turn\nrm -r src\n' >"$STAND_INS/claude"
	chmod +x "$STAND_INS"/*
	start_ssh_server "SetEnv PATH=$STAND_INS:$PATH" 'DisableForwarding no'
	start_server
	command -v vsftpd >/dev/null || skip 'vsftpd is not installed'
	# Apart, since the two storage servers go by the same variables.
	(
		# shellcheck source=/dev/null
		. "$TESTS/servers/ftp.bash"
		FTP_TLS=explicit start_server
		printf '%s=%q\n' FTP_PID "$SERVER_PID" FTP_PORT "$SERVER_PORT" FTP_ROOT "$FTP_ROOT" \
			FTP_CERTIFICATE "$FTP_CERTIFICATE" FTP_LOGIN "$TEST_ACCESS_KEY" \
			FTP_SECRET "$TEST_SECRET_KEY" >"$FTP_SETTINGS"
	)
	# shellcheck source=/dev/null
	set -a && . "$FTP_SETTINGS" && set +a
}

stop_servers() {
	stop_ssh_server
	stop_server
	[[ -z ${FTP_PID:-} ]] || kill -KILL "$FTP_PID"
}

# The server has one home for whichever user an example names.
on_test_host() {
	sed -E "s#/home/(lab|me)/#$SSH_HOME/#"
}

# A policy as printed, but every section gets a loopback address in place of its own or of the
# default, and S3 a new bucket.
on_loopback() {
	local line
	on_test_host | grep -vE '^(endpoint|bucket|host|port|user) *=' | while IFS= read -r line; do
		echo "$line"
		case $line in
		'[s3 '*) server_section unused | grep -E '^(endpoint|bucket) ' ;;
		'[ftp '*) printf '%s\n' 'host = 127.0.0.1' "port = $FTP_PORT" "ca_file = $FTP_CERTIFICATE" ;;
		'[ssh '*) ssh_section unused | grep -E '^(host|port|user) ' ;;
		esac
	done
}

# The entries of a credentials file, with the test servers' keys as their values.
with_test_keys() {
	sed -E -e "s#^(\w+_ACCESS_KEY):.*#\1: '$TEST_ACCESS_KEY'#" \
		-e "s#^(\w+_SECRET_KEY):.*#\1: '$TEST_SECRET_KEY'#" \
		-e "s#^(FTP_USER):.*#\1: '$FTP_LOGIN'#" -e "s#^(FTP_PASSWORD):.*#\1: '$FTP_SECRET'#"
}

# set_up POLICY CREDENTIALS: both as printed.
set_up() {
	mkdir -p "$CONFIG" "$HOME/.ssh"
	on_loopback <<<"$1" >"$CONFIG/belay.ini"
	(umask 077 && with_test_keys <<<"$2" >"$CONFIG/credentials.yaml")
	sed -n 's/^key_file = ~\///p' <<<"$1" | xargs -I {} cp -p "$SSH_KEY" "$HOME/{}"
}

# pin ALIAS LINE: the line must be that of the server's key.
pin() {
	assert_contains "$2" "fingerprint = $SSH_FINGERPRINT"
	sed -i "/^\[ssh $1\]/a $2" "$CONFIG/belay.ini"
}

# The user in the other terminal, who says yes to everything.
keep_approving() {
	while sleep 0.1; do
		belay pending 2>/dev/null | grep -oE '^[0-9a-f]{10}' | xargs -r belay approve
	done &>/dev/null 3>&- &
	disown
}
