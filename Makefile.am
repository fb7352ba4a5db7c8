# SPDX-License-Identifier: MIT
shimdir = $(pkglibexecdir)/shims
preloaddir = $(pkglibdir)

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -include $(srcdir)/common/banned.h
BASE_CFLAGS = -std=c11 $(WARNING_CFLAGS) $(HARDENING_CFLAGS) -fvisibility=hidden \
	-ffunction-sections -fdata-sections
AM_CFLAGS = $(BASE_CFLAGS) -fPIE $(SANITIZE_PROGRAM)
AM_LDFLAGS = $(HARDENING_LDFLAGS) -pie
ARFLAGS = cr

noinst_LIBRARIES =
pkglibexec_PROGRAMS =
check_PROGRAMS =
CLEANFILES = layout.h
EXTRA_DIST = LICENSE CHANGELOG.md .ci/run .clang-format .clang-tidy .flake8 .gitignore \
	eslint.config.cjs \
	$(wildcard $(srcdir)/docs/* $(srcdir)/scripts/*)

include common/local.mk
include backends/trash/local.mk
include backends/local.mk
include backends/http/local.mk
include backends/https/local.mk
include backends/s3/local.mk
include backends/fds/local.mk
include backends/ssh/local.mk
include preload/local.mk
include policy/local.mk
include policy/gate/local.mk
include policy/gate/endpoint/local.mk
include shims/local.mk
include shims/remote/local.mk
include cli/run/local.mk
include cli/local.mk
include cli/complete/local.mk
include cli/mcp/local.mk
include cli/web/local.mk
include completions/local.mk
include man/local.mk
include tests/local.mk
include tests/fuzz/local.mk

# Where the parts are installed. Looked at by every make, since its command line may move them.
BUILT_SOURCES = autoconfig.h layout.h
PRINT_LAYOUT = printf '\043define %s "%s"\n' BINDIR '$(bindir)' PRELOADDIR '$(preloaddir)' \
	SHIMDIR '$(shimdir)' LIBEXECDIR '$(pkglibexecdir)'
layout.h: FORCE
	@$(PRINT_LAYOUT) | cmp -s - $@ || $(PRINT_LAYOUT) >$@
FORCE:

uninstall-hook:
	@for folder in "$(DESTDIR)$(pkglibexecdir)" "$(DESTDIR)$(pkglibdir)"; do \
		test ! -d "$$folder" || find "$$folder" -depth -type d -empty -delete || exit; \
	done

# From a checkout, the tarball must hold every tracked file.
dist-hook:
	@test ! -e $(srcdir)/.git || { \
		tracked=$$(git -C $(srcdir) -c core.quotePath=false ls-files) || exit; \
		printf '%s\n' "$$tracked" | while IFS= read -r file; do \
			test -e "$(distdir)/$$file" || echo "$$file is tracked, but in no list of a local.mk"; \
		done | { ! grep . >&2; }; }

# For clang-tidy, which scripts/lint runs from the source tree.
print-lint-flags:
	@echo -std=c11 $(filter -D%,$(DEFS) $(AM_CPPFLAGS)) \
		$(patsubst -I%,-isystem %,$(INIH_CFLAGS) $(CJSON_CFLAGS) $(SECCOMP_CFLAGS) $(REMOTE_CFLAGS) \
		$(MICROHTTPD_CFLAGS) $(CMOCKA_CFLAGS))

.PHONY: check-programs print-lint-flags
