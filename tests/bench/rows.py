"""The rows of the benchmark: what uat does, what it is compared with, and the target."""

import json
import re
import shlex
import sqlite3
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import databases
import servers
import tools
import work
from measure import Contender, Invalid

CASES = 10_000


@dataclass
class Row:
    work: str
    ours: Contender
    theirs: Contender
    # The most that ours may take, as a multiple of theirs.
    time_limit: float
    memory_limit: float | None = None
    runs: int = 7
    # The most memory that ours may take, whatever theirs does.
    mib_limit: int | None = None


class Bench:
    """Makes contenders, and starts each server when the first needs it."""

    def __init__(self, uat: Path, folder: Path, stack: ExitStack) -> None:
        self.binary, self.folder, self.stack = uat, folder, stack

    def new_folder(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{name}-", dir=self.folder))

    @cached_property
    def nginx(self) -> servers.Nginx:
        return servers.Nginx(self.stack, self.new_folder("nginx"))

    def uat(
        self,
        name: str,
        config: str,
        checks: Sequence[work.Check],
        *flags: str | Path,
        cases: str = "steps",
        phase: str = "scenario",
    ) -> Contender:
        folder = self.new_folder(name)
        (folder / "uat.toml").write_text(config)
        (folder / "recipes").mkdir()
        (folder / "recipes/bench.toml").write_text(work.recipe(checks, cases, phase))
        read_only = "enforced" if phase == "verify" else None
        return Contender(
            "uat",
            [self.binary, "run", "--out", "out", *flags],
            folder,
            lambda _: work.confirm_reports(folder / "out", len(checks), read_only),
        )

    def uat_http(self, count: int, *flags: str | Path) -> Contender:
        checks = [work.http_check(item) for item in range(count)]
        ours = self.uat(f"http-{count}", f'[app]\nurl = "{self.nginx.url}"\n', checks, *flags)
        # uat first asks whether the app is ready.
        return replace(ours, served=(self.nginx.requests, count + 1))

    def uat_verifies(self, url: str, check: Callable[[int], work.Check]) -> Contender:
        checks = [check(item) for item in range(CASES)]
        config = f'[verifiers.{checks[0].kind}]\nurl = "{url}"\n'
        return self.uat(url.split(":")[0], config, checks, phase="verify")

    def hurl(self, count: int) -> Contender:
        folder = self.new_folder(f"hurl-{count}")
        entries = (work.hurl_entry(self.nginx.url, item) for item in range(count))
        (folder / "bench.hurl").write_text("".join(entries))
        argv: list[str | Path] = [tools.hurl(), "--no-output", "bench.hurl"]
        return Contender("Hurl", argv, folder, served=(self.nginx.requests, count))

    def wrk(self, count: int) -> Contender:
        """The limit for one connection. wrk runs for a time, so `count` is scaled from its rate."""
        folder = self.new_folder("wrk")

        def seconds() -> float:
            printed = (folder / "stdout").read_text()
            rate = re.search(r"^Requests/sec: +([\d.]+)", printed, re.MULTILINE)
            if not rate or "Non-2xx" in printed or "Socket errors" in printed:
                raise Invalid(f"not all of wrk's requests were answered:\n{printed}")
            return count / float(rate[1])

        argv = ["wrk", "-t1", "-c1", "-d1s", f"{self.nginx.url}/items/{count // 2}"]
        return Contender("`wrk -c1`", argv, folder, seconds=seconds)

    def postgres_by_hand(self) -> Contender:
        folder = self.new_folder("by-hand")
        theirs = databases.until_ready(self.binary, folder, databases.POSTGRES_BY_HAND)
        return replace(theirs, name="`initdb` and `postgres`")

    def http_run(self) -> Contender:
        return replace(self.uat_http(CASES), name="10,000 HTTP checks")


def http(bench: Bench) -> Row:
    return Row("10,000 HTTP checks", bench.uat_http(CASES), bench.hurl(CASES), 0.7, 0.5)


def limit(bench: Bench) -> Row:
    return Row("10,000 HTTP checks", bench.uat_http(CASES), bench.wrk(CASES), 1.3)


def tenfold(bench: Bench) -> Row:
    ours = bench.uat_http(10 * CASES)
    return Row("100,000 HTTP checks", ours, bench.http_run(), 11, runs=3, mib_limit=300)


def one(bench: Bench) -> Row:
    return Row("One check on a running server", bench.uat_http(1), bench.hurl(1), 1, runs=51)


def lifecycle(bench: Bench) -> Row:
    argv, port = servers.configure_nginx(bench.new_folder("own-nginx"))
    config = f'[app]\nstart = {json.dumps(shlex.join(argv))}\nurl = "http://127.0.0.1:{port}"\n'
    ours = bench.uat("lifecycle", config, [work.http_check(0)])

    def confirm(stdout: str) -> None:
        ours.confirm(stdout)
        if servers.listens(port):
            raise Invalid("uat left nginx running")

    theirs = replace(bench.hurl(1), name="Hurl's one check")
    return Row("Start nginx, one check, stop", replace(ours, confirm=confirm), theirs, 3, runs=51)


def library(bench: Bench) -> Row:
    ours = bench.uat_http(CASES, "--plugin", tools.http_library(bench.binary))
    return Row("10,000 checks through a library", ours, bench.hurl(CASES), 1)


def contract(bench: Bench) -> Row:
    ours = bench.uat_http(CASES)
    (ours.folder / "openapi.json").write_text(work.openapi_document())
    with (ours.folder / "uat.toml").open("a") as config:
        config.write('[verifiers.http]\nopenapi = "openapi.json"\n')

    def confirm(stdout: str) -> None:
        if (ours.folder / "out/run.json").read_text().count("contract.violations is") != CASES:
            raise Invalid("not every check was held to the document")
        ours.confirm(stdout)

    held = replace(ours, confirm=confirm)
    return Row("10,000 checks held to OpenAPI", held, bench.http_run(), 1.2)


def sqlite(bench: Bench) -> Row:
    file = bench.new_folder("database") / "items.db"
    with closing(sqlite3.connect(file)) as database:
        database.executescript(work.sql_table(CASES))
    ours = replace(bench.uat_verifies(f"sqlite://{file}", work.sql_check), database_file=file)
    return Row("10,000 SQLite verifies", ours, bench.http_run(), 1)


def redis(bench: Bench) -> Row:
    server = servers.Redis(bench.stack, bench.new_folder("redis-server"))
    server.send(work.redis_hashes(CASES))
    ours = replace(
        bench.uat_verifies(server.url, work.redis_check),
        served=(lambda: server.statistic("keyspace_hits"), CASES),
        connections=server.connections,
    )
    return Row("10,000 Redis verifies", ours, bench.http_run(), 1)


def postgres(bench: Bench) -> Row:
    server = servers.Postgres(bench.stack, bench.new_folder("postgres-server"))
    psql: list[str | Path] = [tools.psql(), "-XqAt", "-v", "ON_ERROR_STOP=1", server.url]
    subprocess.check_output(psql, input=f"{work.sql_table(CASES)}; analyze", text=True)
    folder = bench.new_folder("psql")
    queries = (f"{work.sql_check(item).text};\n" for item in range(CASES))
    (folder / "queries.sql").write_text("".join(queries))

    def confirm(stdout: str) -> None:
        if stdout.splitlines() != [f"{item}|item {item}" for item in range(CASES)]:
            raise Invalid("psql did not print every row")

    ours = replace(bench.uat_verifies(server.url, work.sql_check), connections=server.connections)
    theirs = Contender("psql", [*psql, "-f", "queries.sql"], folder, confirm)
    return Row("10,000 PostgreSQL verifies", ours, theirs, 3)


def jobs(bench: Bench) -> Row:
    config = f'[app]\nurl = "{servers.SlowApp(bench.stack).url}"\n'
    checks = [work.Check("http", "GET /slow", ["status == 204"])] * 40
    eight, single = (bench.uat("jobs", config, checks, "--jobs", n, cases="stories") for n in "81")
    theirs = replace(single, name="`--jobs 1`")
    return Row("40 stories of 250 ms, `--jobs 8`", eight, theirs, 1 / 7, runs=3)


def ready(bench: Bench) -> Row:
    ours = databases.until_ready(bench.binary, bench.new_folder("ready"), databases.OWN_POSTGRES)
    return Row("A ready PostgreSQL, on a second run", ours, bench.postgres_by_hand(), 1 / 3)


def reset(bench: Bench) -> Row:
    ours = databases.one_reset(bench.binary, bench.new_folder("reset"))
    return Row("A reset of 1,000 rows in 20 tables", ours, bench.postgres_by_hand(), 1 / 20)


def chaos(bench: Bench) -> Row:
    ours, theirs = (
        databases.chaos(bench.binary, bench.new_folder("chaos"), reset) for reset in (True, False)
    )
    return Row(f"{databases.VARIATIONS} variations, with `reset`", ours, theirs, 1 / 10, runs=3)


ROWS: dict[str, Callable[[Bench], Row]] = {
    row.__name__: row
    for row in (
        *(http, limit, tenfold, one, lifecycle, library, sqlite, redis, postgres, jobs),
        *(ready, reset, chaos, contract),
    )
}
