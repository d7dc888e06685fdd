"""Stands where a compiled op would, and loads the build of it that suits this CPU.

DSRECIPE_CPU=x86-64-v3 in the environment asks for that one instead of the best.
"""

from __future__ import annotations

import ctypes
import importlib.util
import json
import os
import sys
from pathlib import Path


def choose(op: Path, probe: ctypes.CDLL) -> str:
    """The probe asks the processor itself. /proc/cpuinfo can speak of another, under an emulator."""
    listing = json.loads(op.with_suffix(".cpus.json").read_text())
    builds: dict[str, list[str]] = listing["builds"]
    lacking = {cpu: [flag for flag in flags if not probe[f"has_{flag}"]()] for cpu, flags in builds.items()}
    asked = os.environ.get("DSRECIPE_CPU", "")
    if asked and asked not in listing["levels"]:
        raise ImportError(f"DSRECIPE_CPU is '{asked}', and the ops were built for {' and '.join(listing['levels'])}.")
    # Not every op is built for every level.
    candidates = [asked] if asked in builds else list(builds)
    usable = [cpu for cpu in candidates if not lacking[cpu]]
    if not usable:
        raise ImportError(
            f"DeepSpeed's {op.stem} was built for {candidates[0]}, and this CPU lacks "
            f"{', '.join(lacking[candidates[0]])}. Use a newer machine, or build on this one with `cpu: native`."
        )
    return usable[-1]


def load() -> None:
    op = Path(__file__)
    probe = ctypes.CDLL(str(op.parents[__name__.count(".") - 1] / "ops/cpu_features.so"))
    spec = importlib.util.spec_from_file_location(__name__, op.with_suffix(f".{choose(op, probe)}.so"))
    assert spec and spec.loader
    sys.modules[__name__] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[__name__])


load()
