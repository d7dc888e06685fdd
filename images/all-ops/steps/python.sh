#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# python.sh PYTHON GCC PINS: a virtual environment, with the locked uv and C compiler on its PATH.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

"/usr/bin/python$1" -m venv "$VIRTUAL_ENV"
share_python_index
python -m pip install --quiet --require-hashes --no-deps --only-binary :all: --requirement "$steps/$3"

# Triton looks for these names when it compiles a kernel's launcher.
for name in cc gcc; do
    ln -sf "/usr/bin/gcc-$2" "$VIRTUAL_ENV/bin/$name"
done
