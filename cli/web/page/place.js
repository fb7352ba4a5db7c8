// SPDX-License-Identifier: MIT
// The view, and what the detail pane shows. They are kept in the address, so that Back and reloading work.
// A place is "latest", "run=ID", "turn=ID", "step=ID", "file=KEY", or the ref of something in the trash.

export const LATEST = "latest";

const listeners = [];

export const here = () => location.hash.slice(1);
export const isAtRemote = () => location.search === "?remote";
// The ref "OP.N-HEX" lies in the entry "OP.N" of the operation "OP".
export const entryOf = (ref) => ref.split("-")[0];
export const operationOf = (ref) => ref.split(".")[0];
// Whether only one pane fits at a time. panes.css decides.
export const isNarrow = () => getComputedStyle(document.body).getPropertyValue("--narrow") === "1";

export function onMove(listener) {
	listeners.push(listener);
}

export function markBody() {
	document.body.classList.toggle("open", here() !== "");
	document.body.classList.toggle("remote", isAtRemote());
}

export function announce() {
	markBody();
	listeners.forEach((listener) => listener());
}

// `how` is "replaceState" for a step that Back should pass over.
export function go(ref, how = "pushState") {
	if (ref === here()) return;
	history[how](null, "", ref ? `#${ref}` : `/${location.search}`);
	announce();
}

export function showView(remote) {
	if (remote === isAtRemote()) return;
	history.pushState(null, "", `/${remote ? "?remote" : ""}${location.hash}`);
	announce();
}
