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
unset PYTHONPATH PYTHONHOME

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

die() {
    echo "error: $*" >&2
    exit 1
}

# Mirrors, proxies and a private CA come as build secrets, which reach no layer.
if [[ ! $live ]]; then
    export UV_NO_CACHE=1
    if [[ -s /run/secrets/network ]]; then
        # shellcheck source=/dev/null
        source /run/secrets/network
    fi
    if [[ -s /run/secrets/ca ]]; then
        export SSL_CERT_FILE=$scratch/ca.pem
        cat /run/secrets/ca <(echo) /etc/ssl/certs/ca-certificates.crt >"$SSL_CERT_FILE" 2>/dev/null || true
    fi
fi
if [[ ${SSL_CERT_FILE:-} ]]; then
    export PIP_CERT=${PIP_CERT:-$SSL_CERT_FILE}
fi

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

# install_pins FILE [UV_OPTION...]: those files, by hash, and nothing that they might ask for.
install_pins() {
    share_python_index
    uv pip install --python "$VIRTUAL_ENV/bin/python" --require-hashes --no-deps --requirements "$steps/$1" "${@:2}"
}
