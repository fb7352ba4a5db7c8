# SPDX-License-Identifier: MIT
# A root supervisor, and callers that have given up their rights.
# shellcheck disable=SC2016 # The guarded shell expands what is in single quotes.
load ../lib/helpers
load ../lib/supervised

setup() {
	enter_scratch
	chown 0:0 "$XDG_DATA_HOME"
	DROP=(setpriv --reuid "$TEST_UID" --regid "$TEST_GID" --clear-groups)
}

@test "what a caller without rights destroys is kept, with its owner" {
	local before
	as_user sh -c 'mkdir tree; for name in tree/file static dynamic written; do echo old >$name; done'
	before=$(snapshot .)
	run -0 belay run -- "${DROP[@]}" sh -ec \
		'rm -r tree; rawcalls-static unlink static; /bin/rm dynamic; echo new >written'
	assert_equal "$output" ''
	assert_equal "$(recorded | grep -v tree/)" \
		$'overwritten written\nremoved dynamic\nremoved static\nremoved tree'
	undo_run
	assert_reverted "$before" .
}

@test "nothing is linked or copied for a call that the caller has no right to make" {
	local plain calls=(open secret unlink roots/file unlink sticky/file open closed/open/file
		unlink /proc/self/cwd/closed/open/file rename roots/file mine chmod secret)
	mkdir -p roots sticky closed/open
	make_files secret {roots,sticky,closed/open}/file
	chmod 600 secret
	chmod 1777 sticky
	chmod -R 777 closed/open
	chmod 700 closed
	run -1 as_user rawcalls-static "${calls[@]}"
	plain=$output
	run -1 belay run -- "${DROP[@]}" rawcalls-static "${calls[@]}"
	assert_equal "$output" "$plain"
	assert_missing "$XDG_DATA_HOME/belay/trash/journal"
}

@test "a right that comes from a further group counts" {
	mkdir shared
	make_files shared/file
	chgrp 4242 shared
	chmod 770 shared
	belay run -- setpriv --reuid "$TEST_UID" --regid "$TEST_GID" --groups 7,4242 \
		rawcalls-static unlink shared/file
	assert_recorded 'removed shared/file'
}

@test "a caller that dropped its rights without an exec still reaches its own descriptors" {
	mkdir -m 700 closed
	make_files closed/log
	chmod 666 closed/log
	belay run -- rawcalls-static nobody open /dev/fd/5 5<closed/log
	assert_recorded 'overwritten closed/log'
}

@test "the next caller does not inherit the rights of the last" {
	mkdir -m 700 closed
	make_files closed/file
	belay run -- sh -c 'rawcalls-static nobody unlink closed/file; rawcalls-static unlink closed/file'
	assert_recorded 'removed closed/file'
}

@test "a root supervisor reads a static process that is not dumpable" {
	make_files file
	belay run -- rawcalls-static undumpable unlink file
	assert_recorded 'removed file'
}

@test "in a chroot, paths are taken from the caller's root" {
	mkdir -p jail/etc
	cp "$(command -v rawcalls-static)" jail/
	make_files jail/etc/{one,two}
	ln -s /../etc/two jail/link
	belay run -- chroot jail /rawcalls-static unlink /../etc/one open /link
	assert_recorded 'removed jail/etc/one' 'overwritten jail/etc/two'
}

@test "only a user who gets the supervisor gives up set-user-ID programs" {
	local ask=(belay run -- grep NoNewPrivs /proc/self/status)
	assert_equal "$(stingy listener "${DROP[@]}" "${ask[@]}")" $'NoNewPrivs:\t0'
	assert_equal "$(as_user "${ask[@]}")" $'NoNewPrivs:\t1'
	assert_equal "$("${ask[@]}")" $'NoNewPrivs:\t0'
}

@test "a set-id program that fails for want of its rights is explained, and one that works is not" {
	chown "$TEST_UID" "$XDG_DATA_HOME"
	install -m 4755 /bin/cat ../set-id
	install -m 600 /etc/passwd private
	run -1 as_user belay run -- ../set-id private
	assert_equal "${#lines[@]}" 2
	assert_matches "${lines[1]}" '^belay: set-id is a set-id program.*--preload-only'
	run -0 as_user belay run -- ../set-id /dev/null
	assert_equal "$output" ''
	run -1 as_user belay run -- cat private
	assert_lacks "$output" belay
}
