// SPDX-License-Identifier: MIT
// A file's history: each version that the trash has, and the difference between any two.
import { restore, saveCopy } from "./actions.js";
import { get } from "./api.js";
import { comparison } from "./contents.js";
import { h } from "./dom.js";
import { badge, button, facts, link, notice, offsetPager } from "./widgets.js";
import { count, exactMoment, extent, lastName, name, number, shortPath, size } from "./words.js";

const PAGE = 50;
const TODAY = { title: "today's" };

let chosen = {}; // { key, offset, from, to }, where a side is a version or TODAY

export const shows = (place) => place.startsWith("file=");

export async function load(place) {
	const key = place.slice("file=".length);

	if (chosen.key !== key) chosen = { key, offset: 0 };
	const history = await get("versions", { key, offset: chosen.offset, limit: PAGE });
	const { versions, total, path } = history;

	if (chosen.offset > 0 && chosen.offset >= total) {
		chosen.offset = 0;
		return load(place);
	}
	versions.forEach((version, i) => Object.assign(version, { key, path, title: `version ${number(total - chosen.offset - i)}` }));
	// What lies at a remote's or a sandbox's path today is not known here.
	const isLocal = !versions.some((version) => version.remote || version.sandbox);
	// The sides are picked anew once the versions have changed, as by a restore.
	if (chosen.total !== total)
		Object.assign(chosen, { total }, isLocal ? { from: versions[0], to: TODAY } : { from: versions[1] ?? versions[0], to: versions[0] });
	const { from, to } = chosen;
	const diff = from && await get("compare", { key, from: from.ref, to: to.ref }).catch((error) => ({ error }));

	return { ...history, isLocal, from, to, diff };
}

function pickers(version, history, pane) {
	return ["from", "to"].map((side) => {
		const element = button(`pick.${side}`, side === "from" ? "From" : "To", () => {
			chosen[side] = version;
			pane.refresh();
		});

		element.setAttribute("aria-pressed", history[side].ref === version.ref);
		element.setAttribute("aria-label", `Compare ${side} ${version.title}`);
		return element;
	});
}

// The newest state with the same bytes, if it is another.
function twinOf(version, { today, versions }) {
	if (!version.fingerprint) return null;
	if (today?.fingerprint === version.fingerprint) return TODAY;
	const twin = versions.find((each) => each.fingerprint === version.fingerprint);

	return twin !== version && twin;
}

function row(version, history, pane) {
	const twin = twinOf(version, history);

	return h("div.change.version", { key: version.ref },
		h("div.head", pickers(version, history, pane),
			h("span.name", h("strong", version.title), twin && badge("plain", `same as ${twin.title}`)),
			h("span.fact", extent(version)),
			h("div.actions", link("Open", version.ref), button("quiet", "Save a copy", () => saveCopy(version)),
				!version.sandbox && button("plain", "Restore", () => restore(version)))),
		version.line && h("p.origin", h("code.sample", { title: "Its first line that differs from the version above" }, name(version.line.trim()))),
		h("p.origin", h("a.by", { href: `#step=${version.step}` }, `${exactMoment(version.time)} · ${version.action} by `,
			h("code", name(version.command)))));
}

function todayRow(history, pane) {
	const { today } = history;

	return h("div.change.version", h("div.head", pickers(TODAY, history, pane),
		h("span.name", h("strong", "Today")), h("span.fact", today ? size(today.size) : "no file is there")));
}

export function view(history, pane) {
	const { path, total, versions, from, to, diff } = history;
	const heading = h("header.summary", h("div.title", h("h2", "History of ", name(lastName(path)))),
		facts(name(shortPath(path)), count(total, "earlier version")));

	if (!from) return [heading, notice("file", "The trash has no earlier version of this file")];
	return [heading,
		h("section.card.versions", h("div.scroller", history.isLocal && todayRow(history, pane), versions.map((version) => row(version, history, pane))),
			offsetPager(chosen.offset, PAGE, total, (offset) => {
				chosen.offset = offset;
				pane.refresh();
			})),
		(history.isLocal || total > 1) && h("section.card.group",
			h("header.bar", h("h3", h("strong", "Difference")), h("span.legend", h("span.old", `− ${from.title}`), h("span.new", `+ ${to.title}`))),
			diff.error ? h("p.cut", name(diff.error.sentence)) : comparison(diff))];
}
