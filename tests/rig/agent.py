"""Plays an agent through pydantic-ai-backend's own client, in whichever dialect is installed.

agent.py URL SESSION TENANT COMMAND...: opens the session, writes plan.md, runs each command, and leaves it open.
The service's token is in SANDBOXD_TOKEN.
"""

import asyncio
import os
import sys

import pydantic_ai_backends.remote

PLAN = b"# The plan\n"


def play_older(url, token, session, tenant, commands):
    sandbox = pydantic_ai_backends.remote.RemoteSandbox(url, token=token, session_id=session, tenant=tenant, reuse=True)
    sandbox.start()
    if error := sandbox.write("/workspace/plan.md", PLAN).error:
        sys.exit(error)
    for command in commands:
        sandbox.execute(command)


async def play_newer(url, token, session, tenant, commands):
    from pydantic_ai_backends.workspaces import SandboxdWorkspace

    backend = SandboxdWorkspace(service_url=url, token=token, session_name=session, tenant=tenant).backend()
    await backend.write_bytes("/workspace/plan.md", PLAN)
    for command in commands:
        await backend.run(command, shell=True)


def main():
    url, session, tenant, *commands = sys.argv[1:]
    token = os.environ["SANDBOXD_TOKEN"]
    if hasattr(pydantic_ai_backends.remote, "RemoteSandbox"):
        play_older(url, token, session, tenant, commands)
    else:
        asyncio.run(play_newer(url, token, session, tenant, commands))


if __name__ == "__main__":
    main()
