"""DeepSpeed's op builders: one op with kernels, and four for the CPU."""

import os
import sysconfig
from types import SimpleNamespace

HOST = [f"-I{os.getcwd()}/csrc/includes", "-std=c++17", "-D__AVX512__", "-march=native"]
# nvcc's seed is a hash of its command, so this one has no path of the machine.
CUDA = ["-Icsrc/includes", "-O3", "-lineinfo", "-gencode=arch=compute_80,code=sm_80", "--threads=1"]


class Builder:
    def __init__(self, name, *compiles):
        self.name, self.compiles, self.BUILD_VAR = name, compiles, f"DS_BUILD_{name.upper()}"

    def is_compatible(self, verbose):
        return True

    def absolute_name(self):
        return f"deepspeed.ops.{self.name}_op"

    def builder(self):
        suffix = sysconfig.get_config_var("EXT_SUFFIX")
        return SimpleNamespace(name=self.absolute_name(), suffix=suffix, compiles=self.compiles, extra_link_args=[])


def host(source, *flags):
    return "g++", f"csrc/{source}", [*HOST, *flags]


ALL_OPS = {
    builder.name: builder
    for builder in (
        Builder(
            "fused",
            ("g++", "csrc/binding.cpp", [*HOST[:2], "-O3"]),
            *(("nvcc", f"csrc/{name}.cu", CUDA) for name in ("plain", "streams", "tensors", "factories", "innards")),
        ),
        Builder("adam", host("binding.cpp", "-O3"), host("loops.cpp", "-O3")),
        Builder("lion", host("lion.cpp", "-O3"), host("steers.cpp", "-O3")),
        Builder("aio", host("aio.cpp", "-O3", "-O0")),
        Builder("sgd", host("sgd.cpp", "-O3")),
    )
}
