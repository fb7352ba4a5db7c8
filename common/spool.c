// SPDX-License-Identifier: MIT
#include "common/spool.h"

#include "common/macros.h"
#include "common/sys.h"

#include <stdlib.h>
#include <unistd.h>

int spool_open(void)
{
	const char *directories[] = { getenv("TMPDIR"), "/var/tmp", "/tmp" };
	int fd = -1;

	for (size_t i = 0; fd < 0 && i < COUNT_OF(directories); i++)
		if (directories[i])
			fd = sys_open(AT_FDCWD, directories[i], O_TMPFILE | O_RDWR | O_EXCL,
				      S_IRUSR | S_IWUSR);
	return fd;
}

int spool_pour(int from, int to, uint64_t most)
{
	char buffer[65536];
	ssize_t got = 0;

	while (most > 0 &&
	       (got = read(from, buffer, most < sizeof(buffer) ? most : sizeof(buffer))) > 0) {
		if (sys_write_all(to, buffer, (size_t)got) < 0)
			return -1;
		most -= (uint64_t)got;
	}
	return got < 0 ? -1 : 0;
}
