#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# toolkit.sh CXX VERSION SOURCE [PINS [REPOSITORIES]]: a CUDA_HOME, and the C++ compiler to go with it.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# Unpacked and not installed. That takes no root, leaves no source behind in apt or dnf, and can't bring a driver.
unpack_nvidia_packages() {
    local hash file
    while read -r hash file; do
        echo "${file##*/}"
        download "${DSRECIPE_NVIDIA_MIRROR:-$2}/$file" "$hash" "$cache/$file" </dev/null
        if [[ $file == *.deb ]]; then
            dpkg-deb --fsys-tarfile "$cache/$file"
        else
            rpm2archive - <"$cache/$file"
        fi | unpack "$parts"
    done < <(grep -v '^#' "$steps/$1")
}

provide_compiler g++ c++ "$1"
parts=$prefix/cuda-parts
rm -rf "$prefix/cuda" "$parts"
case $3 in
wheels)
    install_pins "$steps/$4" --only-binary :all: --target "$parts"
    nvcc=$(echo "$parts"/nvidia/*/bin/nvcc)
    ;;
nvidia-repo)
    unpack_nvidia_packages "$4" "$5"
    nvcc=$parts/usr/local/cuda-$2/bin/nvcc
    ;;
conda)
    nvcc=$prefix/conda/bin/nvcc
    ;;
system)
    # shellcheck source=nvcc.sh
    source "$steps/nvcc.sh"
    nvcc=$(find_nvcc "$2") || die "$nvcc"
    echo "adopting $nvcc"
    ;;
esac
[[ -x $nvcc ]] || die "the toolkit has no $nvcc"
CC=gcc python "$steps/cuda_home.py" "$nvcc" "$prefix/cuda"
"$prefix/cuda/bin/nvcc" --version | grep release
