# SPDX-License-Identifier: MIT
# Only what is known to be rebuildable is scratch.
load ../lib/helpers
load ../lib/retention

# The names of what outlasts a gc that takes all scratch.
work_left() {
	limits max_size=0
	belay trash gc >/dev/null
	held
}

@test "names that a person might choose are work" {
	local names=(a.out config.log conftest.js conftest.c notes.o target/release/notes .git/index .libs/mine.c)
	mkdir -p target/release .git .libs
	echo mine | tee "${names[@]}" >/dev/null
	belay run -- rm "${names[@]}"
	assert_equal "$(work_left)" 'a.out config.log conftest.c conftest.js index mine.c notes notes.o'
}

@test "the same names are scratch where there is evidence" {
	mkdir -p target/release
	touch Cargo.toml
	echo '/* confdefs.h */' >confdefs.h
	echo built | tee conftest.c target/release/app >/dev/null
	printf '\177ELF...' >main.o
	belay run -- rm conftest.c target/release/app main.o confdefs.h
	assert_equal "$(work_left)" ''
}

@test "work that a run moves into a built directory stays work, by the shim and file by file" {
	local rm
	for rm in rm /bin/rm; do
		mkdir -p node_modules/package
		mkdir src
		echo code >src/main.js
		belay run -- mv src node_modules/.old
		belay run -- "$rm" -r node_modules
		assert_equal "$(work_left)" node_modules
		belay trash restore node_modules/.old/main.js --to main.js
		assert_file main.js code
		rm main.js
		belay trash empty --yes
	done
}

@test "so does older work that was moved there outside a run" {
	mkdir src
	echo code >src/main.js
	until touch now && [[ now -nt src/main.js ]]; do :; done
	mkdir node_modules
	mv src node_modules/src
	belay run -- rm -r node_modules
	assert_equal "$(work_left)" node_modules
}

@test "a built directory that is made anew is scratch again" {
	mkdir node_modules
	echo code >main.js
	belay run -- mv main.js node_modules
	rm -r node_modules
	mkdir node_modules
	echo built >node_modules/index.js
	belay run -- rm -r node_modules
	assert_equal "$(work_left)" ''
}
