"""Not a model: a server that makes the calls that the prompt spells out, over three wire APIs.

It decides from the request alone, and its answer quotes the last tool result.
"""

import json
import re
import time
from http.server import BaseHTTPRequestHandler


def strings(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
    elif isinstance(value, str):
        yield value


def offered(body):
    """Each tool's namespace, if it has one, and its name."""
    for tool in body.get("tools", ()):
        if tool.get("type") == "namespace":
            yield from ((tool["name"], inner["name"]) for inner in tool["tools"])
        else:
            yield None, tool.get("function", tool).get("name", tool.get("type"))


def tool_results(history):
    for item in history:
        if item.get("role") == "tool" or item.get("type", "").endswith("_call_output"):
            yield item
        elif isinstance(item.get("content"), list):
            yield from (block for block in item["content"] if block.get("type") == "tool_result")


def next_step(body, script):
    """Text, or a call as (id, namespace, name, arguments)."""
    results = list(tool_results(body.get("messages") or body["input"]))
    if len(results) >= len(script["calls"]):
        quoted = re.search(
            r"ACME( costs \w+)?|no such symbol|TOOLS [\w,]+", " ".join(strings(results[-1:]))
        )
        return f"The tool said: {quoted[0] if quoted else 'nothing'}"
    wanted = script["calls"][len(results)]
    call_id, arguments = f"call_{len(results)}", json.dumps(wanted.get("arguments"))
    if "code" in wanted:
        return call_id, None, wanted["tool"], wanted["code"]
    if wanted.get("unoffered"):
        return call_id, None, wanted["tool"], arguments
    for namespace, name in offered(body):
        if name.replace("-", "_").endswith(wanted["tool"].replace("-", "_")):
            return call_id, namespace, name, arguments
    return "NO_TOOL_OFFERED"


def anthropic(step):
    if isinstance(step, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    else:
        block = {"type": "tool_use", "id": step[0], "name": step[2], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": step[3]}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{time.time_ns()}", "type": "message", "role": "assistant"}
    reason = "end_turn" if isinstance(step, str) else "tool_use"
    return [
        {
            "type": "message_start",
            "message": message | {"model": "scripted", "content": [], "usage": usage},
        },
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(step):
    if isinstance(step, str):
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "role": "assistant", "content": content}
    elif step[2] == "exec":  # JavaScript that calls tools
        item = {"type": "custom_tool_call", "call_id": step[0], "name": "exec", "input": step[3]}
    else:
        names = "call_id", "namespace", "name", "arguments"
        item = {"type": "function_call", **dict(zip(names, step, strict=True))}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r", "usage": usage}},
    ]


def chat_completions(step):
    if isinstance(step, str):
        delta, reason = {"content": step}, "stop"
    else:
        function = {"name": step[2], "arguments": step[3]}
        call = {"index": 0, "id": step[0], "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return [
        chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
        "[DONE]",
    ]


APIS = {
    "/v1/messages": anthropic,
    "/v1/responses": responses,
    "/v1/chat/completions": chat_completions,
}


def as_event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class ScriptedModel(BaseHTTPRequestHandler):
    log = None  # a file that gets a line for each request

    def do_GET(self):
        self.reply(404, "{}")

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if (api := APIS.get(self.path.partition("?")[0])) is None:
            return self.reply(404, "{}")
        body = json.loads(raw)
        found = re.search(r"SCRIPT (\{.*?\}) END", "\n".join(strings(body)))
        script = json.loads(found[1]) if found else {"calls": []}
        seen = {
            "model": body["model"],
            "tools": ["__".join(filter(None, tool)) for tool in offered(body)],
            "keys": [self.headers[h] for h in ("Authorization", "X-Api-Key") if h in self.headers],
            "saw_settings": b"USER_SETTING" in raw,
        }
        with open(self.log, "a") as log:
            log.write(json.dumps(seen) + "\n")
        time.sleep(script.get("hang", 0))
        if status := script.get("status"):
            error = {"type": "invalid_request_error", "message": "scripted refusal"}
            return self.reply(status, json.dumps({"type": "error", "error": error}))
        stream = "".join(map(as_event, api(next_step(body, script))))
        return self.reply(200, stream, "text/event-stream")

    def reply(self, status, text, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())
