# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # The guarded shell expands what is in single quotes.
load ../lib/helpers
load ../lib/supervised

# check_every_call DRIVER: each file is named for the call that destroys it.
check_every_call() {
	local name before calls=() expected=()
	mkdir in in/rmdir in/rmdirat
	for name in open openat openat2 creat read-truncating truncate{,64} ftruncate{,64} punch; do
		make_files "in/$name"
		calls+=("$name" "in/$name") expected+=("overwritten in/$name")
	done
	for name in unlink unlinkat rmdir rmdirat; do
		[[ -d in/$name ]] || make_files "in/$name"
		calls+=("$name" "in/$name") expected+=("removed in/$name")
	done
	for name in rename renameat renameat2; do
		make_files "in/$name" "$name"
		calls+=("$name" "in/$name" "$name") expected+=("moved in/$name" "replaced $name")
	done
	for name in chmod fchmod fchmodat; do
		make_files "in/$name"
		calls+=("$name" "in/$name") expected+=("mode set in/$name")
	done
	make_files left right ../roomy
	before=$(snapshot .)

	belay run -- "$1" "${calls[@]}" exchange left right reserve ../roomy
	assert_recorded "${expected[@]}" 'exchanged left' "appended $HOME/roomy" 'appended in/'{ftruncate{,64},punch}
	undo_run
	assert_reverted "$before" .
}

# check_protection DRIVER
check_protection() {
	local before ini=$XDG_CONFIG_HOME/belay/belay.ini trash=$XDG_DATA_HOME/belay/trash
	make_files file gone
	belay run -- rm gone
	mkdir "${ini%/*}"
	before=$(snapshot "$HOME")

	run -1 --separate-stderr belay run -- "$1" unlink "$trash/format" open "$trash/format" \
		append "$trash/format" truncate "$trash/format" chmod "$trash/format" rmdir "${ini%/*}" \
		rename "$trash" stolen rename "$XDG_DATA_HOME" stolen link "$trash/format" stolen \
		creat "$ini" rename file "$ini" link file "$ini" linkat file "$ini" symlink "$ini" \
		symlinkat "$ini" mkdir "$ini" mkdirat "$ini" link-unnamed "$ini" \
		unlink "$PREFIX/lib/belay/libbelay.so" unlink "$PREFIX/libexec/belay/shims/rm"
	assert_snapshot "$before" "$HOME"
	assert_equal "$(grep -c ': Operation not permitted$' <<<"$output")" 20
	# shellcheck disable=SC2154 # run sets it.
	assert_equal "$stderr" \
		"belay: refused to remove $trash/format: belay's own files can only be changed from outside the run"
}

# For a guarded shell, whose grandparent is the supervisor. It is gone when its last thread is.
readonly KILL_SUPERVISOR='reaper=$(ps -o ppid= -p $PPID); kill -KILL $reaper
	while [ "$(ps -o nlwp= -p $reaper)" -gt 1 ] 2>/dev/null; do sleep 0.02; done'

@test "every call of a static program is kept, and recorded once" {
	check_every_call rawcalls-static
}

@test "every call of a 32-bit program is kept, and recorded once" {
	need rawcalls-32
	check_every_call rawcalls-32
}

@test "every call that the library has kept is not recorded again" {
	check_every_call rawcalls
}

@test "what a Go program destroys is kept" {
	local before
	need go
	cat >../main.go <<-'END'
		package main

		import "os"

		func main() {
			temporary, _ := os.CreateTemp(".", "")
			for _, err := range []error{
				os.Rename(temporary.Name(), "saved"),
				os.WriteFile("written", nil, 0o600),
				os.Truncate("cut", 1),
				os.RemoveAll("tree"),
			} {
				if err != nil {
					panic(err)
				}
			}
		}
	END
	CGO_ENABLED=0 GOPROXY=off GOTOOLCHAIN=local go build -o ../destroy ../main.go
	mkdir -p tree/sub
	make_files saved written cut tree/sub/file
	before=$(snapshot .)
	belay run -- ../destroy
	assert_equal "$(recorded | grep -vE 'tree/| [0-9]+$')" \
		$'overwritten cut\noverwritten written\nremoved tree\nreplaced saved'
	undo_run
	assert_reverted "$before" .
}

@test "fchmodat2 is recorded, though libseccomp may not know it" {
	local driver
	need rawcalls-32
	make_files probe
	rawcalls-static fchmodat2 probe || skip "this kernel has no fchmodat2"
	for driver in static 32; do
		make_files "named-$driver" "open-$driver"
		belay run -- "rawcalls-$driver" fchmodat2 "named-$driver" fchmodat2-empty "open-$driver"
	done
	assert_recorded 'mode set '{named,open}-{static,32}
}

@test "a descriptor that has outlived the right to write still has its file kept" {
	make_files file other
	belay run -- rawcalls-static ftruncate-read-only file
	assert_recorded 'appended file' 'mode set file' 'overwritten file'
	belay run --preload-only -- rawcalls ftruncate-read-only other
	belay undo --run last --yes
	assert_file other other
}

@test "RESOLVE_IN_ROOT keeps the file inside that root" {
	mkdir etc
	make_files etc/passwd etc/group
	ln -s /etc/group link
	belay run -- rawcalls-static openat2-in-root /../etc/passwd openat2-in-root link
	assert_recorded 'overwritten etc/'{passwd,group}
}

@test "links are followed as the call follows them" {
	mkdir -p real/sub
	make_files real/written real/spared real/beside
	ln -s real/sub folder
	ln -s "$PWD/real/written" absolute
	ln -s real/spared removed
	ln -s loop loop
	run -1 belay run -- rawcalls-static open absolute unlink removed unlink folder/../beside open loop
	assert_equal "$output" 'open: Too many levels of symbolic links'
	assert_recorded 'overwritten real/written' 'removed removed' 'removed real/beside'
}

@test "io_uring is reported missing" {
	need rawcalls-32
	run -1 belay run -- sh -c 'rawcalls-static io_uring; rawcalls-32 io_uring'
	assert_equal "$output" $'io_uring: Function not implemented\nio_uring: Function not implemented'
}

@test "a static program's own temporaries stay gone after an undo, and another's come back" {
	belay run -- rawcalls-static creat a open a rename a b unlink b mkdir d creat d/f unlink d/f \
		rmdir d symlink s unlink s creat left
	belay run -- rawcalls-static unlink left
	undo_run
	assert_equal "$(ls)" left
	belay undo --since 1h --yes
	assert_equal "$(ls)" ''
}

@test "a call that the kernel refuses has the same error, and leaves nothing in the log" {
	local plain calls=(unlink missing unlink full rmdir full rmdir file unlink file/ open locked
		unlink fixed/file rename file full rename full file rename file "$OTHER/file"
		rename full full/inside open closed/file unlink closed/file open "$(printf %0300d 0)"
		truncate full rmdir full/. unlink '' bad-address chmod /etc/passwd fchmod /etc/passwd)
	mkdir full fixed closed
	make_files file locked {full,fixed,closed}/file
	chmod 444 locked
	chmod 555 fixed
	chmod 0 closed
	run -1 rawcalls-static "${calls[@]}"
	plain=$output
	run -1 belay run -- rawcalls-static "${calls[@]}"
	assert_equal "$output" "$plain"
	assert_recorded
}

@test "a call that only Landlock refuses leaves nothing in the log" {
	rawcalls-static landlock || skip "this kernel has no Landlock"
	mkdir folder
	make_files file from to written
	run -1 belay run -- rawcalls-static landlock unlink file rmdir folder rename from to \
		open written unlink file
	assert_equal "$(grep -c 'Permission denied' <<<"$output")" 5
	assert_recorded
	assert_equal "$(stat -c %h file to)" $'1\n1'
}

@test "a refused call leaves the log while its program and the run go on" {
	mkdir folder
	mkfifo ../input
	belay run -- rawcalls-static rename folder folder/inside await-input <>../input >../said 3>&- &
	await test -s ../said
	await assert_recorded
	echo >../input
	refute wait $!
}

@test "a static program cannot change belay's own files" {
	check_protection rawcalls-static
}

@test "a 32-bit program cannot change belay's own files" {
	need rawcalls-32
	check_protection rawcalls-32
}

@test "a refusal is explained where pidfd_getfd is forbidden, but never into a file opened to read" {
	local ini=$XDG_CONFIG_HOME/belay
	run -1 stingy pidfd_getfd belay run -- rawcalls-static creat "$PREFIX/libexec/belay/shims/rm"
	assert_contains "$output" 'belay: refused to write to'
	make_files input
	mkdir "$ini"
	run -1 stingy pidfd_getfd belay run -- sh -c 'exec rawcalls-static rmdir "$0" 2<input' "$ini"
	assert_file input input
}

@test "/dev/stdout, /dev/fd and /proc/self mean the caller's" {
	local before
	mkdir folder
	make_files out five six cwd folder/file
	before=$(snapshot .)
	belay run -- rawcalls-static open /dev/stdout open /dev/fd/5 truncate /proc/thread-self/fd/6 \
		unlink /proc/self/cwd/cwd unlink /dev/fd/7/file >>out 5<five 6<six 7<folder
	assert_recorded 'overwritten '{out,five,six} 'removed '{cwd,folder/file}
	undo_run
	assert_reverted "$before" .
}

@test "a pipe, a device and a deleted file are written to with nothing kept" {
	make_files deleted
	exec 5<deleted
	rm deleted
	run -0 belay run -- rawcalls-static open /dev/stdout open /dev/null open /dev/fd/5
	assert_equal "$output$(cat <&5)" newnew
	assert_recorded
}

@test "a file deeper than PATH_MAX is kept" {
	local name descend=()
	name=$(printf %0250d 0)
	for _ in {1..20}; do
		descend+=(mkdir "$name" chdir "$name")
	done
	rawcalls-static "${descend[@]}" creat removed creat written
	run -1 belay run -- rawcalls-static "${descend[@]}" unlink removed truncate written
	assert_equal "$(sort -u <<<"$output")" 'mkdir: File exists'
	assert_equal "$(find . -type f -printf '%f %s\n')" 'written 1'
	undo_run
	assert_equal "$(find . -type f -printf '%f %s\n' | sort)" $'removed 3\nwritten 3'
}

@test "a process that is not dumpable works, and the library still covers it" {
	make_files file
	belay run -- rawcalls undumpable unlink file
	assert_recorded 'removed file'
}

@test "a static process that is not dumpable works, and the log says once that it was not seen" {
	make_files one two three
	belay run -- rawcalls-static undumpable unlink one unlink two
	belay run -- rawcalls-static undumpable openat2 three
	assert_missing one two
	assert_recorded 'not kept ' 'not kept '
}

@test "signals without SA_RESTART bring a dynamic program no EINTR" {
	local name calls=()
	make_files {1..200}
	for name in {1..200}; do
		calls+=(creat "$name" chmod "$name" rename "$name" "$name.old" unlink "$name.old")
	done
	belay run -- rawcalls alarms "${calls[@]}"
}

@test "nor do libc's own opens, for terminals and shared memory" {
	belay run -- python3 -c '
import ctypes, os, signal
libc = ctypes.CDLL(None, use_errno=True)
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.0003, 0.0003)
for _ in range(500):
    for fd in *os.openpty(), libc.shm_open(b"/belay-test", os.O_RDWR | os.O_CREAT, 0o600):
        os.close(fd)
    assert libc.shm_unlink(b"/belay-test") == 0
signal.setitimer(signal.ITIMER_REAL, 0)'
}

@test "a static program that retries after a signal has each call recorded once" {
	make_files {1..300}
	belay run -- rawcalls-static alarms unlink-all .
	assert_recorded 'removed '{1..300}
}

@test "one slow copy does not stall another process" {
	need strace
	make_files "$OTHER/slow"
	: >quick
	# strace holds each sendfile until it is killed, and only a copy makes one.
	strace -D -f -o ../trace -e trace=sendfile -e inject=sendfile:delay_enter=600s belay run -- sh -c '
		rawcalls-static open "$OTHER/slow" &
		until grep -q sendfile ../trace; do sleep 0.02; done
		rawcalls-static unlink quick
		wait' 3>&- &
	await test ! -e quick
	assert_file "$OTHER/slow" "$OTHER/slow"
	kill -KILL "$(awk '/^TracerPid/ { print $2 }' "/proc/$!/status")"
	wait $!
	assert_recorded 'removed quick' "overwritten $OTHER/slow"
}

@test "many threads of many processes at once lose nothing" {
	local before
	mkdir -p {1..6}/{1..16}
	make_files {1..6}/{1..16}/{1..8}
	before=$(snapshot .)
	belay run -- sh -c 'for top in *; do rawcalls-static threads $top & done; wait' >../said
	assert_file ../said ''
	assert_equal "$(recorded | grep -v temporary)" "$(printf 'removed %s\n' {1..6}/{1..16}/{1..8} | sort)"
	undo_run
	assert_reverted "$before" .
}

@test "a daemon left behind is still guarded, and holds none of the caller's pipes" {
	make_files file
	mkfifo ../input
	run -0 belay run -- sh -c 'setsid rawcalls-static await-input unlink file <>../input >/dev/null 2>&1 &' 3>&-
	assert_exists file
	echo >../input
	await test ! -e file
	assert_recorded 'removed file'
}

@test "with the supervisor killed, a static program can read and cannot destroy" {
	need rawcalls-32
	make_files file other
	belay run -- sh -c "$KILL_SUPERVISOR"'
		rawcalls-static read file unlink file open file rename other file truncate file
		rawcalls-32 read file unlink file
		: >../done' >../said 2>/dev/null || true
	await test -e ../done
	assert_file ../said "$(printf '%s: Function not implemented\n' unlink open rename truncate unlink)"
	assert_file file file
}

@test "with the supervisor killed, the library and the shims still keep, and undo works" {
	mkdir tree
	make_files tree/file written removed
	belay run -- sh -c "$KILL_SUPERVISOR"'
		echo new >written; /bin/rm removed; rm -r tree; echo left: *
		belay undo --run last --yes
		: >../done' >../said 2>/dev/null || true
	await test -e ../done
	assert_equal "$(head -n 1 ../said)" 'left: written'
	assert_equal "$(cat tree/file written removed)" $'tree/file\nwritten\nremoved'
}

@test "where the kernel refuses the supervisor, the run goes on with the library and says so once" {
	local refused
	for refused in seccomp listener process_vm_readv; do
		make_files "$refused" static
		run -0 stingy "$refused" belay run -- sh -c '/bin/rm "$0"; rawcalls-static unlink static' "$refused"
		assert_equal "${#lines[@]}" 1
		assert_contains "$output" 'belay: the supervisor cannot run here'
		assert_missing static
	done
	assert_recorded 'removed '{seccomp,listener,process_vm_readv}
}

@test "--preload-only loads no filter" {
	run -0 belay run --preload-only -- grep -E '^(NoNewPrivs|Seccomp)' /proc/self/status
	assert_equal "$output" "$(grep -E '^(NoNewPrivs|Seccomp)' /proc/self/status)"
}

@test "a run inside a run is silent, and records once" {
	make_files one two three
	run -0 belay run -- belay run -- rawcalls-static unlink one
	assert_equal "$output" ''
	belay run -- belay run --preload-only -- rawcalls-static unlink two
	belay run --preload-only -- belay run -- rawcalls-static unlink three
	assert_recorded 'removed '{one,two,three}
}
