# SPDX-License-Identifier: MIT
# TEST_SEEDS=100 tries that many seeds.
load ../lib/helpers
load ../lib/retention

@test "keeping, undo and gc at once lose nothing and give back no wrong bytes" {
	local seed
	limits max_size=0
	for seed in $(seq "${TEST_SEEDS:-2}"); do
		echo "seed $seed"
		mkdir "$HOME/$seed"
		(cd "$HOME/$seed" && XDG_DATA_HOME=$SCRATCH/data-$seed /usr/bin/python3 -IS "$TESTS/local/together.py" "$seed")
	done
}
