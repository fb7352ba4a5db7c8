# SPDX-License-Identifier: MIT
# What the guard costs. Each time includes the start and the end of `belay run`.
# shellcheck disable=SC2016 # compare gives --prepare and --check to a shell.
load bench

# removal WORK COMMAND OPTION...: each side removes a new tree, and belay must have kept it all.
removal() {
	compare "$@" --rounds 3 --prepare 'rm -rf links ~/.local/share/belay; workload tree tree 20000; sync -f .' \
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

@test 'find -delete' {
	removal 'The same with `find -delete`' 'belay run -- find tree -delete' \
		--beside unguarded 'find tree -delete' --target 0.3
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

# rewrite WORK COMMAND FILES PREPARATION OPTION...: belay must have kept that many files.
rewrite() {
	overhead "$1" "$2" --prepare "$4; rm -rf ~/.local/share/belay; sync -f ." "${@:5}" \
		--check "[[ \$SIDE != belay ]] || ((\$(find ~/.local/share/belay/trash/blobs -type f | wc -l) >= $3))"
}

@test 'cp -r to a new tree' {
	workload tree source 5000
	overhead '`cp -r` of 5,000 files to a new tree' 'cp -r source tree' --target 1.1 \
		--prepare 'rm -rf tree ~/.local/share/belay; sync -f .' \
		--check '[[ $SIDE != belay ]] || belay log | grep -q "created 5,000 files"'
}

@test 'cp -r over a tree' {
	workload tree source 5000
	cp -r source tree
	rewrite '`cp -r` over a tree of 5,000 files' 'cp -r source/. tree' 5000 : --target 1.15
}

@test 'tar x over a tree' {
	workload tree tree 5000
	tar cf tree.tar tree
	rewrite '`tar x` over the same, in processor time' 'tar xf tree.tar' 5000 : --target 1.2 --processor
}

@test 'git checkout' {
	local folder file
	need git
	workload tree tree 5000
	cd tree
	git config --global user.name Someone
	git config --global user.email someone@example.org
	git config --global gc.auto 0
	git init -q -b new .
	git add .
	git commit -qm first
	git branch old
	for folder in {0..19}; do
		for file in "$folder"/*; do echo "$file" >>"$file"; done
		git commit -qam "$folder"
	done
	rewrite '`git checkout` across 20 commits and 2,000 files, in processor time' \
		'git checkout -q new' 2000 'git checkout -q old' --target 1.2 --processor
}

# The empty library shows how much of the cost is the loader's.
@test 'process starts' {
	need cc
	cc -shared -o empty.so -x c /dev/null
	overhead '1,000 process starts' 'workload starts 1000 /bin/true' --target 1.1 --rounds 11 \
		--beside 'an empty library' "env LD_PRELOAD=$PWD/empty.so workload starts 1000 /bin/true"
	echo 'for _ in {1..1000}; do /bin/true; done' >loop.sh
	overhead 'The same by a shell script' 'bash loop.sh' --target 1.1 --rounds 11
}

@test 'a C build' {
	need cc make
	cp -R "$TESTS"/../{common,backends,layout.h} .
	cat >Makefile <<-'END'
		CFLAGS = -D_GNU_SOURCE -I. -include common/banned.h -O2 -g -fPIC -MMD
		objects = $(patsubst %.c,%.o,$(wildcard common/*.c backends/trash/keep/*.c))
		library.so: $(objects) ; $(CC) -shared -o $@ $^
		clean: ; rm -f library.so $(objects) $(objects:.o=.d)
	END
	overhead 'A C build, with `make clean` first' 'make clean library.so' --target 1.02 --rounds 7
}

@test 'temporary files' {
	overhead 'Making and deleting 10,000 temporary files' 'workload temporaries 10000' \
		--target 1.15 --rounds 11
}

hide_credentials() {
	mkdir -p "$XDG_CONFIG_HOME/belay" ~/.aws
	touch ~/.aws/credentials
	printf '%s\n' '[s3 lab]' 'endpoint = http://127.0.0.1:1' 'bucket = lab' >"$XDG_CONFIG_HOME/belay/belay.ini"
}

@test 'grep while credentials are hidden' {
	hide_credentials
	workload tree tree 20000
	overhead '`grep -r` in 20,000 files, while credentials are hidden' 'grep -rc bytes tree' --target 1.2 --rounds 11
}

@test 'a Go build while credentials are hidden' {
	need go
	hide_credentials
	export GOPROXY=off CGO_ENABLED=0
	overhead 'A Go build from nothing, while credentials are hidden' 'go build -a encoding/json' --target 1.1
}
