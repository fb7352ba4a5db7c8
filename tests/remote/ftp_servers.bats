# SPDX-License-Identifier: MIT
# What only FTP servers have, and where they differ.
# shellcheck disable=SC2154 # bats' run sets status and output.
load ../lib/helpers
load ../lib/storage
load ../lib/trash
load ../servers/ftp

# The server ends with the test's other processes.
use_server() {
	export FTP_SERVER=$1
	start_server
	use_empty_server
}

links_are_never_read_through() {
	server_put closed/secret other
	server_put open/a hello
	ln -s ../closed "$FTP_ROOT/open/folder"
	ln -s ../closed/secret "$FTP_ROOT/open/file"
	policy 'deny = closed/'
	refused 77 DENIED cp "$R/open/file" got
	refused 77 DENIED cp "$R/open/folder/secret" got
	refused 77 DENIED cp hello "$R/open/folder/"
	run remote cp -r "$R/open" got
	assert_status 1
	assert_contains "$output" '2 names left alone'
	assert_equal "$(ls -A got)" a
}

removing_a_link_needs_approval() {
	server_put kept/a hello
	server_put d/ hello
	ln -s ../kept "$FTP_ROOT/d/link"
	refused 75 PENDING rm -r "$R/d"
	belay approve "$(belay pending --json | field 'j[0]["id"]')"
	remote rm -r "$R/d"
	assert_keys kept/a
}

@test "vsftpd: links are never read through" {
	use_server vsftpd
	links_are_never_read_through
}

@test "vsftpd: removing a link needs approval" {
	use_server vsftpd
	removing_a_link_needs_approval
}

@test "pyftpdlib: links are never read through" {
	use_server pyftpdlib
	links_are_never_read_through
}

@test "pyftpdlib: removing a link needs approval" {
	use_server pyftpdlib
	removing_a_link_needs_approval
}

@test "pure-ftpd: links are never read through" {
	use_server pure-ftpd
	links_are_never_read_through
}

@test "pure-ftpd: a listing that it cuts short is never taken as whole" {
	export FTP_OPTIONS='--limitrecursion 10:5'
	use_server pure-ftpd
	mkdir "$FTP_ROOT/d" down && touch "$FTP_ROOT"/d/{01..20} down/{01..20}
	refused 1 TOO_LARGE ls "$R/d"
	assert_contains "$output" LimitRecursion
	refused 1 TOO_LARGE cp -r "$R/d" got
	refused 1 TOO_LARGE sync --delete "$R/d" down
	refused 1 TOO_LARGE rm -r "$R/d"
	# Single files are found, listed or not.
	refused 1 EXISTS cp -r down "$R/d"
	remote rm "$R"/d/{01..20}
	assert_keys d/
	assert_equal "$(find down -type f | wc -l)" 20
}

@test "pure-ftpd: a name that it would alter is refused" {
	use_server pure-ftpd
	server_put a_ hello
	server_put b other
	refused 2 USAGE cp --dry-run other "$R/a "
	refused 2 USAGE cp other "$R/a "
	refused 2 USAGE mv "$R/b" "$R/a "
	refused 2 USAGE cp other "$R/d /c"
	assert_keys a_ b
	assert_remote a_ hello
}

@test "Apache FtpServer: a bare 553 does not stop an overwrite, and 450 refuses a delete" {
	use_server faulty
	server_put a hello
	fault 1 '^RNTO /a$' reply 553\ .
	remote cp --overwrite other "$R/a"
	assert_keys a
	assert_remote a 'other bytes'
	fault always '^DELE /a$' reply '450 .'
	refused 1 PERMISSION rm "$R/a"
	assert_equal "$(requests '^DELE /a$')" 1
}

@test "many files use as many logins as the server allows" {
	use_server faulty
	mkdir many && touch many/{01..32}
	fault 3 ^USER obey
	fault always ^USER reply '421 too many connections'
	remote cp -qr many "$R/"
	assert_keys {01..32}
	assert_equal "$(requests ^USER)" 6
}
