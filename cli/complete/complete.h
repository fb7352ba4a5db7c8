// SPDX-License-Identifier: MIT
// `belay complete WORD...`, which the scripts in completions/ call. They know their shell, and
// nothing of belay's commands.
#ifndef BELAY_COMPLETE_COMPLETE_H
#define BELAY_COMPLETE_COMPLETE_H

#include "cli/output/report.h"

// `words` follow "belay" on the line, unquoted, up to the cursor: the last is the one being typed.
// Prints what it could become, as lines of fields between tabs:
//
//   word WORD ABOUT   WORD is whole, begins with what was typed, and is not quoted. More may follow
//                     one that ends in / or =. Neither field has a control character.
//   files             any local path
//   command N         a command line of its own, which starts at the Nth word, from 1
enum status complete(int count, char **words);

#endif
