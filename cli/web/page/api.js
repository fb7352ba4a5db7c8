// SPDX-License-Identifier: MIT
// Calls the server. belay-web(1) describes the API.
import { capital } from "./words.js";

// The token leaves the address bar, and stays with this tab so that it can be reloaded.
export function takeToken() {
	const token = /^#token=([0-9a-f]+)/.exec(location.hash)?.[1];

	if (!token) return false;
	sessionStorage.setItem("token", token);
	history.replaceState(null, "", "/");
	return true;
}

class Failure extends Error {
	constructor({ code, message }) {
		super(message);
		this.code = code;
		this.sentence = `${capital(message)}.`;
	}
}

async function call(address, options) {
	const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
	let reply;

	try {
		reply = await (await fetch(`/api/${address}`, { ...options, headers })).json();
	} catch {
		throw new Failure({ code: "OFFLINE", message: "belay web does not answer" });
	}
	if (reply.error) throw new Failure(reply.error);
	return reply;
}

function strings(values) {
	return Object.entries(values)
		.filter(([, value]) => value !== undefined && value !== null)
		.map(([key, value]) => [key, String(value)]);
}

export const get = (route, values = {}) => call(`${route}?${new URLSearchParams(strings(values))}`);

export function post(route, values) {
	return call(route, { method: "POST", body: JSON.stringify(Object.fromEntries(strings(values))) });
}

// The `work` and the `stop` of a dialog, for a call that may wait for a remote. `call` gets the task's name.
export function stoppable(call) {
	const task = crypto.randomUUID();

	return { work: () => call(task), stop: () => post("stop", { task }).catch(() => null) };
}

// Tells whether a reply is still wanted: each call of the result outdates the checks before it.
export function turns() {
	let latest = 0;

	return () => {
		const mine = ++latest;

		return () => mine === latest;
	};
}
