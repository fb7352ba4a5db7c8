# SPDX-License-Identifier: MIT
noinst_LIBRARIES += libremoteshims.a
libremoteshims_a_CPPFLAGS = $(AM_CPPFLAGS) $(CJSON_CFLAGS)
libremoteshims_a_SOURCES = \
	shims/remote/command.c shims/remote/command.h \
	shims/remote/print.c shims/remote/print.h \
	shims/remote/script.c shims/remote/script.h \
	shims/remote/script-lines.c shims/remote/script-lines.h \
	shims/remote/session.c shims/remote/session.h \
	shims/remote/storage.c shims/remote/storage.h \
	shims/remote/words.c shims/remote/words.h \
	shims/ssh/invocation.c shims/ssh/invocation.h \
	shims/ssh/scp-words.c shims/ssh/scp-words.h

remote_shim_libraries = libremoteshims.a libclient.a libpolicy.a libtrash.a libcommon.a $(CJSON_LIBS)

# A folder for each, which goes on PATH only if the policy has a section of its kind. They are
# built with --disable-remote too, so that a host of the policy is never left to the system's ssh.
s3shimdir = $(shimdir)/remote-s3
s3shim_PROGRAMS = libexec/shims/remote-s3/s3
libexec_shims_remote_s3_s3_SOURCES = shims/remote/s3.c
libexec_shims_remote_s3_s3_CPPFLAGS = $(libremoteshims_a_CPPFLAGS)
libexec_shims_remote_s3_s3_LDADD = $(remote_shim_libraries)

s3shim_PROGRAMS += libexec/shims/remote-s3/aws
libexec_shims_remote_s3_aws_SOURCES = shims/remote/aws.c
libexec_shims_remote_s3_aws_LDADD = libshims.a libclient.a libtrash.a libcommon.a

fdsshimdir = $(shimdir)/remote-fds
fdsshim_PROGRAMS = libexec/shims/remote-fds/fds
libexec_shims_remote_fds_fds_SOURCES = shims/remote/fds.c
libexec_shims_remote_fds_fds_CPPFLAGS = $(libremoteshims_a_CPPFLAGS)
libexec_shims_remote_fds_fds_LDADD = $(remote_shim_libraries)

ftpshimdir = $(shimdir)/remote-ftp
ftpshim_PROGRAMS = libexec/shims/remote-ftp/ftp
libexec_shims_remote_ftp_ftp_SOURCES = shims/remote/ftp.c
libexec_shims_remote_ftp_ftp_CPPFLAGS = $(libremoteshims_a_CPPFLAGS)
libexec_shims_remote_ftp_ftp_LDADD = $(remote_shim_libraries)

sshshimdir = $(shimdir)/remote-ssh
sshshim_PROGRAMS = libexec/shims/remote-ssh/ssh
libexec_shims_remote_ssh_ssh_SOURCES = shims/ssh/ssh.c shims/ssh/rsync.c shims/ssh/rsync.h
libexec_shims_remote_ssh_ssh_CPPFLAGS = $(libremoteshims_a_CPPFLAGS)
libexec_shims_remote_ssh_ssh_LDADD = $(remote_shim_libraries)

sshshim_PROGRAMS += libexec/shims/remote-ssh/scp
libexec_shims_remote_ssh_scp_SOURCES = shims/ssh/scp.c
libexec_shims_remote_ssh_scp_CPPFLAGS = $(libremoteshims_a_CPPFLAGS)
libexec_shims_remote_ssh_scp_LDADD = $(remote_shim_libraries)
