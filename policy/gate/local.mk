# SPDX-License-Identifier: MIT

# The clients' side of the gate. Link with libtrash.a, libcommon.a and $(CJSON_LIBS).
noinst_LIBRARIES += libclient.a
libclient_a_CPPFLAGS = $(AM_CPPFLAGS) $(CJSON_CFLAGS)
libclient_a_SOURCES = \
	policy/client/approvals.c policy/client/approvals.h \
	policy/client/client.c policy/client/client.h \
	policy/client/endpoint-address.c policy/client/endpoint-address.h \
	policy/client/filters.c policy/client/filters.h \
	policy/client/grants.c policy/client/grants.h \
	policy/client/incoming.c \
	policy/client/ancestry.c \
	policy/client/job-log.c policy/client/job-log.h \
	policy/client/jobs.c policy/client/jobs.h \
	policy/client/local.c policy/client/local.h \
	policy/client/mailbox.c policy/client/mailbox.h \
	policy/client/outgoing.c \
	policy/client/signature.c policy/client/signature.h \
	policy/client/wire.c policy/client/wire.h

if WITH_REMOTE
pkglibexec_PROGRAMS += libexec/belay-gate
endif
libexec_belay_gate_SOURCES = \
	policy/gate/audit.c policy/gate/audit.h \
	policy/gate/connection.c policy/gate/connection.h \
	policy/gate/consent.c policy/gate/consent.h \
	policy/gate/digest.c policy/gate/digest.h \
	policy/gate/gate.c policy/gate/gate.h \
	policy/gate/main.c \
	policy/gate/methods.c policy/gate/methods.h \
	policy/gate/request.c policy/gate/request.h \
	policy/gate/request-ask.c \
	policy/gate/ssh/artifact.c \
	policy/gate/ssh/exec.c policy/gate/ssh/exec.h \
	policy/gate/ssh/exec-consent.c policy/gate/ssh/exec-consent.h \
	policy/gate/ssh/expand.c policy/gate/ssh/expand.h \
	policy/gate/ssh/glob.c policy/gate/ssh/glob.h \
	policy/gate/ssh/push.c policy/gate/ssh/push.h \
	policy/gate/ssh/hosts.c \
	policy/gate/ssh/root-copy.c \
	policy/gate/ssh/root-list.c \
	policy/gate/ssh/root-read.c \
	policy/gate/ssh/root-write.c \
	policy/gate/ssh/root.c policy/gate/ssh/root.h \
	policy/gate/ssh/streams.c policy/gate/ssh/streams.h \
	policy/gate/storage/change.c \
	policy/gate/storage/directories.c \
	policy/gate/storage/execute.c policy/gate/storage/execute.h \
	policy/gate/storage/fetch.c \
	policy/gate/storage/metadata.c policy/gate/storage/metadata.h \
	policy/gate/storage/move.c \
	policy/gate/storage/plan.c policy/gate/storage/plan.h \
	policy/gate/storage/plan-consent.c \
	policy/gate/storage/plan-count.c \
	policy/gate/storage/plan-digest.c \
	policy/gate/storage/plan-words.c \
	policy/gate/storage/prefetch.c policy/gate/storage/prefetch.h \
	policy/gate/storage/reads.c \
	policy/gate/storage/remove.c \
	policy/gate/storage/safeguard.c \
	policy/gate/storage/site.c policy/gate/storage/site.h \
	policy/gate/storage/site-survey.c \
	policy/gate/storage/site-walk.c \
	policy/gate/storage/stamp.c policy/gate/storage/stamp.h \
	policy/gate/storage/sync.c \
	policy/gate/storage/targets.c \
	policy/gate/storage/transfer.c \
	policy/gate/storage/undo.c \
	policy/gate/storage/undo-apply.c \
	policy/gate/storage/undo-look.c \
	policy/gate/storage/undo-net.c policy/gate/storage/undo-net.h \
	policy/gate/workers.c policy/gate/workers.h
libexec_belay_gate_CPPFLAGS = $(AM_CPPFLAGS) $(CJSON_CFLAGS) $(REMOTE_CFLAGS) $(MICROHTTPD_CFLAGS)
libexec_belay_gate_LDADD = libendpoint.a libclient.a libcredentials.a libpolicy.a libremote.a \
	libtrash.a libcommon.a $(MICROHTTPD_LIBS) $(REMOTE_LIBS) $(INIH_LIBS) $(CJSON_LIBS) $(XXHASH_LIBS)
