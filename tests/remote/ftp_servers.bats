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
