"""replay.py exec|run: sends one script of requests in that dialect to SANDBOXD_URL, and prints each answer as a line.

What may differ between two services is taken out here, and only that: docs/service.md lists it.
"""

import base64
import json
import os
import re
import sys
import urllib.error
import urllib.request

VARYING = {"token", "created_at", "last_activity", "idle_seconds", "at", "duration_ms", "modified_at"}
WORDING = {"msg", "message", "error"}
LEFT_OUT = {"sandpiper", "running", "id", "caller", "buildkit", "type", "input", "ctx", "url"}
NEWER_POLICY = {"native_files", "native_writes", "native_realpath"}
KEPT_WORDS = re.compile(r"^(No such session.*|Not Found|Method Not Allowed|\w+Error)$")
DIALECT = sys.argv[1]
BOX = "/sessions/a"


def comparable(value, key=None):
    if isinstance(value, dict):
        dropped = LEFT_OUT | (NEWER_POLICY if DIALECT == "exec" else set())
        if DIALECT == "exec" and value.get("is_dir"):
            dropped = dropped | {"size"}
        return {name: comparable(inner, name) for name, inner in sorted(value.items()) if name not in dropped}
    if isinstance(value, list):
        return [comparable(inner) for inner in value]
    if key == "content" and value.lstrip("[").startswith("Error"):
        return "an error"
    if value is not None and (key in VARYING or (key in WORDING and not KEPT_WORDS.match(value))):
        return type(value).__name__
    return float(value) if type(value) is int else value


def send(method, path, body=None, token=os.environ["SANDBOXD_TOKEN"]):
    data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
    headers = {"X-Sandbox-Token": token, "Content-Type": "application/json"}
    request = urllib.request.Request(os.environ["SANDBOXD_URL"] + path, data, headers, method=method)
    try:
        response = urllib.request.urlopen(request)
    except urllib.error.HTTPError as refusal:
        response = refusal
    raw = response.read()
    answer = json.loads(raw) if raw and "json" in response.headers.get("Content-Type", "") else raw.hex()
    shown = answer
    if response.status >= 400 and isinstance(answer["detail"], str):
        shown = {"error": answer["detail"]}
    print(method, path, repr(body)[:80], "->", response.status, json.dumps(comparable(shown))[:3000])
    return answer


def shell(script, **more):
    if DIALECT == "exec":
        return send("POST", BOX + "/exec", {"command": script, **more})
    return send("POST", BOX + "/run", {"argv": ["sh", "-c", script], "run_id": "0" * 32, **more})


def sessions():
    for path in ["/healthz", "/policy", "/sessions", BOX, "/nowhere", "/sessions?usage=maybe"]:
        send("GET", path)
    for path in ["/policy", "/sessions", BOX]:
        send("GET", path, token="wrong")
    send("DELETE", "/policy")
    for body in [{"session_id": "../x"}, {"tenant": ""}, {"runtime": "none"}, {"reuse": "perhaps"}]:
        send("POST", "/sessions", body)
    own = send("POST", "/sessions", {"session_id": "a", "tenant": "acme", "runtime": None})["token"]
    for more in [{}, {"reuse": True}, {"reuse": True, "runtime": "small"}]:
        send("POST", "/sessions", {"session_id": "a", **more})
    for path in [BOX, "/sessions/other", "/sessions", BOX + "/events?after=-1"]:
        send("GET", path, token=own)
    send("POST", "/workspaces/a/ls", {"path": "."}, token=own)


def commands():
    shell("echo out; exit 3")
    shell(r"printf '\377'; pwd; echo $GIT_CONFIG_VALUE_2 $NO_COLOR")
    shell("echo " + "long " * 60 + ">/dev/null")
    shell("mkdir -p d/e; printf 'one\\ntwo\\nthree\\n' >d/a.txt; : >empty; head -c 300 /dev/zero >zero.bin")
    if DIALECT == "exec":
        shell("head -c 100001 /dev/zero | tr '\\0' x >/tmp/x; cat /tmp/x")
        send("POST", BOX + "/exec", {})
        return
    shell('echo "$A" >&2', env={"A": "b c"})
    shell("echo early; sleep 100", timeout_seconds=1)
    shell("yes")
    for wrong in [{"argv": []}, {"run_id": "x"}, {"timeout_seconds": 0}]:
        shell("true", **wrong)
    for run in ["f" * 32, "x"]:
        send("POST", f"{BOX}/runs/{run}/stop")


def older_files():
    for path, text in [("new/b.txt", b"b b\n"), ("/tmp/b", b"\0\xff")]:
        send("POST", BOX + "/write", {"path": path, "content_b64": base64.b64encode(text).decode()})
    send("POST", BOX + "/write", {"path": "x", "content_b64": "not base64!"})
    for more in [{}, {"offset": 1, "limit": 1}, {"offset": 9}, {"limit": 0}, {"path": "missing"}]:
        send("POST", BOX + "/read", {"path": "d/a.txt", **more})
    for operation in ["read_bytes", "exists"]:
        for path in ["d/a.txt", "/workspace/zero.bin", "missing"]:
            send("POST", f"{BOX}/{operation}", {"path": path})
    for more in [{}, {"old_string": "z"}, {"replace_all": True}, {"path": "missing"}]:
        send("POST", BOX + "/edit", {"path": "new/b.txt", "old_string": "b", "new_string": "c", **more})
    for path in [".", "/workspace/d/", "missing"]:
        send("POST", BOX + "/ls", {"path": path})
    for body in [{"pattern": "*.txt"}, {"pattern": "**/a.*", "path": "/workspace/d"}, {"pattern": "d*txt"}]:
        send("POST", BOX + "/glob", body)
    for pattern in ["t[wh]", r"one\|three", "o\\+", "e$", "(", r"e\{2\}"]:
        send("POST", BOX + "/grep", {"pattern": pattern, "path": "d", "ignore_hidden": False})


def newer_files():
    shell("ln -s /etc link; ln -s a.txt d/inner; mkfifo d/e/pipe")
    paths = ["d/a.txt", "d", "missing", "link", "link/passwd", "d/inner", "d/a.txt/x", "d/e/pipe", "../etc", "./d"]
    for operation in ["read", "stat", "list", "realpath"]:
        for path in ["/workspace/" + one for one in paths] + ["relative", "/etc/passwd"]:
            send("POST", f"{BOX}/files/{operation}", {"path": path})
    for path in ["new/b.txt", "d", "link", "d/a.txt/x"]:
        send("POST", f"{BOX}/files/write?path=/workspace/{path}", b"\0\xff")
    send("POST", BOX + "/files/list", {"path": "/workspace/new"})
    for operation in ["mkdir", "remove"]:
        for path in ["m/n", "m", "empty", "", "link/x", "link", "m"]:
            send("POST", f"{BOX}/files/{operation}", {"path": "/workspace/" + path})
    send("GET", BOX + "/events")
    for body in [{}, {"max_depth": 1}, {"path": "new", "max_entries": 1}, {"max_depth": 65}, {"path": "missing"}]:
        send("POST", "/workspaces/a/tree", body)
    send("POST", "/workspaces/trees", {"sessions": ["a", "missing"], "path": "d"})
    for path in ["d/inner", "d/e/pipe"]:
        send("POST", "/workspaces/a/read_bytes", {"path": path})
    for body in [{}, {"session_id": "never"}, {"session_id": "a"}]:
        send("POST", "/sessions", {"attach": True, **body})


def archive():
    for operation in ["ls", "read", "read_bytes"]:
        for path in ["d", "/workspace/d/a.txt", "/d/a.txt", "missing", "../../x"]:
            send("POST", f"/workspaces/a/{operation}", {"path": path})
    send("POST", "/workspaces/missing/ls", {"path": "."})


def ceilings():
    for body in [
        {"work_dir": "/x"},
        {"cpus": 0},
        {"max_sessions": -1},
        {"default_runtime": "none"},
        {"runtimes": {"none": {"cpus": 1}}},
        {"runtimes": {"small": {"image": "x"}}},
        {"max_read_bytes": 100, "cpu_shares": 512, "runtimes": {"small": {"mem_limit": None, "cpus": 0.5}}},
        {"max_sessions_per_tenant": 1, "max_open_sessions": 2, "max_sessions": 1, "evict_idle_after": 0},
    ]:
        send("PUT", "/policy", body)
    send("POST", "/workspaces/a/read_bytes", {"path": "zero.bin"})
    for body in [{"session_id": "b", "tenant": "acme"}, {"session_id": "b"}, {"session_id": "c"}]:
        send("POST", "/sessions", body)
        send("GET", "/sessions")
    send("GET", "/healthz")
    for path in [BOX, "/sessions/b?purge=true", "/sessions/c"]:
        send("DELETE", path)
    for session in "abc":
        send("POST", f"/workspaces/{session}/ls", {"path": "."})


if __name__ == "__main__":
    for part in [sessions, commands, older_files if DIALECT == "exec" else newer_files, archive, ceilings]:
        part()
