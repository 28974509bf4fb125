"""`just bench`: measures uat beside Hurl, wrk and psql, and holds each figure to its target."""

import argparse
import os
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import growth
import tools
from measure import Invalid, Result, compare
from rows import ROWS, Bench, Row

HEADINGS = ["Work", "uat", "Against", "Ratio", "Target", "Met"]
NAMES = [*ROWS, growth.NAME]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="just bench",
        description=__doc__,
        epilog="Exits with 1 if a target is missed, and with 2 if a run did not do its work.",
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(NAMES)}; default: all")
    parser.add_argument("--runs", type=int, metavar="N", help="timed runs of each contender")
    parser.add_argument("--uat", type=Path, metavar="FILE", help="measure this binary, unbuilt")
    parser.add_argument("--keep", action="store_true", help="keep the recipes and the reports")
    chosen = parser.parse_args()
    for name in set(chosen.rows) - set(NAMES):
        parser.error(f"there is no row `{name}`; the rows are {', '.join(NAMES)}")
    if chosen.runs is not None and chosen.runs < 1:
        parser.error("--runs must be at least 1")
    return chosen


def duration(result: Result) -> str:
    scale, unit, digits = (1000, "ms", 1) if result.median < 0.1 else (1, "s", 2)
    median, least, most = (
        f"{seconds * scale:.{digits}f}"
        for seconds in (result.median, min(result.seconds), max(result.seconds))
    )
    return f"{median} {unit} ({least}–{most})"


def judge(row: Row, ours: Result, theirs: Result) -> list[list[str]]:
    """The row's lines of the table. The last cell of each says whether its target is met."""

    def line(work: str, own: str, other: str, ratio: float, limit: float) -> list[str]:
        cells = [work, own, f"{row.theirs.name}: {other}", f"{ratio:.3g}", f"≤ {limit:.3g}"]
        return [*cells, "yes" if ratio <= limit else "NO"]

    figures = f"{duration(ours)}, {ours.mib:.0f} MiB", f"{duration(theirs)}, {theirs.mib:.0f} MiB"
    lines = [line(row.work, *figures, ours.median / theirs.median, row.time_limit)]
    if row.memory_limit:
        figures = f"{ours.mib:.0f} MiB", f"{theirs.mib:.0f} MiB"
        lines.append(line("… their memory", *figures, ours.mib / theirs.mib, row.memory_limit))
    if row.mib_limit:
        met = "yes" if ours.mib <= row.mib_limit else "NO"
        lines.append(["… their memory", f"{ours.mib:.0f} MiB", "", "", f"≤ {row.mib_limit}", met])
    if ours.connections is not None:
        met = "yes" if ours.connections == 1 else "NO"
        lines.append(["… their connections", str(ours.connections), "", "", "1", met])
    return lines


def print_table(headings: list[str], lines: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(headings, *lines, strict=True)]
    for cells in [headings, ["-" * width for width in widths], *lines]:
        print("|", " | ".join(map(str.ljust, cells, widths)), "|")


def main() -> int:
    chosen = arguments()
    # Leave by an exception, so that the servers are stopped.
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    tools.install_system_packages()
    uat = chosen.uat.resolve() if chosen.uat else tools.build_uat()
    lines, growth_lines = [], []
    with ExitStack() as stack:
        if chosen.keep:
            folder = tempfile.mkdtemp(prefix="uat-bench-")
            tools.say(f"the files stay in {folder}")
        else:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="uat-bench-"))
        bench = Bench(uat, Path(folder), stack)
        for name in chosen.rows or NAMES:
            if name == growth.NAME:
                growth_lines = growth.table(uat, Path(folder), chosen.runs)
                continue
            row = ROWS[name](bench)
            runs = chosen.runs or row.runs
            tools.say(f"{name}: {runs} runs of each, at a load average of {os.getloadavg()[0]:.1f}")
            lines += judge(row, *compare(row.ours, row.theirs, runs))
    for headings, table in (HEADINGS, lines), (growth.HEADINGS, growth_lines):
        if table:
            print_table(headings, table)
            print()
    return 0 if all(line[-1] == "yes" for line in lines + growth_lines) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Invalid as invalid:
        tools.say(str(invalid))
        sys.exit(2)
