"""A model on loopback that does as its prompt says, in OpenAI's two dialects and in Anthropic's.

scripted_model.py [CERTIFICATE KEY]: prints its port, and then a line for each request. It takes only the key in MODEL_KEY.
For a prompt with "RUN<COMMAND>" in it, it has the agent run that command, and then says that it is done. If
"slowly" follows, it never gets round to saying so. Given any other prompt, Codex is told to run the lines of MODEL_PLAN,
one at a time, and to say the last line.
"""

import http.server
import json
import os
import re
import ssl
import sys
import time

DONE = "The task is done."
CALL = "call_scripted"


def command_in(body):
    """The command that is still to be run, or None."""
    text = json.dumps(body.get("input") or body.get("messages"))
    asked = re.findall(r"RUN<(.*?)>(?= |\\n|\")", text)
    return json.loads(f'"{asked[-1]}"') if asked and CALL not in text[text.rfind("RUN<") :] else None


def responses(body):
    command, reply, call = command_in(body), DONE, CALL
    if "MODEL_PLAN" in os.environ and "RUN<" not in json.dumps(body["input"]):
        *commands, reply = os.environ["MODEL_PLAN"].splitlines()
        step = sum(item.get("type") == "function_call_output" for item in body["input"])
        command, call = commands[step] if step < len(commands) else None, f"{CALL}{step}"
        # A real model takes a moment to think.
        time.sleep(2)
    item = {"type": "message", "role": "assistant", "id": "m", "content": [{"type": "output_text", "text": reply}]}
    if command:
        arguments = {"cmd": command}
        if "ASK" in command:
            arguments |= {"sandbox_permissions": "require_escalated", "justification": "May I?"}
        item = {"type": "function_call", "name": "exec_command", "call_id": call, "arguments": json.dumps(arguments)}
    yield {"type": "response.created", "response": {"id": "r"}}
    yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": 3, "output_tokens": 2, "total_tokens": 5}
    yield {"type": "response.completed", "response": {"id": "r", "usage": usage}}


def messages(body):
    command = command_in(body) if body.get("tools") else None
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": DONE}
    if command:
        block = {"type": "tool_use", "id": CALL, "name": "Bash", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m{time.time_ns()}", "type": "message", "role": "assistant", "model": "m", "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if command else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def completion(body):
    arguments = json.dumps({"command": command_in(body) or "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"})
    call = {"id": CALL, "type": "function", "function": {"name": "bash", "arguments": arguments}}
    message = {"role": "assistant", "content": DONE, "tool_calls": [call]}
    return {
        "id": "c",
        "object": "chat.completion",
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


class Model(http.server.BaseHTTPRequestHandler):
    disable_nagle_algorithm = True
    protocol_version = "HTTP/1.1"

    def log_request(self, code="-", size="-"):
        print(self.command, self.path, int(code), flush=True)

    def begin(self, status, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Connection", "close")
        self.end_headers()

    def has_key(self):
        given = self.headers.get("X-Api-Key") or self.headers.get("Authorization", "").removeprefix("Bearer ")
        if given != os.environ["MODEL_KEY"]:
            self.begin(401)
        return given == os.environ["MODEL_KEY"]

    def do_GET(self):
        if not self.has_key():
            return
        if self.path.endswith("/echo"):
            self.begin(200, "text/plain")
            self.wfile.write(f"{self.requestline}\n{self.headers}".encode())
        elif self.path.endswith("/clock"):
            self.begin(200, "text/event-stream")
            for _ in range(200):
                self.wfile.write(f"{time.monotonic_ns()}\n".encode())
                time.sleep(0.005)
        elif self.path.endswith("/hang"):
            self.begin(200, "text/event-stream")
            self.wfile.write(b"first words\n")
            self.rfile.read()
            print("abandoned", flush=True)
        else:
            # This has Codex stream over HTTP instead of a WebSocket.
            self.begin(426 if self.headers.get("Upgrade") else 404)

    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        if not self.has_key():
            return
        route = self.path.partition("?")[0].rpartition("/")[2]
        if route == "completions":
            self.begin(200)
            self.wfile.write(json.dumps(completion(json.loads(sent))).encode())
        elif route in ("responses", "messages"):
            self.begin(200, "text/event-stream")
            if b"> slowly" in sent and not command_in(json.loads(sent)):
                self.rfile.read()
                return
            for event in (responses if route == "responses" else messages)(json.loads(sent)):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
        else:
            self.begin(404)


def main():
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Model)
    if len(sys.argv) == 3:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(sys.argv[1], sys.argv[2])
        server.socket = context.wrap_socket(server.socket, server_side=True)
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
