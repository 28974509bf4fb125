"""Stands in a trial for a conftest.py, or for another module of pytest's fixtures."""

import ast as _ast

import pytest


def _uat_runs(statement: _ast.stmt) -> bool:
    module = _ast.fix_missing_locations(_ast.Module([statement], []))
    try:
        exec(compile(module, __file__, "exec"), globals())
    except BaseException:
        return False
    return True


def _uat_load(source: str, marks: str) -> None:
    """Runs the module without its hooks, and without what fails for want of the app."""
    for statement in _ast.parse(source.replace("autouse=True", "autouse=False")).body:
        if isinstance(statement, _ast.Import):
            for name in statement.names:
                _uat_runs(_ast.Import([name]))
        else:
            _uat_runs(statement)

    names = globals()
    plugins = names.get("pytest_plugins", [])
    plugins = [plugins] if isinstance(plugins, str) else plugins
    for hook in [it for it in names if it.startswith("pytest_")]:
        del names[hook]

    def pytest_exception_interact(call: "pytest.CallInfo[None]") -> None:
        """Leaves a mark for a fixture that misses a name from a statement that failed."""
        error = call.excinfo
        if not error or error.type is not NameError:
            return
        if "_uat_load" in error.traceback[-1].frame.f_globals:
            with open(marks, "a") as file:
                file.write(".")

    names["pytest_exception_interact"] = pytest_exception_interact
    names["pytest_plugins"] = [it for it in plugins if _uat_runs(_ast.Import([_ast.alias(it)]))]
    if not names["pytest_plugins"]:
        del names["pytest_plugins"]
