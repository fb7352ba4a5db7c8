// SPDX-License-Identifier: MIT
#include "cli/doctor/findings.h"

#include "cli/output/terminal.h"
#include "policy/client/wire.h"

#include <stdarg.h>
#include <stdio.h>

#define MESSAGE_SIZE 8192
#define STATE_WIDTH 8

static const struct {
	const char *word;
	enum colour colour;
} states[] = {
	[HEALTH_OK] = { "ok", COLOUR_GREEN },
	[HEALTH_NOTE] = { "note", COLOUR_YELLOW },
	[HEALTH_BROKEN] = { "broken", COLOUR_RED },
};

cJSON *findings_add(struct findings *findings, const char *name, enum health health,
		    const char *format, ...)
{
	cJSON *finding = cJSON_CreateObject();
	char message[MESSAGE_SIZE];
	va_list rest;

	va_start(rest, format);
	vsnprintf(message, sizeof(message), format, rest);
	va_end(rest);
	cJSON_AddStringToObject(finding, "name", name);
	cJSON_AddStringToObject(finding, "state", states[health].word);
	json_add_name(finding, "message", message);
	if (!findings->list)
		findings->list = cJSON_CreateArray();
	cJSON_AddItemToArray(findings->list, finding);
	findings->broken |= health == HEALTH_BROKEN;
	return finding;
}

void findings_advise(cJSON *finding, const char *remedy)
{
	cJSON_AddStringToObject(finding, "remedy", remedy);
}

static void print_state(const char *word)
{
	for (size_t i = 0; i < COUNT_OF(states); i++)
		if (strcmp(word, states[i].word) == 0)
			terminal_paint(stdout, states[i].colour, word);
	printf("%*s", STATE_WIDTH - (int)strlen(word), "");
}

void findings_print(struct findings *findings)
{
	for (cJSON *finding = cJSON_GetArrayItem(findings->list, 0); finding;
	     finding = finding->next) {
		print_state(wire_string(finding, "state"));
		printf("%-12s%s\n", wire_string(finding, "name"), wire_string(finding, "message"));
		if (*wire_string(finding, "remedy"))
			printf("%20s%s\n", "", wire_string(finding, "remedy"));
	}
	cJSON_Delete(findings->list);
}

void findings_print_json(struct findings *findings)
{
	cJSON *object = cJSON_CreateObject();

	cJSON_AddBoolToObject(object, "healthy", !findings->broken);
	cJSON_AddItemToObject(object, "checks", findings->list);
	json_print(object);
}
