// SPDX-License-Identifier: MIT
// The keyboard. A button that names a key in aria-keyshortcuts is pressed by it.
import { goUp, leave } from "./detail.js";
import { ask } from "./dialog.js";
import { byId, h } from "./dom.js";
import { applySearch, toggleRoutine } from "./list.js";
import { approvals, detail, focusPane, jobs, list, setTabStop, stopsOf } from "./pane.js";
import { go, isAtRemote, isNarrow, showView } from "./place.js";
import * as remote from "./remote.js";

const HELP = [
	["↑ ↓ j k", "Move through a list"],
	["Enter →", "Open"],
	["← Backspace", "Up one folder, or back to the timeline"],
	["[ ] { }", "Previous, next, first and last page"],
	["/", "Find a path, command or prompt"],
	["t", "Go to a time"],
	["s", "Show or hide routine changes"],
	["d", "Switch between a file and its changes"],
	["u", "Undo the step, turn or run"],
	["b", "Go back to before the step"],
	["o", "Open the step in the trash"],
	["h", "Show the file's history"],
	["r", "Restore the file or folder"],
	["c", "Save a copy of it"],
	["x", "Delete it for good"],
	["Delete", "Delete the operation for good"],
	["Esc", "Close, or clear the search"],
];
const REMOTE_HELP = [
	["a", "Switch between the trash, and approvals and jobs"],
	["y n", "Approve or deny the request that has the focus"],
	["g", "Approve it, and its like for the rest of the run"],
	["l", "Show or hide the log of the job that has the focus"],
	["x", "Stop the job that has the focus"],
];
const STEPS = {
	ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity,
};

const input = byId("search");

function showHelp() {
	ask({
		title: "Keys",
		body: h("dl.keys", HELP.concat(remote.isInUse() ? REMOTE_HELP : []).map(([keys, effect]) =>
			[h("dt", keys.split(" ").map((key) => h("kbd", key))), h("dd", effect)])),
	});
}

// In the list, the other pane follows the focus.
function preview(stop) {
	if (stop.hash && list.contains(stop) && !isNarrow()) go(stop.hash.slice(1), "replaceState");
}

function step(pane, distance) {
	const stops = stopsOf(pane);
	const at = stops.indexOf(document.activeElement);

	if (stops.length === 0) return false;
	if (at < 0) focusPane(pane);
	else stops[Math.max(0, Math.min(stops.length - 1, at + distance))].focus();
	preview(document.activeElement);
	return true;
}

function open(link) {
	go(link.hash.slice(1));
	if (!detail.contains(document.activeElement)) focusPane(detail);
}

const buttonFor = (key, root) => [...root?.querySelectorAll("[aria-keyshortcuts]") ?? []]
	.find((button) => button.getAttribute("aria-keyshortcuts") === key && button.offsetParent);

function press(key, ...roots) {
	const button = roots.map((root) => buttonFor(key, root)).find(Boolean);

	if (button?.hash) open(button);
	else button?.click();
	return Boolean(button);
}

// A card that has been scrolled away is not the one that the user is reading.
function pressOnCard(key, card) {
	const button = buttonFor(key, card);

	if (!button) return false;
	const [own, frame] = [button, card.parentElement].map((each) => each.getBoundingClientRect());
	if (own.top >= frame.top && own.bottom <= frame.bottom) button.click();
	else card.scrollIntoView({ block: "end" });
	return true;
}

function onRemoteKey(key, target) {
	if (key in STEPS) return step(target.closest(".pane") ?? approvals, STEPS[key]);
	if (key === "ArrowLeft") focusPane(approvals);
	else if (key === "ArrowRight") focusPane(jobs);
	else if (key === "Escape") remote.leave();
	else return pressOnCard(key, target.closest(".ticket")) || press(key, byId("top"));
	return true;
}

function startSearch() {
	input.focus();
	input.select();
}

function clearSearch() {
	input.value = "";
	applySearch();
}

function onSearchKey(key) {
	if (!["Escape", "Enter", "ArrowDown"].includes(key)) return false;
	if (key === "Escape") input.value = "";
	showView(false);
	const text = input.value;

	applySearch().then(() => {
		// The user may have gone on typing during a long search.
		if (input.value !== text) return;
		focusPane(list);
		preview(document.activeElement);
	});
	return true;
}

// Returns whether the key was taken.
function onKey(key, target) {
	const pane = target.closest(".pane") ?? (list.offsetParent ? list : detail);

	if (target === input) return onSearchKey(key);
	if (target.matches("select")) return false;
	if (isAtRemote() && key !== "/") return onRemoteKey(key, target);
	if (key in STEPS) return step(pane, STEPS[key]);
	if (key === "/") startSearch();
	else if (key === "s") toggleRoutine();
	else if (key === "ArrowRight" && target.matches("a.stop")) open(target);
	else if (key === "ArrowLeft" && target.scrollLeft > 0) return false;
	else if ((key === "ArrowLeft" || key === "Backspace") && pane === detail) goUp();
	else if (key === "Escape") (pane === detail ? leave : clearSearch)();
	else return press(key, pane, document);
	return true;
}

export function listen() {
	document.addEventListener("keydown", (event) => {
		// AltGr, which some layouts need for brackets, may count as both Ctrl and Alt.
		const isChord = event.metaKey || event.ctrlKey !== event.altKey;

		// A key that is held down must not go on to answer the question that it has opened.
		if (event.repeat && event.key === "Enter") event.preventDefault();
		else if (!isChord && !event.isComposing && !byId("dialog").open && onKey(event.key, event.target))
			event.preventDefault();
	});
	document.addEventListener("click", (event) => {
		const link = event.target.closest("a[href^='#']");
		const isPointer = event.detail > 0;

		if (!link) return;
		event.preventDefault();
		showView(false);
		if (isPointer && !isNarrow()) go(link.hash.slice(1));
		else open(link);
	});
	for (const pane of [list, detail])
		pane.addEventListener("focusin", ({ target }) => target.matches(".stop") && setTabStop(pane, target));
	input.addEventListener("input", () => {
		showView(false);
		// In a narrow window the results would be hidden behind the detail pane.
		if (isNarrow()) go("");
	});
	byId("help").onclick = showHelp;
}
