"""Copies the recipe's files, and runs its commands in the finished environment."""

from __future__ import annotations

import os
import subprocess
import tempfile
from pathlib import Path

from . import inputs, uv
from .context import IS_LIVE, PREFIX, Failure
from .files import Ledger, copied_files
from .receipts import Receipt

WORK = PREFIX / "work"
# What appears there is the kernel's, or another process's, or is not meant to last.
TRANSIENT = ("/dev", "/proc", "/run", "/sys", "/tmp", "/var")


def files_outside_prefix(newer_than: str) -> list[Path]:
    """Those on the machine's own file system, which the next container won't have. A volume keeps its files."""
    home = os.path.expanduser("~")
    roots = ["/", *([home] if os.path.isdir(home) and os.stat(home).st_dev == os.stat("/").st_dev else [])]
    command = ["find", *roots, "-xdev", "(", "-name", ".cache", "-o", "-name", "__pycache__"]
    command += [word for folder in (*TRANSIENT, str(PREFIX)) for word in ("-o", "-path", folder)]
    command += [")", "-prune", "-o", "-cnewer", newer_than, "-uid", str(os.geteuid()), "!", "-type", "d", "-print0"]
    # It can't read every folder, and need not.
    found = subprocess.run(command, capture_output=True).stdout
    return [Path(os.fsdecode(name)) for name in set(found.split(b"\0")) if name]


def run_command(command: str) -> list[Path]:
    """Returns what it left outside the prefix."""
    uv.choose_index()
    with tempfile.NamedTemporaryFile("w", suffix=".sh", encoding="utf-8") as script:
        print(command, file=script, flush=True)
        shell = ["bash", "-c", 'source "$1" && exec bash -e -o pipefail "$2"', "-", f"{PREFIX}/activate", script.name]
        if status := subprocess.call(shell, cwd=WORK, stdin=subprocess.DEVNULL):
            raise Failure(f"the recipe's command ended with status {status}")
        return files_outside_prefix(script.name) if IS_LIVE else []


def perform() -> None:
    environment, ledger = inputs.environment(), Ledger(PREFIX)
    files = copied_files(environment, WORK)
    # A command runs again when it, or anything before it, has changed.
    before = [environment.get(key) for key in ("manifest", "env", "copy")]
    before += [inputs.pins("python.packages"), inputs.stack_pins(), inputs.setting("system.extra.requested")]
    commands = environment.get("run", [])
    receipts = [Receipt(f"run/{index}", [before, commands[: index + 1]]) for index in range(len(commands))]
    if not files and not commands:
        return
    WORK.mkdir(exist_ok=True)
    has_changed = ledger.provide(files, keeps_originals=IS_LIVE)
    first = 0 if has_changed else next((i for i, one in enumerate(receipts) if not one.holds()), len(receipts))
    for receipt in receipts[first:]:
        receipt.withdraw()
    untouched = [file for file in files if not ledger.is_edited(file)]
    try:
        for command, receipt in zip(commands[first:], receipts[first:]):
            print(f"$ {command.strip()}")
            receipt.issue(run_command(command))
    finally:
        for file in untouched:
            ledger.accept(file)
        ledger.save()
