# SPDX-License-Identifier: MIT
# What the guard costs. Each time includes the start and the end of `belay run`.
# shellcheck disable=SC2016 # compare gives --prepare and --check to a shell.
load bench

# removal WORK COMMAND OPTION...: each side removes a new tree, and belay must have kept it all.
removal() {
	compare "$@" --prepare 'rm -rf links ~/.local/share/belay; workload tree tree 20000; sync -f .' \
		--check '[[ ! -e tree ]]; [[ $SIDE != belay ]] || belay log | grep -q "removed 20,\?000 files"'
}

@test 'rm -rf by the shim' {
	removal '`rm -rf` of 20,000 files, by the shim' 'belay run -- rm -rf tree' \
		--beside 'GNU rm' '/bin/rm -rf tree' --target 0.03
}

@test 'GNU rm -rf' {
	removal 'The same with `/bin/rm`' 'belay run -- /bin/rm -rf tree' \
		--beside 'link and unlink' 'workload link tree links' --target 1.2
	removal 'The same with `/bin/rm`' 'belay run -- /bin/rm -rf tree' \
		--beside unguarded '/bin/rm -rf tree' --target 1
}

@test 'static busybox rm -rf' {
	need busybox
	refute ldd "$(command -v busybox)"
	removal 'The same with static busybox' 'belay run -- busybox rm -rf tree' \
		--beside unguarded 'busybox rm -rf tree' --target 1
}

# overhead WORK COMMAND OPTION...
overhead() {
	compare "$1" "belay run -- $2" --beside unguarded "$2" "${@:3}"
}

@test 'process starts' {
	overhead '1,000 process starts' 'workload starts 1000 /bin/true' --target 1.08 --rounds 21
}

@test 'a C build' {
	need cc make
	cp "$TESTS"/drivers/{destroy,fileops,killat,odd-calls,rawcalls,start,workload}.c .
	cat >Makefile <<-'END'
		CFLAGS = -D_GNU_SOURCE -O2 -g -w -MMD
		programs = $(basename $(wildcard *.c))
		all: $(programs)
		$(programs): %: %.o
		clean: ; rm -f $(programs) *.o *.d
	END
	overhead 'A C build' 'make clean all' --target 1.02 --rounds 31
}

@test 'temporary files' {
	overhead 'Making and deleting 10,000 temporary files' 'workload temporaries 10000' \
		--target 1.15 --rounds 21
}
