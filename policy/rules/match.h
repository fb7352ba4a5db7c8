// SPDX-License-Identifier: MIT
// Matches a command's words against rules, as "COMMAND RULES" in belay.ini(5) describes.
#ifndef BELAY_RULES_MATCH_H
#define BELAY_RULES_MATCH_H

#include "policy/config/config.h"

// The first rule that matches, or NULL.
const struct config_command *match_permission(const struct config_commands *rules,
					      const struct config_list *words);
const struct config_command *match_denial(const struct config_commands *rules,
					  const struct config_list *words);
// One word of a rule that permits.
bool match_word(const char *pattern, const char *word);

#endif
