"""Times two commands in turn, and refuses a run that did not do all its work."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path


class Invalid(Exception):
    """Something went wrong, so that no figure would mean anything."""


@dataclass
class Contender:
    name: str
    argv: Sequence[str | Path]
    folder: Path
    # Is given the run's standard output, and raises Invalid unless it shows all the work done.
    confirm: Callable[[str], None] = lambda _: None
    # The server's own count of requests so far, and how many of them each run must add.
    served: tuple[Callable[[], int], int] | None = None
    # The database's own count of connections so far.
    connections: Callable[[], int] | None = None
    # A database file, each opening of which counts as a connection.
    database_file: Path | None = None
    # The time that counts, by the run's own record, where that is not the whole process's.
    seconds: Callable[[], float] | None = None


@dataclass
class Result:
    # The peak resident memory of the largest process.
    mib: float
    # The most that any run made.
    connections: int | None
    seconds: list[float] = field(default_factory=list)

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def compare(ours: Contender, theirs: Contender, runs: int) -> tuple[Result, Result]:
    results = warm_up(ours), warm_up(theirs)
    for _ in range(runs):
        for contender, result in zip((ours, theirs), results, strict=True):
            seconds, connections = run(contender)
            result.seconds.append(seconds)
            if connections is not None:
                result.connections = max(connections, result.connections or 0)
    return results


def warm_up(contender: Contender) -> Result:
    """An untimed run, under the instruments that would slow a timed one."""
    # A process that Python starts inherits Python's peak of memory, so GNU time starts this one.
    peak, trace = contender.folder / "peak", contender.folder / "trace"
    instruments: list[str | Path] = ["time", "--format=%M", "--output", peak]
    if contender.database_file:
        instruments += ["strace", "-f", "--seccomp-bpf", "-e", "trace=/^open", "-o", trace]
    _, connections = run(contender, instruments)
    if contender.database_file:
        connections = trace.read_text().count(f'{contender.database_file.name}"')
    return Result(int(peak.read_text()) / 1024, connections)


def run(contender: Contender, instruments: Sequence[str | Path] = ()) -> tuple[float, int | None]:
    """One confirmed run: its seconds, and the connections that it made."""
    count_served, due = contender.served or (lambda: 0, 0)
    count_connections = contender.connections or (lambda: 0)
    served, connections = count_served(), count_connections()
    stdout, stderr = contender.folder / "stdout", contender.folder / "stderr"
    # A proxy, or a CI system's variables, would change what the contenders do.
    names = "PATH", "HOME", "TMPDIR", "XDG_CACHE_HOME"
    env = {name: os.environ[name] for name in names if name in os.environ}
    with stdout.open("w") as out, stderr.open("w") as err:
        argv = [*instruments, *contender.argv]
        began = time.perf_counter()
        status = subprocess.call(
            argv, cwd=contender.folder, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=err
        )
        seconds = time.perf_counter() - began
    if status != 0:
        last_words = (stdout.read_text() + stderr.read_text())[-2000:]
        raise Invalid(f"{contender.name} ended with status {status}:\n{last_words}")
    served, connections = count_served() - served, count_connections() - connections
    if served != due:
        raise Invalid(f"the server had {served} requests from {contender.name}, not {due}")
    contender.confirm(stdout.read_text())
    if contender.seconds:
        seconds = contender.seconds()
    return seconds, connections if contender.connections else None
