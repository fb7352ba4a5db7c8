// SPDX-License-Identifier: MIT
// Remembers where volumes were mounted. A device's number may change with each mount, so it alone
// cannot tell a volume that is away from one that has come back.
#ifndef BELAY_VOLUMES_H
#define BELAY_VOLUMES_H

#include "backends/trash/keep/record.h"

// Notes the mount point of the entry's volume, unless that is the home store's.
void volumes_note(const char *root, const struct entry *entry);
// Whether nothing is mounted there now. What was put at the entry's path would land on the volume
// beneath, and be hidden by the next mount.
bool volumes_is_away(const char *root, const struct entry *entry);
// Visits the noted mount points until the visitor returns other than 0.
void volumes_each(const char *root, int (*visit)(const char *mount_point, void *context),
		  void *context);

#endif
