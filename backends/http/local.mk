# SPDX-License-Identifier: MIT
libremote_a_SOURCES += \
	backends/http/checksum.c backends/http/checksum.h \
	backends/http/client.c backends/http/client.h \
	backends/http/dialect.h \
	backends/http/digest.c backends/http/digest.h \
	backends/http/download.c \
	backends/http/exchange.c backends/http/exchange.h \
	backends/http/fetch.c backends/http/fetch.h \
	backends/http/listing.c \
	backends/http/message.c backends/http/message.h \
	backends/http/metadata.c backends/http/metadata.h \
	backends/http/multipart.c backends/http/multipart.h \
	backends/http/object.c backends/http/object.h \
	backends/http/operations.h \
	backends/http/parallel.c backends/http/parallel.h \
	backends/http/remove.c \
	backends/http/request.c backends/http/request.h \
	backends/http/route.c backends/http/route.h \
	backends/http/upload.c
