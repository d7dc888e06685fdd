# Rendered by dsrecipe. Edit the recipe, not this file.
"""Turn NVIDIA's toolkit wheels into a CUDA_HOME that nvcc, torch and DeepSpeed accept.

The wheels bring the compiler and the runtime's headers. The math libraries are
torch's own copies, linked in, so that none is on disk twice.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sysconfig
from pathlib import Path


def link_missing(source: Path, into: Path) -> None:
    for entry in sorted(source.iterdir()) if source.is_dir() else []:
        if not os.path.lexists(into / entry.name):
            (into / entry.name).symlink_to(entry)


def add_linker_names(lib: Path) -> None:
    """The wheels ship libcudart.so.13, and -lcudart looks for libcudart.so."""
    for library in sorted(lib.glob("*.so.*")):
        name = lib / (library.name.partition(".so.")[0] + ".so")
        if not os.path.lexists(name):
            name.symlink_to(library.name)


def write_driver_stub(home: Path) -> None:
    """Something for -lcuda to link against. It must never be on the loader's path."""
    compiler = os.environ.get("CC", "cc")
    header = subprocess.check_output([compiler, "-E", "-P", home / "include/cuda.h"], text=True)
    functions = sorted(set(re.findall(r"CUresult\s+(cu[A-Z]\w*)\s*\(", header)))
    stub_library_error = 34
    source = "".join(f"int {name}(void) {{ return {stub_library_error}; }}\n" for name in functions)
    stub = home / "lib/stubs/libcuda.so"
    stub.parent.mkdir(exist_ok=True)
    command = [compiler, "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-x", "c", "-", "-o", str(stub)]
    subprocess.run(command, input=source, text=True, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheels", type=Path, help="the folder that the toolkit wheels were installed into")
    parser.add_argument("home", type=Path, help="the CUDA_HOME to make")
    options = parser.parse_args()
    home: Path = options.home

    (nvcc,) = options.wheels.glob("nvidia/*/bin/nvcc")
    nvcc.parent.parent.rename(home)
    for package in sorted(Path(sysconfig.get_path("platlib")).glob("nvidia/*")):
        link_missing(package / "include", home / "include")
        link_missing(package / "lib", home / "lib")
    (home / "lib64").symlink_to("lib")
    add_linker_names(home / "lib")
    write_driver_stub(home)


if __name__ == "__main__":
    main()
