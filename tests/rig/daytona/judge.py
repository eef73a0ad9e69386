"""judge.py URL KEY: has the official SDK, and the clients generated from Daytona's own specification, use each route of
the stand-in. They refuse an answer that does not fit their models. Prints Daytona's names for states at the end.
"""

import json
import sys
import time
import warnings

from daytona import (
    CreateSandboxFromSnapshotParams,
    Daytona,
    DaytonaAuthenticationError,
    DaytonaConfig,
    DaytonaConflictError,
    DaytonaError,
    DaytonaNotFoundError,
    ListSandboxesQuery,
    PtySize,
)
from daytona_api_client import SandboxState
from daytona_toolbox_api_client import PtyCreateRequest

warnings.simplefilter("ignore", DeprecationWarning)


def connect(key):
    return Daytona(DaytonaConfig(api_url=sys.argv[1], api_key=key, target="us", use_deprecated_polling=True))


def refused(kind, action):
    try:
        action()
    except kind:
        return True
    return False


def judge_commands_and_files(sandbox):
    done = sandbox.process.exec("pwd; echo $WORD >&2; exit 3", env={"WORD": "é"})
    assert (done.exit_code, done.result) == (3, sandbox.get_work_dir() + "\né\n"), done
    assert refused(DaytonaError, lambda: sandbox.process.exec("sleep 30", timeout=1))

    files = sandbox.fs._api_client
    files.upload_file("new/bytes", ("bytes", bytes(range(256))))
    assert files.download_file("new/bytes") == bytes(range(256))


def judge_terminal(sandbox):
    sandbox.process._api_client.create_pty_session(PtyCreateRequest(id="one", cols=90, rows=30, lazy_start=True))
    terminal = sandbox.process.connect_pty_session("one")
    assert terminal.resize(PtySize(rows=20, cols=60)).cols == 60
    terminal.send_input("stty size; exit 5\n")
    screen = bytearray()
    assert terminal.wait(screen.extend, timeout=30).exit_code == 5
    assert b"20 60" in screen, screen
    terminal.disconnect()

    sandbox.process._api_client.create_pty_session(PtyCreateRequest(id="two", lazy_start=True))
    terminal = sandbox.process.connect_pty_session("two")
    terminal.kill()
    assert terminal.wait(timeout=30).exit_code == 137
    terminal.disconnect()


def judge_lifecycle(daytona, sandbox):
    assert sandbox.set_labels({"team": "a"}) == {"team": "a"}
    assert refused(DaytonaError, sandbox.archive)
    sandbox.stop()
    assert refused(DaytonaError, lambda: sandbox.process.exec("true"))
    sandbox.archive()
    while daytona.get(sandbox.id).state != SandboxState.ARCHIVED:
        time.sleep(0.1)
    sandbox.start()
    assert sandbox.process.exec("wc -c <new/bytes").result == "256\n"
    sandbox.delete(wait=True)
    assert refused(DaytonaNotFoundError, lambda: daytona.get(sandbox.id))


def main():
    assert refused(DaytonaAuthenticationError, lambda: connect("wrong").get("any"))
    daytona = connect(sys.argv[2])
    snapshot = daytona.snapshot.list().items[-1].name
    wanted = CreateSandboxFromSnapshotParams(name="judged", snapshot=snapshot, network_block_all=True)
    sandbox = daytona.create(wanted)
    assert (sandbox.state, sandbox.snapshot) == (SandboxState.STARTED, snapshot)
    assert refused(DaytonaConflictError, lambda: daytona.create(wanted))
    other = daytona.create()
    assert sorted(one.id for one in daytona.list(ListSandboxesQuery(limit=1))) == sorted([sandbox.id, other.id])

    judge_commands_and_files(sandbox)
    judge_terminal(sandbox)
    judge_lifecycle(daytona, sandbox)
    print(json.dumps([state.value for state in SandboxState]))


main()
