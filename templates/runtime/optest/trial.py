"""A case runs one op in one dtype, and gives what came out beside what plain torch gives on the CPU."""

from __future__ import annotations

import importlib
import re
from dataclasses import dataclass
from typing import Any, Callable, Tuple

import torch

from .report import NotRun, WrongNumbers

FP32, FP16, BF16 = torch.float32, torch.float16, torch.bfloat16
DTYPE_NAMES = {FP32: "fp32", FP16: "fp16", BF16: "bf16"}
# Of the reference's largest value. Each is a few roundings of its dtype, and well below what a wrong step would do.
TOLERANCES = {FP32: 1e-5, FP16: 5e-3, BF16: 3e-2}


@dataclass
class Trial:
    op: Any
    device: str
    dtype: Any

    def random(self, *shape: int) -> Any:
        """For the reference: fp32 on the CPU, but with values that the dtype holds exactly."""
        return torch.randn(*shape).to(self.dtype).float()

    def put(self, tensor: Any) -> Any:
        """For the op: a copy on its device, and in its dtype unless it holds indices."""
        return tensor.to(self.device, self.dtype if tensor.is_floating_point() else tensor.dtype, copy=True)


# It returns what the op gave and what was expected, each a tensor or a list of them.
Run = Callable[[Trial], Tuple[Any, Any]]


@dataclass
class Case:
    run: Run
    reference: str
    dtypes: tuple[Any, ...] = (FP32, FP16, BF16)
    needs_gpu: bool = True
    tolerance: float | None = None

    def tolerance_in(self, dtype: Any) -> float:
        return TOLERANCES[dtype] if self.tolerance is None else self.tolerance


def deepspeed_is_before(*release: int) -> bool:
    version = importlib.import_module("deepspeed").__version__
    return tuple(map(int, re.findall(r"\d+", version)[:3])) < release


def relative_error(actual: Any, expected: Any) -> float:
    if isinstance(expected, list):
        return float(torch.tensor([relative_error(*pair) for pair in zip(actual, expected)]).max())
    if actual.shape != expected.shape:
        raise WrongNumbers(f"the result has the shape {tuple(actual.shape)}, not {tuple(expected.shape)}")
    return float((actual.detach().cpu().double() - expected.detach().double()).abs().max() / expected.abs().max())


def run_case(case: Case, op: Any, device: str, has_bf16: bool) -> str:
    errors: dict[str, float] = {}
    for dtype in case.dtypes:
        if dtype == BF16 and not has_bf16:
            continue
        torch.manual_seed(0)
        try:
            outcome = case.run(Trial(op, device, dtype))
        except NotRun:
            if errors:
                continue
            raise
        error, name = relative_error(*outcome), DTYPE_NAMES[dtype]
        if not error <= case.tolerance_in(dtype):  # so that NaN fails too
            limit = case.tolerance_in(dtype)
            raise WrongNumbers(f"in {name} it differs from {case.reference} by {error:.1e}, over {limit:.0e}")
        errors[name] = error
    if not errors:
        raise NotRun("it needs bf16")
    if not any(errors.values()):
        return f"equal to {case.reference}, in {', '.join(errors)}"
    figures = (f"{error:.0e} ({name})" if error else f"0 ({name})" for name, error in errors.items())
    return f"within {', '.join(figures)} of {case.reference}"
