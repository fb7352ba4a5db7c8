# SPDX-License-Identifier: MIT
# What the benchmarks share.
# shellcheck source=tests/lib/helpers.bash
. "${BASH_SOURCE[0]%/*}/../lib/helpers.bash"

# shellcheck disable=SC2034 # It starts the commands of `compare --laps`.
LAP="/usr/bin/python3 -IS $TESTS/bench/lap.py"

# make_tree FOLDER COUNT: with that many folders of a hundred empty files.
make_tree() {
	echo "$2" >"$1.folders"
	python3 -IS - "$@" <<-'END'
		import os, sys
		for folder in range(int(sys.argv[2])):
		    os.makedirs(f"{sys.argv[1]}/{folder}")
		    for name in range(100):
		        os.mknod(f"{sys.argv[1]}/{folder}/file-{name}")
	END
}

# compare WORK COMMAND --beside NAME COMMAND --target RATIO [OPTION...]: see compare.py.
compare() {
	local row
	row=$(/usr/bin/python3 -BES "$TESTS/bench/compare.py" "$@" 3>&-) || return
	echo "# $row" >&3
}
