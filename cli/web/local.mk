# SPDX-License-Identifier: MIT
belay_SOURCES += \
	cli/commands/web.c \
	cli/web/access.c cli/web/access.h \
	cli/web/excerpt.c cli/web/excerpt.h \
	cli/web/item.c cli/web/item.h \
	cli/web/microhttpd.c cli/web/microhttpd.h \
	cli/web/page.h \
	cli/web/request.c cli/web/request.h \
	cli/web/routes.c cli/web/routes.h \
	cli/web/server.c cli/web/server.h \
	cli/web/service.c cli/web/service.h \
	cli/web/subject.c cli/web/subject.h \
	cli/web/task.c cli/web/task.h \
	cli/web/api/browse.c \
	cli/web/api/contents.c \
	cli/web/api/delete.c \
	cli/web/api/recover.c \
	cli/web/api/remote.c \
	cli/web/api/review.c \
	cli/web/api/search.c \
	cli/web/api/status.c \
	cli/web/api/steps.c \
	cli/web/api/timeline.c \
	cli/web/api/versions.c
belay_CPPFLAGS += $(MICROHTTPD_CFLAGS)

page_files = $(sort $(wildcard $(addprefix $(srcdir)/cli/web/page/*.,html css js svg)))
nodist_belay_SOURCES = cli/web/page-files.c
cli/web/page-files.c: cli/web/embed.sh $(page_files)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SHELL) $^ >$@.new && mv $@.new $@

CLEANFILES += cli/web/page-files.c
EXTRA_DIST += cli/web/embed.sh $(page_files)
