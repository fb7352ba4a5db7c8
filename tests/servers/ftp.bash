# SPDX-License-Identifier: MIT
# An FTP server on loopback, with the functions of s3.bash. Set before start_server:
#
#   FTP_SERVER   vsftpd (the default; it has LIST alone), pure-ftpd, pyftpdlib (MLSD), or faulty (see ftp.py)
#   FTP_TLS      none (the default), explicit or implicit; for vsftpd
#   FTP_OPTIONS  more lines for vsftpd.conf, or exported, more options for pure-ftpd
#
# FTP has no buckets: all sections lead to the folder $FTP_ROOT, which server_section empties.
# shellcheck source=tests/servers/http.bash
. "${BASH_SOURCE[0]%/*}/http.bash"

SERVER_KIND=ftp

# make_certificate FILE ADDRESS: a certificate that signs itself, and FILE.key.
make_certificate() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 \
		-subj /CN=belay-test -addext "subjectAltName=IP:$2" -keyout "$1.key" -out "$1" 2>/dev/null
}

# Without root, vsftpd has only the anonymous login, but that can be given a password.
configure_vsftpd() {
	echo "$TEST_SECRET_KEY" >"$SERVER_HOME/passwords"
	cat <<-END
		run_as_launching_user=YES
		seccomp_sandbox=NO
		anonymous_enable=YES
		secure_email_list_enable=YES
		email_password_file=$SERVER_HOME/passwords
		anon_root=$FTP_ROOT
		anon_umask=022
		anon_world_readable_only=NO
		write_enable=YES
		anon_upload_enable=YES
		anon_mkdir_write_enable=YES
		anon_other_write_enable=YES
		port_enable=NO
		delay_failed_login=0
	END
	[[ $FTP_TLS == none ]] || cat <<-END
		ssl_enable=YES
		allow_anon_ssl=YES
		force_anon_logins_ssl=YES
		force_anon_data_ssl=YES
		rsa_cert_file=$FTP_CERTIFICATE
		rsa_private_key_file=$FTP_CERTIFICATE.key
	END
	[[ $FTP_TLS != implicit ]] || echo implicit_ssl=YES
	[[ -z ${FTP_OPTIONS:-} ]] || echo "$FTP_OPTIONS"
}

start_server() {
	export FTP_SERVER=${FTP_SERVER:-vsftpd} FTP_TLS=${FTP_TLS:-none}
	export TEST_ACCESS_KEY=user$SRANDOM TEST_SECRET_KEY="secret/$SRANDOM+%41:@$SRANDOM"
	export SERVER_HOME FTP_ROOT FTP_CERTIFICATE FAULT_RULES REQUESTS
	SERVER_HOME=$(mktemp -d /tmp/ftp.XXXXXX)
	FTP_ROOT=$SERVER_HOME/root FTP_CERTIFICATE=$SERVER_HOME/certificate.pem
	FAULT_RULES=$SERVER_HOME/fault-rules REQUESTS=$SERVER_HOME/requests
	mkdir "$FTP_ROOT"
	touch "$FAULT_RULES" "$REQUESTS"
	[[ $FTP_TLS == none ]] || make_certificate "$FTP_CERTIFICATE" 127.0.0.1
	if [[ $FTP_SERVER == vsftpd ]]; then
		command -v vsftpd >/dev/null || skip 'vsftpd is not installed'
		TEST_ACCESS_KEY=anonymous
		configure_vsftpd >"$SERVER_HOME/vsftpd.conf"
	elif [[ $FTP_SERVER == pure-ftpd ]]; then
		command -v pure-ftpd >/dev/null || skip 'pure-ftpd is not installed; scripts/test unpacks it'
		printf '%s\n' 'root:x:0:0::/:/bin/sh' \
			"$TEST_ACCESS_KEY:$(openssl passwd -6 "$TEST_SECRET_KEY"):1:1::$FTP_ROOT:/bin/sh" >"$SERVER_HOME/passwd"
		echo 'users:x:1:' >"$SERVER_HOME/group"
	else
		/usr/bin/python3 -I -c 'import pyftpdlib' || skip 'python3-pyftpdlib is not installed'
	fi
	start_python SERVER_PID SERVER_PORT ftp.py "$FTP_SERVER" "$SERVER_HOME"
}

server_section() {
	chmod -R u+rwX "$FTP_ROOT" && find "$FTP_ROOT" -mindepth 1 -delete || return
	cat <<-END
		[$SERVER_KIND $1]
		host = 127.0.0.1
		port = $SERVER_PORT
		tls = $FTP_TLS
		user_ref = TEST_ACCESS_KEY
		password_ref = TEST_SECRET_KEY
	END
	[[ $FTP_TLS == none ]] || echo "ca_file = $FTP_CERTIFICATE"
}

# server_put PATH FILE: a PATH that ends in a slash makes a folder.
server_put() {
	local path=$FTP_ROOT/$1
	mkdir -p "${path%/*}" || return
	[[ $path == */ ]] || cat -- "$2" >"$path"
}

server_get() {
	cat "$FTP_ROOT/$1"
}

# Every file, and every empty folder with a final slash.
server_keys() (
	set -o pipefail
	find "$FTP_ROOT" -mindepth 1 \( ! -type d -printf '%P\n' -o -empty -printf '%P/\n' \) |
		LC_ALL=C sort
)

# FTP keeps none.
server_headers() {
	[[ -f $FTP_ROOT/$1 ]]
}

# The temporary files of uploads that are neither finished nor cleared away.
server_uploads() {
	find "$FTP_ROOT" -name '.belay-*' -printf '%P\n'
}
