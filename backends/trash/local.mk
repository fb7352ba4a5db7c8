# SPDX-License-Identifier: MIT

# The keep path, which libbelay.so carries into every program.
trash_keep_sources = \
	backends/trash/keep/actor.c backends/trash/keep/actor.h \
	backends/trash/keep/call.c backends/trash/keep/call.h \
	backends/trash/keep/call-explain.c \
	backends/trash/keep/call-keep.c \
	backends/trash/keep/call-precheck.c \
	backends/trash/keep/call-will-fail.c \
	backends/trash/keep/command.c backends/trash/keep/command.h \
	backends/trash/keep/delta.c backends/trash/keep/delta.h \
	backends/trash/keep/delta-write.c \
	backends/trash/keep/created.c backends/trash/keep/created.h \
	backends/trash/keep/environment.c backends/trash/keep/environment.h \
	backends/trash/keep/extent.c backends/trash/keep/extent.h \
	backends/trash/keep/guard.c backends/trash/keep/guard.h \
	backends/trash/keep/hidden.c backends/trash/keep/hidden.h \
	backends/trash/keep/housekeeping.c backends/trash/keep/housekeeping.h \
	backends/trash/keep/inquiry.c backends/trash/keep/inquiry.h \
	backends/trash/keep/journal.c backends/trash/keep/journal.h \
	backends/trash/keep/keep.c backends/trash/keep/keep.h \
	backends/trash/keep/keep-blob.c \
	backends/trash/keep/openers.c backends/trash/keep/openers.h \
	backends/trash/keep/place.c backends/trash/keep/place.h \
	backends/trash/keep/process.c backends/trash/keep/process.h \
	backends/trash/keep/program.c \
	backends/trash/keep/protect.c backends/trash/keep/protect.h \
	backends/trash/keep/record.c backends/trash/keep/record.h \
	backends/trash/keep/room.c backends/trash/keep/room.h \
	backends/trash/keep/run-state.c backends/trash/keep/run-state.h \
	backends/trash/keep/scratch.c backends/trash/keep/scratch.h \
	backends/trash/keep/script.c backends/trash/keep/script.h \
	backends/trash/keep/secret-variables.c backends/trash/keep/secret-variables.h \
	backends/trash/keep/settings.c backends/trash/keep/settings.h \
	backends/trash/keep/snapshot.c backends/trash/keep/snapshot.h \
	backends/trash/keep/step.c backends/trash/keep/step.h \
	backends/trash/keep/store.c backends/trash/keep/store.h \
	backends/trash/keep/syscalls.c backends/trash/keep/syscalls.h \
	backends/trash/keep/versions.c backends/trash/keep/versions.h \
	backends/trash/keep/preserve.c backends/trash/keep/preserve.h \
	backends/trash/keep/volumes.c backends/trash/keep/volumes.h

noinst_LIBRARIES += libtrash.a
libtrash_a_SOURCES = $(trash_keep_sources) \
	backends/trash/discard.c backends/trash/discard.h \
	backends/trash/remote.c backends/trash/remote.h \
	backends/trash/shim.c backends/trash/shim.h \
	backends/trash/query.c \
	backends/trash/trash.c backends/trash/trash.h \
	backends/trash/desktop/export.c backends/trash/desktop/export.h \
	backends/trash/desktop/item.c backends/trash/desktop/item.h \
	backends/trash/desktop/sweep.c backends/trash/desktop/sweep.h \
	backends/trash/desktop/xdg-trash.c backends/trash/desktop/xdg-trash.h \
	backends/trash/gc/auto.c backends/trash/gc/auto.h \
	backends/trash/gc/compact.c backends/trash/gc/compact.h \
	backends/trash/gc/evict.c backends/trash/gc/evict.h \
	backends/trash/gc/gc.c backends/trash/gc/gc.h \
	backends/trash/gc/log.c backends/trash/gc/log.h \
	backends/trash/gc/plan.c backends/trash/gc/plan.h \
	backends/trash/gc/recover.c backends/trash/gc/recover.h \
	backends/trash/gc/scan.c \
	backends/trash/gc/trim.c backends/trash/gc/trim.h \
	backends/trash/journal/blob.c backends/trash/journal/blob.h \
	backends/trash/journal/blob-checksum.c \
	backends/trash/journal/catalog.c backends/trash/journal/catalog.h \
	backends/trash/journal/class.c backends/trash/journal/class.h \
	backends/trash/journal/database.c backends/trash/journal/database.h \
	backends/trash/journal/entries.c backends/trash/journal/entries.h \
	backends/trash/journal/fingerprint.c backends/trash/journal/fingerprint.h \
	backends/trash/journal/wal.c backends/trash/journal/wal.h \
	backends/trash/journal/index.c backends/trash/journal/index.h \
	backends/trash/journal/kept.c backends/trash/journal/kept.h \
	backends/trash/journal/moves.c backends/trash/journal/moves.h \
	backends/trash/journal/net-query.c \
	backends/trash/journal/net.c backends/trash/journal/net.h \
	backends/trash/journal/operation.c backends/trash/journal/operation.h \
	backends/trash/journal/path-set.c backends/trash/journal/path-set.h \
	backends/trash/journal/prefix.h \
	backends/trash/journal/reader.c backends/trash/journal/reader.h \
	backends/trash/journal/replay.c backends/trash/journal/replay.h \
	backends/trash/journal/runs.c backends/trash/journal/runs.h \
	backends/trash/journal/settle.c backends/trash/journal/settle.h \
	backends/trash/journal/shard.c backends/trash/journal/shard.h \
	backends/trash/journal/since.c backends/trash/journal/since.h \
	backends/trash/journal/span.c backends/trash/journal/span.h \
	backends/trash/journal/steps.c backends/trash/journal/steps.h \
	backends/trash/journal/summary.c backends/trash/journal/summary.h \
	backends/trash/journal/summary-cache.c backends/trash/journal/summary-cache.h \
	backends/trash/journal/timeline.c backends/trash/journal/timeline.h \
	backends/trash/journal/tree.c backends/trash/journal/tree.h \
	backends/trash/journal/withhold.c backends/trash/journal/withhold.h \
	backends/trash/undo/attributes.c backends/trash/undo/attributes.h \
	backends/trash/undo/changes.c \
	backends/trash/undo/checkpoints.c \
	backends/trash/undo/conflicts.c \
	backends/trash/undo/dependencies.c \
	backends/trash/undo/git.c backends/trash/undo/git.h \
	backends/trash/undo/integrity.c \
	backends/trash/undo/links.c backends/trash/undo/links.h \
	backends/trash/undo/names.c backends/trash/undo/names.h \
	backends/trash/undo/stand-ins.c backends/trash/undo/stand-ins.h \
	backends/trash/undo/loan.c backends/trash/undo/loan.h \
	backends/trash/undo/locked.c backends/trash/undo/locked.h \
	backends/trash/undo/lost.c backends/trash/undo/lost.h \
	backends/trash/undo/merge.c backends/trash/undo/merge.h \
	backends/trash/undo/obstacles.c \
	backends/trash/undo/packed-refs.c backends/trash/undo/packed-refs.h \
	backends/trash/undo/plan.c backends/trash/undo/plan.h \
	backends/trash/undo/planner.h \
	backends/trash/undo/putback.c backends/trash/undo/putback.h \
	backends/trash/undo/redo.c backends/trash/undo/redo.h \
	backends/trash/undo/refs.c backends/trash/undo/refs.h \
	backends/trash/undo/repacked.c \
	backends/trash/undo/repair.c backends/trash/undo/repair.h \
	backends/trash/undo/repair-clear.c \
	backends/trash/undo/repair-place.c \
	backends/trash/undo/repository.c \
	backends/trash/undo/restore.c backends/trash/undo/restore.h \
	backends/trash/undo/restore-versions.c \
	backends/trash/undo/retrace.c backends/trash/undo/retrace.h \
	backends/trash/undo/reverse.c backends/trash/undo/reverse.h \
	backends/trash/undo/rewind.c \
	backends/trash/undo/rewrite.c backends/trash/undo/rewrite.h \
	backends/trash/undo/sameness.c backends/trash/undo/sameness.h \
	backends/trash/undo/select.c \
	backends/trash/undo/slots.c backends/trash/undo/slots.h \
	backends/trash/undo/staged.c backends/trash/undo/staged.h \
	backends/trash/undo/touch.c backends/trash/undo/touch.h \
	backends/trash/undo/trace.c backends/trash/undo/trace.h \
	backends/trash/undo/undo.c backends/trash/undo/undo.h \
	backends/trash/undo/versions.c \
	backends/trash/undo/writers.c backends/trash/undo/writers.h
