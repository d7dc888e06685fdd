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
