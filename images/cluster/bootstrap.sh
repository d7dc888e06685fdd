#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# DeepSpeed 0.20.3, torch 2.10.0+cu128, Python 3.11, debian-12, for GPUs 8.0 9.0 and driver 570 or later
#
#   bash bootstrap.sh [--prefix DIR] [--bashrc] [--jupyter] [--strict] [--require-gpu]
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
    gpu_archs=(8.0 9.0) driver=570 driver_floor=525.60.13
    system_toolkit='' modules=()
    compiles=yes has_deepspeed=yes has_ipykernel=''
    system_packages=()
}

# each_step COMMAND: runs COMMAND KEY MEGABYTES TITLE SCRIPT ARGUMENT... for each.
# KEY is a hash of all that the step and those before it are made of.
each_step() {
    "$1" b35d7c26b3a22fc3 800 'Python 3.11 from conda-forge' \
        conda.sh create https://github.com/mamba-org/micromamba-releases/releases/download micromamba.txt conda.runtime.txt
    "$1" 32974ca62352e5b0 200 'The virtual environment' \
        python.sh python3.11 x86_64-conda-linux-gnu-gcc installer.txt 2.10.0 cu128
    "$1" 47cb6f2f63c49f6f 7500 'torch 2.10.0 and its libraries' \
        packages.sh stack.txt
    "$1" 6181e321b966c5a9 800 'g++ and nvcc from conda-forge' \
        conda.sh install https://github.com/mamba-org/micromamba-releases/releases/download micromamba.txt conda.toolkit.txt 12.8
    "$1" 2c6b4f18dece24f5 200 'CUDA toolkit 12.8' \
        toolkit.sh x86_64-conda-linux-gnu-g++ 12.8 conda
    "$1" 15f7584f195c7007 500 'Compiling the ops, with DS_BUILD_OPS=1' \
        ops.sh deepspeed.txt build.txt --gpu-archs '8.0;9.0' --march x86-64-v3 --simd __AVX256__ --ops async_io cpu_adam fused_adam pin_memory
    "$1" cd18b908ffcc002d 200 'DeepSpeed 0.20.3' \
        deepspeed.sh
    "$1" f7d93c7f340eb8f8 200 'The activation file and the op test' \
        activate.sh '8.0;9.0'
    "$1" 245dee58bd6ff7b3 0 'The recipe'\''s Python packages' \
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
    cat >"$1"/conda.sh <<'END_OF_FILE'
#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# conda.sh create|install RELEASES INSTALLER PINS [CUDA]: conda-forge's packages, at their locked hashes.
# It uses the client that is here, or else fetches INSTALLER from micromamba's RELEASES.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

if [[ -s $prefix/adopted ]]; then
    echo "not needed: the adopted torch has its own Python"
    exit
fi

# Debian's and Ubuntu's images come without any. These serve this step alone.
borrow_certificates() {
    local apt=(apt-get -qq -o Dir::State::Lists="$scratch" -o Dir::Cache="$scratch" -o APT::Sandbox::User=root)
    (cd "$scratch" && "${apt[@]}" update && "${apt[@]}" download ca-certificates) || die "this machine has no CA certificates"
    dpkg-deb --extract "$scratch"/ca-certificates_*.deb "$scratch/borrowed"
    export SSL_CERT_FILE=$scratch/ca.pem
    cat "$scratch"/borrowed/usr/share/ca-certificates/*/*.crt >"$SSL_CERT_FILE"
}
[[ ${SSL_CERT_FILE:-} || $(known_certificates) ]] || borrow_certificates
[[ ! ${SSL_CERT_FILE:-} ]] || export CONDA_SSL_VERIFY=$SSL_CERT_FILE MAMBA_SSL_VERIFY=$SSL_CERT_FILE
if [[ ${DSRECIPE_CONDARC:-} ]]; then
    export CONDARC=$scratch/.condarc
    echo "$DSRECIPE_CONDARC" >"$CONDARC"
fi

client=$(type -P micromamba || type -P mamba || type -P conda || echo "${MAMBA_EXE:-${CONDA_EXE:-}}")
if [[ ! -x $client ]]; then
    read -r hash file < <(grep -v '^#' "$steps/$3")
    client=$cache/micromamba
    download "${DSRECIPE_MICROMAMBA_MIRROR:-$2}/$file" "$hash" "$client"
    chmod 755 "$client"
fi

mapfile -t specs < <(awk '!/^#/ { print $2 }' "$steps/$4")
export CONDA_PKGS_DIRS=$cache/conda MAMBA_ROOT_PREFIX=$scratch/mamba
# The clients list each environment in the user's home. This one has the user's settings, and nothing else.
mkdir -p "$scratch/home/.conda"
for settings in .condarc .mambarc .netrc .config .conda/.condarc .conda/condarc; do
    [[ ! -e ~/$settings ]] || ln -s ~/"$settings" "$scratch/home/$settings"
done
# A login node has no GPU. The lock has settled what fits the compute nodes.
export CONDA_OVERRIDE_CUDA=${5:-}
unset CONDA_SUBDIR
conda() {
    HOME=$scratch/home quietly "$client" "$@" --yes --no-deps --override-channels --channel conda-forge "${specs[@]}"
}

# A package that a kill left half unpacked would be taken for whole.
[[ ! ${DSRECIPE_RESUMED:-} ]] || rm -rf "$cache"/conda
echo "downloading ${#specs[@]} packages with ${client##*/}"
conda create --prefix "$scratch/unused" --download-only || die "conda-forge did not give these packages"
# Newer clients keep a folder for each channel.
shopt -s globstar nullglob
declare -A downloaded=()
for file in "$cache"/conda/**/*.{conda,tar.bz2}; do
    downloaded[${file##*/}]=$file
done
while read -r hash _ file; do
    [[ ${downloaded[$file]:-} ]] || die "${client##*/} did not download $file"
    has_hash "${downloaded[$file]}" "$hash" || { rm -rf "$cache/conda" && die "$file does not match its SHA-256 in the lock"; }
done < <(grep -v '^#' "$steps/$4")

[[ $1 == install ]] || rm -rf "$prefix/conda"
conda "$1" --prefix "$prefix/conda" --offline || die "${client##*/} could not install the packages"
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
uv==0.13.15 --hash=sha256:58264a947daa2a6da71cd7d63542c0cb3369e70aec905fa13d936d7c67c93b28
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
  ]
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
