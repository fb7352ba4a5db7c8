// SPDX-License-Identifier: MIT
// A kept file: its text, or its difference from today's.
import { get } from "./api.js";
import { h } from "./dom.js";
import { button, failure, notice } from "./widgets.js";
import { count, extent, line, name } from "./words.js";

const MOST_LINES = 5000;
const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;

let choice = null; // { ref, compare }, once the user has picked a view

// What was overwritten opens on what changed.
export async function load(item) {
	const { ref } = item;
	const preview = await get("preview", { ref });
	const comparable = item.type === "file" && preview.today === "file";
	const compare = comparable &&
		(choice?.ref === ref ? choice.compare : item.action !== "removed" && !preview.binary);
	const diff = compare && await get("diff", { ref }).catch((error) => ({ error }));

	if (diff.error?.code === "TOO_LARGE") return { item, preview, tooLarge: true };
	return { item, preview, comparable, diff };
}

function codeLine(kind, numbers, text) {
	return h(`div.line.${kind}`,
		numbers.map((number) => h("span.number", { "data-number": number })),
		h("span.text", line(text)));
}

// The carriage return of a CRLF line shows only in a diff, where it may be the difference.
const textLines = (lines) => lines.map((text, i) => codeLine("same", [i + 1], text.replace(/\r$/, "")));

function diffLines(lines) {
	let before = 0, after = 0;

	return lines.map((text) => {
		const hunk = HUNK.exec(text);
		const rest = text.slice(1).replace(/\\x0d$/, "\r");

		if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
		if (text[0] === "-") return codeLine("old", [before++, ""], rest);
		if (text[0] === "+") return codeLine("new", ["", after++], rest);
		if (text[0] === " ") return codeLine("same", [before++, after++], rest);
		return codeLine("hunk", ["", ""], hunk ? `From line ${Math.max(before, 1)}` : rest.trim());
	});
}

function code(text, truncated, render) {
	const lines = text.replace(/\n$/, "").split("\n");

	return [h("div.code", render(lines.slice(0, MOST_LINES))),
		(truncated || lines.length > MOST_LINES) &&
			h("p.cut", `Only the first ${count(Math.min(lines.length, MOST_LINES), "line")} can be shown here. The whole file is kept.`)];
}

function diffBody({ diff, truncated, error }) {
	if (error) return failure(error);
	if (!diff) return notice("check", "No difference", "Today's file has the same contents.");
	if (!diff.startsWith("--- ")) return notice("file", "The files differ", "One of them is not text.");
	return code(diff.split("\n").slice(2).join("\n"), truncated, diffLines);
}

const INCOMPARABLE = {
	missing: "One of the two versions cannot be read here, so they cannot be compared.",
	large: "This file is too large to compare here.",
	binary: "This is not text, so it has no lines to compare.",
};

// The difference between two versions, as the server's `excerpt_add_hunks` gives it.
export function comparison({ hunks, truncated, incomparable }) {
	if (incomparable) return h("p.cut", INCOMPARABLE[incomparable]);
	return hunks ? code(hunks, truncated, diffLines) : h("p.cut", "The contents are the same.");
}

function previewBody(item, { target, binary, text, truncated }) {
	if (target !== undefined) return notice("link", "A symbolic link", ["It points to ", name(target)]);
	if (binary) return notice("file", "This is not text", "Restore it, or save a copy, to open it.");
	if (text === undefined) return notice("special", "This has no contents");
	return text ? code(text, truncated, textLines) : notice("file", "This file is empty");
}

function today(item, { today: found }) {
	if (found === "unknown") return item.remote ? "as it was on the remote" : "as it was in the sandbox";
	if (found === "nothing") return "nothing is at this path today";
	return `a ${found === "special" ? "special file" : found} is at this path today`;
}

function tabs({ item, preview, comparable, diff, tooLarge }, refresh) {
	const tab = (label, compare) => {
		const chosen = compare === Boolean(diff);
		const element = button("tab", label, () => {
			choice = { ref: item.ref, compare };
			refresh();
		}, !chosen && "d");

		element.setAttribute("aria-pressed", chosen);
		return element;
	};

	return h("div.tabs", tab("Kept version", false), comparable && tab("Changes since", true),
		h("span.legend", diff ? [h("span.old", "− kept"), h("span.new", "+ today")]
			: `${extent(item)} · ${today(item, preview)}${tooLarge ? ", too large to compare" : ""}`));
}

export function view(file, refresh) {
	const { item, preview, diff } = file;

	return [tabs(file, refresh),
		h("div.scroller.contents", { key: `${item.ref} ${Boolean(diff)}`, tabindex: 0, role: "region", "aria-label": "Contents" },
			diff ? diffBody(diff) : previewBody(item, preview))];
}
