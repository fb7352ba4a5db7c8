// SPDX-License-Identifier: MIT
#include "cli/doctor/capture.h"

#include "common/sys.h"
#include "common/text.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define OWN_NAME "belay: "

struct capture capture_begin(void)
{
	struct capture capture = { fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), -1 };

	if (capture.saved >= 0)
		capture.file = memfd_create("stderr", MFD_CLOEXEC);
	dup2(capture.file, STDERR_FILENO);
	return capture;
}

void capture_end(struct capture capture, char line[CAPTURE_SIZE])
{
	char output[CAPTURE_SIZE];
	ssize_t length = pread(capture.file, output, sizeof(output) - 1, 0);
	struct text safe = text_over(line, CAPTURE_SIZE);
	const char *words = output;

	dup2(capture.saved, STDERR_FILENO);
	sys_close(capture.saved);
	sys_close(capture.file);
	output[length > 0 ? length : 0] = '\0';
	output[strcspn(output, "\n")] = '\0';
	// belay's own words are safe already, and would have their backslashes doubled.
	if (text_starts_with(words, OWN_NAME))
		text_add(&safe, words + strlen(OWN_NAME));
	else
		text_add_shown(&safe, words, strlen(words));
}
