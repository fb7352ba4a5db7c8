// SPDX-License-Identifier: MIT
// The right pane. Each kind of place has a module with `load(place)` and `view(loaded, pane)`.
import { turns } from "./api.js";
import * as browser from "./browser.js";
import { detail, draw, focusPane, list, stopsOf } from "./pane.js";
import { go, here, isNarrow } from "./place.js";
import * as review from "./review.js";
import * as versions from "./versions.js";
import { button, failure, icon, notice } from "./widgets.js";

const newTurn = turns();
let shown = null; // { place, module, loaded }, where `loaded` may have an `error`

function moduleOf(place) {
	if (review.shows(place)) return review;
	return versions.shows(place) ? versions : browser;
}

function body() {
	if (!shown) return notice("undo", "Nothing is open", "Choose a step to see what it changed, and to take it back.");
	const { module, loaded } = shown;

	return [button("back.quiet", [icon("left"), "Timeline"], leave),
		loaded.error && module !== browser ? failure(loaded.error, refresh) : module.view(loaded, { refresh, redraw })];
}

const redraw = () => draw(detail, body());

export async function refresh() {
	const isLatest = newTurn();
	const [left, place] = [shown, here()];
	const module = moduleOf(place);

	detail.ariaBusy = place !== left?.place;
	const loaded = place && await module.load(place).catch((error) => ({ error }));

	if (!isLatest()) return;
	detail.ariaBusy = false;
	if (loaded.error?.code === "OFFLINE" && left?.place === place) return;
	const elsewhere = module === browser && place && browser.redirect(loaded, left?.loaded);
	if (elsewhere) return go(elsewhere, "replaceState");
	const hadFocus = detail.contains(document.activeElement);

	shown = place ? { place, module, loaded } : null;
	redraw();
	if (left?.place === place) return;
	detail.scrollTop = 0;
	if (hadFocus) stopsOf(detail).find((row) => row.dataset.key === left?.loaded.ref)?.focus();
}

export function leave() {
	const left = here();

	if (isNarrow()) go("");
	const row = isNarrow() && stopsOf(list).find((stop) => stop.hash === `#${left}`);
	if (row) row.focus();
	else focusPane(list);
}

export function goUp() {
	const parent = shown?.module === browser && browser.parent(shown.loaded);

	if (parent) go(parent);
	else leave();
}
