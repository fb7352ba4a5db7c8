# SPDX-License-Identifier: MIT
# Programs of every kind behave in a run as they do outside it.
# shellcheck disable=SC2016 # The guarded shell expands what is in single quotes.
load ../lib/helpers
load ../lib/library

# compile COMPILER... <SOURCE: makes ../program.
compile() {
	"$@" -w -x c -o ../program -
}

REMOVER='int unlink(const char *); int main(void) { return unlink("file"); }'

@test "a musl program starts quietly and is covered, whoever starts it" {
	local starter
	need musl-gcc
	compile musl-gcc <<<"$REMOVER"
	make_files file
	for starter in '' env 'busybox env'; do
		# shellcheck disable=SC2086 # It is a list of words.
		run -0 supervised $starter ../program
		assert_equal "$output" ''
		assert_missing file
		undo
		assert_file file file
	done
}

@test "so does a 32-bit dynamic program" {
	need rawcalls-32
	compile cc -m32 <<<"$REMOVER"
	make_files file
	run -0 supervised sh -c '../program; true'
	assert_equal "$output" ''
	assert_missing file
	undo
	assert_file file file
}

@test "valgrind finds nothing to report" {
	need valgrind
	make_files gone cut from to
	run -0 supervised valgrind --trace-children=yes sh -c \
		'echo new >cut; echo new >made; exec fileops unlink gone rename from to'
	assert_missing gone from
	refute grep -iE 'warning|syscall param|uninitialised|invalid' <<<"$output"
	assert_contains "$output" 'ERROR SUMMARY: 0 errors'
}

@test "a refusal goes to a static program's standard error, and never into its data" {
	configure
	compile cc -static <<-'END'
		int main(int count, char **words) {
			int fd = count > 2 && close(2) == 0 ? creat(words[2], 0644) : 1;
			write(fd, "HEAD", 4), unlink(words[1]), write(fd, "TAIL", 4);
			return 0;
		}
	END
	supervised ../program "$XDG_CONFIG_HOME/belay/belay.ini" data
	assert_file data HEADTAIL
	supervised ../program "$XDG_CONFIG_HOME/belay/belay.ini" 2>../errors
	assert_contains "$(<../errors)" 'belay: '
	supervised sh -c '../program "$0" >log 2>&1' "$XDG_CONFIG_HOME/belay/belay.ini"
	assert_contains "$(<log)" 'belay: '
	run -0 supervised node -e 'console.log(String(child_process.spawnSync("../program",
		process.argv.slice(1)).stderr))' "$XDG_CONFIG_HOME/belay/belay.ini"
	assert_contains "$output" 'belay: '
}

@test "no program finds the store in a project at the top of its volume" {
	local way lister
	cd "$OTHER"
	make_files .env file{1..2000} .belay-trash-notes
	preloaded /bin/rm .env
	assert_exists ".belay-trash-$EUID"
	for lister in 'ls -A' 'tar cf - . | tar tf - | grep -v ^./$' \
		'node -p "fs.readdirSync(\".\").join(\"\n\")"' 'busybox ls -A' 'busybox find . -mindepth 1'; do
		for way in preloaded supervised; do
			[[ $way == supervised || $lister != busybox* ]] || continue
			run -0 "$way" sh -c "$lister"
			assert_lacks "$output" ".belay-trash-$EUID"
			assert_equal "${#lines[@]}" 2001
		done
	done
}

@test "find -delete and rsync --delete empty such a project, look-alikes included" {
	local remover
	cd "$OTHER"
	make_files first file .belay-trash-notes .belay-trash-1x
	preloaded /bin/rm first
	for remover in 'find . -mindepth 1 -delete' 'busybox find . -type f -exec busybox rm {} +' \
		'rsync -r --delete "$XDG_STATE_HOME/" .'; do
		run -0 supervised sh -c "$remover"
		assert_equal "$output" ''
		assert_equal "$(ls -A)" ".belay-trash-$EUID"
		undo
		assert_file .belay-trash-1x .belay-trash-1x
	done
}

@test "glibc's openat2 is hooked" {
	compile cc -D_GNU_SOURCE <<-'END'
		#include <dlfcn.h>
		#include <fcntl.h>
		int main(void) {
			long how[3] = { O_WRONLY | O_TRUNC };
			int (*openat2)(int, char *, long *, long) = dlsym(RTLD_DEFAULT, "openat2");
			return openat2(AT_FDCWD, "file", how, sizeof(how)) < 0;
		}
	END
	make_files file
	preloaded ../program
	assert_file file ''
	undo
	assert_file file file
}
