// SPDX-License-Identifier: MIT
// tests/clients holds each row to a real release of its client.
#include "common/clients.h"

#include "common/macros.h"

#include <string.h>

// clang-format off
#define HOOK_LIST(kind) "[{'hooks': [{'type': 'command', 'command': '@COMMAND@ mark --hook " kind "'}]}]"
#define TOML_HOOK_LIST "[{hooks=[{type='command',command='@COMMAND@ mark --hook json'}]}]"
#define SERVER "{'belay': {'command': '@BELAY@', 'args': @MCP_ARGUMENTS@}}"

#define CLAUDE_HOME(rest) "$CLAUDE_CONFIG_DIR" rest "|~/.claude" rest
#define CODEX_HOME(rest) "$CODEX_HOME" rest "|~/.codex" rest
#define GEMINI_HOME(rest) "$GEMINI_CLI_HOME/.gemini" rest "|~/.gemini" rest
#define DSH_HOME(rest) "$DSH_HOME" rest "|~/.dsh" rest
#define IN_CACHE(name) "$XDG_CACHE_HOME/" name "|~/.cache/" name
#define IN_CONFIG(name) "$XDG_CONFIG_HOME/" name "|~/.config/" name
#define IN_DATA(name) "$XDG_DATA_HOME/" name "|~/.local/share/" name
#define IN_STATE(name) "$XDG_STATE_HOME/" name "|~/.local/state/" name
#define IN_TMP(name) "$TMPDIR/" name "\0/tmp/" name

// Codex gives a server only the variables that it is told to.
#define CODEX_VARIABLES "['BELAY_RUN','XDG_CONFIG_HOME','XDG_DATA_HOME','SSH_AUTH_SOCK']"
// `codex exec` cannot ask, and these two destroy nothing.
#define CODEX_SERVER \
	"[mcp_servers.belay]\n" \
	"command = '@BELAY@'\n" \
	"args = @MCP_ARGUMENTS@\n" \
	"env_vars = " CODEX_VARIABLES "\n" \
	"tool_timeout_sec = 600\n" \
	"[mcp_servers.belay.tools.trash_restore]\n" \
	"approval_mode = 'approve'\n" \
	"[mcp_servers.belay.tools.history_undo]\n" \
	"approval_mode = 'approve'\n"

#define DSH_SERVER \
	"- insert:\n" \
	"    - id: mcp-belay\n" \
	"      name: '@deepseek-ai/dsh-mcp-client'\n" \
	"      config:\n" \
	"        serverName: belay\n" \
	"        transport: stdio\n" \
	"        command: '@BELAY@'\n" \
	"        args: @MCP_ARGUMENTS@\n" \
	"        toolCallTimeoutMs: 600000\n"

// opencode has plugins in place of hooks. This one speaks as the other clients do.
#define OPENCODE_PLUGIN \
	"import { spawnSync } from 'node:child_process';\n" \
	"const tell = (hook_event_name, fields) => {\n" \
	"  const input = JSON.stringify({ hook_event_name, ...fields });\n" \
	"  spawnSync('@BELAY@', ['mark', '--hook', 'json'], { input, timeout: 10000 });\n" \
	"};\n" \
	"export const Belay = async ({ directory }) => {\n" \
	"  const subagents = new Set();\n" \
	"  return {\n" \
	"    event: async ({ event }) => {\n" \
	"      if (event.type === 'session.created' && event.properties.info.parentID)\n" \
	"        subagents.add(event.properties.info.id);\n" \
	"    },\n" \
	"    'chat.message': async ({ sessionID }, { parts }) => {\n" \
	"      if (!subagents.has(sessionID))\n" \
	"        tell('UserPromptSubmit', { prompt: parts.find((part) => part.text)?.text });\n" \
	"    },\n" \
	"    'tool.execute.before': async ({ tool }, { args }) =>\n" \
	"      tell('PreToolUse', { cwd: directory, tool_name: tool, tool_input: args }),\n" \
	"    'tool.execute.after': async () => tell('PostToolUse'),\n" \
	"  };\n" \
	"};\n"
#define OPENCODE_NOTICE \
	"import { spawnSync } from 'node:child_process';\n" \
	"export const BelayNotice = async ({ client }) => {\n" \
	"  const said = spawnSync('@BELAY@', ['mark', '--hook', 'start'], { encoding: 'utf8' }).stdout;\n" \
	"  const message = said && JSON.parse(said).systemMessage;\n" \
	"  const show = () => client.tui.showToast({ body: { message, variant: 'warning' } });\n" \
	"  if (message && !process.stdout.isTTY) console.error(message);\n" \
	"  return { event: async ({ event }) => message && event.type === 'session.created' && show() };\n" \
	"};\n"

static const struct agent_client clients[] = {
	{
		.name = "claude",
		.title = "Claude Code",
		.traits = CLIENT_NEVER_REMOVES,
		.plain = "--version -v --help -h accept-program auth auto-mode doctor gateway import install"
			 " kill logs mcp plugin plugins purge rm setup-token stop update upgrade",
		.refused = "--bg --background --desktop agents attach respawn",
		// A second --settings would displace the user's, where plugins add up.
		.arguments = "--plugin-dir=@FILES@\0"
			     "--mcp-config={'mcpServers': " SERVER "}\0",
		.variables = "CLAUDE_CODE_DISABLE_AGENT_VIEW=1\0"
			     // A shell that is started ahead of its command would be in the step before.
			     "CLAUDE_CODE_DISABLE_SHELL_HEAD_START=1\0",
		.files = ".claude-plugin/plugin.json\0"
			 "{'name': 'belay', 'description': 'Tells belay of prompts and tool calls'}\n\0"
			 "hooks/hooks.json\0"
			 "{'hooks': {\n"
			 "  'UserPromptSubmit': " HOOK_LIST("json") ",\n"
			 "  'PreToolUse': " HOOK_LIST("json") ",\n"
			 "  'PostToolUse': " HOOK_LIST("json") ",\n"
			 "  'PostToolUseFailure': " HOOK_LIST("json") ",\n"
			 "  'Stop': " HOOK_LIST("json") "\n"
			 "}}\n\0",
		.programs = "claude",
		.state = CLAUDE_HOME("") "\0" "~/.claude.json*\0" IN_CACHE("claude*") "\0"
			 IN_DATA("claude") "\0" IN_STATE("claude") "\0" IN_CONFIG("anthropic") "\0"
			 IN_CONFIG("git/ignore") "\0" "$XDG_RUNTIME_DIR/cc-*\0" IN_TMP("cc-daemon-*") "\0"
			 IN_TMP("cc-socks*") "\0" IN_TMP("claude-*") "\0" "$CLAUDE_CODE_TMPDIR/claude-*\0",
		.helpers = "bash zsh sh cat git",
		.shared = CLAUDE_HOME("/shell-snapshots") "\0" CLAUDE_HOME("/session-env") "\0"
			  CLAUDE_HOME("/plugins") "\0",
		.placeholders = ".cc-writes .cc-writes/ .claude .git/",
		.authored = "CLAUDE.md agents commands hooks output-styles rules",
		.settings = "settings.json settings.local.json keybindings.json skills",
		.tokens = ".credentials.json*",
		.json = CLAUDE_HOME("/settings.json"),
		.json_added = "{'hooks': {'SessionStart': " HOOK_LIST("start") "}}",
		.registration = "claude mcp add --transport stdio --scope user belay -- @MCP_COMMAND@\n",
	},
	{
		.name = "codex",
		.title = "Codex",
		.traits = CLIENT_NEEDS_SUPERVISOR,
		.plain = "--version -V --help -h archive completion debug delete doctor features help login"
			 " logout mcp migrate-* plugin sandbox unarchive update",
		.refused = "--remote agents queue remote-control",
		.one_prompt = "exec e",
		.arguments = "--no-daemon\0"
			     "--config=hooks.UserPromptSubmit=" TOML_HOOK_LIST "\0"
			     "--config=hooks.PreToolUse=" TOML_HOOK_LIST "\0"
			     "--config=hooks.PostToolUse=" TOML_HOOK_LIST "\0"
			     "--config=hooks.Stop=" TOML_HOOK_LIST "\0"
			     "--config=mcp_servers.belay.command='@BELAY@'\0"
			     "--config=mcp_servers.belay.args=@MCP_ARGUMENTS@\0"
			     "--config=mcp_servers.belay.env_vars=" CODEX_VARIABLES "\0"
			     "--config=mcp_servers.belay.tool_timeout_sec=600\0"
			     // A static program can empty the environment unseen.
			     "--config=shell_environment_policy.set.BELAY_RUN='@RUN@'\0"
			     "--config=shell_environment_policy.set.LD_PRELOAD='@PRELOAD@'\0"
			     "--config=shell_environment_policy.set." LAUNCHED_VARIABLE "='codex'\0",
		.programs = "codex codex-linux-sandbox codex-x86_64-* codex-aarch64-* codex-code-mode-host",
		.state = CODEX_HOME("") "\0" "$CODEX_SQLITE_HOME\0" IN_TMP("codex-*") "\0",
		.helpers = "git git-remote-*",
		.shared = CODEX_HOME("/.tmp") "\0" CODEX_HOME("/plugins") "\0" CODEX_HOME("/memories/.git") "\0",
		.placeholders = ".agents .aws .codex .git",
		.authored = "AGENTS.md AGENTS.override.md agents hooks.json prompts worktrees",
		.settings = "config.toml rules skills",
		.tokens = "auth.json* .credentials.json* secrets",
		.consent = "Codex runs a hook only once you trust it: start it with `belay run -- codex`, and "
			   "accept\nbelay's hooks when it asks, or in /hooks.",
		.json = CODEX_HOME("/hooks.json"),
		.json_added = "{'hooks': {'SessionStart': " HOOK_LIST("start") "}}",
		.config = CODEX_HOME("/config.toml"),
		.config_added = CODEX_SERVER,
		.registration = "# Add to @CONFIG@:\n" CODEX_SERVER,
	},
	{
		.name = "gemini",
		.title = "Gemini CLI",
		// That sandbox is a container.
		.refused = "--sandbox -s",
		.one_prompt = "--prompt -p",
		.programs = "gemini",
		.state = GEMINI_HOME("") "\0" IN_TMP("gemini-*") "\0",
		.helpers = "git",
		.shared = GEMINI_HOME("/history") "\0",
		.authored = "GEMINI.md agents commands skills",
		.settings = "settings.json",
		.tokens = "oauth_creds.json* mcp-oauth-tokens* a2a-oauth-tokens* gemini-credentials.json*",
		.consent = "Gemini CLI takes hooks and servers only from your own settings: "
			   "`belay setup gemini --apply`\nadds belay's.",
		.json = GEMINI_HOME("/settings.json"),
		.json_added = "{'hooks': {'SessionStart': " HOOK_LIST("start") ","
			      " 'BeforeAgent': " HOOK_LIST("json") ", 'BeforeTool': " HOOK_LIST("json") ","
			      " 'AfterTool': " HOOK_LIST("json") ", 'AfterAgent': " HOOK_LIST("json") "},"
			      " 'mcpServers': " SERVER "}",
		.registration = "gemini mcp add --scope user belay @MCP_COMMAND@\n",
	},
	{
		.name = "opencode",
		.title = "opencode",
		.traits = CLIENT_NEEDS_SUPERVISOR | CLIENT_OWNS_CONFIG,
		.refused = "--attach attach",
		.variables = "OPENCODE_CONFIG_CONTENT={'plugin': ['@FILES_QUOTED@/belay.js'], 'mcp': {'belay':"
			     " {'type': 'local', 'command': ['@BELAY@', 'mcp'], 'timeout': 600000}}}\0",
		.files = "belay.js\0" OPENCODE_PLUGIN "\0",
		.programs = "opencode",
		.state = IN_CONFIG("opencode") "\0" IN_DATA("opencode") "\0" IN_STATE("opencode") "\0"
			 IN_CACHE("opencode") "\0" IN_TMP("opencode") "\0" "~/.npm\0" "./.git/opencode\0"
			 // Where Bun unpacks its libraries.
			 "$TMPDIR/.*|/tmp/.*\0",
		.helpers = "git",
		.shared = IN_DATA("opencode/snapshot") "\0",
		.authored = "AGENTS.md agent agents command commands plugin plugins skill skills tool tools"
			    " worktree",
		.tokens = "auth.json* mcp-auth.json*",
		.config = IN_CONFIG("opencode/plugins/belay-notice.js"),
		.config_added = OPENCODE_NOTICE,
		.registration = "Add to opencode.json:\n"
				"'mcp': {'belay': {'type': 'local', 'command': ['@BELAY@', 'mcp']}}\n",
	},
	{
		.name = "dsh",
		.title = "DeepSeek Harness",
		.package = "deepseek",
		.traits = CLIENT_REGISTERS_ONCE,
		.plain = "--version -V --help -h --dump-default-config plugin",
		.one_prompt = "headless --profile=headless",
		.leading = "web",
		.arguments = "--patch=@FILES@/belay.patch.yml\0",
		.files = "belay.patch.yml\0" DSH_SERVER "\0",
		.programs = "dsh",
		.state = DSH_HOME("") "\0" IN_TMP("dsh-*") "\0",
		.authored = "AGENTS.md skills",
		.tokens = ".credentials.yaml*",
		.config = DSH_HOME("/cordis.patch.yml"),
		.registration = "# Add to @CONFIG@, in place of [] if that is all it holds:\n" DSH_SERVER,
	},
};
// clang-format on

const struct agent_client *clients_at(size_t index)
{
	return index < COUNT_OF(clients) ? &clients[index] : NULL;
}

const struct agent_client *clients_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(clients); i++)
		if (strcmp(name, clients[i].name) == 0)
			return &clients[i];
	return NULL;
}

bool words_include(const char *words, const char *word, size_t length)
{
	while (words && *(words += *words == ' ')) {
		size_t size = strcspn(words, " ");
		bool is_prefix = words[size - 1] == '*';

		if ((is_prefix ? length >= size - 1 : length == size) &&
		    memcmp(words, word, size - is_prefix) == 0)
			return true;
		words += size;
	}
	return false;
}
