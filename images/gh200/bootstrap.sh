#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# DeepSpeed 0.20.3, torch 2.16.0+cu132, Python 3.11, debian-12, for GPUs 9.0 and driver 595 or later
#
#   bash bootstrap.sh [--prefix DIR] [--bashrc] [--jupyter] [--strict] [--require-gpu]
#
# Checks this machine, installs all that into DIR, and tests it. Run it again after any interruption:
# it does only what is left to do. --help says more.

[ -n "${BASH_VERSION:-}" ] || exec bash "$0" "$@"

# What the machine is held to.
# shellcheck disable=SC2034
describe_lock() {
    name=gh200
    arch=aarch64 glibc=2.36 cpu_flags=()
    distro=debian-12 # empty where any Linux will do
    gpu_archs=(9.0) driver=595 driver_floor=580
    system_toolkit='' modules=()
    compiles=yes has_deepspeed=yes has_ipykernel=''
    system_packages=(apt system.txt python3.11-venv python3.11-dev gcc-12 libc6-dev g++-12)
}

# each_step COMMAND: runs COMMAND KEY MEGABYTES TITLE SCRIPT ARGUMENT... for each.
# KEY is a hash of all that the step and those before it are made of.
each_step() {
    "$1" 99ea754613a5f9e7 200 'The virtual environment' \
        python.sh /usr/bin/python3.11 /usr/bin/gcc-12 installer.txt 2.16.0 cu132
    "$1" 17e4bcca84b059d0 5500 'torch 2.16.0 and its libraries' \
        packages.sh stack.txt
    "$1" e38a7dc793e2246c 600 'CUDA toolkit 13.2' \
        toolkit.sh /usr/bin/g++-12 13.2 wheels toolkit.txt
    "$1" c3aa430ea3a9b468 500 'Compiling the ops, with DS_BUILD_OPS=1' \
        ops.sh deepspeed.txt build.txt --gpu-archs 9.0 --march armv8-a --simd __SCALAR__ --ops cpu_adam fused_adam
    "$1" 43f350c21fc87602 200 'DeepSpeed 0.20.3' \
        deepspeed.sh
    "$1" 2d6a37f232ae7a57 200 'The activation file and the op test' \
        activate.sh 9.0
    "$1" 0238b3ad35cbe116 0 'The recipe'\''s Python packages' \
        packages.sh stack.txt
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

usage() {
    cat <<USAGE
usage: bash bootstrap.sh [OPTION...]
  --prefix DIR    where to install (default: $(default_prefix))
  --bashrc        activate the environment from ~/.bashrc
  --jupyter       register it as a Jupyter kernel
  --strict        insist on the lock's versions of the distro's packages, even by downgrading
  --require-gpu   fail where there is no GPU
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

read_options() {
    prefix=$(default_prefix) bashrc='' jupyter='' require_gpu='' skip_checks=''
    export DSRECIPE_STRICT=
    while (($#)); do
        case $1 in
        --prefix=*) prefix=${1#*=} ;;
        --prefix) prefix=${2:-} && shift ;;
        --bashrc) bashrc=1 ;;
        --jupyter) jupyter=1 ;;
        --strict) DSRECIPE_STRICT=1 ;;
        --require-gpu) require_gpu=1 ;;
        --skip-checks) skip_checks=1 ;;
        -h | --help) usage && exit ;;
        *) die "unknown option '$1'"$'\n'"$(usage)" 2 ;;
        esac
        shift || true
    done
    [[ $prefix && $prefix != -* ]] || die "--prefix needs a folder" 2
    prefix=$(realpath --canonicalize-missing -- "${prefix/#\~\//${HOME:-}/}")
    [[ -d $prefix || ! -e $prefix ]] || die "$prefix is not a folder" 2
    [[ ${prefix//[[:alnum:]]/} =~ ^[-/._+@]*$ ]] ||
        die "nvcc and the linker can't work under '$prefix'; give a --prefix of letters, digits and -/._+@" 2
    # The steps replace folders in there.
    mark=$prefix/.dsrecipe-bootstrap
    [[ -e $mark || ! $(ls -A "$prefix" 2>/dev/null) ]] ||
        die "$prefix holds files that are not this script's; give a --prefix that is new, such as $prefix/$name" 2
    log=$prefix/bootstrap.log
    export DSRECIPE_PREFIX=$prefix DSRECIPE_LIVE=1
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

# `progress` has the key of each step that is done, in order. One that starts again undoes all after it.
run_step() {
    local start=$SECONDS resumed=
    number=$((number + 1))
    if grep -qxF "$1" "$prefix/progress"; then
        echo "==> [$number/$total] $3: done already"
        return
    fi
    echo "==> [$number/$total] $3"
    sed -i "$number,\$d" "$prefix/progress"
    [[ ! -e $prefix/unfinished ]] || resumed=1
    touch "$prefix/unfinished"
    # A cluster's /tmp is often small, or may not run programs.
    DSRECIPE_RESUMED=$resumed TMPDIR=$prefix/tmp bash "$prefix/steps/$4" "${@:5}"
    echo "$1" >>"$prefix/progress"
    rm "$prefix/unfinished"
    echo "    $((SECONDS - start)) s"
}

test_environment() {
    if [[ $has_deepspeed ]]; then
        echo "==> ds_report"
        # With no GPU, DeepSpeed would report on its CPU accelerator and miss the prebuilt ops.
        DS_ACCELERATOR=cuda bash -c 'source "$1" && ds_report' - "$prefix/activate" || echo "ds_report failed"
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
    # Each time, as the prefix may be on a volume that has outlived its container.
    if ((${#system_packages[@]})); then
        echo "==> The distro's packages"
        bash "$prefix/steps/system.sh" "${system_packages[@]}"
    fi
    each_step count_step
    each_step run_step
    rm -rf "$prefix/cache" "$prefix/tmp"
    [[ ! $bashrc ]] || hook_bashrc
    [[ ! $jupyter ]] || register_kernel
    test_environment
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
    ((status == 0)) || die "that did not finish. The log is $log; run this script again to go on from there." "$status"
}

bootstrap() {
    read_options "$@"
    refuse_second_copy
    preflight
    claim_prefix
    run_in_worker
}
END_OF_FILE
    cat >"$1"/preflight.sh <<'END_OF_FILE'
# shellcheck shell=bash disable=SC2154
# Holds this machine against the lock. It downloads nothing and changes nothing.

# The largest compiler job peaks near 2 GiB.
MEMORY_TO_COMPILE=$((3 * 1024))
notes='' problems=''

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

check_platform() {
    local found found_glibc flag
    # shellcheck source=/dev/null
    found=$(source "${DSRECIPE_OS_RELEASE:-/etc/os-release}" && echo "$ID-${VERSION_ID:-}") || found=unknown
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
    if is_older "$1" "$driver_floor"; then
        problem "the lock needs driver $driver_floor or later, and this machine has $1. This script never installs one:" \
            "take another machine, or set \`driver: $1\` in the recipe."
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
    if [[ $listing == *"version mismatch"* ]]; then
        problem "the driver's library and its kernel module differ$why. A restart of the machine mends that."
    elif [[ $require_gpu ]]; then
        problem "a GPU is required, and none is in sight$why."
    else
        note "no GPU is in sight$why. Going on, for GPUs ${gpu_archs[*]} and driver $driver or later"
    fi
}

add_if_undone() {
    grep -qsxF "$1" "$prefix/progress" && return
    needed=$((needed + $2))
    [[ $4 != ops.sh ]] || must_compile=$compiles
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
check_root() {
    local missing
    ((EUID != 0 && ${#system_packages[@]})) || return 0
    missing=$(bash "$steps/system.sh" --list "${system_packages[@]}")
    [[ ! $missing ]] || { command -v sudo >/dev/null && { sudo --non-interactive true 2>/dev/null || sudo --validate; }; } ||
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
unset PYTHONPATH PYTHONHOME

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# On a live host, downloads outlast a kill.
cache=${live:+$prefix/cache}
cache=${cache:-$scratch/cache}

die() {
    echo "error: $*" >&2
    exit 1
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
    "$@" >"$scratch/quiet.log" 2>&1 || { cat "$scratch/quiet.log" && false; }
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
    export UV_NO_CACHE=1
    # Mirrors, proxies and a private CA come as build secrets, which reach no layer.
    if [[ -s /run/secrets/network ]]; then
        # shellcheck source=/dev/null
        source /run/secrets/network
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

# download URL SHA256 FILE: with whatever this machine has.
download() {
    ! has_hash "$3" "$2" || return 0
    mkdir -p "${3%/*}"
    rm -f "$3"
    if command -v curl >/dev/null; then
        curl --fail --silent --show-error --location --retry 3 --output "$3" "$1"
    elif command -v wget >/dev/null; then
        wget --quiet ${SSL_CERT_FILE:+"--ca-certificate=$SSL_CERT_FILE"} --output-document "$3" "$1"
    elif [[ -x /usr/lib/apt/apt-helper ]]; then
        quietly /usr/lib/apt/apt-helper -o APT::Sandbox::User=root \
            ${SSL_CERT_FILE:+-o "Acquire::https::CaInfo=$SSL_CERT_FILE"} download-file "$1" "$3"
    else
        python3 -c 'import sys, urllib.request; urllib.request.urlretrieve(*sys.argv[1:])' "$1" "$3"
    fi || die "can't download ${1##*/}"
    has_hash "$3" "$2" || die "${1##*/} does not match its SHA-256 in the lock"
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
    url=${url:-$(python -m pip config get global.index-url 2>/dev/null || true)}
    if [[ $url ]]; then
        export UV_DEFAULT_INDEX=$url PIP_INDEX_URL=$url
    fi
    if [[ ${PIP_EXTRA_INDEX_URL:-} ]]; then
        export UV_INDEX=${UV_INDEX:-$PIP_EXTRA_INDEX_URL}
    fi
}

# uv_install UV_OPTION...: after a kill, a package that looks installed may be there only in part.
uv_install() {
    local record again=()
    if [[ ${DSRECIPE_RESUMED:-} ]]; then
        again=(--reinstall)
        for record in "$VIRTUAL_ENV"/lib/python*/site-packages/*.dist-info; do
            [[ -s $record/RECORD && -s $record/METADATA && -s $record/INSTALLER ]] || rm -rf "$record"
        done
    fi
    uv pip install --python "$VIRTUAL_ENV/bin/python" --no-deps "${again[@]}" "$@"
}

# install_pins FILE [UV_OPTION...]: those files, by hash, and nothing that they might ask for.
install_pins() {
    grep -qv '^#' "$1" || return 0
    share_python_index
    uv_install --require-hashes --requirements "$@"
}
END_OF_FILE
    cat >"$1"/system.sh <<'END_OF_FILE'
#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# system.sh [--list] PACKAGER PINS PACKAGE...
# An image gets exactly the packages in PINS. A live host gets those PACKAGEs that it lacks, at whatever
# version its archive has, and keeps everything that it had; with DSRECIPE_STRICT it gets the pins too.
# --list only names what would be installed.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

list_only=
[[ $1 != --list ]] || { list_only=1 && shift; }
packager=$1 pins=$steps/$2 exact=${DSRECIPE_STRICT:-}
[[ $live ]] || exact=1
shift 2
# shellcheck source=apt.sh
source "$steps/$packager.sh"

as_root() {
    if ((EUID == 0)); then
        env "$@"
    else
        sudo --non-interactive env ${http_proxy:+"http_proxy=$http_proxy"} ${https_proxy:+"https_proxy=$https_proxy"} \
            ${no_proxy:+"no_proxy=$no_proxy"} "$@"
    fi
}

# A live host has a base of its own, so of the lock's only what it has already is held to the pins.
unmet_pins() {
    local -A versions=()
    local pin kind
    while read -r pin; do
        versions[${pin%%=*}]+=" $pin "
    done < <(installed)
    while read -r _ pin kind; do
        local have=${versions[${pin%%=*}]:-}
        [[ $have == *" $pin "* || ($live && $kind == base && ! $have) ]] || echo "$pin"
    done < <(grep -v '^#' "$pins")
}

check_download() {
    local package locked
    package=$(identify "$1")
    ! grep -qf <(sed '/^#/d; s/^/^/' "$steps/drivers.txt") <<<"$package" ||
        die "$packager wants to install $package, a part of NVIDIA's driver. The driver is the host's"
    locked=$(awk -v package="$package" '$2 == package { print $1 }' "$pins")
    if [[ $locked ]] && has_hash "$1" "$locked"; then
        return
    fi
    # A live host may be a relative of the lock's distro, with builds of its own.
    if [[ ! $exact ]]; then
        echo "note: $package is this host's, not the lock's; $packager has checked its signature"
    elif [[ $locked ]]; then
        die "$package does not match its SHA-256 in the lock"
    elif [[ $'\n'$(installed) == *$'\n'"${package%%=*}="* ]]; then
        echo "note: $package is not in the lock, but was here and must move with it; $packager has checked its signature"
    else
        die "$packager wants $package, which is not in the lock"
    fi
}

if [[ $exact ]]; then
    mapfile -t wanted < <(unmet_pins)
else
    mapfile -t wanted < <(missing "$@")
fi
# The mark stays if we are killed, when the packages may all be there and not yet be set up.
mark=$prefix/installing
if [[ $list_only ]]; then
    [[ ${#wanted[@]} == 0 && ! -e $mark ]] || echo "${wanted[*]:-$*}"
    exit
fi
if [[ ${#wanted[@]} == 0 && ! -e $mark ]]; then
    echo "all are installed already"
    exit
fi

# The packager works from a state of its own, so no list, cache or setting stays behind.
trap 'as_root rm -rf "$scratch"' EXIT
touch "$mark"
prepare
if ((${#wanted[@]})); then
    fetch "${wanted[@]}" ||
        die "the archive did not give these packages.${exact:+ If it has dropped a locked version, run \`dsrecipe lock\` again}"
    mapfile -t files < <(fetched)
    for file in "${files[@]}"; do
        check_download "$file"
    done
    echo "installing ${#files[@]} packages"
    quietly install_fetched "${wanted[@]}" || die "$packager could not install the packages"
fi
rm "$mark"
END_OF_FILE
    cat >"$1"/system.txt <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
c24fe4eb8e60d8632d72ed104cce7c92cff200847c897dc8ba764b6c47b519e0  adduser=3.134 base
4fa6cc317a264db2d5cb90167720120a91910740cb3f14a838ebfb348abc1075  apt=2.6.2 base
b1272fbdc197f7d5bd22c05b741a03840f8bec66ca68c8d797f567ff2c99d42d  base-files=12.4+deb12u15 base
8c4ed6254eab324563644fb81317ee2ab345cb7c1d846f9583832423e40449f4  base-passwd=3.6.1 base
fdb470b5ec1773b90014138bfc1deda4505c1c23e7f5731e8b527c636ac03385  bash=5.2.15-2+b13 base
546129bb85470fa3b5398d7429cd87c5353ab47f37e9d5e28abc57e6923a24fa  binutils=2.40-2
fa154fed9b3bb5e11c4c152c3faaa5b56dce9ea39fed68156c3d656c97b4a11e  binutils-aarch64-linux-gnu=2.40-2
2e340788164c94d876ab88c41f85ec0875a9f4324f83c93a44a14879925a11a0  binutils-common=2.40-2
67d6672f128990582d09bcc7d5b98edd5417c9f985d0e1162fa7f54f5274a734  bsdutils=1:2.38.1-5+deb12u4 base
b9f76b5271a7ac373fd5e7e1b5b826a71ddd702b42a0d104955ecb1acfffc94b  ca-certificates=20250419~deb12u2
ec8f090a14c684879dce251254d8d9ed0876d4480f750d5807ef04e5435e1c4d  coreutils=9.1-1 base
f95ae5b0f967bf9de96c952e12b865b133756f3f07f904a64a1fec5fcf3d20e7  cpp-12=12.2.0-14+deb12u1
c1358e2a8054eb93efd460adf480224a16ea9e0b4d7b4c6cbcf8c8c91902a1d7  dash=0.5.12-2 base
74ab14194a3762b2fc717917dcfda42929ab98e3c59295a063344dc551cd7cc8  debconf=1.5.82 base
f699e2f88dca05212f2a452b58475f2993cb6993dfbafb1d0205a3291eb8b4b8  debian-archive-keyring=2023.3+deb12u2 base
0fc03c548293aee2359af53bd03b30ab42ca3493afcb65bed2f3caee90ffd46a  debianutils=5.7-0.5~deb12u1 base
d2a65fa215001e84c26e2fbe08b44746c6b64be51878ae1d79d5263365e244ec  diffutils=1:3.8-4 base
00b2b9d112ecbfe99d8f0c3de56dd33bc242f71c8ae51c3fd1e154ab2e2eb07a  dpkg=1.21.23 base
9842c31d32c897e3414168c4fab34cddd1633adacbc7858896e7a797d1be1b24  e2fsprogs=1.47.0-2+b2 base
cc8792e769ff4a1280ff1a43b11a1858a72d858fb6eb871ec327ec8eebe99eaa  findutils=4.9.0-4 base
cb6c11930cf7ad0e9baa5561b1f5fd033bed829e4acfc4472335bef99ca4cd71  g++-12=12.2.0-14+deb12u1
d4f6bc31cefeb188eddc7e0f738f51c12f863cd03502935c388a9f305f558996  gcc-12=12.2.0-14+deb12u1
674cf6cba6d432bd200c45fe866c1652c7a53523cc2e7a613e05bc4abf7b5440  gcc-12-base=12.2.0-14+deb12u1 base
0c47babb0cd4798328300b2d5446848209ef46383ed5eecf551984197e739abe  gpgv=2.2.40-1.1+deb12u2 base
2caf08393ef6ea18a52e7e4609a7bd13811ff53733b4e45d2c7b0957e8d592cf  grep=3.8-5 base
cf0f383667fb65f0b0fd730198efc67c8c23582542bcb3c2b61f240c62e43ba9  gzip=1.12-1 base
bca52b7f2e41ce01e28036be755442f04b6795885c361ed4f8d28648622c399e  hostname=3.23+nmu1 base
afab482524c64e4e256eb5cab43c1a96dc493ec476d94f19f1a5ec3de5fa0fef  init-system-helpers=1.65.2+deb12u1 base
2b0eef11a2e271e7355adaf1f6cbf8d2e83835ae1b6cf15165d59b8289c08342  libacl1=2.3.1-3 base
586df8843e204aaf0c809fc804262289ea81d988cd4049a8fa6b2c3d58b64e88  libapt-pkg6.0=2.6.2 base
e458ed0f5a845d0f247de5985aa2478e78619e3bf054de7a2a02ec5e200e34f4  libasan8=12.2.0-14+deb12u1
1693aa13ce2b30d061a519fc28b77b9bab8c8e45804ced5969d99821e1bc2159  libatomic1=12.2.0-14+deb12u1
481e1c3fcad6773ba1c9d7f1de59e4fc80d95326c9b20192e13b7111013c932a  libattr1=1:2.5.1-4 base
17d0341ca6ce604ce59c296780ac2c2a24141a769823c50669af942c025e6591  libaudit-common=1:3.0.9-1 base
619606427a334cba955e0afb18bf4a636df4141d32ea474a79cc512b5ca358e7  libaudit1=1:3.0.9-1 base
1987db5a2ca550be3153dce8b23d6b2e038079c4de0b26b349e5b742e293ad23  libbinutils=2.40-2
26ad8c9bd73676a6583f4a9cb5cb870e991f905d012d6776e4da6c0c3b51d585  libblkid1=2.38.1-5+deb12u4 base
d3a96ece03326498b39ff093a76800dfcbcb1d4049d6ae6e9f6fa1aa7a590ad6  libbz2-1.0=1.0.8-5+b1 base
d3791b6e1a392ec4599093eaa97a6c6adcfefb2016d63bd620327bf3aab089f4  libc-bin=2.36-9+deb12u15 base
434e3bbf70a032ace13a7c010443c627ad639d84c3ed02913171a33c56fd5348  libc-dev-bin=2.36-9+deb12u15
dff0a62dbb82a2ddb37dfd8e5726e283aa69c8fae4863effb06256a3989d154d  libc6=2.36-9+deb12u15 base
6c82171028adc66607915c8cc90f91ba482d2be48e1e96fb8b8fb9f937c3cbbf  libc6-dev=2.36-9+deb12u15
24e74ad29a37d2a3940b8977d11298a7afc77379ef414b561d79c64147d740e0  libcap-ng0=0.8.3-1+b3 base
b3a21ae1cef9c2f3fa340007100fb0aa934ab6a4d8aed131660de9713db2bb6e  libcap2=1:2.66-4+deb12u3+b1 base
ed4d33378031fb5138486e3aa648d57003456f257265a54059042fe952026fd8  libcc1-0=12.2.0-14+deb12u1
36c15f933a965b50f4c9558d792d9556934c84e532703935d8ae7e69dd3fa863  libcom-err2=1.47.0-2+b2 base
8f40a050f6d54b47b0972f77ea29932573e0e6b4521b833c9d825f46a9db8b75  libcrypt-dev=1:4.4.33-2
eea0ad76ea5eb507127fea0c291622ea4ecdbb71c4b9a8ed9c76ae33fc1a0127  libcrypt1=1:4.4.33-2 base
27a232cba9b33bd8495e7ccc8ffbe24c729574a8073df0851decba037fb12a63  libctf-nobfd0=2.40-2
539036b9ecf8af5e803962ffcf0639332dcb3a027a7ab10b174f8f92272f5b21  libctf0=2.40-2
344367608d622298a3d916f4cee3dc3173286f3b21f8f497ab21e7178ba930f9  libdb5.3=5.3.28+dfsg2-1 base
87a7e4cf5c8cf77eb2f8728b7536c9cba201f29b0f38c4f84e2a784b817bbcec  libdebconfclient0=0.270 base
25f67f09d3088ac28bbb69147a8bc13d5aa01321e7b255cc86f469200f2d5440  libexpat1=2.5.0-1+deb12u6
cf5faba4fe8e47587d0e829efd5f1a80d0c164bac04668f2a7b58604ea6dd9ac  libexpat1-dev=2.5.0-1+deb12u6
c1d2551a6238d6a1c64601a0d68183573ca2b5dbd213068d50eaa0747ac1b406  libext2fs2=1.47.0-2+b2 base
80b5c36177dc0e29d531c7eddbed3cc7355cb490e49f8cfa5959572d161f27b3  libffi8=3.4.4-1 base
c83d28b7c3397c25f15ae17783fce78716a3d7cd415940940cc2af8dc4db8d6d  libgcc-12-dev=12.2.0-14+deb12u1
576926b283613db80168ddf76380a3bd877602778cf0d226caa7bfbfa71eacf3  libgcc-s1=12.2.0-14+deb12u1 base
140af58350c9b15bfa611000d9e0205528bbed2cba39271bf12bd36de2678f2e  libgcrypt20=1.10.1-3+deb12u1 base
9906387c1dd806518c915bd8616d072c741061d7fa26b222e52763456060b31a  libgmp10=2:6.2.1+dfsg1-1.1 base
84f7f70084c9179d6670f4a6ebdf32adc36c6e4741a3a118104377e18cfa977f  libgnutls30=3.7.9-2+deb12u7 base
a48b70dd1a95585466b40bd94564bce56ebcb2566e49ccdb6441e996aaab2098  libgomp1=12.2.0-14+deb12u1
aff6ce011ae9abf7090e906f0cf6bc2b447bbc4cc7e03ff117f9d73528857352  libgpg-error0=1.46-1 base
dd0d7fe758461a2a5560b272a7b71b26b571258554adfb5e9b72c4f18ddf6b24  libgprofng0=2.40-2
a00678963f692a929312968f19b77a61a8fc0011690d7dc909a8a2c4810fc7b3  libgssapi-krb5-2=1.20.1-2+deb12u5
e653a1a7e5a44be0f7b6443dc6ac865d2504e49149660fc253655245965e157f  libhogweed6=3.8.1-2 base
48085824a1a42c0a85bbe37381b49eeee3e43305827ac193e184d0d9a5306481  libhwasan0=12.2.0-14+deb12u1
12a3efc056671bf1c1bed4c3444c2559c8d5e0c158a13316fc728f263b83ddc4  libidn2-0=2.3.3-1+b1 base
e7232e299714254a9473d7eacdf6879eedf02b950c87da145f5d605800710c6c  libisl23=0.25-1.1
bec6094592fe01ac103ef45d7f16ffa3ada2e98e26769bd1ed43283703bb08bd  libitm1=12.2.0-14+deb12u1
49fda2bcfdf6b78098a5cdc9eaee23ef1f3b331559f02f1e32bc26f1fb6b4aec  libjansson4=2.14-2
8ae2c31cde0b3e6f80c573a495b0f90bf6d9efb4455d900728278bb54d9092e5  libk5crypto3=1.20.1-2+deb12u5
aac46cb6faec4e737502b3c2290b7b02f8ba04e8accd5af7fd07934df0c867b1  libkeyutils1=1.6.3-2
c3c7227f5db903a7a8b8936d47d1d79643edcda36365c4c992e1a96bcc2d4c7e  libkrb5-3=1.20.1-2+deb12u5
3043fd4a54b945a1b503170749527f825dcfc7add2f8bf5abb4a329deeb48f4a  libkrb5support0=1.20.1-2+deb12u5
1422f9aafe1ef8adfe8568e34040409db374f06696990cd3a7a16de3f490dd58  liblsan0=12.2.0-14+deb12u1
f061216ce11aabba8f032dfd6c75c181e782fef7493033b9621a8c3b2953b87e  liblz4-1=1.9.4-1 base
36358d245f246234721e6c1c2ee5d11a46c1c877023c63f7570df02cd79964f5  liblzma5=5.4.1-1+deb12u2 base
99a8c7dd591fae9fb37d8bf8dfdffa850e207fa405b3198c5b24711a5f972381  libmd0=1.0.4-2 base
ad34874487006bc49c987b821661b2712d7d67aa33e7b2f874db0ea724e56715  libmount1=2.38.1-5+deb12u4 base
19fd1712d02a9ee3eeff5b6678a8766a12f2858c3384258c7abc15edd891739f  libmpc3=1.3.1-1
d818fbfb555561bff56694cc628dc9939f393a07026aefd237e9c818b9f2cb77  libmpfr6=4.2.0-1
cf32cb6751718872c6def448b82211eec494f688e2f1a3e6c71bfdaf6b0722c5  libncursesw6=6.4-4
c945ff210df69cf7b95e935b8fa936e81c1c1f475355e3d5db83510b174f0cd6  libnettle8=3.8.1-2 base
baf8a2ef1e9faec26dd84e62d0e8b653f54d2211a7a89c1b67965aee8a3da790  libnsl-dev=1.3.0-2
8f9ba58b219779b43c4ccc78c79b0a23f721fc96323c202abb31e02f942104b3  libnsl2=1.3.0-2
d1f1f55023e9fc085b9ebfc9c4113d2d2dab2dc6b81a337f274b75c95ad8dc0a  libp11-kit0=0.24.1-2 base
12363acbcdd24d487cd9fca7ae641920ed53562e57623dfbdade8aea2c6ed41f  libpam-modules=1.5.2-6+deb12u3 base
85ef9de09c26c9f920b1375912251810184ec5414fc4018c93eb19c31b7cdc1f  libpam-modules-bin=1.5.2-6+deb12u3 base
7781327aaebee1fc215eeb280385385122a424b964169ca48763f26390aba509  libpam-runtime=1.5.2-6+deb12u3 base
e473d380b9018bf483cc1f1414191f9b753e9c236e56fd18ddb2fe5b115f50e3  libpam0g=1.5.2-6+deb12u3 base
8498d2c0bd6747dfc2fc6eec62774a86967079555f7043d5a7b78ee4efbbc0fb  libpcre2-8-0=10.42-1+deb12u2 base
3ceea13a9d2eff6e850d47b4f03ebd0162acb2aa5646a84ccbe77783be104302  libpython3-stdlib=3.11.2-1+b1
afdd9cc70e2ffe43551b79288d351920cb495d1190b600d5ceee4c11677fde4e  libpython3.11=3.11.2-6+deb12u9
fb34da3be5eb345a6a34c5a7ef760a33ff22054d46b8906b81b2fa8e80c26a7f  libpython3.11-dev=3.11.2-6+deb12u9
dd9847d2f77c5a924b1d3dd953b81f161db9374c94d03b9216191925350928c3  libpython3.11-minimal=3.11.2-6+deb12u9
9937cbe3f647aa89a590fec647438ce02098c113d1c6f70e4cb1230c368d42a4  libpython3.11-stdlib=3.11.2-6+deb12u9
f3b162b7c1e05430607e792ebdbfc417cbd1f1d32cf83664133ae63d811a72d2  libreadline8=8.2-1.3
be675cf3b7778d88e8f6156c501d32fcbe77636b3dcf18bf2bc7e5daf3dde256  libseccomp2=2.5.4-1+deb12u1 base
29201edf23ebae40844d6c289afdb9bba52f927d55096ed1b1cd37e040135edc  libselinux1=3.4-1+b6 base
835f806c21ae25e39053bd3057051640341b0cf08e1db9746fd82e370d82fa30  libsemanage-common=3.4-1 base
6d1958b29ac622d352e00f9de55d9de8aea12bd0c27dee8b522e052ace3c67bd  libsemanage2=3.4-1+b5 base
22b0041a04af364f643ff2e7ff88eaaecdf0714dcfd253e8c99a6a952ae1fec6  libsepol2=3.4-2.1 base
e3c39956acd6b8032d8f4ed53955fb42dbc80dec79bb6f1dde43111671aa5217  libsmartcols1=2.38.1-5+deb12u4 base
a690f7f2aa6435bd1fd7cbbd2216acb9acbb8c48c9721f2c195766375439eb13  libsqlite3-0=3.40.1-2+deb12u2
e7e5f0cae495b330697b963f375e468130c2f39511d4cbcb4593e5944090f26a  libss2=1.47.0-2+b2 base
3d04ecd8d0f57fed50d205abaeedfcc84c1960073ea085719c00add44b0ccd7f  libssl3=3.0.22-1~deb12u2
b74b18927037498c10c8c5dd7a0abe132b4d90188ca5d6e899a4f777c6d52a74  libstdc++-12-dev=12.2.0-14+deb12u1
26e138c677a985775331373828a6c286c551ff397cb735d00e2383cb273d1cb2  libstdc++6=12.2.0-14+deb12u1 base
293ab474b90276dae9ebc03ed01e622e0c1f2578e83ed3aa926ae1eaf84dda9c  libsystemd0=252.39-1~deb12u2 base
7e80513007e8a71b5e737d3307dedbb06712f9cfed05ec2fad6fc00de460cc5f  libtasn1-6=4.19.0-2+deb12u1 base
baef0f6776f84c7eed4f1146d6e5774689567dad43216894d41da02e6608e4b3  libtinfo6=6.4-4 base
3e3ef129b4bf61513144236e15e1b4ec57fa5ae3dc8a72137abdbefb7a63af85  libtirpc-common=1.3.3+ds-1
bec1ab917db9f30e08e209281ce5f073a2d4f7ac43aabb658780fccaa822341a  libtirpc-dev=1.3.3+ds-1
deaf9ea54f74cab6690b4bc0b427f05cbe62cc073580d84f5f18a8d9e2ece401  libtirpc3=1.3.3+ds-1
c805db45db024c7c38bdf5b2ab8fd126a6c5572893bd8a458c541a555dae3334  libtsan2=12.2.0-14+deb12u1
3c658e6b8091f133bac398a4629383d74bef230215224cd2add6dab38ca4e4d8  libubsan1=12.2.0-14+deb12u1
b76444b0259abfa416f8c1d9a652d208a24770667a1181aa52317b74d12a7a72  libudev1=252.39-1~deb12u2 base
05b0b7700bfe269ff7af61f45e92055d7ef4c532c9584e4e2a352cf0bd4de5b1  libunistring2=1.0-2 base
be48346131a237a030cc7c4c499a740322f0be728c1f2d2d250ffe6ae41be191  libuuid1=2.38.1-5+deb12u4 base
a3eed3901eb1804f2882dc7676f174d619745539e66ac9e92e09cd96ca0cfd73  libxxhash0=0.8.1-1 base
2032e10b4dd01ec97d157aa1f6474efd6320bb70c6a7cae003e1b8eba3b566f8  libzstd1=1.5.4+dfsg2-5+deb12u1 base
7ffbc27802c8b90b26edab2158a50f44d9d6ad729412875cf1f16234692d459d  linux-libc-dev=6.1.195-1
14f113b94fee007ba7994f1357d8522466afc299404e0441b2e4c224e07b370c  login=1:4.13.1+dfsg1-0+deb12u1 base
a1f985bedd57af42a53c95e1e85ab1663acdb3eabde240d6fc08345d30c1a102  logsave=1.47.0-2+b2 base
af76445b28d3de5b9587b231893d5fc594a6eecdc842cc9a7f401f788cc0288f  mawk=1.3.4.20200120-3.1 base
aaa46dcb3b39948ae2e0fdb72cfcb2f48c0b59f19785a3da8045c05eb19955dd  media-types=10.0.0
ef4f55a8dee10a9c07bdcc59a99752da0f2c8fad78effb43b09c24144c52ea3d  mount=2.38.1-5+deb12u4 base
bfd1d89f833c09a28b062ee916495cf69649ca2bf529532476c7b69d75d24909  ncurses-base=6.4-4 base
59a56e4bfd04716771bcae67465e6bb87e535da0b232b04d30cf1a920a869b40  ncurses-bin=6.4-4 base
416af916dd59f08e996ec887acf3d267039169ef40ee4d38b44829b5ec3e92a4  openssl=3.0.22-1~deb12u2
9dba660f90b37702d3727fdcefebd3ad1a607998bf2d17fe6c3cb59f260f094a  passwd=1:4.13.1+dfsg1-0+deb12u1 base
03d979b849a1a0a8955eee28b988dbc25a407fd3a0581df5c94e6ae7bcc01ddf  perl-base=5.36.0-7+deb12u4 base
d31a6f8bdea49711f221baee0e27197c314d0cbe748c020262d32650aca5f017  python3=3.11.2-1+b1
a620b555f301860a08e30534c7e6f7d79818e5e1977bfec39a612e7003074318  python3-distutils=3.11.2-3
4e7f5e01e49a0622d10db3d0995666a6ead6a369cd127a996e9a4f9e91696a51  python3-lib2to3=3.11.2-3
f01c94963ace8a6fec59300427c95fc4ac204d752567dd2e4b36ee930755110f  python3-minimal=3.11.2-1+b1
cc373690a1cb469fb301b9fe0125048e3102f2e365d1b2d27cab091ec89fccdc  python3-pip-whl=23.0.1+dfsg-1
0eb54da9f3d47e42a1be5dd8285def8bbc6e2556131b9c4ce3bd781dfc4b425a  python3-setuptools-whl=66.1.1-1+deb12u2
f8d1726c2f5c61b42dbf7652cd9c01da23e55029e3c384a9f1802334fd964091  python3.11=3.11.2-6+deb12u9
cb746873309399bd5ca9120db5a9b4a5cf284e8788590dfa9adc0351dfe42d61  python3.11-dev=3.11.2-6+deb12u9
617855dbf3299e03873926c75d61feaf3d36924586aecc1951a0b965a95bc694  python3.11-minimal=3.11.2-6+deb12u9
bc155b92437e80122ac68ccf37cca2ddab3462025e429109bffdf1cb4e8e93d4  python3.11-venv=3.11.2-6+deb12u9
69317523fe56429aa361545416ad339d138c1500e5a604856a80dd9074b4e35c  readline-common=8.2-1.3
2915158484a5bcb7fe2124944e66f859e7fb030d8ec6a4478ce273d385708851  rpcsvc-proto=1.4.3-1
a0ba2ac0e2f4fe2bfe9d74793b66061dbdf3a89a007e85c5277d6232e087e4e4  sed=4.9-1+deb12u1 base
cb75b312466d8b208444f99c9743e1f9846d7f9debccabccdda65123c611c2db  sysvinit-utils=3.06-4 base
04a945d4f24068f9d4c44294014ef5a33fc6179a57021978afc7d08358e13df3  tar=1.34+dfsg-1.2+deb12u1 base
3254eb870c8a949518214805aee5e4276af7699988ea8b9a3a583cd0f1eab31c  tzdata=2026f-0+deb12u1 base
908b80730d99afe6f59ed7f449827b7047ceeeaa7637c368c03e4912e0a6de99  usr-is-merged=37~deb12u1 base
f174f7c5a80d9cc6974c66ddb3f4e8dddaa3c9000992ab025ac02dce0ade4611  util-linux=2.38.1-5+deb12u4 base
5c515861fe1468424c20614bc1255749fa9e6af77a28fa967c62d8ce52205a4a  util-linux-extra=2.38.1-5+deb12u4 base
61477d8059daf1765683a73099cc17941e1970acb520fd238646dedf99eb16f6  zlib1g=1:1.2.13.dfsg-1+deb12u1 base
d86143f08aa173aecd262358e9710a071f95b78ba0dd84971c25ebff39f78e05  zlib1g-dev=1:1.2.13.dfsg-1+deb12u1
END_OF_FILE
    cat >"$1"/apt.sh <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
# shellcheck shell=bash disable=SC2154
# What system.sh needs of apt. A package is a NAME, or NAME=VERSION.

installed() {
    dpkg-query --show --showformat='${db:Status-Status} ${Package}=${Version}\n' | sed -n 's/^installed //p'
}

missing() {
    printf '%s\n' "$@" | grep -vxFf <(installed | cut -d= -f1)
}

identify() {
    dpkg-deb --show "$1" | tr '\t' =
}

apt_get() {
    local manners=(--no-upgrade)
    [[ ! $exact ]] || manners=(--allow-downgrades)
    [[ ! $live ]] || manners+=(--no-remove)
    [[ $1 == install ]] || manners=()
    as_root DEBIAN_FRONTEND=noninteractive apt-get --config-file "$scratch/apt.conf" -qq --no-install-recommends \
        "${manners[@]}" "$@"
}

# Only after an install that was cut short.
finish_pending_work() {
    [[ $(as_root dpkg --audit 2>&1; ls /var/lib/dpkg/updates) ]] || return 0
    echo "finishing an installation that was cut short"
    as_root DEBIAN_FRONTEND=noninteractive dpkg --configure --pending >/dev/null 2>&1 || true
    local torn
    mapfile -t torn < <(dpkg-query --show --showformat='${db:Status-Eflag} ${Package}\n' | sed -n 's/^reinstreq //p')
    quietly apt_get install --fix-broken
    ((${#torn[@]} == 0)) || quietly apt_get install --reinstall --upgrade "${torn[@]}"
    as_root rm -f "$scratch"/archives/*.deb
}

prepare() {
    chmod 711 "$scratch"
    mkdir -p "$scratch"/{lists,archives}/partial
    (
        umask 077
        cat >"$scratch/apt.conf" <<CONF
Dir::State::Lists "$scratch/lists";
Dir::Cache::Archives "$scratch/archives";
Dir::Cache::pkgcache "";
Dir::Cache::srcpkgcache "";
Acquire::Retries "3";
Dpkg::Use-Pty "false";
Dpkg::Options:: "--force-confold";
// A new instance is often still busy with unattended upgrades.
DPkg::Lock::Timeout "600";
${SSL_CERT_FILE:+Acquire::https::CaInfo \"$SSL_CERT_FILE\";}
${DSRECIPE_APT_CONF:-}
CONF
        # Where Apptainer maps one user alone, there is no other for apt to download as.
        if grep -qsxE ' *0 +[0-9]+ +1' /proc/self/uid_map && (($(wc -l </proc/self/uid_map) == 1)); then
            echo 'APT::Sandbox::User "root";' >>"$scratch/apt.conf"
        fi
        if [[ ${DSRECIPE_APT_SOURCES:-} ]]; then
            echo "$DSRECIPE_APT_SOURCES" >"$scratch/sources.list"
            echo "Dir::Etc::SourceList \"$scratch/sources.list\"; Dir::Etc::SourceParts \"-\";" >>"$scratch/apt.conf"
        fi
    )
    # A live host may have a broken source that has nothing to do with us.
    apt_get update || [[ $live ]]
    finish_pending_work
}

fetch() {
    apt_get install --download-only "$@"
}

fetched() {
    compgen -G "$scratch/archives/*.deb"
}

install_fetched() {
    apt_get install --no-download "$@"
}
END_OF_FILE
    cat >"$1"/drivers.txt <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
cuda-drivers
nvidia-driver
nvidia-open
nvidia-kernel
nvidia-dkms
nvidia-headless
nvidia-utils
nvidia-kmod
kmod-nvidia
libnvidia-compute
libnvidia-ml1
libcuda1
linux-modules-nvidia
END_OF_FILE
    cat >"$1"/python.sh <<'END_OF_FILE'
#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# python.sh PYTHON CC PINS TORCH BUILD: an empty environment for that torch, with the locked uv and C compiler.
# PYTHON and CC are paths, or names among conda-forge's programs.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

base=$1
[[ $base == /* ]] || base=$prefix/conda/bin/$base
[[ ! -s $prefix/adopted ]] || base=$(<"$prefix/adopted")
rm -rf "$VIRTUAL_ENV"
"$base" -m venv "$VIRTUAL_ENV"
share_python_index
python -m pip install --quiet --require-hashes --no-deps --only-binary :all: --requirement "$steps/$3"
provide_compiler gcc cc "$2"

site=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
if [[ -s $prefix/adopted ]]; then
    # Behind the environment's own packages. Nothing there is ever changed.
    (cd / && "$base" -c 'import pathlib, torch; print(pathlib.Path(torch.__path__[0]).parent)') >"$site/adopted.pth"
elif [[ $2 != /* ]]; then
    # Or torch would load the host's, which may be older than the compiler of the ops.
    echo "import ctypes; ctypes.CDLL('$prefix/conda/lib/libstdc++.so.6')" >"$site/conda-libstdcxx.pth"
fi
END_OF_FILE
    cat >"$1"/installer.txt <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
uv==0.13.15 --hash=sha256:90cdd39dec3db716a6cfcc3b90747c380c47ec5b5996f3c68df472f58ec34e77 --hash=sha256:7f8d136d62775710dbcf4b00b784ffbee59151d6f6a68e5dc832505290fb4086
END_OF_FILE
    cat >"$1"/packages.sh <<'END_OF_FILE'
#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# packages.sh WHEELS [--pytorch INDEX BUILD WHEELS] [--sdists SDISTS]: Python packages.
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

# Without bytecode, every new container would spend seconds compiling torch's.
install_pins "$(needed "$1")" --compile-bytecode --only-binary :all:
shift
if [[ ${1:-} == --pytorch ]]; then
    (
        unset UV_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL PIP_EXTRA_INDEX_URL
        UV_DEFAULT_INDEX=${DSRECIPE_PYTORCH_MIRROR:-$2}/$3 install_pins "$(needed "$4")" --no-config \
            --compile-bytecode --only-binary :all:
    )
    shift 4
fi
if [[ ${1:-} == --sdists ]]; then
    # An isolated build would download build tools that the lock knows nothing of.
    install_pins "$steps/$2" --compile-bytecode --no-build-isolation
fi
END_OF_FILE
    cat >"$1"/stack.txt <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
annotated-types==0.8.0 --hash=sha256:f072f4d804ea359e4eaf198b1af7a8b0943881a87f31bb764f8bf219bb9419e0
cuda-bindings==13.5.1 --hash=sha256:4b9d751665e4b9ab5e3a37b6499b8e0114d238456b0d111f71074b84541f468d
cuda-pathfinder==1.10.2 --hash=sha256:8852df4715c81592b3eda8aa51dc5c1303116507eda5f4e0250305628ae8c8af
cuda-toolkit==13.2.2 --hash=sha256:d12edc1aad1356236a2ee10c0d794b1aff5d3e79bfeca54867c3bb8e5afd87b0
einops==0.8.2 --hash=sha256:54058201ac7087911181bfec4af6091bb59380360f069276601256a76af08193
filelock==4.7.0 --hash=sha256:4683ff145006a0a568ae9ebcacedab5b7c36974ff1852beb8d24eb543b68769b
fsspec==2026.9.0 --hash=sha256:8dd6e646e99ea382bd85f97a45e6b526a442d79423a7dc673f1e2756d05fcb5f
hjson==3.1.0 --hash=sha256:65713cdcf13214fb554eb8b4ef803419733f4f5e551047c9b711098ab7186b89
jinja2==3.1.6 --hash=sha256:85ece4451f492d0c13c5dd7c13a64681a86afae63a5f347908daf103ce6d2f67
markupsafe==3.0.4 --hash=sha256:849dd2bb0e5e4ab2b71c7191726a4a8d5aa8a610daa584728cbee0b710ddc4ef
mpmath==1.3.0 --hash=sha256:a0b2b9fe80bbcd81a6647ff13108738cfb482d481d826cc0e02f5b35e5c88d2c
msgpack==1.2.4 --hash=sha256:0c75cfda0d3ccb1f6abc20e0608ad6b226e11f317b5ac297721504d2509e2bd9
networkx==3.6.1 --hash=sha256:d47fbf302e7d9cbbb9e2555a0d267983d2aa476bac30e90dfbe5669bd57f3762
ninja==1.13.2 --hash=sha256:d775a5e43e9088f507a6250d57fcf5678eb31268c545feb5064ffeee33735622
numpy==2.4.6 --hash=sha256:0ab0a9c4ffb1a6d95ef519fe4247dba8eb6b18ad93999f76b7f657039acabd47
nvidia-cublas==13.4.3.11 --hash=sha256:6dcd22a3f6e7feaef1a22bfa98faa101c85673b4986926064f1c220437ea038e
nvidia-cuda-cccl==13.3.5.0.6 --hash=sha256:6f30b8076b3e69951c459c94ae190bde51924b320076ebaec376d36848b4c76e
nvidia-cuda-cupti==13.2.86 --hash=sha256:d9a5c133f73fcb9013f3ada0da6fb54d4117618d81f3f5a0419417ea6ee829d4
nvidia-cuda-nvrtc==13.2.86 --hash=sha256:1e5d7b411a2eb83f5c71c98d58133a763fc9fa86a4241ee320c5c4782d9ad1fd
nvidia-cuda-runtime==13.2.86 --hash=sha256:37844957894bfdecf90243568d21a2cb251b66106915b71459a23c8e6ef2da69
nvidia-cudnn-cu13==9.28.1.4 --hash=sha256:759b6a4919951ed8ec603dec97b96f6a6396c8269b95b3d345526e2471fb433d
nvidia-cufft==12.2.0.57 --hash=sha256:1ed438568ae1088ba2c25789d10205d4104b8b140b7bd942e39a787947a0fb74
nvidia-cufile==1.17.1.22 --hash=sha256:bec33d7f1f12691dce330275246587569c2ed90b1ce43b0f94b3e1ce9268744b
nvidia-curand==10.4.2.66 --hash=sha256:cb61a0bb7e7a7446b25bf5ff93aa560009dd738b48ed52f57ae764a4cae37381
nvidia-cusolver==12.2.0.11 --hash=sha256:8be097fca28de6be0990ab216ee9b804dd51077e1d1d83acf6c9850650bdc64d
nvidia-cusparse==12.7.10.12 --hash=sha256:597eff2cd83e3ab1d1e3a0dce9c9c879d77cf64ec2659bfdb5af6a5d02e7aaa9
nvidia-cusparselt-cu13==0.8.1.post1 --hash=sha256:a09083b10c1290385107431c834d623580ff53df7dd5acd9b25f724e67fba8bf
nvidia-ml-py==13.620.70 --hash=sha256:fc0f62c93a180e6b19ab3f95942aca08d6139ed4208968c95863af499605d201
nvidia-nccl-cu13==2.32.3 --hash=sha256:a5bee92b2f4af218c109f8d221c3c9adcc752b94ae0ffcb0ed5abf9341a7724c
nvidia-nvjitlink==13.5.79 --hash=sha256:65e301e7ebdad11a93179582067b56fda847f6c180471d2078817ecd6c7fbfe9
nvidia-nvshmem-cu13==3.8.0 --hash=sha256:8120175024f52a64323cfc5d645e95ac7345f1ee243a998d140ce19163285294
nvidia-nvtx==13.2.86 --hash=sha256:1c6ae1be92fba569dd271f7b9b3056f99f5642726dc6c53d1b93ae4110c398fb
packaging==26.4 --hash=sha256:81383611a09c1bc0b08b76e0fd5829d7c6824c65b27a6aee339da133f4233ea2
psutil==7.2.2 --hash=sha256:b0726cecd84f9474419d67252add4ac0cd9811b04d61123054b9fb6f57df6e9e
py-cpuinfo==9.0.0 --hash=sha256:859625bc251f64e21f077d099d4162689c762b5d6a4c3c97553d56241c9674d5
pydantic==2.14.4 --hash=sha256:653a2ad9f6d8858529c77c72717d0ea991d6c6837fe683246b2f4b2bbfc3fadc
pydantic-core==2.50.5 --hash=sha256:ba2b34529984a8e3cb1bc62a7687617722695a2cb4e57958de32a0eba128a07a
setuptools==84.2.1 --hash=sha256:ca140b45d5325a9478f880e351484f62fef15f336462e449ca0c03c873d589c2
sympy==1.14.0 --hash=sha256:e091cc3e99d2141a0ba2847328f5479b05d94a6635cb96148ccb3f34671bd8f5
torch==2.16.0 --hash=sha256:ff40f0af28a434d5e28112e9d3809b7811fe6ba576129822064e1afb56a1feae
tqdm==4.70.2 --hash=sha256:5420da0446299e28e4ffacbf567e78f76c304202c830ce2d8333284137ec592e
triton==3.9.0 --hash=sha256:feaaec13578ca84301d561d034cb08b3ae293d7f0b7ab6b8ddbb2d6796363716
typing-extensions==4.16.0 --hash=sha256:481caa481374e813c1b176ada14e97f1f67a4539ce9cfeb3f350d78d6370c2e8
typing-inspection==0.4.5 --hash=sha256:bc210535442b39e1bf2805e0c7a17dfd6a4ace760c84c7f7d16245d23a6b1c39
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
    cat >"$1"/toolkit.txt <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
cuda-toolkit==13.2.2 --hash=sha256:d12edc1aad1356236a2ee10c0d794b1aff5d3e79bfeca54867c3bb8e5afd87b0
nvidia-cuda-cccl==13.2.86 --hash=sha256:05f2a2123cd7bc13b731d219d27e50281150a7985d5955bffcde0e966cefe0a2
nvidia-cuda-crt==13.2.86 --hash=sha256:3294669c379ef3382804bc077fec22a48753a743c75c83c1ee3c224bb049423f
nvidia-cuda-nvcc==13.2.86 --hash=sha256:909140a1f942b943982b2eff120e618c94e29d75d9e33f5cd074f0e64eb411e8
nvidia-cuda-profiler-api==13.2.86 --hash=sha256:934bc3d4afbe1bd7361d613b27208bcc657a349224c49a4d2eee1288ba86d646
nvidia-cuda-runtime==13.2.86 --hash=sha256:37844957894bfdecf90243568d21a2cb251b66106915b71459a23c8e6ef2da69
nvidia-nvvm==13.2.86 --hash=sha256:a502dcc2859f17a925adba495c222d44a221b9eb10e7d111a7046dc2cc883b69
END_OF_FILE
    cat >"$1"/ops.sh <<'END_OF_FILE'
#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# ops.sh SDIST BUILD_TOOLS BUILD_OPS_OPTION...: a DeepSpeed wheel with its ops compiled in.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# This machine's own choice of ops and flags must not reach the wheel.
unset "${!DS_@}" "${!NVCC_@}" CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LD_RUN_PATH
# An adopted torch may find its libraries that way.
[[ -s $prefix/adopted ]] || unset LD_LIBRARY_PATH
export CUDA_HOME=$prefix/cuda PATH=$prefix/cuda/bin:$scratch/tools/bin:$PATH
export CC=gcc CXX=g++ LIBRARY_PATH=$prefix/cuda/lib/stubs
install_pins "$steps/$2" --only-binary :all: --target "$scratch/tools"
export PYTHONPATH=$scratch/tools

# uv has no way to download without building.
DS_ACCELERATOR=cpu python -m pip download --quiet --require-hashes --no-deps --no-binary :all: \
    --no-build-isolation --requirement "$steps/$1" --dest "$scratch"
unpack "$scratch/source" <"$(echo "$scratch"/deepspeed-*.tar.gz)"

rm -rf "$prefix/wheels"
python "$steps/build_ops.py" "$scratch"/source/deepspeed-* "$prefix/wheels" "${@:3}"
cp "$CUDA_HOME/lib/stubs/libcuda.so" "$prefix/wheels/driver-stub"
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
flags. Its commands are written down instead of run, retargeted from this
machine's CPU to the wanted one, and then run together as one ninja graph.
"""

from __future__ import annotations

import argparse
import importlib
import logging
import os
import re
import runpy
import shlex
import subprocess
import sys
import sysconfig
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable
from unittest import mock

# The largest units peak near 2 GiB.
MEMORY_PER_JOB = 2 << 30
SIMD_MACRO = re.compile(r"-D__(AVX512|AVX256|SVE|NEON|SCALAR)__")


@dataclass
class Command:
    op: str
    argv: list[str]

    @property
    def output(self) -> str:
        return self.argv[self.argv.index("-o") + 1]

    @property
    def source(self) -> str | None:
        """The file that is compiled, or None for a link."""
        return self.argv[self.argv.index("-o") - 1] if "-c" in self.argv else None


def cgroup_numbers(*names: str) -> list[int]:
    """The numbers in these cgroup files. "No limit" reads as none."""
    paths = [Path("/sys/fs/cgroup", name) for name in names]
    words = [word for path in paths if path.is_file() for word in path.read_text().split()]
    return [int(word) for word in words] if all(word.isdigit() for word in words) else []


def job_count() -> int:
    """As many jobs as cores and memory allow: a container sees all of its host's."""
    if os.environ.get("MAX_JOBS"):
        return int(os.environ["MAX_JOBS"])
    cores = len(os.sched_getaffinity(0))
    quota = cgroup_numbers("cpu.max") or cgroup_numbers("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    if len(quota) == 2:
        cores = min(cores, -(-quota[0] // quota[1]))
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    memory = min([physical, *cgroup_numbers("memory.max"), *cgroup_numbers("memory/memory.limit_in_bytes")])
    return max(1, min(cores, memory // MEMORY_PER_JOB))


def retarget(argv: list[str], march: str, simd: str) -> list[str]:
    """Swap the builder's CPU for the wanted one. Drop debug information, and the hundreds of warnings."""

    def swap(arg: str) -> str:
        if march == "native":
            return arg
        if arg in ("-march=native", "-mcpu=native"):
            return f"-march={march}"
        return f"-D{simd}" if SIMD_MACRO.fullmatch(arg) else arg

    return [swap(arg) for arg in argv if arg != "-g"] + ["-w"]


def run_path_flags(module: str, site_packages: Path, is_adopted: bool = False) -> list[str]:
    """Let a module find torch's and NVIDIA's libraries without LD_LIBRARY_PATH."""
    up = "/".join([".."] * module.count("."))
    folders = [site_packages / "torch/lib", *sorted(site_packages.glob("nvidia/*/lib"))]
    if is_adopted:
        # An adopted torch is in another environment, and may leave some libraries to the toolkit.
        return [f"-Wl,-rpath,{folder}" for folder in [*folders, Path(os.environ["CUDA_HOME"], "lib")]]
    return [f"-Wl,-rpath,$ORIGIN/{up}/{folder.relative_to(site_packages)}" for folder in folders]


def ninja_graph(commands: list[Command]) -> str:
    def path(text: str) -> str:
        return re.sub(r"([$ :])", r"$\1", text)

    lines = ["rule run", "  command = $argv", "  description = $what"]
    for command in commands:
        objects = [] if command.source else [arg for arg in command.argv if arg.endswith(".o")]
        lines += [
            f"build {path(command.output)}: run {' '.join(map(path, objects))}",
            f"  argv = {shlex.join(command.argv).replace('$', '$$')}",
            f"  what = {command.op}: {path(Path(command.source).name) if command.source else 'link'}",
        ]
    return "\n".join(lines) + "\n"


def as_one_graph(stock: Any, ops: dict[str, str], options: argparse.Namespace) -> type:
    """DeepSpeed's build_ext command, changed to compile all ops side by side."""
    site_packages = Path(importlib.import_module("torch").__path__[0]).parent
    is_adopted = site_packages.resolve() != Path(sysconfig.get_path("platlib")).resolve()
    commands: list[Command] = []

    class OneGraph(stock):  # type: ignore[misc]
        def build_extension(self, extension: Any) -> None:
            op = ops[extension.name]

            def record(argv: list[str], **_: object) -> None:
                commands.append(Command(op, retarget(list(map(str, argv)), options.march, options.simd)))

            # Ops share sources but not flags, so each gets its own objects.
            self.build_temp = f"build/objects/{op}"
            extension.extra_link_args += run_path_flags(extension.name, site_packages, is_adopted)
            self.compiler.spawn = self.compiler.call = record
            super().build_extension(extension)

        def build_extensions(self) -> None:
            super().build_extensions()
            Path("build.ninja").write_text(ninja_graph(commands))
            jobs = job_count()
            print(f"compiling {len(ops)} ops in {len(commands)} units, {jobs} at a time", flush=True)
            if subprocess.run(["ninja", f"-j{jobs}"], check=False).returncode != 0:
                sys.exit("error: an op did not compile; the cause is above")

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
    suffix = sysconfig.get_config_var("EXT_SUFFIX")
    with zipfile.ZipFile(wheel) as archive:
        files = set(archive.namelist())
    return [name for module, name in ops.items() if module.replace(".", "/") + suffix not in files]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the unpacked DeepSpeed sdist")
    parser.add_argument("output", type=lambda text: Path(text).absolute(), help="an empty folder for the wheel")
    parser.add_argument("--gpu-archs", required=True, help="compute capabilities, such as '8.0;9.0'")
    parser.add_argument("--march", required=True, help="gcc's name for the CPU, or 'native'")
    parser.add_argument("--simd", help="DeepSpeed's macro for that CPU, such as __AVX256__")
    parser.add_argument("--skip-cuda-check", action="store_true", help="let nvcc's version differ from torch's CUDA")
    parser.add_argument("--ops", nargs="*", default=[])
    options = parser.parse_args()

    # Left to itself, DeepSpeed finds no GPU and builds for its CPU accelerator.
    os.environ.update(DS_BUILD_OPS="1", DS_ACCELERATOR="cuda", DS_NVCC_THREADS="1", DS_ENABLE_NINJA="")
    os.environ["TORCH_CUDA_ARCH_LIST"] = options.gpu_archs
    os.environ["DS_SKIP_CUDA_CHECK"] = str(int(options.skip_cuda_check))
    os.chdir(options.source)
    sys.path.insert(0, os.getcwd())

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
    cat >"$1"/deepspeed.sh <<'END_OF_FILE'
#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# Installs the wheel that ops.sh built. It stays, to be installed again should pip ever replace it.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

uv_install --no-index --reinstall-package deepspeed --compile-bytecode "$prefix"/wheels/deepspeed-*.whl
# For the op test where there is no driver. Under this name no loader will ever find it.
install -D --mode 644 --target-directory "$VIRTUAL_ENV/share/dsrecipe" "$prefix/wheels/driver-stub"
END_OF_FILE
    cat >"$1"/activate.sh <<'END_OF_FILE'
#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# activate.sh GPU_ARCHS [MODULE...]: the activation file, and the op test as a command.
# shellcheck source=lib.sh disable=SC2016
source "$(dirname "$0")/lib.sh"

share=$VIRTUAL_ENV/share/dsrecipe
install -D --mode 644 --target-directory "$share" "$steps/manifest.json" "$steps/optest.py"
printf '#!/bin/bash\nsource %q\nexec %q %q "$@"\n' "$prefix/activate" "$VIRTUAL_ENV/bin/python" "$share/optest.py" \
    >"$VIRTUAL_ENV/bin/dsrecipe-optest"
chmod 755 "$VIRTUAL_ENV/bin/dsrecipe-optest"

key=$(cat "$steps/manifest.json" "$VIRTUAL_ENV/pyvenv.cfg" | sha256sum | cut -c-16)
{
    if [[ $live ]] && (($# > 1)); then
        grep -v '^#' "$steps/modules.sh"
        printf 'module load %q\n' "${@:2}"
    fi
    printf 'export VIRTUAL_ENV=%q\n' "$VIRTUAL_ENV"
    [[ ! $1 ]] || printf 'export TORCH_CUDA_ARCH_LIST=%q\n' "$1"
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
    else
        echo 'export CC="$VIRTUAL_ENV/bin/gcc"'
    fi
    printf 'case $PATH in\n"%s":*) ;;\n*) export PATH="%s:$PATH" ;;\nesac\n' "$first" "$first"
} >"$prefix/activate"
END_OF_FILE
    cat >"$1"/optest.py <<'END_OF_FILE'
# Rendered by dsrecipe. Edit the recipe, not this file.
"""Prove that this environment's prebuilt DeepSpeed ops work. Run it on every new machine.

Nothing can be compiled while it runs, so what passes is what was prebuilt.
An op has "passed" only if it ran and its numbers agree with torch's.
Exit status: 0 if all is well, 1 if not.
"""

from __future__ import annotations

import argparse
import ctypes
import functools
import importlib
import json
import logging
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NoReturn

MANIFEST = Path(sys.prefix, "share/dsrecipe/manifest.json")
DRIVER_STUB = MANIFEST.with_name("driver-stub")
ADAM_STEPS = 5
# Five fp32 steps round to about 1e-6. A wrong or skipped step is off by the learning rate, 1e-2.
ADAM_TOLERANCE = 1e-5


@dataclass
class OpResult:
    name: str
    status: str  # passed, loaded or failed
    reason: str


@dataclass
class Finding:
    id: str
    cause: str
    fix: str


@dataclass
class Report:
    gpu: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    ops: list[OpResult] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.findings and all(op.status != "failed" for op in self.ops)


class Unusable(Exception):
    """The environment is too broken to try any op. The arguments are a Finding's."""


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


def require(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except Exception as error:
        raise Unusable(
            f"{module}-unusable", f"{module} can't be imported: {describe(error)}", "Install it, or build again."
        ) from error


def compare_adam(optimizer_class: str, device: str) -> str:
    """Step one of DeepSpeed's Adams beside torch's, on the same gradients."""
    torch = require("torch")
    torch.manual_seed(0)
    # The odd size reaches both the vector loops and their scalar tail.
    start = [torch.randn(size, device=device) for size in (70_001, 512, 3)]
    ours, theirs = ([torch.nn.Parameter(tensor.clone()) for tensor in start] for _ in range(2))
    settings = {"lr": 1e-2, "betas": (0.9, 0.999), "eps": 1e-8, "weight_decay": 0.1}
    optimizers = [
        getattr(require("deepspeed.ops.adam"), optimizer_class)(ours, **settings),
        torch.optim.AdamW(theirs, **settings),
    ]
    for _ in range(ADAM_STEPS):
        for mine, reference in zip(ours, theirs):
            mine.grad = torch.randn_like(mine)
            reference.grad = mine.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    difference = (torch.cat(ours) - torch.cat(theirs)).abs().max().item()
    if not difference <= ADAM_TOLERANCE:  # so that NaN fails too
        raise ArithmeticError(f"differs from torch.optim.AdamW by {difference:.1e}, over {ADAM_TOLERANCE:.0e}")
    return f"{ADAM_STEPS} steps within {difference:.1e} of torch.optim.AdamW"


def try_torch(device: str) -> OpResult:
    """For an environment without ops: a product and its gradient, against the closed form."""
    torch = require("torch")
    try:
        left = torch.arange(64.0, device=device).reshape(8, 8).requires_grad_()
        (left @ torch.full((8, 8), 0.5, device=device)).sum().backward()
        if left.grad.tolist() != [[4.0] * 8] * 8:
            raise ArithmeticError("the gradient of a matrix product came out wrong")
    except Exception as error:
        return OpResult("torch", "failed", describe(error))
    return OpResult("torch", "passed", f"a matrix product's gradient is exact on the {device.replace('cuda', 'GPU')}")


@dataclass
class Case:
    needs_gpu: bool
    run: Callable[[], str]


CASES = {
    "cpu_adam": Case(False, functools.partial(compare_adam, "DeepSpeedCPUAdam", "cpu")),
    "fused_adam": Case(True, functools.partial(compare_adam, "FusedAdam", "cuda")),
}


def forbid_jit() -> None:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise RuntimeError("the op is not prebuilt, and DeepSpeed tried to compile it")

    extension = require("torch.utils.cpp_extension")
    extension.load = extension.load_inline = refuse
    builders = require("deepspeed.ops.op_builder.builder")
    builders.OpBuilder.jit_load = builders.CUDAOpBuilder.jit_load = refuse


def load_op(name: str, has_gpu: bool) -> None:
    """Through its builder, which first loads any op that it takes symbols from."""
    builder = require("deepspeed.ops.op_builder.all_ops").ALL_OPS[name]
    try:
        builder.load(verbose=False)
    except ImportError as error:
        if has_gpu or "libcuda.so.1" not in str(error) or not DRIVER_STUB.exists():
            raise
        # It links the driver's library, which comes with the GPU. The stub serves this process alone.
        ctypes.CDLL(str(DRIVER_STUB))
        builder.load(verbose=False)


def try_op(name: str, has_gpu: bool) -> OpResult:
    try:
        load_op(name, has_gpu)
        case = CASES.get(name)
        if case is None:
            return OpResult(name, "loaded", "not run: the test has no case for it")
        if case.needs_gpu and not has_gpu:
            return OpResult(name, "loaded", "not run: no GPU")
        return OpResult(name, "passed", case.run())
    except Exception as error:
        return OpResult(name, "failed", describe(error))


def check_cpu(manifest: dict[str, Any]) -> None:
    """Say so in words, where an op would die of an illegal instruction."""
    present = set(Path("/proc/cpuinfo").read_text().split())
    if lacking := [flag for flag in manifest.get("cpu_flags", []) if flag not in present]:
        raise Unusable(
            "cpu-too-old",
            f"The ops were built for a CPU with {', '.join(lacking)}, which this one lacks.",
            "Use a newer machine, or set another `cpu:` in the recipe and build again.",
        )


def find_gpu(torch: Any, report: Report) -> None:
    if not torch.cuda.is_available():
        if os.path.exists("/dev/nvidiactl") and os.environ.get("CUDA_VISIBLE_DEVICES") not in ("", "-1"):
            cause = f"This machine has an NVIDIA driver, but torch {torch.__version__} can't use a GPU through it."
            report.findings.append(Finding("gpu-unusable", cause, "Hold nvidia-smi against `dsrecipe solve`."))
        return
    major, minor = torch.cuda.get_device_capability()
    report.gpu = f"{torch.cuda.get_device_name()} ({major}.{minor})"
    try:
        if (torch.arange(4, device="cuda") * 2).sum().item() != 12:
            raise ArithmeticError("a sum came out wrong")
    except Exception as error:
        cause = f"torch can't compute on {report.gpu}: {describe(error)}"
        raise Unusable("gpu-unusable", cause, "Add this GPU to `gpus:` in the recipe and build again.") from error


def import_pinned(module: str, manifest: dict[str, Any], report: Report) -> Any:
    imported = require(module)
    found = report.versions[module] = str(imported.__version__)
    locked = manifest.get(module)
    if locked and found.partition("+")[0] != locked:
        cause = f"{module} {found} is installed, but the lock has {locked}."
        report.findings.append(Finding("version-drift", cause, "Build the environment again."))
    return imported


def examine(manifest: dict[str, Any], report: Report) -> None:
    """With no manifest, the environment is held to what its own DeepSpeed claims."""
    torch = import_pinned("torch", manifest, report)
    if manifest.get("torch_build") != "cpu":
        find_gpu(torch, report)
    if manifest and not manifest["ops"]:
        report.ops.append(try_torch("cuda" if report.gpu else "cpu"))
        if not manifest["deepspeed"]:
            return
    else:
        check_cpu(manifest)
    if report.gpu is None:
        # Or DeepSpeed would choose its CPU accelerator, and ignore the prebuilt ops.
        os.environ["DS_ACCELERATOR"] = "cuda"
    import_pinned("deepspeed", manifest, report)
    forbid_jit()
    claimed = [name for name, built in require("deepspeed.git_version_info").installed_ops.items() if built]
    report.ops += [try_op(name, report.gpu is not None) for name in manifest.get("ops", claimed)]


def as_text(report: Report) -> str:
    versions = [f"{name} {version}" for name, version in report.versions.items()]
    lines = [", ".join([*versions, report.gpu or "no GPU"])]
    width = max((len(op.name) for op in report.ops), default=0)
    marks = {"passed": "OK", "loaded": "loaded", "failed": "FAILED"}
    lines += [f"{op.name + ' ' + marks[op.status]:{width + 9}}{op.reason}" for op in report.ops]
    lines += [f"FAILED: {finding.cause}\n  fix: {finding.fix}" for finding in report.findings]
    count = {status: sum(op.status == status for op in report.ops) for status in marks}
    lines.append("ops: {passed} passed, {loaded} loaded and not run, {failed} failed".format(**count))
    if report.gpu is None and count["loaded"]:
        lines.append("With no GPU here, the CUDA ops were loaded and not run. Run dsrecipe-optest on the GPU machine.")
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(prog="dsrecipe-optest", description=__doc__)
    parser.add_argument("--require-gpu", action="store_true", help="fail where there is no GPU")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--manifest", type=Path, default=MANIFEST, help="what the environment should hold")
    options = parser.parse_args()

    # DeepSpeed and its ops chatter on standard output, which is the report's alone.
    output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # A folder called deepspeed in the working directory must not stand in for the installed one.
    sys.path[:] = [entry for entry in sys.path if entry]

    # Such as "No CUDA runtime is found", which only misleads where none is needed.
    logging.disable(logging.WARNING)

    report = Report()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(TRITON_CACHE_DIR=scratch, TORCH_EXTENSIONS_DIR=scratch, TORCHINDUCTOR_CACHE_DIR=scratch)
        try:
            examine(json.loads(options.manifest.read_text()) if options.manifest.exists() else {}, report)
        except Unusable as error:
            report.findings.append(Finding(*error.args))
    if options.require_gpu and report.gpu is None:
        fix = "Run on a GPU machine; a container needs --gpus all, and a Slurm job --gres=gpu:1."
        report.findings.append(Finding("no-gpu", "A GPU is required, and torch sees none.", fix))

    text = as_text(report)
    with output:
        print(json.dumps({"ok": report.ok, **asdict(report), "text": text}) if options.json else text, file=output)
    return 0 if report.ok else 1


if __name__ == "__main__":
    sys.exit(main())
END_OF_FILE
    cat >"$1"/manifest.json <<'END_OF_FILE'
{
  "origin": "Rendered by dsrecipe",
  "torch": "2.16.0",
  "torch_build": "cu132",
  "deepspeed": "0.20.3",
  "ops": [
    "cpu_adam",
    "fused_adam"
  ],
  "cpu_flags": []
}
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
