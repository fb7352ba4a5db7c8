// SPDX-License-Identifier: MIT
// The net change of a run, a turn or a step. What is lost comes first, each loss with its button.
import { get } from "./api.js";
import * as changes from "./changes.js";
import { h } from "./dom.js";
import { LATEST } from "./place.js";
import { undo } from "./plan.js";
import { button, facts, icon, link, notice, offsetPager, verdictBox } from "./widgets.js";
import { count, headline, moment, name, number, shortPath, size, timeOfId } from "./words.js";

const PAGE = 50;
const MOST_OPERATIONS = 5;
// In the order of `belay status`: [title, remark].
const GROUPS = {
	lost_removed: ["Lost", "removed, and now only in the trash"],
	discarded: ["Lost", "made here, then thrown away"],
	lost_changed: ["Lost", "overwritten; the earlier version is only in the trash"],
	final: ["Cannot be undone"],
	tidied: ["Made here, and removed again"],
	removed: ["Removed"],
	changed: ["Changed"],
	moved: ["Moved"],
	created: ["Created"],
};
const LOSSES = ["lost_removed", "discarded", "lost_changed"];

let chosen = {}; // { place, all, group, offset }: what the user has asked to see there

export const shows = (place) => place === LATEST || /^(run|turn|step)=/.test(place);

export async function load(place) {
	const [kind, id] = place === LATEST ? ["run"] : place.split("=");
	const argument = kind === "step" ? "op" : kind;

	if (chosen.place !== place) chosen = { place };
	const { all, group, offset } = chosen;
	const review = await get("review", { [argument]: id, all, group, offset, limit: PAGE });
	// A routine step has nothing else to show.
	if (kind === "step" && all === undefined && review.hidden > 0 && review.step?.class !== "work") {
		chosen.all = true;
		return load(place);
	}
	const subject = { [argument]: review.id };
	const listed = Object.entries(review.groups).filter(([key]) => key !== "tidied").flatMap(([key, each]) =>
		each.changes.map((change) => Object.assign(change, { subject: key === "discarded" ? { op: change.step } : subject })));

	await changes.follow(place, listed, kind === "step");
	return { ...review, place, kind, subject };
}

const totalOf = ({ groups }, keys) => keys.reduce((sum, key) => sum + groups[key].total, 0);

// [tone, the main thing, the rest]
function verdict(review) {
	const { step, kind, undoable, undone_by: undone, conflicts, groups } = review;
	const lost = totalOf(review, LOSSES);
	const later = conflicts > 0 && ` ${count(conflicts, "path")} changed again later.`;

	if (groups.final.total > 0)
		return ["bad", `${count(groups.final.total, "change")} cannot be undone.`, [undoable && "The rest can.", later]];
	if (!undoable && undone && !lost) return ["plain", "This has been undone.", h("a", { href: `#step=${undone}` }, "See the undo")];
	if (kind === "step" && step.undo) return ["plain", "This was done by belay.", [undoable && "It can be reversed too.", later]];
	if (lost) return ["warm", `${lost === 1 ? "1 loss" : `${number(lost)} losses`}, kept in the trash.`, ["Nothing is gone for good.", later]];
	if (groups.tidied.total > 0) return ["good", "Nothing that was there before is lost.", later];
	if (totalOf(review, Object.keys(GROUPS)) === 0) return ["good", "No work that was there before has changed."];
	return ["good", "Nothing is lost.",
		[totalOf(review, ["removed", "changed"]) > 0 && "What was removed or overwritten is still in git or on disk.", later]];
}

function title({ place, kind, step, prompt }) {
	if (kind === "step") return name(headline(step));
	if (kind === "turn") return prompt ? h("q", name(prompt)) : "A turn";
	return place === LATEST ? "The latest run" : "A run";
}

function stepActions(step) {
	const { id, label, operations } = step;

	return h("div.actions",
		!step.undo && button("plain", `Go back to ${label === undefined ? "before this step" : "this mark"}`, () => undo({ since: id }), "b"),
		label === undefined && operations.length <= MOST_OPERATIONS && operations.toReversed().map((operation, i) =>
			link(operations.length > 1 ? `Part ${i + 1} in the trash` : "Open in the trash", operation, i === 0 && "o")));
}

function heading(review) {
	const { id, kind, step, steps, subject, undoable } = review;
	const isStep = kind === "step";
	const label = isStep ? (step.undo ? "Reverse" : "Undo") : `Undo the ${kind}`;
	const all = isStep && step.class === "housekeeping";

	return h("header.summary",
		h("div.title", h("h2", title(review))),
		facts(moment(timeOfId(id)), ["in ", name(shortPath(step.project))], !isStep && steps > 0 && count(steps, "step"),
			isStep && step.turn && h("a", { href: `#turn=${step.turn}` }, "Its turn"),
			kind !== "run" && h("a", { href: `#run=${step.run}` }, "Its run"), h("code", id)),
		isStep && step.label === undefined && h("pre.command", name(step.command)),
		(!isStep || step.label === undefined) && verdictBox(verdict(review),
			undoable && button(isStep ? "primary" : "plain", [icon("undo"), label], () => undo({ ...subject, all }), "u")),
		isStep && stepActions(step));
}

function tidyingRow({ step, files, size: bytes }) {
	return h("div.change", { key: step }, h("div.head",
		h("span.name", `${count(files, "file")} (${size(bytes)}), ${moment(timeOfId(step))}`), link("See the step", `step=${step}`)));
}

function groupCard(review, key, pane) {
	const { total, changes: listed } = review.groups[key];
	const isUndo = review.kind === "step" && review.step.undo;
	const [label, remark] = isUndo && key === "created" ? ["Brought back"] : GROUPS[key];
	const options = { pane, isLoss: LOSSES.includes(key), showsStep: review.kind !== "step" };
	const turn = (offset) => {
		Object.assign(chosen, { group: key, offset });
		pane.refresh();
	};

	return total > 0 && h(`section.card.group.${key}${options.isLoss || key === "final" ? ".alarm" : ""}`, { key },
		h("header.bar", h("h3", h("strong", label), ` (${number(total)})`, remark && h("span.remark", ` · ${remark}`)),
			key !== "tidied" && changes.openAll(listed, pane)),
		listed.map((change) => (key === "tidied" ? tidyingRow(change) : changes.row(change, options))),
		chosen.group === key ? offsetPager(chosen.offset, PAGE, total, turn)
			: total > listed.length && h("nav.pager", button("quiet", `Show the other ${number(total - listed.length)}`, () => turn(0))));
}

function routineSwitch({ hidden }, pane) {
	const toggle = () => {
		chosen.all = !chosen.all;
		pane.refresh();
	};

	return (hidden > 0 || chosen.all) && h("p.aside",
		!chosen.all && `Not listed: ${count(hidden, "change")} to build output, caches and programs' own state.`,
		button("quiet", chosen.all ? "Hide routine changes" : "Show them", toggle));
}

export function view(review, pane) {
	if (!review.step)
		return notice("check", "Nothing has been lost", ["Whatever a command changes under ", h("code", "belay run"), " appears here at once."]);
	return [heading(review), Object.keys(GROUPS).map((key) => groupCard(review, key, pane)), routineSwitch(review, pane)];
}
