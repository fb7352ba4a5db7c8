// SPDX-License-Identifier: MIT
// belay.ini holds the names of credentials, never the credentials. This tells the two apart.
#ifndef BELAY_REFERENCES_H
#define BELAY_REFERENCES_H

#include "policy/config/config.h"
#include "policy/config/lines.h"

// If the key ends in _ref, checks its value and adds it to the list. A faulty line that still shows
// which variable was meant adds that one.
int references_note(struct config_list *references, const struct line *line,
		    struct problem *problem);
// Sorts the list and drops repeats.
void references_tidy(struct config_list *references);

// Fails if the key is one that a secret would be written under, such as "password".
int references_refuse_secret(const struct line *line, struct problem *problem);

#endif
