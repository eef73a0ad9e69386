"""mcp_client.py COMMAND...: starts an MCP server through the official client, and passes calls on to it.

Each line of input is [TOOL, ARGUMENTS], or [] to list the tools. Each line of output is the result.
"""

import json
import os
import sys

import anyio
from mcp import Client, StdioServerParameters


async def main():
    async with Client(StdioServerParameters(command=sys.argv[1], args=sys.argv[2:], env=dict(os.environ))) as client:
        while line := await anyio.to_thread.run_sync(sys.stdin.readline):
            call = json.loads(line)
            result = await (client.call_tool(*call) if call else client.list_tools())
            print(result.model_dump_json(by_alias=True), flush=True)


if __name__ == "__main__":
    anyio.run(main)
