// SPDX-License-Identifier: MIT
#include "shims/cmd/rd.h"

int main(int argc, char *argv[])
{
	(void)argc;
	return rd_run(argv);
}
