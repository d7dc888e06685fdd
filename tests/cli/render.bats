#!/usr/bin/env bats
load helpers

@test "images/ is what the presets render to" {
    cd "$ROOT"
    for lock in recipes/*.lock; do
        dsrecipe render --check -f "${lock%.lock}.yaml"
    done
    dsrecipe render --check -f recipes/cluster.yaml --target apptainer,slurm
}

@test "every preset solves" {
    for recipe in "$ROOT"/recipes/*.yaml; do
        dsrecipe solve -f "$recipe"
    done
}

@test "--check writes nothing" {
    dsrecipe init quickstart
    run -1 dsrecipe render --check
    says "images/quickstart/Dockerfile is missing"
    [ ! -e images ]
}

@test "the script target is one file, holding the very steps that the Dockerfile runs" {
    dsrecipe init quickstart
    dsrecipe render --target script -o script
    [ "$(ls script)" = bootstrap.sh ]
    mkdir unpacked
    bash <(sed '$s/.*/unpack_steps unpacked/' script/bootstrap.sh)
    diff -r -x 'base*.txt' -x 'stack-*.txt' -x 'system*.txt' -x runner.sh -x preflight.sh -x hooks.sh unpacked "$ROOT/images/quickstart/steps"
    run -2 dsrecipe render --target dokcer
}

@test "the apptainer definition names its base by digest alone, and builds the ops in a stage of their own" {
    dsrecipe init cluster
    dsrecipe render --target apptainer -o out
    [ "$(grep -cE '^From: docker.io/library/debian@sha256:[0-9a-f]{64}$' out/apptainer.def)" = 2 ]
    run -1 grep -e ops.sh -e toolkit.sh <(sed -n '/^Stage: image/,$p' out/apptainer.def)
    grep -oE ' steps/[^ ]+' out/apptainer.def | (cd out && xargs ls)
}

@test "the largest wheels have layers of their own, ahead of torch" {
    local steps=$ROOT/images/quickstart/steps
    diff <(grep -hv '^#' "$steps"/stack-*.txt | sort) <(grep -E '^(nvidia-|triton)' "$steps/stack.txt" | sort)
    [ "$(grep -oE 'packages.sh stack.*' "$steps/../Dockerfile" | cut -d' ' -f2 | xargs)" = "$(echo stack-{1..5}.txt stack.txt)" ]
}

@test "locks that earlier releases wrote still render, with every pin" {
    for recipe in "$ROOT"/tests/released/*/*.yaml; do
        rm -rf out
        dsrecipe render -f "$recipe" -o out --target docker,script,apptainer,slurm
        run -1 grep -vxFf <(grep -rhoE '[0-9a-f]{64}' out) <(grep -oE '[0-9a-f]{64}' "${recipe%.yaml}.lock")
    done
}

@test "before anything is compiled, the installed headers get one date, as nvcc records it" {
    local header=prefix/env/torch/include/ATen/half.h
    install -D /dev/null "$header"
    touch prefix/env/torch/nn.py no-pins.txt
    # shellcheck disable=SC2016
    DSRECIPE_PREFIX=$PWD/prefix bash -c 'source "$1"; prepare_build work no-pins.txt' - "$ROOT/templates/steps/lib.sh"
    [ "$(stat --format %Y "$header")" = 315532800 ]
    [ "$(stat --format %Y prefix/env/torch/nn.py)" != 315532800 ]
}
