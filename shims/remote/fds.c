// SPDX-License-Identifier: MIT
#include "shims/remote/command.h"

int main(int argc, char **argv)
{
	return command_main("fds", argc, argv);
}
