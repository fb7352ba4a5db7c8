// SPDX-License-Identifier: MIT
// Questions, and the news of what came of them.
import { byId, h, patch } from "./dom.js";
import { focusPane, list } from "./pane.js";
import { button, icon } from "./widgets.js";
import { name } from "./words.js";

const TOAST_MS = 12000;

const dialog = byId("dialog");
let toastTimer;

// What `ask` resolves to if the user has chosen its `other` way.
export const OTHER = Symbol("other");

// Resolves to what `work` gave, or to undefined if the user declined. If `work` fails, the dialog
// stays and says why. Without `work` it only informs, and without `confirm` the work starts at once.
// While it lasts, Cancel calls `stop`, and Escape gives the page back and lets it go on.
export function ask({ title, body, confirm, danger, other, work, stop }) {
	if (dialog.open) return Promise.resolve();
	let resolve;
	const promise = new Promise((settle) => (resolve = settle));
	const opener = document.activeElement;
	const pane = opener.closest(".pane") ?? list;
	const isBusy = () => form.ariaBusy === "true";
	const isShown = () => dialog.open && form.isConnected;
	const close = (result) => {
		if (isShown()) dialog.close();
		resolve(result);
	};
	const cancel = button("plain.cancel", work ? "Cancel" : "Close", () => (isBusy() && stop ? stop() : dialog.close()));
	const accept = confirm && h(`button.primary${danger ? ".danger" : ""}`, confirm);
	const problem = h("p.problem", { role: "alert" });
	const form = h("form", h("h2", { id: "dialog-title" }, title), h("div.body", body), problem,
		h("footer", other && button("quiet.danger.other", other, () => isBusy() || close(OTHER)),
			h("progress", { "aria-label": "Progress" }), cancel, accept));

	async function submit() {
		form.ariaBusy = true;
		if (confirm) cancel.textContent = stop ? "Stop" : "Close";
		try {
			close(await work());
		} catch (error) {
			problem.replaceChildren(name(error.sentence ?? String(error)));
			if (!isShown()) {
				toast("warning", name(problem.textContent));
				resolve();
			}
		}
		form.ariaBusy = false;
		cancel.textContent = "Cancel";
	}

	// The second half of a double click may find this button where the first found another.
	if (accept) accept.onclick = (event) => event.detail < 2;
	form.onsubmit = (event) => {
		event.preventDefault();
		if (!isBusy()) submit();
	};
	dialog.onclose = () => {
		// The event comes late, and may be that of the question before.
		if (dialog.open) return;
		if (!opener.isConnected) focusPane(pane);
		if (!isBusy()) resolve();
	};
	dialog.replaceChildren(form);
	dialog.showModal();
	// A stray Enter must never destroy anything.
	(form.querySelector("input:not([type=checkbox])") ?? (danger || !accept ? cancel : accept)).focus();
	if (work && !confirm) submit();
	return promise;
}

// News must not be lost because another question stands.
export function tell(title, body) {
	if (dialog.open) dialog.addEventListener("close", () => tell(title, body), { once: true });
	else ask({ title, body });
}

export function showProgress({ done, total }) {
	const bar = dialog.querySelector("progress");

	if (bar && total > 0) bar.value = done / total;
}

export function toast(drawing, text, action) {
	const dismiss = () => patch(byId("toast"));

	clearTimeout(toastTimer);
	toastTimer = setTimeout(dismiss, TOAST_MS);
	patch(byId("toast"), h("div", icon(drawing), h("p", text), action, button("quiet", "Dismiss", dismiss)));
}
