# SPDX-License-Identifier: MIT
# Needs the remote half, most of whose readers it replays.
load ../lib/helpers

@test "every fuzz target passes its seeds, and the inputs that once failed" {
	need fuzz-replay
	for corpus in "$TESTS"/fuzz/corpus/*; do
		FUZZ_TARGET=${corpus##*/} run -0 fuzz-replay "$corpus"/*
	done
}
