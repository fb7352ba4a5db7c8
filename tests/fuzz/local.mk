# SPDX-License-Identifier: MIT

# Two programs hold every target: scripts/fuzz builds the one, and tests/fuzz/fuzz.bats runs the other.
EXTRA_PROGRAMS = tests/fuzz/fuzzer tests/fuzz/fuzz-replay
if WITH_REMOTE
drivers += tests/fuzz/fuzz-replay
endif

fuzz_sources = \
	tests/fuzz/commands.c \
	tests/fuzz/endpoint.c \
	tests/fuzz/ftp.c \
	tests/fuzz/fuzz.c tests/fuzz/fuzz.h \
	tests/fuzz/grammar.c \
	tests/fuzz/journal.c \
	tests/fuzz/mcp.c \
	tests/fuzz/objects.c \
	tests/fuzz/policy.c \
	tests/fuzz/script.c \
	tests/fuzz/secrets.c \
	tests/fuzz/settings.c \
	tests/fuzz/urls.c \
	tests/fuzz/wire.c
fuzz_cppflags = $(AM_CPPFLAGS) $(CJSON_CFLAGS) $(REMOTE_CFLAGS)
fuzz_ldflags = $(AM_LDFLAGS) -Wl,--wrap=ftp_attempt,--wrap=http_send,--wrap=worker_start
fuzz_objects = $(filter-out cli/belay-main.o,$(belay_OBJECTS)) libcredentials.a libendpoint.a \
	libremote.a

tests_fuzz_fuzzer_SOURCES = $(fuzz_sources)
tests_fuzz_fuzzer_CPPFLAGS = $(fuzz_cppflags)
tests_fuzz_fuzzer_LDFLAGS = $(fuzz_ldflags) -fsanitize=fuzzer
tests_fuzz_fuzzer_LDADD = $(fuzz_objects) $(belay_LDADD) $(REMOTE_LIBS)
tests_fuzz_fuzzer_DEPENDENCIES = $(fuzz_objects) $(belay_DEPENDENCIES)

tests_fuzz_fuzz_replay_SOURCES = $(fuzz_sources) tests/fuzz/replay.c
tests_fuzz_fuzz_replay_CPPFLAGS = $(fuzz_cppflags)
tests_fuzz_fuzz_replay_LDFLAGS = $(fuzz_ldflags)
tests_fuzz_fuzz_replay_LDADD = $(tests_fuzz_fuzzer_LDADD)
tests_fuzz_fuzz_replay_DEPENDENCIES = $(tests_fuzz_fuzzer_DEPENDENCIES)

CLEANFILES += tests/fuzz/fuzzer
EXTRA_DIST += scripts/fuzz tests/fuzz/corpus tests/fuzz/dictionaries
