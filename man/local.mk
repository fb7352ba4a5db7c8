# SPDX-License-Identifier: MIT
dist_man_MANS =
dist_man_MANS += man/belay.ini.5
dist_man_MANS += man/belay-rm.1 man/belay-del.1
dist_man_MANS += man/belay.1 man/belay-run.1 man/belay-env.1 man/belay-log.1 man/belay-show.1 \
	man/belay-undo.1 man/belay-trash.1 man/belay-trash.5 man/libbelay.7
dist_man_MANS += man/belay-mark.1
dist_man_MANS += man/belay-status.1 man/belay-diff.1
dist_man_MANS += man/belay-doctor.1
dist_man_MANS += man/belay-web.1
dist_man_MANS += man/belay-approve.1 man/belay-check.1 man/belay-jobs.1
dist_man_MANS += man/belay-s3.1 man/belay-endpoint.7
dist_man_MANS += man/belay-scp.1
dist_man_MANS += man/belay-mcp.1 man/belay-call.1 man/belay-setup.1
dist_man_MANS += man/belay-ssh.1
