# What a recipe gets when it is silent, and facts that belong to no table.

distro: debian-12
arch: x86_64
# Those of these that the stack supports. Together they cover Ampere onward.
gpus: [8.0, 9.0, 10.0, 12.0]

pytorch_index: https://download.pytorch.org/whl

# What conda-forge packages, most preferred first. The newest Pythons come late
# because other projects' wheels lag behind them.
conda_gcc: [14, 13, 12, 11, 15, 10, 9]
conda_python: [3.12, 3.13, 3.11, 3.14, 3.10, 3.9, 3.8]

# Extras of NVIDIA's cuda-toolkit package. The compiler's parts don't pin each other,
# so they are asked for together.
toolkit_extras: [nvcc, nvvm, crt, cccl, cudart, profiler]
# Ops link cuRAND, which torch no longer brings from 2.15 on.
runtime_extras: [curand]
# What DeepSpeed's setup.py needs and does not declare.
build_requires: [setuptools, wheel, ninja]
