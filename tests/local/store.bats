# SPDX-License-Identifier: MIT
# The store on disk, as belay-trash(5) describes it.
load ../lib/helpers
load ../lib/trash

@test "the data folder is private, and no blob is named after its file" {
	echo x >telltale
	(umask 0 && belay run -- rm telltale)
	assert_equal "$(stat -c %a "$XDG_DATA_HOME/belay" "$(store)")" $'700\n700'
	assert_equal "$(find "$(store)" -name '*telltale*')" ""
}

@test "keeping is a link, on another volume too, and git ignores that store" {
	need git
	git init -q "$OTHER"
	# Smaller files may be copied, for the sake of those who watch them.
	yes 'near' | head -c 1100000 >near
	yes far | head -c 1100000 >"$OTHER/far"
	local near far
	near=$(stat -c %i near) far=$(stat -c %i "$OTHER/far")
	belay run -- /bin/rm near "$OTHER/far"
	assert_equal "$(head -n 1 "$(find "$(store)/blobs" -inum "$near")")" near
	assert_equal "$(head -n 1 "$(find "$OTHER/.belay-trash-$EUID/blobs" -inum "$far")")" far
	assert_equal "$(git -C "$OTHER" status --porcelain)" ""
}

@test "a torn or damaged record costs only itself" {
	echo a >a && echo b >b && echo c >c && echo d >d
	belay run -- rm a b c d
	local journal
	journal=$(journal_of "$(newest_op)")
	# The header and b's record end early, and c's has a wrong digit.
	sed -i -E -e 's/^(operation\t1\t...).*/\1/' -e 's|^(remove.{20}).*/b\t.*|\1|' -e '\|/c\t|s/100644/100645/' "$journal"
	printf 'remove\t\0\377garbage' >>"$journal"
	belay undo --yes
	assert_file a a
	assert_file d d
	assert_missing b c
	assert_contains "$(belay undo "${journal##*/}" --yes)" "undone already"
}

@test "a store of a newer format is neither read nor written" {
	touch first second
	belay run -- rm first
	echo "belay-trash 3" >"$(store)/format"
	local before command
	before=$(snapshot "$(store)/journal" "$(store)/blobs")
	for command in log "undo --yes" "trash list" "trash empty --yes" "trash restore first"; do
		# shellcheck disable=SC2086 # Several words.
		run belay $command
		assert_status 1
		assert_contains "$output" NEWER_FORMAT
	done
	run belay run -- rm second
	assert_status 1
	assert_contains "$output" "newer belay"
	assert_exists second
	assert_snapshot "$before" "$(store)/journal" "$(store)/blobs"
}

@test "a journal of a newer format is refused" {
	touch file
	belay run -- rm file
	local op
	op=$(newest_op)
	sed -i 's/^operation\t2/operation\t3/' "$(journal_of "$op")"
	run belay undo "$op" --yes
	assert_status 1
	assert_contains "$output" NEWER_FORMAT
}

# Every later release must open this. It is written from the manual, not by belay.
@test "a store of format 1 opens" {
	/usr/bin/python3 -IS - "$(store)" "$PWD" <<'END'
import os, sys
root, project = sys.argv[1:]
def record(*fields):
    line = "".join(f"{field}\t" for field in fields).encode()
    checksum = 0xcbf29ce484222325
    for byte in line:
        checksum = (checksum ^ byte) * 0x100000001b3 % 2**64
    return b"\n" + line + b"%x\n" % checksum
def entry(kind, name, flags, mode, path, detail=""):
    return record(kind, name, 1798000000 * 10**9, flags, mode, os.getuid(), os.getgid(), 0, 1, 1, 4,
                  4096, 0, 0, 0, "", f"{project}/{path}", detail and f"{project}/{detail}")
def write(path, content):
    os.makedirs(os.path.dirname(f"{root}/{path}"), 0o700, exist_ok=True)
    open(f"{root}/{path}", "wb").write(content)
write("format", b"belay-trash 1\n")
for blob in "1", "2/inner", "3":
    write(f"blobs/hplt000001/{blob}", b"old\n")
write("journal/hplt/hplt000001", b"".join([
    record("operation", 1, "hplt000000", 7, 0, project, "rm"),
    entry("remove", 1, 0, 100600, "tab%09and%25"),
    entry("remove", 2, 4, 40755, "tree"),
    entry("overwrite", 3, 2, 100644, "written"),
    entry("move", 4, 0, 100644, "here", "there"),
    entry("remove", 5, 0, 40750, "empty"),
    entry("remove", 6, 0, 100644, "refused"),
    record("cancel", 6, 0, 0, 0, 0, 0),
]))
END
	echo new >written
	echo moved >there
	belay undo --run hplt000000 --yes
	assert_file $'tab\tand%' old
	assert_file tree/inner old
	assert_file written old
	assert_file here moved
	assert_equal "$(stat -c %a empty)" 750
}
