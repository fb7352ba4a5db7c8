# SPDX-License-Identifier: MIT
# What a long run and a huge step cost to look at and to undo. They lie on a tmpfs.
# shellcheck disable=SC2016 # compare gives --prepare and --check to a shell.
load bench

make_policy() {
	printf '[trash]\nroot = %s\nmax_size = 100G\nmin_free = 0\n' "$PWD/$1.trash" >"$1.ini"
}

# make_run NAME STEPS: a run that edits 200 files in turn, and at last removes one.
make_run() {
	make_policy "$1"
	mkdir "$1"
	seq -f "$1/file-%g" 0 199 | xargs touch
	echo precious >"$1/notes"
	belay run --config "$1.ini" -- bash -ec 'for ((i = 1; i < $2; i++)); do
		echo "$i" >"$1/file-$((i % 200))"; belay mark --hook step </dev/null; done
		rm "$1/notes"' bash "$@"
}

# run_row WORK WORDS OPTION...
run_row() {
	compare "$1" "belay $2 --config belay.ini" --beside 1,000 "belay $2 --config 1,000.ini" \
		--seconds 0.1 --memory 64 --rounds 11 "${@:3}"
}

@test 'a run of 10,000 steps' {
	cd "$OTHER"
	make_run belay 10000
	make_run 1,000 1000
	assert_equal "$(belay log --limit 0 --config belay.ini | wc -l)" 10000
	run_row '`belay log`, in a run of 10,000 steps' log
	run_row '`belay status` of that run' status \
		--check 'belay status --config "$SIDE.ini" | grep -q "$SIDE/notes"'
	run_row 'The plan for its last step' 'undo --dry-run' \
		--check 'belay undo --dry-run --config "$SIDE.ini" | grep -q "put back .*/notes"'
}

# step_row WORK WORDS OPTION...: each side has removed its tree, file by file.
step_row() {
	compare "$1" "belay $2 --config belay.ini" --beside 100,000 "belay $2 --config 100,000.ini" \
		--target 12 --memory 128 --once "${@:3}" \
		--prepare '[[ ! -e $SIDE ]] || belay run --config "$SIDE.ini" -- /bin/rm -r "$SIDE"'
}

@test 'a step of a million entries' {
	cd "$OTHER"
	make_policy belay
	make_policy 100,000
	make_tree belay 10000
	make_tree 100,000 1000
	step_row '`belay status` of a million removed files' status
	step_row 'Undo of the same' 'undo --yes' \
		--check '(($(find "$SIDE" -type f | wc -l) == $(<"$SIDE.folders") * 100))'
}
