# SPDX-License-Identifier: MIT

# The remote backends. Only the gate links them: loading libcurl costs a process milliseconds.
if WITH_REMOTE
noinst_LIBRARIES += libremote.a
endif
libremote_a_CPPFLAGS = $(AM_CPPFLAGS) $(REMOTE_CFLAGS) $(CJSON_CFLAGS)
libremote_a_SOURCES = backends/file.c backends/file.h backends/retry.c backends/retry.h \
	backends/spares.c backends/spares.h backends/storage.c backends/storage.h \
	backends/tls.c backends/tls.h

libremote_a_SOURCES += backends/ftp/browse.c backends/ftp/cache.c backends/ftp/cache.h \
	backends/ftp/client.c backends/ftp/client.h \
	backends/ftp/download.c \
	backends/ftp/exchange.c backends/ftp/exchange.h \
	backends/ftp/ftp.c \
	backends/ftp/lines.c backends/ftp/lines.h \
	backends/ftp/listing.c backends/ftp/listing.h \
	backends/ftp/lookup.c backends/ftp/lookup.h \
	backends/ftp/operations.h \
	backends/ftp/outcome.c \
	backends/ftp/remove.c \
	backends/ftp/rename.c backends/ftp/rename.h \
	backends/ftp/route.c \
	backends/ftp/sockets.c \
	backends/ftp/transport.h \
	backends/ftp/upload.c
