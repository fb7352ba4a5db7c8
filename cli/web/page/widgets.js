// SPDX-License-Identifier: MIT
// The small parts that the panes share.
import { h } from "./dom.js";
import { name, number, shortPath, splitPath } from "./words.js";

const SVG = "http://www.w3.org/2000/svg";
const DRAWINGS = {
	left: "M15 5l-7 7 7 7",
	check: "M5 12.5l4.5 4.5L19 7.5",
	down: "M6 9l6 6 6-6",
	created: "M12 5v14M5 12h14",
	flag: "M6 21V4h12l-3 4 3 4H6",
	file: "M6 3h8l5 5v13H6zM14 3v5h5",
	folder: "M3 5h6l2 3h10v11H3z",
	link: "M10 14l4-4M8 11l-2 2a3.5 3.5 0 0 0 5 5l2-2M16 13l2-2a3.5 3.5 0 0 0-5-5l-2 2",
	moved: "M4 12h15M13 6l6 6-6 6",
	overwritten: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
	removed: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
	search: "M4 10.5a6.5 6.5 0 1 0 13 0 6.5 6.5 0 1 0-13 0M15.5 15.5L20 20",
	special: "M12 4l8 8-8 8-8-8z",
	undo: "M9 4L4 9l5 5M4 9h10a5.5 5.5 0 0 1 0 11h-4",
	warning: "M12 4l9.5 16h-19zM12 10v4.5M12 17v.2",
};

export function icon(drawing) {
	const svg = document.createElementNS(SVG, "svg");

	svg.setAttribute("class", `icon ${drawing}`);
	svg.setAttribute("viewBox", "0 0 24 24");
	svg.setAttribute("aria-hidden", "true");
	svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", DRAWINGS[drawing]);
	return svg;
}

// keys.js presses the button when `key` is typed. One with no action can still hold the focus.
export function button(kind, label, onclick, key) {
	const attributes = { type: "button", onclick: onclick || null, "aria-disabled": String(!onclick), "aria-keyshortcuts": key };

	return h(`button.${kind}`, { ...attributes, title: key && `Key: ${key}` }, label);
}

export function link(label, place, key) {
	return h("a.button", { href: `#${place}`, "aria-keyshortcuts": key, title: key && `Key: ${key}` }, label);
}

// A button that shows or hides what is below it.
export function disclosure(kind, label, isOpen, toggle) {
	return h(`button.${kind}`, { type: "button", onclick: toggle, "aria-expanded": String(isOpen) }, icon("down"), label);
}

// A path that gives up its folders before its name when room is short.
export function pathLabel(path) {
	const [folder, last] = splitPath(shortPath(path));

	return h("span.path", h("span.folders", name(folder)), h("span.last", name(last)));
}

export const badge = (tone, text) => h(`span.badge.${tone}`, text);

// What has become of an entry, if that is other than waiting in the trash.
export function stateBadge(item) {
	if (item.action === "restored") return item.state === "kept" && badge("good", "restored");
	if (item.state === "undone") return badge("good", "put back");
	if (item.state === "deleted") return badge("plain", "deleted for good");
	if (item.state === "lost") return badge("bad", "not kept");
	return item.scratch && badge("plain", "scratch");
}

export const facts = (...parts) => h("p.facts", parts.map((part) => part && h("span", part)));

export function verdictBox([tone, main, rest], ...actions) {
	return h(`div.verdict.${tone}`, icon({ bad: "warning", good: "check" }[tone] ?? "undo"),
		h("p", h("strong", main), " ", rest), actions);
}

export function notice(drawing, title, ...body) {
	return h("div.notice", icon(drawing), h("h2", title), body.map((part) => part && h("p", part)));
}

export function failure(error, retry) {
	return notice("warning", "This could not be shown", error.sentence,
		retry && button("plain", "Try again", retry));
}

// Each step is [label, action or false, key].
export function pager(caption, ...steps) {
	if (!steps.some(([, action]) => action)) return null;
	return h("nav.pager", { "aria-label": "Pages" }, h("span.caption", caption),
		steps.map(([label, action, key]) => button("quiet", label, action, key)));
}

// For a list of known length. `turn` gets the new offset.
export function offsetPager(offset, page, total, turn) {
	const to = (wanted) => () => turn(wanted);
	const more = offset + page < total;

	return pager(`${number(offset + 1)}–${number(Math.min(offset + page, total))} of ${number(total)}`,
		["First", offset > 0 && to(0), "{"],
		["Previous", offset > 0 && to(offset - page), "["],
		["Next", more && to(offset + page), "]"],
		["Last", more && to(Math.floor((total - 1) / page) * page), "}"]);
}
