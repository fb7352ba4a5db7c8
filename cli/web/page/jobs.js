// SPDX-License-Identifier: MIT
// Remote transfers and commands: those that run, then the latest that have ended. Below them, the grants.
import { get, post } from "./api.js";
import { scopeList } from "./approvals.js";
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { jobs as pane, drawCards } from "./pane.js";
import { badge, button, notice } from "./widgets.js";
import { capital, count, lines, moment, name, number, size } from "./words.js";

const TONES = { done: "good", failed: "bad", killed: "plain" };

let latest = { jobs: [], grants: [] };
const logs = new Map(); // from the id of a job whose log is open to { text, offset, final } or { error }

export const isRunning = (job) => job.state === "running";

// The list moves as jobs end, so the question names the one that was hit.
function cancel(job) {
	ask({
		title: "Stop this job?",
		body: [h("p", name(capital(job.summary))),
			h("p", job.has_log ? "What the command has done so far stays."
				: "A file that is half sent is removed. Files that are finished stay as they are.")],
		confirm: "Stop the job",
		danger: true,
		work: () => post("cancel", { id: job.id }),
	});
}

function amount({ bytes, total_bytes: allBytes, files, total_files: allFiles }) {
	return [allBytes > 0 && `${size(bytes)} of ${size(allBytes)}`,
		allFiles > 1 && `${number(files)} of ${count(allFiles, "file")}`].filter(Boolean).join(" · ");
}

function progress(job) {
	const [value, max] = job.total_bytes ? [job.bytes, job.total_bytes] : [job.files, job.total_files];

	return h("progress", { value, max: max || 1, "aria-label": "Progress" });
}

function control(job) {
	if (!isRunning(job)) return badge(TONES[job.state], job.state);
	return job.cancelled ? badge("plain", "stopping") : button("plain", "Stop", () => cancel(job), "x");
}

async function readLog(job) {
	const log = await get("log", { id: job.id }).catch((error) => ({ error }));

	if (logs.has(job.id)) logs.set(job.id, { ...log, final: !isRunning(job) });
	redraw();
}

function toggleLog(job) {
	if (logs.delete(job.id)) return redraw();
	logs.set(job.id, {});
	return readLog(job);
}

// The style keeps it scrolled to its end.
function logView(job) {
	const { text, offset, error } = logs.get(job.id);

	if (error) return h("p.problem", name(error.sentence));
	return [h("div.log", { tabindex: 0, role: "log" }, h("pre", text ? lines(text.replaceAll("\r\n", "\n")) : "No output so far.")),
		offset > 0 && h("p.origin", `The first ${size(offset)} are left out. `, h("code", `belay jobs log ${job.id}`), " has more.")];
}

function card(job) {
	const status = job.exit_status !== undefined && `exit status ${job.exit_status}`;

	return h("article.ticket.stop", { key: job.id, tabindex: 0, "aria-label": job.summary },
		h("h3", name(capital(job.summary))),
		isRunning(job) && !job.has_log && progress(job),
		job.state === "failed" && job.error && h("p.problem", name(capital(job.error.message))),
		h("footer",
			h("span.fact", [moment(job.time * 1000), job.state !== "done" && amount(job), status].filter(Boolean).join(" · ")),
			job.has_log && button("quiet", logs.has(job.id) ? "Hide log" : "Log", () => toggleLog(job), "l"),
			control(job)),
		logs.has(job.id) && logView(job));
}

function grantCard({ id, denied, series, summary, scopes, run, project }) {
	const what = () => (denied || series ? h("p", name(capital(summary))) : scopeList(scopes));
	const revoke = () => ask({ title: "Ask about this again?", body: what(), confirm: "Revoke", work: () => post("revoke", { id }) });

	return h("article.ticket.stop.granted", { key: `grant ${id}`, tabindex: 0 },
		h("h3", h("strong", denied ? "Denied" : "Granted"), " until the run ends"), what(),
		h("footer", h("span.fact", name(project || run)), button("plain", "Revoke", revoke)));
}

function redraw() {
	const { jobs, grants } = latest;
	const running = jobs.filter(isRunning);
	const all = [...running, ...jobs.filter((job) => !isRunning(job)).reverse()];

	drawCards(pane,
		h("header.bar", h("h2", "Jobs"), h("span.fact", running.length > 0 && `${number(running.length)} running`)),
		h("div.scroller", all.length ? all.map(card)
			: notice("moved", "No jobs", "Transfers and SSH commands show their progress here, and can be stopped.")),
		grants.length > 0 && h("div.grants", grants.map(grantCard)));
}

export function update(jobs, grants) {
	latest = { jobs, grants };
	for (const job of jobs) if (logs.has(job.id) && !logs.get(job.id).final) readLog(job);
	redraw();
}
