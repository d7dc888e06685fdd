#!/bin/bash
# compiler.sh CXX: the C++ compiler, for a stack that has no CUDA toolkit.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

provide_compiler g++ c++ "$1"
rm -rf "$prefix/cuda" "$prefix/cuda-parts"
