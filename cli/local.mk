# SPDX-License-Identifier: MIT
bin_PROGRAMS = belay
belay_SOURCES = \
	cli/arguments.c cli/arguments.h \
	cli/command-table.c cli/command-table.h \
	cli/context.c cli/context.h \
	cli/discarded.c cli/discarded.h \
	cli/gc.c cli/gc.h \
	cli/main.c \
	cli/options.c cli/options.h \
	cli/recover.c cli/recover.h \
	cli/span.c cli/span.h \
	cli/agents/files.c cli/agents/files.h \
	cli/agents/hook.c cli/agents/hook.h \
	cli/agents/json-edit.c cli/agents/json-edit.h \
	cli/agents/launch.c cli/agents/launch.h \
	cli/agents/places.c cli/agents/places.h \
	cli/agents/setup.c cli/agents/setup.h \
	cli/agents/template.c cli/agents/template.h \
	cli/check/check.h \
	cli/check/command.c \
	cli/check/edit.c cli/check/edit.h \
	cli/check/paths.c \
	cli/check/policy.c \
	cli/check/verdicts.c cli/check/verdicts.h \
	cli/commands/approve.c \
	cli/commands/check.c \
	cli/commands/command.h \
	cli/commands/diff.c \
	cli/commands/doctor.c \
	cli/commands/env.c \
	cli/commands/jobs.c \
	cli/commands/log.c \
	cli/commands/mark.c \
	cli/commands/run.c \
	cli/commands/show.c cli/commands/show-operation.c \
	cli/commands/status.c \
	cli/commands/trash-delete.c \
	cli/commands/trash-gc.c \
	cli/commands/trash-list.c \
	cli/commands/trash-restore.c \
	cli/commands/undo.c \
	cli/doctor/checks.h \
	cli/doctor/clients.c \
	cli/doctor/coverage.c \
	cli/doctor/doors.c \
	cli/doctor/findings.c cli/doctor/findings.h \
	cli/doctor/capture.c cli/doctor/capture.h \
	cli/doctor/secrets.c \
	cli/doctor/stores.c \
	cli/output/describe.c cli/output/describe.h \
	cli/output/diff.c cli/output/diff.h \
	cli/output/edits.c cli/output/edits.h \
	cli/output/history.c cli/output/history.h \
	cli/output/json.c cli/output/json.h \
	cli/output/patch.c cli/output/patch.h \
	cli/output/progress.c cli/output/progress.h \
	cli/output/report.c cli/output/report.h \
	cli/output/terminal.c cli/output/terminal.h \
	cli/run/broker.c cli/run/broker.h \
	cli/run/s3-clients.c cli/run/s3-clients.h \
	cli/run/environment.c cli/run/environment.h \
	cli/run/auto-gc.c cli/run/auto-gc.h \
	cli/run/background.c cli/run/background.h \
	cli/run/room-watch.c cli/run/room-watch.h \
	cli/run/sealer.c cli/run/sealer.h \
	cli/run/held-files.c cli/run/held-files.h \
	cli/run/holders.c cli/run/holders.h \
	cli/run/label.c cli/run/label.h \
	cli/run/lookahead.c cli/run/lookahead.h \
	cli/run/mark.c cli/run/mark.h \
	cli/run/run-settings.c cli/run/run-settings.h \
	cli/run/settler.c cli/run/settler.h \
	cli/run/standby.c cli/run/standby.h \
	cli/run/unsettled.c cli/run/unsettled.h \
	cli/run/rclone.c cli/run/rclone.h \
	cli/run/secret-search.c cli/run/secret-search.h \
	cli/run/secrets.c cli/run/secrets.h \
	cli/run/signer.c cli/run/signer.h \
	cli/supervisor/caller.c cli/supervisor/caller.h \
	cli/supervisor/filter.c cli/supervisor/filter.h \
	cli/supervisor/inspect.c cli/supervisor/inspect.h \
	cli/supervisor/intercept.c cli/supervisor/intercept.h \
	cli/supervisor/libc-sites.c cli/supervisor/libc-sites.h \
	cli/supervisor/listings.c cli/supervisor/listings.h \
	cli/supervisor/lookup.c cli/supervisor/lookup.h \
	cli/supervisor/mounts.c cli/supervisor/mounts.h \
	cli/supervisor/outcome.c cli/supervisor/outcome.h \
	cli/supervisor/reads.c cli/supervisor/reads.h \
	cli/supervisor/rights.c cli/supervisor/rights.h \
	cli/supervisor/supervisor.c cli/supervisor/supervisor.h
belay_CPPFLAGS = $(AM_CPPFLAGS) $(CJSON_CFLAGS) $(PATCH_CFLAGS) $(SECCOMP_CFLAGS)
belay_LDADD = liblaunch.a libremoteshims.a libclient.a libpolicy.a libtrash.a libcommon.a \
	$(INIH_LIBS) $(CJSON_LIBS) $(PATCH_LIBS) $(SECCOMP_LIBS) $(XXHASH_LIBS)
