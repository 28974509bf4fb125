"""A third party's verifier, whose checks look nothing like the http verifier's.

The text names an action. `args` are posted to it as JSON, and `ask` is its query. The setting
`key` goes with each call, unless the check is `anonymous`. An argument names a fault.
"""

import json
import sys
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlencode, urlsplit

FAULT = sys.argv[1] if len(sys.argv) > 1 else None
opened = {}


class Refusal(Exception):
    """Its arguments are the kind and the message."""


def describe(_):
    return {
        "name": "calls",
        "version": "1",
        "protocol": 1,
        "capabilities": [] if FAULT == "unannounced" else ["http_requests"],
        "implied": ["status < 300"],
        "settings_schema": {"properties": {"key": {}, "server": {}}},
        "params_schema": {"properties": {"args": {}, "ask": {}, "anonymous": {}}},
    }


def start(message):
    opened.update(message)
    return {}


def request_of(check, settings):
    args, ask = check["params"].get("args"), check["params"].get("ask", {})
    keyed = "key" in settings and not check["params"].get("anonymous")
    return {
        "method": "GET" if args is None else "POST",
        "url": "/" + check["text"].removeprefix("do").strip(),
        "query": [{"name": name, "value": it} for name, it in ask.items()],
        "json": json.loads(args) if isinstance(args, str) else args,
        "default_headers": [{"name": "X-Api-Key", "value": settings["key"]}] if keyed else None,
    }


def read_request(message):
    if FAULT == "garbled":
        return {"request": {"method": "POST"}}
    if message["check"]["text"] == "rest":
        return {"request": None}
    return {"request": request_of(message["check"], message["settings"])}


def write_request(message):
    request, params = message["request"], {}
    if message["check"] and FAULT == "lazy":
        return {"check": message["check"]}
    if request["query"]:
        params["ask"] = {it["name"]: it["value"] for it in request["query"]}
    if request["json"] is not None:
        text = json.dumps(request["json"], ensure_ascii=FAULT == "escaping")
        params["args"] = request["json"] if FAULT == "null" else text
    if message["check"] and not request["default_headers"]:
        params["anonymous"] = True
    return {"check": {"text": "do " + request["url"][1:], "params": params}}


def observe(check):
    if check["text"] == "rest":
        return {"observation": {"status": 0}}
    server = opened["settings"].get("server") or urlsplit(opened["context"]["url"]).netloc
    if server not in check["params"].get("hosts", [server]):
        raise Refusal("out_of_bounds", f"no call goes to {server}")
    request = request_of(check, opened["settings"])
    headers = {it["name"]: it["value"] for it in request["default_headers"] or []}
    body = None if request["json"] is None else json.dumps(request["json"])
    query = urlencode(check["params"].get("ask", {}))
    connection = HTTPConnection(server)
    try:
        connection.request(request["method"], f"{request['url']}?{query}", body, headers)
        return {"observation": {"status": connection.getresponse().status}}
    except (OSError, HTTPException) as error:
        raise Refusal("unavailable", str(error)) from error
    finally:
        connection.close()


def unknown(_):
    raise Refusal("unsupported", "unknown op")


OPS = {it.__name__: it for it in [describe, read_request, write_request, observe]}
OPS["open"] = start

for line in sys.stdin:
    message = json.loads(line)
    try:
        reply = {"ok": OPS.get(message["op"], unknown)(message)}
    except Refusal as refusal:
        reply = {"error": dict(zip(["kind", "message"], refusal.args, strict=False))}
    print(json.dumps({"id": message["id"], **reply}), flush=True)
