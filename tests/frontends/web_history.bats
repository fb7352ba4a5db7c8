# SPDX-License-Identifier: MIT
# The history on the page of `belay web`, in Chromium.
load ../lib/helpers
load ../lib/web

@test "one accident among 10,000 steps is shown first, found by every filter, and brought back" {
	browse web_history long_session
}

@test "a turn is reviewed, a file reverted, and one project taken back to before a step" {
	browse web_history review
}

@test "a file's versions are told apart, compared and restored, and a large one opens" {
	browse web_history versions
}

@test "conflicts are left alone, and forced only on purpose and as they were shown" {
	browse web_history conflicts
}

@test "an accident stands again once its undo is reversed, and a new remote gets its tab" {
	browse web_history reversal
}
