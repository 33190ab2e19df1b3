"""An MCP server without the SDK: it starts at once, and misbehaves on request.

Its argument is a JSON object: `pages` of tools, and code to run at the `start` and at the `end`.
The tool `run` runs Python in the server, and replies with what that leaves in `result`.
"""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path


def takes(name):
    return {"type": "object", "properties": {name: {"type": "string"}}, "required": [name]}


TOOLS = [
    {"name": "run", "description": "Run code.", "inputSchema": takes("code")},
    {"name": "look", "inputSchema": takes("at"), "annotations": {"readOnlyHint": True}},
]
meeting = threading.Barrier(2)
writing = threading.Lock()


def text(value):
    return {"content": [{"type": "text", "text": value}]}


def hang():
    time.sleep(100)


def breed(path):
    """Start two children, one of them detached where that can be followed, and note every id."""
    sleep = ["sh", "-c", "trap '' TERM; exec sleep 100"]
    kinds = (False, sys.platform == "linux")
    children = [subprocess.Popen(sleep, start_new_session=detached).pid for detached in kinds]
    Path(f"{path}.new").write_text(json.dumps([os.getpid(), *children]))
    Path(f"{path}.new").rename(path)


def result_of(method, params, pages):
    if method == "initialize":
        about = {"name": "small", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        return pages[int(params.get("cursor", 0))]
    if params["name"] != "run":
        return text(f"{params['name']} was called")
    names = {"result": text("done")}
    exec(params["arguments"]["code"], globals(), names)
    return names["result"]


def reply_to(request, pages=({"tools": TOOLS},)):
    reply = {"jsonrpc": "2.0", "id": request["id"]}
    try:
        return reply | {"result": result_of(request["method"], request.get("params", {}), pages)}
    except (KeyError, ValueError) as error:
        return reply | {"error": {"code": -32601, "message": f"cannot: {error}"}}


def answer(request, pages):
    line = json.dumps(reply_to(request, pages))
    with writing:
        print(line, flush=True)  # noqa: T201


if __name__ == "__main__":
    script = json.loads(sys.argv[1])
    exec(script.get("start", ""))
    for request in map(json.loads, sys.stdin):
        if request["method"] == "server/discover":  # as some older servers do
            sys.exit("expected initialize")
        if "id" in request:
            given = request, script.get("pages", [{"tools": TOOLS}])
            threading.Thread(target=answer, args=given, daemon=True).start()
    exec(script.get("end", ""))
