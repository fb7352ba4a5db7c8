// SPDX-License-Identifier: MIT
// Requests that wait for the user. No press may land on a request that it was not meant for, so:
// a new one goes to the end and never takes the focus; one that has ended keeps its place and its
// size; and its buttons rest for a moment whenever it appears or may have moved.
import { post } from "./api.js";
import { ask, toast } from "./dialog.js";
import { h } from "./dom.js";
import { approvals as pane, drawCards } from "./pane.js";
import { badge, button, icon, notice } from "./widgets.js";
import { capital, count, lines, moment, name, number, shortPath, timeOfId } from "./words.js";

const REST_MS = 1000;
// Those that have ended go this long after the last, when there is nothing that could slide.
const LINGER_MS = 10000;
const LATE_LINGER_MS = 120000;
const ENDINGS = {
	approve: ["good", "Approved"],
	grant: ["good", "Approved for the run"],
	deny: ["bad", "Denied"],
	gone: ["plain", "Withdrawn, or answered elsewhere"],
};

let tickets = []; // { key, request, resting, timer, sending, ending, ended, late }
let serial = 0;

const waiting = () => tickets.filter((ticket) => !ticket.ending);
export const waitingCount = () => waiting().length;

function rest(ticket) {
	clearTimeout(ticket.timer);
	ticket.resting = true;
	ticket.timer = setTimeout(() => {
		ticket.resting = false;
		redraw();
	}, REST_MS);
}

function restAll() {
	waiting().forEach(rest);
	redraw();
}

function end(ticket, ending) {
	Object.assign(ticket, { ending, ended: performance.now() });
}

// `asked` is when the list was asked for: it may still hold what has been answered since.
export function update(requests, asked) {
	const fresh = new Map(requests.map((request) => [request.digest, request]));
	const known = new Set(tickets.filter((ticket) => !ticket.ending || ticket.ended >= asked)
		.map((ticket) => ticket.request.digest));

	for (const ticket of waiting()) {
		if (fresh.has(ticket.request.digest)) ticket.request = fresh.get(ticket.request.digest);
		else if (!ticket.sending) end(ticket, "gone");
	}
	if (!pane.offsetParent || tickets.every((ticket) => ticket.ended + (ticket.late ? LATE_LINGER_MS : LINGER_MS) < asked))
		tickets = waiting();
	for (const request of requests.filter(({ digest }) => !known.has(digest))) {
		tickets.push({ key: `request ${++serial}`, request });
		rest(tickets.at(-1));
	}
	redraw();
}

async function send(ticket, answer) {
	ticket.sending = true;
	redraw();
	try {
		const { digest } = ticket.request;
		const reply = await (answer === "grant" ? post("approve", { digest, for_run: true }) : post(answer, { digest }));

		ticket.late = answer !== "deny" && !reply.waiting;
		end(ticket, answer);
	} finally {
		ticket.sending = false;
		redraw();
	}
}

const sendNow = (ticket, answer) => send(ticket, answer).catch((error) => toast("warning", error.sentence));

function approve(ticket) {
	const { summary, undo, undoable } = ticket.request;

	if (undoable) return sendNow(ticket, "approve");
	return ask({
		title: "Approve what cannot be undone?",
		body: [h("p", name(capital(summary))), h("p", h("strong", undo))],
		confirm: "Approve",
		danger: true,
		work: () => send(ticket, "approve"),
	});
}

export const scopeList = (scopes) => h("ul.scopes", scopes.map(({ action, directory }) =>
	h("li", action ? capital(action) : "Any change", " in ", h("code", name(directory)))));

function grant(ticket) {
	return ask({
		title: "Approve this, and its like for the rest of the run?",
		body: [h("p", "Until the run ends, it may do this without asking:"), scopeList(ticket.request.scopes),
			h("p", "What cannot be undone still asks. You can revoke the grant at any time.")],
		confirm: "Approve for the run",
		work: () => send(ticket, "grant"),
	});
}

function senderNote({ request, ending, late }) {
	if (late) return h("strong", "Its wait had ended, so nothing ran: the command must be sent again.");
	if (ending) return null;
	return request.waiting ? "The command is waiting for your answer."
		: "The command has stopped waiting. After a yes, it must be sent again.";
}

function answers(ticket) {
	const ready = !ticket.resting && !ticket.sending;

	return [
		button("plain.deny", "Deny", ready && (() => sendNow(ticket, "deny")), "n"),
		ticket.request.grantable && button("plain.grant", "For the run…", ready && (() => grant(ticket)), "g"),
		button(`primary${ticket.request.undoable ? "" : ".danger"}`, "Approve", ready && (() => approve(ticket)), "y"),
	];
}

function card(ticket) {
	const { id, time, run, project, summary, undo, undoable, details = [] } = ticket.request;

	return h(`article.ticket.stop${ticket.ending ? ".ended" : ""}`, { key: ticket.key, tabindex: 0, "aria-label": summary },
		h("h3", name(capital(summary))),
		h("p.asker", "Asked by run ", h("code", run), project && [" in ", h("strong", name(shortPath(project)))],
			` · Started: ${moment(timeOfId(run))}`),
		details.length > 0 && h("pre.details", { tabindex: 0, "aria-label": count(details.length, "detail") }, lines(details.join("\n"))),
		h(`div.verdict.${undoable ? "good" : "bad"}`, icon(undoable ? "undo" : "warning"), h("p", undo)),
		h("p.sender", { role: "status" }, senderNote(ticket)),
		h("footer", h("span.fact", moment(time * 1000), " · ", h("code", id)),
			ticket.ending ? badge(...ticket.late ? ["warm", "Approved for its next try"] : ENDINGS[ticket.ending]) : answers(ticket)));
}

function redraw() {
	drawCards(pane,
		h("header.bar", h("h2", "Approvals"),
			h("span.fact", { role: "status" }, waitingCount() > 0 && `${number(waitingCount())} waiting`)),
		h("div.scroller", tickets.length ? tickets.map(card) : notice("check", "Nothing is waiting",
			"When a command wants to change something on a remote, it asks here first.")));
}

new ResizeObserver(restAll).observe(pane);
document.addEventListener("visibilitychange", restAll);
