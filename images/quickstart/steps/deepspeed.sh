#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# Installs the wheel that ops.sh built. It stays, to be installed again should pip ever replace it.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

uv_install --no-index --reinstall-package deepspeed --compile-bytecode "$prefix"/wheels/deepspeed-*.whl
# For the op test where there is no driver. Under this name no loader will ever find it.
install -D --mode 644 --target-directory "$VIRTUAL_ENV/share/dsrecipe" "$prefix/wheels/driver-stub"
