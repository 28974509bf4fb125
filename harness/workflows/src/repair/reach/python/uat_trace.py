"""Leaves a mark when a Python process runs the app's code for a test."""

from __future__ import annotations

import functools
import json
import os
import sys
from typing import Any

# It is set while the test's own code runs, so the programs that the test starts have it.
IN_TEST = "UAT_IN_TEST"

with open(os.path.join(os.path.dirname(__file__), "uat_trace.json"), encoding="utf-8") as _file:
    SETTINGS = json.load(_file)
APP_FILES = frozenset(SETTINGS["app"])

real_path = functools.lru_cache(maxsize=4096)(os.path.realpath)


def is_of_app(path: object) -> bool:
    return isinstance(path, str) and real_path(path) in APP_FILES


@functools.lru_cache(maxsize=4096)
def mark() -> None:
    marks = os.open(SETTINGS["marks"], os.O_WRONLY | os.O_APPEND)
    os.write(marks, b".")
    os.close(marks)


def follow_program() -> None:
    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and is_of_app(getattr(arguments[0], "co_filename", None)):
            mark()

    if IN_TEST in os.environ:
        sys.addaudithook(audit)
