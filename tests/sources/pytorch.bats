#!/usr/bin/env bats
# A stand-in for PyTorch's index, with the real uv.
load helpers

CU126=('cuda: 12.6' 'toolkit: {source: system}')

@test "torch's own packages come from its index, and nothing else does" {
    lock_with "${CU126[@]}" 'packages: detector'
    has_true_hash "$SERVED/first/whl/cu126/torch/torch-2.11.0+cu126-py3-none-any.whl"
    has_true_hash "$SERVED/first/whl/cu126/torchvision/torchvision-0.26.0+cu126-py3-none-any.whl"
    has_true_hash "$SERVED/first/simple/fsspec/fsspec-2.0-py3-none-any.whl"
    [ "$(grep -c 'from: cu126' recipe.lock)" = 2 ]
    grep -q nvidia_curand_cu12 recipe.lock
    run -1 grep "$ADDRESS" recipe.lock
    run -1 grep /whl/cu126/fsspec "$SERVED/log"
    run -0 relock
    says "is up to date"
}

@test "they are installed from there, by hash" {
    lock_with "${CU126[@]}"
    make_environment
    step stack
    ls prefix/env/lib/python3*/site-packages/torch-2.11.0+cu126.dist-info
    rm -r prefix
    make_environment
    sed -i -E 's/( torch-.*whl: "?).{8}/\100000000/' recipe.lock
    run ! step stack
    says "Hash mismatch"
}

@test "a change of build changes the wheel, though the version stays" {
    lock_with "${CU126[@]}"
    run -0 lock_with 'cuda: 13.0'
    says "~ torch 2.11.0+cu126 -> 2.11.0"
    run -1 grep -e from: -e cu12 recipe.lock
}

@test "torch for no GPU, from a link that has no hash" {
    echo '{torch: 2.11.0, deepspeed: none, accelerator: cpu}' >recipe.yaml
    run -0 relock
    says "for no GPU"
    has_true_hash "$SERVED/first/whl/cpu/torch/torch-2.11.0+cpu-py3-none-any.whl"
    dsrecipe render --target docker,script,apptainer,slurm
    run -1 grep -e --gres -e --require-gpu images/default/job.sbatch
}

@test "a build that the index lacks is a no, with the reason" {
    run -1 lock_with 'cuda: 12.9' 'toolkit: {source: system}'
    says "the index has no torch==2.11.0"
}
