"""Installs and builds the programs that the benchmark runs."""

import os
import subprocess
import sys
from pathlib import Path

from measure import Invalid

ROOT = Path(__file__).resolve().parents[2]
TARGET = ROOT / "target"
HURL_VERSION = "8.0.1"
HTTP_LIBRARY = "uat_http_plugin"


def say(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr)


def call(*argv: str | Path) -> None:
    if subprocess.run(argv, cwd=ROOT, stdout=sys.stderr).returncode != 0:
        raise Invalid(f"`{' '.join(map(str, argv))}` failed")


def install_system_packages() -> None:
    call("tests/setup", "--bench")
    # Debian keeps nginx here.
    os.environ["PATH"] += ":/usr/sbin"


def build_uat() -> Path:
    """The very binary that the packages hold."""
    say("building uat and its libraries with scripts/build")
    built = subprocess.run([ROOT / "scripts/build"], stdout=subprocess.PIPE, text=True)
    if built.returncode != 0:
        raise Invalid("`scripts/build` failed")
    return Path(built.stdout.strip()) / "uat"


def http_library(uat: Path) -> Path:
    """The library that was built along with `uat`."""
    library = uat.parent / f"examples/lib{HTTP_LIBRARY}.so"
    if not library.exists():
        raise Invalid(f"{library} is missing: build it with `--example {HTTP_LIBRARY}`")
    return library


def hurl() -> Path:
    home = TARGET / f"hurl-{HURL_VERSION}"
    if not (home / "bin/hurl").exists():
        say(f"installing Hurl {HURL_VERSION} from crates.io in {home}")
        call("cargo", "install", "hurl", "--version", HURL_VERSION, "--locked", "--root", home)
    return home / "bin/hurl"


def psql() -> Path | str:
    """The real program. The `psql` on Debian's PATH is a script that would add to its time."""
    return max(Path("/usr/lib/postgresql").glob("*/bin/psql"), default="psql")
