// SPDX-License-Identifier: MIT
// The official clients: "old" begins with initialize, and "new" speaks 2026-07-28.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";

const eras = {
  async old(capabilities, prompt) {
    const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
    const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
    const { ElicitRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
    const client = new Client({ name: "test", version: "1" }, { capabilities });
    if (prompt) client.setRequestHandler(ElicitRequestSchema, prompt);
    return [client, StdioClientTransport, (call, options) => client.callTool(call, undefined, options)];
  },
  async new(capabilities, prompt) {
    const { Client } = await import("@modelcontextprotocol/client");
    const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
    const versionNegotiation = { mode: { pin: "2026-07-28" } };
    const client = new Client({ name: "test", version: "1" }, { capabilities, versionNegotiation });
    if (prompt) client.setRequestHandler("elicitation/create", prompt);
    return [client, StdioClientTransport, (call, options) => client.callTool(call, options)];
  },
};

// `prompt` answers the server's forms; without it the client has no elicitation.
export async function connect(era, { prompt, args = ["mcp"], env = process.env } = {}) {
  const [client, Transport, callTool] = await eras[era](
    prompt ? { elicitation: { form: {} } } : {},
    prompt && ((request) => prompt(request.params)),
  );
  const errors = [];
  await client.connect(new Transport({ command: "belay", args, env }));
  // Progress can cross a cancellation on its way.
  client.onerror = (error) => /progress notification for an unknown token/.test(error.message) || errors.push(error);
  // Once it has the schemas, the client checks each result against its own.
  const { tools } = await client.listTools();
  const call = (name, args, options) => callTool({ name, arguments: args }, options);
  return {
    tools,
    call,
    async ok(...words) {
      const result = await call(...words);
      assert.ok(!result.isError, result.content[0].text);
      assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
      return result.structuredContent;
    },
    async fails(code, ...words) {
      const { isError, content, structuredContent } = await call(...words);
      assert.ok(isError && content[0].text.startsWith(`${code}: `), `${JSON.stringify(words)}: ${content[0].text}`);
      assert.equal(structuredContent.error.code, code);
      return structuredContent.error.message;
    },
    async close() {
      await client.close();
      assert.deepEqual(errors, []);
    },
  };
}

export const belay = (...words) => execFileSync("belay", words, { encoding: "utf8" });

export async function until(look) {
  for (;;) {
    const found = await look();
    if (found) return found;
    await sleep(30);
  }
}
