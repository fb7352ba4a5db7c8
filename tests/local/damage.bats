# SPDX-License-Identifier: MIT
# What survives a damaged store is offered, and what did not survive is never passed off as whole.
load ../lib/helpers
load ../lib/retention

setup() {
	enter_scratch
	need faketime
	limits
}

@test "the blobs of a journal that is empty or gone are recovered, and kept for the retention period" {
	mkdir src
	echo precious >src/a.c
	echo notes >notes
	belay run -- rm -r src
	: >"$(journal_of "$(last_op)")"
	belay run -- rm notes
	rm "$(journal_of "$(last_op)")"
	at +20d belay trash gc
	at +33d belay trash gc
	assert_contains "$(belay trash list)" recovered
	assert_equal "$(belay doctor --json | grep -c '"recovered"')" 1
	belay trash list --json | field '"\n".join(item["id"] for item in j)' | xargs belay trash restore
	assert_equal "$(find ~/belay-recovered -type f -exec cat {} + | sort | xargs)" 'notes precious'
}

@test "what was recovered goes after the retention period" {
	lose -0 file 4
	rm "$(journal_of "$(last_op)")"
	belay trash gc
	assert_equal "$(held | wc -w)" 1
	at +15d belay trash gc
	assert_equal "$(find "$(store)/blobs" -mindepth 1)" ""
}

@test "one bad byte costs a file its place, but not its bytes or its name, and undo says so" {
	local op
	echo one >first.txt
	echo two >second.txt
	belay run -- rm first.txt second.txt
	op=$(last_op)
	sed -i '/^remove.*first.txt/s/100644/100645/' "$(journal_of "$op")"
	assert_matches "$(belay trash list)" 'belay-recovered/.*-first.txt'
	run -1 belay undo --yes "$op"
	assert_contains "$output" 'record is damaged'
	assert_file second.txt two
	belay trash restore ~/belay-recovered
	assert_equal "$(cat ~/belay-recovered/*/*-first.txt)" one
}

@test "an operation that expires does not take a blob without an entry along" {
	echo one | tee first >second
	at -15d belay run -- rm first second
	sed -i '/^remove.*first/s/100644/100645/' "$(store)"/journal/*/*
	belay run -- true
	belay trash gc
	assert_matches "$(held)" '^[0-9a-z]+(-first)?$'
}

@test "a version stored as changed blocks is recovered whole" {
	head -c 1M /dev/urandom >big
	echo 1 | belay run -- dd of=big conv=notrunc status=none
	cp big ../second
	echo 2 | belay run -- dd of=big conv=notrunc status=none
	rm "$(journal_of "$(last_op)")"
	belay trash gc
	belay trash restore ~/belay-recovered
	cmp ~/belay-recovered/*/* ../second
}

@test "a damaged copy is not restored, whole or as changed blocks" {
	local name
	seq 200000 >plain
	seq 300000 >changed
	echo 0 | belay run -- dd of=changed conv=notrunc status=none
	for name in plain changed; do
		echo 2 | belay run -- dd "of=$name" conv=notrunc status=none
		cp "$name" ../now
		printf x | dd "of=$(find "$(store)/blobs/$(last_op)" -size +1M)" bs=1 seek=100000 conv=notrunc status=none
		run -1 belay undo --yes
		assert_contains "$output" damaged
		assert_lacks "$output" Done
		cmp "$name" ../now
	done
}

@test "removed duplicates that share their bytes are verified too" {
	local name
	seq 200000 | tee a >b
	belay run -- rm a b
	belay trash gc
	printf x | dd "of=$(echo "$(store)"/blobs/*/*.shared)" bs=1 seek=100000 conv=notrunc status=none
	for name in a b; do
		run -1 belay trash restore "$name"
		assert_contains "$output" damaged
	done
}

@test "a copy that has been cut short is not restored" {
	seq 1000 >data
	echo new | belay run -- dd of=data conv=notrunc status=none
	cp data ../now
	sed -i /^checksum/d "$(store)"/journal/*/*
	truncate -s 0 "$(store)"/blobs/*/*
	run -1 belay undo --yes
	assert_contains "$output" damaged
	cmp data ../now
}
