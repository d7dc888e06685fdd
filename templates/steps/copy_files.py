"""copy_files.py FILES FOLDER: writes the files that a recipe copies. A relative path is under FOLDER."""

from __future__ import annotations

import base64
import json
import sys
from pathlib import Path


def write_all(listing: Path, folder: Path) -> None:
    for file in json.loads(listing.read_text(encoding="utf-8"))["files"]:
        path = folder / file["path"]
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(base64.b64decode(file["base64"]) if "base64" in file else "".join(file["lines"]).encode())
            path.chmod(0o755 if file["executable"] else 0o644)
        except OSError as error:
            raise SystemExit(f"error: can't write {path}: {error.strerror}") from error


if __name__ == "__main__":
    write_all(Path(sys.argv[1]), Path(sys.argv[2]))
