"""hpccm --recipe hpccm_recipe.py --format docker [--userarg base=IMAGE]"""

# ruff: noqa: F821
Stage0 += baseimage(image=USERARG.get("base", "nvidia/cuda:13.0.3-devel-ubuntu24.04"), _distro="ubuntu24")
Stage0 += gnu(fortran=False)
Stage0 += python(python2=False, devel=True)
Stage0 += environment(
    variables={
        "DS_ACCELERATOR": "cuda",
        "DS_BUILD_CPU_ADAM": "1",
        "DS_BUILD_FUSED_ADAM": "1",
        "TORCH_CUDA_ARCH_LIST": "8.0",
    }
)
Stage0 += pip(packages=["torch==2.14.1"], pip="pip3", install_args=["--break-system-packages"])
Stage0 += pip(
    packages=["deepspeed==0.20.3"], pip="pip3", install_args=["--break-system-packages", "--no-build-isolation"]
)
