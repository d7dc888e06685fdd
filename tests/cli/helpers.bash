# shellcheck shell=bash
bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)

# Each test has an empty folder, and stand-ins of its own first on PATH.
start_afresh() {
    mkdir "$BATS_TEST_TMPDIR"/{work,bin,tmp}
    cd "$BATS_TEST_TMPDIR/work" || return
    export PATH=$BATS_TEST_TMPDIR/bin:$ROOT/build/sanitized:$PATH TMPDIR=$BATS_TEST_TMPDIR/tmp
    stand_in nvidia-smi 'exit 9'
    stand_in pip3 ''
}

setup() {
    start_afresh
}

# stand_in PROGRAM SCRIPT
stand_in() {
    printf '#!/bin/bash\n%s\n' "$2" >"$BATS_TEST_TMPDIR/bin/$1"
    chmod +x "$BATS_TEST_TMPDIR/bin/$1"
}

# says TEXT: the last `run` printed it.
says() {
    # shellcheck disable=SC2154
    [[ $output == *"$1"* ]] || {
        echo "expected: $1"
        return 1
    }
}

# use_archives FOLDER: points uv and apt at what archives.py published there, and at nothing else.
use_archives() {
    unset "${!UV_@}" "${!PIP_@}" DSRECIPE_DEBIAN_SECURITY_MIRROR
    export UV_NO_CONFIG=1 UV_NO_CACHE=1 UV_PYTHON_SEARCH_PATH=/usr/bin UV_DEFAULT_INDEX=file://$1/simple
    export DSRECIPE_DEBIAN_MIRROR=copy:$1/debian DSRECIPE_DEBIAN_KEYRING=$BATS_SUITE_TMPDIR/key.gpg
}
