#!/bin/bash
# pack.sh ARCHIVE: all that run.sh needs on an offline GPU machine that has torch 2.11.0+cu130,
# Python 3.12 with its headers, nvcc 13.0 and g++. A second archive beside it has deepspeed-kernels, for two more ops.
set -euo pipefail
archive=$(realpath "$1")
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
kit=$work/gpu-kit
mkdir "$kit"
export UV_SYSTEM_CERTS=1 UV_PYTHON_DOWNLOADS=never
[[ ! ${PIP_INDEX_URL:-} ]] || export UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$PIP_INDEX_URL}

cp -r templates/runtime/{builder,optest} tests/gpu-kit/run.sh "$kit"
build/sanitized/write-demands tests/gpu-kit/recipe.yaml "$work/demands"
cp "$work/demands/optest/findings.json" "$kit/optest"
build/dsrecipe solve --json -f tests/gpu-kit/recipe.yaml >"$kit/stack.json"
deepspeed=deepspeed==$(jq -r .deepspeed.version "$kit/stack.json")

uv venv --quiet --seed "$work/pip"
"$work/pip/bin/pip" download --quiet --no-deps --no-binary deepspeed --dest "$kit" "$deepspeed"

# What DeepSpeed needs, less what the machine's torch has brought with it.
target=(--quiet --python-version 3.12 --python-platform x86_64-manylinux_2_28)
printf '%s\n' "$deepspeed" nvidia-ml-py setuptools |
    uv pip compile - "${target[@]}" --excludes <(echo torch) --no-emit-package deepspeed >"$work/requirements.txt"
uv pip install "${target[@]}" --only-binary :all: --no-deps --target "$kit/site" --requirements "$work/requirements.txt"

pinned() {
    grep -om1 "$1==[0-9a-z.]*" src/catalog/data/ops.yaml
}
uv pip install "${target[@]}" --no-deps --target "$work/cutlass" "$(pinned nvidia-cutlass)"
(cd "$work/cutlass" && cp -r --parents cutlass_library/{__init__.py,source/include,source/tools/util/include} "$kit/site")
tar --create --gzip --file "$archive" --directory "$work" gpu-kit
uv pip install "${target[@]}" --no-deps --target "$kit/site" "$(pinned deepspeed-kernels)"
tar --create --gzip --file "${archive%.tar.gz}-kernels.tar.gz" --directory "$work" gpu-kit/site/dskernels
size=$(stat --format %s "$archive")
echo "$1: $((size / 1000000)) MB. On the GPU machine:  tar xf ${1##*/} && bash gpu-kit/run.sh"
((size < 60000000)) || {
    echo "error: the kit must stay under 60 MB" >&2
    exit 1
}
