"""Packs what is already built, and prints the path of each package."""

import argparse
import re
import sys
import tarfile
import tempfile
from pathlib import Path

import formats
from formats import File, Files
from platforms import GLIBC, Refused, Version, dotted, output, parse_version, platform_of

LIBRARIES = "grpc command http mail mock playwright_bridge redis sql websocket".split()
COMPLETIONS = {"bash": "uat.bash", "zsh": "_uat", "fish": "uat.fish"}
ARCHIVE_NAME = re.compile(r"uat-(.+)-((?:x86_64|aarch64)-[a-z-]+)\.tar\.gz")


def find_library(built: Path, name: str) -> Path:
    for path in (built / name, built / "examples" / name):
        if path.is_file():
            return path
    raise Refused(f"{built} has no {name}, nor has its examples/. scripts/build makes it")


def pack_all(built: Path, glibc: Version, out: Path) -> list[Path]:
    uat = built.resolve() / "uat"
    platform = platform_of(uat, glibc)
    files = {"bin/uat": File(uat.read_bytes(), 0o755)}
    for verifier in LIBRARIES:
        path = find_library(built, f"libuat_{verifier}_plugin.{platform.library_suffix}")
        if (other := platform_of(path, glibc)) != platform:
            raise Refused(f"{path} is for {other.triple}, and {uat} for {platform.triple}")
        files[f"plugins/{path.name}"] = File(path.read_bytes(), 0o755)
    grpc = f"libuat_grpc_plugin.{platform.library_suffix}"
    files[f"lib/uat/{grpc}"] = files[f"plugins/{grpc}"]
    for shell, name in COMPLETIONS.items():
        files[f"completions/{name}"] = File(output(uat, "completions", shell).encode())

    version = output(uat, "--version").split()[-1]
    return [
        formats.archive(out, version, platform.triple, files),
        formats.wheel(out, version, platform.wheel_tag, files),
        formats.npm(out, version, {platform.triple: files}),
    ]


def pack_npm(archives: list[Path], out: Path) -> list[Path]:
    versions = set()
    by_triple: dict[str, Files] = {}
    for archive in archives:
        named = ARCHIVE_NAME.fullmatch(archive.name)
        if not named:
            raise Refused(f"{archive} is not named uat-VERSION-TARGET.tar.gz")
        try:
            files = formats.installed(formats.read_archive(archive))
        except (tarfile.TarError, EOFError) as error:
            raise Refused(f"{archive} is damaged: {error}") from error
        if "bin/uat" not in files:
            raise Refused(f"{archive} has no bin/uat")
        versions.add(named[1])
        by_triple[named[2]] = files
    if len(versions) > 1:
        raise Refused(f"the archives are of several versions: {', '.join(sorted(versions))}")
    return [formats.npm(out, versions.pop(), by_triple)]


def arguments() -> argparse.Namespace:
    shared = argparse.ArgumentParser(add_help=False)
    dist = formats.LICENSE.with_name("dist")
    shared.add_argument("--out", type=Path, default=dist, help="by default, the checkout's dist/")
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    every = commands.add_parser("all", parents=[shared], help="the archive, wheel and npm package")
    every.add_argument("built", type=Path, help="a folder with uat and its libraries")
    every.add_argument(
        "--glibc", type=parse_version, default=GLIBC, help=f"by default, {dotted(GLIBC)}"
    )
    npm = commands.add_parser("npm", parents=[shared], help="one npm package for several platforms")
    npm.add_argument("archives", type=Path, nargs="+")
    return parser.parse_args()


def main() -> None:
    given = arguments()
    given.out.mkdir(parents=True, exist_ok=True)
    # A package gets its name only once all are whole.
    with tempfile.TemporaryDirectory(dir=given.out, prefix=".") as stage:
        if given.command == "all":
            packages = pack_all(given.built, given.glibc, Path(stage))
        else:
            packages = pack_npm(given.archives, Path(stage))
        for package in packages:
            print(package.replace(given.out / package.name))


if __name__ == "__main__":
    try:
        main()
    except (Refused, OSError) as error:
        sys.exit(f"scripts/pack: {error}")
