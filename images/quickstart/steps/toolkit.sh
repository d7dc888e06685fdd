#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# toolkit.sh GCC PINS: a CUDA_HOME made from NVIDIA's wheels, and the C++ compiler to go with it.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

for name in c++ g++; do
    ln -sf "/usr/bin/g++-$1" "$VIRTUAL_ENV/bin/$name"
done
rm -rf "$prefix/cuda" "$prefix/cuda-wheels"
install_pins "$2" --only-binary :all: --target "$prefix/cuda-wheels"
CC=gcc python "$steps/cuda_home.py" "$prefix/cuda-wheels" "$prefix/cuda"
rm -rf "$prefix/cuda-wheels"
"$prefix/cuda/bin/nvcc" --version | grep release
