"""Uses every call of 0.2.29's clients on the service at SANDBOXD_URL, and fails on the first wrong answer."""

import os

from pydantic_ai_backends.remote import RemoteSandbox, WorkspaceArchive, WorkspaceArchiveError


def expect(found, wanted):
    if found != wanted:
        raise SystemExit(f"{found!r} is not {wanted!r}")


def use_sandbox(sandbox):
    ran = sandbox.execute("echo out; exit 3")
    expect((ran.output, ran.exit_code, ran.truncated), ("out\n", 3, False))
    expect(sandbox.execute("sleep 100", timeout=1).exit_code, 124)
    expect(sandbox.write("src/a.py", "one\ntwo\n").path, "/workspace/src/a.py")
    expect(sandbox.write("/tmp/all.bin", bytes(range(256))).error, None)
    expect(sandbox.read_bytes("/tmp/all.bin"), bytes(range(256)))
    expect(sandbox.edit("src/a.py", "two", "three").occurrences, 1)
    expect(sandbox.read("src/a.py", offset=1), "three")
    expect(sandbox.read("missing").startswith("Error"), True)
    expect((sandbox.exists("src/a.py"), sandbox.exists("src")), (True, False))
    expect([entry["path"] for entry in sandbox.ls_info("/workspace")], ["/workspace/src"])
    expect([entry["path"] for entry in sandbox.glob_info("*.py")], ["src/a.py"])
    expect(sandbox.grep_raw(r"thr\|four"), [{"path": "./src/a.py", "line_number": 2, "line": "three"}])
    expect(sandbox.is_alive(), True)
    expect(sandbox.resource_usage().memory_bytes > 0, True)


def status_of_listing(archive):
    try:
        return len(archive.ls("older")) and 200
    except WorkspaceArchiveError as error:
        return error.status_code


def main():
    url, token = os.environ["SANDBOXD_URL"], os.environ["SANDBOXD_TOKEN"]
    sandbox = RemoteSandbox(url, token=token, session_id="older", tenant="acme")
    sandbox.start()
    use_sandbox(sandbox)
    sandbox.stop()

    archive = WorkspaceArchive(url, token=token)
    expect(archive.read("older", "src/a.py"), "one\nthree")
    expect(archive.read_bytes("older", "/workspace/src/a.py"), b"one\nthree\n")
    expect(status_of_listing(archive), 200)
    again = RemoteSandbox(url, token=token, session_id="older", reuse=True)
    again.start()
    again.stop(purge=True)
    expect(status_of_listing(archive), 404)
    print("done")


if __name__ == "__main__":
    main()
