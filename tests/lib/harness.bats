# SPDX-License-Identifier: MIT
# The other suites are only as good as these helpers.
# shellcheck disable=SC2016 # eval expands what is in single quotes.
load helpers

@test "tests run unprivileged, against the installed belay" {
	refute test "$EUID" = 0
	assert_equal "$(command -v belay)" "$PREFIX/bin/belay"
	assert_equal "$PWD" "$SCRATCH/home/project"
}

@test "OTHER is the highest writable folder of a second volume" {
	refute test "$(stat -c %d "$OTHER")" = "$(stat -c %d .)"
	touch "$OTHER/file"
	refute touch "$OTHER/../file"
}

@test "snapshot sees each kind of change" {
	local change before
	echo one >file
	ln -s file link
	touch -hd @1 file link
	for change in 'echo two >file; touch -d @1 file' 'chmod 600 file' 'touch -d @1.5 file' \
		'setfattr -n user.a -v b file' 'ln -sf other link; touch -hd @1 link' 'mkdir folder'; do
		before=$(snapshot .)
		assert_snapshot "$before" .
		eval "$change"
		refute assert_snapshot "$before" .
	done
}

@test "snapshot leaves out the stores" {
	local before
	before=$(snapshot "$HOME" "$OTHER")
	mkdir "$XDG_DATA_HOME/belay" "$OTHER/.belay-trash-$EUID"
	assert_snapshot "$before" "$HOME" "$OTHER"
}

@test "snapshot and clean-up cope with odd names, depth and read-only folders" {
	touch $'new\nline\xff'
	mkdir -p "$(printf 'deep/%.0s' {1..1200})"
	chmod -R a-w deep
	assert_equal "$(snapshot . | wc -l)" 1201
}

@test "each assertion can fail" {
	echo text >file
	ln -s nowhere dangling
	run false
	run -1 refute true
	refute assert_status 7
	refute assert_equal a '*'
	refute assert_contains abc d
	refute assert_lacks abc b
	refute assert_matches abc '^b'
	refute assert_file file other
	refute assert_file absent ''
	refute assert_exists absent file
	refute assert_missing dangling absent
}

@test "a failed command or a missing file does not pass for an absence" {
	echo text >file
	refute grep other file
	refute refute grep other absent
	refute eval 'assert_lacks "$(cat absent)" text'
	refute eval 'assert_equal "$(ls absent)" ""'
	assert_lacks "$(cat file)" other
}
