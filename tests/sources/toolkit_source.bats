#!/usr/bin/env bats
# Where the toolkit comes from when the recipe does not say.
load helpers

@test "a first lock takes conda-forge's toolkit where NVIDIA's is out of reach, and keeps it" {
    DSRECIPE_NVIDIA_MIRROR=http://$ADDRESS/nowhere run -0 lock_with 'cuda: 12.6'
    says "solving again with the toolkit from conda-forge"
    grep -q 'toolkit_source: conda' recipe.lock
    run -0 relock
    says "is up to date"
}

@test "an outage moves no lock that has NVIDIA's toolkit" {
    lock_with 'distro: ubuntu-24.04' 'cuda: 12.6'
    DSRECIPE_NVIDIA_MIRROR=http://$ADDRESS/nowhere run -2 relock
    grep -q 'toolkit_source: nvidia-repo' recipe.lock
}
