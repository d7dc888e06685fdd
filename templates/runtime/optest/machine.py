"""The CPU and the GPUs that the test finds."""

from __future__ import annotations

import importlib
import os
from dataclasses import dataclass
from pathlib import Path

from .device import MAKERS, WHERE_TO_LOOK, compute_on, device_name, device_type, is_available
from .report import Finding, NotRun, Unusable, describe


@dataclass
class Machine:
    accelerator: str = "cuda"
    gpus: int = 0
    gpu: str | None = None
    capability: tuple[int, int] = (0, 0)
    has_bf16: bool = False
    trouble: Finding | None = None

    @property
    def device(self) -> str:
        return device_type(self.accelerator) if self.gpus else "cpu"

    def require_gpus(self, count: int) -> None:
        if self.gpus < count:
            raise NotRun(f"it needs {count} GPUs" if self.gpus else "no GPU")


def check_cpu(flags: list[str]) -> None:
    """Say so in words, where an op would die of an illegal instruction."""
    present = set(Path("/proc/cpuinfo").read_text().split())
    if lacking := [flag for flag in flags if flag not in present]:
        raise Unusable(
            "cpu-too-old",
            f"The ops were built for a CPU with {', '.join(lacking)}, which this one lacks.",
            "Use a newer machine, or set another `cpu:` in the recipe and build again.",
        )


def has_driver(accelerator: str) -> bool:
    """Whether a GPU is there to be used, and has not been hidden on purpose."""
    if any(os.environ.get(variable) in ("", "-1") for variable in ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES")):
        return False
    if accelerator == "xpu":
        nodes = [node for node in Path("/sys/class/drm").glob("renderD*") if Path("/dev/dri", node.name).exists()]
        return any((node / "device/driver").resolve().name in ("i915", "xe") for node in nodes)
    return os.path.exists("/dev/kfd" if accelerator == "rocm" else "/dev/nvidiactl")


def find_gpus(accelerator: str, built_for: list[str]) -> Machine:
    """This starts CUDA, after which the process is no good to fork."""
    torch = importlib.import_module("torch")
    machine = Machine(accelerator)
    if not is_available(torch, accelerator):
        if has_driver(accelerator):
            maker = MAKERS[accelerator]
            cause = f"This machine has an {maker} driver, but torch {torch.__version__} can't use a GPU through it."
            machine.trouble = Finding("gpu-unusable", cause, WHERE_TO_LOOK[accelerator])
        return machine
    machine.gpus, machine.gpu = getattr(torch, device_type(accelerator)).device_count(), "a GPU"
    try:
        machine.gpu = device_name(torch, accelerator)
        if machine.device == "cuda":
            machine.capability = torch.cuda.get_device_capability()
        if accelerator == "cuda":
            machine.gpu += " ({}.{})".format(*machine.capability)
            # One older GPU among those that the ops were built for turns bf16 off for all.
            machine.has_bf16 = min([machine.capability[0], *map(float, built_for)]) >= 8
        compute_on(torch, machine.device)
    except Exception as error:
        cause = f"torch can't compute on {machine.gpu}: {describe(error)}"
        machine.trouble = Finding("gpu-unusable", cause, "Add this GPU to `gpus:` in the recipe and build again.")
    return machine
