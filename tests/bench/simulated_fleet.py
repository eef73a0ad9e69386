"""simulated_fleet.py HOSTS SESSIONS RATE: Docker Engines on loopback, each with its share of busy containers.

It reads one line first: a real container's description and statistics, on which its own are modelled. It answers with
its ports. From the next line on it sends RATE events a second in all, and to every line it answers how many commands
have begun.
"""

import asyncio
import json
import random
import sys
import time
from datetime import UTC, datetime

COMMANDS = ["pytest -q tests/test_{}.py", "git diff --stat HEAD~{}", "cat src/module_{}.py", "make -j{} check"]
chance = random.Random(1)


class Engine:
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

    def answer(self, path):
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
        self.commands[exec_id] = chance.choice(COMMANDS).format(chance.randrange(1000))
        self.tell(container_id, "exec_start: " + self.commands[exec_id], execID=exec_id)
        asyncio.get_running_loop().call_later(chance.uniform(0.2, 2), self.end_command, container_id, exec_id)

    def end_command(self, container_id, exec_id):
        del self.commands[exec_id]
        self.tell(container_id, "exec_die", execID=exec_id, exitCode="0")


class Connection(asyncio.Protocol):
    def __init__(self, engine):
        self.engine = engine

    def connection_made(self, transport):
        self.transport = transport

    def connection_lost(self, _):
        if self.transport in self.engine.streams:
            self.engine.streams.remove(self.transport)

    def data_received(self, request):
        path, _, query = request.split(b" ", 2)[1].decode().partition("?")
        if path.endswith("/events") and "until=" not in query:
            self.transport.write(b"HTTP/1.1 200 OK\r\n\r\n")
            self.engine.streams.append(self.transport)
            return
        body = json.dumps(self.engine.answer(path)).encode()
        self.transport.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))


def stamp():
    return datetime.now(UTC).isoformat()


class Traffic:
    """A tenth of the events change a container's state. The rest begin and end commands."""

    def __init__(self):
        self.commands_begun = 0

    async def send(self, engines, rate):
        began = time.monotonic()
        sent = 0
        while True:
            await asyncio.sleep(0.005)
            while sent < (time.monotonic() - began) * rate:
                if chance.random() < 2 / 11:
                    chance.choice(engines).change_state()
                    sent += 1
                else:
                    chance.choice(engines).run_command()
                    self.commands_begun += 1
                    sent += 2


async def main(hosts, sessions, rate):
    models = json.loads(input())
    engines = [Engine(number, sessions // hosts, models) for number in range(hosts)]
    loop = asyncio.get_running_loop()
    servers = [await loop.create_server(lambda engine=engine: Connection(engine), "127.0.0.1", 0) for engine in engines]
    print(*(server.sockets[0].getsockname()[1] for server in servers), flush=True)

    traffic = Traffic()
    sending = None
    while await asyncio.to_thread(sys.stdin.readline):
        sending = sending or asyncio.create_task(traffic.send(engines, rate))
        print(traffic.commands_begun, flush=True)


asyncio.run(main(*map(int, sys.argv[1:])))
