// SPDX-License-Identifier: MIT
// Everything that changes the user's files or the trash.
import { get, post } from "./api.js";
import { ask, toast } from "./dialog.js";
import { h } from "./dom.js";
import { refreshAll } from "./live.js";
import { go } from "./place.js";
import { button, pathLabel } from "./widgets.js";
import { capital, count, extent, headline, lastName, name, number, outcome, shortPath, size } from "./words.js";

const complain = (error) => toast("warning", error.sentence ?? String(error));

// Even a change that fails may have done part of its work.
const change = (route, values) => post(route, values).finally(refreshAll);

function problemList({ problems, failed: counted }) {
	// What lay in a sandbox is listed, but is no failure.
	const failed = Math.max(counted, problems.length);

	return failed > 0 && h("div.problems",
		h("strong", `${count(failed, "item")} cannot come back:`),
		h("ul", problems.map(({ path, message }) =>
			h("li", name(shortPath(path) || "Unknown files"), `: ${message}`)),
		failed > problems.length && h("li", `and ${number(failed - problems.length)} more`)));
}

// The gate may have done some of its steps, and does not say which.
function reportRemoteError({ remote_error: error, ...totals }) {
	ask({ title: "The remote part did not finish",
		body: [totals.id && h("p", `On this machine: ${outcome(totals).toLowerCase()}.`),
			h("p.problem", name(capital(error.message))),
			h("p", "What has not gone back is still in the trash. You can try again, or save a copy of it."),
			problemList({ ...totals, failed: totals.failed - 1 })] });
}

function report(totals) {
	if (!totals) return;
	if (totals.remote_error)
		reportRemoteError(totals);
	else if (totals.problems.length > 0)
		ask({ title: totals.id ? "Partly done" : "This did not work",
			body: [h("p", `${outcome(totals)}.`), problemList(totals)] });
	else // With a local and a remote half, each is reversed from the timeline.
		toast("check", `${outcome(totals)}.`,
			totals.id && !totals.remote_id && button("quiet", "Reverse", () => undo({ op: totals.id })));
}

const VERBS = { removed: "put back", moved: "move back", created: "trash", altered: "reset" };

const remoteNote = (what) => h("p", h("strong", `This changes ${what}.`), " Your click is the approval.");

function planList({ steps, total }) {
	return h("ul.plan", { tabindex: 0, "aria-label": "The plan" },
		steps.map((step) => h("li", h("span.verb", capital(VERBS[step.change] ?? "revert")), pathLabel(step.path),
			h("span.fact", step.to ? ["from ", name(lastName(step.to))] : step.note ?? extent(step)))),
		total > steps.length && h("li.fact", `and ${number(total - steps.length)} more`));
}

// `subject` is { op } or { run }.
export async function undo(subject) {
	const plan = await get("plan", subject).catch(complain);

	if (!plan) return;
	if (plan.total === 0) {
		ask({ title: "Nothing to undo", body: problemList(plan) || h("p", "Nothing of this is left in the trash.") });
		return;
	}
	report(await ask({
		title: subject.run ? "Undo this whole run?" : "Undo this operation?",
		body: [h("p", `The plan has ${count(plan.total, "step")}:`), planList(plan), problemList(plan),
			plan.remote > 0 && remoteNote(`${count(plan.remote, "item")} on a remote`),
			h("p", "Whatever this removes or replaces goes to the trash. You can reverse this afterwards.")],
		confirm: "Undo",
		work: () => change("undo", { ...subject, newest: plan.newest }),
	}));
}

export async function restore(item) {
	report(await ask({
		title: ["Restore ", name(lastName(item.path)), "?"],
		body: [h("p", "It goes back to ", h("code", name(shortPath(item.path))), "."),
			item.remote && remoteNote("the remote"),
			h("p", "Whatever is in the way goes to the trash. You can reverse this afterwards.")],
		confirm: "Restore",
		work: () => change("restore", { ref: item.ref }),
	}));
}

export async function saveCopy(item) {
	const input = h("input", { required: "", spellcheck: "false", autocomplete: "off" });
	const local = item.remote ? `~/${lastName(item.path).replace(/\/$/, "")}` : shortPath(item.path);
	const path = local.replace(/\p{Cc}/gu, "_");

	input.value = path.replace(/(?<=[^/])(\.[^./]+)?$/, ".restored$1");
	report(await ask({
		title: ["Save a copy of ", name(lastName(item.path))],
		body: [h("label", "Path of the copy", input), h("p", "Nothing is replaced, and the trash stays as it is.")],
		confirm: "Save copy",
		work: () => change("restore", { ref: item.ref, to: input.value }),
	}));
}

async function destroy(title, what, confirm, work) {
	const body = [h("p", what), h("p", h("strong", "This cannot be undone."))];
	const result = await ask({ title, body, confirm, danger: true, work });

	if (result) toast("removed", `Deleted for good, freeing ${size(result.freed)}.`);
	return result;
}

// Takes either an operation or one of its entries.
export async function remove({ operation, item }) {
	const what = item
		? ["The kept version of ", h("code", name(shortPath(item.path))),
			item.type === "folder" ? ", with all that is in it," : "", " leaves the trash."]
		: ["All that was kept of this operation leaves the trash: ", headline(operation).toLowerCase(),
			" at ", h("code", name(shortPath(operation.path))), "."];
	const work = () => change("delete", { ref: item?.ref ?? operation.id });

	if (await destroy("Delete for good?", what, "Delete for good", work) && operation) closeDetail();
}

function closeDetail() {
	go("", "replaceState");
	refreshAll();
}

// Only what `usage` counted: what is kept while the question stands stays.
export async function empty() {
	const usage = await get("usage").catch(complain);

	if (usage?.newest && await destroy("Empty the trash?",
		`Everything in it goes: ${count(usage.operations, "operation")}, ${size(usage.size)}.`,
		"Empty the trash", () => change("empty", { newest: usage.newest })))
		closeDetail();
}
