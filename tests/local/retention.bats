# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # The inner shells expand their own variables.
load ../lib/helpers
load ../lib/retention

setup() {
	enter_scratch
	need faketime
	limits retention_days=1000
}

janitors() {
	pgrep --runstates R,S,D -cx belay-janitor || true
}

has_janitors() {
	[[ $(janitors) == "$1" ]]
}

@test "entries go after retention_days, with their journals and folders" {
	lose -15d old 4
	lose -13d recent 4
	limits
	belay trash gc
	assert_equal "$(held)" recent
	at +2d belay trash gc
	assert_equal "$(find "$(store)/journal" "$(store)/blobs" -mindepth 1)" ""
}

@test "over the cap, scratch goes first, then the oldest, and no more than it takes" {
	lose -5d a 400
	lose -4d b 400
	lose -3d c 400
	lose -0 x.pyc 400
	limits max_size=1300K
	belay trash gc
	assert_equal "$(held)" "a b c"
	limits max_size=900K
	belay trash gc
	assert_equal "$(held)" "b c"
}

@test "large work goes before small, whichever is older" {
	lose -9d thesis 300
	lose -2d download 3000
	limits max_size=3200K
	belay trash gc
	assert_equal "$(held)" thesis
}

@test "a large download within the grace period does not push out small old work" {
	lose -9d thesis 300
	limits max_size=3200K
	lose -0 download 3000
	belay trash gc
	assert_equal "$(held)" "download thesis"
	at +25h belay trash gc
	assert_equal "$(held)" thesis
}

@test "scratch goes from an operation that also holds work, and its journal goes on naming it" {
	mkdir node_modules
	head -c 200K /dev/urandom | tee node_modules/a >notes
	belay run -- rm node_modules/a notes
	limits max_size=300K
	belay trash gc
	assert_equal "$(held)" notes
	assert_contains "$(belay show "$(last_op)")" node_modules/a
}

@test "the middle versions of a file go before its first and its last" {
	local n
	for n in 0 1 2 3 4; do head -c 400K /dev/urandom >"v$n"; done
	cp v0 model
	at -2d belay run -- sh -c 'for n in 1 2 3 4; do cat v$n >model; done'
	limits max_size=900K
	belay trash gc
	belay undo --run last --yes || true
	cmp model v0
}

@test "within the grace period only scratch goes, and the listing says why it is over" {
	limits max_size=0 retention_days=0
	lose -0 thesis 200
	lose -0 node_modules/left-pad 200
	belay trash gc
	assert_equal "$(held)" thesis
	run -0 belay trash list
	assert_matches "$output" "over its cap .* grace period"
	at +25h belay trash gc
	assert_equal "$(held)" ""
}

@test "an accident larger than the cap pushes nothing out, then or when it goes" {
	lose -3d notes 100
	limits max_size=1M
	lose -0 accident 3000
	belay trash gc
	assert_equal "$(held)" "accident notes"
	at +25h belay trash gc
	assert_equal "$(held)" notes
}

@test "young operations that fit under the cap do push out old ones" {
	lose -3d old 600
	limits max_size=1M
	lose -0 new 600
	assert_equal "$(held)" new
}

@test "an accident pushes nothing out while it is still growing" {
	lose -3d notes 600
	limits max_size=1M
	head -c 600K /dev/urandom >a
	head -c 600K /dev/urandom >b
	belay run -- python3 -IS -c '
import os
os.unlink("a")
assert os.system("belay trash gc") == 0
os.unlink("b")'
	assert_equal "$(held)" "a b notes"
}

@test "a flood of build output pushes out only itself" {
	lose -3d notes 500
	limits max_size=1M
	for n in 1 2 3; do lose -0 "$n.pyc" 400; done
	assert_equal "$(held)" "3.pyc notes"
}

@test "operations on empty files are not free" {
	touch {1..15}
	find . -type f -exec belay run -- rm {} \;
	limits max_size=40K grace_hours=0
	belay trash gc
	assert_equal "$(held | wc -w)" 10
}

@test "an undone operation costs only its journal, which stays until it expires" {
	lose -0 big 2000
	local op
	op=$(last_op)
	belay undo --yes
	limits max_size=100K
	assert_equal "$(belay trash gc --json | field 'j["usage"]["state"]')" within
	at +13d belay trash gc
	belay show "$op"
	at +15d belay trash gc
	refute belay show "$op"
	assert_exists big
}

@test "gc --dry-run tells what gc then does, and changes nothing" {
	lose -20d old 8
	lose -2d new 8
	limits
	local before planned
	before=$(snapshot "$(store)")
	run -0 belay trash gc --dry-run
	assert_matches "$output" "retention_days +$PWD/old.Would evict 1 operation"
	planned=$(belay trash gc --dry-run --json | field 'j["evicted"]')
	assert_snapshot "$before" "$(store)"
	assert_equal "$(belay trash gc --json | field 'j["evicted"]')" "$planned"
	assert_equal "$(held)" new
}

@test "the listing says when the trash is over its cap and not yet collected" {
	lose -3d old 200
	run -0 belay trash list
	assert_lacks "$output" cap
	limits max_size=100K
	run -0 belay trash list
	assert_contains "$output" "belay trash gc"
}

@test "eviction and deletion are logged, in a log that stays bounded" {
	lose -20d $'old\nfile' 4
	local op
	op=$(last_op)
	head -c 600K /dev/zero | tr '\0' '\n' >"$(store)/evicted"
	limits
	belay trash gc
	assert_matches "$(<"$(store)/evicted")" "^$op.[0-9]+.retention_days.4096.$PWD/old%0afile.rm"
	assert_exists "$(store)/evicted.old"
	run -1 belay undo "$op"
	assert_matches "$output" "was evicted on .* because of retention_days"
	run -1 belay show "$op"
	assert_contains "$output" "was evicted"
	lose -0 other 4
	belay trash empty --yes
	assert_matches "$(tail -1 "$(store)/evicted")" "deleted.*/other"
}

@test "eviction follows no link, and copes with read-only folders" {
	mkdir -p outside tree/locked/deep
	echo safe | tee outside/file >tree/locked/deep/file
	ln -s "$PWD/outside" tree/link
	ln -s "$PWD/outside" link
	belay run -- rm -r tree link
	chmod 0 "$(store)"/blobs/*/*/locked/deep
	chmod 500 "$(store)"/blobs/*/*/locked
	limits max_size=0 grace_hours=0
	belay trash gc
	assert_equal "$(ls -A "$(store)/blobs")" ""
	assert_file outside/file safe
}

@test "gc finishes an eviction that was cut short" {
	lose -0 file 4
	local journal
	journal=$(echo "$(store)"/journal/*/"$(last_op)")
	mv "$journal" "$journal.evicting"
	limits
	belay trash gc
	assert_equal "$(find "$(store)/blobs" -mindepth 1)" ""
	assert_missing "$journal.evicting"
}

@test "a pass waits for an undo, and a run does not wait for the pass" {
	lose -20d old 4
	limits
	exec 8<"$(store)"
	flock 8
	belay run -- true 8<&-
	assert_equal "$(held)" old
	exec 8<&-
	eventually holds ""
}

@test "passes beside running commands lose nothing young" {
	limits max_size=0
	mkdir -p src node_modules
	for n in {1..60}; do echo "$n" | tee "src/$n" >"node_modules/$n"; done
	local before
	before=$(snapshot src)
	(while [[ ! -e finished ]]; do belay trash gc >/dev/null; done) &
	belay run -- sh -ec 'for n in $(seq 60); do /bin/rm node_modules/$n; /bin/rm src/$n; done'
	touch finished
	wait $!
	belay undo --run last --yes
	assert_snapshot "$before" src
}

@test "the end of a run collects, with or without the supervisor" {
	local option
	for option in -- --preload-only; do
		limits retention_days=1000
		lose -20d old 4
		limits
		belay run "$option" true
		assert_equal "$(held)" ""
	done
}

@test "time alone makes a pass due, and with nothing new none is" {
	limits
	lose -1h file 4
	belay run -- true
	local before
	before=$(snapshot "$(store)")
	belay run -- true
	assert_snapshot "$before" "$(store)"
	at +15d belay run -- true
	assert_equal "$(held)" ""
}

@test "a run that goes on collects meanwhile, by the limits as they are now" {
	lose -3d old 200
	belay run -- sh -c 'touch started; exec sleep 60' 3>&- &
	eventually test -e started
	limits max_size=100K
	eventually holds ""
	kill $!
}

@test "a shell under belay env has one janitor, which collects and ends with it" {
	limits max_size=100K
	head -c 200K /dev/urandom >a.pyc
	mkfifo leave
	bash -c 'eval "$(belay env 2>&1; true)"; eval "$(belay env)"; rm a.pyc; read -r <leave' 3>&- &
	eventually test -e "$(store)/evicted-scratch"
	eventually has_janitors 1
	echo >leave
	eventually has_janitors 0
}

@test "a bare LD_PRELOAD collects too" {
	lose -20d old 4
	limits
	touch new
	LD_PRELOAD=$PREFIX/lib/belay/libbelay.so /bin/rm new
	eventually holds new
	eventually has_janitors 0
}

@test "gc makes no store" {
	belay run -- true
	belay trash gc
	assert_missing "$XDG_DATA_HOME/belay"
}

@test "inside a run, gc goes by the run's own settings and the true time" {
	need busybox
	lose -3d file 200
	mkdir -p own/belay
	printf '[trash]\nmax_size=0\ngrace_hours=0\n' >own/belay/belay.ini
	belay run -- env "XDG_CONFIG_HOME=$PWD/own" belay trash gc
	run -77 belay run -- belay trash gc --config own/belay/belay.ini
	run -77 belay run -- busybox env -u BELAY_RUN "XDG_CONFIG_HOME=$PWD/own" "$PREFIX/bin/belay" trash gc
	run -77 belay run -- faketime -f +2000d belay trash gc
	belay run --preload-only -- faketime -f +2000d belay run -- true
	assert_equal "$(held)" file
}

@test "a settings file broken during a run does not bring the defaults into force" {
	lose -20d old 4
	mkfifo go
	belay run -- sh -c 'read -r line <go; belay trash gc; echo $? >status' 3>&- &
	exec 8>go
	limits retention_days=many
	echo >&8
	wait $!
	assert_file status 77
	limits retention_days=1000
	assert_equal "$(held)" old
}

@test "a run that keeps nothing makes no pass for another run's recent operation" {
	limits
	lose -10 file 4
	belay trash gc
	local before
	before=$(snapshot "$(store)")
	belay run -- true
	assert_snapshot "$before" "$(store)"
}

@test "housekeeping goes before scratch, even if it is newer" {
	mkdir ~/.myagent
	cp "$(type -P dd)" ~/myagent
	head -c 400K /dev/urandom >~/.myagent/state
	lose -0 x.pyc 400
	limits 'housekeeping=~/.myagent'
	belay run -- ~/myagent if=/dev/null "of=$HOME/.myagent/state" status=none
	assert_equal "$(held)" "state x.pyc"
	limits max_size=600K
	belay trash gc
	assert_equal "$(held)" x.pyc
}
