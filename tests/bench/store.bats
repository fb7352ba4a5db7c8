# SPDX-License-Identifier: MIT
# What a large trash costs. The stores of a million records lie on a tmpfs, and take up to 6 GiB.
# shellcheck disable=SC2016 # compare gives --prepare and --check to a shell.
load bench

# make_store NAME [OPERATIONS ENTRIES [NOTABLE_EVERY]]: NAME.ini, and 13 days of its store, over
# which collection has made one pass.
make_store() {
	printf '[trash]\nroot = %s\nmax_size = 100G\nmin_free = 0\n' "$PWD/$1" >"$1.ini"
	(($# == 1)) || fill "$PWD/$1" "$PWD/old" "$2" "$3" 13 "${@:4}"
	belay trash gc --config "$1.ini" >/dev/null
}

# run_row WORK: with the store of a million, which is named belay after its side.
run_row() {
	compare "$1" 'belay run --config belay.ini -- true' \
		--beside empty 'belay run --config empty.ini -- true' --target 1.2 --rounds 101
}

# growth_row WORK WORDS OPTION...
growth_row() {
	compare "$1" "belay $2 --config belay.ini" --beside 100,000 "belay $2 --config 100,000.ini" \
		--target 2 --memory 64 --rounds 41 "${@:3}"
}

# rows SHAPE
rows() {
	make_store empty
	run_row "\`belay run -- true\`, a million records in $1"
	growth_row '`belay log` of the same' log \
		--check 'belay log --config "$SIDE.ini" 2>&1 | grep -q "removed .* $PWD/old/"'
	growth_row 'Undo of a small operation there' 'undo --yes' \
		--prepare 'echo kept >file; belay run --config "$SIDE.ini" -- rm file' \
		--check '[[ $(<file) == kept ]]'
}

@test 'a few huge operations' {
	cd "$OTHER"
	make_store belay 5 200000
	make_store 100,000 5 20000
	rows '5 operations'
}

@test 'thousands of middling operations' {
	cd "$OTHER"
	make_store belay 10000 100
	make_store 100,000 1000 100
	rows '10,000 operations'
}

# As builds leave them. Only 50 are more than scratch, so the log has to look to the very end.
@test 'a million tiny operations' {
	cd "$OTHER"
	make_store belay 1000000 1 20000
	make_store 100,000 100000 1 2000
	rows 'a million operations'
	while belay trash gc --config belay.ini; do :; done >/dev/null 3>&- &
	run_row '`belay run -- true` while that store is being collected'
}

# Each side removes its tree file by file.
@test 'a large undo' {
	make_tree belay 1000
	make_tree 10,000 100
	compare 'Undo of 100,000 files on the disk' 'belay undo --yes' --beside 10,000 'belay undo --yes' \
		--target 12 --once \
		--prepare 'belay run -- /bin/rm -r "$SIDE"; belay trash gc >/dev/null' \
		--check '(($(find "$SIDE" -type f | wc -l) == $(<"$SIDE.folders") * 100))'
}
