#!/bin/bash
# extensions.sh WHEELS BUILT...: installs the extensions that came as wheels, and those that were compiled.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

install_pins "$steps/$1" --only-binary :all:
for name in "${@:2}"; do
    # The file's name has the lock's version, which for a git repository may be unknown.
    UV_SKIP_WHEEL_FILENAME_CHECK=1 uv_install --offline --reinstall-package "$name" "$prefix/built/$name"/*.whl
done
compile_bytecode
