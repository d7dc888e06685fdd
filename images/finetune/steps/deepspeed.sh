#!/bin/bash
# Rendered by dsrecipe. Edit the recipe, not this file.
# Installs the wheel that was built or found. It stays, to be installed again should pip ever replace it.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

uv_install --offline --reinstall-package deepspeed "$prefix"/wheels/deepspeed-*.whl || {
    [[ -e $prefix/wheel-on-trust ]] || exit 1
    rm -r "$prefix/wheels"
    die "the wheel that was taken can't be installed. If it is damaged, remove it from where it was found"
}
for stub in "$VIRTUAL_ENV"/lib/python*/site-packages/deepspeed/ops/driver-stub; do
    [[ ! -f $stub ]] || install -D --mode 644 --target-directory "$VIRTUAL_ENV/share/dsrecipe" "$stub"
    query=${stub%/*}/device-query
    [[ ! -f $query ]] || ln --symbolic --relative --force "$query" "$VIRTUAL_ENV/bin/dsrecipe-device-query"
done
compile_bytecode
