// SPDX-License-Identifier: MIT
// The left pane: the timeline, or the results of a search, under the filters.
import { get } from "./api.js";
import { byId, h } from "./dom.js";
import { draw, list } from "./pane.js";
import * as search from "./search.js";
import * as timeline from "./timeline.js";
import { shortPath } from "./words.js";

const TYPING_MS = 150;
const CLASSES = [["work", "Work"], ["routine", "Routine"], ["housekeeping", "Housekeeping"], ["", "Everything"]];
const ORDERS = [["time", "Newest first"], ["size", "Largest first"]];

const input = byId("search");
const filter = { text: "", stepsOnly: false, project: "", class: "work", order: "time", redraw, set };
const projects = new Map([["", "All projects"]]);
let newestRead = null; // the projects are known up to this operation
let typing, searching;

const showsFiles = () => filter.text && !filter.stepsOnly;

function menu(field, label, options) {
	return h("select", { key: field, name: field, "aria-label": label },
		[...options].map(([value, text]) => h("option", { key: value, value, selected: filter[field] === value && "" }, text)));
}

export function redraw() {
	const { title, key, body, footer } = showsFiles() ? search.view(filter, timeline.matches(filter)) : timeline.view(filter);

	list.setAttribute("aria-label", title);
	draw(list, h("header.bar.filters", menu("project", "Project", projects), menu("class", "Class", CLASSES), menu("order", "Order", ORDERS)),
		h("div.scroller", { key }, body), footer);
	for (const select of list.querySelectorAll("select")) select.value = filter[select.name];
}

async function learnProjects() {
	const reply = await get("projects", { after: newestRead }).catch(() => null);

	newestRead = reply?.newest ?? newestRead;
	for (const { key, path } of reply?.projects ?? []) projects.set(key, shortPath(path));
	redraw();
}

export const refresh = () => Promise.all([timeline.refresh(filter), showsFiles() && search.refresh(filter), learnProjects()]);

// Resolves when the list answers to the new values.
function set(values) {
	Object.assign(filter, values);
	search.stop();
	return Promise.all([timeline.restart(filter), showsFiles() && search.restart(filter)]);
}

export const toggleRoutine = () => set({ class: filter.class === "work" ? "" : "work" });

export async function applySearch() {
	clearTimeout(typing);
	if (filter.text !== input.value.trim()) searching = set({ text: input.value.trim(), stepsOnly: false });
	await searching;
}

list.addEventListener("change", ({ target }) => set({ [target.name]: target.value }));
input.addEventListener("input", () => {
	clearTimeout(typing);
	typing = setTimeout(applySearch, TYPING_MS);
});
