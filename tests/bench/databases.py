"""The contenders of the rows about `use = "postgres"` and `reset`."""

import json
import shlex
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sign_up
import tools
from measure import Contender, Invalid

TABLES, ROWS, STORIES, VARIATIONS = 20, 1000, 20, 80

OWN_POSTGRES = '[services.db]\nuse = "postgres"\n'
SCRIPT = shlex.quote(str(tools.ROOT / "tests/bench/postgres"))
POSTGRES_BY_HAND = f"""\
[services.db]
prepare = {json.dumps(SCRIPT + " init {{workdir}}")}
start = {json.dumps(SCRIPT + " serve {{workdir}} {{services.db.port}}")}
env = {{ PGPASSWORD = "bench-only-1" }}
ready = {{ kind = "sql", text = "select 1" }}

[verifiers.sql]
url = "postgres://shop:bench-only-1@127.0.0.1:{{{{services.db.port}}}}/postgres"
"""

Cases = list[dict[str, Any]]


def write_project(folder: Path, config: str, recipe: str) -> None:
    (folder / "uat.toml").write_text(config)
    (folder / "recipes").mkdir()
    (folder / "recipes/bench.toml").write_text(f'id = "bench"\ntitle = "Benchmark"\n{recipe}')


def story(number: int, text: str, expect: str) -> str:
    check = f'{{ kind = "sql", text = "{text}", expect = ["{expect}"] }}'
    return f'[[stories]]\nid = "story-{number}"\ntext = "A story"\nscenario = [{check}]\n'


def timed_by_its_record(uat: Path, folder: Path, ms: Callable[[Cases], float]) -> Contender:
    def seconds() -> float:
        cases = json.loads((folder / "out/run.json").read_text())["cases"]
        if any(case["verdict"] != "pass" for case in cases):
            raise Invalid("a case did not pass")
        return ms(cases) / 1000

    return Contender("uat", [uat, "run", "--out", "out"], folder, seconds=seconds)


def until_ready(uat: Path, folder: Path, config: str) -> Contender:
    """The time from the start of the run to that of its first case."""
    write_project(folder, config, story(0, "select 1", "value == 1"))
    return timed_by_its_record(uat, folder, lambda cases: cases[0]["started_ms"])


def one_reset(uat: Path, folder: Path) -> Contender:
    """The mean time between two stories, each of which finds the setup's rows and changes all."""
    tables = [f"t{number}" for number in range(TABLES)]
    setup = "; ".join(
        f"create table {table} (id serial primary key, n int, parent int references {parent}); "
        f"insert into {table} (n, parent) select 1, 1 from generate_series(1, {ROWS // TABLES})"
        for table, parent in zip(tables, [tables[0], *tables], strict=False)
    )
    change = "".join(f"update {table} set n = n + 1; " for table in tables)
    total = " + ".join(f"(select sum(n) from {table})" for table in tables)
    stories = (story(n, f"{change}select {total}", f"value == {2 * ROWS}") for n in range(STORIES))
    recipe = f'setup = [{{ kind = "sql", text = "{setup}" }}]\n{"".join(stories)}'
    write_project(folder, f"[app]\nreset = true\n{OWN_POSTGRES}", recipe)

    def gap(cases: Cases) -> float:
        return statistics.fmean(
            later["started_ms"] - earlier["started_ms"] - earlier["duration_ms"]
            for earlier, later in zip(cases[1:], cases[2:], strict=False)
        )

    return timed_by_its_record(uat, folder, gap)


def chaos(uat: Path, folder: Path, reset: bool) -> Contender:
    start = json.dumps(shlex.join(["exec", sys.executable, sign_up.__file__]))
    env = '{ PORT = "{{port}}", DATABASE = "{{workdir}}/users.db" }'
    body = ", ".join(f'{field} = "ann"' for field in sign_up.FIELDS)
    write = f'kind = "http", text = "POST /users", json = {{ {body} }}, expect = ["status == 201"]'
    write_project(
        folder,
        f"[app]\nstart = {start}\nenv = {env}\nreset = {json.dumps(reset)}\n",
        f'[[steps]]\nid = "sign-up"\ntitle = "Ann signs up"\nscenario = [{{ {write} }}]\n',
    )

    def confirm(stdout: str) -> None:
        if (tried := json.loads(stdout)["tried"]) != VARIATIONS:
            raise Invalid(f"chaos tried {tried} variations, not {VARIATIONS}")

    flags = ["--max", str(VARIATIONS), "--seed", "1", "--json"]
    return Contender("without `reset`", [uat, "chaos", *flags], folder, confirm)
