"""The jobs of the row `growth`. Each writes a project of a given size."""

import json
import shlex
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path


@dataclass
class Project:
    files: dict[str, str]
    command: str = "run"
    # The cases that a run's reports must hold.
    cases: int = 1
    # How the command must end, and something that it must print.
    status: int = 0
    says: str = ""


@dataclass
class Job:
    name: str
    size: int
    project: Callable[[int], Project]
    # The most memory that ten times the size may take.
    most_mib: int | None = None


APP = shlex.join([sys.executable, str(Path(__file__).with_name("growth_app.py"))])
WITH_APP = f"""[app]
start = {json.dumps("exec " + APP + " {{port}}")}
url = "http://127.0.0.1:{{{{port}}}}"
"""
# A check that starts no process, so that the harness's own work shows.
WITH_SQLITE = {"uat.toml": '[verifiers.sql]\nurl = "sqlite://empty.db"\n', "empty.db": ""}
SELECT = 'kind = "sql", text = "select 1"'


def recipe(body: Iterable[str], name: str = "r") -> dict[str, str]:
    return {f"recipes/{name}.toml": f'id = "{name}"\ntitle = "R"\n' + "".join(body)}


def step(keys: str, number: int = 0) -> str:
    return f'[[steps]]\nid = "s{number}"\ntitle = "S"\n{keys}\n'


def story(keys: str, number: int = 0) -> str:
    return f'[[stories]]\nid = "s{number}"\ntext = "S"\n{keys}\n'


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def judging(output: str, *expect: str, says: str = "", **files: str) -> Project:
    """One command that prints `output`. If it `says` something, that is why it fails."""
    keys = f'text = "cat data", timeout = "5m", expect = {json.dumps(expect)}'
    check = f'scenario = {{ kind = "command", {keys} }}'
    return Project(
        {**recipe([step(check)]), "data": output, **files}, status=int(bool(says)), says=says
    )


def records(count: int) -> list[dict[str, object]]:
    return [{"id": number, "name": "x"} for number in range(count)]


def cookies(count: int) -> Project:
    steps = (step('scenario = { kind = "http", text = "/session" }', it) for it in range(count))
    return Project({**recipe(steps), "uat.toml": WITH_APP}, cases=count)


def includes(count: int) -> Project:
    data = {"seen": records(count), "wanted": records(count)[::-1]}
    return judging(compact(data), "json.seen includes json.wanted")


def includes_equal(count: int) -> Project:
    data = {"seen": [1] * count, "wanted": [1] * count}
    return judging(compact(data), "json.seen includes json.wanted")


def includes_none(count: int) -> Project:
    data = {"seen": records(count), "wanted": records(2 * count)[count:]}
    return judging(compact(data), "json.seen includes json.wanted", says="no item has")


def members(count: int) -> Project:
    data = {"seen": records(count), "others": records(2 * count)[count:]}
    expect = "every json.seen[*].id in json.seen[*].id", "every json.seen not in json.others"
    return judging(compact(data), *expect)


def lists(count: int) -> Project:
    expect = "json is unique", f"json distinct length == {count}", "json[*].id sort first == 0"
    return judging(compact(records(count)[::-1]), *expect, "every json[*].id >= 0")


def structures(count: int) -> Project:
    files = {"stored.json": compact(records(count)[::-1])}
    return judging(compact(records(count)), "json snapshot stored.json", says="differs", **files)


def texts(count: int) -> Project:
    seen, stored = (
        "".join(f"{word if number % 10 == 0 else 'line'} {number}\n" for number in range(count))
        for word in ("new", "old")
    )
    return judging(seen, "stdout snapshot stored", says="differs", stored=stored)


def descents(depth: int) -> Project:
    nested = '{"a":' * depth + compact(list(range(20_000))) + "}" * depth
    return judging(nested, "json..a..a not contains 0", says="not contains 0")


def small_objects(mib: int) -> str:
    return "[" + '{"a":0},' * ((mib << 17) - 1) + '{"a":1}]'


def large_json(judged: bool, mib: int) -> Project:
    expect = f"json length == {mib << 17}", "json[-1].a == 1", "every json[*].a < 2"
    expect_more = "json[?@.a == 1] length == 1", "json..password not exists"
    return judging(small_objects(mib), *((*expect, *expect_more) if judged else ["exit_code == 0"]))


def large_response(mib: int) -> Project:
    keys = 'text = "/data", timeout = "5m", expect = "json[*].a contains 1"'
    check = f'scenario = {{ kind = "http", {keys} }}'
    return Project({**recipe([step(check)]), "uat.toml": WITH_APP, "data": small_objects(mib)})


def witnesses(count: int) -> Project:
    files = dict(WITH_SQLITE)
    for number in range(count):
        role = "reads" if number % 2 else "writes"
        witness = f'witnesses = [{{ id = "w", proof = "select 1", {role} = ["s0"] }}]\n'
        checks = f"writes = true\nscenario = {{ {SELECT} }}\nverify = {{ {SELECT} }}"
        files |= recipe([witness, step(checks)], f"r{number}")
    return Project(files, cases=count)


def capturing(number: int) -> str:
    return f'{{ {SELECT}, capture = {{ c{number} = "value" }} }}'


def unchanged(count: int) -> Project:
    verify = f'verify = {{ {SELECT}, expect = "value unchanged" }}'
    steps = (step(f"scenario = {capturing(it)}\n{verify}", it) for it in range(count))
    return Project(recipe(steps) | WITH_SQLITE, cases=count)


def setup_captures(count: int) -> Project:
    setup = "setup = [\n" + "".join(f"{capturing(it)},\n" for it in range(count)) + "]\n"
    stories = (story(f"verify = {{ {SELECT} }}", it) for it in range(count))
    return Project(recipe([setup, *stories]) | WITH_SQLITE, cases=count + 1)


def recipe_vars(count: int) -> Project:
    variables = "[vars]\n" + "".join(f"v{it} = {it}\n" for it in range(count))
    stories = (story(f"verify = {{ {SELECT} }}", it) for it in range(count))
    return Project(recipe([variables, *stories]) | WITH_SQLITE, cases=count)


def rows(count: int) -> Project:
    keys = f'each = "rows.csv"\nverify = {{ {SELECT}, expect = "value <= {{{{n number}}}}" }}'
    table = "n\n" + "".join(f"{it + 1}\n" for it in range(count))
    return Project({**recipe([story(keys)]), **WITH_SQLITE, "rows.csv": table}, cases=count)


def each(count: int) -> Project:
    flow = f'flows.one = [{{ {SELECT}, expect = "value <= {{{{item.id + 1}}}}" }}]\n'
    listing = 'scenario = { kind = "command", text = "cat data", capture = { all = "json" } }'
    body = [flow, step(listing + '\nverify = { use = "one", each = "{{all}}" }')]
    return Project({**recipe(body), **WITH_SQLITE, "data": compact(records(count))})


def unknown_variables(count: int) -> Project:
    check = 'scenario = {{ kind = "sql", text = "select {0}", capture = {{ found{1} = "value" }} }}'
    steps = (step(check.format(f"{{{{lost{it}}}}}", it), it) for it in range(count))
    return Project(recipe(steps) | WITH_SQLITE, "lint", status=2, says=f"{count} errors")


def unknown_beside_locals(count: int) -> Project:
    keys = 'vars = {{ own{1} = 1 }}\nscenario = {{ kind = "sql", text = "select {0}" }}'
    steps = (step(keys.format(f"{{{{lost{it}}}}}", it), it) for it in range(count))
    return Project(recipe(steps) | WITH_SQLITE, "lint", status=2, says=f"{count} errors")


def unknown_after(count: int) -> Project:
    files = dict(WITH_SQLITE)
    for it in range(count):
        files |= recipe([f'after = ["lost{it}"]\n', step(f"verify = {{ {SELECT} }}")], f"found{it}")
    return Project(files, "lint", says=f"and {count - 100} more")


JOBS = [
    Job("Session cookies, with `…` in the app's log", 200, cookies),
    Job("`includes`, on distinct items", 500, includes),
    Job("`includes`, on equal items", 1000, includes_equal),
    Job("`includes` that fails on every item", 500, includes_none),
    Job("`every … in` another list", 500, members),
    Job("`is unique`, `distinct`, `sort` and `every`", 2000, lists),
    Job("A snapshot whose items all differ", 2000, structures),
    Job("A snapshot of text, in lines", 2000, texts),
    Job("`json..a..a` on 109 kB, by depth", 10, descents),
    Job("MiB of JSON that nothing judges", 2, partial(large_json, False), 160),
    Job("MiB of JSON, judged five ways", 2, partial(large_json, True), 200),
    Job("MiB of JSON over HTTP, judged", 2, large_response, 200),
    Job("Recipes that share a witness", 300, witnesses),
    Job("Captures, with `unchanged`", 500, unchanged),
    Job("Setup captures, and as many stories", 500, setup_captures),
    Job("A recipe's `vars`, and as many stories", 500, recipe_vars),
    Job("Rows from a file", 500, rows),
    Job("A flow for `each` item", 500, each),
    Job("Lint, with unknown variables", 500, unknown_variables),
    Job("The same, in steps that have `vars`", 500, unknown_beside_locals),
    Job("Lint, with unknown names in `after`", 500, unknown_after),
]
