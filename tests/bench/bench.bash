# SPDX-License-Identifier: MIT
# What the benchmarks share.
# shellcheck source=tests/lib/helpers.bash
. "${BASH_SOURCE[0]%/*}/../lib/helpers.bash"

# shellcheck disable=SC2034 # It starts the commands of `compare --laps`.
LAP="/usr/bin/python3 -IS $TESTS/bench/lap.py"

# compare WORK COMMAND --beside NAME COMMAND --target RATIO [OPTION...]: see compare.py.
compare() {
	local row
	row=$(/usr/bin/python3 -BES "$TESTS/bench/compare.py" "$@" 3>&-) || return
	echo "# $row" >&3
}
