"""toolbox.py SOCKET FOLDER: stands in for the daemon in a Daytona sandbox, and runs inside a built-in one.

It needs only the standard library, because the sandbox has no other.
"""

import base64
import contextlib
import email
import email.policy
import fcntl
import hashlib
import json
import os
import pty
import re
import shutil
import signal
import socketserver
import struct
import subprocess
import sys
import termios
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

EXIT_PROTOCOL = "X-Daytona-Pty-Exit-Control"
TEXT, BINARY, CLOSE, PING, PONG = 1, 2, 8, 9, 10
terminals = {}


class Refusal(Exception):
    """Its arguments are a status, a code and a message."""


class Terminal:
    def __init__(self, wanted):
        self.facts = {"cwd": os.getcwd(), "envs": {}, "cols": 80, "rows": 24, "lazyStart": False} | wanted
        self.facts |= {"active": True, "createdAt": "2026-01-01T00:00:00Z"}
        self.master, self.slave = pty.openpty()
        self.process = None
        self.resize(self.facts)

    def resize(self, size):
        if max(size["cols"], size["rows"]) > 1000:
            raise Refusal(400, "BAD_REQUEST", "the size must be at most 1000")
        self.facts |= {"cols": size["cols"], "rows": size["rows"]}
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", size["rows"], size["cols"], 0, 0))

    def start(self):
        self.process = subprocess.Popen(
            ["setsid", "--ctty", "bash", "--norc", "-i"],
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            cwd=self.facts["cwd"],
            env=os.environ | self.facts["envs"],
        )
        os.close(self.slave)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def route(self):
        address = urlsplit(self.path)
        self.query = {key: values[0] for key, values in parse_qs(address.query, errors="surrogateescape").items()}
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            for pattern, action in ROUTES.items():
                if match := re.fullmatch(pattern, f"{self.command} {address.path}"):
                    return action(self, *match.groups())
            raise Refusal(404, "NOT_FOUND", "no such route")
        except Refusal as refusal:
            status, code, message = refusal.args
            facts = {"statusCode": status, "code": code, "message": message, "path": address.path, "timestamp": ""}
            self.answer(facts, status)
        except ConnectionError:
            pass

    do_GET = do_POST = do_DELETE = route

    def begin(self, status, content_type, length):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(length))
        self.send_header("Connection", "close")
        self.end_headers()

    def answer(self, value, status=200):
        text = json.dumps(value).encode()
        self.begin(status, "application/json", len(text))
        self.wfile.write(text)

    def work_dir(self):
        self.answer({"dir": os.getcwd()})

    def execute(self):
        wanted = json.loads(self.body)
        with subprocess.Popen(
            ["bash", "-c", wanted["command"]],
            cwd=wanted.get("cwd"),
            env=os.environ | (wanted.get("envs") or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            try:
                output, _ = process.communicate(timeout=wanted.get("timeout") or 10)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise Refusal(408, "PROCESS_EXECUTION_TIMEOUT", "command execution timeout") from None
        self.answer({"exitCode": max(process.returncode, -1), "result": output.decode(errors="replace")})

    def download(self):
        file = Path(self.query["path"])
        if not file.is_file():
            raise Refusal(404, "FILE_NOT_FOUND", "file not found")
        self.begin(200, "application/octet-stream", file.stat().st_size)
        with file.open("rb") as source:
            shutil.copyfileobj(source, self.wfile)

    def upload(self):
        content = self.body
        if self.headers.get_content_type() == "multipart/form-data":
            head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
            form = email.message_from_bytes(head + content, policy=email.policy.HTTP)
            content = next(form.iter_parts()).get_payload(decode=True)
        file = Path(self.query["path"])
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        except OSError as error:
            raise Refusal(400, "BAD_REQUEST", error.strerror) from None
        self.answer({"name": file.name, "path": str(file), "type": "file"})

    def terminal(self, name):
        if name not in terminals:
            raise Refusal(404, "PROCESS_NOT_FOUND", "PTY session not found")
        return terminals[name]

    def create_terminal(self):
        wanted = json.loads(self.body)
        terminals[wanted["id"]] = Terminal(wanted)
        self.answer({"sessionId": wanted["id"]}, 201)

    def resize_terminal(self, name):
        self.terminal(name).resize(json.loads(self.body))
        self.answer(terminals[name].facts)

    def delete_terminal(self, name):
        if process := self.terminal(name).process:
            process.kill()
        self.answer({"message": "PTY session deleted"})

    def connect_terminal(self, name):
        terminal = self.terminal(name)
        tells_exit = EXIT_PROTOCOL in self.headers.get("Sec-WebSocket-Protocol", "")
        proof = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").encode())
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(proof.digest()).decode())
        if tells_exit:
            self.send_header("Sec-WebSocket-Protocol", EXIT_PROTOCOL)
        self.end_headers()
        self.close_connection = True

        terminal.start()
        self.send_frame(TEXT, json.dumps({"type": "control", "status": "connected"}).encode())
        threading.Thread(target=self.pass_keys, args=[terminal], daemon=True).start()
        with contextlib.suppress(OSError):
            while output := os.read(terminal.master, 32768):
                self.send_frame(BINARY, output)
        code = terminal.process.wait()
        ending = {"exitCode": code if code >= 0 else 128 - code}
        del terminals[name]
        if tells_exit:
            self.send_frame(TEXT, json.dumps({"type": "control", "status": "exited"} | ending).encode())
        self.send_frame(CLOSE, struct.pack("!H", 1000) + json.dumps(ending).encode())

    def send_frame(self, opcode, payload):
        size = bytes([len(payload)]) if len(payload) < 126 else struct.pack("!BH", 126, len(payload))
        self.wfile.write(bytes([0x80 | opcode]) + size + payload)

    def pass_keys(self, terminal):
        with contextlib.suppress(OSError, ValueError):
            while True:
                first, size = self.rfile.read(2)
                size &= 0x7F
                if size >= 126:
                    size = int.from_bytes(self.rfile.read(2 if size == 126 else 8), "big")
                mask = self.rfile.read(4)
                payload = bytes(byte ^ mask[place % 4] for place, byte in enumerate(self.rfile.read(size)))
                if first & 0xF == PING:
                    self.send_frame(PONG, payload)
                while first & 0xF < CLOSE and payload:
                    payload = payload[os.write(terminal.master, payload) :]

    def finish(self):
        # Closing the reader would wait for pass_keys.
        with contextlib.suppress(OSError):
            self.connection.shutdown(2)
        super().finish()


ROUTES = {
    "GET /work-dir": Handler.work_dir,
    "POST /process/execute": Handler.execute,
    "GET /files/download": Handler.download,
    "POST /files/upload-v2": Handler.upload,
    "POST /process/pty": Handler.create_terminal,
    "GET /process/pty/([^/]+)/connect": Handler.connect_terminal,
    "POST /process/pty/([^/]+)/resize": Handler.resize_terminal,
    "DELETE /process/pty/([^/]+)": Handler.delete_terminal,
}


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 64


if __name__ == "__main__":
    # A shell starts a job in the background with these ignored, and its children would inherit that.
    for number in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)
    os.chdir(sys.argv[2])
    server = Server(sys.argv[1], Handler)
    if os.fork() == 0:
        os.setsid()
        for stream in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        server.serve_forever()
