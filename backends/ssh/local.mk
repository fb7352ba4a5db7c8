# SPDX-License-Identifier: MIT

libremote_a_SOURCES += \
	backends/ssh/download.c \
	backends/ssh/exec.c \
	backends/ssh/hostkey.c backends/ssh/hostkey.h \
	backends/ssh/login.c backends/ssh/login.h \
	backends/ssh/packet.c backends/ssh/packet.h \
	backends/ssh/pipeline.c backends/ssh/pipeline.h \
	backends/ssh/rsa.c backends/ssh/rsa.h \
	backends/ssh/sftp.c backends/ssh/sftp.h \
	backends/ssh/shell.c backends/ssh/shell.h \
	backends/ssh/ssh.h \
	backends/ssh/storage.c \
	backends/ssh/task.c backends/ssh/task.h \
	backends/ssh/transfer.h \
	backends/ssh/transport.c backends/ssh/transport.h \
	backends/ssh/upload.c \
	backends/ssh/watchdog.c backends/ssh/watchdog.h
