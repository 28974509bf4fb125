"""A plugin of pytest that leaves a mark when the test meets the app, and changes nothing else.

The test is the code of its own file, and of the project's fixtures that it asks for. What settings,
hooks and `autouse` fixtures do is not its work.
"""

from __future__ import annotations

import builtins
import inspect
import os
import sys
import threading
from types import CodeType, FrameType, ModuleType
from typing import Any
from urllib.parse import urlsplit

from uat_trace import IN_TEST, SETTINGS, is_of_app, mark, real_path

INTERPRETERS = {"sh", "bash", "node", "ruby", "perl", "php"}
APP_URLS = [urlsplit(it) for it in [os.environ.get("UAT_URL", ""), *SETTINGS["urls"]] if it]


class Tracer:
    def __init__(self) -> None:
        self.fixtures: set[CodeType] = set()
        # The test's frames that are running now.
        self.depth = 0
        # A coroutine has no frame running while its request is made.
        self.is_calling = False
        self.plain_import = builtins.__import__

    def profile(self, frame: FrameType, event: str, _: object) -> None:
        if event != "call" and event != "return":
            return
        code = frame.f_code
        if real_path(code.co_filename) == SETTINGS["test"] or code in self.fixtures:
            self.depth += 1 if event == "call" else -1
            if self.depth == 0:
                os.environ.pop(IN_TEST, None)
            elif self.depth == 1:
                os.environ[IN_TEST] = "1"
        elif self.depth > 0 and event == "call" and enters_app(frame):
            mark()
            sys.setprofile(None)

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "socket.connect" and (self.depth > 0 or self.is_calling):
            address = arguments[1]
            if isinstance(address, tuple) and address[1] in {it.port for it in APP_URLS}:
                mark()
        elif event == "subprocess.Popen" and self.depth > 0 and runs_app(*arguments[1:3]):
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


def enters_app(frame: FrameType) -> bool:
    """A library may do all the work for a request to the app, or for one of its templates."""
    path, name = frame.f_code.co_filename, frame.f_code.co_name
    if name == "__call__" and {"scope", "environ"} & {*frame.f_code.co_varnames}:
        called = frame.f_locals.get("self")
        modules = filter(is_app_module, list(sys.modules.values()))
        if any(it is called for module in modules for it in list(vars(module).values())):
            return True
    elif name == "render" and path.endswith("django/template/base.py"):
        return is_of_app(getattr(getattr(frame.f_locals["self"], "origin", None), "name", None))
    elif name == "goto" and "/playwright/" in path:
        url = str(frame.f_locals.get("url"))
        return url.startswith("/") or is_app_url(url)
    return is_of_app(path)


def is_app_url(text: str) -> bool:
    return any(it.netloc and f"//{it.netloc}" in text for it in APP_URLS)


def runs_app(arguments: list[Any], folder: Any) -> bool:
    """A Python program tells of that by itself."""
    words = [os.fsdecode(it) for it in arguments]
    if words[1:2] == ["-c"] and os.path.basename(words[0]) in INTERPRETERS:
        words = " ".join(words[2:3]).split()
    name = os.path.basename(words[0]) if words else ""
    if name == "curl":
        return any(map(is_app_url, words))
    program = words[1:2] if name in INTERPRETERS else [it for it in words[:1] if "/" in it]
    return any(is_of_app(os.path.abspath(os.path.join(folder or "", it))) for it in program)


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


def pytest_runtest_call() -> None:
    TRACER.is_calling = True


def pytest_runtest_teardown() -> None:
    TRACER.is_calling = False
