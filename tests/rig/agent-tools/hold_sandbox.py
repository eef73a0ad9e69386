"""hold_sandbox.py PACKAGE IMAGE FOLDER: has a real agent tool make its container, with its own settings.

Prints the container's name, and has the tool remove it when standard input ends.
"""

import secrets
import sys
from pathlib import Path


def deepagents(image, folder):
    from deepagents_docker import DockerSandbox

    sandbox = DockerSandbox(image=image, shared_dir=folder)
    return f"deepagents-docker-{sandbox.id}", sandbox.close


def lcode(image, folder):
    import lcode.sandbox

    # It would remove containers that this test did not make.
    lcode.sandbox.remove_orphans = lambda engine: None
    sandbox = lcode.sandbox.Sandbox("docker", image)
    sandbox.ensure(Path(folder))
    return sandbox.container, sandbox.stop


def agentnode(image, folder):
    from agentnode_sdk.sandbox.container_backend import ContainerBackend, ProcessSpec

    name = f"agentnode-agent-test-{secrets.token_hex(4)}"
    spec = ProcessSpec(command=["cat"], name=name, interactive=True)
    session = ContainerBackend("docker", image).open_agent_session(spec)
    # Unlike the other tools, this one returns before its container runs. An echo shows that it does.
    session.send({"type": "ping"})
    if session.recv(timeout=100) is None:
        sys.exit("The container ended at once.")
    return name, session.close


def pydantic_ai(image, folder):
    from pydantic_ai_backends.backends.docker.sandbox import DockerSandbox

    name = f"pydantic-ai-workspace-{secrets.token_hex(8)}"
    sandbox = DockerSandbox(image=image, container_name=name)
    sandbox.start()
    return name, lambda: sandbox.stop(True)


TOOLS = {
    "deepagents-docker": deepagents,
    "lcode-cli": lcode,
    "agentnode-sdk": agentnode,
    "pydantic-ai-backend": pydantic_ai,
}

container, close = TOOLS[sys.argv[1]](sys.argv[2], sys.argv[3])
try:
    print(container, flush=True)
    sys.stdin.read()
finally:
    close()
