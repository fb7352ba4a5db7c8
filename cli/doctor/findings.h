// SPDX-License-Identifier: MIT
// What `belay doctor` has found, for a person or as JSON. belay-doctor(1) gives the fields.
#ifndef BELAY_FINDINGS_H
#define BELAY_FINDINGS_H

#include "cli/output/json.h"
#include "common/macros.h"

enum health {
	HEALTH_OK,
	HEALTH_NOTE, // works as it should, with a limit worth knowing
	HEALTH_BROKEN,
};

struct findings {
	cJSON *list;
	bool broken;
};

// Returns the finding's JSON, for facts to be added to. Words from outside must have been through
// shown().
PRINTF_LIKE(4)
cJSON *findings_add(struct findings *findings, const char *name, enum health health,
		    const char *format, ...);
// Says what to do about a finding.
void findings_advise(cJSON *finding, const char *remedy);

// Each frees the list.
void findings_print(struct findings *findings);
void findings_print_json(struct findings *findings);

#endif
