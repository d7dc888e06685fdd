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
