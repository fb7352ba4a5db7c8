// SPDX-License-Identifier: MIT
// The second view, with approvals and jobs. It never opens by itself, and there is no sign of it
// for someone with no remotes.
import { get } from "./api.js";
import * as approvals from "./approvals.js";
import { byId, h, patch } from "./dom.js";
import * as jobs from "./jobs.js";
import { approvals as approvalsPane, focusPane, list, detail } from "./pane.js";
import { isAtRemote, showView } from "./place.js";
import { badge, button } from "./widgets.js";
import { number } from "./words.js";

let inUse = false;
let running = 0;

export const isInUse = () => inUse;

function choose(remote) {
	showView(remote);
	if (remote) approvalsPane.focus();
	else focusPane(list.offsetParent ? list : detail);
}

export const leave = () => choose(false);

function tab(remote, ...label) {
	const chosen = remote === isAtRemote();
	const element = button("view", label, () => choose(remote), !chosen && "a");

	element.setAttribute("aria-pressed", chosen);
	return element;
}

export function redraw() {
	const waiting = approvals.waitingCount();

	inUse ||= isAtRemote() || waiting > 0 || running > 0;
	document.title = waiting ? `(${number(waiting)}) belay` : "belay";
	patch(byId("views"), inUse && [tab(false, "Trash"), tab(true, "Remote",
		waiting > 0 ? badge("urgent", `${number(waiting)} waiting`)
			: running > 0 && badge("plain", `${number(running)} running`))]);
}

// The policy may have gained a remote since the server read it, so this always looks.
export async function refresh(status) {
	const asked = performance.now();
	const reply = await get("remote").catch((error) => ({ error }));

	inUse ||= status.remotes;
	patch(byId("remote-trouble"), reply.error && h("p.problem", reply.error.sentence));
	if (!reply.error) {
		approvals.update(reply.requests, asked);
		jobs.update(reply.jobs, reply.grants);
		running = reply.jobs.filter(jobs.isRunning).length;
	}
	redraw();
}
