# SPDX-License-Identifier: MIT

# Built as a program, since libtool would add nothing but a wrapper script.
preload_PROGRAMS = libbelay.so
libbelay_so_SOURCES = $(common_guest_sources) $(trash_keep_sources) \
	preload/descriptors.c preload/descriptors.h \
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
# Every program pays for each mapping and each written page, so there are two and one. RELRO would
# add one of each, and guard little: the table of the next functions is writable in any case.
libbelay_so_LDFLAGS = $(HARDENING_LDFLAGS) -shared -nostartfiles -Wl,-z,defs -Wl,--wrap=syscall \
	$(LAYOUT_LDFLAGS) -Wl,-z,norelro -Wl,-z,nodelete
EXTRA_libbelay_so_DEPENDENCIES = preload/page.ld
EXTRA_DIST += preload/page.ld
