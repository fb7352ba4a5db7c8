# SPDX-License-Identifier: MIT
# OpenSSH's server on loopback, run by the test user. start_ssh_server [SSHD_CONFIG_LINE...] exports:
#
#   SSH_PORT, SSH_PID
#   SSH_USER         lab, whose shell is bash. The accounts sh, zsh, fish, tcsh and nologin have
#                    those shells, and git has git-shell. All are
# really the test user, with the home $SSH_HOME.
#   SSH_KEY          an ed25519 key that they accept; ssh_authorize adds others
#   SSH_PASSWORD     their password
#   SSH_FINGERPRINT  of the ed25519 host key; ssh_fingerprint gives the others
#   SSH_SERVER       the server's own folder, with its log in $SSH_SERVER/log

start_ssh_server() {
	local type tries
	[[ -x /usr/sbin/sshd ]] || skip 'openssh-server is not installed'
	pkg-config nss_wrapper || skip 'libnss-wrapper is not installed'
	export SSH_SERVER SSH_HOME SSH_KEY SSH_PORT SSH_PID SSH_FINGERPRINT
	export SSH_USER=lab SSH_PASSWORD="pass word/$SRANDOM"
	SSH_SERVER=$(mktemp -d /tmp/ssh.XXXXXX)
	SSH_HOME=$SSH_SERVER/home SSH_KEY=$SSH_SERVER/key
	mkdir "$SSH_HOME"
	for type in ed25519 ecdsa; do
		ssh-keygen -q -t "$type" -N '' -f "$SSH_SERVER/host-$type"
	done
	SSH_FINGERPRINT=$(ssh_fingerprint ed25519)
	ssh-keygen -q -t ed25519 -N '' -f "$SSH_KEY"
	ssh_authorize "$SSH_KEY"
	write_ssh_accounts
	write_sshd_config "$@"
	# sshd cannot be left to choose a port.
	for ((tries = 0; tries < 20; tries++)); do
		SSH_PORT=$((10000 + SRANDOM % 20000))
		if launch_sshd; then return; fi
	done
	cat "$SSH_SERVER"/{errors,log} >&2
	return 1
}

write_ssh_accounts() {
	local hash account
	hash=$(openssl passwd -6 -stdin <<<"$SSH_PASSWORD")
	for account in lab:/bin/bash sh:/bin/sh zsh:/bin/zsh fish:/usr/bin/fish tcsh:/bin/tcsh \
		nologin:/usr/sbin/nologin git:/usr/bin/git-shell; do
		echo "${account%:*}:$hash:$EUID:$(id -g)::$SSH_HOME:${account#*:}"
	done >"$SSH_SERVER/passwd"
	echo "lab:x:$(id -g):" >"$SSH_SERVER/group"
}

# The first line that sets an option wins.
write_sshd_config() {
	printf '%s\n' "$@" >"$SSH_SERVER/config"
	cat >>"$SSH_SERVER/config" <<-END
		ListenAddress 127.0.0.1
		HostKey $SSH_SERVER/host-ed25519
		HostKey $SSH_SERVER/host-ecdsa
		AuthorizedKeysFile $SSH_SERVER/authorized
		PidFile $SSH_SERVER/pid
		StrictModes no
		UsePAM no
		UseDNS no
		MaxStartups 100
		DisableForwarding yes
		LogLevel VERBOSE
		Subsystem sftp internal-sftp
	END
}

launch_sshd() {
	env -i LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD="$SSH_SERVER/passwd" \
		NSS_WRAPPER_GROUP="$SSH_SERVER/group" /usr/sbin/sshd -D -p "$SSH_PORT" \
		-f "$SSH_SERVER/config" -E "$SSH_SERVER/log" </dev/null &>>"$SSH_SERVER/errors" 3>&- &
	SSH_PID=$!
	disown "$SSH_PID"
	until [[ -s $SSH_SERVER/pid ]]; do
		kill -0 "$SSH_PID" 2>/dev/null || return
		sleep 0.02
	done
}

stop_ssh_server() {
	[[ -n ${SSH_PID:-} ]] || return 0
	ssh_drop_connections
	kill -KILL "$SSH_PID"
}

# ssh_authorize KEY_FILE
ssh_authorize() {
	cat "$1.pub" >>"$SSH_SERVER/authorized"
}

# ssh_fingerprint ed25519|ecdsa
ssh_fingerprint() {
	ssh-keygen -lf "$SSH_SERVER/host-$1.pub" | cut -d' ' -f2
}

# ssh_section ALIAS: the start of its section in belay.ini.
ssh_section() {
	cat <<-END
		[ssh $1]
		host = 127.0.0.1
		port = $SSH_PORT
		user = $SSH_USER
		fingerprint = $SSH_FINGERPRINT
		key_file = $SSH_KEY
	END
}

# How many logins there have been.
ssh_logins() {
	grep -c '^Accepted [^ ]* for ' "$SSH_SERVER/log" || true
}

# The processes that serve the open connections: the listener's children, and theirs.
ssh_connection_processes() {
	local monitor
	for monitor in $(pgrep -P "$SSH_PID"); do
		echo "$monitor"
		pgrep -P "$monitor" || true
	done
}

# Cuts every connection, and leaves the commands to their fate.
ssh_drop_connections() {
	ssh_connection_processes | xargs -r kill -KILL 2>/dev/null || true
}
