# shellcheck shell=bash disable=SC2154
# Holds this machine against the lock. It downloads nothing and changes nothing.

# For one compiler job beside the builder.
MEMORY_TO_COMPILE=$((3 * 1024))
notes='' problems='' needs_driver=''

note() {
    echo "note: $*"
    notes+="note: $*"$'\n'
}

problem() {
    problems+="  - $*"$'\n'
}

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
    for flag in "${cpu_flags[@]}"; do
        [[ ! $compiles ]] || grep -qw "$flag" /proc/cpuinfo ||
            problem "the ops need a CPU with $flag, which this one lacks. Set cpu in the recipe."
    done
}

# Code for 8.0 runs on 8.6, and not the other way round.
has_code_for() {
    local built
    for built in "${gpu_archs[@]}"; do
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
            problem "$gpu is $capability, and the lock has code for ${gpu_archs[*]} only. Add it to gpus in the recipe."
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
        note "no GPU is in sight$why. Going on, for GPUs ${gpu_archs[*]} and driver $driver or later"
    fi
}

add_if_undone() {
    grep -qs "^$1" "$prefix/progress" && return
    needed=$((needed + $2))
    # Whether a wheel is to be had shows only later.
    [[ " ${*:4} " != *" ops.sh "* || $DSRECIPE_WHEELS ]] || must_compile=$compiles
}

memory_megabytes() {
    local limit most
    most=$(awk '/^MemTotal:/ { print int($2 / 1024) }' /proc/meminfo)
    # A container sees all of its host's.
    while read -r limit; do
        [[ ! $limit =~ ^[0-9]+$ ]] || ((limit >> 20 >= most)) || most=$((limit >> 20))
    done < <(cat /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes 2>/dev/null)
    echo "$most"
}

check_room() {
    local needed=0 must_compile='' folder=$prefix free downloaded memory
    each_step add_if_undone
    until [[ -d $folder ]]; do folder=$(dirname "$folder"); done
    free=$(df -Pk "$folder" | awk 'NR == 2 { print int($4 / 1024) }')
    downloaded=$(du -sm "$prefix/cache" 2>/dev/null | cut -f1) || true
    ((needed <= free + ${downloaded:-0})) ||
        problem "this needs about $needed MB of disk, and $folder has $free MB free. Give a --prefix on a larger one."
    memory=$(memory_megabytes)
    [[ ! $must_compile ]] || ((memory >= MEMORY_TO_COMPILE)) ||
        problem "compiling the ops needs $MEMORY_TO_COMPILE MB of memory, and there are $memory MB."
}

load_modules() {
    ((${#modules[@]})) || return 0
    # Their scripts are not written for these settings.
    set +eu
    # shellcheck source=../steps/modules.sh
    source "$steps/modules.sh"
    if ! command -v module >/dev/null; then
        problem "the recipe names modules, and this machine has no \`module\` command."
    elif ! module load "${modules[@]}"; then
        problem "\`module load ${modules[*]}\` failed. Set modules in the recipe."
    fi
    set -eu
}

check_system_toolkit() {
    local found
    # shellcheck source=../steps/nvcc.sh
    source "$steps/nvcc.sh"
    found=$(find_nvcc "$system_toolkit") || problem "$found"
}

# The worker has no terminal to ask for a password on, so sudo asks now.
can_be_root() {
    command -v sudo >/dev/null && { sudo --non-interactive true 2>/dev/null || sudo --validate; }
}

check_root() {
    local missing
    [[ ! $needs_driver ]] || ((EUID == 0)) || can_be_root || die "only root can install the driver."
    ((EUID != 0 && ${#system_packages[@]})) || return 0
    missing=$(bash "$steps/system.sh" --list "${system_packages[@]}")
    [[ $missing ]] || return 0
    ! can_be_root || return 0
    if [[ $may_skip_toolchain ]] && { [[ $DSRECIPE_WHEELS ]] || has_wheel; }; then
        missing=$(DSRECIPE_NO_COMPILER=1 bash "$steps/system.sh" --list "${system_packages[@]}")
    fi
    [[ ! $missing ]] ||
        die "root must install these first: $missing"$'\n'"With toolkit.source: conda, a recipe needs no root."
}

preflight() {
    [[ ! $jupyter || $has_ipykernel ]] || die "--jupyter needs ipykernel; add it to the recipe's packages" 2
    check_platform
    [[ ! $driver ]] || check_gpus
    check_room
    load_modules
    [[ ! $system_toolkit ]] || check_system_toolkit
    if [[ $problems && $skip_checks ]]; then
        note "going on, as told, although"$'\n'"${problems%$'\n'}"
    elif [[ $problems ]]; then
        die "this machine does not fit the lock, so nothing was changed:"$'\n'"$problems--skip-checks goes on regardless."
    fi
    check_root
}
