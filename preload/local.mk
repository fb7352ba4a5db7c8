# SPDX-License-Identifier: MIT

# Built as a program, since libtool would add nothing but a wrapper script.
preload_PROGRAMS = libbelay.so
libbelay_so_SOURCES = $(common_guest_sources) $(trash_keep_sources) \
	preload/attributes.c \
	preload/exec.c preload/exec.h \
	preload/files.c preload/files.h \
	preload/launch.c preload/launch.h \
	preload/listings.c \
	preload/names.c \
	preload/next.c preload/next.h \
	preload/opens.c \
	preload/profile.c preload/profile.h \
	preload/prompt.c \
	preload/secrets.c preload/secrets.h \
	preload/setid.c \
	preload/spawn.c \
	preload/startup.c preload/startup.h \
	preload/streams.c \
	preload/syscall.c \
	preload/temporary.c \
	preload/waits.c \
	preload/writes.c
libbelay_so_CPPFLAGS = $(AM_CPPFLAGS) -DBELAY_PRELOAD
# libc declares paths non-null, yet programs pass NULL and must get the kernel's EFAULT.
libbelay_so_CFLAGS = $(BASE_CFLAGS) -fPIC $(SANITIZE_LIBRARY) \
	-fno-delete-null-pointer-checks -fno-sanitize=nonnull-attribute
libbelay_so_LDFLAGS = $(HARDENING_LDFLAGS) -shared -nostartfiles -Wl,-z,defs -Wl,--wrap=syscall \
	-Wl,-z,nodelete $(LAYOUT_LDFLAGS)

# A run preloads platform/$PLATFORM/libbelay.so. glibc's loader expands that to a link to the
# library, or in a 32-bit program to an empty one. musl's finds no such file, and goes on quietly.
LINK_PLATFORMS = for name in $(PLATFORMS); do \
		$(MKDIR_P) "$$top/$$name" && ln -sf ../../libbelay.so "$$top/$$name/" || exit; \
	done; \
	for name in $(i386_platforms); do \
		$(MKDIR_P) "$$top/$$name" && $(INSTALL_DATA) preload/i386.so "$$top/$$name/libbelay.so" || exit; \
	done
if WITH_I386
i386_platforms = i586 i686
i386_library = preload/i386.so
endif

preload/i386.so:
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) -m32 -shared -nostdlib -x c /dev/null -o $@

platform/.stamp: Makefile $(i386_library)
	$(AM_V_GEN)top=platform; $(MKDIR_P) $$top; $(LINK_PLATFORMS); touch $@

all-local: platform/.stamp

install-data-local: $(i386_library)
	top="$(DESTDIR)$(preloaddir)/platform"; $(LINK_PLATFORMS)

uninstall-local:
	rm -f "$(DESTDIR)$(preloaddir)"/platform/*/libbelay.so

CLEANFILES += $(i386_library) platform/.stamp platform/*/libbelay.so
