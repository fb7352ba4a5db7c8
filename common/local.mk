# SPDX-License-Identifier: MIT

# Safe inside another program's signal handler: no heap, no stdio, no locks.
common_guest_sources = \
	common/banned.h \
	common/clients.c common/clients.h \
	common/copy.c common/copy.h \
	common/hash.h \
	common/in-child.c common/in-child.h \
	common/installed.c common/installed.h \
	common/macros.h \
	common/path.c common/path.h \
	common/proc.c common/proc.h \
	common/symbol.c common/symbol.h \
	common/sys.c common/sys.h \
	common/text.c common/text.h

noinst_LIBRARIES += libcommon.a
libcommon_a_SOURCES = $(common_guest_sources) \
	common/array.c common/array.h \
	common/capture.c common/capture.h \
	common/duration.c common/duration.h \
	common/fault.c common/fault.h \
	common/fdpass.c common/fdpass.h \
	common/loopback.c common/loopback.h \
	common/map.c common/map.h \
	common/message.c common/message.h \
	common/resolve.c common/resolve.h \
	common/shown.c common/shown.h \
	common/spool.c common/spool.h \
	common/walk.c common/walk.h
