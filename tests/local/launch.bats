# SPDX-License-Identifier: MIT
# `belay run` is invisible. The scenarios are in launch_scenarios.py.

load ../lib/helpers

play() {
	/usr/bin/python3 -BIS "$TESTS/local/launch_scenarios.py" "$@"
}

with_belay() {
	play "$1" belay run --
	play "$1" belay run --preload-only --
}

# The scenario passes, and prints the same, with belay and without.
as_without_belay() {
	play "$1" >"$SCRATCH/plain"
	with_belay "$1" >"$SCRATCH/guarded"
	diff <(cat "$SCRATCH/plain" "$SCRATCH/plain") "$SCRATCH/guarded"
}

@test "the exit status is the command's" {
	as_without_belay exit_status
}

@test "death by any signal is mirrored" {
	as_without_belay death_by_signal
}

@test "so is death by a signal that the caller ignored" {
	as_without_belay death_by_a_signal_that_the_caller_ignored
}

@test "belay dumps no core of its own" {
	as_without_belay no_core
}

@test "SIGKILL kills the command" {
	as_without_belay killed_outright
}

@test "a stopped job can be killed" {
	as_without_belay killed_while_stopped
}

@test "a signal during start-up is not lost" {
	as_without_belay signalled_while_starting
}

@test "the signal mask and ignored signals are the caller's" {
	as_without_belay signal_state
}

@test "group, session, umask, folder and limits are the caller's" {
	as_without_belay surroundings
}

@test "descriptors are the caller's, closed and extra ones too" {
	as_without_belay descriptors
}

@test "a pipe closes when the command closes it" {
	as_without_belay closed_pipes
}

@test "a signal to the process arrives once" {
	as_without_belay signal_to_the_process
}

@test "a signal to the group arrives once" {
	as_without_belay signal_to_the_group
}

@test "signals to the group and to the process are not confused" {
	as_without_belay signal_both_ways_in_turn
}

@test "real-time signals keep their count" {
	as_without_belay real_time_signals_are_counted
}

@test "an alarm set by the caller reaches the command" {
	as_without_belay inherited_alarm
}

@test "a command that left the caller's group misses its signals" {
	as_without_belay command_leaves_the_callers_group
}

@test "killing the job's group reaches the children of timeout" {
	as_without_belay command_makes_itself_a_group_leader
}

@test "pkill belay reaches the command" {
	with_belay signal_by_name
}

@test "each stop is mirrored, however it starts and ends" {
	as_without_belay stops
}

@test "SIGCONT arrives once" {
	as_without_belay resumed_once
}

@test "a stop that is cancelled at once leaves nothing stopped" {
	as_without_belay stop_cancelled_at_once
}

@test "the terminal's keys and a new window size each signal once" {
	as_without_belay keys_and_window
}

@test "a hang-up reaches a command run as the session's leader" {
	as_without_belay hang_up
}

@test "Ctrl-Z does nothing where no shell could resume the job" {
	as_without_belay ctrl_z_with_no_shell_to_return_to
}

@test "Ctrl-C ends the shell's whole command line" {
	as_without_belay ctrl_c
}

@test "Ctrl-Z, bg and fg work, also in a pipeline" {
	as_without_belay ctrl_z_fg_bg
}

@test "a background job stops to write under tostop" {
	as_without_belay background_output
}

@test "a stopped job is hung up when its shell dies" {
	as_without_belay stopped_job_loses_its_shell
}

@test "an interactive bash has job control and can suspend" {
	as_without_belay inner_bash
}

@test "a command that makes its own group keeps the terminal" {
	as_without_belay own_group_reads_the_terminal
}

@test "a child of timeout can read the terminal" {
	as_without_belay child_of_timeout_reads_the_terminal
}

@test "so can a command that timeout's output is piped to" {
	as_without_belay pipeline_after_timeout_reads_the_terminal
}

@test "a daemon goes on working and holds no pipe" {
	as_without_belay daemon_outlives_the_command
}

@test "a daemon survives SIGKILL to the job's group" {
	as_without_belay daemon_outlives_the_group
}

@test "the reaper stays as long as a daemon does" {
	with_belay reaper_stays_for_a_daemon
}

@test "no process is left when the command was the last" {
	with_belay nothing_is_left
}

@test "orphans are reaped while the command runs" {
	with_belay orphans_are_reaped
}

@test "the command goes on when the reaper or the witness is killed" {
	with_belay helpers_killed
}

@test "SIGKILL still kills the command after that" {
	with_belay front_killed_after_a_helper
}

@test "belay works as process 1 of a container" {
	unshare --map-current-user --pid --fork --mount-proc true || skip "needs user namespaces"
	with_belay process_one
}

@test "a missing command gives 127" {
	run -127 belay run -- no-such-command
	assert_equal "$output" "belay: no-such-command: command not found"

	printf '#!/no/such/shell\n' >script
	chmod +x script
	run -127 belay run -- ./script
	assert_equal "$output" "belay: ./script: its interpreter was not found"
}

@test "a file that cannot be run gives 126" {
	touch plain
	run -126 belay run -- ./plain
	assert_equal "$output" "belay: ./plain: Permission denied"
}

@test "a script without a first line runs in sh" {
	echo 'exit 7' >script
	chmod +x script
	run -7 belay run -- ./script
}
