"""simulated_fleet.py HOSTS SESSIONS RATE: busy hosts on loopback. Every fifth is a sandboxd, the rest Docker Engines.

It reads one line first: a real container's description and statistics, on which its own are modelled. It answers with
its ports. From the next line on it sends RATE events a second in all, and to every line it answers how many commands
have begun on engines and how many on services.
"""

import asyncio
import json
import random
import sys
import time
from collections import Counter
from datetime import UTC, datetime

COMMANDS = ["pytest -q tests/test_{}.py", "git diff --stat HEAD~{}", "cat src/module_{}.py", "make -j{} check"]
chance = random.Random(1)
commands_begun = Counter()


def next_command(kind):
    """Each bears its number among those of its kind of host."""
    commands_begun[kind] += 1
    return chance.choice(COMMANDS).format(commands_begun[kind])


class Engine:
    events_per_command = 2

    def __init__(self, number, count, models):
        self.models = models
        self.streams = []
        self.commands = {}
        self.containers = {
            chance.randbytes(32).hex(): {"name": f"agent-{number}-{place}", "status": "running", "since": stamp()}
            for place in range(count)
        }
        self.ids = list(self.containers)

    def describe(self, container_id):
        container = self.containers[container_id]
        model = self.models["container"]
        state = {"Status": container["status"], "StartedAt": container["since"], "FinishedAt": container["since"]}
        return model | {"Id": container_id, "Name": "/" + container["name"], "State": model["State"] | state}

    def measure(self):
        cpu = {"cpu_usage": {"total_usage": time.monotonic_ns() // 10 + chance.randrange(10**8)}}
        return self.models["stats"] | {"cpu_stats": cpu, "memory_stats": {"usage": chance.randrange(2**24, 2**28)}}

    def answer(self, path, _query):
        match path.strip("/").split("/"):
            case ["version"]:
                return {"Version": "24.0.0", "ApiVersion": "1.43"}
            case [_, "containers", "json"]:
                return [{"Id": container_id} for container_id in self.ids]
            case [_, "containers", container_id, "json"]:
                return self.describe(container_id)
            case [_, "containers", _, "stats"]:
                return self.measure()
            case [_, "exec", exec_id, "json"]:
                program, *arguments = self.commands.get(exec_id, "true").split()
                return {"Running": True, "ProcessConfig": {"entrypoint": program, "arguments": arguments}}
        return {}

    def tell(self, container_id, action, **attributes):
        actor = {"ID": container_id, "Attributes": {"name": self.containers[container_id]["name"], **attributes}}
        event = {"Type": "container", "Action": action, "Actor": actor, "timeNano": time.time_ns()}
        for stream in self.streams:
            stream.write(json.dumps(event).encode() + b"\n")

    def change_state(self):
        container_id = chance.choice(self.ids)
        container = self.containers[container_id]
        was_running = container["status"] == "running"
        container |= {"status": "exited" if was_running else "running", "since": stamp()}
        self.tell(container_id, "die" if was_running else "start", exitCode="0")

    def run_command(self):
        container_id = chance.choice(self.ids)
        exec_id = chance.randbytes(32).hex()
        self.commands[exec_id] = next_command(type(self))
        self.tell(container_id, "exec_start: " + self.commands[exec_id], execID=exec_id)
        asyncio.get_running_loop().call_later(chance.uniform(0.2, 2), self.end_command, container_id, exec_id)

    def end_command(self, container_id, exec_id):
        del self.commands[exec_id]
        self.tell(container_id, "exec_die", execID=exec_id, exitCode="0")


class Service:
    """It is polled, and has one event for a command: its end."""

    events_per_command = 1

    def __init__(self, number, count):
        self.streams = []
        self.began = time.time()
        self.sessions = {
            f"agent-{number}-{place}": {"state": "running", "last_activity": self.began} for place in range(count)
        }
        self.events = {session_id: [] for session_id in self.sessions}
        self.ids = list(self.sessions)

    def describe(self, session_id):
        session = self.sessions[session_id]
        return session | {
            "session_id": session_id,
            "runtime": "python",
            "alive": session["state"] == "running",
            "created_at": self.began,
            "idle_seconds": time.time() - session["last_activity"],
            "usage": {"memory_bytes": 2**26, "cpu_percent": 1.0, "pids": 3},
        }

    def answer(self, path, query):
        match path.strip("/").split("/"):
            case ["policy"]:
                return {"runtimes": [{"alias": "python"}], "idle_timeout": 3600}
            case ["sessions"]:
                return {"sessions": [self.describe(session_id) for session_id in self.ids]}
            case ["sessions", session_id]:
                return self.describe(session_id)
            case ["sessions", session_id, "events"]:
                return {"events": self.events[session_id][int(query.removeprefix("after=")) :]}
        return {"endpoints": ["/sessions", "/sessions/{session_id}/run", "/sessions/{session_id}/events"]}

    def change_state(self):
        session = self.sessions[chance.choice(self.ids)]
        session["state"] = "hibernated" if session["state"] == "running" else "running"

    def run_command(self):
        session_id = chance.choice(self.ids)
        events = self.events[session_id]
        command = next_command(type(self))
        ended = {"at": time.time(), "op": "run", "target": command, "ok": True, "detail": "exit 0", "duration_ms": 200}
        events.append(ended | {"seq": len(events) + 1})
        self.sessions[session_id] = {"state": "running", "last_activity": ended["at"]}


class Connection(asyncio.Protocol):
    def __init__(self, host):
        self.host = host

    def connection_made(self, transport):
        self.transport = transport

    def connection_lost(self, _):
        if self.transport in self.host.streams:
            self.host.streams.remove(self.transport)

    def data_received(self, request):
        path, _, query = request.split(b" ", 2)[1].decode().partition("?")
        if query.startswith("filters=") and path.endswith("/events") and "until=" not in query:
            self.transport.write(b"HTTP/1.1 200 OK\r\n\r\n")
            self.host.streams.append(self.transport)
            return
        body = json.dumps(self.host.answer(path, query)).encode()
        self.transport.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))


def stamp():
    return datetime.now(UTC).isoformat()


async def send_events(hosts, rate):
    """About a tenth change a session's state. The rest begin and end commands."""
    began = time.monotonic()
    sent = 0
    while True:
        await asyncio.sleep(0.005)
        while sent < (time.monotonic() - began) * rate:
            host = chance.choice(hosts)
            if chance.random() < 2 / 11:
                host.change_state()
                sent += 1
            else:
                host.run_command()
                sent += host.events_per_command


async def main(count, sessions, rate):
    models = json.loads(input())
    each = sessions // count
    hosts = [Service(number, each) if number % 5 == 4 else Engine(number, each, models) for number in range(count)]
    loop = asyncio.get_running_loop()
    servers = [await loop.create_server(lambda host=host: Connection(host), "127.0.0.1", 0) for host in hosts]
    print(*(server.sockets[0].getsockname()[1] for server in servers), flush=True)

    sending = None
    while await asyncio.to_thread(sys.stdin.readline):
        sending = sending or asyncio.create_task(send_events(hosts, rate))
        print(commands_begun[Engine], commands_begun[Service], flush=True)


asyncio.run(main(*map(int, sys.argv[1:])))
