"""Writes the archive, the wheel and the npm package. The same files give the same bytes.

Each has `bin/uat` and, in `lib/uat/` beside it, the gRPC library, where `uat` finds it unasked.
"""

import base64
import gzip
import hashlib
import io
import json
import os
import stat
import tarfile
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
LICENSE = HERE.parent.parent / "LICENSE"
README = HERE / "README.md"
# As on crates.io. On PyPI, `uat` is another project.
NAME = "uat-harness"
SUMMARY = "Acceptance tests that start your app, play recipes against it, stop it and report"
# The start of 2020: any fixed time that a zip file can hold would do.
MODIFIED = 1_577_836_800


@dataclass(frozen=True)
class File:
    content: bytes
    mode: int = 0o644


Files = dict[str, File]


def under(folder: str, files: Files) -> Files:
    return {f"{folder}/{path}": file for path, file in files.items()}


def installed(files: Files) -> Files:
    """What is needed to run. The archive's other libraries repeat verifiers that are built in."""
    return {path: file for path, file in files.items() if path.startswith(("bin/", "lib/"))}


def write_tar(path: Path, files: Files) -> Path:
    first_names: dict[File, str] = {}
    with (
        gzip.GzipFile(path, "wb", compresslevel=6, mtime=MODIFIED) as zipped,
        tarfile.open(fileobj=zipped, mode="w") as tar,
    ):
        for name, file in files.items():
            entry = tarfile.TarInfo(name)
            entry.mode, entry.mtime = file.mode, MODIFIED
            first = first_names.setdefault(file, name)
            if first == name:
                entry.size = len(file.content)
            else:
                entry.type, entry.linkname = tarfile.LNKTYPE, first
            tar.addfile(entry, io.BytesIO(file.content))
    return path


def read_archive(path: Path) -> Files:
    """The files of an archive, by their paths below its one folder."""
    with tarfile.open(path) as tar:
        return {
            entry.name.partition("/")[2]: File(opened.read(), entry.mode)
            for entry in tar
            if (opened := tar.extractfile(entry))
        }


def archive(out: Path, version: str, triple: str, files: Files) -> Path:
    name = f"uat-{version}-{triple}"
    files = {"LICENSE": File(LICENSE.read_bytes()), **files}
    return write_tar(out / f"{name}.tar.gz", under(name, files))


def wheel(out: Path, version: str, platform_tag: str, files: Files) -> Path:
    """The binary is the wheel's script, so no Python runs between the user and `uat`."""
    # Python spells 1.0.0-rc.1 as 1.0.0rc1.
    release, _, preview = version.partition("-")
    version = release + preview.replace("alpha", "a").replace("beta", "b").replace(".", "")
    name, tag = f"{NAME.replace('-', '_')}-{version}", f"py3-none-{platform_tag}"
    metadata = (
        f"Metadata-Version: 2.4\nName: {NAME}\nVersion: {version}\nSummary: {SUMMARY}\n"
        "License-Expression: MIT\nLicense-File: LICENSE\n"
        "Description-Content-Type: text/markdown\n\n"
    )
    about = f"Wheel-Version: 1.0\nGenerator: uat\nRoot-Is-Purelib: false\nTag: {tag}\n"
    libraries = installed(files)
    entries = {
        f"{name}.data/scripts/uat": libraries.pop("bin/uat"),
        **under(f"{name}.data/data", libraries),
        f"{name}.dist-info/licenses/LICENSE": File(LICENSE.read_bytes()),
        f"{name}.dist-info/METADATA": File(metadata.encode() + README.read_bytes()),
        f"{name}.dist-info/WHEEL": File(about.encode()),
    }
    record = f"{name}.dist-info/RECORD"
    lines = [f"{path},sha256={digest(it)},{len(it.content)}\n" for path, it in entries.items()]
    entries[record] = File("".join([*lines, f"{record},,\n"]).encode())

    path = out / f"{name}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as zipped:
        for inner, file in entries.items():
            entry = zipfile.ZipInfo(inner, time.gmtime(MODIFIED)[:6])
            entry.external_attr = (stat.S_IFREG | file.mode) << 16
            zipped.writestr(entry, file.content, zipfile.ZIP_DEFLATED)
    return path


def digest(file: File) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(file.content).digest()).decode().rstrip("=")


def npm(out: Path, version: str, by_triple: dict[str, Files]) -> Path:
    """One package for all platforms: it installs from a file, and one lock file serves a team."""
    manifest = {
        "name": NAME,
        "version": version,
        "description": SUMMARY,
        "license": "MIT",
        # Yarn gives a command to Node unless it is named so, and would keep the package zipped.
        "bin": {"uat": "bin/uat.bin"},
        "preferUnplugged": True,
        "os": sorted({"darwin" if "darwin" in it else "linux" for it in by_triple}),
        "cpu": sorted({"arm64" if "aarch64" in it else "x64" for it in by_triple}),
    }
    # npm takes a package from a workflow only if it names that workflow's repository.
    if repository := os.environ.get("GITHUB_REPOSITORY"):
        url = f"git+{os.environ['GITHUB_SERVER_URL']}/{repository}.git"
        manifest["repository"] = {"type": "git", "url": url}
    entries = {
        "package.json": File(json.dumps(manifest, indent=2).encode() + b"\n"),
        "LICENSE": File(LICENSE.read_bytes()),
        "README.md": File(README.read_bytes()),
        "bin/uat.bin": File((HERE / "launcher").read_bytes(), 0o755),
    }
    for triple, files in sorted(by_triple.items()):
        entries |= under(f"native/{triple}", installed(files))
    return write_tar(out / f"{NAME}-{version}.tgz", under("package", entries))
