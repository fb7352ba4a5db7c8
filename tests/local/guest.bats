# SPDX-License-Identifier: MIT
# libbelay.so as a guest: it works wherever a program may call it, and the program cannot tell.
# shellcheck disable=SC2016 # The guarded shell expands what is in single quotes.
load ../lib/helpers
load ../lib/library

setup() {
	enter_scratch
	make_files gone cut
}

@test "in a signal handler on a small alternate stack" {
	undoable_both_ways host in_handler
	undoable bare host in_handler
}

@test "on the smallest thread stack" {
	undoable_both_ways host on_small_stack
	undoable bare host on_small_stack
}

@test "before any constructor has run" {
	undoable_both_ways host already_done
	undoable bare host already_done
}

@test "before any constructor, the run is found behind a large environment" {
	local filler
	filler=$(printf '%0100000d' 0)
	undoable preloaded env A="$filler" B="$filler" HOME="$TMPDIR" XDG_DATA_HOME= host already_done
}

@test "settings of any length are taken whole, and passed on" {
	local settings padded length
	settings=$(preloaded printenv BELAY_RUN)
	# Past 885 bytes they no longer fit the page that start-up writes.
	for length in {883..888} 1792 32767; do
		padded=$(printf '%0*d' $((length - ${#settings})) 0)$settings
		assert_equal "${#padded}" "$length"
		make_files file
		run -0 env LD_PRELOAD="$LIBRARY" BELAY_RUN="$padded" \
			sh -c '/bin/rm file; env -i printenv BELAY_RUN'
		assert_equal "$output" "$padded"
	done
	assert_equal "$(logged run | uniq -c | xargs)" "8 ${settings%%:*}"
}

@test "temporaries get different names across forks, and while the clock stands still" {
	need faketime
	assert_equal "$(preloaded host naming_across_forks | sort -u | wc -l)" 6
	assert_equal "$(preloaded faketime -f '2030-01-01 00:00:00' host naming_across_forks |
		sort -u | wc -l)" 6
}

@test "an exclusive creation looks up no other path" {
	need strace
	preloaded strace -o ../trace -e trace=%file mkdir ./new
	assert_contains "$(<../trace)" '"./new"'
	assert_lacks "$(<../trace)" '"/new"'
}

@test "vfork children are operations of their own, and leave their parent's whole" {
	make_files {000..079}
	undoable preloaded host between_vforks
	assert_equal "$(logged removed | grep -v '^0' | sort -n | uniq -c | xargs)" '40 1 1 40'
}

@test "with threads, forks and signals at once" {
	make_files {000..249}
	undoable_both_ways host in_a_storm
	undoable bare host in_a_storm
}

@test "a thread that waits in open can be cancelled" {
	undoable_both_ways host cancelling_an_open
}

@test "no descriptor, thread, child or signal is left" {
	undoable_both_ways host leaving_no_trace
	undoable bare host leaving_no_trace
}

@test "no byte lands in the files of a program that reopens every descriptor" {
	preloaded host after_closing_all
	assert_equal "$(wc -c <own)" 0
	undo
	assert_equal "$(cat gone cut)" $'gone\ncut'
}

@test "record locks survive the keeping of their file" {
	undoable_both_ways host with_a_lock
}

@test "record locks taken before an exec survive too" {
	undoable_both_ways host with_a_lock_across_exec
}

@test "a stray mark in syscall's unused argument lets nothing past" {
	undoable_both_ways host with_a_stale_mark
}

@test "in a process that is not dumpable" {
	undoable_both_ways host not_dumpable
}

@test "under a hostile umask" {
	undoable_both_ways sh -c 'umask 777; host destroy'
}

@test "with no descriptor free" {
	undoable_both_ways host with_no_descriptor_free
	undoable bare host with_no_descriptor_free
}

@test "with no address space free" {
	undoable_both_ways host with_no_memory_free
}

@test "under ulimit -v" {
	undoable_both_ways sh -c 'ulimit -v 8000; host destroy'
}

@test "under a soft ulimit -f of 0" {
	undoable_both_ways sh -c 'ulimit -S -f 0; host destroy'
}

@test "under a hard ulimit -f, the supervisor does the keeping" {
	undoable supervised sh -c 'ulimit -f 0; host destroy'
}

@test "under a hard ulimit -f the library alone refuses, and the program lives" {
	run preloaded sh -c 'ulimit -f 0; fileops unlink gone'
	assert_status 0
	assert_contains "$output" 'unlink: File too large'
	assert_file gone gone
}

@test "a program built with AddressSanitizer starts, and is covered" {
	need cc
	cc -fsanitize=address -D_GNU_SOURCE -o ../asan "$TESTS/drivers/fileops.c"
	undoable_both_ways env -i ../asan unlink gone overwrite cut x
	undoable bare ../asan unlink gone overwrite cut x
}

@test "so is one built with ThreadSanitizer" {
	need cc
	cc -fsanitize=thread -D_GNU_SOURCE -o ../tsan "$TESTS/drivers/fileops.c"
	undoable bare setarch -R ../tsan unlink gone overwrite cut x
}

@test "other preloads stay, ahead of a single copy of ours" {
	run preloaded env LD_PRELOAD="$LIBRARY libm.so.6:$LIBRARY" printenv LD_PRELOAD
	assert_equal "$output" "libm.so.6:$(preloaded printenv LD_PRELOAD)"
}

@test "a program's own wrapper of a hooked function is still called, whatever its hash table" {
	local style
	need cc
	for style in gnu sysv; do
		cc -shared -fPIC "-Wl,--hash-style=$style" -o "$TMPDIR/wrapper.so" -x c - <<<'int lockf() { return 42; }'
		cc -o "$TMPDIR/program" "-Wl,--no-as-needed,$TMPDIR/wrapper.so" -x c - \
			<<<'int lockf(int, int, long); int main() { return lockf(-1, 0, 0); }'
		run -42 preloaded "$TMPDIR/program"
	done
}

@test "fakeroot works inside a run" {
	need fakeroot
	undoable_both_ways fakeroot sh -ec \
		'chown 7 cut; chmod 640 cut; test "$(stat -c %u.%a cut)" = 7.640; host destroy'
}

@test "a run works inside fakeroot" {
	need fakeroot
	[[ -z ${SANITIZED:-} ]] || export ASAN_OPTIONS+=:verify_asan_link_order=0
	undoable fakeroot belay run -- sh -ec \
		'chown 7 cut; chmod 640 cut; test "$(stat -c %u.%a cut)" = 7.640; host destroy'
}
