// SPDX-License-Identifier: MIT
// A shell's line editor takes the terminal out of canonical mode before it reads each command line.
#include "backends/trash/keep/process.h"
#include "backends/trash/keep/step.h"
#include "preload/next.h"

#include <errno.h>
#include <termios.h>

HOOK int tcsetattr(int fd, int when, const struct termios *modes)
{
	int result = NEXT(tcsetattr)(fd, when, modes), saved = errno;

	if (result == 0 && !(modes->c_lflag & ICANON) && process_settings())
		step_note_prompt(process_author());
	errno = saved;
	return result;
}
