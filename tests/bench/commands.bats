# SPDX-License-Identifier: MIT
# Every local command, MCP tool and route that reads the trash, in a large project beside one of a
# tenth its size. Both lie on a tmpfs. A row holds if its time grows no faster than the project.
# shellcheck disable=SC2016 # Each row's script is expanded inside its project.
load bench

# record NAME SCRIPT: runs it under guard, and names its run $NAME and its operation $NAME_op.
record() {
	belay run -- bash -ec "$2"
	belay log --all --json --limit 1 2>/dev/null | python3 -ISc 'import json, sys
last = json.load(sys.stdin)[0]
print("{0}={run} {0}_op={id}".format(sys.argv[1], **last))' "$1" >>../enter
}

# make_project SIDE FILES
make_project() (
	mkdir -p "$OTHER/$1/"{project,.config/belay}
	cd "$OTHER/$1" || return
	printf '[trash]\nmax_size = 100G\nmin_free = 0\n' >.config/belay/belay.ini
	printf '[user]\nname = Someone\nemail = someone@example.org\n[gc]\nauto = 0\n' >.gitconfig
	echo "export HOME=$PWD XDG_CONFIG_HOME=$PWD/.config XDG_DATA_HOME=$PWD/data; cd ~/project" >enter
	# shellcheck disable=SC1091
	. ./enter
	python3 -IS "$TESTS/bench/project.py" "$2"
	git init -q . && git add . && git commit -qm first
	for ((i = 0; i < $2 / 300; i++)); do
		belay run -- sh -c "echo $i >notes"
		((i % 5)) || git commit -qm "$i" notes
	done
	record installed 'cp -r ../packages node_modules'
	record edited 'find src -name "*.c" | xargs sed -i s/_50/_fifty/'
	record table 'sed -i 5~5000s/row/ROW/ table.csv'
	record model 'head -c 1000 /dev/zero 1<>model.bin'
	record deep '/bin/rm -r deep'
	record removed '/bin/rm -r samples'
)

# row WORK SCRIPT OPTION...
row() {
	printf '%s\n' '. "$OTHER/$1/enter"' "$2" >"$SCRATCH/script"
	compare "$1" "bash -e $SCRATCH/script belay" --beside 'a tenth' "bash -e $SCRATCH/script small" \
		--target 12 --memory 128 "${@:3}" 2>"$SCRATCH/errors" || fail "$1: $(<"$SCRATCH/errors")"
}

# long_row WORK SCRIPT
long_row() {
	row "$@" --once
}

web_row() {
	row "$1" "python3 -BsS \"\$TESTS/bench/routes.py\" $2" --laps --rounds 1
}

history_rows() {
	row '`log`, five ways, of 339 runs' 'belay log; belay log --all; belay log --json; belay log notes
		belay log --since 1h' --rounds 3
	long_row '`status` of a directory of 100,000 removed files' 'belay status | grep samples/'
	long_row '`status` and the plan for a `node_modules` of 20,000' \
		'belay status --run $installed; belay undo --dry-run --run $installed'
	long_row '`status` of 5,000 edited sources, by their names' 'belay status --run $edited src/*/*.c'
	long_row '`status`, `diff` and `show`, 100 levels deep' \
		'belay status --run $deep; belay diff --run $deep; belay show $deep_op'
	long_row '`show` of the 100,000' 'belay show $removed_op'
	long_row '`diff` of the 100,000' 'belay diff'
	long_row '`diff` of the 5,000' 'belay diff --run $edited'
	long_row '`diff` of a million lines' 'belay diff --run $table'
	long_row '`diff` of a binary file of 10 MB' 'belay diff --run $model'
}

trash_rows() {
	long_row '`trash list`, and for one path' 'belay trash list; belay trash list samples/5.csv'
	long_row '`trash restore` of one file among the 100,000' 'belay trash restore samples/5.csv --to ../5.csv'
	long_row '`trash gc`' 'belay trash gc --dry-run; belay trash gc'
	long_row 'Completion of a path, a step and a run' \
		'belay complete trash restore samples/5; belay complete show ""; belay complete log --run ""'
	long_row '`doctor`' 'belay doctor'
	row '`mark`, `check`, `env`, `setup`, `jobs`, `pending` and `grants`' \
		'belay mark; belay check; belay env; belay setup claude; belay jobs; belay pending; belay grants' --rounds 3
	row 'A hook for a write of 7 MB, in a run' 'belay run -- belay mark --hook json <../event.json' --rounds 3
}

service_rows() {
	long_row 'MCP: `history_status`, `history_diff` and `trash_list`' \
		'belay call history_status; belay call history_diff; belay call trash_list'
	row 'MCP: a message of 100,000 values' 'belay mcp <../request.json | grep result' --rounds 3
	web_row 'Web: the lists' 'status usage timeline steps "steps?by_size=true" projects remote'
	web_row 'Web: review, plan and files of the 5,000' '{review,plan,files}"?run=$edited"'
	web_row 'Web: browse, search and preview in the 100,000' \
		'{browse,preview,diff}"?ref=$removed_op.1" "search?text=99.csv"'
	web_row "Web: a file's history" '"versions?key=notes" "compare?key=notes"'
}

# Each leaves the project as the next needs it.
changing_rows() {
	long_row '`undo` of the 100,000' 'belay undo --yes $removed_op; [[ -e samples/5.csv ]]'
	long_row '`redo` of the same' 'belay redo --yes; [[ ! -e samples ]]'
	long_row '`trash restore` of the same' 'belay trash restore samples; [[ -e samples/5.csv ]]'
	long_row 'MCP: `trash_restore` and `history_undo` of 1,000 deep files' \
		'belay call trash_restore path=deep
		belay run -- sh -ec "/bin/rm -r deep; belay call history_undo"; [[ -d deep ]]'
	long_row '`rm -r` of 2,000 packages, each an operand' 'belay run -- rm -r node_modules/*'
	long_row '`del /s`, `rd /s` and `rmdir` on the sources' \
		'belay run -- sh -ec "del /s /q src/*1.c; rd /s /q src/*; rmdir src"'
	long_row '`trash delete` and `trash empty`' 'belay trash delete $edited_op; belay trash empty --yes'
}

@test 'every command' {
	need git
	export TESTS
	make_project belay 100000
	make_project small 10000
	history_rows
	trash_rows
	service_rows
	changing_rows
}
