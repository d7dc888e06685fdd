"""Writes files that the user may edit afterwards, and never overwrites such an edit.

It stands alone, as `python files.py ENVIRONMENT_JSON FOLDER` copies a recipe's files on macOS and Windows.
"""

from __future__ import annotations

import base64
import hashlib
import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class File:
    path: Path
    content: bytes
    is_program: bool = False


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest_on_disk(path: Path) -> str | None:
    return digest(path.read_bytes()) if path.exists() else None


def stamp(path: Path) -> str:
    """With the time, since a user who goes back to an earlier text has edited the file too."""
    return f"{digest_on_disk(path)} {path.stat().st_mtime_ns}" if path.exists() else ""


def copied_files(environment: Any, work: Path) -> list[File]:
    """Those of the recipe's `copy`. A relative path is under `work`."""
    return [
        File(
            work / file["path"],
            base64.b64decode(file["base64"]) if "base64" in file else "".join(file["lines"]).encode(),
            file["executable"],
        )
        for file in environment.get("copy", [])
    ]


class Ledger:
    """For each path it has the hashes of the `original` that was there, of what we `wrote` last, and of what that
    `settled` to after the recipe's commands. Other machines that share the prefix may have `earlier` versions."""

    def __init__(self, prefix: Path, is_live: bool = True) -> None:
        self.is_live = is_live
        self.prefix, self.path = prefix, prefix / "receipts/files.json"
        self.entries: dict[str, Any] = json.loads(self.path.read_text()) if self.path.exists() else {}

    def save(self) -> None:
        text = json.dumps(self.entries)
        if self.path.exists() and self.path.read_text() == text:
            return
        self.path.parent.mkdir(exist_ok=True)
        self.path.with_suffix(".part").write_text(text)
        self.path.with_suffix(".part").replace(self.path)

    def is_edited(self, file: File) -> bool:
        entry = self.entries.get(str(file.path), {})
        ours = (None, digest(file.content), *(entry.get(name) for name in ("original", "wrote", "settled")))
        return bool(entry) and digest_on_disk(file.path) not in ours and stamp(file.path) not in entry["earlier"]

    def is_new(self, file: File) -> bool:
        return bool(self.entries.get(str(file.path), {}).get("wrote") != digest(file.content))

    def accept(self, file: File) -> bool:
        """Takes the file as it is now for our own, after one of the recipe's commands. Returns whether it changed."""
        entry = self.entries[str(file.path)]
        before, entry["settled"] = entry["settled"], digest_on_disk(file.path)
        self.remember(file)
        return bool(before != entry["settled"])

    def remember(self, file: File) -> None:
        """An image has no later run, and no times."""
        if self.is_live:
            self.entries[str(file.path)]["earlier"].append(stamp(file.path))

    def set_aside(self, file: File) -> None:
        backup = self.prefix / "replaced" / file.path.relative_to(file.path.anchor)
        if digest_on_disk(backup) not in (None, digest_on_disk(file.path)):
            backup = backup.with_name(f"{backup.name}.{digest(file.path.read_bytes())[:8]}")
        backup.parent.mkdir(parents=True, exist_ok=True)
        (self.prefix / "replaced").chmod(0o700)
        shutil.copy2(file.path, backup)
        print(f"note: {file.path} is replaced, and what it held is kept as {backup}")

    def write(self, file: File) -> None:
        """A file that is there keeps its owner and its mode, but for becoming a program to its owner."""
        found = digest_on_disk(file.path)
        entry = self.entries.setdefault(str(file.path), {"original": found, "earlier": []})
        if self.is_live and found not in (None, digest(file.content), entry.get("wrote")):
            self.set_aside(file)
        file.path.parent.mkdir(parents=True, exist_ok=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)
        with open(os.open(file.path, flags, 0o755 if file.is_program else 0o644), "wb") as written:
            written.write(file.content)
        if file.is_program and not entry.get("is_program"):
            file.path.chmod(file.path.stat().st_mode | 0o100)
        entry.update(wrote=digest(file.content), settled=digest(file.content), is_program=file.is_program)
        self.remember(file)

    def provide(self, files: list[File]) -> set[Path]:
        """Returns those that were written. Where both the recipe and the user have changed one, none is."""
        if clashes := [str(file.path) for file in files if self.is_edited(file) and self.is_new(file)]:
            raise SystemExit(
                "error: these files were edited on this machine, and the recipe now has other versions of them. "
                "None was overwritten. Move them away, and run this again:\n  " + "\n  ".join(clashes)
            )
        written = set()
        for file in files:
            entry, found = self.entries.get(str(file.path)), digest_on_disk(file.path)
            if self.is_edited(file):
                print(f"note: {file.path} was edited on this machine, and stays as it is")
            elif not entry or self.is_new(file) or found != entry["settled"]:
                self.write(file)
                written.add(file.path)
        self.save()
        return written


if __name__ == "__main__":
    folder = Path(sys.argv[2]).absolute()
    Ledger(folder.parent).provide(copied_files(json.loads(Path(sys.argv[1]).read_text("utf-8")), folder))
