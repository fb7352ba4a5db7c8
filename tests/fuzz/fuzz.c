// SPDX-License-Identifier: MIT
#include "tests/fuzz/fuzz.h"

#include "common/macros.h"
#include "common/path.h"
#include "policy/config/config.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct {
	const char *name;
	fuzz_target *run;
} targets[] = {
	{ "commands", fuzz_commands },
	{ "dotenv", fuzz_dotenv },
	{ "ftp", fuzz_ftp },
	{ "journal", fuzz_journal },
	{ "mcp", fuzz_mcp },
	{ "objects", fuzz_objects },
	{ "policy", fuzz_policy },
	{ "s3_delete", fuzz_s3_delete },
	{ "s3_listing", fuzz_s3_listing },
	{ "s3_request", fuzz_s3_request },
	{ "script", fuzz_script },
	{ "settings", fuzz_settings },
	{ "urls", fuzz_urls },
	{ "wire", fuzz_wire },
	{ "yaml", fuzz_yaml },
};

static fuzz_target *chosen;

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is libFuzzer's
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *name = getenv("FUZZ_TARGET");

	(void)argc, (void)argv;
	for (size_t i = 0; name && i < COUNT_OF(targets); i++)
		if (strcmp(targets[i].name, name) == 0)
			chosen = targets[i].run;
	if (chosen)
		return 0;
	fputs("set FUZZ_TARGET to the name of a folder in tests/fuzz/corpus\n", stderr);
	exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *input = fuzz_copy((const char *)data, size);

	chosen(input, size);
	free(input);
	return 0;
}

void fuzz_fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: required: %s\n", file, line, condition);
	abort();
}

char *fuzz_copy(const char *bytes, size_t size)
{
	char *copy = malloc(size + 1);

	REQUIRE(copy);
	memcpy(copy, bytes, size);
	copy[size] = '\0';
	return copy;
}

char *fuzz_windows_copy(const char *text, const char *indent, size_t *size)
{
	char *copy;
	FILE *out = open_memstream(&copy, size);

	REQUIRE(out);
	fputs(UTF8_BOM, out);
	for (size_t length; *text; text += length + (text[length] == '\n')) {
		length = strcspn(text, "\n");
		fprintf(out, "%s%.*s%s", indent, (int)length, text, text[length] ? "\r\n" : "");
	}
	REQUIRE(fclose(out) == 0);
	return copy;
}

void fuzz_fill(int fd, const char *bytes, size_t size)
{
	REQUIRE(pwrite(fd, bytes, size, 0) == (ssize_t)size && ftruncate(fd, (off_t)size) == 0);
}

struct config *fuzz_load_policy(const char *text, size_t size, char **error)
{
	static int file = -1;
	char path[FD_PATH_SIZE];

	if (file < 0) {
		file = memfd_create("belay.ini", MFD_CLOEXEC);
		REQUIRE(fchmod(file, S_IRUSR | S_IWUSR) == 0);
	}
	fuzz_fill(file, text, size);
	return config_load(path_of_fd(path, file), error);
}

bool is_utf8(const char *bytes, size_t size)
{
	static iconv_t decoder;
	char *in = (char *)bytes;

	if (!decoder)
		decoder = iconv_open("WCHAR_T", "UTF-8");
	while (size > 0) {
		wchar_t codes[256];
		char *out = (char *)codes;
		size_t room = sizeof(codes);

		if (iconv(decoder, &in, &size, &out, &room) == (size_t)-1 && errno != E2BIG)
			return false;
		for (size_t i = 0; i < (sizeof(codes) - room) / sizeof(*codes); i++)
			if (codes[i] > 0x10ffff)
				return false;
	}
	return true;
}

bool is_fit_message(const char *message)
{
	for (const unsigned char *at = (const unsigned char *)message; *at; at++)
		if (*at < ' ' || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0))
			return false;
	return *message && is_utf8(message, strlen(message));
}

bool has_no_dots(const char *path)
{
	for (size_t length; *path; path += length + (path[length] == '/')) {
		length = strcspn(path, "/");
		if (length > 0 && length <= 2 && memcmp(path, "..", length) == 0)
			return false;
	}
	return true;
}
