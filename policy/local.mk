# SPDX-License-Identifier: MIT

# Link with libcommon.a and $(INIH_LIBS).
noinst_LIBRARIES += libpolicy.a
libpolicy_a_CPPFLAGS = $(AM_CPPFLAGS) $(INIH_CFLAGS)
libpolicy_a_SOURCES = \
	policy/commands.c policy/commands.h \
	policy/config.h \
	policy/hosts.c policy/hosts.h \
	policy/roots.c policy/roots.h \
	policy/rules.c policy/rules.h \
	policy/shell.c policy/shell.h policy/shell-join.c \
	policy/urls.c policy/urls.h \
	policy/config/config.c \
	policy/config/lines.c policy/config/lines.h \
	policy/config/list.c \
	policy/config/problem.c policy/config/problem.h \
	policy/config/references.c policy/config/references.h \
	policy/config/section.c policy/config/section.h \
	policy/config/section-artifacts.c policy/config/section-remote.c \
	policy/config/section-root.c policy/config/section-ssh.c \
	policy/config/section-storage.c policy/config/section-trash.c \
	policy/config/trusted.c policy/config/trusted.h \
	policy/config/value.c policy/config/value.h \
	policy/config/value-address.c policy/config/value-command.c \
	policy/config/value-path.c policy/config/value-prefix.c

# Apart, so that only the gate needs libyaml. Link with libpolicy.a and $(REMOTE_LIBS).
if WITH_REMOTE
noinst_LIBRARIES += libcredentials.a
endif
libcredentials_a_CPPFLAGS = $(AM_CPPFLAGS) $(REMOTE_CFLAGS)
libcredentials_a_SOURCES = \
	policy/credentials/credentials.c policy/credentials.h \
	policy/credentials/secrets.h policy/credentials/dotenv.c policy/credentials/yaml.c
