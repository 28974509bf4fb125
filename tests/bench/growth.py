"""The row `growth`: how time and memory grow when a job is ten times the size."""

import json
import os
import resource
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import tools
from growth_jobs import JOBS, Job, Project
from measure import Invalid

NAME = "growth"
HEADINGS = ["Job", "Sizes", "CPU time", "Ratio", "Memory", "Ratio", "Target", "Met"]
RUNS = 3
# Ten times is linear. The rest is for sorting, and for caches that the larger job outgrows.
LIMIT = 15
# A job that has gone wrong must not take the machine with it.
ADDRESS_SPACE = 4 << 30


@dataclass
class Cost:
    seconds: float
    mib: float


def limit_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def confirm(project: Project, folder: Path, status: int) -> None:
    """Raises Invalid unless the command ended as it should, and a run left whole reports."""
    printed = (folder / "printed").read_text()
    if status != project.status or project.says not in printed:
        due = f"{project.status} and `{project.says}`"
        raise Invalid(f"uat ended with status {status}, not with {due}:\n{printed[-2000:]}")
    if project.command != "run":
        return
    try:
        cases = json.loads((folder / "out/run.json").read_text())["cases"]
        tests = list(ElementTree.parse(folder / "out/junit.xml").iter("testcase"))
        page = (folder / "out/report.html").read_text()
    except (OSError, ValueError, ElementTree.ParseError) as error:
        raise Invalid(f"a report is missing or broken: {error}") from error
    if not len(cases) == len(tests) == project.cases or "</html>" not in page:
        raise Invalid(f"the reports do not hold {project.cases} cases")


def play(uat: Path, project: Project, parent: Path) -> Cost:
    with tempfile.TemporaryDirectory(prefix="growth-", dir=parent) as name:
        folder = Path(name)
        (folder / "recipes").mkdir()
        for path, text in {"uat.toml": "", **project.files}.items():
            (folder / path).write_text(text)
        # A process that Python starts inherits Python's peak of memory, so GNU time starts uat.
        argv: list[str | Path] = ["time", "--quiet", "--format=%M", "--output=peak", uat]
        argv += [project.command, *(["--out", "out"] if project.command == "run" else [])]
        env = {name: os.environ[name] for name in ("PATH", "HOME", "TMPDIR") if name in os.environ}
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        with (folder / "printed").open("w") as printed:
            status = subprocess.call(
                argv,
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=printed,
                preexec_fn=limit_memory,
            )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        confirm(project, folder, status)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Cost(seconds, int((folder / "peak").read_text()) / 1024)


def cost(uat: Path, project: Project, folder: Path, runs: int) -> Cost:
    costs = [play(uat, project, folder) for _ in range(runs)]
    return Cost(statistics.median(it.seconds for it in costs), max(it.mib for it in costs))


def line(uat: Path, job: Job, folder: Path, runs: int) -> list[str]:
    """The job's line of the table. The last cell says whether its targets are met."""
    sizes = job.size, 10 * job.size
    small, large = (cost(uat, job.project(size), folder, runs) for size in sizes)
    time, memory = large.seconds / small.seconds, large.mib / small.mib
    met = max(time, memory) <= LIMIT and (job.most_mib is None or large.mib <= job.most_mib)
    return [
        job.name,
        f"{sizes[0]:,} → {sizes[1]:,}",
        f"{small.seconds:.2f} → {large.seconds:.2f} s",
        f"{time:.1f}",
        f"{small.mib:.0f} → {large.mib:.0f} MiB",
        f"{memory:.1f}",
        f"≤ {LIMIT}" + (f", and {job.most_mib} MiB" if job.most_mib else ""),
        "yes" if met else "NO",
    ]


def table(uat: Path, folder: Path, runs: int | None) -> list[list[str]]:
    lines = []
    for job in JOBS:
        tools.say(f"{NAME}: {job.name}")
        lines.append(line(uat, job, folder, runs or RUNS))
    return lines
