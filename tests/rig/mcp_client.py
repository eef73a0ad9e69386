"""mcp_client.py COMMAND...: starts an MCP server through the official client, and passes calls on to it.

Each line of input is [TOOL, ARGUMENTS], or [] to list the tools. Each line of output is the result,
with the protocol's version and how many reports of progress came. MCP_MODE is the client's mode.
"""

import json
import os
import sys

import anyio
from mcp import Client, StdioServerParameters


async def main():
    reports = []

    async def note_progress(*report):
        reports.append(report)

    server = StdioServerParameters(command=sys.argv[1], args=sys.argv[2:], env=dict(os.environ))
    async with Client(server, mode=os.environ.get("MCP_MODE", "auto")) as client:
        while line := await anyio.to_thread.run_sync(sys.stdin.readline):
            call = json.loads(line)
            result = await (client.call_tool(*call, progress_callback=note_progress) if call else client.list_tools())
            extra = {"version": client.protocol_version, "reports": len(reports)}
            print(json.dumps(result.model_dump(mode="json", by_alias=True) | extra), flush=True)


if __name__ == "__main__":
    anyio.run(main)
