// SPDX-License-Identifier: MIT
// One change of a review, which opens on the diffs of its files. Each change has the `subject` whose undo reverts it.
import { get } from "./api.js";
import { comparison } from "./contents.js";
import { h } from "./dom.js";
import { bringBack, undo } from "./plan.js";
import { badge, button, disclosure, icon, link, pathLabel } from "./widgets.js";
import { capital, clock, extent, lastName, name, shortPath } from "./words.js";

// A step with no more files than this opens on their diffs.
const FEW = 3;

let current = null; // the place that `opened` belongs to
const opened = new Map(); // from a change's key to { offsets, reply }, with an offset for each page so far

const hasFiles = (change) => !change.remote && !change.repository && ["removed", "changed", "created"].includes(change.change);
const keyOf = (change) => `${change.subject.op ?? ""} ${change.change} ${change.key}`;

async function fetchFiles(change) {
	const state = opened.get(keyOf(change));

	if (state)
		state.reply = await get("files", { ...change.subject, key: change.key, offset: state.offsets.at(-1) })
			.catch((error) => ({ error }));
}

// Brings the open diffs up to date.
export async function follow(place, changes, opensFew) {
	if (current !== place) {
		current = place;
		opened.clear();
		for (const change of opensFew && changes.length <= FEW ? changes : [])
			if (hasFiles(change) && change.type !== "folder") opened.set(keyOf(change), { offsets: [0] });
	}
	for (const change of changes) await fetchFiles(change);
}

async function open(change, offsets, pane) {
	opened.set(keyOf(change), { ...opened.get(keyOf(change)), offsets });
	pane.redraw();
	await fetchFiles(change);
	pane.redraw();
}

function close(change, pane) {
	opened.delete(keyOf(change));
	pane.redraw();
}

export function openAll(changes, pane) {
	const closed = changes.filter((change) => hasFiles(change) && !opened.has(keyOf(change)));
	const place = current;

	return closed.length > 1 && button("quiet", "Show the diffs", async () => {
		for (const change of closed) if (current === place) await open(change, [0], pane);
	});
}

function fileDiff(file, change) {
	const subject = { ...change.subject, key: file.key };

	return [file.key !== change.key && h("div.head.inner", h("span.name", pathLabel(file.path.slice(change.path.length + 1) || file.path)),
		link("History", `file=${file.key}`), button("quiet", "Revert", () => bringBack(subject))),
	change.change !== "changed" && file.hunks === "" ? h("p.cut", "It is empty.") : comparison(file)];
}

function diffs(change, { offsets, reply }, pane) {
	if (!reply) return h("p.cut", "Comparing…");
	if (reply.error) return h("p.cut", name(reply.error.sentence));
	const { files, more } = reply;

	return [files.length ? files.map((file) => fileDiff(file, change)) : h("p.cut", "It holds no files."),
		(more || offsets.length > 1) && h("nav.pager",
			button("quiet", "Previous files", offsets.length > 1 && (() => open(change, offsets.slice(0, -1), pane))),
			button("quiet", "More files", more && (() => open(change, [...offsets, offsets.at(-1) + files.length], pane))))];
}

function remedy(change, isLoss) {
	const subject = { ...change.subject, key: change.key };

	if (change.obstacle === "sandbox") return link("Open in the trash", change.ref);
	if (change.change === "done" || change.state !== "kept") return null;
	if (isLoss) return button("primary", [icon("undo"), "Bring back"], () => bringBack(subject));
	return button("plain", "Revert", () => undo(subject));
}

function origin(change, showsStep) {
	const isHeld = change.state === "kept" && !change.repository && ["removed", "changed"].includes(change.change);

	return h("p.origin",
		showsStep && h("a.by", { href: `#step=${change.step}` }, clock(change.time), " · ", h("code", name(change.command))),
		change.to && h("span", "now ", name(shortPath(change.to))),
		change.note && h("span", change.repository && "On undo, ", name(change.note)),
		change.reason && h("span.reason", name(capital(change.reason))),
		isHeld && change.type === "folder" && h("a", { href: `#${change.ref}` }, "Browse"),
		isHeld && change.type === "file" && h("a", { href: `#file=${change.key}` }, "History"));
}

export function row(change, { pane, isLoss, showsStep }) {
	const state = opened.get(keyOf(change));
	const label = [icon(change.type), pathLabel(change.path || lastName(""))];

	return h("div.change", { key: keyOf(change) },
		h("div.head",
			hasFiles(change) ? disclosure("name.stop", label, Boolean(state), () => (state ? close(change, pane) : open(change, [0], pane)))
				: h("span.name", label),
			change.scratch && badge("plain", change.class),
			h("span.fact", !change.repository && change.change !== "done" && extent(change)),
			remedy(change, isLoss)),
		origin(change, showsStep),
		state && h("div.diffs", diffs(change, state, pane)));
}
