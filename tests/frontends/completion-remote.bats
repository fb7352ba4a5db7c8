# SPDX-License-Identifier: MIT
# Completion of what only the remote half has.
load ../lib/helpers
load ../lib/completion
load ../lib/gate

@test "waiting requests, jobs, remote files in the trash, and a tool's arguments" {
	local id job
	need_shells
	server_put docs/old hello
	run -75 agent fds rm fds://lab/docs/old
	id=$(pending_id)
	completes 'approve ^' "approve|$id" 'deny ^' "deny|$id"
	belay approve "$id"
	agent fds rm fds://lab/docs/old
	policy 'auto = upload'
	job=$(agent fds cp --background hello fds://lab/new)
	belay jobs wait "$job"
	completes \
		'approve ^' approve \
		"jobs wait ${job%?}^" "jobs|wait|$job" \
		'jobs cancel ^' 'jobs|cancel' \
		'trash restore fds://lab/^^' 'trash|restore|fds://lab/docs/old' \
		'call webfile_up^dry^t^local^hel^' 'call|webfile_upload|dry_run=true|local_path=hello'
}
