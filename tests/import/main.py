"""Compares the verdicts of Hurl files with those of the recipes that `uat import` makes of them."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import uuid
from collections import Counter
from pathlib import Path
from urllib.parse import unquote_plus

import matrix
import server

HERE = Path(__file__).resolve().parent
TARGET = HERE.parents[1] / "target"
HURL_VERSION = "8.0.1"
GIVEN = ["seven=7", "word=ab", "pair=a&b=c"]
GIVEN += ["zeros=007", "price=1.50", "plus=+1", "power=1e3", 'quoted="007"']


def installed_hurl() -> Path:
    home = TARGET / f"hurl-{HURL_VERSION}"
    if not (home / "bin/hurl").exists():
        install = ["cargo", "install", "hurl", "--version", HURL_VERSION, "--locked"]
        subprocess.run([*install, "--root", str(home)], check=True)
    return home / "bin/hurl"


def built_uat() -> Path:
    subprocess.run(["cargo", "build", "--bin", "uat", "--target-dir", TARGET], check=True)
    return TARGET / "debug/uat"


def flags(flag: str, variables: list[str]) -> list[str]:
    run = uuid.uuid4().hex[:10]
    return [word for it in variables for word in (flag, it.replace("{run}", run))]


def by_hurl(hurl: Path, folder: Path, names: list[str], variables: list[str]) -> list[bool]:
    argv = [str(hurl), "--json", "--jobs", "1", *flags("--variable", variables), *names]
    ran = subprocess.run(argv, cwd=folder, capture_output=True, text=True)
    results = [json.loads(line) for line in ran.stdout.splitlines()]
    if len(results) != len(names):
        sys.exit(f"Hurl gave {len(results)} results for {len(names)} files:\n{ran.stderr[-2000:]}")
    return [it["success"] for it in results]


def by_uat(uat: Path, folder: Path, names: list[str], variables: list[str]) -> list[str]:
    """For each file `pass`, `fail`, or `manual` if only its manual checks keep it from passing."""
    (folder / "uat.toml").write_text("")
    ran = subprocess.run(
        [uat, "import", *names, "--out", "recipes"], cwd=folder, capture_output=True, text=True
    )
    if ran.returncode != 0:
        sys.exit(ran.stderr)
    recipes = re.findall(r"^Wrote recipes/(.*?)\.toml:", ran.stdout, re.MULTILINE)
    print(" ", re.findall(r"^.* left as manual$", ran.stdout, re.MULTILINE)[-1])
    argv = [str(uat), "run", "--out", "out", *flags("--var", variables)]
    ran = subprocess.run(argv, cwd=folder, capture_output=True, text=True)
    if ran.returncode not in (0, 1):
        sys.exit(ran.stderr)
    reasons: dict[str, set[str]] = {it: set() for it in recipes}
    for case in json.loads((folder / "out/run.json").read_text())["cases"]:
        reasons[case["recipe"]].add(case.get("reason") or "")
    verdicts = []
    for seen in reasons.values():
        bad = seen - {"", "CONDITION"}
        verdict = "fail" if bad or not seen else "pass"
        verdicts.append("manual" if bad == {"UNVERIFIABLE"} else verdict)
    return verdicts


def compare(
    title: str, folder: Path, variables: list[str], options: argparse.Namespace
) -> Counter[str]:
    print(title)
    names = sorted(it.name for it in folder.glob("*.hurl"))
    theirs = by_hurl(options.hurl, folder, names, variables)
    ours = by_uat(options.uat, folder, names, variables)
    counts: Counter[str] = Counter()
    for name, passes, verdict in zip(names, theirs, ours, strict=True):
        outcome = {
            (True, "pass"): "both pass",
            (False, "fail"): "both fail",
            (True, "fail"): "stricter",
            (False, "pass"): "WRONG",
        }.get((passes, verdict), "manual")
        counts[outcome] += 1
        is_odd = outcome in ("stricter", "manual") and (options.verbose or len(names) < 1000)
        if outcome == "WRONG" or is_odd:
            lines = (folder / name).read_text().strip().splitlines()
            print(f"  {outcome}: {name}: {unquote_plus(lines[0])} … {lines[-1]}")
    print(" ", ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items())))
    return counts


def parts_of(name: str) -> dict[str, str]:
    parts = (HERE / name).read_text().split("\n# --- ")[1:]
    return dict(it.partition("\n")[::2] for it in parts)


def own_files(work: Path, options: argparse.Namespace) -> bool:
    app = server.listen(0)
    threading.Thread(target=app.serve_forever, daemon=True).start()
    variables = [f"host=http://127.0.0.1:{app.server_port}", "run=r{run}", *GIVEN]
    suites = [
        ("passing", parts_of("passing.hurl"), {"both pass"}),
        ("failing", parts_of("failing.hurl"), {"both fail"}),
        ("matrix", matrix.files(), {"both pass", "both fail", "stricter", "manual"}),
    ]
    holds = True
    for title, files, allowed in suites:
        shutil.copytree(HERE / "files", work / title / "files")
        for name, text in files.items():
            (work / title / f"{name}.hurl").write_text(text)
        holds &= set(compare(title, work / title, variables, options)) <= allowed
    return holds


def parsed(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Adds the options that every comparison has, and reads the command line."""
    parser.add_argument(
        "--var", action="append", default=[], help="NAME=VALUE; {run} is new for each tool"
    )
    parser.add_argument("--uat", type=Path, help="a uat that is built already")
    parser.add_argument("-v", "--verbose", action="store_true", help="list every difference")
    options = parser.parse_args()
    options.uat = (options.uat or built_uat()).resolve()
    return options


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="Hurl files, in place of ours")
    parser.add_argument("--hurl", type=Path, help="a Hurl that is built already")
    options = parsed(parser)
    options.hurl = (options.hurl or installed_hurl()).resolve()
    with tempfile.TemporaryDirectory() as work:
        if options.folder:
            copy = shutil.copytree(options.folder, Path(work) / "suite")
            counts = compare(str(options.folder), copy, options.var, options)
            holds = not counts["WRONG"] and not counts["stricter"]
        else:
            holds = own_files(Path(work), options)
    sys.exit(0 if holds else 1)


if __name__ == "__main__":
    main()
