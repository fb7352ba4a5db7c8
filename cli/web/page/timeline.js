// SPDX-License-Identifier: MIT
// Steps, newest first, under their runs and turns. Repeats are one row, which opens on them.
import { get, turns } from "./api.js";
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { anchorOf, list } from "./pane.js";
import { LATEST, here } from "./place.js";
import { badge, button, disclosure, failure, icon, notice, pager, pathLabel } from "./widgets.js";
import { clock, count, headline, idOfTime, midnight, moment, name, size, timeOfId } from "./words.js";

const PAGE = 100;
const FEW_MATCHES = 5;
// Earlier times make ids that are too short to be taken for one.
const FIRST_TIME = Date.UTC(2000, 0);

const newTurn = turns();
let starts = [null]; // the cursor of each page up to this one
let turning = false; // the user has asked for another page, which has not come yet
let pagesTurned = 0;
let page = null;
let error = null;
const unfolded = new Map(); // from a fold's key to { before, steps, next }

const justAbove = (id) => (parseInt(id, 36) + 1).toString(36);
// A fold grows at its top, so it goes by its oldest step.
const keyOf = (step) => step.oldest;
const isBrief = (filter) => filter.text && !filter.stepsOnly;

function query(filter) {
	return { text: filter.text || null, key: filter.project || null, class: filter.class || null };
}

// Whether so much is new that the row being read would be pushed off the page.
function wouldLoseReader(fresh) {
	const focused = list.contains(document.activeElement) && document.activeElement.closest(".row");

	if (turning || starts.at(-1) || !page?.steps.length || !fresh.next) return false;
	return fresh.steps[0].id > page.steps[0].id &&
		[focused, anchorOf(list)].some((row) => row?.dataset.key < fresh.next && row.matches(".operation"));
}

async function unfold(step, before, filter) {
	const reply = await get("steps", { ...query(filter), run: step.run, like: step.like, oldest: step.oldest,
		before: before ?? justAbove(step.id), limit: PAGE }).catch(() => null);

	if (reply) unfolded.set(keyOf(step), { before, ...reply });
}

export async function refresh(filter) {
	const isLatest = newTurn();
	const fresh = await get("steps", { ...query(filter), by_size: filter.order === "size", before: starts.at(-1),
		limit: isBrief(filter) ? FEW_MATCHES : PAGE }).catch((cause) => ({ cause }));

	if (!isLatest() || (page && fresh.cause?.code === "OFFLINE")) return;
	if (!fresh.cause && !isBrief(filter) && wouldLoseReader(fresh)) {
		starts.push(justAbove(page.steps[0].id));
		return refresh(filter);
	}
	for (const step of fresh.steps ?? [])
		if (unfolded.has(keyOf(step))) await unfold(step, unfolded.get(keyOf(step)).before, filter);
	if (!isLatest()) return;
	error = fresh.cause;
	page = error ? null : fresh;
	if (turning) pagesTurned++;
	turning = false;
	filter.redraw();
}

function turnTo(filter, pages) {
	[starts, turning] = [pages, true];
	unfolded.clear();
	return refresh(filter);
}

export const restart = (filter) => turnTo(filter, [null]);

function kindOf(step) {
	if (step.label !== undefined) return "flag";
	if (step.not_kept || step.effects) return "warning";
	if (step.undo) return "undo";
	if (step.removed || step.folders) return "removed";
	if (step.overwritten) return "overwritten";
	return step.moved ? "moved" : step.created ? "created" : "overwritten";
}

// `isDated` is for a list without headings.
function rowParts(step, title, bytes, isDated) {
	// A run may last for days, and its heading names only the first.
	const isLater = isDated || midnight(step.time) !== midnight(timeOfId(step.run));

	return [h(`span.mark.${kindOf(step)}`, icon(kindOf(step))),
		h("span.what", h("strong", name(title)), bytes > 0 && h("span.fact", size(bytes)),
			step.undone_by && badge("good", "undone"), step.partly_undone && badge("good", "partly undone"),
			step.scratch && step.label === undefined && badge("plain", step.class)),
		h("time", { datetime: step.time }, (isLater ? moment : clock)(step.time)),
		step.label === undefined && h("span.where", pathLabel(step.path), h("code", name(step.command)))];
}

function row(step, isDated) {
	return h("a.row.stop.operation", { key: step.id, href: `#step=${step.id}`, "aria-current": here() === `step=${step.id}` && "true" },
		rowParts(step, headline(step), step.size, isDated));
}

function fold(step, filter) {
	const inside = unfolded.get(keyOf(step));
	const show = (before) => () => unfold(step, before, filter).then(filter.redraw);
	const hide = () => {
		unfolded.delete(keyOf(step));
		filter.redraw();
	};
	const opener = disclosure("row.stop.operation.fold", rowParts(step, `${count(step.repeats, "step")} like this`, step.total_size),
		Boolean(inside), inside ? hide : show(null));

	opener.dataset.key = `${keyOf(step)} fold`;
	return [opener, inside && h("div.folded", { key: `${keyOf(step)} steps` }, inside.steps.map((each) => row(each)),
		pager(null, ["Newest of these", inside.before && show(null)], ["Older ones", inside.next && show(inside.next)]))];
}

function heading(kind, id, ...label) {
	const place = `${kind}=${id}`;

	return h(`a.${kind}.stop`, { key: place, href: `#${place}`, "aria-current": here() === place && "true" },
		label, h("span.review", "Review"));
}

function rows(steps, filter) {
	if (filter.order === "size") return steps.map((step) => row(step, true));
	return steps.map((step, i) => {
		const above = steps[i - 1];
		const startsRun = above?.run !== step.run;

		return [
			startsRun && heading("run", step.run, h("h3", `Run · ${moment(timeOfId(step.run))}`), pathLabel(step.project)),
			step.turn && (startsRun || above.turn !== step.turn) && heading("turn", step.turn, h("q", name(step.prompt || "A prompt"))),
			step.repeats > 1 ? fold(step, filter) : row(step)];
	});
}

function emptiness(filter) {
	if (filter.text || filter.project || starts.at(-1) || filter.class !== "work") return notice("search", "No step matches");
	return notice("check", "No work has been changed",
		"Routine changes, such as to build output and caches, are out of sight until you ask for them.");
}

function askForTime(filter) {
	const input = h("input", { type: "datetime-local", required: "", autofocus: "" });
	const shown = new Date(page.steps[0]?.time ?? Date.now());

	input.valueAsNumber = Math.floor(shown / 60e3 - shown.getTimezoneOffset()) * 60e3;
	ask({
		title: "Go to a time",
		body: h("label", "Show what happened up to", input),
		confirm: "Go",
		work() {
			const end = Math.min(new Date(input.value).getTime(), Date.now()) + 60e3;

			return turnTo(filter, [null, idOfTime(Math.max(end, FIRST_TIME))]);
		},
	});
}

function footer(filter) {
	const turn = (pages) => () => turnTo(filter, pages);

	return pager(button("quiet", "Go to time", () => askForTime(filter), "t"),
		["Newest", starts.length > 1 && turn([null]), "{"],
		["Newer", starts.length > 1 && turn(starts.slice(0, -1)), "["],
		["Older", page.next && turn([...starts, page.next]), "]"]);
}

// The first few steps that match a search, to go above the files that do.
export function matches(filter) {
	if (turning) return h("h3.section", "Searching the steps…");
	if (error) return failure(error, () => refresh(filter));
	if (!page?.steps.length) return null;
	return [h("h3.section", "Steps"), rows(page.steps, filter),
		(page.next || page.steps.length === FEW_MATCHES) &&
			h("nav.pager", button("quiet", "All steps that match", () => filter.set({ stepsOnly: true })))];
}

export function view(filter) {
	const frame = { title: filter.text ? "Steps that match" : "Timeline", key: `timeline ${pagesTurned}` };
	const latest = !filter.text && h("a.latest.stop", { href: `#${LATEST}`, "aria-current": here() === LATEST && "true" },
		icon("search"), "What the latest run lost");

	if (error) return { ...frame, body: failure(error, () => refresh(filter)) };
	if (!page) return frame;
	return { ...frame, body: page.steps.length ? [latest, rows(page.steps, filter)] : emptiness(filter), footer: footer(filter) };
}
