"""Fails unless torch computes on the device that it was locked for. The wrong build would quietly take the CPU.

It stands alone, and runs on Linux, macOS and Windows. It reads the manifest.json beside it.
"""

from __future__ import annotations

import importlib
import json
import sys
from pathlib import Path
from typing import Any

MAKERS = {"cuda": "NVIDIA", "rocm": "AMD", "xpu": "Intel", "mps": "Apple"}
WHERE_TO_LOOK = {
    "cuda": "Hold nvidia-smi against `dsrecipe solve`.",
    "rocm": "See that amdgpu is loaded, and that this user may open /dev/kfd and /dev/dri.",
    "xpu": "Install Intel's GPU driver with its compute runtime (Level Zero).",
    "mps": "It takes Apple silicon, an arm64 Python, and a macOS that this torch supports.",
}


def device_type(accelerator: str) -> str:
    """ROCm answers to CUDA's name."""
    return "cuda" if accelerator == "rocm" else accelerator


def is_built_for(torch: Any, accelerator: str) -> bool:
    if accelerator == "mps":
        return bool(torch.backends.mps.is_built())
    return accelerator == "cpu" or bool(getattr(torch.version, {"rocm": "hip"}.get(accelerator, accelerator), None))


def wrong_build(torch: Any, accelerator: str) -> str:
    return f"torch {torch.__version__} is not built for {MAKERS[accelerator]} GPUs, and would quietly use the CPU."


def is_available(torch: Any, accelerator: str) -> bool:
    backend = torch.backends.mps if accelerator == "mps" else getattr(torch, device_type(accelerator))
    return accelerator == "cpu" or bool(backend.is_available())


def device_name(torch: Any, accelerator: str) -> str:
    if accelerator in ("mps", "cpu"):
        return "Apple's GPU" if accelerator == "mps" else "the CPU"
    return str(getattr(torch, device_type(accelerator)).get_device_name())


def compute_on(torch: Any, device: str) -> None:
    """A product and its gradient, against the closed form."""
    left = torch.arange(64.0, device=device).reshape(8, 8).requires_grad_()
    (left @ torch.full((8, 8), 0.5, device=device)).sum().backward()
    if left.grad.device.type != device:
        raise ArithmeticError(f"the result is on the {left.grad.device.type}, not on the {device}")
    if left.grad.tolist() != [[4.0] * 8] * 8:
        raise ArithmeticError("the gradient of a matrix product came out wrong")


def trouble(torch: Any, accelerator: str) -> str | None:
    if not is_built_for(torch, accelerator):
        return f"{wrong_build(torch, accelerator)} Install requirements.txt again."
    if not is_available(torch, accelerator):
        return f"torch {torch.__version__} finds no {MAKERS[accelerator]} GPU. {WHERE_TO_LOOK[accelerator]}"
    try:
        compute_on(torch, device_type(accelerator))
    except Exception as error:
        return f"torch can't compute on {device_name(torch, accelerator)}: {error}"
    return None


def main() -> int:
    accelerator = json.loads(Path(__file__).with_name("manifest.json").read_text())["accelerator"]
    try:
        torch = importlib.import_module("torch")
    except (ImportError, OSError) as error:
        print(f"FAILED: torch can't be imported: {error}")
        return 1
    if cause := trouble(torch, accelerator):
        print(f"FAILED: {cause}")
        return 1
    print(f"OK: torch {torch.__version__} computes on {device_name(torch, accelerator)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
