// SPDX-License-Identifier: MIT
// The requests that stock clients make in one step are a series, and so one question.
#ifndef BELAY_ENDPOINT_SERIES_H
#define BELAY_ENDPOINT_SERIES_H

#include "policy/gate/request.h"

// Describes request->series, whose id is the step, as the step's first question did. `command`
// holds the text.
void series_describe(struct request *request, char command[COMMAND_SIZE]);

#endif
