#!/bin/bash
# run.sh [OP...]: builds the ops for this machine's GPU and runs the op test. It needs no network.
# Where there is no GPU it builds for the recipe's, and the test fails for want of one.
# The wheel stays in the kit's wheels/, so that a second run costs no GPU time for compiling.
set -euo pipefail
kit=$(dirname "$(realpath "$0")")
python=${PYTHON:-python3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

CUDA_HOME=${CUDA_HOME:-$(dirname "$(dirname "$(command -v nvcc || echo /usr/local/cuda/bin/nvcc)")")}
export CUDA_HOME PATH=$kit/site/bin:$PATH PYTHONPATH=$work/site:$kit/site${PYTHONPATH:+:$PYTHONPATH}
export LD_LIBRARY_PATH=$kit/site/dskernels${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export LIBRARY_PATH=$CUDA_HOME/lib64/stubs${LIBRARY_PATH:+:$LIBRARY_PATH}

"$python" - "$kit/stack.json" "$@" >"$work/manifest.json" <<'PYTHON'
import importlib.util, json, os, subprocess, sys, torch
stack = json.load(open(sys.argv[1]))
found = {"%d.%d" % torch.cuda.get_device_capability(gpu) for gpu in range(torch.cuda.device_count())}
has_libaio = not subprocess.run(["g++", "-E", "-"], input=b"#include <libaio.h>", capture_output=True).returncode
has_kernels = importlib.util.find_spec("dskernels") and all("8.0" <= gpu <= "9.0" for gpu in found)
can_build = {
    "async_io": has_libaio,
    "gds": has_libaio and os.path.exists(os.environ["CUDA_HOME"] + "/include/cufile.h"),
    "ragged_device_ops": has_kernels,
    "cutlass_ops": has_kernels and "9.0" not in found,
}
print("this machine can't build:", *[op for op, can in can_build.items() if not can] or ["-"], file=sys.stderr)
print(json.dumps({
    "torch": stack["torch"]["version"],
    "deepspeed": stack["deepspeed"]["version"],
    "ops": sys.argv[2:] or [op for op in stack["deepspeed"]["ops"] if can_build.get(op, True)],
    "gpu_archs": sorted(found) or stack["gpu_archs"],
}))
PYTHON
listed() {
    "$python" -c 'import json, sys; print(*json.load(sys.stdin)[sys.argv[1]])' "$1" <"$work/manifest.json"
}
read -ra ops < <(listed ops)

wheel=$kit/wheels/$(cat "$work/manifest.json" "$kit"/builder/*.py | sha256sum | head -c 12)
if ! compgen -G "$wheel/*.whl" >/dev/null; then
    mkdir "$work/source"
    tar --extract --file "$kit"/deepspeed-*.tar.gz --directory "$work/source" --strip-components 1 --no-same-owner
    "$python" "$kit/builder" ops --source "$work/source" --output "$wheel" --gpu-archs "$(listed gpu_archs)" \
        --cpus x86-64-v3:__AVX256__:avx2 x86-64-v4:__AVX512__:avx512f,avx512bw,avx512dq,avx512vl --ops "${ops[@]}"
fi
"$python" -m zipfile --extract "$wheel"/*.whl "$work/site"
chmod +x "$work/site/deepspeed/ops/device-query"
"$python" "$kit/optest" --manifest "$work/manifest.json" --require-gpu
