# SPDX-License-Identifier: MIT

# The doors' side of the gate. Link with libtrash.a, libcommon.a and $(CJSON_LIBS).
noinst_LIBRARIES += libclient.a
libclient_a_CPPFLAGS = $(AM_CPPFLAGS) $(CJSON_CFLAGS)
libclient_a_SOURCES = \
	policy/approvals.c policy/approvals.h \
	policy/board.c policy/board.h \
	policy/client.h \
	policy/client/client.c \
	policy/client/incoming.c \
	policy/client/local.c policy/client/local.h \
	policy/client/outgoing.c \
	policy/jobs.c policy/jobs.h \
	policy/signature.c policy/signature.h \
	policy/wire.c policy/wire.h

if WITH_REMOTE
pkglibexec_PROGRAMS += libexec/belay-gate
endif
libexec_belay_gate_SOURCES = \
	cli/gate/main.c \
	policy/gate.h \
	policy/gate/artifact.c \
	policy/gate/audit.c policy/gate/audit.h \
	policy/gate/change.c \
	policy/gate/connection.c policy/gate/connection.h \
	policy/gate/consent.c policy/gate/consent.h \
	policy/gate/digest.c policy/gate/digest.h \
	policy/gate/exec.c policy/gate/exec.h policy/gate/hosts.c \
	policy/gate/streams.c policy/gate/streams.h \
	policy/gate/execute.c policy/gate/execute.h \
	policy/gate/gate.c \
	policy/gate/metadata.c policy/gate/metadata.h \
	policy/gate/operations.c policy/gate/operations.h \
	policy/gate/plan.c policy/gate/plan.h \
	policy/gate/plan-digest.c \
	policy/gate/plan-words.c \
	policy/gate/reads.c \
	policy/gate/request.c policy/gate/request.h \
	policy/gate/root-list.c policy/gate/root-read.c policy/gate/root-write.c \
	policy/gate/rooted.c policy/gate/rooted.h \
	policy/gate/safeguard.c \
	policy/gate/site.c policy/gate/site.h \
	policy/gate/targets.c policy/gate/targets.h \
	policy/gate/transfer.c \
	policy/gate/turn.c policy/gate/turn.h \
	policy/gate/undo.c
libexec_belay_gate_CPPFLAGS = $(AM_CPPFLAGS) $(CJSON_CFLAGS) $(REMOTE_CFLAGS)
libexec_belay_gate_LDADD = libclient.a libcredentials.a libpolicy.a libremote.a libtrash.a \
	libcommon.a $(REMOTE_LIBS) $(INIH_LIBS) $(CJSON_LIBS)
