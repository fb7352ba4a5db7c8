# SPDX-License-Identifier: MIT
# An agent's own sandbox inside a run: the trash is read-only there, or absent.
# shellcheck disable=SC2016 # The sandboxed shell expands what is in single quotes.
load ../lib/helpers
load ../lib/supervised

setup() {
	enter_scratch
	need bwrap
	READ_ONLY=(--ro-bind / / --dev /dev)
	HERE=("${READ_ONLY[@]}" --bind "$PWD" "$PWD")
	ELSEWHERE=("${READ_ONLY[@]}" --bind "$PWD" /mnt --chdir /mnt)
	mkdir -p tree/sub
	make_files tree/sub/file static dynamic written from to
	BEFORE=$(snapshot .)
}

# check_every_door COMMAND...: which starts a sandbox in the project, and is given a command.
check_every_door() {
	run -0 belay run -- "$@" /bin/sh -ec \
		'rm -r tree; rawcalls-static unlink static; /bin/rm dynamic; echo new >written; mv from to'
	# Without /proc, a sanitizer remarks that it cannot find its program.
	assert_equal "$(sed '/WARNING: reading executable name/d' <<<"$output")" ''
	assert_equal "$(recorded | grep -v tree/)" "$(printf '%s\n' 'moved from' 'overwritten written' \
		'removed dynamic' 'removed static' 'removed tree' 'replaced to')"
	undo_run
	assert_reverted "$BEFORE" .
}

@test "every door keeps with a read-only home and the workspace at its own path" {
	check_every_door bwrap "${HERE[@]}"
}

@test "every door keeps with the workspace at another path" {
	check_every_door bwrap "${ELSEWHERE[@]}"
}

@test "every door keeps in process and user namespaces of the sandbox's own" {
	check_every_door bwrap "${ELSEWHERE[@]}" --unshare-all --uid 0 --proc /proc --new-session
}

@test "every door keeps where the home is an empty tmpfs" {
	check_every_door bwrap "${READ_ONLY[@]}" --tmpfs "$HOME" --bind "$PWD" "$PWD"
}

@test "every door keeps in a sandbox inside a sandbox" {
	check_every_door bwrap "${ELSEWHERE[@]}" --bind /proc /proc \
		bwrap --ro-bind / / --bind /mnt /srv --chdir /srv
}

@test "every door keeps in a sandbox without /proc" {
	check_every_door bwrap "${HERE[@]}" --tmpfs /proc
}

@test "every door keeps when the sandbox empties the environment" {
	check_every_door bwrap "${HERE[@]}" --clearenv --setenv PATH "$PATH"
}

@test "every door keeps when a static program empties the environment" {
	need busybox
	check_every_door bwrap "${HERE[@]}" busybox env -i PATH="$PATH"
}

@test "the rm shim keeps in the run's trash when the run's variables are gone" {
	need busybox
	check_every_door bwrap "${READ_ONLY[@]}" --tmpfs "$HOME" --bind "$PWD" "$PWD" \
		busybox env -i HOME="$HOME" PATH="$PREFIX/libexec/belay/shims:$PATH"
}

@test "the rm shim cannot remove the trash when the run's variables are gone" {
	need busybox
	belay run -- rm static
	refute belay run -- busybox env -i HOME="$TMPDIR" "$PREFIX/libexec/belay/shims/rm" -rf \
		"$XDG_DATA_HOME/belay"
	belay trash restore static
	assert_file static static
}

@test "a large file removed in a sandbox is kept by a link, not a copy" {
	local inode
	truncate -s 2M static
	inode=$(stat -c %i static)
	belay run -- bwrap "${ELSEWHERE[@]}" rawcalls-static unlink static
	assert_matches "$(find "$XDG_DATA_HOME" -inum "$inode")" /blobs/
}

@test "a folder with a space in its name, bound from a second volume, is kept under its real path" {
	mkdir "$OTHER/a b"
	make_files "$OTHER/a b/file"
	belay run -- bwrap "${READ_ONLY[@]}" --tmpfs /mnt --bind "$OTHER/a b" '/mnt/c d' rm '/mnt/c d/file'
	assert_recorded "removed $OTHER/a b/file"
}

@test "a single bound file is kept under its real path" {
	belay run -- bwrap "${READ_ONLY[@]}" --tmpfs /mnt --bind written /mnt/a --bind static /mnt/b \
		sh -ec 'echo new >/mnt/a; rawcalls-static open /mnt/b'
	assert_recorded 'overwritten '{written,static}
	undo_run
	assert_reverted "$BEFORE" .
}

@test "what is removed from a private /tmp is kept, and undo does not put it outside" {
	belay run -- bwrap "${READ_ONLY[@]}" --tmpfs "$TMPDIR" --chdir "$TMPDIR" sh -ec \
		'echo private >file; rm file'
	assert_recorded "removed $TMPDIR/file"
	undo_run || true
	assert_missing "$TMPDIR/file"
	belay trash restore "$TMPDIR/file" --to rescued
	assert_file rescued private
}

@test "what the sandbox makes read-only is refused as without belay, and not logged" {
	run -1 belay run -- bwrap "${READ_ONLY[@]}" sh -c 'rm -r tree; rawcalls-static unlink static open written'
	assert_equal "$(grep -c 'Read-only file system$' <<<"$output")" 3
	assert_lacks "$output" belay:
	assert_recorded
}

@test "a descriptor from outside reaches a file that is read-only in the sandbox, and it is kept" {
	belay run -- bwrap "${READ_ONLY[@]}" --unshare-pid --proc /proc sh -ec \
		'echo new >/dev/stdout; rawcalls-static open /dev/fd/5' >>written 5<static
	assert_recorded 'overwritten '{written,static}
	undo_run
	assert_reverted "$BEFORE" .
}

@test "the trash is protected under any path that a sandbox gives it" {
	belay run -- rm static
	run -1 belay run -- bwrap "${READ_ONLY[@]}" --bind "$XDG_DATA_HOME" /mnt sh -c \
		'rm -rf /mnt/belay; rawcalls-static open /mnt/belay/trash/format'
	assert_contains "$output" "belay's own files"
	belay trash restore static
	assert_file static static
}

@test "root in a user namespace cannot destroy unkept what the supervisor may not reach" {
	chmod 0 tree/sub
	run -1 belay run -- unshare --map-root-user rawcalls-static unlink tree/sub/file open tree/sub/file
	assert_contains "$output" 'it cannot be kept (Permission denied)'
	chmod 755 tree/sub
	assert_reverted "$BEFORE" .
}
