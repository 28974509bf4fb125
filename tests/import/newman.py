"""Compares newman's verdicts with those of the recipes that `uat import` makes of collections."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from xml.etree import ElementTree

import server
from main import HERE, TARGET, by_uat, flags, parsed, parts_of

NEWMAN_VERSION = "6.2.2"
VARIABLES = [
    {"key": "seven", "value": 7},
    {"key": "digit", "value": "7"},
    {"key": "first", "value": "Ann"},
]
ODD_VALUES: list[object] = [None, 0, "7", [], {"a": 1, "b": 2}, [{}, None], "ab", True]


def installed_newman() -> Path:
    home = TARGET / f"newman-{NEWMAN_VERSION}"
    if not (home / "node_modules/.bin/newman").exists():
        install = ["npm", "install", "--ignore-scripts", f"newman@{NEWMAN_VERSION}"]
        subprocess.run([*install, "--prefix", str(home)], check=True)
    return home / "node_modules/.bin/newman"


def failed_in_newman(newman: Path, folder: Path, name: str, more: list[str]) -> set[str]:
    """The names of the requests with a failed assertion or an error."""
    report = ["--reporters", "junit", "--reporter-junit-export", "newman.out"]
    subprocess.run([str(newman), "run", name, *report, *more], cwd=folder, check=False)
    suites = ElementTree.parse(folder / "newman.out").iter("testsuite")
    return {it.attrib["name"] for it in suites if {it.get("failures"), it.get("errors")} != {"0"}}


def collection(name: str, items: list[dict[str, Any]]) -> str:
    return json.dumps({"info": {"name": name}, "variable": VARIABLES, "item": items})


def request(name: str, path: str, *code: str) -> dict[str, Any]:
    event = {"listen": "test", "script": {"exec": code}}
    return {"name": name, "request": "{{host}}" + path, "event": [event]}


def responses(body: str) -> list[dict[str, str]]:
    """The script's own response, and then each with all of its fields made odd."""
    fields = json.loads(body)
    odd = [json.dumps(dict.fromkeys(fields, it)) for it in ODD_VALUES]
    others = [{"body": it} for it in (*odd, "{}", "[]", "null", "no JSON")]
    return [{"body": body}, {"body": body, "status": "404"}, *others]


def scripts(folder: Path, variables: list[str], options: argparse.Namespace) -> bool:
    _, body, *lines = (HERE / "postman/scripts.txt").read_text().splitlines()
    items: list[dict[str, Any]] = []
    stated = []
    for line in lines:
        verdict, script = line.split(" ", 1)
        code = ["const d = pm.response.json();", script]
        for at, response in enumerate(responses(body)):
            name = f"r{len(items)}"
            items.append(request(name, "/?" + urlencode(response), *code))
            stated.append((verdict if at == 0 else None, f"{script}  on  {response}"))
            (folder / f"{name}.json").write_text(collection(name, items[-1:]))
    going_on = [it for it in items if "setNextRequest" not in str(it)]
    (folder / "all.json").write_text(collection("all", going_on))
    failed = failed_in_newman(options.newman, folder, "all.json", flags("--global-var", variables))
    ours = by_uat(options.uat, folder, [f"{it['name']}.json" for it in items], variables)
    counts: Counter[str] = Counter()
    for item, verdict, (wanted, about) in zip(items, ours, stated, strict=True):
        theirs = "fail" if item["name"] in failed else "pass"
        outcome = {("pass", "fail"): "stricter", ("fail", "pass"): "WRONG"}.get(
            (theirs, verdict), "manual" if verdict == "manual" else f"both {verdict}"
        )
        if wanted and outcome not in (wanted, f"both {wanted}"):
            outcome = "WRONG"
        counts[outcome] += 1
        if outcome == "WRONG" or (outcome == "stricter" and options.verbose):
            print(f"  {outcome}: newman {theirs}, uat {verdict}: {about}")
    print(" ", ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items())))
    return not counts["WRONG"]


def sequences(folder: Path, variables: list[str], options: argparse.Namespace) -> bool:
    """Small collections, each of which both tools must give the verdict in its heading."""
    parts = parts_of("postman/sequences.txt")
    names = [f"{heading.split()[1]}.json" for heading in parts]
    for name, text in zip(names, parts.values(), strict=True):
        items = [request(name, *line.split(" ", 1)) for line in text.strip().splitlines()]
        (folder / name).write_text(collection(name, items))
    ours = by_uat(options.uat, folder, names, variables)
    counts: Counter[str] = Counter()
    for heading, name, verdict in zip(parts, names, ours, strict=True):
        failed = failed_in_newman(options.newman, folder, name, flags("--global-var", variables))
        theirs = "fail" if failed else "pass"
        is_right = theirs == verdict == heading.split()[0]
        counts[f"both {verdict}" if is_right else "WRONG"] += 1
        if not is_right:
            print(f"  WRONG: newman {theirs}, uat {verdict}: {heading}")
    print(" ", ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items())))
    return not counts["WRONG"]


def whole(
    folder: Path, names: list[str], variables: list[str], options: argparse.Namespace
) -> bool:
    """`names` are a collection, and perhaps its environment."""
    more = [*flags("--environment", names[1:]), *flags("--global-var", variables)]
    failed = failed_in_newman(options.newman, folder, names[0], more)
    [ours] = by_uat(options.uat, folder, [names[0], *flags("--env", names[1:])], variables)
    print(f"  newman fails {sorted(failed) or 'nothing'}; uat: {ours}")
    return ours == ("fail" if failed else "pass")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection", nargs="?", type=Path, help="one in place of ours")
    parser.add_argument("--newman", type=Path, help="a newman that is installed already")
    options = parsed(parser)
    options.newman = (options.newman or installed_newman()).absolute()
    with tempfile.TemporaryDirectory() as work:
        if options.collection:
            shutil.copy(options.collection, work)
            holds = whole(Path(work), [options.collection.name], options.var, options)
        else:
            app = server.listen(0)
            threading.Thread(target=app.serve_forever, daemon=True).start()
            variables = [f"host=http://127.0.0.1:{app.server_port}"]
            print("requests")
            copy = shutil.copytree(HERE / "postman", Path(work) / "requests")
            holds = whole(copy, ["requests.json", "environment.json"], variables, options)
            for suite in (sequences, scripts):
                print(suite.__name__)
                (Path(work) / suite.__name__).mkdir()
                holds &= suite(Path(work) / suite.__name__, variables, options)
    sys.exit(0 if holds else 1)


if __name__ == "__main__":
    main()
