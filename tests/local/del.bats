# SPDX-License-Identifier: MIT
# shellcheck disable=SC1003 # A backslash before a closing quote is meant.
load ../lib/helpers

setup() {
	enter_scratch
	mkdir -p dir/sub ../outside
	fill a.log b.txt plain .hidden dir/c.log dir/d.txt dir/sub/e.log ../outside/f.log
	ln -s ../outside link
	ln -s ../../outside dir/link
}

fill() {
	local name
	for name; do
		echo "$name" >"$name"
	done
}

del() {
	belay run -- del "$@"
}

rd() {
	belay run -- rd "$@"
}

listing() {
	find . ../outside -mindepth 1 2>/dev/null | sed 's|^\./||' | LC_ALL=C sort
}

# removes STATUS NAMES COMMAND...: COMMAND removes just these, and undo brings them back.
removes() {
	local before names
	before=$(snapshot ..)
	names=$(listing)
	run "${@:3}"
	assert_status "$1"
	assert_equal "$(LC_ALL=C comm -3 <(echo "$names") <(listing) | paste -sd' ')" "$2"
	[[ -z $2 ]] || belay undo --run last --yes
	assert_snapshot "$before" ..
}

@test "del removes the files named, silently" {
	removes 0 '.hidden a.log dir/d.txt' del a.log .hidden "$PWD/dir/d.txt"
	assert_equal "$output" ''
}

@test "switches come in any case, any place, and run together" {
	local all='a.log dir/c.log dir/sub/e.log'
	removes 0 "$all" del /S /Q /F '*.log'
	removes 0 "$all" del /f/S/q '*.log'
	removes 0 "$all" del '*.log' /s
	removes 0 'dir dir/c.log dir/d.txt dir/link dir/sub dir/sub/e.log' rd /Q/s /f dir
}

@test "a bad switch or no name removes nothing" {
	removes 2 '' del a.log /x
	assert_contains "$output" 'invalid switch /x'
	removes 2 '' del /s/x a.log
	removes 2 '' del /a:x a.log
	removes 2 '' del /a:- a.log
	removes 2 '' rd /s /q /p dir
	removes 2 '' del /s /q
	removes 2 '' rd
	removes 1 '' del /s /q ''
	removes 1 '' rd /s /q ''
}

@test "/? prints help and removes nothing" {
	removes 0 '' del '/?' a.log
	assert_contains "$output" 'Usage: del'
	removes 0 '' rd --help
	assert_contains "$output" 'Usage: rd'
}

@test "what is not found fails, and the rest still goes" {
	removes 1 a.log del missing '*.none' 'nowhere\x' 'b.txt\' a.log
	assert_equal "${#lines[@]}" 4
	assert_equal "${lines[0]}" "del: cannot remove 'missing': could not find such a file"
	removes 1 '' del A.LOG '*.LOG'
}

@test "wildcards follow cmd.exe's rules" {
	mkdir w
	fill w/{a,ab,abc,a.b,a.bc,ab.c.d,é,'[a]'}
	removes 0 'w/[a] w/a w/a.b w/a.bc w/ab w/ab.c.d w/abc w/é' del /q 'w\*.*'
	removes 0 'w/[a] w/a w/ab w/abc w/é' del 'w\*.'
	removes 0 'w/a w/a.b w/a.bc' del 'w\a.*'
	removes 0 'w/a w/ab' del 'w\a?'
	removes 0 'w/a w/é' del 'w\?'
	removes 0 'w/abc' del 'w\a?c'
	removes 0 'w/a.b' del 'w\a??.b'
	removes 0 'w/ab.c.d' del 'w\*.d'
	removes 0 'w/a.bc w/abc' del 'w\*bc'
	removes 0 'w/[a]' del 'w\[a]*'
	removes 1 '' del 'w\?a'
	removes 1 '' del 'd*\c.log'
	assert_contains "$output" 'only in the last part'
}

@test "a pattern with many stars is no trap" {
	fill "$(printf 'a%.0s' {1..250})"
	removes 1 '' del "$(printf '*a%.0s' {1..100})b"
}

@test "del /s descends, names each file, and follows no link" {
	removes 0 'a.log dir/c.log dir/sub/e.log' del /s '*.log'
	assert_equal "$output" "$(printf 'Deleted file - %s\n' a.log dir/c.log dir/sub/e.log)"
	removes 0 dir/sub/e.log del /s e.log
	removes 0 'dir/c.log dir/d.txt dir/link dir/sub/e.log' del /s /q dir
	removes 1 '' del /s f.log
}

@test "del /s reports a folder it cannot read, and goes on" {
	chmod 0 dir/sub
	removes 1 'a.log dir/c.log' del /s '*.log'
	assert_contains "$output" "'dir/sub/*.log': Permission denied"
}

@test "del /s passes over a trash folder on its way" {
	cd "$OTHER"
	mkdir old
	fill old/a.log b.log
	rd /s /q old
	assert_exists .belay-trash-*
	run -0 del /s '*.log'
	assert_equal "$output" 'Deleted file - b.log'
}

@test "a folder means its files, after a question" {
	removes 0 'dir/c.log dir/d.txt dir/link' del dir <<<Y
	assert_equal "$output" 'dir/*, Are you sure (Y/N)? '
	removes 0 '' del 'dir\' <<<n
	removes 0 'a.log b.txt link plain' del '*.*' <<<$'what\n yes\r'
	removes 0 dir/sub/e.log del /s dir <<<$'n\ny'
}

@test "a question that nobody answers fails, and says what to do" {
	removes 1 '' del /s dir </dev/null
	assert_contains "$output" 'use /q'
	removes 1 '' rd /s dir </dev/null
	assert_contains "$output" 'use /q'
}

@test "/p asks about each file, and reads no more than its answers" {
	removes 0 'a.log plain' belay run -- sh -c "del /p '*'; cat" <<<$'y\nn\nn\ny\nrest'
	assert_equal "$output" "$(printf '%s, Delete (Y/N)? \n' a.log b.txt link plain)"$'\nrest'
}

@test "a read-only file needs /f" {
	chmod a-w a.log
	removes 1 b.txt del a.log b.txt
	assert_contains "$output" 'add /f'
	removes 0 a.log del /f a.log
}

@test "/a selects by attribute" {
	chmod a-w a.log
	removes 0 a.log del /q /a:r '*'
	removes 0 .hidden del /q /AH '*'
	removes 0 link del /q/al '*'
	removes 0 'b.txt plain' del /q /a:-r-h-l '*'
	removes 0 '.hidden a.log b.txt link plain' del /q /f /a '*'
	removes 1 '' del /q /as '*'
	removes 0 .hidden del '.h*'
}

@test "a link goes alone" {
	local operand
	for operand in link link/ 'link\' 'link\\'; do
		removes 0 link del /q "$operand"
		removes 0 link rd "$operand"
		removes 0 link rd /s /q "$operand"
	done
	removes 1 '' rd /s /q 'link\.'
}

@test "backslashes separate folders" {
	removes 0 dir/sub/e.log del '.\dir/sub\..\sub\e.log'
	removes 0 dir/c.log del "${PWD//\//\\}"'\dir\*.log'
	removes 0 'dir/sub dir/sub/e.log' rd /s /q 'dir\sub\'
}

@test "a name that really holds a backslash or a wildcard means itself" {
	mkdir 'odd\one' 'd*'
	fill 'dir\c.log' '*.txt' 'odd\one/g.log' 'd*/h.log'
	removes 0 'dir\c.log' del 'dir\c.log'
	removes 0 '*.txt' del '*.txt'
	removes 0 'odd\one/g.log' del 'odd\one\*.log'
	removes 0 'd*/h.log' del 'd*\*.log'
	removes 0 'd* d*/h.log' rd /s /q 'd*'
}

@test "drives and network names are refused" {
	local operand
	for operand in 'C:\dir' c:/dir C: '\\server\share' "\\\\${PWD#/}\\dir"; do
		removes 1 '' del /q "$operand"
		assert_contains "$output" 'no drives'
		removes 1 '' rd /s /q "$operand"
	done
	mkdir C:
	fill C:/x
	removes 0 C:/x del 'C:\x'
}

@test "names are made safe for the terminal" {
	fill $'\e[2J.bad'
	run -0 del /s '*.bad'
	assert_equal "$output" 'Deleted file - \x1b[2J.bad'
}

@test "rd takes only empty folders without /s" {
	mkdir empty
	removes 1 empty rd dir a.log missing empty
	assert_contains "$output" "'dir': it is not empty; add /s"
	assert_contains "$output" "'a.log': it is not a folder"
	removes 1 '' rd /s /q a.log
}

@test "rd /s asks, and takes read-only and hidden files" {
	fill dir/sub/.dot
	chmod a-w dir/sub/e.log
	removes 0 '' rd /s dir/sub <<<N
	removes 0 'dir/sub dir/sub/.dot dir/sub/e.log' rd /s dir/sub <<<y
	assert_equal "$output" 'dir/sub, Are you sure (Y/N)? '
}

@test "rd's wildcards match folders alone" {
	mkdir dir2 .dir
	removes 0 'dir dir/c.log dir/d.txt dir/link dir/sub dir/sub/e.log dir2' rd /s /q '*'
	removes 0 'dir/sub dir/sub/e.log' rd /s /q 'dir\*'
	removes 1 '' rd /s /q '*.log'
}

@test "rd /s removes what it can, and names what it cannot" {
	mkdir -m 0 dir/closed
	chmod a-w dir/sub
	removes 1 'dir/c.log dir/closed dir/d.txt dir/link' rd /s /q dir
	assert_equal "$output" "rd: cannot remove 'dir/sub/e.log': Permission denied"
}

@test "rd refuses the current folder and those above it" {
	local operand
	for operand in . .. '..\project' "$HOME" 'dir\..'; do
		removes 1 '' rd /s /q "$operand"
		assert_contains "$output" 'the current folder is in it'
	done
}
