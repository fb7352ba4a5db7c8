// SPDX-License-Identifier: MIT
// Undo: its plan, the separate step that forces it, and the news of what came of it.
import { get, post, stoppable } from "./api.js";
import { OTHER, ask, tell, toast } from "./dialog.js";
import { h } from "./dom.js";
import { refreshAll } from "./live.js";
import { button, pathLabel } from "./widgets.js";
import { capital, count, extent, lastName, name, number, outcome, shortPath } from "./words.js";

const VERBS = { removed: "put back", moved: "move back", created: "trash", altered: "reset" };
const FIRST_ROWS = 200;

export const complain = (error) => toast("warning", name(error.sentence ?? String(error)));

// Even a change that fails may have done part of its work.
export const change = (route, values) => post(route, values).finally(refreshAll);

export const remoteNote = (what) => h("p", h("strong", `This changes ${what}.`), " Your click is the approval.");

// Every item can be seen, but thousands are drawn only on request.
function fullList(kind, label, items, row) {
	const list = h(`ul.${kind}`, { tabindex: 0, "aria-label": label }, items.slice(0, FIRST_ROWS).map(row));
	const more = h("li", button("quiet", `Show all ${number(items.length)}`, () => {
		more.remove();
		for (const item of items.slice(FIRST_ROWS)) list.append(row(item));
	}));

	if (items.length > FIRST_ROWS) list.append(more);
	return list;
}

const reasonRow = (path, reason) => h("li", name(shortPath(path) || "Unknown files"), ": ", name(reason));

function box(title, items, row, total = items.length) {
	return total > 0 && h("div.problems", h("strong", title), fullList("reasons", title, items, row),
		total > items.length && h("p", `and ${number(total - items.length)} more`));
}

// `conflicts` of the `failed` were left alone on purpose. What lay in a sandbox is listed, but is no failure.
function failureBox({ problems, failed }, conflicts) {
	const others = problems.filter(({ code }) => code !== "CONFLICT");
	const total = Math.max(failed - conflicts, others.length);

	return box(`${count(total, "item")} cannot come back:`, others, ({ path, message }) => reasonRow(path, message), total);
}

function leftBehind(totals) {
	const { problems, conflicts, effects, failed, remote_error: error } = totals;

	return [box(`${count(conflicts, "conflict")}, left alone:`, problems.filter(({ code }) => code === "CONFLICT"),
		({ path, message }) => reasonRow(path, message), conflicts),
	failureBox({ problems, failed: error ? failed - 1 : failed }, conflicts),
	effects > 0 && h("p", `${count(effects, "remote action")} cannot be undone.`)];
}

export function report(totals) {
	if (!totals) return;
	const { id, step, to, problems, effects, remote_error: error } = totals;

	if (error) // The gate may have done some of its steps, and does not say which.
		tell(error.code === "CANCELLED" ? "The remote part was stopped" : "The remote part did not finish", [
			id && h("p", `On this machine: ${outcome(totals).toLowerCase()}.`),
			error.code !== "CANCELLED" && h("p.problem", name(capital(error.message))),
			h("p", "What has not gone back is still in the trash. You can try again, or save a copy of it."),
			leftBehind(totals)]);
	else if (problems.length > 0 || effects > 0)
		tell(id ? "Partly done" : "This did not work", [h("p", `${outcome(totals)}.`), leftBehind(totals)]);
	else if (to)
		toast("check", ["Saved a copy as ", h("code", name(shortPath(to))), "."]);
	else
		toast("check", `${outcome(totals)}.`, id && button("quiet", "Reverse", () => undo({ op: step ?? id })));
}

function stepRow(step) {
	const note = step.to ? ["from ", name(lastName(step.to))] : name(step.note ?? extent(step));

	return h("li", h("span.verb", capital(VERBS[step.change] ?? "revert")), pathLabel(step.path), h("span.fact", note));
}

function displacedList(title, files) {
	return files.length > 0 && [h("p", title), fullList("plan.replaced", title, files, ({ path }) => h("li", pathLabel(path)))];
}

function planBody(plan) {
	const { steps, total, conflicts, effects, replaced, remote, remote_error: error } = plan;

	return [
		error && h("p.problem", "The remote could not be checked: ", name(error.message)),
		box(`${count(conflicts.length, "conflict")}, which the undo leaves alone:`, conflicts,
			({ path, reason }) => reasonRow(path, reason)),
		total > 0 && [h("p", `The plan has ${count(total, "change")}:`), fullList("plan", "The plan", steps, stepRow)],
		total > steps.length && h("p.fact", `and ${number(total - steps.length)} more`),
		displacedList(`Today's version of ${count(replaced.length, "file")} goes to the trash:`, replaced),
		failureBox(plan, conflicts.length),
		box(`${count(effects.length, "remote action")} cannot be undone:`, effects,
			({ path, note, command }) => reasonRow(path, note ?? command)),
		remote > 0 && remoteNote(`${count(remote, "item")} on a remote`),
		total > 0 && h("p", "You can reverse this afterwards."),
	];
}

const applying = (subject, plan, force) =>
	stoppable((task) => change("undo", { ...subject, newest: plan.newest, force, task }));

function askToForce(subject, plan) {
	const { conflicts, forced, replaced } = plan;

	return ask({
		title: "Undo over the later changes?",
		body: [box(`This overrides ${count(conflicts.length, "conflict")}:`, conflicts, ({ path, reason }) => reasonRow(path, reason)),
			displacedList(`Today's version of ${count(forced.length + replaced.length, "file")} goes to the trash:`,
				forced.concat(replaced)),
			h("label.check", h("input", { type: "checkbox", required: "" }), "Replace what was changed later. It can be brought back from the trash.")],
		confirm: "Force the undo",
		danger: true,
		...applying(subject, plan, plan.force),
	});
}

// Only the remote knows of its own conflicts, and it may be slow to answer.
async function fetchPlan(subject) {
	const values = { ...subject, limit: 1000 };
	const plan = await get("plan", values).catch(complain);

	if (!plan?.remote) return plan;
	const checked = await ask({ title: "Checking the remote…", body: h("p", "Nothing is being changed yet."),
		...stoppable((task) => get("plan", { ...values, ask_gate: true, task })) });
	return checked?.remote_error?.code === "CANCELLED" ? null : checked;
}

function titleOf({ run, turn, since, key }) {
	if (key) return "Take this change back?";
	if (since) return "Go back to before this step?";
	return run ? "Undo this whole run?" : `Undo this ${turn ? "turn" : "step"}?`;
}

async function confirmUndo(subject, plan) {
	const { total, conflicts } = plan;

	if (total + conflicts.length === 0)
		return ask({ title: "Nothing to undo", body: [h("p", "Nothing of this is left to take back."), planBody(plan)] });
	const answer = await ask({
		title: total ? titleOf(subject) : "This was changed again later",
		body: [subject.since && h("p", "This step, and every later one in its project, is taken back."), planBody(plan)],
		other: conflicts.length > 0 && "Force…",
		...total > 0 && { confirm: conflicts.length ? "Undo the rest" : "Undo", ...applying(subject, plan) },
	});

	report(answer === OTHER ? await askToForce(subject, plan) : answer);
}

// `subject` is { op }, { run }, { turn } or { since }, with a `key` for one path alone.
export async function undo(subject) {
	const plan = await fetchPlan(subject);

	if (plan) await confirmUndo(subject, plan);
}

// As undo, but it asks nothing when all that it does is to fill a gap.
export async function bringBack(subject) {
	const plan = await fetchPlan(subject);

	if (!plan) return;
	const { steps, total, remote, failed, replaced } = plan;
	if (total > 0 && remote + failed + replaced.length === 0 && steps.every((step) => step.change === "removed"))
		report(await ask({ title: "Bringing it back…", ...applying(subject, plan) }));
	else
		await confirmUndo(subject, plan);
}
