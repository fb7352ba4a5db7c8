// SPDX-License-Identifier: MIT
// What the trash holds of an operation: the folder or the file that is being looked at.
import { remove, restore, saveCopy } from "./actions.js";
import { get } from "./api.js";
import * as contents from "./contents.js";
import { h } from "./dom.js";
import { entryOf, operationOf } from "./place.js";
import { summary } from "./summary.js";
import { button, failure, icon, link, notice, offsetPager, pathLabel, stateBadge } from "./widgets.js";
import { capital, extent, lastName, name, shortPath, splitPath } from "./words.js";

const PAGE = 200;

const offsets = new Map(); // the page that each folder was left on

const topCount = ({ states }) => Object.values(states).reduce((sum, amount) => sum + amount);
const isContent = (item) => ["removed", "replaced", "overwritten"].includes(item.action);
const isHeld = (item) => item.state === "kept" && isContent(item);

async function fetchView(ref) {
	const offset = offsets.get(ref) ?? 0;
	const listing = await get("browse", { ref, offset, limit: PAGE });
	const { item, items, total } = listing;

	if (offset > 0 && offset >= total) {
		offsets.delete(ref);
		return fetchView(ref);
	}
	// An operation of one entry shows that entry.
	if (!item && total === 1) return fetchView(items[0].ref);
	const file = item && item.type !== "folder" && isHeld(item) && await contents.load(item);
	return { ref, offset, listing, file };
}

// When only the contents are out of reach, the operation can still be shown.
async function failedView(ref, error) {
	const listing = await get("browse", { ref: operationOf(ref), limit: 1 }).catch(() => null);

	return { ref, error, listing };
}

// Resolves to { ref, listing } with `offset` and `file`, or with `error`.
export const load = (ref) => fetchView(ref).catch((error) => failedView(ref, error));

export function parent({ listing }) {
	const { item, trail, operation } = listing ?? {};

	return trail?.at(-1)?.ref ?? (item && topCount(listing) > 1 ? operation.id : null);
}

// What was restored out of a tree is no longer in it, so its folder is shown instead.
export function redirect({ ref, error }, before) {
	if (error?.code !== "NOT_FOUND" || ref === entryOf(ref)) return null;
	return (before?.ref === ref && parent(before)) || entryOf(ref);
}

function trail(listing) {
	const { item, operation } = listing;
	const crumb = (ref, label) => [h("a", { href: `#${ref}` }, label), h("span.slash", "/")];
	const start = listing.trail[0] ?? item;

	if (!item) return h("h3.trail", "In ", name(shortPath(operation.path)));
	return h("h3.trail",
		topCount(listing) > 1 && [h("a.all", { href: `#${operation.id}` }, "All"), " "],
		h("span.folders", name(splitPath(shortPath(start.path))[0])),
		listing.trail.map((folder) => crumb(folder.ref, name(lastName(folder.path)))),
		h("strong", name(lastName(item.path))), " ", stateBadge(item));
}

function itemActions(listing) {
	const { item } = listing;
	// A tree that was kept whole can only be deleted whole, and a remote folder file by file.
	const isEntry = item.ref === entryOf(item.ref) && !(item.remote && item.type === "folder");

	return h("div.actions",
		!item.sandbox && button("plain", `Restore ${item.type === "special" ? "it" : item.type}`,
			() => restore(item), "r"),
		button("quiet", "Save a copy", () => saveCopy(item), "c"),
		item.type === "file" && link("History", `file=${item.key}`, "h"),
		isEntry && topCount(listing) + listing.trail.length > 1 &&
			button("quiet.danger", "Delete", () => remove({ item }), "x"));
}

function row(item, listing) {
	const base = listing.item?.path ?? listing.operation.path;
	const isTop = !listing.item;
	const folder = base.replace(/\/?$/, "/");
	const relative = (path) => (path.startsWith(folder) && path !== folder ? path.slice(folder.length) : path);

	return h("a.row.stop.entry", { key: item.ref, href: `#${item.ref}` },
		icon(item.type),
		h("span.what", pathLabel(relative(item.path) || "unknown files"),
			item.to && [icon("moved"), pathLabel(relative(item.to))],
			(isTop || item.state !== listing.item.state) && stateBadge(item)),
		h("span.fact", isTop && item.action),
		h("span.fact.extent", extent(item)));
}

// For an entry with no contents to show.
function explanation(item) {
	if (item.state === "lost") return notice("warning", "This was not kept", name(capital(item.reason ?? "unknown")));
	if (item.state === "undone") return notice("check", "This was put back");
	if (item.state === "deleted") return notice("removed", "This was deleted from the trash for good");
	if (item.to) return notice("moved", capital(item.action), ["It went to ", name(shortPath(item.to))]);
	if (item.action === "restored") return notice("check", "This was restored", item.type === "file" && link("History", `file=${item.key}`));
	if (!isContent(item)) return notice("overwritten", "Only its mode was changed");
	if (item.state !== "kept") return notice("check", "This was not changed");
	return notice("folder", "This folder is empty");
}

function card({ ref, offset, listing, file }, refresh) {
	const { item, items, total } = listing;
	const body = file ? contents.view(file, refresh)
		: h("div.scroller", { key: `${ref} ${offset}` },
			items.length ? items.map((each) => row(each, listing))
				: item ? explanation(item) : notice("check", "Nothing has been changed"));

	return h("div.card",
		h("header.bar", trail(listing), item && isHeld(item) && itemActions(listing)),
		body, !file && offsetPager(offset, PAGE, total, (to) => {
			offsets.set(ref, to);
			refresh();
		}));
}

export function view(loaded, { refresh }) {
	const { listing, error } = loaded;
	const gone = error?.code === "NOT_FOUND" && notice("removed", "No longer here", error.sentence);

	return [listing && summary(listing, error), gone || (error ? failure(error, refresh) : card(loaded, refresh))];
}
