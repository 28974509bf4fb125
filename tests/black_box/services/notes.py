"""A third party's plugin. Its service `notes` keeps the line that each connection sends.

It writes each op that it gets to the file `ops`.
"""

import json
import socket
import sys
import threading
import time

DESCRIPTION = {
    "name": "notes",
    "version": "1.0.0",
    "protocol": 1,
    "capabilities": ["services", "cases", "exclusive"],
    "services": [
        {
            "name": "notes",
            "settings_schema": {"properties": {"greeting": {"type": "string"}}},
            "values": ["greeting"],
            "ports": ["admin"],
            "schemes": None,
        }
    ],
}
state = {"lines": [], "failures": [], "pinned": None}


def listen():
    server = state["server"] = socket.create_server(state["address"])

    def accept():
        while True:
            try:
                client, _ = server.accept()
            except OSError:
                return
            with client:
                line = client.makefile().readline().strip()
                state["failures" if line.startswith("!") else "lines"].extend(filter(None, [line]))

    threading.Thread(target=accept, daemon=True).start()


def answer(request):
    op = request["op"]
    if op == "describe":
        return DESCRIPTION
    if op == "serve":
        service = request["service"]
        state["address"] = service["host"], service["port"]
        listen()
        values = {"greeting": f"{service['settings'].get('greeting')} {service['ports']['admin']}"}
        return {"url": f"notes://{service['host']}:{service['port']}", "values": values}
    if op == "control" and request["action"] == "stop":
        state["server"].shutdown(socket.SHUT_RDWR)
        state["server"].close()
    elif op == "control":
        listen()
    elif op == "reset":
        state.update(lines=[], pinned=request["session"])
    elif op == "session":
        return {"session": state["pinned"]}
    elif op == "end_case":
        failures, state["failures"] = state["failures"], []
        return {"failures": failures}
    elif op == "observe":
        if request["text"] == "die":
            sys.exit(7)
        if request["text"].startswith("pin "):
            state["pinned"] = request["text"].removeprefix("pin ")
        if request["text"] == "slowly":
            time.sleep(0.1)
        return {"observation": {"lines": state["lines"], "pinned": state["pinned"]}}
    return {}


for line in sys.stdin:
    request = json.loads(line)
    with open("ops", "a") as ops:
        texts = [check["text"] for check in request.get("checks", [])]
        print(request["op"], *texts, file=ops)
    print(json.dumps({"id": request["id"], "ok": answer(request)}), flush=True)
