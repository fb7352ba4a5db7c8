// SPDX-License-Identifier: MIT
#include "shims/remote/command.h"

int main(int argc, char **argv)
{
	return command_main("s3", argc, argv);
}
