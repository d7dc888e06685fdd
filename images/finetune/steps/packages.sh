#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# packages.sh WHEELS [--pytorch INDEX BUILD WHEELS]: Python packages.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# An adopted torch comes with its own Triton and CUDA libraries.
needed() {
    if [[ -s $prefix/adopted ]]; then
        sed -E '/^nvidia-ml-py==/b; /^(torch==|triton==|nvidia-|cuda-)/d' "$steps/$1" >"$scratch/$1"
        echo "$scratch/$1"
    else
        echo "$steps/$1"
    fi
}

install_pins "$(needed "$1")" --only-binary :all:
shift
if [[ ${1:-} == --pytorch ]]; then
    (
        unset UV_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL PIP_EXTRA_INDEX_URL
        UV_DEFAULT_INDEX=${DSRECIPE_PYTORCH_MIRROR:-$2}/$3 install_pins "$(needed "$4")" --no-config --only-binary :all:
    )
fi
compile_bytecode
