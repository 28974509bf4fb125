"""A plugin of pytest that leaves a mark when the test meets the app, and changes nothing else.

The test is the code of its own file. What settings, hooks, other fixtures and the app's own threads
do is not its work.
"""

from __future__ import annotations

import builtins
import inspect
import os
import re
import sys
import threading
import unittest
from types import CodeType, FrameType, ModuleType
from typing import Any
from urllib.parse import urlsplit

from uat_trace import IN_TEST, SETTINGS, is_of_app, mark, real_path

INTERPRETER = re.compile(r"sh|bash|node|ruby|perl|php|python[\d.]*")
APP_URLS = [urlsplit(it) for it in [os.environ.get("UAT_URL", ""), *SETTINGS["urls"]] if it]


class Tracer:
    def __init__(self) -> None:
        # The project's that the test asks for, and whether one has run the app's code.
        self.fixtures: set[CodeType] = set()
        self.has_made_app = False
        # How many frames of the test, and of those fixtures, are running now.
        self.depth = 0
        self.fixture_depth = 0
        # A coroutine has no frame running while it waits.
        self.is_calling = False
        # The test's own, those that answer its requests, and those that any of these starts.
        self.threads = {threading.main_thread()}
        self.plain_import = builtins.__import__

    def is_in_test(self) -> bool:
        return self.depth > 0 or self.is_calling

    def profile(self, frame: FrameType, event: str, _: object) -> None:
        if event != "call" and event != "return":
            return
        code, step = frame.f_code, 1 if event == "call" else -1
        if real_path(code.co_filename) == SETTINGS["test"]:
            self.depth += step
            self.tell_programs()
        elif code in self.fixtures:
            self.fixture_depth += step
            self.tell_programs()
        elif event == "call" and self.is_in_test():
            if self.meets_app(frame):
                mark()
                sys.setprofile(None)
        elif self.fixture_depth > 0 and is_of_app(code.co_filename):
            self.has_made_app = True

    def tell_programs(self) -> None:
        if self.depth + self.fixture_depth == 0:
            os.environ.pop(IN_TEST, None)
        elif IN_TEST not in os.environ:
            os.environ[IN_TEST] = "1"

    def meets_app(self, frame: FrameType) -> bool:
        code = frame.f_code
        if code.co_name == "__call__" and {"scope", "environ"} & {*code.co_varnames}:
            # A library may answer the request without any code of the app.
            self.threads.add(threading.current_thread())
            if self.has_made_app or is_held_by_app(frame.f_locals.get("self")):
                return True
        elif code.co_name == "get_response" and "/django/core/handlers/" in code.co_filename:
            return True
        elif code.co_name == "parse_request" and code.co_filename.endswith("/http/server.py"):
            self.threads.add(threading.current_thread())
        if threading.current_thread() not in self.threads:
            return False
        if code is threading.Thread.start.__code__:
            self.threads.add(frame.f_locals["self"])
        return is_of_app(code.co_filename) or works_for_app(frame)

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "socket.connect" and self.is_in_test():
            address = arguments[1]
            if isinstance(address, tuple) and address[1] in {it.port for it in APP_URLS}:
                mark()
        elif event == "subprocess.Popen" and self.is_in_test():
            words, folder = [os.fsdecode(it) for it in arguments[1]], arguments[2] or ""
            if any(runs_app(it, os.fsdecode(folder)) for it in commands_of(words)):
                mark()

    def traced_import(self, name: str, *arguments: Any, **keywords: Any) -> ModuleType:
        """A module that is loaded already runs no code when the test imports it."""
        module = self.plain_import(name, *arguments, **keywords)
        if len(arguments) == 4 and self.depth > 0:
            importer, _, names, _ = arguments
            if importer and real_path(importer.get("__file__") or "") == SETTINGS["test"]:
                named = [getattr(module, it, None) for it in names or ()]
                modules = [module if names else sys.modules.get(name), *named]
                if any(is_app_module(it) for it in modules):
                    mark()
        return module


def is_app_module(module: object) -> bool:
    return type(module) is ModuleType and is_of_app(vars(module).get("__file__"))


def is_held_by_app(value: object) -> bool:
    modules = filter(is_app_module, list(sys.modules.values()))
    return any(it is value for module in modules for it in list(vars(module).values()))


def works_for_app(frame: FrameType) -> bool:
    """Whether a library renders a template of the app, makes one of its models or opens a page."""
    path, name = frame.f_code.co_filename, frame.f_code.co_name
    if name == "render" and path.endswith("django/template/base.py"):
        return is_of_app(getattr(getattr(frame.f_locals["self"], "origin", None), "name", None))
    if name == "__init__" and path.endswith("django/db/models/base.py"):
        return is_app_module(sys.modules.get(type(frame.f_locals["self"]).__module__))
    if name == "goto" and "/playwright/" in path:
        url = str(frame.f_locals.get("url"))
        return url.startswith("/") or is_app_url(url)
    return False


def is_app_url(text: str) -> bool:
    return any(it.netloc and f"//{it.netloc}" in text for it in APP_URLS)


def commands_of(words: list[str]) -> list[list[str]]:
    if words[1:2] == ["-c"] and os.path.basename(words[0]) in ("sh", "bash"):
        return [it.split() for it in re.split("[|;&]", "".join(words[2:3])) if it.strip()]
    return [words] if words else []


def runs_app(words: list[str], folder: str) -> bool:
    """A Python program also tells of that by itself, unless it is given another environment."""
    name, files = os.path.basename(words[0]), [it for it in words[:1] if "/" in it]
    if name == "curl":
        return any(map(is_app_url, words))
    if INTERPRETER.fullmatch(name) and words[1:2] == ["-m"]:
        module = "".join(words[2:3]).replace(".", "/")
        files = [f"{top}{module}{it}" for top in ("", "src/") for it in (".py", "/__main__.py")]
    elif INTERPRETER.fullmatch(name):
        files = words[1:2]
    return any(is_of_app(os.path.abspath(os.path.join(folder, it))) for it in files)


TRACER = Tracer()


def pytest_sessionstart() -> None:
    setattr(builtins, "__import__", TRACER.traced_import)  # noqa: B010
    sys.addaudithook(TRACER.audit)
    threading.setprofile(TRACER.profile)
    sys.setprofile(TRACER.profile)


def pytest_runtest_setup(item: Any) -> None:
    info = getattr(item, "_fixtureinfo", None)
    if info is None:
        return
    unread, seen = list(info.argnames), set()
    while unread:
        name = unread.pop()
        for fixture in () if name in seen else info.name2fixturedefs.get(name, ()):
            unread.extend(fixture.argnames)
            code = getattr(inspect.unwrap(fixture.func), "__code__", None)
            if code and "-packages/" not in code.co_filename:
                TRACER.fixtures.add(code)
        seen.add(name)


def pytest_runtest_call(item: Any) -> None:
    # The call of a `TestCase` also has what Django does around it.
    TRACER.is_calling = not isinstance(getattr(item, "instance", None), unittest.TestCase)


def pytest_runtest_teardown() -> None:
    TRACER.is_calling = False
