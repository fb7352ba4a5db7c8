# SPDX-License-Identifier: MIT

# Link with libcommon.a and $(INIH_LIBS).
noinst_LIBRARIES += libpolicy.a
libpolicy_a_CPPFLAGS = $(AM_CPPFLAGS) $(INIH_CFLAGS)
libpolicy_a_SOURCES = \
	policy/commands.c policy/commands.h \
	policy/config.c policy/config.h \
	policy/hosts.c policy/hosts.h \
	policy/lines.c policy/lines.h \
	policy/list.c \
	policy/problem.c policy/problem.h \
	policy/references.c policy/references.h \
	policy/roots.c policy/roots.h \
	policy/rules.c policy/rules.h \
	policy/section.c policy/section.h \
	policy/section_remote.c policy/section_storage.c policy/section_trash.c \
	policy/section_artifacts.c policy/section_root.c policy/section_ssh.c \
	policy/shell.c policy/shell.h policy/shell_join.c \
	policy/trusted.c policy/trusted.h \
	policy/urls.c policy/urls.h \
	policy/value.c policy/value.h \
	policy/value_address.c policy/value_command.c policy/value_path.c policy/value_prefix.c

# Apart, so that only the gate needs libyaml. Link with libpolicy.a and $(REMOTE_LIBS).
if WITH_REMOTE
noinst_LIBRARIES += libcredentials.a
endif
libcredentials_a_CPPFLAGS = $(AM_CPPFLAGS) $(REMOTE_CFLAGS)
libcredentials_a_SOURCES = \
	policy/credentials.c policy/credentials.h \
	policy/secrets.h policy/secrets_dotenv.c policy/secrets_yaml.c
