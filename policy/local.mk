# SPDX-License-Identifier: MIT

# Link with libcommon.a and $(INIH_LIBS).
noinst_LIBRARIES += libpolicy.a
libpolicy_a_CPPFLAGS = $(AM_CPPFLAGS) $(INIH_CFLAGS)
libpolicy_a_SOURCES = \
	policy/config/config.c policy/config/config.h \
	policy/config/lines.c policy/config/lines.h \
	policy/config/problem.c policy/config/problem.h \
	policy/config/references.c policy/config/references.h \
	policy/config/section.c policy/config/section.h \
	policy/config/section-artifacts.c \
	policy/config/section-remote.c \
	policy/config/section-root.c \
	policy/config/section-secrets.c \
	policy/config/section-ssh.c \
	policy/config/section-storage.c \
	policy/config/section-trash.c \
	policy/config/trusted.c policy/config/trusted.h \
	policy/config/value.c policy/config/value.h \
	policy/config/value-address.c \
	policy/config/value-command.c \
	policy/config/value-path.c \
	policy/config/value-prefix.c \
	policy/credentials/dotenv.c policy/credentials/secrets.h \
	policy/rules/commands.c policy/rules/commands.h \
	policy/rules/hosts.c policy/rules/hosts.h \
	policy/rules/match.c policy/rules/match.h \
	policy/rules/roots.c policy/rules/roots.h \
	policy/rules/rules.c policy/rules/rules.h \
	policy/rules/shell.c policy/rules/shell.h \
	policy/rules/shell-join.c \
	policy/rules/urls.c policy/rules/urls.h \
	policy/rules/variables.c policy/rules/variables.h

# Apart, so that only the gate needs libyaml. Link with libpolicy.a and $(REMOTE_LIBS).
if WITH_REMOTE
noinst_LIBRARIES += libcredentials.a
endif
libcredentials_a_CPPFLAGS = $(AM_CPPFLAGS) $(CJSON_CFLAGS) $(REMOTE_CFLAGS)
libcredentials_a_SOURCES = \
	policy/credentials/credentials.c policy/credentials/credentials.h \
	policy/credentials/profile.c policy/credentials/profile.h \
	policy/credentials/yaml.c
