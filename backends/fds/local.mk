# SPDX-License-Identifier: MIT
libremote_a_SOURCES += \
	backends/fds/errors.c \
	backends/fds/fds.c backends/fds/fds.h \
	backends/fds/galaxy.c \
	backends/fds/json.c \
	backends/fds/read.c \
	backends/fds/write.c
