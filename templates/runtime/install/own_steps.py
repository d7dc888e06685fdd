"""Copies the recipe's files, and runs its commands in the finished environment."""

from __future__ import annotations

import contextlib
import itertools
import os
import stat
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import inputs, uv
from .context import IS_LIVE, PREFIX, Failure
from .files import Ledger, copied_files
from .receipts import Receipt

WORK = PREFIX / "work"
# What appears there is the kernel's, or someone else's, or is not meant to last.
NOT_SEARCHED = ("/dev", "/home", "/proc", "/run", "/sys", "/tmp", "/var", str(PREFIX))


def changed_since(folder: str, start: float, device: int) -> Iterator[Path]:
    """This user's files. Not every folder can be read, and files come and go meanwhile."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name in (".cache", "__pycache__") or entry.path in NOT_SEARCHED:
                continue
            with contextlib.suppress(OSError):
                status = entry.stat(follow_symlinks=False)
                if status.st_dev != device:
                    continue
                if stat.S_ISDIR(status.st_mode):
                    yield from changed_since(entry.path, start, device)
                elif status.st_uid == os.geteuid() and status.st_ctime > start:
                    yield Path(entry.path)


def files_outside_prefix(start: float) -> list[Path]:
    """Those on the machine's own file system, which the next container won't have. A volume keeps its files."""
    home = os.path.expanduser("~")
    roots = ["/", home] if home.startswith(NOT_SEARCHED) else ["/"]
    return [file for root in roots for file in changed_since(root, start, os.stat("/").st_dev)]


def run_command(command: str) -> list[Path]:
    """Returns what it left outside the prefix."""
    uv.choose_index()
    with tempfile.NamedTemporaryFile("w", suffix=".sh", encoding="utf-8") as script:
        print(command, file=script, flush=True)
        start = time.time()
        # The clock that stamps files lags by up to a tick.
        time.sleep(0.02)
        shell = ["bash", "-c", 'source "$1" && exec bash -e -o pipefail "$2"', "-", f"{PREFIX}/activate", script.name]
        if status := subprocess.call(shell, cwd=WORK, stdin=subprocess.DEVNULL):
            raise Failure(f"the recipe's command ended with status {status}")
        return files_outside_prefix(start) if IS_LIVE else []


def receipts_for(environment: Any) -> list[Receipt]:
    """A command's inputs are itself and everything before it."""
    before = [environment.get(key) for key in ("manifest", "env", "copy")]
    before += [inputs.pins("python.packages"), inputs.stack_pins(), inputs.setting("system.extra.requested")]
    commands = environment.get("run", [])
    receipts = [Receipt(f"run/{index}", [before, commands[: index + 1]]) for index in range(len(commands))]
    for receipt in itertools.dropwhile(lambda receipt: receipt.files() is not None, receipts):
        receipt.withdraw()
    return receipts


def perform() -> None:
    environment, ledger = inputs.environment(), Ledger(PREFIX)
    files = copied_files(environment, WORK)
    if not files and "run" not in environment:
        return
    WORK.mkdir(exist_ok=True)
    written = ledger.provide(files, keeps_originals=IS_LIVE)
    receipts = receipts_for(environment)
    # Where only the machine is new, just those commands run whose work it lacks: a `git clone` can't run twice.
    due = [not receipt.holds() or not written.isdisjoint(receipt.files() or []) for receipt in receipts]
    ours = [file for file in files if not ledger.is_edited(file)]
    for command, receipt in itertools.compress(zip(environment.get("run", []), receipts), due):
        print(f"$ {command.strip()}")
        receipt.suspend()
        try:
            outside = run_command(command)
        finally:
            changed = [file.path for file in ours if ledger.accept(file)]
            ledger.save()
        receipt.issue([*outside, *changed], with_times=IS_LIVE)
