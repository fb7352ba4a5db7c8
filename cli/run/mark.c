// SPDX-License-Identifier: MIT
#include "cli/run/mark.h"

#include "backends/trash/journal/runs.h"
#include "backends/trash/keep/step.h"
#include "cli/run/label.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MARK_WAIT (5 * NS_PER_SECOND)

static struct author own_author(const struct context *context)
{
	return (struct author){ .settings = &context->settings,
				.run = context->settings.run,
				.pid = getpid(),
				.command = "belay mark" };
}

static uint64_t record_mark(struct author *author, struct mark mark)
{
	struct journal_space *space = malloc(sizeof(*space));
	uint64_t op;

	if (!space)
		return 0;
	author->own_step = run_state_new_id(run_state_of(author->settings), 0);
	author->begins_turn = mark.is_turn;
	op = journal_begin(author, space);
	if (op && journal_add(author->settings->root, op,
			      &(struct record){ RECORD_MARK, .mark = mark }, space) < 0)
		op = 0;
	free(space);
	return op;
}

// With a mark of 0, has each settle what is pending; otherwise ends their steps.
static void tell_run(struct run_state *state, void *id)
{
	uint64_t mark = *(uint64_t *)id;

	if (mark)
		state->boundary = run_state_new_id(state, mark);
	else
		run_state_flush(state, MARK_WAIT);
}

static void tell_runs(const struct context *context, uint64_t mark)
{
	tell_run(run_state_of(&context->settings), &mark);
	if (!context->inside_run)
		runs_each(&context->settings, tell_run, &mark);
}

uint64_t mark_add(const struct context *context, const char *label)
{
	struct author author = own_author(context);
	uint64_t op;

	// For its turn.
	if (context->inside_run)
		step_actor(&author);
	tell_runs(context, 0);
	op = record_mark(&author, (struct mark){ .label = label });
	if (op)
		tell_runs(context, op);
	return op;
}

// A script may stand in for the agent, and then has no such role.
static struct actor *find_agent(struct run_state *state, struct actor *own)
{
	struct actor *parent = actor_parent(state, own);

	if (own->role == ACTOR_AGENT)
		return own;
	for (struct actor *actor = parent; actor; actor = actor_parent(state, actor))
		if (actor->role == ACTOR_AGENT)
			return actor;
	return own->pid == getpid() && parent ? parent : own;
}

static void describe_script(char label[COMMAND_SIZE], const char *script)
{
	struct text text = text_over(label, COMMAND_SIZE);
	char *arguments;
	int length = asprintf(&arguments, "sh%c-c%c%s%c", '\0', '\0', script, '\0');

	if (length < 0)
		return;
	command_describe(&text, arguments, (size_t)length, AT_FDCWD, COMMAND_SCRIPT_ALONE);
	free(arguments);
}

static void make_label(char label[COMMAND_SIZE], const struct context *context, const char *text)
{
	if (context->config->trash.labels && !context->config_error)
		label_make(label, LONGEST_LABEL + 1, text);
}

void mark_own_turn(const struct context *context, const char *prompt)
{
	struct run_state *state = run_state_of(&context->settings);
	struct author author = own_author(context);
	struct actor *own = step_actor(&author);
	char label[COMMAND_SIZE] = "";

	if (find_agent(state, own)->exact && find_agent(state, own)->role == ACTOR_AGENT)
		return;
	make_label(label, context, prompt);
	own->turn = record_mark(&author, (struct mark){ .is_turn = true, .label = label });
}

int mark_hook(const struct context *context, enum hook_event event, const char *text)
{
	struct run_state *state = run_state_of(&context->settings);
	struct author author = own_author(context);
	struct actor *own, *agent;
	char label[COMMAND_SIZE] = "";
	bool begins_step = event == HOOK_STEP || event == HOOK_COMMAND;
	uint64_t turn = 0, boundary;

	if (!context->inside_run)
		return 0;
	if (event == HOOK_COMMAND)
		describe_script(label, text);
	else
		make_label(label, context, text);
	own = step_actor(&author);
	agent = find_agent(state, own);
	run_state_flush(state, 0);
	if (event == HOOK_TURN)
		turn = record_mark(&author, (struct mark){ .is_turn = true, .label = label });
	if (turn)
		agent->turn = turn;
	if (begins_step || agent->role != ACTOR_COMMAND)
		actor_set_description(state, agent, begins_step ? label : "");
	boundary = run_state_new_id(state, turn);
	own->boundary = boundary;
	agent->boundary = boundary;
	agent->exact = begins_step;
	return event == HOOK_TURN && !turn ? -1 : 0;
}
