# SPDX-License-Identifier: MIT
belay_SOURCES += \
	cli/complete/complete.h \
	cli/complete/line.c \
	cli/complete/offer.c cli/complete/offer.h \
	cli/complete/operands.c cli/complete/operands.h \
	cli/complete/trash.c cli/complete/trash.h
