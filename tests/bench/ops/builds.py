"""The same ops, built the stock ways and ours with one toolchain."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from measure import measure

BUILDER = Path(__file__).parents[3] / "templates/runtime/builder"


def toolchain():
    versions = [["nvcc", "--version"], ["g++", "--version"], [sys.executable, "-VV"]]
    torch = [sys.executable, "-c", "import importlib.metadata as m; print(m.version('torch'))"]
    return [subprocess.check_output(command, text=True) for command in [*versions, torch]]


def once(options, name, identity, build):
    """The result of a build, which is made only if no earlier run finished this very one."""
    key = json.dumps([options.sdist.name, toolchain(), sorted(options.ops), identity])
    folder = options.work / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
    record = folder / "result.json"
    if not record.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        print(f"building: {name} (log: {folder / 'log'})", flush=True)
        result = measure(*build(folder), folder / "log")
        record.with_suffix(".part").write_text(json.dumps(result))
        record.with_suffix(".part").rename(record)
    (wheel,) = folder.glob("deepspeed-*.whl")
    return {**json.loads(record.read_text()), "wheel": wheel}


def switches(options):
    """DS_BUILD_OPS=1, less the ops that were not asked for."""
    script = """import sys
sys.modules["deepspeed"] = None
from op_builder.all_ops import ALL_OPS
for name, builder in ALL_OPS.items():
    print("op", name, getattr(builder, "BUILD_VAR", "DS_BUILD_NOTHING"))"""
    environment = {**os.environ, "DS_ACCELERATOR": "cuda"}
    lines = subprocess.check_output([sys.executable, "-c", script], cwd=options.source, env=environment, text=True)
    rows = [line.split()[1:] for line in lines.splitlines() if line.startswith("op ")]
    return {"DS_BUILD_OPS": "1", **{variable: "0" for op, variable in rows if op not in options.ops}}


def stock(options, name, **settings):
    def build(folder):
        pip = [sys.executable, "-m", "pip", "wheel", "--verbose", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
        environment = {"DS_ACCELERATOR": "cuda", "TORCH_CUDA_ARCH_LIST": options.gpu_archs, **switches(options)}
        # Beside Triton, an older DeepSpeed's setup.py asks for a GPU.
        (folder / "triton.py").write_text("raise ImportError")
        environment["PYTHONPATH"] = f"{folder}:{os.environ['PYTHONPATH']}"
        return [*pip, "--wheel-dir", folder, options.sdist], {**environment, **settings}

    return once(options, name, [options.gpu_archs, settings], build)


def ours(options, name, gpu_archs):
    arguments = ["--gpu-archs", gpu_archs, *options.builder_arguments]

    def build(folder):
        script = 'cd "$(mktemp -d)"; trap \'rm -rf "$PWD"\' EXIT; tar xf "$1" --strip-components 1; "${@:2}"'
        builder = [sys.executable, BUILDER, "ops", "--source", ".", "--output", folder]
        return ["bash", "-ec", script, "-", options.sdist, *builder, *arguments], {}

    programs = [path.read_text() for path in sorted(BUILDER.glob("*.*"))]
    return once(options, name, [arguments, programs], build)
