#!/usr/bin/env bats
# The presets that need no GPU to be proved, locked afresh and built for real.
load helpers

# recipe_of PRESET [LINE...]
recipe_of() {
    { cat "$ROOT/recipes/$1.yaml" && printf '%s\n' "${@:2}"; } >recipe.yaml
}

@test "every op of the CPU accelerator is prebuilt, and passes" {
    recipe_of cpu 'base: bootstrap' "cuda: $(dsrecipe solve --json -f <(echo '{}') | jq -r .torch.build)"
    dsrecipe lock
    dsrecipe build
    dsrecipe check --json >report.json
    podman rmi dsrecipe-cpu || true
    jq -e '.ok and ([.ops[], .checks[] | .status] | unique == ["passed"])' report.json
    jq -e '[.ops[].name] | contains(["cpu_adam", "fused_adam", "deepspeed_shm_comm"])' report.json
}

@test "TensorFlow's image has CUDA, and loads its libraries" {
    recipe_of tensorflow
    dsrecipe lock
    run -0 dsrecipe build
    says "libraries OK"
    run -1 dsrecipe check --require-gpu
    podman rmi dsrecipe-tensorflow || true
}

@test "TensorFlow 2.8 installs with no root, and misses a library that is taken away" {
    recipe_of tensorflow-cluster
    dsrecipe lock
    dsrecipe render
    run -0 unshare --map-user=4242 bash images/tensorflow-cluster/bootstrap.sh --prefix p
    says "built for CUDA 11.2"
    says "libraries OK"
    rm p/conda/lib/libcudnn.so.8*
    run -1 p/env/bin/dsrecipe-optest
    says "libcudnn.so.8: cannot open shared object"
}
