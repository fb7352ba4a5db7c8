// SPDX-License-Identifier: MIT
// What an operation did, and above all whether it can be taken back.
import { remove } from "./actions.js";
import { h } from "./dom.js";
import { undo } from "./plan.js";
import { button, facts, icon, verdictBox } from "./widgets.js";
import { count, headline, moment, name, shortPath, size, stay } from "./words.js";

// [tone, the main thing, the rest]
function verdict({ operation, states }, error) {
	const { undoable, undone_by: undone, not_kept: lost, removed, overwritten } = operation;

	if (error && undoable) return ["bad", "Some of this is out of reach."];
	if (lost)
		return ["bad", `${count(lost, "file")} could not be kept.`, undoable && "The rest can come back."];
	if (!undoable && undone)
		return ["plain", "This has been undone.", h("a", { href: `#${undone}` }, "See the undo")];
	if (!undoable && states.kept)
		return ["plain", "This was on a sandbox's own volume.", "Save a copy to take it out."];
	if (!undoable) return ["plain", "Nothing of this is left in the trash."];
	if (operation.undo) return ["plain", "This was done by belay.", "It can be reversed too."];
	if (states.deleted) return ["plain", "Part of this was deleted for good.", "The rest can come back."];
	if (states.undone) return ["good", "Part of this is back.", "The rest is in the trash."];
	if (removed || overwritten) return ["good", "Nothing is lost.", stay(operation.time)];
	return ["good", "Nothing is lost.", "This can be put back as it was."];
}

// `error` is why its contents could not be read, if they could not.
export function summary(listing, error) {
	const { operation } = listing;

	return h("header.summary",
		h("div.title", h("h2", headline(operation)),
			button("quiet.danger", "Delete for good", () => remove({ operation }), "Delete")),
		facts(moment(operation.time), ["in ", name(shortPath(operation.cwd))], operation.size > 0 && size(operation.size),
			h("a", { href: `#step=${operation.step}` }, "Its step")),
		h("pre.command", name(operation.command)),
		verdictBox(verdict(listing, error),
			operation.undoable && button("primary", [icon("undo"), operation.undo ? "Reverse" : "Undo"],
				() => undo({ op: operation.id }), "u")));
}
