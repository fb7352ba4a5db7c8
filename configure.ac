# SPDX-License-Identifier: MIT
AC_PREREQ([2.69])
AC_INIT([belay], [0.2.0])
AC_CONFIG_SRCDIR([cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([autoconfig.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
m4_ifndef([PKG_PROG_PKG_CONFIG],
	[m4_fatal([pkg.m4 is missing: install pkg-config, then run autoreconf -i again])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"],
	[AC_MSG_ERROR([pkg-config is missing: install it, then run configure again])])

AC_CHECK_SIZEOF([long])
AC_CHECK_FUNC([closefrom])
AS_IF([test "$ac_cv_sizeof_long" != 8 || test "$ac_cv_func_closefrom" != yes],
	[AC_MSG_ERROR([belay needs 64-bit Linux with glibc 2.34 or later])])

AS_IF([test "`echo belay | sed "$program_transform_name" 2>&1`" != belay],
	[AC_MSG_ERROR([belay finds its parts by name, so they cannot be renamed; use another --prefix])])

# Automake's own rules cannot quote these.
AS_CASE(["$prefix"], [*[[\'\"\`\\\#\$]]*], [AC_MSG_ERROR([make cannot install under a prefix with a quote, backslash, hash or dollar sign.
Install under another, then move that folder: belay finds its parts wherever it is.])])

AC_ARG_ENABLE([remote], [AS_HELP_STRING([--disable-remote],
	[build the trash alone, without S3, FDS, FTP, SSH and their libraries])], [], [enable_remote=yes])
AS_CASE([$enable_remote], [yes], [with_remote=1], [no], [with_remote=0],
	[AC_MSG_ERROR([--enable-remote takes yes or no, not $enable_remote])])
AC_DEFINE_UNQUOTED([WITH_REMOTE], [$with_remote], [0 if configured with --disable-remote.])
AM_CONDITIONAL([WITH_REMOTE], [test "$enable_remote" = yes])
AC_SUBST([enable_remote])

# BELAY_NEED(VARIABLE, MODULE, DEBIAN-PACKAGE): all that are missing are named together, below.
AC_DEFUN([BELAY_NEED], [PKG_CHECK_MODULES([$1], [$2], [],
	[missing_modules="$missing_modules, $2" missing_packages="$missing_packages $3"])])

missing_modules= missing_packages= other_way=
BELAY_NEED([INIH], [inih], [libinih-dev])
BELAY_NEED([CJSON], [libcjson], [libcjson-dev])
BELAY_NEED([SECCOMP], [libseccomp >= 2.5], [libseccomp-dev])
BELAY_NEED([XXHASH], [libxxhash >= 0.8], [libxxhash-dev])
BELAY_NEED([MICROHTTPD], [libmicrohttpd >= 0.9.71], [libmicrohttpd-dev])
BELAY_NEED([PATCH], [zlib libmd], [zlib1g-dev libmd-dev])
missing_for_local=$missing_packages
AS_IF([test "$enable_remote" = yes], [
	BELAY_NEED([CURL], [libcurl >= 7.81], [libcurl4-openssl-dev])
	BELAY_NEED([SSH2], [libssh2 >= 1.10], [libssh2-1-dev])
	BELAY_NEED([CRYPTO], [libssl libcrypto], [libssl-dev])
	BELAY_NEED([EXPAT], [expat], [libexpat1-dev])
	BELAY_NEED([ISAL], [libisal], [libisal-dev])
	BELAY_NEED([YAML], [yaml-0.1], [libyaml-dev])
	REMOTE_CFLAGS="$CURL_CFLAGS $SSH2_CFLAGS $CRYPTO_CFLAGS $EXPAT_CFLAGS $ISAL_CFLAGS $YAML_CFLAGS"
	REMOTE_LIBS="$CURL_LIBS $SSH2_LIBS $CRYPTO_LIBS $EXPAT_LIBS $ISAL_LIBS $YAML_LIBS"])
AC_SUBST([REMOTE_CFLAGS])
AC_SUBST([REMOTE_LIBS])
AS_IF([test -z "$missing_for_local"], [other_way="
Or, for the trash alone without S3, FDS, FTP and SSH, configure with --disable-remote."])
AS_IF([test -n "$missing_packages"], [AC_MSG_ERROR([these libraries are missing or too old:${missing_modules@%:@,}
Install their development files, then run configure again. On Debian or Ubuntu:
    sudo apt-get install$missing_packages
PKG_CONFIG_PATH names any that are in an unusual place.$other_way])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [],
	[AC_MSG_WARN([make check needs cmocka: on Debian or Ubuntu, libcmocka-dev])])

# BELAY_TRY_FLAGS(VARIABLE, FLAGS): add each of FLAGS that the toolchain accepts.
AC_DEFUN([BELAY_TRY_FLAGS], [
	for flag in m4_normalize([$2]); do
		AC_MSG_CHECKING([whether $CC accepts $flag])
		saved_CFLAGS=$CFLAGS
		CFLAGS="$CFLAGS -Werror $$1 $flag"
		AC_LINK_IFELSE([AC_LANG_SOURCE([[#include <string.h>
		                                 int main(void) { return 0; }]])],
			[AC_MSG_RESULT([yes]); $1="$$1 $flag"], [AC_MSG_RESULT([no])])
		CFLAGS=$saved_CFLAGS
	done
	AC_SUBST([$1])])

BELAY_TRY_FLAGS([WARNING_CFLAGS], [-Wall -Wextra -Wformat=2 -Wundef -Wvla -Wwrite-strings
	-Werror=shadow -Werror=format -Werror=missing-prototypes -Werror=strict-prototypes
	-Werror=implicit-function-declaration])
BELAY_TRY_FLAGS([HARDENING_CFLAGS], [-D_FORTIFY_SOURCE=2 -fstack-protector-strong
	-fstack-clash-protection])
BELAY_TRY_FLAGS([HARDENING_LDFLAGS], [-Wl,-z,relro -Wl,-z,now -Wl,--as-needed -Wl,--gc-sections])
# Every process pays for each of the library's mappings, and each page of them that it touches.
BELAY_TRY_FLAGS([LAYOUT_LDFLAGS], [-Wl,-z,noseparate-code -Wl,--sort-section=alignment])

# The names that glibc's loader gives $PLATFORM: see preload/local.mk.
AS_CASE([`$CC -dumpmachine`], [x86_64-*], [PLATFORMS="x86_64 haswell xeon_phi"],
	[aarch64-*], [PLATFORMS=aarch64])
AC_SUBST([PLATFORMS])
AC_MSG_CHECKING([whether $CC can link an empty i386 library])
AS_IF([$CC -m32 -shared -nostdlib -x c /dev/null -o conftest.so 2>&AS_MESSAGE_LOG_FD],
	[with_i386=yes], [with_i386=no])
AC_MSG_RESULT([$with_i386])
AM_CONDITIONAL([WITH_I386], [test "$with_i386" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make every warning fatal])])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])

# The library is a guest in programs that have no ASan runtime, so it gets UBSan alone.
AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes], [
	AC_SUBST([SANITIZE_PROGRAM], ["-fsanitize=address,undefined -fno-sanitize-recover=all"])
	AC_SUBST([SANITIZE_LIBRARY], ["-fsanitize=undefined -fsanitize-undefined-trap-on-error"])])
AM_CONDITIONAL([WITH_SANITIZERS], [test "$enable_sanitizers" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
