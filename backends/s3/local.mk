# SPDX-License-Identifier: MIT
libremote_a_SOURCES += \
	backends/s3/attributes.c \
	backends/s3/errors.c \
	backends/s3/read.c \
	backends/s3/remove.c \
	backends/s3/s3.c backends/s3/s3.h \
	backends/s3/sigv4.c backends/s3/sigv4.h \
	backends/s3/write.c \
	backends/s3/xml.c backends/s3/xml.h
