# SPDX-License-Identifier: MIT

# The parsers stand apart, for the fuzzer. Link with libremote.a.
if WITH_REMOTE
noinst_LIBRARIES += libendpoint.a
endif
libendpoint_a_CPPFLAGS = $(AM_CPPFLAGS) $(REMOTE_CFLAGS)
libendpoint_a_SOURCES = \
	policy/gate/endpoint/auth.c policy/gate/endpoint/auth.h \
	policy/gate/endpoint/documents.c policy/gate/endpoint/documents.h \
	policy/gate/endpoint/head.c policy/gate/endpoint/head.h \
	policy/gate/endpoint/payload.c policy/gate/endpoint/payload.h \
	policy/gate/endpoint/routes.c policy/gate/endpoint/routes.h

libexec_belay_gate_SOURCES += \
	policy/gate/endpoint/call.c policy/gate/endpoint/call.h \
	policy/gate/endpoint/channel.c policy/gate/endpoint/channel.h \
	policy/gate/endpoint/deletes.c \
	policy/gate/endpoint/endpoint.h \
	policy/gate/endpoint/forward.c \
	policy/gate/endpoint/peer.c policy/gate/endpoint/peer.h \
	policy/gate/endpoint/plans.c \
	policy/gate/endpoint/pool.c policy/gate/endpoint/pool.h \
	policy/gate/endpoint/reads.c \
	policy/gate/endpoint/series.c policy/gate/endpoint/series.h \
	policy/gate/endpoint/server.c \
	policy/gate/endpoint/uploads.c policy/gate/endpoint/uploads.h \
	policy/gate/endpoint/writes.c
