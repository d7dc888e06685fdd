"""Runs uv and pip, against the index that this machine is set to use."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import inputs
from .context import BUNDLE, PYTHON, RUNTIME, output_of, run, run_quietly
from .inputs import Pin


@functools.lru_cache(maxsize=None)
def choose_index(own_pip: Path | None = None) -> None:
    """uv and pip don't read each other's settings, so both get the choice as variables. `own_pip` is pip's wheel."""
    if BUNDLE:
        return
    # The machine's own pip is the one that `dsrecipe lock` asks.
    machines_pip = shutil.which("pip3", path=os.environ["PATH"].replace(f"{PYTHON.parent}:", ""))
    pip = [machines_pip] if machines_pip else ["env", f"PYTHONPATH={own_pip or ''}", str(PYTHON), "-m", "pip"]
    with tempfile.TemporaryDirectory() as empty:
        answer = output_of("bash", RUNTIME / "system/index.sh", shutil.which("uv") or "", *pip, cwd=empty)
    index = {name: value.strip() for name, _, value in (line.partition("=") for line in answer.splitlines())}
    variables = {
        "PIP_INDEX_URL": index["url"],
        "PIP_EXTRA_INDEX_URL": index["extra_urls"],
        "UV_INSECURE_HOST": index["insecure_hosts"],
        "PIP_TRUSTED_HOST": index["insecure_hosts"],
        "SSL_CERT_FILE": index["certificates"],
        "PIP_CERT": os.environ.get("PIP_CERT") or index["certificates"],
        "ALL_PROXY": index["proxy"],
    }
    # Repeating uv's own settings to it would part a named index from its credentials.
    if index["source"] != "uv":
        variables.update(UV_DEFAULT_INDEX=index["url"], UV_INDEX=index["extra_urls"])
    os.environ.update((name, value) for name, value in variables.items() if value)


def within_bundle(pin: Pin) -> str:
    """The pin, with the bundle's copy in place of its address."""
    if not pin.hashes:
        return str(pin)
    folder = f"file://{os.environ['PIP_FIND_LINKS']}/{pin.hashes[0]}"
    return re.sub(r"@ [^?#]*/([^/ ?#]*)[^ #]*", lambda address: f"@ {folder}/{address[1]}", str(pin))


@contextlib.contextmanager
def requirements_file(pins: list[Pin], places: list[str]) -> Iterator[str]:
    """`places` are lines that name more indexes."""
    with tempfile.NamedTemporaryFile("w", suffix=".txt", encoding="utf-8") as file:
        print(*(map(within_bundle, pins) if BUNDLE else [*places, *pins]), sep="\n", file=file, flush=True)
        yield file.name


def uv_install(*options: str | Path, **how: Any) -> None:
    bundled = ["--no-index", "--find-links", os.environ["PIP_FIND_LINKS"]] if BUNDLE else []
    run("uv", "pip", "install", "--python", PYTHON, "--no-deps", *bundled, *options, **how)


def for_pytorchs_index(folder: str) -> dict[str, str]:
    others = ("UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL")
    home = os.environ.get("DSRECIPE_PYTORCH_MIRROR") or inputs.setting("pytorch.url")
    variables = {name: value for name, value in os.environ.items() if name not in others}
    return {**variables, "UV_DEFAULT_INDEX": f"{home}/{folder}", "UV_NO_CONFIG": "1"}


def install_pins(pins: list[Pin], *options: str | Path, places: list[str] | None = None) -> None:
    """Those files, by hash, and nothing that they might ask for."""
    for folder in sorted({pin.pytorch_folder for pin in pins}):
        choose_index()
        group = [pin for pin in pins if pin.pytorch_folder == folder]
        with requirements_file(group, [] if folder else places or []) as file:
            # The hash tells the right file, whichever index has it.
            strategy = ("--index-strategy", "unsafe-first-match")
            env = for_pytorchs_index(folder) if folder else None
            uv_install("--require-hashes", "--requirements", file, *strategy, *options, env=env)


def install_wheels(pins: list[Pin], *options: str | Path, places: list[str] | None = None) -> None:
    install_pins(pins, "--only-binary", ":all:", *options, places=places)


def download_source(pin: Pin, folder: Path, places: list[str]) -> Path:
    """With pip, as uv has no way to download without building."""
    choose_index()
    with requirements_file([pin], places) as file:
        options = ["--require-hashes", "--no-deps", "--no-binary", ":all:", "--no-build-isolation"]
        command = [str(PYTHON), "-m", "pip", "download", *options, "--requirement", file, "--dest", str(folder)]
        run_quietly(*command, otherwise=f"can't get {pin.name}", env={**os.environ, "DS_ACCELERATOR": "cpu"})
    return next(folder.iterdir())
