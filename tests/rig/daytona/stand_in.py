"""stand_in.py SANDPIPERCTL FOLDER KEY: stands in for Daytona's v0 API and its toolbox proxy. It prints its port.

Each sandbox is a built-in one with toolbox.py in it, and all are removed when standard input ends. judge.py holds its
answers to the official SDK. Routes under /rig are the tests' own.
"""

import base64
import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
import uuid
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

CONTROL, FOLDER, KEY = sys.argv[1:]
SNAPSHOTS = ["default-snapshot", "python-3.12"]
ONLY_IN_DETAIL = {"env", "kvm", "volumes"}
sandboxes = {}
asked = []


class Refusal(Exception):
    """Its arguments are a status and a message."""


def timestamp():
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def control(*arguments):
    environment = os.environ | {"SANDPIPER_HOME": f"{FOLDER}/home"}
    done = subprocess.run([CONTROL, *arguments], env=environment, input=b"", capture_output=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.decode())


class Sandbox:
    def __init__(self, wanted, port):
        self.id = str(uuid.uuid4())
        self.folder = Path(FOLDER, self.id[:8])
        self.address = f"local/{self.folder.name}"
        self.turn = threading.Lock()
        self.facts = {
            "id": self.id,
            "name": self.id,
            "organizationId": "rig",
            "snapshot": SNAPSHOTS[0],
            "user": "daytona",
            "env": {},
            "labels": {},
            "public": False,
            "networkBlockAll": False,
            "kvm": False,
            "target": "us",
            "cpu": 1,
            "gpu": 0,
            "memory": 1,
            "disk": 3,
            "state": "creating",
            "sandboxClass": "container",
            "autoStopInterval": 15,
            "autoArchiveInterval": 10080,
            "autoDeleteInterval": -1,
            "createdAt": timestamp(),
            "updatedAt": timestamp(),
            "lastActivityAt": timestamp(),
            "toolboxProxyUrl": f"http://127.0.0.1:{port}/toolbox",
        } | {name: value for name, value in wanted.items() if value is not None}
        sandboxes[self.id] = self

    def become(self, state):
        self.facts |= {"state": state, "updatedAt": timestamp()}

    def change(self, allowed, passing, work, outcome):
        """As in Daytona, the answer comes before the work is done."""
        if self.facts["state"] not in allowed:
            raise Refusal(400, f"Sandbox is not in a valid state: {self.facts['state']}")
        self.become(passing)

        def carry_out():
            with self.turn:
                try:
                    work()
                    self.become(outcome)
                except RuntimeError as error:
                    self.facts["errorReason"] = str(error)
                    self.become("error")

        answer = dict(self.facts)
        threading.Thread(target=carry_out).start()
        return answer

    def boot(self):
        if self.folder.exists():
            control("start", self.address)
        else:
            (self.folder / "home").mkdir(parents=True)
            control("new", "local", "--name", self.folder.name, "--workspace", self.folder)
            shutil.copy(Path(__file__).with_name("toolbox.py"), self.folder)
        (self.folder / "socket").unlink(missing_ok=True)
        control("exec", self.address, "--", "python3", "-I", "toolbox.py", "/workspace/socket", "home")

    def halt(self):
        if self.folder.exists():
            control("kill", "--yes", self.address)

    def destroy(self):
        if self.folder.exists():
            control("rm", "--yes", self.address)
            shutil.rmtree(self.folder)

    def start(self):
        passing = {"archived": "restoring", "paused": "resuming"}.get(self.facts["state"], "starting")
        work = self.boot if passing != "resuming" else lambda: None
        return self.change({"stopped", "archived", "paused"}, passing, work, "started")

    def recover(self):
        return self.change({"error"}, "starting", self.boot, "started")

    def stop(self):
        if self.facts["autoDeleteInterval"] == 0:
            return self.delete()
        return self.change({"started", "paused"}, "stopping", self.halt, "stopped")

    def pause(self):
        return self.change({"started"}, "pausing", lambda: None, "paused")

    def archive(self):
        return self.change({"stopped"}, "archiving", lambda: time.sleep(0.2), "archived")

    def delete(self):
        return self.change({self.facts["state"]}, "destroying", self.destroy, "destroyed")


def present():
    return [one for one in list(sandboxes.values()) if one.facts["state"] != "destroyed"]


def find(name):
    for one in present():
        if name in (one.id, one.facts["name"]):
            return one
    raise Refusal(404, f"Sandbox with ID or name {name} not found")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def route(self):
        address = urlsplit(self.path)
        self.query = {key: values[0] for key, values in parse_qs(address.query).items()}
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not address.path.startswith("/rig"):
            asked.append(f"{self.command} {self.path}")
        try:
            if self.headers["Authorization"] != f"Bearer {KEY}":
                raise Refusal(401, "Invalid credentials")
            if match := re.fullmatch("/toolbox/([^/]+)(/.*)", self.path):
                return self.pass_to_toolbox(find(match[1]), match[2])
            for pattern, action in ROUTES.items():
                if match := re.fullmatch(pattern, f"{self.command} {address.path}"):
                    return self.answer(action(self, *map(unquote, match.groups())))
            raise Refusal(404, f"Cannot {self.command} {address.path}")
        except Refusal as refusal:
            status, message = refusal.args
            self.answer({"statusCode": status, "message": message, "path": address.path}, status)

    do_GET = do_POST = do_PUT = do_DELETE = route

    def answer(self, value, status=200):
        text = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def pass_to_toolbox(self, sandbox, target):
        if sandbox.facts["state"] != "started":
            raise Refusal(400, "The sandbox is not started")
        sandbox.facts["lastActivityAt"] = timestamp()
        self.close_connection = True
        head = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items() if name != "Authorization")

        def pass_on():
            with contextlib.suppress(OSError, ValueError):
                while data := self.connection.recv(65536):
                    daemon.sendall(data)

        with socket.socket(socket.AF_UNIX) as daemon, contextlib.suppress(OSError):
            daemon.connect(str(sandbox.folder / "socket"))
            daemon.sendall(f"{self.command} {target} HTTP/1.1\r\n{head}\r\n".encode() + self.body)
            if self.headers["Upgrade"]:
                threading.Thread(target=pass_on, daemon=True).start()
            while data := daemon.recv(65536):
                self.wfile.write(data)

    def list_sandboxes(self):
        limit = int(self.query.get("limit", 100))
        if not 1 <= limit <= 200:
            raise Refusal(400, ["limit must not be greater than 200"])
        after = base64.b64decode(self.query.get("cursor", "")).decode()
        rest = sorted((one.facts for one in present() if one.id > after), key=lambda facts: facts["id"])
        items = [{name: facts[name] for name in facts.keys() - ONLY_IN_DETAIL} for facts in rest[:limit]]
        cursor = base64.b64encode(items[-1]["id"].encode() + b"??>").decode() if len(rest) > limit else None
        return {"items": items, "nextCursor": cursor}

    def create(self):
        wanted = json.loads(self.body)
        if any(one.facts["name"] == wanted.get("name") for one in present()):
            raise Refusal(409, f"Sandbox with name {wanted['name']} already exists")
        if (wanted.get("snapshot") or SNAPSHOTS[0]) not in SNAPSHOTS:
            raise Refusal(400, f"Snapshot {wanted['snapshot']} not found")
        sandbox = Sandbox(wanted, self.server.server_port)
        return sandbox.change({"creating"}, "creating", sandbox.boot, "started")

    def replace_labels(self, name):
        find(name).facts["labels"] = json.loads(self.body)["labels"]
        return {"labels": find(name).facts["labels"]}

    def list_snapshots(self):
        facts = {"general": True, "state": "active", "size": 1, "cpu": 1, "gpu": 0, "mem": 1, "disk": 3}
        facts |= {"createdAt": timestamp(), "updatedAt": timestamp()}
        facts |= dict.fromkeys(["entrypoint", "errorReason", "lastUsedAt", "sourceSandboxId"])
        items = [facts | {"id": name, "name": name} for name in SNAPSHOTS]
        return {"items": items, "total": len(items), "page": 1, "totalPages": 1}

    def plant(self):
        """Sandboxes that are only listed, with the facts that a test wants."""
        return [Sandbox(wanted, self.server.server_port).id for wanted in json.loads(self.body)]

    def take_requests(self):
        taken = asked[:]
        del asked[: len(taken)]
        return taken


ROUTES = {
    "GET /api/sandbox": Handler.list_sandboxes,
    "POST /api/sandbox": Handler.create,
    "GET /api/sandbox/([^/]+)": lambda _, name: find(name).facts,
    "DELETE /api/sandbox/([^/]+)": lambda _, name: find(name).delete(),
    "POST /api/sandbox/([^/]+)/(start|stop|pause|archive|recover)": lambda _, name, verb: getattr(find(name), verb)(),
    "PUT /api/sandbox/([^/]+)/labels": Handler.replace_labels,
    "GET /api/snapshots": Handler.list_snapshots,
    "POST /rig/plant": Handler.plant,
    "POST /rig/requests": Handler.take_requests,
}


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, *arguments):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(*arguments)


if __name__ == "__main__":
    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.read()
    for sandbox in list(sandboxes.values()):
        with sandbox.turn:
            sandbox.destroy()
