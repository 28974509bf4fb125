"""A verifier for uat. It finds the lines of a file that hold a check's text."""

from pathlib import Path

from uat_plugin import Json, PluginError, run

DESCRIPTION = {
    "name": "PLUGIN_NAME",
    "version": "0.1.0",
    "default": ["count > 0"],
    # The keys of the verifier's table in uat.toml, and the keys that a check may add.
    "settings_schema": {"properties": {"file": {"type": "string"}}, "required": ["file"]},
    "params_schema": {"properties": {"ignore_case": {"type": "boolean"}}},
}


def observe(check: Json, settings: Json) -> Json:
    """Say what you see, and uat judges it. An exception means that you could not look."""
    if not check["text"].strip():
        raise PluginError("invalid", "give the `text` to look for")
    fold = str.lower if check["params"].get("ignore_case") else str
    content = Path(settings["file"]).read_text(encoding="utf-8")
    lines = [line for line in content.splitlines() if fold(check["text"]) in fold(line)]
    return {"observation": {"count": len(lines), "lines": lines}}


if __name__ == "__main__":
    run(DESCRIPTION, observe)
