# SPDX-License-Identifier: MIT
shim_PROGRAMS = libexec/shims/rm libexec/shims/rmdir libexec/shims/del libexec/shims/rd

noinst_LIBRARIES += libshims.a
libshims_a_SOURCES = \
	shims/place.c shims/place.h \
	shims/real.c shims/real.h \
	shims/cmd/cmd.c shims/cmd/cmd.h \
	shims/cmd/operand.c shims/cmd/operand.h \
	shims/cmd/rd.c shims/cmd/rd.h \
	shims/cmd/wildcard.c shims/cmd/wildcard.h

# No shared library but libc: these start thousands of times in one build.
local_shim_libraries = libshims.a libtrash.a libcommon.a

libexec_shims_rm_SOURCES = shims/rm.c
libexec_shims_rm_LDADD = $(local_shim_libraries)
libexec_shims_rmdir_SOURCES = shims/rmdir.c
libexec_shims_rmdir_LDADD = $(local_shim_libraries)
libexec_shims_del_SOURCES = shims/cmd/del.c
libexec_shims_del_LDADD = $(local_shim_libraries)
libexec_shims_rd_SOURCES = shims/cmd/rd-main.c
libexec_shims_rd_LDADD = $(local_shim_libraries)
