# SPDX-License-Identifier: MIT
bin_PROGRAMS = belay
belay_SOURCES = \
	cli/arguments.c cli/arguments.h \
	cli/broker.c cli/broker.h \
	cli/command.h \
	cli/command-table.c cli/command-table.h \
	cli/context.c cli/context.h \
	cli/describe.c cli/describe.h \
	cli/diff.c cli/diff.h \
	cli/draft.c cli/draft.h \
	cli/guarded.c cli/guarded.h \
	cli/janitor.c cli/janitor.h \
	cli/json.c cli/json.h \
	cli/main.c \
	cli/observer.c cli/observer.h \
	cli/options.c cli/options.h \
	cli/remote-undo.c cli/remote-undo.h \
	cli/report.c cli/report.h \
	cli/terminal.c cli/terminal.h \
	cli/upkeep.c cli/upkeep.h \
	cli/commands/doctor.c \
	cli/commands/approve.c \
	cli/commands/check.c \
	cli/commands/env.c \
	cli/commands/jobs.c \
	cli/commands/log.c \
	cli/commands/run.c \
	cli/commands/show.c \
	cli/commands/trash-delete.c \
	cli/commands/trash-gc.c \
	cli/commands/trash-list.c \
	cli/commands/trash-restore.c \
	cli/commands/undo.c \
	cli/check/check.h cli/check/command.c cli/check/paths.c cli/check/policy.c \
	cli/check/verdicts.c cli/check/verdicts.h \
	cli/doctor/checks.h cli/doctor/coverage.c cli/doctor/doors.c cli/doctor/stores.c \
	cli/doctor/findings.c cli/doctor/findings.h \
	cli/doctor/overhear.c cli/doctor/overhear.h \
	cli/supervisor/caller.c cli/supervisor/caller.h \
	cli/supervisor/filter.c cli/supervisor/filter.h \
	cli/supervisor/inspect.c cli/supervisor/inspect.h \
	cli/supervisor/intercept.c cli/supervisor/intercept.h \
	cli/supervisor/lookup.c cli/supervisor/lookup.h \
	cli/supervisor/mounts.c cli/supervisor/mounts.h \
	cli/supervisor/outcome.c cli/supervisor/outcome.h \
	cli/supervisor/rights.c cli/supervisor/rights.h \
	cli/supervisor/supervisor.c cli/supervisor/supervisor.h
belay_CPPFLAGS = $(AM_CPPFLAGS) $(CJSON_CFLAGS) $(SECCOMP_CFLAGS)
belay_LDADD = liblaunch.a libremoteshims.a libclient.a libpolicy.a libtrash.a libcommon.a \
	$(INIH_LIBS) $(CJSON_LIBS) $(SECCOMP_LIBS)
