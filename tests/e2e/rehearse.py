"""Rehearses the op test's GPU cases where there is no GPU. Run it with the Python of an environment that has the ops.

Each case runs on the CPU, reference and all, against a stand-in for its op. The stand-in hands every call to the real
binding in a throwaway process, and so learns whether pybind11 takes those arguments. It computes nothing, so the
comparison must then fail.
"""

import os
import signal
import sys
import traceback
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).parents[2] / "templates/runtime"))
os.environ.update(DS_ACCELERATOR="cuda", TRITON_INTERPRET="1")

import torch
from optest import memory, ops
from optest.isolate import Death, run_isolated
from optest.machine import Machine
from optest.trial import Trial, relative_error

# What the callers unpack or go on to use. Any other call gives its first tensor, zeroed.
RETURNS = {
    "quantizer.quantize": lambda blank: (blank.char(), blank.float()),
    "forward_fp32": lambda blank: [blank] * 17,
    "forward_fp16": lambda blank: [blank] * 17,
    "token_gather": lambda blank: blank[:, :16],
    "silu_mul": lambda blank: blank[:, :512],
}


def is_refused(function, arguments):
    """Past its arguments, the call may raise or crash as it likes."""
    child = os.fork()
    if child == 0:
        signal.alarm(20)
        try:
            function(*arguments)
        except TypeError as error:
            os._exit(77 * ("incompatible" in str(error)))
        finally:
            os._exit(0)
    return os.waitpid(child, 0)[1] == 77 << 8


class StandIn:
    def __init__(self, name, real, calls):
        self.name, self.real, self.calls = name, real, calls

    def __getattr__(self, attribute):
        function = getattr(self.real, attribute)
        if not callable(function):
            return function

        def call(*arguments):
            assert not is_refused(function, arguments), f"{attribute} refuses its arguments:\n{function.__doc__}"
            assert is_refused(function, (*arguments, *[object()] * 9)), "a wrong call goes unnoticed"
            self.calls.append(attribute)
            if isinstance(function, type):
                return Handle(function, self.calls)
            blank = next((torch.zeros_like(tensor) for tensor in arguments if torch.is_tensor(tensor)), None)
            return RETURNS.get(f"{self.name}.{attribute}", RETURNS.get(attribute, lambda same: same))(blank)

        return call


class Handle:
    """No real one can be made, so its methods are held to their signatures' text."""

    def __init__(self, kind, calls):
        self.kind, self.calls = kind, calls

    def __getattr__(self, attribute):
        signature = getattr(self.kind, attribute).__doc__.splitlines()[0]
        types = [parameter.split(": ")[1] for parameter in signature.rpartition(") ->")[0].split(", ")[1:]]

        def call(*arguments):
            assert len(arguments) == len(types), signature
            assert all(type(value).__name__.lower() in kind.lower() for value, kind in zip(arguments, types)), signature
            self.calls.append(attribute)

        call.__doc__ = signature
        return call


def rehearse(name):
    case, calls = ops.CASES[name], []
    stand_in = StandIn(name, ops.load_op(name, Machine()), calls)
    accelerator = sys.modules["deepspeed"].get_accelerator()
    type(accelerator).IntTensor, type(accelerator).on_accelerator = torch.IntTensor, lambda *_: True
    memory.has_gpudirect_storage = lambda: True
    with mock.patch("deepspeed.ops.op_builder.builder.OpBuilder.load", lambda *_, **__: stand_in):
        for dtype in case.dtypes:
            torch.manual_seed(0)
            actual, expected = case.run(Trial(stand_in, "cpu", dtype))
            assert relative_error(expected, expected) == 0, "the reference is not finite, or is all zeros"
            # ragged_ops only lends a buffer, which the stand-in can do too.
            assert not relative_error(actual, expected) <= 2 * case.tolerance_in(dtype) or name == "ragged_ops"
    assert calls
    return f"calls {', '.join(dict.fromkeys(calls))}"


def rehearse_custom_collective():
    """DeepSpeed's own backend makes the other calls."""
    backend = ops.load_op("custom_collective", Machine())
    mock.create_autospec(backend).initialize(None)
    StandIn("", backend._ext, []).all_reduce(torch.zeros(8))
    return "calls all_reduce"


def rehearse_triton():
    del sys.modules["triton"]
    from optest.triton import try_kernel

    return f"in Triton's interpreter, {try_kernel('cpu')}"


def told(task):
    try:
        return task()
    except Exception:
        return Death("raised", traceback.format_exc())


def main():
    sys.modules["triton"] = None
    built = ops.import_deepspeed().git_version_info.installed_ops
    tasks = {name: lambda name=name: rehearse(name) for name, case in ops.CASES.items() if case.needs_gpu}
    tasks["custom_collective"] = rehearse_custom_collective
    tasks = {name: task for name, task in tasks.items() if built.get(name)}
    tasks["triton"] = rehearse_triton
    outcomes = run_isolated([lambda task=task: told(task) for task in tasks.values()], 300)
    for name, outcome in zip(tasks, outcomes):
        print(f"{name}: {outcome}" if isinstance(outcome, str) else f"{name} FAILED: {outcome.how}\n{outcome.output}")
    sys.exit(not all(isinstance(outcome, str) for outcome in outcomes))


if __name__ == "__main__":
    main()
