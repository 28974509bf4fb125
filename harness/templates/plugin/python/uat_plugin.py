"""Speaks uat's plugin protocol for a verifier. `uat guide plugin-protocol` describes it."""

import json
import sys
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


class PluginError(Exception):
    """Nothing was observed. `kind` is "invalid", "unavailable", "timeout" or "read_only"."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def run(
    description: Json, observe: Callable[[Json, Json], Json], /, **ops: Callable[[Json], Json]
) -> None:
    """Answers uat until it hangs up.

    `observe` gets the check and the settings. It returns the `observation`, and any evidence.
    Each of `ops`, such as `reset` or `serve`, gets the request of that op and returns its `ok`.
    """
    settings: Json = {}

    def answer(request: Json) -> Json:
        op = request["op"]
        if op == "describe":
            return {"protocol": 1, **description}
        if op == "observe":
            return observe(request, settings)
        if op == "open":
            settings.update(request["settings"])
        elif op not in ops:
            raise PluginError("unsupported", f"unknown op {op}")
        return ops[op](request) if op in ops else {}

    replies, sys.stdout = sys.stdout, sys.stderr  # A stray print must not look like a reply.
    for request in map(json.loads, sys.stdin.buffer):
        try:
            reply = json.dumps({"id": request["id"], "ok": answer(request)}, allow_nan=False)
        except Exception as error:
            failure = {"message": f"{type(error).__name__}: {error}"}
            if isinstance(error, PluginError):
                failure = {"kind": error.kind, "message": str(error)}
            reply = json.dumps({"id": request["id"], "error": failure})
        print(reply, file=replies, flush=True)
