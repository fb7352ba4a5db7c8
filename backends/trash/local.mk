# SPDX-License-Identifier: MIT

# The keep path, which libbelay.so carries into every program.
trash_keep_sources = \
	backends/trash/keep/call.c backends/trash/keep/call.h \
	backends/trash/keep/command.c backends/trash/keep/command.h \
	backends/trash/keep/doomed.c \
	backends/trash/keep/environment.c backends/trash/keep/environment.h \
	backends/trash/keep/explain.c \
	backends/trash/keep/fresh.c backends/trash/keep/fresh.h \
	backends/trash/keep/glance.c \
	backends/trash/keep/guard.c backends/trash/keep/guard.h \
	backends/trash/keep/inquiry.c backends/trash/keep/inquiry.h \
	backends/trash/keep/journal.c backends/trash/keep/journal.h \
	backends/trash/keep/keep.c backends/trash/keep/keep.h \
	backends/trash/keep/place.c backends/trash/keep/place.h \
	backends/trash/keep/process.c backends/trash/keep/process.h \
	backends/trash/keep/protect.c backends/trash/keep/protect.h \
	backends/trash/keep/record.c backends/trash/keep/record.h \
	backends/trash/keep/scratch.c backends/trash/keep/scratch.h \
	backends/trash/keep/settings.c backends/trash/keep/settings.h \
	backends/trash/keep/store.c backends/trash/keep/store.h \
	backends/trash/keep/syscalls.c backends/trash/keep/syscalls.h \
	backends/trash/keep/versions.c backends/trash/keep/versions.h \
	backends/trash/keep/victim.c backends/trash/keep/victim.h \
	backends/trash/keep/volumes.c backends/trash/keep/volumes.h

noinst_LIBRARIES += libtrash.a
libtrash_a_SOURCES = $(trash_keep_sources) \
	backends/trash/attributes.c backends/trash/attributes.h \
	backends/trash/blob.c backends/trash/blob.h \
	backends/trash/catalog.c backends/trash/catalog.h \
	backends/trash/contents.c backends/trash/contents.h \
	backends/trash/database.c backends/trash/database.h \
	backends/trash/debris.c backends/trash/debris.h \
	backends/trash/desktop.c backends/trash/desktop.h \
	backends/trash/desktop-can.c backends/trash/desktop-can.h \
	backends/trash/desktop-export.c backends/trash/desktop-export.h \
	backends/trash/desktop-sweep.c backends/trash/desktop-sweep.h \
	backends/trash/discard.c backends/trash/discard.h \
	backends/trash/evict.c backends/trash/evict.h \
	backends/trash/index.c backends/trash/index.h \
	backends/trash/kept.c backends/trash/kept.h \
	backends/trash/loan.c backends/trash/loan.h \
	backends/trash/merge.c backends/trash/merge.h \
	backends/trash/operation.c backends/trash/operation.h \
	backends/trash/prefix.h \
	backends/trash/proviso.c backends/trash/proviso.h \
	backends/trash/putback.c backends/trash/putback.h \
	backends/trash/reader.c backends/trash/reader.h \
	backends/trash/remote.c backends/trash/remote.h \
	backends/trash/repair.c backends/trash/repair.h \
	backends/trash/repair-clear.c backends/trash/repair-place.c \
	backends/trash/replay.c backends/trash/replay.h \
	backends/trash/restore.c backends/trash/restore.h \
	backends/trash/restore-candidates.c \
	backends/trash/retention.c backends/trash/retention.h \
	backends/trash/retention-log.c backends/trash/retention-log.h \
	backends/trash/retention-plan.c backends/trash/retention-plan.h \
	backends/trash/rewrite.c backends/trash/rewrite.h \
	backends/trash/schedule.c backends/trash/schedule.h \
	backends/trash/selection.c backends/trash/selection.h \
	backends/trash/shard.c backends/trash/shard.h \
	backends/trash/shim.c backends/trash/shim.h \
	backends/trash/summary.c backends/trash/summary.h \
	backends/trash/undo.c backends/trash/undo.h \
	backends/trash/usage.c backends/trash/usage.h \
	backends/trash/writers.c backends/trash/writers.h
