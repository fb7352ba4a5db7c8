# SPDX-License-Identifier: MIT

# Built as a program, since libtool would add nothing but a wrapper script.
preload_PROGRAMS = libbelay.so
libbelay_so_SOURCES = $(common_guest_sources) $(trash_keep_sources) \
	preload/exec.c preload/exec.h \
	preload/files.c preload/files.h \
	preload/listings.c \
	preload/modes.c \
	preload/names.c \
	preload/next.c preload/next.h \
	preload/opens.c \
	preload/secrets.c preload/secrets.h \
	preload/spawn.c \
	preload/streams.c \
	preload/syscall.c \
	preload/temporary.c \
	preload/waits.c
libbelay_so_CPPFLAGS = $(AM_CPPFLAGS) -DBELAY_PRELOAD
# libc declares paths non-null, yet programs pass NULL and must get the kernel's EFAULT.
libbelay_so_CFLAGS = $(BASE_CFLAGS) -fPIC $(SANITIZE_LIBRARY) \
	-fno-delete-null-pointer-checks -fno-sanitize=nonnull-attribute
libbelay_so_LDFLAGS = $(HARDENING_LDFLAGS) -shared -nostartfiles -Wl,-z,defs -Wl,--wrap=syscall \
	-Wl,-z,nodelete
