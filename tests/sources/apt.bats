#!/usr/bin/env bats
# Ubuntu's archive and NVIDIA's apt repository, with the real apt-get and gpg.
load helpers

NVIDIA=('distro: ubuntu-24.04' 'cuda: 12.6' 'toolkit: {source: nvidia-repo}')

@test "Ubuntu is locked for either architecture, by true hashes and with no address" {
    lock_with 'distro: ubuntu-24.04'
    has_true_hash "$SERVED/first/ubuntu/g++-13_1.0-1_amd64.deb"
    lock_with 'distro: ubuntu-24.04' 'arch: aarch64'
    has_true_hash "$SERVED/first/ubuntu/g++-13_1.0-1_arm64.deb"
    run -1 grep -e amd64 -e "$ADDRESS" recipe.lock
}

@test "only what the ops need comes from NVIDIA, and nothing else is steered by it" {
    lock_with "${NVIDIA[@]}" 'system_packages: git'
    [ "$(pinned system.toolkit)" = "cuda-crt-12-6 cuda-cudart-12-6 cuda-cudart-dev-12-6 cuda-nvcc-12-6 cuda-profiler-api-12-6" ]
    has_true_hash "$SERVED/first/cuda/ubuntu2404/x86_64/cuda-nvcc-12-6_12.6.85-1_amd64.deb"
    has_true_hash "$SERVED/first/ubuntu/git_1.0-1_amd64.deb"
    grep -q "nvidia_signed_by: .*$NVIDIA_KEY" recipe.lock
    lock_with "${NVIDIA[@]}" 'arch: aarch64'
    grep -q 'from: ubuntu2404/sbsa' recipe.lock
}

@test "a newer nvcc moves no pin until it is asked for" {
    lock_with "${NVIDIA[@]}"
    use_sources later
    run -0 relock
    says "is up to date"
    run -0 relock --upgrade-package cuda-nvcc-12-6
    says "~ cuda-nvcc-12-6 12.6.85-1 -> 12.6.99-1 (system.toolkit)"
}

@test "a key with another fingerprint is refused" {
    echo 'distro: ubuntu-24.04' >recipe.yaml
    run -2 dsrecipe lock
    says "is not the key with the fingerprint F6ECB3762474EDA9D21B7022871920D1991BC93C"
    [ ! -e recipe.lock ]
}

@test "a key that merely shares a file with the pinned one signs nothing" {
    mkdir other
    sed "s/^  signed_by: .*/  signed_by: $NVIDIA_KEY/" "$OVERLAY/distros.yaml" >other/distros.yaml
    OVERLAY=other run -2 lock_with 'distro: ubuntu-24.04'
    says NO_PUBKEY
}

@test "no package may bring a driver" {
    run -1 lock_with 'distro: ubuntu-24.04' 'system_packages: trainer-tools'
    says "would bring nvidia-driver-560"
    mkdir other
    sed 's/^  like: ubuntu-24.04/&\n  packages: {base: [apt], python: [git], gcc: {c: [git], cxx: [git], path: \/x}, libaio: [git], libaio_headers: [git], toolkit: [cuda-runtime-12-6]}/' \
        "$OVERLAY/distros.yaml" >other/distros.yaml
    OVERLAY=other run -1 lock_with "${NVIDIA[@]}"
    says "would bring cuda-drivers"
}

@test "the toolkit is unpacked into a CUDA_HOME, and a file that differs from the lock is not" {
    lock_with "${NVIDIA[@]}" 'flavor: devel'
    use_own_compiler
    make_environment
    run -0 step toolchain
    says "release 12.6"
    [ -f prefix/cuda/include/cuda.h ]
    nm --dynamic prefix/cuda/lib64/stubs/libcuda.so | grep cuInit
    sed -i -E 's/( cuda-crt.*deb: "?).{8}/\100000000/' recipe.lock
    run -1 step toolchain
    says "cuda-crt-12-6_12.6.77-1_amd64.deb does not match its SHA-256"
}

@test "where this machine has no apt, it is run in the distro's image" {
    stand_in podman "PATH=$PATH; echo \"\$*\" >>$PWD/calls; until [[ \$1 == docker.io/* ]]; do shift; done; exec \"\${@:2}\""
    lock_with 'distro: ubuntu-24.04'
    mv recipe.lock native.lock
    PATH=$(only_programs uv gpg) relock
    cmp recipe.lock native.lock
    grep -q 'run --rm .* docker.io/library/ubuntu:noble.* apt-get ' calls
    rm "$BATS_TEST_TMPDIR/bin/podman"
    run -2 env PATH="$(only_programs)" dsrecipe lock
    says "apt-get is needed and was not found; install it with: sudo "
}
