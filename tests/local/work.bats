# SPDX-License-Identifier: MIT
# Real work gives the same results under the guard, and leaves a log that can be read.
# shellcheck disable=SC2016 # The guarded shell expands them.
load ../lib/helpers

assert_short_log() {
	local log
	log=$(belay log --limit 0)
	(($(wc -l <<<"$log") <= 20)) || fail "too long to read:" "$log"
}

# both SCRIPT: runs it in ./plain and, guarded, in ./guarded, and compares what it prints.
both() {
	local plain guarded
	mkdir -p plain guarded
	plain=$(cd plain && sh -ec "$1")
	guarded=$(cd guarded && belay run -- sh -ec "$1")
	[[ -n $plain ]] || fail "the script printed nothing"
	assert_equal "$guarded" "$plain"
	assert_short_log
}

@test "autoreconf, configure and make" {
	need autoreconf make cc
	both 'echo "AC_INIT([x], [1]) AM_INIT_AUTOMAKE([foreign]) AC_PROG_CC" >configure.ac
		echo "AC_CONFIG_FILES([Makefile])" >>configure.ac
		echo AC_OUTPUT >>configure.ac
		printf "bin_PROGRAMS = x\nx_SOURCES = x.c\n" >Makefile.am
		printf "#include <stdio.h>\nint main(void) { puts(\"built\"); }\n" >x.c
		autoreconf -i 2>/dev/null; ./configure -q; make -s; ./x; make -s clean; ls'
}

@test "git clone, rebase and gc" {
	need git
	export GIT_{AUTHOR,COMMITTER}_{NAME=t,EMAIL=t@example.invalid,DATE=2020-01-01T00:00Z}
	git init -q -b main origin
	for name in a b c d; do
		echo "$name" >"origin/$name"
		git -C origin add .
		git -C origin commit -qm "$name"
	done
	both 'git clone -q ../origin .; git checkout -qb topic HEAD~2
		for name in x y; do echo $name >$name; git add .; git commit -qm $name; done
		git rebase -q main; git gc -q; git fsck; git log --format=%H; git status --porcelain'
}

@test "npm install" {
	need npm
	export npm_config_offline=true npm_config_audit=false npm_config_update_notifier=false
	mkdir package
	echo '{"name": "dep", "version": "1.0.0"}' >package/package.json
	echo 'module.exports = 42' >package/index.js
	tar czf dep.tgz package
	both 'echo "{}" >package.json; npm install --silent ../dep.tgz; npm ci --silent
		node -p "require(\"dep\")"; find . | sort'
}

@test "go build" {
	need go
	export GOPROXY=off GOTOOLCHAIN=local CGO_ENABLED=0
	both 'printf "module x\ngo 1.16\n" >go.mod
		for n in 1 2; do
			echo "package main; func main() { println($n) }" >main.go
			go build -trimpath; ./x 2>&1
		done'
}

@test "SQLite with concurrent writers, with a journal and with a log" {
	need sqlite3
	both 'for mode in delete wal; do
			sqlite3 $mode.db "pragma journal_mode = $mode; create table t(x)"
			for writer in 1 2 3 4; do
				for row in $(seq 15); do
					sqlite3 -cmd ".timeout 30000" $mode.db "insert into t values ($row)"
				done &
			done
			wait
			sqlite3 $mode.db "pragma integrity_check; select count(*), sum(x) from t"
		done'
}
