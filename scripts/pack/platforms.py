"""Reads from a built file which platform it is for, and refuses one that needs a newer system."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

Version = tuple[int, ...]

# The oldest systems that the packages run on. scripts/build asks the linker for the same.
GLIBC: Version = (2, 28)
MACOS: Version = (11, 0)

ELF_MACHINES = {"Advanced Micro Devices X86-64": "x86_64", "AArch64": "aarch64"}
MACH_O_MACHINES = {"x86_64": "x86_64", "arm64": "aarch64"}
# What every system with glibc has. Anything else would have to be installed first.
SYSTEM_LIBRARY = re.compile(r"(lib(c|m|dl|rt|util|pthread|gcc_s)|ld-linux-[\w-]+)\.so\.\d")


class Refused(Exception):
    """Why nothing is packed."""


@dataclass(frozen=True)
class Platform:
    triple: str
    wheel_tag: str
    library_suffix: str


def parse_version(text: str) -> Version:
    return tuple(int(part) for part in text.split("."))


def dotted(version: Version, dot: str = ".") -> str:
    return dot.join(map(str, version))


def output(*command: str | Path) -> str:
    ran = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "LC_ALL": "C"})
    if ran.returncode != 0:
        line = " ".join(map(str, command))
        raise Refused(f"`{line}` ended with {ran.returncode}: {ran.stderr.strip()}")
    return ran.stdout


def platform_of(file: Path, glibc: Version) -> Platform:
    with file.open("rb") as opened:
        magic = opened.read(4)
    if magic == b"\x7fELF":
        return linux(file, glibc)
    if magic == b"\xcf\xfa\xed\xfe":
        return macos(file)
    raise Refused(f"{file} is no program or library for Linux or macOS")


def linux(file: Path, glibc: Version) -> Platform:
    text = output("readelf", "--wide", "--file-header", "--dynamic", "--version-info", file)
    machine = known(file, re.findall(r"Machine: +(.+)", text), ELF_MACHINES)
    for library in re.findall(r"\(NEEDED\).*\[(.+)\]", text):
        if not SYSTEM_LIBRARY.fullmatch(library):
            raise Refused(f"{file} needs {library}, which a user's system may lack")
    needs = re.findall(r"Name: GLIBC_(\S+)", text)
    if not needs:
        raise Refused(f"{file} is not linked to glibc, or is damaged")
    for need in needs:
        # A name such as GLIBC_ABI_DT_RELR stands for a feature of recent loaders.
        if not re.fullmatch(r"[\d.]+", need) or parse_version(need) > glibc:
            raise Refused(
                f"{file} needs glibc {need}, and the packages promise {dotted(glibc)}. "
                "Build it with scripts/build, or promise a newer one with --glibc"
            )
    return Platform(
        f"{machine}-unknown-linux-gnu", f"manylinux_{dotted(glibc, '_')}_{machine}", "so"
    )


def macos(file: Path) -> Platform:
    architecture = output("lipo", "-archs", file).strip()
    machine = known(file, [architecture], MACH_O_MACHINES)
    for need in re.findall(r"minos ([\d.]+)", output("otool", "-l", file)):
        if parse_version(need)[:2] > MACOS:
            raise Refused(f"{file} needs macOS {need}, and the packages promise {dotted(MACOS)}")
    return Platform(
        f"{machine}-apple-darwin", f"macosx_{dotted(MACOS, '_')}_{architecture}", "dylib"
    )


def known(file: Path, found: list[str], machines: dict[str, str]) -> str:
    if len(found) != 1 or found[0] not in machines:
        raise Refused(f"{file} is for a processor that has no package: {', '.join(found)}")
    return machines[found[0]]
