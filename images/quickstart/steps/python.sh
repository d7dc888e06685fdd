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
