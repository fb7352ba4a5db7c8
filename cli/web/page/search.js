// SPDX-License-Identifier: MIT
// Finds files by path, also inside removed folders.
import { get, turns } from "./api.js";
import { h } from "./dom.js";
import { here } from "./place.js";
import { button, failure, icon, notice, pager, pathLabel, stateBadge } from "./widgets.js";
import { capital, extent, lastName, moment, name, number, splitPath } from "./words.js";

const PAGE = 100;

const newTurn = turns();
let starts = [null]; // where each page up to this one begins
let page = { items: [], next: null, complete: false };
let error = null;

// The server answers in slices. A new page shows each as it comes; a refreshed one waits for all.
async function load(filter, isNew) {
	const isLatest = newTurn();
	const fresh = { items: [], next: starts.at(-1), complete: false };

	try {
		while (!fresh.complete) {
			const limit = PAGE - fresh.items.length;
			const slice = await get("search", { text: filter.text, all: filter.class !== "work", limit, from: fresh.next });

			if (!isLatest()) return;
			fresh.items.push(...slice.items);
			fresh.next = slice.next;
			fresh.complete = !fresh.next || fresh.items.length === PAGE;
			if (!isNew && !fresh.complete) continue;
			[page, error] = [fresh, null];
			filter.redraw();
		}
	} catch (cause) {
		if (!isLatest()) return;
		error = cause;
		filter.redraw();
	}
}

function turnTo(filter, pages) {
	starts = pages;
	page.complete = false;
	return load(filter, true);
}

export const stop = () => newTurn();
export const restart = (filter) => turnTo(filter, [null]);
export const refresh = (filter) => (page.complete || error) && load(filter, false);

function row(item) {
	return h("a.row.stop.match", {
		key: item.ref,
		href: `#${item.ref}`,
		"aria-current": here() === item.ref && "true",
	},
	h("span.mark", icon(item.type)),
	h("span.what", h("strong", name(lastName(item.path))), stateBadge(item)),
	h("time", { datetime: item.time }, moment(item.time)),
	h("span.where", pathLabel(splitPath(item.path)[0].replace(/(?<=.)\/$/, "")),
		h("span.fact", [capital(item.action), extent(item)].filter(Boolean).join(" · "))));
}

function emptiness(filter) {
	if (!page.complete) return notice("search", "Searching…");
	return notice("search", "Nothing matches",
		"Try a shorter part of the name, or a pattern such as *.py. Only what was lost under belay is here.",
		filter.class === "work" && button("plain", "Search routine changes too", () => filter.set({ class: "" })));
}

// `steps` is what goes above the files, or null if no step matches.
export function view(filter, steps) {
	const first = (starts.length - 1) * PAGE;
	const frame = { title: page.complete || error ? "Matches" : "Searching…" };

	frame.key = `search ${first} ${filter.text}`;
	if (error) return { ...frame, body: failure(error, () => restart(filter)) };
	return {
		...frame,
		body: [first === 0 && steps,
			page.items.length ? [h("h3.section", filter.project ? "Files, in all projects" : "Files"), page.items.map(row)]
				: !steps && emptiness(filter)],
		footer: pager(page.items.length > 0 && `${number(first + 1)}–${number(first + page.items.length)}`,
			["Newer", first > 0 && (() => turnTo(filter, starts.slice(0, -1))), "["],
			["Older", page.complete && page.next && (() => turnTo(filter, [...starts, page.next])), "]"]),
	};
}
