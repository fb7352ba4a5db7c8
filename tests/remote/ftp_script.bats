# SPDX-License-Identifier: MIT
# `ftp NAME`: a classic script, through the gate.
load ../lib/helpers
load ../servers/ftp

setup_file() {
	start_server
}

teardown_file() {
	stop_server
}

setup() {
	enter_scratch
	mkdir "$XDG_CONFIG_HOME/belay"
	SECTION=$(server_section lab)
	policy 'auto = *'
	echo hello >hello
}

policy() {
	printf '%s\n' '[remote]' 'approval_wait = 0' "$SECTION" "$@" >"$XDG_CONFIG_HOME/belay/belay.ini"
}

# script LINE...
script() {
	printf '%s\n' "$@" | belay run -- ftp lab
}

keys() {
	server_keys | xargs -d '\n'
}

@test "every command of the classic client" {
	mkdir up down
	touch up/{a,b}.txt up/c.log up/.d.txt
	run script 'user someone secret' binary 'mkdir work' 'cd work' pwd 'put hello' 'put hello "two words"' \
		'lcd up' 'mput *.txt' 'rename a.txt z.txt' 'delete b.txt' 'mkdir gone' 'rmdir gone' ls \
		'lcd ~/project/down' 'get hello copy' 'mget t* *.txt' 'cd ..' pwd bye 'delete work/hello'
	assert_status 0
	assert_matches "$output" $'directory: /work\n.* 6 two words\n.*directory: /$'
	assert_equal "$(keys)" 'work/hello work/two words work/z.txt'
	assert_equal "$(ls -Am down)" 'copy, two words, z.txt'
	assert_file down/copy hello
}

@test "it stops at the first failure, and names the line" {
	server_put a hello
	run script '' 'cd missing' 'delete a'
	assert_status 1
	assert_contains "$output" 'NOT_FOUND: line 2: '
	assert_equal "$(keys)" a
}

@test "it passes the same gate" {
	server_put closed/a hello
	policy 'deny = closed/'
	run script 'put hello'
	assert_status 75
	run script 'get x/../closed/a'
	assert_status 77
	run script 'cd ..'
	assert_status 77
	assert_equal "$(keys)" closed/a
}

@test "it replaces only with --overwrite, and can be undone" {
	echo old >old
	server_put hello old
	server_put d/a.tmp old
	run script 'put hello'
	assert_contains "$output" EXISTS
	run script 'rmdir d'
	assert_contains "$output" DIR_NOT_EMPTY
	printf 'put hello\nmdelete d/*.tmp\n' | belay run -- ftp -inv --overwrite lab
	assert_equal "$(keys) $(server_get hello)" 'd/ hello hello'
	belay undo --yes --run last
	assert_equal "$(keys) $(server_get hello)" 'd/a.tmp hello old'
}

@test "line ends, a BOM, letter case, indentation and comments change nothing" {
	local end
	for end in $'\n' $'\r\n' $'\r'; do
		printf '\xef\xbb\xbf' >lines
		printf "%s$end" '# first' BINARY '' $'\t Put  hello\ta  # the copy' >>lines
		printf 'rename a #b#' >>lines
		belay run -- ftp lab <lines
		assert_equal "$(keys)" '#b#'
		rm "$FTP_ROOT/#b#"
	done
}

@test "a line that is not understood does nothing, and is not repeated" {
	local line
	server_put a hello
	for line in hunter2 'delete a hunter2' 'delete "a hunter2' 'delete ""' '!rm hunter2' 'ls . hunter2' \
		"delete $(printf 'a%.0s' {1..17000})"; do
		run script "$line"
		assert_status 2
		assert_lacks "$output" hunter2
	done
	printf 'delete a\0.bak' >lines
	run belay run -- ftp lab <lines
	assert_contains "$output" 'NUL byte'
	assert_equal "$(keys)" a
}

@test "a name from the server is never a pipe" {
	server_put - hello
	run script 'mget *' 'ls ?'
	assert_file ./- hello
	assert_matches "${lines[1]}" ' 6 -$'
	assert_equal "$(script 'get - -')" hello
}

@test "a mistyped command is not an empty script, and -i is no promise to ask" {
	server_put a hello
	run belay run -- ftp list </dev/null
	assert_status 77
	belay run -- ftp 127.0.0.1 <<<ls
	run belay run -- ftp rm -i ftp://lab/a
	assert_status 2
	assert_equal "$(keys)" a
}
