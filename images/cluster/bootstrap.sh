#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# DeepSpeed 0.20.3, torch 2.10.0+cu128, Python 3.11, debian-12, for GPUs 8.0 9.0 and driver 570 or later
#
#   bash bootstrap.sh [--prefix DIR] [--wheels DIR|URL] [--bashrc] [--jupyter] [--strict] [--require-gpu]
#
# Checks this machine, installs all that into DIR, and tests it. Run it again after any interruption:
# it does only what is left to do. --help says more.

[ -n "${BASH_VERSION:-}" ] || exec bash "$0" "$@"

# What the machine is held to.
# shellcheck disable=SC2034
describe_lock() {
    name=cluster
    arch=x86_64 glibc=2.28 cpu_flags=(avx2 bmi2 f16c fma)
    distro='' # empty where any Linux will do
    accelerator=cuda gpu_archs=(8.0 9.0) driver=570 driver_floor=525.60.13
    driver_branch='' driver_distro='' driver_install=()
    system_toolkit='' modules=()
    compiles=yes has_deepspeed=yes has_ipykernel=''
    system_packages=()
    wheel=(deepspeed-0.20.3-1_@-cp311-cp311-linux_x86_64.whl e25bc6d1e9137de17acdcfa3 any x86-64-v3)
    may_skip_toolchain=yes
}

# each_step COMMAND: runs COMMAND KEY MEGABYTES TITLE SCRIPT ARGUMENT... for each.
# KEY is a hash of all that the step and those before it are made of.
each_step() {
    "$1" 9640d25addb98504 800 'Python 3.11 from conda-forge' \
        conda.sh create https://github.com/mamba-org/micromamba-releases/releases/download micromamba.txt conda.runtime.txt
    "$1" ba99c7ab6adcc2cd 200 'The virtual environment' \
        python.sh python3.11 x86_64-conda-linux-gnu-gcc installer.txt 2.10.0 cu128
    "$1" a05e1488005cbf14 7500 'torch 2.10.0 and its libraries' \
        packages.sh stack.txt
    "$1" 3ed063a468a8b4df 800 'g++ and nvcc from conda-forge' \
        wheel.sh unless conda.sh install https://github.com/mamba-org/micromamba-releases/releases/download micromamba.txt conda.toolkit.txt 12.8
    "$1" b84c429393360ed1 200 'CUDA toolkit 12.8' \
        wheel.sh unless toolkit.sh x86_64-conda-linux-gnu-g++ 12.8 conda
    "$1" 31752606405a8e4e 500 'Compiling the ops, with DS_BUILD_OPS=1' \
        wheel.sh unless ops.sh deepspeed.txt build.txt deepspeed-0.20.3-1_@-cp311-cp311-linux_x86_64.whl e25bc6d1e9137de17acdcfa3 any x86-64-v3 --gpu-archs '8.0;9.0' --cpus x86-64-v3:__AVX256__:avx2,bmi2,f16c,fma x86-64-v4:__AVX512__:avx512f,avx512bw,avx512cd,avx512dq,avx512vl --ops async_io cpu_adam fused_adam pin_memory
    "$1" 55aa033c027e8899 200 'DeepSpeed 0.20.3' \
        deepspeed.sh
    "$1" 2e2926681025f6e4 0 'The recipe'\''s Python packages' \
        packages.sh stack.txt
    "$1" 05a95566dcde416d 200 'The activation file and the op test' \
        activate.sh TORCH_CUDA_ARCH_LIST '8.0;9.0'
}

# But for the runner and its checks, these are the very files that the Dockerfile runs.
unpack_steps() {
    cat >"$1"/runner.sh <<'END_OF_FILE'
# shellcheck shell=bash disable=SC2154
# The course of bootstrap.sh: options, checks, then the steps in a worker that outlives the terminal.

# shellcheck source=preflight.sh
source "$steps/preflight.sh"
# shellcheck source=hooks.sh
source "$steps/hooks.sh"
# shellcheck source=reboot.sh
[[ ! $driver_branch ]] || source "$steps/reboot.sh"

STATUS_REBOOTING=75

usage() {
    cat <<USAGE
usage: bash bootstrap.sh [OPTION...]
  --prefix DIR    where to install (default: $(default_prefix))
  --wheels PLACE  take the compiled ops and extensions from this folder or URL; a folder also keeps what is built. May be repeated
  --bytecode      compile all Python files at the end, for a prefix that its users can't write to
  --bashrc        activate the environment from ~/.bashrc
  --jupyter       register it as a Jupyter kernel
  --strict        insist on the lock's versions of the distro's packages, even by downgrading;
                  where it pins a wheel, compile rather than take another
  --require-gpu   fail where there is no GPU
  --no-reboot     after installing the driver, leave the reboot to you; it goes on by itself after that
  --skip-checks   go on where this machine does not fit the lock
USAGE
}

default_prefix() {
    if ((EUID == 0)); then
        echo "/opt/dsrecipe/$name"
    else
        echo "${XDG_DATA_HOME:-${HOME:-}/.local/share}/dsrecipe/$name"
    fi
}

die() {
    echo "error: $1" >&2
    exit "${2:-1}"
}

# One to a line.
add_wheels_place() {
    [[ $1 && $1 != -* && $1 != *$'\n'* ]] || die "--wheels needs a folder or a URL" 2
    local place=$1
    [[ $place == *://* ]] || place=$(realpath --canonicalize-missing -- "${place/#\~\//${HOME:-}/}")
    [[ ! -f $place ]] || die "--wheels needs the folder, and $place is a file" 2
    DSRECIPE_WHEELS+=$place$'\n'
}

read_options() {
    prefix=$(default_prefix) bashrc='' jupyter='' require_gpu='' skip_checks='' bytecode='' no_reboot=''
    export DSRECIPE_STRICT=
    local place inherited=${DSRECIPE_WHEELS:-}
    export DSRECIPE_WHEELS=
    while (($#)); do
        case $1 in
        --prefix=*) prefix=${1#*=} ;;
        --prefix) prefix=${2:-} && shift ;;
        --wheels=*) add_wheels_place "${1#*=}" ;;
        --wheels) add_wheels_place "${2:-}" && shift ;;
        --bytecode) bytecode=1 ;;
        --bashrc) bashrc=1 ;;
        --jupyter) jupyter=1 ;;
        --strict) DSRECIPE_STRICT=1 ;;
        --require-gpu) require_gpu=1 ;;
        --no-reboot) no_reboot=1 ;;
        --skip-checks) skip_checks=1 ;;
        -h | --help) usage && exit ;;
        *) die "unknown option '$1'"$'\n'"$(usage)" 2 ;;
        esac
        shift || true
    done
    while read -r place; do
        [[ ! $place ]] || add_wheels_place "$place"
    done <<<"$inherited"
    [[ $prefix && $prefix != -* ]] || die "--prefix needs a folder" 2
    prefix=$(realpath --canonicalize-missing -- "${prefix/#\~\//${HOME:-}/}")
    [[ -d $prefix || ! -e $prefix ]] || die "$prefix is not a folder" 2
    [[ ${prefix//[[:alnum:]]/} =~ ^[-/._+@]*$ ]] ||
        die "nvcc and the linker can't work under '$prefix'; give a --prefix of letters, digits and -/._+@" 2
    [[ $'\n'${DSRECIPE_WHEELS//$'\n'/$'/\n'} != *$'\n'"$prefix"/* ]] ||
        die "the steps replace the folders in $prefix, so give --wheels one outside it" 2
    [[ ${MAX_JOBS:-1} =~ ^[1-9][0-9]*$ ]] || die "MAX_JOBS is '$MAX_JOBS', which is not a number of jobs" 2
    # The steps replace folders in there.
    mark=$prefix/.dsrecipe-bootstrap
    [[ -e $mark || ! $(ls -A "$prefix" 2>/dev/null) ]] ||
        die "$prefix holds files that are not this script's; give a --prefix that is new, such as $prefix/$name" 2
    log=$prefix/bootstrap.log
    export DSRECIPE_PREFIX=$prefix DSRECIPE_LIVE=1
}

# In a bundle, the script lies beside all that it would download.
find_bundle() {
    local folder
    folder=$(dirname "$(realpath -- "$0")")
    [[ -f $folder/artifacts/format ]] || return 0
    echo "taking every package from $folder/artifacts"
    export DSRECIPE_ARTIFACTS=$folder/artifacts
    ! compgen -G "$folder/wheels/*.whl" >/dev/null || add_wheels_place "$folder/wheels"
}

# Without flock, as on some cluster file systems, the record of who is running decides.
is_running_elsewhere() {
    local status=0 host pid
    flock --nonblock --conflict-exit-code 99 9 2>/dev/null || status=$?
    ((status != 0)) || return 1
    ((status != 99)) || return 0
    [[ -s $prefix/running ]] && read -r host pid <"$prefix/running" && [[ $host == "$HOSTNAME" ]] &&
        kill -0 "$pid" 2>/dev/null
}

refuse_second_copy() {
    [[ -e $mark ]] || return 0
    exec 9>>"$prefix/lock" || die "can't write to $prefix"
    ! is_running_elsewhere || die "another copy is still at work in $prefix. Follow it with:  tail -f $log"
}

claim_prefix() {
    if [[ ! -e $mark ]]; then
        { mkdir -p "$prefix" && touch "$mark"; } || die "can't write to $prefix; give another --prefix"
        refuse_second_copy
    fi
    touch "$prefix/progress"
    rm -rf "$prefix/steps"
    cp -r "$steps" "$prefix/steps"
    chmod 755 "$prefix/steps"
    # A compiler that outlived a kill may still be writing there.
    rm -rf "$prefix/tmp" 2>/dev/null || true
    mkdir -p "$prefix/tmp"
}

count_step() {
    total=$((total + 1))
}

has_wheel() {
    compgen -G "$prefix/wheels/*.whl" >/dev/null
}

find_wheel() {
    echo "==> Looking for the compiled ops"
    TMPDIR=$prefix/tmp bash "$prefix/steps/wheel.sh" find "${wheel[@]}"
}

# `progress` has the key of each step that is done, in order. One that starts again undoes all after it.
run_step() {
    local start=$SECONDS key=$1 resumed=
    number=$((number + 1))
    # Passed over is not done: another recipe may yet need that toolchain.
    if [[ $4 == wheel.sh ]] && ! grep -qxF "$key" "$prefix/progress" && has_wheel; then
        key+=" passed over"
    fi
    # Another build may have taken the place of the one that is installed.
    [[ $4 != deepspeed.sh ]] || key+=" $(cat "$prefix"/wheels/*.whl | sha256sum | cut -c-16)"
    if grep -qxF "$key" "$prefix/progress"; then
        echo "==> [$number/$total] $3: done already"
        return
    fi
    echo "==> [$number/$total] $3"
    sed -i "$number,\$d" "$prefix/progress"
    [[ ! -e $prefix/unfinished ]] || resumed=1
    touch "$prefix/unfinished"
    # A cluster's /tmp is often small, or may not run programs.
    DSRECIPE_RESUMED=$resumed TMPDIR=$prefix/tmp bash "$prefix/steps/$4" "${@:5}"
    echo "$key" >>"$prefix/progress"
    rm "$prefix/unfinished"
    echo "    $((SECONDS - start)) s"
}

# The wheel is kept before anything else can go wrong.
run_step_minding_wheel() {
    [[ ${6:-} == ops.sh ]] || { run_step "$@"; return; }
    [[ $may_skip_toolchain ]] || find_wheel
    has_wheel || sed -i "/^$1/d" "$prefix/progress"
    run_step "$@"
    bash "$prefix/steps/wheel.sh" keep "${wheel[@]}"
}

# Each time, as the prefix may be on a volume that has outlived its container.
install_system_packages() {
    local no_compiler=
    ((${#system_packages[@]})) || return 0
    [[ ! $may_skip_toolchain || -d $prefix/cuda ]] || ! has_wheel || no_compiler=1
    echo "==> The distro's packages"
    DSRECIPE_NO_COMPILER=$no_compiler bash "$prefix/steps/system.sh" "${system_packages[@]}"
}

compile_bytecode() {
    echo "==> Compiling the Python files"
    # Some packages ship files that are not for this Python.
    "$prefix/env/bin/python" -m compileall -qq -j 0 "$prefix"/env/lib/python*/site-packages || true
}

test_environment() {
    local errors named=cpu
    [[ $accelerator != cuda ]] || named=cuda
    if [[ $has_deepspeed && ($accelerator == cuda || $compiles) ]]; then
        echo "==> ds_report"
        # With no GPU, DeepSpeed would report on its CPU accelerator and miss the prebuilt ops.
        # Its probes for what could be compiled later print linker errors that mean nothing.
        { errors=$(DS_ACCELERATOR=$named bash -c 'source "$1" && ds_report' - "$prefix/activate" 2>&1 >&4); } 4>&1 ||
            echo "ds_report failed: ${errors##*$'\n'}"
    fi
    echo "==> The op test"
    "$prefix/env/bin/dsrecipe-optest" ${require_gpu:+--require-gpu}
}

work() {
    local number=0 total=0
    trap '' HUP
    trap 'echo "==> Interrupted"; exit 143' TERM
    trap 'echo "==> Ended with status $?"; rm -f "$prefix/running"' EXIT
    echo "$HOSTNAME $BASHPID" >"$prefix/running"
    cd "$prefix"
    [[ ! $may_skip_toolchain ]] || find_wheel
    install_system_packages
    [[ ! $needs_driver ]] || install_driver_and_reboot
    [[ ! $driver_branch ]] || rm -f "$prefix/rebooting"
    each_step count_step
    each_step run_step_minding_wheel
    [[ ! $bytecode ]] || compile_bytecode
    rm -rf "$prefix/cache" "$prefix/tmp" &
    [[ ! $bashrc ]] || hook_bashrc
    [[ ! $jupyter ]] || register_kernel
    test_environment
    wait
    printf '\nReady. Start each shell with:  source %q\n' "$prefix/activate"
}

# The worker has a process group of its own and writes only to the log, so a dropped session does not reach it.
run_in_worker() {
    local start worker status=0
    printf '\n==> %s on %s\n%s' "$(date)" "$HOSTNAME" "$notes" >>"$log"
    start=$(stat --format %s "$log")
    set -m
    work </dev/null >>"$log" 2>&1 &
    worker=$!
    set +m
    trap 'kill -TERM -- "-$worker" 2>/dev/null' INT TERM
    tail --bytes "+$((start + 1))" --follow --sleep-interval 0.1 --pid "$worker" "$log" 9>&- &
    wait "$worker" || status=$?
    wait || true
    [[ ! $needs_driver || $status != "$STATUS_REBOOTING" ]] || exit "$status"
    ((status == 0)) || die "that did not finish. The log is $log; run this script again to go on from there." "$status"
}

bootstrap() {
    read_options "$@"
    find_bundle
    refuse_second_copy
    preflight
    claim_prefix
    run_in_worker
}
END_OF_FILE
    cat >"$1"/preflight.sh <<'END_OF_FILE'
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
END_OF_FILE
    cat >"$1"/hooks.sh <<'END_OF_FILE'
# shellcheck shell=bash disable=SC2154
# What bootstrap.sh writes outside its prefix, when asked.

hook_bashrc() {
    local line="[ ! -f $prefix/activate ] || . $prefix/activate"
    grep -qsxF "$line" ~/.bashrc || printf '\n%s\n' "$line" >>~/.bashrc
    echo "==> ~/.bashrc activates the environment"
}

# Through the activation file, as Jupyter itself runs in another environment.
register_kernel() {
    local folder=${JUPYTER_DATA_DIR:-${XDG_DATA_HOME:-$HOME/.local/share}/jupyter}/kernels/dsrecipe-${name,,}
    mkdir -p "$folder"
    cat >"$folder/kernel.json" <<KERNEL
{
  "display_name": "$name (dsrecipe)",
  "language": "python",
  "argv": ["bash", "-c", ". $prefix/activate && exec python -m ipykernel_launcher -f \"\$0\"", "{connection_file}"]
}
KERNEL
    echo "==> Jupyter has the kernel '$name (dsrecipe)'"
}
END_OF_FILE
    cat >"$1"/lib.sh <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
# shellcheck shell=bash
# What every step shares: where things go, and how the network is reached.
set -euo pipefail

steps=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
prefix=${DSRECIPE_PREFIX:-/opt/dsrecipe}
# A live host is somebody's machine. An image is ours alone.
live=${DSRECIPE_LIVE:-}
export steps VIRTUAL_ENV=$prefix/env PATH=$prefix/env/bin:$PATH
export PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1
export UV_PYTHON_DOWNLOADS=never UV_SYSTEM_CERTS=1
# A cluster's pip is often set to install into the user's home.
export PIP_USER=0
unset PYTHONPATH PYTHONHOME PIP_CONSTRAINT UV_CONSTRAINT

scratch=$(mktemp -d)
# On a live host, downloads outlast a kill. The path is fixed, as conda and nvcc record it.
cache=$prefix/cache
trap 'rm -rf "$scratch"; [[ $live ]] || rm -rf "$cache"' EXIT

# With the files of `dsrecipe bundle`, nothing is downloaded.
artifacts=${DSRECIPE_ARTIFACTS:-/run/artifacts}
[[ -f $artifacts/format ]] || artifacts=

# Nothing of the hour, the user or chance may reach what is made. The date is the first that a zip can hold.
epoch=315532800
be_reproducible() {
    export SOURCE_DATE_EPOCH=$epoch PYTHONHASHSEED=0
    umask 022
}

# backdate FOLDER [FIND_TEST...]: under -lineinfo, nvcc writes the date of each source and header into the GPU code.
# A file that is a link into another user's cache can't be changed, which is no reason to stop.
backdate() {
    find "$@" -type f -newermt "@$epoch" -exec touch --date="@$epoch" {} + 2>/dev/null || true
}

die() {
    echo "error: $*" >&2
    exit 1
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
    "$@" >"$scratch/quiet.log" 2>&1 || { cat "$scratch/quiet.log" && false; }
}

as_root() {
    if ((EUID == 0)); then
        env "$@"
    else
        sudo --non-interactive env ${http_proxy:+"http_proxy=$http_proxy"} ${https_proxy:+"https_proxy=$https_proxy"} \
            ${no_proxy:+"no_proxy=$no_proxy"} "$@"
    fi
}

has_hash() {
    [[ -f $1 && $(sha256sum <"$1") == "$2  -" ]]
}

# The system's certificates, or in a bare image those that came with conda-forge's Python.
known_certificates() {
    local bundle
    for bundle in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/ca-bundle.pem \
        "$prefix/conda/ssl/cacert.pem"; do
        [[ ! -s $bundle ]] || { echo "$bundle" && return; }
    done
}

if [[ $live ]]; then
    export UV_CACHE_DIR=${UV_CACHE_DIR:-$cache/uv}
else
    be_reproducible
    export UV_NO_CACHE=1 UV_NO_INSTALLER_METADATA=1
    # Mirrors, proxies and a private CA come as build secrets, which reach no layer.
    if [[ -s /run/secrets/network ]]; then
        # shellcheck source=/dev/null
        source /run/secrets/network
    fi
    if [[ ${DSRECIPE_NETRC:-} ]]; then
        export NETRC=$scratch/.netrc
        echo "$DSRECIPE_NETRC" >"$NETRC"
    fi
    if [[ -s /run/secrets/ca ]]; then
        export SSL_CERT_FILE=$scratch/ca.pem
        cat /run/secrets/ca <(echo) "$(known_certificates)" >"$SSL_CERT_FILE" 2>/dev/null || true
    fi
fi
if [[ ! ${SSL_CERT_FILE:-} && $(known_certificates) == "$prefix"/* ]]; then
    export SSL_CERT_FILE=$prefix/conda/ssl/cacert.pem
fi
if [[ ${SSL_CERT_FILE:-} ]]; then
    export PIP_CERT=${PIP_CERT:-$SSL_CERT_FILE}
fi
if [[ $artifacts ]]; then
    export UV_OFFLINE=1 PIP_NO_INDEX=1 PIP_FIND_LINKS=$scratch/python
    # pip would split a path at its spaces.
    ln -s "$artifacts/python" "$scratch/python"
fi

# Debian's and Ubuntu's images come without any. These serve one step alone.
ensure_certificates() {
    [[ ! ${SSL_CERT_FILE:-} && ! $(known_certificates) ]] || return 0
    [[ ! -s $scratch/ca.pem ]] || { export SSL_CERT_FILE=$scratch/ca.pem && return; } # a subshell has fetched them
    local folder=$scratch/borrowed
    local apt=(apt-get -qq -o Dir::State::Lists="$folder" -o Dir::Cache="$folder" -o APT::Sandbox::User=root "$@")
    mkdir "$folder"
    (cd "$folder" && "${apt[@]}" update && "${apt[@]}" download ca-certificates) || die "this machine has no CA certificates"
    dpkg-deb --extract "$folder"/ca-certificates_*.deb "$folder/files"
    export SSL_CERT_FILE=$scratch/ca.pem
    cat "$folder"/files/usr/share/ca-certificates/*/*.crt >"$SSL_CERT_FILE"
}

# fetch_url URL FILE: with whatever this machine has. All but Python go on from where FILE ends.
fetch_url() {
    if command -v curl >/dev/null; then
        curl --fail --silent --show-error --location --retry 3 --continue-at - --output "$2" --url "$1"
    elif command -v wget >/dev/null; then
        wget --quiet --continue ${SSL_CERT_FILE:+"--ca-certificate=$SSL_CERT_FILE"} --output-document "$2" -- "$1"
    elif [[ -x /usr/lib/apt/apt-helper ]]; then
        quietly /usr/lib/apt/apt-helper -o APT::Sandbox::User=root \
            ${SSL_CERT_FILE:+-o "Acquire::https::CaInfo=$SSL_CERT_FILE"} download-file "$1" "$2"
    else
        python3 -c 'import sys, urllib.request; urllib.request.urlretrieve(*sys.argv[1:])' "$1" "$2"
    fi
}

# fetch_patiently URL FILE
fetch_patiently() {
    local pause before
    for pause in 1 2 4; do
        before=$(stat --format %s "$2" 2>/dev/null) || true
        ! fetch_url "$@" || return 0
        # Not every server can resume.
        [[ $(stat --format %s "$2" 2>/dev/null) != "$before" ]] || rm -f "$2"
        sleep "$pause"
    done
    fetch_url "$@"
}

# download URL SHA256 FILE: it gets that name only with that hash.
download() {
    local name=${1##*/} part=$3.part
    ! has_hash "$3" "$2" || return 0
    mkdir -p "${3%/*}"
    if [[ $artifacts ]]; then
        cp "$artifacts/files/$name" "$part" || die "the bundle lacks $name"
    elif ! has_hash "$part" "$2"; then
        fetch_patiently "$1" "$part" || die "can't download $name"
    fi
    has_hash "$part" "$2" || { rm "$part" && die "$name does not match its SHA-256 in the lock"; }
    mv "$part" "$3"
}

# Without it, each new container would spend seconds on torch's. A live host keeps what it compiles as it goes.
compile_bytecode() {
    [[ $live ]] || python "$steps/bytecode.py"
}

# Whether the compiled ops are here: wheel.sh leaves no other wheel in that folder.
has_wheel() {
    compgen -G "$prefix/wheels/*.whl" >/dev/null
}

# key_for_this_machine KEY GLIBC MARCH: the lock's key, and more where this machine would leave its mark on the ops.
# GLIBC is that of the lock's distro, or "any" with conda-forge's compiler.
key_for_this_machine() {
    local marks='' glibc
    glibc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || true
    [[ $2 == any || $glibc == "glibc $2" ]] || marks+=$glibc
    [[ $3 != native ]] || marks+=$(grep -E '^(flags|Features|model|CPU part)' /proc/cpuinfo | sort --unique)
    # The ops find an adopted torch, and the toolkit's libraries, by their full paths.
    [[ ! -s $prefix/adopted ]] ||
        marks+=$prefix$(cd / && "$(<"$prefix/adopted")" -c 'import torch; print(torch.__file__, torch.__version__, torch.version.git_version)')
    echo "$1${marks:+_$(sha256sum <<<"$marks" | cut -c-8)}"
}

# unpack FOLDER: the tar archive on standard input, which has been held to its hash. Not every image has tar.
unpack() {
    python -c '
import sys, tarfile
with tarfile.open(fileobj=sys.stdin.buffer, mode="r|*") as archive:
    archive.extraction_filter = lambda member, _: member
    archive.chown = lambda *_, **__: None
    archive.extractall(sys.argv[1])
sys.stdin.buffer.read()' "$1"
}

# provide_compiler NAME ALIAS COMPILER: on the environment's PATH, under the names that Triton and nvcc look for.
provide_compiler() {
    local wrapper=$VIRTUAL_ENV/bin/$1 compiler=$3 conda=$prefix/conda flags=
    if [[ $compiler != /* ]]; then
        compiler=$conda/bin/$compiler flags=" -specs=$VIRTUAL_ENV/conda.specs -idirafter $conda/include"
        # As specs, since flags for the linker would turn `gcc -v` into a link.
        printf '*link:\n+ %s\n' "-L$conda/lib -rpath $conda/lib -rpath-link $conda/lib" >"$VIRTUAL_ENV/conda.specs"
    fi
    printf '#!/bin/sh\nexec %s "$@"\n' "$compiler$flags" >"$wrapper"
    chmod 755 "$wrapper"
    ln -sf "$1" "$VIRTUAL_ENV/bin/$2"
    [[ -x $compiler ]] || die "there is no compiler at $compiler"
}

# pip and uv don't read each other's settings.
share_python_index() {
    local url=${UV_DEFAULT_INDEX:-${UV_INDEX_URL:-${PIP_INDEX_URL:-}}}
    # pip is slow to start, so it is asked only where one of its files has something to say.
    local folders=${XDG_CONFIG_DIRS:-/etc/xdg}:${XDG_CONFIG_HOME:-~/.config} files
    IFS=: read -ra files <<<"${folders//://pip/pip.conf:}/pip/pip.conf"
    if [[ ! $url ]] && grep -qsi 'index.url' "${files[@]}" /etc/pip.conf ~/.pip/pip.conf "${PIP_CONFIG_FILE:-/dev/null}"; then
        url=$(python -m pip config get global.index-url 2>/dev/null) || true
    fi
    if [[ $url ]]; then
        export UV_DEFAULT_INDEX=$url PIP_INDEX_URL=$url
    fi
    if [[ ${PIP_EXTRA_INDEX_URL:-} ]]; then
        export UV_INDEX=${UV_INDEX:-$PIP_EXTRA_INDEX_URL}
    fi
}

# uv_install UV_OPTION...: after a kill, a package that looks installed may be there only in part.
uv_install() {
    local record again=() bundled=()
    [[ ! $artifacts ]] || bundled=(--no-index --find-links "$PIP_FIND_LINKS")
    if [[ ${DSRECIPE_RESUMED:-} ]]; then
        again=(--reinstall)
        for record in "$VIRTUAL_ENV"/lib/python*/site-packages/*.dist-info; do
            [[ -s $record/RECORD && -s $record/METADATA && -s $record/INSTALLER ]] || rm -rf "$record"
        done
    fi
    uv pip install --python "$VIRTUAL_ENV/bin/python" --no-deps "${again[@]}" "${bundled[@]}" "$@"
}

# install_pins FILE [UV_OPTION...]: those files, by hash, and nothing that they might ask for.
install_pins() {
    grep -qv '^#' "$1" || return 0
    share_python_index
    # The hash tells the right file, whichever index has it.
    UV_INDEX_STRATEGY=unsafe-first-match uv_install --require-hashes --requirements "$(within_reach "$1")" "${@:2}"
}

# within_reach PINS: that file, or with a bundle a copy in which each address is the bundle's.
within_reach() {
    [[ $artifacts ]] || { echo "$1" && return; }
    sed -E "/^--/d; s|@ [^?#]*/([^/ ?#]*)[^ #]*(#[^ ]*)? --hash=sha256:(.*)|@ file://$PIP_FIND_LINKS/\3/\1\2 --hash=sha256:\3|" \
        "$1" >"$scratch/bundled-${1##*/}"
    echo "$scratch/bundled-${1##*/}"
}

# prepare_build WORK TOOLS: for compiling against torch. WORK is a fixed path, as nvcc puts a hash of each
# source's full path into its symbols, which no prefix map reaches.
prepare_build() {
    be_reproducible
    rm -rf "$1"
    mkdir -p "$1"
    # This machine's own choice of ops and flags must not reach the wheel.
    unset "${!DS_@}" "${!NVCC_@}" CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LD_RUN_PATH
    # An adopted torch may find its libraries that way.
    [[ -s $prefix/adopted ]] || unset LD_LIBRARY_PATH
    export CC=gcc CXX=g++ PATH=$1/tools/bin:$PATH
    unset CUDA_HOME LIBRARY_PATH
    [[ ! -d $prefix/cuda ]] || export CUDA_HOME=$prefix/cuda PATH=$prefix/cuda/bin:$PATH LIBRARY_PATH=$prefix/cuda/lib/stubs
    install_pins "$2" --only-binary :all: --target "$1/tools"
    export PYTHONPATH=$1/tools
    backdate "$prefix" -path '*/include/*'
}
END_OF_FILE
    cat >"$1"/conda.sh <<'END_OF_FILE'
#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# conda.sh create|install RELEASES INSTALLER PINS [CUDA]: conda-forge's packages, at their locked hashes.
# It uses a recent client that is here, or else fetches INSTALLER from micromamba's RELEASES.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

if [[ -s $prefix/adopted ]]; then
    echo "not needed: the adopted torch has its own Python"
    exit
fi

# shellcheck disable=SC2119
[[ $artifacts ]] || ensure_certificates
[[ ! ${SSL_CERT_FILE:-} ]] || export CONDA_SSL_VERIFY=$SSL_CERT_FILE MAMBA_SSL_VERIFY=$SSL_CERT_FILE

# consider PROGRAM OLDEST: the first that is recent enough becomes the client.
consider() {
    [[ ! $client && -x $1 && $("$1" --version 2>/dev/null) =~ ([0-9]+)\.([0-9]+) ]] || return 0
    local major=${BASH_REMATCH[1]} minor=${BASH_REMATCH[2]}
    ((major < ${2%.*} || (major == ${2%.*} && minor < ${2#*.}))) || client=$1
}

client=
consider "$(type -P micromamba)" 1.5
consider "$(type -P mamba)" 1.5
consider "$(type -P conda)" 22.11
consider "${MAMBA_EXE:-}" 1.5
consider "${CONDA_EXE:-}" 22.11
if [[ ! $client ]]; then
    read -r hash file < <(grep -v '^#' "$steps/$3")
    client=$cache/micromamba
    download "${DSRECIPE_MICROMAMBA_MIRROR:-$2}/$file" "$hash" "$client"
    chmod 755 "$client"
fi

# copy_settings FROM TO: less those that would add packages, or take them from another cache.
copy_settings() {
    [[ -r $1 ]] || return 0
    mkdir -p "${2%/*}"
    awk -F '[: ]' '/^[A-Za-z]/ { steers = $1 ~ /^(pkgs_dirs|pinned_packages|create_default_packages|use_only_tar_bz2)$/ }
                   !steers' "$1" >"$2"
}

# The clients list each environment in the user's home. This one has the user's settings and logins, and nothing else.
mkdir -p "$scratch/home/.conda"
for name in .condarc .mambarc .conda/.condarc .conda/condarc; do
    copy_settings ~/"$name" "$scratch/home/$name"
done
for name in .netrc .config .mamba .continuum .conda/condarc.d; do
    [[ ! -e ~/$name ]] || ln -s ~/"$name" "$scratch/home/$name"
done
copy_settings "${CONDA_ROOT:-$(dirname "$(realpath "$client")")/..}/.condarc" "$scratch/base/.condarc"
if [[ ${DSRECIPE_CONDARC:-} ]]; then
    CONDARC=$scratch/given
    echo "$DSRECIPE_CONDARC" >"$CONDARC"
fi
# Where that is set, micromamba reads no other file.
if [[ ${CONDARC:-} ]]; then
    copy_settings "$CONDARC" "$scratch/named/.condarc"
    export CONDARC=$scratch/named/.condarc
fi
export CONDA_ROOT=$scratch/base CONDA_PKGS_DIRS=$cache/conda-unpacked MAMBA_ROOT_PREFIX=$scratch/mamba
# A login node has no GPU. The lock has settled what fits the compute nodes.
export CONDA_OVERRIDE_CUDA=${5:-}
unset CONDA_SUBDIR CONDA_PINNED_PACKAGES CONDA_CREATE_DEFAULT_PACKAGES CONDA_USE_ONLY_TAR_BZ2
conda() {
    HOME=$scratch/home quietly "$client" "$@" --yes --override-channels --channel conda-forge
}

# micromamba 1 looks for a file in its channel's folder for the platform, wherever it is told that it is.
channel=$cache/conda/linux-${HOSTTYPE/x86_/}
folder=$channel
[[ ! $artifacts ]] || folder=$artifacts/conda
specs=()
while read -r hash spec file; do
    has_hash "$folder/$file" "$hash" || specs+=("$spec")
done < <(grep -v '^#' "$steps/$4")
# A package that a kill left half unpacked would be taken for whole.
rm -rf "$CONDA_PKGS_DIRS"
mkdir -p "$channel"
if [[ ${#specs[@]} != 0 && ! $artifacts ]]; then
    echo "downloading ${#specs[@]} packages with ${client##*/}"
    conda create --prefix "$scratch/unused" --no-deps --download-only "${specs[@]}" ||
        die "conda-forge did not give these packages"
    # Newer clients keep a folder for each channel.
    shopt -s globstar nullglob
    mv "$CONDA_PKGS_DIRS"/**/*.{conda,tar.bz2} "$folder"
    rm -rf "$CONDA_PKGS_DIRS"
fi

# From the files alone, or the client would record the mirror's address in the environment.
echo @EXPLICIT >"$scratch/files.txt"
while read -r hash _ file; do
    [[ -f $folder/$file ]] || die "$file is missing from $folder"
    has_hash "$folder/$file" "$hash" || die "$file does not match its SHA-256 in the lock"
    [[ ! $artifacts ]] || cp "$folder/$file" "$channel"
    echo "file://$channel/$file" >>"$scratch/files.txt"
done < <(grep -v '^#' "$steps/$4")

[[ $1 == install ]] || rm -rf "$prefix/conda"
[[ $live ]] || export MAMBA_COMPILE_PYC=false
conda "$1" --prefix "$prefix/conda" --offline --file "$scratch/files.txt" ||
    die "${client##*/} could not install the packages"
[[ $live ]] || : >"$prefix/conda/conda-meta/history"
# Python would link extensions with this old ld, and not with the compiler's own.
rm -f "$prefix/conda/compiler_compat/ld"
END_OF_FILE
    cat >"$1"/micromamba.txt <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3  2.9.0-0/micromamba-linux-64
END_OF_FILE
    cat >"$1"/conda.runtime.txt <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
1dd3fffd892081df9726d7eb7e0dea6198962ba775bd88842135a4ddb4deb3c9  _openmp_mutex==4.5=20_gnu _openmp_mutex-4.5-20_gnu.conda
98f9ddc6dc5d56a824b7eaea5bab6ad4bb47642288fc70d6b1b4024ac39d5595  binutils_impl_linux-64==2.46.1=default_hfdba357_103 binutils_impl_linux-64-2.46.1-default_hfdba357_103.conda
1a0d382c515ebf55f8ee1f38c8b81bc95af5c2acc42ad53b66bc5df932032f96  bzip2==1.0.8=hda65f42_10 bzip2-1.0.8-hda65f42_10.conda
d65aa0c8990f34e1e86e6b505c8a149fea6cfbfcccef087a77c0bcb0b4fbe159  ca-certificates==2026.10.18=hbd8a1cb_0 ca-certificates-2026.10.18-hbd8a1cb_0.conda
635cd3d70ca6f4c3ad3f4b5837b5badb058f2416392592bd5914aa805f0bc28e  gcc_impl_linux-64==12.4.0=h26ba24d_2 gcc_impl_linux-64-12.4.0-h26ba24d_2.conda
41557eeadf641de6aeae49486cef30d02a6912d8da98585d687894afd65b356a  kernel-headers_linux-64==4.18.0=he073ed8_9 kernel-headers_linux-64-4.18.0-he073ed8_9.conda
901649b1edbe841fd4ee7e2d491a05184ed540eb01cdae506872f344babc1d28  ld_impl_linux-64==2.46.1=default_hbd61a6d_103 ld_impl_linux-64-2.46.1-default_hbd61a6d_103.conda
0d667dff725e8187bef78a8cffc7e0427c2a8125a90bafe196fa444e5c68bde9  libaio==0.3.113=h166bdaf_0 libaio-0.3.113-h166bdaf_0.tar.bz2
6de73033a7c5f712c9c5a54124e4581e025691029835e5bceaf10a333a7e7bc0  libexpat==2.8.5=hd2095e1_0 libexpat-2.8.5-hd2095e1_0.conda
c8c7583ef063bc3c430f1d48298e5ad24f796a35c22ed5b14183325825a61106  libffi==3.7.0=h81df57d_1 libffi-3.7.0-h81df57d_1.conda
e031634c3a928f9594eba868bc46ef5230d6571a364a0c63215b06c4563bfcea  libgcc==16.2.0=ha9f2e26_7 libgcc-16.2.0-ha9f2e26_7.conda
4f8486faaa5696a4115a621100acda0f64b49631f2c4bc6046e0f72496348d76  libgcc-devel_linux-64==12.4.0=h1762d19_102 libgcc-devel_linux-64-12.4.0-h1762d19_102.conda
03b54d7008de080a17cc2174b0e4acd6d06e1c981b2eb19846f46d8f59966034  libgcc-ng==16.2.0=h69a702a_7 libgcc-ng-16.2.0-h69a702a_7.conda
92a0bb350c7be6a4eedcb4e111c60aefd176018e6b1c009a6e025dbe9bbcd758  libgomp==16.2.0=he0feb66_7 libgomp-16.2.0-he0feb66_7.conda
9787df8c22a59c9a70d3e5a10db9ad663485e75e9ccc3f09bd092cb7b95e0dab  liblzma==5.8.3=hb03c661_1 liblzma-5.8.3-hb03c661_1.conda
927fe72b054277cde6cb82597d0fcf6baf127dcbce2e0a9d8925a68f1265eef5  libnsl==2.0.1=hb9d3cd8_1 libnsl-2.0.1-hb9d3cd8_1.conda
0ea77899926834769e1878e319615d1af1735127941456a646aa255f0b09043b  libpython==3.11.17=ha57cdbe_2_cpython libpython-3.11.17-ha57cdbe_2_cpython.conda
d9a23eee55fc2a901e67565c328c37e7c2336ca805d985ad4a67b7837fb4e40a  libsanitizer==12.4.0=ha732cd4_2 libsanitizer-12.4.0-ha732cd4_2.conda
107ba2f9134b45a6fdaf8d2485f432e3a643fdfaf711a325d0c9139b580b3523  libsqlite==3.54.1=h0737f62_100 libsqlite-3.54.1-h0737f62_100.conda
fa7018298629fc429971fffd6ecba3d27a7b02e4e890d6a93ea01ffebe8cb745  libstdcxx==16.2.0=h934c35e_7 libstdcxx-16.2.0-h934c35e_7.conda
f34b8d1de9a2bf62476d8608057d9b8a918d97444236dc53a47128f2fae79041  libuuid==2.42.4=hcfc3c73_0 libuuid-2.42.4-hcfc3c73_0.conda
f7e9292dd219a6435bbb1223da9586c3e70d66d169c5a92f08db3f2127df04e9  libxcrypt==4.4.38=h280c20c_0 libxcrypt-4.4.38-h280c20c_0.conda
eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736  libzlib==1.3.2=h25fd6f3_3 libzlib-1.3.2-h25fd6f3_3.conda
5d46557214ed184381dafe835b7c94a474a1c3b307a08a250b1ea4779b44ffb3  ncurses==6.6=hdb14827_1 ncurses-6.6-hdb14827_1.conda
9c1533f1cf784f0e250919c0c9762d0b0e6bc727a79290ffb7cea1ceca1d038c  openssl==3.6.5=h781a0a9_0 openssl-3.6.5-h781a0a9_0.conda
c432626b16768b8dab228bfb706f7060c2d462a21c516d240f68f2f902b5a044  packaging==26.3=pyhc364b38_0 packaging-26.3-pyhc364b38_0.conda
c205bae42eb11b364fe3663a817cbcbc20a8ef544c6b2ff6f391013487117259  pip==26.2.1=pyh8b19718_0 pip-26.2.1-pyh8b19718_0.conda
4429baf50718406938c256b8b65bc4fbbaeb9b1513ba161f618908f302cc03e3  python==3.11.17=h5f976f7_2_cpython python-3.11.17-h5f976f7_2_cpython.conda
01b3fe073a66e321970d09e04b388708f8cbdca5cdfbfcb7c9eeb470ad10383d  readline==8.3=hd6e31c0_1 readline-8.3-hd6e31c0_1.conda
9e200ee5f9ff19a4d94e4b51c4856d53dec849f91032f345cf0c6bc3d51a7183  setuptools==84.0.0=pyh332efcf_0 setuptools-84.0.0-pyh332efcf_0.conda
c47299fe37aebb0fcf674b3be588e67e4afb86225be4b0d452c7eb75c086b851  sysroot_linux-64==2.28=h4ee821c_9 sysroot_linux-64-2.28-h4ee821c_9.conda
a1a241d172c1ccab067ba245206dd048bc3c2d1b84504b53c9468e99adfc16a1  tk==8.6.13=noxft_h1df4ec4_4 tk-8.6.13-noxft_h1df4ec4_4.conda
b928c30ddcb0e3f544c6eade8352737e6e610e263276b90232db6a578ef899d8  tzdata==2026c=h151e31d_0 tzdata-2026c-h151e31d_0.conda
ba64b29b6d418024cb565081a1799262cb2780d2534ff4c14f76aa858c4286cd  wheel==0.48.0=pyhd8ed1ab_0 wheel-0.48.0-pyhd8ed1ab_0.conda
47d682b9f6d6ec9eb1a6e6c3e75ea6273e899e78fb7fc59f81d39745009fbc60  zstd==1.5.7=hb78ec9c_7 zstd-1.5.7-hb78ec9c_7.conda
END_OF_FILE
    cat >"$1"/python.sh <<'END_OF_FILE'
#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# python.sh PYTHON CC PINS VERSION [BUILD]: an empty environment for that torch or TensorFlow, with the locked uv and C compiler.
# PYTHON and CC are paths, or names among conda-forge's programs. CC is empty where none is needed.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

base=$1
[[ $base == /* ]] || base=$prefix/conda/bin/$base
[[ ! -s $prefix/adopted ]] || base=$(<"$prefix/adopted")
rm -rf "$VIRTUAL_ENV"
"$base" -m venv --without-pip "$VIRTUAL_ENV"

# pip runs from the wheel that Python comes with, and uv installs it. ensurepip would take three seconds more.
pip_wheel=$(python -c '
import ensurepip, pathlib, sysconfig
folders = [sysconfig.get_config_var("WHEEL_PKG_DIR") or "/nowhere", ensurepip.__path__[0] + "/_bundled"]
print(next((wheel for folder in folders for wheel in sorted(pathlib.Path(folder).glob("pip-*.whl"))[-1:]), ""))')
[[ $pip_wheel ]] || "$base" -m venv "$VIRTUAL_ENV"
PYTHONPATH=$pip_wheel share_python_index
# A uv that the machine has already is quicker at fetching the lock's.
uv_install --quiet --require-hashes --only-binary :all: --requirements "$steps/$3" 2>/dev/null ||
    PYTHONPATH=$pip_wheel python -m pip install --quiet --require-hashes --no-deps --no-compile --only-binary :all: \
        --requirement "$steps/$3"
# From here on, `uv` is the lock's. The shell would remember the machine's.
hash -r
[[ ! $pip_wheel ]] || uv_install --quiet --offline "$pip_wheel"
[[ ! $2 ]] || provide_compiler gcc cc "$2"

site=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
if [[ -s $prefix/adopted ]]; then
    # Behind the environment's own packages. Nothing there is ever changed.
    (cd / && "$base" -c 'import pathlib, torch; print(pathlib.Path(torch.__path__[0]).parent)') >"$site/adopted.pth"
elif [[ $2 == [!/]* ]]; then
    # Or torch would load the host's, which may be older than the compiler of the ops.
    echo "import ctypes; ctypes.CDLL('$prefix/conda/lib/libstdc++.so.6')" >"$site/conda-libstdcxx.pth"
fi
compile_bytecode
END_OF_FILE
    cat >"$1"/bytecode.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Compile the environment's Python files, to the same bytes in every build.

What a Python process writes for a file depends on what it has compiled before, so each
folder gets a fresh one. The files are tied to their sources by hash: an image has no true times.
"""

from __future__ import annotations

import contextlib
import importlib.util
import os
import py_compile
import sys
import sysconfig
import warnings
from pathlib import Path


def is_compiled(source: Path) -> bool:
    try:
        with open(importlib.util.cache_from_source(str(source)), "rb") as compiled:
            return compiled.read(5)[4:] not in (b"", b"\0")
    except OSError:
        return False


def compile_folder(folder: str) -> None:
    warnings.simplefilter("ignore")
    for source in sorted(Path(folder).glob("*.py")):
        # Some packages ship files that are not for this Python.
        with contextlib.suppress(py_compile.PyCompileError, OSError):
            if not is_compiled(source):
                mode = py_compile.PycInvalidationMode.CHECKED_HASH
                py_compile.compile(str(source), doraise=True, invalidation_mode=mode)


def folders_to_compile(prefix: Path) -> list[str]:
    roots = [root for root in map(sysconfig.get_path, ("stdlib", "purelib")) if prefix in Path(root).parents]
    return [
        folder
        for root in roots
        for folder, _, names in os.walk(root)
        if any(name.endswith(".py") and not is_compiled(Path(folder, name)) for name in names)
    ]


def main() -> None:
    folders = folders_to_compile(Path(sys.prefix).parent)
    running = failures = 0
    while folders or running:
        if folders and running < len(os.sched_getaffinity(0)):
            folder = folders.pop()
            if os.fork() == 0:
                compile_folder(folder)
                os._exit(0)
            running += 1
        else:
            failures += os.wait()[1] != 0
            running -= 1
    if failures:
        sys.exit("error: compiling the Python files was cut short")


if __name__ == "__main__":
    main()
END_OF_FILE
    cat >"$1"/installer.txt <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
uv==0.13.15 --hash=sha256:58264a947daa2a6da71cd7d63542c0cb3369e70aec905fa13d936d7c67c93b28
END_OF_FILE
    cat >"$1"/packages.sh <<'END_OF_FILE'
#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# packages.sh WHEELS [--pytorch INDEX BUILD WHEELS]: Python packages.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# An adopted torch comes with its own Triton and CUDA libraries.
needed() {
    if [[ -s $prefix/adopted ]]; then
        sed -E '/^nvidia-ml-py==/b; /^(torch==|triton==|nvidia-|cuda-)/d' "$steps/$1" >"$scratch/$1"
        echo "$scratch/$1"
    else
        echo "$steps/$1"
    fi
}

install_pins "$(needed "$1")" --only-binary :all:
shift
if [[ ${1:-} == --pytorch ]]; then
    (
        unset UV_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL PIP_EXTRA_INDEX_URL
        UV_DEFAULT_INDEX=${DSRECIPE_PYTORCH_MIRROR:-$2}/$3 install_pins "$(needed "$4")" --no-config --only-binary :all:
    )
fi
compile_bytecode
END_OF_FILE
    cat >"$1"/stack.txt <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
annotated-types==0.8.0 --hash=sha256:f072f4d804ea359e4eaf198b1af7a8b0943881a87f31bb764f8bf219bb9419e0
cuda-bindings==12.9.4 --hash=sha256:c912a3d9e6b6651853eed8eed96d6800d69c08e94052c292fec3f282c5a817c9
cuda-pathfinder==1.10.2 --hash=sha256:8852df4715c81592b3eda8aa51dc5c1303116507eda5f4e0250305628ae8c8af
einops==0.8.2 --hash=sha256:54058201ac7087911181bfec4af6091bb59380360f069276601256a76af08193
filelock==4.7.0 --hash=sha256:4683ff145006a0a568ae9ebcacedab5b7c36974ff1852beb8d24eb543b68769b
fsspec==2026.9.0 --hash=sha256:8dd6e646e99ea382bd85f97a45e6b526a442d79423a7dc673f1e2756d05fcb5f
hjson==3.1.0 --hash=sha256:65713cdcf13214fb554eb8b4ef803419733f4f5e551047c9b711098ab7186b89
jinja2==3.1.6 --hash=sha256:85ece4451f492d0c13c5dd7c13a64681a86afae63a5f347908daf103ce6d2f67
markupsafe==3.0.4 --hash=sha256:6da83a088f8ef93b2d483a8232a4dbf4d69d3d8496b568a03c56becac43e1808
mpmath==1.3.0 --hash=sha256:a0b2b9fe80bbcd81a6647ff13108738cfb482d481d826cc0e02f5b35e5c88d2c
msgpack==1.2.4 --hash=sha256:a45ceb5f199d5e388f28b550ba881096a3740d4bda10e661d77f59d9a2e8187a
networkx==3.6.1 --hash=sha256:d47fbf302e7d9cbbb9e2555a0d267983d2aa476bac30e90dfbe5669bd57f3762
ninja==1.13.2 --hash=sha256:65a24341b5ac09fcadcc37082660be40a94174e51a937fabf6e2cae26225fa2c
numpy==2.4.6 --hash=sha256:89cd468399cfd2504718f0ba50e410dca55a170b61a02ad92bb18c8a65186e93
nvidia-cublas-cu12==12.8.4.1 --hash=sha256:8ac4e771d5a348c551b2a426eda6193c19aa630236b418086020df5ba9667142
nvidia-cuda-cupti-cu12==12.8.90 --hash=sha256:ea0cb07ebda26bb9b29ba82cda34849e73c166c18162d3913575b0c9db9a6182
nvidia-cuda-nvrtc-cu12==12.8.93 --hash=sha256:a7756528852ef889772a84c6cd89d41dfa74667e24cca16bb31f8f061e3e9994
nvidia-cuda-runtime-cu12==12.8.90 --hash=sha256:adade8dcbd0edf427b7204d480d6066d33902cab2a4707dcfc48a2d0fd44ab90
nvidia-cudnn-cu12==9.10.2.21 --hash=sha256:949452be657fa16687d0930933f032835951ef0892b37d2d53824d1a84dc97a8
nvidia-cufft-cu12==11.3.3.83 --hash=sha256:4d2dd21ec0b88cf61b62e6b43564355e5222e4a3fb394cac0db101f2dd0d4f74
nvidia-cufile-cu12==1.13.1.3 --hash=sha256:1d069003be650e131b21c932ec3d8969c1715379251f8d23a1860554b1cb24fc
nvidia-curand-cu12==10.3.9.90 --hash=sha256:b32331d4f4df5d6eefa0554c565b626c7216f87a06a4f56fab27c3b68a830ec9
nvidia-cusolver-cu12==11.7.3.90 --hash=sha256:4376c11ad263152bd50ea295c05370360776f8c3427b30991df774f9fb26c450
nvidia-cusparse-cu12==12.5.8.93 --hash=sha256:1ec05d76bbbd8b61b06a80e1eaf8cf4959c3d4ce8e711b65ebd0443bb0ebb13b
nvidia-cusparselt-cu12==0.7.1 --hash=sha256:f1bb701d6b930d5a7cea44c19ceb973311500847f81b634d802b7b539dc55623
nvidia-ml-py==13.620.70 --hash=sha256:fc0f62c93a180e6b19ab3f95942aca08d6139ed4208968c95863af499605d201
nvidia-nccl-cu12==2.27.5 --hash=sha256:ad730cf15cb5d25fe849c6e6ca9eb5b76db16a80f13f425ac68d8e2e55624457
nvidia-nvjitlink-cu12==12.8.93 --hash=sha256:81ff63371a7ebd6e6451970684f916be2eab07321b73c9d244dc2b4da7f73b88
nvidia-nvshmem-cu12==3.4.5 --hash=sha256:042f2500f24c021db8a06c5eec2539027d57460e1c1a762055a6554f72c369bd
nvidia-nvtx-cu12==12.8.90 --hash=sha256:5b17e2001cc0d751a5bc2c6ec6d26ad95913324a4adb86788c944f8ce9ba441f
packaging==26.4 --hash=sha256:81383611a09c1bc0b08b76e0fd5829d7c6824c65b27a6aee339da133f4233ea2
psutil==7.2.2 --hash=sha256:076a2d2f923fd4821644f5ba89f059523da90dc9014e85f8e45a5774ca5bc6f9
py-cpuinfo==9.0.0 --hash=sha256:859625bc251f64e21f077d099d4162689c762b5d6a4c3c97553d56241c9674d5
pydantic==2.14.4 --hash=sha256:653a2ad9f6d8858529c77c72717d0ea991d6c6837fe683246b2f4b2bbfc3fadc
pydantic-core==2.50.5 --hash=sha256:488319076ec92908b91fc6265ce761f1d78748f69f85518564fd16bf333e1b70
setuptools==84.2.1 --hash=sha256:ca140b45d5325a9478f880e351484f62fef15f336462e449ca0c03c873d589c2
sympy==1.14.0 --hash=sha256:e091cc3e99d2141a0ba2847328f5479b05d94a6635cb96148ccb3f34671bd8f5
torch==2.10.0 --hash=sha256:ac5bdcbb074384c66fa160c15b1ead77839e3fe7ed117d667249afce0acabfac --hash=sha256:a2f9edd8dbc99f62bc4dfb78af7bf89499bca3d753423ac1b4e06592e467b763
tqdm==4.70.2 --hash=sha256:5420da0446299e28e4ffacbf567e78f76c304202c830ce2d8333284137ec592e
triton==3.6.0 --hash=sha256:e8e323d608e3a9bfcc2d9efcc90ceefb764a82b99dea12a86d643c72539ad5d3
typing-extensions==4.16.0 --hash=sha256:481caa481374e813c1b176ada14e97f1f67a4539ce9cfeb3f350d78d6370c2e8
typing-inspection==0.4.5 --hash=sha256:bc210535442b39e1bf2805e0c7a17dfd6a4ace760c84c7f7d16245d23a6b1c39
END_OF_FILE
    cat >"$1"/conda.toolkit.txt <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
43b572b5d0c912b5be6c581846443ce24dfb7b6f6013365808cd88d11b8d4391  cuda-cccl_linux-64==12.8.90=ha770c72_1 cuda-cccl_linux-64-12.8.90-ha770c72_1.conda
cc09a43373a0e0677051fc6821d797b89ed9d96119d95e342e94f704fc9a5338  cuda-crt-dev_linux-64==12.8.93=ha770c72_3 cuda-crt-dev_linux-64-12.8.93-ha770c72_3.conda
8d17500d74992372e3d4929c056ca16a89026ec6b9c9147fcc3c67c54d3a8cac  cuda-crt-tools==12.8.93=ha770c72_3 cuda-crt-tools-12.8.93-ha770c72_3.conda
294b789d6bce9944fc5987c86dc1cdcdbc4eb965f559b81749dbf03b43e6c135  cuda-cudart==12.8.90=h5888daf_1 cuda-cudart-12.8.90-h5888daf_1.conda
a25c9ff8aac4aebac31885ff9e00fd196a0695f13f435de1d8dbc2ec8d438043  cuda-cudart-dev==12.8.90=h5888daf_1 cuda-cudart-dev-12.8.90-h5888daf_1.conda
04284c4e1f1bbc0625c24a806a4c2680de7b8b079d81cd7fe4f7bc1e1e1ddf66  cuda-cudart-dev_linux-64==12.8.90=h3f2d84a_1 cuda-cudart-dev_linux-64-12.8.90-h3f2d84a_1.conda
ed45add3d27d5dd2c5706a7d78eff00ee862327f6c026373861d8089286d3375  cuda-cudart-static==12.8.90=h5888daf_1 cuda-cudart-static-12.8.90-h5888daf_1.conda
517dfb4b562c9dbdd3f05c35af7f0d0eaa40d204d4a1a373c674e93ed130227d  cuda-cudart-static_linux-64==12.8.90=h3f2d84a_1 cuda-cudart-static_linux-64-12.8.90-h3f2d84a_1.conda
b8b307d03eb16aa111d244004ac48d1e0d0592ade846566bb392f75c54b6828f  cuda-cudart_linux-64==12.8.90=h3f2d84a_1 cuda-cudart_linux-64-12.8.90-h3f2d84a_1.conda
47bf6a1b54a06f1888ad81a0f0527ca778fa5c945e50ec687d7a452d5f56e2a3  cuda-nvcc-dev_linux-64==12.8.93=he91c749_3 cuda-nvcc-dev_linux-64-12.8.93-he91c749_3.conda
7013b68277642b5a38f4a46c5c47d160d91461e13cc766219010d3be5b4f516e  cuda-nvcc-impl==12.8.93=h85509e4_3 cuda-nvcc-impl-12.8.93-h85509e4_3.conda
0de99bd6972c805b5aeebcc7d1a9ffa1855accbe823daf3f6e12b27b14e6efca  cuda-nvcc-tools==12.8.93=he02047a_3 cuda-nvcc-tools-12.8.93-he02047a_3.conda
24c6d5931c98f1b2b780a982bc366553bc2077b95f8e96ad5b7cc89dfe905e8f  cuda-nvvm-dev_linux-64==12.8.93=ha770c72_3 cuda-nvvm-dev_linux-64-12.8.93-ha770c72_3.conda
84f57701cb23d07b4da310cf37d389ce255748e3d3246ef0eac3014e05195a3e  cuda-nvvm-impl==12.8.93=he02047a_3 cuda-nvvm-impl-12.8.93-he02047a_3.conda
11ea6ad293b37d6cf0847ee337cc27c2939befb9b0275b54353083a2a3d44a56  cuda-nvvm-tools==12.8.93=he02047a_3 cuda-nvvm-tools-12.8.93-he02047a_3.conda
b0c53d54a1c072b7fde87fdf6913477122b87d25a5b45da5d707c1dcbf742d64  cuda-profiler-api==12.8.90=h7938cbb_1 cuda-profiler-api-12.8.90-h7938cbb_1.conda
6f93ceb66267e69728d83cf98673221f6b1f95a3514b3a97777cfd0ef8e24f3f  cuda-version==12.8=h5d125a7_3 cuda-version-12.8-h5d125a7_3.conda
548987d77c5d6d648c1166e9a1eb810032f25fb1d61692a0a5a072db126e5f3f  gxx_impl_linux-64==12.4.0=h3ff227c_2 gxx_impl_linux-64-12.4.0-h3ff227c_2.conda
5e86d884d6877ce428d90a484cdc66d5968bf81dc189393239c43fe9b831da7d  libstdcxx-devel_linux-64==12.4.0=h1762d19_102 libstdcxx-devel_linux-64-12.4.0-h1762d19_102.conda
END_OF_FILE
    cat >"$1"/wheel.sh <<'END_OF_FILE'
#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# The wheel of the compiled ops, or of an extension: taken from elsewhere if it can be, and kept if it was built.
#   wheel.sh find PATTERN KEY GLIBC MARCH [PINNED_FILE SHA256]   look for it in each of $DSRECIPE_WHEELS
#   wheel.sh keep PATTERN KEY GLIBC MARCH [PINNED_FILE SHA256]   put it into the first folder among those
#   wheel.sh unless SCRIPT ARGUMENT...                           run a step that only compiling needs
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

if [[ $1 == unless ]]; then
    if has_wheel; then
        echo "not needed: the compiled ops are at hand"
    else
        bash "$steps/$2" "${@:3}"
    fi
    exit
fi

key=$(key_for_this_machine "$3" "$4" "$5")
home=$prefix/wheels what="the ops"
[[ $2 == deepspeed-* ]] || home=$prefix/built/${2%%-*} what=${2%%-*}
name=${2/@/$key} ours=$home/${2/@/$key} pinned_file=${6:-} pinned_hash=
[[ $pinned_file != "$name" ]] || pinned_hash=$7
mapfile -t places < <(printf '%s\n' "${DSRECIPE_WHEELS:-}" | sed '/^$/d')
# There while our wheel is one that the lock does not vouch for, and that was not compiled here.
on_trust=$prefix/wheel-on-trust
[[ $2 == deepspeed-* ]] || on_trust=$home-on-trust
exact=${DSRECIPE_STRICT:-}
[[ $live ]] || exact=1 places=("$prefix/offered" "${places[@]}")

# A URL may have a password before its path and a signature after it.
shown() {
    sed -E 's|://[^/]*@|://****@|; s|\?.*||' <<<"$1"
}

# get PLACE FILE: into the scratch folder.
get() {
    local folder=${1%%\?*}
    rm -f "$scratch/$2"
    if [[ $1 != *://* ]]; then
        [[ -f $1/$2 ]] && cp "$1/$2" "$scratch/$2"
    elif ! fetch_url "${folder%/}/$2${1#"$folder"}" "$scratch/$2" >"$scratch/fetch.log" 2>&1; then
        echo "$(shown "$1") did not give $2: $(shown "$(tail -n 1 "$scratch/fetch.log")")"
        false
    fi
}

hash_beside() {
    head -c 64 "$1.sha256" | tr A-F a-f
}

# The names of a zip's files are not compressed.
has_key() {
    grep -qaF "/key-$key.txt" "$1"
}

# A zip ends with a record of 22 bytes.
is_whole() {
    [[ $(tail -c 22 "$1" | od -An -N4 -tx1) == ' 50 4b 05 06' ]]
}

refuse() {
    echo "note: the wheel in $(shown "$1") is refused: $2"
    false
}

# take PLACE [SHA256]: without the lock's hash, the one beside the wheel must do.
take() {
    local hash=${2:-} whose="in the lock"
    get "$1" "$name" || return
    if [[ ! $hash ]]; then
        get "$1" "$name.sha256" || refuse "$1" "neither the lock nor a file beside it gives its SHA-256" || return
        hash=$(hash_beside "$scratch/$name") whose="beside it"
    fi
    has_hash "$scratch/$name" "$hash" || refuse "$1" "it does not match the SHA-256 $whose" || return
    is_whole "$scratch/$name" || refuse "$1" "it is cut short" || return
    has_key "$scratch/$name" || refuse "$1" "it was built for another stack" || return
    rm -f "$on_trust"
    [[ ${2:-} ]] || touch "$on_trust"
    install --mode 644 "$scratch/$name" "$ours.part" && mv "$ours.part" "$ours" || return
    echo "taking $name from $(shown "$1"); it matches the SHA-256 $whose"
}

take_pinned() {
    local place
    for place in "${places[@]}"; do
        ! take "$place" "$pinned_hash" || return 0
    done
    false
}

take_unpinned() {
    local place
    for place in "${places[@]}"; do
        [[ ! $pinned_hash || $place != *://* ]] || continue
        ! take "$place${pinned_hash:+/unpinned}" || return 0
    done
    false
}

find_wheel() {
    local place may_trust=1
    [[ ! $exact || ! $pinned_file ]] || may_trust=
    [[ -f $ours && ($may_trust || ! -e $on_trust) ]] || rm -rf "$home" "$on_trust"
    mkdir -p "$home"
    if [[ $pinned_hash ]] && ! has_hash "$ours" "$pinned_hash" && take_pinned; then
        return
    elif [[ -f $ours ]]; then
        echo "it is here already"
    elif [[ ! $may_trust ]] || ! take_unpinned; then
        for place in "${places[@]}"; do
            [[ ! $live || $place == *://* || -e $place/$name ]] || echo "$place has no $name"
        done
        echo "none is at hand, so $what will be compiled"
    fi
}

# Several machines may share the folder, so each writes under a name of its own first.
put() {
    local part=$1/.$HOSTNAME-$$.part
    mkdir -p "$1" && cp "$ours" "$part" && mv "$part" "$1/$name" &&
        echo "$2  $name" >"$part" && mv "$part" "$1/$name.sha256" && return
    rm -f "$part"
    false
}

is_kept_in() {
    [[ -f $1/$name.sha256 ]] && has_hash "$1/$name" "$(hash_beside "$1/$name")" && is_whole "$1/$name" &&
        has_key "$1/$name"
}

keep_wheel() {
    local place hash
    hash=$(sha256sum <"$ours" | cut -c-64)
    for place in "${places[@]}"; do
        [[ $place != *://* ]] || continue
        # A compilation under another prefix differs in some bytes, and can't stand under the pinned one's name.
        [[ ! $pinned_hash || $hash == "$pinned_hash" ]] || place+=/unpinned
        # A sound wheel stays, unless ours is the pinned one and that is not.
        ! is_kept_in "$place" || { [[ $hash == "$pinned_hash" ]] && ! has_hash "$place/$name" "$hash"; } || return 0
        put "$place" "$hash" && echo "kept $name in $place" && return
        echo "note: can't write to $place, so the wheel is not kept there"
    done
}

"$1_wheel"
END_OF_FILE
    cat >"$1"/toolkit.sh <<'END_OF_FILE'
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
END_OF_FILE
    cat >"$1"/cuda_home.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Make a CUDA_HOME that torch and DeepSpeed accept, around an nvcc from anywhere.

Wheels, NVIDIA's packages and conda-forge each lay the toolkit out in their own
way. This is one tree of links to it. The math libraries are torch's own
copies, so that none is on disk twice.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
import platform
import re
import shlex
import subprocess
from pathlib import Path


def link_missing(source: Path, into: Path) -> None:
    for entry in sorted(source.iterdir()) if source.is_dir() else []:
        if entry.name != "stubs" and not os.path.lexists(into / entry.name):
            (into / entry.name).symlink_to(entry)


def add_linker_names(lib: Path) -> None:
    """The wheels ship libcudart.so.13, and -lcudart looks for libcudart.so."""
    for library in sorted(lib.glob("*.so.*")):
        name = lib / (library.name.partition(".so.")[0] + ".so")
        if not os.path.lexists(name):
            name.symlink_to(library.name)


def write_driver_stub(home: Path) -> None:
    """Something for -lcuda to link against. It must never be on the loader's path."""
    compiler = os.environ.get("CC", "cc")
    preprocess = [compiler, "-E", "-P", f"-I{home / 'include'}", "-"]
    header = subprocess.check_output(preprocess, input="#include <cuda.h>\n", text=True)
    functions = sorted(set(re.findall(r"CUresult\s+(cu[A-Z]\w*)\s*\(", header)))
    stub_library_error = 34
    source = "".join(f"int {name}(void) {{ return {stub_library_error}; }}\n" for name in functions)
    stub = home / "lib/stubs/libcuda.so"
    stub.parent.mkdir(exist_ok=True)
    command = [compiler, "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-x", "c", "-", "-o", str(stub)]
    subprocess.run(command, input=source, text=True, check=True)


def target_folder(root: Path) -> Path | None:
    """Where the headers and libraries are. A distro's own toolkit has them where compilers look anyway."""
    targets = root / "targets" / ("sbsa-linux" if platform.machine() == "aarch64" else "x86_64-linux")
    return targets if targets.is_dir() else None if root == Path("/usr") else root


def torchs_libraries() -> list[Path]:
    torch = importlib.util.find_spec("torch")
    return sorted(Path(torch.origin).parent.parent.glob("nvidia/*")) if torch and torch.origin else []


def write_nvcc(path: Path, real: Path) -> None:
    """Not a link, as nvcc looks for its parts beside the name that it was called by."""
    path.write_text(f'#!/bin/sh\nexec {shlex.quote(str(real))} "$@"\n')
    path.chmod(0o755)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nvcc", type=Path)
    parser.add_argument("home", type=Path, help="the CUDA_HOME to make")
    options = parser.parse_args()
    home: Path = options.home
    nvcc: Path = options.nvcc.resolve()

    for folder in ("bin", "include", "lib"):
        (home / folder).mkdir(parents=True)
    write_nvcc(home / "bin/nvcc", nvcc)
    for tool in ("ptxas", "cuobjdump", "nvdisasm"):
        if nvcc.with_name(tool).exists():
            (home / "bin" / tool).symlink_to(nvcc.with_name(tool))
    # The compiler's own headers must win, and so must the libraries that torch will have loaded.
    target = target_folder(nvcc.parent.parent)
    toolkit = [target] if target else []
    for package in toolkit + torchs_libraries():
        link_missing(package / "include", home / "include")
    for package in torchs_libraries() + toolkit:
        link_missing(package / "lib", home / "lib")
        link_missing(package / "lib64", home / "lib")
    (home / "lib64").symlink_to("lib")
    add_linker_names(home / "lib")
    write_driver_stub(home)


if __name__ == "__main__":
    main()
END_OF_FILE
    cat >"$1"/ops.sh <<'END_OF_FILE'
#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# ops.sh SDIST BUILD_TOOLS [PATTERN KEY GLIBC MARCH] BUILD_OPS_OPTION...: a DeepSpeed wheel with its ops compiled in.
# The four in brackets name it, as for wheel.sh. A wheel with no ops has no key.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

work=$cache/ops
prepare_build "$work" "$steps/$2"
# setup.py would record the commit of any repository that the prefix lies in.
mkdir -p "$work/tools/bin" && ln -s /bin/false "$work/tools/bin/git"

# uv has no way to download without building.
DS_ACCELERATOR=cpu python -m pip download --quiet --require-hashes --no-deps --no-binary :all: \
    --no-build-isolation --requirement "$steps/$1" --dest "$work"
unpack "$work/source" <"$(echo "$work"/deepspeed-*.tar.gz)"

key='' name=''
if [[ $3 != --* ]]; then
    key=$(key_for_this_machine "$4" "$5" "$6") name=${3/@/$key}
    shift 4
fi
python "$steps/build_ops.py" "$work"/source/deepspeed-* "$work/wheel" ${key:+--key "$key"} "${@:3}"

# It gets its place only when it is whole.
rm -rf "$prefix/wheels" "$prefix/wheels.part"
[[ ! $name ]] || mv "$work"/wheel/*.whl "$work/wheel/$name"
mv "$work/wheel" "$prefix/wheels.part"
mv "$prefix/wheels.part" "$prefix/wheels"
rm -rf "$work"
END_OF_FILE
    cat >"$1"/deepspeed.txt <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
deepspeed==0.20.3 --hash=sha256:b6a69c34d728f1dca755a55607147f3a27704bc1016d6fdb377c6ee4dcfb6130
END_OF_FILE
    cat >"$1"/build.txt <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
wheel==0.48.0 --hash=sha256:3217dcc807155e45db462d7ef2431f5ddda0d7273b700d05a67b271ceb1287ab
END_OF_FILE
    cat >"$1"/build_ops.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Build a DeepSpeed wheel that holds exactly the given ops, with no GPU at hand.

DeepSpeed's setup.py, under DS_BUILD_OPS=1, says what to compile and with which
flags. Its commands are written down instead of run, turned from this machine's
CPU to the wanted ones, and then run together as one ninja graph.
"""

from __future__ import annotations

import argparse
import importlib.util
import logging
import os
import runpy
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import warnings
import zipfile
from pathlib import Path
from typing import Any, Callable
from unittest import mock

from ops_commands import Cpu, Module, module_from
from ops_compile import compile_modules
from ops_cpus import add_loaders, for_cpus

DEVICE_QUERY = Path(__file__).absolute().with_name("device_query.cu")


def run_path_flags(module: str, site_packages: Path, is_adopted: bool = False) -> list[str]:
    """Let a module find torch's and NVIDIA's libraries without LD_LIBRARY_PATH."""
    up = "/".join([".."] * module.count("."))
    ours = Path(sysconfig.get_path("platlib"))
    torchs = [site_packages / "torch/lib", *sorted(site_packages.glob("nvidia/*/lib"))]
    others = [folder for folder in (ours / "dskernels", Path(sys.prefix).parent / "conda/lib") if folder.is_dir()]
    # Relative, so that the wheel serves under any prefix.
    paths = [f"$ORIGIN/{up}/{os.path.relpath(folder, ours)}" for folder in others]
    if is_adopted:
        # An adopted torch is in another environment, and may leave some libraries to the toolkit.
        paths += [*map(str, torchs), f"{os.environ['CUDA_HOME']}/lib"]
    else:
        paths += [f"$ORIGIN/{up}/{folder.relative_to(site_packages)}" for folder in torchs]
    return [f"-Wl,-rpath,{path}" for path in paths]


def build_device_query(package: Path, gpu_archs: str, link_flags: list[str]) -> None:
    """It rides in the wheel, since a machine that is given the wheel has no toolkit."""
    archs = [arch.replace(".", "") for arch in gpu_archs.split(";")]
    command = [f"{os.environ['CUDA_HOME']}/bin/nvcc", "-ccbin", os.environ.get("CXX", "c++"), "-cudart", "shared"]
    command += [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in archs]
    command += ["-Wno-deprecated-gpu-targets", f"-L{os.environ['CUDA_HOME']}/lib"]
    # nvcc would let a shell expand $ORIGIN.
    with tempfile.NamedTemporaryFile("w") as flags:
        flags.write(shlex.join([*link_flags, "-s"]))
        flags.flush()
        command += ["-Xcompiler", f"@{flags.name}", str(DEVICE_QUERY), "-o", str(package / "ops/device-query")]
        subprocess.run(command, check=True)


def as_one_graph(stock: Any, ops: dict[str, str], options: argparse.Namespace) -> type:
    """DeepSpeed's build_ext command, changed to compile all ops side by side."""
    torch = Path(importlib.import_module("torch").__path__[0])
    is_adopted = torch.parent.resolve() != Path(sysconfig.get_path("platlib")).resolve()
    modules: list[Module] = []

    class OneGraph(stock):  # type: ignore[misc]
        def build_extension(self, extension: Any) -> None:
            commands: list[list[str]] = []

            def record(argv: list[str], **_: object) -> None:
                commands.append(list(map(str, argv)))

            extension.extra_link_args[:0] = run_path_flags(extension.name, torch.parent, is_adopted)
            self.compiler.spawn = self.compiler.call = record
            super().build_extension(extension)
            modules.extend(for_cpus(module_from(ops[extension.name], commands), options.cpus))

        def build_extensions(self) -> None:
            super().build_extensions()
            compile_modules(modules, torch, options.stock)
            package = Path(self.build_lib, "deepspeed")
            add_loaders(modules, package)
            if modules and options.gpu_archs:
                link_flags = run_path_flags("deepspeed.ops.query", torch.parent, is_adopted)
                build_device_query(package, options.gpu_archs, link_flags)
            if options.key:
                (package / f"ops/key-{options.key}.txt").write_text(" ".join(options.ops) + "\n")
            if options.key and options.gpu_archs:
                # For the op test where there is no driver. Under this name no loader will ever find it.
                shutil.copyfile(Path(os.environ["CUDA_HOME"], "lib/stubs/libcuda.so"), package / "ops/driver-stub")

    return OneGraph


def keeping_arch_list(make_extension: Callable[[], Any]) -> Callable[[], Any]:
    """In 0.19 a builder overwrites the list with the GPUs that it supports, which the next op would inherit."""

    def wrapped() -> Any:
        with mock.patch.dict(os.environ):
            return make_extension()

    return wrapped


def select_ops(wanted: list[str]) -> dict[str, str]:
    """Switch off every op but the wanted ones, and map their modules to their names."""
    builders = importlib.import_module("op_builder.all_ops").ALL_OPS
    if unknown := sorted(set(wanted) - set(builders)):
        sys.exit(f"error: this DeepSpeed has no op called {', '.join(unknown)}")
    for name, builder in builders.items():
        if hasattr(builder, "BUILD_VAR"):
            os.environ[builder.BUILD_VAR] = "1" if name in wanted else "0"
    # setup.py would skip these in silence, and that would show only after the others had compiled.
    if unfit := [name for name in wanted if not builders[name].is_compatible(True)]:
        sys.exit(f"error: DeepSpeed refuses to build {', '.join(unfit)} here; its reasons are above")
    for name in wanted:
        builders[name].builder = keeping_arch_list(builders[name].builder)
    return {builders[name].absolute_name(): name for name in wanted}


def run_setup(ops: dict[str, str], options: argparse.Namespace) -> None:
    setuptools: Any = importlib.import_module("setuptools")
    stock_setup = setuptools.setup

    def setup(**arguments: Any) -> None:
        if extra := sorted({extension.name for extension in arguments["ext_modules"]} - set(ops)):
            sys.exit(f"error: setup.py wants to build more than was asked for: {', '.join(extra)}")
        arguments["cmdclass"]["build_ext"] = as_one_graph(arguments["cmdclass"]["build_ext"], ops, options)
        stock_setup(**arguments)

    def print_briefly(*words: object, **how: Any) -> None:
        # Its lists of extensions and requirements run to several screens each.
        if sum(len(str(word)) for word in words) < 500:
            print(*words, **how)

    setuptools.setup = setup
    sys.argv = ["setup.py", "--quiet", "bdist_wheel", "--dist-dir", str(options.output)]
    runpy.run_path("setup.py", init_globals={"print": print_briefly}, run_name="__main__")


def missing_from_wheel(wheel: Path, ops: dict[str, str]) -> list[str]:
    suffixes = (sysconfig.get_config_var("EXT_SUFFIX"), ".cpus.json")
    with zipfile.ZipFile(wheel) as archive:
        files = set(archive.namelist())
    return [name for module, name in ops.items() if not files & {module.replace(".", "/") + end for end in suffixes}]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the unpacked DeepSpeed sdist")
    parser.add_argument("output", type=lambda text: Path(text).absolute(), help="an empty folder for the wheel")
    parser.add_argument("--gpu-archs", default="", help="such as '8.0;9.0'; none is for the CPU accelerator")
    parser.add_argument(
        "--cpus", required=True, nargs="+", type=Cpu.parse, help="each as MARCH:SIMD_MACRO:FLAG,..., oldest first"
    )
    parser.add_argument("--key", help="a hash of all that affects the wheel, to be recorded in it")
    parser.add_argument("--stock", action="store_true", help="compile with DeepSpeed's own commands")
    parser.add_argument("--skip-cuda-check", action="store_true", help="let nvcc's version differ from torch's CUDA")
    parser.add_argument("--ops", nargs="*", default=[])
    options = parser.parse_args()

    # Left to itself, DeepSpeed finds no GPU and builds for its CPU accelerator.
    accelerator = "cuda" if options.gpu_archs else "cpu"
    os.environ.update(DS_BUILD_OPS="1", DS_ACCELERATOR=accelerator, DS_NVCC_THREADS="1", DS_ENABLE_NINJA="")
    os.environ["TORCH_CUDA_ARCH_LIST"] = options.gpu_archs
    os.environ["DS_SKIP_CUDA_CHECK"] = str(int(options.skip_cuda_check))
    if cutlass := importlib.util.find_spec("cutlass_library"):
        os.environ["CUTLASS_PATH"] = str(Path(str(cutlass.origin)).with_name("source"))
    os.chdir(options.source)
    sys.path.insert(0, os.getcwd())
    # The builders try to import the package that they are to build, which in older releases needs a GPU.
    sys.modules["deepspeed"] = None  # type: ignore[assignment]

    # setuptools has some 1,700 lines to say on DeepSpeed's packaging, which would bury a real error.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)

    ops = select_ops(options.ops)
    run_setup(ops, options)
    (wheel,) = options.output.glob("deepspeed-*.whl")
    if missing := missing_from_wheel(wheel, ops):
        wheel.unlink()
        sys.exit(f"error: the wheel lacks these ops: {', '.join(missing)}")


if __name__ == "__main__":
    main()
END_OF_FILE
    cat >"$1"/ops_commands.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""The commands that DeepSpeed's setup.py would run, as data."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Cpu:
    march: str
    simd: str  # DeepSpeed's macro, which must agree with march
    flags: tuple[str, ...]  # what a CPU needs to run the result

    @staticmethod
    def parse(text: str) -> Cpu:
        march, simd, flags = [*text.split(":"), "", ""][:3]
        return Cpu(march, simd, tuple(filter(None, flags.split(","))))


@dataclass(frozen=True)
class Unit:
    compiler: str
    flags: tuple[str, ...]
    source: str

    @property
    def is_cuda(self) -> bool:
        return self.source.endswith(".cu")

    @property
    def arch_count(self) -> int:
        return sum("code=sm_" in flag for flag in set(self.flags))

    @property
    def include_folders(self) -> list[Path]:
        return [Path(flag[2:]) for flag in self.flags if flag.startswith("-I")]

    @property
    def is_optimized(self) -> bool:
        levels = [flag for flag in self.flags if re.fullmatch(r"-O\w?", flag)]
        return levels[-1:] not in ([], ["-O0"])

    def with_flags(self, *first: str) -> Unit:
        return replace(self, flags=(*first, *self.flags))

    def argv(self, output: str) -> list[str]:
        return [self.compiler, *self.flags, "-c", self.source, "-o", output]


@dataclass(frozen=True)
class Module:
    """One shared library of one op."""

    op: str
    path: str
    units: tuple[Unit, ...]
    linker: str
    link_flags: tuple[str, ...]
    cpu: Cpu | None = None  # where the op's loader must choose or refuse it

    def link_argv(self, objects: list[str]) -> list[str]:
        return [self.linker, *objects, *self.link_flags, "-o", self.path]


def module_from(op: str, commands: list[list[str]]) -> Module:
    """From an extension's compiles and its link. Debug information goes, and so do the hundreds of warnings."""

    def flags_of(argv: list[str], *dropped: int) -> tuple[str, ...]:
        return tuple(arg for at, arg in enumerate(argv) if at not in (0, *dropped) and arg not in ("-c", "-g"))

    *compiles, link = commands
    units = []
    for argv in compiles:
        at = argv.index("-o")
        units.append(Unit(argv[0], (*flags_of(argv, at - 1, at, at + 1), "-w"), argv[at - 1]))
    at = link.index("-o")
    link_flags = [flag for flag in flags_of(link, at, at + 1) if not flag.endswith(".o")]
    return Module(op, link[at + 1], tuple(units), link[0], (*link_flags, "-s"))
END_OF_FILE
    cat >"$1"/ops_compile.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Make the modules the fast way, and those for which that fails the stock way."""

from __future__ import annotations

import ctypes
import os
import re
import subprocess
import sys
from pathlib import Path

import ops_ninja
from ops_commands import Module
from ops_machine import job_count
from ops_ninja import Task
from ops_plan import fast_tasks, stock_tasks

# The largest unit of each kind of build, rounded up.
FAST_JOB_MEMORY = 1500 << 20
STOCK_JOB_MEMORY = 3200 << 20
TORCH_SYMBOL = re.compile(r"\bU (_ZNK?(?:2at|3c10|5torch|8pybind11)\w+)")


def complaint(task: Task) -> str:
    lines = task.log.read_text(errors="replace").splitlines()
    return next((line for line in lines if re.search(r"\berror\b|undefined|Killed", line)), " ".join(lines[:1]))


def failed_task(output: str, tasks: list[Task]) -> Task | None:
    """The failure that kept this output from being made."""
    for task in tasks:
        if task.output == output:
            causes = (failed_task(needed, tasks) for needed in task.inputs)
            return task if task.has_failed else next(filter(None, causes), None)
    return None


def missing_symbol(module: Module, torch: Path) -> str | None:
    """A narrow header may declare what only a dropped one defines, and a shared library links all the same."""
    library = ctypes.CDLL(str(torch / "lib/libtorch_python.so"))
    symbols = subprocess.check_output(["nm", "--dynamic", "--undefined-only", module.path], text=True)
    return next((name for name in TORCH_SYMBOL.findall(symbols) if not hasattr(library, name)), None)


def fault_of(module: Module, tasks: list[Task], torch: Path) -> str | None:
    if not os.path.exists(module.path):
        task = failed_task(module.path, tasks)
        return complaint(task) if task else "ninja did not get to it"
    symbol = missing_symbol(module, torch)
    return symbol and f"it would lack the symbol {symbol}"


def announce(modules: list[Module], tasks: list[Task], jobs: int, how: str) -> None:
    count = len({module.op for module in modules})
    print(f"compiling {count} op{'s' * (count != 1)} {how}: {len(tasks)} tasks, {jobs} at a time", flush=True)


def compile_fast(modules: list[Module], torch: Path) -> list[Module]:
    """Gives those that are left to do."""
    jobs = job_count(FAST_JOB_MEMORY)
    tasks = fast_tasks(modules, jobs, torch / "include")
    announce(modules, tasks, jobs, "the fast way")
    ops_ninja.run(tasks, jobs, keep_going=True)
    faults = {module.op: fault for module in modules if (fault := fault_of(module, tasks, torch))}
    for op, fault in faults.items():
        print(f"note: the fast build of {op} failed, so it falls back to the stock commands: {fault}", flush=True)
    return [module for module in modules if module.op in faults]


def compile_stock(modules: list[Module]) -> None:
    jobs = job_count(STOCK_JOB_MEMORY)
    tasks = stock_tasks(modules, jobs)
    for task in tasks:
        task.log.unlink(missing_ok=True)
        Path(task.output).unlink(missing_ok=True)
    announce(modules, tasks, jobs, "with the stock commands")
    ops_ninja.run(tasks, jobs, keep_going=False)
    for task in tasks:
        if task.has_failed:
            print(task.log.read_text(errors="replace"), flush=True)
            sys.exit(f"error: {task.label} did not compile; the cause is above")


def compile_modules(modules: list[Module], torch: Path, is_stock: bool) -> None:
    left = modules if is_stock or not modules else compile_fast(modules, torch)
    if left:
        compile_stock(left)
END_OF_FILE
    cat >"$1"/ops_cpus.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Turn the ops from this machine's CPU to the wanted ones, and let each choose among its builds as it loads."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

from ops_commands import Cpu, Module, Unit
from ops_sources import sources_of

NATIVE = ("-march=native", "-mcpu=native")
SIMD_MACRO = re.compile(r"-D__(AVX512|AVX256|SVE|NEON|SCALAR)__")
LOADER = Path(__file__).absolute().with_name("ops_loader.py")


def retarget(unit: Unit, cpu: Cpu) -> Unit:
    def swap(flag: str) -> str:
        if flag in NATIVE:
            return f"-march={cpu.march}"
        return f"-D{cpu.simd}" if SIMD_MACRO.fullmatch(flag) else flag

    return replace(unit, flags=tuple(map(swap, unit.flags)))


def for_cpus(module: Module, cpus: list[Cpu]) -> list[Module]:
    """The module for each of these CPUs, oldest first, in place of the builder's own."""
    tuned = [unit for unit in module.units if set(unit.flags) & set(NATIVE)]
    if not tuned or cpus[0].march == "native":
        return [module]
    # A newer CPU gives nothing to an op with no loops of its own for it, or to the I/O ops, which have -O0.
    gains = any(unit.is_optimized and cpus[-1].simd in sources_of(unit).words for unit in tuned)
    worthwhile = cpus if gains else cpus[:1]
    variants = []
    for cpu in worthwhile:
        variant = replace(module, units=tuple(retarget(unit, cpu) for unit in module.units))
        if cpu.flags:
            path = Path(module.path)
            variant = replace(variant, cpu=cpu, path=f"{path.parent}/{path.name.partition('.')[0]}.{cpu.march}.so")
        variants.append(variant)
    return variants


def add_loaders(modules: list[Module], package: Path) -> None:
    """For each op that is built for certain CPUs: the loader, the list of its builds, and the probe that it asks."""
    builds: dict[Path, dict[str, list[str]]] = {}
    for module in modules:
        if module.cpu:
            op = Path(module.path.replace(f".{module.cpu.march}.so", ".py"))
            # gcc before 11 has no name for it, and no CPU has AVX2 without it.
            builds.setdefault(op, {})[module.cpu.march] = [flag for flag in module.cpu.flags if flag != "f16c"]
    levels = sorted({level for cpus in builds.values() for level in cpus})
    for op, cpus in builds.items():
        shutil.copyfile(LOADER, op)
        op.with_suffix(".cpus.json").write_text(json.dumps({"builds": cpus, "levels": levels}))
    if flags := sorted({flag for cpus in builds.values() for flags in cpus.values() for flag in flags}):
        source = "".join(f'int has_{flag}(void) {{ return __builtin_cpu_supports("{flag}"); }}\n' for flag in flags)
        command = [
            os.environ.get("CC", "cc"),
            "-shared",
            "-fPIC",
            "-s",
            "-xc",
            "-",
            "-o",
            f"{package}/ops/cpu_features.so",
        ]
        subprocess.run(command, input=source, text=True, check=True)
END_OF_FILE
    cat >"$1"/ops_headers.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Narrow stand-ins for torch's umbrella headers.

<torch/extension.h> brings in every operator and the whole C++ front end, which
is most of what a stock build spends its time on. These take its place on the
include path, and bring in torch's real headers for what a unit names.
"""

from __future__ import annotations

import enum
import re
from collections.abc import Iterable
from pathlib import Path

from ops_commands import Unit
from ops_sources import Sources, sources_of

FOLDER = Path("build/headers")
TORCH_NAME = r"\b(?:at|c10|torch)::(?:cuda::)?(\w+)"
STREAM_NAMES = {"CUDAStream", "getCurrentCUDAStream", "getStreamFromPool"}
PYTHON_WORDS = {"PYBIND11_MODULE", "pybind11", "py"}
TORCH_FOLDERS = ("ATen/", "c10/", "pybind11/", "torch/")


class Need(enum.IntEnum):
    """How much of torch a unit takes. Each level has all of those before it."""

    NOTHING = 0
    STREAMS = 1
    TENSORS = 2
    FACTORIES = 3
    PYTHON = 4
    EVERYTHING = 5


def need_of(sources: Sources) -> Need:
    headers = [name for name in sources.foreign if name.startswith(TORCH_FOLDERS) and name != "torch/version.h"]
    if not headers:
        return Need.NOTHING
    # Those of torch's own innards count on the umbrellas being whole.
    if any(name.startswith("torch/") and name != "torch/extension.h" for name in headers):
        return Need.EVERYTHING
    if sources.words & PYTHON_WORDS:
        return Need.PYTHON
    if sources.find(r"\btorch::(?!Tensor\b)(\w+)"):
        return Need.FACTORIES
    return Need.TENSORS if sources.find(TORCH_NAME) - STREAM_NAMES else Need.STREAMS


def narrowed(unit: Unit, need: Need) -> Unit:
    if need in (Need.NOTHING, Need.EVERYTHING):
        return unit
    return unit.with_flags(f"-I{FOLDER}", "-DAT_PER_OPERATOR_HEADERS", f"-DDSRECIPE_NEED={int(need)}")


def includes(*names: str) -> str:
    return "".join(f"#include <{name}>\n" for name in names)


def from_level(need: Need, text: str) -> str:
    return f"#if DSRECIPE_NEED >= {int(need)}\n{text}#endif\n"


def stand_ins(torch_include: Path, names: set[str]) -> dict[str, str]:
    def real(header: str) -> str:
        return (torch_include / header).read_text() if existing(header) else ""

    def existing(*headers: str) -> str:
        return includes(*(header for header in headers if (torch_include / header).exists()))

    # After its thousand includes, Functions.h has a few functions of its own, such as numel.
    functions = "".join(re.findall(r"(?ms)^namespace at \{$.*^\}[^\n]*\n", real("ATen/Functions.h")))
    names = names | set(re.findall(TORCH_NAME, functions))
    operators = existing(*(f"ATen/ops/{name}.h" for name in sorted(names))) + functions
    tensors = includes("ATen/core/Tensor.h", "ATen/DeviceGuard.h", "ATen/Dispatch.h", "ATen/TensorOperators.h")
    # Without <math.h>, which comes with Python's header, sqrt of a float would silently be that of a double.
    standard = includes("torch/csrc/python_headers.h", "cassert", "iostream", "torch/version.h")
    containers = includes("atomic", "condition_variable", "map", "mutex", "queue", "set", "thread", "unordered_map")
    # Older torches have no light header, and keep the real one.
    context = existing("ATen/cuda/CUDAContextLight.h") or "#include_next <ATen/cuda/CUDAContext.h>\n"
    return {
        "ATen/ATen.h": from_level(Need.TENSORS, tensors + operators)
        + from_level(Need.FACTORIES, includes("ATen/TensorIndexing.h")),
        "ATen/cuda/CUDAContext.h": includes("cassert", "cublas_v2.h", "c10/cuda/CUDAStream.h", "ATen/cuda/Exceptions.h")
        + from_level(Need.TENSORS, context),
        "ATen/cuda/Exceptions.h": includes("c10/cuda/CUDAException.h")
        + "#define AT_CUDA_CHECK(EXPR) C10_CUDA_CHECK(EXPR)\n",
        "torch/types.h": real("torch/csrc/api/include/torch/types.h").replace("#include <torch/library.h>", ""),
        "torch/extension.h": standard
        + from_level(Need.TENSORS, containers + includes("ATen/ATen.h") + "namespace torch { using at::Tensor; }\n")
        + from_level(Need.FACTORIES, includes("torch/types.h"))
        + from_level(Need.PYTHON, includes("torch/csrc/utils/pybind.h")),
    }


def write_headers(torch_include: Path, units: Iterable[Unit]) -> None:
    names = {name for unit in units for name in sources_of(unit).find(TORCH_NAME)}
    for name, text in stand_ins(torch_include, names).items():
        (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
        (FOLDER / name).write_text("#pragma once\n" + text)
END_OF_FILE
    cat >"$1"/ops_loader.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Stands where a compiled op would, and loads the build of it that suits this CPU.

DSRECIPE_CPU=x86-64-v3 in the environment asks for that one instead of the best.
"""

from __future__ import annotations

import ctypes
import importlib.util
import json
import os
import sys
from pathlib import Path


def choose(op: Path, probe: ctypes.CDLL) -> str:
    """The probe asks the processor itself. /proc/cpuinfo can speak of another, under an emulator."""
    listing = json.loads(op.with_suffix(".cpus.json").read_text())
    builds: dict[str, list[str]] = listing["builds"]
    lacking = {cpu: [flag for flag in flags if not probe[f"has_{flag}"]()] for cpu, flags in builds.items()}
    asked = os.environ.get("DSRECIPE_CPU", "")
    if asked and asked not in listing["levels"]:
        raise ImportError(f"DSRECIPE_CPU is '{asked}', and the ops were built for {' and '.join(listing['levels'])}.")
    # Not every op is built for every level.
    candidates = [asked] if asked in builds else list(builds)
    usable = [cpu for cpu in candidates if not lacking[cpu]]
    if not usable:
        raise ImportError(
            f"DeepSpeed's {op.stem} was built for {candidates[0]}, and this CPU lacks "
            f"{', '.join(lacking[candidates[0]])}. Use a newer machine, or build on this one with `cpu: native`."
        )
    return usable[-1]


def load() -> None:
    op = Path(__file__)
    probe = ctypes.CDLL(str(op.parents[__name__.count(".") - 1] / "ops/cpu_features.so"))
    spec = importlib.util.spec_from_file_location(__name__, op.with_suffix(f".{choose(op, probe)}.so"))
    assert spec and spec.loader
    sys.modules[__name__] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[__name__])


load()
END_OF_FILE
    cat >"$1"/ops_machine.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""How many compilers this machine can run at once. A container or a Slurm job sees all of its host, and has less."""

from __future__ import annotations

import os
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")
# This process has torch loaded.
OWN_MEMORY = 700 << 20


def cgroup_folders(controller: str) -> list[Path]:
    """Ours and all above it, under version 1 or 2. A container may have only the top one."""
    folders = []
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []:
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            folders += [CGROUPS / (controllers and controller) / part for part in (own, *own.parents)]
    return folders


def numbers_in(folder: Path, *names: str) -> list[int]:
    """ "No limit" reads as none."""
    words = [word for name in names if (folder / name).is_file() for word in (folder / name).read_text().split()]
    return [int(word) for word in words] if all(word.isdigit() for word in words) else []


def cores() -> int:
    quotas = [
        numbers_in(folder, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us") for folder in cgroup_folders("cpu")
    ]
    return min([len(os.sched_getaffinity(0)), *(-(-quota[0] // quota[1]) for quota in quotas if len(quota) == 2)])


def memory() -> int:
    names = ("memory.max", "memory.limit_in_bytes")
    limits = [limit for folder in cgroup_folders("memory") for limit in numbers_in(folder, *names)]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *limits])


def job_count(memory_per_job: int) -> int:
    if asked := os.environ.get("MAX_JOBS"):
        if not asked.isdigit() or int(asked) == 0:
            raise SystemExit(f"error: MAX_JOBS is '{asked}', which is not a number of jobs")
        return int(asked)
    return max(1, min(cores(), (memory() - OWN_MEMORY) // memory_per_job))
END_OF_FILE
    cat >"$1"/ops_merge.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Several C++ files as one unit, so that the headers are read and instantiated once."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

from ops_sources import INCLUDE, Sources, code_of, words_of

# DeepSpeed's files are clang-formatted: what is at file or namespace scope starts in the first column.
DEFINITION = re.compile(r"^(?!#|using\b|namespace\b|template\b)(?=\w)[^(=;{}\n]*?(?<![:\w])(\w+)\s*[(=;{\[]", re.M)
MACRO = re.compile(r"^[ \t]*#[ \t]*(?:define|undef)[ \t]+(\w+)", re.M)


def private_names(source: Path) -> set[str]:
    """What the file keeps to itself, and another may define as well."""
    text = source.read_text(errors="replace")
    hidden = re.findall(r"^namespace \{$(.*?)^\}  // namespace$", text, re.M | re.S)
    hidden += re.findall(r"^(?:static|constexpr) .*\n.*|^const [^(\n]*=", code_of(source), re.M)
    return {name for part in hidden for name in DEFINITION.findall(part)}


def steers_its_headers(part: Sources) -> bool:
    """Whether it sets a macro ahead of an include. In a merged unit, that header may have been read already."""
    code = code_of(part.files[-1])
    # To repeat a line that its own headers have outside any #if changes nothing.
    unconditional = (re.split(r"(?m)^\s*#\s*if", code_of(header))[0] for header in part.files[:-1])
    repeated = {line.strip() for text in unconditional for line in text.splitlines()}
    return any(
        macro[0].strip() not in repeated and INCLUDE.search(code, macro.end())
        for macro in re.finditer(MACRO.pattern + ".*", code, re.M)
    )


def is_guarded(header: Path) -> bool:
    return bool(re.search(r"^#\s*pragma\s+once|\A\s*#\s*ifndef", code_of(header), re.M))


def merged_text(parts: list[Sources]) -> str | None:
    """None where merging could change what any of the files means."""
    sources = [part.files[-1] for part in parts]
    readers = Counter(header for part in parts for header in part.files[:-1])
    private = {source: private_names(source) for source in sources}
    # A private name that another file uses too gets a number, which a header must not see.
    clashing = {
        source: {name for name in names if any(name in words_of(other) for other in sources if other != source)}
        for source, names in private.items()
    }
    in_headers = frozenset().union(*map(words_of, readers))
    if any(map(steers_its_headers, parts)) or any(names & in_headers for names in clashing.values()):
        return None

    # #import reads a header once, guarded or not.
    lines = [f'#import "{header}"' for header, count in readers.items() if count > 1 and not is_guarded(header)]
    for number, source in enumerate(sources):
        macros = sorted(clashing[source] | set(MACRO.findall(code_of(source))))
        lines += [f'#pragma push_macro("{name}")' for name in macros]
        lines += [f"#define {name} {name}_{number}" for name in sorted(clashing[source])]
        lines.append(f'#include "{source}"')
        lines += [f'#pragma pop_macro("{name}")' for name in macros]
    return "\n".join(lines) + "\n"
END_OF_FILE
    cat >"$1"/ops_ninja.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Run tasks as one ninja graph, the longest first, and tell how long it will yet take."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

LOG = Path(".ninja_log")
LONGEST_SILENCE = 60
# So many seconds of work are taken to have gone as estimated, which steadies the first forecasts.
PRIOR_SECONDS = 60


@dataclass(frozen=True)
class Task:
    label: str
    output: str
    argv: tuple[str, ...]
    seconds: float  # an estimate; only the proportions matter
    inputs: tuple[str, ...] = ()

    @property
    def log(self) -> Path:
        return Path("build/logs", self.output.replace("/", "-"))

    @property
    def has_failed(self) -> bool:
        return self.log.exists() and not os.path.exists(self.output)


def graph_text(tasks: list[Task]) -> str:
    def path(text: str) -> str:
        return re.sub(r"([$ :])", r"$\1", text)

    lines = ["rule run", "  command = $line"]
    # Among tasks that are ready, ninja goes by the order of the file.
    for task in sorted(tasks, key=lambda task: -task.seconds):
        line = f"{shlex.join(task.argv)} >{shlex.quote(str(task.log))} 2>&1"
        lines += [f"build {path(task.output)}: run {' '.join(map(path, task.inputs))}"]
        lines += [f"  line = {line.replace('$', '$$')}"]
    return "\n".join(lines) + "\n"


def finished() -> dict[str, float]:
    """The seconds that each output took, in the order that they were done."""
    rows = [line.split("\t") for line in LOG.read_text().splitlines()] if LOG.exists() else []
    return {row[3]: (int(row[1]) - int(row[0])) / 1000 for row in rows if len(row) == 5}


def seconds_left(tasks: list[Task], taken: dict[str, float], elapsed: float, jobs: int) -> float:
    """The estimates of what is not done, at the pace of what is, less the work that has gone into it so far."""
    spent = sum(taken.values())
    pace = (spent + PRIOR_SECONDS) / (sum(task.seconds for task in tasks if task.output in taken) + PRIOR_SECONDS)
    undone = [task.seconds * pace for task in tasks if task.output not in taken]
    if not undone:
        return 0
    under_way = max(0, elapsed * min(jobs, len(undone)) - spent)
    return max((sum(undone) - under_way) / jobs, max(undone) - elapsed, max(undone) / 5)


def in_words(seconds: float) -> str:
    return f"about {round(seconds / 60)} min" if seconds >= 90 else f"about {max(1, round(seconds / 5)) * 5} s"


def run(tasks: list[Task], jobs: int, keep_going: bool) -> None:
    """What failed shows in the tasks' files."""
    Path("build/logs").mkdir(parents=True, exist_ok=True)
    Path("build.ninja").write_text(graph_text(tasks))
    LOG.unlink(missing_ok=True)
    labels = {task.output: task.label for task in tasks}
    start = last_word = time.monotonic()
    reported = 0
    # Huge pages spare the compilers most of their page faults.
    environment = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", **os.environ}
    # A make above us must not hand ninja its own count of jobs.
    environment.pop("MAKEFLAGS", None)
    command = ["ninja", f"-j{jobs}", f"-k{int(not keep_going)}"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as ninja:
        while ninja.returncode is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                ninja.wait(timeout=1)
            taken, now = finished(), time.monotonic()
            news = [labels[output] for output in taken][reported:]
            if not news and now - last_word < LONGEST_SILENCE:
                continue
            reported, last_word = len(taken), now
            left = seconds_left(tasks, taken, now - start, jobs)
            forecast = f"; {in_words(left)} left" if left and ninja.returncode is None else ""
            print(f"[{reported}/{len(tasks)}] {news[-1] if news else 'still compiling'}{forecast}", flush=True)
END_OF_FILE
    cat >"$1"/ops_plan.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""From modules to the tasks that make them: DeepSpeed's own commands, or the fast way to the same result."""

from __future__ import annotations

import functools
import hashlib
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from ops_commands import Module, Unit
from ops_headers import Need, narrowed, need_of, write_headers
from ops_merge import merged_text
from ops_ninja import Task
from ops_sources import sources_of

# Estimates in seconds, which order the work and feed the forecast. nvcc's are for each GPU architecture.
HOST_SECONDS = dict(zip(Need, (1, 2, 4, 10, 20, 60)))
CUDA_SECONDS = dict(zip(Need, (6, 11, 28, 35, 55, 115)))
KERNEL_SECONDS = {"attention_back.cu": 500, "attention_cu.cu": 100, "quant_reduce.cu": 55, "fp_quantize_impl.cu": 60}
PRECOMPILE_SECONDS, PRECOMPILED_SAVING, LINK_SECONDS = 20, 7, 0.5


@dataclass
class Job:
    """A unit, and the modules that link it."""

    unit: Unit
    need: Need
    modules: list[Module]
    title: str
    precompiled: str | None = None

    @property
    def seconds(self) -> float:
        if self.unit.is_cuda:
            return (CUDA_SECONDS[self.need] + KERNEL_SECONDS.get(Path(self.unit.source).name, 0)) * self.unit.arch_count
        return HOST_SECONDS[self.need] - (PRECOMPILED_SAVING if self.precompiled else 0)

    @property
    def output(self) -> str:
        return f"build/objects/{Path(self.unit.source).stem}-{digest(self.unit)}.o"


def digest(thing: object) -> str:
    return hashlib.sha256(repr(thing).encode()).hexdigest()[:10]


def label_of(module: Module) -> str:
    return f"{module.op} for {module.cpu.march}" if module.cpu else module.op


def own_flags(modules: list[Module]) -> set[str]:
    """Those that only DeepSpeed's files heed: its include folders, and the macros that some ops do without."""
    units = [unit for module in modules for unit in module.units]
    folders = {f"-I{folder}" for unit in units for folder in unit.include_folders if Path.cwd() in folder.parents}
    macros = set()
    for is_cuda in (False, True):
        defined = [{flag for flag in unit.flags if flag[:2] == "-D"} for unit in units if unit.is_cuda == is_cuda]
        macros |= {flag for flags in defined for flag in flags if not all(flag in others for others in defined)}
    return folders | macros


def shared_flags(unit: Unit, own: set[str]) -> tuple[str, ...]:
    """What bears on torch's headers. gcc ignores a library on a compile's command line."""
    return tuple(flag for flag in unit.flags if flag not in own and not re.match("-I|-l(?!ineinfo)|-L", flag))


def distinct_jobs(modules: list[Module], own: set[str]) -> list[Job]:
    """Ops share sources. Where their commands differ in nothing that those files read, one compile serves all."""
    jobs: dict[object, Job] = {}
    for module in modules:
        for unit in module.units:
            sources = sources_of(unit)
            words = sources.words
            heeded = tuple(flag for flag in unit.flags if flag in own and flag[2:].partition("=")[0] in words)
            job = Job(unit, need_of(sources), [], Path(unit.source).name)
            jobs.setdefault((sources, shared_flags(unit, own), heeded), job).modules.append(module)
    return list(jobs.values())


def merge(jobs: list[Job]) -> list[Job]:
    """One job for these, if that is safe."""
    text = merged_text([sources_of(job.unit) for job in jobs]) if len(jobs) > 1 else None
    if text is None:
        return jobs
    path = Path(f"build/merged/{jobs[0].modules[0].op}-{digest(text)}.cpp")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    unit = replace(jobs[0].unit, source=str(path))
    return [Job(unit, max(job.need for job in jobs), jobs[0].modules, f"{len(jobs)} C++ files")]


def merge_host_jobs(jobs: list[Job]) -> list[Job]:
    """Never nvcc's: what it inlines into a kernel depends on what else is in the unit."""
    groups = defaultdict(list)
    for job in jobs:
        groups[id(job) if job.unit.is_cuda else (job.unit.flags, *job.modules)].append(job)
    return [job for group in groups.values() for job in merge(group)]


def precompile(jobs: list[Job], own: set[str]) -> list[Task]:
    """A precompiled header for each set of flags that has enough users to pay for it."""
    groups = defaultdict(list)
    for job in jobs:
        if job.need == Need.PYTHON and not job.unit.is_cuda:
            groups[shared_flags(job.unit, own)].append(job)
    tasks = []
    for flags, users in groups.items():
        if len(users) * PRECOMPILED_SAVING <= PRECOMPILE_SECONDS:
            continue
        header = Path(f"build/precompiled/torch-{digest(flags)}.h")
        header.parent.mkdir(parents=True, exist_ok=True)
        header.write_text("#include <torch/extension.h>\n")
        model = users[0].unit
        unit = Unit(model.compiler, (*(flag for flag in model.flags if flag not in own), "-xc++-header"), str(header))
        tasks.append(Task("torch's headers", f"{header}.gch", tuple(unit.argv(f"{header}.gch")), PRECOMPILE_SECONDS))
        for job in users:
            job.unit, job.precompiled = job.unit.with_flags("-include", str(header)), f"{header}.gch"
    return tasks


def with_threads(job: Job, fair_share: float) -> Unit:
    """A unit that would outlast the rest of the build compiles its GPU architectures side by side."""
    threads = min(job.unit.arch_count, int(job.seconds // fair_share) + 1)
    if threads < 2:
        return job.unit
    return replace(job.unit, flags=(*(flag for flag in job.unit.flags if "--threads" not in flag), f"-t{threads}"))


@functools.lru_cache
def takes_seed(nvcc: str) -> bool:
    return "--frandom-seed" in subprocess.run([nvcc, "--help"], capture_output=True, text=True, check=False).stdout


def seeded(unit: Unit, seed: str) -> Unit:
    """In a unit that defines only templates, nvcc would name private symbols after its own process id."""
    return unit.with_flags(f"--frandom-seed={seed}") if unit.is_cuda and takes_seed(unit.compiler) else unit


def tasks_of(jobs: list[Job], modules: list[Module], job_count: int) -> list[Task]:
    fair_share = sum(job.seconds for job in jobs) / job_count
    tasks = {}
    for job in jobs:
        argv = seeded(with_threads(job, fair_share), job.output).argv(job.output)
        inputs = (job.precompiled,) if job.precompiled else ()
        label = f"{label_of(job.modules[0])}: {job.title}"
        tasks[job.output] = Task(label, job.output, tuple(argv), job.seconds, inputs)
    for module in modules:
        objects = [job.output for job in jobs if module in job.modules]
        argv = module.link_argv(objects)
        tasks[module.path] = Task(f"{label_of(module)}: linked", module.path, tuple(argv), LINK_SECONDS, tuple(objects))
    return list(tasks.values())


def stock_tasks(modules: list[Module], job_count: int) -> list[Task]:
    jobs = [
        Job(unit, need_of(sources_of(unit)) and Need.EVERYTHING, [module], Path(unit.source).name)
        for module in modules
        for unit in module.units
    ]
    return tasks_of(jobs, modules, job_count)


def fast_tasks(modules: list[Module], job_count: int, torch_include: Path) -> list[Task]:
    write_headers(torch_include, (unit for module in modules for unit in module.units))
    own = own_flags(modules)
    jobs = merge_host_jobs(distinct_jobs(modules, own))
    for job in jobs:
        job.unit = narrowed(job.unit, job.need)
    return precompile(jobs, own) + tasks_of(jobs, modules, job_count)
END_OF_FILE
    cat >"$1"/ops_sources.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""What a unit's own files say. This reads text and obeys no #if, so it errs toward finding too much."""

from __future__ import annotations

import functools
import os
import re
from dataclasses import dataclass
from pathlib import Path

from ops_commands import Unit

COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|("(?:\\.|[^"\\\n])*")', re.DOTALL)
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*([<"])([^>"]+)', re.MULTILINE)


@functools.lru_cache(maxsize=None)
def code_of(path: Path) -> str:
    """The file without its comments."""
    return COMMENT_OR_STRING.sub(lambda match: match[1] or " ", path.read_text(errors="replace"))


@functools.lru_cache(maxsize=None)
def words_of(path: Path) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", INCLUDE.sub("", code_of(path))))


@dataclass(frozen=True)
class Sources:
    files: tuple[Path, ...]  # DeepSpeed's own, each after those that it includes, so the unit's source is last
    foreign: frozenset[str]  # the other headers, as they are named

    @property
    def words(self) -> frozenset[str]:
        return frozenset().union(*map(words_of, self.files))

    def find(self, pattern: str) -> set[str]:
        return {found for file in self.files for found in re.findall(pattern, code_of(file))}


@functools.lru_cache(maxsize=None)
def sources_of(unit: Unit) -> Sources:
    """The working directory is DeepSpeed's tree."""
    root = Path.cwd()
    folders = [folder for folder in unit.include_folders if root in folder.resolve().parents]
    files: list[Path] = []
    seen: set[Path] = set()
    foreign: set[str] = set()

    def visit(path: Path) -> None:
        seen.add(path)
        for bracket, name in INCLUDE.findall(code_of(path)):
            places = [path.parent, *folders] if bracket == '"' else folders
            found = next((place / name for place in places if (place / name).is_file()), None)
            if found is None:
                foreign.add(name)
            elif (header := Path(os.path.abspath(found))) not in seen:
                visit(header)
        files.append(path)

    visit(Path(os.path.abspath(unit.source)))
    return Sources(tuple(files), frozenset(foreign))
END_OF_FILE
    cat >"$1"/device_query.cu <<'END_OF_FILE'
// Rendered by dsrecipe. Edit the recipe, not this file.
// Lists this machine's GPUs and runs one kernel on each, with nothing but the CUDA runtime.
#include <cuda_runtime.h>
#include <stdio.h>

enum { THREADS = 256 };

__global__ void square(int *values)
{
    values[threadIdx.x] = threadIdx.x * threadIdx.x;
}

static bool ok(cudaError_t status, const char *what)
{
    if (status != cudaSuccess)
        printf("%s: %s\n", what, cudaGetErrorString(status));
    return status == cudaSuccess;
}

static bool try_device(int device)
{
    cudaDeviceProp card;
    if (!ok(cudaGetDeviceProperties(&card, device), "asking for its properties"))
        return false;
    printf("GPU %d: %s, compute capability %d.%d, %d multiprocessors, %zu MiB\n", device, card.name, card.major,
           card.minor, card.multiProcessorCount, card.totalGlobalMem >> 20);

    int *on_device, squares[THREADS];
    if (!ok(cudaSetDevice(device), "choosing it") || !ok(cudaMalloc(&on_device, sizeof squares), "allocating"))
        return false;
    square<<<1, THREADS>>>(on_device);
    bool ran = ok(cudaGetLastError(), "starting a kernel") &&
               ok(cudaMemcpy(squares, on_device, sizeof squares, cudaMemcpyDeviceToHost), "running a kernel");
    cudaFree(on_device);
    for (int i = 0; ran && i < THREADS; i++) {
        if (squares[i] != i * i) {
            printf("the kernel's numbers are wrong\n");
            return false;
        }
    }
    return ran;
}

int main()
{
    int driver = 0, count = 0;
    cudaDriverGetVersion(&driver);
    printf("CUDA runtime %d.%d, driver for CUDA %d.%d\n", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10,
           driver / 1000, driver % 1000 / 10);
    bool passed = ok(cudaGetDeviceCount(&count), "counting the GPUs") && count > 0;
    for (int device = 0; device < count; device++)
        passed = try_device(device) && passed;
    printf("Result = %s\n", passed ? "PASS" : "FAIL");
    return !passed;
}
END_OF_FILE
    cat >"$1"/deepspeed.sh <<'END_OF_FILE'
#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# Installs the wheel that was built or found. It stays, to be installed again should pip ever replace it.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

uv_install --offline --reinstall-package deepspeed "$prefix"/wheels/deepspeed-*.whl || {
    [[ -e $prefix/wheel-on-trust ]] || exit 1
    rm -r "$prefix/wheels"
    die "the wheel that was taken can't be installed. If it is damaged, remove it from where it was found"
}
for stub in "$VIRTUAL_ENV"/lib/python*/site-packages/deepspeed/ops/driver-stub; do
    [[ ! -f $stub ]] || install -D --mode 644 --target-directory "$VIRTUAL_ENV/share/dsrecipe" "$stub"
    query=${stub%/*}/device-query
    [[ ! -f $query ]] || ln --symbolic --relative --force "$query" "$VIRTUAL_ENV/bin/dsrecipe-device-query"
done
compile_bytecode
END_OF_FILE
    cat >"$1"/activate.sh <<'END_OF_FILE'
#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# activate.sh VARIABLE VALUE [MODULE...]: the activation file, and the op test as a command. VARIABLE may be empty.
# shellcheck source=lib.sh disable=SC2016
source "$(dirname "$0")/lib.sh"

share=$VIRTUAL_ENV/share/dsrecipe
install -D --mode 644 --target-directory "$share" "$steps"/{manifest.json,recipe.lock,optest*.py}
if [[ ! $live ]]; then
    touch "$share/is-image"
    site=$(echo "$VIRTUAL_ENV"/lib/python*/site-packages)
    install --mode 644 "$steps/any_user.py" "$site/dsrecipe_any_user.py"
    echo "import dsrecipe_any_user" >"$site/dsrecipe_any_user.pth"
    compile_bytecode
fi
printf '#!/bin/bash\nsource %q\nexec %q %q "$@"\n' "$prefix/activate" "$VIRTUAL_ENV/bin/python" "$share/optest.py" \
    >"$VIRTUAL_ENV/bin/dsrecipe-optest"
chmod 755 "$VIRTUAL_ENV/bin/dsrecipe-optest"

key=$(cat "$steps/manifest.json" "$VIRTUAL_ENV/pyvenv.cfg" | sha256sum | cut -c-16)
{
    if [[ $live ]] && (($# > 2)); then
        grep -v '^#' "$steps/modules.sh"
        printf 'module load %q\n' "${@:3}"
    fi
    printf 'export VIRTUAL_ENV=%q\n' "$VIRTUAL_ENV"
    [[ ! $1 ]] || printf 'export %s=%q\n' "$1" "$2"
    echo "# What is compiled on first use fits this environment alone."
    printf 'export TORCH_EXTENSIONS_DIR=%q\n' "$prefix/extensions/$key"
    printf '[ -w %q ] || TORCH_EXTENSIONS_DIR=${XDG_CACHE_HOME:-$HOME/.cache}/dsrecipe/%s\n' "$prefix" "$key"
    first='$VIRTUAL_ENV/bin'
    if [[ -d $prefix/cuda ]]; then
        first+=':$CUDA_HOME/bin'
        printf 'export CUDA_HOME=%q\n' "$prefix/cuda"
        cat <<'JIT'
# A module or a conda environment may have chosen a compiler that this nvcc refuses.
export CC="$VIRTUAL_ENV/bin/gcc" CXX="$VIRTUAL_ENV/bin/g++"
unset NVCC_PREPEND_FLAGS
# Only the linker reads these two. They let an op that is compiled on first use link and load.
export LD_RUN_PATH="$CUDA_HOME/lib"
case :${LIBRARY_PATH:-}: in
*:"$CUDA_HOME/lib/stubs":*) ;;
*) export LIBRARY_PATH="$CUDA_HOME/lib/stubs${LIBRARY_PATH:+:$LIBRARY_PATH}" ;;
esac
JIT
    elif [[ -e $VIRTUAL_ENV/bin/gcc ]]; then
        echo 'export CC="$VIRTUAL_ENV/bin/gcc"'
    fi
    printf 'case $PATH in\n"%s":*) ;;\n*) export PATH="%s:$PATH" ;;\nesac\n' "$first" "$first"
    [[ ! -f $steps/env.sh ]] || sed 1d "$steps/env.sh"
} >"$prefix/activate"
END_OF_FILE
    cat >"$1"/optest.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Prove that this environment's prebuilt DeepSpeed ops work. Run it on every new machine.

No op can be compiled while it runs, so what passes is what was prebuilt.
An op has "passed" only if it ran and its numbers agree with torch's.
Exit status: 0 if all is well, 1 if not.
"""

from __future__ import annotations

import argparse
import importlib
import json
import logging
import os
import re
import signal
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, Callable, Dict

from optest_device import is_built_for, wrong_build
from optest_isolate import Death, run_isolated
from optest_machine import Machine, check_cpu, find_gpus
from optest_report import Finding, Report, Result, Unusable, attempt, require

MANIFEST = Path(sys.prefix, "share/dsrecipe/manifest.json")
MOST_AT_ONCE = 4

# Each returns what it proved, or raises.
Tasks = Dict[str, Callable[[], str]]


def note_version(module: str, found: str, manifest: dict[str, Any], report: Report) -> None:
    report.versions[module] = found
    locked = manifest.get(module)
    if locked and found.partition("+")[0] != locked.partition(".post")[0]:
        cause = f"{module} {found} is installed, but the lock has {locked}."
        report.findings.append(Finding("version-drift", cause, "Build the environment again."))


def in_a_child(question: Callable[[], Any], what: str, time_limit: float) -> Any:
    def answer() -> Any:
        try:
            return question()
        except Unusable as error:
            return error

    (outcome,) = run_isolated([answer], time_limit)
    if isinstance(outcome, Death):
        raise Unusable("gpu-unusable", f"{what} {outcome.last_words()}", "See that nvidia-smi works.")
    if isinstance(outcome, Unusable):
        raise outcome
    return outcome


def ask_deepspeed() -> tuple[str, list[str]]:
    """Its version, and the ops that it says are prebuilt."""
    deepspeed = require("deepspeed", importlib.import_module("optest_ops").import_deepspeed)
    return str(deepspeed.__version__), [
        name for name, built in deepspeed.git_version_info.installed_ops.items() if built
    ]


def meet_deepspeed(torch: Any, machine: Machine, time_limit: float) -> Any:
    if machine.gpus:  # where importing it may start CUDA
        return in_a_child(ask_deepspeed, "Importing DeepSpeed", time_limit)
    # Or DeepSpeed would choose its CPU accelerator, and ignore the prebuilt ops.
    os.environ["DS_ACCELERATOR"] = "cuda" if torch.version.cuda and machine.accelerator == "cuda" else "cpu"
    # Where it finds Triton, an older DeepSpeed asks for the GPU as it is imported. No prebuilt op needs Triton.
    sys.modules.setdefault("triton", None)  # type: ignore[arg-type]
    return ask_deepspeed()


def result_of(name: str, outcome: Result | Death, machine: Machine) -> Result:
    if isinstance(outcome, Result):
        return outcome
    # An older DeepCompile opens CUDA streams as it is imported, and without a driver that aborts the process.
    if not machine.gpus and name == "dc" and re.search(r"CUDA error: .*(driver|device)", outcome.output):
        return Result(name, "loaded", "not run: its symbols resolve, and then it asks for a GPU")
    return Result(name, "failed", outcome.last_words())


def plan(ops: list[str], has_deepspeed: bool, machine: Machine) -> tuple[Tasks, Tasks]:
    """The tasks of the ops, and those of the other checks."""
    cases, jobs = importlib.import_module("optest_ops"), importlib.import_module("optest_jobs")
    of_ops: Tasks = {name: partial(cases.try_op, name, machine) for name in ops}
    if "custom_collective" in ops:
        of_ops["custom_collective"] = partial(jobs.custom_collective, machine)
    if "deepspeed_shm_comm" in ops:
        of_ops["deepspeed_shm_comm"] = partial(jobs.shared_memory, machine)
    checks: Tasks = {}
    has_cuda_gpus = machine.gpus and machine.device == "cuda"
    if has_deepspeed and has_cuda_gpus:
        checks["device_query"] = jobs.device_query
        checks["zero"] = partial(jobs.zero, "fused_adam", ops, machine)
        checks["zero_offload"] = partial(jobs.zero, "cpu_adam", ops, machine)
    elif has_deepspeed and not machine.gpus:
        checks["training"] = partial(jobs.training_over_gloo, machine.accelerator == "cpu" and "fused_adam" in ops)
    if has_cuda_gpus:
        checks.update(triton=partial(jobs.triton, machine), nccl=partial(jobs.nccl, machine))
    return of_ops or {"torch": partial(cases.try_torch, machine)}, checks


def extension_tasks(names: list[str], machine: Machine) -> Tasks:
    return {name: partial(importlib.import_module("optest_extensions").try_extension, name, machine) for name in names}


def accelerator_of(torch: Any, manifest: dict[str, Any]) -> str:
    """An older manifest names none."""
    if manifest.get("torch_build") == "cpu":
        return "cpu"
    return str(
        manifest.get("accelerator") or next((one for one in ("rocm", "xpu") if is_built_for(torch, one)), "cuda")
    )


def examine_tensorflow(manifest: dict[str, Any], time_limit: float) -> Report:
    examination = partial(importlib.import_module("optest_tensorflow").examine, manifest["cuda"], manifest["cudnn"])
    report: Report = in_a_child(examination, "TensorFlow", time_limit)
    note_version("tensorflow", report.versions["tensorflow"], manifest, report)
    return report


def examine(manifest: dict[str, Any], time_limit: float, report: Report) -> None:
    """With no manifest, the environment is held to what its own DeepSpeed claims."""
    torch = require("torch", partial(importlib.import_module, "torch"))
    note_version("torch", str(torch.__version__), manifest, report)
    machine = Machine(accelerator_of(torch, manifest))
    if "accelerator" in manifest and not is_built_for(torch, machine.accelerator):
        raise Unusable("torch-cpu-build", wrong_build(torch, machine.accelerator), "Build the environment again.")
    if machine.accelerator != "cpu":
        search = partial(find_gpus, machine.accelerator, manifest.get("gpu_archs", []))
        machine = in_a_child(search, "Looking for a GPU", time_limit)
    report.gpu, report.accelerator = machine.gpu, machine.accelerator
    if machine.trouble:
        report.findings.append(machine.trouble)
        if machine.gpus:
            return
    if manifest.get("ops"):
        check_cpu(manifest.get("cpu_flags", []))
    has_deepspeed, claimed = manifest.get("deepspeed", True) is not None, []
    if has_deepspeed:
        version, claimed = meet_deepspeed(torch, machine, time_limit)
        note_version("deepspeed", version, manifest, report)

    ops, checks = plan(manifest.get("ops", claimed), has_deepspeed, machine)
    # The checks take longest, so they start first.
    tasks: list[Callable[[], Any]] = [partial(attempt, *task, "skipped") for task in checks.items()]
    extensions = extension_tasks(manifest.get("extensions", []), machine)
    tasks += [partial(attempt, *task, "loaded") for task in [*extensions.items(), *ops.items()]]
    checks.update(extensions)
    outcomes = run_isolated(tasks, time_limit, min(len(os.sched_getaffinity(0)), MOST_AT_ONCE))
    results = [result_of(name, outcome, machine) for name, outcome in zip([*checks, *ops], outcomes)]
    report.checks, report.ops = results[: len(checks)], results[len(checks) :]


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    try:
        return tempfile.TemporaryDirectory()
    except FileNotFoundError:  # under a read-only root, this may be all that can be written
        return tempfile.TemporaryDirectory(dir="/dev/shm")


def main() -> int:
    parser = argparse.ArgumentParser(prog="dsrecipe-optest", description=__doc__)
    parser.add_argument("--require-gpu", action="store_true", help="fail where there is no GPU")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--time-limit", type=float, default=300, metavar="SECONDS", help="for each op (default: 300)")
    parser.add_argument("--manifest", type=Path, default=MANIFEST, help="what the environment should hold")
    options = parser.parse_args()
    if options.manifest != MANIFEST and not options.manifest.exists():
        parser.error(f"there is no {options.manifest}")

    # DeepSpeed and its ops chatter on standard output, which is the report's alone.
    output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # Such as "No CUDA runtime is found", which only misleads where none is needed.
    logging.disable(logging.WARNING)
    # So that the children are stopped, and the scratch folder goes.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))

    report = Report()
    with scratch_folder() as scratch:
        tempfile.tempdir = scratch
        for name in ("TMPDIR", "TRITON_HOME", "TRITON_CACHE_DIR", "TORCH_EXTENSIONS_DIR", "TORCHINDUCTOR_CACHE_DIR"):
            os.environ[name] = scratch
        # A user that the image doesn't know has no name for torch to look up.
        os.environ.setdefault("USER", str(os.getuid()))
        try:
            manifest = json.loads(options.manifest.read_text()) if options.manifest.exists() else {}
            if "tensorflow" in manifest:
                report = examine_tensorflow(manifest, options.time_limit)
            else:
                examine(manifest, options.time_limit, report)
        except Unusable as error:
            report.findings.append(Finding(*error.args))
    if options.require_gpu and report.gpu is None:
        fix = "Run on a GPU machine; a container needs --gpus all, and a Slurm job --gres=gpu:1."
        report.findings.append(Finding("no-gpu", "A GPU is required, and none is in sight.", fix))

    with output:
        print(report.as_json() if options.json else report.as_text(), file=output)
    return 1 if report.all_findings() else 0


if __name__ == "__main__":
    sys.exit(main())
END_OF_FILE
    cat >"$1"/optest_device.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Fails unless torch computes on the device that it was locked for. The wrong build would quietly take the CPU.

It stands alone, and runs on Linux, macOS and Windows. It reads the manifest.json beside it.
"""

from __future__ import annotations

import importlib
import json
import sys
from pathlib import Path
from typing import Any

MAKERS = {"cuda": "NVIDIA", "rocm": "AMD", "xpu": "Intel", "mps": "Apple"}
WHERE_TO_LOOK = {
    "cuda": "Hold nvidia-smi against `dsrecipe solve`.",
    "rocm": "See that amdgpu is loaded, and that this user may open /dev/kfd and /dev/dri.",
    "xpu": "Install Intel's GPU driver with its compute runtime (Level Zero).",
    "mps": "It takes Apple silicon, an arm64 Python, and a macOS that this torch supports.",
}


def device_type(accelerator: str) -> str:
    """ROCm answers to CUDA's name."""
    return "cuda" if accelerator == "rocm" else accelerator


def is_built_for(torch: Any, accelerator: str) -> bool:
    if accelerator == "mps":
        return bool(torch.backends.mps.is_built())
    return accelerator == "cpu" or bool(getattr(torch.version, {"rocm": "hip"}.get(accelerator, accelerator), None))


def wrong_build(torch: Any, accelerator: str) -> str:
    return f"torch {torch.__version__} is not built for {MAKERS[accelerator]} GPUs, and would quietly use the CPU."


def is_available(torch: Any, accelerator: str) -> bool:
    backend = torch.backends.mps if accelerator == "mps" else getattr(torch, device_type(accelerator))
    return accelerator == "cpu" or bool(backend.is_available())


def device_name(torch: Any, accelerator: str) -> str:
    if accelerator in ("mps", "cpu"):
        return "Apple's GPU" if accelerator == "mps" else "the CPU"
    return str(getattr(torch, device_type(accelerator)).get_device_name())


def compute_on(torch: Any, device: str) -> None:
    """A product and its gradient, against the closed form."""
    left = torch.arange(64.0, device=device).reshape(8, 8).requires_grad_()
    (left @ torch.full((8, 8), 0.5, device=device)).sum().backward()
    if left.grad.device.type != device:
        raise ArithmeticError(f"the result is on the {left.grad.device.type}, not on the {device}")
    if left.grad.tolist() != [[4.0] * 8] * 8:
        raise ArithmeticError("the gradient of a matrix product came out wrong")


def trouble(torch: Any, accelerator: str) -> str | None:
    if not is_built_for(torch, accelerator):
        return f"{wrong_build(torch, accelerator)} Install requirements.txt again."
    if not is_available(torch, accelerator):
        return f"torch {torch.__version__} finds no {MAKERS[accelerator]} GPU. {WHERE_TO_LOOK[accelerator]}"
    try:
        compute_on(torch, device_type(accelerator))
    except Exception as error:
        return f"torch can't compute on {device_name(torch, accelerator)}: {error}"
    return None


def main() -> int:
    accelerator = json.loads(Path(__file__).with_name("manifest.json").read_text())["accelerator"]
    try:
        torch = importlib.import_module("torch")
    except (ImportError, OSError) as error:
        print(f"FAILED: torch can't be imported: {error}")
        return 1
    if cause := trouble(torch, accelerator):
        print(f"FAILED: {cause}")
        return 1
    print(f"OK: torch {torch.__version__} computes on {device_name(torch, accelerator)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
END_OF_FILE
    cat >"$1"/optest_extensions.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""The packages that are compiled against torch."""

from __future__ import annotations

import ctypes
import importlib
import importlib.metadata
import os
from functools import partial
from pathlib import Path
from typing import Callable

import torch
from optest_isolate import Death, run_isolated
from optest_machine import Machine
from optest_report import NotLoaded, NotRun, WrongNumbers

SECONDS_TO_LOAD = 60


def require_close(found: torch.Tensor, expected: torch.Tensor, tolerance: float) -> None:
    error = (found.float() - expected.float()).abs().max().item()
    if not error <= tolerance:
        raise WrongNumbers(f"it is {error:.2g} away from torch's result, where {tolerance:g} is allowed")


def flash_attention(machine: Machine) -> str:
    machine.require_gpus(1)
    if machine.capability < (8, 0):
        raise NotRun("it has no kernels for GPUs before Ampere")
    inputs = [torch.randn(2, 128, 4, 64, device="cuda", dtype=torch.float16) for _ in range(3)]
    found = importlib.import_module("flash_attn").flash_attn_func(*inputs, causal=True)
    by_head = [tensor.transpose(1, 2).float() for tensor in inputs]
    expected = torch.nn.functional.scaled_dot_product_attention(*by_head, is_causal=True)
    require_close(found, expected.transpose(1, 2), 5e-3)
    return "causal attention agrees with torch's"


def scatter(machine: Machine) -> str:
    values, groups = torch.randn(64, device=machine.device), torch.arange(64, device=machine.device) // 8
    found, _ = importlib.import_module("torch_scatter").scatter_max(values, groups)
    require_close(found, values.view(8, 8).amax(1), 0)
    return f"scatter_max agrees with torch's on the {'GPU' if machine.gpus else 'cpu'}"


CASES: dict[str, Callable[[Machine], str]] = {"flash-attn": flash_attention, "torch-scatter": scatter}


def compiled_files(name: str) -> list[Path]:
    return [Path(file.locate()) for file in importlib.metadata.files(name) or [] if file.suffix == ".so"]


def why_it_wont_load(path: Path) -> str:
    try:
        ctypes.CDLL(str(path), os.RTLD_NOW)  # not as a Python module: many only register operators with torch
    except OSError as error:
        return str(error)
    return ""


def require_loading(files: list[Path], machine: Machine) -> None:
    """Each in a process of its own: a file for CPUs and one for CUDA may register the same operator."""
    for outcome in run_isolated([partial(why_it_wont_load, path) for path in files], SECONDS_TO_LOAD):
        trouble = outcome.last_words() if isinstance(outcome, Death) else outcome
        if "libcuda.so.1" in trouble and not machine.gpus:
            raise NotLoaded("it can't be loaded without a driver")
        if trouble:
            raise OSError(trouble)


def try_extension(name: str, machine: Machine) -> str:
    files = compiled_files(name)
    if name in CASES and machine.gpus:
        return CASES[name](machine)
    require_loading(files, machine)
    if name not in CASES:
        raise NotRun("its compiled files load, and the test has no case for it")
    return CASES[name](machine)
END_OF_FILE
    cat >"$1"/optest_isolate.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Runs each task in a process of its own, so that a crash or a hang fails that task alone."""

from __future__ import annotations

import contextlib
import os
import pickle
import resource
import signal
import tempfile
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

SECONDS_TO_STOP = 5


@dataclass
class Death:
    how: str
    output: str

    def last_words(self) -> str:
        """An uncaught C++ exception is followed by its stack, which says less."""
        lines = self.output.strip().splitlines()
        telling = [line.partition("what():")[2].strip() for line in lines if "what():" in line] or lines
        return ": ".join([self.how, *(line[:300] for line in telling[-1:])])


class Child:
    """A fork, which saves importing torch again. So the parent must never start CUDA."""

    def __init__(self, task: Callable[[], Any]) -> None:
        self.result, self.output = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self.start = time.monotonic()
        self.pid = os.fork()
        if self.pid == 0:
            self.perform(task)

    def perform(self, task: Callable[[], Any]) -> NoReturn:
        try:
            os.setpgid(0, 0)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            os.chdir(tempfile.gettempdir())  # gds leaves files where it runs
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(self.output.fileno(), 1)
            os.dup2(self.output.fileno(), 2)
            self.result.write(pickle.dumps(task()))
            self.result.flush()
        except Exception:
            os.write(2, traceback.format_exc().encode())
            os._exit(1)
        finally:
            os._exit(0)

    def stop(self) -> None:
        """A launcher gets a moment to end its ranks."""
        deadline = time.monotonic() + SECONDS_TO_STOP
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGTERM)
            while time.monotonic() < deadline:
                with contextlib.suppress(ChildProcessError):
                    os.waitpid(self.pid, os.WNOHANG)
                os.killpg(self.pid, 0)
                time.sleep(0.02)
            os.killpg(self.pid, signal.SIGKILL)

    def death(self, how: str) -> Death:
        self.output.seek(0)
        return Death(how, self.output.read().decode(errors="replace"))

    def outcome(self, time_limit: float) -> Any:
        """None while it is still at work."""
        ended, status = os.waitpid(self.pid, os.WNOHANG)
        if not ended:
            if time.monotonic() - self.start < time_limit:
                return None
            self.stop()
            return self.death(f"did not finish in {time_limit:g} s")
        if os.WIFSIGNALED(status):
            return self.death(f"crashed ({signal.strsignal(os.WTERMSIG(status))})")
        self.result.seek(0)
        result = self.result.read()
        return pickle.loads(result) if result else self.death(f"crashed (status {os.WEXITSTATUS(status)})")


def run_isolated(tasks: list[Callable[[], Any]], time_limit: float, at_once: int = 1) -> list[Any]:
    """What each task returned, or its Death."""
    outcomes: list[Any] = [None] * len(tasks)
    waiting = list(enumerate(tasks))
    running: dict[int, Child] = {}
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                index, task = waiting.pop(0)
                running[index] = Child(task)
            time.sleep(0.005)
            for index, child in list(running.items()):
                outcomes[index] = child.outcome(time_limit)
                if outcomes[index] is not None:
                    del running[index]
    finally:
        for child in running.values():
            child.stop()
    return outcomes
END_OF_FILE
    cat >"$1"/optest_jobs.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""The checks that take whole programs: launchers with their ranks, and the device query."""

from __future__ import annotations

import importlib.util
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from optest_machine import Machine
from optest_ops import import_deepspeed, load_op
from optest_report import NotRun
from optest_trial import deepspeed_is_before

RANK = str(Path(__file__).with_name("optest_rank.py"))
# Those of a job that this test may be part of.
INHERITED = ("RANK", "LOCAL_", "WORLD_SIZE", "MASTER_", "TORCHELASTIC_", "OMPI_", "PMI", "SLURM_")


class JobFailed(Exception):
    pass


def free_port() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def launch(launcher: list[str], job: str, **settings: str) -> str:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(INHERITED)}
    # With no network, the host's name may have no address.
    environment.update(GLOO_SOCKET_IFNAME="lo", NCCL_SOCKET_IFNAME="lo", OMP_NUM_THREADS="1", **settings)
    with tempfile.TemporaryDirectory() as folder:
        verdict = Path(folder, "verdict")
        command = [sys.executable, "-m", *launcher, "--master_addr=127.0.0.1", f"--master_port={free_port()}"]
        ran = subprocess.run(
            [*command, RANK, job, str(verdict)],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        if ran.returncode == 0 and verdict.exists():
            was_run, text = json.loads(verdict.read_text())
            if not was_run:
                raise NotRun(text)
            return str(text)
    output = ran.stdout.decode(errors="replace")
    errors = re.findall(r"\b\w*(?:Error|Exception|WrongNumbers): .*", output) or output.strip().splitlines()[-1:]
    raise JobFailed(errors[0] if errors else f"status {ran.returncode}")


def launch_on_gpus(machine: Machine, ranks: int, job: str) -> str:
    """By torchrun, as DeepSpeed's launcher would take other GPUs than those that are visible."""
    machine.require_gpus(ranks)
    return launch(["torch.distributed.run", f"--nproc_per_node={ranks}"], job)


def launch_on_cpus(job: str) -> str:
    if deepspeed_is_before(0, 14, 1):
        raise NotRun("this release of DeepSpeed can't train on CPUs without Intel's extensions")
    with tempfile.TemporaryDirectory() as hiding:
        # Where it finds Triton, an older DeepSpeed asks for the GPU as it is imported.
        if deepspeed_is_before(0, 16, 4):
            Path(hiding, "triton.py").write_text("raise ImportError")
        path = os.pathsep.join(filter(None, [hiding, os.environ.get("PYTHONPATH")]))
        launcher = ["deepspeed.launcher.runner", f"--hostfile={os.devnull}", "--num_gpus=2"]
        return launch(launcher, job, DS_ACCELERATOR="cpu", PYTHONPATH=path)


def training_over_gloo(has_fused_adam: bool) -> str:
    return launch_on_cpus("gloo_fused_adam" if has_fused_adam else "gloo")


def shared_memory(machine: Machine) -> str:
    load_op("deepspeed_shm_comm", machine)
    return launch_on_cpus("shared_memory")


def zero(op: str, ops: list[str], machine: Machine) -> str:
    if op not in ops:
        raise NotRun(f"{op} is not prebuilt")
    return launch_on_gpus(machine, min(machine.gpus, 2), op)


def nccl(machine: Machine) -> str:
    return launch_on_gpus(machine, max(machine.gpus, 2), "nccl")


def custom_collective(machine: Machine) -> str:
    load_op("custom_collective", machine)
    return launch_on_gpus(machine, 2, "custom_collective")


def triton(machine: Machine) -> str:
    if not importlib.util.find_spec("triton") or machine.capability < (7, 5):
        raise NotRun("there is no Triton for this GPU")
    return str(importlib.import_module("optest_triton").try_kernel("cuda"))


def device_query() -> str:
    program = Path(import_deepspeed().__file__).with_name("ops") / "device-query"
    if not program.exists():
        raise NotRun("it comes with the ops that dsrecipe compiles")
    ran = subprocess.run([program], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    said = "; ".join(ran.stdout.splitlines())
    if ran.returncode != 0 or not said.endswith("Result = PASS"):
        raise JobFailed(said)
    return said
END_OF_FILE
    cat >"$1"/optest_kernels.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Cases for the CUDA ops of models. Calls and shapes follow DeepSpeed's own wrappers and unit tests."""

from __future__ import annotations

import importlib
import inspect
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
from optest_trial import BF16, DTYPE_NAMES, FP16, FP32, Case, Trial
from torch.nn import functional


def transformer(is_stochastic: bool, trial: Trial) -> tuple[Any, Any]:
    batch, tokens, width, heads = 8, 128, 128, 2
    gelu = partial(functional.gelu, approximate="tanh")
    reference = torch.nn.TransformerEncoderLayer(
        width, heads, 4 * width, 0.0, gelu, 1e-12, batch_first=True, norm_first=True
    )
    ops = importlib.import_module("deepspeed.ops.transformer.transformer")
    config = ops.DeepSpeedTransformerConfig(
        batch, width, 4 * width, heads, 0.0, 0.0, 1, 0.02, fp16=trial.dtype == FP16, stochastic_mode=is_stochastic
    )
    layer = ops.DeepSpeedTransformerLayer(config)
    counterparts = {
        "attn_qkv": "self_attn.in_proj_",
        "attn_o": "self_attn.out_proj.",
        "norm_": "norm1.",
        "attn_n": "norm2.",
        "inter_": "linear1.",
        "output_": "linear2.",
    }
    for ours, theirs in counterparts.items():
        for kind in ("weight", "bias"):
            parameter = reference.get_parameter(theirs + kind).data
            parameter.copy_((parameter + torch.randn_like(parameter) / 16).to(trial.dtype))
            getattr(layer, ours + kind[0]).data = trial.put(parameter)
    hidden = trial.random(batch, tokens, width)
    return layer(trial.put(hidden), trial.put(torch.zeros(batch, 1, 1, tokens))), reference(hidden)


def transformer_inference(trial: Trial) -> tuple[Any, Any]:
    hidden, bias = trial.random(2, 128, 512), trial.random(512)
    kernel = getattr(trial.op, f"bias_gelu_{DTYPE_NAMES[trial.dtype]}")
    return kernel(trial.put(hidden), trial.put(bias)), functional.gelu(hidden + bias, approximate="tanh")


def spatial_inference(trial: Trial) -> tuple[Any, Any]:
    image, bias = trial.random(2, 192, 16, 16), trial.random(192)
    channels_last = trial.put(image).to(memory_format=torch.channels_last)
    return trial.op.nhwc_bias_add(channels_last, trial.put(bias)), image + bias.reshape(1, -1, 1, 1)


def evoformer_attn(trial: Trial) -> tuple[Any, Any]:
    rows, tokens, heads, width = 4, 256, 4, 32
    inputs = [trial.random(1, rows, tokens, heads, width) for _ in range(3)]
    biases = [trial.random(1, rows, 1, 1, tokens), trial.random(1, 1, heads, tokens, tokens)]
    query, key, value = (tensor.transpose(-2, -3) for tensor in inputs)
    scores = query @ key.transpose(-1, -2) / width**0.5 + biases[0] + biases[1]
    attend = importlib.import_module("deepspeed.ops.deepspeed4science").DS4Sci_EvoformerAttention
    return attend(*map(trial.put, inputs), [*map(trial.put, biases)]), (scores.softmax(-1) @ value).transpose(-2, -3)


def fused_glu(trial: Trial) -> tuple[Any, Any]:
    both = trial.random(8, 1024)
    gate, up = both.chunk(2, dim=1)
    return trial.op.silu_mul(trial.put(both), 512), functional.silu(gate) * up


def random_ltd(trial: Trial) -> tuple[Any, Any]:
    hidden = trial.random(2, 64, 128)
    kept = torch.stack([torch.randperm(64)[:16].sort().values for _ in range(2)])
    expected = torch.stack([tokens[indices] for tokens, indices in zip(hidden, kept)])
    return trial.op.token_gather(trial.put(hidden), trial.put(kept.int()), True), expected


def quantizer(trial: Trial) -> tuple[Any, Any]:
    """It takes fp16, and gives back either dtype."""
    groups, bits, op = 13, 8, trial.op
    values = torch.randn(groups, 256).half()
    scale = 2 ** (bits - 1) / values.float().abs().amax(1, keepdim=True)
    expected = (values * scale).round().clamp(-128, 127) / scale
    packed, scales = op.quantize(values.to(trial.device), groups, bits, op.Symmetric)
    dequantize = op.dequantize if trial.dtype == FP16 else op.dequantize_fp32
    return dequantize(packed, scales, groups, bits, op.Symmetric), expected


def fp_quantizer(trial: Trial) -> tuple[Any, Any]:
    values, group = trial.random(4, 1024), 128
    scale = 480 / values.reshape(-1, group).abs().amax(1, keepdim=True)
    fraction, exponent = torch.frexp(values.reshape(-1, group) * scale)
    expected = (torch.ldexp((fraction * 16).round() / 16, exponent) / scale).reshape(values.shape)
    kind = importlib.import_module("deepspeed.ops.fp_quantizer").FP_Quantize
    takes_config = "quantization_config" in inspect.signature(kind).parameters
    quantizer = kind(SimpleNamespace(group_size=group, q_dtype=torch.uint8) if takes_config else group)
    return quantizer.dequantize(quantizer.quantize(trial.put(values), q_bits=8), q_bits=8), expected


def inference_core_ops(trial: Trial) -> tuple[Any, Any]:
    hidden, gain, epsilon = trial.random(37, 1024), trial.random(1024), 1e-5
    output = trial.put(torch.zeros_like(hidden))
    trial.op.rms_norm(output, trial.put(hidden), trial.put(gain), epsilon)
    return output, gain * hidden * (hidden.square().mean(-1, keepdim=True) + epsilon).rsqrt()


def ragged_device_ops(trial: Trial) -> tuple[Any, Any]:
    hidden = trial.random(96, 1024)
    # As in ragged_dtypes.h: the counts of tokens and sequences; then each sequence's start, length and two unused.
    batch, sequences = torch.tensor([96, 2]).int(), torch.tensor([[0, 64, 0, 0], [64, 32, 0, 0]]).int()
    output = trial.put(torch.zeros(2, 1024))
    trial.op.gather_for_logits(output, trial.put(hidden), trial.put(batch), trial.put(sequences))
    return output, hidden[[63, 95]]


def cutlass_ops(trial: Trial) -> tuple[Any, Any]:
    tokens, width, no_activation = 13, 2048, 6
    hidden, weights, bias = trial.random(tokens, width) / 32, trial.random(1, width, width), trial.random(1, width)
    output, rows = trial.put(torch.zeros(tokens, width)), trial.put(torch.tensor([tokens]))
    trial.op.moe_gemm(output, trial.put(hidden), trial.put(weights), trial.put(bias), rows, no_activation)
    return output, hidden @ weights[0] + bias


LAYER = "torch's TransformerEncoderLayer"
# Where a tolerance is given, the kernel approximates, chains many roundings, or may round a tie the other way.
CASES = {
    "transformer": Case(partial(transformer, False), LAYER, (FP32, FP16), tolerance=1e-2),
    "stochastic_transformer": Case(partial(transformer, True), LAYER, (FP32, FP16), tolerance=2e-2),
    "transformer_inference": Case(transformer_inference, "torch's GELU"),
    "spatial_inference": Case(spatial_inference, "torch's sum", (FP16,)),
    "evoformer_attn": Case(evoformer_attn, "attention in torch", (FP16, BF16), tolerance=3e-2),
    "fused_glu": Case(fused_glu, "SwiGLU in torch", (BF16,)),
    "random_ltd": Case(random_ltd, "torch's indexing", (FP32, FP16), tolerance=0),
    "quantizer": Case(quantizer, "int8 rounding in torch", (FP32, FP16), tolerance=1e-2),
    "fp_quantizer": Case(fp_quantizer, "fp8 rounding in torch", (BF16,), tolerance=8e-2),
    "inference_core_ops": Case(inference_core_ops, "RMS norm in torch"),
    "ragged_device_ops": Case(ragged_device_ops, "torch's indexing", tolerance=0),
    "cutlass_ops": Case(cutlass_ops, "torch's matrix product", (FP16, BF16)),
}
END_OF_FILE
    cat >"$1"/optest_machine.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""The CPU and the GPUs that the test finds."""

from __future__ import annotations

import importlib
import os
from dataclasses import dataclass
from pathlib import Path

from optest_device import MAKERS, WHERE_TO_LOOK, compute_on, device_name, device_type, is_available
from optest_report import Finding, NotRun, Unusable, describe


@dataclass
class Machine:
    accelerator: str = "cuda"
    gpus: int = 0
    gpu: str | None = None
    capability: tuple[int, int] = (0, 0)
    has_bf16: bool = False
    trouble: Finding | None = None

    @property
    def device(self) -> str:
        return device_type(self.accelerator) if self.gpus else "cpu"

    def require_gpus(self, count: int) -> None:
        if self.gpus < count:
            raise NotRun(f"it needs {count} GPUs" if self.gpus else "no GPU")


def check_cpu(flags: list[str]) -> None:
    """Say so in words, where an op would die of an illegal instruction."""
    present = set(Path("/proc/cpuinfo").read_text().split())
    if lacking := [flag for flag in flags if flag not in present]:
        raise Unusable(
            "cpu-too-old",
            f"The ops were built for a CPU with {', '.join(lacking)}, which this one lacks.",
            "Use a newer machine, or set another `cpu:` in the recipe and build again.",
        )


def has_driver(accelerator: str) -> bool:
    """Whether a GPU is there to be used, and has not been hidden on purpose."""
    if any(os.environ.get(variable) in ("", "-1") for variable in ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES")):
        return False
    if accelerator == "xpu":
        nodes = [node for node in Path("/sys/class/drm").glob("renderD*") if Path("/dev/dri", node.name).exists()]
        return any((node / "device/driver").resolve().name in ("i915", "xe") for node in nodes)
    return os.path.exists("/dev/kfd" if accelerator == "rocm" else "/dev/nvidiactl")


def find_gpus(accelerator: str, built_for: list[str]) -> Machine:
    """This starts CUDA, after which the process is no good to fork."""
    torch = importlib.import_module("torch")
    machine = Machine(accelerator)
    if not is_available(torch, accelerator):
        if has_driver(accelerator):
            maker = MAKERS[accelerator]
            cause = f"This machine has an {maker} driver, but torch {torch.__version__} can't use a GPU through it."
            machine.trouble = Finding("gpu-unusable", cause, WHERE_TO_LOOK[accelerator])
        return machine
    machine.gpus, machine.gpu = getattr(torch, device_type(accelerator)).device_count(), "a GPU"
    try:
        machine.gpu = device_name(torch, accelerator)
        if machine.device == "cuda":
            machine.capability = torch.cuda.get_device_capability()
        if accelerator == "cuda":
            machine.gpu += " ({}.{})".format(*machine.capability)
            # One older GPU among those that the ops were built for turns bf16 off for all.
            machine.has_bf16 = min([machine.capability[0], *map(float, built_for)]) >= 8
        compute_on(torch, machine.device)
    except Exception as error:
        cause = f"torch can't compute on {machine.gpu}: {describe(error)}"
        machine.trouble = Finding("gpu-unusable", cause, "Add this GPU to `gpus:` in the recipe and build again.")
    return machine
END_OF_FILE
    cat >"$1"/optest_memory.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Cases for the ops that move bytes and compute nothing."""

from __future__ import annotations

import ctypes
import errno
import os
import platform
import tempfile
from pathlib import Path
from typing import Any

import torch
from optest_report import NotRun
from optest_trial import FP32, Case, Trial

# Two such buffers fit in the 64 KiB that an old container may lock.
ELEMENTS = 4096
BLOCK_BYTES, QUEUE_DEPTH = 4096, 2
IO_PGETEVENTS = {"x86_64": 333, "aarch64": 292}


def folder_for_direct_io() -> str:
    """The ops open files with O_DIRECT, which tmpfs has only from Linux 6.6."""
    for folder in (tempfile.gettempdir(), "/var/tmp", "/dev/shm", os.getcwd()):
        try:
            with tempfile.NamedTemporaryFile(dir=folder) as probe:
                os.close(os.open(probe.name, os.O_WRONLY | os.O_DIRECT))
        except OSError:
            continue
        return folder
    raise NotRun("no writable folder here has O_DIRECT; set TMPDIR to one on a disk")


def round_trip(handle: Any, source: Any, target: Any) -> list[Any]:
    """What the op read back, and what an ordinary read finds in the file."""
    offset = [0] if "file_offset" in handle.sync_pwrite.__doc__ else []
    with tempfile.NamedTemporaryFile(dir=folder_for_direct_io()) as file:
        handle.sync_pwrite(source, file.name, *offset)
        handle.sync_pread(target, file.name, *offset)
        written = bytearray(Path(file.name).read_bytes().ljust(source.numel() * source.element_size(), b"\0"))
    return [target, torch.frombuffer(written, dtype=source.dtype)]


def may_wait_for_io() -> bool:
    """With no context the call is invalid. Any other error means that it never reached the kernel."""
    ctypes.CDLL(None, use_errno=True).syscall(IO_PGETEVENTS[platform.machine()], *[ctypes.c_long(0)] * 6)
    return ctypes.get_errno() == errno.EINVAL


def async_io(trial: Trial) -> tuple[Any, Any]:
    if not may_wait_for_io():
        raise NotRun("it would hang, as this sandbox refuses io_pgetevents; podman's default seccomp profile does")
    values = trial.random(ELEMENTS)
    handle = trial.op.aio_handle(BLOCK_BYTES, QUEUE_DEPTH, False, True, 1)
    source, target = (handle.new_cpu_locked_tensor(ELEMENTS, values).zero_() for _ in range(2))
    # The buffers go with the handle.
    return [tensor.clone() for tensor in round_trip(handle, source.copy_(values), target)], [values, values]


def has_gpudirect_storage() -> bool:
    return os.path.exists("/proc/driver/nvidia-fs")


def gds(trial: Trial) -> tuple[Any, Any]:
    if not has_gpudirect_storage():
        raise NotRun("this machine has no GPUDirect Storage driver")
    values = trial.random(ELEMENTS)
    handle = trial.op.gds_handle(BLOCK_BYTES, QUEUE_DEPTH, False, True, 1)
    buffers = trial.put(values), trial.put(torch.zeros(ELEMENTS))
    for buffer in buffers:
        handle.pin_device_tensor(buffer)
    found = round_trip(handle, *buffers)
    for buffer in buffers:
        handle.unpin_device_tensor(buffer)
    return found, [values, values]


def pin_memory(trial: Trial) -> tuple[Any, Any]:
    values, handle = trial.random(ELEMENTS), trial.op.pin_handle()
    locked = handle.new_cpu_locked_tensor(ELEMENTS, trial.put(values)).copy_(values)
    found = [locked.clone(), torch.tensor([handle.is_pinned(locked), handle.is_pinned(values)]).float()]
    handle.free_cpu_locked_tensor(locked)
    return found, [values, torch.tensor([1.0, 0.0])]


def utils(trial: Trial) -> tuple[Any, Any]:
    values = trial.put(trial.random(ELEMENTS))
    return trial.op.cast_to_byte_tensor(values).clone(), values.view(torch.uint8)


def ragged_ops(trial: Trial) -> tuple[Any, Any]:
    values, on_device = trial.random(ELEMENTS), trial.put(torch.zeros(ELEMENTS))
    return on_device.copy_(trial.op.allocate_fast_host_buffer(on_device).copy_(values)), values


CASES = {
    "async_io": Case(async_io, "what it wrote to a file", (FP32,), needs_gpu=False, tolerance=0),
    "gds": Case(gds, "what it wrote to a file", (FP32,), tolerance=0),
    "pin_memory": Case(pin_memory, "what was put in locked memory", needs_gpu=False, tolerance=0),
    "utils": Case(utils, "torch's view of the bytes", needs_gpu=False, tolerance=0),
    "ragged_ops": Case(ragged_ops, "what was put in its host buffer", tolerance=0),
}
END_OF_FILE
    cat >"$1"/optest_ops.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Loading one op with no way to compile it, and running its case."""

from __future__ import annotations

import ctypes
import importlib
import os
import sys
from pathlib import Path
from typing import Any, NoReturn

import optest_kernels
import optest_memory
import optest_optimizers
import torch
from optest_device import compute_on
from optest_machine import Machine
from optest_report import NotLoaded, NotRun
from optest_trial import run_case

CASES = {**optest_optimizers.CASES, **optest_memory.CASES, **optest_kernels.CASES}
WITHOUT_CASE = {"dc": "it has no kernel of its own, and works only within a compiled ZeRO job"}
DRIVER_STUB = Path(sys.prefix, "share/dsrecipe/driver-stub")


def import_deepspeed() -> Any:
    """With JIT compilation blocked."""

    def refuse(*_: object, **__: object) -> NoReturn:
        raise RuntimeError("the op is not prebuilt, and DeepSpeed tried to compile it")

    extension: Any = importlib.import_module("torch.utils.cpp_extension")
    extension.load = extension.load_inline = refuse
    builders = importlib.import_module("deepspeed.ops.op_builder.builder")
    builders.OpBuilder.jit_load = builders.CUDAOpBuilder.jit_load = refuse
    return sys.modules["deepspeed"]


def load_op(name: str, machine: Machine) -> Any:
    """Through its builder, which first loads any op that it takes symbols from."""
    import_deepspeed()
    builder = importlib.import_module("deepspeed.ops.op_builder.all_ops").ALL_OPS[name]
    try:
        return builder.load(verbose=False)
    except ImportError as error:
        if machine.gpus or "libcuda.so.1" not in str(error):
            raise
        toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
        stubs = [stub for stub in (DRIVER_STUB, *toolkit.glob("lib*/stubs/libcuda.so")) if stub.exists()]
        if not stubs:
            raise NotLoaded("it can't be imported without a driver") from error
        # The stub serves this process alone.
        ctypes.CDLL(str(stubs[0]))
        return builder.load(verbose=False)


def try_op(name: str, machine: Machine) -> str:
    op, case = load_op(name, machine), CASES.get(name)
    if case is None:
        raise NotRun(WITHOUT_CASE.get(name, "the test has no case for it"))
    if not case.needs_gpu or machine.accelerator == "cpu":
        return run_case(case, op, "cpu", has_bf16=True)
    machine.require_gpus(1)
    return run_case(case, op, "cuda", machine.has_bf16)


def try_torch(machine: Machine) -> str:
    """For an environment without ops."""
    compute_on(torch, machine.device)
    return f"a matrix product's gradient is exact on the {'GPU' if machine.gpus else 'cpu'}"
END_OF_FILE
    cat >"$1"/optest_optimizers.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Cases for the optimizers: several steps each, through the classes that DeepSpeed's engine uses."""

from __future__ import annotations

import importlib
from functools import partial
from typing import Any

import torch
from optest_report import NotRun
from optest_trial import BF16, FP16, FP32, Case, Trial, deepspeed_is_before

STEPS = 5
SIZE = 70_001  # odd, to reach both the vector loops and their scalar tail
LR, BETAS, EPS, DECAY = 0.1, (0.9, 0.99), 1e-8, 0.1
ADAM = {"lr": LR, "betas": BETAS, "eps": EPS, "weight_decay": DECAY}
LION = {"lr": LR, "betas": BETAS, "weight_decay": DECAY}
ADAGRAD = {"lr": LR, "eps": EPS}  # older releases decay weights in a way of their own


class Reference:
    """Stands in for the optimizers that torch lacks."""

    def __init__(self, weights: list[Any], **_: object) -> None:
        (self.weight,) = weights
        self.mean, self.square = torch.zeros(SIZE), torch.zeros(SIZE)
        self.state = {self.weight: {"exp_avg": self.mean}}
        self.steps = 0


class Lion(Reference):
    def step(self) -> None:
        weight, gradient = self.weight.data, self.weight.grad
        weight.mul_(1 - LR * DECAY).sub_(LR * torch.lerp(gradient, self.mean, BETAS[0]).sign())
        self.mean.lerp_(gradient, 1 - BETAS[1])


class Lamb(Reference):
    """DeepSpeed's corrects the bias in the step size, and keeps the trust ratio within 0.01 and 10."""

    def step(self) -> None:
        weight, gradient = self.weight.data, self.weight.grad
        self.steps += 1
        self.mean.lerp_(gradient, 1 - BETAS[0])
        self.square.lerp_(gradient * gradient, 1 - BETAS[1])
        update = self.mean / (self.square.sqrt() + EPS) + DECAY * weight
        trust = (weight.double().norm() / update.double().norm()).clamp(0.01, 10)
        weight.sub_(LR * (1 - BETAS[1] ** self.steps) ** 0.5 / (1 - BETAS[0] ** self.steps) * trust * update)


def start_and_gradients(trial: Trial) -> tuple[Any, list[Any]]:
    """No gradient is near zero, where a rounding would flip the sign that Lion takes."""
    tensors = [torch.rand(SIZE) * 2 - 1, *((1 + torch.rand(SIZE) / 2) * torch.randn(SIZE).sign() for _ in range(STEPS))]
    start, *gradients = (tensor.to(trial.dtype).float() for tensor in tensors)
    return start, gradients


def train(kind: Any, settings: dict[str, Any], start: Any, gradients: list[Any], kept_in: Any) -> list[Any]:
    """The weights, and the first moment that the optimizer has of them."""
    weight = torch.nn.Parameter(start.clone())
    optimizer = kind([weight], **settings)
    for gradient in gradients:
        weight.grad = gradient.clone()
        optimizer.step()
        weight.data.copy_(weight.data.to(kept_in))
    state = optimizer.state[weight]
    return [weight.data, next(state[key] for key in ("exp_avg", "exp_avg_sq", "sum") if key in state)]


def through_class(path: str, reference: Any, settings: dict[str, Any], trial: Trial) -> tuple[Any, Any]:
    if "CPU" in path and trial.dtype != FP32 and deepspeed_is_before(0, 14, 3):
        raise NotRun("this release has only fp32")
    package, name = path.rsplit(".", 1)
    kind = getattr(importlib.import_module(f"deepspeed.ops.{package}"), name)
    start, gradients = start_and_gradients(trial)
    expected = train(reference, settings, start, gradients, trial.dtype)
    return train(kind, settings, trial.put(start), [*map(trial.put, gradients)], trial.dtype), expected


def cpu_lion(trial: Trial) -> tuple[Any, Any]:
    if deepspeed_is_before(0, 19, 8):
        raise NotRun("don't use it: before DeepSpeed 0.19.8 its vector loop takes wrong steps, however it is built")
    return through_class("lion.DeepSpeedCPULion", Lion, LION, trial)


def reflow(kind: str, trial: Trial) -> tuple[Any, Any]:
    """These take half gradients to fp32 weights, and have no step() of their own."""
    is_adam = kind == "adam"
    start, gradients = start_and_gradients(trial)
    expected = train(torch.optim.AdamW if is_adam else Lion, ADAM if is_adam else LION, start, gradients, FP32)
    settings = (LR, *BETAS, EPS, DECAY, True) if is_adam else (LR, *BETAS, DECAY)
    state = [start, *(torch.zeros(SIZE) for _ in range(2 if is_adam else 1))]
    getattr(trial.op, f"reflow_create_{kind}")(0, *settings, False, 1)
    update = getattr(trial.op, f"reflow_{kind}_update_state_halfgrad")
    for step, gradient in enumerate(gradients, 1):
        update(0, step, *settings, state[0], trial.put(gradient), *state[1:], 1.0)
    getattr(trial.op, f"reflow_destroy_{kind}")(0)
    return state[:2], expected


ADAMW = "torch.optim.AdamW"
CASES = {
    "cpu_adam": Case(partial(through_class, "adam.DeepSpeedCPUAdam", torch.optim.AdamW, ADAM), ADAMW, needs_gpu=False),
    "cpu_adagrad": Case(
        partial(through_class, "adagrad.DeepSpeedCPUAdagrad", torch.optim.Adagrad, ADAGRAD),
        "torch.optim.Adagrad",
        needs_gpu=False,
    ),
    "cpu_lion": Case(cpu_lion, "Lion in torch", needs_gpu=False),
    "reflow_cpu_adam": Case(partial(reflow, "adam"), ADAMW, (FP16, BF16), needs_gpu=False, tolerance=1e-5),
    "reflow_cpu_lion": Case(partial(reflow, "lion"), "Lion in torch", (FP16, BF16), needs_gpu=False, tolerance=1e-5),
    "fused_adam": Case(partial(through_class, "adam.FusedAdam", torch.optim.AdamW, ADAM), ADAMW),
    "fused_lion": Case(partial(through_class, "lion.FusedLion", Lion, LION), "Lion in torch"),
    # Its trust ratio comes of a sum in fp32.
    "fused_lamb": Case(partial(through_class, "lamb.FusedLamb", Lamb, ADAM), "LAMB in torch", (FP32,), tolerance=1e-4),
}
END_OF_FILE
    cat >"$1"/optest_rank.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""optest_rank.py JOB FILE: one rank of a job that the op test launches. Rank 0 writes the verdict to the file."""

from __future__ import annotations

import importlib
import json
import os
import sys
from pathlib import Path
from typing import Any

import torch
from optest_ops import import_deepspeed
from optest_report import NotRun, WrongNumbers
from optest_trial import BF16, DTYPE_NAMES, FP16, FP32
from torch import distributed

STEPS, BATCH, WIDTH, LR = 20, 32, 16, 0.02


def train(config: dict[str, Any], optimizer_name: str) -> str:
    """Each rank has its own data, so they end with the same weights only if they exchanged gradients."""
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(WIDTH, 64), torch.nn.Tanh(), torch.nn.Linear(64, 1))
    truth = torch.randn(WIDTH, 1)
    torch.manual_seed(1 + distributed.get_rank())
    engine, *_ = import_deepspeed().initialize(
        model=model,
        model_parameters=model.parameters(),
        optimizer=None if "optimizer" in config else torch.optim.AdamW(model.parameters(), lr=LR),
        config={"train_micro_batch_size_per_gpu": BATCH, **config},
    )
    if type(engine.basic_optimizer).__name__ != optimizer_name:
        raise RuntimeError(f"DeepSpeed took {type(engine.basic_optimizer).__name__}, not {optimizer_name}")
    inputs = torch.randn(BATCH, WIDTH)
    inputs, targets, losses = inputs.to(engine.device), (inputs @ truth).to(engine.device), []
    for _ in range(STEPS):
        loss = torch.nn.functional.mse_loss(engine(inputs), targets)
        engine.backward(loss)
        engine.step()
        losses.append(loss.item())
    if not losses[-1] < losses[0] / 2:
        raise WrongNumbers(f"the loss went from {losses[0]:.3g} to {losses[-1]:.3g}")
    mine = torch.nn.utils.parameters_to_vector(model.parameters()).detach()
    first = mine.clone()
    distributed.broadcast(first, 0)
    if not torch.equal(mine, first):
        raise WrongNumbers("the ranks ended with different weights")
    ranks, stage = distributed.get_world_size(), config["zero_optimization"]["stage"]
    return f"ZeRO-{stage}, {optimizer_name}, {ranks} rank(s): the loss fell from {losses[0]:.3g} to {losses[-1]:.3g}"


def zero_config(**more: Any) -> dict[str, Any]:
    buckets = {"reduce_bucket_size": 10_000, "allgather_bucket_size": 10_000}  # the defaults take gigabytes
    return {"zero_optimization": {"stage": 2, **buckets, **more}}


def check_sums(all_reduce: Any, device: str, dtypes: tuple[Any, ...] = (FP32, FP16, BF16)) -> str:
    ranks = distributed.get_world_size()
    for dtype in dtypes:
        pattern = (torch.arange(4096) % 4).to(device, dtype)
        values = pattern + distributed.get_rank() % 2
        all_reduce(values)
        if not torch.equal(values, pattern * ranks + ranks // 2):
            raise WrongNumbers(f"a sum in {dtype} over {ranks} ranks came out wrong")
    names = ", ".join(DTYPE_NAMES[dtype] for dtype in dtypes)
    return f"exact sums over {ranks} {'GPUs' if device == 'cuda' else 'ranks'}, in {names}"


def custom_collective() -> str:
    backend = importlib.import_module("deepspeed.ops.op_builder.all_ops").ALL_OPS["custom_collective"].load()
    if not backend.initialize(None):
        raise NotRun("these GPUs can't reach each other's memory")
    return check_sums(backend.all_reduce, "cuda")


def shared_memory() -> str:
    deepspeed = import_deepspeed()
    deepspeed.init_distributed("gloo")
    op = deepspeed.comm.comm.cdb.shm_comm_op
    if op is None:
        raise RuntimeError("DeepSpeed did not load the op")
    # Its kernels for 16 bits need AVX-512.
    has_avx512 = "avx512bw" in Path("/proc/cpuinfo").read_text().split()
    return check_sums(deepspeed.comm.inference_all_reduce, "cpu", (FP32, BF16) if has_avx512 else (FP32,))


def run(job: str) -> str:
    adam = {"optimizer": {"type": "AdamW", "params": {"lr": LR}}}
    if job == "shared_memory":
        return shared_memory()
    if job.startswith("gloo"):
        # On CPUs, DeepSpeed would compile an op of its own for sharing memory.
        communication: Any = importlib.import_module("deepspeed.comm.torch")
        communication.build_shm_op = lambda: None
        import_deepspeed().init_distributed("gloo")
        return train(zero_config(), "AdamW") if job == "gloo" else train({**adam, **zero_config()}, "FusedAdam")
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    if job == "nccl":  # there may be no DeepSpeed
        distributed.init_process_group("nccl")
        return check_sums(distributed.all_reduce, "cuda")
    import_deepspeed().init_distributed("nccl")
    if job == "fused_adam":
        return train({**adam, **zero_config()}, "FusedAdam")
    if job == "cpu_adam":
        return train({**adam, **zero_config(offload_optimizer={"device": "cpu"})}, "DeepSpeedCPUAdam")
    return custom_collective()


def main() -> None:
    job, verdict = sys.argv[-2:]  # DeepSpeed's launcher puts --local_rank first
    try:
        outcome = True, run(job)
    except NotRun as reason:
        outcome = False, str(reason)
    distributed.barrier()
    if distributed.get_rank() == 0:
        Path(verdict).write_text(json.dumps(outcome))
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
END_OF_FILE
    cat >"$1"/optest_report.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""What the op test found, and how it is told."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass, field
from typing import Any, Callable

REBUILD = "Build the environment again from its lock."
COMPILE_HERE = "Compile the ops for this environment: `dsrecipe build`, or bootstrap.sh."

# What an error says, its id, and its fix. The first that matches counts.
SYMPTOMS = [
    ("no kernel image|invalid device function", "ops-lack-gpu-arch", "Add this GPU to `gpus`, and build again."),
    ("unsupported toolchain|driver version is insufficient", "driver-too-old", "Set `driver`, and build again."),
    ("Illegal instruction|this CPU lacks", "cpu-illegal-instruction", "Use a newer CPU, or build with another `cpu`."),
    ("GLIBCXX_|CXXABI_", "libstdcxx-too-old", "Take the old libstdc++ off the library path."),
    ("undefined symbol|(PyTorch|CUDA) version mismatch", "ops-built-for-other-torch", COMPILE_HERE),
    ("built without CUDA", "tf-gpu-libraries-missing", REBUILD),
    ("cannot open shared object", "library-missing", "Install the package that has that library."),
    ("not prebuilt|No module named 'deepspeed", "ops-not-prebuilt", COMPILE_HERE),
    ("file too short|invalid ELF header", "file-damaged", REBUILD),
    ("out of memory", "gpu-out-of-memory", "End what else is using the GPU, and run the test again."),
    ("/dev/shm|shared memory segment", "shm-too-small", "Start the container with --shm-size=1g or more."),
    ("WrongNumbers", "wrong-numbers", "Build it again. If that changes nothing, try another machine or DeepSpeed."),
    ("^did not finish", "timed-out", "Run it again on an idle machine; --time-limit gives it longer."),
    ("^crashed", "crashed", "Build it again. If that changes nothing, try another machine or DeepSpeed."),
]


@dataclass
class Result:
    name: str
    status: str  # passed, failed, loaded (an op that was imported and not run) or skipped
    reason: str


@dataclass
class Finding:
    id: str
    cause: str
    fix: str
    within: str | None = None


class Unusable(Exception):
    """The environment is too broken to try any op. The arguments are a Finding's."""


class NotRun(Exception):
    """This machine lacks what a case needs."""


class NotLoaded(NotRun):
    pass


class WrongNumbers(Exception):
    pass


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:600]}"


def require(module: str, load: Callable[[], Any]) -> Any:
    try:
        return load()
    except Exception as error:
        cause = f"{module} can't be imported: {describe(error)}"
        raise Unusable(f"{module}-unusable", cause, "Install it, or build again.") from error


def attempt(name: str, task: Callable[[], str], if_not_run: str) -> Result:
    try:
        return Result(name, "passed", task())
    except NotRun as reason:
        return Result(name, "skipped" if isinstance(reason, NotLoaded) else if_not_run, f"not run: {reason}")
    except Exception as error:
        return Result(name, "failed", describe(error))


def finding_for(failure: Result) -> Finding:
    for pattern, cause_id, fix in SYMPTOMS:
        if re.search(pattern, failure.reason):
            return Finding(cause_id, failure.reason, fix, failure.name)
    return Finding("run-failed", failure.reason, REBUILD, failure.name)


@dataclass
class Report:
    gpu: str | None = None
    accelerator: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    ops: list[Result] = field(default_factory=list)
    checks: list[Result] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def all_findings(self) -> list[Finding]:
        return self.findings + [finding_for(row) for row in self.ops + self.checks if row.status == "failed"]

    def as_text(self) -> str:
        versions = [f"{name} {version}" for name, version in self.versions.items()]
        lines = [", ".join([*versions, self.gpu or "no GPU"])]
        width = max((len(row.name) for row in self.ops + self.checks), default=0)
        for row in self.ops + self.checks:
            mark = {"passed": "OK", "failed": "FAILED"}.get(row.status, row.status)
            lines.append(f"{row.name + ' ' + mark:{width + 7}}  {row.reason}")
            if row.status == "failed":
                lines.append(f"  fix: {finding_for(row).fix}")
        lines += [f"FAILED: {finding.cause}\n  fix: {finding.fix}" for finding in self.findings]
        count = {status: sum(op.status == status for op in self.ops) for status in ("passed", "loaded", "failed")}
        lines.append("ops: {passed} passed, {loaded} loaded and not run, {failed} failed".format(**count))
        if self.gpu is None and self.accelerator != "cpu" and count["loaded"] and not self.all_findings():
            lines.append("No CUDA op has been run. Run dsrecipe-optest on the GPU machine.")
        return "\n".join(lines)

    def as_json(self) -> str:
        findings = [{"id": one.id, "cause": one.cause, "fix": one.fix, "in": one.within} for one in self.all_findings()]
        return json.dumps({"ok": not findings, **asdict(self), "findings": findings, "text": self.as_text()})
END_OF_FILE
    cat >"$1"/optest_tensorflow.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""The test of an environment that has TensorFlow in place of torch. Left alone, it would take the CPU in silence."""

from __future__ import annotations

import importlib
import os
from typing import Any

from optest_machine import has_driver
from optest_report import Finding, NotRun, Report, Result, WrongNumbers, attempt, require

# By CUDA's major version. Without any one of them, TensorFlow lists no GPU.
LIBRARIES = {
    "11": ["cudart.so.11.0", "cublas.so.11", "cublasLt.so.11", "cufft.so.10", "curand.so.10", "cusolver.so.11",
           "cusparse.so.11"],
    "12": ["cudart.so.12", "cublas.so.12", "cublasLt.so.12", "cufft.so.11", "cusolver.so.11", "cusparse.so.12"],
}  # fmt: skip


def cuda_build(tf: Any) -> str:
    if not tf.test.is_built_with_cuda():
        raise RuntimeError("this TensorFlow is built without CUDA")
    build = tf.sysconfig.get_build_info()
    return f"built for CUDA {build.get('cuda_version', '')}".strip()


def load_libraries(tf: Any, cuda: str, cudnn: str) -> str:
    """Through TensorFlow's own loader, as only the folders that it searches count."""
    cuda, cudnn = (version.partition(".")[0] for version in (cuda, cudnn))
    if cuda not in LIBRARIES:
        raise NotRun(f"the test does not know the libraries of CUDA {cuda}")
    names = [f"lib{name}" for name in (*LIBRARIES[cuda], f"cudnn.so.{cudnn}")]
    for name in names:
        tf.load_op_library(name)
    return f"TensorFlow loads {', '.join(name.partition('.')[0] for name in names)}"


def multiply(tf: Any, device: str) -> str:
    tf.config.set_soft_device_placement(False)
    with tf.device(device):
        product = tf.matmul(tf.ones((8, 8)), tf.fill((8, 8), 0.5))
    if not product.device.endswith(device):
        raise WrongNumbers(f"the product was computed on {product.device}, not on {device}")
    if product.numpy().tolist() != [[4.0] * 8] * 8:
        raise WrongNumbers("a matrix product came out wrong")
    return f"a matrix product is exact on {device}"


def multiply_on_gpu(tf: Any, has_gpu: bool) -> str:
    if not has_gpu:
        raise NotRun(f"no GPU; {multiply(tf, 'CPU:0')}")
    return multiply(tf, "GPU:0")


def examine(cuda: str, cudnn: str) -> Report:
    """For a process of its own, as it starts CUDA."""
    os.environ.update(TF_FORCE_GPU_ALLOW_GROWTH="true")
    tf = require("tensorflow", lambda: importlib.import_module("tensorflow"))
    report = Report(versions={"tensorflow": str(tf.__version__)})
    gpus = tf.config.list_physical_devices("GPU")
    if gpus:
        report.gpu = ", ".join(tf.config.experimental.get_device_details(gpu).get("device_name", "GPU") for gpu in gpus)
    elif has_driver("cuda"):
        cause = f"This machine has an NVIDIA driver, but TensorFlow {tf.__version__} lists no GPU."
        report.findings.append(Finding("gpu-unusable", cause, "Hold nvidia-smi against `dsrecipe solve`."))
    checks: list[Result] = [attempt("cuda_build", lambda: cuda_build(tf), "skipped")]
    if checks[0].status == "passed":
        checks.append(attempt("libraries", lambda: load_libraries(tf, cuda, cudnn), "skipped"))
    report.checks = checks
    report.ops = [attempt("matmul", lambda: multiply_on_gpu(tf, bool(gpus)), "loaded")]
    return report
END_OF_FILE
    cat >"$1"/optest_trial.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""A case runs one op in one dtype, and gives what came out beside what plain torch gives on the CPU."""

from __future__ import annotations

import importlib
import re
from dataclasses import dataclass
from typing import Any, Callable, Tuple

import torch
from optest_report import NotRun, WrongNumbers

FP32, FP16, BF16 = torch.float32, torch.float16, torch.bfloat16
DTYPE_NAMES = {FP32: "fp32", FP16: "fp16", BF16: "bf16"}
# Of the reference's largest value. Each is a few roundings of its dtype, and well below what a wrong step would do.
TOLERANCES = {FP32: 1e-5, FP16: 5e-3, BF16: 3e-2}


@dataclass
class Trial:
    op: Any
    device: str
    dtype: Any

    def random(self, *shape: int) -> Any:
        """For the reference: fp32 on the CPU, but with values that the dtype holds exactly."""
        return torch.randn(*shape).to(self.dtype).float()

    def put(self, tensor: Any) -> Any:
        """For the op: a copy on its device, and in its dtype unless it holds indices."""
        return tensor.to(self.device, self.dtype if tensor.is_floating_point() else tensor.dtype, copy=True)


# It returns what the op gave and what was expected, each a tensor or a list of them.
Run = Callable[[Trial], Tuple[Any, Any]]


@dataclass
class Case:
    run: Run
    reference: str
    dtypes: tuple[Any, ...] = (FP32, FP16, BF16)
    needs_gpu: bool = True
    tolerance: float | None = None

    def tolerance_in(self, dtype: Any) -> float:
        return TOLERANCES[dtype] if self.tolerance is None else self.tolerance


def deepspeed_is_before(*release: int) -> bool:
    version = importlib.import_module("deepspeed").__version__
    return tuple(map(int, re.findall(r"\d+", version)[:3])) < release


def relative_error(actual: Any, expected: Any) -> float:
    if isinstance(expected, list):
        return float(torch.tensor([relative_error(*pair) for pair in zip(actual, expected)]).max())
    if actual.shape != expected.shape:
        raise WrongNumbers(f"the result has the shape {tuple(actual.shape)}, not {tuple(expected.shape)}")
    return float((actual.detach().cpu().double() - expected.detach().double()).abs().max() / expected.abs().max())


def run_case(case: Case, op: Any, device: str, has_bf16: bool) -> str:
    errors: dict[str, float] = {}
    for dtype in case.dtypes:
        if dtype == BF16 and not has_bf16:
            continue
        torch.manual_seed(0)
        try:
            outcome = case.run(Trial(op, device, dtype))
        except NotRun:
            if errors:
                continue
            raise
        error, name = relative_error(*outcome), DTYPE_NAMES[dtype]
        if not error <= case.tolerance_in(dtype):  # so that NaN fails too
            limit = case.tolerance_in(dtype)
            raise WrongNumbers(f"in {name} it differs from {case.reference} by {error:.1e}, over {limit:.0e}")
        errors[name] = error
    if not errors:
        raise NotRun("it needs bf16")
    if not any(errors.values()):
        return f"equal to {case.reference}, in {', '.join(errors)}"
    figures = (f"{error:.0e} ({name})" if error else f"0 ({name})" for name, error in errors.items())
    return f"within {', '.join(figures)} of {case.reference}"
END_OF_FILE
    cat >"$1"/optest_triton.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""A Triton kernel. To run at all, it needs the C compiler, Python's headers and the driver, as torch.compile does."""

from typing import Any

import triton
import triton.language as tl
from optest_trial import FP16, FP32, Case, Trial, run_case

SIZE, BLOCK = 1000, 256


# Triton reads annotations as types of its own.
@triton.jit  # type: ignore[untyped-decorator]
def multiply(left, right, product, size, block: tl.constexpr):  # type: ignore[no-untyped-def]
    at = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(product + at, tl.load(left + at, mask=at < size) * tl.load(right + at, mask=at < size), mask=at < size)


def product_of(trial: Trial) -> "tuple[Any, Any]":
    left, right = trial.random(SIZE), trial.random(SIZE)
    product = trial.put(left * 0)
    multiply[(triton.cdiv(SIZE, BLOCK),)](trial.put(left), trial.put(right), product, SIZE, block=BLOCK)
    return product, left * right


def try_kernel(device: str) -> str:
    return run_case(Case(product_of, "torch's product", (FP32, FP16)), None, device, has_bf16=False)
END_OF_FILE
    cat >"$1"/any_user.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Runs as an image's Python starts. A UID that the image doesn't know has no name, and no home for caches."""

import os
import pwd


def lend_caches(home: str) -> None:
    folder = os.path.join(os.environ.get("TMPDIR", "/tmp"), f"dsrecipe-{os.getuid()}")
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
    except OSError:
        return
    # Compiled code is loaded from there.
    if os.lstat(folder).st_uid != os.getuid():
        return
    for name in ("TRITON_HOME", "TRITON_CACHE_DIR", "TORCH_EXTENSIONS_DIR"):
        os.environ.setdefault(name, os.path.join(folder, name.lower()))
    # One that is there may hold models, and is worth reading.
    if not os.path.isdir(os.path.join(home, ".cache")):
        os.environ.setdefault("XDG_CACHE_HOME", folder)


try:
    pwd.getpwuid(os.getuid())
except KeyError:
    os.environ.setdefault("USER", str(os.getuid()))
if not os.access(os.path.expanduser("~"), os.W_OK):
    lend_caches(os.path.expanduser("~"))
END_OF_FILE
    cat >"$1"/manifest.json <<'END_OF_FILE'
{
  "origin": "Rendered by dsrecipe",
  "accelerator": "cuda",
  "torch": "2.10.0",
  "torch_build": "cu128",
  "deepspeed": "0.20.3",
  "ops": [
    "async_io",
    "cpu_adam",
    "fused_adam",
    "pin_memory"
  ],
  "cpu_flags": [
    "avx2",
    "bmi2",
    "f16c",
    "fma"
  ],
  "gpu_archs": [
    "8.0",
    "9.0"
  ]
}
END_OF_FILE
    cat >"$1"/recipe.lock <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
format: "4"
recipe:
  name: cluster
  gpus: [NVIDIA A100-SXM4-40GB, NVIDIA H100 80GB HBM3]
  torch: 2.10.0
  cuda: "12.8"
  toolkit.source: conda
  deepspeed.ops: [async_io, cpu_adam, fused_adam]
  gpus_per_node: "4"
stack:
  name: cluster
  distro: debian-12
  packager: apt
  release: bookworm
  arch: x86_64
  deb_arch: amd64
  glibc: "2.28"
  base: docker.io/library/debian:bookworm-20261123@sha256:bcaa875e17c4f1b71b5713e1ae5ae9ae71d1c4613ddd356fce7a6f5c27b6a82e
  flavor: runtime
  accelerator: cuda
  python: "3.11"
  gcc: "12"
  cc: x86_64-conda-linux-gnu-gcc
  cxx: x86_64-conda-linux-gnu-g++
  torch: 2.10.0
  torch_build: cu128
  toolkit: "12.8"
  toolkit_source: conda
  driver: "570"
  driver_floor: 525.60.13
  gpu_archs: ["8.0", "9.0"]
  march: x86-64-v3
  simd: __AVX256__
  cpu_flags: [avx2, bmi2, f16c, fma]
  faster_march: x86-64-v4
  faster_simd: __AVX512__
  faster_cpu_flags: [avx512f, avx512bw, avx512cd, avx512dq, avx512vl]
  deepspeed: 0.20.3
  ops: [async_io, cpu_adam, fused_adam, pin_memory]
  gpus_per_node: "4"
conda.installer:
  pins:
    micromamba:
      version: 2.9.0-0
      sha256:
        micromamba-linux-64: 366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3
conda.runtime:
  pins:
    _openmp_mutex:
      version: 4.5-20_gnu
      sha256:
        _openmp_mutex-4.5-20_gnu.conda: 1dd3fffd892081df9726d7eb7e0dea6198962ba775bd88842135a4ddb4deb3c9
    binutils_impl_linux-64:
      version: 2.46.1-default_hfdba357_103
      sha256:
        binutils_impl_linux-64-2.46.1-default_hfdba357_103.conda: 98f9ddc6dc5d56a824b7eaea5bab6ad4bb47642288fc70d6b1b4024ac39d5595
    bzip2:
      version: 1.0.8-hda65f42_10
      sha256:
        bzip2-1.0.8-hda65f42_10.conda: 1a0d382c515ebf55f8ee1f38c8b81bc95af5c2acc42ad53b66bc5df932032f96
    ca-certificates:
      version: 2026.10.18-hbd8a1cb_0
      sha256:
        ca-certificates-2026.10.18-hbd8a1cb_0.conda: d65aa0c8990f34e1e86e6b505c8a149fea6cfbfcccef087a77c0bcb0b4fbe159
    gcc_impl_linux-64:
      version: 12.4.0-h26ba24d_2
      sha256:
        gcc_impl_linux-64-12.4.0-h26ba24d_2.conda: 635cd3d70ca6f4c3ad3f4b5837b5badb058f2416392592bd5914aa805f0bc28e
    kernel-headers_linux-64:
      version: 4.18.0-he073ed8_9
      sha256:
        kernel-headers_linux-64-4.18.0-he073ed8_9.conda: 41557eeadf641de6aeae49486cef30d02a6912d8da98585d687894afd65b356a
    ld_impl_linux-64:
      version: 2.46.1-default_hbd61a6d_103
      sha256:
        ld_impl_linux-64-2.46.1-default_hbd61a6d_103.conda: 901649b1edbe841fd4ee7e2d491a05184ed540eb01cdae506872f344babc1d28
    libaio:
      version: 0.3.113-h166bdaf_0
      sha256:
        libaio-0.3.113-h166bdaf_0.tar.bz2: 0d667dff725e8187bef78a8cffc7e0427c2a8125a90bafe196fa444e5c68bde9
    libexpat:
      version: 2.8.5-hd2095e1_0
      sha256:
        libexpat-2.8.5-hd2095e1_0.conda: 6de73033a7c5f712c9c5a54124e4581e025691029835e5bceaf10a333a7e7bc0
    libffi:
      version: 3.7.0-h81df57d_1
      sha256:
        libffi-3.7.0-h81df57d_1.conda: c8c7583ef063bc3c430f1d48298e5ad24f796a35c22ed5b14183325825a61106
    libgcc:
      version: 16.2.0-ha9f2e26_7
      sha256:
        libgcc-16.2.0-ha9f2e26_7.conda: e031634c3a928f9594eba868bc46ef5230d6571a364a0c63215b06c4563bfcea
    libgcc-devel_linux-64:
      version: 12.4.0-h1762d19_102
      sha256:
        libgcc-devel_linux-64-12.4.0-h1762d19_102.conda: 4f8486faaa5696a4115a621100acda0f64b49631f2c4bc6046e0f72496348d76
    libgcc-ng:
      version: 16.2.0-h69a702a_7
      sha256:
        libgcc-ng-16.2.0-h69a702a_7.conda: 03b54d7008de080a17cc2174b0e4acd6d06e1c981b2eb19846f46d8f59966034
    libgomp:
      version: 16.2.0-he0feb66_7
      sha256:
        libgomp-16.2.0-he0feb66_7.conda: 92a0bb350c7be6a4eedcb4e111c60aefd176018e6b1c009a6e025dbe9bbcd758
    liblzma:
      version: 5.8.3-hb03c661_1
      sha256:
        liblzma-5.8.3-hb03c661_1.conda: 9787df8c22a59c9a70d3e5a10db9ad663485e75e9ccc3f09bd092cb7b95e0dab
    libnsl:
      version: 2.0.1-hb9d3cd8_1
      sha256:
        libnsl-2.0.1-hb9d3cd8_1.conda: 927fe72b054277cde6cb82597d0fcf6baf127dcbce2e0a9d8925a68f1265eef5
    libpython:
      version: 3.11.17-ha57cdbe_2_cpython
      sha256:
        libpython-3.11.17-ha57cdbe_2_cpython.conda: 0ea77899926834769e1878e319615d1af1735127941456a646aa255f0b09043b
    libsanitizer:
      version: 12.4.0-ha732cd4_2
      sha256:
        libsanitizer-12.4.0-ha732cd4_2.conda: d9a23eee55fc2a901e67565c328c37e7c2336ca805d985ad4a67b7837fb4e40a
    libsqlite:
      version: 3.54.1-h0737f62_100
      sha256:
        libsqlite-3.54.1-h0737f62_100.conda: 107ba2f9134b45a6fdaf8d2485f432e3a643fdfaf711a325d0c9139b580b3523
    libstdcxx:
      version: 16.2.0-h934c35e_7
      sha256:
        libstdcxx-16.2.0-h934c35e_7.conda: fa7018298629fc429971fffd6ecba3d27a7b02e4e890d6a93ea01ffebe8cb745
    libuuid:
      version: 2.42.4-hcfc3c73_0
      sha256:
        libuuid-2.42.4-hcfc3c73_0.conda: f34b8d1de9a2bf62476d8608057d9b8a918d97444236dc53a47128f2fae79041
    libxcrypt:
      version: 4.4.38-h280c20c_0
      sha256:
        libxcrypt-4.4.38-h280c20c_0.conda: f7e9292dd219a6435bbb1223da9586c3e70d66d169c5a92f08db3f2127df04e9
    libzlib:
      version: 1.3.2-h25fd6f3_3
      sha256:
        libzlib-1.3.2-h25fd6f3_3.conda: eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736
    ncurses:
      version: 6.6-hdb14827_1
      sha256:
        ncurses-6.6-hdb14827_1.conda: 5d46557214ed184381dafe835b7c94a474a1c3b307a08a250b1ea4779b44ffb3
    openssl:
      version: 3.6.5-h781a0a9_0
      sha256:
        openssl-3.6.5-h781a0a9_0.conda: 9c1533f1cf784f0e250919c0c9762d0b0e6bc727a79290ffb7cea1ceca1d038c
    packaging:
      version: 26.3-pyhc364b38_0
      sha256:
        packaging-26.3-pyhc364b38_0.conda: c432626b16768b8dab228bfb706f7060c2d462a21c516d240f68f2f902b5a044
    pip:
      version: 26.2.1-pyh8b19718_0
      sha256:
        pip-26.2.1-pyh8b19718_0.conda: c205bae42eb11b364fe3663a817cbcbc20a8ef544c6b2ff6f391013487117259
    python:
      version: 3.11.17-h5f976f7_2_cpython
      sha256:
        python-3.11.17-h5f976f7_2_cpython.conda: 4429baf50718406938c256b8b65bc4fbbaeb9b1513ba161f618908f302cc03e3
    readline:
      version: 8.3-hd6e31c0_1
      sha256:
        readline-8.3-hd6e31c0_1.conda: 01b3fe073a66e321970d09e04b388708f8cbdca5cdfbfcb7c9eeb470ad10383d
    setuptools:
      version: 84.0.0-pyh332efcf_0
      sha256:
        setuptools-84.0.0-pyh332efcf_0.conda: 9e200ee5f9ff19a4d94e4b51c4856d53dec849f91032f345cf0c6bc3d51a7183
    sysroot_linux-64:
      version: 2.28-h4ee821c_9
      sha256:
        sysroot_linux-64-2.28-h4ee821c_9.conda: c47299fe37aebb0fcf674b3be588e67e4afb86225be4b0d452c7eb75c086b851
    tk:
      version: 8.6.13-noxft_h1df4ec4_4
      sha256:
        tk-8.6.13-noxft_h1df4ec4_4.conda: a1a241d172c1ccab067ba245206dd048bc3c2d1b84504b53c9468e99adfc16a1
    tzdata:
      version: 2026c-h151e31d_0
      sha256:
        tzdata-2026c-h151e31d_0.conda: b928c30ddcb0e3f544c6eade8352737e6e610e263276b90232db6a578ef899d8
    wheel:
      version: 0.48.0-pyhd8ed1ab_0
      sha256:
        wheel-0.48.0-pyhd8ed1ab_0.conda: ba64b29b6d418024cb565081a1799262cb2780d2534ff4c14f76aa858c4286cd
    zstd:
      version: 1.5.7-hb78ec9c_7
      sha256:
        zstd-1.5.7-hb78ec9c_7.conda: 47d682b9f6d6ec9eb1a6e6c3e75ea6273e899e78fb7fc59f81d39745009fbc60
conda.toolkit:
  pins:
    cuda-cccl_linux-64:
      version: 12.8.90-ha770c72_1
      sha256:
        cuda-cccl_linux-64-12.8.90-ha770c72_1.conda: 43b572b5d0c912b5be6c581846443ce24dfb7b6f6013365808cd88d11b8d4391
    cuda-crt-dev_linux-64:
      version: 12.8.93-ha770c72_3
      sha256:
        cuda-crt-dev_linux-64-12.8.93-ha770c72_3.conda: cc09a43373a0e0677051fc6821d797b89ed9d96119d95e342e94f704fc9a5338
    cuda-crt-tools:
      version: 12.8.93-ha770c72_3
      sha256:
        cuda-crt-tools-12.8.93-ha770c72_3.conda: 8d17500d74992372e3d4929c056ca16a89026ec6b9c9147fcc3c67c54d3a8cac
    cuda-cudart:
      version: 12.8.90-h5888daf_1
      sha256:
        cuda-cudart-12.8.90-h5888daf_1.conda: 294b789d6bce9944fc5987c86dc1cdcdbc4eb965f559b81749dbf03b43e6c135
    cuda-cudart-dev:
      version: 12.8.90-h5888daf_1
      sha256:
        cuda-cudart-dev-12.8.90-h5888daf_1.conda: a25c9ff8aac4aebac31885ff9e00fd196a0695f13f435de1d8dbc2ec8d438043
    cuda-cudart-dev_linux-64:
      version: 12.8.90-h3f2d84a_1
      sha256:
        cuda-cudart-dev_linux-64-12.8.90-h3f2d84a_1.conda: 04284c4e1f1bbc0625c24a806a4c2680de7b8b079d81cd7fe4f7bc1e1e1ddf66
    cuda-cudart-static:
      version: 12.8.90-h5888daf_1
      sha256:
        cuda-cudart-static-12.8.90-h5888daf_1.conda: ed45add3d27d5dd2c5706a7d78eff00ee862327f6c026373861d8089286d3375
    cuda-cudart-static_linux-64:
      version: 12.8.90-h3f2d84a_1
      sha256:
        cuda-cudart-static_linux-64-12.8.90-h3f2d84a_1.conda: 517dfb4b562c9dbdd3f05c35af7f0d0eaa40d204d4a1a373c674e93ed130227d
    cuda-cudart_linux-64:
      version: 12.8.90-h3f2d84a_1
      sha256:
        cuda-cudart_linux-64-12.8.90-h3f2d84a_1.conda: b8b307d03eb16aa111d244004ac48d1e0d0592ade846566bb392f75c54b6828f
    cuda-nvcc-dev_linux-64:
      version: 12.8.93-he91c749_3
      sha256:
        cuda-nvcc-dev_linux-64-12.8.93-he91c749_3.conda: 47bf6a1b54a06f1888ad81a0f0527ca778fa5c945e50ec687d7a452d5f56e2a3
    cuda-nvcc-impl:
      version: 12.8.93-h85509e4_3
      sha256:
        cuda-nvcc-impl-12.8.93-h85509e4_3.conda: 7013b68277642b5a38f4a46c5c47d160d91461e13cc766219010d3be5b4f516e
    cuda-nvcc-tools:
      version: 12.8.93-he02047a_3
      sha256:
        cuda-nvcc-tools-12.8.93-he02047a_3.conda: 0de99bd6972c805b5aeebcc7d1a9ffa1855accbe823daf3f6e12b27b14e6efca
    cuda-nvvm-dev_linux-64:
      version: 12.8.93-ha770c72_3
      sha256:
        cuda-nvvm-dev_linux-64-12.8.93-ha770c72_3.conda: 24c6d5931c98f1b2b780a982bc366553bc2077b95f8e96ad5b7cc89dfe905e8f
    cuda-nvvm-impl:
      version: 12.8.93-he02047a_3
      sha256:
        cuda-nvvm-impl-12.8.93-he02047a_3.conda: 84f57701cb23d07b4da310cf37d389ce255748e3d3246ef0eac3014e05195a3e
    cuda-nvvm-tools:
      version: 12.8.93-he02047a_3
      sha256:
        cuda-nvvm-tools-12.8.93-he02047a_3.conda: 11ea6ad293b37d6cf0847ee337cc27c2939befb9b0275b54353083a2a3d44a56
    cuda-profiler-api:
      version: 12.8.90-h7938cbb_1
      sha256:
        cuda-profiler-api-12.8.90-h7938cbb_1.conda: b0c53d54a1c072b7fde87fdf6913477122b87d25a5b45da5d707c1dcbf742d64
    cuda-version:
      version: 12.8-h5d125a7_3
      sha256:
        cuda-version-12.8-h5d125a7_3.conda: 6f93ceb66267e69728d83cf98673221f6b1f95a3514b3a97777cfd0ef8e24f3f
    gxx_impl_linux-64:
      version: 12.4.0-h3ff227c_2
      sha256:
        gxx_impl_linux-64-12.4.0-h3ff227c_2.conda: 548987d77c5d6d648c1166e9a1eb810032f25fb1d61692a0a5a072db126e5f3f
    libstdcxx-devel_linux-64:
      version: 12.4.0-h1762d19_102
      sha256:
        libstdcxx-devel_linux-64-12.4.0-h1762d19_102.conda: 5e86d884d6877ce428d90a484cdc66d5968bf81dc189393239c43fe9b831da7d
python.installer:
  pins:
    uv:
      version: 0.13.15
      sha256:
        uv-0.13.15-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl: 58264a947daa2a6da71cd7d63542c0cb3369e70aec905fa13d936d7c67c93b28
python.stack:
  pins:
    annotated-types:
      version: 0.8.0
      sha256:
        annotated_types-0.8.0-py3-none-any.whl: f072f4d804ea359e4eaf198b1af7a8b0943881a87f31bb764f8bf219bb9419e0
    cuda-bindings:
      version: 12.9.4
      sha256:
        cuda_bindings-12.9.4-cp311-cp311-manylinux_2_24_x86_64.manylinux_2_28_x86_64.whl: c912a3d9e6b6651853eed8eed96d6800d69c08e94052c292fec3f282c5a817c9
    cuda-pathfinder:
      version: 1.10.2
      sha256:
        cuda_pathfinder-1.10.2-py3-none-any.whl: 8852df4715c81592b3eda8aa51dc5c1303116507eda5f4e0250305628ae8c8af
    einops:
      version: 0.8.2
      sha256:
        einops-0.8.2-py3-none-any.whl: 54058201ac7087911181bfec4af6091bb59380360f069276601256a76af08193
    filelock:
      version: 4.7.0
      sha256:
        filelock-4.7.0-py3-none-any.whl: 4683ff145006a0a568ae9ebcacedab5b7c36974ff1852beb8d24eb543b68769b
    fsspec:
      version: 2026.9.0
      sha256:
        fsspec-2026.9.0-py3-none-any.whl: 8dd6e646e99ea382bd85f97a45e6b526a442d79423a7dc673f1e2756d05fcb5f
    hjson:
      version: 3.1.0
      sha256:
        hjson-3.1.0-py3-none-any.whl: 65713cdcf13214fb554eb8b4ef803419733f4f5e551047c9b711098ab7186b89
    jinja2:
      version: 3.1.6
      sha256:
        jinja2-3.1.6-py3-none-any.whl: 85ece4451f492d0c13c5dd7c13a64681a86afae63a5f347908daf103ce6d2f67
    markupsafe:
      version: 3.0.4
      sha256:
        markupsafe-3.0.4-cp311-cp311-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl: 6da83a088f8ef93b2d483a8232a4dbf4d69d3d8496b568a03c56becac43e1808
    mpmath:
      version: 1.3.0
      sha256:
        mpmath-1.3.0-py3-none-any.whl: a0b2b9fe80bbcd81a6647ff13108738cfb482d481d826cc0e02f5b35e5c88d2c
    msgpack:
      version: 1.2.4
      sha256:
        msgpack-1.2.4-cp311-cp311-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl: a45ceb5f199d5e388f28b550ba881096a3740d4bda10e661d77f59d9a2e8187a
    networkx:
      version: 3.6.1
      sha256:
        networkx-3.6.1-py3-none-any.whl: d47fbf302e7d9cbbb9e2555a0d267983d2aa476bac30e90dfbe5669bd57f3762
    ninja:
      version: 1.13.2
      sha256:
        ninja-1.13.2-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl: 65a24341b5ac09fcadcc37082660be40a94174e51a937fabf6e2cae26225fa2c
    numpy:
      version: 2.4.6
      sha256:
        numpy-2.4.6-cp311-cp311-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl: 89cd468399cfd2504718f0ba50e410dca55a170b61a02ad92bb18c8a65186e93
    nvidia-cublas-cu12:
      version: 12.8.4.1
      sha256:
        nvidia_cublas_cu12-12.8.4.1-py3-none-manylinux_2_27_x86_64.whl: 8ac4e771d5a348c551b2a426eda6193c19aa630236b418086020df5ba9667142
    nvidia-cuda-cupti-cu12:
      version: 12.8.90
      sha256:
        nvidia_cuda_cupti_cu12-12.8.90-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl: ea0cb07ebda26bb9b29ba82cda34849e73c166c18162d3913575b0c9db9a6182
    nvidia-cuda-nvrtc-cu12:
      version: 12.8.93
      sha256:
        nvidia_cuda_nvrtc_cu12-12.8.93-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl: a7756528852ef889772a84c6cd89d41dfa74667e24cca16bb31f8f061e3e9994
    nvidia-cuda-runtime-cu12:
      version: 12.8.90
      sha256:
        nvidia_cuda_runtime_cu12-12.8.90-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl: adade8dcbd0edf427b7204d480d6066d33902cab2a4707dcfc48a2d0fd44ab90
    nvidia-cudnn-cu12:
      version: 9.10.2.21
      sha256:
        nvidia_cudnn_cu12-9.10.2.21-py3-none-manylinux_2_27_x86_64.whl: 949452be657fa16687d0930933f032835951ef0892b37d2d53824d1a84dc97a8
    nvidia-cufft-cu12:
      version: 11.3.3.83
      sha256:
        nvidia_cufft_cu12-11.3.3.83-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl: 4d2dd21ec0b88cf61b62e6b43564355e5222e4a3fb394cac0db101f2dd0d4f74
    nvidia-cufile-cu12:
      version: 1.13.1.3
      sha256:
        nvidia_cufile_cu12-1.13.1.3-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl: 1d069003be650e131b21c932ec3d8969c1715379251f8d23a1860554b1cb24fc
    nvidia-curand-cu12:
      version: 10.3.9.90
      sha256:
        nvidia_curand_cu12-10.3.9.90-py3-none-manylinux_2_27_x86_64.whl: b32331d4f4df5d6eefa0554c565b626c7216f87a06a4f56fab27c3b68a830ec9
    nvidia-cusolver-cu12:
      version: 11.7.3.90
      sha256:
        nvidia_cusolver_cu12-11.7.3.90-py3-none-manylinux_2_27_x86_64.whl: 4376c11ad263152bd50ea295c05370360776f8c3427b30991df774f9fb26c450
    nvidia-cusparse-cu12:
      version: 12.5.8.93
      sha256:
        nvidia_cusparse_cu12-12.5.8.93-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl: 1ec05d76bbbd8b61b06a80e1eaf8cf4959c3d4ce8e711b65ebd0443bb0ebb13b
    nvidia-cusparselt-cu12:
      version: 0.7.1
      sha256:
        nvidia_cusparselt_cu12-0.7.1-py3-none-manylinux2014_x86_64.whl: f1bb701d6b930d5a7cea44c19ceb973311500847f81b634d802b7b539dc55623
    nvidia-ml-py:
      version: 13.620.70
      sha256:
        nvidia_ml_py-13.620.70-py3-none-any.whl: fc0f62c93a180e6b19ab3f95942aca08d6139ed4208968c95863af499605d201
    nvidia-nccl-cu12:
      version: 2.27.5
      sha256:
        nvidia_nccl_cu12-2.27.5-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl: ad730cf15cb5d25fe849c6e6ca9eb5b76db16a80f13f425ac68d8e2e55624457
    nvidia-nvjitlink-cu12:
      version: 12.8.93
      sha256:
        nvidia_nvjitlink_cu12-12.8.93-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl: 81ff63371a7ebd6e6451970684f916be2eab07321b73c9d244dc2b4da7f73b88
    nvidia-nvshmem-cu12:
      version: 3.4.5
      sha256:
        nvidia_nvshmem_cu12-3.4.5-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl: 042f2500f24c021db8a06c5eec2539027d57460e1c1a762055a6554f72c369bd
    nvidia-nvtx-cu12:
      version: 12.8.90
      sha256:
        nvidia_nvtx_cu12-12.8.90-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl: 5b17e2001cc0d751a5bc2c6ec6d26ad95913324a4adb86788c944f8ce9ba441f
    packaging:
      version: "26.4"
      sha256:
        packaging-26.4-py3-none-any.whl: 81383611a09c1bc0b08b76e0fd5829d7c6824c65b27a6aee339da133f4233ea2
    psutil:
      version: 7.2.2
      sha256:
        psutil-7.2.2-cp36-abi3-manylinux2010_x86_64.manylinux_2_12_x86_64.manylinux_2_28_x86_64.whl: 076a2d2f923fd4821644f5ba89f059523da90dc9014e85f8e45a5774ca5bc6f9
    py-cpuinfo:
      version: 9.0.0
      sha256:
        py_cpuinfo-9.0.0-py3-none-any.whl: 859625bc251f64e21f077d099d4162689c762b5d6a4c3c97553d56241c9674d5
    pydantic:
      version: 2.14.4
      sha256:
        pydantic-2.14.4-py3-none-any.whl: 653a2ad9f6d8858529c77c72717d0ea991d6c6837fe683246b2f4b2bbfc3fadc
    pydantic-core:
      version: 2.50.5
      sha256:
        pydantic_core-2.50.5-cp311-cp311-manylinux2014_x86_64.manylinux_2_17_x86_64.whl: 488319076ec92908b91fc6265ce761f1d78748f69f85518564fd16bf333e1b70
    setuptools:
      version: 84.2.1
      sha256:
        setuptools-84.2.1-py3-none-any.whl: ca140b45d5325a9478f880e351484f62fef15f336462e449ca0c03c873d589c2
    sympy:
      version: 1.14.0
      sha256:
        sympy-1.14.0-py3-none-any.whl: e091cc3e99d2141a0ba2847328f5479b05d94a6635cb96148ccb3f34671bd8f5
    torch:
      version: 2.10.0
      sha256:
        torch-2.10.0-3-cp311-cp311-manylinux_2_28_x86_64.whl: ac5bdcbb074384c66fa160c15b1ead77839e3fe7ed117d667249afce0acabfac
        torch-2.10.0-cp311-cp311-manylinux_2_28_x86_64.whl: a2f9edd8dbc99f62bc4dfb78af7bf89499bca3d753423ac1b4e06592e467b763
    tqdm:
      version: 4.70.2
      sha256:
        tqdm-4.70.2-py3-none-any.whl: 5420da0446299e28e4ffacbf567e78f76c304202c830ce2d8333284137ec592e
    triton:
      version: 3.6.0
      sha256:
        triton-3.6.0-cp311-cp311-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl: e8e323d608e3a9bfcc2d9efcc90ceefb764a82b99dea12a86d643c72539ad5d3
    typing-extensions:
      version: 4.16.0
      sha256:
        typing_extensions-4.16.0-py3-none-any.whl: 481caa481374e813c1b176ada14e97f1f67a4539ce9cfeb3f350d78d6370c2e8
    typing-inspection:
      version: 0.4.5
      sha256:
        typing_inspection-0.4.5-py3-none-any.whl: bc210535442b39e1bf2805e0c7a17dfd6a4ace760c84c7f7d16245d23a6b1c39
python.build:
  pins:
    wheel:
      version: 0.48.0
      sha256:
        wheel-0.48.0-py3-none-any.whl: 3217dcc807155e45db462d7ef2431f5ddda0d7273b700d05a67b271ceb1287ab
python.deepspeed:
  pins:
    deepspeed:
      version: 0.20.3
      sha256:
        deepspeed-0.20.3.tar.gz: b6a69c34d728f1dca755a55607147f3a27704bc1016d6fdb377c6ee4dcfb6130
end: true
END_OF_FILE
}

main() {
    set -euo pipefail
    steps=$(mktemp -d)
    trap 'rm -rf "$steps"' EXIT
    unpack_steps "$steps"
    describe_lock
    # shellcheck source=/dev/null
    source "$steps/runner.sh"
    bootstrap "$@"
}

# On the last line, so that a download that was cut short does nothing.
main "$@"
