"""Checks that signals and exit codes pass through a way of starting uat.

    signals.py [--direct] COMMAND...

With --direct, COMMAND is also sent each signal itself. That is not asked of `npx`, which runs
every package's command through a shell that may not pass them on.
"""

import contextlib
import fcntl
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable, Iterator
from pathlib import Path

STUCK = "touch stuck; sleep 3600"
MARK = "UAT_TEST_PROJECT"


def wait_until(what: str, holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)


class Run:
    """`COMMAND run` in the foreground of a terminal of its own."""

    def __init__(self, command: list[str], project: Path) -> None:
        self.project = project
        self.keyboard, terminal = os.openpty()
        with (project / "output").open("w") as output:
            self.child = subprocess.Popen(
                [*command, "run", "--config", project / "uat.toml"],
                env={**os.environ, MARK: str(project)},
                stdin=terminal,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=take_terminal,
            )
        os.close(terminal)

    def wait_for(self, file: str) -> None:
        wait_until(f"`{file}` is written", (self.project / file).exists)

    def press_ctrl_c(self) -> None:
        os.write(self.keyboard, b"\x03")

    def let_go(self) -> None:
        (self.project / "let-go").touch()

    def processes(self) -> list[int]:
        mark, found = f"{MARK}={self.project}".encode(), []
        for environment in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                if mark in environment.read_bytes().split(b"\0"):
                    found.append(int(environment.parent.name))
        return found

    def ends(self, *codes: int, in_order: bool = True) -> None:
        code = self.child.wait(120)
        assert code in codes, f"it ended with {code}, not {codes}"
        wait_until("no process is left", lambda: not self.processes())
        ended_in_order = (self.project / "ended-in-order").exists()
        assert ended_in_order == in_order, f"the app had its grace: {ended_in_order}"


def take_terminal() -> None:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    # A background job inherits these as ignored.
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def playing(command: list[str], line: str) -> Iterator[Run]:
    with tempfile.TemporaryDirectory() as folder:
        project = Path(shutil.copytree(Path(__file__).with_name("stubborn"), f"{folder}/project"))
        (project / "line.sh").write_text(line)
        run = Run(command, project)
        try:
            yield run
        except BaseException:
            print(f"{command} said:\n{(project / 'output').read_text()}", file=sys.stderr)
            for pid in run.processes():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            raise
        finally:
            os.close(run.keyboard)


def exit_codes_come_back(command: list[str]) -> None:
    for line, code in [("true", 0), ("false", 1)]:
        with playing(command, line) as run:
            run.let_go()
            run.ends(code)
    refused = subprocess.run([*command, "guide", "a  $b *"], capture_output=True, text=True)
    assert refused.returncode == 2 and "`a  $b *`" in refused.stderr, refused


def one_ctrl_c_leaves_the_app_its_grace(command: list[str]) -> None:
    with playing(command, STUCK) as run:
        run.wait_for("stuck")
        run.press_ctrl_c()
        run.wait_for("terminated")
        # Time for a second copy of the signal to do its harm.
        time.sleep(1)
        run.let_go()
        # A shell shows both as 130.
        run.ends(130, -signal.SIGINT)


def a_second_ctrl_c_skips_the_grace(command: list[str]) -> None:
    with playing(command, STUCK) as run:
        run.wait_for("stuck")
        run.press_ctrl_c()
        run.wait_for("terminated")
        run.press_ctrl_c()
        run.ends(130, -signal.SIGINT, in_order=False)


def each_signal_ends_everything(command: list[str]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
        with playing(command, STUCK) as run:
            run.wait_for("stuck")
            run.let_go()
            run.child.send_signal(number)
            run.ends(-number if number == signal.SIGKILL else 128 + number)


def main() -> None:
    direct = sys.argv[1] == "--direct"
    command = sys.argv[1 + direct :]
    exit_codes_come_back(command)
    one_ctrl_c_leaves_the_app_its_grace(command)
    a_second_ctrl_c_skips_the_grace(command)
    if direct:
        each_signal_ends_everything(command)


if __name__ == "__main__":
    main()
