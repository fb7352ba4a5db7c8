# SPDX-License-Identifier: MIT

# Every tests/drivers/NAME.c becomes NAME. List NAME-static or NAME-32 here to get those too.
driver_variants = fileops-static
driver_variants += rawcalls-static rawcalls-32
driver_variants += changes-static changes-32

# Drivers get the library preloaded, so they are built without sanitizers.
driver_sources = $(wildcard $(srcdir)/tests/drivers/*.c)
driver_names = $(filter-out $(drivers_left_out),$(basename $(notdir $(driver_sources)))) \
	$(driver_variants)
if !WITH_REMOTE
drivers_left_out = sshcall
endif
drivers = $(addprefix tests/drivers/,$(driver_names))
BUILD_DRIVER = $(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) -D_GNU_SOURCE -I$(srcdir) $(CPPFLAGS) \
	-std=c11 $(WARNING_CFLAGS) $(CFLAGS) $(DRIVER_FLAGS) -pthread $(LDFLAGS) -o $@ $<

tests/drivers/%: tests/drivers/%.c
	$(BUILD_DRIVER)
tests/drivers/%-static: tests/drivers/%.c
	$(BUILD_DRIVER) -static
# Where the compiler has no 32-bit target the driver is absent, and `need NAME-32` skips.
tests/drivers/%-32: tests/drivers/%.c
	-$(BUILD_DRIVER) -m32 -static

# This one is the SSH backend with a command line, so it is built as the gate is.
tests/drivers/sshcall: tests/drivers/sshcall.c libremote.a libcommon.a
	$(BUILD_DRIVER) $(SANITIZE_PROGRAM) libremote.a libcommon.a $(REMOTE_LIBS) $(XXHASH_LIBS)

# And this one writes journals.
tests/drivers/fill: tests/drivers/fill.c libtrash.a libcommon.a
	$(BUILD_DRIVER) $(SANITIZE_PROGRAM) libtrash.a libcommon.a

if WITH_SANITIZERS
belay_SOURCES += tests/lib/asan-fork.c
endif

# In turn, since `all` builds the libraries in a make of its own.
check-programs: all
	@$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS) $(drivers)

RUN_SUITES = MAKE='$(MAKE)' DRIVERS='$(drivers)' UNITS='$(check_PROGRAMS)' \
	CONFIGURED_PREFIX='$(prefix)' SANITIZED='$(SANITIZE_PROGRAM)' \
	WITH_REMOTE='$(enable_remote)' $(srcdir)/tests/run

check-local: check-programs
	@$(RUN_SUITES) $(TESTS_ONLY)

bench: check-programs
	@TEST_JOBS=1 TEST_TIMEOUT=900 $(RUN_SUITES) $(or $(addprefix bench/,$(BENCH_ONLY)),bench)

.PHONY: bench

CLEANFILES += $(drivers)
EXTRA_DIST += tests/README.md tests/run tests/run-suite tests/install.bash tests/fuzz/fuzz.bats \
	$(driver_sources) \
	$(wildcard $(patsubst %,$(srcdir)/tests/%/*,bench clients frontends lib local remote root servers))

# Unit tests: tests/unit/NAME.c, linked with $(CMOCKA_LIBS).

check_PROGRAMS += tests/unit/config
tests_unit_config_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_config_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=getpwuid_r,--wrap=getgrgid_r,--wrap=geteuid
tests_unit_config_LDADD = libpolicy.a libcommon.a $(INIH_LIBS) $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/config_remote tests/unit/rules
EXTRA_DIST += tests/unit/config_scratch.h
tests_unit_config_remote_CPPFLAGS = $(tests_unit_config_CPPFLAGS)
tests_unit_config_remote_LDADD = $(tests_unit_config_LDADD)
tests_unit_rules_CPPFLAGS = $(tests_unit_config_CPPFLAGS)
tests_unit_rules_LDADD = $(tests_unit_config_LDADD)

if WITH_REMOTE
check_PROGRAMS += tests/unit/credentials
tests_unit_credentials_CPPFLAGS = $(tests_unit_config_CPPFLAGS)
tests_unit_credentials_LDADD = libcredentials.a $(tests_unit_config_LDADD) $(REMOTE_LIBS) -lpthread

check_PROGRAMS += tests/unit/s3 tests/unit/fds
tests_unit_s3_CPPFLAGS = $(libremote_a_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_s3_LDADD = libremote.a libcommon.a $(REMOTE_LIBS) $(CJSON_LIBS) $(CMOCKA_LIBS) -lpthread
tests_unit_fds_CPPFLAGS = $(tests_unit_s3_CPPFLAGS)
tests_unit_fds_LDADD = $(tests_unit_s3_LDADD)

check_PROGRAMS += tests/unit/ftp_lines
tests_unit_ftp_lines_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_ftp_lines_LDADD = libremote.a libcommon.a $(CMOCKA_LIBS)
endif

check_PROGRAMS += tests/unit/describe
tests_unit_describe_SOURCES = tests/unit/describe.c cli/run/label.c
tests_unit_describe_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_describe_LDADD = libtrash.a libcommon.a $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/summary
tests_unit_summary_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_summary_LDADD = libtrash.a libcommon.a $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/commands tests/unit/shell
tests_unit_commands_CPPFLAGS = $(tests_unit_config_CPPFLAGS)
tests_unit_commands_LDADD = $(tests_unit_config_LDADD)
tests_unit_shell_CPPFLAGS = $(tests_unit_config_CPPFLAGS)
tests_unit_shell_LDADD = $(tests_unit_config_LDADD)
