"""Build a DeepSpeed wheel that holds exactly the given ops, with no GPU at hand.

DeepSpeed's setup.py, under DS_BUILD_OPS=1, says what to compile and with which
flags. Its commands are written down instead of run, retargeted from this
machine's CPU to the wanted one, and then run together as one ninja graph.
"""

from __future__ import annotations

import argparse
import importlib
import logging
import os
import re
import runpy
import shlex
import subprocess
import sys
import sysconfig
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable
from unittest import mock

# The largest units peak near 2 GiB.
MEMORY_PER_JOB = 2 << 30
SIMD_MACRO = re.compile(r"-D__(AVX512|AVX256|SVE|NEON|SCALAR)__")


@dataclass
class Command:
    op: str
    argv: list[str]

    @property
    def output(self) -> str:
        return self.argv[self.argv.index("-o") + 1]

    @property
    def source(self) -> str | None:
        """The file that is compiled, or None for a link."""
        return self.argv[self.argv.index("-o") - 1] if "-c" in self.argv else None


def cgroup_numbers(*names: str) -> list[int]:
    """The numbers in these cgroup files. "No limit" reads as none."""
    paths = [Path("/sys/fs/cgroup", name) for name in names]
    words = [word for path in paths if path.is_file() for word in path.read_text().split()]
    return [int(word) for word in words] if all(word.isdigit() for word in words) else []


def job_count() -> int:
    """As many jobs as cores and memory allow: a container sees all of its host's."""
    if os.environ.get("MAX_JOBS"):
        return int(os.environ["MAX_JOBS"])
    cores = len(os.sched_getaffinity(0))
    quota = cgroup_numbers("cpu.max") or cgroup_numbers("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    if len(quota) == 2:
        cores = min(cores, -(-quota[0] // quota[1]))
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    memory = min([physical, *cgroup_numbers("memory.max"), *cgroup_numbers("memory/memory.limit_in_bytes")])
    return max(1, min(cores, memory // MEMORY_PER_JOB))


def retarget(argv: list[str], march: str, simd: str) -> list[str]:
    """Swap the builder's CPU for the wanted one. Drop debug information, and the hundreds of warnings."""

    def swap(arg: str) -> str:
        if march == "native":
            return arg
        if arg in ("-march=native", "-mcpu=native"):
            return f"-march={march}"
        return f"-D{simd}" if SIMD_MACRO.fullmatch(arg) else arg

    return [swap(arg) for arg in argv if arg != "-g"] + ["-w"]


def run_path_flags(module: str, site_packages: Path, is_adopted: bool = False) -> list[str]:
    """Let a module find torch's and NVIDIA's libraries without LD_LIBRARY_PATH."""
    up = "/".join([".."] * module.count("."))
    folders = [site_packages / "torch/lib", *sorted(site_packages.glob("nvidia/*/lib"))]
    if is_adopted:
        # An adopted torch is in another environment, and may leave some libraries to the toolkit.
        return [f"-Wl,-rpath,{folder}" for folder in [*folders, Path(os.environ["CUDA_HOME"], "lib")]]
    return [f"-Wl,-rpath,$ORIGIN/{up}/{folder.relative_to(site_packages)}" for folder in folders]


def ninja_graph(commands: list[Command]) -> str:
    def path(text: str) -> str:
        return re.sub(r"([$ :])", r"$\1", text)

    lines = ["rule run", "  command = $argv", "  description = $what"]
    for command in commands:
        objects = [] if command.source else [arg for arg in command.argv if arg.endswith(".o")]
        lines += [
            f"build {path(command.output)}: run {' '.join(map(path, objects))}",
            f"  argv = {shlex.join(command.argv).replace('$', '$$')}",
            f"  what = {command.op}: {path(Path(command.source).name) if command.source else 'link'}",
        ]
    return "\n".join(lines) + "\n"


def as_one_graph(stock: Any, ops: dict[str, str], options: argparse.Namespace) -> type:
    """DeepSpeed's build_ext command, changed to compile all ops side by side."""
    site_packages = Path(importlib.import_module("torch").__path__[0]).parent
    is_adopted = site_packages.resolve() != Path(sysconfig.get_path("platlib")).resolve()
    commands: list[Command] = []

    class OneGraph(stock):  # type: ignore[misc]
        def build_extension(self, extension: Any) -> None:
            op = ops[extension.name]

            def record(argv: list[str], **_: object) -> None:
                commands.append(Command(op, retarget(list(map(str, argv)), options.march, options.simd)))

            # Ops share sources but not flags, so each gets its own objects.
            self.build_temp = f"build/objects/{op}"
            extension.extra_link_args += run_path_flags(extension.name, site_packages, is_adopted)
            self.compiler.spawn = self.compiler.call = record
            super().build_extension(extension)

        def build_extensions(self) -> None:
            super().build_extensions()
            Path("build.ninja").write_text(ninja_graph(commands))
            jobs = job_count()
            print(f"compiling {len(ops)} ops in {len(commands)} units, {jobs} at a time", flush=True)
            if subprocess.run(["ninja", f"-j{jobs}"], check=False).returncode != 0:
                sys.exit("error: an op did not compile; the cause is above")

    return OneGraph


def keeping_arch_list(make_extension: Callable[[], Any]) -> Callable[[], Any]:
    """In 0.19 a builder overwrites the list with the GPUs that it supports, which the next op would inherit."""

    def wrapped() -> Any:
        with mock.patch.dict(os.environ):
            return make_extension()

    return wrapped


def select_ops(wanted: list[str]) -> dict[str, str]:
    """Switch off every op but the wanted ones, and map their modules to their names."""
    builders = importlib.import_module("op_builder.all_ops").ALL_OPS
    if unknown := sorted(set(wanted) - set(builders)):
        sys.exit(f"error: this DeepSpeed has no op called {', '.join(unknown)}")
    for name, builder in builders.items():
        if hasattr(builder, "BUILD_VAR"):
            os.environ[builder.BUILD_VAR] = "1" if name in wanted else "0"
    # setup.py would skip these in silence, and that would show only after the others had compiled.
    if unfit := [name for name in wanted if not builders[name].is_compatible(True)]:
        sys.exit(f"error: DeepSpeed refuses to build {', '.join(unfit)} here; its reasons are above")
    for name in wanted:
        builders[name].builder = keeping_arch_list(builders[name].builder)
    return {builders[name].absolute_name(): name for name in wanted}


def run_setup(ops: dict[str, str], options: argparse.Namespace) -> None:
    setuptools: Any = importlib.import_module("setuptools")
    stock_setup = setuptools.setup

    def setup(**arguments: Any) -> None:
        if extra := sorted({extension.name for extension in arguments["ext_modules"]} - set(ops)):
            sys.exit(f"error: setup.py wants to build more than was asked for: {', '.join(extra)}")
        arguments["cmdclass"]["build_ext"] = as_one_graph(arguments["cmdclass"]["build_ext"], ops, options)
        stock_setup(**arguments)

    def print_briefly(*words: object, **how: Any) -> None:
        # Its lists of extensions and requirements run to several screens each.
        if sum(len(str(word)) for word in words) < 500:
            print(*words, **how)

    setuptools.setup = setup
    sys.argv = ["setup.py", "--quiet", "bdist_wheel", "--dist-dir", str(options.output)]
    runpy.run_path("setup.py", init_globals={"print": print_briefly}, run_name="__main__")


def missing_from_wheel(wheel: Path, ops: dict[str, str]) -> list[str]:
    suffix = sysconfig.get_config_var("EXT_SUFFIX")
    with zipfile.ZipFile(wheel) as archive:
        files = set(archive.namelist())
    return [name for module, name in ops.items() if module.replace(".", "/") + suffix not in files]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the unpacked DeepSpeed sdist")
    parser.add_argument("output", type=lambda text: Path(text).absolute(), help="an empty folder for the wheel")
    parser.add_argument("--gpu-archs", required=True, help="compute capabilities, such as '8.0;9.0'")
    parser.add_argument("--march", required=True, help="gcc's name for the CPU, or 'native'")
    parser.add_argument("--simd", help="DeepSpeed's macro for that CPU, such as __AVX256__")
    parser.add_argument("--skip-cuda-check", action="store_true", help="let nvcc's version differ from torch's CUDA")
    parser.add_argument("--ops", nargs="*", default=[])
    options = parser.parse_args()

    # Left to itself, DeepSpeed finds no GPU and builds for its CPU accelerator.
    os.environ.update(DS_BUILD_OPS="1", DS_ACCELERATOR="cuda", DS_NVCC_THREADS="1", DS_ENABLE_NINJA="")
    os.environ["TORCH_CUDA_ARCH_LIST"] = options.gpu_archs
    os.environ["DS_SKIP_CUDA_CHECK"] = str(int(options.skip_cuda_check))
    os.chdir(options.source)
    sys.path.insert(0, os.getcwd())

    # setuptools has some 1,700 lines to say on DeepSpeed's packaging, which would bury a real error.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)

    ops = select_ops(options.ops)
    run_setup(ops, options)
    (wheel,) = options.output.glob("deepspeed-*.whl")
    if missing := missing_from_wheel(wheel, ops):
        wheel.unlink()
        sys.exit(f"error: the wheel lacks these ops: {', '.join(missing)}")


if __name__ == "__main__":
    main()
