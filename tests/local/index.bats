# SPDX-License-Identifier: MIT
# The index of the journal and the summaries of long journals: caches that must change no answer.
# shellcheck disable=SC2016 # The guarded shell expands them.
load ../lib/helpers
load ../lib/trash

# 300 operations in three runs and a few shards. Twelve are more than scratch.
fill_and_index() {
	fill "$(store)" "$PWD/old" 300 1 0.05 25
	# An index is not taken for complete if its shard had only just changed.
	sleep 0.1
	belay trash gc >/dev/null
	assert_exists "$(store)"/index/*
}

listings() {
	local words
	for words in log "log --all" "log old/100" "log old/101" "log --all old/101" "log old/100/in" \
		"log /" "log --run last" "log --run last --all" "trash list" "trash list old/101" \
		"trash list --all old" "undo --dry-run" "undo --run last --dry-run"; do
		# shellcheck disable=SC2086 # Several words.
		belay $words 2>&1
	done
}

journals_opened_by() {
	ASAN_OPTIONS=detect_leaks=0 strace -e trace=openat -o "$SCRATCH/trace" "$@" >/dev/null 2>&1
	grep -o '/journal/[^"]*/[^"]*' "$SCRATCH/trace" | sort -u | wc -l
}

# Enough operations for the present shard to get an index.
keep_busy() {
	touch {1..20}.o
	belay run -- sh -c 'for file in [0-9]*.o; do rm "$file"; done'
}

index_as_if_old() {
	touch -d '2 hours ago' "$(store)"/journal/*/*
	belay trash gc >/dev/null
	assert_exists "$(store)"/index/*
}

@test "listings are the same with a whole, an outdated, a damaged and a missing index" {
	fill_and_index
	local with file
	with=$(listings)
	assert_contains "$with" "$PWD/old/100"
	touch "$(store)"/journal/*
	assert_equal "$(listings)" "$with"
	belay trash gc >/dev/null
	for file in "$(store)"/index/*; do truncate -s -100 "$file"; done
	assert_equal "$(listings)" "$with"
	rm -r "$(store)/index"
	assert_equal "$(listings)" "$with"
}

# wipe_rows OFFSET: as a power cut may leave a file, with its length and without some of its bytes.
wipe_rows() {
	local file
	for file in "$(store)"/index/*; do
		dd if=/dev/zero of="$file" bs=1 seek="$1" count=100 conv=notrunc status=none
	done
}

@test "an index with a hole in it hides nothing, and the next pass mends it" {
	fill_and_index
	local with whole
	with=$(listings)
	whole=$(cat "$(store)"/index/* | cksum)
	wipe_rows 100
	assert_equal "$(listings)" "$with"
	belay trash gc >/dev/null
	assert_equal "$(cat "$(store)"/index/* | cksum)" "$whole"
	wipe_rows 400
	assert_equal "$(listings)" "$with"
}

@test "a search opens few of the journals that it does not list" {
	need strace
	fill_and_index
	# A shard at either end may be too small to have an index.
	(($(journals_opened_by belay log) < 30))
	(($(journals_opened_by belay log --all old/101) < 30))
	(($(journals_opened_by belay log --all) >= 300))
}

@test "what is kept after the index was made is found" {
	keep_busy
	index_as_if_old
	echo new >file
	belay run -- rm file
	belay trash restore file
	assert_file file new
}

# goes_on_after_clock_step [WRAPPER...]
goes_on_after_clock_step() {
	keep_busy
	touch first.o later
	mkfifo go
	belay run --preload-only -- "$@" \
		python3 -c 'import os; os.remove("first.o"); open("go").read(); os.remove("later")' 3>&- &
	exec 8>go
	touch -d '10 minutes ago' "$(store)"/journal/*/*
	belay trash gc
	# Without this, the pass at the run's end would mend a wrong index.
	exec 9<"$(store)/journal"
	flock 9
	exec 8>&-
	wait $!
	assert_contains "$(belay log later)" "removed 1 file"
}

@test "an operation that goes on after the index was made is found" {
	goes_on_after_clock_step
}

@test "so is one whose process has a number that means nothing outside its sandbox" {
	need bwrap
	goes_on_after_clock_step bwrap --dev-bind / / --unshare-pid
}

# A remote one can stand still for hours, in one transfer, and holds no lock against a pass.
@test "so is an undo that goes on after any pause" {
	keep_busy
	touch first later
	belay run -- rm later first
	belay undo --yes
	local journal
	journal=$(journal_of "$(newest_op)")
	sed -n '/^create.*later/,$p' "$journal" >rest
	truncate -s "-$(wc -c <rest)" "$journal"
	index_as_if_old
	cat rest >>"$journal"
	assert_equal "$(belay log later --json | field '[o["undo"] for o in j]')" "[True, False]"
}

@test "a file that a run only opened is not blamed on it when it changes later" {
	echo old >file
	keep_busy
	belay run -- python3 -c 'open("file", "r+").close()'
	index_as_if_old
	echo new >>file
	assert_equal "$(belay log --json file)" "[]"
}

@test "an empty trash has no index" {
	keep_busy
	index_as_if_old
	belay trash empty --yes
	assert_equal "$(ls -A "$(store)/index")" ""
}

# What the log says of the oldest operation, from its summary, and `show` from all its entries.
assert_summary_is_true() {
	local listed
	belay log >/dev/null
	listed=$(belay log --json | field 'j[-1]')
	assert_equal "$listed" \
		"$(belay show "$1" --json | field '{key: j[key] for key in j if key != "entries"}')"
}

@test "the summary of a long journal follows each kind of note" {
	mkdir -p files tree/in
	touch files/{1..300} tree/in/{a,b}
	belay run -- rm -r files/* tree
	local op
	op=$(newest_op)
	assert_summary_is_true "$op"
	belay trash delete "$op.7"
	belay trash restore files/3
	assert_summary_is_true "$op"
	belay trash restore tree/in/a
	assert_summary_is_true "$op"
	run -1 belay undo "$op" --yes
	assert_summary_is_true "$op"
	assert_equal "$(belay log files/9 --json | field '[o["undo"] for o in j]')" "[True, False]"
}

@test "a summary with a very long path is written once" {
	belay run -- python3 -c '
import os
for _ in range(150):
    os.mkdir("d" * 250)
    os.chdir("d" * 250)
os.symlink("target", "link")
os.system("rm link")'
	belay log
	belay log
	assert_equal "$(grep -c ^summary "$(journal_of "$(newest_op)")")" 1
}

@test "the undo of an old operation opens no later journal" {
	need strace
	touch file
	belay run -- rm file
	local op
	op=$(newest_op)
	keep_busy
	index_as_if_old
	(($(journals_opened_by belay undo "$op" --yes) < 10))
	assert_exists file
	assert_missing "$(store)/repairing"
}

# bytes_read_by COMMAND...: from journals, and a little that the loader reads.
bytes_read_by() {
	ASAN_OPTIONS=detect_leaks=0 strace -e trace=pread64 -o "$SCRATCH/trace" "$@" >/dev/null
	awk '{ sum += $NF } END { print sum }' "$SCRATCH/trace"
}

@test "the summary of a long journal follows a file that it only opened" {
	need strace
	mkdir files
	touch files/{1..500}
	echo old >opened
	belay run -- python3 -c 'import shutil; open("opened", "r+").close(); shutil.rmtree("files")'
	# As if the run had been killed before the entry was settled.
	sed -i '/^unchanged/d; /^summary/d' "$(journal_of "$(newest_op)")"
	assert_summary_is_true "$(newest_op)"
	(($(bytes_read_by belay log --json) < 40000))
	echo new >>opened
	assert_contains "$(belay log)" "changed 1 file"
}

@test "the summary of a long journal follows an item in the desktop's trash" {
	need strace
	mkdir -p files "$XDG_CONFIG_HOME/belay"
	printf '[trash]\nmode = system\n' >"$XDG_CONFIG_HOME/belay/belay.ini"
	touch files/{1..500}
	belay run -- /bin/rm -r files
	local op
	op=$(newest_op)
	assert_summary_is_true "$op"
	(($(bytes_read_by belay log) < 40000))
	assert_equal "$(belay log --json | field 'j[0]["undoable"]')" True
	rm -r "$XDG_DATA_HOME"/Trash/*/*
	assert_equal "$(belay log --json | field 'j[0]["undoable"]')" False
	assert_summary_is_true "$op"
}
