# SPDX-License-Identifier: MIT
# The files under a root, through the operations and through scp.

load ../lib/helpers
load ../lib/roots

setup_file() {
	start_ssh_server
}

teardown_file() {
	stop_ssh_server
}

setup() {
	enter_root
	echo old >"$ROOT/notes"
	echo new >mine
}

# Never the system's scp, which would look the aliases up on the network.
copy() {
	# shellcheck disable=SC2016 # For the inner shell.
	belay run -- sh -c 'case $(command -v scp) in */remote-ssh/scp) exec scp "$@" ;; esac
		echo "the shim is not on PATH" >&2; exit 127' scp "$@"
}

@test "roots are listed with what they permit, and with no address" {
	run -0 belay call ssh_list_file_roots
	assert_equal "$(field '[(r["root"], r["access"]) for r in j["roots"]]' <<<"$output")" \
		"[('view', 'read-only'), ('work', 'read-write')]"
	assert_lacks "$output" 127.0.0.1
	assert_lacks "$output" "$ROOT"
	fails_with 'lab:view, lab:work' belay call ssh_list_directory host=lab root=other
}

@test "a refused upload names its file once" {
	chmod a-w "$ROOT"
	run -1 copy mine lab:work/fresh
	assert_matches "$output" 'PERMISSION: cannot write fresh on lab: [^:]*$'
}

@test "a directory is listed in pages" {
	mkdir "$ROOT/dir"
	ln -s /etc "$ROOT/link"
	run -0 in_root list_directory path=. max_entries=2
	assert_equal "$(field '[e["name"] + ":" + e["type"] for e in j["entries"]], j["next_offset"]' <<<"$output")" \
		"(['dir:directory', 'link:link'], 2)"
	run -0 in_root list_directory offset=2
	assert_equal "$(field '[(e["name"], e["size"]) for e in j["entries"]], j["truncated"]' <<<"$output")" \
		"([('notes', 4)], False)"
}

@test "neither dots, a link nor a namesake of the root leads out" {
	mkdir "$ROOT-private"
	echo secret >"$ROOT-private/key"
	ln -s ../work-private "$ROOT/out"
	ln -s ../work-private/new "$ROOT/dangling"
	for path in ../work-private/key out/key "$ROOT-private/key"; do
		fails_with DENIED in_root read_file "path=$path"
	done
	fails_with DENIED in_root list_directory path=out
	fails_with DENIED in_root write_file path=out/new content=x
	run ! in_root write_file path=dangling content=x
	fails_with DENIED copy mine "lab:$ROOT-private/"
	fails_with DENIED copy lab:work/out/key .
	assert_equal "$(ls "$ROOT-private")" key
	assert_missing key
}

@test "text is read in whole characters, with the sum of the whole file" {
	printf 'a€b😀\r\n' >"$ROOT/text"
	run -0 in_root read_file path=./text max_bytes=3
	assert_equal "$(field 'j["content"], j["next_offset"], j["sha256"]' <<<"$output")" \
		"('a', 1, '$(sum "$ROOT/text")')"
	run -0 in_root read_file "path=$ROOT/text" offset=2
	assert_equal "$(field 'ascii(j["content"]), j["offset"], j["truncated"]' <<<"$output")" \
		"(\"'b\\\\U0001f600\\\\r\\\\n'\", 4, False)"
	run -0 in_root read_file path=text offset=5 max_bytes=1
	assert_equal "$(field 'j["next_offset"]' <<<"$output")" 9
	run -0 in_root read_file path=text offset=99
	assert_equal "$(field 'j["content"], j["truncated"]' <<<"$output")" "('', False)"
}

@test "a log can be read while it grows" {
	seq 200000 >"$ROOT/log"
	sh -c 'while :; do echo more; sleep 0.001; done' >>"$ROOT/log" 3>&- &
	run -0 in_root read_file path=log max_bytes=4
	assert_equal "$(field 'j["sha256"]' <<<"$output")" \
		"$(sum <(head -c "$(field 'j["size"]' <<<"$output")" "$ROOT/log"))"
	kill $!
}

@test "what is not text is refused" {
	printf 'ab\0c' >"$ROOT/nul"
	printf 'caf\xe9\n' >"$ROOT/latin"
	fails_with 'not UTF-8 text (at byte 2)' in_root read_file path=nul
	fails_with 'not UTF-8 text (at byte 3)' in_root read_file path=latin
	mkdir "$ROOT/dir"
	fails_with IS_A_DIRECTORY in_root read_file path=dir
	fails_with IS_A_DIRECTORY in_root write_file path=dir content=x
}

@test "max_file bounds reads and writes" {
	policy 'max_file = 1K'
	seq 1000 >"$ROOT/long"
	run -0 in_root read_file path=long max_bytes=99999
	assert_equal "$(field 'len(j["content"]), j["truncated"]' <<<"$output")" '(1024, True)'
	fails_with TOO_LARGE in_root write_file path=copy "content=$(seq 1000)"
	assert_missing "$ROOT/copy"
}

@test "a write creates a file and its folders, and logs no content" {
	run -0 in_root write_file path=a/b/c content=hunter2
	assert_equal "$(cat "$ROOT/a/b/c")" hunter2
	assert_equal "$(field 'j["sha256"]' <<<"$output")" "$(sum "$ROOT/a/b/c")"
	[[ ! -x $ROOT/a/b/c ]]
	assert_lacks "$(audit_log)" hunter2
	in_root write_file path=empty content=
	assert_equal "$(stat -c %s "$ROOT/empty")" 0
}

@test "replacing needs the present sum, keeps the mode, and can be undone" {
	chmod 750 "$ROOT/notes"
	fails_with HASH_MISMATCH in_root write_file path=notes content=x
	fails_with HASH_MISMATCH in_root write_file path=notes content=x "expected_sha256=$(sum mine)"
	assert_lacks "$output" "$(sum "$ROOT/notes")"
	fails_with HASH_MISMATCH in_root write_file path=gone content=x "expected_sha256=$(sum mine)"
	fails_with USAGE in_root write_file path=notes content=x expected_sha256=abc
	ln -s notes "$ROOT/link"
	run -0 in_root write_file path=link content=x "expected_sha256=$(sum "$ROOT/notes" | tr a-f A-F)"
	assert_equal "$(field 'j["url"]' <<<"$output")" ssh://lab:work/notes
	assert_equal "$(cat "$ROOT/notes") $(stat -c %a "$ROOT/notes")" 'x 750'
	belay undo --yes "$(field 'j["op"]' <<<"$output")"
	assert_equal "$(cat "$ROOT/notes") $(stat -c %a "$ROOT/notes")" 'old 750'
	assert_equal "$(ls -A "$ROOT")" $'link\nnotes'
}

@test "an approval covers that content over that file alone" {
	AUTO=no policy
	local expected
	expected=expected_sha256=$(sum "$ROOT/notes")
	run -75 in_root write_file path=notes content=agreed "$expected"
	assert_contains "$(belay pending --json)" '| agreed'
	approve_pending
	run -75 in_root write_file path=notes content=sneaky "$expected"
	cp -p "$ROOT/notes" before
	echo odd >"$ROOT/notes"
	touch -r before "$ROOT/notes"
	fails_with HASH_MISMATCH in_root write_file path=notes content=agreed "$expected"
	run -75 in_root write_file path=notes content=agreed "expected_sha256=$(sum "$ROOT/notes")"
	cp -p before "$ROOT/notes"
	in_root write_file path=notes content=agreed "$expected"
	assert_equal "$(cat "$ROOT/notes")" agreed
}

@test "a read-only root takes no write, and no root a delete or a move" {
	mkdir "$ROOT/view"
	fails_with read-only belay call ssh_write_file host=lab root=view path=new content=x
	fails_with read-only copy mine "lab:$ROOT/view/"
	fails_with DENIED belay call webfile_delete url=ssh://lab:work/notes
	fails_with DENIED belay call webfile_move source=ssh://lab:work/notes destination=ssh://lab:work/b
	fails_with DENIED belay call webfile_mkdir url=ssh://lab:work/dir
	mkdir -p tree/view
	touch tree/a tree/view/b
	fails_with read-only copy -r tree/. lab:work
	rm -r tree/view
	fails_with 'only be read and written' "$PREFIX/libexec/belay/shims/remote-s3/s3" sync --delete tree ssh://lab:work/
	assert_equal "$(find "$ROOT" -mindepth 1 -printf '%P\n' | sort)" $'notes\nview'
}

@test "a root inside another keeps its own terms, by either name" {
	mkdir "$ROOT"/{view,viewer,asked}
	ln -s view "$ROOT/link"
	policy '[root lab:asked]' "path = $ROOT/asked" 'access = read-write'
	fails_with 'lab:view, which is read-only' copy mine lab:work/view/
	fails_with read-only copy mine lab:work/link/
	fails_with read-only in_root write_file path=link/new content=x
	fails_with read-only belay call webfile_upload local_path=mine url=ssh://lab:work/link/new
	fails_with read-only belay call webfile_copy source=ssh://lab:work/notes destination=ssh://lab:work/link/
	fails_with PENDING copy mine lab:work/asked/
	copy mine lab:work/viewer/
	assert_equal "$(find "$ROOT" -mindepth 2 -printf '%P')" viewer/mine
}

@test "of several writers who know the same sum, one wins" {
	local before writer writers=()
	before=$(sum "$ROOT/notes")
	for writer in one two six ten; do
		{ in_root write_file path=notes content="$writer." expected_sha256="$before" ||
			true; } &>"said.$writer" 3>&- &
		writers+=($!)
	done
	wait "${writers[@]}"
	assert_equal "$(grep -l '"replaced"' said.*)." "said.$(<"$ROOT/notes")"
}

@test "a file that is written to while its replacement is fetched is left" {
	truncate -s 200M "$ROOT/big"
	copy lab:work/big lab:work/notes &>said &
	until [[ $(belay log 2>&1) == *notes* ]]; do sleep 0.01; done
	sleep 0.05
	echo more >>"$ROOT/notes"
	refute wait $!
	assert_contains "$(cat said)" CHANGED
	assert_equal "$(cat "$ROOT/notes")" $'old\nmore'
}

@test "scp copies any bytes there, across and back" {
	head -c 3000000 /dev/urandom >'odd name'
	chmod 700 'odd name'
	mkdir "$ROOT/dir" back
	copy -q -P "$SSH_PORT" -o BatchMode=yes 'odd name' mine lab@127.0.0.1:work/dir
	assert_equal "$(stat -c %a "$ROOT/dir/odd name")" 700
	copy 'scp://lab/work/dir/odd%20name' lab:work/-
	copy "lab:$ROOT/-" lab:work/dir/mine 'lab:work/dir/odd name' back
	assert_equal "$(stat -c %a 'back/odd name' back/- back/mine | xargs)" "700 700 $(stat -c %a mine)"
	cmp 'odd name' back/-
	cmp mine back/mine
}

@test "what scp replaces is kept, on either side" {
	run -0 copy mine lab:work/notes
	assert_contains "$output" 'belay undo'
	assert_equal "$(cat "$ROOT/notes")" new
	belay undo --yes
	assert_equal "$(cat "$ROOT/notes")" old
	ln -s mine link
	copy lab:work/notes link
	assert_equal "$(cat mine)" old
	belay undo --yes
	assert_equal "$(cat mine) $(readlink link)" 'new mine'
}

@test "a file that is written to during the upload is left" {
	truncate -s 200M big
	copy big lab:work/notes &>said &
	until compgen -G "$ROOT/.belay-*" >/dev/null; do sleep 0.01; done
	echo more >>"$ROOT/notes"
	refute wait $!
	assert_contains "$(cat said)" CHANGED
	assert_equal "$(ls -A "$ROOT") $(cat "$ROOT/notes")" $'notes old\nmore'
}

@test "scp asks before it writes, but not before it reads" {
	AUTO=no policy
	copy lab:work/notes .
	run -75 copy mine lab:work
	assert_missing "$ROOT/mine"
	approve_pending
	copy mine lab:work
	cmp mine "$ROOT/mine"
}

@test "scp holds to max_transfer, and goes on to the next file" {
	REMOTE='max_transfer = 1K' policy
	seq 1000 | tee big >"$ROOT/huge"
	fails_with TOO_LARGE copy big mine lab:work/
	fails_with TOO_LARGE copy lab:work/huge .
	assert_missing "$ROOT/big"
	assert_missing huge
	cmp mine "$ROOT/mine"
}

@test "scp refuses by name what it will not do" {
	fails_with 'jump hosts' copy -J gate mine lab:work/
	fails_with 'identity' copy -i key mine lab:work/
	fails_with '-S is refused' copy -S ssh mine lab:work/
	fails_with 'another user' copy mine root@lab:work/
	fails_with 'another port' copy -P 1 mine lab:work/
	fails_with 'has no host' copy mine unlisted:work/
	fails_with 'lab:view, lab:work' copy mine lab:
	fails_with 'add -r' copy . lab:work/
	fails_with 'nothing matches' copy 'lab:work/*.none' .
	fails_with 'use cp' copy mine ./a:b
	fails_with 'not a directory' copy lab:work/notes lab:work/notes mine
	run ! copy mine mine lab:work/notes
	assert_equal "$(ls -A "$ROOT") $(cat "$ROOT/notes" mine)" $'notes old\nnew'
}
