import os
import sysconfig
import tempfile
import unittest
import zipfile
from pathlib import Path
from unittest import mock

from builder import ops
from builder.commands import Module, Unit


class BuildOps(unittest.TestCase):
    def test_run_paths_lead_from_the_module_to_the_libraries(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "nvidia/cu13/lib").mkdir(parents=True)
            flags = ops.run_path_flags("deepspeed.ops.utils_op", Path(folder))
        self.assertEqual(flags, ["-Wl,-rpath,$ORIGIN/../../torch/lib", "-Wl,-rpath,$ORIGIN/../../nvidia/cu13/lib"])

    def test_an_adopted_torch_is_found_where_it_is(self):
        with mock.patch.dict(os.environ, CUDA_HOME="/cuda"):
            flags = ops.run_path_flags("deepspeed.ops.utils_op", Path("/theirs"), is_adopted=True)
        self.assertEqual(flags, ["-Wl,-rpath,/theirs/torch/lib", "-Wl,-rpath,/cuda/lib"])

    def test_one_ops_list_of_gpus_does_not_reach_the_next(self):
        os.environ["TORCH_CUDA_ARCH_LIST"] = "7.5;8.0"
        ops.keeping_arch_list(lambda: os.environ.update(TORCH_CUDA_ARCH_LIST="8.0"))()
        self.assertEqual(os.environ["TORCH_CUDA_ARCH_LIST"], "7.5;8.0")

    def test_sources_with_one_stem_get_an_object_each(self):
        objects = ops.distinct_objects(["ops/embed.cpp", "ops/embed.cu", "/tree/ops/embed.cu"], output_dir="build")
        self.assertEqual(objects, ["build/ops/embed.cpp.o", "build/ops/embed.cu.o", "build/tree/ops/embed.cu.o"])

    def test_nvcc_is_told_of_bf16_only_where_the_op_would_not_load_otherwise(self):
        def nvcc_flags(binding, cxx, nvcc):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "op.cpp").write_text(binding)
                Path(folder, "op.cu").write_text("")
                units = (Unit("g++", cxx, f"{folder}/op.cpp"), Unit("nvcc", nvcc, f"{folder}/op.cu"))
                return ops.with_bf16_kernels(Module("op", "op.so", units, "g++", ())).units[1].flags

        calls, told = "#ifdef BF16_AVAILABLE\n#endif\n", ("-DBF16_AVAILABLE",)
        self.assertEqual(nvcc_flags(calls, told, ("-O3",))[:2], ("-O3", *told))
        self.assertEqual(nvcc_flags(calls, told, told), told)
        self.assertEqual(nvcc_flags(calls, (), ()), ())
        self.assertEqual(nvcc_flags("", told, ()), ())

    def test_an_op_that_is_not_in_the_wheel_is_named(self):
        with tempfile.NamedTemporaryFile() as wheel:
            with zipfile.ZipFile(wheel.name, "w") as archive:
                archive.writestr("ds/here" + sysconfig.get_config_var("EXT_SUFFIX"), "")
                archive.writestr("ds/gone.py", "")
            self.assertEqual(ops.missing_from_wheel(wheel.name, {"ds.here": "a", "ds.gone": "b"}), ["b"])
