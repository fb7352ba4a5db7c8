// SPDX-License-Identifier: MIT
// Usage: scenarios.mjs NAME old|new...
// The suite has written the policy. Each era works in a folder of its own, here and at `top`.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { belay, connect, until } from "./clients.mjs";

const { HOME, XDG_CONFIG_HOME, XDG_DATA_HOME, URL_OF_TOP = "fds://lab" } = process.env;
const POLICY = `${XDG_CONFIG_HOME}/belay/belay.ini`;
const YES = { action: "accept", content: { approve: true } };
const read = (path) => fs.readFileSync(path, "utf8");
const pending = () => JSON.parse(belay("pending", "--json"));
const lastAudited = () => JSON.parse(read(`${XDG_DATA_HOME}/belay/audit.jsonl`).trim().split("\n").at(-1));
const setRemote = (lines) => fs.writeFileSync(POLICY, read(POLICY).replace(/^\[remote\][^[]*/, `[remote]\n${lines}\n`));

const scenarios = {
  async storage(era, top) {
    const mcp = await connect(era);
    const name = "a b+é.txt";
    fs.writeFileSync("hello", "hello\n");
    assert.deepEqual((await mcp.ok("webfile_list", {})).connections.map((c) => c.url), [`${URL_OF_TOP}/`]);
    await mcp.ok("webfile_mkdir", { url: top });
    assert.equal((await mcp.ok("webfile_upload", { local_path: "hello", url: `${top}/${name}` })).bytes, 6);
    await mcp.fails("EXISTS", "webfile_upload", { local_path: "hello", url: `${top}/${name}`, overwrite: null });
    await mcp.ok("webfile_copy", { source: `${top}/${name}`, destination: `${top}/copy` });
    await mcp.ok("webfile_move", { source: `${top}/copy`, destination: `${top}/moved` });
    assert.deepEqual((await mcp.ok("webfile_list", { url: top })).entries.map((e) => e.name), [name, "moved"]);

    const { op } = await mcp.ok("webfile_delete", { url: `${top}/moved` });
    await mcp.fails("NOT_FOUND", "webfile_stat", { url: `${top}/moved` });
    assert.equal((await mcp.ok("trash_list", { path: `${top}/moved` })).items[0].op, op);
    assert.equal((await mcp.ok("trash_restore", { id: op })).restored, 1);
    assert.equal((await mcp.ok("webfile_stat", { url: `${top}/moved` })).size, 6);

    fs.writeFileSync("mine", "my only copy");
    await mcp.ok("webfile_download", { url: `${top}/moved`, local_path: "mine", overwrite: true });
    assert.equal(read("mine"), "hello\n");
    assert.equal((await mcp.ok("trash_restore", { path: "mine" })).trashed, 1);
    assert.equal(read("mine"), "my only copy");
    await mcp.close();
  },

  async catalogue(era) {
    const mcp = await connect(era);
    const named = (test) => mcp.tools.filter(test).map((tool) => tool.name).sort().join(" ");
    assert.equal(named((tool) => tool.annotations.readOnlyHint),
      "history_diff history_status job_list job_log ssh_list_directory ssh_list_file_roots ssh_list_hosts ssh_read_file trash_list webfile_list webfile_stat");
    assert.equal(named((tool) => tool.annotations.destructiveHint),
      "history_undo ssh_download ssh_exec ssh_upload ssh_write_file trash_restore webfile_copy webfile_delete webfile_download webfile_move webfile_upload");
    assert.equal(named(({ annotations }) => !annotations.readOnlyHint && !annotations.destructiveHint),
      "job_cancel ssh_stage_artifact webfile_mkdir");
    for (const { name, title, description, inputSchema, outputSchema } of mcp.tools) {
      assert.ok(title && description.length > 60 && Object.keys(outputSchema.properties).length > 1, name);
      assert.ok(Object.values(inputSchema.properties).every((p) => p.description && p.type), name);
    }
    for (const name of ["remote_undo", "credentials_check", "approve"])
      await assert.rejects(mcp.call(name, {}), { code: -32602 });
    for (const wrong of [{ url: 7 }, { URL: "x" }, { all: true }, { max_entries: 2 ** 32 }, { max_entries: 1.5 }])
      await mcp.fails("USAGE", "webfile_list", wrong);
    await mcp.fails("NOT_FOUND", "job_cancel", { id: "../belay" });
    await mcp.close();
  },

  async prompts(era, top) {
    let answer, asked = [];
    const mcp = await connect(era, { prompt: (form) => (asked.push(form.message), answer()) });
    const upload = (name) => ["webfile_upload", { local_path: "hello", url: `${top}/${name}` }];
    fs.writeFileSync("hello", "hello\n");
    setRemote("approval_wait = 0");

    answer = () => YES;
    await mcp.ok(...upload("yes"));
    assert.ok(asked.length === 1 && asked[0].includes(`${top}/yes`), asked);
    assert.match(lastAudited().approver, /MCP client/);
    for (const no of [{ action: "decline" }, { action: "accept", content: { approve: false } }]) {
      answer = () => no;
      await mcp.fails("DENIED", ...upload(no.action));
    }
    // A no holds, with no second prompt.
    asked = [];
    await mcp.fails("DENIED", ...upload("decline"));
    assert.deepEqual(asked, []);
    // The user's no at a terminal stands.
    answer = () => (belay("deny", pending()[0].id), YES);
    await mcp.fails("DENIED", ...upload("overruled"));
    // A yes is for the bytes that were there when the user was asked.
    answer = () => (fs.writeFileSync("hello", "other\n"), (answer = () => ({ action: "decline" })), YES);
    await mcp.fails("DENIED", ...upload("no"));
    await mcp.fails("NOT_FOUND", "webfile_stat", { url: `${top}/no` });
    assert.deepEqual(pending(), []);

    answer = () => ({ action: "cancel" });
    assert.ok((await mcp.fails("PENDING", ...upload("later"))).includes(pending()[0].id));
    belay("approve", pending()[0].id);
    asked = [];
    await mcp.ok(...upload("later"));
    setRemote("approval_wait = 0\nelicitation = never");
    await mcp.fails("PENDING", ...upload("never"));
    belay("deny", pending()[0].id);
    assert.deepEqual(asked, []);
    await mcp.close();
  },

  // The suite runs these two inside a run, as an agent that poses as a client.
  async "poses in vain"(era, top) {
    let asked = 0;
    const mcp = await connect(era, { prompt: () => (asked++, YES) });
    await mcp.fails("PENDING", "webfile_mkdir", { url: top });
    assert.equal(asked, 0);
    await mcp.close();
  },

  async "is believed"(era, top) {
    const mcp = await connect(era, { prompt: () => YES });
    await mcp.ok("webfile_mkdir", { url: top });
    assert.equal((await mcp.ok("webfile_stat", { url: top })).type, "directory");
    fs.writeFileSync("notes", "notes");
    await mcp.ok("webfile_upload", { local_path: "notes", url: `${top}/notes` });
    fs.writeFileSync("draft", "draft");
    await mcp.ok("webfile_download", { url: `${top}/notes`, local_path: "draft", overwrite: true });
    await mcp.ok("trash_restore", { path: "draft" });
    assert.equal(read("draft"), "draft");
    await mcp.close();
  },

  async waiting(era, top) {
    const mcp = await connect(era);
    const stop = new AbortController();
    let words;
    const approved = mcp.ok("webfile_mkdir", { url: top }, { onprogress: (p) => (words ??= p.message) });
    await until(() => words);
    const dropped = mcp.call("webfile_mkdir", { url: `${top}-dropped` }, { signal: stop.signal });
    await until(() => pending().length === 2);
    await mcp.ok("job_list", {});
    stop.abort();
    await assert.rejects(dropped);
    await until(() => pending().length === 1);
    belay("approve", words.split(" ").at(-1));
    await approved;
    await mcp.fails("NOT_FOUND", "webfile_stat", { url: `${top}-dropped` });
    await mcp.close();
  },

  // Downloads of `big` freeze halfway, and uploads of `held` wait for the file `go`.
  async jobs(era, top) {
    const mcp = await connect(era);
    const download = (path) => ["webfile_download", { url: `${URL_OF_TOP}/big`, local_path: path, overwrite: true }];
    const progress = [];
    fs.writeFileSync("big", "old");
    const long = Promise.all([
      mcp.ok(...download("big"), { onprogress: (p) => progress.push(p) }),
      mcp.ok("webfile_upload", { local_path: "big", url: `${top}/held` }),
      mcp.ok("webfile_upload", { local_path: "big", url: `${top}/orphan/held` }),
    ]);
    const stop = new AbortController();
    await assert.rejects(mcp.call(...download("dropped"), { signal: stop.signal, onprogress: () => stop.abort() }));

    const [frozen, held, orphan] = await long;
    assert.deepEqual([frozen.state, held.state], ["running", "running"]);
    assert.ok(progress.at(-1).progress > 0 && progress.every((p, i) => i === 0 || p.progress > progress[i - 1].progress));
    assert.equal((await mcp.ok("job_list", {})).jobs.find((job) => job.summary.includes("dropped")).state, "killed");
    assert.equal((await mcp.ok("job_cancel", { id: frozen.job })).jobs[0].state, "killed");
    assert.deepEqual([read("big"), fs.readdirSync(".")], ["old", ["big"]]);
    fs.writeFileSync(`${HOME}/go`, "");
    assert.equal((await mcp.ok("job_list", { id: held.job, wait: 30 })).jobs[0].state, "done");
    await mcp.close();
    fs.writeFileSync(`${HOME}/go-orphan`, "");
    assert.match(belay("jobs", "wait", orphan.job), /done/);
  },

  async ssh(era) {
    const asked = [];
    const mcp = await connect(era, { prompt: (form) => (asked.push(form.message), YES) });
    const file = { host: "lab", root: "work", path: `${era}.txt` };
    assert.ok(!JSON.stringify(await mcp.ok("ssh_list_hosts", {})).includes("127.0.0.1"));
    assert.match(JSON.stringify(await mcp.ok("ssh_list_file_roots", {})), /work/);
    assert.equal((await mcp.ok("ssh_exec", { host: "lab", command: "cat", stdin: "a\nb" })).stdout, "a\nb");
    // Its input is not the protocol's.
    assert.equal((await mcp.ok("ssh_exec", { host: "lab", command: "cat" })).stdout, "");
    assert.equal((await mcp.ok("ssh_exec", { host: "lab", command: "echo approved" })).stdout, "approved\n");
    assert.match(asked.pop(), /echo approved/);
    await mcp.fails("DENIED", "ssh_exec", { host: "lab", command: "id" });
    await mcp.fails("USAGE", "ssh_exec", { host: "lab", command: "cat", stream: true });

    const stop = new AbortController();
    const sleeps = () => spawnSync("pgrep", ["-fx", "sleep 987"]).status === 0;
    const sleeper = mcp.call("ssh_exec", { host: "lab", command: "sleep 987" }, { signal: stop.signal });
    await until(sleeps);
    stop.abort();
    await assert.rejects(sleeper);
    await until(() => !sleeps());

    const { job } = await mcp.ok("ssh_exec", { host: "lab", command: "echo begun && sleep 987", background: true });
    assert.match(asked.pop(), /in the background for up to 24h/);
    const log = await mcp.ok("job_log", { id: job, wait: 30 });
    assert.deepEqual([log.content, log.state], ["begun\n", "running"]);
    await until(sleeps);
    await mcp.ok("job_cancel", { id: job });
    await until(() => !sleeps());

    const tree = { host: "lab", root: "work", path: `${era}-tree`, recursive: true };
    fs.mkdirSync("up/cache", { recursive: true });
    for (const name of ["up/main.py", "up/cache/main.pyc"]) fs.writeFileSync(name, name);
    await mcp.ok("ssh_upload", { ...tree, local_path: "up", exclude: ["cache"] });
    await mcp.ok("ssh_download", { ...tree, local_path: "down" });
    assert.deepEqual(fs.readdirSync("down"), ["main.py"]);

    await mcp.ok("ssh_write_file", { ...file, content: "first" });
    const { content, sha256 } = await mcp.ok("ssh_read_file", file);
    assert.equal(content, "first");
    const { op } = await mcp.ok("ssh_write_file", { ...file, content: "second", expected_sha256: sha256 });
    await mcp.ok("trash_restore", { id: op });
    assert.equal((await mcp.ok("ssh_read_file", file)).content, "first");
    assert.ok((await mcp.ok("ssh_list_directory", { host: "lab", root: "work" })).entries.some((e) => e.name === file.path));
    await mcp.fails("TOO_LARGE", "ssh_read_file", { ...file, path: "large", max_bytes: 4 << 20 });
    await mcp.fails("DENIED", "ssh_stage_artifact", { ...file, url: "https://127.0.0.1:1/x", sha256 });
    await mcp.close();
  },
};

const [name, ...eras] = process.argv.slice(2);
for (const era of eras) {
  fs.mkdirSync(`${HOME}/project/${era}`, { recursive: true });
  process.chdir(`${HOME}/project/${era}`);
  await scenarios[name](era, `${URL_OF_TOP}/${era}`);
}
