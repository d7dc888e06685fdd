"""What a step made, and from what. A receipt is believed only while the files that it lists are still there."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .context import PREFIX, SHARE, provide


class Receipt:
    def __init__(self, name: str, inputs: Any) -> None:
        """`inputs` are JSON values or pins. Receipts lie in the environment, and so go with it."""
        self.path = SHARE / "receipts" / f"{name}.json"
        self.inputs = hashlib.sha256(json.dumps(inputs, default=str).encode()).hexdigest()

    def files(self) -> dict[Path, int] | None:
        """Each with the oldest time that it may have. None where the step was not finished, or had other inputs."""
        try:
            kept = json.loads(self.path.read_text("utf-8"))
        except (OSError, ValueError):
            return None
        return {PREFIX / name: time for name, time in kept["files"].items()} if kept["inputs"] == self.inputs else None

    def holds(self) -> bool:
        files = self.files()
        return files is not None and all(file.exists() and file.stat().st_mtime >= files[file] for file in files)

    def withdraw(self) -> None:
        """Before the work starts, so that a kill leaves none."""
        self.path.unlink(missing_ok=True)

    def suspend(self) -> None:
        """Like `withdraw`, but it goes on saying that the inputs have not changed."""
        provide(self.path, json.dumps({"inputs": self.inputs, "files": {"the end of this step": 0}}))

    def issue(self, files: Iterable[Path], with_times: bool = False) -> None:
        """The times tell a file that was changed from the older one that a new container has in its place."""
        times = {
            str(file.relative_to(PREFIX) if PREFIX in file.parents else file): int(with_times and file.stat().st_mtime)
            for file in files
            if file.exists()
        }
        provide(self.path, json.dumps({"inputs": self.inputs, "files": times}, sort_keys=True))
