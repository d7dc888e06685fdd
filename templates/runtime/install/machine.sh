# shellcheck shell=bash disable=SC2154
# Holds this machine against the lock. It downloads nothing and changes nothing.

is_older() {
    [[ $1 != "$2" && $(printf '%s\n' "$1" "$2" | sort --version-sort | sed 1q) == "$1" ]]
}

# Red Hat's rebuilds share their packages' names within a major release.
distro_family() {
    case $1 in
    rocky-* | almalinux-* | rhel-* | centos-* | ol-*) sed -E 's/[a-z]+-([0-9]+).*/el-\1/' <<<"$1" ;;
    *) echo "${1/#amazonlinux/amzn}" ;;
    esac
}

this_distro() {
    # shellcheck source=/dev/null
    (source "${DSRECIPE_OS_RELEASE:-/etc/os-release}" && echo "$ID-${VERSION_ID:-}") || echo unknown
}

check_platform() {
    local found found_glibc flag
    found=$(this_distro)
    found_glibc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || found_glibc='no glibc'
    if [[ $(uname -m) != "$arch" ]]; then
        problem "the lock is for $arch, and this machine is $(uname -m). Set arch in the recipe."
        return
    fi
    if [[ $distro && $(distro_family "$found") != "$(distro_family "$distro")" ]]; then
        problem "the lock is for $distro, and this machine runs $found." \
            "Set distro in the recipe, or toolkit.source: conda, which serves any Linux."
    elif [[ $found_glibc != glibc* ]] || is_older "${found_glibc#glibc }" "$glibc"; then
        problem "the lock needs glibc $glibc, and this machine has $found_glibc."
    fi
    for flag in $cpu_flags; do
        grep -qw "$flag" /proc/cpuinfo ||
            problem "the ops need a CPU with $flag, which this one lacks. Set cpu in the recipe."
    done
}

# Code for 8.0 runs on 8.6, and not the other way round.
has_code_for() {
    local built
    for built in $gpu_archs; do
        [[ ${built%.*} != "${1%.*}" ]] || is_older "$1" "$built" || return 0
    done
    return 1
}

check_driver() {
    if is_older "$1" "$driver_floor" && [[ $driver_branch ]]; then
        check_driver_install "driver $1 is older than $driver_floor"
    elif is_older "$1" "$driver_floor"; then
        problem "the lock needs driver $driver_floor or later, and this machine has $1. Take another machine," \
            "or set \`driver: $1\` in the recipe, or on a VM \`install_driver: true\`."
    elif is_older "$1" "$driver"; then
        note "driver $1 is older than $driver. The lock's CUDA runs on it by minor-version compatibility," \
            "but its PTX can't be compiled there"
    fi
}

check_gpus() {
    local listing gpu version capability seen=
    # Drivers before 510 don't know compute_cap.
    listing=$(timeout 60 nvidia-smi --query-gpu=name,driver_version,compute_cap --format=csv,noheader 2>&1) ||
        listing=$(timeout 60 nvidia-smi --query-gpu=name,driver_version --format=csv,noheader 2>&1) || true
    while IFS=, read -r gpu version capability; do
        version=${version// /} capability=${capability// /}
        [[ $version =~ ^[0-9]+(\.[0-9]+)+$ ]] || continue
        [[ $seen ]] || check_driver "$version"
        seen=1
        [[ ! $capability =~ ^[0-9]+\.[0-9]+$ ]] || has_code_for "$capability" ||
            problem "$gpu is $capability, and the lock has code for $gpu_archs only. Add it to gpus in the recipe."
    done < <(sort --unique <<<"$listing")
    [[ ! $seen ]] || return 0
    local why=
    ! command -v nvidia-smi >/dev/null || why=" (nvidia-smi says: ${listing%%$'\n'*})"
    if [[ $driver_branch ]]; then
        check_driver_install "no driver answers$why"
    elif [[ $listing == *"version mismatch"* ]]; then
        problem "the driver's library and its kernel module differ$why. A restart of the machine mends that."
    elif [[ $require_gpu ]]; then
        problem "a GPU is required, and none is in sight$why."
    else
        note "no GPU is in sight$why. Going on, for GPUs $gpu_archs and driver $driver or later"
    fi
}

check_machine() {
    check_platform
    [[ ! $driver ]] || check_gpus
}
