// SPDX-License-Identifier: MIT
// Restore, copy and delete: what acts on one thing in the trash.
import { get, stoppable } from "./api.js";
import { ask, toast } from "./dialog.js";
import { h } from "./dom.js";
import { refreshAll } from "./live.js";
import { LATEST, go } from "./place.js";
import { change, complain, remoteNote, report } from "./plan.js";
import { count, headline, lastName, name, shortPath, size } from "./words.js";

export async function restore(item) {
	report(await ask({
		title: ["Restore ", name(lastName(item.path)), "?"],
		body: [h("p", "It goes back to ", h("code", name(shortPath(item.path))), "."),
			item.remote && remoteNote("the remote"),
			h("p", "Whatever is in the way goes to the trash. You can reverse this afterwards.")],
		confirm: "Restore",
		...stoppable((task) => change("restore", { ref: item.ref, key: item.key, task })),
	}));
}

export async function saveCopy(item) {
	const input = h("input", { required: "", spellcheck: "false", autocomplete: "off" });
	const local = item.remote ? `~/${lastName(item.path).replace(/\/$/, "")}` : shortPath(item.path);
	const path = local.replace(/\p{Cc}/gu, "_");

	input.value = path.replace(/(?<=[^/])(\.[^./]+)?$/, ".restored$1");
	report(await ask({
		title: ["Save a copy of ", name(lastName(item.path))],
		body: [h("label", "Path of the copy", input), h("p", "A path that ends in / is the folder to put it in. Nothing is replaced, and the trash stays as it is.")],
		confirm: "Save copy",
		...stoppable((task) => change("restore", { ref: item.ref, key: item.key, to: input.value, task })),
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
	go(LATEST, "replaceState");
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
