// SPDX-License-Identifier: MIT
// Captures the standard error of this process and its children, for use in a finding.
#ifndef BELAY_CAPTURE_H
#define BELAY_CAPTURE_H

#define CAPTURE_SIZE 2048

struct capture {
	int saved;
	int file;
};

// If it cannot be caught, it goes to standard error as usual.
struct capture capture_begin(void);
// Sets `line` to the first line, less belay's name, or to "". It is safe for a terminal.
void capture_end(struct capture capture, char line[CAPTURE_SIZE]);

#endif
