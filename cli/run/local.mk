# SPDX-License-Identifier: MIT
noinst_LIBRARIES += liblaunch.a
liblaunch_a_SOURCES = \
	cli/run/descriptors.c cli/run/descriptors.h \
	cli/run/front.c \
	cli/run/job.h \
	cli/run/launch.c cli/run/launch.h \
	cli/run/reaper.c \
	cli/run/signals.c cli/run/signals.h \
	cli/run/witness.c cli/run/witness.h
