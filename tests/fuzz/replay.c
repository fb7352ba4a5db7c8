// SPDX-License-Identifier: MIT
// Usage: FUZZ_TARGET=NAME fuzz-replay FILE...
// Stands in for libFuzzer, so that any compiler can run a target on the inputs that were kept.
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static void replay(const char *path)
{
	FILE *file = fopen(path, "rb");
	struct stat status;
	uint8_t *data;
	size_t size;

	REQUIRE(file && fstat(fileno(file), &status) == 0);
	size = (size_t)status.st_size;
	data = malloc(size + 1);
	REQUIRE(data && fread(data, 1, size, file) == size);
	fclose(file);
	LLVMFuzzerTestOneInput(data, size);
	free(data);
}

int main(int argc, char **argv)
{
	LLVMFuzzerInitialize(&argc, &argv);
	for (int i = 1; i < argc; i++) {
		fprintf(stderr, "%s\n", argv[i]);
		replay(argv[i]);
	}
	return 0;
}
