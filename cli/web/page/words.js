// SPDX-License-Identifier: MIT
// Names, sizes, times and operations as a person reads them.
import { h } from "./dom.js";

// Characters that are invisible, or that reorder the text around them.
const MISLEADING = /([\p{Cc}\u061c\u200b\u200e\u200f\u2028-\u202e\u2060\u2066-\u2069\ufeff])/u;
const ESCAPES = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

let home = "/";
let retentionDays = 0;

export function learn(status) {
	home = status.home.replace(/\/+$/, "");
	retentionDays = status.retention_days;
}

function escaped(character) {
	const code = character.codePointAt(0).toString(16).padStart(2, "0");

	return h("span.escape", ESCAPES[character] ?? (code.length > 2 ? `\\u{${code}}` : `\\x${code}`));
}

function marked(text, harmless) {
	const parts = [""];

	text.split(MISLEADING).forEach((part, i) => {
		if (i % 2 && !harmless.includes(part)) parts.push(escaped(part), "");
		else parts[parts.length - 1] += part;
	});
	return parts;
}

export const name = (text) => h("bdi", { dir: "ltr" }, marked(text, ""));
// A line of a file, in which tabs are at home.
export const line = (text) => marked(text, "\t");
// Many lines in one element, which stays quick for thousands.
export const lines = (text) => marked(text, "\t\n");

export function shortPath(path) {
	return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}

// "/a/b" gives "/a/" and "b". A remote folder keeps the slash at its end.
export function splitPath(path) {
	const cut = path.replace(/\/$/, "").lastIndexOf("/") + 1;

	return [path.slice(0, cut), path.slice(cut)];
}

export const lastName = (path) => splitPath(path)[1] || "unknown files";
export const number = (amount) => amount.toLocaleString("en-US");
export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
// Only a word: a name or an address at the start stays as it is spelt.
export const capital = (text) => text.replace(/^[a-z](?=[a-z]*(?:[ ,]|$))/, (first) => first.toUpperCase());

export function size(bytes) {
	const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
	let unit = 0;

	for (; bytes >= 1023.95; unit++) bytes /= 1024;
	return `${bytes.toFixed(unit ? 1 : 0)} ${units[unit]}`;
}

// How much an entry holds. A folder within a removed one has no totals.
export function extent(item) {
	// A new file's entry is written before its contents.
	if (item.action === "created" && item.type === "file") return "";
	if (item.to || item.action === "mode set" || item.size === undefined) return "";
	if (item.type !== "folder") return item.type === "file" ? size(item.size) : item.type;
	return count(item.files, "file") + (item.size ? ` · ${size(item.size)}` : "");
}

// An id is the microsecond in which a run or an operation began.
export const timeOfId = (id) => parseInt(id, 36) / 1000;
export const idOfTime = (time) => Math.floor(time * 1000).toString(36);

const CLOCK = new Intl.DateTimeFormat([], { timeStyle: "short" });
const SECONDS = new Intl.DateTimeFormat([], { timeStyle: "medium" });
const DATE = new Intl.DateTimeFormat([], { weekday: "short", month: "short", day: "numeric" });

export const clock = (time) => CLOCK.format(new Date(time));

export const midnight = (time) => new Date(time).setHours(0, 0, 0, 0);

export function moment(time, format = CLOCK) {
	const days = Math.round((midnight(Date.now()) - midnight(time)) / 86400e3);

	return `${["Today", "Yesterday"][days] ?? DATE.format(new Date(time))}, ${format.format(new Date(time))}`;
}

export const exactMoment = (time) => moment(time, SECONDS);

// How long something from that time stays.
export function stay(time) {
	const end = new Date(new Date(time).getTime() + retentionDays * 86400e3);

	return end > Date.now() && retentionDays < 365
		? `It stays in the trash until ${DATE.format(end)}, room permitting.`
		: "It is in the trash, and can come back.";
}

function sentence(parts, otherwise) {
	const said = parts.filter(([, amount]) => amount > 0);

	return capital(said.map(([verb, amount, noun]) => `${verb} ${count(amount, noun)}`).join(", ") ||
		otherwise);
}

// Of an operation or a step.
export function headline(operation) {
	const { restored, created, removed, folders, overwritten, moved, not_kept: lost, effects, repositories } = operation;

	if (operation.label !== undefined) return operation.label ? `Mark: ${operation.label}` : "Mark";
	return sentence([
		["restored", restored, "file"],
		[operation.undo ? "trashed" : "removed", removed, "file"],
		["removed", removed ? 0 : folders, "folder"],
		[operation.undo ? "reverted" : "overwrote", overwritten, "file"],
		["moved", moved, "item"],
		["created", created, "file"],
		["could not keep", lost, "file"],
		["did", effects, "remote action"],
	], repositories ? "changed git's records" : "changed metadata or empty folders");
}

// What an undo or a restore did.
export function outcome(totals) {
	return sentence([
		["restored", totals.restored, "file"],
		["moved back", totals.moved, "item"],
		["trashed", totals.trashed, "file"],
	], totals.repositories ? "reverted git's records" : totals.id ? "done" : "nothing was changed");
}
