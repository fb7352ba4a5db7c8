# SPDX-License-Identifier: MIT
"""A language model for real agents' clients, on loopback: it makes the tool calls that a test wrote.

Usage: model.py DIRECTORY

Writes its port to DIRECTORY/port. DIRECTORY/plans has a line "> PROMPT" for each prompt, and below
it a line for each call, with " | " between the fields:

    shell | COMMAND
    edit | FILE | OLD LINE | NEW LINE
    create | FILE | LINE
    mcp | TOOL | ARGUMENTS AS JSON

The result of each call is appended to DIRECTORY/results, and DIRECTORY/finished/PROMPT is made
after the last. It speaks the streaming APIs of Anthropic, OpenAI (responses and chat) and Gemini.
"""
import http.server
import itertools
import json
import os
import pathlib
import sys

DIRECTORY = pathlib.Path(sys.argv[1])
PROJECT = os.getcwd()
SERIALS = itertools.count(1)


def read_plans():
    plans = {}
    for line in (DIRECTORY / "plans").read_text().splitlines():
        if line.startswith("> "):
            calls = plans[line[2:]] = []
        else:
            calls.append(line.split(" | "))
    return plans


def objects_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, (dict, list)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from objects_in(inner)


def is_result(part):
    return (part.get("role") == "tool" or "functionResponse" in part
            or part.get("type") in ("tool_result", "function_call_output", "custom_tool_call_output"))


def patch(body):
    return "apply_patch", f"*** Begin Patch\n*** {body}\n*** End Patch\n"


def codex_calls(kind, first, *rest):
    if kind == "shell":
        return [("exec_command", {"cmd": first, "yield_time_ms": 30000})]
    if kind == "edit":
        return [patch(f"Update File: {first}\n@@\n-{rest[0]}\n+{rest[1]}")]
    return [patch(f"Add File: {first}\n+{rest[0]}")]


def native_calls(tools, schemas, kind, first, *rest):
    """The calls of this client's own tools that stand for one line of a plan."""
    if kind == "mcp":
        listed = [name for name in tools if name.endswith("_" + first) and "belay" in name]
        unlisted = ("mcp__belay/" if "exec_command" in tools else "mcp__belay__") + first
        return [(listed[0] if listed else unlisted, json.loads(rest[0]))]
    if "exec_command" in tools:
        return codex_calls(kind, first, *rest)
    shell, read, write, edit = next(names for names in (
        ["Bash", "Read", "Write", "Edit"], ["bash", "read", "write", "edit"],
        ["run_shell_command", "read_file", "write_file", "replace"]) if names[0] in tools)
    if kind == "shell":
        return [(shell, {"command": first, "description": "As planned"})]
    path, old, new = ("filePath", "oldString", "newString") if "oldString" in schemas else (
        "file_path", "old_string", "new_string")
    file = {path: os.path.join(PROJECT, first)}
    if kind == "create":
        return [(write, {**file, "content": rest[0] + "\n"})]
    reason = {"instruction": "As planned"} if edit == "replace" else {}
    return [(read, file), (edit, {**file, old: rest[0], new: rest[1], **reason})]


def next_call(request):
    """The call that follows those which the last known prompt has had, or None."""
    offered = [request.get("tools"), [part.get("tools") for part in objects_in(request.get("input"))]]
    tools = {part["name"] for part in objects_in(offered) if isinstance(part.get("name"), str)}
    plans, prompt, results = read_plans(), None, []
    for part in objects_in([request.get(key) for key in ("messages", "input", "contents")]):
        text = part.get("text", part.get("content"))
        if is_result(part):
            results.append(part)
        elif isinstance(text, str) and text.strip().strip('"') in plans:
            prompt, results = text.strip().strip('"'), []
    if not prompt or not tools & {"Bash", "bash", "exec_command", "run_shell_command"}:
        return None
    if results:
        with open(DIRECTORY / "results", "a") as out:
            print(json.dumps(results[-1]), file=out)
    calls = [call for line in plans[prompt] for call in native_calls(tools, json.dumps(offered), *line)]
    if len(results) < len(calls):
        return calls[len(results)]
    (DIRECTORY / "finished" / prompt).touch()
    return None


def anthropic(call, serial):
    usage = {"input_tokens": 1, "output_tokens": 1}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{serial}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "All done."}
    yield {"type": "message_start", "message": {"id": f"msg_{serial}", "type": "message", "model": "test",
                                                "role": "assistant", "content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def responses(call, serial):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "All done."}]}
    if call:
        namespace, _, name = call[0].rpartition("/")
        item = {"call_id": f"call_{serial}", "name": name, "namespace": namespace or None}
        if isinstance(call[1], str):
            item.update(type="custom_tool_call", input=call[1])
        else:
            item.update(type="function_call", arguments=json.dumps(call[1]))
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"response_{serial}"}}


def chat(call, serial):
    delta = {"role": "assistant", "content": "All done."}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        delta = {"tool_calls": [{"index": 0, "id": f"call_{serial}", "type": "function", "function": function}]}
    yield {"choices": [{"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}]}
    yield "[DONE]"


def gemini(call, serial):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "All done."}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


APIS = {"/messages": anthropic, "/responses": responses, "/completions": chat, ":streamGenerateContent": gemini}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        apis = [api for ending, api in APIS.items() if self.path.partition("?")[0].endswith(ending)]
        if not apis:
            return self.send_error(404)
        events = list(apis[0](next_call(request), next(SERIALS)))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())

    def do_GET(self):
        self.send_error(404)


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
(DIRECTORY / "port").write_text(str(server.server_port))
server.serve_forever()
