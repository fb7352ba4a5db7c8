// SPDX-License-Identifier: MIT
// What the panes do: redraw without losing the reader's place, and be one stop for Tab.
import { byId, patch } from "./dom.js";

export const list = byId("list");
export const detail = byId("detail");
export const approvals = byId("approvals");
export const jobs = byId("jobs");

// What the arrow keys move between.
export const stopsOf = (pane) => [...pane.querySelectorAll(".stop")];

export function focusPane(pane) {
	(pane.querySelector(".stop[tabindex='0'], .contents") ?? pane).focus();
}

export function setTabStop(pane, wanted) {
	const stops = stopsOf(pane);
	const chosen = [wanted, pane.querySelector(".stop[aria-current]"), pane.querySelector(".row"), stops[0]]
		.find((stop) => stops.includes(stop));

	for (const stop of stops) stop.tabIndex = stop === chosen ? 0 : -1;
}

// The row that the reader is looking at, unless the pane is at its top, where news should show.
export function anchorOf(pane) {
	const scroller = pane.querySelector(".scroller");

	if (!scroller?.scrollTop) return undefined;
	const top = scroller.getBoundingClientRect().top;
	return [...scroller.querySelectorAll(".row")].find((row) => row.getBoundingClientRect().top >= top);
}

// For approvals and jobs, where a key acts on the card in focus: no other card ever inherits it.
export function drawCards(pane, ...children) {
	const held = pane.contains(document.activeElement) && document.activeElement.closest(".ticket");

	patch(pane, children);
	if (held && !held.contains(document.activeElement))
		(held.isConnected ? held : pane).focus({ preventScroll: true });
}

export function draw(pane, ...children) {
	const hadFocus = pane.contains(document.activeElement);
	const anchor = anchorOf(pane);
	const before = anchor?.getBoundingClientRect().top;

	patch(pane, children);
	if (anchor?.isConnected)
		anchor.closest(".scroller").scrollTop += anchor.getBoundingClientRect().top - before;
	setTabStop(pane, document.activeElement);
	if (hadFocus && (document.activeElement === pane || !pane.contains(document.activeElement)))
		focusPane(pane);
}
