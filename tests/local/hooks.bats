# SPDX-License-Identifier: MIT
# What libbelay.so keeps, and that each call answers as it does without it.
# shellcheck disable=SC2016 # The guarded shell expands what is in single quotes.
load ../lib/helpers
load ../lib/library

make_victims() {
	local name
	mapfile -t names < <(destroy --list)
	for name in "${names[@]}"; do
		case $name in
		*dir) mkdir -m 750 "$name" ;;
		*rename*) make_files "$name" "$name.new" ;;
		*) make_files "$name" ;;
		esac
	done
}

make_oddments() {
	mkdir "$1" "$1"/{empty,full,locked,shut}
	make_files "$1"/{file,full/file,locked/file,shut/file}
	ln -s file "$1/link"
	ln -s empty "$1/folder-link"
	ln -s loop "$1/loop"
	mkfifo "$1/fifo"
	chmod 444 "$1/locked/file"
	chmod 555 "$1/locked"
	chmod 0 "$1/shut"
}

# assert_answers_alike TABLE: of odd-calls.
assert_answers_alike() {
	local way
	for way in command preloaded supervised; do
		make_oddments "$way"
		(cd "$way" && "$way" odd-calls "$1") &>"$way.out" || fail "$way: status $?"
		diff -a -U4 command.out "$way.out"
	done
}

@test "the library needs libc alone" {
	need readelf
	assert_equal "$(readelf -d "$LIBRARY" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p')" libc.so.6
	assert_contains "$(readelf -l "$LIBRARY")" GNU_RELRO
}

@test "the library exports its hooks and nothing else" {
	need nm
	local hooks=(
		{open,openat,creat,fopen,freopen,truncate,ftruncate,fallocate,fcntl,lockf,readdir,scandir}{,64}
		__open{,64} __open{,at}{,64}_2 mk{,o}stemp{,s}{,64} mkdtemp setmntent connect openat2
		{unlink,rename,mkdir,symlink,link,fchmod}{,at} renameat2 rmdir remove chmod lchmod
		exec{l,le,lp,v,ve,veat,vp,vpe} fexecve posix_spawn{,p} system popen syscall
		{shm,sem}_{open,unlink} posix_openpt openpty forkpty pthread_setname_np tcsetattr
		{,l,f}{set,remove}xattr {,l,f}chown fchownat {,l,f}utimes utime futime{ns,sat} utimensat
		mk{nod,fifo}{,at} close fclose
		write writev {pwrite,pwritev,sendfile,posix_fallocate,mmap}{,64} fwrite{,_unlocked} copy_file_range
		__asan_default_options
	)
	# The pidfd_spawn pair is there only where libc has it, and gold marks where the data ends.
	assert_equal "$(nm -Dg --defined-only "$LIBRARY" |
		awk '!/pidfd_spawn| (__bss_start|_edata|_end)$/ { print $3 }' | sort)" \
		"$(printf '%s\n' "${hooks[@]}" | sort)"
}

@test "each of libc's ways to destroy is undone, and leaves errno alone" {
	make_victims
	undoable_both_ways destroy "${names[@]}"
}

@test "the supervisor records nothing a second time" {
	make_victims
	preloaded destroy "${names[@]}"
	undo
	supervised destroy "${names[@]}"
	local field
	for field in removed overwritten moved; do
		assert_equal "$(logged "$field" | sed -n 1p)" "$(logged "$field" | sed -n 3p)"
	done
}

@test "failing calls give the same errno, and leave nothing in the log" {
	assert_answers_alike failing
	assert_nothing_logged
}

@test "fopen and freopen behave the same in every mode" {
	assert_answers_alike streams
}

@test "the mkstemp family behaves the same" {
	assert_answers_alike temporaries
}

@test "every way to start a program guards it, even with an emptied environment" {
	local ways=(exec{l,le,lp,v,ve,veat,vp,vpe} fexecve sys_execve{,at} posix_spawn{,p} system popen)
	make_files "${ways[@]}"
	undoable preloaded sh -ec 'for way; do start $way "/bin/rm $way"; done' sh "${ways[@]}"
}

@test "system and popen pass on a command's quotes, output and status" {
	local way script=$'printf "%s|" \'a  b\' "$0" $# \\\\\nexit 7'
	for way in system popen; do
		run preloaded start "$way" "$script"
		assert_status 7
		assert_equal "$output" 'a  b|sh|0|\|'
	done
}

@test "posix_spawn's open action is kept" {
	make_files file
	undoable_both_ways start actions close 0 open 1 file
}

@test "posix_spawn's open action follows its chdir actions" {
	mkdir -p a/b
	make_files file a/file a/b/file
	undoable_both_ways start actions chdir a open 1 file chdir b open 1 file
}

@test "posix_spawn's fchdir goes where an earlier action had opened" {
	mkdir -p a b/a
	make_files a/file b/a/file
	undoable_both_ways start actions read 5 a dup2 5 6 chdir b fchdir 6 open 1 file
}

@test "posix_spawn's fchdir may use an inherited descriptor" {
	mkdir a
	make_files a/file
	undoable_both_ways start actions fchdir 7 open 1 file 7<a
}

@test "a file that is opened, written and only then cut is kept from the open" {
	make_files long-enough
	undoable_both_ways fileops patch-cut long-enough x
}

@test "a name of any bytes is kept" {
	local odd=($'new\nline' $'\xff\xfe' "$(printf '%0255d' 0)")
	make_files "${odd[@]}"
	undoable preloaded /bin/rm "${odd[@]}"
}

@test "a tree deeper than PATH_MAX is kept" {
	local part
	part=$(printf '%0200d/' {1..12})
	mkdir -p "$part"
	(cd "$part" && mkdir -p "$part" && echo deep >"$part/file")
	preloaded /bin/rm -r ./0*
	undo
	assert_equal "$(find . -name file -execdir cat {} +)" deep
}

@test "a file is kept as it was, though another link to it is written later" {
	make_files file
	ln file ../other
	preloaded /bin/rm file
	echo changed >../other
	undo
	assert_file file file
}

@test "a file is kept as it was, though an open descriptor writes to it later" {
	make_files file
	preloaded sh -c 'exec 5>>file; /bin/rm file; echo later >&5'
	undo
	assert_file file file
}

@test "a file that another process has just made is kept" {
	preloaded sh -c 'echo new >file; /bin/rm file; true'
	belay trash restore file
	assert_file file new
}

@test "one version is copied once, however many open it" {
	make_files file
	# A file changed within the clock's last step could change again unseen.
	sleep 0.05
	# While a writer has it open, the settler cannot remove a blob before the next open shares it.
	exec 7<>file
	preloaded sh -c ': 1<>file; : 1<>file; sleep 0.1; sh -c ": 1<>file"; sh -c ": >file"' 7>&-
	exec 7>&-
	assert_equal "$(find "$XDG_DATA_HOME"/belay/trash/blobs -type f -printf '%i\n' | sort -u | wc -l)" 1
	undo
	assert_file file file
}

@test "over max_copy, a write goes ahead and is logged as not kept" {
	configure 'max_copy = 1K'
	# That volume has no reflinks, which know no limit.
	cd "$OTHER"
	head -c 2000 /dev/urandom >big
	preloaded fileops patch big x
	assert_equal "$(head -c 1 big) $(logged not_kept)" 'x 1'
}

@test "max_copy does not limit what a delete keeps" {
	configure 'max_copy = 1K'
	head -c 2000 /dev/urandom >big
	undoable preloaded /bin/rm big
}

@test "an excluded folder is not kept, but one that only begins with its name is" {
	mkdir cache cache2
	make_files cache/file cache2/file
	configure "exclude = $PWD/cache"
	preloaded /bin/rm cache/file cache2/file
	undo
	assert_equal "$(echo ./*/file)" ./cache2/file
}

@test "what cannot be kept is not destroyed, and one line says why" {
	make_files a b
	chmod 500 "$XDG_DATA_HOME"
	run preloaded fileops overwrite a x overwrite b x
	assert_equal "$(grep -c "^belay: refused to write to $PWD/a: it cannot be kept" <<<"$output")" 1
	assert_equal "$(grep -v ^belay <<<"$output" | uniq -c | xargs)" '2 overwrite: Permission denied'
	assert_file a a
	assert_nothing_logged
}

@test "with on_failure = proceed it is destroyed, and logged as not kept" {
	configure 'on_failure = proceed'
	make_files first file
	preloaded /bin/rm first
	chmod 500 "$XDG_DATA_HOME"/belay/trash/blobs
	assert_equal "$(preloaded fileops overwrite file x 2>&1)" ''
	assert_equal "$(<file) $(logged not_kept | head -1)" 'x 1'
}
