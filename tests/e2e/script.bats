#!/usr/bin/env bats
# bootstrap.sh, in a container that has nothing but Debian's base.
load helpers

setup_file() {
    engine import "$QUICKSTART/images/quickstart/base.tar" dsrecipe-bare
    local trust=()
    [[ ! ${SSL_CERT_FILE:-} ]] || trust=(--volume "$SSL_CERT_FILE:/ca.pem:ro" --env SSL_CERT_FILE=/ca.pem)
    contain run --detach --name dsrecipe-script --network=host "${trust[@]}" --env PIP_INDEX_URL --env UV_DEFAULT_INDEX \
        --volume "$QUICKSTART/images/quickstart/bootstrap.sh:/bootstrap.sh:ro" dsrecipe-bare sleep infinity 3>&-
}

teardown_file() {
    engine kill dsrecipe-script
    engine rm --force dsrecipe-script
    engine rmi dsrecipe-bare
}

on_host() {
    engine exec dsrecipe-script bash -c "$1"
}

@test "the first run installs everything and passes the op test" {
    run -0 on_host 'bash /bootstrap.sh --prefix /srv/train'
    says "compiling 2 ops"
    says "cpu_adam OK"
}

@test "the second run has nothing left to install" {
    run -0 on_host 'bash /bootstrap.sh --prefix /srv/train'
    [ "$(grep '^==>' <<<"$output" | grep -v 'done already')" = "==> The op test" ]
    says "cpu_adam OK"
}

@test "after activation the op test is a command, and another op compiles on first use" {
    run -1 on_host 'source /srv/train/activate; dsrecipe-optest --require-gpu'
    says "A GPU is required"
    on_host 'source /srv/train/activate; DS_ACCELERATOR=cuda TORCH_CUDA_ARCH_LIST=9.0 python -c "
from deepspeed.ops.op_builder import FusedLionBuilder
FusedLionBuilder().load().multi_tensor_lion"'
}
