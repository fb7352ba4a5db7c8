# SPDX-License-Identifier: MIT
# The page of `belay web` and requests to vsftpd.
load ../lib/helpers
load ../lib/web
load ../servers/ftp

setup_file() {
	start_server
}

teardown_file() {
	stop_server
}

@test "a request shows who asks and every file, and its grant lasts until it is revoked" {
	check_grant ftp://lab
}
