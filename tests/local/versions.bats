# SPDX-License-Identifier: MIT
# Large files are stored as their changed blocks, and identical content once.
load ../lib/helpers
load ../lib/retention

setup() {
	enter_scratch
	head -c 4M /dev/urandom >big
}

# poke OFFSET: changes a few bytes of big in place, in a run of its own.
poke() {
	head -c 8 /dev/urandom | belay run -- dd of=big bs=8 "seek=$1" oflag=seek_bytes conv=notrunc status=none
}

assert_trash_under_kib() {
	local kib
	kib=$(du -sk "$(store)/blobs" | cut -f1)
	((kib < $1)) || fail "the blobs take $kib KiB"
}

# assert_version OPERATION FILE
assert_version() {
	belay trash restore "${3:-big}" --from "$1" --to out
	cmp out "$2"
	assert_equal "$(stat -c '%a %y' out)" "$(stat -c '%a %y' "$2")"
	rm out
}

@test "small writes cost their blocks, and every version comes back" {
	local n ops=()
	for n in {0..7}; do
		cp -p big "../v$n"
		poke $((n * 500000))
		ops+=("$(last_op)")
	done
	assert_trash_under_kib 4400
	for n in {0..7}; do assert_version "${ops[n]}" "../v$n"; done
	assert_trash_under_kib 4400
	belay undo --yes
	cmp big ../v7
}

@test "a file that stays open costs its blocks too, also while the run goes on" {
	cp -p big ../first
	belay run -- python3 -IS -c '
import os, subprocess, sys, time
fd = os.open("big", os.O_RDWR)
for n in range(5):
    subprocess.run(["belay", "mark"], check=True)
    time.sleep(0.02)
    if n == 4:
        subprocess.run(["cp", "big", "../last"], check=True)
    os.pwrite(fd, b"changed", n * 100000)
subprocess.run(["belay", "mark"], check=True)
os.system(f"du -sk {sys.argv[1]} >../size")' "$(store)"
	(($(cut -f1 ../size) < 4900))
	belay trash restore big --to out
	cmp out ../last
	belay undo --run last --yes big
	cmp big ../first
}

@test "deleting versions says how much room that really frees" {
	poke 0
	poke 100000
	poke 200000
	(($(belay trash empty --yes --json | field 'j["freed"]') < 4200 * 1024))
}

@test "versions that grow, shrink and change their mode, chosen by a seed" {
	local n ops=()
	RANDOM=7
	for n in {0..11}; do
		case $((RANDOM % 4)) in
		0) head -c $((RANDOM * 3)) /dev/urandom >>big ;;
		1) truncate -s -$((RANDOM * 3)) big ;;
		2) truncate -s +$((RANDOM * 3)) big ;;
		3) chmod $((600 + RANDOM % 2 * 144)) big ;;
		esac
		cp -p big "../v$n"
		poke $((RANDOM * 100))
		ops+=("$(last_op)")
	done
	assert_trash_under_kib 5200
	for n in {0..11}; do assert_version "${ops[n]}" "../v$n"; done
}

@test "a version outlives those it rests on, and the last one frees them all" {
	local first second third
	poke 0
	first=$(last_op)
	poke 100000
	second=$(last_op)
	cp -p big ../last
	poke 200000
	third=$(last_op)
	belay trash delete "$first" "$second"
	assert_version "$third" ../last
	belay trash delete "$third"
	assert_equal "$(ls -A "$(store)/blobs")" ""
}

@test "writing to a restored first version leaves the later ones alone" {
	local first second
	poke 0
	first=$(last_op)
	cp -p big ../second
	poke 100000
	second=$(last_op)
	rm big
	belay trash restore big --from "$first"
	dd if=/dev/zero of=big bs=1M count=4 conv=notrunc status=none
	assert_version "$second" ../second
}

@test "a file that is replaced by a similar one, and a removed duplicate, are stored once" {
	local n ops=()
	cp -p big duplicate
	for n in 0 1 2; do
		cp -p big "../v$n"
		cat big - <<<"line $n" >next
		belay run -- mv next big
		ops+=("$(last_op)")
	done
	belay run -- rm duplicate
	belay trash gc
	assert_trash_under_kib 4400
	(($(belay trash gc --json | field 'j["usage"]["total"]') < 4500 * 1024))
	for n in 0 1 2; do assert_version "${ops[n]}" "../v$n"; done
	belay trash restore duplicate
	cmp duplicate ../v0
}

@test "a file with all new content is not stored as changes" {
	poke 0
	head -c 4M /dev/urandom | dd of=big conv=notrunc status=none
	poke 0
	assert_equal "$(find "$(store)/blobs" -name '*.*')" ""
}

@test "a version whose base is cut short is refused, even without a checksum" {
	poke 0
	poke 100000
	cp big ../now
	sed -i '/^checksum/d' "$(journal_of "$(last_op)")"
	truncate -s 1M "$(store)"/blobs/*/*.base
	run -1 belay undo --yes
	cmp big ../now
}

@test "a copy that a redo has handed back is still verified" {
	local op
	echo original >small
	belay run -- sh -c 'echo new >small'
	op=$(last_op)
	belay undo --yes
	belay redo --yes
	sed -i s/original/damaged!/ "$(store)/blobs/$op"/*
	run -1 belay undo --yes
	assert_file small new
}
