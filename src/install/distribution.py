"""Python's two package formats, the wheel and the sdist, for a program that has no Python in it."""

from __future__ import annotations

import base64
import hashlib
import io
import re
import stat
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSION = re.findall(r'#define VERSION "(.+)"', (ROOT / "src/base/release.h").read_text("utf-8"))[0]
NAME = f"dsrecipe-{VERSION}"
SOURCES = ["pyproject.toml", "Makefile", "LICENSE", "*.md", "docs/**/*", "recipes/*", "src/**/*", "templates/**/*"]


def metadata() -> bytes:
    fields, readme = (ROOT / "src/install/METADATA").read_bytes(), (ROOT / "README.md").read_bytes()
    return fields + f"Version: {VERSION}\n\n".encode() + readme


def files_in(folder: Path) -> dict[str, bytes]:
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(content)}\n"


def write_wheel(folder: Path, platform: str, program: Path, share: Path, licences: dict[str, bytes]) -> Path:
    tag, info, script = f"py3-none-{platform}", f"{NAME}.dist-info", f"{NAME}.data/scripts/dsrecipe"
    members = {
        script: program.read_bytes(),
        **{f"{NAME}.data/data/share/{name}": content for name, content in files_in(share).items()},
        **{f"{info}/licenses/{name}": content for name, content in licences.items()},
        f"{info}/licenses/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{info}/METADATA": metadata(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: dsrecipe\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    record = "".join(record_line(*member) for member in members.items())
    members[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    path = folder / f"{NAME}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFREG | (0o755 if name == script else 0o644)) << 16
            wheel.writestr(member, content, zipfile.ZIP_DEFLATED)
    return path


def write_sdist(folder: Path) -> Path:
    found = sorted(path for pattern in SOURCES for path in ROOT.glob(pattern) if path.is_file())
    members = [(str(path.relative_to(ROOT)), path.read_bytes(), path.stat().st_mode) for path in found]
    path = folder / f"{NAME}.tar.gz"
    with tarfile.open(path, "w:gz") as sdist:
        for name, content, mode in [("PKG-INFO", metadata(), 0), *members]:
            if "__pycache__" not in name:
                member = tarfile.TarInfo(f"{NAME}/{name}")
                member.size, member.mode = len(content), 0o755 if mode & stat.S_IXUSR else 0o644
                sdist.addfile(member, io.BytesIO(content))
    return path
